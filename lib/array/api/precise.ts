// Arithmetic on `Float32Array` and `Half` elements with more digits and more range than they have. A CPU does it in
// doubles, and a GPU in pairs of floats.

import { computedAs, DOUBLE, type ElementType, FLOAT, FLOAT_PAIR, type Scalar } from '../../compiler/element-types'
import * as ir from '../../compiler/ir'
import { arithmetic, call, convert } from '../../compiler/operators'
import { compute } from '../graph/nodes'
import type { Value } from '../graph/value'
import { addsInDoubles, type Profile } from '../profile'
import { castTo } from './operands'

export const isSingle = (type: ElementType): boolean => computedAs(type) === FLOAT

/** The type in which elements of `type` are added up, as floats. */
export function preciseTypeOf(profile: Profile, type: ElementType): ElementType {
  return isSingle(type) && !addsInDoubles(profile) ? FLOAT_PAIR : DOUBLE
}

export const widened = (value: Value): Value => castTo('widen', value, preciseTypeOf(value.backend.profile, value.type))

/** A number within the range of floats, as a double or as a pair of floats. */
export function preciseScalar(type: ElementType, value: number): Scalar {
  const high = Math.fround(value)
  return { type, value: type === DOUBLE ? value : [high, Math.fround(value - high), 0, 0] }
}

/** The start of a sum of elements of `type`: a pair of floats where sums are kept in those, unless it needs a double's range. */
export function startOfSum(profile: Profile, type: ElementType, start: number): Scalar {
  const fitsPair = start === 0 || (Math.abs(start) > 2 ** -60 && Math.abs(start) < 2 ** 60)
  return preciseScalar(fitsPair ? preciseTypeOf(profile, type) : DOUBLE, start)
}

/** The number that a pair of floats stands for. */
export function numberOfPair([high = 0, low = 0, exponent = 0]: Float32Array): number {
  if (!Number.isFinite(high)) return high
  const digits = low === 0 ? high : high + low
  // The whole power could overflow although the number does not.
  return digits === 0 ? digits : digits * 2 ** (exponent / 2) * 2 ** (exponent / 2)
}

/** `total` is a double or a pair of floats, here and below. */
export function dividedBy(total: Value, divisor: Value | number): Value {
  const precise = typeof divisor === 'number' ? preciseScalar(total.type, divisor) : divisor
  return compute('precise quotient', [total, precise], ([a, b]) =>
    a.type === DOUBLE ? ir.infix(a, '/', b) : ir.call('pair_divide', [a, b], FLOAT_PAIR),
  )
}

export function rootOf(total: Value): Value {
  return compute('precise root', [total], ([a]) => ir.call(a.type === DOUBLE ? 'sqrt' : 'pair_root', [a], a.type))
}

/** The result has the type of `centre`. */
export function squaredDistances(value: Value, centre: Value): Value {
  return compute('squared distance', [value, centre], ([element, mean]) => {
    if (mean.type === FLOAT_PAIR) return ir.call('pair_squared_distance', [convert(element, FLOAT), mean], FLOAT_PAIR)
    const distance = arithmetic('-', element, mean, DOUBLE)
    return arithmetic('*', distance, distance, DOUBLE)
  })
}

/** The exact products of two arrays whose elements all fit a float. */
export function exactProducts(a: Value, b: Value): Value {
  if (preciseTypeOf(a.backend.profile, FLOAT) === DOUBLE) {
    return compute('dot', [a, b], ([x, y]) => arithmetic('*', x, y, DOUBLE), 'product as a double')
  }
  const write = (terms: ir.Expr[]): ir.Expr => ({ ...call('pair_product', terms, FLOAT), type: FLOAT_PAIR })
  return compute('dot', [a, b], write, 'product as a pair')
}
