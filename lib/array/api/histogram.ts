// Counts elements into bins of one width.

import { DOUBLE, FLOAT, holds, INT, isInteger, UINT } from '../../compiler/element-types'
import { cast, type Expr, infix, prefix, select } from '../../compiler/ir'
import { extreme, integer } from '../../compiler/operators'
import { checkOptions, mismatch, whole } from '../../core/extension'
import type { Operands } from '../graph/formula'
import { compute, constant, node, take } from '../graph/nodes'
import type { Value } from '../graph/value'
import { MAX_LENGTH } from '../shape'
import type { HistogramOptions } from '../types'
import { castTo, combine, uint } from './operands'
import { preciseTypeOf } from './precise'
import { upload } from './transfer'

function finite(name: string, value: unknown): number {
  if (typeof value !== 'number') throw mismatch(`histogram: ${name}`, 'a number', value)
  if (Number.isFinite(value)) return value
  throw new RangeError(`histogram: ${name} needs a finite number, got ${value}`)
}

/** An element's bin, or `bins` if it has none. Multiplying first keeps whole numbers exact. */
function binOf([element, least, most, width, bins]: Operands): Expr {
  const { type } = least
  const own = cast(element, type)
  const isInside = infix(infix(own, '>=', least, INT), '&', infix(own, '<=', most, INT))
  const offset = select(isInside, infix(own, '-', least), integer(0, type))
  const bin = cast(infix(infix(offset, '*', cast(bins, type)), '/', width), UINT)
  return select(isInside, extreme('min', bin, infix(bins, '-', integer(1)), UINT), bins)
}

/** Up to so many bins, the host finds their edges quickly, and an estimate in floats is off by at most one bin. */
const MOST_TABULATED = 2 ** 16

/** The least float for which `isReached` holds, if that is so for all greater ones too, and for infinity. */
function leastFloat(isReached: (float: number) => boolean): number {
  const float = new Float32Array(1)
  const bits = new Uint32Array(float.buffer)
  const floatAt = (rank: number): number => {
    bits[0] = Math.abs(rank)
    return Math.sign(rank) * (float[0] as number)
  }
  let low = -0x7f80_0000
  let high = 0x7f80_0000
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2)
    if (isReached(floatAt(middle))) high = middle
    else low = middle
  }
  return floatAt(high)
}

/** The least float of each bin, and then the least one beyond `max`. */
function edgesOf(min: number, max: number, bins: number): Float32Array {
  return Float32Array.from({ length: bins + 1 }, (_, bin) =>
    leastFloat((it) => it > max || (bin < bins && it >= min && ((it - min) * bins) / (max - min) >= bin)),
  )
}

/** The same bins as `binOf` gives, without doubles: an estimate in floats, which the edges around it correct. */
function binsOfFloats(value: Value, min: number, max: number, bins: number): Value {
  const { backend } = value
  const edges = backend.table(`edges ${min} ${max} ${bins}`, () => upload(backend, FLOAT, edgesOf(min, max, bins)))
  const floats = castTo('histogram', value, FLOAT)
  const numbers = [min, min - Math.fround(min), bins / (max - min), bins - 1]
  const scalars = numbers.map((number) => ({ type: FLOAT, value: Math.fround(number) }))
  const estimate = compute('estimated bin', [floats, ...scalars], ([element, least, rest, scale, last]) => {
    const place = infix(infix(infix(element, '-', least), '-', rest), '*', scale)
    return cast(extreme('min', extreme('max', place, integer(0, FLOAT), FLOAT), last, FLOAT), UINT)
  })
  const around = [estimate, combine(estimate, '+', uint(1))].map((positions) => take(edges, positions))
  // The bin before the first wraps around, and so is not counted either.
  return compute('corrected bin', [floats, estimate, ...around], ([element, bin, lower, upper]) => {
    const isBelow = prefix('!', infix(element, '>=', lower, INT))
    const moved = (step: string): Expr => infix(bin, step, integer(1, UINT))
    return select(isBelow, moved('-'), select(infix(element, '>=', upper, INT), moved('+'), bin))
  })
}

export function histogram(value: Value, options: HistogramOptions): Value {
  const { backend, type } = value
  const given = checkOptions('histogram', options, ['bins', 'min', 'max'])
  const bins = whole('histogram: bins', given.bins, 1)
  const min = finite('min', given.min)
  const max = finite('max', given.max)
  if (bins > MAX_LENGTH) throw new RangeError(`histogram: bins can be at most ${MAX_LENGTH}, got ${bins}`)
  if (min >= max) throw new RangeError(`histogram: min must be less than max, got ${min} and ${max}`)
  if (!Number.isFinite((max - min) * bins)) {
    throw new RangeError(`histogram: the range from ${min} to ${max} is too wide to divide into ${bins} bins`)
  }
  const isWithinFloats = Math.max(-min, max) < 2 ** 100 && max - min > Math.max(-min, max, 2 ** -60) * 2 ** -20
  if (preciseTypeOf(backend.profile, type) !== DOUBLE && bins <= MOST_TABULATED && isWithinFloats) {
    return bincount(binsOfFloats(value, min, max, bins), bins)
  }
  // Small integers give the same bins without doubles, which are slow in software.
  const isSmall = isInteger(type) && type.bytes < 4 && [min, max, (max - min) * bins].every((it) => holds(INT, it))
  const real = isSmall && !backend.profile.hasDouble ? INT : DOUBLE
  const bounds = [min, max, max - min].map((bound) => ({ type: real, value: bound }))
  return bincount(compute('bin', [value, ...bounds, uint(bins)], binOf), bins)
}

/** How often each whole number below `bins` occurs among elements of the type `uint`. Others are not counted. */
export function bincount(value: Value, bins: number): Value {
  const { backend, length } = value
  return length > 0
    ? node(backend, 'count', undefined, [value], UINT, [bins])
    : constant(backend, [bins], uint(0), [value])
}
