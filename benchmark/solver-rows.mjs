// The rows of solvers.mjs. Each makes its operands, and gives its operation and a measure of that operation's error.

import { DeviceArray } from 'opencl-napi/array'
import { cholesky, eigh, inv, qr, SparseMatrix, solve, svd } from 'opencl-napi/linalg'

/**
 * @typedef {object} Work
 * @property {() => DeviceArray[]} run
 * @property {(results: DeviceArray[]) => Promise<number>} error As a share of the size of what it is an error of.
 */

let seed = 0

/**
 * @param {number[]} shape
 * @param {import('opencl-napi').ArrayType} type
 */
const draw = (shape, type = Float32Array) =>
  DeviceArray.random(type, shape, { seed: ++seed, distribution: 'normal' }).ready()

/**
 * @param {DeviceArray} actual
 * @param {DeviceArray} expected
 */
const distance = async (actual, expected) => (await actual.sub(expected).norm()) / (await expected.norm())

/**
 * @param {DeviceArray} a
 * @param {DeviceArray} x
 * @param {DeviceArray} b
 */
async function backwardError(a, x, b) {
  const sizes = a.norm({ axis: [-2, -1] }).mul(x.norm({ axis: [-2, -1] }))
  return a
    .matmul(x)
    .sub(b)
    .norm({ axis: [-2, -1] })
    .div(sizes)
    .max()
}

/**
 * @param {number[]} shape
 * @param {import('opencl-napi').ArrayType} [type]
 * @returns {Promise<Work>}
 */
async function solving(shape, type) {
  const [a, b] = [await draw(shape, type), await draw(shape.with(-1, 1), type)]
  return { run: () => [solve(a, b)], error: ([x]) => backwardError(a, x, b) }
}

/** @type {(shape: number[]) => Promise<Work>} */
async function inverting(shape) {
  const a = await draw(shape)
  return { run: () => [inv(a)], error: ([x]) => backwardError(a, x, DeviceArray.eye(Float32Array, shape[1])) }
}

/** @type {(side: number) => Promise<Work>} */
async function positiveFactoring(side) {
  const root = await draw([side, side])
  const a = await root.matmul(root.T).add(DeviceArray.eye(Float32Array, side).mul(side)).ready()
  return { run: () => [cholesky(a)], error: ([l]) => distance(l.matmul(l.T), a) }
}

/** @type {(shape: number[]) => Promise<Work>} */
async function orthogonalizing(shape) {
  const a = await draw(shape)
  return { run: () => Object.values(qr(a)), error: ([q, r]) => distance(q.matmul(r), a) }
}

/** @type {(shape: number[]) => Promise<Work>} */
async function diagonalizing(shape) {
  const half = await draw(shape)
  const a = await half.add(half.mT).ready()
  return { run: () => Object.values(eigh(a)), error: ([w, v]) => distance(v.mul(w.expandDims(-2)).matmul(v.mT), a) }
}

/** @type {(shape: number[]) => Promise<Work>} */
async function decomposing(shape) {
  const a = await draw(shape)
  return { run: () => Object.values(svd(a)), error: ([u, s, vh]) => distance(u.mul(s.expandDims(-2)).matmul(vh), a) }
}

/**
 * The entries are in the order of their rows.
 * @param {number} side
 * @param {Uint32Array} starts
 * @param {Uint32Array} columns
 * @param {Float32Array} values
 * @returns {Promise<Work>}
 */
async function sparseProduct(side, starts, columns, values) {
  const matrix = SparseMatrix.fromCsr({ starts, columns, values, shape: [side, side] })
  const x = await draw([side])
  const error = async (/** @type {DeviceArray[]} */ [product]) => {
    const elements = await x.toArray()
    const expected = new Float32Array(side).map((_, row) => {
      let total = 0
      for (let at = starts[row]; at < starts[row + 1]; at++) total += values[at] * elements[columns[at]]
      return total
    })
    return distance(product, DeviceArray.from(expected))
  }
  return { run: () => [matrix.matmul(x)], error }
}

/** @param {number} width */
function laplacian(width) {
  const side = width * width
  const [starts, columns, values] = [new Uint32Array(side + 1), new Uint32Array(5 * side), new Float32Array(5 * side)]
  let count = 0
  for (let row = 0; row < side; row++) {
    for (const step of [-width, -1, 0, 1, width]) {
      const column = row + step
      if (column < 0 || column >= side || Math.abs((column % width) - (row % width)) > 1) continue
      columns[count] = column
      values[count++] = step === 0 ? 4 : -1
    }
    starts[row + 1] = count
  }
  return sparseProduct(side, starts, columns.subarray(0, count), values.subarray(0, count))
}

/**
 * The first sixteenth of the rows has half of the entries, and the first row a fortieth. Columns are random.
 * @param {number} side
 */
async function uneven(side) {
  const count = 16 * side
  const starts = new Uint32Array(side + 1).map((_, row) => count * (row / side) ** 0.25)
  const columns = await DeviceArray.random(Uint32Array, count, { seed: ++seed, min: 0, max: side }).toArray()
  return sparseProduct(side, starts, columns, await (await draw([count])).toArray())
}

/** @type {(images: number) => Promise<Work>} */
async function layer(images) {
  const [x, weights] = [await draw([images, 64, 56, 56]), await draw([64, 64, 3, 3])]
  const run = () => {
    const windows = x
      .pad([
        [0, 0],
        [0, 0],
        [1, 1],
        [1, 1],
      ])
      .windows([3, 3], { axis: [2, 3] })
    return [DeviceArray.einsum('nchwij,ocij->nohw', windows, weights)]
  }
  const expected = () =>
    x
      .pick(-1)
      .pad([
        [0, 0],
        [1, 1],
        [1, 1],
      ])
      .correlate(weights.pick(5), { mode: 'valid' })
      .pick(0)
  return { run, error: ([y]) => distance(y.pick(-1, 5), expected()) }
}

/** @type {(side: number, isPlanar: boolean) => Promise<Work>} */
async function blurring(side, isPlanar) {
  const [picture, kernel] = [await draw(isPlanar ? [3, side, side] : [side, side, 3]), await draw([5, 5])]
  const green = (/** @type {DeviceArray} */ it) => (isPlanar ? it.pick(1) : it.pick([], [], 1))
  return {
    run: () => [picture.convolve(kernel, { axis: isPlanar ? [1, 2] : [0, 1] })],
    error: ([blurred]) => distance(green(blurred), green(picture).convolve(kernel)),
  }
}

/**
 * With a `side` of 4096, these have the sizes that docs/performance.md names.
 * @param {number} side
 * @returns {Record<string, [label: string, prepare: () => Promise<Work>]>}
 */
export function solverRows(side) {
  const area = side * side
  const [half, quarter, eighth, sixteenth] = [2, 4, 8, 16].map((part) => side / part)
  const [many, some] = [area / 64, area / 1024]
  return {
    solveSmall: [`solve, ${eighth}`, () => solving([eighth, eighth])],
    solve: [`solve, ${side}`, () => solving([side, side])],
    solveDoubles: [`solve, ${side} in doubles`, () => solving([side, side], Float64Array)],
    cholesky: [`cholesky, ${side}`, () => positiveFactoring(side)],
    qr: [`qr, ${half} x ${half}`, () => orthogonalizing([half, half])],
    qrTall: [`qr, ${many} x 64`, () => orthogonalizing([many, 64])],
    eigh: [`eigh, ${quarter}`, () => diagonalizing([quarter, quarter])],
    svd: [`svd, ${quarter} x ${quarter}`, () => decomposing([quarter, quarter])],
    svdTall: [`svd, ${area / 256} x ${sixteenth}`, () => decomposing([area / 256, sixteenth])],
    solveBatch: [`solve, ${many} of 4 x 4`, () => solving([many, 4, 4])],
    invBatch: [`inv, ${some} of 32 x 32`, () => inverting([some, 32, 32])],
    eighBatch: [`eigh, ${some} of 3 x 3`, () => diagonalizing([some, 3, 3])],
    svdBatch: [`svd, ${some} of 3 x 3`, () => decomposing([some, 3, 3])],
    laplacian: [`the Laplacian of a ${half} x ${half} grid times a vector`, () => laplacian(half)],
    uneven: [`${2 * area} entries in ${area / 8} uneven rows times a vector`, () => uneven(area / 8)],
    layer: [`a 3 x 3 layer of 64 channels, on ${side / 128} images of 56 x 56`, () => layer(side / 128)],
    planes: [`convolve 3 planes of ${half} x ${half} with 5 x 5`, () => blurring(half, true)],
    pixels: ['the same as [height, width, 3] pixels', () => blurring(half, false)],
  }
}
