// The singular value decomposition.
//
// The singular values of A are the positive eigenvalues of [[0, A], [A^H, 0]], whose vectors have u above v. Unlike A^H A,
// that matrix squares nothing. Rounding mixes the vector of a small value s with those of negative values, by about
// epsilon / s, so the halves are not yet orthogonal. Making them so, from the greatest value down, changes the product
// U S V^H only by about epsilon, and also completes the bases of a matrix of deficient rank.

import { boundaryOf, pad } from '../array/api/arrange'
import { rangeAlong } from '../array/api/axes'
import { extremeOfTwo } from '../array/api/elementwise'
import { matmul } from '../array/api/matmul'
import { combine } from '../array/api/operands'
import type { DeviceArray } from '../array/device-array'
import { reshape, viewOf } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import type { Shape } from '../array/shape'
import type { Elements, PartOf } from '../array/types'
import { flipped } from '../array/view'
import {
  adjointOf,
  batchOf,
  checkSize,
  leadingAxesOf,
  MOST_ELEMENTS,
  resultsOf,
  sizesOf,
  spoiledWhere,
  valuesOf,
} from './batches'
import { normalized, spectrumOf, vectorsOption } from './eigenvalues'
import { qrFactorsOf } from './qr'
import { unscaled } from './scaling'
import type { FloatsOf } from './types'

/** Up to this side, the doubled matrix fits the kernel for batches of small ones. Beyond it, a device never forms that. */
const MOST_DOUBLED = 16

export interface Decomposition {
  /** One row for each matrix. These are the singular values times `scales`, and so neither overflow nor underflow. */
  readonly values: Value
  readonly scales: Value
  /** U and V. */
  readonly bases: readonly [Value, Value] | undefined
}

/** The same as the operation `svd`, by way of `eigh`. */
function spectrumOfDoubled(squares: Value, hasVectors: boolean): [values: Value, bases: Value] {
  const [, side] = sizesOf(squares)
  const widths = [
    [0, 0],
    [0, side],
    [side, 0],
  ] as const
  const corner = pad(squares, widths, boundaryOf('svd', 'mode', squares.type, undefined, undefined))
  const [row, basis] = spectrumOf('eigh', combine(corner, '+', adjointOf(corner)), Number(hasVectors))
  const positiveHalf = (value: Value): Value => rangeAlong(viewOf(value, flipped(value.shape, [2])), 2, 0, side)
  return [positiveHalf(row), positiveHalf(basis)]
}

/** U and V, from the halves of eigenvectors. */
function orthonormalPair(method: string, stacked: Value): [Value, Value] {
  const [count, , side] = sizesOf(stacked)
  const both = reshape(qrFactorsOf(method, reshape(stacked, [2 * count, side, side]), true)[1], stacked.shape)
  return [rangeAlong(both, 1, 0, side), rangeAlong(both, 1, side, side)]
}

/** The singular value decomposition of a batch. A matrix that is not square is first reduced to its R. */
export function decomposed(method: string, batch: Value, hasVectors: boolean): Decomposition {
  const [, rows, columns] = sizesOf(batch)
  if (rows < columns) {
    const { values, scales, bases } = decomposed(method, adjointOf(batch), hasVectors)
    return { values, scales, bases: bases && [bases[1], bases[0]] }
  }
  const { matrices, scales, isSpoiled } = normalized(batch)
  const [squares, q] = rows > columns ? qrFactorsOf(method, matrices, hasVectors) : [matrices]
  checkSize(method, squares.shape, MOST_ELEMENTS)
  const isDoubled = batch.backend.profile.isHost || columns <= MOST_DOUBLED
  const [row, stacked] = isDoubled
    ? spectrumOfDoubled(squares, hasVectors)
    : spectrumOf('svd', squares, hasVectors ? 2 : 0)
  // Rounding can leave a value of 0 just below it.
  const values = spoiledWhere(isSpoiled, extremeOfTwo('maximum', row, 0))
  if (!hasVectors) return { values, scales, bases: undefined }
  const [u, v] = orthonormalPair(method, stacked).map((basis) => spoiledWhere(isSpoiled, basis)) as [Value, Value]
  return { values, scales, bases: [q ? matmul(q, u, false) : u, v] }
}

/** Only the singular values. */
export function svd<T extends Elements>(
  a: DeviceArray<T>,
  options: { vectors: false },
): { s: DeviceArray<PartOf<FloatsOf<T>>> }
/** The reduced singular value decomposition: `a` is `u` times the descending `s` times `vh`. `u` has orthonormal columns, and `vh` such rows. */
export function svd<T extends Elements>(
  a: DeviceArray<T>,
  options?: { vectors?: true },
): { u: DeviceArray<FloatsOf<T>>; s: DeviceArray<PartOf<FloatsOf<T>>>; vh: DeviceArray<FloatsOf<T>> }
export function svd(...args: unknown[]): unknown {
  const [a] = valuesOf('svd', args, 1) as [Value]
  const { values, scales, bases } = decomposed('svd', batchOf('svd', a), vectorsOption('svd', args[1]))
  const factors = bases ? [bases[0], adjointOf(bases[1])] : []
  const [s, u, vh] = resultsOf('svd', leadingAxesOf(a), [
    [unscaled(values, scales), values.shape.slice(2)],
    ...factors.map((factor): [Value, Shape] => [factor, factor.shape.slice(1)]),
  ])
  return bases ? { u, s, vh } : { s }
}
