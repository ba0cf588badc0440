// Builds OpenCL C: by way of the caches, and again for each question that the driver's preprocessor answers.

import { createHash } from 'node:crypto'
import type * as api from '../../index'
import { CLBuildError, CLError } from '../core/errors'
import type { BuildRequest } from '../core/internal'
import { storeOf } from '../core/store'
import { relocate } from './diagnostics'
import * as diskCache from './disk-cache'
import { addon, build, load, save } from './driver'
import { type Answer, answerIn, earliest } from './questions'
import { unpack } from './saved'
import type { Prepared } from './source'
import type { Steps } from './steps'

const MAX_QUESTIONS = 500
const MAX_KEPT_ANSWERS = 4096

type TextRequest = BuildRequest & { text: string; key: string }

/** For each context, the answers that its driver has given, by the key of the text that asked. */
const keptAnswers = new WeakMap<api.CLContext, Map<string, Answer>>()

/** PoCL and NVIDIA have caches of their own; docs/performance.md has the measurements. */
function gainsFromDisk({ devices, platform }: api.CLContext): boolean {
  return devices.length === 1 && /Intel|Oclgrind/.test(platform.name)
}

function cacheKey({ devices, platform }: api.CLContext, method: string, flags: string, text: string): string {
  const drivers = devices.map((device) => [device.name, device.version, device.driverVersion])
  return createHash('sha256')
    .update(JSON.stringify([method, platform.name, platform.version, drivers, flags]))
    .update(text)
    .digest('hex')
}

function* fromDisk(context: api.CLContext, { key, flags }: TextRequest): Steps<api.CLProgram | undefined> {
  try {
    const bytes = diskCache.load(key)
    const saved = bytes && unpack(bytes)
    if (!saved?.notes) return undefined
    // Version 1 does not say what typedefs stand for, which only a build of the source can tell.
    const lacksTypedefs = saved.version === 1 && addon.hasTypedefs(saved.notes.signatures)
    return lacksTypedefs ? undefined : yield* load(context, [saved], { flags, key })
  } catch {
    // A file that the driver or its checksum refuses is replaced by the build that follows.
    return undefined
  }
}

function* cached(context: api.CLContext, request: TextRequest): Steps {
  const usesDisk = !request.compileOnly && gainsFromDisk(context)
  const known = addon.findProgram(context, request.key) ?? (usesDisk ? yield* fromDisk(context, request) : undefined)
  if (known) return known
  const program = yield* build(context, request)
  try {
    const binaries = usesDisk ? yield (blocks) => addon[blocks ? 'binariesSync' : 'binaries'](program) : undefined
    if (binaries) diskCache.save(request.key, save(program, binaries as Uint8Array[])[0] as Buffer)
  } catch (error) {
    if (!(error instanceof CLError) || program.released) throw error
  }
  return program
}

const answerOf = (error: unknown): Answer | undefined =>
  error instanceof CLBuildError ? answerIn(error.log) : undefined

/** Devices of different kinds have different macros, and a driver may stop at the first device that fails. */
function* askEachKind(context: api.CLContext, { text, flags, compileOnly }: TextRequest, first: Answer): Steps<Answer> {
  const kinds = new Map(context.devices.map((device) => [device.name, device]))
  const answers = [first]
  for (const device of kinds.size > 1 ? kinds.values() : []) {
    try {
      ;(yield* build(context, { text, flags, compileOnly, device })).release()
    } catch (error) {
      answers.push(answerOf(error) ?? first)
    }
  }
  return earliest(answers)
}

export function* fromText(context: api.CLContext, method: string, prepared: Prepared, usesCache: boolean): Steps {
  const [{ flags }, compileOnly] = [prepared, method === 'compileProgram']
  const answers = (usesCache && keptAnswers.get(context)) || new Map<string, Answer>()
  if (usesCache) keptAnswers.set(context, answers)
  for (let round = 0; round <= MAX_QUESTIONS; round++) {
    const { text, isComplete, questions } = prepared.expand()
    const request = { text, flags, compileOnly, key: cacheKey(context, method, flags, text) }
    let answer = answers.get(request.key)
    try {
      if (!answer) {
        const steps = usesCache && isComplete ? cached(context, request) : build(context, { text, flags, compileOnly })
        return withUsersText(yield* steps, prepared.source, text)
      }
    } catch (error) {
      const first = answerOf(error)
      if (!first || !questions[first.number]) throw error
      answer = yield* askEachKind(context, request, first)
      if (answers.size >= MAX_KEPT_ANSWERS) answers.clear()
      if (isComplete) answers.set(request.key, answer)
    }
    questions[answer.number]?.(answer.text)
  }
  throw new RangeError(`${method}: at most ${MAX_QUESTIONS} includes may need the compiler to tell their file`)
}

/** Gives a program the user's own source, and a log in the user's own lines. */
function withUsersText(program: api.CLProgram, source: string, text: string): api.CLProgram {
  const log = program.getBuildLog()
  const relocated = relocate(log, text, program.context.platform.name)
  Object.assign(storeOf(program), { source }, relocated !== log && { log: relocated })
  return program
}
