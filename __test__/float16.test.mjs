// Node 24.11 tells an addon nothing of a Float16Array's type, so CI also runs this file on that release.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { context } from './support/index.mjs'

const { Float16Array } = globalThis
const needsHalves = { skip: Float16Array ? false : 'this runtime has no Float16Array' }
const VALUES = [1, -2.5, 65504, 2 ** -24, 0.5]
const BITS = [0x3c00, 0xc100, 0x7bff, 0x0001, 0x3800]

test('all bytes of a Float16Array go to a buffer and come back', needsHalves, async () => {
  const made = context.createBuffer(Float16Array.from(VALUES))
  assert.deepEqual([made.size, ...(await made.read())], [10, ...BITS])

  const written = context.createBuffer(Uint16Array, 5)
  await written.write(Float16Array.from([0, ...VALUES]).subarray(1))
  assert.deepEqual([...(await written.read())], BITS)
  assert.deepEqual([...(await written.read({ into: new Float16Array(5) }))], VALUES)
})

test('a run uploads a Float16Array and writes it back whole', needsHalves, async () => {
  const { negate } = context.buildProgramSync(`kernel void negate(global half *x) {
    vstore_half(-vload_half(get_global_id(0), x), get_global_id(0), x);
  }`).kernels
  const x = Float16Array.from(VALUES)
  await negate.run(5, x)
  assert.deepEqual(
    [...x],
    VALUES.map((value) => -value),
  )
})

test('a Float16Array is never taken for bytes, whatever it claims to be', needsHalves, async () => {
  const disguised = Object.setPrototypeOf(new Float16Array(4), Uint8Array.prototype)
  assert.equal(context.createBuffer(disguised).size, 8)
  await assert.rejects(context.createBuffer(Float32Array, 4).write(new Float16Array(4)), {
    name: 'TypeError',
    message: /needs a Float32Array or bytes/,
  })
})
