import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Bool, DeviceArray, Half } from 'opencl-napi/array'
import { context, driver, isOnHost, needs, needsDevice } from '../support/index.mjs'
import { check, plainProduct, SUMMED_AS, small } from './products.mjs'
import { DRAW, judged, needsNumpy } from './python.mjs'
import { contextWith, FLOATS, isSimulated, kernelsOf, overwrite, profileOf, SHAPES, same } from './support.mjs'

const profile = profileOf(context)
/** PoCL takes several seconds to build a kernel with barriers, so it gets fewer of them than other drivers. */
const isSlowToBuild = driver === 'pocl' || driver === 'apple'
const needsTiles = needs(!profile.isSerial || profile.hasLargeStack, 'the stack for tiles')

test("only the precision 'tf32' rounds the factors", async () => {
  const a = await DeviceArray.full(context, Float32Array, [32, 32], 1 + 2 ** -12).ready()
  const eye = await DeviceArray.eye(context, Float32Array, 32).ready()
  assert.equal(await a.matmul(eye).at(3, 5), 1 + 2 ** -12)
  assert.equal(await a.matmul(eye, { precision: 'tf32' }).at(3, 5), profile.hasTensorCores ? 1 : 1 + 2 ** -12)
})

for (const { name, context: own } of SHAPES.slice(0, 2)) {
  test(`sizes of 0, 1 and primes: ${name}`, async () => {
    for (const sizes of [
      [0, 3, 2],
      [2, 0, 3],
      [2, 3, 0],
      [1, 1, 1],
      [1, 37, 13],
      [13, 37, 1],
      [3, 5, 7],
      [37, 1, 41],
      [37, 31, 41],
    ]) {
      await check(own, sizes)
    }
    for (const sizes of [
      [1, 37, 13],
      [13, 37, 1],
    ])
      await check(own, sizes, { layout: 3 })
  })
}

const hasTiles = needs(!process.env.FAULT_SMALL, 'groups for tiles')

test('a long depth is cut into pieces when there are too few tiles for the device', hasTiles, async () => {
  const own = contextWith({ computeUnits: 64 })
  const kernels = await kernelsOf(() => check(own, profileOf(own).isSerial ? [13, 1031, 11] : [2, 60_001, 3]), own)
  if (!isOnHost) assert.ok(kernels.includes('reduce'), String(kernels))
})

const JUDGE = `${DRAW}${SUMMED_AS}
def inputs(case, rng):
  return [draw(rng, dtype, shape) for dtype, shape in case]

def judge(case, result, a, b):
  expected = np.matmul(a, b, dtype=summed_as(np.result_type(a, b)))
  if result.shape != expected.shape or result.dtype != expected.dtype:
    return f"{result.dtype} {result.shape}"
  if result.dtype.kind in "iu":
    return bool(np.array_equal(result, expected))
  return error(result, a.astype("c16") @ b.astype("c16")) < 8 * float(np.finfo(result.dtype).eps)
`

test('types, vectors and batches are as in NumPy', needsNumpy, async (t) => {
  const hasDouble = FLOATS.length > 1
  const dtypes = isSlowToBuild ? 'i1 u8 f2 c8' : `i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 c8${hasDouble ? ' f8 c16' : ''}`
  const shapes = [
    [[7], [7]],
    [[7], [2, 7, 3]],
    [[2, 3, 7], [7]],
    [
      [5, 3, 9],
      [9, 11],
    ],
    [
      [11, 9],
      [3, 9, 10],
    ],
    [
      [2, 1, 9, 5],
      [3, 5, 9],
    ],
    [
      [40, 2, 2],
      [40, 2, 2],
    ],
  ]
  const cases = [
    ...dtypes.split(' ').map((dtype) => [
      [dtype, [19, 23]],
      [dtype, [23, 17]],
    ]),
    ...shapes.map((both) => both.map((shape) => ['f4', shape])),
    [
      ['u1', [19, 23]],
      ['i1', [23]],
    ],
    [
      ['f4', [19, 23]],
      ['c8', [23, 17]],
    ],
  ]
  const verdicts = await judged(t, context, JUDGE, cases, (_, a, b) => a.matmul(b))
  for (const [index, verdict] of verdicts.entries()) assert.equal(verdict, true, JSON.stringify(cases[index]))
})

test('clamped bytes are clamped once, at the end', async () => {
  const bytes = (rows) => DeviceArray.from(context, rows, { type: Uint8ClampedArray })
  await same(
    bytes([
      [200, 200],
      [1, 2],
    ]).matmul(bytes([1, 1])),
    Uint8ClampedArray.of(255, 3),
  )
})

test('masks and bytes are summed in 32 bits, and Half as floats', async () => {
  const of = (type, values) => DeviceArray.from(context, values, { type })
  const mask = of(Bool, [new Array(300).fill(true)])
  await same(mask.matmul(mask.T), Int32Array.of(300))
  await same(of(Uint8Array, [[200, 200]]).matmul(of(Uint8Array, [200, 1])), Uint32Array.of(40_200))
  await same(of(Half, [[300, 300]]).matmul(of(Half, [300, -300])), Float32Array.of(0))
  await same(of(Int32Array, [[70_001, 70_000]]).matmul(of(Half, [1, -1])), Float32Array.of(1))
})

test('a long depth loses no products', { skip: isSimulated && 'Oclgrind would take minutes' }, async () => {
  const depth = 300_000
  const tenths = await DeviceArray.full(context, Float32Array, [9, depth], 0.1).ready()
  const ones = await DeviceArray.full(context, Float32Array, [depth, 9], 1).ready()
  await check(context, [2, 5000, 600])
  const sums = await tenths.matmul(ones).toArray()
  assert.equal(sums.length, 9 * 9)
  for (const sum of sums) assert.ok(Math.abs(sum - depth / 10) < 30, String(sum))
})

test('strided factors are read in place, and a bias and an activation run in the same kernel', needsTiles, async () => {
  const own = contextWith({ computeUnits: 1 })
  const [x, w, bias] = [[24, 40], [12, 20], [12]].map((shape, seed) =>
    DeviceArray.from(
      own,
      small(
        shape.reduce((a, b) => a * b),
        seed,
      ),
      { shape },
    ),
  )
  const layer = (product) => product.add(bias).fmax(0).astype(Int16Array)
  const product = () => x.pick([], [null, null, -2]).matmul(w.T)
  let fused
  const kernels = await kernelsOf(async () => (fused = await layer(product()).toArray()), own)
  if (!isOnHost) assert.match(String(kernels), /^(product|slicedProduct|plainProduct)$/)
  const [left, right] = await Promise.all([x.pick([], [null, null, -2]).toArray(), w.T.toArray()])
  const offsets = await bias.toArray()
  assert.deepEqual(
    fused,
    Int16Array.from(plainProduct(left, right, 24, 20, 12), (it, at) => Math.max(it + offsets[at % 12], 0)),
  )
  assert.deepEqual(await layer(await product().ready()).toArray(), fused)
})

test('a product is not computed again for each use, nor changed by a later write to a factor', needsTiles, async () => {
  const data = small(144, 3)
  const a = DeviceArray.from(context, data, { shape: [12, 12] })
  const [product, expected] = [a.matmul(a), plainProduct(data, data, 12, 12, 12)]
  overwrite(a, 0)
  const kernels = await kernelsOf(async () => {
    await same(
      product.add(product.T),
      expected.map((it, at) => it + expected[(at % 12) * 12 + Math.floor(at / 12)]),
    )
    await same(product, expected)
    assert.equal(
      await product.sum(),
      expected.reduce((sum, it) => sum + it),
    )
  })
  if (!isOnHost) assert.equal(kernels.filter((name) => /product/i.test(name)).length, 1)
})

test('a chain of thousands of products needs neither a deep stack nor their memory', async () => {
  const own = contextWith({}, { memoryLimit: 2 ** 18 })
  const turn = await DeviceArray.eye(own, Float32Array, 12).roll(1, { axis: 1 }).ready()
  let power = turn.add(0)
  for (let count = 1; count < (isSimulated ? 24 : 3000); count++) {
    const last = power
    power = last.matmul(turn)
    last.release()
  }
  await same(power, await DeviceArray.eye(own, Float32Array, 12).toArray())
})

test('products and transforms of doubles are refused on a device that has none', needsDevice, () => {
  const own = contextWith({ hasDouble: false })
  const x = DeviceArray.zeros(own, FLOATS.length > 1 ? Float64Array : Int32Array, [2, 2])
  const methods = FLOATS.length > 1 ? ['matmul', 'convolve', 'correlate'] : []
  for (const method of methods) assert.throws(() => x[method](x), { code: 'ERR_CL_UNSUPPORTED' }, method)
  assert.throws(() => x.fft(), { code: 'ERR_CL_UNSUPPORTED' })
})

test('wrong shapes get an error that names both', () => {
  const of = (...shape) => DeviceArray.zeros(context, Float32Array, shape)
  const refuses = (a, b, message) => assert.throws(() => a.matmul(b), { name: 'RangeError', message })
  refuses(of(3, 4), of(5, 2), /shapes \[3, 4\] and \[5, 2\] do not fit: the first has 4 columns, and the second 5 rows/)
  refuses(of(2, 3, 4), of(3, 4, 1), /\[2, 3, 4\] and \[3, 4, 1\].*do not broadcast/)
  refuses(of(), of(1), /\[\] and \[1\]/)
  refuses(of(65_536, 1), of(1, 65_536), /at most 2147483648 elements/)
  assert.throws(() => of(1).matmul(2), { name: 'TypeError', message: /DeviceArray/ })
  assert.throws(() => of(1).matmul(of(1), { precision: 'half' }), { name: 'TypeError', message: /'tf32'/ })
})
