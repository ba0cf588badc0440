// Choosing a device by its id, and hiding all devices. platforms/vendors.test.mjs has names and ranking.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { getDevices, selectDevice } from '../index.js'
import { device, inChild, node } from './support/index.mjs'

const env = { OPENCL_DEVICE: 'none' }

test('an id chooses its device, and a part of one chooses none', async () => {
  const { id } = device
  assert.equal(selectDevice({ id }), device)
  assert.deepEqual(getDevices({ id: id.slice(0, -1) }), [])
  assert.throws(() => selectDevice({ id: 'gone' }), {
    code: 'ERR_CL_NO_DEVICE',
    message: /id 'gone'.*This machine has/,
  })
  assert.throws(() => getDevices({ id: 0 }), { name: 'TypeError', message: /id needs a string/ })
  assert.equal(await inChild((cl) => cl.selectDevice().id, { env: { OPENCL_DEVICE: id } }), id)
})

test('OPENCL_DEVICE=none hides every device, and the errors say so', async () => {
  const work = async (cl) => {
    for (const use of [cl.selectDevice, () => cl.selectDevice({ type: 'cpu' }), cl.defaultContext]) {
      assert.throws(() => use(), { code: 'ERR_CL_NO_DEVICE', message: /OPENCL_DEVICE=none/ })
    }
    for (const isolate of [false, true]) {
      const { status, hint, platforms } = await cl.systemInfo({ isolate, timeout: 60_000 })
      assert.deepEqual([status, platforms], ['no-device', []])
      assert.match(hint, /OPENCL_DEVICE=none/)
    }
    return [cl.getPlatforms(), cl.getDevices()]
  }
  assert.deepEqual(await inChild(work, { env }), [[], []])
})

test('with OPENCL_DEVICE=none, a kernel falls back to JavaScript', async () => {
  const work = async () => {
    const { createKernel } = require('./dist/kernel/index.js')
    const codes = []
    process.on('warning', ({ code }) => codes.push(code))
    const square = createKernel(
      (t, out) => {
        out[t.x] = t.x * t.x
      },
      { fallback: true },
    )
    const out = new Int32Array(4)
    await square.run(4, out)
    await new Promise(setImmediate)
    return [...out, ...codes]
  }
  assert.deepEqual(await inChild(work, { env }), [0, 1, 4, 9, 'OPENCL_NAPI_NO_DEVICE'])
})

test('a worker obeys its own OPENCL_DEVICE', async () => {
  const work = async (cl) => {
    const { Worker } = require('node:worker_threads')
    const script = `const cl = require('./index.js')
      cl.systemInfo().then(({ status }) => require('node:worker_threads').parentPort.postMessage([status, cl.getDevices()]))`
    const worker = new Worker(script, { eval: true, execArgv: [], env: { ...process.env, OPENCL_DEVICE: 'none' } })
    const [seen] = await require('node:events').once(worker, 'message')
    return [...seen, cl.getDevices().length > 0]
  }
  assert.deepEqual(await inChild(work), ['no-device', [], true])
})

test('doctor blames OPENCL_DEVICE=none, and no driver', async () => {
  const { code, stdout } = await node(['dist/cli/main.js', 'doctor'], { env })
  assert.equal(code, 3)
  assert.match(stdout, /FAIL.*OPENCL_DEVICE=none/)
  assert.doesNotMatch(stdout, /Driver|\binstall\b/)
})
