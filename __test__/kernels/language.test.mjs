// What a kernel may be written with, and that it means what it means in JavaScript.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { counting } from '../support/index.mjs'
import { agrees, kernelOf } from './support.mjs'

const EDGES = [
  0,
  -0,
  0.5,
  -0.5,
  1.5,
  2.5,
  -2.5,
  254.5,
  255.5,
  300,
  -129,
  2 ** 31,
  -(2 ** 31) - 256,
  2 ** 32,
  1e30,
  Number.NaN,
  Infinity,
  -Infinity,
]

test('hashes and random numbers written for JavaScript run unchanged, in single precision too', async () => {
  function mulberry32(seed) {
    return () => {
      seed = (seed + 0x6d2b79f5) | 0
      let t = Math.imul(seed ^ (seed >>> 15), 1 | seed)
      t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t
      return (t ^ (t >>> 14)) >>> 0
    }
  }
  const CRC = Uint32Array.from({ length: 256 }, (_, n) => Math.imul(n, 0x9e3779b1))
  const fn = (t, bytes, out) => {
    const next = mulberry32(t.x * 7919)
    // The products of FNV and of this generator pass 2^53, where JavaScript rounds them.
    let [fnv, lcg, crc] = [2166136261, t.x + 1, -1]
    for (const byte of bytes) {
      fnv = ((fnv ^ byte ^ t.x) * 16777619) >>> 0
      lcg = (lcg * 1103515245 + 12345) % 2147483648
      crc = CRC[(crc ^ byte) & 255] ^ (crc >>> 8)
    }
    for (const [k, value] of [
      [0, next()],
      [1, next()],
      [2, fnv],
      [3, lcg],
      [4, crc],
      [5, (fnv * lcg * fnv) % 1000003],
    ])
      out[6 * t.x + k] = value
  }
  await agrees(fn, 33, [counting(Uint8Array, 9, (n) => n * 37), new Uint32Array(6 * 33)], {
    uses: () => [mulberry32, CRC],
  })
})

test('index arithmetic is exact past 2^24 in single precision', async () => {
  const fn = (t, start, width, floats, out) => {
    const i = start + t.x
    out[4 * t.x] = Math.floor(i / width)
    out[4 * t.x + 1] = ((i / 3) | 0) + (i % width)
    out[4 * t.x + 2] = Math.floor(floats[t.x]) + 1
    let reused = i * 3
    out[4 * t.x + 3] = reused
    reused /= 2 ** 32
    floats[t.x] = reused
  }
  await agrees(fn, 8, [2 ** 29 - 3, 7, counting(Float32Array, 8, (n) => 2 ** 24 + 2 * n), new Int32Array(32)])
})

test('a whole constant that comes out as -0 is still whole, in single precision too', async () => {
  const zeros = [
    '-1103515245 % 3',
    '-1 * none',
    '-none',
    'Math.round(-0.25)',
    'Math.ceil(-1 / 3)',
    'Math.min(0, -none)',
    'Math.sign(-none)',
    'Number(-none)',
    '(-none) ** 3',
  ]
  const lines = zeros.map(
    (zero, at) => `{
      const zero = ${zero}
      let total = zero
      for (let k = 0; k < count; k++) total += large
      out[${3 * at}] = large + zero
      out[${3 * at + 1}] = total
      out[${3 * at + 2}] = count > 1 ? large : zero
    }`,
  )
  const fn = new Function('t', 'large', 'count', 'out', `const none = 0; ${lines.join('')}`)
  await agrees(fn, 1, [2 ** 24 + 1, 3, new Int32Array(3 * zeros.length)])
})

test('the literal -0 keeps its sign beside a whole number', async () => {
  const fn = (t, out) => {
    out[t.x] = t.x > 0 ? -0 : 1
  }
  await agrees(fn, 2, [new Float32Array(2)])
})

test('a variable that is known to be NaN fails every comparison', async () => {
  const fn = (t, out) => {
    let value = Number.NaN
    if (value >= t.x) out[t.x] = value === t.x
    else value = 2
    out[t.x] += value
  }
  await agrees(fn, 2, [new Int32Array(2)])
})

test('whole numbers stay in 32 bits where that is the same', () => {
  const source = kernelOf(
    (t, n, x, out) => {
      let sum = 0
      for (let i = 0; i < n; i++) sum = (sum + x[i] * 31) | 0
      const total = sum + x[t.x] + t.x
      out[t.x] = total ^ (total >>> 3)
    },
    { checks: false },
  ).source(5, new Int32Array(5), new Uint32Array(5))
  assert.doesNotMatch(source, /long|float|double/)
  for (const name of ['sum', 'total', 'out']) assert.match(source, new RegExp(`\\b${name}\\b`))
})

test('in single precision, each float operation is rounded to 32 bits and none is fused', async () => {
  const { fround } = Math
  const [x, out] = [counting(Float32Array, 64, (n) => 1 + n / 7), new Float32Array(64)]
  await kernelOf(
    (t, a, x, out) => {
      out[t.x] = x[t.x] * x[t.x] - a * 0.1 + (x[t.x] % 0.3)
    },
    { precision: 'single' },
  ).run(64, 3.3, x, out)
  const expected = x.map((it) => fround(fround(it * it) - fround(fround(3.3) * fround(0.1))) + (it % fround(0.3)))
  assert.deepEqual(out, expected)
})

test('stores convert as the typed array does', async () => {
  const types = [
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
  ]
  const fn = (t, x, ...outs) => {
    const store = (out) => {
      out[t.x] = x[t.x]
      out[t.x + t.size.x] = Math.floor(x[t.x]) * 3 + 0
    }
    store(outs[0])
    store(outs[1])
    store(outs[2])
    store(outs[3])
    store(outs[4])
    store(outs[5])
    store(outs[6])
    store(outs[7])
  }
  for (const Source of [Float32Array, Float64Array]) {
    await agrees(fn, EDGES.length, [Source.from(EDGES), ...types.map((Type) => new Type(2 * EDGES.length))])
  }
})

test("Math's functions have JavaScript's special cases, and OpenCL's accuracy", async () => {
  const unary =
    'sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh'.split(' ')
  const calls = [
    ...unary.map((name) => `Math.${name}(a)`),
    'Math.atan2(a, b)',
    'Math.hypot(a, b, 2)',
    'Math.pow(a, b)',
    'a ** 2',
    '2 ** a',
  ]
  const fn = new Function(
    't',
    'x',
    'out',
    `const a = x[t.x % x.length], b = x[Math.floor(t.x / x.length)];${calls.map((call, k) => `out[${calls.length} * t.x + ${k}] = ${call}`).join(';')}`,
  )
  const x = Float64Array.of(0, -0, 1, -1, 0.3, -2.5, 3, 10, Number.NaN, Infinity, -Infinity)
  const [actual, expected] = [0, 1].map(() => new Float64Array(calls.length * x.length ** 2))
  await kernelOf(fn).run(x.length ** 2, x, actual)
  for (let id = 0; id < x.length ** 2; id++) fn({ x: id }, x, expected)
  for (const [at, right] of expected.entries()) {
    const isExact =
      !Number.isFinite(right) || right === 0 || (Number.isSafeInteger(right) && /pow|\*/.test(calls[at % calls.length]))
    const isRight = isExact ? Object.is(actual[at], right) : Math.abs(actual[at] / right - 1) < 1e-14
    assert.ok(
      isRight,
      `${calls[at % calls.length]} of item ${Math.floor(at / calls.length)} is ${actual[at]}, not ${right}`,
    )
  }
})

test('objects, destructuring, defaults and helpers that take and give them', async () => {
  const OFFSETS = [
    { dx: 1, dy: 0 },
    { dx: 0, dy: 2 },
    { dx: -3, dy: -1 },
  ]
  const tools = {
    MODE: 'sum',
    twice: (fn, value) => fn(fn(value)),
    unused() {
      return this
    },
  }
  const multiply = ([a, b], [c, d] = [0, 1]) => [a * c - b * d, a * d + b * c]
  const fn = (t, { size: [width], scale = 3, isOn, data }, out) => {
    let z = [t.x, 1]
    for (let k = 0; k < 3; k++) {
      const old = z
      z = multiply(k % 2 ? z : multiply(z), [2, -1])
      if (old[0] > z[0]) z = [old[1], z[0]]
    }
    const point = { x: 0, y: width }
    const same = point
    for (const { dx, dy } of OFFSETS) same.x += dx * dy
    const sums = [0, 0, 0]
    sums[t.x % 3] += tools.twice((value) => value * scale, data[t.x])
    const { x, ...others } = { ...point, z: Math.max(...sums, ...z) }
    if (isOn && tools.MODE === 'sum' && typeof scale === 'number')
      out[t.x] = x + others.y + others.z + z[1] + OFFSETS[t.x % 3].dy
  }
  await agrees(fn, 9, [{ size: [5, 6], isOn: true, data: counting(Int16Array, 9) }, new Int32Array(9)], {
    uses: () => [OFFSETS, tools, multiply],
  })
})

test('a vector can be both changed in place and replaced, and what was taken from it keeps its value', async () => {
  const scaled = (v, by) => ({ x: v.x * by, y: v.y * by })
  const fn = (t, out) => {
    const nudge = (v, first, log) => {
      v.y += first + 1
      log?.(v)
    }
    let sum = { x: t.x, y: 1 }
    for (let k = 0; k < 3; k++) {
      sum.x += k
      nudge(sum, 0)
      sum = scaled(sum, 2)
    }
    let body = { mass: 1, at: [t.x] }
    const { mass, ...rest } = body
    body = { mass, at: [9] }
    let i = t.x
    const second = (_ = i++, later) => later
    out[t.x] =
      sum.x * 1000 +
      sum.y +
      rest.at[0] +
      body.at[0] +
      second(undefined, i) +
      new Int32Array(3).fill(t.x)[2] +
      (body.none?.a.b ?? 4)
  }
  await agrees(fn, 5, [new Int32Array(5)], { uses: () => [scaled] })
})

test('a bigint is 64 bits wide, signed or not', async () => {
  const fn = (t, seed, state, signed) => {
    let z = (state[t.x] + seed + 0x9e3779b97f4a7c15n) & 0xffffffffffffffffn
    z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n)
    state[t.x] = ((z ^ (z >> 27n)) * 0x94d049bb133111ebn) % 2n ** 64n
    signed[t.x] = signed[t.x] / -3n + (signed[t.x] % 5n) + (signed[t.x] >> 2n) + BigInt(signed[t.x] < z) + BigInt(t.x)
  }
  await agrees(fn, 9, [
    2n ** 63n + 5n,
    counting(BigUint64Array, 9, (n) => BigInt(n) << 61n),
    counting(BigInt64Array, 9, (n) => BigInt(n - 4) * 1234567890123n),
  ])
})

test("names and strings of the user's cannot break the generated source", async () => {
  const names =
    'kernel float4 größe 変数 $ _ __global M_PI get_global_id min sin int INLINE first_failure log_words linux tX half'.split(
      ' ',
    )
  const body = `${names.map((name, k) => `let ${name} = t.x + ${k};`).join('\n')}
    const { 'a*/ "b\\n': odd } = { 'a*/ "b\\n': Math.min(t.x, 2) }
    out[t.x] = odd + Math.floor(Math.sin(t.x * 0.1)) + ${names.join(' + ')}`
  await agrees(new Function('t', 'out', body), 5, [new Int32Array(5)], { name: 'x */ #error "\n kernel' })
})

test('deeply nested loops are translated at once', { timeout: 60_000 }, () => {
  const loops = Array.from(
    { length: 12 },
    (_, k) => `let s${k} = 0; for (let i${k} = 0; i${k} < n; i${k}++) { s${k} += i${k} * out[0];`,
  )
  const fn = new Function(
    't',
    'n',
    'out',
    `${loops.join('')}${loops.map((_, k) => `} out[1] += s${11 - k};`).join('')}`,
  )
  assert.equal(
    kernelOf(fn, { checks: false })
      .source(2, new Int32Array(2))
      .match(/for \(/g).length,
    12,
  )
})
