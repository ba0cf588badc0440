// Work that makes one work-item loop many times. Mesa's llvmpipe silently ends all loops after 65,535 turns in all.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context, counting, needs } from '../support/index.mjs'
import { from, isSimulated, same } from './support.mjs'

const needsSpeed = needs(!isSimulated, 'a device that is not simulated')
const LENGTH = 10_000

test('the sums of many long columns', needsSpeed, async () => {
  const ones = DeviceArray.full(context, Int32Array, [20_000, 512], 1)
  await same(ones.sum({ axis: 0 }), new BigInt64Array(512).fill(20_000n))
})

test('the best of a row in which each element is better than the last', needsSpeed, async () => {
  const { values } = DeviceArray.range(context, Float32Array, LENGTH).topK(32)
  await same(
    values,
    counting(Float32Array, 32, (n) => LENGTH - 1 - n),
  )
})

test('an operation that loops for each element', needsSpeed, async () => {
  const huge = counting(Float32Array, LENGTH, (n) => (n + 1) * 1e33)
  await same(
    from(huge).fmod(7),
    huge.map((it) => it % 7),
  )
  assert.equal(
    await from(huge).fmod(7).sum(),
    huge.reduce((sum, it) => sum + (it % 7), 0),
  )
  await same(
    from(huge).map((it) => it % 7),
    huge.map((it) => it % 7),
  )
  const signs = from(new Int16Array(LENGTH).fill(-1))
  await same(signs.pow(from(new Uint16Array(LENGTH).fill(65_535))), new Float64Array(LENGTH).fill(-1))
})

test('a function that loops for each element', needsSpeed, async () => {
  const data = counting(Int32Array, LENGTH, (n) => 100 + (n % 50))
  const stir = (x) => {
    let state = 1
    for (let turn = 0; turn < x; turn++) state = Math.imul(state, 33) ^ turn
    return state
  }
  await same(from(data).map(stir), data.map(stir))
  const absorb = (a, b) => {
    let state = a | 0
    for (let turn = 0; turn < b; turn++) state = Math.imul(state, 33) ^ turn
    return state
  }
  assert.equal(await from(data).reduce(absorb, 1), data.reduce(absorb, 1))
})
