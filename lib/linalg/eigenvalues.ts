// Eigenvalues of symmetric and Hermitian matrices.

import { finiteMask } from '../array/api/arithmetic'
import { rangeAlong } from '../array/api/axes'
import { realPart } from '../array/api/complex'
import { not } from '../array/api/elementwise'
import { where } from '../array/api/operands'
import type { DeviceArray } from '../array/device-array'
import { node } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import type { Shape } from '../array/shape'
import type { Elements, PartOf } from '../array/types'
import { checkOptions, flag } from '../core/extension'
import {
  adjointOf,
  batchOf,
  checkSize,
  checkSquare,
  leadingAxesOf,
  MOST_ELEMENTS,
  placeMask,
  resultsOf,
  sizesOf,
  spoiledWhere,
  valuesOf,
} from './batches'
import { greatestAlong, normalizingScales, scaled, unscaled } from './scaling'
import type { FloatsOf } from './types'

interface Normalized {
  /** The matrices with their largest elements near 1. One that is not finite has become 0, so that no iteration meets a NaN. */
  readonly matrices: Value
  readonly scales: Value
  readonly isSpoiled: Value
}

export function normalized(batch: Value): Normalized {
  const greatest = greatestAlong(batch, [1, 2])
  const scales = normalizingScales(greatest)
  const isSpoiled = not('not', finiteMask(greatest))
  return { matrices: where(isSpoiled, 0, scaled(batch, scales)), scales, isSpoiled }
}

/** The row of values of the operation `eigh` or `svd`, and its `bases` bases one below the other. */
export function spectrumOf(op: 'eigh' | 'svd', squares: Value, bases: number): [values: Value, bases: Value] {
  const { backend, type } = squares
  const [count, side] = sizesOf(squares)
  const packed = node(backend, op, { hasVectors: bases > 0 }, [squares], type, [count, 1 + bases * side, side])
  return [realPart(rangeAlong(packed, 1, 0, 1)), rangeAlong(packed, 1, 1, bases * side)]
}

export const vectorsOption = (method: string, options: unknown): boolean =>
  flag(`${method}: vectors`, checkOptions(method, options as { vectors?: boolean }, ['vectors']).vectors, true)

/** The Hermitian matrices that have the lower triangles of `batch`. */
function mirroredLower(batch: Value): Value {
  const [, side] = sizesOf(batch)
  const whole = where(placeMask(batch, side, side, '<='), batch, adjointOf(batch))
  return batch.type.part ? where(placeMask(batch, side, side, '=='), realPart(batch), whole) : whole
}

/** Only the eigenvalues. */
export function eigh<T extends Elements>(
  a: DeviceArray<T>,
  options: { vectors: false },
): { values: DeviceArray<PartOf<FloatsOf<T>>> }
/** The ascending eigenvalues of a symmetric or Hermitian matrix, and their orthonormal vectors as columns. Only the lower triangle is read. */
export function eigh<T extends Elements>(
  a: DeviceArray<T>,
  options?: { vectors?: true },
): { values: DeviceArray<PartOf<FloatsOf<T>>>; vectors: DeviceArray<FloatsOf<T>> }
export function eigh(...args: unknown[]): unknown {
  const [a] = valuesOf('eigh', args, 1) as [Value]
  const hasVectors = vectorsOption('eigh', args[1])
  checkSquare('eigh', a)
  checkSize('eigh', a.shape, MOST_ELEMENTS)
  const { matrices, scales, isSpoiled } = normalized(mirroredLower(batchOf('eigh', a)))
  const [, side] = sizesOf(matrices)
  const [row, basis] = spectrumOf('eigh', matrices, Number(hasVectors))
  const results: [Value, Shape][] = [[spoiledWhere(isSpoiled, unscaled(row, scales)), [side]]]
  if (hasVectors) results.push([spoiledWhere(isSpoiled, basis), [side, side]])
  const [values, vectors] = resultsOf('eigh', leadingAxesOf(a), results)
  return hasVectors ? { values, vectors } : { values }
}
