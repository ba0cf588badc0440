// The functions that are built from the primitive operations, each against its twin in NumPy, SciPy or Pillow.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray as D } from 'opencl-napi/array'
import { context } from '../support/index.mjs'
import { COMPLEXES, EVERY_TYPE, FLOATS, INTEGERS, REALS, testTwins } from './twins.mjs'

const isExtra = true
const WIDE_FLOATS = ['f4', 'f8']
/** Inputs that broadcast to every pair of a type's edges. */
const PAIRS = [[19, 1], [19]]
const real = (type) => ({ i1: 'f4', u1: 'f4', c8: 'c8', c16: 'c16' })[type] ?? (type[0] === 'f' ? type : 'f8')
const mean = (type) => ({ c8: 'f4', c16: 'f8' })[type] ?? (type[0] === 'f' ? type : 'f8')
const summed = (type) => ({ i1: 'i4', u1: 'u4' })[type] ?? type
const indices = () => 'u4'
/** An awaited result as an array, so that it can be judged like the others. */
const doubles = async (result) => D.from(context, await result, { type: Float64Array })

testTwins('arrays are made as NumPy makes them', { types: ['f4'] }, [
  [(a) => D.ones(context, a.arrayType, [2, 3]), 'np.ones((2, 3), a.dtype)', [[]], { types: EVERY_TYPE }],
  [(a) => [a].map(D.zerosLike)[0], 'np.zeros_like(a)', [[2, 3]], { types: EVERY_TYPE, isExtra }],
  [D.onesLike, 'np.ones_like(a)', [[0, 3]], { types: EVERY_TYPE, isExtra }],
  [(a) => D.fullLike(a, 7), 'np.full_like(a, 7)', [[4]], { types: REALS, isExtra }],
  [(a) => D.arange(context, a.arrayType, 100, 3, -7), 'np.arange(100, 3, -7).astype(a.dtype)', [[]], { types: REALS }],
  [(a) => D.arange(context, a.arrayType, 5), 'np.arange(5, dtype=a.dtype)', [[]], { types: REALS, isExtra }],
  [(a) => D.arange(context, a.arrayType, 5, 5), 'np.arange(5, 5, dtype=a.dtype)', [[]]],
  [
    (a) => D.arange(context, a.arrayType, -1, 1, 0.3),
    '(-1 + np.arange(7) * .3).astype(a.dtype)',
    [[]],
    { types: FLOATS },
  ],
  [
    () => D.arange(context, BigUint64Array, 2n ** 64n - 9n, 2n ** 64n, 4),
    '2**64 - np.array([9, 5, 1], object)',
    [],
    { gives: () => 'u8', isExtra },
  ],
  [
    () => D.arange(context, Int32Array, -(2 ** 31), 2 ** 31, 2 ** 32 - 1),
    'np.array([-2**31, 2**31 - 1], "i4")',
    [],
    { isExtra },
  ],
  [(...all) => D.stack(D.meshgrid(all)), 'np.stack(np.meshgrid(a, b, c))', [[2], [3], [4]]],
  [
    (...all) => D.stack(D.meshgrid(all, { indexing: 'ij' })),
    'np.stack(np.meshgrid(a, b, indexing="ij"))',
    [[2], [3]],
    { isExtra },
  ],
  [() => D.fftFreq(context, 7, { spacing: 0.1 }), 'np.fft.fftfreq(7, .1)', [], { gives: real, ulps: 4 }],
  [() => D.fftFreq(context, 8), 'np.fft.fftfreq(8)', [], { gives: real, ulps: 4 }],
  [() => D.rfftFreq(context, 8, { type: Float64Array }), 'np.fft.rfftfreq(8)', [], { isExtra }],
])

testTwins('element-wise functions agree with NumPy on the edges of each type', { types: REALS, fill: 'edges' }, [
  [(a, b) => a.maximum(b), 'np.maximum(a, b)', PAIRS],
  [(a, b) => a.minimum(b), 'np.minimum(a, b)', PAIRS, { types: [...INTEGERS, ...FLOATS] }],
  [(a) => a.maximum(-Infinity).minimum(5), 'np.minimum(a, 5)', [[19]], { isExtra }],
  [(a, b) => a.mod(b), 'np.mod(a, b)', PAIRS, { types: INTEGERS }],
  [(a, b) => a.mod(b), 'np.mod(a, b)', [[19, 1], [23]], { types: FLOATS, fill: 'small', hasSigns: true }],
  [(a, b) => a.mod(b), 'np.mod(a, b)', PAIRS, { types: FLOATS, hasSigns: true, isExtra }],
  [(a) => a.square(), 'np.square(a)', [[19]], { isExtra }],
  [(a) => a.reciprocal(), '1 / a', [[19]], { gives: real, ulps: 3 }],
  [(a, b) => a.copySign(b), 'np.copysign(a, b)', PAIRS, { types: FLOATS, hasSigns: true }],
  [(a) => a.copySign(-0), 'np.copysign(a, -0.)', [[19]], { gives: real, hasSigns: true, isExtra }],
  [(a) => D.stack([a.signBit(), a.isInf()]), 'np.stack([np.signbit(a), np.isinf(a)])', [[19]]],
  [(a, b) => a.xor(b), 'np.logical_xor(a, b)', PAIRS],
  [(a, b) => a.logAddExp(b), 'np.logaddexp(a, b)', PAIRS, { types: FLOATS, ulps: 16 }],
  [(a) => a.sigmoid(), 'scipy.special.expit(a.astype("f8"))', [[19]], { gives: real, ulps: 8 }],
  [(a, b) => a.isClose(b, { rtol: 0.5, atol: 0.25 }), 'np.isclose(a.astype("f8"), b.astype("f8"), .5, .25)', PAIRS],
  [
    (a, b) => a.isClose(b, { equalNaN: true }),
    'np.isclose(a, b, equal_nan=True)',
    PAIRS,
    { types: WIDE_FLOATS, isExtra },
  ],
  [(a, b) => a.isIn(b), 'np.isin(a, b)', [[3, 7], [5]]],
  [(a, b) => a.isIn(b), 'np.isin(a, b)', [[3, 7], [0]]],
  [(a) => a.isIn([2, 0.5, -0, 300]), 'np.isin(a, [2, .5, 0, 300])', [[19]], { isExtra }],
  // A device may take the numbers below 2^-126 for 0, so only the host gets those.
  [
    (a, b) => a.nextAfter(b),
    'np.where(a == b, b, np.nextafter(a, b))',
    PAIRS,
    { types: FLOATS, hasSigns: true, isExtra },
  ],
  [(a, b) => a.nextAfter(b), 'np.nextafter(a, b)', [[999], [999]], { types: FLOATS, fill: null }],
  [(a, b) => a.nextAfter(b), 'np.nextafter(a, b)', [[50_000], [50_000]], { types: FLOATS, fill: 'bits', isExtra }],
])

testTwins('interp joins the points of a table', { types: FLOATS, ulps: 8, isSum: true }, [
  [
    (x, xs, ys) => x.interp(xs, ys),
    'np.interp(a, np.sort(b), c[np.argsort(b)])',
    [[9, 11], [13], [13]],
    { gives: real },
  ],
  [
    (x) => x.interp([0, 1, 2], [5, 3, 9]),
    'np.interp(a, [0, 1, 2], [5, 3, 9])',
    [[19]],
    { types: REALS, gives: real, fill: 'edges', isExtra },
  ],
  [(x) => x.interp([1], [4]), 'np.interp(a, [1], [4])', [[9]], { gives: real, isExtra }],
])

const huge = (z) => z.mul(z.arrayType.name === 'Complex64' ? 2 ** 125 : 2 ** 1021)
const HUGE = '(a * 2. ** (125 if case_type == "c8" else 1021))'

testTwins('complex arrays have roots, logarithms, powers and sums', { types: COMPLEXES, ulps: 16 }, [
  [(z) => z.sqrt(), 'np.sqrt(a)', [[99]]],
  [(z) => z.sqrt(), 'np.sqrt(a)', [[99]], { fill: 'small' }],
  [(z) => huge(z).sqrt(), `np.sqrt(${HUGE})`, [[99]], { isExtra }],
  [(z) => z.log(), 'np.log(a)', [[99]]],
  [(z) => z.log(), 'np.log(a)', [[99]], { fill: 'small' }],
  [(z) => huge(z).log(), `np.log(${HUGE})`, [[99]], { isExtra }],
  [(z) => D.stack([z.sin(), z.cos()]), 'np.stack([np.sin(a), np.cos(a)])', [[99]]],
  [(z, w) => z.pow(w), 'a ** b', [[99], [99]], { ulps: 100 }],
  [(z, w) => z.pow(w.abs()), 'a ** abs(b)', [[99], [99]], { fill: 'small', ulps: 100, isExtra }],
  [(z) => z.pow(-3), 'a ** -3', [[99]], { isExtra }],
  [(z) => z.pow(5), 'a ** 5', [[99]], { fill: 'small', ulps: 0, isExtra }],
  [(z) => z.abs().pow({ re: 0, im: 1 }), 'abs(a) ** 1j', [[99]], { isExtra }],
  [(z) => z.reciprocal(), '1 / a', [[99]], { isExtra }],
  [(z, w) => z.isClose(w, { atol: 1 }), 'np.isclose(a, b, atol=1)', [[99], [99]], { ulps: 0, isExtra }],
  [(z, w) => z.dot(w, { axis: 1 }), 'np.vecdot(a, b)', [[3, 50], [50]]],
  [(z) => z.cumsum({ axis: 1 }), 'np.cumsum(a, 1)', [[3, 50]], { isExtra }],
  [(z) => z.std({ axis: 1, ddof: 1 }), 'np.std(a, 1, ddof=1)', [[3, 50]]],
  [(z) => z.norm({ axis: 0 }), 'np.linalg.norm(a, axis=0)', [[50, 3]], { isExtra }],
  [(z) => z.mean({ axis: 1, skipNaN: true }), 'np.nanmean(a, 1)', [[3, 50]], { fill: 'holes', isExtra }],
  [(z) => z.variance({ axis: 1, skipNaN: true }), 'np.nanvar(a, 1)', [[3, 50]], { fill: 'holes', isExtra }],
])

testTwins('axes are moved, split, repeated and slid along', { types: EVERY_TYPE }, [
  [(a) => a.mT, 'a.mT', [[2, 3, 4]], { isExtra }],
  [(a) => a.swapAxes(0, -1), 'a.swapaxes(0, -1)', [[2, 3, 4]], { isExtra }],
  [(a) => a.moveAxis([0, 1], [-1, 0]), 'np.moveaxis(a, [0, 1], [-1, 0])', [[2, 3, 4, 5]]],
  [(a) => D.stack(a.split(3, { axis: 1 })), 'np.stack(np.split(a, 3, 1))', [[2, 6]], { isExtra }],
  [
    (a) => D.concat(a.split([2, -1, 9]).reverse()),
    'np.concatenate(np.split(a, [2, -1, 9])[::-1])',
    [[6, 2]],
    { isExtra },
  ],
  [(a) => D.stack(a.unstack({ axis: -1 })), 'np.moveaxis(a, -1, 0)', [[2, 3]], { isExtra }],
  [(a) => a.tile([2, 1, 3]), 'np.tile(a, [2, 1, 3])', [[3, 4]]],
  [(a) => a.tile(0), 'np.tile(a, 0)', [[3, 4]]],
  [(a) => a.repeat(3, { axis: 1 }), 'a.repeat(3, 1)', [[2, 3, 4]]],
  [(a) => a.repeat(2), 'a.repeat(2)', [[2, 3]], { isExtra }],
  [(a) => a.repeat([2, 0, 3], { axis: 0 }), 'a.repeat([2, 0, 3], 0)', [[3, 2]], { isExtra }],
  [(a) => a.diagonal({ offset: 1 }), 'a.diagonal(1, -2, -1)', [[2, 3, 5]]],
  [(a) => a.diagonal({ offset: -2, axis: [2, 0] }), 'a.diagonal(-2, 2, 0)', [[2, 3, 5]], { isExtra }],
  [(a) => a.diagonal({ offset: 9 }), 'a.diagonal(9)', [[3, 5]]],
  [(a) => D.diag(a, { offset: -2 }), 'np.diag(a, -2)', [[3]]],
  [(a) => D.diag(a, { offset: 1 }), 'np.diag(a, 1)', [[0]], { isExtra }],
  [(a) => a.tril({ offset: -1 }), 'np.tril(a, -1)', [[2, 4, 5]], { fill: 'holes' }],
  [(a) => a.triu({ offset: -(2 ** 40) }), 'a', [[4, 5]], { isExtra }],
  [(a) => a.triu({ offset: 2 }), 'np.triu(a, 2)', [[4, 5]], { isExtra }],
  [(a) => a.fftShift(), 'np.fft.fftshift(a)', [[4, 5]]],
  [(a) => a.ifftShift({ axis: 1 }), 'np.fft.ifftshift(a, 1)', [[4, 5]], { isExtra }],
  [
    (a) => a.windows([2, 3], { axis: [2, 0], step: [3, 2] }),
    'sliding_window_view(a, (2, 3), (2, 0))[::2, :, ::3]',
    [[8, 2, 9]],
  ],
  // These windows have as many elements as the array, but not the same ones.
  [
    (a) => a.add(a).windows(3, { step: 2 }).sum({ axis: 1 }),
    'sliding_window_view(a + a, 3)[::2].sum(1)',
    [[6]],
    { types: ['i4'], fill: 'small' },
  ],
])

testTwins('lines along an axis are indexed, scanned and reduced', { types: REALS }, [
  [(a) => a.takeAlong(a.argSort({ axis: 1 }), { axis: 1 }), 'np.sort(a, 1)', [[3, 5, 2]]],
  [
    (a) => a.takeAlong(D.from(context, [[2, 0]], { type: Int8Array })),
    'a[:, [2, 0]]',
    [[4, 3]],
    { types: EVERY_TYPE, isExtra },
  ],
  [(a) => a.scatter(a.argMax({ axis: 0, keepDims: true }), 0, { axis: 0 }), 'np.where(a == a.max(0), 0, a)', [[5, 3]]],
  [(a) => a.diff({ n: 3, axis: 0 }), 'np.diff(a, 3, 0)', [[7, 2]]],
  [(a) => a.diff({ n: 9 }), 'np.diff(a, 9)', [[7, 2]], { isExtra }],
  [(a) => a.cumprod({ axis: 1 }), 'np.cumprod(a, 1)', [[3, 9]], { types: ['f4', 'f8', ...INTEGERS] }],
  [
    (a) => a.countNonzero({ axis: 0 }),
    'np.count_nonzero(a, 0)',
    [[9, 4]],
    { fill: 'small', gives: indices, types: EVERY_TYPE },
  ],
  [(a) => a.trace({ axis: [0, 2], offset: 1 }), 'np.trace(a, 1, 0, 2)', [[4, 2, 4]], { fill: 'small', isExtra }],
  [(a) => doubles(a.trace()), 'float(np.trace(a))', [[4, 4]], { fill: 'small', types: FLOATS, isExtra }],
  [
    async (a) => (await a.unique({ inverse: true })).inverse,
    'np.unique(a, return_inverse=True)[1]',
    [[4, 11]],
    { fill: 'edges', gives: indices },
  ],
  [
    async (a) => (await a.unique({ index: true })).indices,
    'np.unique(a, return_index=True)[1]',
    [[4, 11]],
    { fill: 'small', gives: indices, isExtra },
  ],
])

testTwins('norms, softmax and quantiles neither overflow nor lose digits', { types: REALS, gives: mean, ulps: 16 }, [
  [(a) => a.norm({ axis: 1 }), 'np.linalg.norm(a.astype("f8"), axis=1)', [[3, 301]]],
  [
    (a, b) => D.stack([a.broadcastTo([19, 19]), b.broadcastTo([19, 19])]).norm({ axis: 0 }),
    'np.where(np.isnan(a) | np.isnan(b), np.nan, np.hypot(a, b))',
    PAIRS,
    { fill: 'edges', types: FLOATS, isExtra },
  ],
  ...[0, 1, 3, -1, 0.5, Infinity, -Infinity].map((order) => [
    (a) => a.norm({ axis: 0, order }),
    `np.linalg.norm(a.astype("f8"), float("${order}"), 0)`,
    [[9, 30]],
    { fill: 'small', isExtra: order !== 3 },
  ]),
  [(a) => a.norm({ axis: 0 }), 'np.zeros(2)', [[0, 2]], { isExtra }],
  [
    (a) => a.mul(16).softmax({ axis: -1 }),
    'scipy.special.softmax(a * 16, -1)',
    [[3, 301]],
    { types: FLOATS, ulps: 100 },
  ],
  [(a) => a.softmax(), 'scipy.special.softmax(a.astype("f8"))', [[3, 4]], { gives: real, fill: 'small', isExtra }],
  [(a) => a.mul(1024).logSumExp({ axis: 0 }), 'scipy.special.logsumexp(a * 1024, 0)', [[301, 3]], { types: FLOATS }],
  [(a) => a.logSumExp({ axis: 1 }), 'a[:, 0]', [[19, 1]], { types: FLOATS, fill: 'edges', isExtra }],
  [(a) => a.logSumExp({ axis: 0 }), 'np.full(2, -np.inf)', [[0, 2]], { types: FLOATS, isExtra }],
  [
    (a) => a.quantile([0, 0.3, 0.5, 1], { axis: 1, keepDims: true }),
    'np.quantile(a.astype("f8"), [0, .3, .5, 1], 1, keepdims=True)',
    [[3, 12, 2]],
  ],
  [
    (a) => a.quantile([0.3, 0.9], { axis: 0 }),
    'np.quantile(a, [.3, .9], 0)',
    [[2, 12]],
    { types: FLOATS, fill: 'holes', isExtra },
  ],
  [
    (a) => doubles(a.quantile([0.25, 0.75])),
    'np.quantile(a.astype("f8"), [.25, .75])',
    [[4, 5]],
    { gives: () => 'f8', isExtra },
  ],
])

const skipping = { axis: 1, skipNaN: true }

testTwins('skipNaN gives what the nan functions give', { types: FLOATS, fill: 'holes', ulps: 4, isSum: true }, [
  ...Object.entries({
    sum: 'sum',
    prod: 'prod',
    mean: 'mean',
    min: 'min',
    max: 'max',
    variance: 'var',
    median: 'median',
  }).flatMap(([ours, twin]) => [
    [(a) => a[ours](skipping), `np.nan${twin}(a, 1)`, [[4, 9]], { isExtra: ['sum', 'prod', 'min'].includes(ours) }],
    [
      async (a) => (await doubles(a[ours]({ skipNaN: true }))).astype(a.arrayType),
      `np.nan${twin}(a)`,
      [[3, 4]],
      { isExtra },
    ],
  ]),
  [
    (a) => a.std({ ...skipping, ddof: 2, keepDims: true }),
    'np.nanstd(a, 1, ddof=2, keepdims=True)',
    [[20, 4]],
    { isExtra },
  ],
  [(a) => a.quantile([0.1, 0.8], skipping), 'np.nanquantile(a, [.1, .8], 1)', [[4, 9]], { gives: real, isExtra }],
  [(a) => a.cumsum(skipping), 'np.nancumsum(a, 1)', [[4, 9]], { isExtra }],
  [(a) => a.cumprod(skipping), 'np.nancumprod(a, 1)', [[4, 9]], { isExtra }],
  [(a) => a.argMin({ axis: 0, skipNaN: true }), 'np.nanargmin(a, 0)', [[20, 4]], { gives: indices, ulps: 0 }],
  [(a) => a.argMax({ axis: 0, skipNaN: true }), 'np.nanargmax(a, 0)', [[20, 4]], { gives: indices, ulps: 0, isExtra }],
  [(a) => a.mean(skipping), 'np.nanmean(a, 1)', [[4, 9]], { types: ['i4'], isExtra }],
])

const einsum = (subscripts, shapes, options) => [
  (...arrays) => D.einsum(subscripts, ...arrays),
  `np.einsum("${subscripts}", *[it.astype(np.result_type(it, "i4")) for it in [${[...'abcd'.slice(0, shapes.length)]}]])`,
  shapes,
  options,
]

testTwins(
  'einsum and its kin sum products',
  { types: ['f4', 'i4', 'i1', 'u1', 'f2', 'c8'], fill: 'small', gives: summed },
  [
    einsum('bij,bjk->bik', [
      [2, 13, 4],
      [2, 4, 15],
    ]),
    einsum('ij,jk,kl,l', [[2, 3], [3, 4], [4, 5], [5]], { isExtra }),
    einsum('ii', [[4, 4]], { isExtra }),
    einsum('iji->ji', [[3, 2, 3]], { isExtra }),
    einsum('Ba', [[3, 2]], { isExtra }),
    einsum(
      '...ij, ...j -> i...',
      [
        [2, 1, 3, 4],
        [5, 4],
      ],
      { isExtra },
    ),
    einsum('i,j,->ji', [[2], [3], []], { isExtra }),
    einsum(
      'ij,ij->i',
      [
        [3, 1],
        [3, 4],
      ],
      { isExtra },
    ),
    einsum(
      'ij,jk->ik',
      [
        [3, 0],
        [0, 4],
      ],
      { isExtra },
    ),
    [
      (x, w) => D.einsum('nchwyx,ocyx->nohw', x.windows(3, { axis: [2, 3] }), w),
      'np.einsum("nchwyx,ocyx->nohw", sliding_window_view(a, (3, 3), (2, 3)), b)',
      [
        [2, 3, 7, 8],
        [5, 3, 3, 3],
      ],
      { types: ['f4', 'i4'] },
    ],
    [
      (a, b) => a.tensordot(b),
      'np.tensordot(a.astype("c16"), b).real',
      [
        [2, 3, 4],
        [3, 4, 5],
      ],
      { types: ['f4', 'i1'], isExtra },
    ],
    [
      (a, b) =>
        a.tensordot(b, {
          axes: [
            [2, 0],
            [0, 1],
          ],
        }),
      'np.tensordot(a, b, [[2, 0], [0, 1]])',
      [
        [2, 3, 4],
        [4, 2, 5],
      ],
      { isExtra },
    ],
    [(a, b) => a.tensordot(b, { axes: 0 }), 'np.tensordot(a, b, 0)', [[2], [3, 2]], { isExtra }],
    [(a, b) => a.outer(b), 'np.outer(a, b)', [[2, 2], [3]], { gives: undefined, isExtra }],
    [(a, b) => a.cross(b), 'np.cross(a, b)', [[4, 3], [3]], { gives: undefined }],
    [
      (a, b) => a.cross(b, { axis: 0 }),
      'np.cross(a, b, axis=0)',
      [
        [3, 2],
        [3, 2],
      ],
      { gives: undefined, isExtra },
    ],
  ],
)

testTwins(
  'cov and corrcoef have a variable in each column',
  { types: ['f4', 'f2', 'u1', 'c8'], gives: real, ulps: 16, isSum: true },
  [
    [(a) => a.cov(), 'np.cov(a, rowvar=False)', [[40, 3]]],
    [(a) => a.cov({ ddof: 0 }), 'np.cov(a, ddof=0)', [[40]], { isExtra }],
    [(a) => a.add(2 ** 22).cov(), 'np.cov(a, rowvar=False)', [[41, 3]], { types: ['f4'], fill: 'small', isExtra }],
    [(a) => a.corrcoef(), 'np.corrcoef(a, rowvar=False)', [[40, 3]], { isExtra }],
    [(a) => a.mul(2 ** 100).corrcoef(), 'np.corrcoef(a, rowvar=False)', [[40, 3]], { types: ['f4'], isExtra }],
  ],
)

const direct = (name, kernel, mode) =>
  `scipy.signal.${name}(a.astype(np.result_type(a, "i4")), ${kernel}, "${mode}", "direct")`

testTwins('a kernel spans the axes that it is given', { types: ['f4', 'u1', 'c8'], fill: 'small', gives: summed }, [
  [
    (a, b) => a.convolve(b, { axis: [0, 1] }),
    direct('convolve', 'b[:, :, None]', 'same'),
    [
      [9, 11, 3],
      [3, 4],
    ],
  ],
  // The kernel is wider than one tile of interleaved channels serves.
  [
    (a, b) => a.correlate(b, { axis: [0, 1], mode: 'full' }),
    direct('correlate', 'b[:, :, None]', 'full'),
    [
      [3, 50, 4],
      [2, 9],
    ],
  ],
  [
    (a, b) => a.correlate(b, { axis: [3, 1], mode: 'full' }),
    direct('correlate', 'b.T[None, :, None, :]', 'full'),
    [
      [2, 5, 3, 6],
      [2, 3],
    ],
    { isExtra },
  ],
  [
    (a, b) => a.convolve(b, { axis: 0, mode: 'valid' }),
    direct('convolve', 'b[:, None]', 'valid'),
    [[9, 2], [4]],
    { isExtra },
  ],
  [(a, b) => a.convolve(b, { axis: 1 }), 'a', [[0, 5], [4]], { isExtra }],
  ...['same', 'full', 'valid'].map((mode) => [
    (a, b) => a.correlate(b, { axis: [0, 1, 2], mode }),
    direct('correlate', 'b[..., None]', mode),
    [
      [4, 5, 6, 2],
      [2, 3, 4],
    ],
    { isExtra },
  ]),
])

const FILTERS = { nearest: 'NEAREST', linear: 'BILINEAR', cubic: 'BICUBIC', lanczos: 'LANCZOS' }

testTwins('resize agrees with Pillow', { types: ['u1'], ulps: 1 }, [
  ...Object.entries(FILTERS).flatMap(([method, filter]) =>
    [
      [13, 50],
      [64, 7],
      [1, 1],
      [30, 28],
      [20, 21],
    ].flatMap(([height, width], index) => {
      const ours = (a) => a.resize([height, width], { method })
      const twin = (image) => `np.asarray(Image.fromarray(${image}).resize((${width}, ${height}), Image.${filter}))`
      return [
        [ours, twin('a'), [[30, 42, 3]], { isExtra: index > 0 }],
        [ours, twin('a.astype("f4")'), [[30, 42]], { types: ['f4'], ulps: 32, isSum: true, isExtra }],
      ]
    }),
  ),
])

testTwins('the recipes for hfft and ihfft in the docs hold', { types: ['f4'], ulps: 16, isSum: true }, [
  [(a) => a.rfft().conj().div(8), 'np.fft.ihfft(a)', [[8]]],
  [(a) => a.conj().irfft({ length: 8 }).mul(8), 'np.fft.hfft(a, 8)', [[5]], { types: ['c8'], isExtra }],
])

test('allClose, an awaited complex dot and a picture of three channels', async () => {
  const pixels = D.fromImageData(context, { data: Uint8Array.of(1, 2, 3, 4, 5, 6), width: 2, height: 1, channels: 3 })
  assert.deepEqual(pixels.shape, [1, 2, 3])
  assert.equal(await pixels.allClose(3.5, { atol: 2.5 }), true)
  assert.equal(await pixels.allClose(3.5, { atol: 2.4 }), false)
  const z = D.from(context, [{ re: 1, im: 2 }])
  assert.deepEqual(await z.dot(D.from(context, [{ re: 3, im: 4 }])), { re: 11, im: -2 })
})

test('einsum multiplies a chain from its cheap end, and windows are not stored', () => {
  const square = D.zeros(context, Float32Array, [300, 300])
  const plan = D.einsum('ij,jk,k->i', square, square, square.pick(0)).explain()
  assert.doesNotMatch(plan, /\[300, 300\]/)
  const windows = D.zeros(context, Float32Array, [4, 16, 12, 12]).windows(3, { axis: [2, 3] })
  const layer = D.einsum('nchwyx,ocyx->nohw', windows, D.zeros(context, Float32Array, [32, 16, 3, 3]))
  const shapes = layer.explain().match(/\[[\d, ]+\]/g)
  const lengths = shapes.map((shape) => JSON.parse(shape).reduce((length, size) => length * size))
  assert.equal(Math.max(...lengths), layer.length)
})
