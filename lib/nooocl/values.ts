// C values in Buffers, by the type names and type objects of the `ref` package, which is not needed for that.

import { misuse } from './errors'

/** A type object as `ref`, `ref-struct` and `ref-array` make them. */
export interface ValueType<T = unknown> {
  /** The size, in bytes. */
  readonly size: number
  /** Reads a value. */
  get(buffer: Buffer, offset: number): T
  /** Writes a value. */
  set(buffer: Buffer, offset: number, value: T): void
}

/** A type object, or a name such as `'uint'`. The 8 of `'uint8'` counts bits, not lanes. */
export type TypeLike = ValueType | string

/** A Buffer, or an object that keeps its bytes in one, as the arrays and structs of `ref` do. */
export type HostPointer = Buffer | { readonly buffer: Buffer }

function integer(size: number, isSigned: boolean): ValueType {
  const wrap = (value: bigint): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(8 * size, value)
  const name = `${isSigned ? 'int' : 'uint'}${8 * size}`
  return {
    size,
    get(buffer, offset): number | string {
      if (size < 8) return isSigned ? buffer.readIntLE(offset, size) : buffer.readUIntLE(offset, size)
      const value = wrap(buffer.readBigUInt64LE(offset))
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value)
    },
    set(buffer, offset, value): void {
      const isDigits = size === 8 && typeof value === 'string' && /^(-?\d+|0x[\da-f]+)$/i.test(value)
      if (!isDigits && !['number', 'bigint', 'boolean'].includes(typeof value)) {
        throw misuse(`a value of type ${name}`, 'a number', value)
      }
      const whole = typeof value !== 'number' || Number.isInteger(value) ? BigInt(value as number) : undefined
      if (whole === undefined || wrap(whole) !== whole) throw new RangeError(`${value} does not fit the type ${name}`)
      if (size === 8) buffer.writeBigUInt64LE(BigInt.asUintN(64, whole), offset)
      else buffer.writeUIntLE(Number(BigInt.asUintN(8 * size, whole)), offset, size)
    },
  }
}

function real(size: number, kind: 'Float' | 'Double'): ValueType {
  return {
    size,
    get: (buffer, offset): number => buffer[`read${kind}LE`](offset),
    set(buffer, offset, value): void {
      if (typeof value !== 'number') throw misuse(`a ${kind.toLowerCase()}`, 'a number', value)
      buffer[`write${kind}LE`](value, offset)
    },
  }
}

// `long` has 64 bits on every system, as it has in OpenCL.
const WIDTHS = { char: 1, short: 2, int: 4, long: 8, longlong: 8, int8: 1, int16: 2, int32: 4, int64: 8 }
const NAMED = new Map<string, ValueType>([
  ...Object.entries(WIDTHS).flatMap(([name, size]): [string, ValueType][] => [
    [name, integer(size, true)],
    [`u${name}`, integer(size, false)],
  ]),
  ['byte', integer(1, false)],
  ['bool', { ...integer(1, false), get: (buffer, offset): boolean => buffer[offset] !== 0 }],
  ['size_t', integer(8, false)],
  ['float', real(4, 'Float')],
  ['double', real(8, 'Double')],
])

export function isTypeName(name: string): boolean {
  return NAMED.has(name)
}

export function typeOf(type: unknown): ValueType {
  const found = (typeof type === 'string' ? NAMED.get(type) : type) as Partial<ValueType & { indirection: number }>
  const isValue = found && Number(found.size) > 0 && (found.indirection ?? 1) === 1
  if (isValue && typeof found.get === 'function' && typeof found.set === 'function') return found as ValueType
  throw misuse('the type', `a type object that is no pointer, or one of ${[...NAMED.keys()].join(', ')}`, type)
}

export function encode(type: TypeLike, ...values: unknown[]): Buffer {
  const item = typeOf(type)
  const bytes = Buffer.alloc(item.size * values.length)
  for (const [index, value] of values.entries()) item.set(bytes, index * item.size, value)
  return bytes
}

export function encodeText(text: string): Buffer {
  return Buffer.from(`${text}\0`)
}

export function decode(type: TypeLike, bytes: Buffer): unknown[] {
  const item = typeOf(type)
  return Array.from({ length: bytes.length / item.size }, (_, index) => item.get(bytes, index * item.size))
}

export function bufferOf(name: string, pointer: unknown): Buffer {
  const bytes = Buffer.isBuffer(pointer) ? pointer : (pointer as { buffer?: unknown } | undefined)?.buffer
  if (Buffer.isBuffer(bytes)) return bytes
  throw misuse(name, 'a Buffer, such as Buffer.from(array.buffer, array.byteOffset, array.byteLength)', pointer)
}

/** How a pixel is stored. */
export interface ImageFormatFields {
  /** Such as `CL_RGBA`. */
  imageChannelOrder: number
  /** Such as `CL_UNORM_INT8`. */
  imageChannelDataType: number
}

/** `cl_image_format`. The class is also its own type object. */
export class ImageFormat implements ImageFormatFields {
  /** The size in C, in bytes. */
  static readonly size = 8
  /** Such as `CL_RGBA`. */
  imageChannelOrder: number
  /** Such as `CL_UNORM_INT8`. */
  imageChannelDataType: number

  /** A format with these fields. One that is left out is 0. */
  constructor({ imageChannelOrder = 0, imageChannelDataType = 0 }: Partial<ImageFormatFields> = {}) {
    this.imageChannelOrder = imageChannelOrder
    this.imageChannelDataType = imageChannelDataType
  }

  /** Reads a format. */
  static get(buffer: Buffer, offset: number): ImageFormat {
    const [imageChannelOrder, imageChannelDataType] = [buffer.readUInt32LE(offset), buffer.readUInt32LE(offset + 4)]
    return new ImageFormat({ imageChannelOrder, imageChannelDataType })
  }

  /** Writes a format. */
  static set(buffer: Buffer, offset: number, format: ImageFormatFields): void {
    encode('uint', format.imageChannelOrder, format.imageChannelDataType).copy(buffer, offset)
  }
}

function aliases<Name extends string>(type: string, names: Name[]): Record<Name, ValueType> {
  return Object.fromEntries(names.map((name) => [name, typeOf(type)])) as Record<Name, ValueType>
}

/** `cl.types`: the image format, and the numbers that a query can answer with. */
export const types = {
  ImageFormat,
  ...aliases('int', ['ErrorCode', 'BuildStatus', 'CommandExecutionStatus']),
  ...aliases('uint', ['Bool', 'DeviceMemCacheType', 'DeviceLocalMemType', 'MemObjectType', 'CommandType']),
  ...aliases('uint', ['ChannelOrder', 'ChannelType', 'AddressingMode', 'FilterMode', 'ProgramBinaryType']),
  ...aliases('uint', ['KernelArgAddressQualifier', 'KernelArgAccessQualifier']),
  ...aliases('ulong', ['Bitfield', 'DeviceType', 'DeviceFpConfig', 'DeviceExecCapabilities', 'DeviceAffinityDomain']),
  ...aliases('ulong', ['CommandQueueProperties', 'MemFlags', 'MapFlags', 'KernelArgTypeQualifier']),
}
