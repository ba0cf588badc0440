// What every method of `DeviceArray` does before and after its own function in this folder runs.

import { CLContext, defaultContext } from '../../../index'
import { Value, withTemporaries } from '../graph/value'
import { refuseComplex } from '../operations'
import { Engine } from '../runtime/engine'
import { type ArrayHandle, arrayOf, liveValue, operandOf } from './handle'

/** The arguments that a method accepts. */
export interface Accepts {
  readonly least: number
  /** Further arguments would be ignored, and so are an error. */
  readonly most: number
  /** Whether the array and its operands may be complex. */
  readonly takesComplex: boolean
  /** Advice for the error about a wrong number of arguments. */
  readonly hint?: string
}

function argumentCounts(takesComplex: boolean) {
  const between = (least: number, most: number): Accepts => ({ least, most, takesComplex })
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

/**
 * Runs a method of `array`. This checks that all arrays are alive and of one context, and that `args`, the method's
 * `arguments`, are what it `accepts`. A value that `work` returns becomes an array, and the other values that it has
 * made are released. The element type of the result is known only at run time, so the method's signature states it.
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
): Result {
  const self = liveValue(method, array)
  checkCount(method, accepts, args)
  const a = operandOf(method, self.engine, first) as A
  const b = operandOf(method, self.engine, second) as B
  const c = operandOf(method, self.engine, third) as C
  if (!accepts.takesComplex) {
    refuseComplex(method, self)
    refuseComplex(method, a)
    refuseComplex(method, b)
    refuseComplex(method, c)
  }
  return withTemporaries(() => {
    const result = work(method, self, a, b, c)
    return (result instanceof Value ? arrayOf(result) : result) as Result
  })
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
    return Promise.resolve(call<Result, A, B, C>(array, method, args, accepts, work, first, second, third))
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
function ownArguments(args: unknown[]): unknown[] {
  const [item, index, list] = args as [unknown, number, unknown]
  return args.length === 3 && Array.isArray(list) && typeof index === 'number' && list[index] === item ? [item] : args
}

/** Splits the arguments of a static method into the engine of its optional context, and at most `most` others. */
export function withEngine(method: string, most: number, given: unknown[]): [Engine, unknown[]] {
  const hasContext = given[0] instanceof CLContext || (given[0] === undefined && given.length > 1)
  const args = hasContext ? given.slice(1) : ownArguments(given)
  checkCount(method, { least: 0, most, takesComplex: true }, args)
  return [Engine.of(method, (hasContext && given[0]) || defaultContext()), args]
}

/** The array of the value that `work` returns. The other values that `work` has made are released. */
export function arrayFrom<Result>(work: () => Value): Result {
  return withTemporaries(() => arrayOf(work()) as Result)
}

/** Runs a static method that takes an optional context, and then the arguments that `maker` has after its engine. */
export function make<Result>(
  method: string,
  maker: (engine: Engine, ...args: never[]) => Value,
  given: unknown[],
): Result {
  const [engine, args] = withEngine(method, maker.length - 1, given)
  return arrayFrom(() => maker(engine, ...(args as never[])))
}
