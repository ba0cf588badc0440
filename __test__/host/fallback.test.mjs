// When work goes to the host, and what the host does in processes of its own.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { stripVTControlCharacters } from 'node:util'
import { inChild, node, onLinux, spawnWith, temporaryFolder } from '../support/index.mjs'
import { samplesOf } from '../support/samples.mjs'

const NONE = { OPENCL_DEVICE: 'none' }
const withNoDriver = (t, OPENCL_DEVICE) => ({
  OCL_ICD_VENDORS: temporaryFolder(t),
  OCL_ICD_FILENAMES: undefined,
  OPENCL_DEVICE,
})

async function useBoth(cl) {
  const { DeviceArray } = require('opencl-napi/array')
  const { createKernel } = require('opencl-napi/kernel')
  const add = (t, a, x) => {
    x[t.x] += a
  }
  const [typed, kernel] = [Float32Array.of(1, 2), createKernel(add)]
  assert.match(kernel.source(1, typed), /kernel void add/)
  await kernel.compile(1, typed)
  await kernel.run(2, 1, typed)
  kernel.runSync(2, 1, typed)
  const x = DeviceArray.from(typed)
  kernel.launch(1, 10, x)
  assert.deepEqual([x.onHost, await x.mul(2).toNested(), cl.getDevices().length], [true, [26, 8], 0])
  const noDevice = { code: 'ERR_CL_NO_DEVICE' }
  for (const act of [() => x.context, () => x.buffer, () => kernel.launch({ global: 1, event: true }, 1, x)])
    assert.throws(act, noDevice)
  for (const array of [typed, x])
    await assert.rejects(createKernel(add, { fallback: false }).run(2, 1, array), noDevice)
  await assert.rejects(createKernel((_, it) => it.join()).run(1, typed), /write a loop/)
}

for (const [name, envOf, options, advice] of [
  ['no driver', (t) => withNoDriver(t, ''), onLinux, /no driver is registered.*install/],
  ['OPENCL_DEVICE=none', () => NONE, {}, /Unset it/],
]) {
  test(`with ${name}, arrays and kernels run on the host after one warning`, options, async (t) => {
    const { code, stderr } = await spawnWith(useBoth, { env: envOf(t) })
    assert.equal(code, 0, stderr)
    assert.equal(stderr.match(/OPENCL_NAPI_NO_DEVICE/g).length, 1)
    assert.match(stderr, advice)
  })
}

test('the sample in docs/install.md runs with no device', async () => {
  const { stdout, stderr } = await node(['--input-type=module', '-e', samplesOf('docs/install.md')[0].code], {
    env: NONE,
  })
  assert.equal(stripVTControlCharacters(stdout), '14\ntrue\n', stderr)
})

async function expectNoFallback() {
  const noDevice = { code: 'ERR_CL_NO_DEVICE' }
  assert.throws(() => require('opencl-napi/array').DeviceArray.from([1]), noDevice)
  const kernel = require('opencl-napi/kernel').createKernel((t, out) => {
    out[t.x] = 1
  })
  await assert.rejects(kernel.run(1, new Int8Array(1)), noDevice)
}

for (const [name, envOf, options] of [
  ['has others', () => ({ OPENCL_DEVICE: 'no such device' }), {}],
  ['has none', (t) => withNoDriver(t, 'gpu'), onLinux],
]) {
  test(`a device that is asked for and missing is an error, on a machine that ${name}`, options, async (t) => {
    const { code, stderr } = await spawnWith(expectNoFallback, { env: envOf(t) })
    assert.deepEqual([code, stderr], [0, ''])
  })
}

async function workOfEachKind() {
  const { DeviceArray, Half } = require('opencl-napi/array')
  const { createKernel } = require('opencl-napi/kernel')
  await require('./__test__/array/each-kind.cjs').checkEachKind(undefined, 20)
  const sums = new BigInt64Array(2)
  await createKernel((t, out) => {
    const cells = t.shared(Int32Array, 4)
    const own = [2, 3, 5, 7][t.local.x]
    cells[t.local.x] = own * t.x
    for (let reach = 2; reach > 0; reach >>= 1) {
      t.barrier()
      if (t.local.x >= reach) continue
      cells[t.local.x] += cells[t.local.x + reach]
    }
    if (t.local.x === 0) Atomics.add(out, t.group.x, BigInt(cells[0]) << 40n)
  }).run({ global: 8, local: 4 }, sums)
  const x = DeviceArray.from([1, 2, 3], { type: Half })
  const outside = await x
    .map((_, i, { x }) => x[i + 1], { x })
    .sum()
    .catch(({ message }) => message.split('\n')[0])
  return [Array.from(sums, (sum) => Number(sum >> 40n)), await x.scan((a, b) => a * 2 + b, 0).toNested(), outside]
}

test('where making code from text is forbidden, the results are the same', async () => {
  const expected = [[34, 102], [1, 4, 11], 'map: index 3 is out of range for x, whose length is 3']
  for (const flags of [[], ['--disallow-code-generation-from-strings']])
    assert.deepEqual(await inChild(workOfEachKind, { env: NONE, flags }), expected)
})

test('a worker can be terminated, and the process can exit, while the addon works on an array', async () => {
  const work = async () => {
    const { Worker } = require('node:worker_threads')
    const script = `const { DeviceArray } = require('opencl-napi/array')
      const x = DeviceArray.random(Float32Array, [1024, 1024])
      x.ready().then(async () => {
        setTimeout(() => require('node:worker_threads').parentPort.postMessage(0), 20)
        for (;;) await DeviceArray.ready(x.matmul(x), x.toSorted(), x.fft())
      })`
    const start = () => new Worker(script, { eval: true, stderr: true })
    for (let round = 0; round < 4; round++) {
      const worker = start()
      await require('node:events').once(worker, 'message')
      await worker.terminate()
    }
    start().on('message', () => process.exit(7))
  }
  const { code, signal, stderr } = await spawnWith(work, { env: NONE })
  assert.deepEqual([code, signal], [7, null], stderr)
})

test('memoryUsage counts arrays on the host until they leave the pool or are collected', async () => {
  const work = async ({ memoryUsage, scope }) => {
    const { DeviceArray } = require('opencl-napi/array')
    const mebibytes = () => Math.round(memoryUsage().bytes / 2 ** 20)
    const make = () => DeviceArray.zeros(Uint8Array, 2 ** 22)
    const turn = () => scope(async () => (await make().add(1).ready()).sum())
    await turn()
    const seen = [mebibytes()]
    for (let count = 0; count < 5; count++) assert.equal(await turn(), 2 ** 22)
    seen.push(mebibytes())
    DeviceArray.emptyPool()
    seen.push(mebibytes())
    await make().sum()
    seen.push(mebibytes())
    for (let count = 0; count < 5; count++) await new Promise((resolve) => setTimeout(resolve, 10, gc()))
    return [...seen, mebibytes()]
  }
  assert.deepEqual(await inChild(work, { env: NONE }), [8, 8, 0, 4, 0])
})

test('a loop that never yields is held back, so that its memory stays bounded', async () => {
  const work = async ({ memoryUsage, scope }) => {
    const { DeviceArray } = require('opencl-napi/array')
    const data = new Uint8Array(2 ** 22).fill(1)
    let total = DeviceArray.zeros(Uint32Array, 1)
    let most = 0
    for (let turn = 0; turn < 400; turn++) {
      const old = total
      total = scope(() => old.add(DeviceArray.from(data).slice(0, 1)))
      old.release()
      most = Math.max(most, memoryUsage().bytes)
    }
    return [await total.sum(), most < 2 ** 30]
  }
  assert.deepEqual(await inChild(work, { env: NONE }), [400, true])
})
