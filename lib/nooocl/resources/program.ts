// What a program's handle stands for. The main API has a program only once it is built, so the state of the build is
// kept here.

import * as core from '../../../index'
import { defs } from '../defs'
import { attempt, CLError, translate } from '../errors'
import { encode, encodeText } from '../values'
import type { ContextResource } from './context'
import { Resource } from './resource'

interface Build {
  status: number
  options: string
  log: string
}

const UNBUILT: Build = { status: defs.CL_BUILD_NONE, options: '', log: '' }

export class ProgramResource extends Resource {
  readonly kind = 'program'
  readonly context: ContextResource
  readonly devices: readonly core.CLDevice[]
  /** The source, or a binary for each of `devices`. */
  readonly input: string | Buffer[]
  readonly #builds = new Map<core.CLDevice, Build>()
  #native: core.CLProgram | undefined

  constructor(context: ContextResource, input: string | Buffer[], devices: readonly core.CLDevice[]) {
    super([context])
    this.context = context
    this.input = input
    this.devices = devices
  }

  get built(): core.CLProgram {
    if (this.#native) return this.#native
    const log = [...this.#builds.values()].find((build) => build.status === defs.CL_BUILD_ERROR)?.log
    const cause = log === undefined ? 'wait for build() first' : `the build failed:\n${log}`
    throw new CLError(defs.CL_INVALID_PROGRAM_EXECUTABLE, cause)
  }

  /** The main API builds for all of a context's devices, so one without a binary borrows that of its like. */
  #source(): core.ProgramSource {
    const { input, devices } = this
    if (typeof input === 'string') return input
    const binaries = this.context.native.devices.map((device) => {
      const binary = input[devices.indexOf(device)] ?? input[devices.findIndex(({ name }) => name === device.name)]
      if (binary) return binary
      throw new CLError(defs.CL_INVALID_BINARY, `the context's device ${device.productName} needs a binary too`)
    })
    return { binaries }
  }

  async build(options: string, devices: readonly core.CLDevice[]): Promise<void> {
    checkAmong(this.devices, devices)
    if ([...this.#builds.values()].some(({ status }) => status === defs.CL_BUILD_IN_PROGRESS)) {
      throw new CLError(defs.CL_INVALID_OPERATION, 'an earlier build of this program has not ended')
    }
    const source = this.#source()
    const record = (status: number, logOf: (device: core.CLDevice) => string): void => {
      for (const device of devices) this.#builds.set(device, { status, options, log: logOf(device) })
    }
    record(defs.CL_BUILD_IN_PROGRESS, () => '')
    this.retain()
    this.free()
    try {
      // In a scope of its own, so that no scope of the caller's can take the program before it escapes.
      const build = async (): Promise<core.CLProgram> =>
        core.scope.escape(await this.context.native.buildProgram(source, { flags: options }))
      const native = await core.scope(build)
      this.#native = native
      record(defs.CL_BUILD_SUCCESS, (device) => native.getBuildLog(device))
    } catch (error) {
      const isReported = error instanceof core.CLBuildError
      record(defs.CL_BUILD_ERROR, () => (isReported && error.log) || (error as Error).message)
      if (isReported && error.status === defs.CL_BUILD_PROGRAM_FAILURE) return
      throw translate(error, typeof source === 'string' ? defs.CL_INVALID_BUILD_OPTIONS : defs.CL_INVALID_BINARY)
    } finally {
      this.release()
    }
  }

  /** One for each of `devices`; empty for a device that has none yet. */
  binaries(): Buffer[] {
    const all = attempt(() => this.#native?.getBinaries({ raw: true }))
    return this.devices.map((device, index) => {
      const isBuilt = this.#builds.get(device)?.status === defs.CL_BUILD_SUCCESS
      const made = isBuilt ? all?.[this.context.native.devices.indexOf(device)] : undefined
      return Buffer.from(made ?? (typeof this.input === 'string' ? undefined : this.input[index]) ?? [])
    })
  }

  info(code: number, device?: core.CLDevice | number): Uint8Array {
    if (code >= defs.CL_PROGRAM_BUILD_STATUS) checkAmong(this.devices, [device as core.CLDevice])
    const { status, options, log } = this.#builds.get(device as core.CLDevice) ?? UNBUILT
    switch (code) {
      case defs.CL_PROGRAM_BUILD_STATUS:
        return encode('int', status)
      case defs.CL_PROGRAM_BUILD_OPTIONS:
        return encodeText(options)
      case defs.CL_PROGRAM_BUILD_LOG:
        return encodeText(log)
      case defs.CL_PROGRAM_BINARY_TYPE:
        return encode('uint', status === defs.CL_BUILD_SUCCESS ? defs.CL_PROGRAM_BINARY_TYPE_EXECUTABLE : 0)
      case defs.CL_PROGRAM_SOURCE:
        return encodeText(typeof this.input === 'string' ? this.input : '')
      case defs.CL_PROGRAM_NUM_DEVICES:
        return encode('uint', this.devices.length)
      case defs.CL_PROGRAM_BINARY_SIZES:
        return encode('size_t', ...this.binaries().map(({ length }) => length))
      case defs.CL_PROGRAM_BINARIES:
        throw new Error('CL_PROGRAM_BINARIES is not available, since there are no raw pointers. Use getBinaries()')
      default:
        return this.built.getInfo(code)
    }
  }

  protected free(): void {
    this.#native?.release()
    this.#native = undefined
  }
}

export function checkAmong(known: readonly core.CLDevice[], devices: readonly core.CLDevice[]): void {
  if (devices.length > 0 && devices.every((device) => known.includes(device))) return
  throw new CLError(defs.CL_INVALID_DEVICE, `the devices must be one or more of ${known.join(', ')}`)
}
