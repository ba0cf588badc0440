// What a kernel's handle stands for.

import type * as core from '../../../index'
import type { Argument } from '../arguments'
import { defs } from '../defs'
import { attempt, CLError, create } from '../errors'
import { Names } from '../names'
import { encode, encodeText } from '../values'
import type { ContextResource } from './context'
import type { ProgramResource } from './program'
import { NativeResource } from './resource'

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
