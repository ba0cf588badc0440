// A sparse matrix as values of the graph, and all that is computed from it. array/sparse-layout.ts describes the arrays.

import { rangeAlong } from '../../array/api/axes'
import { imaginaryPart, joinParts, realPart } from '../../array/api/complex'
import { and, extremeOfTwo } from '../../array/api/elementwise'
import { scattered } from '../../array/api/indexing'
import { castTo, combine, commonTypeOf, comparison, flagsOf, uint, where } from '../../array/api/operands'
import { cumsum, placesIn } from '../../array/api/ordering'
import { sortFlat } from '../../array/api/sorting'
import { constant, copyOf, indices, node, reshape, take, viewOf } from '../../array/graph/nodes'
import type { Value } from '../../array/graph/value'
import { checkDouble } from '../../array/profile'
import { axesOf, checkLimits, lengthOf, MAX_LENGTH, type Shape, show } from '../../array/shape'
import { STRETCH } from '../../array/sparse-layout'
import { transposed } from '../../array/view'
import { COMPLEX128, scalarOf, UINT, ULONG } from '../../compiler/element-types'
import { floatsOf } from '../batches'

export type Size = readonly [rows: number, columns: number]

export interface Rows {
  readonly size: Size
  readonly starts: Value
  readonly columns: Value
  readonly values: Value
  readonly milestones: Value
}

export const arraysIn = ({ starts, columns, values, milestones }: Rows): Value[] => [
  starts,
  columns,
  values,
  milestones,
]

const zerosLike = (source: Value, shape: Shape, sources?: readonly Value[]): Value =>
  constant(source.backend, shape, scalarOf('zeros', source.type, 0), sources)

/** A matrix that shares no memory with the given arrays. */
export function rowsFrom(size: Size, givenStarts: Value, columns: Value, values: Value): Rows {
  const { backend } = values
  const [height] = size
  const starts = copyOf(givenStarts)
  const boundaries = combine(indices(backend, [Math.ceil((height + values.length) / STRETCH) + 1]), '*', uint(STRETCH))
  const endings = combine(rangeAlong(starts, 0, 1, height), '+', indices(backend, [height]))
  const milestones = height > 0 ? placesIn(endings, boundaries, false) : zerosLike(boundaries, boundaries.shape)
  return { size, starts, columns: copyOf(columns), values: copyOf(values), milestones }
}

/** The starts of `height` rows, from the ascending row of each entry. An entry in a later row belongs to none. */
function startsOf(rows: Value, height: number): Value {
  const numbers = indices(rows.backend, [height + 1])
  return rows.length > 0 ? placesIn(rows, numbers, false) : zerosLike(numbers, numbers.shape, [rows])
}

/** An array of `length` in which each element is the sum of the `values` that have its position. */
function totalsAt(positions: Value, values: Value, length: number): Value {
  if (values.type.part)
    return joinParts(totalsAt(positions, realPart(values), length), totalsAt(positions, imaginaryPart(values), length))
  return scattered('scatter', zerosLike(values, [length]), { positions }, values, '+')
}

/**
 * Sorts entries whose positions are in range, and adds those at equal ones. How many are left is known only on the
 * device, so the arrays keep their length.
 */
export function compressed(size: Size, rows: Value, columns: Value, values: Value): Rows {
  const { backend, length } = values
  const [height, width] = size
  if (length === 0) return rowsFrom(size, startsOf(rows, height), columns, values)
  const keyType = height * width < 2 ** 32 ? UINT : ULONG
  const [rowKeys, columnKeys] = [castTo('key', rows, keyType), castTo('key', columns, keyType)]
  const keys = combine(combine(rowKeys, '*', scalarOf('key', keyType, width)), '+', columnKeys)
  const order = sortFlat(keys, true)
  const sorted = copyOf(take(keys, order))
  const places = indices(backend, [length])
  const previous = take(sorted, combine(extremeOfTwo('maximum', places, 1), '-', uint(1)))
  const slots = { positions: cumsum('cumsum', flagsOf(comparison('ne', '!=', sorted, previous))) }
  // The last entry for each slot stands for all. Slots that are left over get a row beyond the matrix.
  const chosen = scattered('scatter', constant(backend, [length], uint(length)), slots, order)
  const isEntry = comparison('lt', '<', chosen, length)
  const safe = where(isEntry, chosen, 0)
  const starts = startsOf(where(isEntry, take(rows, safe), height), height)
  return rowsFrom(size, starts, take(columns, safe), totalsAt(slots.positions, take(values, order), length))
}

/** The row of each place in the matrix's arrays, which is `size[0]` beyond the last entry, and whether it is an entry. */
function entryRowsOf({ size, starts, values }: Rows): [rows: Value, isEntry: Value] {
  const rows = combine(placesIn(starts, indices(values.backend, [values.length]), true), '-', uint(1))
  return [rows, comparison('lt', '<', rows, size[0])]
}

export function transposedRows(matrix: Rows): Rows {
  const { size, columns, values } = matrix
  const [height, width] = size
  const [rows, isEntry] = entryRowsOf(matrix)
  const keys = where(isEntry, columns, width)
  const order = sortFlat(keys, true)
  const ownColumns = take(where(isEntry, rows, 0), order)
  return rowsFrom([width, height], startsOf(take(keys, order), width), ownColumns, take(values, order))
}

export function denseOf(matrix: Rows): Value {
  const { size, columns, values } = matrix
  const length = lengthOf(checkLimits('toDense', size))
  if (length === 0 || values.length === 0) return zerosLike(values, size, arraysIn(matrix))
  const [rows, isEntry] = entryRowsOf(matrix)
  const positions = where(isEntry, combine(combine(rows, '*', uint(size[1])), '+', columns), 0)
  return reshape(totalsAt(positions, where(isEntry, values, 0), length), size)
}

export function diagonalOfRows(matrix: Rows): Value {
  const { size, columns, values } = matrix
  const length = Math.min(...size)
  if (length === 0 || values.length === 0) return zerosLike(values, [length], arraysIn(matrix))
  const [rows, isEntry] = entryRowsOf(matrix)
  const isOnDiagonal = and('and', isEntry, comparison('eq', '==', rows, columns))
  return totalsAt(extremeOfTwo('minimum', rows, length - 1), where(isOnDiagonal, values, 0), length)
}

/** The product with a vector, or with matrices in the last two axes. */
export function productWith(matrix: Rows, dense: Value): Value {
  const { size, values } = matrix
  const [height, depth] = size
  const axis = Math.max(dense.shape.length - 2, 0)
  if (dense.shape[axis] !== depth) {
    const reason = `the first has ${depth} columns, and the second ${dense.shape[axis] ?? 'no'} rows`
    throw new RangeError(`matmul: shapes ${show(size)} and ${show(dense.shape)} do not fit: ${reason}`)
  }
  const { backend } = values
  const type = floatsOf(commonTypeOf('matmul', [values, dense]))
  checkDouble(backend.profile, 'matmul', type === COMPLEX128)
  const shape = checkLimits('matmul', dense.shape.with(axis, height))
  if (values.length === 0 || dense.length === 0)
    return constant(backend, shape, scalarOf('matmul', type, 0), [...arraysIn(matrix), dense])
  // A batch is only more columns.
  const order = [axis, ...axesOf(shape).toSpliced(axis, 1)]
  const moved = axis > 0 ? viewOf(dense, transposed(dense.shape, order)) : dense
  const width = dense.length / depth
  // The kernels count a task for each stretch and column with 32 bits.
  if (matrix.milestones.length * width > MAX_LENGTH)
    throw new RangeError(`matmul: a matrix with ${values.length} entries cannot take ${width} columns at once`)
  const factor = reshape(castTo('matmul', moved, type), [depth, width])
  const product = node(backend, 'sparseProduct', undefined, [...arraysIn(matrix), factor], type, [height, width])
  const results = reshape(product, moved.shape.with(0, height))
  return axis > 0
    ? viewOf(
        results,
        transposed(
          results.shape,
          axesOf(shape).map((own) => order.indexOf(own)),
        ),
      )
    : results
}
