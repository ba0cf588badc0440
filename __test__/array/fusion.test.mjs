import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { context, isOnHost, needsDevice } from '../support/index.mjs'
import { contextWith, from, kernelsOf, same, sample } from './support.mjs'

const SOURCE = `
  kernel void bump(global int *x) { x[get_global_id(0)] += 100; }
  kernel void copy(global int *out, global const int *x) { out[get_global_id(0)] = x[get_global_id(0)]; }`
const IN_JAVASCRIPT = {
  bump: createKernel((t, x) => {
    x[t.x] += 100
  }),
  copy: createKernel((t, out, x) => {
    out[t.x] = x[t.x]
  }),
}
const kernels = isOnHost ? IN_JAVASCRIPT : (await context.buildProgram(SOURCE)).kernels

const ints = (...values) => Int32Array.from(values)

/** A new context, and a count of the programs that it has built. */
function counting(t) {
  // A driver that refuses large groups makes each kernel be built a second time, for a CPU. So there the count is of those.
  const own = contextWith(process.env.FAULT_SMALL ? { isSerial: true } : {})
  if (isOnHost) return [own, () => 0]
  const { mock } = t.mock.method(own, 'buildProgram')
  return [own, () => mock.callCount()]
}

test('a chain, and a reduction over it, is one kernel', needsDevice, async () => {
  const [x, y] = [from(Float32Array.of(1, 2)), from(Float32Array.of(3, 4))]
  const chain = () => x.mul(2).add(y.mul(y)).sub(1)
  assert.deepEqual(await kernelsOf(() => same(chain(), Float32Array.of(10, 19))), ['elementwise'])
  assert.deepEqual(await kernelsOf(async () => assert.equal(await chain().sum(), 29)), ['reduce'])
})

test('a shape is built once, whatever its scalars and length', needsDevice, async (t) => {
  const [own, builds] = counting(t)
  for (let k = 1; k < 30; k++) {
    const x = DeviceArray.range(own, Int32Array, k)
    assert.equal(await x.mul(k).map('x + c', { c: -k }).sum(), (k * k * (k - 3)) / 2)
  }
  assert.equal(builds(), 1)
})

test('each fused step is rounded as it would be alone', async () => {
  const [a, b] = [1, 2].map((seed) => Float32Array.from(sample(Int32Array, 1001, seed), (v) => v / 2 ** 31))
  await same(
    from(a).mul(from(b)).sub(0.1),
    a.map((v, i) => Math.fround(v * b[i]) - Math.fround(0.1)),
  )
  await same(from(Uint8Array.of(200)).add(100).truncDiv(2), Uint8Array.of(22))
})

const WRITES = {
  'a kernel': (x) => kernels.bump.launch(2, x),
  'a kernel with an explicit range': (x) => kernels.bump.run({ global: 2, local: 1 }, x),
  'its buffer': (x) => x.buffer.write(ints(101, 102)),
}
for (const [name, write] of Object.entries(WRITES)) {
  test(`a later write through ${name} does not change a result`, name === 'its buffer' ? needsDevice : {}, async () => {
    const x = from(ints(1, 2))
    const doubled = x.mul(2)
    await write(x)
    await same(doubled, ints(2, 4))
    await same(x, ints(101, 102))
  })
}

test('nor does a write to memory that was shared before the call', needsDevice, async () => {
  const buffer = context.createBuffer(ints(1, 2))
  const [handed, bound] = [from(ints(1, 2)), from(ints(1, 2))]
  const bump = kernels.bump.clone()
  const memory = handed.buffer
  bump.setArg(0, bound)
  const arrays = [DeviceArray.wrap(buffer), handed, bound]
  const results = arrays.flatMap((x) => [
    x.mul(2),
    from(ints(0, 0)).map('2 * y', { y: x }),
    x.slice().mul(2),
    x.astype(Int32Array).mul(2),
  ])
  for (const it of [buffer, memory]) kernels.bump.launch(2, it)
  bump.launch(2)
  for (const result of results) await same(result, ints(2, 4))
  for (const x of arrays) await same(x, ints(101, 102))
})

test('nor does a release, after which the memory is used again', async () => {
  const x = from(ints(1, 2))
  const doubled = x.mul(2)
  x.release()
  const other = from(ints(8, 9))
  await same(doubled, ints(2, 4))
  await same(other, ints(8, 9))
})

test('a kernel reads and writes an array that has yet to be computed', async () => {
  const data = sample(Int16Array, 3000)
  const out = DeviceArray.zeros(context, Int32Array, 3000)
  const doubled = from(Int32Array.from(data)).mul(2)
  const later = doubled.mul(2)
  kernels.copy.launch({ global: 3000, local: 10 }, out, doubled)
  kernels.bump.launch([3000], doubled)
  await same(
    out,
    Int32Array.from(data, (v) => 2 * v),
  )
  await same(
    doubled,
    Int32Array.from(data, (v) => 2 * v + 100),
  )
  await same(
    later,
    Int32Array.from(data, (v) => 4 * v),
  )
  if (!isOnHost) assert.throws(() => kernels.bump.launch(1, from(new Float32Array(1))), /Float32Array/)
  kernels.bump.launch(0, from(ints()))
})

test('a chain of 10,000 operations needs few builds and few kernels', async (t) => {
  const [own, builds] = counting(t)
  let [x, expected] = [DeviceArray.from(own, ints(1, 2, 3)), ints(1, 2, 3)]
  const ran = await kernelsOf(() => {
    for (let step = 0; step < 5000; step++) {
      x = x.mul(3).add(step)
      expected = expected.map((v) => Math.imul(v, 3) + step)
    }
    return same(x, expected)
  }, own)
  if (!isOnHost) assert.ok(builds() <= 3 && ran.length < 300, `${builds()} builds, ${ran.length} kernels`)
})

test('so does a chain that never repeats itself, and that reads its values twice', async (t) => {
  const [own, builds] = counting(t)
  const steps = [
    [(x) => x.add(7), (v) => v + 7],
    [(x) => x.mul(5), (v) => Math.imul(v, 5)],
    [(x) => x.sub(x.truncDiv(3)), (v) => v - Math.trunc(v / 3)],
    [(x) => x.neg(), (v) => -v],
  ]
  let [x, expected] = [DeviceArray.from(own, ints(1, 2, 3)), ints(1, 2, 3)]
  for (const pick of sample(Uint8Array, 10_000)) {
    const [step, oracle] = steps[pick % steps.length]
    x = step(x)
    expected = expected.map(oracle)
  }
  await same(x, expected)
  assert.ok(builds() <= 15, `${builds()} builds`)
})

test('a loop that reads its chain at every step settles on a few kernels', async (t) => {
  const [own, builds] = counting(t)
  let x = DeviceArray.zeros(own, Int32Array, 2)
  for (let step = 1; step <= 100; step++) {
    x = x.add(1)
    assert.equal(await x.sum(), 2 * step)
  }
  assert.ok(builds() <= 4, `${builds()} builds`)
})

test('a sum of 500 arrays fits the arguments of its kernels', async () => {
  let total = from(ints(0))
  for (let k = 1; k <= 500; k++) total = total.add(from(ints(k)))
  await same(total, ints(125_250))
})

test('a long chain of views that do not combine is cut too, also over an array that is never stored', async () => {
  for (const start of [
    DeviceArray.range(context, Int32Array, 24),
    from(Int32Array.from({ length: 24 }, (_, i) => i)),
  ]) {
    let x = start.reshape([4, 6])
    let expected = await start.toArray()
    for (let step = 0; step < 1000; step++) {
      const old = expected
      x = x.T.reshape([4, 6])
      expected = old.map((_, i) => old[(i % 4) * 6 + Math.floor(i / 4)])
    }
    await same(x, expected)
  }
})
