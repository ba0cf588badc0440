// The rest of the Python array API standard, by the names in docs/numpy.md. Other files test these functions' kernels
// on devices, so nearly all rows here are for the host, and check the meaning of each function against NumPy's.

import { DeviceArray as D } from 'opencl-napi/array'
import { context } from '../support/index.mjs'
import { FLOATS, INTEGERS, REALS, testTwins } from './twins.mjs'

const PAIRS = [[19, 1], [19]]
const WIDE_FLOATS = ['f4', 'f8']
const indices = () => 'u4'

/** Rows for methods that are named like their twins, or as `ours:twin`. */
const rowsOf = (names, row) =>
  names.split(' ').map((pair) => {
    const [ours, twin = ours] = pair.split(':')
    return row(ours, twin)
  })
const unary = (names, options) => rowsOf(names, (ours, twin) => [(a) => a[ours](), `np.${twin}(a)`, [[19]], options])
const binary = (names, options) =>
  rowsOf(names, (ours, twin) => [(a, b) => a[ours](b), `np.${twin}(a, b)`, PAIRS, options])
const alongRows = (names, options) =>
  rowsOf(names, (ours, twin) => [(a) => a[ours]({ axis: 1 }), `np.${twin}(a, axis=1)`, [[3, 7, 2]], options])

testTwins('element-wise functions of the standard', { types: REALS, fill: 'edges', isExtra: true }, [
  ...unary('abs', { isExtra: false }),
  ...unary('neg:negative sign isNaN:isnan isFinite:isfinite not:logical_not real imag conj'),
  ...unary('floor ceil trunc rint:round', { types: FLOATS, hasSigns: true }),
  ...unary('sqrt exp expm1 log log1p log2 log10', { types: FLOATS, ulps: 8 }),
  ...unary('sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh', { types: FLOATS, ulps: 8 }),
  ...unary('bitNot:bitwise_invert', { types: INTEGERS }),
  ...binary('add sub:subtract mul:multiply and:logical_and or:logical_or'),
  ...binary('eq:equal ne:not_equal lt:less le:less_equal gt:greater ge:greater_equal'),
  ...binary('floorDiv:floor_divide', { types: [...WIDE_FLOATS, ...INTEGERS] }),
  ...binary('div:divide pow atan2 hypot', { types: FLOATS, ulps: 16 }),
  ...binary('bitAnd:bitwise_and bitOr:bitwise_or bitXor:bitwise_xor', { types: INTEGERS }),
  ...binary('shiftLeft:bitwise_left_shift shiftRight:bitwise_right_shift', { types: INTEGERS }),
  [(a, b) => a.clamp(b, 7), 'np.clip(a, b, 7)', PAIRS],
  [(a, b) => D.where(a.lt(b), a, b), 'np.where(a < b, a, b)', PAIRS],
])

testTwins('the other functions of the standard', { types: REALS, fill: 'small', isExtra: true }, [
  ...alongRows('max', { isExtra: false }),
  ...alongRows('min any all sum toSorted:sort'),
  ...alongRows('prod mean variance:var std', { types: FLOATS, ulps: 4 }),
  ...alongRows('argMin:argmin argMax:argmax', { gives: indices }),
  ...alongRows('cumsum:cumulative_sum', { types: FLOATS }),
  ...alongRows('fft:fft.fft ifft:fft.ifft rfft:fft.rfft irfft:fft.irfft', { types: WIDE_FLOATS, ulps: 8, isSum: true }),
  ...rowsOf('fft ifft rfft irfft', (name) => [
    (a) => a[name]({ axis: [0, 1] }),
    `np.fft.${name}n(a, axes=[0, 1])`,
    [[4, 5]],
    { types: WIDE_FLOATS, ulps: 8, isSum: true },
  ]),
  [(a) => a.argSort({ axis: 0 }), 'np.argsort(a, 0, stable=True)', [[9, 2]], { gives: indices }],
  [(a, b) => a.toSorted().searchSorted(b), 'np.searchsorted(np.sort(a), b)', [[9], [5]], { gives: indices }],
  [(a) => a.nonzero(), 'np.nonzero(a)[0]', [[30]], { gives: indices }],
  [async (a) => (await a.unique()).values, 'np.unique(a)', [[30]]],
  [async (a) => (await a.unique()).counts, 'np.unique(a, return_counts=True)[1]', [[30]], { gives: indices }],
  [
    (a, b) => a.matmul(b),
    'a @ b',
    [
      [2, 3, 4],
      [4, 5],
    ],
    { types: FLOATS },
  ],
  [(a, b) => a.dot(b, { axis: -1 }), 'np.vecdot(a, b)', [[3, 4], [4]], { types: FLOATS }],
  [(a) => a.gather([2, 0], { axis: 1 }), 'np.take(a, [2, 0], 1)', [[2, 3]]],
  [
    (a) => a.transpose([1, 2, 0]).flip(1).reshape([-1, 2]),
    'np.flip(np.permute_dims(a, [1, 2, 0]), 1).reshape(-1, 2)',
    [[2, 3, 4]],
  ],
  [
    (a) => a.squeeze(1).expandDims(0).broadcastTo([3, 2]),
    'np.broadcast_to(np.expand_dims(np.squeeze(a, 1), 0), (3, 2))',
    [[2, 1]],
  ],
  [(a, b) => D.concat([a, b]).roll(2), 'np.roll(np.concat([a, b]), 2)', [[2], [3]]],
  [(a) => a.astype(Float32Array), 'np.astype(a, "f4")', [[5]]],
  [(a) => D.eye(context, a.arrayType, [2, 3]), 'np.eye(2, 3, dtype=a.dtype)', [[]]],
  [(a) => D.linspace(context, a.arrayType, 1, 9, 4), 'np.linspace(1, 9, 4, dtype=a.dtype)', [[]]],
  [(a) => D.full(context, a.arrayType, 2, 9), 'np.full(2, 9, a.dtype)', [[]]],
  [(a) => D.zeros(context, a.arrayType, 2), 'np.zeros(2, a.dtype)', [[]]],
])
