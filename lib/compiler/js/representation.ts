// The type of OpenCL C that holds a JavaScript value, and its literals.

import { DOUBLE, type ElementType, FLOAT, INT, LONG, UINT, ULONG } from '../element-types'
import { type Expr, number, text } from '../ir'
import type { Settings } from './tree'
import {
  BIG_LIMIT,
  type Constant,
  fitsFloat,
  INT_LEAST,
  INT_MOST,
  isWithin,
  LARGEST_LONG,
  LONG_LEAST,
  LONG_MOST,
  type Type,
  UINT_MOST,
  ULONG_MOST,
} from './types'

/** A bigint that neither a long nor a ulong is sure to hold. helpers/bigints.ts has its format. */
export const BIG: ElementType = { ...ULONG, name: 'ulong4', bytes: 32 }

export const isFloating = (type: ElementType): boolean => type.kind === 'float'

/** The type in which arithmetic on numbers in this range is exact, or is rounded as JavaScript's is. */
export function workingType(type: Type, { real }: Settings): ElementType {
  if (type.kind === 'real') return real
  if (type.kind === 'bigint') {
    if (type.least >= LONG_LEAST && type.most <= LONG_MOST) return LONG
    return type.least >= 0n && type.most <= ULONG_MOST ? ULONG : BIG
  }
  if (isWithin(type, INT_LEAST, INT_MOST)) return INT
  if (isWithin(type, 0, UINT_MOST)) return UINT
  return isWithin(type, -LARGEST_LONG, LARGEST_LONG) ? LONG : DOUBLE
}

/** The narrowest type that holds every value of `type`. */
export function representationOf(type: Type, settings: Settings): ElementType {
  const working = workingType(type, settings)
  return working === DOUBLE && fitsFloat(type) ? FLOAT : working
}

function floatText(value: number, type: ElementType): string {
  // The macro NAN may be a call, which cannot stand in a constant array.
  if (!Number.isFinite(value)) return `(${floatText(Math.sign(value) || 0, type)} / 0)`
  const short = type === FLOAT ? [7, 9].map((digits) => Number(value.toPrecision(digits))) : []
  const digits = Object.is(value, -0) ? '-0' : String(short.find((it) => Math.fround(it) === value) ?? value)
  return `${digits}${/[.e]/.test(digits) ? '' : '.0'}${type === FLOAT ? 'f' : ''}`
}

function integerText(value: bigint, { bytes, kind }: ElementType): string {
  const suffix = `${kind === 'unsigned' ? 'u' : ''}${bytes === 8 ? 'L' : ''}`
  if (kind === 'unsigned') return `${BigInt.asUintN(8 * bytes, value)}${suffix}`
  const own = BigInt.asIntN(8 * bytes, value)
  // C has no negative literals, and the least integer has no opposite.
  return own === -(2n ** BigInt(8 * bytes - 1)) ? `(${own + 1n}${suffix} - 1)` : `${own}${suffix}`
}

function bigText(value: bigint): string {
  const words = [value, value >> 64n, value >> 128n, BigInt(value >= BIG_LIMIT || value <= -BIG_LIMIT)]
  return `(ulong4)(${words.map((word) => integerText(word, ULONG)).join(', ')})`
}

export function literal(given: Constant, type: ElementType): Expr {
  if (!isFloating(type)) return text(type === BIG ? bigText(BigInt(given)) : integerText(BigInt(given), type), type)
  const value = type === FLOAT ? Math.fround(Number(given)) : Number(given)
  return number(floatText(value, type), value, type)
}
