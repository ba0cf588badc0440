// Sorting along an axis, and what is read from an order: the best elements, quantiles, and places to insert at.

import { DOUBLE, ELEMENT_TYPES, type ElementType, INT, storageOf, UINT, ULONG } from '../../compiler/element-types'
import { orderedType } from '../../compiler/functions'
import { call, cast, type Expr, infix, prefix, select, text } from '../../compiler/ir'
import { compareExactly, convert, float, integer, isNotANumber, sortKey } from '../../compiler/operators'
import { loadCode, renderBody } from '../../compiler/render'
import { compute, flatten, indices, reshape, take, viewOf } from '../graph/defer'
import { FLAT, fuse } from '../graph/fuse'
import { copyOf, derive, withMemory } from '../graph/store'
import { keepingOnly, type Value } from '../graph/value'
import { castTo, combine, uint } from '../operations'
import { axesOf, lengthOf } from '../shape'
import { narrowed, transposed } from '../view'
import { lineWalk } from './reduce-axes'
import { argSort, sort } from './sort'
import { fitsOneGroup, sortInGroups } from './sort-rows'

/** Up to this length, counting the lesser elements of a row is quicker than the passes of a radix sort. */
const LONGEST_RANKED = 128
/** Up to so many best elements fit a work-item's registers. */
const MOST_KEPT = 32
const ITEMS_PER_UNIT = 2048

const RANK = `
  KERNEL rank(uint n, uint run, uint width, global uint *restrict out INPUTS) {
    EACH_INDEX(i) {
      const uint column = (uint)i % width, first = i - column;
      const T own = AT(i);
      uint place = 0;
      for (uint other = 0; other < width; other++) {
        const T key = AT(first + other);
        place += key < own || (key == own && other < column);
      }
      out[first + place] = column;
    }
  }`

// A work-item keeps the least of its share of a row in order, by passing each that qualifies down the list.
const least = (kept: number): string => `
  KERNEL least(uint n, uint run, uint width, uint shares, uint share, global ulong *restrict out INPUTS) {
    EACH_INDEX(item) {
      const uint row = (uint)item / shares, own = (uint)item % shares, step = GROUP > 1 ? shares : 1;
      const uint first = GROUP > 1 ? own : own * share, last = GROUP > 1 ? width : min(first + share, width);
      ulong best[${kept}];
      UNROLLED for (uint k = 0; k < ${kept}; k++) best[k] = ULONG_MAX;
      for (uint i = first; i < last; i += step) {
        ulong next = AT(row, i, 0);
        if (next >= best[${kept - 1}]) continue;
        UNROLLED for (uint k = 0; k < ${kept}; k++) {
          const ulong held = best[k];
          best[k] = min(held, next);
          next = max(held, next);
        }
      }
      UNROLLED for (uint k = 0; k < ${kept}; k++) out[item * ${kept} + k] = best[k];
    }
  }`

/** Calls `work` with a row for each line along `axes`, and puts the rows of its result back along the first of those. */
export function alongRows(value: Value, axes: readonly number[], work: (rows: Value) => Value[]): Value[] {
  const others = axesOf(value.shape).filter((axis) => !axes.includes(axis))
  const [moved, kept] = [
    transposed(value.shape, [...others, ...axes]),
    others.map((axis) => value.shape[axis] as number),
  ]
  const rows = reshape(viewOf(value, moved), [lengthOf(kept), lengthOf(moved.shape.slice(kept.length))])
  const back = axesOf(kept).toSpliced(Math.min(...axes, kept.length), 0, kept.length)
  value.wasComputed = true
  return work(rows).map((result) => {
    const shaped = reshape(result, [...kept, result.shape[1] as number])
    return viewOf(shaped, transposed(shaped.shape, back))
  })
}

const sidesOf = ({ shape }: Value): [count: number, width: number] => shape as [number, number]
const keysOf = (value: Value): Value => compute('sort key', [value], ([term]) => sortKey(term))

/** The narrowest unsigned type that counts so far, since a radix sort takes a pass for each byte. */
export function narrowestFor(count: number): ElementType {
  return ELEMENT_TYPES.find(({ kind, bytes }) => kind === 'unsigned' && count <= 256 ** bytes) as ElementType
}

/** For each row, the columns in the order that sorts it. */
export function argSortRows(rows: Value): Value {
  const [{ engine, shape, length }, [count, width]] = [rows, sidesOf(rows)]
  if (count === 1 || length === 0) return reshape(argSort(rows), shape)
  return keepingOnly(() => {
    if (width <= LONGEST_RANKED) {
      const keys = copyOf(keysOf(rows), [length])
      return derive(keys, UINT, shape, (out) => {
        const fused = fuse([keys], FLAT)
        engine.launchEach(
          fused.program('rank', () => RANK),
          'rank',
          length,
          [width, out, ...fused.args],
          width,
        )
      })
    }
    if (fitsOneGroup(engine, rows.type, width))
      return derive(rows, UINT, shape, (out) => sortInGroups(rows, width, null, out))
    // The sort is stable, so sorting by element and then by row leaves each row in order.
    const byElement = argSort(rows)
    const byRow = argSort(castTo('sort', combine(byElement, '/', uint(width)), narrowestFor(count)))
    return copyOf(combine(take(byElement, byRow), '%', uint(width)), shape)
  })
}

/** For each row, its elements in the given `columns`. */
function takeInRows(rows: Value, columns: Value): Value {
  const [count, width] = sidesOf(rows)
  return copyOf(take(rows, combine(columns, '+', combine(indices(rows.engine, [count, 1]), '*', uint(width)))))
}

export function sortRows(rows: Value): Value {
  const { engine, type, shape } = rows
  const [count, width] = sidesOf(rows)
  if (count === 1) return reshape(sort(rows), shape)
  if (width <= LONGEST_RANKED || !fitsOneGroup(engine, type, width)) return takeInRows(rows, argSortRows(rows))
  return derive(rows, type, shape, (out) => sortInGroups(rows, width, out, null))
}

const firstColumns = (rows: Value, count: number): Value => viewOf(rows, narrowed(rows.shape, 1, 0, count))

/** The `kept` least of each row of `ulong`, in order. */
function leastOfRows(rows: Value, kept: number): Value {
  const [{ engine, length }, [count, width]] = [rows, sidesOf(rows)]
  const wanted = engine.isSerial ? engine.runLength(length) : Math.ceil(length / (engine.computeUnits * ITEMS_PER_UNIT))
  const share = Math.min(Math.max(wanted, 8 * kept), width)
  const shares = Math.ceil(width / share)
  const candidates = derive(rows, ULONG, [count, shares * kept], (out) => {
    const fused = fuse([rows], lineWalk(1, 2))
    const program = fused.program(`least ${kept}`, () => least(kept))
    engine.launchEach(program, 'least', count * shares, [width, shares, share, out, ...fused.args], share)
  })
  return shares === 1 ? candidates : leastOfRows(candidates, kept)
}

/** The `k` best elements of each row and their columns, best first. */
export function topOfRows(rows: Value, k: number, isLargest: boolean): Value[] {
  const keys = isLargest ? compute('complement', [keysOf(rows)], ([key]) => prefix('~', key)) : keysOf(rows)
  const columns = keepingOnly(() => {
    if (k > MOST_KEPT || k === 0 || keys.type === ULONG) return copyOf(firstColumns(argSortRows(keys), k))
    const packed = compute('key and column', [keys, indices(rows.engine, [sidesOf(rows)[1]])], ([key, column]) => {
      return infix(infix(cast(key, ULONG), '<<', integer(32)), '|', column)
    })
    // Rounding up makes one kernel serve several k.
    return copyOf(castTo('topK', firstColumns(leastOfRows(packed, Math.ceil(k / 4) * 4), k), UINT))
  })
  return [takeInRows(rows, columns), columns]
}

/**
 * The two elements of each sorted row that its quantile `q` lies between, its last, and how far between it lies. NumPy
 * goes from the nearer of the two, and so does this.
 */
export function aroundQuantile(rows: Value, q: number): [near: Value, far: Value, last: Value, share: number] {
  const [sorted, [, width]] = [sortRows(rows), sidesOf(rows)]
  const place = q * (width - 1)
  const column = (index: number): Value => viewOf(sorted, narrowed(sorted.shape, 1, index, 1))
  const near = Math.round(place)
  const far = near > place ? Math.floor(place) : Math.ceil(place)
  return [column(near), column(far), column(width - 1), Math.abs(place - near)]
}

/** The point at `share` of the way from `near` to `far`. `betweenTerms` is the same on the device. */
export function between(near: number, far: number, share: number): number {
  if (near === far) return near
  return Number.isFinite(far - near) ? near + (far - near) * share : near * (1 - share) + far * share
}

/** Weighing both ends is less accurate, but is right beside an infinity and where the distance overflows. */
function betweenTerms(near: Expr, far: Expr, share: Expr): Expr {
  const distance = infix(far, '-', near)
  const stepped = infix(near, '+', infix(distance, '*', share))
  const weighed = infix(infix(near, '*', infix(float(1, DOUBLE), '-', share)), '+', infix(far, '*', share))
  return select(infix(near, '==', far, INT), near, select(call('isfinite', [distance], INT), stepped, weighed))
}

/** A row with a NaN, which sorts last, gives NaN. */
export function quantileOfRows(rows: Value, q: number, type: ElementType): Value {
  const [near, far, last, share] = aroundQuantile(rows, q)
  const write = (terms: Expr[]): Expr => {
    const [from, to, greatest, part] = terms.map((term) => convert(term, DOUBLE)) as [Expr, Expr, Expr, Expr]
    return convert(select(isNotANumber(greatest), greatest, betweenTerms(from, to, part)), type)
  }
  return copyOf(
    compute('quantile', [near, far, last, { type: DOUBLE, value: share }], write, `quantile ${type.array.name}`),
  )
}

/** A key by which -0 and 0 are equal, as are all NaNs. */
export function equalityKey(term: Expr): Expr {
  return sortKey(
    term.type.kind === 'float' ? select(infix(term, '==', integer(0), INT), integer(0, term.type), term) : term,
  )
}

/** Whether an element belongs before `wanted`, by their true values. NaN comes last. */
function goesBefore(element: Expr, wanted: Expr, isRight: boolean): Expr {
  const isBefore = compareExactly(isRight ? '<=' : '<', element, wanted, orderedType([element, wanted]))
  const isBeforeNaN = isRight ? integer(1) : prefix('!', isNotANumber(element))
  return select(isNotANumber(wanted), isBeforeNaN, isBefore)
}

/** For each of `wanted`, how many elements of `sorted` are less, or with `isRight` not greater. */
export function searchSorted(sorted: Value, wanted: Value, isRight: boolean): Value {
  const { engine, type } = sorted
  return derive(wanted, UINT, wanted.shape, (out) => {
    const fused = fuse([wanted], FLAT)
    const program = fused.program(
      `search ${type.array.name} ${isRight}`,
      () => `
      INLINE int goesBefore(${type.name} x, T wanted) {
        ${renderBody(engine.lowered(goesBefore(text('x', type), text('wanted', wanted.type), isRight)))}
      }
      KERNEL search(uint n, uint run, uint length, global const ${storageOf(type)} *restrict sorted,
                    global uint *restrict out INPUTS) {
        EACH_INDEX(i) {
          const T wanted = AT(i);
          uint low = 0, high = length;
          while (low < high) {
            const uint middle = low + (high - low) / 2;
            if (goesBefore(${loadCode(type, 'sorted', 'middle')}, wanted)) low = middle + 1;
            else high = middle;
          }
          out[i] = low;
        }
      }`,
    )
    withMemory(flatten(sorted), (memory) => {
      engine.launchEach(program, 'search', wanted.length, [sorted.length, memory, out, ...fused.args], 32)
    })
  })
}
