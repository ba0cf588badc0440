// What matrix products and convolutions share: the type that they add in, and their plainest form, as a reduction.

import { CLAMPED, computedAs, type ElementType, isInteger, UINT, ULONG } from '../../compiler/element-types'
import type { Value } from '../graph/value'
import { castTo, combine } from '../operations'
import type { Engine } from '../runtime/engine'
import type { Shape } from '../shape'
import { reduceAxes } from './reduce-axes'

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
