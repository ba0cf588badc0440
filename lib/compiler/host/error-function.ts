// The error function and its complement, which `Math` lacks.

/** The table has a Taylor series around each multiple of 1 / STEPS, up to where `erf` is 1 in doubles. */
const STEPS = 32
const LIMIT = 6
/** Within half a step of its centre, a series needs so many terms for a double, and about half as many for a float. */
const TERMS = 10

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

/** The derivatives of `erf` are Hermite's polynomials times a Gaussian, so each follows from the two before it. */
function tabulate(): Float64Array {
  const table = new Float64Array((LIMIT * STEPS + 1) * TERMS)
  for (let step = 0; step <= LIMIT * STEPS; step++) {
    const centre = step / STEPS
    table[step * TERMS] = centre < 1 ? nearZero(centre) : 1 - tail(centre)
    let earlier = 0
    let derivative = SLOPE_AT_ZERO * gaussian(centre)
    for (let order = 1, factorial = 1; order < TERMS; factorial *= ++order) {
      table[step * TERMS + order] = derivative / factorial
      const next = -2 * centre * derivative - 2 * (order - 1) * earlier
      earlier = derivative
      derivative = next
    }
  }
  return table
}

const SERIES = tabulate()

/** `erf` by the first `terms` of the nearest series. */
function fromSeries(x: number, terms: number): number {
  const size = Math.abs(x)
  if (!(size < LIMIT) || x === 0) return Math.sign(x)
  const step = (size * STEPS + 0.5) | 0
  const distance = size - step / STEPS
  let sum = 0
  for (let order = terms - 1; order >= 0; order--) sum = sum * distance + (SERIES[step * TERMS + order] as number)
  // A branch on the sign would be mispredicted for every other element.
  return sum * (x / size)
}

export const erf = (x: number): number => fromSeries(x, TERMS)
export const erfOfFloat = (x: number): number => fromSeries(x, TERMS / 2)
export const erfc = (x: number): number => (x >= 1 ? tail(x) : 1 - erf(x))
