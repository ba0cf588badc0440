// The public class. Each method states its types, and hands its arguments to a function in api/ by way of api/call.ts.
// The facts of an array, its memory and its release are in the base class, in api/handle.ts.

// biome-ignore-all lint/complexity/noArguments: surplus arguments are an error, and a rest parameter would hide the real ones.

import type { ArrayOf, ArrayType, CLBuffer, CLContext, ElementsOf, FilePath, HostData } from '../../index'
import {
  type Accepts,
  ANY_TYPE,
  arrayFrom,
  backendFor,
  call,
  callAwaited,
  callFor,
  make,
  REAL,
  withBackend,
  withIndices,
} from './api/call'
import * as complex from './api/complex'
import * as elementwise from './api/elementwise'
import { ArrayHandle, construct, constructArraysWith } from './api/handle'
import * as joining from './api/joining'
import * as linear from './api/linear'
import * as making from './api/making'
import * as ordering from './api/ordering'
import * as reading from './api/reading'
import * as reductions from './api/reductions'
import * as views from './api/views'
import type { Value } from './graph/value'
import type {
  AxisOption,
  BoolArray,
  Chosen,
  Complex,
  Complex64Array,
  Complex128Array,
  ComplexOf,
  Computed,
  ConvolveOptions,
  ElementFunction,
  ElementOf,
  Elements,
  FormatOf,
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
  NotBool,
  NumericOf,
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
  ScanOptions,
  Selector,
  ShapeLike,
  SpreadOption,
  SummedAs,
  TotalOf,
  TransformOptions,
  TypesIn,
} from './types'

/** The arrays and scalars that an expression names, besides `x`. */
export type Variables = Readonly<Record<string, Operand>>

/** An array that broadcasts with this one, or one value for all elements. */
export type Operand<U extends Elements = Elements> = DeviceArray<U> | number | bigint

/** Arguments that may have a context before them. Without one, an array lives in `defaultContext()`. */
type In<Args extends unknown[]> = [context: CLContext, ...Args] | Args

/** Positions in an array, on the device or on the host. */
type Indices<U extends Integers> = DeviceArray<U> | Integers | readonly number[]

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

  /** A copy of pixels, with the shape `[height, width, 4]`. */
  static fromImageData<D extends Elements>(
    ...args: In<[image: Pixels<D>]>
  ): DeviceArray<Extract<ElementsOf<D>, Elements>> {
    return make('fromImageData', making.fromImageData, args)
  }

  /** An array of zeros. */
  static zeros<C extends ArrayType>(...args: In<[type: C, shape: ShapeLike]>): DeviceArray<ArrayOf<C>> {
    return make('zeros', making.zeros, args)
  }

  /** An array with one value in every element. */
  static full<C extends ArrayType>(
    ...args: In<[type: C, shape: ShapeLike, value: number | bigint | boolean | Complex]>
  ): DeviceArray<ArrayOf<C>> {
    return make('full', making.full, args)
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
    return make('random', making.random, args)
  }

  /** The array in a `.npy` file, or in the bytes of one. */
  static async load<T extends Elements = Elements>(
    ...args: In<[source: FilePath | HostData]>
  ): Promise<DeviceArray<T>> {
    const [backend, [source]] = withBackend('load', 1, args)
    const contents = await making.readSource(source)
    return arrayFrom('load', making.fromNpy(backend, contents))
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
    return callAwaited(this, 'save', arguments, ANY_TYPE.upToOne, reading.save, path)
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
  pow<U extends Elements = T>(exponent: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>> {
    return call(this, 'pow', arguments, REAL.one, elementwise.pow, exponent)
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
    return call(this, 'sqrt', arguments, REAL.none, elementwise.builtIn)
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
    return call(this, 'exp', arguments, ANY_TYPE.none, elementwise.exp)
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
    return call(this, 'log', arguments, REAL.none, elementwise.builtIn)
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
    return call(this, 'sin', arguments, REAL.none, elementwise.builtIn)
  }

  /** The cosine of each element. */
  cos(): DeviceArray<RealOf<T>> {
    return call(this, 'cos', arguments, REAL.none, elementwise.builtIn)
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

  /** 1 where neither is 0, and otherwise 0. */
  and(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'and', arguments, REAL.one, elementwise.and, other)
  }

  /** 1 where at least one is not 0, and otherwise 0. */
  or(other: Operand): DeviceArray<BoolArray> {
    return call(this, 'or', arguments, REAL.one, elementwise.or, other)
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

  // Reductions: api/reductions.ts

  /** The sum of the elements. Integers are added in 64 bits, and floats in about twice their precision. */
  sum(): Promise<ElementOf<T>>
  /** The sums along an axis. */
  sum(options: ReduceOptions): DeviceArray<TotalOf<T>>
  sum(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'sum', arguments, ANY_TYPE.upToOne, reductions.sum, options)
  }

  /** The product of the elements. Only 64-bit integers wrap. */
  prod(): Promise<ElementOf<T>>
  /** The products along an axis. */
  prod(options: ReduceOptions): DeviceArray<TotalOf<T>>
  prod(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'prod', arguments, REAL.upToOne, reductions.prod, options)
  }

  /** The mean of the elements; NaN if there are none. */
  mean(): Promise<T extends Complex64Array | Complex128Array ? Complex : number>
  /** The means along an axis. */
  mean(options: ReduceOptions): DeviceArray<MeanOf<T>>
  mean(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'mean', arguments, ANY_TYPE.upToOne, reductions.mean, options)
  }

  /** The least element, as `Math.min` gives it. */
  min(): Promise<ElementOf<T>>
  /** The least elements along an axis. */
  min(options: ReduceOptions): DeviceArray<T>
  min(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'min', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** The greatest element, as `Math.max` gives it. */
  max(): Promise<ElementOf<T>>
  /** The greatest elements along an axis. */
  max(options: ReduceOptions): DeviceArray<T>
  max(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'max', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** The first flat index of what `min` gives. */
  argMin(): Promise<number>
  /** The first position of each least element along an axis. */
  argMin(options: ReduceOptions): DeviceArray<Uint32Array>
  argMin(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'argMin', arguments, REAL.upToOne, reductions.extremum, options)
  }

  /** The first flat index of what `max` gives. */
  argMax(): Promise<number>
  /** The first position of each greatest element along an axis. */
  argMax(options: ReduceOptions): DeviceArray<Uint32Array>
  argMax(options?: ReduceOptions): unknown {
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
  variance(options: ReduceOptions & SpreadOption): DeviceArray<MeanOf<T>>
  /** The mean of the squared distances from the mean. */
  variance(options?: SpreadOption): Promise<number>
  variance(options?: SpreadOption): unknown {
    return callFor(options)(this, 'variance', arguments, REAL.upToOne, reductions.spread, options)
  }

  /** The standard deviations along an axis. */
  std(options: ReduceOptions & SpreadOption): DeviceArray<MeanOf<T>>
  /** The square root of the variance. */
  std(options?: SpreadOption): Promise<number>
  std(options?: SpreadOption): unknown {
    return callFor(options)(this, 'std', arguments, REAL.upToOne, reductions.spread, options)
  }

  /** The value below which the share `q` of the elements lies, interpolated linearly. NaN if the array has a NaN. */
  quantile(q: number): Promise<number>
  /** The quantiles along an axis. */
  quantile(q: number, options: ReduceOptions): DeviceArray<MeanOf<T>>
  quantile(q: number, options?: ReduceOptions): unknown {
    return callFor(options)(this, 'quantile', arguments, REAL.upToTwo, reductions.quantile, q, options)
  }

  /** The same as `quantile(0.5)`. */
  median(): Promise<number>
  /** The medians along an axis. */
  median(options: ReduceOptions): DeviceArray<MeanOf<T>>
  median(options?: ReduceOptions): unknown {
    return callFor(options)(this, 'median', arguments, REAL.upToOne, reductions.median, options)
  }

  /** The sum of the products with `other`, which has the same length. Only 64-bit integers wrap. */
  dot<U extends Elements>(other: DeviceArray<U>): Promise<ElementOf<Promoted<T, U>>>
  /** The sums along an axis of the products with `other`, which is broadcast. */
  dot<U extends Elements>(other: DeviceArray<U>, options: ReduceOptions): DeviceArray<TotalOf<Promoted<T, U>>>
  dot(other: DeviceArray, options?: ReduceOptions): unknown {
    return callFor(options)(this, 'dot', arguments, REAL.upToTwo, reductions.dot, other, options)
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

  // Scanning, sorting, searching and counting: api/ordering.ts

  /** The running sums. `Bool` and integers of 8 and 16 bits give 32, and those wrap. */
  cumsum(options?: ScanOptions): DeviceArray<SummedAs<T>> {
    return call(this, 'cumsum', arguments, REAL.upToOne, ordering.cumsum, options)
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
    return call(this, 'gather', arguments, withIndices(ANY_TYPE.upToTwo), ordering.gather, indices, options)
  }

  /** A copy with `values` at the flat `indices`, or combined with what is there. By default the last value for an index wins. */
  scatter<U extends Integers>(
    indices: Indices<U>,
    values: Operand,
    options?: { combine?: 'min' | 'max' },
  ): DeviceArray<T>
  /** The same, where `values` may be added. `Bool` then gives an `Int32Array`. */
  scatter<U extends Integers>(
    indices: Indices<U>,
    values: Operand,
    options: { combine?: 'add' | 'min' | 'max' },
  ): DeviceArray<NumericOf<T>>
  scatter(indices: Indices<Integers>, values: Operand, options?: { combine?: string }): unknown {
    return call(this, 'scatter', arguments, withIndices(REAL.upToThree), ordering.scatter, indices, values, options)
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
  unique(): Promise<{ values: DeviceArray<T>; counts: DeviceArray<Uint32Array> }> {
    return callAwaited(this, 'unique', arguments, REAL.none, ordering.unique)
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
    return call(this, 'bincount', arguments, withIndices(REAL.upToOne), ordering.bincount, options)
  }

  /** How many elements fall in each of `bins` equal parts of [`min`, `max`]. Others, and NaN, are not counted. */
  histogram(options: HistogramOptions): DeviceArray<Uint32Array> {
    return call(this, 'histogram', arguments, REAL.upToOne, ordering.histogram, options)
  }

  // Products, transforms and convolution: api/linear.ts

  /**
   * The matrix product, by NumPy's rules for vectors and batches. `Bool` and integers of 8 and 16 bits give 32 bits,
   * and `Half` is summed as `float`.
   */
  matmul<U extends Elements>(other: DeviceArray<U>, options?: MatmulOptions): DeviceArray<SummedAs<Promoted<T, U>>> {
    return call(this, 'matmul', arguments, ANY_TYPE.upToTwo, linear.matmul, other, options)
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
   * The convolution with `kernel`, which has as many axes: 1 to 3. `Bool` and integers of 8 and 16 bits give 32 bits.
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
