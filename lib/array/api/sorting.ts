// Sorting along an axis, and what is read from an order: the best elements and quantiles.

import { DOUBLE, type ElementType, FLOAT, FLOAT_PAIR, INT, UINT, ULONG } from '../../compiler/element-types'
import { call, cast, type Expr, infix, prefix, select } from '../../compiler/ir'
import { convert, float, integer, isNotANumber, sortKey } from '../../compiler/operators'
import { combined, converted } from '../graph/forms'
import { compute, copyOf, flatten, indices, node, reshape, take, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { axesOf, lengthOf, roundUp } from '../shape'
import { narrowed, transposed } from '../view'
import { castTo, combine, uint } from './operands'
import { preciseScalar, preciseTypeOf } from './precise'

/** Up to so many best elements fit a work-item's registers. */
const MOST_KEPT = 32

/** Calls `work` with a row for each line along `axes`, and puts the rows of its result back along the first of those. */
export function alongRows(value: Value, axes: readonly number[], work: (rows: Value) => Value[]): Value[] {
  const others = axesOf(value.shape).filter((axis) => !axes.includes(axis))
  const [moved, kept] = [
    transposed(value.shape, [...others, ...axes]),
    others.map((axis) => value.shape[axis] as number),
  ]
  const rows = reshape(viewOf(value, moved), [lengthOf(kept), lengthOf(moved.shape.slice(kept.length))])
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
function takeInRows(rows: Value, columns: Value): Value {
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

/**
 * The two elements of each sorted row that its quantile `q` lies between, its last, and how far between it lies. NumPy
 * goes from the nearer of the two, and so does this.
 */
export function aroundQuantile(rows: Value, q: number): [near: Value, far: Value, last: Value, share: number] {
  const [sorted, [, width]] = [sortRows(rows, false), sidesOf(rows)]
  const place = q * (width - 1)
  const column = (index: number): Value => viewOf(sorted, narrowed(sorted.shape, 1, index, 1))
  const near = Math.round(place)
  const far = near > place ? Math.floor(place) : Math.ceil(place)
  return [column(near), column(far), column(width - 1), Math.abs(place - near)]
}

/** The point at `share` of the way from `near` to `far`. `betweenDoubles` is the same on the device. */
export function between(near: number, far: number, share: number): number {
  if (near === far) return near
  return Number.isFinite(far - near) ? near + (far - near) * share : near * (1 - share) + far * share
}

/** Weighing both ends is less accurate, but is right beside an infinity and where the distance overflows. */
function betweenDoubles(near: Expr, far: Expr, share: Expr): Expr {
  const distance = infix(far, '-', near)
  const stepped = infix(near, '+', infix(distance, '*', share))
  const weighed = infix(infix(near, '*', infix(float(1, DOUBLE), '-', share)), '+', infix(far, '*', share))
  return select(infix(near, '==', far, INT), near, select(call('isfinite', [distance], INT), stepped, weighed))
}

/** The same for floats, with the share as a pair of floats. Pairs never overflow, and an infinite end prevails. */
function betweenFloats(near: Expr, far: Expr, share: Expr): Expr {
  const pairOf = (term: Expr): Expr => converted(term, FLOAT_PAIR)
  const distance = combined('+', pairOf(far), pairOf(prefix('-', near)))
  const stepped = converted(combined('+', pairOf(near), combined('*', distance, share)), FLOAT)
  const areFinite = infix(call('isfinite', [near], INT), '&', call('isfinite', [far], INT))
  return select(infix(near, '==', far, INT), near, select(areFinite, stepped, infix(near, '+', far)))
}

/** A row with a NaN, which sorts last, gives NaN. */
export function quantileOfRows(rows: Value, q: number, type: ElementType): Value {
  const [near, far, last, share] = aroundQuantile(rows, q)
  const precise = preciseTypeOf(rows.backend.profile, type)
  const write = (terms: Expr[]): Expr => {
    const part = terms[3] as Expr
    const real = precise === DOUBLE ? DOUBLE : FLOAT
    const [from, to, greatest] = terms.slice(0, 3).map((term) => convert(term, real)) as [Expr, Expr, Expr]
    const point = precise === DOUBLE ? betweenDoubles(from, to, part) : betweenFloats(from, to, part)
    return convert(select(isNotANumber(greatest), greatest, point), type)
  }
  return compute('quantile', [near, far, last, preciseScalar(precise, share)], write, `quantile ${type.array.name}`)
}

/** A key by which -0 and 0 are equal, as are all NaNs. */
export function equalityKey(term: Expr): Expr {
  return sortKey(
    term.type.kind === 'float' ? select(infix(term, '==', integer(0), INT), integer(0, term.type), term) : term,
  )
}
