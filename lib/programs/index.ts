// The ways to make a program, with their arguments checked.

import type * as api from '../../index'
import { bytesOf, checkOptions, entries, flag, isRecord, mismatch, some } from '../core/checks'
import type { SpecConstant } from '../core/internal'
import { scope } from '../core/scope'
import { storeOf } from '../core/store'
import { addon, build, load, save } from './driver'
import { fromText } from './from-text'
import { unpack } from './saved'
import { joinFlags, prepare } from './source'
import * as steps from './steps'

type Method = 'buildProgram' | 'compileProgram'
type Steps = steps.Steps

const SOURCE_KEYS = ['file', 'binaries', 'il', 'builtInKernels']
const TEXT_OPTIONS = ['defines', 'includeDirs', 'headers', 'flags', 'name', 'cache']

function specConstants(method: Method, constants: unknown): SpecConstant[] {
  return entries(`${method}: specConstants`, constants).map(([id, value]) => {
    const place = `${method}: specConstants[${id}]`
    if (typeof value === 'boolean') return { id: Number(id), bytes: Uint8Array.of(Number(value)) }
    if (ArrayBuffer.isView(value)) return { id: Number(id), bytes: value as api.HostData }
    throw mismatch(place, 'a boolean, or its bytes such as Int32Array.of(3)', value)
  })
}

export function* fromSource(method: Method, context: api.CLContext, source: unknown, given?: api.BuildOptions): Steps {
  const keys = isRecord(source) ? Object.keys(source) : ['file']
  const [kind = ''] = keys
  if (keys.length !== 1 || !SOURCE_KEYS.includes(kind)) {
    throw new TypeError(
      `${method}: the source needs exactly one of ${SOURCE_KEYS.join(', ')}, got { ${keys.join(', ')} }`,
    )
  }
  const known = kind === 'file' ? TEXT_OPTIONS : ['flags', 'name', 'cache', ...(kind === 'il' ? ['specConstants'] : [])]
  const options = checkOptions(method, given, known)
  const [usesCache, compileOnly] = [flag(`${method}: cache`, options.cache, true), method === 'compileProgram']

  if (kind === 'file') return yield* fromText(context, method, prepare(method, source, options), usesCache)
  const [request, value] = [
    { flags: joinFlags(method, options.flags), compileOnly },
    (source as Record<string, unknown>)[kind],
  ]
  if (kind === 'binaries') {
    const place = `${method}: binaries`
    // One too many is enough for the addon to refuse them, and it copies each.
    const binaries = some(place, value).slice(0, context.devices.length + 1)
    const saved = binaries.map((it) => unpack(bytesOf(place, it)))
    return yield* load(context, saved, request)
  }
  if (kind === 'builtInKernels') return yield* build(context, { ...request, builtInKernels: (value ?? []) as string[] })
  return yield* build(context, {
    ...request,
    il: bytesOf(`${method}: il`, value),
    specConstants: specConstants(method, options.specConstants),
  })
}

export function* fromPrograms(
  context: api.CLContext,
  programs: readonly api.CLProgram[],
  given?: api.LinkOptions,
): Steps {
  const options = checkOptions('linkProgram', given, ['flags', 'library'])
  const library = flag('linkProgram: library', options.library, false) ? '-create-library' : ''
  return yield* build(context, {
    programs: programs ?? [],
    flags: `${library} ${joinFlags('linkProgram', options.flags)}`.trim(),
  })
}

function* finished(building: Steps): Steps {
  const program = yield* building
  storeOf(program).source ??= ''
  return scope.adopt(program)
}

export const runAsync = (building: Steps): Promise<api.CLProgram> => steps.runAsync(finished(building))
export const runSync = (building: Steps): api.CLProgram => steps.runSync(finished(building))

export function getBinaries(program: api.CLProgram, options?: { raw?: boolean }): Uint8Array[] {
  const isRaw = flag('getBinaries: raw', checkOptions('getBinaries', options, ['raw']).raw, false)
  const binaries = addon.binariesSync(program)
  return isRaw ? binaries : save(program, binaries).map((bytes) => new Uint8Array(bytes))
}
