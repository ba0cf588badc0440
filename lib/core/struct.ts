// Struct layouts by OpenCL C's rules.

import type * as api from '../../index'
import { bytesOf, isRecord, mismatch, text, whole } from './checks'

/** How values of one type lie in memory. `path` names the value in messages. */
interface Codec {
  size: number
  alignment: number
  declare(name: string): string
  write(view: DataView, at: number, value: unknown, path: string): void
  read(view: DataView, at: number): unknown
}

const IDENTIFIER = /^[A-Za-z_]\w*$/
const MAX_SIZE = 2 ** 31
const INTEGERS = {
  char: 'Int8',
  uchar: 'Uint8',
  short: 'Int16',
  ushort: 'Uint16',
  int: 'Int32',
  uint: 'Uint32',
} as const
const SIZES: Record<string, number> = { char: 1, short: 2, int: 4, long: 8, half: 2, float: 4, double: 8 }
const codecs = new WeakMap<object, Codec>()

function toHalf(value: number): number {
  const [sign, size] = [value < 0 || Object.is(value, -0) ? 0x8000 : 0, Math.abs(value)]
  if (Number.isNaN(value)) return 0x7e00
  if (size >= 65520) return sign | 0x7c00
  const exponent = Math.max(Math.floor(Math.log2(size)), -14)
  // Adding 2^52 rounds to the nearest integer, and ties to the even one.
  return sign | (((exponent + 14) << 10) + (size * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52))
}

function fromHalf(bits: number): number {
  const [sign, exponent, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 31, bits & 1023]
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY
  return sign * (exponent ? fraction + 1024 : fraction) * 2 ** (Math.max(exponent, 1) - 25)
}

function scalar(type: string, size: number): Codec {
  const method = INTEGERS[type as keyof typeof INTEGERS]
  const read = (view: DataView, at: number): number | bigint => {
    if (method) return view[`get${method}`](at, true)
    if (type.endsWith('long')) return type === 'long' ? view.getBigInt64(at, true) : view.getBigUint64(at, true)
    if (type === 'half') return fromHalf(view.getUint16(at, true))
    return type === 'float' ? view.getFloat32(at, true) : view.getFloat64(at, true)
  }
  const write = (view: DataView, at: number, value: unknown, path: string): void => {
    if (typeof value !== 'number' && typeof value !== 'bigint') throw mismatch(path, 'a number', value)
    const isInteger = Boolean(method) || type.endsWith('long')
    const exact = typeof value === 'bigint' || Number.isSafeInteger(value) ? BigInt(value) : undefined
    if (method) view[`set${method}`](at, Number(value), true)
    else if (isInteger) view.setBigUint64(at, exact ?? 0n, true)
    else if (type === 'half') view.setUint16(at, toHalf(Number(value)), true)
    else view[type === 'float' ? 'setFloat32' : 'setFloat64'](at, Number(value), true)
    const stored = read(view, at)
    const fits = isInteger ? BigInt(stored) === exact : Number.isFinite(stored) === Number.isFinite(value)
    if (!fits) throw new RangeError(`${path} needs a number that fits ${type}, got ${value}`)
  }
  return { size, alignment: size, declare: (name) => `${type} ${name}`, write, read }
}

function repeated(item: Codec, count: number): Codec {
  return {
    size: item.size * count,
    alignment: item.alignment,
    declare: (name) => item.declare(`${name}[${count}]`),
    write(view, at, value, path) {
      if (!Array.isArray(value) && !ArrayBuffer.isView(value)) throw mismatch(path, `an array of ${count}`, value)
      const list = value as ArrayLike<unknown>
      if (list.length !== count) throw new RangeError(`${path} needs ${count} items, got ${list.length}`)
      for (let index = 0; index < count; index++)
        item.write(view, at + index * item.size, list[index], `${path}[${index}]`)
    },
    read: (view, at) => Array.from({ length: count }, (_, index) => item.read(view, at + index * item.size)),
  }
}

function named(type: string, path: string): Codec {
  const [, base = '', lanes, bounds = ''] =
    /^(u?(?:char|short|int|long)|half|float|double)(2|3|4|8|16)?((?:\[\d+\]){0,8})$/.exec(type) ?? []
  const size = SIZES[base.replace(/^u/, '')]
  if (!size) throw new TypeError(`${path} needs a type such as 'float', 'int3' or 'uint[4]', got '${type}'`)
  let codec = scalar(base, size)
  if (lanes) {
    // A vector of three takes the room of four, and every vector is aligned to its size.
    const room = size * (lanes === '3' ? 4 : Number(lanes))
    codec = {
      ...repeated(codec, Number(lanes)),
      size: room,
      alignment: room,
      declare: (name) => `${base}${lanes} ${name}`,
    }
  }
  return (bounds.match(/\d+/g) ?? []).reduceRight((item, count) => repeated(item, whole(path, Number(count), 1)), codec)
}

function compile(type: unknown, path: string, depth: number): Codec {
  if (depth > 32) throw new RangeError(`${path} is nested more than 32 deep`)
  if (typeof type === 'string') return named(type, path)
  if (Array.isArray(type) && type.length === 2) {
    return repeated(compile(type[0], path, depth + 1), whole(`${path}'s length`, type[1], 1))
  }
  if (isRecord(type)) return codecs.get(type) ?? record(type, path, depth + 1)
  throw mismatch(path, 'a type name, a struct, or [type, length]', type)
}

function record(
  types: Record<string, unknown>,
  path: string,
  depth: number,
): Codec & { offsets: Record<string, number> } {
  let [end, alignment] = [0, 1]
  const fields = Object.entries(types).map(([name, type]) => {
    if (!IDENTIFIER.test(name)) throw new TypeError(`${path}: '${name}' is not a name that OpenCL C allows`)
    const codec = compile(type, `${path}.${name}`, depth)
    const offset = Math.ceil(end / codec.alignment) * codec.alignment
    end = offset + codec.size
    alignment = Math.max(alignment, codec.alignment)
    return { name, codec, offset }
  })
  if (end === 0 || end > MAX_SIZE)
    throw new RangeError(`${path} needs from 1 to ${MAX_SIZE} bytes of fields, got ${end}`)
  const offsets = Object.freeze(Object.fromEntries(fields.map(({ name, offset }) => [name, offset])))
  return {
    size: Math.ceil(end / alignment) * alignment,
    alignment,
    offsets,
    declare: (name) => `struct { ${fields.map((field) => `${field.codec.declare(field.name)};`).join(' ')} } ${name}`,
    write(view, at, value, place) {
      if (!isRecord(value)) throw mismatch(place, 'an object', value)
      const extra = Object.keys(value).find((key) => !Object.hasOwn(offsets, key))
      if (extra !== undefined) throw new TypeError(`${place} has '${extra}', which is no field of the struct`)
      for (const { name, codec, offset } of fields) codec.write(view, at + offset, value[name], `${place}.${name}`)
    },
    read: (view, at) =>
      Object.fromEntries(fields.map(({ name, codec, offset }) => [name, codec.read(view, at + offset)])),
  }
}

export function struct<const F extends api.StructFields>(fields: F): api.StructLayout<F> {
  if (!isRecord(fields)) throw mismatch('struct', 'an object of field names and types', fields)
  const codec = record(fields, 'struct', 0)
  const { size, alignment, offsets } = codec

  function decodeAll(data: api.HostData): unknown[] {
    const bytes = bytesOf('decode', data)
    if (bytes.length % size !== 0) throw new RangeError(`decode needs a multiple of ${size} bytes, got ${bytes.length}`)
    return repeated(codec, bytes.length / size).read(
      new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
      0,
    ) as unknown[]
  }

  const layout = Object.freeze({
    size,
    alignment,
    offsets,
    encode(value: unknown): Uint8Array {
      const all = Array.isArray(value) ? repeated(codec, value.length) : codec
      const bytes = new Uint8Array(all.size)
      all.write(new DataView(bytes.buffer), 0, value, 'encode: value')
      return bytes
    },
    decode(data: api.HostData): unknown {
      const values = decodeAll(data)
      return values.length === 1 ? values[0] : values
    },
    decodeAll,
    declaration(name: string): string {
      if (IDENTIFIER.test(text('declaration', name))) return `typedef ${codec.declare(name)};\n`
      throw new TypeError(`declaration: '${name}' is not a name that OpenCL C allows`)
    },
  })
  codecs.set(layout, codec)
  return layout as unknown as api.StructLayout<F>
}
