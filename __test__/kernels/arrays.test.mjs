// Arrays as values, their methods, and a work-item's own arrays whose lengths come from the arguments.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { context, needsDevice } from '../support/index.mjs'
import { agrees, kernelOf } from './support.mjs'

const lettersOf = (count, step) => Uint8Array.from({ length: count }, (_, k) => (k * k * step) % 5)

/** The ways in which people write the edit distance of `a` and `b`. */
const DISTANCES = {
  'two rows that change places'(a, b) {
    let above = new Int32Array(b.length + 1).map((_, j) => j)
    let row = new Int32Array(b.length + 1)
    for (let i = 1; i <= a.length; i++) {
      row[0] = i
      for (let j = 1; j <= b.length; j++)
        row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1))
      ;[above, row] = [row, above]
    }
    return above[b.length]
  },
  'a new plain row in each turn'(a, b) {
    let row = Array.from({ length: b.length + 1 }, (_, j) => j)
    for (let i = 0; i < a.length; i++) {
      const next = new Array(b.length + 1)
      next[0] = i + 1
      b.forEach((letter, j) => {
        next[j + 1] = Math.min(row[j + 1] + 1, next[j] + 1, row[j] + Number(letter !== a[i]))
      })
      row = next
    }
    return row.at(-1)
  },
  'an array of arrays'(a, b) {
    const table = new Array(a.length + 1).fill(null).map(() => new Array(b.length + 1).fill(0))
    for (let i = 0; i <= a.length; i++)
      for (let j = 0; j <= b.length; j++) {
        if (i === 0 || j === 0) table[i][j] = i + j
        else
          table[i][j] = Math.min(
            table[i - 1][j] + 1,
            table[i][j - 1] + 1,
            table[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]),
          )
      }
    return table[a.length][b.length]
  },
}

for (const [name, distance] of Object.entries(DISTANCES)) {
  test(`an edit distance with ${name}, in private and in scratch memory`, async () => {
    const fn = (t, words, width, query, out) => {
      out[t.x] = distance(words.subarray(t.x * width, (t.x + 1) * width), query)
    }
    const kernel = kernelOf(fn, { uses: () => [distance] })
    for (const [width, length] of [
      [4, 6],
      [7, 3],
      [3, 300],
    ]) {
      const [words, query, out] = [lettersOf(5 * width, 3), lettersOf(length, 2), new Int32Array(5)]
      await kernel.run(5, words, width, query, out)
      assert.deepEqual(
        out,
        out.map((_, k) => distance(words.subarray(k * width, (k + 1) * width), query)),
      )
    }
  })
}

const sumOfOwn = (t, length, out) => {
  const own = new Float32Array(length).map((_, k) => k + t.x + 8 * t.y)
  out[(t.y - 1) * 3 + t.x - 2] = own.reverse().reduce((sum, it, k) => sum + it * (k & 3), 0)
}

test('many lengths share one build, and scratch memory keeps the work-items of any range apart', async () => {
  const kernel = kernelOf(sumOfOwn)
  assert.equal(new Set([1, 17, 200, 5000].map((length) => kernel.source(length, new Float64Array(6)))).size, 1)
  for (const length of [1, 256, 257, 3000]) {
    const [out, expected] = [new Float64Array(6), new Float64Array(6)]
    await kernel.run({ global: [3, 2], offset: [2, 1] }, length, out)
    for (let k = 0; k < 6; k++) sumOfOwn({ x: 2 + (k % 3), y: k < 3 ? 1 : 2 }, length, expected)
    assert.deepEqual(out, expected)
  }
})

test('arrays past private memory work with barriers, and with a constant length', async () => {
  const kernel = kernelOf((t, length, out) => {
    const [own, large] = [new Int32Array(length).fill(t.x), new Int32Array(9000)]
    large[8999] = t.x
    t.barrier()
    out[t.x] = own[length - 1] + large[8999] + large[t.x]
  })
  const out = new Int32Array(4)
  await kernel.run({ global: 4, local: 2 }, 400, out)
  assert.deepEqual([...out], [0, 2, 4, 6])
})

test('too much scratch memory is refused at once, and a bad length or index is an error', async () => {
  const kernel = kernelOf((t, length, index, out) => {
    const own = new Float32Array(length)
    own[index] = 1
    out[t.x] = own[0]
  })
  const out = new Float32Array(2)
  await assert.rejects(kernel.run(2, 2 ** 29, 0, out), {
    name: 'RangeError',
    message: /more than \d+ bytes of scratch memory/,
  })
  await assert.rejects(kernel.run(2, -1, 0, out), /cannot be negative/)
  await assert.rejects(kernel.run(2, 3, 3, out), /index 3 is out of range for own, whose length is 3/)
  await assert.rejects(kernel.run(2, 300, 300, out), /index 300 is out of range/)
})

test('a launch that is like the last one still gets the memory that its lengths need', needsDevice, async () => {
  const kernel = kernelOf((t, length, out) => {
    out[t.x] = new Int32Array(length).fill(1).reduce((sum, it) => sum + it)
  })
  const out = context.createBuffer(Int32Array, 2)
  for (const length of [5, 6, 1000, 1001, 7]) {
    kernel.launch(2, length, out)
    assert.deepEqual([...(await out.read())], [length, length])
  }
})

test('arrays can be chosen, compared and cut, and a part has its own checks', async () => {
  const fn = (t, a, b, out) => {
    const from = t.x % 2 === 0 ? a : b
    let rest = from.subarray(1, 6)
    for (let k = 0; k < t.x; k++) rest = rest.subarray(1)
    out.subarray(3 * t.x).set([rest.length, rest.at(0) ?? -1, Number(from === a) + 2 * Number(a === out)])
  }
  await agrees(fn, 8, [Float32Array.of(1, 2, 3, 4, 5, 6, 7), Int16Array.of(-1, -2, -3), new Float64Array(24)])
  const same = kernelOf((_, a, out) => void Atomics.store(out, 0, a === out ? 1 : 2))
  const [first, second] = [new Int32Array(1), new Int32Array(1)]
  await same.run(1, first, first)
  await same.run(1, first, second)
  assert.deepEqual([first[0], second[0]], [1, 2])
  const outside = kernelOf((t, x) => {
    const part = x.subarray(1, 3)
    part[t.x] = 1
  })
  const x = new Int32Array(5)
  await assert.rejects(outside.run(3, x), /index 2 is out of range for part, whose length is 2/)
  assert.deepEqual([...x], [0, 1, 1, 0, 0])
})

const ODD = Float32Array.of(3, Number.NaN, -0, 0, -Infinity, 2.5, 0, -0, 7, 1)

const EXPRESSIONS = [
  '(() => { let sum = 0; for (const [k, it] of v.entries()) if (it > at) sum += k; for (const k of v.keys()) sum += k; return [sum] })()',
  'v.map((it, k) => it * k + at)',
  'v.filter((it) => it > at)',
  'v.slice(at, -1)',
  'v.slice().fill(9, at / 2, undefined)',
  'v.slice().reverse()',
  'v.with(at % 7, 1).copyWithin(at, 2, -1)',
  'v.toSorted((a, b) => (a > 1) - (b > 1))',
  '[v.indexOf(0, at), v.lastIndexOf(0, at), v.indexOf(NaN), v.includes(NaN, at), v.includes(at), v.at(at)]',
  '[v.find((it) => it > at + 4), v.findLast((it) => it < at), v.findIndex((it) => it > 99), v.findLastIndex((it) => it > at)]',
  '[v.some((it) => it > at + 5), v.every((it) => !(it > at + 5)), v.reduceRight((all, it, k) => all * 2 + k, at)]',
  '[Math.max(...v.slice(2)), Math.min(at, ...v.slice(at + 5)), Array.isArray(v), v instanceof Float32Array]',
]

for (const [kind, made, more] of [
  [
    'an argument',
    'given',
    ['v.slice().sort()', '((w) => (w.set(w.subarray(0, 6), at & 3), w.set(w.subarray(4), 1), w))(v.slice())'],
  ],
  ['a plain array in memory', '[...given]', ['((w) => ((w[at & 3] = 1), w.map((it) => it + 1)))(new Array(v.length))']],
  [
    'a list of variables',
    'Array.from({ length: 10 }, (_, k) => given[k])',
    ['((w) => [w.pop(), w.shift(), w.unshift(at), w.push(1, 2), ...w.concat([at], 5).slice(-6)])(v.slice())'],
  ],
]) {
  test(`the methods of ${kind} give what they give in JavaScript`, async () => {
    const all = [...EXPRESSIONS, ...more]
    const show = (expression, row) =>
      `{ const r = ${expression}, row = out.subarray(11 * (${all.length} * t.x + ${row})); row[10] = r.length; for (let k = 0; k < r.length; k++) row[k] = r[k] }`
    const body = `const v = ${made}, at = 3 * t.x - 12\n${all.map(show).join('\n')}`
    await agrees(new Function('t', 'given', 'out', body), 9, [ODD, new Float32Array(9 * 11 * all.length)])
  })
}

test("a method that would throw fails at the user's own call", async () => {
  const kernel = kernelOf((t, x) => {
    x[0] = x.subarray(t.x).reduce((a, b) => a + b)
  })
  await assert.rejects(kernel.run(3, new Int32Array(2)), /reduce of an empty array.*\n.*\n +x\[0\] = x.subarray/)
})
