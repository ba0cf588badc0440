// `reduce` and `scan` give what a loop in JavaScript gives, for any function and any starting value.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { counting } from '../support/index.mjs'
import { from, isSimulated, SHAPES, SOME, same, sample } from './support.mjs'

/** The running values, which become elements only when they are stored. */
function running(data, fn, start) {
  let total = start
  return Array.from(data, (element) => (total = fn(total, element)))
}

test('the starting value counts once', async () => {
  const ones = from(new Float32Array(100_000).fill(1))
  assert.equal(await ones.reduce((a, b) => a + b, 10), 100_010)
  const rows = from(new Int32Array(200).fill(1)).reshape([2, 100])
  assert.equal(await rows.reduce('a ^ b', 6), 6)
  await same(rows.reduce('a + b', 10, { axis: 1 }), Int32Array.of(110, 110))
  await same(
    rows.scan('a + b', 10, { exclusive: true }),
    counting(Int32Array, 200, (n) => 10 + n),
  )
  assert.equal(await from(new Int32Array(0)).reduce((a, b) => a - b, 0.5), 0.5)
})

test('the running value of a function is a number, whatever the elements are', async () => {
  const bytes = from(new Uint8Array(300).fill(200))
  assert.equal(await bytes.reduce((a, b) => a + b, 0), 60_000)
  assert.equal(await bytes.reduce((a, b) => Math.max(a, b), -Infinity), 200)
  assert.equal(await from(Float32Array.of(4096, 1, 1, 1)).reduce((a, b) => a + b * b, 0), 2 ** 24 + 3)
})

for (const { name, context: own } of SHAPES.slice(0, 2)) {
  test(`a function need not be associative: ${name}`, async () => {
    // This one is associative until it meets a negative element, so a guess goes wrong wherever the first is put.
    const fn = (a, b) => (b < 0 ? Math.floor(a / 2) : a + b)
    const lengths = [1, 64, 65, 4097, ...(isSimulated ? [] : [300_007])]
    for (const length of lengths) {
      for (const first of [0, length >> 1, length - 1, length]) {
        const data = counting(Int32Array, length, (n) => (n >= first && (n - first) % 1000 === 0 ? -1 : n % 7))
        const expected = running(data, fn, 5)
        const x = DeviceArray.from(own, data)
        assert.equal(await x.reduce(fn, 5), expected.at(-1), `${first} of ${length}`)
        await same(x.scan(fn, 5), Int32Array.from(expected), `${first} of ${length}`)
      }
    }
  })

  test(`nor need an expression, along any axis: ${name}`, async () => {
    const data = sample(Int32Array, 2 * 150 * 3)
    const x = DeviceArray.from(own, data, { shape: [2, 150, 3] })
    const before = (index) => {
      let total = 9
      for (let at = index - (index % 450) + (index % 3); at < index; at += 3) total = (total - data[at]) | 0
      return total
    }
    await same(
      x.scan('a - b', 9, { axis: 1, exclusive: true }),
      data.map((_, index) => before(index)),
    )
    const lasts = [447, 448, 449, 897, 898, 899]
    await same(
      x.reduce('a - b', 9, { axis: 1 }),
      Int32Array.from(lasts, (index) => before(index) - data[index]),
    )
  })
}

test('a function that rounds gives every bit of what JavaScript gives', async () => {
  const data = Float64Array.from(sample(Float32Array, SOME))
  const smooth = (mean, next) => mean * 0.9 + next * 0.1
  await same(from(data).scan(smooth, 0), Float64Array.from(running(data, smooth, 0)))
  // Intel's CPU runtime would vectorize these loops, and so reorder them.
  const factors = counting(Float64Array, 99, (n) => 1 + 1 / (n + 3))
  for (const fn of [(a, b) => a * b, (a, b) => a + b * b]) {
    assert.equal(await from(factors).reduce(fn, 2 ** 53), factors.reduce(fn, 2 ** 53), String(fn))
  }
})

test('a function may fail, but only where it fails in order', async () => {
  const follow = (state, bit) => [0, 1, 2, 0, 1, 2][2 * state + bit]
  const bits = counting(Uint8Array, 200, (n) => (n % 3 === 0 ? 1 : 0))
  assert.equal(await from(bits).reduce(follow, 0), bits.reduce(follow, 0))
  await assert.rejects(from(bits.with(150, 9)).reduce(follow, 0), {
    name: 'RangeError',
    message: /reduce: index \d+ is out of range/,
  })
})
