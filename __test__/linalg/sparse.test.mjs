// SparseMatrix against a plain loop over its entries.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import fc from 'fast-check'
import { scope } from 'opencl-napi'
import { Complex64, DeviceArray } from 'opencl-napi/array'
import { SparseMatrix } from 'opencl-napi/linalg'
import { isSimulated, overwrite, SHAPES } from '../array/support.mjs'
import { context, needsDevice } from '../support/index.mjs'
import { download, generator, isComplex, Matrix, upload } from './matrices.mjs'
import { ALL_TYPES, checkNoLeak, isThorough } from './support.mjs'

/** Small whole numbers keep every sum exact, in whatever order it is taken. */
function entriesFor(Type, lengths, width, seed) {
  const random = generator(seed)
  const whole = (count) => Math.floor(count * random())
  const number = () => [whole(7) - 3, isComplex(Type) ? whole(7) - 3 : 0]
  const entries = lengths.flatMap((length, row) =>
    Array.from({ length }, () => ({ row, column: whole(width), value: number() })),
  )
  const expected = new Matrix(lengths.length, width)
  for (const { row, column, value } of entries)
    for (const part of [0, 1]) expected.data[2 * (row * width + column) + part] += value[part]
  return { entries, expected, dense: (rows, columns) => new Matrix(rows, columns, number) }
}

const valuesOf = (own, Type, entries) =>
  upload(own, Type, new Matrix(1, entries.length, (_, at) => entries[at].value)).flatten()

async function equals(array, expected, axes) {
  const [actual] = await download(array, 1, axes)
  assert.equal(actual.minus(axes === 1 ? expected.H.map(([re, im]) => [re, -im]) : expected).norm, 0)
}

async function checkProducts(own, Type, matrix, expected, dense, widths) {
  assert.deepEqual(matrix.shape, [expected.rows, expected.columns])
  for (const width of widths) {
    const x = dense(expected.columns, width)
    const factor = upload(own, Type, x)
    await equals(matrix.matmul(width === 1 ? factor.flatten() : factor), expected.times(x), width === 1 ? 1 : 2)
  }
}

/** Runs of empty, short and long rows, which begin and end anywhere in the kernels' chunks. */
const lengthsOfRows = fc
  .array(
    fc.oneof(
      fc.integer({ min: 1, max: isSimulated ? 300 : 3000 }).map((count) => Array(count).fill(0)),
      fc.array(fc.integer({ min: 0, max: 40 }), { maxLength: 60 }),
      fc.constantFrom(255, 256, 2047, 2048, isSimulated ? 4500 : 9001).map((length) => [length]),
    ),
    { minLength: 1, maxLength: isSimulated ? 4 : 8 },
  )
  .map((runs) => runs.flat())

for (const { name, context: own } of SHAPES) {
  for (const Type of isThorough ? ALL_TYPES : [own === context ? Float32Array : Complex64]) {
    test(`products with compressed rows of any lengths are exact: ${Type.name}, ${name}`, async () => {
      const property = fc.asyncProperty(lengthsOfRows, fc.nat(), (lengths, seed) =>
        scope(async () => {
          const { entries, expected, dense } = entriesFor(Type, lengths, 23, seed)
          const starts = [0]
          for (const length of lengths) starts.push(starts.at(-1) + length)
          const columns = entries.map(({ column }) => column)
          const matrix = SparseMatrix.fromCsr(own, {
            starts,
            columns,
            values: valuesOf(own, Type, entries),
            shape: [lengths.length, 23],
          })
          await checkProducts(own, Type, matrix, expected, dense, [1, 3, 9])
        }),
      )
      await fc.assert(property, { seed: 25, numRuns: isSimulated ? 3 : 20 })
    })
  }
}

for (const Type of isThorough ? ALL_TYPES : [Float32Array]) {
  test(`entries in any order are added at equal positions, and give the transpose and the diagonal: ${Type.name}`, async () => {
    const { entries, expected, dense } = entriesFor(Type, [3, 0, 40, 1, 0, 0, 300, 9, 0], 13, 1)
    const shuffled = entries.map((_, at) => entries[(101 * at) % entries.length])
    const rows = DeviceArray.from(
      context,
      Int32Array.from(shuffled, ({ row }) => row),
    )
    const columns = Uint8Array.from(shuffled, ({ column }) => column)
    const matrix = SparseMatrix.fromEntries({
      rows,
      columns,
      values: valuesOf(context, Type, shuffled),
      shape: [9, 13],
    })
    const transposed = expected.H.map(([re, im]) => [re, -im])
    await equals(matrix.toDense(), expected)
    await equals(matrix.T.toDense(), transposed)
    await equals(matrix.diagonal(), new Matrix(9, 1, (k) => expected.at(k, k)), 1)
    await checkProducts(context, Type, matrix.T.T, expected, dense, [1])
    await checkProducts(context, Type, matrix.T, transposed, dense, [1])
  })
}

const pair = (values = [2, 3]) =>
  SparseMatrix.fromEntries(context, { rows: [0, 1], columns: [1, 0], values, shape: [2, 2] })
const array = (data, options) => DeviceArray.from(context, data, options)

test('a product takes batches and mixed types, and an infinity stays in the rows that meet it', async () => {
  const batch = array([
    [[1], [2]],
    [[3], [Infinity]],
  ])
  assert.deepEqual(await pair().matmul(batch).toNested(), [
    [[4], [3]],
    [[Infinity], [9]],
  ])
  // A device without doubles has them in software.
  assert.deepEqual(
    await pair()
      .matmul(array(Float64Array.of(1 + 2 ** -40, 1)))
      .toArray(),
    Float64Array.of(2, 3 + 3 * 2 ** -40),
  )
  assert.equal(pair(Int16Array.of(1, 2)).arrayType, Float32Array)
})

test('positions beyond 32 bits in all stay apart', async () => {
  const [last, side] = [2 ** 28 - 1, 2 ** 28]
  const entries = { rows: [16, 0, 16, 16], columns: [last, 16, 16, 16], values: [1, 2, 4, 8], shape: [17, side] }
  const matrix = SparseMatrix.fromEntries(context, entries)
  assert.deepEqual(await matrix.diagonal().toNested(), [...Array(16).fill(0), 12])
  assert.throws(() => matrix.toDense(), /^RangeError: toDense: a DeviceArray has at most/)
})

test('matrices with no entries, rows or columns', async () => {
  for (const shape of [
    [3, 2],
    [0, 2],
    [3, 0],
  ]) {
    const none = { columns: [], values: [], shape }
    for (const matrix of [
      SparseMatrix.fromEntries(context, { rows: [], ...none }),
      SparseMatrix.fromCsr(context, { starts: Array(shape[0] + 1).fill(0), ...none }),
    ]) {
      assert.deepEqual(
        await matrix.matmul(DeviceArray.ones(context, Float32Array, shape[1])).toArray(),
        new Float32Array(shape[0]),
      )
      assert.deepEqual(await matrix.T.toDense().toArray(), new Float32Array(shape[0] * shape[1]))
      assert.deepEqual(await matrix.diagonal().toArray(), new Float32Array(Math.min(...shape)))
    }
  }
})

test('wrong positions are refused: those on the host at once, and those on a device by every result', async () => {
  const good = { columns: [1, 0], values: [2, 3], shape: [2, 2] }
  const onDevice = (list) => array(Int32Array.from(list)).mul(1)
  const cases = [
    ['fromEntries', 'rows', [0, 2], /rows: index 2 at position 1 is out of range for 2/],
    ['fromEntries', 'columns', [-1, 0], /columns: index -1 at position 0/],
    ['fromCsr', 'starts', [0, 3, 2], /starts: index 3 at position 1/],
    ['fromCsr', 'starts', [1, 1, 2], /starts must rise from 0 to the number of entries, 2, but does not at position 0/],
    ['fromCsr', 'starts', [0, 2, 1], /does not at position 2/],
    ['fromCsr', 'starts', [0, 1, 1], /does not at position 2/],
  ]
  for (const [method, name, list, message] of cases) {
    const given = { ...good, ...(method === 'fromCsr' ? { starts: [0, 1, 2] } : { rows: [0, 1] }) }
    assert.throws(() => SparseMatrix[method](context, { ...given, [name]: list }), message)
    const matrix = SparseMatrix[method](context, { ...given, [name]: onDevice(list) })
    for (const result of [matrix.matmul(array([1, 1])), matrix.T.toDense(), matrix.diagonal()])
      await assert.rejects(result.toArray(), message)
  }
})

test('misuse is named', () => {
  const good = { rows: [0, 1], columns: [1, 0], values: [2, 3], shape: [2, 2] }
  const making = (changes) => () => SparseMatrix.fromEntries(context, { ...good, ...changes })
  assert.throws(making({ rows: [0] }), /rows has 1 elements, but values has 2/)
  assert.throws(making({ rows: [0, 0.5] }), /rows: the index at position 1 needs a whole number/)
  assert.throws(making({ values: undefined }), /values needs a typed array, an array or a DeviceArray, got undefined/)
  assert.throws(making({ values: [[1], [2]] }), /values needs one axis/)
  assert.throws(making({ shape: [2] }), /shape needs the numbers of rows and columns/)
  assert.throws(making({ shape: [2 ** 40, 2] }), /at most 268435456 rows and columns/)
  assert.throws(making({ cols: [] }), /unknown option 'cols'/)
  assert.throws(() => SparseMatrix.fromCsr(context, { ...good, rows: undefined }), /unknown option 'rows'/)
  assert.throws(() => new SparseMatrix(), /is made by SparseMatrix.fromEntries/)
  assert.throws(() => pair().matmul(array([1, 2, 3])), /shapes \[2, 2\] and \[3\] do not fit/)
  assert.throws(() => pair().matmul(pair()), /matmul needs a DeviceArray/)
})

test('a matrix keeps its values when its sources change or go, and its transposes outlive it', async () => {
  const values = array([2, 3])
  const matrix = SparseMatrix.fromCsr({ starts: [0, 1, 2], columns: [1, 0], values, shape: [2, 2] })
  overwrite(values, 7)
  values.release()
  const [product, transposed] = [matrix.matmul(array([1, 10])), matrix.T]
  matrix.release()
  assert.equal(inspect(matrix), 'SparseMatrix<Float32Array>(2, 2) released')
  assert.throws(() => matrix.diagonal(), { code: 'ERR_CL_RELEASED' })
  assert.deepEqual(await product.toNested(), [20, 3])
  assert.deepEqual(await transposed.toDense().toNested(), [
    [0, 3],
    [2, 0],
  ])
})

test('a scope releases all that a matrix has taken', needsDevice, async () => {
  await checkNoLeak(() =>
    pair()
      .T.matmul(array([1, 2]))
      .toArray(),
  )
  assert.equal(scope(() => pair()).released, false)
})
