// Sorting along an axis, and the best elements in an order.

import { INT, UINT, ULONG } from '../../compiler/element-types'
import { cast, type Expr, infix, prefix, select } from '../../compiler/ir'
import { integer, sortKey } from '../../compiler/operators'
import { compute, copyOf, flatten, indices, node, reshape, take, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { axesOf, lengthOf, roundUp } from '../shape'
import { narrowed, transposed } from '../view'
import { castTo, combine, uint } from './operands'

/** Up to so many best elements fit a work-item's registers. */
const MOST_KEPT = 32

/** A matrix with a row for each line along `axes`. */
export function rowsOf(value: Value, axes: readonly number[]): Value {
  const others = axesOf(value.shape).filter((axis) => !axes.includes(axis))
  const moved = transposed(value.shape, [...others, ...axes])
  const sides = [moved.shape.slice(0, others.length), moved.shape.slice(others.length)].map(lengthOf)
  return reshape(viewOf(value, moved), sides)
}

/** Calls `work` with a row for each line along `axes`, and puts the rows of its result back along the first of those. */
export function alongRows(value: Value, axes: readonly number[], work: (rows: Value) => Value[]): Value[] {
  const kept = value.shape.filter((_, axis) => !axes.includes(axis))
  const rows = rowsOf(value, axes)
  const back = axesOf(kept).toSpliced(Math.min(...axes, kept.length), 0, kept.length)
  return work(rows).map((result) => {
    const shaped = reshape(result, [...kept, result.shape[1] as number])
    return viewOf(shaped, transposed(shaped.shape, back))
  })
}

const sidesOf = ({ shape }: Value): [count: number, width: number] => shape as [number, number]
const keysOf = (value: Value): Value => compute('sort key', [value], ([term]) => sortKey(term))

/** Each row in order, or the columns in the order that sorts it. */
export function sortRows(rows: Value, givesIndices: boolean): Value {
  return node(rows.backend, 'sort', { givesIndices }, [rows], givesIndices ? UINT : rows.type, rows.shape)
}

export const sortFlat = (value: Value, givesIndices: boolean): Value =>
  flatten(sortRows(reshape(value, [1, value.length]), givesIndices))

/** For each row, its elements in the given `columns`. */
export function takeInRows(rows: Value, columns: Value): Value {
  const [count, width] = sidesOf(rows)
  return copyOf(take(rows, combine(columns, '+', combine(indices(rows.backend, [count, 1]), '*', uint(width)))))
}

const firstColumns = (rows: Value, count: number): Value => viewOf(rows, narrowed(rows.shape, 1, 0, count))

/** The columns of the `k` least keys of each row, in order. */
function leastColumns(keys: Value, k: number): Value {
  const { backend } = keys
  const [count, width] = sidesOf(keys)
  // On the host, the addon's sort is quicker than a search through bigints.
  if (k > MOST_KEPT || k === 0 || keys.type === ULONG || backend.profile.isHost)
    return firstColumns(sortRows(keys, true), k)
  const packed = compute('key and column', [keys, indices(backend, [width])], ([key, column]) =>
    infix(infix(cast(key, ULONG), '<<', integer(32)), '|', column),
  )
  // Rounding up makes one kernel serve several k.
  return castTo(
    'topK',
    firstColumns(node(backend, 'least', undefined, [packed], ULONG, [count, roundUp(k, 4)]), k),
    UINT,
  )
}

/** The `k` best elements of each row and their columns, best first. */
export function topOfRows(rows: Value, k: number, isLargest: boolean): Value[] {
  const keys = isLargest ? compute('complement', [keysOf(rows)], ([key]) => prefix('~', key)) : keysOf(rows)
  const columns = copyOf(leastColumns(keys, k))
  return [takeInRows(rows, columns), columns]
}

/** A key by which -0 and 0 are equal, as are all NaNs. */
export function equalityKey(term: Expr): Expr {
  return sortKey(
    term.type.kind === 'float' ? select(infix(term, '==', integer(0), INT), integer(0, term.type), term) : term,
  )
}
