// Random numbers in a range, and permutations. The oracle is arithmetic on the bits that random.test.mjs checks.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context } from '../support/index.mjs'

const seed = 11
const COUNT = 2000
const words = await DeviceArray.random(context, BigUint64Array, 2 * COUNT, { seed }).toArray()
const drawn = (Type, min, max) => DeviceArray.random(context, Type, COUNT, { seed, min, max }).toArray()

test('an integer in a range is a fraction of 64 or 128 bits times the number of values', async () => {
  const ranges = [
    [Int8Array, -128n, 128n],
    [Int8Array, -3n, 4n],
    [Uint32Array, 5n, 3n * 2n ** 30n],
    [BigInt64Array, -(2n ** 63n), 2n ** 62n + 1n],
    [BigInt64Array, -7n, 2n ** 32n],
  ]
  for (const [Type, min, max] of ranges) {
    const count = max - min
    const expected = Array.from({ length: COUNT }, (_, at) =>
      count > 2n ** 32n ? (((words[2 * at] << 64n) + words[2 * at + 1]) * count) >> 128n : (words[at] * count) >> 64n,
    )
    assert.deepEqual(
      Array.from(await drawn(Type, min, max), (it) => BigInt(it) - min),
      expected,
    )
  }
})

test('a float in a range is never below min, and never max', async () => {
  const fractions = await drawn(Float32Array)
  assert.deepEqual(
    await drawn(Float32Array, -2, 6),
    fractions.map((it) => 8 * it - 2),
  )
  // Only a few floats lie in these ranges, so rounding would often leave them.
  for (const [min, max] of [
    [2 ** 24, 2 ** 24 + 4],
    [0.7, 0.700_000_2],
    [-0.100_000_02, -0.1],
  ]) {
    const numbers = await drawn(Float32Array, min, max)
    assert.ok(numbers.every((it) => it >= min && it < max))
    assert.ok(new Set(numbers).size > 1)
  }
})

test('a permutation sorts the random words of its seed', async () => {
  const expected = Uint32Array.from({ length: COUNT }, (_, at) => at).sort((a, b) => (words[a] < words[b] ? -1 : 1))
  assert.deepEqual(await DeviceArray.permutation(context, COUNT, { seed }).toArray(), expected)
  assert.deepEqual(DeviceArray.permutation(context, 0).shape, [0])
})
