// How the values of OpenCL C's types are held in JavaScript, and how one type becomes another.
//
// Integers of 64 bits are bigints, and all other types are numbers that lie in their type's range. Each function here takes
// and gives code that can stand as an operand.

import { type ElementType, isInteger, limitsOf } from '../element-types'

export const isBig = (type: ElementType): boolean => isInteger(type) && type.bytes === 8
export const isDouble = ({ name }: ElementType): boolean => name === 'double'

export function literalOf(value: number | bigint | boolean): string {
  const digits = typeof value === 'bigint' ? `${value}n` : Object.is(value, -0) ? '-0' : String(Number(value))
  return digits.startsWith('-') ? `(${digits})` : digits
}

/** The exact result of an operation, wrapped or rounded to `type`. For an integer type, a fraction is cut off. */
export function fitted(code: string, type: ElementType): string {
  if (!isInteger(type)) return isDouble(type) ? code : `Math.fround(${code})`
  const isSigned = type.kind === 'signed'
  if (isBig(type)) return `BigInt.${isSigned ? 'asIntN' : 'asUintN'}(64, ${code})`
  const spare = 32 - 8 * type.bytes
  if (spare === 0) return `(${code} ${isSigned ? '|' : '>>>'} 0)`
  return isSigned ? `(${code} << ${spare} >> ${spare})` : `(${code} & ${2 ** (8 * type.bytes) - 1})`
}

/** Whether the integer type `to` has every value of the integer type `from`. */
function includesAll(to: ElementType, from: ElementType): boolean {
  const [least, most] = limitsOf(to)
  return limitsOf(from).every((limit) => limit >= least && limit <= most)
}

/** What a cast gives in C. */
export function converted(code: string, from: ElementType, to: ElementType): string {
  if (from.name === to.name) return code
  if (!isInteger(to)) {
    if (isBig(from)) return isDouble(to) ? `Number(${code})` : `floatOfBigint(${code})`
    return isInteger(from) && from.bytes < 4 ? code : fitted(code, to)
  }
  if (!isInteger(from)) return fitted(isBig(to) ? `wholeOf(${code})` : code, to)
  if (isBig(from)) return fitted(isBig(to) ? code : `Number(BigInt.asIntN(32, ${code}))`, to)
  const widened = isBig(to) ? `BigInt(${code})` : code
  return includesAll(to, from) ? widened : fitted(widened, to)
}
