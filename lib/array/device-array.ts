// The public class. It checks arguments and owns a value; the work is in the files beside it.

import { inspect } from 'node:util'
import { type ArrayOf, type ArrayType, CLBuffer, type CLContext, CLError, type ElementsOf, scope } from '../../index'
import {
  DOUBLE,
  type ElementType,
  FLOAT,
  promote,
  typeOfConstructor,
  typeOfData,
  UINT,
} from '../compiler/element-types'
import { convert } from '../compiler/operators'
import { checkOptions, flag, mismatch, whole } from '../core/checks'
import { addition, apply, cast, express, monoidOf, products, variablesOf } from './elementwise'
import { defer, store } from './graph/evaluate'
import { consume, Value } from './graph/value'
import { METHODS, type Method } from './methods'
import { gather } from './routines/gather'
import { histogram } from './routines/histogram'
import { random } from './routines/random'
import { argExtremum, extremum, mean, sum } from './routines/reduce'
import { filter, fold, scan } from './routines/scan'
import { argSort, sort } from './routines/sort'
import { copy, download, upload, uploadIndices } from './routines/transfer'
import { Engine, MAX_LENGTH } from './runtime/engine'
import type { ElementOf, Elements, HistogramOptions, Promoted, RandomOptions, RealOf, ScanOptions } from './types'

/** The arrays and scalars that an expression names, besides `x`. */
export type Variables = Readonly<Record<string, Operand>>

type TypesIn<V> = V extends { readonly arrayType: ArrayType<infer U extends Elements> } ? U : never
type Integers = Exclude<Elements, Float32Array | Float64Array>

function checkSize(method: string, engine: Engine, type: ElementType, given: unknown): number {
  const length = whole(`${method}: the length`, given)
  engine.checkType(method, type)
  if (length <= MAX_LENGTH) return length
  throw new RangeError(`${method}: a DeviceArray has at most ${MAX_LENGTH} elements, got ${length}`)
}

/** The checked arguments of a method that makes an array from nothing. */
function blank(method: string, context: unknown, given: unknown, length: unknown): [Engine, ElementType, number] {
  const [engine, type] = [Engine.of(method, context), typeOfConstructor(`${method}: the type`, given)]
  return [engine, type, checkSize(method, engine, type, length)]
}

function positionOf(name: string, given: unknown, length: number): number {
  if (typeof given !== 'number') throw mismatch(`slice: ${name}`, 'a number', given)
  if (!Number.isInteger(given)) throw new RangeError(`slice: ${name} needs a whole number, got ${given}`)
  return given < 0 ? Math.max(length + given, 0) : Math.min(given, length)
}

function isExclusive(method: string, options: ScanOptions | undefined): boolean {
  return flag(`${method}: exclusive`, checkOptions(method, options, ['exclusive']).exclusive, false)
}

/** An array of the same length, or one value for all elements. */
export type Operand<U extends Elements = Elements> = DeviceArray<U> | number | bigint

/** The element-wise methods of a `DeviceArray`. Each gives a new array, and is fused with its neighbours. */
export interface ElementwiseMethods<T extends Elements> {
  /** The sums. Integers wrap. */
  add<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The differences. Integers wrap. */
  sub<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The products. Integers wrap. */
  mul<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The quotients. Those of integers are truncated, and 0 for a divisor of 0. */
  div<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The remainders, with the sign of this array, as `%` gives them. */
  fmod<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The lesser of each pair, or the one that is not NaN. */
  fmin<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** The greater of each pair, or the one that is not NaN. */
  fmax<U extends Elements = T>(other: Operand<U>): DeviceArray<Promoted<T, U>>
  /** Each element, brought into a range. NaN stays NaN. */
  clamp<U extends Elements = T>(min: Operand<U>, max: Operand<U>): DeviceArray<Promoted<T, U>>
  /** Each element to a power. */
  pow<U extends Elements = T>(exponent: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** The angle of each point, whose y is in this array. */
  atan2<U extends Elements = T>(x: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** The length of each vector of two, without overflow in between. */
  hypot<U extends Elements = T>(other: Operand<U>): DeviceArray<RealOf<Promoted<T, U>>>
  /** Each element, negated. */
  neg(): DeviceArray<T>
  /** The absolute value of each element. */
  abs(): DeviceArray<T>
  /** OpenCL's name for `abs`. */
  fabs(): DeviceArray<T>
  /** The sign of each element, as `Math.sign` gives it. */
  sign(): DeviceArray<T>
  /** Each element, rounded down. */
  floor(): DeviceArray<T>
  /** Each element, rounded up. */
  ceil(): DeviceArray<T>
  /** Each element, rounded toward 0. */
  trunc(): DeviceArray<T>
  /** Each element, rounded with halves away from 0. */
  round(): DeviceArray<T>
  /** Each element, rounded with halves to even. */
  rint(): DeviceArray<T>
  /** The square root of each element. */
  sqrt(): DeviceArray<RealOf<T>>
  /** The reciprocal of the square root of each element. */
  rsqrt(): DeviceArray<RealOf<T>>
  /** The cube root of each element. */
  cbrt(): DeviceArray<RealOf<T>>
  /** e to the power of each element. */
  exp(): DeviceArray<RealOf<T>>
  /** 2 to the power of each element. */
  exp2(): DeviceArray<RealOf<T>>
  /** 10 to the power of each element. */
  exp10(): DeviceArray<RealOf<T>>
  /** `exp(x) - 1`, accurate near 0, of each element. */
  expm1(): DeviceArray<RealOf<T>>
  /** The natural logarithm of each element. */
  log(): DeviceArray<RealOf<T>>
  /** The base-2 logarithm of each element. */
  log2(): DeviceArray<RealOf<T>>
  /** The base-10 logarithm of each element. */
  log10(): DeviceArray<RealOf<T>>
  /** `log(1 + x)`, accurate near 0, of each element. */
  log1p(): DeviceArray<RealOf<T>>
  /** The sine of each element. */
  sin(): DeviceArray<RealOf<T>>
  /** The cosine of each element. */
  cos(): DeviceArray<RealOf<T>>
  /** The tangent of each element. */
  tan(): DeviceArray<RealOf<T>>
  /** The arc sine of each element. */
  asin(): DeviceArray<RealOf<T>>
  /** The arc cosine of each element. */
  acos(): DeviceArray<RealOf<T>>
  /** The arc tangent of each element. */
  atan(): DeviceArray<RealOf<T>>
  /** The hyperbolic sine of each element. */
  sinh(): DeviceArray<RealOf<T>>
  /** The hyperbolic cosine of each element. */
  cosh(): DeviceArray<RealOf<T>>
  /** The hyperbolic tangent of each element. */
  tanh(): DeviceArray<RealOf<T>>
  /** The inverse hyperbolic sine of each element. */
  asinh(): DeviceArray<RealOf<T>>
  /** The inverse hyperbolic cosine of each element. */
  acosh(): DeviceArray<RealOf<T>>
  /** The inverse hyperbolic tangent of each element. */
  atanh(): DeviceArray<RealOf<T>>
  /** The error function of each element. */
  erf(): DeviceArray<RealOf<T>>
  /** The complementary error function of each element. */
  erfc(): DeviceArray<RealOf<T>>
}

export interface DeviceArray<T extends Elements = Elements> extends ElementwiseMethods<T> {}

/** A typed array that lives on a device. Operations give new arrays at once; only results for the host are awaited. */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the static block defines every method of the interface.
export class DeviceArray<T extends Elements = Elements> {
  /** The context that it lives in. Its work goes to `context.queue`. */
  readonly context: CLContext
  /** How many elements it has. */
  readonly length: number
  /** The constructor of the arrays that `toArray` gives. */
  readonly arrayType: ArrayType<T>
  #value: Value | undefined

  private constructor(value: Value) {
    if (!(value instanceof Value)) {
      throw new TypeError('A DeviceArray is made by DeviceArray.from, zeros, range, random or wrap')
    }
    this.#value = value
    this.context = value.engine.context
    this.length = value.length
    this.arrayType = value.type.array as ArrayType<T>
    scope.adopt(this)
  }

  /** A copy of `data`, as it is at the call. */
  static from<D extends Elements>(context: CLContext, data: D): DeviceArray<Extract<ElementsOf<D>, Elements>> {
    const [engine, type] = [Engine.of('from', context), typeOfData('from: the data', data)]
    checkSize('from', engine, type, data.length)
    return new DeviceArray(upload(engine, type, data))
  }

  /** An array of zeros. */
  static zeros<C extends ArrayType<Elements>>(context: CLContext, type: C, length: number): DeviceArray<ArrayOf<C>> {
    const zero = new Uint32Array(4)
    return new DeviceArray(Value.produce(...blank('zeros', context, type, length), (block) => block.fill(zero)))
  }

  /** The numbers from 0 to `length - 1`, as `type` stores them. */
  static range<C extends ArrayType<Elements>>(context: CLContext, type: C, length: number): DeviceArray<ArrayOf<C>> {
    const [engine, element] = blank('range', context, type, length)
    const { code } = convert({ code: 'i', type: UINT }, element)
    return new DeviceArray(defer({ engine, length }, element, { code, inputs: [] }))
  }

  /** Random numbers from Philox4x32-10. A seed gives the same uniform values on every device. */
  static random<C extends ArrayType<Elements>>(
    context: CLContext,
    type: C,
    length: number,
    options?: RandomOptions,
  ): DeviceArray<ArrayOf<C>> {
    return new DeviceArray(random(...blank('random', context, type, length), options))
  }

  /** An array over a buffer's own memory. The buffer stays yours to release. */
  static wrap<T extends Elements>(buffer: CLBuffer<T>): DeviceArray<T> {
    if (!(buffer instanceof CLBuffer)) throw mismatch('wrap', 'a CLBuffer', buffer)
    if (buffer.flags.includes('write-only')) throw new TypeError('wrap needs a buffer that kernels may read')
    const [engine, type] = blank('wrap', buffer.context, buffer.arrayType, buffer.length)
    // A scope keeps what it finds in the properties of its result.
    return Object.assign(new DeviceArray<T>(Value.borrowing(engine, type, buffer)), { wrapped: buffer })
  }

  /** Frees the memory that the context keeps from released arrays. */
  static emptyPool(context: CLContext): void {
    Engine.of('emptyPool', context).pool.empty()
  }

  /** Its memory, valid until it is released. From then on, operations on this array run at their call. */
  get buffer(): CLBuffer<T> {
    if (this.length === 0) throw new RangeError('buffer: the array is empty, and OpenCL has no empty buffers')
    return this.#lend('keep') as CLBuffer<T>
  }

  /** Whether it has been released. */
  get released(): boolean {
    return !this.#value || this.context.released
  }

  /** Gives its memory back to the pool. Arrays that were made from it keep their values. Twice is harmless. */
  release(): void {
    this.#value?.release()
    this.#value = undefined
  }

  /** The same as `release()`, for `using`. */
  [Symbol.dispose](): void {
    this.release()
  }

  /** Its elements, in a new typed array. */
  async toArray(): Promise<T> {
    return download(this.#live('toArray')) as Promise<T>
  }

  /** A copy of the elements from `start` up to `end`, which count as in `TypedArray.prototype.slice`. */
  slice(start = 0, end: number = this.length): DeviceArray<T> {
    const value = this.#live('slice')
    const [first, last] = [positionOf('start', start, value.length), positionOf('end', end, value.length)]
    return new DeviceArray(copy(value, store(value), first, Math.max(last - first, 0)))
  }

  /** Its elements, converted as a typed array of `type` would store them. */
  astype<C extends ArrayType<Elements>>(type: C): DeviceArray<ArrayOf<C>> {
    return DeviceArray.#ofNow(cast('astype', this.#live('astype'), typeOfConstructor('astype', type)))
  }

  /** An OpenCL C expression of each element `x`, and of `variables`: `map('sin(x) * k + y', { k: 2, y })`. */
  map<V extends Variables = Record<never, never>>(
    expression: string,
    variables?: V,
  ): DeviceArray<Promoted<T, TypesIn<V[keyof V]>>> {
    return DeviceArray.#ofNow(this.#express('map', expression, variables))
  }

  /** The sum of its elements. Integers are added in 64 bits, and floats in about twice their precision. */
  async sum(): Promise<ElementOf<T>> {
    const value = this.#live('sum')
    return DeviceArray.#total(sum(value), value.type)
  }

  /** The mean of its elements; NaN if there are none. */
  async mean(): Promise<number> {
    return mean(this.#live('mean'))
  }

  /** Its least element, as `Math.min` gives it. */
  async min(): Promise<ElementOf<T>> {
    return extremum(this.#filled('min'), 'min') as Promise<ElementOf<T>>
  }

  /** Its greatest element, as `Math.max` gives it. */
  async max(): Promise<ElementOf<T>> {
    return extremum(this.#filled('max'), 'max') as Promise<ElementOf<T>>
  }

  /** The first index of what `min` gives. */
  async argMin(): Promise<number> {
    return argExtremum(this.#filled('argMin'), 'argMin')
  }

  /** The first index of what `max` gives. */
  async argMax(): Promise<number> {
    return argExtremum(this.#filled('argMax'), 'argMax')
  }

  /** The sum of its products with `other`. Integers are multiplied in 64 bits. */
  async dot<U extends Elements>(other: DeviceArray<U>): Promise<ElementOf<Promoted<T, U>>> {
    const [value, second] = [this.#live('dot'), this.#operand('dot', other)]
    if (!(second instanceof Value)) throw mismatch('dot', 'a DeviceArray', other)
    value.wasComputed = second.wasComputed = true
    const type = promote('dot', [value.type, second.type])
    return DeviceArray.#total(consume(products(value, second), sum), type)
  }

  /** Its elements, combined in order by an associative expression of `a` and `b`: `reduce('a ^ b', 0)`. */
  async reduce(expression: string, identity: number | bigint): Promise<ElementOf<T>> {
    const value = this.#live('reduce')
    return fold(value, monoidOf('reduce', value, expression, identity)) as Promise<ElementOf<T>>
  }

  /** The running sums, in its own type. Integers wrap. */
  cumsum(options?: ScanOptions): DeviceArray<T> {
    const [value, exclusive] = [this.#live('cumsum'), isExclusive('cumsum', options)]
    const { type, engine } = value
    if (type !== FLOAT || !engine.hasDouble) return new DeviceArray(scan(value, addition(type), exclusive))
    const wide = cast('cumsum', value, DOUBLE)
    value.wasComputed = true
    return new DeviceArray(consume(wide, () => scan(wide, addition(DOUBLE), exclusive, type)))
  }

  /** The running results of an associative expression of `a` and `b`: `scan('max(a, b)', -Infinity)`. */
  scan(expression: string, identity: number | bigint, options?: ScanOptions): DeviceArray<T> {
    const value = this.#live('scan')
    return new DeviceArray(scan(value, monoidOf('scan', value, expression, identity), isExclusive('scan', options)))
  }

  /** Its elements in the order of `TypedArray.prototype.sort`: -0 before 0, and NaN last. */
  toSorted(): DeviceArray<T>
  toSorted(...rest: unknown[]): DeviceArray<T> {
    return new DeviceArray(sort(this.#alone('toSorted', rest)))
  }

  /** The indices that would sort it. Equal elements keep their order. */
  argSort(): DeviceArray<Uint32Array>
  argSort(...rest: unknown[]): DeviceArray<Uint32Array> {
    return new DeviceArray(argSort(this.#alone('argSort', rest)))
  }

  /** The elements at `indices`. One out of range in a `DeviceArray` rejects whatever is awaited of the result. */
  gather<U extends Integers>(indices: DeviceArray<U> | Integers | readonly number[]): DeviceArray<T> {
    const [value, given] = [this.#live('gather'), this.#operand('gather', indices)]
    if (!(given instanceof Value))
      return new DeviceArray(consume(uploadIndices(value, given), (it) => gather(value, it)))
    if (given.type.kind === 'float') throw new TypeError(`gather needs integer indices, got ${given.type.array.name}`)
    return new DeviceArray(gather(value, given))
  }

  /** The elements `x` for which an expression is true, in their order: `filter('x > k', { k })`. */
  async filter(expression: string, variables?: Variables): Promise<DeviceArray<T>> {
    const flags = this.#express('filter', expression, variables)
    return new DeviceArray(await consume(flags, () => filter(this.#live('filter'), flags)))
  }

  /** How many elements fall in each of `bins` equal parts of [`min`, `max`]. Others, and NaN, are not counted. */
  histogram(options: HistogramOptions): DeviceArray<Uint32Array> {
    return new DeviceArray(histogram(this.#live('histogram'), options))
  }

  #live(method: string): Value {
    const value = this.#value
    if (!value || value.isLost) {
      throw new CLError(`${method}: the DeviceArray${value ? "'s buffer" : ''} is released`, 'ERR_CL_RELEASED')
    }
    value.engine.check(method)
    return value
  }

  #filled(method: string): Value {
    const value = this.#live(method)
    if (value.length === 0) throw new RangeError(`${method} needs at least one element, but the array is empty`)
    return value
  }

  /** A comparator that was ignored would give a wrong order without a word. */
  #alone(method: string, rest: unknown[]): Value {
    if (rest[0] !== undefined) throw new TypeError(`${method} takes no arguments: the order is always ascending`)
    return this.#live(method)
  }

  /** The value of another array, or else the argument as it is. */
  #operand(method: string, given: unknown): unknown {
    if (!(given instanceof DeviceArray)) return given
    const value = given.#live(method)
    if (given.context === this.context) return value
    throw new TypeError(
      `${method} needs arrays of one context, but these are of two; copy one through toArray and from`,
    )
  }

  #express(method: 'map' | 'filter', expression: unknown, variables: unknown): Value {
    if (variables instanceof DeviceArray) throw new TypeError(`${method}: variables need names, as in { y }`)
    const named = variablesOf(method, variables).map(([name, it]): [string, unknown] => [
      name,
      this.#operand(method, it),
    ])
    return express(method, this.#live(method), expression, named)
  }

  /** Its memory for a kernel or for the user, who may `'write'` it now or `'keep'` it to write at any time. */
  #lend(use: 'read' | 'write' | 'keep'): CLBuffer {
    let value = this.#live('buffer')
    const memory = store(value)
    if (use !== 'read' && value.isShared && !value.isExposed) {
      // Operations that have not run yet keep the old memory.
      const own = copy(value, memory, 0, value.length)
      value.release()
      this.#value = value = own
    }
    value.isExposed ||= use === 'keep'
    return value.view()
  }

  /** An element-wise result. It cannot wait if it reads memory that may be written without our knowing. */
  static #ofNow<R extends Elements>(value: Value): DeviceArray<R> {
    try {
      if (value.operation?.inputs.some((input) => input instanceof Value && input.isExposed)) store(value)
    } catch (error) {
      value.release()
      throw error
    }
    return new DeviceArray(value)
  }

  static async #total<R>(total: Promise<number | bigint>, type: ElementType): Promise<R> {
    return (type.bytes === 8 ? await total : Number(await total)) as R
  }

  static {
    const define = (key: string | symbol, value: unknown): void => {
      // biome-ignore lint/complexity/noThisInStatic: tsc turns the class's name into an alias that is not yet set here.
      Object.defineProperty(this.prototype, key, { value, writable: true, configurable: true })
    }
    const methods: Record<keyof ElementwiseMethods<Elements>, Method> = METHODS
    for (const [name, { operands, write, isReal }] of Object.entries(methods)) {
      const method = function (this: DeviceArray, ...args: unknown[]): DeviceArray {
        const value = this.#live(name)
        if (args.length !== operands) {
          throw new TypeError(`${name} takes ${operands} argument${operands === 1 ? '' : 's'}, got ${args.length}`)
        }
        const inputs = args.map((it) => this.#operand(name, it))
        return DeviceArray.#ofNow(apply(name, value, inputs, write, isReal))
      }
      define(name, Object.defineProperty(method, 'name', { value: name }))
    }
    define(Symbol.for('opencl-napi.buffer'), function (this: DeviceArray, use: 'read' | 'write' | 'keep') {
      return this.#lend(use)
    })
    define(inspect.custom, function (this: DeviceArray) {
      return `DeviceArray<${this.arrayType.name}>(${this.length})${this.released ? ' released' : ''}`
    })
  }
}
