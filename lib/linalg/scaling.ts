// Powers of two that keep a solver's steps from overflowing and underflowing. Multiplying by them rounds nothing.

import { absolute } from '../array/api/arithmetic'
import { comparison, where } from '../array/api/operands'
import { compute } from '../array/graph/nodes'
import type { Value } from '../array/graph/value'
import { DOUBLE, type ElementType } from '../compiler/element-types'
import { type Expr, infix, pair, parts, select } from '../compiler/ir'
import { float, mathExtreme } from '../compiler/operators'
import { apply, isLess, multiply } from '../compiler/real'
import { reducedAlong } from './batches'

/** The sums and the growth of an elimination may take so many bits above its largest element. */
const HEADROOM = 28

/** The exponent of the least power of two that overflows. */
const overflowOf = (type: ElementType): number => (type === DOUBLE ? 1024 : 128)

/** The size of each element's larger part. Unlike a complex number's absolute value, that never overflows. */
export function magnitudesOf(value: Value): Value {
  return compute('larger part', [value], ([term]) => {
    if (!term.type.part) return apply('fabs', term)
    const [re, im] = parts(term)
    return mathExtreme('max', apply('fabs', re), apply('fabs', im))
  })
}

/** The greatest magnitude along the `axes` of a batch, which is NaN if any is. */
export const greatestAlong = (batch: Value, axes: readonly number[]): Value =>
  reducedAlong(magnitudesOf(batch), axes, 'max')

/** The factors that bring `magnitudes` between 1 and 4. They are found bit by bit, since no device's `exp2` need be exact. */
export function normalizingScales(magnitudes: Value): Value {
  return compute('normalizing scale', [magnitudes], ([size]) => {
    const power = (exponent: number): Expr => float(2 ** exponent, size.type)
    let scale = power(0)
    for (let bits = overflowOf(size.type) / 2; bits >= 2; bits /= 2) {
      const scaled = multiply(size, scale)
      const unlessSmall = select(isLess(scaled, power(bits)), power(0), power(-bits))
      scale = multiply(scale, select(isLess(scaled, power(2 - bits)), power(bits), unlessSmall))
    }
    return scale
  })
}

/**
 * Factors that are 1 but for extreme `magnitudes`, and so flush no small element that an elimination could have kept.
 * With `isRoot`, each is the square root of such a factor.
 */
export function moderatingScales(magnitudes: Value, isRoot = false): Value {
  const write = (size: Expr): Expr => {
    const top = overflowOf(size.type)
    const power = (exponent: number): Expr => float(2 ** exponent, size.type)
    const factor = (exponent: number): Expr => power(isRoot ? exponent / 2 : exponent)
    const unlessSmall = select(isLess(power(top - HEADROOM), size), factor(-HEADROOM), power(0))
    return select(isLess(size, power(-top / 2)), factor(top / 2), unlessSmall)
  }
  return compute(`moderating scale ${isRoot}`, [magnitudes], ([size]) => write(size))
}

/** Applies `operator` to each part of `value` and a real number. Complex arithmetic would turn an infinite part into NaN. */
function withReal(operator: '*' | '/', value: Value, real: Value): Value {
  return compute(`each part ${operator}`, [value, real], ([term, factor]) => {
    if (!term.type.part) return infix(term, operator, factor)
    const [re, im] = parts(term)
    return pair(infix(re, operator, factor), infix(im, operator, factor), term.type)
  })
}

export const scaled = (value: Value, factors: Value): Value => withReal('*', value, factors)
export const unscaled = (value: Value, factors: Value): Value => withReal('/', value, factors)

/** The elements divided by their absolute values, and 1 for 0. */
export function phasesOf(value: Value): Value {
  const tame = scaled(value, moderatingScales(magnitudesOf(value)))
  return where(comparison('eq', '==', value, 0), 1, unscaled(tame, absolute(tame)))
}
