// Doubles in software give what JavaScript's own give: bit for bit in arithmetic, and nearly so in the rest of `Math`.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Random } from 'fast-check'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { driver, isOnHost } from '../support/index.mjs'
import { agrees, contextPosedWith, kernelOf } from './support.mjs'

const context = contextPosedWith({ doubleFpConfig: [] })
const COUNT = Number(process.env.DOUBLES_COUNT ?? (driver === 'oclgrind' ? 1500 : 40_000))

const SIZES = [
  0,
  5e-324,
  2 ** -1022,
  2 ** -149,
  0.5,
  1,
  1.5,
  2,
  3,
  2 ** 31,
  2 ** 53,
  2 ** 63,
  Number.MAX_VALUE,
  Infinity,
]
const EDGES = [Number.NaN, ...SIZES.flatMap((size) => [size, -size])]

/** Pairs of doubles: all pairs of edges first, and then those that `draw` gives. */
function pairs(seed, draw) {
  const random = new Random(xoroshiro128plus(seed))
  const [a, b] = [new Float64Array(COUNT), new Float64Array(COUNT)]
  for (let index = 0; index < COUNT; index++) {
    const isEdge = index < EDGES.length ** 2
    a[index] = isEdge ? EDGES[index % EDGES.length] : draw(random)
    b[index] = isEdge ? EDGES[Math.floor(index / EDGES.length)] : draw(random, a[index])
  }
  return [a, b]
}

/** Any double. Few digits make ties, and a size near that of `other` makes sums cancel. */
function anyDouble(random, other) {
  const digits = 2 ** random.nextInt(0, random.nextBoolean() ? 52 : 200)
  const fraction = 1 + Math.floor(random.nextDouble() * digits) / digits
  const isNear = other !== undefined && random.nextBoolean()
  const exponent = isNear
    ? Math.floor(Math.log2(Math.abs(other))) + random.nextInt(-60, 60) * random.nextInt(0, 1)
    : [random.nextInt(-1075, 1023), random.nextInt(-160, 130), random.nextInt(-3, 66)][random.nextInt(0, 2)]
  return (random.nextBoolean() ? -1 : 1) * fraction * 2 ** exponent
}

const kernelFor = (expressions) =>
  new Function(
    't',
    'as',
    'bs',
    'out',
    `const a = as[t.x], b = bs[t.x]\n${expressions.map((it, row) => `out[${row} * t.size.x + t.x] = ${it}`).join('\n')}`,
  )

/** The largest distance of each expression from JavaScript's result, in units of the last place, and where it is. */
async function errorsOf(expressions, [a, b]) {
  const fn = kernelFor(expressions)
  const [expected, actual] = [0, 1].map(() => new Float64Array(expressions.length * COUNT))
  for (let x = 0; x < COUNT; x++) fn({ x, size: { x: COUNT } }, a, b, expected)
  const kernel = kernelOf(fn, { context })
  if (!isOnHost) assert.doesNotMatch(kernel.source(a, b, actual), /\bdouble\b/)
  await kernel.run(COUNT, a, b, actual)
  const [wanted, got] = [expected, actual].map(({ buffer }) => new BigInt64Array(buffer))
  return expressions.map((expression, row) => {
    let worst = { error: 0 }
    for (let x = 0, at = row * COUNT; x < COUNT; x++, at++) {
      const error = Object.is(expected[at], actual[at]) ? 0 : Math.abs(Number(wanted[at] - got[at]))
      const place = () => `${expression} is ${actual[at]}, not ${expected[at]}, for a = ${a[x]} and b = ${b[x]}`
      if (error > worst.error) worst = { error, place: place() }
    }
    return worst
  })
}

test('arithmetic, comparisons, rounding and conversions are bit-exact', async () => {
  const expressions = [
    ...['+', '-', '*', '/', '%', '<', '<=', '===', '!==', '>', '>='].map((operator) => `a ${operator} b`),
    ...'sqrt floor ceil trunc round fround abs sign'.split(' ').map((name) => `Math.${name}(a)`),
    ...['Math.min(a, b)', 'Math.max(a, b)', 'a | 0', 'a >>> 0', '!a', 'Math.sqrt(a * a)', 'Math.fround(b) + a'],
    ...['Number.isInteger(a)', 'Number.isSafeInteger(a)', 'Uint8ClampedArray.of(a)[0]', '(a | 0) * (b | 0)'],
    'Number(BigInt.asUintN(64, BigInt(a | 0) * BigInt(b | 0) * 0x10001n))',
  ]
  for (const { error, place } of await errorsOf(expressions, pairs(1, anyDouble))) assert.equal(error, 0, place)
})

test("Math's other functions are within two units in the last place of JavaScript's, and powers within eight", async () => {
  const names = 'cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh'
  const expressions = [
    ...names.split(' ').map((name) => `Math.${name}(a)`),
    'Math.atan2(a, b)',
    'Math.hypot(a, b)',
    'a ** b',
  ]
  const draw = (random) => {
    const near = (random.nextDouble() - 0.5) * 2 ** random.nextInt(-6, 11)
    const nearOne = 1 + near * 2 ** -random.nextInt(10, 50)
    return [anyDouble(random), near, near, nearOne, (random.nextInt(1, 1e6) * Math.PI) / 2][random.nextInt(0, 4)]
  }
  for (const [row, { error, place }] of (await errorsOf(expressions, pairs(2, draw))).entries())
    assert.ok(error <= (row === expressions.length - 1 ? 8 : 2), place)
})

for (const [where, options] of [
  ['in software', { context }],
  ['on the device as it is', {}],
]) {
  test(`a result that is a whole number is exact ${where}`, async () => {
    const fn = (t, out) => {
      const k = t.x % 16
      const base = (t.x >> 4) + 2
      const results = [Math.log10(10 ** k), Math.log2(2 ** (k * base * 6 - 400)), Math.cbrt((base * k) ** 3)]
      const powers = [base ** k, (-base) ** k, 2 ** (k * base * 6 - 400), Math.hypot(3 * k, 4 * k)]
      let at = 7 * t.x
      for (const result of [...results, ...powers]) out[at++] = result
    }
    await agrees(fn, 144, [new Float64Array(7 * 144)], options)
  })
}

test('arguments, tables, own arrays, atomic sums and checks have doubles in software too', async () => {
  const TABLE = [0.1, -0, 1e300, Number.NaN]
  const fn = (t, scale, out) => {
    const own = new Float64Array(2)
    own[t.x & 1] = TABLE[t.x] * scale
    out[t.x] = own[0] - own[1]
  }
  await agrees(fn, 4, [1 / 3, new Float64Array(4)], { context, uses: () => [TABLE] })
  const total = new Float32Array(1)
  await kernelOf((t, sum) => void t.atomicAdd(sum, 0, 1 / 8 + t.x * 1e-30), { context }).run(64, total)
  assert.equal(total[0], 8)
  const reading = kernelOf(
    (_, x, at) => {
      x[0] = x[at / 10]
    },
    { context },
  )
  await assert.rejects(reading.run(1, new Int32Array(4), 1), /index 0.1 is out of range/)
})
