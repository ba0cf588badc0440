// Rows and objects that an array of a run-time length holds, or that a loop links to each other.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { driver } from '../support/index.mjs'
import { RECORDS, TABLES } from './pooled-programs.mjs'
import { agrees, allAgree, kernelOf, NUMBERS } from './support.mjs'

/** Most of these fit private memory at the first size, and need scratch memory at the second. A CPU's driver is slow to build both. */
const SIZES = ['pocl', 'intel'].includes(driver) ? [20] : [3, 20]

for (const [what, functions] of [
  ['tables that are built row by row', TABLES],
  ['arrays of objects, lists and trees', RECORDS],
]) {
  test(`${what} give what JavaScript gives`, async () => {
    for (const fn of functions) for (const size of SIZES) await allAgree([fn], size)
  })
}

test('an array that is read before it gets its first item can hold any kind', () =>
  allAgree(
    [
      (i, _, n) => {
        class Count {
          total = i
        }
        const memo = new Array(n)
        for (let k = 0; k < 2 * n; k++)
          memo[k % n] = memo[k % n] ? Object.assign(memo[k % n], { total: k }) : new Count()
        return memo[1].total
      },
      (i, _, n) => {
        const rows = new Array(n).fill(null)
        for (let k = 1; k < n; k++) rows[k] = rows[k - 1]?.map((it) => it + i) ?? [k, 2]
        const [first, second, third = 7] = rows[n - 1]
        return first * second * third
      },
    ],
    5,
  ))

test("an array's function and a kernel with barriers can have rows of their own", async () => {
  const sum = (count) => {
    const rows = []
    for (let k = 0; k < Math.min(count, 5); k++) rows.push([k, count])
    return rows.reduce((all, [a, b]) => all + a * b, 0)
  }
  assert.deepEqual(await DeviceArray.from(NUMBERS).map(sum).toArray(), NUMBERS.map(sum))
  const kernel = kernelOf((t, n, out) => {
    const items = []
    for (let k = 0; k < n; k++) {
      items.push({ own: t.x * k })
      t.barrier()
    }
    out[t.x] = items[n - 1].own
  })
  const out = new Int32Array(4)
  await kernel.run({ global: 4, local: 2 }, 300, out)
  assert.deepEqual([...out], [0, 299, 598, 897])
})

test('a bad index or a missing row is a RangeError, and touches no other row', async () => {
  const fn = (t, n, row, column, out) => {
    const rows = new Array(n + 1)
    for (let k = 0; k < n; k++) rows[k] = new Int32Array(k + 1)
    rows[row][column] = 5
    out[t.x] = rows.reduce((sum, it) => sum + it.at(-1), 0)
  }
  await agrees(fn, 2, [3, 1, 1, new Int32Array(2)])
  const kernel = kernelOf(fn)
  await assert.rejects(
    kernel.run(2, 3, 1, 2, new Int32Array(2)),
    /index 2 is out of range for a row of rows, whose length is 2/,
  )
  await assert.rejects(kernel.run(2, 3, 4, 1, new Int32Array(2)), /index 4 is out of range for rows/)
  await assert.rejects(kernel.run(2, 3, 3, 1, new Int32Array(2)), /null or undefined/)
  await assert.rejects(kernel.run(2, 2 ** 15, 1, 1, new Int32Array(2)), /bytes of scratch memory/)
})

test('a work-item that has failed a check stays within its pool, however much it goes on to add', async () => {
  const kernel = kernelOf((t, x, n, out) => {
    const rows = Array.from({ length: n }, () => [])
    for (const key of x) rows[key].push(key)
    for (let k = 0; k < x.length; k++) rows[n][k] = k
    out[t.x] = rows.length
  })
  for (const n of [0, 1]) await assert.rejects(kernel.run(2, new Int32Array(1025), n, new Int32Array(2)), RangeError)
})

test('rows that make each other ever longer are refused', () => {
  const kernel = kernelOf((_, n, out) => {
    const rows = [[1]]
    for (let k = 0; k < n; k++) rows.push(rows[k].concat(rows[k]))
    out[0] = rows[n].length
  })
  assert.throws(() => kernel.source(3, new Int32Array(1)), /nothing shows how many these are, or how long/)
})
