// The user's scalars. Each counts by its own value, and is never first forced into the type of the array beside it.

import {
  BOOL,
  type Complex,
  DOUBLE,
  type ElementType,
  FLOAT,
  isComplexScalar,
  isInteger,
  limitsOf,
  roundedTo,
  type Scalar,
  scalarOf,
} from '../../compiler/element-types'

const LEAST_NORMAL_FLOAT = 2 ** -126

/** The scalar as an element of `type`. A number beyond the range of a float type becomes an infinity, as in NumPy. */
export function elementOf(place: string, type: ElementType, given: unknown): Scalar {
  if (type.kind === 'float' && typeof given === 'number') return { type, value: roundedTo(type, given) }
  return scalarOf(place, type, given)
}

/**
 * The scalar as an operand of arithmetic whose result has `type`. Beside floats and halves it is a float, unless that
 * would lose its size or change a whole number.
 */
export function termOf(place: string, type: ElementType, given: unknown): Scalar {
  if (type.kind !== 'float' || type === DOUBLE || typeof given !== 'number') return scalarOf(place, type, given)
  const rounded = Math.fround(given)
  const hasItsSize = Number.isFinite(rounded) && Math.abs(rounded) >= LEAST_NORMAL_FLOAT
  const isFloat = rounded === given || Number.isNaN(given) || (hasItsSize && !Number.isSafeInteger(given))
  return isFloat ? { type: FLOAT, value: rounded } : { type: DOUBLE, value: given }
}

const ofWidth = (type: ElementType, value: bigint): number | bigint => (type.bytes === 8 ? value : Number(value))

/** A lower or upper bound that no integer of `type` could pass is replaced by the limit of that type. */
export function boundOf(type: ElementType, side: 'lower' | 'upper', given: unknown, dropsNaN: boolean): unknown {
  if (!isInteger(type) || (typeof given !== 'number' && typeof given !== 'bigint')) return given
  const [least, most] = limitsOf(type)
  const isIdle = (side === 'lower' ? given <= least : given >= most) || (dropsNaN && Number.isNaN(given))
  return isIdle ? ofWidth(type, side === 'lower' ? least : most) : given
}

/** Compares as JavaScript does, which is exact also between a number and a bigint. */
function holdsFor(a: number | bigint, operator: string, b: number | bigint): boolean {
  const isEqual = a <= b && a >= b
  if (operator === '==' || operator === '!=') return isEqual === (operator === '==')
  return (operator.startsWith('<') ? a < b : a > b) || (operator.endsWith('=') && isEqual)
}

/** A value of `type` such that no other lies between it and `given`. */
function neighbourOf(type: ElementType, operator: string, given: number | bigint): number | bigint {
  if (!isInteger(type)) return roundedTo(type, Number(given))
  const [least, most] = limitsOf(type)
  // No integer is less than NaN or greater, just as none is less than the least or greater than the greatest.
  if (Number.isNaN(given)) return ofWidth(type, operator.startsWith('<') ? least : most)
  if (given <= least || given >= most) return ofWidth(type, given <= least ? least : most)
  return ofWidth(type, BigInt(typeof given === 'number' ? Math.floor(given) : given))
}

/**
 * Turns `x operator given` into a comparison within `type`. Every element compares with the threshold as it does with
 * `given`, except one that equals the threshold, and for that one the answer is `tie`.
 */
export function thresholdOf(
  type: ElementType,
  operator: string,
  given: number | bigint,
): [threshold: Scalar, tie: Scalar] {
  const value = neighbourOf(type, operator, given)
  return [{ type, value }, truthOf(holdsFor(value, operator, given))]
}

/** The same for `==` and `!=` of a complex type. */
export function complexThresholdOf(
  place: string,
  type: ElementType,
  operator: string,
  given: unknown,
): [threshold: Scalar, tie: Scalar] {
  const threshold = scalarOf(place, type, given)
  const { re, im } = isComplexScalar(given) ? given : ({ re: given, im: 0 } as Complex)
  const [nearestRe, nearestIm] = threshold.value as readonly [number, number]
  return [threshold, truthOf((nearestRe === re && nearestIm === im) === (operator === '=='))]
}

/** 1 unless the scalar is 0 or false. NaN counts as true, as it does in an array. */
export const truthOf = (given: number | bigint | boolean): Scalar => ({
  type: BOOL,
  value: Number(Number(given) !== 0),
})
