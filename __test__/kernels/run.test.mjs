// The ways to call a kernel: its arguments, ranges, groups, logs and lifetime.

import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { DeviceArray, Half } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { CLContext, scope } from '../../index.js'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { context, counting, device, inChild, isOnHost, isPosed, needsDevice } from '../support/index.mjs'
import { kernelOf } from './support.mjs'

function saxpy(t, a, x, y) {
  y[t.x] += a * x[t.x]
}

test('require gives what import does, and only this entry point loads the parser', async () => {
  assert.deepEqual({ ...createRequire(import.meta.url)('opencl-napi/kernel') }, { createKernel })
  const loaded = await inChild(() =>
    ['index.js', 'dist/array', 'dist/kernel'].map(
      (name) => require(`./${name}`) && Object.keys(require.cache).some((file) => file.includes('acorn')),
    ),
  )
  assert.deepEqual(loaded, [false, false, true])
})

test('it takes typed arrays, buffers and DeviceArrays, and runs in the context of those', needsDevice, async () => {
  const [kernel, x, y] = [createKernel(saxpy), Float32Array.of(1, 2, 3), Float32Array.of(10, 20, 30)]
  const [buffer, array] = [context.createBuffer(x), DeviceArray.from(context, y)]
  const before = array.mul(1)
  await kernel.run(3, 2, buffer, y)
  kernel.runSync(3, 0.5, x, array)
  assert.equal(kernel.launch(3, -1, array.add(1), buffer), undefined)
  await kernel.launch({ global: 2, offset: 1, event: true }, 1, buffer, buffer).wait()
  const all = [y, await array.toArray(), await before.toArray(), await buffer.read()]
  assert.deepEqual(all.map(String), ['12,24,36', '10.5,21,31.5', '10,20,30', '-10.5,-40,-59'])
})

test('a run takes host data as it is at the call, also while it builds, and copies back only what it writes', async () => {
  const kernel = kernelOf((t, x, y) => {
    y[t.x] = x[t.x] + 20261227
  })
  for (let turn = 0; turn < 2; turn++) {
    const [x, y] = [Int32Array.of(1, 2), new Int32Array(2)]
    const running = kernel.run(2, x, y)
    x.fill(7)
    await running
    assert.deepEqual([...x, ...y], [7, 7, 20261228, 20261229])
  }
})

test('one array may be passed twice, but overlapping ones are refused', async () => {
  const [kernel, x] = [kernelOf(saxpy), Float32Array.of(1, 2, 3)]
  await kernel.run(3, 2, x, x.subarray(0))
  await assert.rejects(kernel.run(2, 2, x, x.subarray(1)), /x and y overlap/)
  await kernel.run(0, 2, new Float32Array(0), new Float32Array(0))
  assert.deepEqual([...x], [3, 6, 9])
})

test('a number that is only used as a float needs no second program', () => {
  const [kernel, x] = [kernelOf(saxpy), new Float32Array(1)]
  assert.equal(new Set([2, 0, -1, 2.5, 2 ** 40, Number.NaN].map((a) => kernel.source(a, x, x))).size, 1)
  assert.match(kernelOf(saxpy, { precision: 'single' }).source(2, x, x), /float a, global const float \*x/)
})

test('the values of uses are taken at createKernel', async () => {
  let limit = 3
  const table = [5, 6]
  const [kernel, out] = [
    kernelOf(
      (t, out) => {
        out[t.x] = table[t.x] * limit
      },
      { uses: () => [limit, table] },
    ),
    new Int32Array(2),
  ]
  limit = table[0] = 0
  await kernel.run(2, out)
  assert.deepEqual([...out], [15, 18])
})

test('a DeviceArray is indexed flat and has its shape, also with halves', async () => {
  const x = DeviceArray.from(
    context,
    [
      [1, 2, 3],
      [4, 5, 6],
    ],
    { type: Half },
  )
  const out = DeviceArray.zeros(context, Half, [2, 3])
  await createKernel((t, x, out) => {
    const [rows, columns] = x.shape
    out[t.x * rows + t.y] = x[t.y * columns + t.x] + x.shape.length / 4 + x.length + 0.0001
  }).run([2, 3], x.T, out)
  assert.deepEqual(await out.toNested(), [
    [7.5, 8.5, 9.5],
    [10.5, 11.5, 12.5],
  ])
})

test('ids and sizes in three dimensions are the same on the device and on the host', async () => {
  const kernel = kernelOf((t, out) => {
    const at = 5 * (((t.z - 3) * t.size.y + t.y - 2) * t.size.x + t.x - 1)
    for (const [k, { x, y, z }] of [
      [0, { x: t.x, y: t.y, z: t.z }],
      [1, t.size],
      [2, t.local],
      [3, t.group],
      [4, t.groupSize],
    ])
      out[at + k] = 100 * z + 10 * y + x
  })
  const [onDevice, onHost] = [new Int32Array(5 * 48), new Int32Array(5 * 48)]
  const range = { global: [3, 6, 2], local: [2, 3, 1], offset: [1, 2, 3], roundUp: true }
  await kernel.run(range, onDevice)
  kernel.runOnHost(range, onHost)
  assert.deepEqual([...onDevice.subarray(-5)], [474, 264, 21, 111, 132])
  assert.deepEqual(onHost, onDevice)
})

test('ids up to 2^31 are exact, and larger ones are refused', async () => {
  const out = new Int32Array(2)
  const kernel = kernelOf((t, start, out) => {
    out[t.x - start] = (t.x + t.x) % 1000
  })
  await kernel.run({ global: 2, offset: 2 ** 31 - 3 }, 2 ** 31 - 3, out)
  assert.deepEqual([...out], [290, 292])
  await assert.rejects(kernel.run({ global: 2, offset: 2 ** 31 }, 0, out), /below 2\^31/)
})

test('each launch gets its own numbers, lengths and types, however much it is like the last', needsDevice, async () => {
  const kernel = createKernel((t, x, add, scale) => {
    x[t.x] += (add % 7) * scale + x.length
  })
  const [x, y, longer] = [1, 1, 2].map((length) => context.createBuffer(Float32Array, length))
  const ints = context.createBuffer(Int32Array, 1)
  const calls = [
    [x, 1, 1],
    [x, 2, 0.5],
    [y, 3, 2.5],
    [y, 2 ** 40 + 1, 1],
    [x, -1.5, 2],
    [longer, 1, 1],
    [ints, 1, 1],
    [x, true, 1],
  ]
  for (const args of calls) kernel.launch(1, ...args)
  kernel.launch(2, longer, 1, 1)
  const all = await Promise.all([x, y, longer, ints].map((buffer) => buffer.read()))
  assert.deepEqual(all.map(String), ['4', '12.5', '6,3', '2'])
  kernel.release()
  assert.throws(() => kernel.launch(2, longer, 1, 1), { code: 'ERR_CL_RELEASED' })
})

test('shared memory begins as zeros, and barriers work in helpers and loops, on the device and on the host', async () => {
  const groupSum = (t, sums) => {
    for (let step = t.groupSize.x >> 1; step > 0; step >>= 1) {
      t.barrier()
      if (t.local.x < step) sums[t.local.x] += sums[t.local.x + step]
    }
    t.barrier()
    return sums[0]
  }
  const kernel = kernelOf(
    (t, x, out) => {
      const sums = t.shared(Int32Array, 64)
      if (t.x < x.length) sums[t.local.x] = x[t.x]
      const total = groupSum(t, sums)
      if (t.local.x === 0) out[t.group.x] = total
    },
    { uses: () => [groupSum] },
  )
  for (const method of ['run', 'runOnHost']) {
    const out = new Int32Array(3)
    await kernel[method]({ global: 130, local: 64, roundUp: true }, counting(Int32Array, 130), out)
    assert.deepEqual([...out], [2016, 6112, 257], method)
  }
})

test('atomic operations lose nothing, on integers and floats, in global and shared memory', async () => {
  const kernel = kernelOf((t, counts, sums, order) => {
    const own = t.shared(Float32Array, 1)
    order[Atomics.add(counts, 0, 1)] = 1
    Atomics.sub(counts, 1, t.x)
    Atomics.or(counts, 2, 1 << (t.x % 32))
    Atomics.xor(counts, 3, t.x)
    Atomics.and(counts, 4, ~(1 << (t.x % 4)))
    if (Atomics.compareExchange(counts, 5, 0, 9) === 0) t.atomicAdd(counts, 6, Atomics.exchange(counts, 7, 4) + 1.5)
    t.atomicAdd(own, 0, 0.5)
    t.barrier()
    t.atomicAdd(sums, t.x & 1, own[0])
  })
  const hasWideAtomics = isOnHost || device.extensions.includes('cl_khr_int64_base_atomics')
  for (const [method, Sums] of [
    ['run', Float32Array],
    ['runOnHost', Float32Array],
    ...(hasWideAtomics ? [['run', Float64Array]] : []),
  ]) {
    const [counts, sums, order] = [Int32Array.of(0, 0, 0, 0, 255, 0, 0, 2), new Sums(2), new Uint8Array(90)]
    await kernel[method]({ global: 90, local: 30 }, counts, sums, order)
    assert.deepEqual([...counts, ...sums, order.includes(0)], [90, -4005, -1, 1, 240, 9, 3, 4, 675, 675, false])
  }
})

test('the largest private arrays work in a range of any size', async () => {
  const out = new Int32Array(1024)
  // Oclgrind is slow. A pose claims to be a GPU, but its groups still have to fit the stack of a CPU's thread.
  const count = device?.name.includes('Oclgrind') || isPosed ? 8 : 1024
  await kernelOf((t, out) => {
    const own = new Int32Array(8192)
    own[t.x] = t.x
    t.barrier()
    out[t.x] = own[t.x] + own[t.x + 1]
  }).run(count, out)
  assert.equal(out[7], 7)
})

test('console.log prints what JavaScript would', async (t) => {
  const log = t.mock.method(console, 'log', () => {})
  const kernel = kernelOf((t, x) => {
    if (t.x === 1) console.log('100%s "x":', t.x, x[t.x], x[0] > 0, -(2n ** 40n) * BigInt(t.x), t.x % (x[0] | 0))
  })
  const x = Float32Array.of(0.5, -2.25)
  await kernel.run(2, x)
  kernel.runSync(2, x)
  const array = DeviceArray.from(context, x)
  kernel.launch(2, array)
  while (log.mock.callCount() < 3) await (isOnHost ? array.ready() : context.queue.finish())
  for (const call of log.mock.calls)
    assert.deepEqual(call.arguments, ['100%s "x":', 1, -2.25, true, -(2n ** 40n), Number.NaN])
})

test('a kernel outlives the scopes and contexts that it is used in, and ends with release', needsDevice, async () => {
  const kernel = createKernel(saxpy)
  for (const own of [context, context, undefined]) {
    await scope(async () => {
      const x = (own ?? new CLContext(device)).createBuffer(Float32Array.of(1))
      await kernel.run(1, 2, x, x)
      assert.deepEqual([...(await x.read())], [3])
    })
  }
  kernel[Symbol.dispose]()
  kernel.release()
  await assert.rejects(kernel.run(1, 2, new Float32Array(1), new Float32Array(1)), { code: 'ERR_CL_RELEASED' })
  assert.equal(scope(() => [createKernel(saxpy)].map((it) => () => it.released))[0](), true)
})

test('compile builds a kernel for later launches, and leaves the arrays alone', needsDevice, async (t) => {
  const own = new CLContext(device)
  const blocking = t.mock.method(own, 'buildProgramSync')
  const out = own.createBuffer(Float32Array, 8192)
  const ramp = createKernel((item, it, scale) => {
    it[item.y * item.size.x + item.x] = item.x * item.y * scale
  })
  await ramp.compile(out, 2)
  const reverse = createKernel((item, it) => {
    it[item.x] = item.groupSize.x - item.local.x
  })
  await reverse.compile({ global: 4, local: 2 }, out)
  assert.ok((await out.read()).every((value) => value === 0))
  for (const range of [3, 8192, [64, 128]]) ramp.launch(range, out, 3)
  reverse.launch({ global: 4, local: 2 }, out)
  assert.deepEqual((await out.read()).subarray(0, 4), Float32Array.of(2, 1, 2, 1))
  assert.equal(blocking.mock.callCount(), 0)
  await assert.rejects(ramp.compile(out), /is missing/)
})

test('a kernel with a private array runs where groups are at most 64 deep', needsFaults, async () => {
  const work = async () => {
    const out = new Int32Array(256)
    const kernel = require('opencl-napi/kernel').createKernel((t, it) => {
      const own = new Int32Array(64)
      own[t.z % 64] = t.z
      it[t.z] = own[t.z % 64] + own[(t.z + 1) % 64]
    })
    await kernel.run([1, 1, 256], out)
    await kernel.run(256, new Int32Array(1))
    return Array.from(out)
  }
  assert.deepEqual(await inChild(work, { env: faultEnv({ quirks: ['small'] }) }), Array.from(counting(Int32Array, 256)))
})
