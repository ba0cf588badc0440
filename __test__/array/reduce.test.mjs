import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray, Half } from 'opencl-napi/array'
import { context, needs } from '../support/index.mjs'
import {
  contextWith,
  FLOATS,
  from,
  isBig,
  isFloat,
  isSimulated,
  PRIME,
  SOME,
  same,
  sample,
  stored,
  TYPES,
} from './support.mjs'

test('the sum of 1 to 1,000,003 as 64-bit integers, and of lengths 0 and 1', async () => {
  const sumTo = (n) => DeviceArray.range(context, BigInt64Array, n).add(1n).sum()
  assert.deepEqual([await sumTo(1_000_003), await sumTo(0), await sumTo(1)], [500003500006n, 0n, 1n])
})

for (const Type of TYPES) {
  test(`sum, an extreme, its index and cumsum of ${Type.name}`, async () => {
    const data = sample(Type, SOME)
    const x = from(data)
    let total = isFloat(Type) ? 0 : 0n
    const Wide = Type.name.startsWith('Int') ? Int32Array : Uint32Array
    const sums = stored(
      Type.BYTES_PER_ELEMENT < 4 ? Wide : Type,
      Array.from(data, (v) => (total += isFloat(Type) ? v : BigInt(v))),
    )
    assert.equal(await x.sum(), isBig(Type) ? Type.of(total)[0] : Number(total))
    assert.equal(await x.mean(), Number(total) / SOME)
    // Each build takes long, so signed types look one way and unsigned ones the other.
    const sorted = data.toSorted()
    const [extreme, index, expected] =
      sorted[0] < 0
        ? ['max', 'argMin', [sorted.at(-1), data.indexOf(sorted[0])]]
        : ['min', 'argMax', [sorted[0], data.indexOf(sorted.at(-1))]]
    assert.deepEqual([await x[extreme](), await x[index]()], expected)
    await same(x.cumsum(), sums)
  })
}

test('dot multiplies integers in 64 bits, and mixes types', async () => {
  assert.equal(await from(Int32Array.of(2 ** 20, -3)).dot(from(Int32Array.of(2 ** 30, 5))), 2 ** 50 - 15)
  assert.equal(await from(BigInt64Array.of(2n ** 40n + 1n)).dot(from(Int8Array.of(-3))), -3n * (2n ** 40n + 1n))
  const [a, b] = [sample(Float32Array, SOME, 1), sample(Float32Array, SOME, 2)]
  assert.equal(
    await from(a).dot(from(b)),
    a.reduce((sum, v, i) => sum + v * b[i], 0),
  )
})

test('the products of a dot product are neither rounded nor made to overflow', async () => {
  const halves = (...values) => DeviceArray.from(context, values, { type: Half })
  assert.equal(await halves(300, 300).dot(halves(300, -300)), 0)
  assert.equal(await halves(300, 300).dot(halves(300, -300), { axis: 0 }).at(), 0)
  assert.equal(await from(Float32Array.of(1e30, 1e30)).dot(from(Float32Array.of(1e30, -1e30))), 0)
  assert.equal(await from(Float32Array.of(4097, 4096)).dot(from(Float32Array.of(4097, -4098))), 1)
})

test('an awaited product or dot product of integers of up to 32 bits does not wrap', async () => {
  const least = from(new Int32Array(8).fill(-(2 ** 31)))
  assert.deepEqual([await least.dot(least), await least.prod()], [2 ** 65, 2 ** 248])
  assert.equal(await from(new Int32Array(39).fill(-3)).prod(), Number((-3n) ** 39n))
  assert.equal(await from(new Int32Array(500).fill(1000).with(499, 0)).prod(), 0)
})

test('no partial sum or product loses what the whole has', async () => {
  const rows = DeviceArray.from(context, [
    [2 ** 24, 1, 1],
    [3e38, 3e38, -3e38],
  ])
  await same(rows.sum({ axis: 1 }), Float32Array.of(2 ** 24 + 2, 3e38))
  assert.equal(await from(Float32Array.from({ length: 40_000 }, (_, i) => (i % 2 ? 2 : 0.5))).prod(), 1)
  const large = DeviceArray.from(contextWith({ hasDouble: false }), new Float32Array(64).fill(2 ** 127))
  assert.deepEqual([await large.sum(), await large.mean({ axis: 0 }).at()], [2 ** 133, 2 ** 127])
})

test('a quantile beside an infinity is that infinity', async () => {
  const rows = [
    [1, 2, Infinity, Infinity],
    [-Infinity, -Infinity, 1, 2],
    [-Infinity, -Infinity, Infinity, Infinity],
    [-1e308, -1e308, 1e308, 1e308],
  ]
  const medians = [Infinity, -Infinity, NaN, 0]
  const x = DeviceArray.from(context, rows, { type: Float64Array })
  assert.deepEqual(await Promise.all(rows.map((row) => from(Float64Array.from(row)).median())), medians)
  assert.deepEqual(await x.median({ axis: 1 }).toNested(), medians)
})

test('NaN, the infinities and -0 are reduced as Math and + do', async () => {
  const spread = (...values) => {
    const data = new Float32Array(SOME).fill(values[0])
    for (const [index, value] of values.entries()) data[index * Math.floor(SOME / values.length)] = value
    return data
  }
  for (const data of [
    spread(1, NaN, -5, NaN),
    spread(0, -0),
    spread(-0, 0),
    spread(1, Infinity),
    spread(1, Infinity, -Infinity),
  ]) {
    const x = from(data)
    const [min, max] = [Math.min, Math.max].map((pick) => data.reduce((a, b) => pick(a, b)))
    const indexOf = (value) => data.findIndex((v) => Object.is(v, value))
    assert.deepEqual(await Promise.all([x.min(), x.max(), x.argMin(), x.argMax(), x.sum()]), [
      min,
      max,
      indexOf(min),
      indexOf(max),
      data.reduce((a, b) => a + b, 0),
    ])
  }
  assert.equal(await from(FLOATS.at(-1).of(1, Infinity, 2)).sum(), Infinity)
})

test('an empty array has a sum and an identity, but no extreme', async () => {
  const x = from(new Float32Array(0))
  assert.deepEqual([await x.sum(), await x.mean(), await x.dot(x), await x.reduce('a * b', 1)], [0, NaN, 0, 1])
  assert.equal(await from(new BigInt64Array(0)).reduce('a & b', -1), -1n)
  for (const name of ['min', 'max', 'argMin', 'argMax']) {
    await assert.rejects(x[name](), {
      name: 'RangeError',
      message: `${name} needs at least one element, but the array is empty`,
    })
  }
})

function pairwise(data, round, start = 0, end = data.length) {
  const middle = (start + end) >> 1
  return end - start === 1
    ? data[start]
    : round(pairwise(data, round, start, middle) + pairwise(data, round, middle, end))
}

const accuracies = [
  ['float', Float32Array, context],
  ['float without double', Float32Array, contextWith({ hasDouble: false })],
  ...FLOATS.slice(1).map((Type) => ['double', Type, context]),
]
for (const [name, Type, own] of accuracies) {
  test(`sums of ${name} beat pairwise summation, and repeat`, async () => {
    // Whole numbers of all sizes that nearly cancel, so that bigints give the exact sum.
    const large = Type.from(sample(Int32Array, PRIME), (v, i) => v * 2 ** (i % (Type === Float32Array ? 8 : 40)))
    const data = Type.from([...large, ...large.map((v) => -v).sort(), 12345])
    const x = DeviceArray.from(own, data)
    const total = await x.sum()
    const worse = Math.abs(pairwise(data, (v) => Type.of(v)[0]) - 12345)
    assert.ok(worse > 0 && Math.abs(total - 12345) <= worse / 100, `${total}, against an error of ${worse}`)
    assert.equal(await x.sum(), total)
  })
}

test('a float cumsum does not drift', async () => {
  const data = new Float32Array(PRIME).fill(0.1)
  const sums = await from(data).cumsum().toArray()
  assert.equal(sums.length, data.length)
  assert.ok(sums.every((sum, i) => Math.abs(sum / ((i + 1) * data[0]) - 1) < 2 ** -23))
})

test('a running maximum from -Infinity', async () => {
  const x = from(Float32Array.of(-3, 2, 1, 5))
  await same(x.scan('max(a, b)', -Infinity), Float32Array.of(-3, 2, 2, 5))
  await same(x.scan('max(a, b)', -Infinity, { exclusive: true }), Float32Array.of(-Infinity, -3, 2, 2))
})

test('extremes are found across groups, for 64-bit keys and in both directions', async () => {
  for (const Type of [BigInt64Array, FLOATS.at(-1)]) {
    const data = sample(Type, PRIME)
    const [x, sorted] = [from(data), data.toSorted()]
    assert.deepEqual([await x.min(), await x.argMax()], [sorted[0], data.indexOf(sorted.at(-1))])
  }
})

const needsSpeed = needs(!isSimulated, 'a device that is not simulated')

test(
  'on a GPU, a long sum or dot product of floats is right beside huge, tiny and infinite terms',
  needsSpeed,
  async () => {
    const own = contextWith({ isSerial: false })
    const length = 2 ** 20 + 8
    const withStart = (...first) => {
      const data = new Float32Array(length)
      data.set(first)
      return DeviceArray.from(own, data)
    }
    assert.equal(await withStart(2 ** 24, 1, 1, 1).sum(), 2 ** 24 + 3)
    assert.equal(await withStart(2 ** 127, 2 ** 127, 2 ** 127, -(2 ** 127)).sum(), 2 ** 128)
    assert.equal(await withStart(1, -Infinity).sum(), -Infinity)
    for (const factor of [1 + 2 ** -20, 2 ** 100, 2 ** -100]) {
      const x = withStart(factor, 0, factor)
      assert.equal(await x.dot(x), 2 * factor * factor)
    }
    const rows = DeviceArray.full(own, Float32Array, [length / 4, 1], 2 ** 120).mul(
      DeviceArray.from(own, [1, 0, 2 ** -120, -1]),
    )
    assert.deepEqual(await rows.mean({ axis: 0 }).toArray(), Float32Array.of(2 ** 120, 0, 1, -(2 ** 120)))
  },
)

test('an array with no axes reduces to its one element', async () => {
  const x = DeviceArray.from(context, -3)
  assert.deepEqual(await Promise.all([x.sum(), x.max(), x.argMin(), x.mul(2).any()]), [-3, -3, 0, true])
  assert.deepEqual(await x.cumsum().toArray(), Float32Array.of(-3))
})
