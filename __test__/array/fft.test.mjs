// SciPy is the oracle. FFT_LENGTHS in the environment adds lengths, such as "16777216 1000003".

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { memoryUsage, scope } from '../../index.js'
import { context, driver, needsDevice } from '../support/index.mjs'
import { DRAW, judged, needsNumpy } from './python.mjs'
import { contextWith, FLOATS, isSimulated, SHAPES } from './support.mjs'

const JUDGE = `${DRAW}
def inputs(case, rng):
  return [draw(rng, case["dtype"], case["shape"])]

def judge(case, result, x):
  axes = np.atleast_1d(case.get("axis", -1)).tolist()
  sizes = [x.shape[axis] for axis in axes[:-1]] + [case["length"]] if "length" in case else None
  transform = lambda it: getattr(scipy.fft, case["method"] + "n")(it, sizes, axes)
  theirs, exact = transform(x), transform(x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble))
  if result.shape != theirs.shape or result.dtype != theirs.dtype:
    return f"{result.dtype} {result.shape}"
  return error(result, exact) / max(error(theirs, exact), float(np.finfo(result.dtype).eps) / 4)
`

/** Checks that each error is within three times SciPy's in the same precision. */
async function check(t, own, cases) {
  const ratios = await judged(t, own, JUDGE, cases, ({ method, axis, length }, x) =>
    x[method](length ? { axis, length } : { axis }),
  )
  t.diagnostic(
    `our error over SciPy's: ${ratios.map((it, index) => `${cases[index].shape} ${it.toFixed?.(2)}`).join('; ')}`,
  )
  for (const [index, ratio] of ratios.entries()) assert.ok(ratio <= 3, `${JSON.stringify(cases[index])}: ${ratio}`)
}

const hasDouble = FLOATS.length > 1
// Each length is a kernel of its own, which takes PoCL seconds to build.
const isThorough = driver === 'intel' || driver === 'nvidia'
const LENGTHS = [1, 2, 15, 67, 263, 1024, 8192]
if (isThorough) LENGTHS.push(3, 16, 17, 31, 122, 251, 255, 1000, 1009, 4095, 4096, 4097, 5120, 30_030, 2 ** 18)
const moreLengths = process.env.FFT_LENGTHS?.split(' ').map(Number) ?? []

for (const [index, { name, context: own }] of SHAPES.slice(0, 2).entries()) {
  test(`transforms of any length are as accurate as SciPy's: ${name}`, needsNumpy, (t) => {
    const lengths = index === 0 ? [...LENGTHS, ...moreLengths] : [15, 1024, ...(isThorough ? [37, 67, 8192] : [])]
    const rows = (length) => (length > 4000 ? 1 : isSimulated ? 3 : 19)
    const cases = lengths.flatMap((length) =>
      ['fft', 'ifft'].map((method) => ({ method, dtype: 'c8', shape: [rows(length), length] })),
    )
    const doubles = cases.filter(
      ({ shape }) => hasDouble && index === 0 && (isThorough || shape[1] === 15 || shape[1] > 8192),
    )
    return check(t, own, [...cases, ...doubles.map((it) => ({ ...it, dtype: 'c16' }))])
  })
}

test('real transforms and several axes are as in SciPy', needsNumpy, (t) =>
  check(t, context, [
    { method: 'fft', dtype: 'c8', shape: [15, 8, 6], axis: [0, 1] },
    { method: 'ifft', dtype: 'c8', shape: [isSimulated ? 600 : 2048, 9], axis: 0 },
    { method: 'rfft', dtype: 'f4', shape: [20, 15] },
    { method: 'rfft', dtype: 'f4', shape: [6, 15], axis: [1, 0] },
    // A prime length is a convolution, of which only the first half is written.
    { method: 'rfft', dtype: 'f4', shape: [3, 263] },
    { method: 'irfft', dtype: 'c8', shape: [20, 5] },
    { method: 'irfft', dtype: 'c8', shape: [20, 5], length: 15 },
    { method: 'irfft', dtype: 'c8', shape: [8, 20], axis: [0, 1], length: 8 },
    { method: 'irfft', dtype: 'c8', shape: [20, 2], length: 1 },
    ...(hasDouble ? [{ method: 'rfft', dtype: 'i4', shape: [20, 15] }] : []),
    ...(isThorough ? [{ method: 'irfft', dtype: 'c8', shape: [38, 5], axis: 0 }] : []),
    ...(isThorough ? [{ method: 'rfft', dtype: 'f4', shape: [5003, 3], axis: 0 }] : []),
  ]),
)

test('the tables of roots go with the pool, and fail no later transform with a user event', needsDevice, async () => {
  const own = contextWith({})
  const before = memoryUsage().bytes
  const spectrum = () =>
    DeviceArray.from(own, Float32Array.of(1, 2, 3, 4))
      .fft()
      .toArray()
  const gate = own.createUserEvent()
  own.queue.barrier({ waitFor: gate })
  const doomed = scope(spectrum)
  gate.fail()
  await assert.rejects(doomed, { status: -14 })
  await own.queue.finish().catch(() => {})
  assert.deepEqual(
    (await scope(spectrum)).map((it) => it + 0),
    Float32Array.of(10, 0, -2, 2, -2, 0, -2, -2),
  )
  DeviceArray.emptyPool(own)
  assert.ok(memoryUsage().bytes <= before)
})

test('a transform of no lines is empty, and bad arguments are refused', async () => {
  const of = (...shape) => DeviceArray.zeros(context, Float32Array, shape)
  assert.deepEqual([of(0, 6).rfft().shape, await of(0, 6).fft().toArray()], [[0, 4], new Float32Array(0)])
  assert.throws(() => of(2, 0).fft(), { name: 'RangeError', message: /needs elements along axis 1.*\[2, 0\]/ })
  assert.throws(() => of().fft(), { name: 'RangeError', message: /axis -1 is out of range/ })
  assert.throws(() => of(2, 2).fft({ axis: [1, -1] }), { name: 'RangeError', message: /twice/ })
  assert.throws(() => of(1).fft().rfft(), { name: 'TypeError', message: /rfft does not take complex/ })
  assert.throws(() => of(1).irfft(), { name: 'RangeError', message: /needs a length/ })
  assert.throws(() => of(3).irfft({ length: 1.5 }), RangeError)
  assert.throws(() => of(3).fft({ length: 4 }), TypeError)
})
