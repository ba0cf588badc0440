// Kernel arguments. NOOOCL's come with a C type, and the main API's are converted by the kernel's signature.

import * as core from '../../index'
import { defs } from './defs'
import { CLError, misuse, natural } from './errors'
import { MemoryResource, SamplerResource } from './resources/memory'
import { Resource } from './resources/resource'
import { decode, encode, isTypeName, typeOf, type ValueType } from './values'
import { CLWrapper } from './wrapper'

/** What an argument was last set to. */
export interface Argument {
  /** The value as it was given, which keeps a wrapper alive. */
  given: unknown
  /** The type of one that goes by value. */
  type: ValueType | undefined
  native: core.KernelArgument
}

function halfFromBits(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023]
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25)
}

/** What makes the main API pass these very bytes. */
function fromBytes(bytes: Buffer, parameter: core.KernelParameter | undefined): core.KernelArgument {
  const typeName = parameter?.typeName.replace('unsigned ', 'u').replace('signed ', '') ?? ''
  const [, name, count] = /^(u?char|u?short|u?int|u?long|half|float|double)(2|3|4|8|16)?$/.exec(typeName) ?? []
  const [item, lanes] = [name && typeOf(name === 'half' ? 'ushort' : name), Number(count ?? 1)]
  // A vector of three takes the room of four.
  const size = item ? item.size * (lanes === 3 ? 4 : lanes) : (parameter?.size ?? bytes.length)
  if (bytes.length !== size) {
    const declaration = `${parameter?.typeName} ${parameter?.name}`
    throw new CLError(defs.CL_INVALID_ARG_SIZE, `${declaration} takes ${size} bytes, but the type has ${bytes.length}`)
  }
  if (!item) return bytes
  const numbers = (decode(item, bytes) as (number | string)[]).slice(0, lanes).map((value) => {
    if (typeof value === 'string') return BigInt(value)
    return name === 'half' ? halfFromBits(value) : value
  })
  return lanes > 1 ? numbers : (numbers[0] as number | bigint)
}

function fromObject(value: CLWrapper | Buffer): core.KernelArgument {
  if (value instanceof CLWrapper) value._throwIfReleased()
  const resource = Resource.of(value instanceof CLWrapper ? value.handle : value)
  if (resource instanceof MemoryResource || resource instanceof SamplerResource) return resource.native
  throw misuse('an argument without a type', 'a buffer, image or sampler that is not released, or its handle', value)
}

/** `earlier` is what the same index was set to before: its type holds for later values. */
export function toArgument(
  given: unknown,
  givenType: unknown,
  parameter: core.KernelParameter | undefined,
  earlier: Argument | undefined,
): Argument {
  const hasType = givenType !== undefined && givenType !== null
  if (given === null) return { given, type: undefined, native: null }
  if (given instanceof CLWrapper || (Buffer.isBuffer(given) && (Resource.of(given) || !(hasType || earlier?.type)))) {
    return { given, type: undefined, native: fromObject(given) }
  }
  const [key, inner] = (!hasType && typeof given === 'object' && Object.entries(given)[0]) || []
  // With a type already fixed, an object whose key is no type's name is a struct.
  const isTagged = key !== undefined && (isTypeName(key) || !earlier?.type)
  const named = isTagged ? typeOf(key) : hasType ? typeOf(givenType) : undefined
  const type = earlier?.type ?? named
  if (type) return { given, type, native: fromBytes(encode(type, isTagged ? inner : given), parameter) }

  if (typeof given !== 'number') throw misuse('an argument', 'memory, a sampler, a size, or a value with a type', given)
  if (parameter && parameter.addressSpace !== 'local') {
    const hint = `a number without a type is a size of local memory, which ${parameter.typeName} ${parameter.name} is not`
    throw new CLError(defs.CL_INVALID_ARG_VALUE, `${hint}; pass a type, as in { uint: ${given} }`)
  }
  if (natural('the size of local memory', given) === 0)
    throw new CLError(defs.CL_INVALID_ARG_SIZE, 'local memory of 0 bytes')
  return { given, type, native: core.local(given) }
}
