// A reset of the device, which the fault driver poses, since no real driver here can be made to have one.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { driver, inChild } from '../support/index.mjs'

const needsThreads = driver === 'oclgrind' ? { skip: 'Oclgrind has no commands that are pending' } : needsFaults

async function resetWithWorkPending(cl) {
  const { DeviceArray } = require('opencl-napi/array')
  const { expected, longWork, stir } = require('./__test__/support/long.cjs')
  const context = cl.defaultContext()
  const { kernel, length, rounds } = await longWork(context, 600)
  const [buffer, out] = [context.createBuffer(Uint32Array, length), new Uint32Array(length)]
  const x = await DeviceArray.from(Int32Array.of(1, 2)).cumsum().ready()
  await stir.run(length, out, 1)
  const [{ lost }, gate] = [context, context.createUserEvent()]
  // Making a queue can wait for running work, so the queues come first, and the run that has to be under way comes last.
  const [ofWhole, ofGated] = [context.createQueue(), context.createQueue()]
  const pending = {
    pieces: stir.run(length, out.fill(0), rounds),
    read: buffer.read(),
    array: x.cumsum().toArray(),
    event: kernel.launch({ global: 1, event: true }, buffer, 1).wait(),
    gated: buffer.read({ queue: ofGated, waitFor: [gate] }),
    finish: context.queue.finish(),
    whole: kernel.run({ global: length, queue: ofWhole }, new Uint32Array(length), rounds),
  }
  assert.equal(context.isLost, false)
  setTimeout(require('./__test__/support/books.cjs').reset, 50)
  const LOST = { name: 'CLError', code: 'ERR_CL_DEVICE_LOST', message: /is lost.*Make a new context/ }
  await Promise.all(Object.entries(pending).map(([name, promise]) => assert.rejects(promise, LOST, name)))
  assert.deepEqual([context.isLost, (await lost).code, context.lost === lost], [true, LOST.code, true])
  assert.ok(out.every((value) => value === 0))

  assert.throws(() => context.createBuffer(4), LOST)
  assert.throws(() => context.createQueue(), LOST)
  assert.throws(() => kernel.launch(1, buffer, 1), LOST)
  assert.throws(() => buffer.readSync(), LOST)
  await assert.rejects(context.buildProgram('kernel void other(int x) {}'), LOST)
  await assert.rejects(x.toArray(), LOST)
  await assert.rejects(x.sum(), LOST)

  assert.notEqual(cl.defaultContext(), context)
  await stir.run(length, out, 2)
  assert.deepEqual(out, expected(length, 2))
  gate.complete()
  context.release()
  return DeviceArray.from(Int32Array.of(4, 5)).sum()
}

const EVENTS = { fail: [], 'never end': ['silent-events'], 'count as complete': ['lying-events'] }

for (const [manner, quirks] of Object.entries(EVENTS)) {
  test(`after a reset whose events ${manner}, all rejects, and a new context works`, needsThreads, async () => {
    assert.equal(await inChild(resetWithWorkPending, { env: faultEnv({ quirks }) }), 9)
  })
}

test("a reset that the courier's thread meets is a loss too", needsFaults, async () => {
  const work = async (cl) => {
    const x = require('opencl-napi/array').DeviceArray.from(Int32Array.of(1, 0))
    const chain = () => Array.from({ length: 12 }).reduce((it) => it.cumsum(), x)
    for (let turn = 0; turn < 3; turn++) await chain().ready()
    require('./__test__/support/books.cjs').reset()
    const error = await chain()
      .toArray()
      .catch((it) => it)
    return [error.code, x.context.isLost, cl.defaultContext().isLost]
  }
  assert.deepEqual(await inChild(work, { env: faultEnv({ quirks: ['nvidia'] }) }), ['ERR_CL_DEVICE_LOST', true, false])
})

test('a lack of memory with the same code is no loss', needsFaults, async () => {
  for (const call of ['clCreateBuffer', 'clEnqueueNDRangeKernel']) {
    const work = async (cl) => {
      const [books, context] = [require('./__test__/support/books.cjs'), cl.defaultContext()]
      const { set } = context.buildProgramSync('kernel void set(global int *x) { *x = 3; }').kernels
      const out = new Int32Array(1)
      books.strike(1)
      const error = await set.run(1, out).catch((it) => it)
      books.strike(0)
      await set.run(1, out)
      return [error.code, context.isLost, out[0]]
    }
    const env = faultEnv({ call, nth: 0, action: 'keep-failing', status: -5 })
    assert.deepEqual(await inChild(work, { env }), ['CL_OUT_OF_RESOURCES', false, 3])
  }
})

test('the promise of a loss keeps neither the process nor the context alive', async () => {
  const work = async (cl) => {
    new cl.CLContext().lost.then(() => process.exit(1))
    for (let turn = 0; turn < 5; turn++) await new Promise((resolve) => setImmediate(resolve, gc()))
    cl.defaultContext().lost.then(() => process.exit(1))
    return cl.memoryUsage().objects.CLContext
  }
  assert.equal(await inChild(work), 1)
})
