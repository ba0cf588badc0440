import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { driver, node } from '../support/index.mjs'
import {
  contextWith,
  edges,
  FLOATS,
  from,
  isFloat,
  isSimulated,
  overwrite,
  SHAPES,
  SOME,
  same,
  sample,
  TYPES,
} from './support.mjs'

function withEdges(Type, length) {
  // Floats of any bits, which brings in NaNs of either sign.
  const data = new Type(sample(Uint32Array, 2 * length).buffer, 0, length)
  data.set(edges(Type), 5)
  data.set(edges(Type).reverse(), length - 20)
  return data
}

function stableOrder(data) {
  const rank = (v) => (Number.isNaN(v) ? 2 : Object.is(v, -0) ? -1 : 0)
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : rank(a) - rank(b))
  return Uint32Array.from(data.keys()).sort((a, b) => compare(data[a], data[b]) || a - b)
}

for (const Type of TYPES) {
  test(`toSorted orders ${Type.name} as its sort does`, async () => {
    const data = withEdges(Type, SOME)
    const x = from(data)
    await same(x.toSorted(), data.toSorted())
    await same(x, data, 'is unchanged')
    if (isFloat(Type) || Type === Uint8Array) await same(x.argSort(), stableOrder(data))
  })
}

test('a sort of many tiles to a group, with equal, ordered and random keys', async () => {
  const length = isSimulated ? 140_001 : 20_000_003
  const [Type, { context }] = [isSimulated ? Uint8Array : Uint32Array, SHAPES[0]]
  const data = sample(Type, length).fill(7, 0, length >> 2)
  data.subarray(length >> 1).sort()
  const x = DeviceArray.from(context, data)
  const sorted = data.toSorted()
  if (!isSimulated) await same(x.toSorted(), sorted)
  const order = await x.argSort().toArray()
  assert.equal(order.length, data.length)
  assert.ok(order.every((at, i) => data[at] === sorted[i] && (sorted[i] !== sorted[i - 1] || at > order[i - 1])))
})

test('gather takes indices from the host or from the device', async () => {
  const x = from(BigInt64Array.of(5n, -6n, 7n))
  for (const indices of [[2, 1, 1, 0], Uint8Array.of(2, 1, 1, 0), from(BigInt64Array.of(2n, 1n, 1n, 0n))]) {
    await same(x.gather(indices), BigInt64Array.of(7n, -6n, -6n, 5n))
  }
})

test('an index out of range is thrown at once from the host', () => {
  const x = from(new Float32Array(3))
  assert.throws(() => x.gather([0, 3]), {
    name: 'RangeError',
    message: 'gather: index 3 at position 1 is out of range for 3 elements',
  })
  assert.throws(() => x.gather([-1]), /index -1 at position 0/)
  assert.throws(() => x.gather([0.5]), /the index at position 0 needs a whole number, got 0.5/)
  assert.throws(() => x.gather(x), /gather needs integer indices, got Float32Array/)
  assert.throws(() => x.gather(1), /gather needs a DeviceArray, a typed array or an array/)
})

test('an index out of range on the device rejects all that is made of the result', async () => {
  const x = from(Uint32Array.of(1, 2, 3))
  const indices = new Int32Array(SOME).fill(-7, 2000).fill(3, 2001)
  const bad = x.gather(from(indices))
  const error = { name: 'RangeError', message: 'gather: index -7 at position 2000 is out of range for 3 elements' }
  const good = x.gather(from(new Int32Array(SOME)))
  await assert.rejects(bad.toArray(), error)
  await assert.rejects(good.add(bad).sum(), error)
  await assert.rejects(bad.slice(0, 9).toSorted().cumsum().gather([0]).toArray(), error)
  await assert.rejects(bad.filter('x > 0'), error)
  await assert.rejects(bad.reduce('a + b', 0), error)
  await assert.rejects(
    x
      .slice(0, 0)
      .gather(from(Int32Array.of(0)))
      .toArray(),
    /out of range for 0 elements/,
  )
  assert.equal(await good.sum(), SOME)
})

test('filter keeps none, some or all, of narrow and wide types', async () => {
  for (const Type of [Int8Array, FLOATS.at(-1)]) {
    const data = sample(Type, SOME)
    for (const k of [-129, 100, 128])
      await same(
        await from(data).filter('x > k', { k }),
        data.filter((v) => v > k),
      )
  }
})

test('filter by another array takes the values as of the call', async () => {
  const x = from(Float32Array.of(1, 2, 3, 4))
  const kept = x.filter('mask', { mask: from(Uint8Array.of(0, 9, 0, 1)) })
  overwrite(x, 0)
  x.release()
  await same(await kept, Float32Array.of(2, 4))
})

test('histogram counts max in its last bin, and leaves out NaN and what lies outside', async () => {
  const data = Float32Array.of(-1, -0, 0.24, 0.25, 0.5, 0.99, 1, 1.01, NaN, Infinity)
  for (const x of [from(data), DeviceArray.from(contextWith({ hasDouble: false }), data)]) {
    await same(x.histogram({ bins: 4, min: 0, max: 1 }), Uint32Array.of(2, 1, 1, 2))
  }
})

test('histogram puts each whole number in its own bin, however many there are', async () => {
  for (const bins of [100, 4096, 4097, 65_535]) {
    const data = sample(Uint16Array, SOME).map((v) => v % bins)
    const counts = new Uint32Array(bins)
    for (const v of data) counts[v]++
    await same(from(data).histogram({ bins, min: 0, max: bins }), counts)
  }
})

test('histogram checks its options', () => {
  const x = from(new Float32Array(1))
  assert.throws(() => x.histogram({ bins: 0, min: 0, max: 1 }), /bins needs a whole number from 1/)
  assert.throws(() => x.histogram({ bins: 2, max: 1 }), /min needs a number, got undefined/)
  assert.throws(() => x.histogram({ bins: 2, min: 0, max: NaN }), /max needs a finite number/)
  assert.throws(() => x.histogram({ bins: 2, min: 1, max: 1 }), /min must be less than max/)
  assert.throws(() => x.histogram({ bins: 2, min: -1e308, max: 1e308 }), /too wide/)
  assert.throws(() => x.histogram({ bins: 2, range: [0, 1] }), /unknown option 'range'/)
})

test(`the percentiles example finds those of a log-normal distribution on ${driver}`, async () => {
  const count = isSimulated ? 5000 : 200_000
  const { code, stdout, stderr } = await node(['examples/percentiles.mjs', String(count)])
  assert.equal(code, 0, stderr)
  for (const [percent, z] of [
    [50, 0],
    [90, 1.2816],
    [99, 2.3263],
  ]) {
    const found = Number(new RegExp(`p${percent} +([\\d.]+) ms`).exec(stdout)[1])
    assert.ok(Math.abs(found / (20 * Math.exp(z / 2)) - 1) < 0.08, stdout)
  }
  const counted = [...stdout.matchAll(/ms +(\d+) #*$/gm)].reduce((sum, [, n]) => sum + Number(n), 0)
  assert.ok(counted > 0.99 * count && counted <= count, stdout)
})
