// On NVIDIA's platform, a long batch of launches goes to the driver from another thread.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { inChild } from '../support/index.mjs'

/** Each turn is one batch of 12 launches. A kernel of the user's follows it at once. */
async function manyLaunches({ defaultContext, scope }) {
  const { DeviceArray } = require('opencl-napi/array')
  const { bump } = (await defaultContext().buildProgram('kernel void bump(global int *x) { x[0]++; }')).kernels
  let x = DeviceArray.from(Int32Array.of(1, 0, 0))
  const seen = []
  for (let turn = 0; turn < 20; turn++) {
    const old = x
    x = scope(() => Array.from({ length: 12 }).reduce((it) => it.cumsum(), old))
    old.release()
    bump.launch(1, x)
    if (turn % 5 === 4) seen.push(Array.from(await x.toArray()))
  }
  return seen
}

function expectedOfManyLaunches() {
  const x = Int32Array.of(1, 0, 0)
  const seen = []
  for (let turn = 0; turn < 20; turn++) {
    for (let count = 0; count < 12; count++) for (const index of [1, 2]) x[index] += x[index - 1]
    x[0]++
    if (turn % 5 === 4) seen.push(Array.from(x))
  }
  return seen
}

test("launches from the courier's thread keep their order with the user's commands", needsFaults, async () => {
  const env = faultEnv({ quirks: ['nvidia'] })
  assert.deepEqual(await inChild(manyLaunches, { env }), expectedOfManyLaunches())
})

test("a launch that fails on the courier's thread is never left out", needsFaults, async () => {
  const failing = (action) =>
    faultEnv({ quirks: ['nvidia'], call: 'clEnqueueNDRangeKernel', nth: 107, action, status: -5 })
  const outcome = await inChild(manyLaunches, { env: failing('fail') }).catch((error) => error)
  // The failure is reported only if the JavaScript thread was the one to meet it. The other thread leaves it a second try.
  if (outcome instanceof Error) assert.match(outcome.message, /CL_OUT_OF_RESOURCES/)
  else assert.deepEqual(outcome, expectedOfManyLaunches())
  await assert.rejects(inChild(manyLaunches, { env: failing('keep-failing') }), /CL_OUT_OF_RESOURCES/)
})

/** Fills and a checked kernel stand between the batches, as in a solver. In the last turn, the kernel's index is too large. */
async function kernelsAmongArrays({ scope }) {
  const { DeviceArray } = require('opencl-napi/array')
  const shifted = require('opencl-napi/kernel').createKernel((t, from, to, by) => {
    to[t.x + by] += from[t.x]
  })
  let x = DeviceArray.from(Int32Array.of(1, 0, 0))
  const turn = (by) =>
    scope(() => {
      const sums = Array.from({ length: 12 }).reduce((it) => it.cumsum(), x)
      const target = DeviceArray.zeros(Int32Array, 3)
      shifted.launch(3, sums, target, by)
      return target
    })
  for (let count = 0; count < 20; count++) x = turn(0)
  const failure = await turn(1)
    .toArray()
    .catch((error) => error.message)
  return { sums: Array.from(await x.toArray()), failure }
}

test(
  'fills and checked kernels keep their order and their failures in a long run of launches',
  needsFaults,
  async () => {
    const { sums, failure } = await inChild(kernelsAmongArrays, { env: faultEnv({ quirks: ['nvidia'] }) })
    const passes = 20 * 12
    assert.deepEqual(sums, [1, passes, (passes * (passes + 1)) / 2])
    assert.match(failure, /index 3/)
  },
)
