// The steps that go to the driver: building, and saving and loading binaries.

import type * as api from '../../index'
import { guarded, internal } from '../core/addon'
import { CLBuildError } from '../core/errors'
import type { BuildRequest, SavedSignature } from '../core/internal'
import { storeOf } from '../core/store'
import { explain } from './diagnostics'
import { pack, refusal, type Saved } from './saved'
import type { Steps } from './steps'

export const addon = {
  build: guarded('build', internal.build),
  buildSync: guarded('buildSync', internal.buildSync),
  binaries: guarded('binaries', internal.binaries),
  binariesSync: guarded('binariesSync', internal.binariesSync),
  findProgram: guarded('findProgram', internal.findProgram),
  signatures: guarded('signatures', internal.signatures),
  hasTypedefs: guarded('hasTypedefs', internal.hasTypedefs),
}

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
export function* build(context: api.CLContext, request: BuildRequest): Steps {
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

export function save(program: api.CLProgram, binaries: Uint8Array[]): Buffer[] {
  const signatures = addon.signatures(program).filter((signature) => signature.args)
  return program.devices.map((device, index) => {
    const notes = { platform: device.platform.name, device: device.name, signatures, log: program.getBuildLog(device) }
    return pack(binaries[index] as Uint8Array, notes)
  })
}

export function* load(context: api.CLContext, saved: Saved[], request: BuildRequest): Steps {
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
