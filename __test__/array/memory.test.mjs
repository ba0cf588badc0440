import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { CLContext, memoryUsage, scope } from '../../index.js'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { context, counting, device, inChild, isOnHost, needs, needsDevice } from '../support/index.mjs'
import { contextWith, from, isSimulated, SOME, same, sample } from './support.mjs'

const MIB = 2 ** 20
const CL_MEM_OBJECT_ALLOCATION_FAILURE = -4
const needsSpeed = needs(!isSimulated, 'a device that is not simulated')
const released = { code: 'ERR_CL_RELEASED' }

test('a steady loop allocates nothing', needsDevice, async (t) => {
  const data = sample(Uint32Array, isSimulated ? 300 : SOME)
  const turn = () =>
    scope(async () => {
      const x = from(data)
      const odd = await x.filter('x & 1')
      return [await x.add(x).toSorted().cumsum().sum(), odd.buffer.length]
    })
  const first = await turn()
  const { mock } = t.mock.method(context, 'createBuffer')
  for (let count = 0; count < 5; count++) assert.deepEqual(await turn(), first)
  assert.equal(mock.callCount(), 0)
})

test('reading a chain allocates nothing, even if nobody releases it', needsDevice, async (t) => {
  const x = from(Uint32Array.of(1, 2))
  const turn = () => Promise.all([x.add(x).sum(), x.add(x).toArray()])
  await turn()
  const { mock } = t.mock.method(context, 'createBuffer')
  for (let count = 0; count < 20; count++) assert.deepEqual(await turn(), [6, Uint32Array.of(2, 4)])
  assert.equal(mock.callCount(), 0)
})

test('the pool counts in memoryUsage, serves nearby sizes, has a cap, and can be emptied', needsDevice, async () => {
  const usage = await inChild(({ CLContext, memoryUsage }) => {
    const { DeviceArray } = require('opencl-napi/array')
    const own = new CLContext()
    const zeros = (length) => DeviceArray.zeros(own, Uint8Array, length)
    const after = (act) => [act(), memoryUsage().bytes][1]
    return [
      after(() => zeros(1_000_000).release()),
      after(() => zeros(1_040_000).release()),
      after(() => DeviceArray.emptyPool(own)),
      after(() => Array.from({ length: 1500 }, () => zeros(1024)).map((x) => x.release())),
    ]
  })
  assert.deepEqual(usage, [MIB, MIB, 0, 1024 * 1024])
})

test('the pool keeps no more than an eighth of the memory', needsDevice, () => {
  const own = contextWith({ memoryBytes: 16 * MIB })
  const arrays = Array.from({ length: 5 }, () => DeviceArray.zeros(own, Uint8Array, MIB))
  const memories = arrays.map((x) => x.buffer.associatedMemobject)
  for (const x of arrays) x.release()
  assert.deepEqual(
    memories.map((it) => it.released),
    [true, true, true, false, false],
  )
})

test('the pool gives way to any allocation, and rounding up never fails one', needsDevice, () => {
  const own = new CLContext(device, { memoryLimit: 4 * MIB + 1024 })
  DeviceArray.zeros(own, Uint8Array, 3 * MIB).release()
  own.createBuffer(4 * MIB).release()
  const x = DeviceArray.zeros(own, Uint8Array, 4 * MIB + 1000)
  assert.throws(() => DeviceArray.zeros(own, Uint8Array, MIB), { code: 'ERR_CL_MEMORY_LIMIT' })
  assert.equal(x.buffer.size, 4 * MIB + 1000)
  own.release()
})

test('a launch that finds no memory empties the pool and tries again', needsFaults, async () => {
  const work = async ({ CLContext }) => {
    const { DeviceArray } = require('opencl-napi/array')
    const own = new CLContext()
    const spare = DeviceArray.zeros(own, Uint8Array, 2 ** 20)
    const pooled = spare.buffer.associatedMemobject
    spare.release()
    const numbers = DeviceArray.range(own, Int32Array, [3, 3])
    const sums = numbers.sum({ axis: 1 }).cumsum().astype(Int32Array)
    return [Array.from(await sums.toArray()), pooled.released]
  }
  // The second launch fails, so the retry has to begin in the middle of a batch.
  const env = faultEnv({ call: 'clEnqueueNDRangeKernel', nth: 2, status: CL_MEM_OBJECT_ALLOCATION_FAILURE })
  assert.deepEqual(await inChild(work, { env }), [[3, 15, 36], true])
})

test('a wrapped buffer stays in its scope', needsDevice, async () => {
  let buffer
  await scope(() => {
    buffer = context.createBuffer(Float32Array.of(1, 2))
    return same(DeviceArray.wrap(buffer), Float32Array.of(1, 2))
  })
  assert.equal(buffer.released, true)
})

test('an operation that runs out of memory keeps none', needsDevice, async () => {
  const own = new CLContext(device, { memoryLimit: 2.5 * MIB })
  const x = DeviceArray.zeros(own, Uint32Array, MIB / 4)
  const sorted = x.toSorted()
  await assert.rejects(sorted.ready(), { code: 'ERR_CL_MEMORY_LIMIT' })
  sorted.release()
  const before = memoryUsage().bytes
  x.release()
  DeviceArray.emptyPool(own)
  assert.ok(before - memoryUsage().bytes >= 2 * MIB)
})

test(
  'dropped arrays are collected in a loop that never yields',
  needsDevice,
  {
    skip: isSimulated && 'too slow to simulate',
  },
  async () => {
    const own = new CLContext(device, { memoryLimit: 16 * MIB })
    let x = DeviceArray.zeros(own, Int32Array, MIB / 4)
    for (let step = 0; step < 10_000; step++) x = x.add(1)
    await same(x, new Int32Array(MIB / 4).fill(10_000))
  },
)

test('a dropped context is collected with its pool and its programs', needsDevice, async () => {
  const objects = await inChild(async ({ CLContext, memoryUsage }) => {
    await require('opencl-napi/array').DeviceArray.zeros(new CLContext(), Uint32Array, 9).sum()
    for (let turn = 0; turn < 5; turn++) await new Promise((resolve) => setTimeout(resolve, 10, gc()))
    return memoryUsage().objects
  })
  assert.deepEqual([objects.CLContext, objects.CLBuffer, objects.CLProgram], [0, 0, 0])
})

test('a scope releases its arrays but for its result, which keeps what it needs', needsDevice, async () => {
  let inner
  const [result, wrapped] = scope(() => {
    inner = from(Uint32Array.of(1, 2))
    return [inner.add(inner), DeviceArray.wrap(context.createBuffer(Uint32Array.of(5)))]
  })
  assert.deepEqual([inner.released, result.released], [true, false])
  await same(result, Uint32Array.of(2, 4))
  await same(wrapped, Uint32Array.of(5))
  scope(() => result.buffer.length)
  assert.deepEqual(await result.buffer.read(), Uint32Array.of(2, 4))
})

test('a released array, buffer or context is named', needsDevice, async () => {
  const x = from(new Float32Array(3))
  const { buffer } = x
  assert.deepEqual([buffer.length, buffer.arrayType, x.buffer === buffer], [3, Float32Array, true])
  x[Symbol.dispose]()
  x.release()
  assert.equal(buffer.released, true)
  assert.throws(() => x.add(1), { ...released, message: 'add: the DeviceArray is released' })
  assert.throws(() => from(new Float32Array(3)).add(x), released)
  await assert.rejects(x.toArray(), released)

  const mine = context.createBuffer(Float32Array, 3)
  DeviceArray.wrap(mine).release()
  const wrapped = DeviceArray.wrap(mine)
  mine.release()
  await assert.rejects(wrapped.sum(), { ...released, message: /the DeviceArray's buffer is released/ })

  const own = new CLContext(device)
  const orphan = DeviceArray.zeros(own, Float32Array, 3)
  own.release()
  assert.throws(() => orphan.add(1), { ...released, message: /CLContext is released/ })
  orphan.release()
})

test('a loop that never yields does not fill the heap while its first kernels are built', async () => {
  const work = async (cl, turns) => {
    const { DeviceArray } = require('opencl-napi/array')
    let x = DeviceArray.from(
      Float32Array.from({ length: 64 }, (_, index) => index),
      { shape: [8, 8] },
    )
    let most = 0
    for (let turn = 1; turn <= turns; turn++) {
      const old = x
      x = cl.scope(() => old.sub(old.mean({ axis: 0 })))
      old.release()
      if (turn % 2000 > 0) continue
      gc()
      most = Math.max(most, process.memoryUsage().heapUsed)
    }
    return { most, first: await x.at(0, 0) }
  }
  const { most, first } = await inChild(work, { input: isSimulated ? 2000 : 30_000 })
  assert.equal(first, -28)
  assert.ok(most < 50e6, `the heap had ${most} bytes`)
})

test(
  'a loop that keeps only a small result of each large upload frees the uploads',
  isOnHost ? needsDevice : needsSpeed,
  async () => {
    const own = new CLContext(device, { memoryLimit: 16 * MIB })
    const data = new Int32Array(MIB / 4)
    const totals = []
    for (let turn = 0; turn < 100; turn++) {
      totals.push(scope(() => DeviceArray.from(own, data.fill(turn)).max({ axis: 0, keepDims: true })))
    }
    await same(DeviceArray.concat(totals), counting(Int32Array, 100))
  },
)

test('the error about an array that a scope has released says so, and how to keep it', () => {
  let [dropped, released] = []
  scope(() => {
    ;[dropped, released] = [0, 1].map(() => DeviceArray.zeros(context, Int32Array, 2))
    released.release()
  })
  assert.throws(() => dropped.add(1), {
    code: 'ERR_CL_RELEASED',
    message: /scope that made it has ended.*scope\.escape/,
  })
  assert.throws(() => released.add(1), { message: 'add: the DeviceArray is released' })
})
