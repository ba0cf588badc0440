// An array keeps its values, and its failures, whatever else happens to its memory, its queue or its builds.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { scope } from '../../index.js'
import { context, isOnHost, needsDevice } from '../support/index.mjs'
import { contextWith, from, same } from './support.mjs'

const SOURCE = `
  kernel void alias(global const volatile int *a, global int *b) { b[0] = 7; b[1] = a[0]; }
  kernel void total(global const int *a, global int *out, global const int *b, global const int *c) { *out = *a + *b + *c; }`
const IN_JAVASCRIPT = {
  alias: createKernel((_, a, b) => {
    b[0] = 7
    b[1] = a[0]
  }),
  total: createKernel((_, a, out, b, c) => {
    out[0] = a[0] + b[0] + c[0]
  }),
}
const kernels = isOnHost ? IN_JAVASCRIPT : (await context.buildProgram(SOURCE)).kernels
const ints = (...values) => Int32Array.from(values)

test('an array that is passed twice is one memory, and earlier results and views keep theirs', async () => {
  const x = from(ints(1, 0))
  const [old, view] = [x.mul(2), x.flip()]
  kernels.alias.launch(1, x, x)
  await Promise.all([same(x, ints(7, 7)), same(old, ints(2, 0)), same(view, ints(0, 1))])
  const [y, w] = [from(ints(1)), from(ints(100))]
  kernels.total.launch(1, y, y, y.mul(2), w.mul(10))
  await same(y, ints(1003))
})

test('memory that the user can still reach does not go to another array', needsDevice, async () => {
  const x = from(new Int32Array(64))
  const part = x.buffer.subBuffer(0, 32)
  x.release()
  const next = from(new Int32Array(64))
  part.fill(9)
  await same(next, new Int32Array(64))
})

test(
  'every read of a result from behind a failed event rejects, whether or not its kernels were built',
  needsDevice,
  async () => {
    const own = contextWith({})
    const x = DeviceArray.from(own, Uint8Array.of(3, 1, 2))
    for (const _ of ['not built', 'built']) {
      const [gate, waiting] = [own.createUserEvent(), x.add(x)]
      const later = waiting.flip()
      own.queue.barrier({ waitFor: gate })
      const sorted = x.toSorted()
      const stored = DeviceArray.ready(waiting, sorted)
      gate.fail()
      await assert.rejects(stored, { status: -14 })
      for (const result of [sorted, sorted, sorted.add(1), later])
        await assert.rejects(result.toArray(), { status: -14 })
      await same(x, Uint8Array.of(3, 1, 2))
    }
  },
)

test("a launch on another queue waits for its argument's values", needsDevice, async () => {
  const [x, zero, out] = [from(ints(21)), from(ints(0)), context.createBuffer(Int32Array, 1)]
  const [gate, queue] = [context.createUserEvent(), context.createQueue()]
  await context.queue.finish()
  context.queue.barrier({ waitFor: gate })
  await kernels.total.run({ global: 1, queue }, x, out, zero, zero)
  const doubled = x.mul(2)
  kernels.total.launch({ global: 1, queue }, doubled, out, zero, zero)
  doubled.release()
  const reading = out.read({ queue })
  setTimeout(() => gate.complete(), 50)
  assert.deepEqual(await reading, ints(42))
})

test('the absolute value of the least integer is the same fused and stored', async () => {
  const x = from(ints(-(2 ** 31)))
  assert.deepEqual([await x.abs().sum(), await (await x.abs().ready()).sum()], [-(2 ** 31), -(2 ** 31)])
})

test('a scope keeps the array of a buffer, wherever in its result that is', needsDevice, async () => {
  const make = () => DeviceArray.range(context, Int32Array, 2).buffer
  const key = Symbol('key')
  const buffers = [
    scope(make),
    scope(() => make().as(Uint32Array)).as(Int32Array),
    [...scope(() => new Map([[make(), 1]])).keys()][0],
    scope(() => Object.assign(() => {}, { [key]: make() }))[key],
  ]
  for (const buffer of buffers) assert.deepEqual(await buffer.read(), ints(0, 1))
})

test(
  'no operation builds on the JavaScript thread, and each takes its inputs as of the call',
  needsDevice,
  async (t) => {
    const own = contextWith({})
    const { mock } = t.mock.method(own, 'buildProgramSync')
    const buffer = own.createBuffer(Uint8Array.of(3, 1, 2))
    const x = DeviceArray.wrap(buffer)
    const results = [x.toSorted(), x.add(x), x.flip()].map((it) => it.toArray())
    const total = x.sum()
    buffer.fill(0)
    DeviceArray.from(own, new Uint8Array(3)).release()
    assert.deepEqual(
      (await Promise.all(results)).map((it) => [...it]),
      [
        [1, 2, 3],
        [6, 2, 4],
        [2, 1, 3],
      ],
    )
    assert.deepEqual([await total, mock.callCount()], [6, 0])
  },
)
