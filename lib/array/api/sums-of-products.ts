// What matrix products and convolutions share: the type of their result, and their plainest form, as a reduction.

import { type ElementType, FLOAT, HALF, needsDouble, summedAs } from '../../compiler/element-types'
import type { Value } from '../graph/value'
import { checkDouble } from '../profile'
import { totalTypeOf } from '../totals'
import { type Along, reduced } from './lines'
import { castTo, combine, commonTypeOf } from './operands'

/**
 * The type of the sums of the products of two arrays, and the type that both factors are converted to first. The two
 * differ only for integers beside `Half`, which would lose their digits or overflow as `Half`.
 */
export function productTypesOf(method: string, a: Value, b: Value): { factor: ElementType; result: ElementType } {
  const result = summedAs(commonTypeOf(method, [a, b]))
  checkDouble(a.backend.profile, method, needsDouble(result))
  return { factor: result === HALF && a.type !== b.type ? FLOAT : result, result }
}

/** The sums of the products of two values of one type and shape. */
export function sumOfProducts(a: Value, b: Value, along: Along): Value {
  const total = totalTypeOf(a.type)
  const products = combine(castTo('product', a, total), '*', castTo('product', b, total))
  return castTo('product', reduced(products, along, 'add'), a.type)
}
