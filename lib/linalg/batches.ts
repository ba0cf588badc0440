// What every dense solver does before and after its own work. In between, a batch has the axes `[count, rows, columns]`.

import { CLError } from '../../index'
import { checkMatrices } from '../array/api/axes'
import { ANY_TYPE, arrayFor, checkCount } from '../array/api/call'
import { conjugateOf } from '../array/api/complex'
import { arraysOf, liveValue, operandOf } from '../array/api/handle'
import { reduced } from '../array/api/lines'
import { castTo, commonTypeOf, comparison, flagsOf, where } from '../array/api/operands'
import { failureUnlessBelow, type Refusal } from '../array/api/positions'
import { Failure } from '../array/graph/failure'
import { constant, copyOf, indices, reshape, viewOf } from '../array/graph/nodes'
import type { Reducer } from '../array/graph/operations'
import { holding, type Value } from '../array/graph/value'
import { swappedView } from '../array/layout'
import { checkDouble } from '../array/profile'
import { checkLimits, lengthOf, type Shape, show, stridesOf } from '../array/shape'
import { computedAs, type ElementType, needsDouble, realOf, scalarOf } from '../compiler/element-types'

/** The working memory of a solver is a few times its input, and kernels index it with 32 bits. */
const MOST_REAL_ELEMENTS = 2 ** 30
export const MOST_ELEMENTS = 2 ** 28

export type Sizes = readonly [count: number, rows: number, columns: number]
export const sizesOf = ({ shape }: Value): Sizes => shape as Sizes

/** The values of a function's first `count` arguments, which are arrays of one context. An object of options may follow. */
export function valuesOf(method: string, args: ArrayLike<unknown>, count: number, most = count + 1): Value[] {
  checkCount(method, { ...ANY_TYPE.none, most }, args)
  const { backend } = liveValue(method, arrayFor(method, args[0]))
  return Array.from({ length: count }, (_, index) => operandOf(method, backend, arrayFor(method, args[index])) as Value)
}

export const floatsOf = (type: ElementType): ElementType => computedAs(realOf(type))

/** The type that a solver computes in. This refuses a device that cannot. */
export function workingTypeOf(method: string, values: readonly Value[]): ElementType {
  const type = floatsOf(commonTypeOf(method, values))
  const { profile } = (values[0] as Value).backend
  checkDouble(profile, method, needsDouble(type))
  if (!profile.limitsLoops) return type
  const reason = `${method} cannot run on ${profile.name}, which silently ends long loops`
  throw new CLError(`${reason}; choose another device, or the host with OPENCL_DEVICE=none`, 'ERR_CL_UNSUPPORTED')
}

export function checkSize(method: string, shape: Shape, most: number): void {
  if (lengthOf(shape) > most)
    throw new RangeError(`${method} works on at most ${most} elements of this type at once, got ${show(shape)}`)
}

export function checkSquare(method: string, value: Value): void {
  checkMatrices(method, value)
  if (value.shape.at(-1) !== value.shape.at(-2))
    throw new RangeError(`${method} needs square matrices, got the shape ${show(value.shape)}`)
}

/** The matrices of `value` as a batch of `type`. */
export function batchOf(method: string, value: Value, type = workingTypeOf(method, [value])): Value {
  checkMatrices(method, value)
  checkSize(method, value.shape, type.part ? MOST_ELEMENTS : MOST_REAL_ELEMENTS)
  return reshape(castTo(method, value, type), [lengthOf(value.shape.slice(0, -2)), ...value.shape.slice(-2)])
}

export const leadingAxesOf = ({ shape }: Value): Shape => shape.slice(0, -2)

export const transposedOf = (value: Value): Value => viewOf(value, swappedView(value.shape))
export const adjointOf = (value: Value): Value => conjugateOf(transposedOf(value))

/** True where `column operator row` holds, in a matrix with so many rows and columns. */
export const placeMask = ({ backend }: Value, rows: number, columns: number, operator: string): Value =>
  comparison(`column ${operator} row`, operator, indices(backend, [columns]), indices(backend, [rows, 1]))

/** The diagonal of each matrix, as one row. */
export function diagonalOf(batch: Value): Value {
  const [count, rows, columns] = sizesOf(batch)
  return viewOf(batch, {
    shape: [count, 1, Math.min(rows, columns)],
    strides: [rows * columns, 0, columns + 1],
    offset: 0,
  })
}

/** Reduces the `axes` of a batch, which keep a length of 1. */
export function reducedAlong(batch: Value, axes: readonly number[], reducer: Reducer): Value {
  return reduced(batch, { axes, shape: batch.shape.map((size, axis) => (axes.includes(axis) ? 1 : size)) }, reducer)
}

/** For each matrix, 1 if any element of `mask` is true, and otherwise 0. */
export const anyOf = (mask: Value): Value => reducedAlong(flagsOf(mask), [1, 2], 'max')

/** The matrices of `batch`, with NaN in the place of those whose flag is set. */
export function spoiledWhere(flags: Value, batch: Value): Value {
  const { backend, type } = batch
  const notANumber = type.part ? { re: Number.NaN, im: Number.NaN } : Number.NaN
  return where(flags, constant(backend, [], scalarOf('NaN', type, notANumber)), batch)
}

/** The arrays of a solver's results. Each is given as a batch, and the shape that one item of that has for the user. */
export function resultsOf<Result>(
  method: string,
  leading: Shape,
  results: readonly (readonly [Value, Shape])[],
): Result[] {
  const values = results.map(([value, own]) => reshape(value, checkLimits(method, [...leading, ...own])))
  return arraysOf(method, values) as Result[]
}

const refusingMatrix =
  (method: string, leading: Shape, fault: string): Refusal =>
  (number) => {
    const position = stridesOf(leading).map((stride, axis) => Math.floor(number / stride) % (leading[axis] as number))
    return new RangeError(
      `${method}: the matrix ${leading.length > 0 ? `at ${show(position)} of the batch ` : ''}${fault}`,
    )
  }

/** The array of `result`, which fails if any matrix has its flag set. `leading` has the axes that the flags count along. */
export function checkedResult<Result>(
  method: string,
  result: Value,
  flags: Value,
  leading: Shape,
  fault: string,
): Result {
  if (flags.length === 0 || result.length === 0) return arraysOf(method, [result])[0] as Result
  // The failure must go to a value that nothing else knows of.
  const own = result.op === 'formula' ? result : copyOf(result)
  return holding([own], () => {
    const failure = failureUnlessBelow(flags, 1, refusingMatrix(method, leading, fault), [own])
    own.failure = Failure.join(own.failure, failure)
    return arraysOf(method, [own])[0] as Result
  })
}
