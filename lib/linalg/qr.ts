// QR factors.

import { absolute } from '../array/api/arithmetic'
import { triangle } from '../array/api/diagonals'
import { combine, where } from '../array/api/operands'
import type { DeviceArray } from '../array/device-array'
import { copyOf, node, viewOf } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import { checkLimits } from '../array/shape'
import type { Elements } from '../array/types'
import { adjointOf, batchOf, diagonalOf, leadingAxesOf, placeMask, resultsOf, sizesOf, valuesOf } from './batches'
import { greatestAlong, normalizingScales, phasesOf, scaled, unscaled } from './scaling'
import type { FloatsOf } from './types'

/** R, and with `hasVectors` also Q, of matrices whose largest elements are near 1. R's diagonal is not negative. */
export function qrFactorsOf(method: string, matrices: Value, hasVectors: boolean): [r: Value, q: Value] {
  const { backend, type } = matrices
  const [count, rows, columns] = sizesOf(matrices)
  const steps = Math.min(rows, columns)
  const length = steps * columns + (hasVectors ? rows * steps : 0)
  const packed = node(backend, 'qr', { hasVectors }, [matrices], type, checkLimits(method, [count, length]))
  const part = (height: number, width: number, offset: number): Value =>
    viewOf(packed, { shape: [count, height, width], strides: [length, width, 1], offset })
  const upper = part(steps, columns, 0)
  // Each reflector leaves a sign that differs between devices, and this makes the factors unique.
  const phases = copyOf(phasesOf(diagonalOf(upper)))
  const turned = combine(upper, '*', adjointOf(phases))
  const r = where(placeMask(matrices, steps, columns, '=='), absolute(upper), triangle('triu', turned))
  return [r, hasVectors ? combine(part(rows, steps, steps * columns), '*', phases) : r]
}

/**
 * The reduced QR factors: `q` has orthonormal columns, `r` is upper triangular, and their product is `a`.
 * The diagonal of `r` is real and not negative.
 */
export function qr<T extends Elements>(a: DeviceArray<T>): { q: DeviceArray<FloatsOf<T>>; r: DeviceArray<FloatsOf<T>> }
export function qr(...args: unknown[]): unknown {
  const [a] = valuesOf('qr', args, 1, 1) as [Value]
  const matrices = batchOf('qr', a)
  const scales = normalizingScales(greatestAlong(matrices, [1]))
  const [upper, basis] = qrFactorsOf('qr', scaled(matrices, scales), true)
  const [q, r] = resultsOf('qr', leadingAxesOf(a), [
    [basis, basis.shape.slice(1)],
    [unscaled(upper, scales), upper.shape.slice(1)],
  ])
  return { q, r }
}
