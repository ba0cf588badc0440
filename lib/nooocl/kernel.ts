// CLKernel.

import assert from 'node:assert'
import type * as core from '../../index'
import { type Argument, toArgument } from './arguments'
import type { CLContext, ContextResource } from './context'
import { defs } from './defs'
import type { CLDevice } from './device'
import { attempt, CLError, create, misuse } from './errors'
import { Names } from './names'
import { type CLProgram, type ProgramResource, programOf } from './program'
import { CLCommandQueue } from './queue'
import type { NDRange } from './range'
import { NativeResource } from './resource'
import { encode, encodeText, type TypeLike } from './values'
import { CLWrapper, number, type OrHandle, resolve, share, text, withInfo } from './wrapper'

const MAX_ARGUMENTS = 2048

const SPACES = new Names(
  'address space',
  'CL_KERNEL_ARG_ADDRESS_',
  defs.CL_KERNEL_ARG_ADDRESS_GLOBAL,
  defs.CL_KERNEL_ARG_ADDRESS_PRIVATE,
)
const ACCESSES = new Names(
  'access',
  'CL_KERNEL_ARG_ACCESS_',
  defs.CL_KERNEL_ARG_ACCESS_READ_ONLY,
  defs.CL_KERNEL_ARG_ACCESS_NONE,
)
const QUALIFIERS = new Names(
  'qualifier',
  'CL_KERNEL_ARG_TYPE_',
  defs.CL_KERNEL_ARG_TYPE_CONST,
  defs.CL_KERNEL_ARG_TYPE_VOLATILE,
)

const OF_PARAMETER: Record<number, (parameter: core.KernelParameter) => Buffer> = {
  [defs.CL_KERNEL_ARG_NAME]: (it) => encodeText(it.name),
  [defs.CL_KERNEL_ARG_TYPE_NAME]: (it) => encodeText(it.typeName),
  [defs.CL_KERNEL_ARG_ADDRESS_QUALIFIER]: (it) => encode('uint', SPACES.codeOf(it.addressSpace)),
  [defs.CL_KERNEL_ARG_ACCESS_QUALIFIER]: (it) => encode('uint', ACCESSES.codeOf(it.accessQualifier)),
  [defs.CL_KERNEL_ARG_TYPE_QUALIFIER]: (it) =>
    encode(
      'ulong',
      it.typeQualifiers.reduce((bits, name) => bits | (QUALIFIERS.codeOf(name) ?? 0), 0),
    ),
}

const OF_WORK_GROUP: Record<number, keyof core.WorkGroupInfo> = {
  [defs.CL_KERNEL_WORK_GROUP_SIZE]: 'workGroupSize',
  [defs.CL_KERNEL_COMPILE_WORK_GROUP_SIZE]: 'compileWorkGroupSize',
  [defs.CL_KERNEL_LOCAL_MEM_SIZE]: 'localMemSize',
  [defs.CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE]: 'preferredWorkGroupSizeMultiple',
  [defs.CL_KERNEL_PRIVATE_MEM_SIZE]: 'privateMemSize',
}

export class KernelResource extends NativeResource<core.CLKernel> {
  readonly kind = 'kernel'
  readonly context: ContextResource
  readonly values: (Argument | undefined)[] = []

  constructor(program: ProgramResource, name: string) {
    super(
      create(() => program.built.createKernel(name), defs.CL_INVALID_KERNEL_NAME),
      program,
    )
    this.context = program.context
  }

  /** `undefined` where the driver keeps no signature. */
  parameter(index: number): core.KernelParameter | undefined {
    const { name, numArgs, args } = this.native
    if (index < numArgs) return args?.[index]
    throw new CLError(defs.CL_INVALID_ARG_INDEX, `${name} has ${numArgs} parameters, so no argument ${index}`)
  }

  override info(code: number, about?: core.CLDevice | number): Uint8Array {
    const [ofParameter, ofWorkGroup] = [OF_PARAMETER[code], OF_WORK_GROUP[code]]
    if (ofWorkGroup) {
      const info = attempt(() => this.native.getWorkGroupInfo(about as core.CLDevice), defs.CL_INVALID_DEVICE)
      return encode('size_t', ...[info[ofWorkGroup]].flat())
    }
    if (!ofParameter) return super.info(code)
    const parameter = this.parameter(about as number)
    if (!parameter) throw new CLError(defs.CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
    return ofParameter(parameter)
  }
}

const PROPERTIES = {
  /** The name of its function. */
  name: text(defs.CL_KERNEL_FUNCTION_NAME),
  /** How many parameters it has. */
  numArgs: number('uint', defs.CL_KERNEL_NUM_ARGS),
}

/** A kernel function with its arguments. */
export class CLKernel extends withInfo(CLWrapper, 'clGetKernelInfo', PROPERTIES) {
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

  /** Its `reqd_work_group_size`, or three zeros. */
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
    queue: CLCommandQueue<boolean>,
    global: NDRange,
    local?: NDRange | null,
    offset?: NDRange | null,
  ): (...values: unknown[]) => void {
    if (!(queue instanceof CLCommandQueue)) throw misuse('queue', 'a CLCommandQueue', queue)
    return (...values) => {
      this.setArgs(...values)
      queue.waitable(false).enqueueNDRangeKernel(this, global, local, offset)
    }
  }

  #limit(device: OrHandle<CLDevice>, code: number): number {
    return this._getInfo2('size_t', this.cl.imports.clGetKernelWorkGroupInfo, device, code)
  }
}
