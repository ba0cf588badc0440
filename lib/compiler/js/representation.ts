// The type of OpenCL C that holds a JavaScript value, its literals, and the conversions between those types.

import { DOUBLE, type ElementType, FLOAT, INT, LONG, UINT, ULONG } from '../element-types'
import { call, cast, type Expr, text } from '../ir'
import type { Settings } from './tree'
import { type Constant, fitsFloat, INT_LEAST, INT_MOST, isWithin, LONG_MOST, type Type, UINT_MOST } from './types'

/** Stands in for a double that is whole, NaN or infinite, on a device without doubles. soft-wholes.ts has its format. */
export const SOFT: ElementType = { ...LONG }
export const [SOFT_EXPONENT_BITS, SOFT_SPECIAL] = [10n, 1023n]

/** The largest double that a long holds. */
const LARGEST_LONG = 2 ** 63 - 1024

/** The type in which arithmetic on whole numbers in this range is exact, or is rounded as JavaScript's is. */
export function workingType(type: Type, { real, hasDouble }: Settings): ElementType {
  if (type.kind !== 'whole') return type.kind === 'real' ? real : type.most > LONG_MOST ? ULONG : LONG
  if (isWithin(type, INT_LEAST, INT_MOST)) return INT
  if (isWithin(type, 0, UINT_MOST)) return UINT
  return isWithin(type, -LARGEST_LONG, LARGEST_LONG) ? LONG : hasDouble ? DOUBLE : SOFT
}

export const isWide = (type: ElementType): boolean => type === SOFT || type.kind === 'float'

/** The narrowest type that holds every value of `type`. */
export function representationOf(type: Type, settings: Settings): ElementType {
  const working = workingType(type, settings)
  return type.kind === 'whole' && isWide(working) && fitsFloat(type) ? settings.real : working
}

function softBits(value: number): bigint {
  if (!Number.isFinite(value)) return (BigInt(Math.sign(value) || 0) << SOFT_EXPONENT_BITS) | SOFT_SPECIAL
  const exponent = BigInt(Math.max(BigInt(Math.abs(value)).toString(2).length - 53, 0))
  return ((BigInt(value) >> exponent) << SOFT_EXPONENT_BITS) | exponent
}

export function softValue(bits: bigint): number {
  const [digits, exponent] = [Number(bits >> SOFT_EXPONENT_BITS), bits & SOFT_SPECIAL]
  return digits * (exponent === SOFT_SPECIAL ? Infinity : 2 ** Number(exponent))
}

function floatText(given: number, type: ElementType): string {
  const value = type === FLOAT ? Math.fround(given) : given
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

export function literal(value: Constant, type: ElementType): Expr {
  if (type.kind === 'float') return text(floatText(Number(value), type), type)
  return text(integerText(type === SOFT ? softBits(Number(value)) : BigInt(value), type), type)
}

/** The same value in another type, which holds it or else is a float. */
export function widened(value: Expr, type: ElementType): Expr {
  const from = value.type
  if (from === type || (from !== SOFT && type !== SOFT)) return cast(value, type)
  if (from === SOFT)
    return cast(type === FLOAT ? call('soft_to_float', [value], FLOAT) : call('soft_to_long', [value], LONG), type)
  return from === FLOAT ? call('soft_from_float', [value], SOFT) : call('soft_from_long', [cast(value, LONG)], SOFT)
}
