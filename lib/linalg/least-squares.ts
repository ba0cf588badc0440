// The functions that rest on singular values.

import { absolute, applied, nanMask, over, times } from '../array/api/arithmetic'
import { checkMatrices } from '../array/api/axes'
import { not, reciprocal } from '../array/api/elementwise'
import { arraysOf } from '../array/api/handle'
import { matmul } from '../array/api/matmul'
import { norm } from '../array/api/norms'
import { castTo, comparison, flagsOf, where } from '../array/api/operands'
import { sum } from '../array/api/reductions'
import type { DeviceArray } from '../array/device-array'
import { reshape } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import { show } from '../array/shape'
import type { Elements, PartOf } from '../array/types'
import { DOUBLE } from '../compiler/element-types'
import { checkOptions, mismatch } from '../core/extension'
import {
  adjointOf,
  anyOf,
  batchOf,
  checkedResult,
  floatsOf,
  leadingAxesOf,
  reducedAlong,
  resultsOf,
  sizesOf,
  transposedOf,
  valuesOf,
} from './batches'
import { greatestAlong, normalizingScales, scaled, unscaled } from './scaling'
import { decomposed } from './singular-values'
import { systemsOf } from './systems'
import type { FloatsOf, NormOrder, SolvedAs, ToleranceOption } from './types'

export const epsilonOf = ({ type }: Pick<Value, 'type'>): number =>
  (type.part ?? type) === DOUBLE ? 2 ** -52 : 2 ** -23

export function checkedTolerance(method: string, given: unknown): number {
  if (typeof given !== 'number') throw mismatch(`${method}: tolerance`, 'a number', given)
  if (given >= 0 && given < Infinity) return given
  throw new RangeError(`${method}: tolerance needs a finite number that is not negative, got ${given}`)
}

/** True for each singular value that counts as 0. NaN does not, so that it spreads. */
function negligibleAmong(method: string, values: Value, options: unknown, usualTolerance: number): Value {
  const { tolerance = usualTolerance } = checkOptions(method, options as ToleranceOption, ['tolerance'])
  const share = Math.min(checkedTolerance(method, tolerance), 1)
  return comparison('le', '<=', values, times(reducedAlong(values, [2], 'max'), share))
}

/** The pseudo-inverse of a batch times `scales` is V, times the row `weights`, times the conjugate transpose of U. */
function inverseFactorsOf(
  method: string,
  matrices: Value,
  options: unknown,
): Record<'u' | 'v' | 'weights' | 'scales', Value> {
  const [, rows, columns] = sizesOf(matrices)
  const { values, scales, bases } = decomposed(method, matrices, true)
  const [u, v] = bases as readonly [Value, Value]
  // NumPy's epsilon times the longer side suits its doubles. With floats and many rows, it would drop values that matter.
  const isNegligible = negligibleAmong(method, values, options, 2 * epsilonOf(values) * Math.sqrt(rows + columns))
  return { u, v, scales, weights: where(isNegligible, 0, reciprocal('reciprocal', values)) }
}

/** The `x` of least norm among those that bring `a.matmul(x)` closest to `b`. `a` may have any shape and rank, and `b` is as for `solve`. */
export function lstsq<T extends Elements, U extends Elements>(
  a: DeviceArray<T>,
  b: DeviceArray<U>,
  options?: ToleranceOption,
): DeviceArray<SolvedAs<T, U>>
export function lstsq(...args: unknown[]): unknown {
  const [a, b] = valuesOf('lstsq', args, 2) as [Value, Value]
  const { matrices, sides, shaped } = systemsOf('lstsq', a, b)
  const { u, v, weights, scales } = inverseFactorsOf('lstsq', matrices, args[2])
  const ofSides = normalizingScales(greatestAlong(sides, [1]))
  const coordinates = scaled(matmul(adjointOf(u), scaled(sides, ofSides), false), transposedOf(weights))
  // The quotient of the two scales may be out of range although the solution is not. Its root never is.
  const root = over(applied('sqrt', scales), applied('sqrt', ofSides))
  return arraysOf('lstsq', [shaped(scaled(scaled(matmul(v, coordinates, false), root), root))])[0]
}

/** The pseudo-inverse of Moore and Penrose. To apply it to something, `lstsq` is more accurate. */
export function pinv<T extends Elements>(a: DeviceArray<T>, options?: ToleranceOption): DeviceArray<FloatsOf<T>>
export function pinv(...args: unknown[]): unknown {
  const [a] = valuesOf('pinv', args, 1) as [Value]
  const { u, v, weights, scales } = inverseFactorsOf('pinv', batchOf('pinv', a), args[1])
  const inverses = scaled(matmul(scaled(v, weights), adjointOf(u), false), scales)
  return resultsOf('pinv', leadingAxesOf(a), [[inverses, inverses.shape.slice(1)]])[0]
}

/** How many singular values are above `tolerance` times the greatest. As in NumPy, that is by default epsilon times the longer side. */
export function matrixRank(a: DeviceArray, options?: ToleranceOption): DeviceArray<Uint32Array>
export function matrixRank(...args: unknown[]): unknown {
  const method = 'matrixRank'
  const [a] = valuesOf(method, args, 1) as [Value]
  const matrices = batchOf(method, a)
  const [, rows, columns] = sizesOf(matrices)
  const { values } = decomposed(method, matrices, false)
  const isNegligible = negligibleAmong(method, values, args[1], epsilonOf(values) * Math.max(rows, columns))
  const ranks = reshape(reducedAlong(flagsOf(not('not', isNegligible)), [2], 'add'), leadingAxesOf(a))
  return checkedResult(method, ranks, anyOf(nanMask(values)), leadingAxesOf(a), 'has an element that is not finite')
}

/** One norm for each matrix, with the batch in front. */
function normsOf(method: string, a: Value, order: NormOrder): Value {
  const floats = castTo(method, a, floatsOf(a.type))
  if (order === 'fro') return norm('norm', floats, { axis: [-2, -1] }) as Value
  let sizes: Value
  if (order === 'nuc' || Math.abs(order) === 2) {
    const { values, scales } = decomposed(method, batchOf(method, a), false)
    sizes = unscaled(values, scales)
  } else sizes = sum('sum', absolute(floats), { axis: Math.abs(order) === 1 ? -2 : -1 }) as Value
  if (order === 'nuc') return sum('sum', sizes, { axis: -1 }) as Value
  if (order < 0 && sizes.shape.at(-1) === 0)
    throw new RangeError(`${method}: the order ${order} has no meaning for the empty shape ${show(a.shape)}`)
  return reducedAlong(sizes, [sizes.shape.length - 1], order > 0 ? 'max' : 'min')
}

const ORDERS: readonly unknown[] = ['fro', 'nuc', 1, -1, 2, -2, Infinity, -Infinity]

/** A norm of each matrix. The default is `'fro'`, the root of the sum of the squares. */
export function matrixNorm<T extends Elements>(
  a: DeviceArray<T>,
  options?: { order?: NormOrder },
): DeviceArray<PartOf<FloatsOf<T>>>
export function matrixNorm(...args: unknown[]): unknown {
  const method = 'matrixNorm'
  const [a] = valuesOf(method, args, 1) as [Value]
  const { order = 'fro' } = checkOptions(method, args[1] as { order?: NormOrder }, ['order'])
  if (!ORDERS.includes(order))
    throw new RangeError(`${method}: order needs one of ${ORDERS.join(', ')}, got ${String(order)}`)
  checkMatrices(method, a)
  return resultsOf(method, leadingAxesOf(a), [[normsOf(method, a, order), []]])[0]
}
