// Seeded numbers that noise.py repeats bit for bit, so that both sides of a comparison start from the same data.

/** The length of the table that data is cut from. A prime, so that the rows of a larger matrix do not repeat. */
const PERIOD = 4_194_301

/**
 * Scrambles an integer into a fraction in [0, 1) that a float holds exactly.
 * @param {number} integer
 */
export function fraction(integer) {
  let bits = Math.imul(integer ^ (integer >>> 16), 0x7feb352d)
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b)
  return ((bits ^ (bits >>> 16)) >>> 8) / 2 ** 24
}

const table = new Float32Array(PERIOD)
for (let i = 0; i < PERIOD; i++) table[i] = 2 * fraction(i) - 1

/**
 * Floats that are uniform in [-1, 1).
 * @param {number[]} shape
 * @param {number} seed
 */
export function noise(shape, seed) {
  const values = new Float32Array(shape.reduce((product, size) => product * size, 1))
  let start = Math.floor(fraction(seed) * PERIOD)
  let filled = 0
  while (filled < values.length) {
    const part = table.subarray(start, start + values.length - filled)
    values.set(part, filled)
    filled += part.length
    start = 0
  }
  return values
}

/**
 * Whole numbers that are uniform in [0, limit).
 * @param {number[]} shape
 * @param {number} seed
 * @param {number} limit
 */
export function indices(shape, seed, limit) {
  const values = noise(shape, seed)
  const whole = new Int32Array(values.length)
  for (let i = 0; i < values.length; i++) whole[i] = (values[i] + 1) * (limit / 2)
  return whole
}
