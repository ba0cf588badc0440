// The ten element types, and the rules for mixing them.

import { types } from 'node:util'
import type { ArrayType, TypedArray } from '../../index'
import { mismatch } from '../core/checks'

/** The ten typed arrays that a `DeviceArray` can be. */
export type Elements = Exclude<TypedArray, Uint8ClampedArray>

export interface ElementType {
  readonly array: ArrayType<Elements>
  /** Its name in OpenCL C. */
  readonly name: string
  readonly bytes: number
  readonly kind: 'signed' | 'unsigned' | 'float'
}

/** A value that reaches a kernel as an argument, so that no kernel is built for it. */
export interface Scalar {
  readonly type: ElementType
  readonly value: number | bigint
}

function row(array: ArrayType<Elements>, name: string, kind: ElementType['kind']): ElementType {
  return { array, name, kind, bytes: array.BYTES_PER_ELEMENT }
}

export const INT = row(Int32Array, 'int', 'signed')
export const UINT = row(Uint32Array, 'uint', 'unsigned')
export const LONG = row(BigInt64Array, 'long', 'signed')
export const ULONG = row(BigUint64Array, 'ulong', 'unsigned')
export const FLOAT = row(Float32Array, 'float', 'float')
export const DOUBLE = row(Float64Array, 'double', 'float')

export const ELEMENT_TYPES: readonly ElementType[] = [
  row(Int8Array, 'char', 'signed'),
  row(Uint8Array, 'uchar', 'unsigned'),
  row(Int16Array, 'short', 'signed'),
  row(Uint16Array, 'ushort', 'unsigned'),
  INT,
  UINT,
  LONG,
  ULONG,
  FLOAT,
  DOUBLE,
]

// By name, since a test runner or a `vm` context has typed arrays of its own.
function named(place: string, name: string): ElementType | undefined {
  if (name === 'Uint8ClampedArray') {
    throw new TypeError(`${place} cannot take a Uint8ClampedArray, since elements wrap; view it as a Uint8Array`)
  }
  return ELEMENT_TYPES.find((type) => type.array.name === name)
}

export function typeOfConstructor(place: string, given: unknown): ElementType {
  const type = typeof given === 'function' ? named(place, given.name) : undefined
  if (type) return type
  throw mismatch(place, 'an element type such as Float32Array', given)
}

export function typeOfData(place: string, data: unknown): ElementType {
  const type = types.isTypedArray(data) ? named(place, data[Symbol.toStringTag]) : undefined
  if (type) return type
  throw mismatch(place, 'a typed array', data)
}

function sized(kind: ElementType['kind'], bytes: number): ElementType | undefined {
  return ELEMENT_TYPES.find((type) => type.kind === kind && type.bytes === bytes)
}

export function unsignedOf(type: ElementType): ElementType {
  return sized('unsigned', type.bytes) as ElementType
}

/** The float type in which functions such as `sqrt` of this type are taken. */
export function realOf(type: ElementType): ElementType {
  if (type.kind === 'float') return type
  return type.bytes < 4 ? FLOAT : DOUBLE
}

/** The widest float among them, or else the narrowest integer type that holds them all. */
export function promote(method: string, all: readonly ElementType[]): ElementType {
  const first = all[0] as ElementType
  if (all.every((type) => type === first)) return first
  if (all.includes(DOUBLE)) return DOUBLE
  if (all.includes(FLOAT)) return FLOAT
  const signed = all.find((type) => type.kind === 'signed')
  const bytes = Math.max(...all.map((type) => (signed && type.kind === 'unsigned' ? 2 : 1) * type.bytes))
  const type = sized(signed ? 'signed' : 'unsigned', bytes)
  if (type) return type
  throw new TypeError(`${method}: no type holds both BigUint64Array and ${signed?.array.name}; convert one with astype`)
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

/** `value` as an element of `type`. A float is rounded, and nothing else is changed to make it fit. */
export function scalarOf(place: string, type: ElementType, value: unknown): Scalar {
  const takesBigint = type === LONG || type === ULONG
  if (typeof value !== 'number' && !(takesBigint && typeof value === 'bigint')) {
    throw mismatch(place, takesBigint ? 'a bigint or a number' : 'a number', value)
  }
  const of = `for ${type.array.name} elements`
  if (type.kind === 'float') {
    if (type === DOUBLE || !Number.isFinite(value) || Number.isFinite(Math.fround(value as number))) {
      return { type, value }
    }
    throw new RangeError(`${place}: ${value} is too large ${of}`)
  }
  if (holds(type, value)) return { type, value }
  const wanted = `a whole number from ${limitsOf(type).join(' to ')}${takesBigint ? ' (a bigint beyond 2^53)' : ''}`
  throw new RangeError(`${place} needs ${wanted} ${of}, got ${value}; astype converts the array`)
}
