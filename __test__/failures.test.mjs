// A failure that nobody awaited is reported by a later wait, whatever was enqueued in between.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as pause } from 'node:timers/promises'
import { DeviceArray } from '../dist/array/index.js'
import { CLContext } from '../index.js'
import { device } from './support/index.mjs'

const failed = { status: -14 }

/** A context on whose queue a fill has failed, with nobody waiting for it. */
function afterFailure(whileHeld = () => {}) {
  const context = new CLContext(device)
  const [gate, buffer] = [context.createUserEvent(), context.createBuffer(Int32Array, 4)]
  buffer.fill(5, { waitFor: [gate] })
  whileHeld({ context, buffer })
  gate.fail()
  return { context, buffer }
}

const BETWEEN = {
  'an upload of a DeviceArray': ({ context }) => DeviceArray.from(context, Int32Array.of(1, 2)),
  'a gather': ({ context }) => DeviceArray.range(context, Int32Array, 4).gather([1, 2]),
  'a new buffer with data': ({ context }) => context.createBuffer(new Uint8Array(2 << 20)),
  'a fill and a marker': ({ context, buffer }) => buffer.fill(1) ?? context.queue.marker(),
  'a build': ({ context }) => context.buildProgramSync('kernel void k(int n) {}'),
}

for (const [title, between] of Object.entries(BETWEEN)) {
  test(`${title} leaves a failure for the next wait, before it and after it`, async () => {
    const after = afterFailure()
    between(after)
    for (const { buffer } of [after, afterFailure(between)]) {
      await pause(100)
      await assert.rejects(buffer.read(), failed)
      await buffer.read()
    }
  })
}

test('an array that is uploaded after a failure has its data', async () => {
  const { context } = afterFailure()
  const array = DeviceArray.from(context, Int32Array.of(1, 2))
  await assert.rejects(context.queue.finish(), failed)
  assert.deepEqual(await array.toArray(), Int32Array.of(1, 2))
})

test("waiting for a later command's event reports the failure", async () => {
  const { buffer } = afterFailure()
  const event = buffer.fill(1, { event: true })
  await assert.rejects(event.wait(), failed)
  await event.wait()
  assert.equal((await buffer.read())[0], 1)
})

test('waiting for an earlier event does not use the report up', async () => {
  const context = new CLContext(device)
  const [gate, buffer] = [context.createUserEvent(), context.createBuffer(Int32Array, 4)]
  const earlier = buffer.fill(1, { event: true })
  buffer.fill(5, { waitFor: gate })
  gate.fail()
  await earlier.wait()
  await assert.rejects(buffer.read(), failed)
})

test('a queue that depends on the failed one reports it too, once, also by way of a third', async () => {
  const { context, buffer } = afterFailure()
  const [second, third, unrelated] = [context.createQueue(), context.createQueue(), context.createQueue()]
  const marker = context.queue.marker()
  const passedOn = second.marker({ waitFor: marker })
  await unrelated.finish()
  await assert.rejects(buffer.read({ queue: third, waitFor: passedOn }), failed)
  await buffer.read({ queue: third, waitFor: passedOn })
  for (const queue of [second, context.queue]) {
    await assert.rejects(queue.finish(), failed)
    await queue.finish()
  }
})

test('seeing one failure does not hide another', async () => {
  const context = new CLContext(device)
  const [first, second, buffer] = [context.createUserEvent(), context.createUserEvent(), context.createBuffer(16)]
  buffer.fill(1, { waitFor: first })
  first.fail()
  const event = buffer.fill(2, { waitFor: second, event: true })
  second.fail()
  assert.equal(event.status, 'error')
  await assert.rejects(buffer.read(), failed)
})
