// Lines up the matrices of linear systems with their right-hand sides, and gives the solutions the shape that NumPy does.

import { checkMatrices } from '../array/api/axes'
import { broadcast, reshape, viewOf } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import { broadcastShapes, checkLimits, lengthOf, type Shape, show } from '../array/shape'
import { transposed } from '../array/view'
import { batchOf, leadingAxesOf, sizesOf, workingTypeOf } from './batches'

export interface Systems {
  /** Two batches with the same count. */
  readonly matrices: Value
  readonly sides: Value
  /** The axes that `matrices` counts along. */
  readonly leading: Shape
  /** The user's result, from a batch of solutions. */
  shaped(solutions: Value): Value
}

const withFirstAxesSwapped = (batch: Value): Value => viewOf(batch, transposed(batch.shape, [1, 0, 2]))

/** `b` is a vector only if it has one axis. */
export function systemsOf(method: string, a: Value, b: Value): Systems {
  checkMatrices(method, a)
  const type = workingTypeOf(method, [a, b])
  const isVector = b.shape.length === 1
  const columns = isVector ? reshape(b, [b.length, 1]) : b
  const [rows, unknowns] = a.shape.slice(-2) as [number, number]
  if (columns.shape.at(-2) !== rows) {
    const reason = `the second needs ${rows} elements if it is a vector, and otherwise ${rows} rows`
    throw new RangeError(`${method}: shapes ${show(a.shape)} and ${show(b.shape)} do not fit: ${reason}`)
  }
  const width = columns.shape.at(-1) as number
  const leading = broadcastShapes(method, [leadingAxesOf(a), leadingAxesOf(columns)])
  const shape = checkLimits(method, [...leading, unknowns, ...(isVector ? [] : [width])])
  const stretched = (value: Value): Value =>
    batchOf(method, broadcast(method, value, [...leading, ...value.shape.slice(-2)]), type)
  const sides = stretched(columns)
  const [count] = sizesOf(sides)
  if (lengthOf(leadingAxesOf(a)) !== 1 || count === 1)
    return { matrices: stretched(a), sides, leading, shaped: (solutions) => reshape(solutions, shape) }
  // One matrix for all is factored once, and the batch is only more columns.
  return {
    matrices: batchOf(method, a, type),
    sides: reshape(withFirstAxesSwapped(sides), [1, rows, count * width]),
    leading: leadingAxesOf(a),
    shaped: (solutions) => reshape(withFirstAxesSwapped(reshape(solutions, [unknowns, count, width])), shape),
  }
}
