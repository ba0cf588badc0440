// What the iterative solvers share. A method's own estimate of the residual goes on falling after rounding has stopped the
// true one. So a method only proposes corrections, and this loop judges each by the true residual.

import { type ArrayType, scope } from '../../../index'
import { ANY_TYPE, arrayFor, checkCount } from '../../array/api/call'
import { liveValue, operandOf } from '../../array/api/handle'
import { DeviceArray } from '../../array/device-array'
import { isSameShape, show } from '../../array/shape'
import { type ElementType, needsDouble, promote, typeOfConstructor } from '../../compiler/element-types'
import { checkFollowing, checkOptions, mismatch, unlessAborted, whole } from '../../core/extension'
import { floatsOf } from '../batches'
import { checkedTolerance, epsilonOf } from '../least-squares'
import { SparseMatrix } from '../sparse/matrix'
import type { GmresOptions, Solution } from './types'

/** The methods are written for one element type, and work on any. */
export type Vector = DeviceArray<Float64Array>
type Multiplication = (vector: Vector) => Vector

const USUAL_TOLERANCE = 1e-5
/** Under the default tolerance, a residual up to this is accepted once rounding keeps it from falling. */
const MOST_ROUNDING = 0.01
const ITERATIONS_PER_UNKNOWN = 10
const OPTIONS = ['tolerance', 'maxIterations', 'start', 'precondition', 'signal', 'onProgress']

/** One attempt at `a x = residual`, whose right-hand side has a norm near 1. */
export interface Attempt {
  readonly multiply: Multiplication
  readonly precondition: Multiplication
  readonly residual: Vector
  /** The share of that norm at which the method may stop. */
  readonly share: number
  readonly mostIterations: number
  /** Reads an array, unless the user aborts. */
  read(array: Vector): Promise<ArrayLike<number>>
  report(iterations: number, share: number): void
}

export interface Correction {
  readonly x: Vector
  readonly iterations: number
  /** The share of the residual that is left, by the method's own estimate. */
  readonly share: number
}

export interface Method {
  readonly name: string
  readonly options: readonly string[]
  /** What the user can do if the method makes no progress. */
  readonly advice: string
  /** Checks the method's own options, and gives the function for an attempt. That runs in a scope. */
  prepare(options: GmresOptions): (attempt: Attempt) => Promise<Correction>
}

/** `place` names the argument. The products of a function must have the vector's shape. */
function multiplicationOf(place: string, given: unknown, length: number): Multiplication {
  if (given instanceof DeviceArray || given instanceof SparseMatrix) {
    if (isSameShape(given.shape, [length, length])) return (vector) => (given as Vector).matmul(vector)
    throw new RangeError(`${place} needs the shape ${show([length, length])} for this b, got ${show(given.shape)}`)
  }
  if (typeof given !== 'function') throw mismatch(place, 'a DeviceArray, a SparseMatrix or a function', given)
  return (vector) => {
    const product: unknown = given(vector)
    if (!(product instanceof DeviceArray)) throw mismatch(`${place}: the function's result`, 'a DeviceArray', product)
    if (isSameShape(product.shape, [length])) return product as Vector
    throw new RangeError(`${place}: the function must give the shape ${show([length])}, got ${show(product.shape)}`)
  }
}

const typeOfArray = ({ arrayType }: { arrayType: unknown }): ElementType => typeOfConstructor('the type', arrayType)

/** A power of two near 1 / `size`, in the range of the normal numbers of `type`. */
function scaleFor(size: number, type: ElementType): number {
  const limit = needsDouble(type) ? 1022 : 126
  return 2 ** Math.max(Math.min(-Math.round(Math.log2(size)), limit), -limit)
}

/** Gives the best solution, and why it is not good enough if it is not. */
async function iterate(
  method: Method,
  a: unknown,
  given: unknown,
  options: GmresOptions,
): Promise<[Solution, string?]> {
  const { name } = method
  const { backend, shape, length } = liveValue(name, arrayFor(`${name}: b`, given))
  if (shape.length !== 1) throw new RangeError(`${name}: b needs one axis, got the shape ${show(shape)}`)
  const tolerance = checkedTolerance(name, options.tolerance === undefined ? USUAL_TOLERANCE : options.tolerance)
  const {
    maxIterations = ITERATIONS_PER_UNKNOWN * length,
    start = DeviceArray.zerosLike(given as Vector),
    signal,
  } = options
  whole(`${name}: maxIterations`, maxIterations)
  checkFollowing(name, options as never)
  operandOf(name, backend, arrayFor(`${name}: start`, start))
  if (!isSameShape(start.shape, shape))
    throw new RangeError(`${name}: start needs the shape ${show(shape)}, got ${show(start.shape)}`)
  const multiply = multiplicationOf(`${name}: a`, a, length)
  const approximate =
    options.precondition === undefined
      ? undefined
      : multiplicationOf(`${name}: precondition`, options.precondition, length)
  const attempt = method.prepare(options)

  // Only a product tells the type of a function's matrix.
  const known = floatsOf(promote(name, [typeOfArray(given as Vector), typeOfArray(start)]))
  const type = floatsOf(promote(name, [known, typeOfArray(multiply(start.astype(known.array) as Vector))]))
  const cast = (vector: DeviceArray): Vector => vector.astype(type.array as ArrayType<Float64Array>)
  const read = (array: Vector): Promise<ArrayLike<number>> => unlessAborted(array.toArray(), signal)
  const normOf = (vector: Vector): Promise<number> => unlessAborted(vector.norm(), signal)
  const b = cast(given as Vector)
  let x = cast(start)
  const sizeOfB = await normOf(b)
  if (sizeOfB === 0) return [{ x: DeviceArray.zerosLike(b), iterations: 0, residual: 0 }]

  let iterations = 0
  let earlier: { x: Vector; residual: number; estimate: number } | undefined
  for (;;) {
    const rest = scope(() => b.sub(multiply(x)))
    const size = await normOf(rest)
    const residual = size / sizeOfB
    const solution =
      earlier && !(residual < earlier.residual) ? { ...earlier, iterations } : { x, iterations, residual }
    const result = { x: solution.x, iterations, residual: solution.residual }
    if (residual <= tolerance) return [result]
    if (!Number.isFinite(residual)) return [result, `it met a number that is not finite; ${method.advice}`]
    if (
      earlier &&
      residual > 2 * earlier.estimate &&
      residual > earlier.residual / 2 &&
      earlier.estimate < earlier.residual / 2
    ) {
      if (options.tolerance === undefined && result.residual <= MOST_ROUNDING) return [result]
      const cure = needsDouble(type) ? 'raise the tolerance' : 'raise the tolerance, or compute in doubles'
      return [result, `rounding keeps the residual from falling; ${cure}`]
    }
    if (iterations >= maxIterations) return [result, 'raise maxIterations, or give it a better precondition']
    if (earlier && residual >= earlier.residual) return [result, `it makes no progress; ${method.advice}`]
    earlier?.x.release()
    const scale = scaleFor(size, type)
    const correction = await scope(() =>
      attempt({
        multiply: (vector) => cast(multiply(vector)),
        precondition: approximate ? (vector) => cast(approximate(vector)) : (vector) => vector,
        residual: rest.mul(scale),
        // Aiming somewhat lower leaves room for the drift of the estimate.
        share: Math.max(((earlier ? 0.5 : 0.9) * tolerance) / residual, epsilonOf({ type }) / 4),
        mostIterations: maxIterations - iterations,
        read,
        report: (done, share) => options.onProgress?.(iterations + done, maxIterations, share * residual),
      }),
    )
    earlier = { x, residual, estimate: correction.share * residual }
    x = scope(() => x.add(correction.x.div(scale)))
    iterations += correction.iterations
    for (const array of [rest, correction.x]) array.release()
  }
}

/** Runs `method` on the user's arguments. */
export async function solveWith(method: Method, args: readonly unknown[]): Promise<Solution> {
  const { name } = method
  checkCount(name, ANY_TYPE.upToThree, args)
  const options = { ...checkOptions(name, args[2] as GmresOptions, [...OPTIONS, ...method.options]) }
  const [solution, problem] = await scope(() => iterate(method, args[0], args[1], options))
  if (problem === undefined) return solution
  const state = `the residual is ${solution.residual.toPrecision(2)} after ${solution.iterations} iterations`
  throw Object.assign(new RangeError(`${name} did not converge: ${state}; ${problem}`), solution)
}
