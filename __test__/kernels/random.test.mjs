// `Math.random` in kernels.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context, driver, needsDevice } from '../support/index.mjs'
import { kernelOf } from './support.mjs'

const PINNED = [0.2041079173286059, 0.8644676749409888]

const draw = (t, count, out) => {
  for (let k = 0; k < count; k++) out[(t.y * t.size.x + t.x) * count + k] = Math.random()
}

async function drawn(range, count, options, method = 'run') {
  const out = new Float64Array([range.global].flat().reduce((a, b) => a * b) * count)
  await kernelOf(draw, options)[method](range, count, out)
  return out
}

test('a seed gives the numbers that the function gets in JavaScript, and so the same on every device', async () => {
  for (const precision of ['double', 'single']) {
    const range = { global: [5, 3], seed: 2n ** 63n + 5n }
    const numbers = await drawn(range, 4, { precision })
    assert.deepEqual(numbers, await drawn(range, 4, { precision }, 'runOnHost'))
    assert.equal(new Set(numbers).size, numbers.length)
    assert.equal(
      numbers.every((it) => Math.fround(it) === it),
      precision === 'single',
    )
  }
  // A change to these would change every program's results.
  assert.deepEqual([...(await drawn({ global: 2, seed: 1 }, 1))], PINNED)
})

test('each run has other numbers unless it has the same seed, and a bad seed is refused', async () => {
  const firsts = []
  for (const seed of [undefined, undefined, 0, 1, 2 ** 32, 1n]) firsts.push((await drawn({ global: 1, seed }, 1))[0])
  assert.equal(new Set(firsts).size, 5)
  assert.equal(firsts[3], firsts[5])
  for (const seed of [-1, 0.5, 2n ** 64n, '1'])
    await assert.rejects(drawn({ global: 1, seed }, 1), /seed needs a whole number/)
  const x = DeviceArray.from(context, Float32Array.of(1))
  assert.throws(() => x.map(() => Math.random()), /DeviceArray.random/)
})

test('launches that are alike get new numbers, or those of their seed', needsDevice, async () => {
  const [kernel, out, firsts] = [kernelOf(draw), context.createBuffer(Float64Array, 1), []]
  for (const range of [1, 1, 1, { global: 1, seed: 1 }, { global: 1, seed: 1 }]) {
    kernel.launch(range, 1, out)
    firsts.push((await out.read())[0])
  }
  assert.equal(new Set(firsts).size, 4)
  assert.equal(firsts[4], PINNED[0])
})

test('neighbouring work-items, draws and seeds are independent', async () => {
  const [side, count] = [driver === 'oclgrind' ? 24 : 96, 4]
  const [numbers, others] = [
    await drawn({ global: [side, side], seed: 0 }, count),
    await drawn({ global: [side, side], seed: 1 }, count),
  ]
  assert.ok(numbers.every((it) => it >= 0 && it < 1))
  const partners = {
    'the next draw': (at) => numbers[at + 1],
    'the next work-item': (at) => numbers[at + count],
    "the next work-item's next draw": (at) => numbers[at + count + 1],
    'the next row': (at) => numbers[at + count * side],
    'the next seed': (at) => others[at],
  }
  for (const [name, partnerOf] of Object.entries(partners))
    for (const scale of [8, 2 ** 30, 2 ** 53]) {
      // Pairs of three bits fall evenly into 64 cells. Chance exceeds a chi-square of 130 about once in a million times.
      const [cells, total] = [new Array(64).fill(0), numbers.length - count * (side + 1)]
      const bitsOf = (value) => Math.floor(value * scale) % 8
      for (let at = 0; at < total; at++) cells[8 * bitsOf(numbers[at]) + bitsOf(partnerOf(at))]++
      const chiSquare = cells.reduce((sum, it) => sum + (it - total / 64) ** 2 / (total / 64), 0)
      assert.ok(chiSquare < 130, `${name}, at a scale of ${scale}: ${chiSquare}`)
    }
})

test('a run that is cut into pieces gives the same numbers, and keeps its scratch memory apart', async () => {
  const kernel = kernelOf((t, length, turns, out) => {
    const own = new Float32Array(length)
    for (let k = 0; k < turns; k++) own[length - 1 - k] = Math.random()
    out[t.x] = own[length - 1] + own[length - turns]
  })
  // The first run of a kernel with a loop begins with small pieces, by which its speed is measured.
  const count = driver === 'oclgrind' ? 256 : 2048 * (context?.device.maxComputeUnits ?? 2)
  const [inPieces, expected] = [new Float64Array(count), new Float64Array(count)]
  await kernel.run({ global: count, seed: 7, signal: new AbortController().signal }, 300, 3, inPieces)
  kernel.runOnHost({ global: count, seed: 7 }, 3, 3, expected)
  assert.deepEqual(inPieces, expected)
})
