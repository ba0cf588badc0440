// The error function and its complement, which `Math` lacks.

/** The table has a Taylor series around each multiple of 1 / STEPS, up to where `erf` is 1 in doubles. */
const STEPS = 128
const LIMIT = 6
/** Within half a step of its centre, a series needs so many terms for a double, and half as many for a float. */
const TERMS = 8

const SLOPE_AT_ZERO = 2 / Math.sqrt(Math.PI)

/** exp(-x²). The square of a float is exact, so splitting `x` keeps the square's rounding error out of the power. */
function gaussian(x: number): number {
  const high = Math.fround(x)
  return Math.exp(-high * high) * Math.exp((high - x) * (x + high))
}

/** `erfc` from 1 on, by Laplace's continued fraction. */
function tail(x: number): number {
  if (x > 28) return 0
  let fraction = x
  for (let level = Math.ceil(20 + 200 / (x * x)); level > 0; level--) fraction = x + level / 2 / fraction
  return (gaussian(x) * SLOPE_AT_ZERO) / 2 / fraction
}

/** `erf` below 1, by its series around 0. The small terms are added first. */
function nearZero(x: number): number {
  let sum = 0
  for (let order = 24; order > 0; order--) sum = (-x * x * (1 / (2 * order + 1) + sum)) / order
  return SLOPE_AT_ZERO * x * (1 + sum)
}

/**
 * The derivatives of `erf` are Hermite's polynomials times a Gaussian, so each follows from the two before it. Negative
 * centres have series too, since a branch on the sign would be mispredicted for every other element.
 */
function tabulate(table: Float64Array): void {
  for (let step = 0; step <= 2 * LIMIT * STEPS; step++) {
    const centre = step / STEPS - LIMIT
    const size = Math.abs(centre)
    // Adding -0 keeps the sign of either zero.
    table[step * TERMS] = (centre > 0 ? 1 : -1) * (size < 1 ? nearZero(size) : 1 - tail(size))
    let earlier = 0
    let derivative = SLOPE_AT_ZERO * gaussian(centre)
    for (let order = 1, factorial = 1; order < TERMS; factorial *= ++order) {
      table[step * TERMS + order] = derivative / factorial
      const next = -2 * centre * derivative - 2 * (order - 1) * earlier
      earlier = derivative
      derivative = next
    }
  }
}

/** This is filled when the first code needs it. */
export const ERF_SERIES = new Float64Array((2 * LIMIT * STEPS + 1) * TERMS)

/** The code of `erf` for the name `x`. A call would cost more than the series does, unless the engine inlined it. */
export function erfCode(x: string, isDouble: boolean): string {
  if (ERF_SERIES[0] === 0) tabulate(ERF_SERIES)
  const step = `((${x} * ${STEPS} + ${LIMIT * STEPS + 0.5}) | 0)`
  const distance = `(${x} - (${step} * ${1 / STEPS} - ${LIMIT}))`
  const terms = Array.from(
    { length: isDouble ? TERMS : TERMS / 2 },
    (_, order) => `ERF_SERIES[(${step} << ${Math.log2(TERMS)}) | ${order}]`,
  )
  return `(Math.abs(${x}) < ${LIMIT} ? ${terms.reduceRight((sum, term) => `(${term} + ${distance} * ${sum})`)} : Math.sign(${x}))`
}

/** Below 1, `erfc` is large enough to be taken from `erf`. */
export function erfc(x: number): number {
  if (Math.abs(x) < 1) return 1 - nearZero(x)
  return x > 0 ? tail(x) : 2 - tail(-x)
}
