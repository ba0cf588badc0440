// The rows of linear.mjs. Each makes its operands, and gives its operation and a plain loop for one element of the result.

import { Complex64, DeviceArray, Half } from 'opencl-napi/array'

/**
 * @typedef {object} Work
 * @property {() => DeviceArray} run
 * @property {(position: number[]) => Promise<number>} expected The real part of one element.
 * @property {number} tolerance For the error, as a share of the element's size or of `scale`.
 * @property {number} scale The size of a usual element.
 */

let seed = 0
const draw = (/** @type {number[]} */ shape) =>
  DeviceArray.random(Float32Array, shape, { seed: ++seed, distribution: 'normal' })
const dot = (/** @type {ArrayLike<number>} */ a, /** @type {ArrayLike<number>} */ b) =>
  Array.from(a).reduce((sum, it, index) => sum + it * b[index], 0)

/**
 * @param {number[]} sizes The rows, the depth, and the columns unless the second factor is a vector.
 * @param {{ type?: import('opencl-napi').ArrayType, precision?: 'tf32', isTransposed?: boolean }} options
 * @returns {Promise<Work>}
 */
export async function product([rows, depth, ...columns], { type = Float32Array, precision, isTransposed } = {}) {
  const a = await draw([rows, depth]).astype(type).ready()
  const stored = await draw(isTransposed ? [...columns, depth] : [depth, ...columns])
    .astype(type)
    .ready()
  const b = isTransposed ? stored.T : stored
  return {
    run: () => a.matmul(b, { precision }),
    expected: async ([row, ...column]) => dot(await a.pick(row).toArray(), await b.pick([], ...column).toArray()),
    tolerance: type === Half || precision ? 3e-3 : 3e-5,
    scale: Math.sqrt(depth),
  }
}

/**
 * @param {number} height
 * @param {number} width
 * @param {boolean} isPlane Whether the columns are transformed too.
 * @returns {Promise<Work>}
 */
export async function transform(height, width, isPlane = false) {
  const x = await DeviceArray.complex(draw([height, width]), draw([height, width]))
    .astype(Complex64)
    .ready()
  return {
    run: () => x.fft({ axis: isPlane ? [0, 1] : 1 }),
    async expected([row, column]) {
      const data = await (isPlane ? x : x.pick(row)).toArray()
      let sum = 0
      for (let i = 0; i < data.length / 2; i++) {
        const angle = 2 * Math.PI * (((i * column) % width) / width + (Math.floor(i / width) * row) / height)
        sum += data[2 * i] * Math.cos(angle) + data[2 * i + 1] * Math.sin(angle)
      }
      return sum
    },
    tolerance: 1e-5,
    scale: Math.sqrt(isPlane ? x.length : width),
  }
}

/**
 * @param {number} side
 * @returns {Promise<Work>}
 */
export async function correlation(side) {
  const [x, weights] = [await draw([side, side]).ready(), await draw([7, 7]).ready()]
  return {
    run: () => x.correlate(weights),
    expected: async ([row, column]) =>
      dot(
        await x
          .pad(3)
          .pick([row, row + 7], [column, column + 7])
          .toArray(),
        await weights.toArray(),
      ),
    tolerance: 1e-5,
    scale: 7,
  }
}

/**
 * linear_rows.py has the same rows.
 * @param {number} side That of the large square product.
 * @returns {Record<string, [label: string, prepare: () => Promise<Work>]>}
 */
export function linearRows(side) {
  const cube = (/** @type {number} */ size) => [size, size, size]
  const [area, lines] = [side * side, (side * side) / 1024]
  return {
    product: [`product, ${side}^3`, () => product(cube(side))],
    less: [`product, ${side - 1}^3`, () => product(cube(side - 1))],
    more: [`product, ${side + 1}^3`, () => product(cube(side + 1))],
    small: [`product, ${side / 4}^3`, () => product(cube(side / 4))],
    thin: [
      `64 x 384 by the transpose of ${area / 16} x 384`,
      () => product([64, 384, area / 16], { isTransposed: true }),
    ],
    vector: [`${2 * side} x ${2 * side} by a vector`, () => product([2 * side, 2 * side])],
    half: [`Half, ${side}^3`, () => product(cube(side), { type: Half })],
    tf32: [`'tf32', ${side}^3`, () => product(cube(side), { precision: 'tf32' })],
    fft1024: [`FFT, ${lines} rows of 1,024`, () => transform(lines, 1024)],
    fft1000: [`FFT, ${lines} rows of 1,000`, () => transform(lines, 1000)],
    fft1009: [`FFT, ${lines} rows of 1,009`, () => transform(lines, 1009)],
    fftLong: [`FFT of ${area}`, () => transform(1, area)],
    fftPlane: [`FFT, ${side} x ${side}`, () => transform(side, side, true)],
    correlation: [`7 x 7 correlation of ${2 * side} x ${2 * side}`, () => correlation(2 * side)],
  }
}

/**
 * Compares two elements of the result, the last and one inside, with the plain loop.
 * @param {string} name
 * @param {Work} work
 */
export async function check(name, { run, expected, tolerance, scale }) {
  const result = run().real()
  for (const position of [0.37, 1].map((share) => result.shape.map((size) => Math.floor(share * (size - 1))))) {
    const [ours, right] = [Number(await result.at(...position)), await expected(position)]
    if (Math.abs(ours - right) <= tolerance * Math.max(Math.abs(right), scale)) continue
    throw new Error(`${name} gave ${ours} at [${position}], not ${right}`)
  }
}
