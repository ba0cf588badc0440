/** Any typed array. */
export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array

/** Bytes on the host. */
export type HostData = TypedArray | DataView | ArrayBuffer | SharedArrayBuffer

/** A typed array's constructor, such as `Float32Array`. */
export interface ArrayType<T extends TypedArray = TypedArray> {
  new (length: number): T
  /** The prototype of its arrays. */
  readonly prototype: T
  /** The size of an element. */
  readonly BYTES_PER_ELEMENT: number
  /** The name of the class. */
  readonly name: string
}

/** The arrays that a constructor makes. */
export type ArrayOf<C extends ArrayType> = C['prototype']

/** The typed array that host data is read back as: bytes, unless it has elements of its own. */
export type ElementsOf<D extends HostData, Each = TypedArray> = (
  D extends TypedArray
    ? Each extends unknown
      ? D extends Each
        ? Each
        : never
      : never
    : Uint8Array
) extends infer Found extends TypedArray
  ? Found
  : never

/** A number, or one to three numbers: x, y and z. */
export type Sizes = number | ArrayLike<number>

/** Data that JSON can hold. */
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json }

/** The options `O`, refusing any that `Known` lacks. */
export type Only<O, Known> = O & { [K in Exclude<keyof O, keyof Known>]: never }

/** What a command gives: its event if it was given `{ event: true }`. */
export type Enqueued<O> = O extends { event: true }
  ? CLEvent
  : O extends { event?: false }
    ? undefined
    : 'event' extends keyof O
      ? CLEvent | undefined
      : undefined

/** The names of a wrapper's properties. */
export type InfoName<W> = { [K in keyof W]: W[K] extends (...args: never) => unknown ? never : K }[keyof W] &
  keyof W &
  string

/** A property's value from `getInfo`, where a number may be too large for one. */
export type InfoValue<V> = V extends number ? number | bigint : V

/** The options of `getInfo`. */
export interface InfoOptions {
  /** `false` asks the driver again. */
  cache?: boolean
}

/** Anything that a scope can release. */
export interface Releasable {
  /** Frees it. */
  release(): void
}

/** The type of `scope`. */
export interface Scope {
  <T>(work: () => T): T extends PromiseLike<infer R> ? Promise<R> : T
  /** Has the current scope, if there is one, release `object` too. */
  adopt<T extends Releasable>(object: T): T
  /** Keeps every scope from releasing `object`. */
  escape<T extends Releasable>(object: T): T
}

/** Runs a function, sync or async, then releases every object made inside it except those that it returns, and what they need. */
export declare const scope: Scope

/** A failure in the driver, or one of `ERR_CL_RELEASED`, `ERR_CL_NO_DEVICE`, `ERR_CL_UNSUPPORTED` and `ERR_CL_MEMORY_LIMIT`. */
export declare class CLError extends Error {
  /** An error with these fields. */
  constructor(message: string, code: string, status?: number, call?: string)
  /** The status's name, such as `'CL_INVALID_VALUE'`, or one of ours. */
  readonly code: string
  /** The driver's status, such as -30. */
  readonly status: number | undefined
  /** The OpenCL function that failed. */
  readonly call: string | undefined
}
