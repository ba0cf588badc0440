// The hold that an array has on its value: lifetime, memory and printing. `DeviceArray` extends this class with the
// operations. The two are apart so that the functions in this folder can recognize arrays without importing their caller.

import { type ArrayType, type CLBuffer, type CLContext, CLError, scope } from '../../../index'
import { storeOf } from '../../core/extension'
import { copyOf, store, storedPart } from '../graph/store'
import { Value, withTemporaries } from '../graph/value'
import { previewOf } from '../preview'
import type { Engine } from '../runtime/engine'
import type { Elements } from '../types'

/** The method by which a kernel asks an argument for its buffer. */
const LEND = Symbol.for('opencl-napi.buffer')
/** Node's `inspect.custom`. Importing it would make the typings depend on `@types/node`. */
const INSPECT = Symbol.for('nodejs.util.inspect.custom')

/** JavaScript does not tell which operator was used, so the message has them all. */
const NOT_A_NUMBER =
  'A DeviceArray is not a number. Call a method in place of the operator: add, sub, mul, div, fmod, pow or neg for ' +
  'arithmetic; gt, ge, lt, le, eq or ne to compare; bitAnd, bitOr, bitXor, bitNot, shiftLeft or shiftRight for bits. ' +
  'For one element, await at(...)'

/** What the borrower of an array's memory does: `'read'` it, `'write'` it now, or `'keep'` it to write at any time. */
type Use = 'read' | 'write' | 'keep'

/** The value of an array. Throws if the array or its context is released. */
export let liveValue: (method: string, array: ArrayHandle) => Value

export abstract class ArrayHandle<T extends Elements = Elements> {
  /** The context that the array lives in. The array's work goes to `context.queue`. */
  readonly context: CLContext
  /** The number of elements. */
  readonly length: number
  /** The element type: the constructor of a typed array, or `Bool`, `Half`, `Complex64` or `Complex128`. */
  readonly arrayType: ArrayType<T>
  readonly #shape: readonly number[]
  #value: Value | undefined

  protected constructor(value: Value) {
    if (!(value instanceof Value))
      throw new TypeError('A DeviceArray is made by DeviceArray.from, zeros, range, random or wrap')
    this.#value = value.retain()
    this.#shape = value.shape
    this.context = value.engine.context
    this.length = value.length
    this.arrayType = value.type.array as ArrayType<T>
    scope.adopt(this)
  }

  /** The size of each axis. The elements lie in row-major order. */
  get shape(): readonly number[] {
    return Object.freeze(this.#shape)
  }

  /** The number of axes, from 0 to 8. */
  get ndim(): number {
    return this.#shape.length
  }

  /** The array's memory, valid until the array is released. This blocks for the builds that the array needs. */
  get buffer(): CLBuffer<T> {
    if (this.length === 0) throw new RangeError('buffer: the array is empty, and OpenCL has no empty buffers')
    return this[LEND]('keep') as CLBuffer<T>
  }

  /** Whether the array has been released. */
  get released(): boolean {
    return !this.#value || this.context.released
  }

  /** Gives the array's memory back to the pool. Arrays that were made from it keep their values. Twice is harmless. */
  release(): void {
    this.#value?.release()
    this.#value = undefined
  }

  /** The same as `release()`, for `using`. */
  [Symbol.dispose](): void {
    this.release()
  }

  protected [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString()
    throw new TypeError(NOT_A_NUMBER)
  }

  protected [INSPECT](depth: number): string {
    if (!(#value in this)) return 'DeviceArray.prototype'
    const head = `DeviceArray<${this.arrayType.name}>(${this.#shape.join(', ')})`
    if (this.released || this.#value?.isLost) return `${head} released`
    return depth < 0 ? head : `${head} ${withTemporaries(() => previewOf(this.#live('inspect')))}`
  }

  /** The array's memory, for a kernel or for the user. */
  protected [LEND](use: Use): CLBuffer {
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

  #live(method: string): Value {
    const value = this.#value
    if (!value || value.isLost) {
      throw new CLError(`${method}: the DeviceArray${value ? "'s buffer" : ''} is released`, 'ERR_CL_RELEASED')
    }
    value.engine.check(method)
    return value
  }

  static {
    liveValue = (method, array) => array.#live(method)
  }
}

/** The value of an array that lives on `engine`. Any other argument is returned as it is. */
export function operandOf(method: string, engine: Engine, given: unknown): unknown {
  if (!(given instanceof ArrayHandle)) return given
  const value = liveValue(method, given)
  if (value.engine === engine) return value
  throw new TypeError(`${method} needs arrays of one context, but these are of two; copy one through toArray and from`)
}

let construct: (value: Value) => ArrayHandle

/** `DeviceArray` passes its private constructor here once, when the class is defined. */
export function constructArraysWith(create: (value: Value) => ArrayHandle): void {
  construct = create
}

/** A new `DeviceArray` that holds a value made by the running operation. */
export function arrayOf(value: Value): ArrayHandle {
  // A result cannot stay lazy if it reads memory that may be written without our knowing.
  return construct(value.isExposed ? copyOf(value) : value)
}
