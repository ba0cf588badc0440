// An exact correlation of integers by way of the FFT. They are multiplied as on paper, with bytes for digits.

import { DOUBLE, type ElementType, LONG, ULONG } from '../../../compiler/element-types'
import { call, cast, infix } from '../../../compiler/ir'
import { bitwise, integer } from '../../../compiler/operators'
import { compute, copyOf, viewOf } from '../../graph/nodes'
import type { Value } from '../../graph/value'
import { realPart } from '../complex'
import { castTo, combine, uint } from '../operands'
import type { Circle } from './circular'

/**
 * The error of a convolution of bytes in doubles is below 2^-27 times the square root of the product of the lengths.
 * Up to this product it is therefore below a quarter, and rounding gives the exact integer.
 */
export const MOST_EXACT = 2 ** 50

/** The digits of an integer array, lowest first, as doubles. The highest one has the sign. */
function digitsOf(value: Value): Value[] {
  const { bytes, kind } = value.type
  const wide = kind === 'signed' ? LONG : ULONG
  return Array.from({ length: bytes }, (_, place) => {
    const isHighest = place === bytes - 1
    return compute(isHighest ? 'highest digit' : 'digit', [value, uint(8 * place)], ([term, shift]) => {
      const shifted = bitwise('>>', term, shift, wide)
      return cast(isHighest ? shifted : bitwise('&', shifted, integer(255), wide), DOUBLE)
    })
  })
}

/** The columns of digits that the product has. Those beyond the width of the result are never needed. */
export function columnCount(padded: Value, weights: Value, type: ElementType): number {
  return Math.min(padded.type.bytes + weights.type.bytes - 1, type.bytes)
}

/** The two values may have narrower types than the result's `type`, and then need fewer transforms. */
export function correlateByDigits(circle: Circle, padded: Value, weights: Value, type: ElementType): Value {
  const first = digitsOf(padded).map((digit) => circle.spectrumOf(digit))
  const second = digitsOf(circle.reversed(weights)).map((digit) => circle.spectrumOf(digit))
  const columnAt = (place: number): Value => {
    const products = first.flatMap((spectrum, index) => {
      const other = second[place - index]
      return other ? combine(spectrum, '*', other) : []
    })
    const sums = circle.inverseOf(products.reduce((sum, next) => combine(sum, '+', next)))
    const inputs = [realPart(viewOf(sums, circle.results)), uint(8 * place)]
    return copyOf(
      compute('column', inputs, ([sum, shift]) =>
        infix(cast(call('convert_long_sat_rte', [sum], LONG), ULONG), '<<', shift),
      ),
    )
  }
  const count = columnCount(padded, weights, type)
  const columns = Array.from({ length: count }, (_, place) => columnAt(place))
  const total = columns.reduce((sum, next) => combine(sum, '+', next))
  return castTo('convolve', total, type)
}
