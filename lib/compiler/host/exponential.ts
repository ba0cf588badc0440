// `exp` of a float. `Math.exp` is a call out of compiled code, for digits that a float has no room for.

/** Beyond these limits, the power of a float is 0 or infinite. */
const LIMIT = 104
const STEP_BITS = 8
const STEPS = 2 ** STEP_BITS

/** The powers of the whole numbers from -LIMIT on, and those of the multiples of 1 / STEPS. */
export const EXP_WHOLES = Float64Array.from({ length: 2 * LIMIT + 1 }, (_, index) => Math.exp(index - LIMIT))
export const EXP_STEPS = Float64Array.from({ length: STEPS }, (_, index) => Math.exp(index / STEPS))

/** The code for the name `x`. Within half a step, three terms of the series are off by a fiftieth of a float's last place. */
export function expCode(x: string): string {
  const step = `((${x} * ${STEPS} + ${LIMIT * STEPS + 0.5}) | 0)`
  const rest = `(${x} - (${step} * ${1 / STEPS} - ${LIMIT}))`
  const near = `EXP_WHOLES[${step} >> ${STEP_BITS}] * EXP_STEPS[${step} & ${STEPS - 1}]`
  return `(Math.abs(${x}) < ${LIMIT} ? ${near} * (1 + ${rest} * (1 + ${rest} * 0.5)) : Math.exp(${x}))`
}
