// The public class: its facts, its static methods, and its memory. The other methods are in members/.

import { inspect } from 'node:util'
import {
  type ArrayOf,
  type ArrayType,
  type CLBuffer,
  CLContext,
  CLError,
  defaultContext,
  type ElementsOf,
  type FilePath,
  type HostData,
  scope,
} from '../../index'
import { bytesOf, checkOptions, mismatch, some, toPath } from '../core/checks'
import { storeOf } from '../core/store'
import { joinParts } from './complex'
import { reshape, viewOf } from './graph/defer'
import { copyOf, store, storedPart } from './graph/store'
import { Value, withTemporaries } from './graph/value'
import * as making from './making'
import { readNpy } from './npy'
import { refuseComplex, where } from './operations'
import { previewOf } from './preview'
import { concat } from './routines/arrange'
import { Engine } from './runtime/engine'
import { axesOf, axisOf, isSameShape, shapeOf, show } from './shape'
import type {
  AxisOption,
  Chosen,
  Complex,
  Complex64Array,
  ComplexOf,
  Elements,
  FromOptions,
  FunctionVariables,
  Nested,
  Pixels,
  PositionFunction,
  PrecisionOption,
  Promoted,
  RandomOptions,
  ShapeLike,
} from './types'
import { transposed } from './view'

/** The arrays and scalars that an expression names, besides `x`. */
export type Variables = Readonly<Record<string, Operand>>

/** An array that broadcasts with this one, or one value for all elements. */
export type Operand<U extends Elements = Elements> = DeviceArray<U> | number | bigint

/** Arguments that may have a context before them. Without one, an array lives in `defaultContext()`. */
type In<Args extends unknown[]> = [context: CLContext, ...Args] | Args

/** A method, in terms of values. Its arguments that are arrays come as their values, and a value that it gives goes out as an array. */
export interface Member {
  /** How many arguments it takes. More would be ignored, and so are an error. */
  least?: number
  most: number
  hint?: string
  /** Whether the array and its operands may be complex. */
  takesComplex?: boolean
  /** Whether it gives a promise for these arguments, and so reports every failure by rejecting. */
  isAwaited?(args: unknown[]): boolean
  run(name: string, self: Value, ...args: unknown[]): unknown
}
export type Members = Readonly<Record<string, Member>>

/** The same members, but such that they take complex arrays. */
export function takingComplex(members: Members): Members {
  return Object.fromEntries(Object.entries(members).map(([name, member]) => [name, { ...member, takesComplex: true }]))
}

/** JavaScript does not tell which operator was used, so the message has them all. */
const NOT_A_NUMBER =
  'A DeviceArray is not a number. Call a method in place of the operator: add, sub, mul, div, fmod, pow or neg for ' +
  'arithmetic; gt, ge, lt, le, eq or ne to compare; bitAnd, bitOr, bitXor, bitNot, shiftLeft or shiftRight for bits. ' +
  'For one element, await at(...)'

type Use = 'read' | 'write' | 'keep'

/** An array with a value that the running operation has made. */
export let arrayOf: <R extends Elements>(value: Value) => DeviceArray<R>
/** The value of an array that is not released. */
let liveValue: (method: string, array: DeviceArray) => Value

/** The value of another array, or else the argument as it is. */
export function operandOf(method: string, engine: Engine, given: unknown): unknown {
  if (!(given instanceof DeviceArray)) return given
  const value = liveValue(method, given)
  if (value.engine === engine) return value
  throw new TypeError(`${method} needs arrays of one context, but these are of two; copy one through toArray and from`)
}

/** The compiler for JavaScript functions, which only those who use one should wait for. */
export const scripts = (): typeof import('./functions') => require('./functions')

function checkCount(method: string, { least = 0, most, hint }: Omit<Member, 'run'>, args: unknown[]): void {
  if (args.length >= least && (args.length <= most || args.slice(most).every((arg) => arg === undefined))) return
  const count = `${least < most ? 'at most ' : ''}${most} argument${most === 1 ? '' : 's'}`
  throw new TypeError(`${method} takes ${count}, got ${args.length}${hint ? `; ${hint}` : ''}`)
}

/** Without the index and the list that `map` and its kin pass to a callback. */
function ownArguments(args: unknown[]): unknown[] {
  const [item, index, list] = args as [unknown, number, unknown]
  return args.length === 3 && Array.isArray(list) && typeof index === 'number' && list[index] === item ? [item] : args
}

/** The engine of a static method's context, and its other arguments. */
function withEngine(method: string, most: number, given: unknown[]): [Engine, unknown[]] {
  const hasContext = given[0] instanceof CLContext || (given[0] === undefined && given.length > 1)
  const args = hasContext ? given.slice(1) : ownArguments(given)
  checkCount(method, { most }, args)
  return [Engine.of(method, (hasContext && given[0]) || defaultContext()), args]
}

function make<R extends Elements>(
  method: string,
  maker: (engine: Engine, ...args: never[]) => Value,
  given: unknown[],
): DeviceArray<R> {
  const [engine, args] = withEngine(method, maker.length - 1, given)
  return withTemporaries(() => arrayOf(maker(engine, ...(args as never[]))))
}

/** The arrays of `concat` or `stack`, and the axis among `addedAxes` more than they have. */
function partsOf(method: string, given: unknown[], addedAxes: number): [Value[], number] {
  checkCount(method, { most: 2 }, given)
  const [arrays, options] = given
  const list = Array.isArray(arrays) ? some(method, arrays) : []
  if (list.length === 0 || !list.every((item) => item instanceof DeviceArray))
    throw mismatch(method, 'a list of one or more DeviceArrays', arrays)
  const { engine, shape } = liveValue(method, list[0] as DeviceArray)
  const { axis = 0 } = checkOptions(method, options as AxisOption, ['axis'])
  return [
    list.map((array) => operandOf(method, engine, array) as Value),
    axisOf(method, axis, shape.length + addedAxes),
  ]
}

/**
 * An array with a shape that lives on a device. Operations give new arrays at once; only results for the host are
 * awaited.
 */
export class DeviceArray<T extends Elements = Elements> {
  /** The context that it lives in. Its work goes to `context.queue`. */
  readonly context: CLContext
  /** How many elements it has. */
  readonly length: number
  /** Its element type: the constructor of a typed array, or `Bool`, `Half`, `Complex64` or `Complex128`. */
  readonly arrayType: ArrayType<T>
  readonly #shape: readonly number[]
  #value: Value | undefined

  private constructor(value: Value) {
    if (!(value instanceof Value))
      throw new TypeError('A DeviceArray is made by DeviceArray.from, zeros, range, random or wrap')
    this.#value = value.retain()
    this.#shape = value.shape
    this.context = value.engine.context
    this.length = value.length
    this.arrayType = value.type.array as ArrayType<T>
    scope.adopt(this)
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
  static from(...args: unknown[]): DeviceArray {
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

  /** The numbers from 0 up to its length, as `type` stores them. */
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
    const maker = (
      engine: Engine,
      type: unknown,
      shape: unknown,
      fn: unknown,
      variables: unknown,
      options: unknown,
    ) => {
      if (typeof fn !== 'function') throw mismatch('generate', 'a function after the shape', fn)
      const { precision } = checkOptions('generate', options as PrecisionOption, ['precision'])
      const unwrap = (given: unknown): unknown => operandOf('generate', engine, given)
      const callback = { method: 'generate', fn: fn as never, variables, unwrap, precision }
      return scripts().generate(callback, engine, making.typeOf('generate', engine, type), shapeOf('generate', shape))
    }
    return make('generate', maker, args)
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
  static random(...args: unknown[]): DeviceArray {
    return make('random', making.random, args)
  }

  /** The array in a `.npy` file, or in the bytes of one. */
  static async load<T extends Elements = Elements>(
    ...args: In<[source: FilePath | HostData]>
  ): Promise<DeviceArray<T>> {
    const [engine, [source]] = withEngine('load', 1, args)
    const isPath = typeof source === 'string' || Object(source).href !== undefined
    const contents = await readNpy(isPath ? toPath('load', source) : bytesOf('load, if not given a path,', source))
    return withTemporaries(() => arrayOf(making.fromNpy(engine, contents)))
  }

  /** An array over a buffer's own memory. The buffer stays yours to release. */
  // A number is the index that `buffers.map(DeviceArray.wrap)` passes.
  static wrap<T extends Elements>(buffer: CLBuffer<T>, options?: Pick<FromOptions, 'shape'> | number): DeviceArray<T> {
    const array = withTemporaries(
      () => new DeviceArray<T>(making.wrap(buffer, typeof options === 'number' ? undefined : options)),
    )
    // A scope keeps what it finds in the properties of its result.
    return Object.assign(array, { wrapped: buffer })
  }

  /** The arrays one after another along an axis that they have; by default the first. */
  static concat<T extends Elements>(
    ...args: [arrays: readonly DeviceArray<T>[], options?: AxisOption]
  ): DeviceArray<T> {
    return withTemporaries(() => arrayOf(concat('concat', ...partsOf('concat', args, 0))))
  }

  /** Arrays of one shape, one after another along a new axis; by default the first. */
  static stack<T extends Elements>(...args: [arrays: readonly DeviceArray<T>[], options?: AxisOption]): DeviceArray<T> {
    const [parts, axis] = partsOf('stack', args, 1)
    const [{ shape }] = parts as [Value]
    const odd = parts.find((part) => !isSameShape(part.shape, shape))
    if (odd) throw new RangeError(`stack needs arrays of one shape, got ${show(shape)} and ${show(odd.shape)}`)
    return withTemporaries(() =>
      arrayOf(
        concat(
          'stack',
          parts.map((part) => reshape(part, shape.toSpliced(axis, 0, 1))),
          axis,
        ),
      ),
    )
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
  static where(...args: unknown[]): DeviceArray {
    checkCount('where', { least: 3, most: 3 }, args)
    if (!(args[0] instanceof DeviceArray)) throw mismatch('where: the mask', 'a DeviceArray', args[0])
    const mask = liveValue('where', args[0])
    return withTemporaries(() =>
      arrayOf(where(mask, operandOf('where', mask.engine, args[1]), operandOf('where', mask.engine, args[2]))),
    )
  }

  /** The complex numbers with these real and imaginary parts, which broadcast. */
  static complex<A extends Elements, B extends Elements = A>(
    re: DeviceArray<A>,
    im: Operand<B>,
  ): DeviceArray<ComplexOf<Promoted<A, B>>>
  /** The same, with one real part for all. */
  static complex<B extends Elements>(re: number, im: DeviceArray<B>): DeviceArray<ComplexOf<B>>
  static complex(...args: unknown[]): DeviceArray {
    checkCount('complex', { least: 2, most: 2 }, args)
    const array = args.find((given) => given instanceof DeviceArray)
    if (!array) throw mismatch('complex', 'a DeviceArray for at least one part', args[0])
    const { engine } = liveValue('complex', array)
    const [re, im] = args.map((given) => operandOf('complex', engine, given))
    return withTemporaries(() => arrayOf(joinParts(re, im)))
  }

  /** Frees the memory that the context keeps from released arrays. */
  static emptyPool(context: CLContext = defaultContext()): void {
    Engine.of('emptyPool', context).pool.empty()
  }

  /** The size of each axis. Its elements lie in row-major order. */
  get shape(): readonly number[] {
    return Object.freeze(this.#shape)
  }

  /** How many axes it has, from 0 to 8. */
  get ndim(): number {
    return this.#shape.length
  }

  /** The same as `transpose()`. */
  get T(): DeviceArray<T> {
    const value = this.#live('T')
    return withTemporaries(() => arrayOf(viewOf(value, transposed(value.shape, axesOf(value.shape).reverse()))))
  }

  /** Its memory, valid until it is released. This blocks for the builds that it needs. */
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

  #live(method: string): Value {
    const value = this.#value
    if (!value || value.isLost) {
      throw new CLError(`${method}: the DeviceArray${value ? "'s buffer" : ''} is released`, 'ERR_CL_RELEASED')
    }
    value.engine.check(method)
    return value
  }

  /** Its memory for a kernel or for the user, who may `'write'` it now or `'keep'` it to write at any time. */
  #lend(use: Use): CLBuffer {
    let value = this.#live('buffer')
    if (value.isExposed) return value.lend()
    const { engine } = value
    const part = storedPart(value)
    engine.blocking(() => {
      if (use === 'read' && part?.source.length === value.length) value = part.source
      else if (use === 'read' || !value.isShared) store(value)
      else {
        // Views, and operations that have not run yet, keep the old memory.
        const own = withTemporaries(() => copyOf(value).retain())
        value.release()
        this.#value = value = own
      }
    })
    if (value.fault?.error instanceof CLError) throw value.fault.error
    const buffer = value.lend()
    engine.handOver(buffer)
    if (use === 'keep') {
      value.expose()
      // A scope that keeps the buffer then keeps this array too.
      storeOf(buffer).owner = this
    }
    return buffer
  }

  static {
    // A result cannot wait if it reads memory that may be written without our knowing.
    arrayOf = (value) => new DeviceArray(value.isExposed ? copyOf(value) : value)
    liveValue = (method, array) => array.#live(method)
    // biome-ignore lint/complexity/noThisInStatic: tsc turns the class's name into an alias that is not yet set here.
    const { prototype } = this
    define(prototype, Symbol.for('opencl-napi.buffer'), function (this: DeviceArray, use: Use) {
      return this.#lend(use)
    })
    define(prototype, Symbol.toPrimitive, function (this: DeviceArray, hint: string) {
      if (hint === 'string') return this.toString()
      throw new TypeError(NOT_A_NUMBER)
    })
    define(prototype, inspect.custom, function (this: DeviceArray, depth: number) {
      if (!(#value in this)) return 'DeviceArray.prototype'
      const head = `DeviceArray<${this.arrayType.name}>(${this.#shape.join(', ')})`
      if (this.released || this.#value?.isLost) return `${head} released`
      return depth < 0 ? head : `${head} ${withTemporaries(() => previewOf(this.#live('inspect')))}`
    })
  }
}

function define(prototype: object, key: string | symbol, value: unknown): void {
  Object.defineProperty(prototype, key, { value, writable: true, configurable: true })
}

function callMember(array: DeviceArray, name: string, member: Member, args: unknown[]): unknown {
  const self = liveValue(name, array)
  checkCount(name, member, args)
  const operands = args.map((given) => operandOf(name, self.engine, given))
  if (!member.takesComplex) {
    refuseComplex(name, self)
    for (const operand of operands) refuseComplex(name, operand)
  }
  return withTemporaries(() => {
    const result = member.run.call(array, name, self, ...operands)
    return result instanceof Value ? arrayOf(result) : result
  })
}

/** Makes methods of `members`. index.ts does that once, for all the files in members/. */
export function defineMembers(members: Members): void {
  for (const [name, member] of Object.entries(members)) {
    const method = function (this: DeviceArray, ...args: unknown[]): unknown {
      if (!member.isAwaited?.(args)) return callMember(this, name, member, args)
      // An async function would do the same, at the price of one more promise to wait for.
      try {
        return Promise.resolve(callMember(this, name, member, args))
      } catch (error) {
        return Promise.reject(error)
      }
    }
    define(DeviceArray.prototype, name, Object.defineProperty(method, 'name', { value: name }))
  }
}
