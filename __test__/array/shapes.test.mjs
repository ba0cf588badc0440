// What the chains of numpy.test.mjs do not reach: making, reading, searching, the new element types, and errors.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { DeviceArray, Half } from 'opencl-napi/array'
import { decodeHalf, encodeHalf } from '../../dist/compiler/half.js'
import { defaultContext } from '../../index.js'
import { context, isOnHost, needsDevice } from '../support/index.mjs'
import { contextWith, from, isSimulated, kernelsOf, SHAPES, same, sample } from './support.mjs'

const nested = async (array, expected) => assert.deepEqual(await array.toNested(), expected)
const grid = () =>
  from([
    [1, 2, 3],
    [4, 5, 6],
  ])

test('arrays are made with shapes, in the default context if none is given', async () => {
  const x = DeviceArray.from(Int32Array.of(1, 2, 3, 4), { shape: [-1, 2] })
  assert.deepEqual(
    [x.onHost || x.context, x.shape, x.ndim, x.length, Object.isFrozen(x.shape)],
    [isOnHost || defaultContext(), [2, 2], 2, 4, true],
  )
  await nested(x, [
    [1, 2],
    [3, 4],
  ])
  await nested(DeviceArray.full(context, Int8Array, [1, 2], -3), [[-3, -3]])
  await nested(DeviceArray.eye(context, Uint8Array, 2), [
    [1, 0],
    [0, 1],
  ])
  await nested(DeviceArray.linspace(context, Float32Array, 1, 2, 5), [1, 1.25, 1.5, 1.75, 2])
  await nested(DeviceArray.from(context, 7n, { type: BigInt64Array }), 7n)
})

test('an array wraps a buffer', needsDevice, async () => {
  const buffers = [1, 2].map((value) => context.createBuffer(Float32Array.of(value, value)))
  await nested(DeviceArray.wrap(buffers[0], { shape: [2, 1] }), [[1], [1]])
  assert.deepEqual(
    buffers.map(DeviceArray.wrap).map((it) => it.length),
    [2, 2],
  )
})

test('an array is read whole, into an array, by element and by console.log', async () => {
  const [x, into] = [grid(), new Float32Array(7)]
  assert.deepEqual(
    [await x.toArray({ into }), await x.at(1, -1), await x.ready()],
    [Float32Array.of(1, 2, 3, 4, 5, 6, 0), 6, x],
  )
  assert.equal(inspect(x.div(4)), 'DeviceArray<Float32Array>(2, 3) [\n  [ 0.25, 0.5, 0.75 ],\n  [ 1, 1.25, 1.5 ]\n]')
  assert.equal(
    inspect(DeviceArray.range(context, Uint8Array, 100)),
    'DeviceArray<Uint8Array>(100) [ 0, 1, 2, ..., 97, 98, 99 ]',
  )
})

test('Half rounds every step to 16 bits, and Uint8ClampedArray stores as JavaScript does', async () => {
  const halves = DeviceArray.from(context, [2048, 0.1, 6e-8, -65_504], { type: Half })
  await same(halves, Float32Array.of(2048, 0.0999755859375, 2 ** -24, -65_504))
  await same(halves.add(1).sub(1).mul(2), Float32Array.of(4094, 0.19921875, 0, -Infinity))
  if (!isOnHost) assert.deepEqual([halves.arrayType, (await halves.buffer.read())[0]], [Half, 0x6800])
  const values = [-5, 0.5, 1.5, 254.6, 300, Number.NaN]
  await same(from(Float32Array.from(values)).astype(Uint8ClampedArray), Uint8ClampedArray.from(values))
  const data = Uint8ClampedArray.of(5, 7, 200, 255)
  const pixels = DeviceArray.fromImageData(context, { data, width: 1, height: 1 })
  assert.deepEqual(pixels.shape, [1, 1, 4])
  await same(
    pixels.div(2).astype(Uint8ClampedArray).add(150).sub(152),
    data
      .map((v) => v / 2)
      .map((v) => v + 150)
      .map((v) => v - 152),
  )
})

test('every Half has the value and the rounding that the host gives it', async () => {
  const step = isSimulated ? 37 : 1
  const exact = Float32Array.from({ length: Math.floor(65_536 / step) }, (_, index) => decodeHalf(index * step))
  await same(DeviceArray.from(context, Array.from(exact), { type: Half }), exact)
  const between = exact.map((value, index) => value * (1 + 2 ** -11 * [1, 0.99, 1.01][index % 3]))
  const rounded = await from(between).astype(Half).ready()
  await same(
    rounded,
    between.map((value) => decodeHalf(encodeHalf(value))),
  )
})

test('comparisons, logic and bits', async () => {
  const x = from(Int8Array.of(-128, -1, 0, 5))
  const rows = [
    x.lt(0.5),
    x.ge(-1).and(x.ne(5)),
    x.not().or(x.eq(300)),
    x.isFinite(),
    x.shiftRight(9),
    x.shiftLeft(1).bitOr(1).bitAnd(x.bitNot()),
  ]
  const expected = [
    [1, 1, 1, 0],
    [0, 1, 1, 0],
    [0, 0, 1, 0],
    [1, 1, 1, 1],
    [-1, -1, 0, 0],
    [1, 0, 1, 10],
  ]
  const chosen = DeviceArray.range(context, Int8Array, [6, 1]).map(
    'x == 0 ? a : x == 1 ? b : x == 2 ? c : x == 3 ? d : x == 4 ? e : f',
    Object.fromEntries(rows.map((row, index) => ['abcdef'[index], row])),
    { type: Int8Array },
  )
  await nested(chosen, expected)
  await nested(from(BigUint64Array.of(0n)).gt(-1), [1])
})

test('reductions with no axis give scalars', async () => {
  const x = grid()
  const results = [x.prod(), x.any(), x.sub(1).all(), x.variance({ ddof: 1 }), x.median(), x.quantile(0.1)]
  assert.deepEqual(await Promise.all(results), [720, true, false, 3.5, 3.5, 1.5])
  assert.ok(Number.isNaN(await from([1, Number.NaN, 3]).median()))
  await nested(x.reduce('a * b', 1, { axis: 1 }), [6, 120])
  await nested(x.dot(from([1, 0, 2]), { axis: -1 }), [7, 16])
})

test('counting and searching', async () => {
  const x = from(Uint8Array.of(3, 0, 3, 1, 3))
  await nested(x.bincount({ length: 5 }), [1, 1, 0, 3, 0])
  await nested(x.bincount({ length: 4, weights: from([1, 2, 3, 4, 0.5]) }), [2, 4, 0, 4.5])
  await assert.rejects(x.bincount({ length: 3 }).toArray(), /bincount: index 3 at position 0 is out of range/)
  await nested(await x.nonzero(), [0, 2, 3, 4])
  await nested(await grid().filter(from([[1, 0, 1]])), [1, 3, 4, 6])
  const { values, counts } = await from([2, Number.NaN, -0, 2, 0, Number.NaN, 5]).unique()
  await nested(values, [-0, 2, 5, Number.NaN])
  await nested(counts, [2, 2, 1, 2])
  const sorted = from([1, 2, 2, 5])
  await nested(
    sorted.searchSorted([
      [0, 2],
      [2.5, 9],
    ]),
    [
      [0, 1],
      [3, 4],
    ],
  )
  await nested(sorted.searchSorted(2, { side: 'right' }), 3)
})

for (const { name, context: own } of SHAPES.slice(0, 2)) {
  test(`long, thin and tiled shapes against plain loops: ${name}`, async () => {
    const long = isSimulated ? 2052 : 70_004
    const data = sample(Int16Array, 4 * long)
    for (const [rows, columns] of [
      [long, 4],
      [4, long],
      [long - 1, 3],
      [36, 44],
      [35, 19],
    ]) {
      const x = DeviceArray.from(own, data.subarray(0, rows * columns), { shape: [rows, columns] })
      const [down, across, turned] = [new BigInt64Array(columns), new BigInt64Array(rows), new Int16Array(x.length)]
      for (let index = 0; index < x.length; index++) {
        const [row, column] = [Math.floor(index / columns), index % columns]
        down[column] += BigInt(data[index])
        across[row] += BigInt(data[index])
        turned[column * rows + row] = data[index]
      }
      await Promise.all([same(x.sum({ axis: 0 }), down), same(x.sum({ axis: 1 }), across), same(x.T, turned)])
    }
    const best = DeviceArray.from(own, data, { shape: [2, -1] }).topK(3, { axis: 1 }).values
    await nested(
      best,
      [0, 1].map((row) => [
        ...data
          .slice(row * 2 * long, (row + 1) * 2 * long)
          .sort()
          .slice(-3)
          .reverse(),
      ]),
    )
  })
}

test('views and broadcasts fuse into a reduction, so the nearest centres need little memory', async () => {
  const [count, own] = [isSimulated ? 50 : 50_000, contextWith({}, { memoryLimit: 48 * 2 ** 20 })]
  const [samples, centres] = [sample(Float32Array, count * 16, 1), sample(Float32Array, 64 * 16, 2)].map((it) =>
    it.map(Math.round),
  )
  const [points, means] = [samples, centres].map((data) => DeviceArray.from(own, data, { shape: [-1, 16] }))
  let nearest
  const kernels = await kernelsOf(async () => {
    nearest = await points.pick([], null).sub(means).map('x * x').sum({ axis: 2 }).argMin({ axis: 1 }).toArray()
  }, own)
  if (!isOnHost) assert.deepEqual(kernels, ['reduce', 'reduce'])
  for (const point of [0, 1, count - 1]) {
    const distances = Array.from({ length: 64 }, (_, k) =>
      centres.subarray(16 * k, 16 * k + 16).reduce((sum, v, d) => sum + (samples[16 * point + d] - v) ** 2, 0),
    )
    assert.equal(nearest[point], distances.indexOf(Math.min(...distances)))
  }
})

test('a wrong shape, axis or option is named', async () => {
  const x = grid()
  for (const [act, { name }, message] of [
    [() => x.add(from([1, 2])), RangeError, /^add: shapes \[2, 3\] and \[2\] do not broadcast$/],
    [() => x.reshape([4, -1]), RangeError, /6 elements do not make the shape \[4, -1\]/],
    [() => x.sum({ axis: 2 }), RangeError, /axis 2 is out of range for 2 axes/],
    [() => x.sum({ axis: [0, -2] }), RangeError, /name one twice/],
    [() => x.pick(2), RangeError, /index 2 is out of range for axis 0/],
    [() => x.pick(0, 0, 0), RangeError, /too many/],
    [() => x.pick([0, 1, 0]), RangeError, /step of 0/],
    [() => x.transpose(1, 0), TypeError, /at most 1 argument/],
    [() => x.topK(4, { axis: 1 }), RangeError, /only 3 elements/],
    [() => x.bitAnd(1), TypeError, /needs integers/],
    [() => x.pick([0, 0]).max({ axis: 0 }), RangeError, /is empty/],
    [() => from([[1, 2], [3]]), RangeError, /ragged.*at \[1\]/],
    [() => DeviceArray.from(context, [1.5], { type: Int32Array }), RangeError, /whole number/],
    [() => DeviceArray.zeros(context, Int8Array, Array(9).fill(1)), RangeError, /at most 8 axes/],
    [() => DeviceArray.concat([x, x.T]), RangeError, /\[2, 3\] and \[3, 2\]/],
  ])
    assert.throws(act, { name, message })
  await assert.rejects(x.sum({ axes: 0 }), { name: 'TypeError', message: /unknown option 'axes'/ })
  await assert.rejects(x.sum(0), TypeError)
})
