// The TypeScript types of the public API.

import type { Elements } from '../compiler/element-types'

export type { Elements }

/** An element on the host: a `bigint` for the 64-bit integers, else a number. */
export type ElementOf<T extends Elements> = T extends BigInt64Array | BigUint64Array ? bigint : number

type Signed = Int8Array | Int16Array | Int32Array
type If<U, Members, Then, Else> = [Extract<U, Members>] extends [never] ? Else : Then
type Narrow<U> = If<
  U,
  Uint16Array,
  If<U, Signed, Int32Array, Uint16Array>,
  If<U, Int16Array, Int16Array, If<U, Uint8Array, If<U, Signed, Int16Array, Uint8Array>, Int8Array>>
>
type Medium<U> = If<U, Uint32Array, If<U, Signed, BigInt64Array, Uint32Array>, If<U, Int32Array, Int32Array, Narrow<U>>>
type Wide<U> = If<U, BigUint64Array, BigUint64Array, If<U, BigInt64Array, BigInt64Array, Medium<U>>>

/** The type that an operation gives for an array of `T` and arrays of all the types in `Others`. */
export type Promoted<T extends Elements, Others extends Elements> = T extends unknown
  ? If<T | Others, Float64Array, Float64Array, If<T | Others, Float32Array, Float32Array, Wide<T | Others>>>
  : never

/** The type that a function such as `sqrt` gives for an array of `T`. */
export type RealOf<T extends Elements> = T extends Float32Array | Int8Array | Uint8Array | Int16Array | Uint16Array
  ? Float32Array
  : Float64Array

/** The options of `DeviceArray.random`. */
export interface RandomOptions {
  /** A whole number from 0 to 2^64 - 1. Without one, each call draws its own. */
  seed?: number | bigint
  /** `'uniform'`, the default, is [0, 1) for floats and every value for integers. `'normal'` is the standard one. */
  distribution?: 'uniform' | 'normal'
}

/** The options of `cumsum` and `scan`. */
export interface ScanOptions {
  /** Whether each result leaves out the element at its own index. */
  exclusive?: boolean
}

/** The bins of a histogram, all of one width. */
export interface HistogramOptions {
  /** How many there are. */
  bins: number
  /** Where the first begins. */
  min: number
  /** Where the last ends. That bin counts `max` itself too. */
  max: number
}
