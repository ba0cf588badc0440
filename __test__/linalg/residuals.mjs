// Checks the dense solvers as LAPACK's tests do: by what the factors leave of the matrix, and by their orthogonality.

import assert from 'node:assert/strict'
import * as linalg from 'opencl-napi/linalg'
import { download, epsilonOf, Matrix, makersFor, upload } from './matrices.mjs'

/** LAPACK allows errors of 30 times the side times epsilon. Ours must grow more slowly than that. */
const allowanceOf = (Type, { rows, columns }) => epsilonOf(Type) * (6 + 3 * Math.sqrt(Math.max(rows, columns)))

/** These may well round to a singular matrix, or to one that is not positive definite. */
const SINGULAR = /epsilon|half the rank|ones|zeros|pivot|Wilkinson|chain|reversal/

/** Gives functions that check a sample against what a solver has made of it. */
function judgeOf(Type, { name, matrix }) {
  const allowance = allowanceOf(Type, matrix)
  const label = `${Type.name} ${matrix.rows} x ${matrix.columns}, ${name}`
  const small = (what, error, size) =>
    assert.ok(error <= allowance * size, `${label}: ${what} is ${(error / size / epsilonOf(Type)).toFixed(1)} epsilon`)
  // The oracle's own products must not overflow or underflow.
  const scale = 2 ** -Math.round(Math.log2(matrix.greatest || 1) / 2)
  const tame = (it) => it.scaled(scale).scaled(scale)
  const a = tame(matrix)
  return {
    a,
    label,
    tame,
    small,
    equals: (what, product) => small(what, product.minus(a).norm, a.norm),
    isOrthonormal: (what, q) =>
      small(`the skew of ${what}`, q.H.times(q).minus(Matrix.identity(q.columns)).norm, Math.sqrt(q.columns)),
    isTriangular: (it, sign) => assert.equal(it.map((own, i, j) => (sign * (j - i) > 0 ? own : 0)).norm, 0, label),
    isSorted: (values, sign) =>
      assert.deepEqual(
        values,
        values.toSorted((x, y) => sign * (x - y)),
        label,
      ),
  }
}

/** Checks values against the known ones, or else against those that came with the vectors. */
function checkValues({ small, isSorted, tame }, { values }, own, alone, sign) {
  const expected = values ? new Matrix(1, values.length, (_, k) => values.toSorted((x, y) => sign * (x - y))[k]) : own
  for (const row of [own, alone]) {
    isSorted(row.reals, sign)
    small('the error of the values', tame(row).minus(tame(expected)).norm, tame(expected).norm)
  }
}

const diagonalOf = (row) => Matrix.diagonal(row.columns, row.columns, (k) => row.at(0, k))

/** Each solver gets `{ a, b }` as arrays and gives its results, each with its number of axes. `check` gets those as matrices. */
const SOLVERS = {
  lu: {
    run: ({ a }) => Object.values(linalg.lu(a)),
    axes: [1, 2, 2],
    check({ a, label, tame, small, isTriangular }, _, [permutation, l, u]) {
      const order = permutation.reals
      assert.deepEqual(
        order.toSorted((x, y) => x - y),
        [...order.keys()],
        label,
      )
      isTriangular(l, 1)
      isTriangular(u, -1)
      assert.ok(l.greatest <= 1.42, `${label}: a pivot was not the largest`)
      const sizes = (it) => it.map((own) => Math.hypot(...own))
      small(
        'the residual',
        l.times(tame(u)).minus(a.map((_, i, j) => a.at(order[i], j))).norm,
        sizes(l).times(sizes(tame(u))).norm / 2,
      )
    },
  },
  solve: {
    isSquare: true,
    run: ({ a, b }) => [linalg.solve(a, b, { check: false })],
    check({ a, tame, small }, { name, sides }, [x]) {
      if (SINGULAR.test(name) && x.data.every((it) => Number.isNaN(it) || it === 0) && x.norm !== 0) return
      small('the residual', a.times(x).minus(tame(sides)).norm, a.norm * x.norm)
    },
  },
  cholesky: {
    signs: [1],
    run: ({ a }) => [linalg.cholesky(a, { check: false })],
    check({ equals, isTriangular, tame }, { name }, [l]) {
      if (SINGULAR.test(name) && l.reals.every(Number.isNaN)) return
      isTriangular(l, 1)
      equals('the residual', tame(l).times(l.H))
    },
  },
  qr: {
    run: ({ a }) => Object.values(linalg.qr(a)),
    check({ equals, isOrthonormal, isTriangular, tame, label }, _, [q, r]) {
      isTriangular(r, -1)
      isOrthonormal('q', q)
      equals('the residual', q.times(tame(r)))
      for (let k = 0; k < r.rows; k++) assert.ok(r.at(k, k)[0] >= 0 && r.at(k, k)[1] === 0, label)
    },
  },
  eigh: {
    signs: [1, -1, 1],
    run: ({ a }) => [...Object.values(linalg.eigh(a)), linalg.eigh(a, { vectors: false }).values],
    axes: [1, 2, 1],
    check(judge, sample, [values, vectors, alone]) {
      judge.isOrthonormal('the vectors', vectors)
      judge.equals('the residual', vectors.times(diagonalOf(judge.tame(values))).times(vectors.H))
      checkValues(judge, sample, values, alone, 1)
    },
  },
  svd: {
    run: ({ a }) => [...Object.values(linalg.svd(a)), linalg.svd(a, { vectors: false }).s],
    axes: [2, 1, 2, 1],
    check(judge, sample, [u, s, vh, alone]) {
      judge.isOrthonormal('u', u)
      judge.isOrthonormal('v', vh.H)
      judge.equals('the residual', u.times(diagonalOf(judge.tame(s))).times(vh))
      checkValues(judge, sample, s, alone, -1)
      assert.ok(Math.min(...s.reals, ...alone.reals) >= 0, judge.label)
    },
  },
}

export const SOLVER_NAMES = Object.keys(SOLVERS)
export const takesRectangles = (name) => !SOLVERS[name].isSquare && !SOLVERS[name].signs

/** Runs a solver on a batch of the samples whose names match `kinds`. A single sample gets no axis for the batch. */
export async function checkSolver(context, name, Type, [rows, columns = rows], { kinds = /./, seed = 1 } = {}) {
  const { run, check, signs, axes = [] } = SOLVERS[name]
  const { samples, noise } = makersFor(Type, seed + rows)
  const chosen = samples(rows, columns, signs).filter((it) => kinds.test(it.name))
  assert.ok(chosen.length > 0, `no sample for ${name} matches ${kinds}`)
  for (const sample of chosen) sample.sides = sample.matrix.times(noise(columns, 3).scaled(1 / columns)).roundedTo(Type)
  // The upper triangle of a Hermitian matrix must not be read.
  const given = ({ matrix }) => (signs ? matrix.map((it, i, j) => (j > i ? Number.NaN : it)) : matrix)
  const arrayOf = (list) => upload(context, Type, list.length === 1 ? list[0] : list)
  const results = run({ a: arrayOf(chosen.map(given)), b: arrayOf(chosen.map(({ sides }) => sides)) })
  const lists = await Promise.all(results.map((array, at) => download(array, chosen.length, axes[at])))
  for (const [number, sample] of chosen.entries())
    check(
      judgeOf(Type, sample),
      sample,
      lists.map((list) => list[number]),
    )
}
