import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { context, device, driver, inChild, svmCapabilities } from './support/index.mjs'

const CHECKS = {
  order: 'commands keep their order at every size threshold',
  asOfTheCall: 'a write takes the data as of the call at every size threshold',
  lostTargets: 'a read into an array that is transferred or shrunk in flight rejects at every size threshold',
  failures: 'a failure rejects the transfers behind it at every size threshold',
  boxes: 'rectangles and images larger than one piece arrive whole',
  pinned: 'pinned arrays transfer, and outlive their context',
  stagingIsCappedAndGivenBack: 'staging memory is capped, and given back when idle',
}

const run = (_cl, name) =>
  require('./__test__/support/transfer-paths.cjs')
    [name]()
    .then(() => 'passed')

const canPose = device.hostUnifiedMemory && driver !== 'oclgrind'
const posesAsDiscrete = canPose
  ? needsFaults
  : { skip: "only a real device that shares the host's memory takes this pose" }

for (const [name, title] of Object.entries(CHECKS)) {
  test(title, async () => assert.equal(await inChild(run, { input: name }), 'passed'))
  test(`${title}, on a device that poses as discrete`, posesAsDiscrete, async () => {
    assert.equal(await inChild(run, { input: name, env: faultEnv({ quirks: ['discrete'] }) }), 'passed')
  })
}

test('new memory takes a pinned array as it is at the call', async () => {
  for (const create of svmCapabilities.length > 0 ? ['createBuffer', 'createSvmBuffer'] : ['createBuffer']) {
    const pinned = context.allocPinned(Uint8Array, 4 << 20).fill(1)
    const memory = context[create](pinned)
    pinned.fill(0)
    assert.equal((await memory.read()).indexOf(0), -1, create)
    memory.release()
  }
})

const transfers = { skip: ArrayBuffer.prototype.transfer ? false : 'this runtime has no ArrayBuffer.transfer' }

test('pinned memory that a worker has passed on outlives the worker', transfers, async () => {
  const sum = await inChild(async () => {
    const { once } = require('node:events')
    const script = `const cl = require(${JSON.stringify(process.cwd())})
      const moved = new cl.CLContext().allocPinned(Uint8Array, 40 << 20).fill(1).buffer.transfer()
      require('node:worker_threads').parentPort.postMessage(moved, [moved])`
    const worker = new (require('node:worker_threads').Worker)(script, { eval: true })
    const [[moved]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')])
    return new Uint8Array(moved).reduce((total, byte) => total + byte, 0)
  })
  assert.equal(sum, 40 << 20)
})
