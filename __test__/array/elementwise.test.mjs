import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { Bool, Complex64, Complex128, DeviceArray, Half } from 'opencl-napi/array'
import { context, isOnHost } from '../support/index.mjs'
import { contextWith, edges, FLOATS, from, isFloat, same, sample, stored, TYPES } from './support.mjs'

test('require gives the class that import does', () => {
  assert.deepEqual(
    { ...createRequire(import.meta.url)('opencl-napi/array') },
    { DeviceArray, Bool, Half, Complex64, Complex128 },
  )
})

test('from, zeros and slice, in every type', async () => {
  for (const Type of TYPES) {
    const data = sample(Type, 40).subarray(3)
    const x = from(data)
    assert.deepEqual([x.length, x.arrayType, x.onHost ? undefined : x.context], [37, Type, context])
    assert.ok(inspect(x, { depth: -1 }) === `DeviceArray<${Type.name}>(37)`)
    for (const range of [[], [5], [-5], [3, 9], [3, -3], [9, 3], [-99, 99]]) {
      await same(x.slice(...range), data.slice(...range), `slice(${range})`)
    }
    x.release()
    await same(DeviceArray.zeros(context, Type, 37), new Type(37), 'in memory that was used')
    await same(DeviceArray.zeros(context, Type, 0), new Type(0))
  }
})

test('from takes the data as of the call', async () => {
  const data = Int32Array.of(1, 2, 3)
  const x = from(data)
  data.fill(0)
  await same(x, Int32Array.of(1, 2, 3))
})

/** Each operation on every pair of edge values. A selector picks the operation, so that one kernel serves them all. */
for (const Type of TYPES) {
  test(`arithmetic on the edge values of ${Type.name}`, async () => {
    const lift = isFloat(Type) ? Number : BigInt
    const exact = isFloat(Type)
      ? {}
      : {
          truncDiv: (a, b) => (b ? a / b : 0n),
          floorDiv: (a, b) => (b ? (a - (((a % b) + b) % b)) / b : 0n),
          fmod: (a, b) => (b ? a % b : 0n),
        }
    const oracles = {
      add: (a, b) => a + b,
      sub: (a, b) => a - b,
      mul: (a, b) => a * b,
      neg: (a) => -a,
      abs: (a) => (a < 0 || Object.is(a, -0) ? -a : a),
      sign: (a) => (a > 0 ? lift(1) : a < 0 ? lift(-1) : a),
      ...exact,
    }
    const values = Array.from(edges(Type))
    const names = Object.keys(oracles)
    const cases = names.flatMap((name) => values.flatMap((a) => values.map((b) => ({ name, a, b }))))
    const [a, b] = ['a', 'b'].map((key) => from(Type.from(cases, (it) => it[key])))
    const pick = from(Type.from(cases, (it) => stored(Type, [names.indexOf(it.name)])[0]))
    const results = Object.fromEntries(names.map((name) => [name, oracles[name].length > 1 ? a[name](b) : a[name]()]))
    const chosen = pick.map(`${names.map((name, index) => `x == ${index} ? ${name} :`).join(' ')} 0`, results)
    await same(
      chosen,
      stored(
        Type,
        cases.map((it) => oracles[it.name](lift(it.a), lift(it.b))),
      ),
    )
  })
}

test('float division, remainders, fmin, fmax and clamp', async () => {
  const x = from(Float32Array.of(1, -1, 0, 7.5, -7.5, NaN))
  await same(
    x.div(from(Float32Array.of(0, 0, 0, 2, 4, 1))),
    Float32Array.of(Infinity, -Infinity, NaN, 3.75, -1.875, NaN),
  )
  await same(x.fmod(2), Float32Array.of(1, -1, 0, 1.5, -1.5, NaN))
  await same(x.fmax(-2).fmin(2), Float32Array.of(1, -1, 0, 2, -2, -2))
  await same(x.clamp(-2, 2), Float32Array.of(1, -1, 0, 2, -2, NaN))
})

test('astype stores values as a typed array does', async () => {
  const pairs = [
    ...FLOATS.flatMap((Type) => [Int8Array, Uint32Array, BigInt64Array].map((Target) => [Type, Target])),
    [Int8Array, BigUint64Array],
    [BigInt64Array, Uint16Array],
    [Uint32Array, Float32Array],
    [FLOATS.at(-1), Float32Array],
  ]
  for (const [Type, Target] of pairs)
    await same(from(edges(Type)).astype(Target), stored(Target, edges(Type)), Type.name)
})

test('mixed types give the widest float, or else an integer type that holds both', async () => {
  const rules = [
    [Int8Array, Uint8Array, Int16Array],
    [Uint8Array, Int32Array, Int32Array],
    [Uint16Array, Uint32Array, Uint32Array],
    [Int16Array, Uint16Array, Int32Array],
    [Int8Array, Uint32Array, BigInt64Array],
    [Uint8Array, BigUint64Array, BigUint64Array],
    [BigInt64Array, Float32Array, Float32Array],
    [Float32Array, Float64Array, Float64Array],
  ]
  for (const [A, B, Result] of rules) {
    const [a, b] = [from(new A(1)), from(new B(1))]
    assert.deepEqual([a.add(b).arrayType, b.add(a).arrayType, a.map('x', { b }).arrayType], [Result, Result, Result])
  }
  await same(from(Int32Array.of(-5)).sub(from(Uint32Array.of(2 ** 32 - 1))), BigInt64Array.of(-4n - 2n ** 32n))
  assert.equal(from(new Uint16Array(1)).sqrt().arrayType, Float32Array)
  await same(from(Int32Array.of(2 ** 30 + 1)).sqrt(), Float64Array.of(Math.sqrt(2 ** 30 + 1)))
})

test('math functions agree with Math', async () => {
  const oracles = {
    ...Object.fromEntries(
      `sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh floor ceil
      trunc pow atan2 hypot`
        .split(/\s+/)
        .map((name) => [name, Math[name]]),
    ),
    fabs: Math.abs,
    rsqrt: (v) => v ** -0.5,
    exp2: (v) => 2 ** v,
    exp10: (v) => 10 ** v,
    round: (v) => ({ 0.5: 1, 2.5: 3 })[v],
    rint: (v) => ({ 0.5: 0, 2.5: 2 })[v],
    erf: (v) => ({ 0.5: 0.5204998778, 2.5: 0.999593048 })[v],
    erfc: (v) => ({ 0.5: 0.4795001222, 2.5: 4.069520174e-4 })[v],
  }
  const x = from(Float32Array.of(0.5, 2.5))
  const names = Object.keys(oracles)
  while (names.length > 0) {
    // Twelve functions share a kernel, as each build takes long.
    const batch = names.splice(0, 12)
    const inputs = x.gather(batch.flatMap(() => [0, 1]))
    const results = batch.map((name) => [name, oracles[name].length > 1 ? inputs[name](1.5) : inputs[name]()])
    const pick = from(Float32Array.from(batch.flatMap((_, index) => [index, index])))
    const expression = `${batch.map((name, index) => `x == ${index} ? ${name} :`).join(' ')} 0`
    const actual = await pick.map(expression, Object.fromEntries(results)).toArray()
    assert.equal(actual.length, 2 * batch.length)
    for (const [index, value] of actual.entries()) {
      const name = batch[index >> 1]
      const expected = oracles[name](index % 2 ? 2.5 : 0.5, 1.5)
      assert.ok(
        Object.is(value, expected) || Math.abs(value - expected) <= 4e-6 * Math.abs(expected),
        `${name}: ${value}`,
      )
    }
  }
})

test('bad arguments name their cause', async () => {
  const [x, ints] = [from(new Float32Array(3)), from(new Uint8Array(3))]
  const foreign = DeviceArray.zeros(contextWith({}), Float32Array, 3)
  const cases = [
    [() => x.add(from(new Float32Array(4))), RangeError, /add: shapes \[3\] and \[4\] do not broadcast/],
    [() => x.map('x + y', { y: from(new Float32Array(4)) }), RangeError, /map: shapes .* do not broadcast/],
    [() => x.add('1'), TypeError, /add needs a DeviceArray or a number, got a string/],
    [() => x.add(new Float32Array(3)), TypeError, /got a Float32Array/],
    [() => x.add(1n), TypeError, /add needs a number, got a bigint/],
    [() => from([1e39]), RangeError, /1e\+39 is too large for Float32Array/],
    [() => x.add(), TypeError, /add takes 1 argument, got 0/],
    [() => ints.mul(0.5), RangeError, /mul needs a whole number from 0 to 255 for Uint8Array elements, got 0.5/],
    [() => ints.add(256), RangeError, /got 256/],
    [() => ints.add(-1), RangeError, /got -1/],
    [() => from(new BigUint64Array(3)).add(from(new Int8Array(3))), TypeError, /no type holds both/],
    [() => from(new BigInt64Array(3)).add(2 ** 53), RangeError, /a bigint beyond 2\^53/],
    [() => x.slice(0.5), RangeError, /slice: start needs a whole number, got 0.5/],
    [() => x.astype(Array), TypeError, /astype needs an element type/],
    [() => x.cumsum({ inclusive: true }), TypeError, /cumsum: unknown option 'inclusive'/],
    [() => x.toSorted((a, b) => b - a), TypeError, /toSorted takes no arguments/],
    [() => from('12'), TypeError, /from: the data needs a typed array, or numbers in arrays, got a string/],
    [() => x.slice(0, 6, 2), TypeError, /slice takes at most 2 arguments/],
    [() => DeviceArray.zeros(context, Float32Array, -1), RangeError, /zeros: the length needs a whole number/],
    [() => DeviceArray.range(context, Uint8Array, 2 ** 31 + 1), RangeError, /at most 2147483648 elements/],
    [() => DeviceArray.wrap(x), TypeError, /wrap needs a CLBuffer/],
    [() => new DeviceArray(3), TypeError, /made by DeviceArray.from/],
  ]
  const onDevices = [
    [() => x.mul(foreign), TypeError, /mul needs arrays of one context/],
    [() => x.gather(foreign), TypeError, /gather needs arrays of one context/],
    [() => DeviceArray.wrap(context.createBuffer(4, { access: 'write-only' })), TypeError, /kernels may read/],
    [() => from(new Float32Array(0)).buffer, RangeError, /no empty buffers/],
  ]
  for (const [act, { name }, message] of [...cases, ...(isOnHost ? [] : onDevices)])
    assert.throws(act, { name, message })
  await assert.rejects(x.dot(2), /dot needs a DeviceArray, got a number/)
  await assert.rejects(x.dot(from(new Float32Array(2))), /dot needs arrays of one length/)
})
