import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { Complex64, Complex128, DeviceArray } from 'opencl-napi/array'
import { context, isOnHost } from '../support/index.mjs'
import { DRAW, judged, needsNumpy } from './python.mjs'
import { FLOATS, SHAPES, same } from './support.mjs'

const hasDouble = FLOATS.length > 1
const pairs = (...numbers) => DeviceArray.from(context, Float32Array.from(numbers), { type: Complex64 })

/** Each formula in NumPy, and here. */
const FORMULAS = {
  '(a * b - a.conj()) / (b + (2 - 3j)) + -a': (a, b) =>
    a
      .mul(b)
      .sub(a.conj())
      .div(b.add({ re: 2, im: -3 }))
      .add(a.neg()),
  'np.exp(a) * np.abs(b) + np.angle(b)': (a, b) => a.exp().mul(b.abs()).add(b.angle()),
  'a.imag + 1j * b.real': (a, b) => DeviceArray.complex(a.imag(), b.real()),
  'a.sum(0) + b.mean(0)': (a, b) => a.sum({ axis: 0 }).add(b.mean({ axis: 0 })),
  'np.pad(np.where(a.real > 0, a, 1j).T, 1, constant_values=2j)': (a) =>
    DeviceArray.where(a.real().gt(0), a, { re: 0, im: 1 }).T.pad(1, { value: { re: 0, im: 2 } }),
  'np.concatenate([a[[3, 0]], b.real])': (a, b) => DeviceArray.concat([a.gather([3, 0], { axis: 0 }), b.real()]),
  'a.T': (a) => a.T,
}

const JUDGE = `${DRAW}
def inputs(case, rng):
  # The second is big-endian, as some files are.
  return [draw(rng, case["dtype"], (20, 16)), draw(rng, ">" + case["dtype"], (20, 16))]

def judge(case, result, a, b):
  expected = eval(case["formula"])
  return result.shape == expected.shape and result.dtype == a.dtype and error(result, expected) < 8 * float(np.finfo(a.dtype).eps)
`

for (const [index, { name, context: own }] of SHAPES.slice(0, 2).entries()) {
  test(`complex arithmetic, views and sums are as in NumPy: ${name}`, needsNumpy, async (t) => {
    const dtype = index === 1 && hasDouble ? 'c16' : 'c8'
    const cases = Object.keys(FORMULAS).map((formula) => ({ formula, dtype }))
    const verdicts = await judged(t, own, JUDGE, cases, ({ formula }, a, b) => FORMULAS[formula](a, b))
    for (const [at, verdict] of verdicts.entries()) assert.equal(verdict, true, cases[at].formula)
  })
}

test('on the host, elements are interleaved or { re, im }', async () => {
  const x = pairs(1, 2, 3, -4)
  const nested = [
    { re: 1, im: 2 },
    { re: 3, im: -4 },
  ]
  assert.deepEqual([x.shape, x.arrayType, await x.toNested(), await x.at(-1)], [[2], Complex64, nested, nested[1]])
  assert.deepEqual(
    [await x.sum(), await x.mean()],
    [
      { re: 4, im: -2 },
      { re: 2, im: -1 },
    ],
  )
  await same(DeviceArray.from(context, nested), Float32Array.of(1, 2, 3, -4))
  await same(DeviceArray.full(context, Complex64, 1, nested[0]), Float32Array.of(1, 2))
  await same(x.eq(nested[1]), Uint8Array.of(0, 1))
  assert.deepEqual(await x.toArray({ into: new Float32Array(5) }), Float32Array.of(1, 2, 3, -4, 0))
  assert.equal(inspect(x), 'DeviceArray<Complex64>(2) [ 1+2i, 3-4i ]')
  if (!isOnHost) assert.deepEqual(await x.buffer.read(), Float32Array.of(1, 2, 3, -4))
  if (hasDouble) assert.equal(DeviceArray.from(context, Float64Array.of(1)).mul(nested[0]).arrayType, Complex128)
  else assert.throws(() => x.astype(Complex128), { code: 'ERR_CL_UNSUPPORTED' })
})

test('division neither overflows nor underflows on the way', async () => {
  const x = pairs(2 ** 100, 2 ** 100, 2 ** -100, 2 ** -99, 0, 2 ** 100)
  assert.deepEqual(
    (await x.div(x).toArray()).map((it) => it + 0),
    Float32Array.of(1, 0, 1, 0, 1, 0),
  )
})

test('what has no meaning for complex numbers is refused, and no imaginary part is dropped', async () => {
  const [x, real, i] = [pairs(1, 2), DeviceArray.from(context, [1]), { re: 0, im: 1 }]
  for (const misuse of [
    () => x.max(),
    () => x.floor(),
    () => x.toSorted(),
    () => x.lt(1),
    () => real.lt(i),
    () => real.fmax(x),
    () => x.map('x'),
    () => real.map('x + y', { y: x }),
    () => x.astype(Float32Array),
    () => real.with(0, x),
    () => real.with(0, i),
    () => real.gather(x),
    () => DeviceArray.complex(x, 1),
    () => DeviceArray.random(context, Complex64, 1),
    () => x.add({ re: 1, im: '2' }),
    () => DeviceArray.from(context, Int8Array.of(1, 2), { type: Complex64 }),
    () => DeviceArray.from(context, [1, i]),
  ]) {
    await assert.rejects(async () => misuse(), TypeError, String(misuse))
  }
  assert.throws(() => pairs(1, 2, 3), { name: 'RangeError', message: /two numbers for each element/ })
  await assert.rejects(x.toArray({ into: new Float32Array(1) }), RangeError)
})
