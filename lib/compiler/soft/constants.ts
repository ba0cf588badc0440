// Mathematical constants with more digits than a double has. They are computed, so that no table has to be trusted.

/** A constant is a bigint with so many bits after the point. Reducing the largest double's angle takes 1,216 of 2/π. */
export const FRACTION_BITS = 1344n
export const UNIT = 1n << FRACTION_BITS

export const over = (a: bigint, b: bigint): bigint => (a * UNIT) / b

/** The inverse tangent of a fraction below 1 or, with the sign 1, its inverse hyperbolic tangent. */
export function inverseTangent(numerator: bigint, denominator: bigint, sign = -1n): bigint {
  let sum = 0n
  let power = over(numerator, denominator)
  for (let odd = 1n; power !== 0n; odd += 2n) {
    sum += power / odd
    power = (sign * power * numerator ** 2n) / denominator ** 2n
  }
  return sum
}

/** e to the power of a positive fraction. */
export function exponential(numerator: bigint, denominator: bigint): bigint {
  let sum = 0n
  let term = UNIT
  for (let count = 1n; term !== 0n; count++) {
    sum += term
    term = (term * numerator) / (denominator * count)
  }
  return sum
}

export function squareRoot(value: bigint): bigint {
  let root = value + UNIT
  for (let next = (root + over(value, root)) / 2n; next < root; next = (root + over(value, root)) / 2n) root = next
  return root
}

export const factorial = (count: bigint): bigint => (count < 2n ? 1n : count * factorial(count - 1n))

/** By Machin's formula. */
export const pi = (): bigint => 16n * inverseTangent(1n, 5n) - 4n * inverseTangent(1n, 239n)

/** The natural logarithm of a whole number. */
export const logarithm = (value: bigint): bigint => 2n * inverseTangent(value - 1n, value + 1n, 1n)
