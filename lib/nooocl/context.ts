// CLContext, CLProgram and CLKernel. They share a file because each makes the next, and gives the one before.

import assert from 'node:assert'
import type * as core from '../../index'
import { toArgument } from './arguments'
import { CL } from './cl'
import { defs } from './defs'
import { CLDevice, CLPlatform, devicesOfType, nativeDevice, wrapDevice } from './device'
import { attempt, CLError, misuse } from './errors'
import { supportedFormats } from './formats'
import type { NDRange } from './range'
import { ContextResource } from './resources/context'
import { KernelResource } from './resources/kernel'
import { checkAmong, ProgramResource } from './resources/program'
import { PlatformResource, rootHandle } from './resources/resource'
import { bufferOf, type HostPointer, type ImageFormatFields, type TypeLike } from './values'
import { CLWrapper, number, type OrHandle, resolve, share, text, withInfo } from './wrapper'

function ofPlatform(wrapper: CLPlatform, type: number, properties: readonly number[]): ContextResource {
  if (!Array.isArray(properties)) throw misuse('properties', 'an array of keys and values', properties)
  // This key only matters to sharing with graphics APIs, so without sharing it needs no action.
  const isKnown = (item: number, index: number): boolean => index % 2 > 0 || item === defs.CL_CONTEXT_INTEROP_USER_SYNC
  if (properties.length % 2 > 0 || !properties.every(isKnown)) {
    throw new CLError(defs.CL_INVALID_PROPERTY, 'the only key is CL_CONTEXT_INTEROP_USER_SYNC, and it needs a value')
  }
  const platform = resolve(wrapper, PlatformResource, 'platform').native
  const devices = devicesOfType(platform, type)
  if (devices.length === 0) throw new CLError(defs.CL_DEVICE_NOT_FOUND, `${platform} has no device of that type`)
  return new ContextResource(devices, [defs.CL_CONTEXT_PLATFORM, platform.handle, ...properties, 0])
}

function open(target: unknown, second: unknown, properties?: readonly number[] | null): [CL, ContextResource] {
  if (target instanceof CL) return [target, resolve(second, ContextResource, 'handle')]
  if (target instanceof CLPlatform) {
    return [target.cl, ofPlatform(target, (second as number) || defs.CL_DEVICE_TYPE_ALL, properties ?? [])]
  }
  const devices: unknown[] = [target].flat()
  const [first] = devices
  if (!(first instanceof CLDevice)) throw misuse("a context's target", 'a CLPlatform, or one or more CLDevices', target)
  return [first.cl, new ContextResource(devices.map(nativeDevice), [])]
}

const PROPERTIES = {
  /** How many devices it has. */
  numDevices: number('uint', defs.CL_CONTEXT_NUM_DEVICES),
  /** The context's keys and values with their final 0; `null` if it was made from devices. */
  contextProperties: (it: CLWrapper): number[] | null => it._getArrayInfo('size_t', defs.CL_CONTEXT_PROPERTIES),
}

/** Devices that share memory and programs. What was made from it stays usable after its release. */
export class CLContext extends withInfo(CLWrapper, 'clGetContextInfo', PROPERTIES) {
  /** A context of one or more devices. */
  constructor(devices: CLDevice | readonly CLDevice[])
  /** A context of a platform's devices of a type, by default all. */
  constructor(platform: CLPlatform, deviceType?: number, properties?: readonly number[] | null)
  /** A new wrapper for a context's handle. */
  constructor(cl: CL, handle: Buffer)
  constructor(target: unknown, second?: unknown, properties?: readonly number[] | null) {
    super(...share(...open(target, second, properties)))
  }

  /** A new wrapper for each of its devices. */
  get devices(): CLDevice[] {
    return contextOf(this).native.devices.map((device) => wrapDevice(this.cl, device))
  }

  /** A program of source, or of a binary for each of the given devices. */
  createProgram(
    source: string | HostPointer | readonly HostPointer[],
    devices?: OrHandle<CLDevice> | readonly OrHandle<CLDevice>[],
  ): CLProgram {
    return new CLProgram(this, source, devices)
  }

  /** The image formats for these `CL_MEM_*` flags and this `CL_MEM_OBJECT_*` type. */
  getSupportedImageFormats(flags: number, type: number): ImageFormatFields[] {
    return supportedFormats(contextOf(this).native, flags, type)
  }
}

/** A handle will not do here: what is made from a context needs its `cl`. */
export function contextOf(context: unknown): ContextResource {
  if (!(context instanceof CLContext)) throw misuse('context', 'a CLContext', context)
  return resolve(context, ContextResource, 'context')
}

type Devices = OrHandle<CLDevice> | readonly OrHandle<CLDevice>[]

const listOf = (devices: unknown): core.CLDevice[] => [devices].flat().map(nativeDevice)

function openProgram(context: CLContext, input: unknown, given?: Devices): ProgramResource {
  const owner = contextOf(context)
  if (typeof input === 'string') return new ProgramResource(owner, input, owner.native.devices)
  if (typeof input !== 'object' || input === null) throw misuse('a program', 'source, or binaries in Buffers', input)
  const [binaries, devices] = [[input].flat().map((it) => Buffer.from(bufferOf('a binary', it))), listOf(given)]
  checkAmong(owner.native.devices, devices)
  if (binaries.length !== devices.length || binaries.some(({ length }) => length === 0)) {
    throw new CLError(defs.CL_INVALID_VALUE, `each of the ${devices.length} devices needs one binary that is not empty`)
  }
  return new ProgramResource(owner, binaries, devices)
}

const PROGRAM_PROPERTIES = {
  /** How many devices it is for. */
  numDevices: number('uint', defs.CL_PROGRAM_NUM_DEVICES),
  /** The program's source, trimmed; empty for binaries. */
  sourceCode: (it: CLWrapper): string => it._getStringInfo(defs.CL_PROGRAM_SOURCE),
}

/** Source or binaries, to be built into kernels. */
export class CLProgram extends withInfo(CLWrapper, 'clGetProgramInfo', PROGRAM_PROPERTIES) {
  /** The context that it was given. */
  readonly context: CLContext

  /** A program of source, or of a binary for each of the given devices. */
  constructor(context: CLContext, source: string | HostPointer | readonly HostPointer[], devices?: Devices) {
    const resource = openProgram(context, source, devices)
    super(...share(context.cl, resource))
    this.context = context
  }

  /** A new wrapper for each of its devices. */
  get devices(): CLDevice[] {
    return programOf(this).devices.map((device) => wrapDevice(this.cl, device))
  }

  /** Builds it off the JavaScript thread. It resolves on compile errors too, so check `getBuildStatus`. */
  async build(options?: string | null, devices?: Devices | null): Promise<void> {
    if (typeof (options ?? '') !== 'string') throw misuse('options', 'a string', options)
    const [program, chosen] = [programOf(this), listOf(devices ?? [])]
    await program.build(options ?? '', chosen.length > 0 ? chosen : program.devices)
  }

  /** `CL_BUILD_SUCCESS`, or a negative `CL_BUILD_*` status. */
  getBuildStatus(device: OrHandle<CLDevice>): number {
    return this._getInfo2('int', this.cl.imports.clGetProgramBuildInfo, device, defs.CL_PROGRAM_BUILD_STATUS, true)
  }

  /** The options of the last build. */
  getBuildOptions(device: OrHandle<CLDevice>): string {
    return this._getStringInfo2(this.cl.imports.clGetProgramBuildInfo, device, defs.CL_PROGRAM_BUILD_OPTIONS, true)
  }

  /** What the compiler printed. */
  getBuildLog(device: OrHandle<CLDevice>): string {
    return this._getStringInfo2(this.cl.imports.clGetProgramBuildInfo, device, defs.CL_PROGRAM_BUILD_LOG, true)
  }

  /** The logs of all its devices, a line apart. */
  getBuildLogs(): string {
    return programOf(this)
      .devices.map((device) => this.getBuildLog(rootHandle(device)))
      .join('\n')
  }

  /** The driver's binary for each of its devices. */
  getBinaries(): Buffer[] {
    return programOf(this).binaries()
  }

  /** A new kernel object for one of its functions. */
  createKernel(name: string): CLKernel {
    return new CLKernel(this, name)
  }

  /** A new kernel object for each of its functions. */
  createAllKernels(): CLKernel[] {
    return programOf(this).built.kernelNames.map((name) => this.createKernel(name))
  }
}

function programOf(program: unknown): ProgramResource {
  if (!(program instanceof CLProgram)) throw misuse('program', 'a CLProgram', program)
  return resolve(program, ProgramResource, 'program')
}

const MAX_ARGUMENTS = 2048

/** What `bind` needs of a CLCommandQueue. */
export interface KernelQueue {
  /** The queue whose commands give no events. */
  waitable(isWaitable: false): {
    enqueueNDRangeKernel(kernel: CLKernel, global: NDRange, local?: NDRange | null, offset?: NDRange | null): unknown
  }
}

const KERNEL_PROPERTIES = {
  /** The name of its function. */
  name: text(defs.CL_KERNEL_FUNCTION_NAME),
  /** How many parameters it has. */
  numArgs: number('uint', defs.CL_KERNEL_NUM_ARGS),
}

/** A kernel function with its arguments. */
export class CLKernel extends withInfo(CLWrapper, 'clGetKernelInfo', KERNEL_PROPERTIES) {
  /** The program that it was given. */
  readonly program: CLProgram

  /** A new kernel object for a function of a built program, or a new wrapper for a kernel's handle. */
  constructor(program: CLProgram, name: string | Buffer) {
    const owner = programOf(program)
    super(
      ...share(
        program.cl,
        typeof name === 'string' ? new KernelResource(owner, name) : resolve(name, KernelResource, 'name'),
      ),
    )
    this.program = program
  }

  /** The context that its program was given. */
  get context(): CLContext {
    return this.program.context
  }

  /** The most work-items in one group. */
  getWorkgroupSize(device: OrHandle<CLDevice>): number {
    return this.#limit(device, defs.CL_KERNEL_WORK_GROUP_SIZE)
  }

  /** The kernel's `reqd_work_group_size`, or three zeros. */
  getCompileWorkGroupSize(device: OrHandle<CLDevice>): number[] {
    const from = this.cl.imports.clGetKernelWorkGroupInfo
    return this._getArrayInfo2('size_t', from, device, defs.CL_KERNEL_COMPILE_WORK_GROUP_SIZE) ?? []
  }

  /** The local memory that it declares, in bytes. */
  getLocalMemSize(device: OrHandle<CLDevice>): number {
    return this.#limit(device, defs.CL_KERNEL_LOCAL_MEM_SIZE)
  }

  /** What a group's size is best a multiple of. */
  getPreferredWorkGroupSizeMultiple(device: OrHandle<CLDevice>): number {
    return this.#limit(device, defs.CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
  }

  /** The private memory of a work-item, in bytes. */
  getPrivateMemSize(device: OrHandle<CLDevice>): number {
    return this.#limit(device, defs.CL_KERNEL_PRIVATE_MEM_SIZE)
  }

  /**
   * Sets an argument: memory, a sampler, `null`, a number of bytes of local memory, or a value with its type, also
   * as `{ uint: 5 }`. An index keeps its first type, so later a bare value will do.
   */
  setArg(index: number, value: unknown, type?: TypeLike): void {
    assert(
      Number.isInteger(index) && index >= 0 && index < MAX_ARGUMENTS,
      `index must be from 0 to ${MAX_ARGUMENTS - 1}, but is ${index}`,
    )
    const kernel = resolve(this, KernelResource, 'kernel')
    const argument = toArgument(value, type, kernel.parameter(index), kernel.values[index])
    attempt(() => kernel.native.setArg(index, argument.native), defs.CL_INVALID_ARG_VALUE)
    kernel.values[index] = argument
  }

  /** Sets the arguments from the first on, given one by one or as one array. */
  setArgs(...values: unknown[]): void {
    const list = values.length === 1 && Array.isArray(values[0]) ? values[0] : values
    for (const [index, value] of list.entries()) this.setArg(index, value)
  }

  /** A function that sets its arguments and enqueues it over this range, with no event. */
  bind(
    queue: KernelQueue,
    global: NDRange,
    local?: NDRange | null,
    offset?: NDRange | null,
  ): (...values: unknown[]) => void {
    if (typeof queue?.waitable !== 'function') throw misuse('queue', 'a CLCommandQueue', queue)
    return (...values) => {
      this.setArgs(...values)
      queue.waitable(false).enqueueNDRangeKernel(this, global, local, offset)
    }
  }

  #limit(device: OrHandle<CLDevice>, code: number): number {
    return this._getInfo2('size_t', this.cl.imports.clGetKernelWorkGroupInfo, device, code)
  }
}
