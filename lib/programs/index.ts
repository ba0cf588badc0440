// Builds. Each is written once, as steps that `runAsync` awaits and `runSync` blocks for.

import { createHash } from 'node:crypto'
import { types } from 'node:util'
import type * as api from '../../index'
import { guarded, internal } from '../core/addon'
import { bytesOf, checkOptions, flag, isRecord, mismatch, some } from '../core/checks'
import { CLBuildError, CLError } from '../core/errors'
import type { BuildRequest, SavedSignature, SpecConstant } from '../core/internal'
import { scope } from '../core/scope'
import { storeOf } from '../core/store'
import { explain, relocate } from './diagnostics'
import * as diskCache from './disk-cache'
import { pack, refusal, type Saved, unpack } from './saved'
import { entries, joinFlags, type Prepared, prepare } from './source'

/** A call that waits: it gives a promise unless it is to block. */
type Step = (blocks: boolean) => unknown
type Steps<T = api.CLProgram> = Generator<Step, T, unknown>
type Method = 'buildProgram' | 'compileProgram'

const addon = {
  build: guarded('build', internal.build),
  buildSync: guarded('buildSync', internal.buildSync),
  binaries: guarded('binaries', internal.binaries),
  binariesSync: guarded('binariesSync', internal.binariesSync),
  findProgram: guarded('findProgram', internal.findProgram),
  signatures: guarded('signatures', internal.signatures),
}

const SOURCE_KEYS = ['file', 'binaries', 'il', 'builtInKernels']
const TEXT_OPTIONS = ['defines', 'includeDirs', 'headers', 'flags', 'name', 'cache']

function* buildOnce(context: api.CLContext, request: BuildRequest): Steps {
  const platform = context.platform.name
  try {
    return (yield (blocks) => addon[blocks ? 'buildSync' : 'build'](context, request)) as api.CLProgram
  } catch (error) {
    if (error instanceof CLBuildError) explain(error, request.text ?? '', platform)
    throw error
  }
}

const BARE_KERNEL = /(\b(?:__)?kernel\b[^{};]{0,200}?\bvoid\s+\w+\s*\()\s*(?:void\s*)?\)/g
const breaksOnBareKernel = (error: unknown): boolean =>
  error instanceof CLBuildError && /ptxas.*Parsing error near '}'/.test(error.log)

/**
 * Asked for signatures, NVIDIA's compiler fails on a kernel with no parameters. The program is then built
 * without them, and they are taken from a copy in which every kernel has a parameter.
 */
function* build(context: api.CLContext, request: BuildRequest): Steps {
  // After a compile, it is the link that fails, which is too late to try again.
  if (request.compileOnly && context.platform.name.includes('NVIDIA') && request.text?.match(BARE_KERNEL)) {
    return yield* buildOnce(context, { ...request, wantsSignatures: false })
  }
  try {
    return yield* buildOnce(context, request)
  } catch (error) {
    if (request.text === undefined || !breaksOnBareKernel(error)) throw error
  }
  let signatures: SavedSignature[] | undefined
  try {
    const text = request.text.replace(BARE_KERNEL, '$1int opencl_napi_unused)')
    const copy = yield* buildOnce(context, { ...request, text, key: undefined })
    signatures = addon.signatures(copy)
    copy.release()
  } catch (error) {
    if (!(error instanceof CLBuildError)) throw error
  }
  return yield* buildOnce(context, { ...request, signatures, wantsSignatures: false })
}

function save(program: api.CLProgram, binaries: Uint8Array[]): Buffer[] {
  const signatures = addon.signatures(program).filter((signature) => signature.args)
  return program.devices.map((device, index) => {
    const notes = { platform: device.platform.name, device: device.name, signatures, log: program.getBuildLog(device) }
    return pack(binaries[index] as Uint8Array, notes)
  })
}

function* load(context: api.CLContext, saved: Saved[], request: BuildRequest): Steps {
  const notes = saved[0]?.notes
  const foreign = saved.find((it) => it.notes && it.notes.platform !== context.platform.name)?.notes
  if (foreign) throw refusal(`was made for ${foreign.device} on ${foreign.platform}, not for ${context.platform.name}`)
  const program = yield* build(context, {
    ...request,
    binaries: saved.map((it) => it.binary),
    signatures: notes?.signatures,
  })
  storeOf(program).log = notes?.log
  return program
}

/** PoCL and NVIDIA have caches of their own; docs/performance.md has the measurements. */
function gainsFromDisk({ devices, platform }: api.CLContext): boolean {
  return devices.length === 1 && /Intel|Oclgrind/.test(platform.name)
}

function cacheKey({ devices, platform }: api.CLContext, { text, flags }: Prepared, method: Method): string {
  const drivers = devices.map((device) => [device.name, device.version, device.driverVersion])
  return createHash('sha256')
    .update(JSON.stringify([method, platform.name, platform.version, drivers, flags]))
    .update(text)
    .digest('hex')
}

function* cached(context: api.CLContext, prepared: Prepared, method: Method): Steps {
  const key = cacheKey(context, prepared, method)
  const request = { flags: prepared.flags, compileOnly: method === 'compileProgram', key }
  const known = addon.findProgram(context, key)
  if (known) return known
  const usesDisk = !request.compileOnly && gainsFromDisk(context)
  const bytes = usesDisk ? diskCache.load(key) : undefined
  try {
    const saved = bytes && unpack(bytes)
    if (saved?.notes) return yield* load(context, [saved], request)
  } catch {
    // A file that the driver or its checksum refuses is replaced below.
  }
  const program = yield* build(context, { ...request, text: prepared.text })
  try {
    const binaries = usesDisk ? yield (blocks) => addon[blocks ? 'binariesSync' : 'binaries'](program) : undefined
    if (binaries) diskCache.save(key, save(program, binaries as Uint8Array[])[0] as Buffer)
  } catch (error) {
    if (!(error instanceof CLError) || program.released) throw error
  }
  return program
}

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

  if (kind === 'file') {
    const prepared = prepare(method, source, options)
    const { text, flags, isComplete } = prepared
    const program = yield* usesCache && isComplete
      ? cached(context, prepared, method)
      : build(context, { text, flags, compileOnly })
    const log = program.getBuildLog()
    const relocated = relocate(log, text, context.platform.name)
    Object.assign(storeOf(program), { source: prepared.source }, relocated !== log && { log: relocated })
    return program
  }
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

function finish(program: api.CLProgram): api.CLProgram {
  storeOf(program).source ??= ''
  return scope.adopt(program)
}

export async function runAsync(steps: Steps): Promise<api.CLProgram> {
  for (let next = steps.next(); ; ) {
    if (next.done) return finish(next.value)
    let result: unknown
    try {
      result = await next.value(false)
    } catch (error) {
      next = fail(steps, error)
      continue
    }
    next = steps.next(result)
  }
}

export function runSync(steps: Steps): api.CLProgram {
  for (let next = steps.next(); ; ) {
    if (next.done) return finish(next.value)
    let result: unknown
    try {
      result = next.value(true)
    } catch (error) {
      next = fail(steps, error)
      continue
    }
    next = steps.next(result)
  }
}

/** Lets the steps handle an error. If they do not, it gets their message and the caller's stack. */
function fail(steps: Steps, error: unknown): IteratorResult<Step, api.CLProgram> {
  try {
    return steps.throw(error)
  } catch (unhandled) {
    if (types.isNativeError(unhandled)) Error.captureStackTrace(unhandled, fail)
    throw unhandled
  }
}

export function getBinaries(program: api.CLProgram, options?: { raw?: boolean }): Uint8Array[] {
  const isRaw = flag('getBinaries: raw', checkOptions('getBinaries', options, ['raw']).raw, false)
  const binaries = addon.binariesSync(program)
  return isRaw ? binaries : save(program, binaries).map((bytes) => new Uint8Array(bytes))
}
