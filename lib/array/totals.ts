// The types in which matrix products and convolutions add up their products.

import { CLAMPED, computedAs, type ElementType, isInteger, UINT, ULONG } from '../compiler/element-types'

/** The most products that one work-item of a GPU adds one by one. A float total would stop growing after 2^24 equal ones. */
export const LONGEST_SUM = 2 ** 16

/**
 * The type in which products of `type` are added. Unsigned integers wrap without being undefined, and leave the same
 * low bits as any narrower type would. Clamped bytes are clamped once, at the end.
 */
export function totalTypeOf(type: ElementType): ElementType {
  if (!isInteger(type)) return computedAs(type)
  return type.bytes === 8 || type === CLAMPED ? ULONG : UINT
}
