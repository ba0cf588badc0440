// The public class. Each method states its types, and hands its arguments to a function in api/ by way of api/call.ts.
// The facts of an array, its memory and its release are in the base class, in api/handle.ts.

// biome-ignore-all lint/complexity/noArguments: surplus arguments are an error, and a rest parameter would hide the real ones.

import type { ArrayOf, ArrayType, CLBuffer, CLContext, ElementsOf, FilePath, HostData } from '../../index'
import * as moving from './api/axes'
import {
  type Accepts,
  ANY_TYPE,
  arrayFor,
  arrayFrom,
  backendFor,
  call,
  callAwaited,
  callFor,
  make,
  ownArguments,
  REAL,
  withBackend,
  withIndices,
} from './api/call'
import * as complex from './api/complex'
import * as diagonals from './api/diagonals'
import * as elementwise from './api/elementwise'
import * as files from './api/files/index'
import * as grids from './api/grids'
import { ArrayHandle, construct, constructArraysWith } from './api/handle'
import * as indexing from './api/indexing'
import * as joining from './api/joining'
import * as linear from './api/linear'
import * as making from './api/making'
import * as matching from './api/matching'
import * as norms from './api/norms'
import * as ordering from './api/ordering'
import * as products from './api/products'
import * as quantiles from './api/quantiles'
import * as random from './api/random'
import * as reading from './api/reading'
import * as reductions from './api/reductions'
import { resize } from './api/resize'
import * as views from './api/views'
import type { Value } from './graph/value'
import type {
  AxisOption,
  BoolArray,
  Chosen,
  CloseOptions,
  Complex,
  Complex64Array,
  Complex128Array,
  ComplexOf,
  Computed,
  ConvolveOptions,
  DiagonalOptions,
  ElementFunction,
  ElementOf,
  Elements,
  FormatOf,
  FrequencyOptions,
  FromOptions,
  FunctionVariables,
  HalfArray,
  HistogramOptions,
  HostArrayOf,
  Integers,
  Matching,
  MatmulOptions,
  MeanOf,
  Nested,
  NestedOf,
  NormOption,
  NotBool,
  NumericOf,
  OffsetOption,
  PadOptions,
  PairFunction,
  PartOf,
  Pixels,
  PositionFunction,
  PrecisionOption,
  Promoted,
  RandomOptions,
  RealOf,
  ReduceOptions,
  ResizeOptions,
  SaveOptions,
  ScanOptions,
  Selector,
  ShapeLike,
  SkipOption,
  SpreadOption,
  SummedAs,
  TotalOf,
  TransformOptions,
  TypesIn,
  UniqueOptions,
  WindowOptions,
} from './types'

/** The arrays and scalars that an expression names, besides `x`. */
export type Variables = Readonly<Record<string, Operand>>

/** An array that broadcasts with this one, or one value for all elements. */
export type Operand<U extends Elements = Elements> = DeviceArray<U> | number | bigint

/** Arguments that may have a context before them. Without one, an array lives in `defaultContext()`. */
type In<Args extends unknown[]> = [context: CLContext, ...Args] | Args

/** Positions in an array, on the device or on the host. */
type Indices<U extends Integers> = DeviceArray<U> | Integers | readonly number[]

/** Numbers on the device or on the host. */
type Numbers<U extends Elements> = DeviceArray<U> | Elements | readonly number[]

/** The options of a reduction that is awaited. */
type Whole<Options> = Options & { axis?: undefined }

/** What `loadAll` gives. */
type Loaded<T extends Elements> = Record<string, DeviceArray<T>> & { readonly __metadata__?: Record<string, string> }

/** What `unique` gives for its options. */
type Distinct<T extends Elements, Options> = {
  values: DeviceArray<T>
  counts: DeviceArray<Uint32Array>
} & (Options extends { index: true } ? { indices: DeviceArray<Uint32Array> } : unknown) &
  (Options extends { inverse: true } ? { inverse: DeviceArray<Uint32Array> } : unknown)

const SLICE_ARGUMENTS: Accepts = { ...ANY_TYPE.upToTwo, hint: 'flatten().pick([start, end, step]) has a step' }

/**
 * An array with a shape that lives on a device. Operations give new arrays at once; only results for the host are
 * awaited. In TypeScript, write `DeviceArray<T>`: `Format` follows from `T`.
 */
export class DeviceArray<T extends Elements = Elements, Format = FormatOf<T>> extends ArrayHandle<T> {
  /** Only the compiler knows this property, by which it refuses a `Half` or complex array where floats are expected. */
  declare protected readonly format: Format

  private constructor(value: Value) {
    super(value)
  }

  static {
    // The class must not name itself in its body, or the bundler would give it another name.
    constructArraysWith((value) => new this(value))
  }

  /** A copy of `data` as it is at the call, converted to `type`. For a complex type, a typed array is interleaved. */
  static from<C extends ArrayType>(
    ...args: In<[data: Nested<number | bigint | boolean | Complex>, options: FromOptions<C> & { type: C }]>
  ): DeviceArray<ArrayOf<C>>
  /** A copy of a typed array as it is at the call. */
  static from<D extends Elements>(context: CLContext, data: D, options?: FromOptions): DeviceArray<ElementsOf<D>>
  /** A copy of a typed array as it is at the call. */
  static from<D extends Elements>(data: D, options?: FromOptions): DeviceArray<ElementsOf<D>>
  /** A copy of numbers in nested arrays, as floats. */
  static from(...args: In<[data: Nested<number | boolean>, options?: FromOptions]>): DeviceArray<Float32Array>
  /** A copy of complex numbers in nested arrays. */
  static from(...args: In<[data: Nested<Complex>, options?: FromOptions]>): DeviceArray<Complex64Array>
  static from(...args: unknown[]): unknown {
    return make('from', making.from, args)
  }

  /** A copy of pixels, with the shape `[height, width, channels]`. */
  static fromImageData<D extends Elements>(
    ...args: In<[image: Pixels<D>]>
  ): DeviceArray<Extract<ElementsOf<D>, Elements>> {
    return make('fromImageData', making.fromImageData, args)
  }

  /** An array of zeros. */
  static zeros<C extends ArrayType>(...args: In<[type: C, shape: ShapeLike]>): DeviceArray<ArrayOf<C>> {
    return make('zeros', making.zeros, args)
  }

  /** An array of ones. */
  static ones<C extends ArrayType>(...args: In<[type: C, shape: ShapeLike]>): DeviceArray<ArrayOf<C>> {
    return make('ones', making.ones, args)
  }

  /** An array with one value in every element. */
  static full<C extends ArrayType>(
    ...args: In<[type: C, shape: ShapeLike, value: number | bigint | boolean | Complex]>
  ): DeviceArray<ArrayOf<C>> {
    return make('full', making.full, args)
  }

  /** Zeros, with the type, shape and context of `model`. */
  static zerosLike<T extends Elements>(model: DeviceArray<T>): DeviceArray<T> {
    return call(
      arrayFor('zerosLike', model),
      'zerosLike',
      ownArguments([...arguments]),
      ANY_TYPE.one,
      making.fullLike,
      0,
    )
  }

  /** Ones, with the type, shape and context of `model`. */
  static onesLike<T extends Elements>(model: DeviceArray<T>): DeviceArray<T> {
    return call(arrayFor('onesLike', model), 'onesLike', ownArguments([...arguments]), ANY_TYPE.one, making.fullLike, 1)
  }

  /** One value in every element, with the type, shape and context of `model`. */
  static fullLike<T extends Elements>(
    model: DeviceArray<T>,
    value: number | bigint | boolean | Complex,
  ): DeviceArray<T> {
    return call(arrayFor('fullLike', model), 'fullLike', arguments, ANY_TYPE.two, making.fullLike, value)
  }

  /** The numbers from `start` up to `end`, which is left out, `step` apart. A single number is the end, and the start is then 0. */
  static arange<C extends ArrayType>(
    ...args: In<[type: C, start: number | bigint, end?: number | bigint, step?: number | bigint]>
  ): DeviceArray<ArrayOf<C>> {
    return make('arange', grids.arange, args)
  }

  /** The numbers from 0 up to the array's length, as `type` stores them. */
  static range<C extends ArrayType>(...args: In<[type: C, shape: ShapeLike]>): DeviceArray<ArrayOf<C>> {
    return make('range', making.range, args)
  }

  /** Evenly spaced numbers from `first` to `last`, both included. */
  static linspace<C extends ArrayType>(
    ...args: In<[type: C, first: number, last: number, shape: ShapeLike]>
  ): DeviceArray<ArrayOf<C>> {
    return make('linspace', making.linspace, args)
  }

  /** A square, or `[rows, columns]`, of zeros with ones on its diagonal. */
  static eye<C extends ArrayType>(...args: In<[type: C, size: ShapeLike]>): DeviceArray<ArrayOf<C>> {
    return make('eye', making.eye, args)
  }

  /** A square of zeros with `vector` on a diagonal. */
  static diag<T extends Elements>(vector: DeviceArray<T>, options?: OffsetOption): DeviceArray<T> {
    return call(arrayFor('diag', vector), 'diag', arguments, ANY_TYPE.upToTwo, diagonals.diag, options)
  }

  /** For each vector, its values over the grid of all. With `'xy'`, the default, the first goes along the rows; with `'ij'`, down them. */
  static meshgrid<const A extends readonly DeviceArray[]>(
    vectors: A,
    options?: { indexing?: 'xy' | 'ij' },
  ): { -readonly [Key in keyof A]: A[Key] }
  static meshgrid(...args: unknown[]): unknown {
    return joining.meshgrid(args)
  }

  /** The frequency of each element of the `fft` of `length` samples, in cycles for each unit of `spacing`. */
  static fftFreq<C extends ArrayType = Float32ArrayConstructor>(
    ...args: In<[length: number, options?: FrequencyOptions<C>]>
  ): DeviceArray<ArrayOf<C>> {
    return make('fftFreq', grids.fftFreq, args)
  }

  /** The same for `rfft`. */
  static rfftFreq<C extends ArrayType = Float32ArrayConstructor>(
    ...args: In<[length: number, options?: FrequencyOptions<C>]>
  ): DeviceArray<ArrayOf<C>> {
    return make('rfftFreq', grids.rfftFreq, args)
  }

  /** The value of a JavaScript function at each position: `generate(Float32Array, [3, 4], (row, column) => row * column)`. */
  static generate<C extends ArrayType>(
    ...args: In<
      [type: C, shape: ShapeLike, fn: PositionFunction, variables?: FunctionVariables, options?: PrecisionOption]
    >
  ): DeviceArray<ArrayOf<C>> {
    return make('generate', making.generate, args)
  }

  /** Random numbers from Philox4x32-10. A seed gives the same uniform values on every device. */
  static random<C extends ArrayType>(
    context: CLContext,
    type: C,
    shape: ShapeLike,
    options?: RandomOptions,
  ): DeviceArray<ArrayOf<C>>
  /** The same in the default context. */
  static random<C extends ArrayType>(type: C, shape: ShapeLike, options?: RandomOptions): DeviceArray<ArrayOf<C>>
  static random(...args: unknown[]): unknown {
    return make('random', random.random, args)
  }

  /** The numbers from 0 up to `length` in a random order. A seed gives the same order on every device. */
  static permutation(...args: In<[length: number, options?: Pick<RandomOptions, 'seed'>]>): DeviceArray<Uint32Array> {
    return make('permutation', random.permutation, args)
  }

  /** The array in a `.npy` file, or in the bytes of one. */
  static async load<T extends Elements = Elements>(
    ...args: In<[source: FilePath | HostData]>
  ): Promise<DeviceArray<T>> {
    const [backend, [source]] = withBackend('load', 1, args)
    return (await files.load(backend, source)) as DeviceArray<T>
  }

  /** The arrays in a `.npz` or `.safetensors` file, or in the bytes of one, by their names. A `.safetensors` file's metadata is in `__metadata__`, which is not enumerable. */
  static async loadAll<T extends Elements = Elements>(...args: In<[source: FilePath | HostData]>): Promise<Loaded<T>> {
    const [backend, [source]] = withBackend('loadAll', 1, args)
    return (await files.loadAll(backend, source)) as Loaded<T>
  }

  /** Writes arrays, as they are at the call, to a `.npz` or a `.safetensors` file. The path's extension says which. */
  static saveAll(path: FilePath, arrays: Readonly<Record<string, DeviceArray>>, options?: SaveOptions): Promise<void> {
    return files.saveAll(path, arrays, options)
  }

  /** An array over a buffer's own memory. The buffer stays yours to release. */
  // A number is the index that `buffers.map(DeviceArray.wrap)` passes.
  static wrap<T extends Elements>(buffer: CLBuffer<T>, options?: Pick<FromOptions, 'shape'> | number): DeviceArray<T> {
    const array = construct(making.wrap(buffer, typeof options === 'number' ? undefined : options)) as DeviceArray<T>
    // A scope keeps what it finds in the properties of its result.
    return Object.assign(array, { wrapped: buffer })
  }

  /** The arrays one after another along an axis that they have; by default the first. */
  static concat<T extends Elements>(arrays: readonly DeviceArray<T>[], options?: AxisOption): DeviceArray<T>
  /** The same for arrays of several element types. The result has the type that holds them all. */
  static concat<A extends readonly DeviceArray[]>(
    arrays: A,
    options?: AxisOption,
  ): DeviceArray<Promoted<TypesIn<A[number]>, TypesIn<A[number]>>>
  static concat(...args: unknown[]): unknown {
    return arrayFrom('concat', joining.concat(args))
  }

  /** Arrays of one shape, one after another along a new axis; by default the first. */
  static stack<T extends Elements>(arrays: readonly DeviceArray<T>[], options?: AxisOption): DeviceArray<T>
  /** The same for arrays of several element types. The result has the type that holds them all. */
  static stack<A extends readonly DeviceArray[]>(
    arrays: A,
    options?: AxisOption,
  ): DeviceArray<Promoted<TypesIn<A[number]>, TypesIn<A[number]>>>
  static stack(...args: unknown[]): unknown {
    return arrayFrom('stack', joining.stack(args))
  }

  /** A sum of products in Einstein's notation: `einsum('bij,bjk->bik', a, b)`. The result has the type that `matmul` gives. */
  static einsum<A extends readonly DeviceArray[]>(
    subscripts: string,
    ...arrays: A
  ): DeviceArray<SummedAs<Promoted<TypesIn<A[number]>, TypesIn<A[number]>>>> {
    return arrayFrom('einsum', joining.einsum(subscripts, [...arrays]))
  }

  /** The element of `a` where `mask` is not 0, and otherwise that of `b`. */
  static where<A extends Elements, B extends Elements = never>(
    mask: DeviceArray,
    a: DeviceArray<A>,
    b: Operand<B>,
  ): DeviceArray<Chosen<A, B>>
  /** The element of `a` where `mask` is not 0, and otherwise that of `b`. */
  static where<B extends Elements>(
    mask: DeviceArray,
    a: number | bigint,
    b: DeviceArray<B>,
  ): DeviceArray<Chosen<B, never>>
  /** One of two numbers, as floats. */
  static where(mask: DeviceArray, a: number, b: number): DeviceArray<Float32Array>
  /** One of two integers, in 64 bits. */
  static where(mask: DeviceArray, a: bigint, b: bigint): DeviceArray<BigInt64Array>
  static where(...args: unknown[]): unknown {
    return arrayFrom('where', joining.where(args))
  }

  /** The complex numbers with these real and imaginary parts, which broadcast. */
  static complex<A extends Elements, B extends Elements = A>(
    re: DeviceArray<A>,
    im: Operand<B>,
  ): DeviceArray<ComplexOf<Promoted<A, B>>>
  /** The same, with one real part for all. */
  static complex<B extends Elements>(re: number, im: DeviceArray<B>): DeviceArray<ComplexOf<B>>
  static complex(...args: unknown[]): unknown {
    return arrayFrom('complex', joining.complex(args))
  }

  /** Computes and stores all the arrays, as `ready()` does for one, and waits for them together. The promise gives the same arrays. */
  static async ready<A extends readonly DeviceArray[]>(...arrays: A): Promise<A> {
    await reading.allReady(arrays)
    return arrays
  }

  /** Frees the memory that the context, or the host, keeps from released arrays. */
  static emptyPool(context?: CLContext): void {
    backendFor('emptyPool', context).emptyPool()
  }

  // Reading: api/reading.ts

  /** The elements in row-major order, in `into`, which has the array's type; for `Half`, it may be a `Float16Array` too. */
  toArray<
    D extends T extends HalfArray ? Float32Array | ArrayBufferView : T extends BoolArray ? Uint8Array : PartOf<T>,
  >(options: { into: D; signal?: AbortSignal }): Promise<D>
  /** The elements in row-major order, in a new typed array. `Half` gives a `Float32Array`, and a complex type two numbers for each element. */
  toArray(options?: { into?: undefined; signal?: AbortSignal }): Promise<HostArrayOf<T>>
  toArray(options?: { into?: unknown; signal?: AbortSignal }): Promise<unknown> {
    return callAwaited(this, 'toArray', arguments, ANY_TYPE.upToOne, reading.toArray, options)
  }

  /** The elements in arrays within arrays, one level for each axis. In TypeScript, `toNested<2>()` states the number of axes. */
  toNested<Axes extends number = number>(): Promise<NestedOf<ElementOf<T>, Axes>> {
    return callAwaited(this, 'toNested', arguments, ANY_TYPE.none, reading.toNested)
  }

  /** One element, by its position along each axis. A negative one counts from the end. */
  at(...position: number[]): Promise<ElementOf<T>> {
    return callAwaited(this, 'at', arguments, ANY_TYPE.many, reading.at, position)
  }

  /** Builds the kernels that the array needs, computes and stores it, and waits for that. The promise gives this same array. An abort stops the work, and a later call does it again. */
  ready(options?: { signal?: AbortSignal }): Promise<this> {
    return callAwaited(this, 'ready', arguments, ANY_TYPE.upToOne, reading.ready, options).then(() => this)
  }

  /**
   * Lists the kernels that would compute the array, each with the operations that it does and the arrays that it stores.
   * With `source`, each is followed by its OpenCL C. Nothing is built or run.
   */
  explain(options?: { source?: boolean }): string {
    return call(this, 'explain', arguments, ANY_TYPE.upToOne, reading.explain, options)
  }

  /** Writes the array as a `.npy` file, which NumPy loads. */
  save(path: FilePath): Promise<void> {
    return callAwaited(this, 'save', arguments, ANY_TYPE.upToOne, files.save, path)
  }

  // Views and rearranging: api/views.ts

  /** The same as `transpose()`. */
  get T(): DeviceArray<T> {
    return call(this, 'T', [], ANY_TYPE.none, views.transpose)
  }

  /** The same elements in another shape, of which one size may be -1. */
  reshape(shape: ShapeLike): DeviceArray<T> {
    return call(this, 'reshape', arguments, ANY_TYPE.upToOne, views.reshape, shape)
  }

  /** The same elements along one axis. */
  flatten(): DeviceArray<T> {
    return call(this, 'flatten', arguments, ANY_TYPE.none, views.flatten)
  }

  /** A view with the axes in the given order; by default reversed. */
  transpose(axes?: readonly number[]): DeviceArray<T> {
    return call(this, 'transpose', arguments, ANY_TYPE.upToOne, views.transpose, axes)
  }

  /** The elements, repeated along new axes and those of length 1. */
  broadcastTo(shape: ShapeLike): DeviceArray<T> {
    return call(this, 'broadcastTo', arguments, ANY_TYPE.upToOne, views.broadcastTo, shape)
  }

  /** A view without the given axes of length 1; by default without all such. */
  squeeze(axis?: number | readonly number[]): DeviceArray<T> {
    return call(this, 'squeeze', arguments, ANY_TYPE.upToOne, views.squeeze, axis)
  }

  /** A view with a new axis of length 1, which is `axis` of the result. */
  expandDims(axis: number | readonly number[]): DeviceArray<T> {
    return call(this, 'expandDims', arguments, ANY_TYPE.upToOne, views.expandDims, axis)
  }

  /** A view that is reversed along the given axes; by default along all. */
  flip(axis?: number | readonly number[]): DeviceArray<T> {
    return call(this, 'flip', arguments, ANY_TYPE.upToOne, views.flip, axis)
  }

  /** A part, by a selector for each leading axis: `pick(0, [1, null, 2])` is NumPy's `x[0, 1::2]`. */
  pick(...selectors: Selector[]): DeviceArray<T> {
    return call(this, 'pick', arguments, ANY_TYPE.many, views.pick, selectors)
  }

  /** A copy of the flat elements from `start` up to `end`, which count as in `TypedArray.prototype.slice`. */
  slice(start?: number, end?: number): DeviceArray<T> {
    return call(this, 'slice', arguments, SLICE_ARGUMENTS, views.slice, start, end)
  }

  /** The array with new elements around it: so many on every side, `[before, after]` for all axes, or such a pair for each. */
  pad(widths: number | readonly number[] | readonly (readonly number[])[], options?: PadOptions): DeviceArray<T> {
    return call(this, 'pad', arguments, ANY_TYPE.upToTwo, views.pad, widths, options)
  }

  /** The elements moved along an axis, with those that leave one end coming in at the other. */
  roll(shift: number | readonly number[], options?: { axis?: number | readonly number[] }): DeviceArray<T> {
    return call(this, 'roll', arguments, ANY_TYPE.upToTwo, views.roll, shift, options)
  }

  /** A copy in which the part that `pick(...selectors)` gives is replaced by `values`. */
  with(selectors: number | readonly Selector[], values: Operand | Complex | boolean): DeviceArray<T> {
    return call(this, 'with', arguments, ANY_TYPE.upToTwo, views.withPart, selectors, values)
  }

  // Axes and diagonals: api/axes.ts and api/diagonals.ts

  /** A view with the last two axes exchanged, so that each matrix of a batch is transposed. */
  get mT(): DeviceArray<T> {
    return call(this, 'mT', [], ANY_TYPE.none, moving.matrixTranspose)
  }

  /** A view with two axes exchanged. */
  swapAxes(first: number, second: number): DeviceArray<T> {
    return call(this, 'swapAxes', arguments, ANY_TYPE.two, moving.swapAxes, first, second)
  }

  /** A view with one or more axes at new places, and the others in their order. */
  moveAxis(source: number | readonly number[], destination: number | readonly number[]): DeviceArray<T> {
    return call(this, 'moveAxis', arguments, ANY_TYPE.two, moving.moveAxis, source, destination)
  }

  /** Views of so many equal parts, or of the parts between a list of positions, along an axis; by default the first. */
  split(parts: number | readonly number[], options?: AxisOption): DeviceArray<T>[] {
    return call(this, 'split', arguments, ANY_TYPE.upToTwo, moving.split, parts, options)
  }

  /** A view for each position along an axis, without that axis; by default the first. */
  unstack(options?: AxisOption): DeviceArray<T>[] {
    return call(this, 'unstack', arguments, ANY_TYPE.upToOne, moving.unstack, options)
  }

  /** The whole array, repeated so many times along the last axis, or along each of the last axes. */
  tile(counts: number | readonly number[]): DeviceArray<T> {
    return call(this, 'tile', arguments, ANY_TYPE.one, moving.tile, counts)
  }

  /** Each element repeated in place: all equally often, or each by its own count. */
  repeat(counts: number | ArrayLike<number>, options?: AxisOption): DeviceArray<T> {
    return call(this, 'repeat', arguments, ANY_TYPE.upToTwo, moving.repeat, counts, options)
  }

  /** A view of all windows of `size`. The array's own axes then say which window, and new last axes say where in it. */
  windows(size: number | readonly number[], options?: WindowOptions): DeviceArray<T> {
    return call(this, 'windows', arguments, ANY_TYPE.upToTwo, moving.windows, size, options)
  }

  /** A spectrum with the frequency 0 moved to the middle, along the given axes; by default along all. */
  fftShift(options?: { axis?: number | readonly number[] }): DeviceArray<T> {
    return call(this, 'fftShift', arguments, ANY_TYPE.upToOne, moving.centreFrequencies, options)
  }

  /** The inverse of `fftShift`. */
  ifftShift(options?: { axis?: number | readonly number[] }): DeviceArray<T> {
    return call(this, 'ifftShift', arguments, ANY_TYPE.upToOne, moving.centreFrequencies, options)
  }

  /** A view of a diagonal of each matrix, as the last axis. */
  diagonal(options?: DiagonalOptions): DeviceArray<T> {
    return call(this, 'diagonal', arguments, ANY_TYPE.upToOne, diagonals.diagonal, options)
  }

  /** Each matrix with zeros above a diagonal. */
  tril(options?: OffsetOption): DeviceArray<T> {
    return call(this, 'tril', arguments, ANY_TYPE.upToOne, diagonals.triangle, options)
  }

  /** Each matrix with zeros below a diagonal. */
  triu(options?: OffsetOption): DeviceArray<T> {
    return call(this, 'triu', arguments, ANY_TYPE.upToOne, diagonals.triangle, options)
  }

  // Element by element: api/elementwise.ts

  /** The sums. Integers wrap. */
  add<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The sums. Integers wrap. */
  add<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  /** The sums with a complex number. */
  add(other: Complex): DeviceArray<ComplexOf<T>>
  add(other: Operand | Complex): unknown {
    return call(this, 'add', arguments, ANY_TYPE.one, elementwise.add, other)
  }

  /** The differences. Integers wrap. */
  sub<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The differences. Integers wrap. */
  sub<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  /** The differences with a complex number. */
  sub(other: Complex): DeviceArray<ComplexOf<T>>
  sub(other: Operand | Complex): unknown {
    return call(this, 'sub', arguments, ANY_TYPE.one, elementwise.sub, other)
  }

  /** The products. Integers wrap. */
  mul<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The products. Integers wrap. */
  mul<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  /** The products with a complex number. */
  mul(other: Complex): DeviceArray<ComplexOf<T>>
  mul(other: Operand | Complex): unknown {
    return call(this, 'mul', arguments, ANY_TYPE.one, elementwise.mul, other)
  }

  /** The quotients. Integers give floats, of the type that `sqrt` gives. */
  div<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** The quotients with a complex number. */
  div(other: Complex): DeviceArray<ComplexOf<T>>
  div(other: Operand | Complex): unknown {
    return call(this, 'div', arguments, ANY_TYPE.one, elementwise.div, other)
  }

  /** The quotients, rounded toward 0. For integers, a divisor of 0 gives 0. */
  truncDiv<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The quotients, rounded toward 0. For integers, a divisor of 0 gives 0. */
  truncDiv<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  truncDiv(other: Operand): unknown {
    return call(this, 'truncDiv', arguments, REAL.one, elementwise.truncDiv, other)
  }

  /** The quotients, rounded down, as NumPy's `//`. For integers, a divisor of 0 gives 0. */
  floorDiv<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The quotients, rounded down, as NumPy's `//`. For integers, a divisor of 0 gives 0. */
  floorDiv<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  floorDiv(other: Operand): unknown {
    return call(this, 'floorDiv', arguments, REAL.one, elementwise.floorDiv, other)
  }

  /** The remainders, with the sign of this array, as `%` gives them. */
  fmod<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The remainders, with the sign of this array, as `%` gives them. */
  fmod<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  fmod(other: Operand): unknown {
    return call(this, 'fmod', arguments, REAL.one, elementwise.fmod, other)
  }

  /** The remainders, with the sign of the divisor, as NumPy's `%` gives them. */
  mod<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The remainders, with the sign of the divisor, as NumPy's `%` gives them. */
  mod<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  mod(other: Operand): unknown {
    return call(this, 'mod', arguments, REAL.one, elementwise.mod, other)
  }

  /** The lesser of each pair, as `Math.min` gives it: NaN spreads. */
  minimum<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The lesser of each pair, as `Math.min` gives it: NaN spreads. */
  minimum<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  minimum(other: Operand): unknown {
    return call(this, 'minimum', arguments, REAL.one, elementwise.extremeOfTwo, other)
  }

  /** The greater of each pair, as `Math.max` gives it: NaN spreads. */
  maximum<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The greater of each pair, as `Math.max` gives it: NaN spreads. */
  maximum<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  maximum(other: Operand): unknown {
    return call(this, 'maximum', arguments, REAL.one, elementwise.extremeOfTwo, other)
  }

  /** The lesser of each pair, or the one that is not NaN. */
  fmin<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The lesser of each pair, or the one that is not NaN. */
  fmin<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  fmin(other: Operand): unknown {
    return call(this, 'fmin', arguments, REAL.one, elementwise.fmin, other)
  }

  /** The greater of each pair, or the one that is not NaN. */
  fmax<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, other: Operand<U>): DeviceArray<T>
  /** The greater of each pair, or the one that is not NaN. */
  fmax<U extends Elements = never>(other: Operand<U>): DeviceArray<Computed<T, U>>
  fmax(other: Operand): unknown {
    return call(this, 'fmax', arguments, REAL.one, elementwise.fmax, other)
  }

  /** Each element, brought into a range. The result is NaN where the element or a bound is. */
  clamp<Own extends NotBool, U extends T = T>(this: Matching<Own, U>, min: Operand<U>, max: Operand<U>): DeviceArray<T>
  /** Each element, brought into a range. The result is NaN where the element or a bound is. */
  clamp<U extends Elements = never, V extends Elements = never>(
    min: Operand<U>,
    max: Operand<V>,
  ): DeviceArray<Computed<T, U | V>>
  clamp(min: Operand, max: Operand): unknown {
    return call(this, 'clamp', arguments, REAL.two, elementwise.clamp, min, max)
  }

  /** Each element to a power. */
  pow<U extends Elements = T>(exponent: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** Each element to a complex power. */
  pow(exponent: Complex): DeviceArray<ComplexOf<T>>
  pow(exponent: Operand | Complex): unknown {
    return call(this, 'pow', arguments, ANY_TYPE.one, elementwise.pow, exponent)
  }

  /** Each element times itself. Integers wrap. */
  square(): DeviceArray<NumericOf<T>> {
    return call(this, 'square', arguments, ANY_TYPE.none, elementwise.square)
  }

  /** 1 over each element. Integers give floats. */
  reciprocal(): DeviceArray<RealOf<T>> {
    return call(this, 'reciprocal', arguments, ANY_TYPE.none, elementwise.reciprocal)
  }

  /** The size of each element with the sign of `other`. */
  copySign<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>> {
    return call(this, 'copySign', arguments, REAL.one, elementwise.copySign, other)
  }

  /** The next float after each element, in the direction of `other`. */
  nextAfter<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>> {
    return call(this, 'nextAfter', arguments, REAL.one, elementwise.nextAfter, other)
  }

  /** `log(exp(x) + exp(other))`, without overflow in between. */
  logAddExp<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>> {
    return call(this, 'logAddExp', arguments, REAL.one, elementwise.logAddExp, other)
  }

  /** `1 / (1 + exp(-x))` of each element. */
  sigmoid(): DeviceArray<RealOf<T>> {
    return call(this, 'sigmoid', arguments, REAL.none, elementwise.sigmoid)
  }

  /** The angle of each point, whose y is in this array. */
  atan2<U extends Elements = T>(x: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>> {
    return call(this, 'atan2', arguments, REAL.one, elementwise.builtInOfTwo, x)
  }

  /** The length of each vector of two, without overflow in between. */
  hypot<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>> {
    return call(this, 'hypot', arguments, REAL.one, elementwise.builtInOfTwo, other)
  }

  /** Each element, negated. */
  neg(): DeviceArray<NumericOf<T>> {
    return call(this, 'neg', arguments, ANY_TYPE.none, elementwise.neg)
  }

  /** The absolute value of each element. */
  abs(): DeviceArray<PartOf<T>> {
    return call(this, 'abs', arguments, ANY_TYPE.none, elementwise.abs)
  }

  /** OpenCL's name for `abs`. */
  fabs(): DeviceArray<T> {
    return call(this, 'fabs', arguments, REAL.none, elementwise.abs)
  }

  /** The sign of each element, as `Math.sign` gives it. */
  sign(): DeviceArray<T> {
    return call(this, 'sign', arguments, REAL.none, elementwise.sign)
  }

  /** Each element, rounded down. */
  floor(): DeviceArray<T> {
    return call(this, 'floor', arguments, REAL.none, elementwise.rounded)
  }

  /** Each element, rounded up. */
  ceil(): DeviceArray<T> {
    return call(this, 'ceil', arguments, REAL.none, elementwise.rounded)
  }

  /** Each element, rounded toward 0. */
  trunc(): DeviceArray<T> {
    return call(this, 'trunc', arguments, REAL.none, elementwise.rounded)
  }

  /** Each element, rounded with halves away from 0. */
  round(): DeviceArray<T> {
    return call(this, 'round', arguments, REAL.none, elementwise.rounded)
  }

  /** Each element, rounded with halves to even. */
  rint(): DeviceArray<T> {
    return call(this, 'rint', arguments, REAL.none, elementwise.rounded)
  }

  /** The square root of each element. */
  sqrt(): DeviceArray<RealOf<T>> {
    return call(this, 'sqrt', arguments, ANY_TYPE.none, elementwise.builtIn)
  }

  /** The reciprocal of the square root of each element. */
  rsqrt(): DeviceArray<RealOf<T>> {
    return call(this, 'rsqrt', arguments, REAL.none, elementwise.builtIn)
  }

  /** The cube root of each element. */
  cbrt(): DeviceArray<RealOf<T>> {
    return call(this, 'cbrt', arguments, REAL.none, elementwise.builtIn)
  }

  /** e to the power of each element. */
  exp(): DeviceArray<RealOf<T>> {
    return call(this, 'exp', arguments, ANY_TYPE.none, elementwise.builtIn)
  }

  /** 2 to the power of each element. */
  exp2(): DeviceArray<RealOf<T>> {
    return call(this, 'exp2', arguments, REAL.none, elementwise.builtIn)
  }

  /** 10 to the power of each element. */
  exp10(): DeviceArray<RealOf<T>> {
    return call(this, 'exp10', arguments, REAL.none, elementwise.builtIn)
  }

  /** `exp(x) - 1`, accurate near 0, of each element. */
  expm1(): DeviceArray<RealOf<T>> {
    return call(this, 'expm1', arguments, REAL.none, elementwise.builtIn)
  }

  /** The natural logarithm of each element. */
  log(): DeviceArray<RealOf<T>> {
    return call(this, 'log', arguments, ANY_TYPE.none, elementwise.builtIn)
  }

  /** The base-2 logarithm of each element. */
  log2(): DeviceArray<RealOf<T>> {
    return call(this, 'log2', arguments, REAL.none, elementwise.builtIn)
  }

  /** The base-10 logarithm of each element. */
  log10(): DeviceArray<RealOf<T>> {
    return call(this, 'log10', arguments, REAL.none, elementwise.builtIn)
  }

  /** `log(1 + x)`, accurate near 0, of each element. */
  log1p(): DeviceArray<RealOf<T>> {
    return call(this, 'log1p', arguments, REAL.none, elementwise.builtIn)
  }

  /** The sine of each element. */
  sin(): DeviceArray<RealOf<T>> {
    return call(this, 'sin', arguments, ANY_TYPE.none, elementwise.builtIn)
  }

  /** The cosine of each element. */
  cos(): DeviceArray<RealOf<T>> {
    return call(this, 'cos', arguments, ANY_TYPE.none, elementwise.builtIn)
  }

  /** The tangent of each element. */
  tan(): DeviceArray<RealOf<T>> {
    return call(this, 'tan', arguments, REAL.none, elementwise.builtIn)
  }

  /** The arc sine of each element. */
  asin(): DeviceArray<RealOf<T>> {
    return call(this, 'asin', arguments, REAL.none, elementwise.builtIn)
  }

  /** The arc cosine of each element. */
  acos(): DeviceArray<RealOf<T>> {
    return call(this, 'acos', arguments, REAL.none, elementwise.builtIn)
  }

  /** The arc tangent of each element. */
  atan(): DeviceArray<RealOf<T>> {
    return call(this, 'atan', arguments, REAL.none, elementwise.builtIn)
  }

  /** The hyperbolic sine of each element. */
  sinh(): DeviceArray<RealOf<T>> {
    return call(this, 'sinh', arguments, REAL.none, elementwise.builtIn)
  }

  /** The hyperbolic cosine of each element. */
  cosh(): DeviceArray<RealOf<T>> {
    return call(this, 'cosh', arguments, REAL.none, elementwise.builtIn)
  }

  /** The hyperbolic tangent of each element. */
  tanh(): DeviceArray<RealOf<T>> {
    return call(this, 'tanh', arguments, REAL.none, elementwise.builtIn)
  }

  /** The inverse hyperbolic sine of each element. */
  asinh(): DeviceArray<RealOf<T>> {
    return call(this, 'asinh', arguments, REAL.none, elementwise.builtIn)
  }

  /** The inverse hyperbolic cosine of each element. */
  acosh(): DeviceArray<RealOf<T>> {
    return call(this, 'acosh', arguments, REAL.none, elementwise.builtIn)
  }

  /** The inverse hyperbolic tangent of each element. */
  atanh(): DeviceArray<RealOf<T>> {
    return call(this, 'atanh', arguments, REAL.none, elementwise.builtIn)
  }

  /** The error function of each element. */
  erf(): DeviceArray<RealOf<T>> {
    return call(this, 'erf', arguments, REAL.none, elementwise.builtIn)
  }

  /** The complementary error function of each element. */
  erfc(): DeviceArray<RealOf<T>> {
    return call(this, 'erfc', arguments, REAL.none, elementwise.builtIn)
  }

  /** 1 where the element is equal to `other`, and otherwise 0. */
  eq(other: Operand | Complex): DeviceArray<BoolArray> {
    return call(this, 'eq', arguments, ANY_TYPE.one, elementwise.eq, other)
  }

  /** 1 where the element is not equal to `other`, and otherwise 0. */
  ne(other: Operand | Complex): DeviceArray<BoolArray> {
    return call(this, 'ne', arguments, ANY_TYPE.one, elementwise.ne, other)
  }

  /** 1 where the element is less than `other`, and otherwise 0. */
  lt(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'lt', arguments, REAL.one, elementwise.lt, other)
  }

  /** 1 where the element is at most `other`, and otherwise 0. */
  le(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'le', arguments, REAL.one, elementwise.le, other)
  }

  /** 1 where the element is greater than `other`, and otherwise 0. */
  gt(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'gt', arguments, REAL.one, elementwise.gt, other)
  }

  /** 1 where the element is at least `other`, and otherwise 0. */
  ge(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'ge', arguments, REAL.one, elementwise.ge, other)
  }

  /** 1 where the element is NaN, and otherwise 0. */
  isNaN(): DeviceArray<BoolArray> {
    return call(this, 'isNaN', arguments, ANY_TYPE.none, elementwise.testNaN)
  }

  /** 1 where the element is neither infinite nor NaN, and otherwise 0. */
  isFinite(): DeviceArray<BoolArray> {
    return call(this, 'isFinite', arguments, ANY_TYPE.none, elementwise.testFinite)
  }

  /** 1 where the element is infinite, and otherwise 0. */
  isInf(): DeviceArray<BoolArray> {
    return call(this, 'isInf', arguments, ANY_TYPE.none, elementwise.testInfinite)
  }

  /** 1 where the element is negative or -0, and otherwise 0. */
  signBit(): DeviceArray<BoolArray> {
    return call(this, 'signBit', arguments, REAL.none, elementwise.signBit)
  }

  /** 1 where neither is 0, and otherwise 0. */
  and(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'and', arguments, REAL.one, elementwise.and, other)
  }

  /** 1 where at least one is not 0, and otherwise 0. */
  or(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'or', arguments, REAL.one, elementwise.or, other)
  }

  /** 1 where exactly one is not 0, and otherwise 0. */
  xor(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'xor', arguments, REAL.one, elementwise.xor, other)
  }

  /** 1 where the element is 0, and otherwise 0. */
  not(): DeviceArray<BoolArray> {
    return call(this, 'not', arguments, REAL.none, elementwise.not)
  }

  /** The bits that both integers have. */
  bitAnd<U extends Integers = never>(other: Operand<U>): DeviceArray<Chosen<T, U>> {
    return call(this, 'bitAnd', arguments, REAL.one, elementwise.bitAnd, other)
  }

  /** The bits that either integer has. */
  bitOr<U extends Integers = never>(other: Operand<U>): DeviceArray<Chosen<T, U>> {
    return call(this, 'bitOr', arguments, REAL.one, elementwise.bitOr, other)
  }

  /** The bits that exactly one of the integers has. */
  bitXor<U extends Integers = never>(other: Operand<U>): DeviceArray<Chosen<T, U>> {
    return call(this, 'bitXor', arguments, REAL.one, elementwise.bitXor, other)
  }

  /** Each integer, shifted left. A count of its width or more gives 0, but a `Uint8ClampedArray` clamps what `<<` gives. */
  shiftLeft<U extends Integers = never>(count: Operand<U>): DeviceArray<Computed<T, U>> {
    return call(this, 'shiftLeft', arguments, REAL.one, elementwise.shiftLeft, count)
  }

  /** Each integer, shifted right. A signed one keeps its sign. */
  shiftRight<U extends Integers = never>(count: Operand<U>): DeviceArray<Computed<T, U>> {
    return call(this, 'shiftRight', arguments, REAL.one, elementwise.shiftRight, count)
  }

  /** Each integer with its bits inverted. For `Bool`, the same as `not()`. */
  bitNot(): DeviceArray<T> {
    return call(this, 'bitNot', arguments, REAL.none, elementwise.bitNot)
  }

  /** The elements, converted as a typed array of `type` would store them. `Bool` is 1 for all but 0. */
  astype<C extends ArrayType>(type: C): DeviceArray<ArrayOf<C>> {
    return call(this, 'astype', arguments, ANY_TYPE.upToOne, elementwise.astype, type)
  }

  /** An OpenCL C expression of each element `x`, and of `variables`: `map('sin(x) * k + y', { k: 2, y })`. */
  map<V extends Variables = Record<never, never>>(
    expression: string,
    variables?: V,
    options?: { type?: undefined },
  ): DeviceArray<Computed<T, TypesIn<V[keyof V]>>>
  /** The same, with the result converted to `type`. */
  map<C extends ArrayType>(
    expression: string,
    variables: Variables | undefined,
    options: { type: C },
  ): DeviceArray<ArrayOf<C>>
  /** A JavaScript function of each element, stored in the array's own type: `map((x, i, { k }) => x * k, { k: 2 })`. */
  map<V extends FunctionVariables>(
    fn: ElementFunction<T, V>,
    variables?: V,
    options?: { type?: undefined } & PrecisionOption,
  ): DeviceArray<NumericOf<T>>
  /** The same, with the result stored as `type`. */
  map<V extends FunctionVariables | undefined, C extends ArrayType>(
    fn: ElementFunction<T, V>,
    variables: V,
    options: { type: C } & PrecisionOption,
  ): DeviceArray<ArrayOf<C>>
  map(expression: unknown, variables?: unknown, options?: { type?: ArrayType } & PrecisionOption): unknown {
    return call(this, 'map', arguments, REAL.upToThree, elementwise.map, expression, variables, options)
  }

  // Matching with other numbers: api/matching.ts

  /** 1 where the element is within a tolerance of `other`, and otherwise 0. */
  isClose(other: Operand | Complex, options?: CloseOptions): DeviceArray<BoolArray> {
    return call(this, 'isClose', arguments, ANY_TYPE.upToTwo, matching.isClose, other, options)
  }

  /** Whether `isClose` holds for every element. */
  allClose(other: Operand | Complex, options?: CloseOptions): Promise<boolean> {
    return callAwaited(this, 'allClose', arguments, ANY_TYPE.upToTwo, matching.allClose, other, options)
  }

  /** 1 where the element is equal to any of `values`, and otherwise 0. */
  isIn(values: Operand | Elements | readonly (number | bigint)[]): DeviceArray<BoolArray> {
    return call(this, 'isIn', arguments, REAL.one, matching.isIn, values)
  }

  /** The value at each element of the straight lines through the points (`xs`, `ys`). Beyond the outer points, their `ys` hold. */
  interp<U extends Elements = never, V extends Elements = never>(
    xs: Numbers<U>,
    ys: Numbers<V>,
  ): DeviceArray<RealOf<Promoted<T, U | V>>> {
    return call(this, 'interp', arguments, REAL.two, matching.interp, xs, ys)
  }

  // Complex numbers: api/complex.ts

  /** The real part of each element. */
  real(): DeviceArray<PartOf<T>> {
    return call(this, 'real', arguments, ANY_TYPE.none, complex.real)
  }

  /** The imaginary part of each element. */
  imag(): DeviceArray<PartOf<T>> {
    return call(this, 'imag', arguments, ANY_TYPE.none, complex.imag)
  }

  /** Each element with its imaginary part negated. */
  conj(): DeviceArray<T> {
    return call(this, 'conj', arguments, ANY_TYPE.none, complex.conj)
  }

  /** The angle of each element from the positive real axis, from -π to π. */
  angle(): DeviceArray<RealOf<PartOf<T>>> {
    return call(this, 'angle', arguments, ANY_TYPE.none, complex.angle)
  }

  // Reductions: api/reductions.ts, api/quantiles.ts and api/norms.ts

  /** The sum of the elements. Integers are added in 64 bits, and floats in about twice their precision. */
  sum(options?: Whole<SkipOption>): Promise<ElementOf<T>>
  /** The sums along an axis. */
  sum(options: ReduceOptions & SkipOption): DeviceArray<TotalOf<T>>
  sum(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'sum', arguments, ANY_TYPE.upToOne, reductions.sum, options)
  }

  /** The product of the elements. Only 64-bit integers wrap. */
  prod(options?: Whole<SkipOption>): Promise<ElementOf<T>>
  /** The products along an axis. */
  prod(options: ReduceOptions & SkipOption): DeviceArray<TotalOf<T>>
  prod(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'prod', arguments, ANY_TYPE.upToOne, reductions.prod, options)
  }

  /** The mean of the elements; NaN if there are none. */
  mean(options?: Whole<SkipOption>): Promise<T extends Complex64Array | Complex128Array ? Complex : number>
  /** The means along an axis. */
  mean(options: ReduceOptions & SkipOption): DeviceArray<MeanOf<T>>
  mean(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'mean', arguments, ANY_TYPE.upToOne, reductions.mean, options)
  }

  /** The least element, as `Math.min` gives it. */
  min(options?: Whole<SkipOption>): Promise<ElementOf<T>>
  /** The least elements along an axis. */
  min(options: ReduceOptions & SkipOption): DeviceArray<T>
  min(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'min', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** The greatest element, as `Math.max` gives it. */
  max(options?: Whole<SkipOption>): Promise<ElementOf<T>>
  /** The greatest elements along an axis. */
  max(options: ReduceOptions & SkipOption): DeviceArray<T>
  max(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'max', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** The first flat index of what `min` gives. */
  argMin(options?: Whole<SkipOption>): Promise<number>
  /** The first position of each least element along an axis. */
  argMin(options: ReduceOptions & SkipOption): DeviceArray<Uint32Array>
  argMin(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'argMin', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** The first flat index of what `max` gives. */
  argMax(options?: Whole<SkipOption>): Promise<number>
  /** The first position of each greatest element along an axis. */
  argMax(options: ReduceOptions & SkipOption): DeviceArray<Uint32Array>
  argMax(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'argMax', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** Whether any element is not 0. */
  any(): Promise<boolean>
  /** 1 where any element along an axis is not 0, and otherwise 0. */
  any(options: ReduceOptions): DeviceArray<BoolArray>
  any(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'any', arguments, REAL.upToOne, reductions.truth, options)
  }

  /** Whether no element is 0. */
  all(): Promise<boolean>
  /** 1 where no element along an axis is 0, and otherwise 0. */
  all(options: ReduceOptions): DeviceArray<BoolArray>
  all(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'all', arguments, REAL.upToOne, reductions.truth, options)
  }

  /** The variances along an axis. */
  variance(options: ReduceOptions & SpreadOption & SkipOption): DeviceArray<PartOf<MeanOf<T>>>
  /** The mean of the squared distances from the mean. */
  variance(options?: SpreadOption & SkipOption): Promise<number>
  variance(options?: SpreadOption & SkipOption): unknown {
    return callFor(options)(this, 'variance', arguments, ANY_TYPE.upToOne, reductions.spread, options)
  }

  /** The standard deviations along an axis. */
  std(options: ReduceOptions & SpreadOption & SkipOption): DeviceArray<PartOf<MeanOf<T>>>
  /** The square root of the variance. */
  std(options?: SpreadOption & SkipOption): Promise<number>
  std(options?: SpreadOption & SkipOption): unknown {
    return callFor(options)(this, 'std', arguments, ANY_TYPE.upToOne, reductions.spread, options)
  }

  /** The value below which the share `q` of the elements lies, interpolated linearly. NaN if the array has a NaN. */
  quantile(q: number, options?: Whole<SkipOption>): Promise<number>
  /** Several quantiles, from one sorting. */
  quantile(q: ArrayLike<number>, options?: Whole<SkipOption>): Promise<number[]>
  /** The quantiles along an axis. A list of shares adds a first axis to the result. */
  quantile(q: number | ArrayLike<number>, options: ReduceOptions & SkipOption): DeviceArray<MeanOf<T>>
  quantile(q: number | ArrayLike<number>, options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'quantile', arguments, REAL.upToTwo, quantiles.quantile, q, options)
  }

  /** The same as `quantile(0.5)`. */
  median(options?: Whole<SkipOption>): Promise<number>
  /** The medians along an axis. */
  median(options: ReduceOptions & SkipOption): DeviceArray<MeanOf<T>>
  median(options?: Partial<ReduceOptions> & SkipOption): unknown {
    return callFor(options)(this, 'median', arguments, REAL.upToOne, quantiles.median, options)
  }

  /** The sum of the products with `other`, which has the same length. Only 64-bit integers wrap. Complex elements of this array are conjugated. */
  dot<U extends Elements>(other: DeviceArray<U>): Promise<ElementOf<Promoted<T, U>>>
  /** The sums along an axis of the products with `other`, which is broadcast. */
  dot<U extends Elements>(other: DeviceArray<U>, options: ReduceOptions): DeviceArray<TotalOf<Promoted<T, U>>>
  dot(other: DeviceArray, options?: ReduceOptions): unknown {
    return callFor(options)(this, 'dot', arguments, ANY_TYPE.upToTwo, reductions.dot, other, options)
  }

  /** How many elements are not 0. */
  countNonzero(): Promise<number>
  /** How many elements along an axis are not 0. */
  countNonzero(options: ReduceOptions): DeviceArray<Uint32Array>
  countNonzero(options?: Partial<ReduceOptions>): unknown {
    return callFor(options)(this, 'countNonzero', arguments, ANY_TYPE.upToOne, reductions.countNonzero, options)
  }

  /** The length of the array as one vector, without overflow in between. */
  norm(options?: Whole<NormOption>): Promise<number>
  /** The lengths of the vectors along an axis. */
  norm(options: ReduceOptions & NormOption): DeviceArray<PartOf<MeanOf<T>>>
  norm(options?: Partial<ReduceOptions> & NormOption): unknown {
    return callFor(options)(this, 'norm', arguments, ANY_TYPE.upToOne, norms.norm, options)
  }

  /** The logarithm of the sum of `exp` of the elements, without overflow in between. */
  logSumExp(): Promise<number>
  /** The same along an axis. */
  logSumExp(options: ReduceOptions): DeviceArray<RealOf<T>>
  logSumExp(options?: Partial<ReduceOptions>): unknown {
    return callFor(options)(this, 'logSumExp', arguments, REAL.upToOne, norms.logSumExp, options)
  }

  /** `exp` of each element over the sum of those along `axis`; with no `axis`, over the sum of all. */
  softmax(options?: { axis?: number | readonly number[] }): DeviceArray<RealOf<T>> {
    return call(this, 'softmax', arguments, REAL.upToOne, norms.softmax, options)
  }

  /** The sum of a diagonal of this matrix. */
  trace(options?: Whole<OffsetOption>): Promise<ElementOf<T>>
  /** The sum of a diagonal of each matrix along two axes. */
  trace(options: Required<Pick<DiagonalOptions, 'axis'>> & OffsetOption): DeviceArray<TotalOf<T>>
  trace(options?: DiagonalOptions): unknown {
    return callFor(options)(this, 'trace', arguments, ANY_TYPE.upToOne, diagonals.trace, options)
  }

  /** The lines along an axis, each combined in order from `start` on. */
  reduce(
    expression: string | PairFunction<T>,
    start: number | bigint,
    options: ReduceOptions & PrecisionOption,
  ): DeviceArray<NumericOf<T>>
  /** The elements, combined in order from `start` on by a function or expression of `a` and `b`: `reduce((a, b) => a ^ b, 0)`. */
  reduce(expression: string | PairFunction<T>, start: number | bigint, options?: PrecisionOption): Promise<ElementOf<T>>
  reduce(expression: unknown, start: number | bigint, options?: PrecisionOption): unknown {
    return callFor(options)(this, 'reduce', arguments, REAL.upToThree, reductions.reduce, expression, start, options)
  }

  // Scanning, sorting, searching and counting: api/ordering.ts and api/indexing.ts

  /** The running sums. `Bool` and integers of 8 and 16 bits give 32, and those wrap. */
  cumsum(options?: ScanOptions & SkipOption): DeviceArray<SummedAs<T>> {
    return call(this, 'cumsum', arguments, ANY_TYPE.upToOne, ordering.cumsum, options)
  }

  /** The running products. Integers give 64 bits, and wrap there. */
  cumprod(options?: ScanOptions & SkipOption): DeviceArray<TotalOf<T>> {
    return call(this, 'cumprod', arguments, REAL.upToOne, ordering.cumprod, options)
  }

  /** Each element less the one before it along an axis, by default the last. With `n`, that is done so many times. */
  diff(options?: AxisOption & { n?: number }): DeviceArray<NumericOf<T>> {
    return call(this, 'diff', arguments, ANY_TYPE.upToOne, ordering.diff, options)
  }

  /** The running results, from `start` on, of a function or expression of `a` and `b`: `scan('max(a, b)', -Infinity)`. */
  scan(
    expression: string | PairFunction<T>,
    start: number | bigint,
    options?: ScanOptions & PrecisionOption,
  ): DeviceArray<NumericOf<T>> {
    return call(this, 'scan', arguments, REAL.upToThree, ordering.scan, expression, start, options)
  }

  /** The elements in the order of `TypedArray.prototype.sort`: -0 before 0, and NaN last. */
  toSorted(options?: AxisOption): DeviceArray<T> {
    return call(this, 'toSorted', arguments, REAL.upToOne, ordering.sort, options)
  }

  /** The indices that would sort the array. Equal elements keep their order. */
  argSort(options?: AxisOption): DeviceArray<Uint32Array> {
    return call(this, 'argSort', arguments, REAL.upToOne, ordering.sort, options)
  }

  /** The `k` greatest elements, or with `largest: false` the least, and their indices: best first, and ties by index. */
  topK(
    k: number,
    options?: AxisOption & { largest?: boolean },
  ): { values: DeviceArray<T>; indices: DeviceArray<Uint32Array> } {
    return call(this, 'topK', arguments, REAL.upToTwo, ordering.topK, k, options)
  }

  /** The elements at `indices`, as NumPy's `take`. One out of range in a `DeviceArray` rejects whatever is awaited of the result. */
  gather<U extends Integers>(indices: Indices<U>, options?: AxisOption): DeviceArray<T> {
    return call(this, 'gather', arguments, withIndices(ANY_TYPE.upToTwo), indexing.gather, indices, options)
  }

  /** From each line along an axis, by default the last, the elements at that line's own `indices`, such as those of `argSort`. */
  takeAlong<U extends Integers>(indices: Indices<U>, options?: AxisOption): DeviceArray<T> {
    return call(this, 'takeAlong', arguments, withIndices(ANY_TYPE.upToTwo), indexing.takeAlong, indices, options)
  }

  /** A copy with `values` at the flat `indices`, or combined with what is there. By default the last value for an index wins. With an `axis`, the indices are as for `takeAlong`. */
  scatter<U extends Integers>(
    indices: Indices<U>,
    values: Operand,
    options?: AxisOption & { combine?: 'min' | 'max' },
  ): DeviceArray<T>
  /** The same, where `values` may be added. `Bool` then gives an `Int32Array`. */
  scatter<U extends Integers>(
    indices: Indices<U>,
    values: Operand,
    options: AxisOption & { combine?: 'add' | 'min' | 'max' },
  ): DeviceArray<NumericOf<T>>
  scatter(indices: Indices<Integers>, values: Operand, options?: AxisOption & { combine?: string }): unknown {
    return call(this, 'scatter', arguments, withIndices(REAL.upToThree), indexing.scatter, indices, values, options)
  }

  /** The elements `x` for which an expression is true, in their order: `filter('x > k', { k })`. */
  filter(expression: string, variables?: Variables): Promise<DeviceArray<T>>
  /** The elements for which a JavaScript function is true: `filter((x, i, { k }) => x > k, { k })`. */
  filter<V extends FunctionVariables>(
    fn: ElementFunction<T, V, unknown>,
    variables?: V,
    options?: PrecisionOption,
  ): Promise<DeviceArray<T>>
  /** The elements for which `mask` is not 0, in their order. A mask of fewer axes selects along the leading ones. */
  filter(mask: DeviceArray): Promise<DeviceArray<T>>
  filter(test: unknown, variables?: unknown, options?: PrecisionOption): Promise<unknown> {
    return callAwaited(this, 'filter', arguments, REAL.upToThree, ordering.filter, test, variables, options)
  }

  /** The flat indices of the elements that are not 0. */
  nonzero(): Promise<DeviceArray<Uint32Array>> {
    return callAwaited(this, 'nonzero', arguments, REAL.none, ordering.nonzero)
  }

  /** The distinct elements in order, and how often each occurs. All NaNs count as one, as do -0 and 0. */
  unique<const Options extends UniqueOptions = Record<never, never>>(options?: Options): Promise<Distinct<T, Options>> {
    return callAwaited(this, 'unique', arguments, REAL.upToOne, ordering.unique, options)
  }

  /** Where each of `values` would go in this sorted array: before its equals, or with `side: 'right'` after them. */
  searchSorted(
    values: Operand | Elements | readonly (number | bigint)[],
    options?: { side?: 'left' | 'right' },
  ): DeviceArray<Uint32Array> {
    return call(this, 'searchSorted', arguments, REAL.upToTwo, ordering.searchSorted, values, options)
  }

  /** How often each whole number below `length` occurs among the elements. Any other is an error. */
  bincount(options: { length: number; weights?: undefined }): DeviceArray<Uint32Array>
  /** For each whole number below `length`, the sum of the `weights` of the elements that equal it. */
  bincount<U extends Elements>(options: { length: number; weights: DeviceArray<U> }): DeviceArray<TotalOf<U>>
  bincount(options: { length: number; weights?: DeviceArray }): unknown {
    return call(this, 'bincount', arguments, withIndices(REAL.upToOne), indexing.bincount, options)
  }

  /** How many elements fall in each of `bins` equal parts of [`min`, `max`]. Others, and NaN, are not counted. */
  histogram(options: HistogramOptions): DeviceArray<Uint32Array> {
    return call(this, 'histogram', arguments, REAL.upToOne, indexing.histogram, options)
  }

  // Products, transforms and convolution: api/linear.ts, api/products.ts and api/resize.ts

  /**
   * The matrix product, by NumPy's rules for vectors and batches. `Bool` and integers of 8 and 16 bits give 32 bits,
   * and `Half` is summed as `float`.
   */
  matmul<U extends Elements>(other: DeviceArray<U>, options?: MatmulOptions): DeviceArray<SummedAs<Promoted<T, U>>> {
    return call(this, 'matmul', arguments, ANY_TYPE.upToTwo, linear.matmul, other, options)
  }

  /** The product of each element with each of `other`, as a matrix. */
  outer<U extends Elements>(other: DeviceArray<U>): DeviceArray<Computed<T, U>> {
    return call(this, 'outer', arguments, ANY_TYPE.one, products.outer, other)
  }

  /** The sums of products along the last `axes` of this array and the first of `other`, by default 2, or along two lists of axes. */
  tensordot<U extends Elements>(
    other: DeviceArray<U>,
    options?: { axes?: number | readonly [number | readonly number[], number | readonly number[]] },
  ): DeviceArray<SummedAs<Promoted<T, U>>> {
    return call(this, 'tensordot', arguments, ANY_TYPE.upToTwo, products.tensordot, other, options)
  }

  /** The cross products of vectors of 3 elements along an axis; by default the last. */
  cross<U extends Elements>(other: DeviceArray<U>, options?: AxisOption): DeviceArray<Computed<T, U>> {
    return call(this, 'cross', arguments, ANY_TYPE.upToTwo, products.cross, other, options)
  }

  /** The covariance of each two columns. A row is one observation. */
  cov(options?: SpreadOption): DeviceArray<RealOf<T>> {
    return call(this, 'cov', arguments, ANY_TYPE.upToOne, products.cov, options)
  }

  /** Pearson's correlation of each two columns. A row is one observation. */
  corrcoef(): DeviceArray<RealOf<T>> {
    return call(this, 'corrcoef', arguments, ANY_TYPE.none, products.corrcoef)
  }

  /** The array resampled to new sizes of its leading axes, as Pillow resamples a picture: `pixels.resize([height, width])`. */
  resize(shape: ShapeLike, options?: ResizeOptions): DeviceArray<T> {
    return call(this, 'resize', arguments, REAL.upToTwo, resize, shape, options)
  }

  /** The discrete Fourier transform, of any length. */
  fft(options?: TransformOptions): DeviceArray<ComplexOf<RealOf<T>>> {
    return call(this, 'fft', arguments, ANY_TYPE.upToOne, linear.fft, options)
  }

  /** The inverse of `fft`, which divides by the length. */
  ifft(options?: TransformOptions): DeviceArray<ComplexOf<RealOf<T>>> {
    return call(this, 'ifft', arguments, ANY_TYPE.upToOne, linear.ifft, options)
  }

  /** The transform of a real array: the first `n / 2 + 1` of its `n` frequencies along the last of the axes. */
  rfft(options?: TransformOptions): DeviceArray<ComplexOf<RealOf<T>>> {
    return call(this, 'rfft', arguments, REAL.upToOne, linear.rfft, options)
  }

  /** The inverse of `rfft`. `length` is that of the result along the last of the axes; by default it is even. */
  irfft(options?: TransformOptions & { length?: number }): DeviceArray<PartOf<ComplexOf<RealOf<T>>>> {
    return call(this, 'irfft', arguments, ANY_TYPE.upToOne, linear.irfft, options)
  }

  /**
   * The convolution with `kernel`, which spans all axes or those in `axis`: 1 to 3. `Bool` and integers of 8 and 16 bits give 32 bits.
   * Integers are exact, and wrap at the result's width.
   */
  convolve<U extends Elements>(
    kernel: DeviceArray<U>,
    options?: ConvolveOptions,
  ): DeviceArray<SummedAs<Promoted<T, U>>> {
    return call(this, 'convolve', arguments, ANY_TYPE.upToTwo, linear.convolution, kernel, options)
  }

  /** The same as `convolve`, but with the kernel not reversed, and a complex one conjugated. */
  correlate<U extends Elements>(
    kernel: DeviceArray<U>,
    options?: ConvolveOptions,
  ): DeviceArray<SummedAs<Promoted<T, U>>> {
    return call(this, 'correlate', arguments, ANY_TYPE.upToTwo, linear.convolution, kernel, options)
  }
}
