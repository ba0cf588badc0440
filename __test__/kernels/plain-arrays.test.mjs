// Plain arrays that change their length at run time, and those that have holes, `undefined` or `null`.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { allAgree, kernelOf, NUMBERS, pointedAt } from './support.mjs'

const GROWING = [
  function median(i, x, radius) {
    const near = []
    for (let k = Math.max(0, i - radius); k <= Math.min(x.length - 1, i + radius); k++) near.push(x[k])
    return near.sort((a, b) => a - b)[near.length >> 1]
  },
  function longestRising(i, x) {
    const tails = []
    for (const item of x.subarray(i)) {
      let at = 0
      while (at < tails.length && tails[at] < item) at++
      tails[at] = item
    }
    return tails.length
  },
  function distance(i, x, n) {
    let above = []
    for (let j = 0; j <= n; j++) above[j] = j
    for (let k = 1; k <= 4; k++) {
      const row = [k]
      for (let j = 1; j <= n; j++)
        row[j] = x[i + k] === x[j % 20] ? above[j - 1] : Math.min(above[j - 1], above[j], row[j - 1]) + 1
      above = row
    }
    return above[n]
  },
  function digits(i) {
    const all = []
    for (let left = i * 977; left > 0 && all.length < 20; left = Math.floor(left / 10)) all.unshift(left % 10)
    return [1, ...all, ...all.keys()].reduce((sum, digit) => sum * 3 + digit)
  },
  function joined(i, x, n) {
    let [all, spread] = [[], []]
    for (let k = 0; k < n; k++) [all, spread] = [all.concat(k + i), [...spread, k]]
    for (let k = 0; k < Math.min(n, x.length); ) all.push(x[k++])
    all[all.length] = 3
    const [first, ...rest] = all
    return first + rest.at(-2) + rest.length + spread.length
  },
  function searched(i, _, n) {
    let [stack, sum] = [[i + 9], 0]
    while (stack.length > 0) {
      const node = stack.pop()
      if (stack.length >= 4 * n) throw new RangeError('too deep')
      if (node > 1) stack.push(node >> 1, node >> 2)
      sum += node
    }
    return sum
  },
  function firstOnly(i) {
    const all = []
    for (const item of [i, 2]) {
      if (i > 2) all.push([item, 1][i & 1])
      break
    }
    return all.length
  },
  function rebuilt(i, x, n) {
    let all = [...x]
    for (let turn = 0; turn < 4 && turn < n; turn++) {
      const next = []
      for (const item of all) if (item !== turn + i) next.push(item + 1)
      all = next
    }
    const memo = []
    for (const item of all) memo[item & 7] = (memo[item & 7] ?? i) + 1
    const empty = []
    const [count = empty.push(7, 8), second = 5] = empty
    return all.length + (memo[3] ?? count * second)
  },
  function sieved(i, x, n) {
    let left = [...x]
    for (let turn = 0; turn < Math.min(n, 4); turn++) {
      left = left.filter((item) => item % (turn + 2) !== 0)
      left.push(i)
    }
    return left.concat(left.splice(1, 2)).reduce((sum, item) => sum * 2 + item)
  },
  function pascal(i, _, n) {
    let row = [1]
    for (let k = 0; k < Math.min(n, 9) + i; k++) row = [0, ...row].map((it, j) => it + (j < row.length ? row[j] : 0))
    return row[2]
  },
  function paired(i, x, n) {
    const sums = []
    for (let k = 0; k + 1 < n; k += 2) sums.push(x[k % 20] + x[(k + 1) % 20])
    for (let k = n; k - i >= 0; k--) sums.push(k)
    return sums.length + sums.at(-1)
  },
  function binned(i, x) {
    const counts = []
    for (const item of x) {
      const bin = Math.min(Math.floor(Math.sqrt(item + 7)), 3)
      counts[bin] = (counts[bin] ?? 0) + 1
    }
    return counts[i] ?? -1
  },
]

test('arrays grow by push and by assignment, in private and in scratch memory', async () => {
  for (const size of [3, 300]) await allAgree(GROWING, size)
})

test('a length may be a power of an argument', async () => {
  const subsets = (i, _, n) =>
    new Int32Array(1 << (n - (i & 1))).fill(1).reduce((a, b) => a + b) + new Array(2 ** n).length
  for (const size of [3, 9]) await allAgree([subsets], size)
})

test('the room for a window does not depend on where the window lies', async () => {
  const kernel = kernelOf((t, radius, out) => {
    const near = []
    for (let k = t.x - radius; k <= t.x + radius; k++) near.push(k)
    out[0] = near.length + near[0]
  })
  const out = new Int32Array(1)
  await kernel.run({ global: 1, offset: 2 ** 29 }, 3, out)
  assert.equal(out[0], 7 + 2 ** 29 - 3)
  await assert.rejects(kernel.run(1, 2 ** 29, out), /bytes of scratch memory/)
})

test('holes, undefined and null are told apart', () => {
  const visits = '.reduce((all, item, at) => all * 4 + at + (item === null ? 1 : (item ?? 2)), 0)'
  const arrays = [
    'Array.from({ length: n }).map((_, k) => k + i)',
    '[...Array(n)].map((_, k) => Array(n).fill(k))[i % n]',
    '((a) => ((a[1] = i > 3 ? undefined : 1), a))(new Array(n))',
    '((a) => ((a[1] = 4), (a[3] = i), a.sort((p, q) => p - q)))(new Array(n))',
    '((a) => ((a[i % n] = i), a))(new Array(n).fill(null))',
    '[i, , undefined, 2].reverse()',
    '[1, , [i]].flat(-1).map(() => i)',
    'Array.from({ length: n }, (_, k) => [k, i]).map((row) => row.map((it) => it + 1))[2]',
    '((a) => Int32Array.from(a, (it, k) => (a[(k + 1) % 3] += it)))([1, i, 1])',
    '((a) => Array.from(a.values(), (it, k) => (a[(k + 1) % 3] += it)))([1, i, 1])',
    '[i, , undefined, 2].toSorted((p, q) => p - q)',
    '((a) => (a.shift(), a))([1, , i])',
  ]
  return allAgree(
    arrays.map((array) => `(i, x, n) => ${array}${visits}`),
    5,
  )
})

test("rows may have a width of the work-item's own", () =>
  allAgree(
    [(i, x, n, word = x.subarray(i)) => Array.from({ length: n }, () => new Array(word.length).fill(i))[1].length],
    2,
  ))

test('growth with no limit is refused with a way out', () => {
  const kernel = kernelOf((_, x) => {
    const all = []
    while (x[0]-- > 0) all.push(1)
    x[1] = all.length
  })
  assert.throws(
    () => kernel.source(NUMBERS),
    (error) =>
      /how long this array can grow; give it a limit/.test(error.message) && pointedAt(error) === 'all.push(1)',
  )
})

test('a key that has no limit, or is no whole number, fails with its cause', async () => {
  const kernel = kernelOf((_, keys, out) => {
    const counts = []
    for (const key of keys) counts[key] = (counts[key] ?? 0) + 1
    out[0] = counts[1]
  })
  const out = new Int32Array(1)
  await kernel.run(1, Float32Array.of(0, 1, 1), out)
  assert.equal(out[0], 2)
  await assert.rejects(kernel.run(1, Float32Array.of(1, 0), out), /no room to skip elements; give it a limit/)
  for (const key of [0.5, Number.NaN, 2 ** 32])
    await assert.rejects(kernel.run(1, Float32Array.of(0, key), out), /an index of counts is a fraction, NaN or far/)
})

test('a long loop that fills an array is not written out turn by turn', async () => {
  const walk = (i, x) => {
    const path = [{ at: i }]
    for (let k = 0; k < 100; k++) {
      let { at } = path.at(-1)
      for (const factor of [3, 5, 7]) at = at & 1 ? (at * factor + x[at & 15]) & 255 : (at >> 1) + k
      path.push({ at })
    }
    return path.at(-1).at + path[i].at
  }
  await allAgree([walk], 1)
  const source = kernelOf(new Function('t', 'x', `x[t.x] = (${walk})(t.x, x)`)).source(NUMBERS)
  assert.ok(source.split('\n').length < 400, `it has ${source.split('\n').length} lines`)
})

test('an array from outside keeps its holes, and a Buffer its own kind of slice', async () => {
  const TABLE = [1, 2, 3]
  delete TABLE[1]
  const fn = (_, list, bytes, out) => {
    for (const items of [TABLE, list]) items.forEach((item) => void out.fill(10 * out[0] + item))
    bytes.slice(1)[0] = 7
  }
  const kernel = kernelOf(fn, { uses: () => [TABLE] })
  for (const make of [() => Buffer.alloc(2), () => new Uint8Array(2)]) {
    const [actual, expected] = [0, 1].map(() => [TABLE, make(), new Int32Array(1)])
    await kernel.run(1, ...actual)
    fn(undefined, ...expected)
    assert.deepEqual(actual, expected)
  }
})

test('set takes any of several arrays', () =>
  allAgree(
    ['i & 1 ? x.subarray(2, 5) : all.subarray(1)', 'i & 1 ? x.slice(0, 2) : [4, 5]'].map(
      (source) => `(i, x, n, all = Int32Array.of(1, 2, 3)) => (all.set(${source}), all[0] + 10 * all[1])`,
    ),
    1,
  ))

test('careless comparisons sort as they do in Node, and new Array takes only a length or an element', async () => {
  const order = (items, compare) => `(i, x) => ${items}.sort(${compare}).reduce((all, k) => (all * 31 + k) | 0)`
  const comparisons = ['(a, b) => (a % 3 > b % 3 ? 1 : -1)', '(a, b) => (a % 3 < b % 3 ? -1 : 1)', '(a, b) => a > b']
  const sorts = ['[4, i, 1, 7, 3]', '[...x.keys()].reverse()'].flatMap((items) =>
    comparisons.map((it) => order(items, it)),
  )
  await allAgree([...sorts, (i) => new Array(i > 3).length + 2 * new Array(i > 3 ? 2 : undefined).length], 1)
  const halved = kernelOf((_, n, out) => void out.fill(new Array(n / 2).length))
  await assert.rejects(halved.run(1, 3, new Int32Array(1)), /length of an array must be a whole number/)
})
