// Random programs with forks, loops, releases and writes, against plain JavaScript. They test the scheduler: which values
// share a kernel, which are stored, and which memory is used again. ARRAY_GRAPHS=n runs more of them.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { scope } from '../../index.js'
import { overwrite, SHAPES, sample } from './support.mjs'

const COUNT = Number(process.env.ARRAY_GRAPHS ?? 1)
const FIRST_SEED = Number(process.env.ARRAY_SEED ?? 1)
const REGISTERS = 4

const grid = (rows, columns, element) =>
  Array.from({ length: rows }, (_, i) => Array.from({ length: columns }, (_, j) => element(i, j) | 0))
const each = (a, element) => grid(a.length, a.length, element)
const total = (list) => list.reduce((sum, it) => (sum + it) | 0)
const column = (a, j) => a.map((row) => row[j])
const along = (axis) => ({ axis, keepDims: true })

/** Each operation takes two square matrices of integers and a position. It has a form for the device, and one for the host. */
const OPERATIONS = {
  add: [(x, y) => x.add(y), (a, b) => each(a, (i, j) => a[i][j] + b[i][j])],
  mul: [(x, y) => x.mul(y).add(1), (a, b) => each(a, (i, j) => Math.imul(a[i][j], b[i][j]) + 1)],
  scale: [(x, _, k) => x.mul(2 * k + 3), (a, _, k) => each(a, (i, j) => Math.imul(a[i][j], 2 * k + 3))],
  mix: [(x, y) => x.bitXor(y.shiftRight(3)), (a, b) => each(a, (i, j) => a[i][j] ^ (b[i][j] >> 3))],
  transpose: [(x) => x.T, (a) => each(a, (i, j) => a[j][i])],
  flip: [(x) => x.flip(1), (a) => a.map((row) => row.toReversed())],
  roll: [(x, _, k) => x.roll(k, { axis: 0 }), (a, _, k) => each(a, (i, j) => a.at(i - k)[j])],
  reshapeTurned: [(x) => x.T.flatten().flip().reshape(x.shape), (a) => each(a, (i, j) => a.at(-1 - j).at(-1 - i))],
  addRow: [(x, y, k) => x.add(y.pick(k)), (a, b, k) => each(a, (i, j) => a[i][j] + b[k][j])],
  rowMax: [(x, y) => x.sub(y.max(along(1))), (a, b) => each(a, (i, j) => a[i][j] - Math.max(...b[i]))],
  rowSum: [
    (x) => x.add(x.mul(x).sum(along(1)).astype(Int32Array).add(5)),
    (a) => each(a, (i, j) => a[i][j] + total(a[i].map((it) => Math.imul(it, it))) + 5),
  ],
  rowMinAsRow: [(x) => x.sub(x.min({ axis: 1 })), (a) => each(a, (i, j) => a[i][j] - Math.min(...a[j]))],
  columnMin: [(x, y) => x.add(y.min(along(0))), (a, b) => each(a, (i, j) => a[i][j] + Math.min(...column(b, j)))],
  wholeMax: [(x, y) => x.sub(y.max({ axis: 'all' })), (a, b) => each(a, (i, j) => a[i][j] - Math.max(...b.flat()))],
  matmul: [(x, y) => x.matmul(y), (a, b) => each(a, (i, j) => total(a[i].map((it, k) => Math.imul(it, b[k][j]))))],
  byVector: [
    (x, y, k) => x.add(y.matmul(x.pick(k)).expandDims(1)),
    (a, b, k) => each(a, (i, j) => a[i][j] + total(b[i].map((it, at) => Math.imul(it, a[k][at])))),
  ],
  cumsum: [(x) => x.cumsum({ axis: 0 }), (a) => each(a, (i, j) => total(column(a, j).slice(0, i + 1)))],
  setRow: [(x, y, k) => x.with(k, y.pick([], 0)), (a, b, k) => a.with(k, column(b, 0))],
  splice: [
    (x, y, k) => DeviceArray.concat([x.pick([k]), y.pick([0, k])]),
    (a, b, k) => [...a.slice(k), ...b.slice(0, k)],
  ],
}

/** A loop's body: instructions on registers, each of which holds an array. */
function drawBody(below) {
  const names = Object.keys(OPERATIONS)
  const register = () => below(REGISTERS)
  return Array.from({ length: 3 + below(10) }, () => ({
    name: names[below(names.length)],
    target: register(),
    sources: [register(), register()],
    position: below(3),
  }))
}

function runBody(body, registers, side, turn) {
  const next = [...registers]
  for (const { name, target, sources, position } of body) {
    next[target] = OPERATIONS[name][side](next[sources[0]], next[sources[1]], (position + turn) % 3)
  }
  return next
}

async function runProgram(context, seed) {
  const random = xoroshiro128plus(seed)
  const below = (count) => (random.next() >>> 8) % count
  const body = drawBody(below)
  const usesScopes = below(3) > 0
  const label = `seed ${seed}: ${JSON.stringify(body)}`
  // The second size finds the plans of the first.
  for (const size of [[3, 4, 9][below(3)], 12]) {
    let expected = Array.from({ length: REGISTERS }, (_, number) => {
      const data = sample(Int16Array, size * size, seed + number)
      return grid(size, size, (i, j) => data[i * size + j])
    })
    let arrays = expected.map((rows) => DeviceArray.from(context, rows, { type: Int32Array }))
    const kept = []
    for (let turn = 0; turn < 6; turn++) {
      const old = arrays
      arrays = usesScopes ? scope(() => runBody(body, old, 0, turn)) : runBody(body, old, 0, turn)
      expected = runBody(body, expected, 1, turn)
      const chosen = below(REGISTERS)
      const event = below(8)
      if (event === 0) kept.push([arrays[chosen].T, OPERATIONS.transpose[1](expected[chosen])])
      if (event === 1) assert.deepEqual(await arrays[chosen].toNested(), expected[chosen], label)
      for (const array of old) if (!arrays.includes(array)) array.release()
      if (event === 2) await arrays[chosen].ready()
      if (event === 3) {
        overwrite(arrays[chosen], turn)
        expected[chosen] = grid(size, size, () => turn)
      }
    }
    await DeviceArray.ready(...arrays)
    for (const [array, rows] of [...kept, ...arrays.map((array, number) => [array, expected[number]])]) {
      assert.deepEqual(await array.toNested(), rows, label)
    }
  }
}

for (const [number, { name, context }] of SHAPES.entries()) {
  test(`random programs give what plain JavaScript gives, with the ${name}`, async () => {
    for (let count = 0; count < COUNT; count++) await runProgram(context, FIRST_SEED + SHAPES.length * count + number)
  })
}
