// What the dense functions mean, against NumPy and SciPy, and what they do with singular, empty and wrong input.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray, Half } from 'opencl-napi/array'
import * as linalg from 'opencl-napi/linalg'
import { DRAW, judged, needsNumpy } from '../array/python.mjs'
import { profileOf } from '../array/support.mjs'
import { context, isOnHost, needsDevice } from '../support/index.mjs'
import { checkNoLeak, DOUBLES, isThorough, needsLongLoops } from './support.mjs'

const {
  cholesky,
  det,
  eigh,
  inv,
  lstsq,
  lu,
  matrixNorm,
  matrixPower,
  matrixRank,
  pinv,
  qr,
  slogdet,
  solve,
  solveTriangular,
  svd,
} = linalg
const array = (data, type) => DeviceArray.from(context, data, { type })
const zeros = (...shape) => DeviceArray.zeros(context, Float32Array, shape)

const SQUARES = [2, 3, 5, 5]
/** A function of ours, its twin, and the shapes of the operands. A shape that ends in a string has that rank. */
const TWINS = [
  [solve, 'solve(a, b)', SQUARES, [5]],
  [solve, 'solve(a, b)', [5, 5], [2, 3, 5, 2]],
  [solve, 'solve(a, b)', [2, 1, 5, 5], [3, 5, 2]],
  [solveTriangular, 'solve(np.triu(a), b)', SQUARES, [5, 2]],
  [(a, b) => solveTriangular(a, b, { lower: true }), 'solve(np.tril(a), b)', SQUARES, [5, 2]],
  [inv, 'inv(a)', SQUARES],
  [det, 'det(a)', SQUARES],
  [(a) => slogdet(a).sign, 'slogdet(a).sign', SQUARES],
  [(a) => slogdet(a).logAbs, 'slogdet(a).logabsdet', SQUARES],
  ...[0, 1, 5, -3].map((n) => [(a) => matrixPower(a, n), `matrix_power(a, ${n})`, SQUARES]),
  [(a) => lu(a).u, 'scipy.linalg.lu(a)[2]', [3, 6, 4]],
  [(a) => cholesky(a.matmul(a.mT.conj())), 'cholesky(a @ a.mT.conj())', [3, 4, 9]],
  [(a) => eigh(a).values, 'eigvalsh(a)', SQUARES],
  [(a) => svd(a).s, 'svdvals(a)', [3, 4, 9]],
  [(a) => qr(a).r.abs(), 'abs(qr(a).R)', [3, 9, 4]],
  [lstsq, 'lstsq(a, b)[0]', [9, 4], [9]],
  [lstsq, 'lstsq(a, b)[0]', [4, 9], [4, 2]],
  [lstsq, 'pinv(a, 1e-5) @ b', [3, 9, 4, '2'], [9, 2]],
  [pinv, 'pinv(a, 1e-5)', [3, 4, 9, '3']],
  [(a) => pinv(a, { tolerance: 0.5 }), 'pinv(a, .5)', [3, 4, 9]],
  [matrixRank, 'matrix_rank(a, rtol=1e-5)', [3, 9, 4, '3']],
  [matrixNorm, 'matrix_norm(a)', [3, 4, 9]],
  ...['nuc', 1, -1, 2, -2, Infinity, -Infinity].map((order) => [
    (a) => matrixNorm(a, { order }),
    `matrix_norm(a, ord=${JSON.stringify(String(order))
      .replace(/"(-?)(\d)"/, '$1$2')
      .replace(/"(-?)Infinity"/, '$1np.inf')})`,
    [3, 4, 9],
  ]),
  [(a) => a.prod({ axis: [0, 2] }), 'a.prod((0, 2))', [3, 4, 5]],
]

const ORACLE = `from numpy.linalg import *
import scipy.linalg
${DRAW}
def matrices(rng, dtype, shape):
  if isinstance(shape[-1], str):
    *batch, rows, columns, rank = shape
    return draw(rng, dtype, (*batch, rows, int(rank))) @ draw(rng, dtype, (int(rank), columns))
  own = draw(rng, dtype, shape)
  return own + 3 * np.eye(shape[-1], dtype=dtype)[::-1] + 3 * np.eye(shape[-1], dtype=dtype) if shape[-2:] == [5, 5] else own
def inputs(case, rng):
  return [matrices(rng, case["type"], shape) for shape in case["shapes"]]
def judge(case, result, *given):
  a, b = [it.astype(np.result_type(it, "f8")) for it in (given + given)[:2]]
  exact = np.asarray(eval(case["twin"]))
  narrow = np.dtype(case["type"]) if exact.dtype.kind == "c" else np.finfo(case["type"]).dtype
  if result.shape != exact.shape or result.dtype != ("u4" if exact.dtype.kind == "i" else narrow): return f"{result.dtype} {result.shape}"
  return error(result, exact) / float(np.finfo(case["type"]).eps)
`

test('each function gives what its twin in NumPy does', { skip: needsNumpy.skip || needsLongLoops.skip }, async (t) => {
  const types = !isThorough ? ['f4'] : DOUBLES ? ['f4', 'f8', 'c8', 'c16'] : ['f4', 'c8']
  const cases = types.flatMap((type) => TWINS.map(([, twin, ...shapes], row) => ({ type, twin, shapes, row })))
  const errors = await judged(t, context, ORACLE, cases, ({ row }, ...arrays) => TWINS[row][0](...arrays))
  assert.deepEqual(
    cases.map((it, at) => ({ ...it, epsilons: errors[at] })).filter(({ epsilons }) => !(epsilons < 100)),
    [],
  )
})

const GOOD = [
  [4, 2],
  [2, 5],
]
const SINGULAR = [
  [1, 2],
  [2, 4],
]
const NOT_A_NUMBER = [
  [Number.NaN, Number.NaN],
  [Number.NaN, Number.NaN],
]

test(
  'a singular or indefinite matrix is named by all that depends on it, or without the check is NaN',
  needsLongLoops,
  async () => {
    const identity = array([
      [1, 0],
      [0, 1],
    ])
    const cases = [
      ['solve', (a, options) => solve(a, identity, options), SINGULAR, 'is singular'],
      [
        'inv',
        inv,
        [
          [49, 49],
          [49, 49],
        ],
        'is singular',
      ],
      [
        'matrixPower',
        (a, options) => matrixPower(a, -2, options),
        [
          [1, 2],
          [3, 6],
        ],
        'is singular',
      ],
      [
        'solveTriangular',
        (a, options) => solveTriangular(a, identity, options),
        [
          [1, 2],
          [3, 0],
        ],
        'is singular',
      ],
      [
        'cholesky',
        cholesky,
        [
          [1, 2],
          [2, 1],
        ],
        'is not positive definite',
      ],
      [
        'cholesky',
        cholesky,
        [
          [1, 0],
          [Number.NaN, 1],
        ],
        'is not positive definite',
      ],
    ]
    for (const [name, work, bad, fault] of cases) {
      const batch = array([
        [GOOD, GOOD, GOOD],
        [GOOD, bad, bad],
      ])
      const result = work(batch)
      const refusal = { name: 'RangeError', message: `${name}: the matrix at [1, 1] of the batch ${fault}` }
      for (const wait of [result.toArray(), result.ready(), result.pick(0).add(1).sum()])
        await assert.rejects(wait, refusal)
      await assert.rejects(work(array(bad)).toArray(), { message: `${name}: the matrix ${fault}` })
      const good = await work(array(GOOD)).toNested()
      assert.deepEqual(await work(batch, { check: false }).toNested(), [
        [good, good, good],
        [good, NOT_A_NUMBER, NOT_A_NUMBER],
      ])
      assert.equal(await batch.at(0, 0, 0, 0), 4)
    }
  },
)

test(
  'a singular matrix has factors and a determinant of 0, and a determinant survives extreme pivots',
  needsLongLoops,
  async () => {
    const batch = array([
      SINGULAR,
      [
        [0, 2],
        [3, 0],
      ],
      [
        [2 ** 127, 2 ** 127],
        [0, 2 ** -126 * 2 ** 30],
      ],
    ])
    assert.deepEqual(await det(batch).toNested(), [0, -6, 2 ** 31])
    assert.deepEqual(await slogdet(batch).sign.toNested(), [0, -1, 1])
    assert.equal(await slogdet(batch).logAbs.at(0), -Infinity)
    assert.deepEqual(await lu(batch).u.pick(0).toNested(), [
      [2, 4],
      [0, 0],
    ])
    assert.deepEqual(
      await inv(
        array([
          [2 ** 120, 0],
          [0, 2 ** -120],
        ]),
      ).toNested(),
      [
        [2 ** -120, 0],
        [0, 2 ** 120],
      ],
    )
  },
)

test(
  'a matrix that is not finite gives NaN, ends every iteration, and leaves the others alone',
  needsLongLoops,
  async () => {
    for (const side of isThorough ? [2, 40] : [2]) {
      const good = DeviceArray.random(context, Float32Array, [side, side], { seed: 1 })
      const batch = DeviceArray.stack([good, good.with([1, 0], Number.NaN), good.with([1, 0], Infinity)])
      const results = [
        eigh(batch),
        svd(batch),
        eigh(batch, { vectors: false }),
        svd(batch, { vectors: false }),
        [pinv(batch)],
      ]
      for (const result of results.flatMap(Object.values))
        assert.deepEqual([await result.pick(0).isFinite().all(), await result.pick([1]).isNaN().all()], [true, true])
      for (const result of [inv(batch), det(batch), qr(batch).r])
        assert.deepEqual([await result.pick(0).isFinite().all(), await result.pick(1).isNaN().any()], [true, true])
      await assert.rejects(
        matrixRank(batch).toArray(),
        /the matrix at \[1\] of the batch has an element that is not finite/,
      )
    }
  },
)

test('empty matrices and empty batches have the shapes and values that NumPy gives', needsLongLoops, async () => {
  const shapesOf = (result) =>
    (result instanceof DeviceArray ? [result] : Object.values(result)).map(({ shape }) => shape.join()).join(' ')
  const cases = [
    [solve(zeros(0, 0), zeros(0)), '0'],
    [solve(zeros(0, 2, 2), zeros(2, 3)), '0,2,3'],
    [solve(array(GOOD), zeros(2, 0)), '2,0'],
    [solveTriangular(zeros(2, 0, 0), zeros(0, 3)), '2,0,3'],
    ...[inv, cholesky, pinv, (a) => matrixPower(a, -2)].map((work) => [work(zeros(3, 0, 0)), '3,0,0']),
    [lu(zeros(3, 0)), '3 3,0 0,0'],
    [lu(zeros(0, 3)), '0 0,0 0,3'],
    [qr(zeros(3, 0)), '3,0 0,0'],
    [qr(zeros(0, 4, 3)), '0,4,3 0,3,3'],
    [eigh(zeros(0, 0)), '0 0,0'],
    [eigh(zeros(0, 2, 2)), '0,2 0,2,2'],
    [svd(zeros(0, 3)), '0,0 0 0,3'],
    [svd(zeros(0, 20, 30)), '0,20,20 0,20 0,20,30'],
    [det(zeros(0, 2, 2)), '0'],
  ]
  for (const [result, shapes] of cases) {
    assert.equal(shapesOf(result), shapes)
    await DeviceArray.ready(...(result instanceof DeviceArray ? [result] : Object.values(result)))
  }
  const none = zeros(0, 0)
  const scalars = [
    det(none),
    slogdet(none).sign,
    slogdet(none).logAbs,
    matrixRank(none),
    matrixNorm(none),
    matrixNorm(none, { order: 2 }),
  ]
  assert.deepEqual(await Promise.all(scalars.map((it) => it.toNested())), [1, 1, 0, 0, 0, 0])
  assert.deepEqual(await lstsq(zeros(0, 2), zeros(0)).toNested(), [0, 0])
  assert.deepEqual(await lu(zeros(3, 0)).permutation.toNested(), [0, 1, 2])
})

test('integers and halves become floats, but a power of integers stays exact', needsLongLoops, async () => {
  for (const Type of [Int16Array, Half])
    assert.deepEqual(await cholesky(array(GOOD, Type)).toArray(), Float32Array.of(2, 0, 1, 2))
  assert.equal(
    await matrixPower(
      array(
        [
          [1, 1],
          [1, 0],
        ],
        Int32Array,
      ),
      45,
    ).at(0, 0),
    1_836_311_903,
  )
  const wide = () => cholesky(array(GOOD, Int32Array))
  if (DOUBLES) assert.equal(wide().arrayType, Float64Array)
  else assert.throws(wide, { code: 'ERR_CL_UNSUPPORTED' })
})

test('least squares keeps a column that is small but real, however many rows there are', {
  skip: !isThorough && 'it takes long to build',
}, async () => {
  const a = DeviceArray.random(context, Float32Array, [2 ** 17, 3], { seed: 1, distribution: 'normal' }).mul(
    array([1, 1e-3, 1]),
  )
  const twice = DeviceArray.concat([a, a.pick([], [2])], { axis: 1 })
  assert.ok(await lstsq(twice, a.matmul(array([1, 500, 4]))).allClose(array([1, 500, 2, 2]), { rtol: 1e-3 }))
})

test('misuse is named', needsLongLoops, () => {
  const a = array(GOOD)
  assert.throws(() => inv(GOOD), /^TypeError: inv needs a DeviceArray, got an array/)
  assert.throws(() => solve(a), /solve needs a DeviceArray, got undefined/)
  assert.throws(() => det(a, {}), /det takes at most 1 argument, got 2/)
  assert.throws(() => qr(zeros(3)), /^RangeError: qr needs/)
  for (const work of [inv, det, slogdet, cholesky, eigh])
    assert.throws(() => work(zeros(2, 3)), /needs square matrices, got the shape \[2, 3\]/)
  assert.throws(() => solve(a, zeros(3)), /shapes \[2, 2\] and \[3\] do not fit/)
  assert.throws(() => lstsq(zeros(2, 3, 2), zeros(3, 3, 1)), /do not broadcast/)
  assert.throws(() => svd(a, { fullMatrices: false }), /unknown option 'fullMatrices'/)
  assert.throws(() => cholesky(a, { check: 0 }), /check needs true or false/)
  assert.throws(() => matrixPower(a, 0.5), /the exponent needs a whole number/)
  assert.throws(() => matrixNorm(a, { order: 3 }), /order needs one of fro, nuc, 1/)
  assert.throws(() => pinv(a, { tolerance: -1 }), /tolerance needs a finite number that is not negative/)
  const huge = (...shape) => zeros(1).broadcastTo(shape)
  assert.throws(() => inv(huge(40_000, 40_000)), /inv works on at most 1073741824 elements/)
  assert.throws(() => svd(huge(20_000, 20_000)), /svd works on at most 268435456 elements/)
  assert.throws(() => lu(huge(2 ** 25, 1)), /lu takes at most 16777216 rows/)
})

test('a device that ends long loops is refused', {
  skip: (isOnHost || !profileOf(context).limitsLoops) && 'only llvmpipe does that',
}, () => {
  assert.throws(() => inv(array(GOOD)), { code: 'ERR_CL_UNSUPPORTED', message: /silently ends long loops/ })
})

test('the solvers leave nothing behind', { skip: needsDevice.skip || needsLongLoops.skip }, async () => {
  const a = array(GOOD)
  await checkNoLeak(() => DeviceArray.ready(inv(a), cholesky(a), det(a), pinv(a), eigh(a).values))
})
