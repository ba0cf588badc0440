// The hold that an array has on its value: lifetime, memory and printing. `DeviceArray` extends this class with the
// operations. The two are apart so that the functions in this folder can recognize arrays without importing their caller.

import { type ArrayType, type CLBuffer, type CLContext, CLError } from '../../../index'
import { isScopeReleasing, joinCurrentScope, OUTLIVES_SCOPE, storeOf } from '../../core/extension'
import { LEND_ON_HOST, needsDevice } from '../../host/fallback'
import type { Memory, Use } from '../graph/backend'
import { copyOf } from '../graph/nodes'
import { type Backend, holding, storedNow, Value } from '../graph/value'
import type { Elements } from '../types'
import { forgetChecks } from './positions'
import { previewOf } from './preview'
import { withoutReshape } from './transfer'

/** The method by which a kernel asks an argument for its buffer. */
const LEND = Symbol.for('opencl-napi.buffer')
/** Node's `inspect.custom`. Importing it would make the typings depend on `@types/node`. */
const INSPECT = Symbol.for('nodejs.util.inspect.custom')

/** JavaScript does not tell which operator was used, so the message has them all. */
const NOT_A_NUMBER =
  'A DeviceArray is not a number. Call a method in place of the operator: add, sub, mul, div, fmod, pow or neg for ' +
  'arithmetic; gt, ge, lt, le, eq or ne to compare; bitAnd, bitOr, bitXor, bitNot, shiftLeft or shiftRight for bits. ' +
  'For one element, await at(...)'

const BY_SCOPE =
  ', because the scope that made it has ended. To keep an array, return it from the scope, or call scope.escape(array)'

/** The property is not enumerable, so that code which goes through an array's properties does not throw. */
const NO_CONTEXT: PropertyDescriptor = {
  enumerable: false,
  get(): never {
    throw needsDevice('context: this array lives on the host, since there is no OpenCL device; test onHost first')
  },
}

/** The value of an array. Throws if the array or its context is released. */
export let liveValue: (method: string, array: ArrayHandle) => Value

export abstract class ArrayHandle<T extends Elements = Elements> {
  /** The context that the array lives in. The array's work goes to `context.queue`. On the host, it throws `ERR_CL_NO_DEVICE`. */
  readonly context!: CLContext
  /** The number of elements. */
  readonly length: number
  /** The element type: the constructor of a typed array, or `Bool`, `Half`, `Complex64` or `Complex128`. */
  readonly arrayType: ArrayType<T>
  readonly #context: CLContext | undefined
  #shape: readonly number[]
  #value: Value | undefined
  #wasReleasedByScope = false

  protected constructor(value: Value) {
    if (!(value instanceof Value))
      throw new TypeError('A DeviceArray is made by DeviceArray.from, zeros, range, random or wrap')
    this.#value = value.retain()
    this.#shape = value.shape
    this.#context = value.backend.context
    if (this.#context) this.context = this.#context
    else Object.defineProperty(this, 'context', NO_CONTEXT)
    this.length = value.length
    this.arrayType = value.type.array as ArrayType<T>
    joinCurrentScope(this)
  }

  /** The size of each axis. The elements lie in row-major order. */
  get shape(): readonly number[] {
    // Values share their shapes, and V8 is slow to read a frozen array, so the user gets a copy.
    if (!Object.isFrozen(this.#shape)) this.#shape = Object.freeze(this.#shape.slice())
    return this.#shape
  }

  /** The number of axes, from 0 to 8. */
  get ndim(): number {
    return this.#shape.length
  }

  /** Whether the array lives on the host, as it does on a machine with no OpenCL device. */
  get onHost(): boolean {
    return !this.#context
  }

  /** The array's memory, valid until the array is released. This blocks for the builds that the array needs. On the host, it throws `ERR_CL_NO_DEVICE`. */
  get buffer(): CLBuffer<T> {
    if (this.length === 0 && this.#context)
      throw new RangeError('buffer: the array is empty, and OpenCL has no empty buffers')
    return this[LEND]('keep') as CLBuffer<T>
  }

  /** Whether the array has been released. */
  get released(): boolean {
    return !this.#value || this.#context?.released === true
  }

  /** Gives the array's memory back to the pool. Arrays that were made from it keep their values. Twice is harmless. */
  release(): void {
    if (!this.#value) return
    this.#wasReleasedByScope = isScopeReleasing()
    this.#value.release()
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
    if (this.released || this.#value?.memory?.isLost) return `${head} released`
    return depth < 0 ? head : `${head} ${previewOf(liveValue('inspect', this))}`
  }

  /** @internal The typings leave this out, since the core's need `@types/node`. */
  protected [OUTLIVES_SCOPE](scopeId: number): void {
    if (this.#value?.isLazy && !(this.#context && storeOf(this.#context).isReleased))
      this.#value.backend.pacer.noteResult(this.#value, scopeId)
  }

  /** The array's memory, for a kernel or for the user. */
  protected [LEND](use: Use): CLBuffer {
    const own = liveValue('buffer', this)
    const { backend } = own
    if (own.isExposed || !this.#context) return backend.lend(own, use)
    const value = this.#valueFor(own, use)
    backend.storeBlocking(value)
    const buffer = backend.lend(value, use)
    // A scope that keeps the buffer then keeps this array too.
    if (use === 'keep') storeOf(buffer).owner = this
    return buffer
  }

  /** @internal The memory of an array on the host, for a kernel's job. The caller has to release it. */
  protected [LEND_ON_HOST](use: Use): Memory | undefined {
    const value = this.#valueFor(liveValue('a kernel', this), use)
    value.backend.store([value])
    return value.memory?.share()
  }

  /** The value whose memory a borrower gets, in place of the array's `own`. */
  #valueFor(own: Value, use: Use): Value {
    if (use === 'read') return withoutReshape(own)
    if (own.holders === 1) {
      forgetChecks(own)
      return own
    }
    // Views, and operations that have not run yet, keep the old memory.
    this.#value = copyOf(own).retain()
    own.release()
    return this.#value
  }

  static {
    liveValue = (method, array) => {
      const value = array.#value
      if (!value || (value.isExposed && value.memory?.isLost)) {
        const cause = array.#wasReleasedByScope ? BY_SCOPE : ''
        throw new CLError(
          `${method}: the DeviceArray${value ? "'s buffer" : ''} is released${cause}`,
          'ERR_CL_RELEASED',
        )
      }
      value.backend.check(method)
      return value
    }
  }
}

/** The value of an array that lives on `backend`. Any other argument is returned as it is. */
export function operandOf(method: string, backend: Backend, given: unknown): unknown {
  if (!(given instanceof ArrayHandle)) return given
  const value = liveValue(method, given)
  if (value.backend === backend) return value
  const problem =
    value.backend.context && backend.context ? 'these are of two' : 'one is on a device and one on the host'
  throw new TypeError(`${method} needs arrays of one context, but ${problem}; copy one through toArray and from`)
}

/** Makes a `DeviceArray` of a value as it is. */
export let construct: (value: Value) => ArrayHandle

/** `DeviceArray` passes its private constructor here once, when the class is defined. */
export function constructArraysWith(create: (value: Value) => ArrayHandle): void {
  construct = create
}

/** A new `DeviceArray` that holds the result of the user's `method`. */
export function arrayOf(method: string, result: Value): ArrayHandle {
  // A result cannot stay lazy if it reads memory that may be written without our knowing.
  const value = result.isExposed ? storedNow(result.isLazy ? result : copyOf(result)) : result
  const array = construct(value)
  if (value.isLazy) {
    // A method that ends in a view of its own work is shown with that work.
    const base = value.op === 'view' ? value.base : value
    const named = base.isLazy && !base.method ? base : value
    named.method ??= method
    value.backend.pacer.noteArray(value)
  }
  return array
}

/** The same for several results, which may share lazy work. */
export function arraysOf(method: string, results: readonly Value[]): ArrayHandle[] {
  return holding(results, () => results.map((result) => arrayOf(method, result)))
}
