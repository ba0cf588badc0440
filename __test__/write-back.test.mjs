// A run writes back only the elements that its kernel changed.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { test } from 'node:test'
import { Worker } from 'node:worker_threads'
import { createKernel } from 'opencl-napi/kernel'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { context, driver, inChild, root } from './support/index.mjs'

const SOURCE = `
  kernel void number(global int *x) { x[get_global_id(0)] = get_global_id(0) + 1; }
  kernel void assign(global uint *x, uint value) { x[get_global_id(0)] = value; }`
const { number, assign } = context.buildProgramSync(SOURCE).kernels

const inJavaScript = () =>
  createKernel(
    (t, x) => {
      x[t.x] = t.x + 1
    },
    { context },
  )

for (const [kind, make] of Object.entries({ 'a CLKernel': () => number, 'a kernel in JavaScript': inJavaScript })) {
  test(`two runs of ${kind} at once keep each other's results, and the caller's own writes`, async () => {
    // A kernel in JavaScript waits for its build in the first turn alone.
    const kernel = make()
    for (const method of ['run', 'run', 'runSync']) {
      const x = new Int32Array(5)
      const runs = [kernel.run({ global: 2, offset: 0 }, x), kernel[method]({ global: 2, offset: 2 }, x)]
      x[4] = 9
      await Promise.all(runs)
      assert.deepEqual([...x], [1, 2, 3, 4, 9], method)
    }
  })
}

test('an element is compared by its bits, and stored whole', async () => {
  const floats = Float32Array.of(0)
  await assign.run(1, new Uint32Array(floats.buffer), 0x80000000)
  assert.ok(Object.is(floats[0], -0))
  const clear = (t, x) => {
    x[t.x] = 0
  }
  await createKernel(clear, { context }).run(1, floats)
  assert.ok(Object.is(floats[0], 0))

  // Bytes that are passed for a uint are compared four at a time, or the result would mix the two values.
  const bytes = new Uint8Array(7).subarray(1)
  await Promise.all([assign.run(1, bytes, 0x11), assign.run(1, bytes, 0x2200)])
  assert.deepEqual([...bytes], [0, 0x22, 0, 0, 0, 0])
})

/** Gives the cases in which the result differs from the same writes made in JavaScript. */
async function scatteredChanges(cl, sizes) {
  const context = new cl.CLContext()
  const types = { uchar: Uint8Array, short: Int16Array, int: Int32Array, long: BigInt64Array }
  const source = Object.keys(types).map(
    (type) => `kernel void add_${type}(global ${type} *x, global const uchar *owners, uchar own) {
      if (owners[get_global_id(0)] == own) x[get_global_id(0)] += own;
    }`,
  )
  const { kernels } = context.buildProgramSync(source.join('\n'))
  let seed = 21
  const random = (limit) => {
    seed = (seed * 48271) % 0x7fffffff
    return seed % limit
  }
  const wrong = []
  for (const [type, Type] of Object.entries(types)) {
    for (const size of sizes.filter((size) => size < 2 ** 20 || type === 'long')) {
      const length = Math.ceil(size / Type.BYTES_PER_ELEMENT)
      const element = type === 'long' ? BigInt : Number
      // Stretches of any length belong to one of two runs (1 and 2), to the caller (3) or to nobody.
      const owners = new Uint8Array(length)
      for (let start = 0, end; start < length; start = end) {
        end = start + 1 + random(2 ** random(10))
        owners.fill(random(4), start, end)
      }
      const x = new Type(length).fill(element(100))
      const runs = [1, 2].map((own) => kernels[`add_${type}`].run(length, x, owners, own))
      for (let index = 0; index < length; index++) if (owners[index] === 3) x[index] = element(103)
      await Promise.all(runs)
      if (!owners.every((owner, index) => Number(x[index]) === 100 + owner)) wrong.push(`${size} bytes of ${type}`)
    }
  }
  return wrong
}

// The large sizes lie past the thresholds for a direct read, for several pieces and for a mapped snapshot.
const SIZES = [1, 63, 65, 4099, ...(driver === 'oclgrind' ? [] : [300_007, 2 ** 25 + 72])]

test('scattered changes arrive, at every width and size', async () => {
  assert.deepEqual(await inChild(scatteredChanges, { input: SIZES }), [])
})

test('scattered changes arrive on a device that poses as discrete', needsFaults, async () => {
  assert.deepEqual(await inChild(scatteredChanges, { input: SIZES, env: faultEnv({ quirks: ['discrete'] }) }), [])
})

test("workers that share an array lose none of each other's results", async () => {
  const [length, turns] = [1024, 40]
  const script = `const { workerData: { x, own } } = require('node:worker_threads')
    const { CLContext } = require(${JSON.stringify(root)})
    const source = 'kernel void count(global int *x, int own) { x[2 * get_global_id(0) + own]++; }'
    const { count } = new CLContext().buildProgramSync(source).kernels
    Atomics.add(x, ${length}, 1)
    while (Atomics.load(x, ${length}) < 2) Atomics.wait(x, ${length}, 1, 1)
    ;(async () => {
      for (let turn = 0; turn < ${turns}; turn++) await count[turn % 2 ? 'run' : 'runSync'](${length / 2}, x, own)
    })()`
  const x = new Int32Array(new SharedArrayBuffer(4 * (length + 1)))
  await Promise.all([0, 1].map((own) => once(new Worker(script, { eval: true, workerData: { x, own } }), 'exit')))
  assert.deepEqual(new Set(x.subarray(0, length)), new Set([turns]))
})
