// Finds the steady temperature of a plate whose left edge is hot and whose right edge is cold, with slits that the heat has
// to flow around. Each cell passes on what it gets, which is one row of a sparse system for `cg`.

import { DeviceArray } from 'opencl-napi/array'
import { cg, SparseMatrix } from 'opencl-napi/linalg'
import { readArguments } from './support/command-line.mjs'
import { writePng } from './support/picture.mjs'

const { words, options } = readArguments(['[out.png]'], {
  width: [480, 8, 4096],
  height: [270, 8, 4096],
  slits: [3, 0, 16],
})
const [output = 'heat.png'] = words
const { width, height, slits } = options
const TOLERANCE = 1e-8
const BAR_LENGTH = 40

/** 1 for metal and 0 for a slit. The slits come from the top and from the bottom in turns. */
function plate() {
  let cells = DeviceArray.ones(Float64Array, [height, width])
  for (let slit = 1; slit <= slits; slit++) {
    const left = Math.floor((slit * width) / (slits + 1))
    const length = Math.floor(0.7 * height)
    cells = cells.with([slit % 2 ? [0, length] : [-length], [left, left + Math.ceil(width / 100)]], 0)
  }
  return cells
}

/**
 * The matrix of the flows. Each pair of neighbours adds four entries, and those at equal positions are added up.
 * @param {DeviceArray} metal
 * @param {DeviceArray} losses What each cell loses to the outside, for each degree.
 */
function flowMatrix(metal, losses) {
  const numbers = DeviceArray.range(Uint32Array, metal.shape)
  const entries = [[numbers, numbers, losses]]
  for (const [first, second] of [
    [[[0, -1]], [[1]]],
    [
      [[], [0, -1]],
      [[], [1]],
    ],
  ]) {
    const [a, b] = [numbers.pick(...first), numbers.pick(...second)]
    const conductance = metal.pick(...first).mul(metal.pick(...second))
    entries.push([a, a, conductance], [b, b, conductance], [a, b, conductance.neg()], [b, a, conductance.neg()])
  }
  const [rows, columns, values] = [0, 1, 2].map((field) => DeviceArray.concat(entries.map((it) => it[field].flatten())))
  return SparseMatrix.fromEntries({ rows, columns, values, shape: [metal.length, metal.length] })
}

let done = 0
/** The bar counts the digits that the residual has gained. It never goes back, although the residual may. */
function onProgress(/** @type {number} */ iterations, /** @type {number} */ _most, /** @type {number} */ residual) {
  done = Math.min(Math.max(done, Math.log(residual) / Math.log(TOLERANCE)), 1)
  const bar = '#'.repeat(Math.round(done * BAR_LENGTH)).padEnd(BAR_LENGTH, '.')
  process.stderr.write(`\r[${bar}] ${iterations} iterations`)
}

const metal = plate()
// An edge is half a cell away, and so conducts twice as well. The hot one has the temperature 1, and all else outside 0.
const hotEdge = DeviceArray.zerosLike(metal).with([[], 0], 2)
const matrix = flowMatrix(metal, hotEdge.add(hotEdge.flip(1)).add(metal.not()))
const diagonal = matrix.diagonal()
const { x, iterations, residual } = await cg(matrix, hotEdge.flatten(), {
  tolerance: TOLERANCE,
  precondition: (vector) => vector.div(diagonal),
  onProgress,
})

// Red is hot and blue is cold, with a dark line at each twentieth of the way.
const temperature = x.reshape([height, width, 1]).astype(Float32Array)
const colours = temperature.mul(DeviceArray.from([235, 60, -215, 0])).add(DeviceArray.from([20, 70, 235, 255]))
const shade = temperature
  .mul(20 * Math.PI)
  .sin()
  .abs()
  .mul(4)
  .add(0.4)
  .minimum(1)
  .mul(metal.expandDims(2))
const rgba = colours.mul(shade).with([[], [], 3], 255)
await writePng(output, { width, height, data: await rgba.astype(Uint8ClampedArray).toArray() })
console.log(
  `\n${x.length} temperatures in ${iterations} iterations, with a residual of ${residual.toPrecision(2)}; see ${output}`,
)
