// The element types, and the rules for mixing them.

import { types } from 'node:util'
import type { ArrayType, TypedArray } from '../../index'
import { mismatch } from '../core/checks'
import { decodeHalf, encodeHalf } from './half'

/** The typed arrays that the elements of a `DeviceArray` can have on the host. */
export type Elements = TypedArray

/** What `toArray` gives for `Half` elements: a `Float32Array`. */
export interface HalfArray extends Float32Array {
  /** Only the compiler knows this property, by which it tells the two element types apart. */
  readonly isHalf: true
}

/** What `toArray` gives for `Bool` elements: a `Uint8Array` of 0 and 1. */
export interface BoolArray extends Uint8Array {
  /** Only the compiler knows this property, by which it tells the two element types apart. */
  readonly isBool: true
}

/** What `toArray` gives for `Complex64` elements: a `Float32Array` with each real part before its imaginary part. */
export interface Complex64Array extends Float32Array {
  /** Only the compiler knows this property, by which it tells the element types apart. */
  readonly isComplex: true
}

/** What `toArray` gives for `Complex128` elements: a `Float64Array` with each real part before its imaginary part. */
export interface Complex128Array extends Float64Array {
  /** Only the compiler knows this property, by which it tells the element types apart. */
  readonly isComplex: true
}

/** A complex number on the host. */
export interface Complex {
  /** The real part. */
  readonly re: number
  /** The imaginary part. */
  readonly im: number
}

/** Stands where the constructor of a typed array would, for a type that has none. */
function typeName<T extends Elements>(name: string, bytes: number, data: string): ArrayType<T> {
  function refuse(): never {
    throw new TypeError(`${name} only names an element type; data for it is ${data} with { type: ${name} }`)
  }
  Object.defineProperty(refuse, 'name', { value: name })
  return Object.assign(refuse, { BYTES_PER_ELEMENT: bytes }) as unknown as ArrayType<T>
}

/** The element type of comparisons and logical operations: one byte, which is 0 or 1. */
export const Bool: ArrayType<BoolArray> = typeName('Bool', 1, 'a Uint8Array, or booleans')
/** The element type of 16-bit floats. They are computed as `float` and rounded, so the device needs no extension. */
export const Half: ArrayType<HalfArray> = typeName('Half', 2, 'a Float16Array, or numbers')
/** The element type of complex numbers whose parts are 32-bit floats. */
export const Complex64: ArrayType<Complex64Array> = typeName('Complex64', 8, 'an interleaved Float32Array')
/** The element type of complex numbers whose parts are doubles. */
export const Complex128: ArrayType<Complex128Array> = typeName('Complex128', 16, 'an interleaved Float64Array')

export interface ElementType {
  readonly array: ArrayType<Elements>
  /** The type of OpenCL C that it is computed in. */
  readonly name: string
  readonly bytes: number
  readonly kind: 'signed' | 'unsigned' | 'float' | 'complex'
  /** For a complex type, the type of its two parts. */
  readonly part?: ElementType
  /** Gives the name of `array`, which tells types apart where they are part of a cache key. */
  toJSON(): string
}

/** A value that reaches a kernel as an argument, so that no kernel is built for it. A complex one is `[re, im]`. */
export interface Scalar {
  readonly type: ElementType
  readonly value: number | bigint | readonly number[]
}

function row(array: ArrayType<Elements>, name: string, kind: ElementType['kind'], part?: ElementType): ElementType {
  return { array, name, kind, bytes: array.BYTES_PER_ELEMENT, part, toJSON: () => array.name }
}

export const UCHAR = row(Uint8Array, 'uchar', 'unsigned')
export const USHORT = row(Uint16Array, 'ushort', 'unsigned')
export const INT = row(Int32Array, 'int', 'signed')
export const UINT = row(Uint32Array, 'uint', 'unsigned')
export const LONG = row(BigInt64Array, 'long', 'signed')
export const ULONG = row(BigUint64Array, 'ulong', 'unsigned')
export const FLOAT = row(Float32Array, 'float', 'float')
export const DOUBLE = row(Float64Array, 'double', 'float')
export const HALF = row(Half, 'float', 'float')
export const CLAMPED = row(Uint8ClampedArray, 'uchar', 'unsigned')
export const BOOL = row(Bool, 'uchar', 'unsigned')
export const COMPLEX64 = row(Complex64, 'float2', 'complex', FLOAT)
export const COMPLEX128 = row(Complex128, 'double2', 'complex', DOUBLE)

/** A sum of floats with about 48 significant bits, which no user's array has. helpers/pairs.ts describes it. */
export const FLOAT_PAIR = row(typeName('FloatPair', 16, 'never given'), 'float4', 'float')

/** The element types that are scalar types of OpenCL C. */
export const ELEMENT_TYPES: readonly ElementType[] = [
  row(Int8Array, 'char', 'signed'),
  UCHAR,
  row(Int16Array, 'short', 'signed'),
  USHORT,
  INT,
  UINT,
  LONG,
  ULONG,
  FLOAT,
  DOUBLE,
]

// By name, since a test runner or a `vm` context has typed arrays of its own.
const BY_NAME = new Map(
  [...ELEMENT_TYPES, HALF, CLAMPED, BOOL, COMPLEX64, COMPLEX128].map((type) => [type.array.name, type]),
).set('Float16Array', HALF)
const named = (name: string): ElementType | undefined => BY_NAME.get(name)

export function typeOfConstructor(place: string, given: unknown): ElementType {
  const type = typeof given === 'function' ? named(given.name) : undefined
  if (type) return type
  throw mismatch(place, 'an element type such as Float32Array', given)
}

export function typeOfData(place: string, data: unknown): ElementType {
  const type = types.isTypedArray(data) ? named(data[Symbol.toStringTag]) : undefined
  if (type) return type
  throw mismatch(place, 'a typed array', data)
}

/** A copy in JavaScript's own class. `slice` makes none of a `Buffer`, and calls the constructor of any other subclass. */
export function copyOfData<Data extends TypedArray>(data: Data): Data {
  const Type = Reflect.get(globalThis, data[Symbol.toStringTag] as string) as new (source: Data) => Data
  return new Type(data)
}

function sized(kind: ElementType['kind'], bytes: number): ElementType | undefined {
  return ELEMENT_TYPES.find((type) => type.kind === kind && type.bytes === bytes)
}

export function unsignedOf(type: ElementType): ElementType {
  return sized('unsigned', type.bytes) as ElementType
}

/** The type of OpenCL C that has the same name. */
export function computedAs(type: ElementType): ElementType {
  return type === HALF ? FLOAT : type === CLAMPED || type === BOOL ? UCHAR : type
}

/** What a pointer to its elements points to. */
export function storageOf(type: ElementType): string {
  return type === HALF ? 'ushort' : type.name
}

/** The typed array that has its elements' bytes as they are stored. */
export function hostArrayOf(type: ElementType): ArrayType<Elements> {
  return type === HALF ? Uint16Array : type === BOOL ? Uint8Array : (type.part ?? type).array
}

/** The vector type that has four elements as they are stored. */
export function storageOfFour(type: ElementType): string {
  return type.part ? `${type.part.name}8` : `${storageOf(type)}4`
}

export const isInteger = ({ kind }: ElementType): boolean => kind === 'signed' || kind === 'unsigned'
export const needsDouble = (type: ElementType): boolean => type === DOUBLE || type === COMPLEX128

/** The complex type that goes with a type: the wider one only beside doubles. */
export const complexOf = (type: ElementType): ElementType => (needsDouble(type) ? COMPLEX128 : COMPLEX64)

export function isComplexScalar(given: unknown): given is Complex {
  return typeof given === 'object' && given !== null && 're' in given && 'im' in given
}

/** The float type in which functions such as `sqrt` of this type are taken. */
export function realOf(type: ElementType): ElementType {
  if (!isInteger(type)) return type
  return type.bytes < 4 ? FLOAT : DOUBLE
}

/**
 * The widest float among them, made complex if any is, or else the narrowest integer type that holds them all. Clamped
 * bytes win over other bytes, and `Bool` gives way to every other type.
 */
export function promote(method: string, all: readonly ElementType[]): ElementType {
  const first = all[0] as ElementType
  if (all.every((type) => type === first)) return first
  if (all.includes(BOOL))
    return promote(
      method,
      all.filter((type) => type !== BOOL),
    )
  if (all.some((type) => type.part)) return all.some(needsDouble) ? COMPLEX128 : COMPLEX64
  if (all.includes(DOUBLE)) return DOUBLE
  if (all.includes(FLOAT)) return FLOAT
  if (all.includes(HALF)) return HALF
  const signed = all.find((type) => type.kind === 'signed')
  const bytes = Math.max(...[...new Set(all)].map((type) => (signed && type.kind === 'unsigned' ? 2 : 1) * type.bytes))
  const type = sized(signed ? 'signed' : 'unsigned', bytes)
  if (type) return type === UCHAR ? CLAMPED : type
  throw new TypeError(`${method}: no type holds both BigUint64Array and ${signed?.array.name}; convert one with astype`)
}

/** The type of a running sum or a sum of products: `Bool` and integers of 8 and 16 bits get 32, unless they clamp. */
export function summedAs(type: ElementType): ElementType {
  if (!isInteger(type) || type.bytes >= 4 || type === CLAMPED) return type
  return type.kind === 'signed' || type === BOOL ? INT : UINT
}

export function limitsOf({ kind, bytes }: ElementType): [least: bigint, most: bigint] {
  const count = 1n << BigInt(8 * bytes)
  return kind === 'signed' ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n]
}

/** Whether an integer type has this very value. */
export function holds(type: ElementType, value: number | bigint): boolean {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return false
  const count = 2 ** (8 * type.bytes)
  return type.kind === 'signed' ? value >= -count / 2 && value < count / 2 : value >= 0 && value < count
}

function complexScalarOf(place: string, type: ElementType, value: unknown): Scalar {
  if (typeof value !== 'number' && !isComplexScalar(value)) throw mismatch(place, 'a number or { re, im }', value)
  const { re, im } = typeof value === 'number' ? { re: value, im: 0 } : value
  const partOf = (part: unknown): number => scalarOf(place, type.part as ElementType, part).value as number
  return { type, value: [partOf(re), partOf(im)] }
}

/** The nearest value of a float type. */
export function roundedTo(type: ElementType, value: number): number {
  return type === HALF ? decodeHalf(encodeHalf(value)) : type === FLOAT ? Math.fround(value) : value
}

function boolScalarOf(place: string, value: unknown): Scalar {
  if (typeof value !== 'number' && typeof value !== 'boolean') throw mismatch(place, 'a boolean or a number', value)
  if (typeof value === 'boolean' || value === 0 || value === 1) return { type: BOOL, value: Number(value) }
  throw new RangeError(`${place} needs 0 or 1 for Bool elements, got ${value}; astype converts the array`)
}

/** `value` as an element of `type`. A float is rounded, and nothing else is changed to make it fit. */
export function scalarOf(place: string, type: ElementType, value: unknown): Scalar {
  if (type.part) return complexScalarOf(place, type, value)
  if (type === BOOL) return boolScalarOf(place, value)
  const takesBigint = type === LONG || type === ULONG
  if (typeof value !== 'number' && !(takesBigint && typeof value === 'bigint')) {
    throw mismatch(place, takesBigint ? 'a bigint or a number' : 'a number', value)
  }
  if (type.kind === 'float') {
    const rounded = roundedTo(type, value as number)
    if (!Number.isFinite(value) || Number.isFinite(rounded)) return { type, value: rounded }
    throw new RangeError(`${place}: ${value} is too large for ${type.array.name} elements`)
  }
  if (holds(type, value)) return { type, value }
  const wanted = `a whole number from ${limitsOf(type).join(' to ')}${takesBigint ? ' (a bigint beyond 2^53)' : ''}`
  throw new RangeError(
    `${place} needs ${wanted} for ${type.array.name} elements, got ${value}; astype converts the array`,
  )
}
