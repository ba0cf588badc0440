// cg and gmres, judged by residuals that plain JavaScript computes.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Complex64, DeviceArray } from 'opencl-napi/array'
import { cg, gmres, SparseMatrix } from 'opencl-napi/linalg'
import { backendFor } from '../../dist/array/api/call.js'
import { context, needsDevice } from '../support/index.mjs'
import { download, epsilonOf, isComplex, Matrix, makersFor, upload } from './matrices.mjs'
import { ALL_TYPES, checkNoLeak, isThorough } from './support.mjs'

const SIDE = 60
const array = (data) => DeviceArray.from(context, data)

/** Second differences, with `shift` more on the diagonal. A `drift` makes the matrix unsymmetric. */
function chain(side, shift, drift = 0) {
  const entries = Array.from({ length: side }, (_, row) => [
    [row, row, 2 + shift],
    [row, row - 1, -1 - drift],
    [row, row + 1, drift - 1],
  ])
  const inside = entries.flat().filter(([, column]) => column >= 0 && column < side)
  const [rows, columns, values] = [0, 1, 2].map((field) => inside.map((entry) => entry[field]))
  return SparseMatrix.fromEntries(context, { rows, columns, values, shape: [side, side] })
}

const ramp = (side) => array(Float32Array.from({ length: side }, (_, at) => Math.sin(at * at) + 0.1))

for (const Type of isThorough ? ALL_TYPES : [Complex64]) {
  for (const method of [cg, gmres]) {
    test(`${method.name} reaches the tolerance and reports the true residual: ${Type.name}`, async () => {
      const { noise } = makersFor(Type, 3)
      const root = noise(SIDE, SIDE).scaled(0.3)
      const shifted = (method === cg ? root.times(root.H) : root).minus(Matrix.identity(SIDE).scaled(-1.3))
      const [a, b] = [shifted.roundedTo(Type), noise(SIDE, 1)]
      const tolerance = 100 * epsilonOf(Type)
      for (const scale of [1, 2 ** 100, 2 ** -100]) {
        const { x, iterations, residual } = await method(
          upload(context, Type, a),
          upload(context, Type, b.scaled(scale)).flatten(),
          { tolerance },
        )
        const [row] = await download(x, 1, 1)
        const actual = a.times(row.H.map(([re, im]) => [re / scale, -im / scale])).minus(b).norm / b.norm
        assert.equal(x.arrayType, Type)
        assert.ok(residual <= tolerance && Math.abs(actual - residual) < tolerance / 20, `${residual} and ${actual}`)
        assert.ok(iterations > 5 && iterations < (isComplex(Type) ? 4 : 3) * SIDE, `${iterations}`)
      }
    })
  }
}

for (const method of [cg, gmres]) {
  const { name } = method

  test(`${name} takes one iteration for each distinct eigenvalue, and none for a solution`, async () => {
    const diagonal = array(Float32Array.from({ length: SIDE }, (_, at) => 1 + (at % 3)))
    const a = (x) => x.mul(diagonal)
    const b = ramp(SIDE)
    const { x, iterations } = await method(a, b)
    assert.equal(iterations, 3)
    assert.ok(await x.allClose(b.div(diagonal)))
    assert.equal((await method(a, b, { precondition: (r) => r.div(diagonal) })).iterations, 1)
    assert.equal((await method(a, b, { start: x })).iterations, 0)
    assert.equal((await method((it) => it, b)).iterations, 1)
    const none = await method(a, b.mul(0), { start: b })
    assert.deepEqual([await none.x.any(), none.iterations, none.residual], [false, 0, 0])
    assert.deepEqual([b.released, x.released, diagonal.released], [false, false, false])
  })

  test(`${name} waits for the device far less often than it iterates, and tells its progress`, async (t) => {
    const reads = t.mock.method(backendFor('test', context), 'read')
    const reports = []
    const onProgress = (...args) => reports.push(args)
    const { iterations, residual } = await method(chain(300, 0.01, method === cg ? 0 : 0.02), ramp(300), {
      onProgress,
      tolerance: 1e-4,
    })
    assert.ok(
      iterations > 60 && reads.mock.callCount() < 6 + iterations / 6,
      `${reads.mock.callCount()} for ${iterations}`,
    )
    assert.ok(reports.every(([done], at) => at === 0 || done > reports[at - 1][0]))
    assert.deepEqual(reports.at(-1).slice(0, 2), [iterations, 3000])
    assert.ok(Math.abs(reports.at(-1)[2] - residual) < 1e-4)
  })

  test(`${name} rejects with its best solution when it does not converge`, async () => {
    const b = ramp(SIDE)
    const failing = (a, options, message) =>
      assert.rejects(method(a, b, options), (error) => {
        assert.match(error.message, message)
        assert.deepEqual([error.x.shape, error.x.released, typeof error.iterations], [[SIDE], false, 'number'])
        assert.ok(!(error.residual > 1) && !(error.iterations > options.maxIterations))
        return true
      })
    await failing(
      chain(SIDE, 0),
      { maxIterations: 5 },
      /did not converge: the residual is .* after 5 iterations; raise maxIterations/,
    )
    await failing(chain(SIDE, 0), { maxIterations: 0 }, /after 0 iterations/)
    await failing(
      chain(SIDE, 1),
      { tolerance: 1e-12 },
      /rounding keeps the residual from falling; raise the tolerance, or compute in doubles/,
    )
    await failing((x) => x.mul(0), {}, /it makes no progress/)
    await failing((x) => x.mul(Number.NaN), {}, /not finite/)
    await failing(chain(SIDE, 1), { precondition: (x) => x.mul(Number.NaN) }, /not finite|no progress/)
  })

  test(`${name} can be aborted by a timer, and by an error in onProgress`, async () => {
    const [a, b] = [chain(3000, 0), ramp(3000)]
    const controller = new AbortController()
    const onProgress = () => setTimeout(() => controller.abort(new Error('enough')))
    await assert.rejects(method(a, b, { signal: controller.signal, onProgress }), /enough/)
    await assert.rejects(method(a, b, { signal: controller.signal }), /enough/)
    await assert.rejects(method(a, b, { onProgress: () => assert.fail('from the listener') }), /from the listener/)
  })

  test(`${name} names misuse, by rejecting`, async () => {
    const [a, b] = [chain(3, 1), ramp(3)]
    await assert.rejects(method(a, ramp(4)), /a needs the shape \[4, 4\] for this b, got \[3, 3\]/)
    await assert.rejects(method(a, b.reshape([3, 1])), /b needs one axis/)
    await assert.rejects(method([[1]], b), /a needs a DeviceArray, a SparseMatrix or a function, got an array/)
    await assert.rejects(
      method(async (x) => x, b),
      /the function's result needs a DeviceArray, got a Promise/,
    )
    await assert.rejects(
      method((x) => x.pick([1]), b),
      /must give the shape \[3\], got \[2\]/,
    )
    await assert.rejects(method(a, b, { tol: 1 }), /unknown option 'tol'/)
    await assert.rejects(method(a, b, { tolerance: Number.NaN }), /tolerance needs a finite number/)
    await assert.rejects(method(a, b, { maxIterations: 1.5 }), /maxIterations needs a whole number/)
    await assert.rejects(method(a, b, { start: ramp(2) }), /start needs the shape \[3\]/)
  })

  test(`${name} leaves only its solution behind`, needsDevice, async () => {
    const [a, b] = [chain(SIDE, 0.1), ramp(SIDE)]
    await checkNoLeak(() => method(a, b))
  })
}

test('by default, a residual that only rounding keeps above the tolerance is accepted', async () => {
  const [a, b] = [chain(400, 0), DeviceArray.full(context, Float32Array, 400, 0.3)]
  const { x, residual } = await cg(a, b)
  const exact = array(Float32Array.from({ length: 400 }, (_, at) => (0.3 * (at + 1) * (400 - at)) / 2))
  assert.ok(residual > 1e-5 && residual < 0.01, `${residual}`)
  assert.ok(await x.allClose(exact, { rtol: 1e-4 }))
  await assert.rejects(cg(a, b, { tolerance: 1e-5 }), /rounding keeps/)
})

test('gmres restarts as often as it is told to', async () => {
  const [a, b] = [chain(SIDE, 0.5, 0.4), ramp(SIDE)]
  const [short, long] = [await gmres(a, b, { restart: 3 }), await gmres(a, b, { restart: 1000 })]
  assert.ok(short.iterations > long.iterations && (await short.x.allClose(long.x, { atol: 1e-4 })))
  await assert.rejects(gmres(a, b, { restart: 0 }), /restart needs a whole number from 1/)
})
