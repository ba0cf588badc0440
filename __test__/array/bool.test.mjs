// Masks: the element type Bool, and selecting by one.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Bool, DeviceArray, Half } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { context, needsDevice } from '../support/index.mjs'
import { from, same } from './support.mjs'

const maskOf = (nested) => DeviceArray.from(context, nested, { type: Bool })

test('a mask inverts, subtracts and counts as truth values do', async () => {
  const x = from(Float32Array.of(-1, 2, -3))
  await same(await x.filter(x.gt(0).bitNot()), Float32Array.of(-1, -3))
  await same(x.gt(0).sub(1), Int32Array.of(-1, 0, -1))
  const mask = from(new Float32Array(400).fill(1)).gt(0)
  assert.equal(await mask.cumsum().at(-1), 400)
  assert.equal(await mask.reduce('a + b', 0), 400)
  assert.equal(await maskOf([false]).scatter(Array(400).fill(0), mask, { combine: 'add' }).at(0), 400)
})

test('Bool stays itself in logic and in views, and gives way to any number', () => {
  const mask = maskOf([true, false])
  const x = from(Int8Array.of(1, 2))
  const results = new Map([
    [
      Bool,
      [
        x.eq(x),
        x.isNaN(),
        x.not(),
        x.or(0),
        mask.bitAnd(mask),
        mask.pad(1),
        mask.with(0, false),
        mask.gather(x.sub(1)),
      ],
    ],
    [Int32Array, [mask.add(mask), mask.mul(-2), mask.neg(), mask.shiftLeft(9), mask.map('x'), mask.map((it) => it)]],
    [Float32Array, [mask.mul(0.5), mask.div(2), mask.sqrt(), DeviceArray.where(mask, mask, -Infinity)]],
    [Int8Array, [mask.add(x), DeviceArray.concat([mask, x])]],
    [Half, [mask.mul(x.astype(Half))]],
  ])
  for (const [Type, arrays] of results)
    assert.deepEqual(
      arrays.map((it) => it.arrayType),
      arrays.map(() => Type),
    )
  assert.throws(() => mask.with(0, 2), { name: 'RangeError', message: /with needs 0 or 1 for Bool elements, got 2/ })
})

test('whatever makes Bool elements makes only 0 and 1', async () => {
  const x = from(Float32Array.of(256, 0.5, -0, NaN))
  await same(x.astype(Bool), Uint8Array.of(1, 1, 0, 1))
  await same(
    x.map((it) => it, {}, { type: Bool }),
    Uint8Array.of(1, 1, 0, 0),
  )
  const drawn = await DeviceArray.random(context, Bool, 64, { seed: 1 }).toArray()
  assert.deepEqual(new Set(drawn), new Set([0, 1]))
})

test('a kernel takes a mask as bytes', needsDevice, async () => {
  const mask = maskOf([true, false, true])
  const flip = createKernel(
    (t, bytes) => {
      bytes[t.x] = 1 - bytes[t.x]
    },
    { context },
  )
  await flip.run(3, mask)
  assert.deepEqual([mask.buffer.arrayType, await mask.toNested()], [Uint8Array, [0, 1, 0]])
})

test('a mask of fewer axes selects along the leading axes', async () => {
  const square = DeviceArray.from(context, [
    [1, 2],
    [3, 4],
  ])
  const second = maskOf([false, true])
  assert.deepEqual(await (await square.filter(second)).toNested(), [[3, 4]])
  assert.deepEqual(await (await square.filter(second.broadcastTo([2, 2]))).toNested(), [2, 4])
  const shapeOf = async (shape, mask) =>
    (await DeviceArray.zeros(context, Float32Array, shape).filter(maskOf(mask))).shape
  assert.deepEqual(
    await shapeOf(
      [2, 2, 3],
      [
        [1, 0],
        [1, 1],
      ],
    ),
    [3, 3],
  )
  assert.deepEqual(await shapeOf([2, 0], [0, 1]), [1, 0])
  assert.deepEqual(await shapeOf([2, 3], [0, 0]), [0, 3])
  await assert.rejects(shapeOf([2, 3], [1, 0, 1]), {
    name: 'RangeError',
    message: /\[3\] does not match the leading axes of \[2, 3\]/,
  })
})
