// Float64Array on a device that has no doubles. Every driver runs these, by a context that takes its device for one.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Complex128, DeviceArray } from 'opencl-napi/array'
import { needsDevice } from '../support/index.mjs'
import { contextWith, edges, same, stored } from './support.mjs'

const own = contextWith({ hasDouble: false })
const from = (data, options) => DeviceArray.from(own, data, options)
const finite = Float64Array.from({ length: 300 }, (_, index) => Math.sin(index) * 1e10)

test('element-wise work gives the bits that JavaScript gives', async () => {
  const data = Float64Array.of(...edges(Float64Array), 0.1, 5e-324, 1e308, 2 ** 53 + 2)
  const x = from(data)
  const expected = data.map((it, index) => Math.sqrt(Math.abs((it * 0.3 - data.at(-1 - index)) / 7)))
  await same(x.mul(0.3).sub(x.flip()).div(7).abs().sqrt(), expected)
  await same(
    x.map((it) => it * 0.7 + 1 / 3),
    data.map((it) => it * 0.7 + 1 / 3),
  )
  await same(x.astype(Int32Array), stored(Int32Array, data))
})

test('integers become doubles', async () => {
  await same(from(Int32Array.of(7, -1)).div(2), Float64Array.of(3.5, -0.5))
})

test('reductions, scans and sorts take doubles', async () => {
  const x = from(finite)
  const sorted = finite.toSorted()
  await same(x.toSorted(), sorted)
  assert.deepEqual([await x.min(), await x.argMax()], [sorted[0], finite.indexOf(sorted.at(-1))])
  const wholes = from([2 ** 40, 1, -3, 0.5], { type: Float64Array })
  assert.deepEqual([await wholes.sum(), await wholes.prod()], [2 ** 40 - 1.5, -1.5 * 2 ** 40])
  assert.equal(await wholes.mean({ axis: 0 }).at(), 2 ** 38 - 0.375)
  await same(wholes.cumsum(), Float64Array.of(2 ** 40, 2 ** 40 + 1, 2 ** 40 - 2, 2 ** 40 - 1.5))
  assert.equal(
    await x.reduce((a, b) => a / 3 - b, 0.1),
    finite.reduce((a, b) => a / 3 - b, 0.1),
  )
})

test('random doubles are those of any other device', async () => {
  const bits = await DeviceArray.random(own, BigUint64Array, 5, { seed: 3 }).toArray()
  await same(
    DeviceArray.random(own, Float64Array, 5, { seed: 3 }),
    Float64Array.from(bits, (it) => Number(it >> 11n) / 2 ** 53),
  )
})

test('what has no form in software says so', needsDevice, () => {
  const x = from(finite)
  const acts = [
    () => DeviceArray.zeros(own, Complex128, 1),
    () => x.fft(),
    () => x.rfft(),
    () => x.irfft(),
    () => x.reshape([10, 30]).matmul(x.reshape([30, 10])),
    () => x.matmul(x),
    () => x.convolve(x.slice(0, 3)),
  ]
  for (const act of acts)
    assert.throws(act, { code: 'ERR_CL_UNSUPPORTED', message: /needs double precision, which .* lacks/ })
})
