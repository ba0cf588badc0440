// A scalar counts by its value, whatever the array's type. JavaScript's comparisons are exact, and so are the oracle.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Complex64, DeviceArray, Half } from 'opencl-napi/array'
import { context } from '../support/index.mjs'
import { from, same, stored } from './support.mjs'

const halves = (...values) => DeviceArray.from(context, values, { type: Half })
const COMPARISONS = { lt: (a, b) => a < b, ge: (a, b) => a >= b, eq: (a, b) => a <= b && a >= b }
const WHOLES = [0n, 8n, 24n, 31n, 32n, 53n, 63n, 64n].flatMap((bits) =>
  [-1n, 0n, 1n].flatMap((near) => [2n ** bits + near, -(2n ** bits) - near]),
)
const NUMBERS = [...WHOLES.map(Number), 0.1, 0.7, -0.5, 2 ** 24 + 0.5, 1e-50, -1e-50, 1e39, Infinity, -Infinity, NaN]
const hardValues = (Type) => stored(Type, Type.name.startsWith('Float') ? NUMBERS : WHOLES)

for (const [Type, name] of [
  [Uint8Array, 'lt'],
  [Int32Array, 'ge'],
  [BigInt64Array, 'eq'],
  [Float32Array, 'lt'],
  [Float32Array, 'eq'],
]) {
  test(`${name} of ${Type.name} and any scalar is exact`, async () => {
    const data = hardValues(Type)
    const x = from(data)
    for (const scalar of [...NUMBERS, ...WHOLES]) {
      await same(
        x[name](scalar),
        Uint8Array.from(data, (it) => COMPARISONS[name](it, scalar)),
        `and ${scalar}`,
      )
    }
  })
}

for (const [Whole, Real] of [
  [Int32Array, Float32Array],
  [BigUint64Array, Float64Array],
]) {
  test(`${Whole.name} and ${Real.name} are compared and searched exactly`, async () => {
    const wholes = hardValues(Whole).sort()
    const reals = hardValues(Real)
    const pairs = (compare) => Uint8Array.from([...wholes].flatMap((a) => Array.from(reals, (b) => compare(a, b))))
    const column = from(wholes).reshape([-1, 1])
    await same(column.lt(from(reals)), pairs(COMPARISONS.lt))
    await same(from(reals).le(column), pairs(COMPARISONS.ge))
    await same(
      from(wholes).searchSorted(reals),
      Uint32Array.from(reals, (b) => wholes.filter((a) => !(a >= b)).length),
    )
  })
}

test('numbers from the host are searched for and compared as they are', async () => {
  await same(from(Float32Array.of(0.7, 2 ** 24)).searchSorted([0.7, 2 ** 24 + 1]), Uint32Array.of(1, 2))
  await same(halves(2048, 65504).lt(2049), Uint8Array.of(1, 0))
  await same(halves(0, 1).and(1e-9), Uint8Array.of(0, 1))
  const complex = DeviceArray.from(context, [2 ** 24], { type: Complex64 })
  assert.deepEqual([await complex.eq(2 ** 24).at(0), await complex.eq(2 ** 24 + 1).at(0)], [1, 0])
})

test('a bound may lie beyond what the type holds, but a result may not', async () => {
  const x = from(Int32Array.of(-4, 5))
  await same(x.clamp(0, Infinity), Int32Array.of(0, 5))
  await same(x.fmin(1e10).fmax(NaN), Int32Array.of(-4, 5))
  await same(halves(-4, 5).clamp(-1e9, 1), Float32Array.of(-4, 1))
  await same(halves(-4, 5).clamp(NaN, 1), Float32Array.of(NaN, NaN))
  for (const act of [() => x.fmax(1e10), () => x.clamp(0, 2.5)]) assert.throws(act, RangeError)
})

test('a scalar that is too large for a float becomes an infinity only in the result', async () => {
  const x = halves(1, 2)
  await same(DeviceArray.where(x.gt(1), x, -1e9), Float32Array.of(-Infinity, 2))
  await same(x.with(0, 1e9).pad([0, 1], { value: -1e9 }), Float32Array.of(Infinity, 2, -Infinity))
  await same(DeviceArray.full(context, Float32Array, 1, 1e39), Float32Array.of(Infinity))
  await same(halves(2 ** -10, 1).mul(2 ** 20), Float32Array.of(1024, Infinity))
  await same(halves(0.5).mul(from(Int32Array.of(70_016))), Float32Array.of(35_008))
  await same(from(Float32Array.of(2 ** 100)).mul(2 ** -200), Float32Array.of(2 ** -100))
  await same(from(Float32Array.of(2 ** 24)).sub(2 ** 24 + 1), Float32Array.of(-1))
})

test('div of integers is true division, beside truncDiv and floorDiv', async () => {
  const x = from(Int32Array.of(7, -1))
  await same(x.div(2), Float64Array.of(3.5, -0.5))
  await same(x.truncDiv(2), Int32Array.of(3, 0))
  await same(x.floorDiv(2), Int32Array.of(3, -1))
  await same(from(BigInt64Array.of(7n)).div(2n), Float64Array.of(3.5))
  await same(from(Uint8Array.of(1, 0)).div(0), Float32Array.of(Infinity, NaN))
  await same(from(Float64Array.of(1, -1, Infinity)).floorDiv(0.1), Float64Array.of(9, -10, NaN))
})

test('clamped bytes store a shift as JavaScript does', async () => {
  const data = Uint8ClampedArray.of(0, 1, 100, 200)
  for (const count of [1, 8, 24, 32])
    await same(
      from(data).shiftLeft(count),
      data.map((it) => it << count),
    )
})

test('an array is no number, but it is text', () => {
  const x = from(Int32Array.of(2))
  assert.throws(() => x > 1, { name: 'TypeError', message: /\bgt\b/ })
  assert.throws(() => x * 2, { name: 'TypeError', message: /\bmul\b/ })
  assert.throws(() => x + 1, { name: 'TypeError', message: /\badd\b/ })
  assert.deepEqual([`${x}`, String(x)], ['[object Object]', '[object Object]'])
})
