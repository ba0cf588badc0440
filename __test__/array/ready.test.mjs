// `ready` sends its marker with the launch and waits for that one. It must still wait as `finish` would.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { DeviceArray } from 'opencl-napi/array'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { context, inChild, isOnHost, needsDevice } from '../support/index.mjs'
import { contextWith, from, kernelsOf, same, stored, TYPES } from './support.mjs'

test('storing a chain costs the driver one launch and one marker', needsFaults, async () => {
  const calls = await inChild(
    async (cl) => {
      const [{ DeviceArray }, books] = [require('opencl-napi/array'), require('./__test__/support/books.cjs')]
      const x = DeviceArray.from(new cl.CLContext(), Float32Array.of(1, 2))
      await x.mul(2).add(x).ready()
      const rounds = []
      for (let round = 0; round < 10; round++) {
        const before = books.read().calls
        await x.mul(round).add(x).ready()
        const after = books.read().calls
        rounds.push(['clEnqueueNDRangeKernel', 'clEnqueueMarkerWithWaitList'].map((name) => after[name] - before[name]))
      }
      return rounds
    },
    { env: faultEnv() },
  )
  const [launches, markers] = [0, 1].map((column) => calls.map((round) => round[column]))
  assert.deepEqual(launches, Array(10).fill(1))
  // A wait that happens to take long is followed by one more marker, which tests whether the device was reset.
  assert.equal(Math.min(...markers), 1)
  assert.ok(Math.max(...markers) <= 2)
})

test('ready rejects if the driver fails any part of it, and the next one works', needsFaults, async () => {
  for (const call of ['clEnqueueNDRangeKernel', 'clEnqueueMarkerWithWaitList', 'clFlush', 'the run itself']) {
    const values = await inChild(
      async (cl, call) => {
        const [{ DeviceArray }, books] = [require('opencl-napi/array'), require('./__test__/support/books.cjs')]
        const x = DeviceArray.from(new cl.CLContext(), Float32Array.of(1, 2))
        await x.mul(2).ready()
        if (call.startsWith('cl')) books.strike(1)
        else books.failEvents(1)
        await assert.rejects(x.mul(3).ready(), cl.CLError)
        return (await x.mul(4).ready()).toNested()
      },
      { input: call, env: faultEnv({ call, nth: 0 }) },
    )
    assert.deepEqual(values, [4, 8], call)
  }
})

test('ready waits for the commands that came after the marker of an earlier one', async () => {
  const x = from(Int32Array.of(1, 2))
  await x.add(1).ready()
  const [doubled, into] = [x.add(x), new Int32Array(2)]
  await doubled.ready()
  const earlier = x.add(2).ready()
  const reading = doubled.toArray({ into })
  await doubled.ready()
  assert.deepEqual(into, Int32Array.of(2, 4))
  await Promise.all([earlier, reading])
})

test(
  "ready waits for a context's first user event, also behind the marker of an earlier one",
  needsDevice,
  async () => {
    const own = contextWith({})
    const x = DeviceArray.from(own, Int32Array.of(1, 2))
    await x.add(1).ready()
    const [earlier, gate] = [x.add(2).ready(), own.createUserEvent()]
    own.queue.barrier({ waitFor: gate })
    const held = x.add(3).ready()
    await earlier
    assert.equal(await Promise.race([held, setTimeout(50, 'held')]), 'held')
    gate.complete()
    await same(await held, Int32Array.of(4, 5))
  },
)

test('the same operations on another type get a kernel of their own', async () => {
  for (const Type of TYPES) {
    await same(await DeviceArray.range(context, Type, 3).ready(), stored(Type, [0, 1, 2]))
    await same(
      await from(stored(Type, [1, 2, 3]))
        .flip()
        .ready(),
      stored(Type, [3, 2, 1]),
    )
  }
})

test('DeviceArray.ready stores all its arrays, of any contexts, and gives them back', async () => {
  const x = from(Int32Array.of(1, 2))
  const arrays = [x.add(1), x.mul(x), DeviceArray.range(contextWith({}), Int32Array, 2).neg()]
  const given = await DeviceArray.ready(...arrays)
  assert.ok(given.length === 3 && given.every((array, index) => array === arrays[index]))
  const kernels = await kernelsOf(async () => {
    await same(arrays[0], Int32Array.of(2, 3))
    await same(arrays[1], Int32Array.of(1, 4))
  })
  if (!isOnHost) assert.deepEqual(kernels, [])
  await same(arrays[2], Int32Array.of(0, -1))
  assert.deepEqual(await DeviceArray.ready(), [])
})

test('DeviceArray.ready waits for the last array too', needsDevice, async () => {
  const own = contextWith({})
  const x = DeviceArray.from(own, Int32Array.of(1, 2))
  const gate = own.createUserEvent()
  own.queue.barrier({ waitFor: gate })
  const first = await from(Int32Array.of(1)).add(1).ready()
  const held = DeviceArray.ready(first, x.add(3))
  assert.equal(await Promise.race([held, setTimeout(50, 'held')]), 'held')
  gate.complete()
  await same((await held)[1], Int32Array.of(4, 5))
})

test('DeviceArray.ready rejects for anything but live arrays, and for an array that has failed', async () => {
  const x = from(Int32Array.of(1, 2))
  const released = x.add(1)
  released.release()
  await assert.rejects(DeviceArray.ready([x]), { name: 'TypeError', message: /^ready needs a DeviceArray for each/ })
  await assert.rejects(DeviceArray.ready(x, released), { code: 'ERR_CL_RELEASED' })
  await assert.rejects(DeviceArray.ready(x, x.gather(from(Int32Array.of(5)))), RangeError)
})
