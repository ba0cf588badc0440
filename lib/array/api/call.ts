// What every method of `DeviceArray` does before and after its own function in this folder runs.

import { CLContext } from '../../../index'
import { mismatch } from '../../core/extension'
import { contextOrHost } from '../../host/fallback'
import { type Backend, Value } from '../graph/value'
import { backendOf } from '../opencl/backend'
import { ArrayHandle, arrayOf, liveValue, operandOf } from './handle'
import { refuseComplex } from './operands'
import { Call } from './replay'

/** The arguments that a method accepts. */
export interface Accepts {
  readonly least: number
  /** Further arguments would be ignored, and so are an error. */
  readonly most: number
  /** Whether the array and its operands may be complex. */
  readonly takesComplex: boolean
  /** Whether the method's nodes depend on what is known of the elements, so that replay.ts must not repeat them. */
  readonly checksElements?: boolean
  /** Advice for the error about a wrong number of arguments. */
  readonly hint?: string
}

function argumentCounts(takesComplex: boolean) {
  const between = (least: number, most: number): Accepts => ({ least, most, takesComplex, checksElements: false })
  return {
    none: between(0, 0),
    one: between(1, 1),
    two: between(2, 2),
    three: between(3, 3),
    upToOne: between(0, 1),
    upToTwo: between(0, 2),
    upToThree: between(0, 3),
    many: between(0, Infinity),
  }
}

/** For a method of real arrays: `REAL.upToTwo` accepts at most two arguments, and nothing complex. */
export const REAL = argumentCounts(false)
/** For a method of real and complex arrays. */
export const ANY_TYPE = argumentCounts(true)

/** For a method that checks indices on the device. */
export const withIndices = ({ least, most, takesComplex }: Accepts): Accepts => ({
  least,
  most,
  takesComplex,
  checksElements: true,
})

/** A method's own work. The array comes as its value, and so does each argument that is an array. */
type Work<A, B, C, Result> = (method: string, self: Value, first: A, second: B, third: C) => Result

/** Trailing arguments that are `undefined` do not count as too many. */
export function checkCount(method: string, { least, most, hint }: Accepts, args: ArrayLike<unknown>): void {
  let used = args.length
  while (used > most && args[used - 1] === undefined) used--
  if (used >= least && used <= most) return
  const count = `${least < most ? 'at most ' : ''}${most} argument${most === 1 ? '' : 's'}`
  throw new TypeError(`${method} takes ${count}, got ${args.length}${hint ? `; ${hint}` : ''}`)
}

function refuseComplexAmong(method: string, operands: readonly unknown[]): void {
  for (const operand of operands) refuseComplex(method, operand)
}

/**
 * Runs a method of `array`. This checks that all arrays are alive and of one context, and that `args`, the method's
 * `arguments`, are what it `accepts`. A value that `work` returns becomes an array. The element type of the result
 * is known only at run time, so the method's signature states it.
 */
export function call<Result, A, B, C>(
  array: ArrayHandle,
  method: string,
  args: ArrayLike<unknown>,
  accepts: Accepts,
  work: Work<A, B, C, unknown>,
  first?: NoInfer<A>,
  second?: NoInfer<B>,
  third?: NoInfer<C>,
  isAwaited = false,
): Result {
  const self = liveValue(method, array)
  if (args.length < accepts.least || args.length > accepts.most) checkCount(method, accepts, args)
  const a = operandOf(method, self.backend, first) as A
  const b = (second === undefined ? second : operandOf(method, self.backend, second)) as B
  const c = (third === undefined ? third : operandOf(method, self.backend, third)) as C
  const own = isAwaited || accepts.checksElements ? undefined : new Call(method, self, a, b, c)
  const replayed = own?.replay()
  if (replayed) return arrayOf(method, replayed) as Result
  if (!accepts.takesComplex) refuseComplexAmong(method, [self, a, b, c])
  const result = work(method, self, a, b, c)
  if (!(result instanceof Value)) return result as Result
  own?.remember(result)
  return arrayOf(method, result) as Result
}

/** Runs a method that returns a promise, and so reports every failure by rejecting. */
export function callAwaited<Result, A, B, C>(
  array: ArrayHandle,
  method: string,
  args: ArrayLike<unknown>,
  accepts: Accepts,
  work: Work<A, B, C, unknown>,
  first?: NoInfer<A>,
  second?: NoInfer<B>,
  third?: NoInfer<C>,
): Promise<Result> {
  // An async function would do the same, at the price of one more promise to wait for.
  try {
    return Promise.resolve(call<Result, A, B, C>(array, method, args, accepts, work, first, second, third, true))
  } catch (error) {
    return Promise.reject(error)
  }
}

/** The way to run a reduction: along an axis it returns an array at once, and without one it is awaited. */
export function callFor(options: object | undefined): typeof call {
  const hasAxis = (options as { axis?: unknown } | undefined)?.axis !== undefined
  return hasAxis ? call : (callAwaited as typeof call)
}

/** Drops the index and the list that `Array.prototype.map` and its kin pass to a callback. */
export function ownArguments(args: unknown[]): unknown[] {
  const [item, index, list] = args as [unknown, number, unknown]
  return args.length === 3 && Array.isArray(list) && typeof index === 'number' && list[index] === item ? [item] : args
}

/** The back end of a context. With none, it is that of the default context, or on a machine with no device the host. */
export function backendFor(method: string, given: unknown): Backend {
  const context = given === undefined ? contextOrHost() : given
  // Only programs that run on the host load its code.
  if (context === undefined) return (require('../host/backend') as typeof import('../host/backend')).hostBackend
  return backendOf(method, context)
}

/** Splits the arguments of a static method into the backend of its optional context, and at most `most` others. */
export function withBackend(method: string, most: number, given: unknown[]): [Backend, unknown[]] {
  const hasContext = given[0] instanceof CLContext || (given[0] === undefined && given.length > 1)
  const args = hasContext ? given.slice(1) : ownArguments(given)
  checkCount(method, { least: 0, most, takesComplex: true }, args)
  return [backendFor(method, hasContext ? given[0] : undefined), args]
}

/** The array of a static method's result. The method's signature states the element type. */
export const arrayFrom = <Result>(method: string, value: Value): Result => arrayOf(method, value) as Result

/** Runs a static method that takes an optional context, and then the arguments that `maker` has after its backend. */
export function make<Result>(
  method: string,
  maker: (backend: Backend, ...args: never[]) => Value,
  given: unknown[],
): Result {
  const [backend, args] = withBackend(method, maker.length - 1, given)
  return arrayFrom(method, maker(backend, ...(args as never[])))
}

/** The first argument of a static method that works on one array. */
export function arrayFor(method: string, given: unknown): ArrayHandle {
  if (given instanceof ArrayHandle) return given
  throw mismatch(method, 'a DeviceArray', given)
}
