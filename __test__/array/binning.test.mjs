// Adding into bins and counting into bins, which a GPU does without doubles.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { contextWith, isSimulated, SHAPES, same, sample } from './support.mjs'

const CONTEXTS = [
  ...SHAPES,
  { name: 'kernels for GPUs without 64-bit atomics', context: contextWith({ isSerial: false, hasLongAtomics: false }) },
]
const MANY = isSimulated ? 8203 : 600_011
/** One group or several, with the bins in local memory and in global memory. */
const SIZES = [
  [1, 1],
  [257, 3],
  [MANY, 5],
  [MANY, 2048],
  [1025, 2049],
]

function scatterAdd(context, target, places, values) {
  const [x, indices, terms] = [target, places, values].map((data) => DeviceArray.from(context, data))
  return x.scatter(indices, terms, { combine: 'add' })
}

for (const { name, context } of CONTEXTS) {
  test(`sums into bins are accurate for the size of each bin's own values, and repeat, with the ${name}`, async () => {
    for (const [length, bins] of SIZES) {
      const places = sample(Uint32Array, length, bins).map((it) => it % bins)
      // Each bin has a magnitude of its own, and its values differ by up to 2^15 beside that.
      const values = Float32Array.from(
        sample(Int32Array, length, 2),
        (it, at) => it * 2 ** (((places[at] * 37) % 180) - 120 + (it & 15)),
      )
      const exact = new Float64Array(bins)
      const sizes = new Float64Array(bins)
      for (const [at, place] of places.entries()) {
        exact[place] += values[at]
        sizes[place] += Math.abs(values[at])
      }
      const weights = DeviceArray.from(context, values)
      const count = () => DeviceArray.from(context, places).bincount({ length: bins, weights })
      const sums = await count().toArray()
      assert.equal(sums.length, bins)
      for (const [bin, sum] of sums.entries()) {
        const allowed = Math.abs(exact[bin]) * 2 ** -24 + sizes[bin] * 2 ** -34
        assert.ok(Math.abs(sum - exact[bin]) <= allowed, `bin ${bin} of ${bins} has ${sum}, not ${exact[bin]}`)
      }
      await same(count(), sums)
    }
  })

  test(`infinities, NaN and zeros reach only their own bins, with the ${name}`, async () => {
    const cases = [
      [1, [Infinity, -3e38], Infinity],
      [1, [-Infinity, 5], -Infinity],
      [1, [Infinity, -Infinity], NaN],
      [1, [NaN, 2], NaN],
      [Infinity, [2, 3], Infinity],
      [-0, [], -0],
      [-0, [-0, -0], -0],
      [-0, [0], 0],
      [3e38, [3e38], Infinity],
      [1e-30, [], Math.fround(1e-30)],
      [7, [2 ** 100, -(2 ** 100), 2 ** 90], 2 ** 90],
    ]
    for (const [length, bins] of [
      [20, 12],
      [MANY, 12],
      [20, 3000],
    ]) {
      const places = new Int32Array(length).fill(bins - 1)
      const values = new Float32Array(length)
      const entries = cases.flatMap(([, terms], bin) => terms.map((term) => [bin, term]))
      for (const [number, [bin, term]] of entries.entries()) {
        const at = Math.floor((number * length) / entries.length)
        places[at] = bin
        values[at] = term
      }
      const column = (index) => Float32Array.from({ length: bins }, (_, bin) => cases[bin]?.[index] ?? 0)
      await same(scatterAdd(context, column(0), places, values), column(2), `${length} values`)
    }
  })

  test(`integers that are added into bins wrap, with the ${name}`, async () => {
    for (const [length, bins] of SIZES.slice(0, 3)) {
      const places = sample(Uint32Array, length).map((it) => it % bins)
      const values = sample(Int32Array, length, 2)
      const target = sample(Int32Array, bins, 3)
      const sums = scatterAdd(context, target, places, values)
      for (const [at, place] of places.entries()) target[place] += values[at]
      await same(sums, target)
    }
  })
}

for (const { name, context } of SHAPES) {
  test(`the floats beside a histogram's edges fall where the formula in doubles puts them, with the ${name}`, async () => {
    const ranges = [
      [0, 1, 10],
      [0.1, 0.7, 6],
      [-1 / 3, 1e-3, 100],
      [1000.0001, 1000.002, 300],
      [-1e29, 3e29, 7],
      [0, 1e-17, 9],
      [-3e38, 3e38, 5],
      [-5, 5, isSimulated ? 50 : 65_536],
    ]
    for (const [min, max, bins] of ranges) {
      const edges = Array.from({ length: bins + 1 }, (_, bin) => min + ((max - min) * bin) / bins)
      const near = edges.flatMap((edge) => [-1, -0.5, 0, 0.5, 1].map((steps) => edge * (1 + steps * 2 ** -23)))
      const data = Float32Array.from([...near, NaN, Infinity, -Infinity, -0, 3.4e38, -3.4e38, 1e-30, -1e-30])
      const counts = new Uint32Array(bins)
      for (const it of data) {
        if (it >= min && it <= max) counts[Math.min(Math.floor(((it - min) * bins) / (max - min)), bins - 1)]++
      }
      await same(DeviceArray.from(context, data).histogram({ bins, min, max }), counts, `from ${min} to ${max}`)
    }
  })
}
