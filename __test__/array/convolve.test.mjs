// SciPy is the oracle.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context, driver, isOnHost, needs } from '../support/index.mjs'
import { SUMMED_AS } from './products.mjs'
import { DRAW, judged, needsNumpy } from './python.mjs'
import { FLOATS, isSimulated, kernelsOf, SHAPES, same } from './support.mjs'

const JUDGE = `${DRAW}${SUMMED_AS}
def inputs(case, rng):
  return [draw(rng, case["dtype"], shape) for shape in case["shapes"]]

def judge(case, result, x, kernel):
  options = dict(case.get("options", {}))
  mode, boundary = options.get("mode", "same"), options.get("boundary", "constant")
  dtype = summed_as(x.dtype)
  wide = dtype if dtype.kind in "iu" else "c16"
  run = lambda it: getattr(scipy.signal, case["method"])(it.astype(wide), kernel.astype(wide), mode, "direct")
  if "boundary" in options or "value" in options:
    # With a margin as wide as the kernel, SciPy's own zeros reach none of the results that are kept.
    more = {"constant_values": options.get("value", 0)} if boundary == "constant" else {}
    padded = np.pad(x, [(size, size) for size in kernel.shape], boundary, **more)
    expected = run(padded)[tuple(slice(size, -size) for size in kernel.shape)]
  else:
    expected = run(x)
  if result.shape != expected.shape or result.dtype != dtype:
    return f"{result.dtype} {result.shape}"
  if x.dtype.kind in "iu":
    return bool(np.array_equal(result, expected))
  return error(result, expected) < 8 * float(np.finfo(x.dtype).eps)
`

async function check(t, own, rows) {
  const cases = rows.map(([method, dtype, a, b, options]) => ({ method, dtype, shapes: [a, b], options }))
  const verdicts = await judged(t, own, JUDGE, cases, ({ method, options }, x, kernel) => x[method](kernel, options))
  for (const [index, verdict] of verdicts.entries()) assert.equal(verdict, true, JSON.stringify(rows[index]))
}

const hasDouble = FLOATS.length > 1
// PoCL takes seconds to build each kernel, so it gets fewer of them than other drivers.
const isThorough = driver !== 'pocl' && driver !== 'apple'

for (const [index, { name, context: own }] of SHAPES.slice(0, 2).entries()) {
  test(`modes, even kernels and the edges of tiles are as in SciPy: ${name}`, needsNumpy, (t) => {
    const modes = ['same', 'full', 'valid'].flatMap((mode) =>
      ['convolve', 'correlate'].map((method) => [method, 'f4', [9, 7], [4, 2], { mode }]),
    )
    const tiles = [-1, 0, 1].flatMap((offset) => [
      ['correlate', 'i4', [60 + offset, 64 + offset], [2, 3]],
      ['correlate', 'i4', [3840 + offset], [3]],
    ])
    const others = [
      ['convolve', 'f4', [1], [1]],
      ['convolve', 'f4', [3], [8]],
      ['correlate', 'f4', [3], [8], { mode: 'valid' }],
      ['convolve', 'f4', [5, 7, 3], [2, 3, 2], { mode: 'full' }],
      ['convolve', 'f4', [7, 5, 4], [3, 3, 1]],
      ['convolve', 'f4', [1, 53], [1, 17]],
      ['convolve', 'i4', [5, 7], [17, 5]],
    ]
    return check(t, own, isThorough ? [...modes, ...tiles, ...others] : index === 0 ? [...modes, others[2]] : tiles)
  })
}

test('boundaries and types are as in SciPy', needsNumpy, (t) => {
  const boundaries = isThorough ? ['edge', 'reflect', 'symmetric', 'wrap'] : ['reflect']
  const dtypes = isThorough ? `i1 u1 i2 u2 u4 i8 u8 f2 c8${hasDouble ? ' f8 c16' : ''}` : 'u1'
  return check(t, context, [
    ...boundaries.flatMap((boundary) =>
      ['same', 'full'].map((mode) => ['convolve', 'f4', [5, 3], [2, 7], { mode, boundary }]),
    ),
    ['correlate', 'f4', [9, 7], [4, 2], { value: 2.5 }],
    ...dtypes.split(' ').map((dtype) => ['correlate', dtype, [13], [4]]),
  ])
})

const needsSpeed = { skip: isSimulated ? 'Oclgrind would take minutes for a kernel this large' : needsNumpy.skip }

test('a large kernel goes by way of the FFT', needsSpeed, async (t) => {
  const rows = [['convolve', 'f4', [6000], [2000]]]
  if (isThorough)
    rows.push(
      ['correlate', 'c8', [70, 60, 2], [40, 50, 1], { mode: 'full' }],
      ['convolve', 'f4', [90, 80], [40, 41], { boundary: 'wrap' }],
    )
  const kernels = await kernelsOf(() => check(t, context, rows))
  if (!isOnHost)
    assert.ok(kernels.includes('fft') && !kernels.includes('correlate') && !kernels.includes('reduce'), String(kernels))
})

test('integers are exact by way of the FFT too', hasDouble ? needsSpeed : needs(false, 'doubles'), async (t) => {
  const rows = (isThorough ? ['u1', 'i4', 'i8'] : ['i2']).map((dtype) => ['convolve', dtype, [16_000], [16_000]])
  const kernels = await kernelsOf(() => check(t, context, rows))
  if (!isOnHost)
    assert.ok(kernels.includes('fft') && !kernels.includes('correlate') && !kernels.includes('reduce'), String(kernels))
})

test('an infinite element spoils only the results that it is part of', async () => {
  const x = DeviceArray.from(context, new Float32Array(40).with(20, Infinity))
  const expected = new Float32Array(40).fill(Infinity, 12, 29)
  await same(x.convolve(DeviceArray.from(context, new Float32Array(17).fill(1))), expected)
})

test('an empty array gives an empty one, and wrong shapes an error that names both', async () => {
  const of = (...shape) => DeviceArray.zeros(context, Float32Array, shape)
  await same(of(0, 3).convolve(of(2, 2)), new Float32Array(0))
  const refuses = (a, b, options, message) =>
    assert.throws(() => a.correlate(b, options), { name: 'RangeError', message })
  refuses(of(3, 4), of(2), {}, /correlate: shapes \[3, 4\] and \[2\].*same number of axes/)
  refuses(of(3, 4), of(4, 3), { mode: 'valid' }, /\[3, 4\] and \[4, 3\].*at least as large/)
  refuses(of(3), of(0), {}, /\[3\] and \[0\].*kernel is empty/)
  refuses(of(1, 1, 1, 1), of(1, 1, 1, 1), {}, /1 to 3 axes/)
  for (const options of [{ mode: 'toString' }, { boundary: 'mirror' }, { boundary: 'edge', value: 1 }, { origin: 1 }]) {
    assert.throws(() => of(3).convolve(of(1), options), TypeError)
  }
})
