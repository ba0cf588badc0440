import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CONSTANTS, FUNCTIONS, REAL_CONSTANTS } from '../../dist/compiler/functions.js'
import { writerOf } from '../../dist/compiler/host/functions.js'
import { isOnHost, needs } from '../support/index.mjs'
import { FLOATS, from, same, stored } from './support.mjs'

/** Evaluates many expressions of `x` in one kernel, one for each element. */
function table(Type, x, rows, variables = {}) {
  const row = from(stored(Type, rows.keys()))
  const expression = `${rows.map(([text], index) => `row == ${index} ? (${text}) :`).join(' ')} 0`
  const actual = from(new Type(rows.length).fill(x)).map(expression, { row, ...variables })
  return same(
    actual,
    Type.from(rows, ([, value]) => value),
  )
}

/** Rows with functions that the host refuses. */
const onDevices = (...rows) => (isOnHost ? [] : rows)

test('operators bind and compute as in C', () =>
  table(Int32Array, 7, [
    ['1 + x * 2 - 3', 12],
    ['x - 2 - 1', 4],
    ['-x / 2', -3],
    ['-x % 4', -3],
    ['1 << x - 5', 4],
    ['-x >> 1', -4],
    ['x & 3 | 8 ^ 1', 11],
    ['x > 3 == 1', 1],
    ['x < 3 || x > 5 && !0', 1],
    ['~x + +x', -1],
    ['x > 9 ? 1 : x > 5 ? 2 : 3', 2],
    ['(char)(x * 40)', 24],
    ['(uint)-x >> 28', 15],
    ['x * 0x100000000L >> 32', 7],
    ['(int)(x * 0.5f)', 3],
    ...onDevices(['popcount(x) + clz(1u)', 34], ['as_int(1.0f)', 0x3f800000]),
    ['convert_uchar_sat(x * 100)', 255],
    ['select(1, 2, x) + clamp(x, 0, 5) + abs(-x)', 14],
  ]))

test('what C leaves undefined or surprising has a plain result', () =>
  table(Int32Array, 0, [
    ['5 / x', 0],
    ['5 % x', 0],
    ['INT_MIN / (x - 1)', -(2 ** 31)],
    ['INT_MIN % (x - 1)', 0],
    ['x + INT_MAX + 1 < 0', 1],
    ['(int)(1.0f / x)', 0],
    ['(uint)x > -1', 1],
  ]))

test('float expressions take whole literals, and stay in float', () =>
  table(
    Float32Array,
    -2.5,
    [
      ['max(x, 0)', 0],
      ['min(x, INFINITY)', -2.5],
      ['abs(x) % 2', 0.5],
      ['x * k + 1e1', 5],
      ['(x + 1e9) - 1e9', 0],
      ['isnan(x) + signbit(x) * 2', 2],
      ...onDevices(['ldexp(x, 2)', -10]),
      ['M_PI', Math.PI],
      ['x ? .5 : 1.', 0.5],
    ],
    { k: 2 },
  ))

test('beside integers, a scalar has the type of its literal', async () => {
  await table(
    Uint8Array,
    7,
    [
      ['x / two * 2', 6],
      ['x * half * 4', 14],
      ['x < large', 1],
      ['x > minus', 1],
    ],
    { two: 2, half: 0.5, large: 300, minus: -1 },
  )
  await same(from(BigUint64Array.of(3n)).map('x * k', { k: 2n ** 62n }), BigUint64Array.of(3n * 2n ** 62n))
})

test('float functions keep the digits of integers', async () => {
  const big = 2n ** 60n + 1n
  await table(
    BigInt64Array,
    123_456_789n,
    [
      ['pow(x, 2)', 15_241_578_750_190_521n],
      ['pow(x, 2) % 1000 - pown(-x, 3)', BigInt.asIntN(64, 521n + 123_456_789n ** 3n)],
      ['floor(big) + fmax(big, x) - fabs(-big)', big],
      ['pow(x, 0) / 4 * 8 + pow(2, -1) * 10', 7n],
    ],
    { big },
  )
  await same(
    from(Uint8Array.of(3, 5, 7)).map('pow(x, 20)'),
    Uint8Array.from([3n, 5n, 7n], (v) => Number(v ** 20n % 256n)),
  )
})

test('a variable may have any name, even one that the kernel uses', async () => {
  const variables = { out: 1, n: 2, i: 4, p0: 8, T: 16, kernel: 32, constructor: 64, int: 128 }
  await same(
    from(Int32Array.of(0)).map('out + n + i + p0 + T + kernel + constructor + (int)', variables),
    Int32Array.of(255),
  )
})

test('every function and constant that the parser knows builds', needs(FLOATS.length > 1, 'double'), async () => {
  const argumentOf = (name) =>
    ({ char: '(char)x', short: '(short)x', long: '(long)x', double: '(long)x' })[name.replace(/^as_u?/, '')] ?? 'x'
  const known = [...FUNCTIONS].filter(
    ([name]) => !isOnHost || writerOf(name) || /^(abs|clamp|sign|select)$|^convert/.test(name),
  )
  const calls = known.map(([name, { arity }]) => `${name}(${Array(arity).fill(argumentOf(name))})`)
  const terms = [...calls, ...CONSTANTS.keys(), ...REAL_CONSTANTS.keys()]
  const x = from(Int32Array.of(1))
  while (terms.length > 0) {
    // A longer sum overflows the 1 MiB of stack that Wine gives the driver's compiler.
    const batch = terms.splice(0, 25)
    await same(x.map(batch.map((term) => `(${term} != 12345)`).join(' + ')), Int32Array.of(batch.length))
  }
})

test('a bad expression is shown in its own words, with the place marked', () => {
  assert.throws(() => from(new Float32Array(1)).map('sin(x) * kk', { k: 1 }), {
    name: 'TypeError',
    message: "map: bad expression: unknown name 'kk' (the variables are x, k)\n  sin(x) * kk\n           ^^",
  })
})

test('mistakes, and text that tries to leave its place, are refused at the call', async () => {
  const x = from(new Float32Array(0))
  const cases = [
    ['', /expected a value, found the end/],
    ['x +', /expected a value, found the end/],
    ['(x', /expected '\)'/],
    ['x y', /expected an operator, found 'y'/],
    ['sine(x)', /unknown function 'sine'/],
    ['pow(x)', /pow needs 2 arguments, got 1/],
    ['x ^ 2', /'\^' needs integers, got a float/],
    ['popcount(x)', /popcount needs integers/],
    ['as_long(x)', /as_long needs a value of 8 bytes/],
    ['x === 1', /write ==/],
    ['x ** 2', /write pow/],
    ['Math.sin(x)', /write sin\(x\)/],
    ['x = 1', /nothing can be assigned/],
    ['1.2.3', /'1.2.3' is not a number/],
    ['010', /'010' is not a number/],
    ['1e39', /too large for a float/],
    ['99999999999999999999', /does not fit in 64 bits/],
    ['x); out[0] = (1', /expected an operator, found '\)'/],
    ['x; }', /found ';'/],
    ['x // more', /found '\/\/'/],
    ['x\n#include "file"', /found '#'/],
    ['*(&x + 1)', /found '\*'/],
    ['x[1]', /found '\['/],
    ['$0', /found '\$'/],
    ['x\0', /expected an operator/],
    ['get_global_id(0)', /unknown function/],
    ['toString', /unknown name/],
    [`${'('.repeat(4000)}x${')'.repeat(4000)}`, /nested too deeply/],
    [`x${' + x'.repeat(500)}`, /too long; split it/],
  ]
  for (const [text, message] of cases) assert.throws(() => x.map(text), { name: 'TypeError', message })
  assert.throws(() => x.map(2), /map: the expression needs a string or a function, got a number/)
  assert.throws(() => x.map('x'.repeat(9000)), /at most 8192 characters/)
  assert.throws(() => x.map('x', { x: 1 }), /x is the array itself/)
  assert.throws(() => x.map('x', { 'a b': 1 }), /'a b' cannot be a variable's name/)
  assert.throws(() => x.map('x * k', { k: '2' }), /map: k needs a DeviceArray or a number, got a string/)
  assert.throws(() => x.map('x * y', x), /variables need names/)
  assert.throws(() => x.scan('x + b', 0), /scan: bad expression: unknown name 'x' \(the variables are a, b\)/)
  await assert.rejects(x.reduce('a + b'), /reduce: the starting value needs a number, got undefined/)
  await assert.rejects(x.filter('x >'), /filter: bad expression/)
})
