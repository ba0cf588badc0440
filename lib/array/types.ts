// The TypeScript types of the public API.

import type { ArrayType } from '../../index'
import type {
  BoolArray,
  Complex,
  Complex64Array,
  Complex128Array,
  Elements,
  HalfArray,
} from '../compiler/element-types'

export type { BoolArray, Complex, Complex64Array, Complex128Array, Elements, HalfArray }

type Complexes = Complex64Array | Complex128Array

/** An element on the host: a `bigint` for the 64-bit integers, `{ re, im }` for a complex type, else a number. */
export type ElementOf<T extends Elements> = T extends BigInt64Array | BigUint64Array
  ? bigint
  : T extends Complexes
    ? Complex
    : number

// `FormatOf` and `HostArrayOf` keep `T` off the right side of `extends`. There it would make `DeviceArray` invariant, and a
// `DeviceArray<Float32Array>` would not be a `DeviceArray`.

type NameOf<T extends Elements> = T[typeof Symbol.toStringTag]

/**
 * How elements of `T` are stored. `Half` and complex elements are read as plain floats, so their types on the host do
 * not tell them apart from those. `Elements` as a whole stands for every format.
 */
export type FormatOf<T extends Elements, Whole extends Elements = T> = T extends HalfArray
  ? 'half'
  : T extends Complexes
    ? 'complex'
    : Record<NameOf<Whole>, true> extends Record<NameOf<Elements>, true>
      ? 'plain' | 'half' | 'complex'
      : 'plain'

interface OverArrayBuffer {
  Int8Array: Int8Array<ArrayBuffer>
  Uint8Array: Uint8Array<ArrayBuffer>
  Uint8ClampedArray: Uint8ClampedArray<ArrayBuffer>
  Int16Array: Int16Array<ArrayBuffer>
  Uint16Array: Uint16Array<ArrayBuffer>
  Int32Array: Int32Array<ArrayBuffer>
  Uint32Array: Uint32Array<ArrayBuffer>
  BigInt64Array: BigInt64Array<ArrayBuffer>
  BigUint64Array: BigUint64Array<ArrayBuffer>
  Float32Array: Float32Array<ArrayBuffer>
  Float64Array: Float64Array<ArrayBuffer>
}

/** A new typed array with elements of `T`. The memory is an `ArrayBuffer`, as `ImageData` and `Blob` require. */
export type HostArrayOf<T extends Elements> = OverArrayBuffer[NameOf<T>] extends infer Plain extends T
  ? Plain
  : OverArrayBuffer[NameOf<T>] & T

/** The element types of the arrays among `V`. */
export type TypesIn<V> = V extends { readonly arrayType: ArrayType<infer U extends Elements> } ? U : never

// TypeScript cannot evaluate `Computed<T, T>` while `T` is a type parameter. So arithmetic has a first overload for an
// operand of the array's own type, whose result has that type too. The next two types restrict it to that case.

/** Any element type but `Bool`, whose sums are integers. */
export type NotBool = { readonly length: number; readonly isBool?: undefined }

/** An array of the element type `Own`, which is no wider than `Other`. */
export type Matching<Own, Other> = {
  readonly arrayType: { readonly prototype: Own } & { readonly prototype: NoInfer<Other> }
}

/** The complex type that goes with `T`: the wider one only beside doubles. */
export type ComplexOf<T extends Elements> = T extends Float64Array ? Complex128Array : Complex64Array

/** The type of a complex type's parts. Any other type stays as it is. */
export type PartOf<T extends Elements> = T extends Complex128Array
  ? Float64Array
  : T extends Complex64Array
    ? Float32Array
    : T

type Signed = Int8Array | Int16Array | Int32Array
type If<U, Members, Then, Else> = [Extract<U, Members>] extends [never] ? Else : Then
type Byte<U> = If<U, Uint8ClampedArray, Uint8ClampedArray, Uint8Array>
// A union of the two would be reduced to `Float32Array`, so each is looked at alone.
type Singles<A, B> = If<
  Exclude<A, HalfArray> | Exclude<B, HalfArray>,
  Float32Array,
  Float32Array,
  If<A | B, Float32Array, HalfArray, Wide<A | B>>
>
type Narrow<U> = If<
  U,
  Uint16Array,
  If<U, Signed, Int32Array, Uint16Array>,
  If<U, Int16Array, Int16Array, If<U, Uint8Array | Uint8ClampedArray, If<U, Signed, Int16Array, Byte<U>>, Int8Array>>
>
type Medium<U> = If<U, Uint32Array, If<U, Signed, BigInt64Array, Uint32Array>, If<U, Int32Array, Int32Array, Narrow<U>>>
type Wide<U> = If<U, BigUint64Array, BigUint64Array, If<U, BigInt64Array, BigInt64Array, Medium<U>>>

type Mixed<T, Others> = If<
  Extract<T, Complexes> | Extract<Others, Complexes>,
  Complexes,
  If<T | Others, Float64Array, Complex128Array, Complex64Array>,
  If<T | Others, Float64Array, Float64Array, Singles<T, Others>>
>
type Numbers<U> = Exclude<U, BoolArray>

/** The type that holds an array of `T` and arrays of all the types in `Others`. */
export type Promoted<T extends Elements, Others extends Elements> = T extends unknown
  ? If<Numbers<T> | Numbers<Others>, Elements, Mixed<Numbers<T>, Numbers<Others>>, BoolArray>
  : never

/** The same, where no other array means a scalar. With one, `Bool` gives integers, or floats for a fraction. */
export type Chosen<T extends Elements, Others extends Elements> = [T, Others] extends [BoolArray, never]
  ? Int32Array | Float32Array
  : Promoted<T, Others>

/** The type in which elements of `T` are numbers: `Bool` gives an `Int32Array`, and any other stays as it is. */
export type NumericOf<T extends Elements> = T extends BoolArray ? Int32Array : T

/** The type that arithmetic gives for an array of `T` with arrays of the types in `Others`, or else with a scalar. */
export type Computed<T extends Elements, Others extends Elements> = NumericOf<Chosen<T, Others>>

/** The type that a function such as `sqrt` gives for an array of `T`. */
export type RealOf<T extends Elements> = T extends HalfArray | Complexes
  ? T
  : T extends Float32Array | Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array
    ? Float32Array
    : Float64Array

/** The options of `DeviceArray.random`. */
export interface RandomOptions {
  /** A whole number from 0 to 2^64 - 1. Without one, each call draws its own. */
  seed?: number | bigint
  /** `'uniform'`, the default, is [0, 1) for floats and every value for integers. `'normal'` is the standard one. */
  distribution?: 'uniform' | 'normal'
  /** The least of the uniform numbers. It is 0 if only `max` is given. */
  min?: number | bigint
  /** The end of their range, which is left out. If only `min` is given, it is 1 for floats and beyond all integers. */
  max?: number | bigint
}

/** The option of the methods that take a JavaScript function. */
export interface PrecisionOption {
  /** How fractions are computed. The default is `'single'` for a `Float32Array` or `Half` with no `Float64Array` beside it, and else `'double'`. */
  precision?: 'single' | 'double'
}

/** The options of `cumsum` and `scan`. */
export interface ScanOptions extends AxisOption {
  /** Whether each result leaves out the element at its own index. */
  exclusive?: boolean
}

/** The bins of a histogram, all of one width. */
export interface HistogramOptions {
  /** The number of bins. */
  bins: number
  /** Where the first begins. */
  min: number
  /** Where the last ends. That bin counts `max` itself too. */
  max: number
}

/** The typed arrays of whole numbers. */
export type Integers = Exclude<Elements, Float32Array | Float64Array>

/** The type of a sum or product along an axis: floats keep theirs, and integers have 64 bits. */
export type TotalOf<T extends Elements> = T extends Float32Array | Float64Array
  ? T
  : T extends Signed | BigInt64Array
    ? BigInt64Array
    : BigUint64Array

/** The type of a running sum or a sum of products: `Bool` and integers of 8 and 16 bits get 32, unless they clamp. */
export type SummedAs<T extends Elements> = T extends BoolArray | Int8Array | Int16Array
  ? Int32Array
  : T extends Uint8Array | Uint16Array
    ? Uint32Array
    : T

/** The type of a mean, variance or quantile along an axis: floats keep theirs, and integers give doubles. */
export type MeanOf<T extends Elements> = T extends Float32Array | Float64Array ? T : Float64Array

/** A length, or the size of each axis. */
export type ShapeLike = number | readonly number[]

/** Numbers in arrays within arrays, all of one length at each depth. */
export type Nested<E = number | bigint | boolean> = E | ArrayLike<Nested<E>>

/** Arrays within arrays to an unknown depth: each item can be used as an element, or be indexed further. */
export type NestedToAnyDepth<E> = E & NestedToAnyDepth<E>[]

/** What `toNested` gives for elements `E` and a number of axes: `NestedOf<number, 2>` is `number[][]`. */
export type NestedOf<E, Axes extends number> = number extends Axes
  ? NestedToAnyDepth<E>
  : [E, E[], E[][], E[][][], E[][][][], E[][][][][], E[][][][][][], E[][][][][][][], E[][][][][][][][]][Axes]

/** What `pick` takes of an axis: one position, the range `[start, end, step]`, or for `null` a new axis of length 1. */
export type Selector = number | null | readonly (number | null | undefined)[]

/** The option of a method that can work along one axis. Without it, the array counts as flat. */
export interface AxisOption {
  /** Which axis; a negative one counts from the end. */
  axis?: number
}

/** The options of a reduction that gives an array. */
export interface ReduceOptions {
  /** The axis or axes to reduce. */
  axis: number | readonly number[] | 'all'
  /** Whether those axes stay, with the length 1, so that the result broadcasts against the array. */
  keepDims?: boolean
}

/** The option of `variance`, `std` and `cov`. */
export interface SpreadOption {
  /** The divisor is the count less this; by default 0, but 1 for `cov`. */
  ddof?: number
}

/** The option of the reductions and running results that NumPy has a `nan` form of. */
export interface SkipOption {
  /** Whether NaN elements are left out. */
  skipNaN?: boolean
}

/** The option of `norm`. */
export interface NormOption {
  /** The power of the elements' sizes; by default 2. `Infinity` gives the greatest size, and 0 counts the elements that are not 0. */
  order?: number
}

/** The options of `isClose` and `allClose`. The distance may be `atol + rtol * abs(other)`. */
export interface CloseOptions {
  /** The relative tolerance; by default 1e-5. */
  rtol?: number
  /** The absolute tolerance; by default 1e-8. */
  atol?: number
  /** Whether NaN is close to NaN. */
  equalNaN?: boolean
}

/** The option that names a diagonal. */
export interface OffsetOption {
  /** How far the diagonal lies above the main one, or if negative below it. */
  offset?: number
}

/** The options of `diagonal` and `trace`. */
export interface DiagonalOptions extends OffsetOption {
  /** The axes of the rows and of the columns; by default the last two. */
  axis?: readonly [number, number]
}

/** The options of `windows`. */
export interface WindowOptions {
  /** The axis or axes that a window spans; by default all. */
  axis?: number | readonly number[]
  /** The distance between neighbouring windows, for all those axes or for each; by default 1. */
  step?: number | readonly number[]
}

/** The options of `unique`. */
export interface UniqueOptions {
  /** Whether to give `indices` too: the first flat index of each distinct element. */
  index?: boolean
  /** Whether to give `inverse` too: for each element, its position among the distinct ones. */
  inverse?: boolean
}

/** The options of `fftFreq` and `rfftFreq`. */
export interface FrequencyOptions<C extends ArrayType = ArrayType> {
  /** The distance between two samples; by default 1. */
  spacing?: number
  /** `Float32Array`, the default, or `Float64Array`. */
  type?: C
}

/** The option of `resize`. */
export interface ResizeOptions {
  /** How a new element is made from its neighbours; by default `'linear'`. */
  method?: 'nearest' | 'linear' | 'cubic' | 'lanczos'
}

/** The options of `DeviceArray.from`. */
export interface FromOptions<C extends ArrayType = ArrayType> {
  /** The array's shape, in which one size may be -1. By default that of the data. */
  shape?: ShapeLike
  /** The element type. By default that of a typed array, and otherwise `Float32Array`. */
  type?: C
}

/** The options of `DeviceArray.saveAll`. */
export interface SaveOptions {
  /** For `.npz`: whether to compress the arrays, as `np.savez_compressed` does. */
  compress?: boolean
  /** For `.safetensors`: texts about the file. */
  metadata?: Readonly<Record<string, string>>
}

/** The options of `pad`. */
export interface PadOptions {
  /** What the new elements are, as in NumPy; by default `'constant'`. */
  mode?: 'constant' | 'edge' | 'reflect' | 'symmetric' | 'wrap'
  /** For `'constant'`; by default 0. */
  value?: number | bigint | Complex
}

/** The option of `matmul`. */
export interface MatmulOptions {
  /** `'tf32'` lets tensor cores multiply a `Float32Array`, with each factor rounded to 11 significant bits. */
  precision?: 'tf32'
}

/** The option of a Fourier transform. */
export interface TransformOptions {
  /** The axis or axes to transform; by default the last. */
  axis?: number | readonly number[]
}

/** The options of `convolve` and `correlate`. */
export interface ConvolveOptions {
  /** Which results, as in SciPy: as many as the array has elements (the default), all, or those that need no boundary. */
  mode?: 'same' | 'full' | 'valid'
  /** What lies beyond the array's edges, as the `mode` of `pad`; by default `'constant'`. */
  boundary?: PadOptions['mode']
  /** For `'constant'`; by default 0. */
  value?: PadOptions['value']
  /** The axis of the array that each axis of the kernel spans; by default all. */
  axis?: number | readonly number[]
}

/** Pixels as a canvas has them. An `ImageData` will do. */
export interface Pixels<D extends Elements = Elements> {
  /** The channels of each pixel, row by row. */
  readonly data: D
  /** The pixels in a row. */
  readonly width: number
  /** The rows. */
  readonly height: number
  /** The elements in a pixel; by default 4. */
  readonly channels?: number
}

/** What a JavaScript function gets as its last argument: numbers, arrays, and plain objects and arrays of those. */
export type FunctionVariables = Readonly<Record<string, unknown>>

/** The variables as a function sees them: a `DeviceArray` is indexed as a flat typed array, and has its `shape`. */
export type Indexed<V> = V extends { readonly arrayType: ArrayType<infer T extends Elements>; readonly shape: infer S }
  ? Readonly<T> & { readonly shape: S }
  : V extends ArrayBufferView | number | bigint | boolean | string
    ? V
    : { readonly [Key in keyof V]: Indexed<V[Key]> }

/** A JavaScript function of an element, its flat index and the variables. */
export type ElementFunction<T extends Elements, V, Result = number | bigint | boolean> = (
  x: ElementOf<T>,
  i: number,
  variables: Indexed<V>,
) => Result

/** A JavaScript function of the result so far and the next element. */
export type PairFunction<T extends Elements> = (a: ElementOf<T>, b: ElementOf<T>) => ElementOf<T>

/** A JavaScript function of one number for each axis, and then of the variables. */
// biome-ignore lint/suspicious/noExplicitAny: which parameter is the variables depends on the length of the shape.
export type PositionFunction = (...positions: any[]) => number | bigint | boolean
