// Quantiles and medians, which are read from sorted rows.

import { DOUBLE, type ElementType, FLOAT, FLOAT_PAIR, INT, UINT } from '../../compiler/element-types'
import { call, cast, type Expr, infix, prefix, select } from '../../compiler/ir'
import { convert, extreme, float, integer, isNotANumber } from '../../compiler/operators'
import { mismatch } from '../../core/extension'
import { combined, converted } from '../graph/forms'
import { compute, reshape, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { swappedView } from '../layout'
import { checkLimits, isList } from '../shape'
import { nanMask } from './arithmetic'
import { rangeAlong } from './axes'
import { not } from './elementwise'
import { reduced } from './lines'
import { castTo, flagsOf, uint, where } from './operands'
import { preciseScalar, preciseTypeOf } from './precise'
import { alongNonEmpty, meanType, type Options, optionsOf, type Reduced, SKIPPING_OPTIONS } from './requests'
import { skipsNaN } from './skipping'
import { rowsOf, sortRows, takeInRows } from './sorting'
import { download, downloadScalars, upload } from './transfer'

/**
 * The two elements of each sorted row that its quantile `q` lies between, its last, and how far between it lies. NumPy
 * goes from the nearer of the two, and so does this.
 */
function aroundQuantile(rows: Value, q: number): [near: Value, far: Value, last: Value, share: number] {
  const sorted = sortRows(rows, false)
  const width = rows.shape[1] as number
  const place = q * (width - 1)
  const column = (index: number): Value => rangeAlong(sorted, 1, index, 1)
  const near = Math.round(place)
  const far = near > place ? Math.floor(place) : Math.ceil(place)
  return [column(near), column(far), column(width - 1), Math.abs(place - near)]
}

/** The point at `share` of the way from `near` to `far`. `betweenDoubles` is the same on the device. */
function between(near: number, far: number, share: number): number {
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
function quantileOfRows(rows: Value, q: number, type: ElementType): Value {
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

/**
 * A matrix of doubles with a column for each of `shares`. The places are computed on the device, since with `isSkipping`
 * they depend on how many numbers each row has.
 */
function quantilesOfRows(rows: Value, shares: readonly number[], isSkipping: boolean): Value {
  const [height, width] = rows.shape as [number, number]
  const sorted = sortRows(rows, false)
  const counts = isSkipping
    ? reduced(flagsOf(not('not', nanMask(rows))), { axes: [1], shape: [height, 1] }, 'add')
    : uint(width)
  const places = compute(
    'place of a quantile',
    [upload(rows.backend, DOUBLE, Float64Array.from(shares)), counts],
    ([q, count]) => infix(q, '*', cast(infix(extreme('max', count, integer(1), UINT), '-', integer(1)), DOUBLE)),
  )
  const [below, above] = ['floor', 'ceil'].map((name) =>
    takeInRows(
      sorted,
      compute(`${name} of a place`, [places], ([place]) => cast(call(name, [place], DOUBLE), UINT)),
    ),
  ) as [Value, Value]
  const points = compute('quantiles', [below, above, places], ([low, high, place]) => {
    const [from, to] = [low, high].map((term) => convert(term, DOUBLE)) as [Expr, Expr]
    const share = infix(place, '-', call('floor', [place], DOUBLE))
    const fromAbove = betweenDoubles(to, from, infix(float(1, DOUBLE), '-', share))
    return select(infix(share, '<', float(0.5, DOUBLE), INT), betweenDoubles(from, to, share), fromAbove)
  })
  return isSkipping ? points : where(nanMask(rangeAlong(sorted, 1, width - 1, 1)), Number.NaN, points)
}

function shareOf(given: unknown): number {
  if (typeof given !== 'number') throw mismatch('quantile', 'a number or a list of numbers', given)
  if (given >= 0 && given <= 1) return given
  throw new RangeError(`quantile needs a number from 0 to 1, got ${given}`)
}

async function quantileOfOneRow(row: Value, q: number): Promise<number> {
  const [near, far, last, share] = aroundQuantile(row, q)
  const [from = 0, to = 0, greatest] = (await downloadScalars(near, far, last)).map(Number)
  return Number.isNaN(greatest) ? Number.NaN : between(from, to, share)
}

export function quantile(method: string, self: Value, given: unknown, givenOptions?: Options): Reduced {
  const options = optionsOf(method, givenOptions, SKIPPING_OPTIONS)
  const { axes, shape, isAwaited } = alongNonEmpty(method, self, options)
  const isSkipping = skipsNaN(method, self, options)
  const rows = rowsOf(self, axes)
  if (!isList(given) && !isSkipping) {
    const q = shareOf(given)
    return isAwaited ? quantileOfOneRow(rows, q) : reshape(quantileOfRows(rows, q, meanType(self)), shape)
  }
  const shares = isList(given) ? Array.from(given, shareOf) : [shareOf(given)]
  const resultShape = isList(given) ? checkLimits(method, [shares.length, ...shape]) : shape
  const points = quantilesOfRows(rows, shares, isSkipping)
  if (isAwaited) return download(points).then((data) => (isList(given) ? Array.from(data as Float64Array) : data[0]))
  return castTo(method, reshape(viewOf(points, swappedView(points.shape)), resultShape), meanType(self))
}

export function median(method: string, self: Value, options?: Options): Reduced {
  return quantile(method, self, 0.5, options)
}
