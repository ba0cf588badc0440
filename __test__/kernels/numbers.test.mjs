// Ordinary arithmetic gives JavaScript's result with no option, also on a device without doubles.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import fc from 'fast-check'
import { driver, needs } from '../support/index.mjs'
import { agrees, contextPosedWith, kernelOf, pointedAt } from './support.mjs'

const hasLongLoops = needs(driver !== 'rusticl' && driver !== 'oclgrind', 'millions of turns in a work-item')

const DEVICES = [
  ['the device as it is', {}],
  ['a device without doubles', { context: contextPosedWith({ doubleFpConfig: [] }) }],
  ['a device whose floats are not exact', { context: contextPosedWith({ singleFpConfig: [] }) }],
].slice(0, driver === 'host' ? 1 : undefined)

for (const [name, options] of DEVICES) {
  describe(name, () => {
    test('trial division finds the largest prime factor', async () => {
      const fn = (t, numbers, out) => {
        let n = numbers[t.x]
        for (let p = 2; p * p <= n; p++) if (n % p === 0) n /= p--
        out[t.x] = n
      }
      const [, out] = await agrees(fn, 2, [Int32Array.of(2000000014, 16777217), new Int32Array(2)], options)
      assert.deepEqual([...out], [1000000007, 673])
    })

    test('a quotient of 32-bit numbers has all of its digits', async () => {
      const fn = (_, u, out) => {
        out[0] = Math.floor((u[0] / 4294967296) * 6)
      }
      const [, out] = await agrees(fn, 1, [Uint32Array.of(0xffffffff), new Int32Array(1)], options)
      assert.equal(out[0], 5)
    })

    test('a loop that steps by a fraction gets past 2^23', hasLongLoops, async () => {
      const fn = (_, out) => {
        let n = 0
        for (let v = 0; v < 1e7; v += 0.5) n++
        out[0] = n
      }
      const [out] = await agrees(fn, 1, [new Int32Array(1)], options)
      assert.equal(out[0], 20_000_000)
    })

    test('a zero that comes from whole numbers has its sign', async () => {
      const fn = (t, x, out) => {
        const a = x[t.x]
        let product = 1
        for (let k = 0; k <= t.x; k++) product = (product * x[k]) % 5
        const results = [-a, a * 0, a % 2, Math.ceil(a / 7), Math.min(0, -a), product, Math.atan2(a * 0, -1) > 0]
        let at = 7 * t.x
        for (const result of results) out[at++] = result
      }
      await agrees(fn, 5, [Int32Array.of(-5, -4, 0, 3, -1), new Float32Array(35)], options)
    })

    test('the smallest floats count in comparisons and in arithmetic', async () => {
      const fn = (t, x, out) => {
        out[3 * t.x] = x[t.x] * 3
        out[3 * t.x + 1] = (x[t.x] > 0) + 2 * (x[t.x] >= 0.1) + 4 * (x[t.x] < -1e-50) + 8 * !x[t.x]
        out[3 * t.x + 2] = Math.ceil(x[t.x])
      }
      await agrees(fn, 5, [Float32Array.of(1e-45, -1e-45, 0, 0.1, 0.099999994), new Float32Array(15)], options)
    })
  })
}

test('a sum of many 32-bit elements is rounded past 2^53 as in JavaScript', async () => {
  const fn = (_, x, out) => {
    let sum = 2 ** 53 - 2 ** 34
    for (let k = 0; k < x.length; k++) sum += x[k]
    out[0] = sum
  }
  await agrees(fn, 1, [new Uint32Array(99).fill(0xfffffffd), new Float64Array(1)])
})

test('sums and products of floats are rounded in the order in which they are written', async () => {
  const fn = (t, x, out) => {
    let [sum, difference, product, single, few] = [2 ** 53, 2 ** 53, 3, 2 ** 24, 2 ** 53]
    for (let k = 0; k < x.length; k++) sum += x[k]
    for (let k = 0; k < x.length; k++) difference -= -x[k]
    for (let k = 0; k < x.length; k++) product *= x[k]
    for (let k = 0; k < x.length; k++) single = Math.fround(single + Math.fround(x[k]))
    for (let k = 0; k < 16; k++) few += x[k]
    const results = [
      sum,
      difference,
      product,
      single,
      few,
      2 ** 53 + x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7],
    ]
    for (let k = 0; k < 6; k++) out[6 * t.x + k] = results[k]
  }
  const x = Float64Array.from({ length: 99 }, (_, k) => 1 + 1 / (k + 3))
  for (const count of [1, 64]) {
    for (const checks of [true, false]) await agrees(fn, count, [x, new Float64Array(6 * count)], { checks })
  }
})

test('a 32-bit number keeps its sign in a variable of 64 bits', async () => {
  const fn = (t, x, out) => {
    let wide = x[t.x]
    out[t.x] = (wide < 0) + 2 * (BigInt(wide) > 1n)
    wide *= 4096
    out[t.x + 2] = wide > 0
  }
  await agrees(fn, 2, [Int32Array.of(-2, 2), new Int32Array(4)])
})

test('an index whose parts are rounded and then cancel is the one that JavaScript has', async () => {
  const fn = (_, v, x, out) => {
    out[0] = x[v[0] * v[0] - v[1] * v[2]]
  }
  const sides = Int32Array.of(2 ** 30 + 1, 2 ** 30, 2 ** 30 + 2)
  const [, , out] = await agrees(fn, 1, [sides, Int32Array.of(7, 8), new Int32Array(1)])
  assert.equal(out[0], 7)
})

test('a * b % m of bigints is exact, also by way of a variable and in a power', async () => {
  const fn = (t, a, b, m, out) => {
    const product = a[t.x] * b[t.x]
    let power = 1n
    for (let [base, left] = [a[t.x], m[t.x] >> 40n]; left > 0n; left >>= 1n, base = (base * base) % m[t.x])
      if (left & 1n) power = (power * base) % m[t.x]
    out[3 * t.x] = (a[t.x] * a[t.x]) % m[t.x]
    out[3 * t.x + 1] = (product + a[t.x]) % m[t.x]
    out[3 * t.x + 2] = power
  }
  const words = (seed) => fc.sample(fc.bigInt(0n, 2n ** 64n - 1n), { seed, numRuns: 500 })
  const a = BigInt64Array.from([10n ** 12n, ...words(1)])
  const b = BigUint64Array.from([1n, ...words(2)])
  const m = BigUint64Array.from([10n ** 12n + 39n, ...words(3).map((it, index) => it >> BigInt(index % 64) || 1n)])
  const [, , , out] = await agrees(fn, a.length, [a, b, m, new BigInt64Array(3 * a.length)])
  assert.equal(out[0], 1521n)
})

test('a hash that wraps its bigint a statement later needs only 64 bits', async () => {
  const fn = (_, bytes, out) => {
    let hash = 0xcbf29ce484222325n
    for (const byte of bytes) {
      hash ^= BigInt(byte)
      hash *= 0x100000001b3n
      hash %= 2n ** 64n
    }
    out[0] = hash >> 1n
  }
  const args = [Uint8Array.of(1, 2, 3, 250), new BigUint64Array(1)]
  await agrees(fn, 1, args)
  assert.doesNotMatch(kernelOf(fn).source(...args), /big_/)
})

for (const use of ['big > a', 'Number(big)', 'big / 3n', 'big >> 1n', 'a % big', '!big']) {
  test(`a bigint past 64 bits is an error in ${use}, and one within them is exact`, async () => {
    const fn = new Function('t', 'x', 'out', `const a = x[0], big = a * x[1] + x[2]\nout[0] = BigInt(${use})`)
    for (const values of [
      [2n ** 32n, 2n ** 32n, -1n],
      [-(2n ** 32n), 2n ** 31n, 0n],
    ]) {
      await agrees(fn, 1, [BigInt64Array.from(values), new BigInt64Array(1)])
      const past = BigInt64Array.from(values.with(2, values[2] + (values[0] > 0n ? 1n : -1n)))
      await assert.rejects(kernelOf(fn).run(1, past, new BigInt64Array(1)), (error) => {
        assert.ok(error instanceof RangeError)
        assert.match(error.message, /has left 64 bits; wrap it/)
        return use.includes(pointedAt(error).slice(0, 3))
      })
    }
  })
}

test('a loop that llvmpipe would cut short is an error there, and runs to its end elsewhere', async () => {
  const fn = (_, x) => {
    let hash = 0
    for (let k = 0; k < x[0]; k++) hash = (Math.imul(hash, 31) + (hash >>> 7) + k) | 0
    x[1] = hash
  }
  await agrees(fn, 1, [Int32Array.of(60_000, 0)])
  const long = agrees(fn, 1, [Int32Array.of(70_000, 0)])
  await (driver === 'rusticl' ? assert.rejects(long, { name: 'RangeError', message: /65,535 turns/ }) : long)
})

test('a sum has its true range where a jump can skip the step of the counter', async () => {
  const fn = (_, x, out) => {
    let [i, sum, waited] = [0, 0, 0]
    while (i < 2) {
      sum += x[0] * 1000
      switch (waited) {
        case 99:
          waited = 0
          i++
          break
        default:
          waited++
      }
    }
    out[0] = sum
  }
  await agrees(fn, 1, [Uint16Array.of(65535), new Float64Array(1)])
})

test('a square past 2^53 is rounded, and a mask wider than 64 bits makes a huge bigint exact again', async () => {
  const fn = (_, x, big, out) => {
    out[0] = x[0] ** 2 % 1000
    big[0] = ((big[0] ** big[1]) & (2n ** 100n - 1n)) % 1000003n
  }
  await agrees(fn, 1, [Int32Array.of(2000000001), BigUint64Array.of(3n, 200n), new Float64Array(1)])
})

test('a table of doubles may be larger than constant memory, and one of zeros is checked too', async () => {
  const SINES = Array.from({ length: 10_000 }, (_, index) => Math.sin(index))
  const ZEROS = new Uint8Array(4)
  const fn = (t, out) => {
    out[t.x] = SINES[t.x * 2499] + ZEROS[t.x]
  }
  for (const [, options] of DEVICES.slice(0, 2))
    await agrees(fn, 4, [new Float64Array(4)], { ...options, uses: () => [SINES, ZEROS] })
  await assert.rejects(
    kernelOf(fn, { uses: () => [SINES, ZEROS] }).run(5, new Float64Array(5)),
    /out of range for ZEROS/,
  )
})

test('a table of whole numbers that has -0 keeps them whole, in single precision too', async () => {
  const fn = (t, out, signs) => {
    const item = [2 ** 53, -0, 16777217][t.x]
    out[t.x] = item - 1
    signs[t.x] = 1 / item < 0
  }
  await agrees(fn, 3, [new Float64Array(3), new Int8Array(3)], { precision: 'single' })
})

test('a shift or a power of a bigint keeps its low bits, however large its count is', async () => {
  const out = new BigUint64Array(4)
  await kernelOf((t, counts, it) => {
    it[2 * t.x] = 1n << counts[t.x]
    it[2 * t.x + 1] = 3n ** counts[t.x]
  }).run(2, BigUint64Array.of(3n, 2n ** 62n), out)
  // The odd numbers modulo 2^64 all have an order that divides 2^62.
  assert.deepEqual([...out], [8n, 27n, 0n, 1n])
})
