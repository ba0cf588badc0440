// JavaScript functions as expressions. The oracle is the same function on a typed array.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Complex64, DeviceArray, Half } from 'opencl-napi/array'
import { context, counting } from '../support/index.mjs'
import { contextWith, from, SHAPES, same } from './support.mjs'

for (const { name, context: own } of SHAPES.slice(0, 2)) {
  test(`map, filter, reduce and scan take functions: ${name}`, async () => {
    const hash = (x, i, { seed }) => Math.imul(x ^ (x >>> 7), 0x9e3779b1) + i * seed
    const later = (a, b) => (b === 0 ? a : b)
    for (const length of [0, 1, 257, 2049]) {
      const data = counting(Int32Array, length, (n) => (n % 5) * (n - 100))
      const x = DeviceArray.from(own, data)
      assert.deepEqual(
        await x.map(hash, { seed: 3 }).toArray(),
        data.map((it, i) => hash(it, i, { seed: 3 })),
      )
      assert.deepEqual(
        await (await x.filter((it, i) => it % 3 && i > 2)).toArray(),
        data.filter((it, i) => it % 3 && i > 2),
      )
      assert.equal(
        await x.reduce((a, b) => a ^ b, 0),
        data.reduce((a, b) => a ^ b, 0),
      )
      assert.deepEqual(
        await x.scan(later, 0).toArray(),
        data.map((_, i) => data.subarray(0, i + 1).reduce(later, 0)),
      )
    }
  })
}

test('the result is stored as its type stores it, and i is the flat index of a view', async () => {
  const x = DeviceArray.from(
    context,
    [
      [1, 2, 3],
      [4, 5, 6],
    ],
    { type: Uint8Array },
  )
  assert.deepEqual(await x.T.map((it, i) => it * 100 + i / 2).toNested(), [
    [100, 144],
    [201, 245],
    [46, 90],
  ])
  assert.deepEqual(
    [
      ...(await x
        .map((it) => it / 4, undefined, { type: Half })
        .map((it) => it + 1)
        .toArray()),
    ],
    [1.25, 1.5, 1.75, 2, 2.25, 2.5],
  )
  assert.deepEqual(await x.reduce((a, b) => Math.max(a, b), 0, { axis: 1 }).toNested(), [3, 6])
})

test('a function computes in double precision, unless its array is of floats or halves', async () => {
  const doubles = Float64Array.of(0.1, 1e200, -3)
  const linear = (x) => x * 0.7 + 1 / 3
  await same(from(doubles).map(linear), doubles.map(linear))
  const price = from(Int32Array.of(99999999))
  const taxed = (x) => Math.round(x * 1.19)
  await same(price.map(taxed), Int32Array.of(118999999))
  await same(price.map(taxed, {}, { precision: 'single' }), Int32Array.of(Math.fround(1e8 * Math.fround(1.19))))
  const large = from(Float32Array.of(2 ** 24))
  const gap = (x) => x + 0.5 - x
  await same(large.map(gap), Float32Array.of(0))
  await same(large.map(gap, {}, { precision: 'double' }), Float32Array.of(0.5))
  assert.equal((await large.filter(gap, {}, { precision: 'double' })).length, 1)
  await same(
    DeviceArray.generate(context, Float32Array, 2, (i) => i * 0.5 + 1e9 - 1e9),
    Float32Array.of(0, 0.5),
  )
})

test('generate calls a function at each position', async () => {
  const cube = DeviceArray.generate(context, Int16Array, [2, 3, 2], (i, j, k, { base }) => base * i + 10 * j + k, {
    base: 100,
  })
  assert.deepEqual(await cube.pick(1).toNested(), [
    [100, 101],
    [110, 111],
    [120, 121],
  ])
  const table = DeviceArray.from(context, [
    [1, 2],
    [3, 4],
  ])
  const flipped = DeviceArray.generate(context, Float32Array, [2, 2], (i, j, v) => v.table[j * v.table.shape[1] + i], {
    table,
  })
  assert.deepEqual(await flipped.toNested(), [
    [1, 3],
    [2, 4],
  ])
})

test('arrays among the variables are indexed by hand, and a bad index rejects every result that depends on it', async () => {
  const [table, look] = [from(Float32Array.of(10, 20, 30)), (x, i, { table: n, host: run }) => n[x] + run[i]]
  const variables = { table: table.mul(2), host: Int8Array.of(1, 2) }
  assert.deepEqual([...(await from(Uint8Array.of(2, 0)).map(look, variables).toArray())], [61, 22])
  const bad = from(Uint8Array.of(2, 3)).map(look, variables)
  for (const result of [bad, bad.add(1), bad])
    await assert.rejects(result.toArray(), {
      name: 'RangeError',
      message: /map: index 3 is out of range for n, whose length is 3/,
    })
  assert.equal(await table.sum(), 60)
})

test('a function can log', async (t) => {
  const log = t.mock.method(console, 'log', () => {})
  await from(Int32Array.of(7))
    .map((x) => {
      console.log('x is', x)
      return x
    })
    .toArray()
  assert.deepEqual(log.mock.calls[0].arguments, ['x is', 7])
})

test('a function fuses into a reduction, so that a broadcast is never stored', async () => {
  const own = contextWith({}, { memoryLimit: 2 ** 18 })
  const [points, centres] = [
    DeviceArray.range(own, Float32Array, [320, 16]),
    DeviceArray.range(own, Float32Array, [16, 16]).mul(20),
  ]
  const nearest = points
    .pick([], null)
    .sub(centres)
    .map((d) => d * d)
    .sum({ axis: 2 })
    .argMin({ axis: 1 })
  assert.deepEqual([await nearest.at(0), await nearest.at(319)], [0, 15])
})

test('what a function cannot do here is refused', () => {
  const [x, k] = [from(Int32Array.of(1)), 2]
  assert.throws(() => x.map((it) => it * k), /k is defined outside the function; pass it among the variables/)
  assert.throws(() => x.scan((a, b, i) => (i === 0 ? 1 : a + b), 0), /gets only its two operands; call map first/)
  assert.throws(() => x.map((_x, _i, v) => v.missing), /gives undefined; return a number/)
  assert.throws(() => x.map((it, i, v) => (v.x[i] = it), { x }), /cannot write to/)
  assert.throws(() => x.map((it) => it, x), /variables needs a plain object/)
  assert.throws(() => x.map((it) => it, undefined, { type: Complex64 }), /cannot give complex/)
  assert.throws(() => x.map((it) => it, {}, { precision: 'half' }), /precision needs 'single' or 'double', got half/)
  assert.throws(() => x.map('x', {}, { precision: 'single' }), /precision goes only with a JavaScript function/)
  assert.throws(() => DeviceArray.generate(context, Int32Array, 3, 'i'), /needs a function/)
})
