// What matrix products and convolutions share: the type that they add in, and their plainest form, as a reduction.

import {
  CLAMPED,
  computedAs,
  type ElementType,
  FLOAT,
  HALF,
  isInteger,
  needsDouble,
  summedAs,
  UINT,
  ULONG,
} from '../../compiler/element-types'
import type { Value } from '../graph/value'
import { castTo, combine, commonTypeOf } from '../operations'
import type { Engine } from '../runtime/engine'
import type { Shape } from '../shape'
import { reduceAxes } from './reduce-axes'

/** The most products that a GPU's tile adds one by one. A float total would stop growing after 2^24 equal ones. */
export const LONGEST_SUM = 2 ** 16

/**
 * The type of the sums of the products of two arrays, and the type that both factors are converted to first. The two
 * differ only for integers beside `Half`, which would lose their digits or overflow as `Half`.
 */
export function productTypesOf(method: string, a: Value, b: Value): { factor: ElementType; result: ElementType } {
  const result = summedAs(commonTypeOf(method, [a, b]))
  a.engine.checkDouble(method, needsDouble(result))
  return { factor: result === HALF && a.type !== b.type ? FLOAT : result, result }
}

/**
 * The type in which products of `type` are added. Unsigned integers wrap without being undefined, and leave the same
 * low bits as any narrower type would. Clamped bytes are clamped once, at the end.
 */
export function totalTypeOf(type: ElementType): ElementType {
  if (!isInteger(type)) return computedAs(type)
  return type.bytes === 8 || type === CLAMPED ? ULONG : UINT
}

/** Defines `W`, the type of a total, and `MULTIPLY_ADD`. Where a device lacks it, `fma` is a slow emulation. */
export function totalSource({ hasFma }: Engine, total: ElementType): string {
  return `
    #define W ${total.name}
    #define MULTIPLY_ADD(a, b, c) ${hasFma && total.kind === 'float' ? 'fma(a, b, c)' : '((a) * (b) + (c))'}
  `
}

/**
 * Whether the axes that are summed over must be the last. Mesa's llvmpipe allows only short loops, so along any other
 * axis it would leave a partial total in memory for every few products.
 */
export const needsSumsLast = ({ longestLoop }: Engine): boolean => Number.isFinite(longestLoop)

/** The sums along `axes` of totals, in an array of `shape`. */
export function sumOfTotals(totals: Value, axes: readonly number[], shape: Shape): Value {
  const { type } = totals
  return reduceAxes(totals, axes, shape, { type, code: ['0', 'v', 'return a + b'], result: [type, 'a'] })
}

/** The sums along `axes` of the products of two values of one type and shape. */
export function sumOfProducts(a: Value, b: Value, axes: readonly number[], shape: Shape): Value {
  const total = totalTypeOf(a.type)
  const products = combine(castTo('product', a, total), '*', castTo('product', b, total))
  return castTo('product', sumOfTotals(products, axes, shape), a.type)
}
