// SparseMatrix.load, against what SciPy writes and reads, and on files as people save them.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { Complex64, DeviceArray } from 'opencl-napi/array'
import { SparseMatrix } from 'opencl-napi/linalg'
import { needsNumpy, python } from '../array/python.mjs'
import { context, temporaryFolder } from '../support/index.mjs'

const WRITE_FILES = `import numpy as np, scipy.io, scipy.sparse as sp
rng = np.random.default_rng(1)
def draw(dtype, shape=(6, 6)):
  parts = rng.integers(-9, 10, (2, *shape)) * (rng.random(shape) < .4)
  return (parts[0] + 1j * parts[1] if dtype[0] == "c" else parts[0] / (4 if dtype[0] == "f" else 1)).astype(dtype)
def keep(name, expected):
  np.save(name + ".npy", expected.astype("c8" if expected.dtype.kind == "c" else "f4"))
for field, dtype in dict(real="f8", integer="i8", complex="c16", pattern="i8").items():
  a = draw(dtype)
  for symmetry, own in {"general": draw(dtype, (4, 7)), "symmetric": a + a.T, "skew-symmetric": a - a.T, "hermitian": a + a.conj().T}.items():
    for form in ["coordinate", "array"]:
      if (symmetry == "hermitian" and field != "complex") or (field == "pattern" and (form == "array" or "skew" in symmetry)): continue
      name = f"{field} {symmetry} {form}.mtx"
      scipy.io.mmwrite(name, own if form == "array" else sp.coo_array(own), "a comment", field, symmetry=symmetry)
      keep(name, own != 0 if field == "pattern" else own)
for n, (form, dtype) in enumerate((form, dtype) for form in "csr csc coo dia bsr".split() for dtype in ["f4", "c16", "i8", "?"]):
  dense = draw(dtype, (4, 6))
  matrix = sp.bsr_array(dense, blocksize=(2, 3)) if form == "bsr" else getattr(sp, form + ["_array", "_matrix"][n % 2])(dense)
  if n % 2: matrix.data = np.asfortranarray(matrix.data)
  sp.save_npz(f"{form} {n}.npz", matrix, compressed=n % 3 > 0)
  keep(f"{form} {n}.npz", dense)
`

const loadFloats = (source) => SparseMatrix.load(context, source, { type: Float32Array })
const denseOf = async (text) => (await loadFloats(Buffer.from(text))).toDense().toNested()

test('every kind of file that SciPy writes is read', needsNumpy, async (t) => {
  const cwd = temporaryFolder(t)
  execFileSync(python, ['-c', WRITE_FILES], { cwd })
  const names = readdirSync(cwd).filter((name) => !name.endsWith('.npy'))
  assert.equal(names.length, 42)
  for (const name of names) {
    const expected = await DeviceArray.load(context, join(cwd, `${name}.npy`))
    const matrix = await SparseMatrix.load(context, join(cwd, name), { type: expected.arrayType })
    assert.deepEqual(await matrix.toDense().toNested(), await expected.toNested(), name)
  }
  assert.equal((await SparseMatrix.load(context, join(cwd, 'csr 0.npz'))).arrayType, Float32Array)
  assert.equal((await SparseMatrix.load(context, join(cwd, 'real general array.mtx'))).arrayType, Float64Array)
  await assert.rejects(loadFloats(join(cwd, 'complex general array.mtx')), /Float32Array cannot hold complex numbers/)
})

test('a damaged .npz file is refused with the cause', needsNumpy, async (t) => {
  const cwd = temporaryFolder(t)
  const cases = [
    ['indices=[0, 5]', /columns: index 5 at position 1 is out of range/],
    ['indptr=[0, 2, 1]', /starts must rise/],
    ['format="csc", indptr=[0, 3, 2]', /"indptr" does not rise from 0 to 2/],
    ['indptr=[0, 2]', /"indptr" has 2 elements where 3 are needed/],
    ['indices=[.5, 1]', /"indices" does not have integers/],
    ['shape=[2 ** 40, 2]', /at most 268435456 rows and columns/],
    ['format="coo"', /lacks an array "row"/],
    ['format="lil"', /has the format "lil"/],
    ['data=np.array([{}, {}])', /array of Python objects/],
  ]
  const good = 'dict(format="csr", shape=[2, 2], data=[1., 2], indices=[0, 1], indptr=[0, 1, 2])'
  const lines = cases.map(([change], n) => `np.savez("${n}", **(${good} | dict(${change})))`)
  execFileSync(python, ['-c', ['import numpy as np', 'np.savez("plain", x=[1])', ...lines].join('\n')], { cwd })
  for (const [n, [, message]] of cases.entries()) await assert.rejects(loadFloats(join(cwd, `${n}.npz`)), message)
  await assert.rejects(loadFloats(join(cwd, 'plain.npz')), /no sparse matrix of SciPy's; DeviceArray.loadAll/)
})

const BANNER = '%%MatrixMarket matrix coordinate real general'

test('Matrix Market is read as people save it', async (t) => {
  const lines = [BANNER, '% é', '', '  2  3\t4 ', '1 1 3.0E+00', '', '% between', '2 3 -.5', '+2 3 1.5d1', '1 2 +2.']
  const expected = [
    [3, 2, 0],
    [0, 0, 14.5],
  ]
  const texts = ['\n', '\r\n', '\r'].flatMap((end) => [
    lines.join(end),
    `\ufeff${lines.join(end).toUpperCase()}${end}${end}`,
  ])
  for (const text of texts) assert.deepEqual(await denseOf(text), expected, JSON.stringify(text))
  const path = join(temporaryFolder(t), 'a matrix.txt')
  writeFileSync(path, lines.join('\n'), 'latin1')
  assert.deepEqual(await (await loadFloats(path)).toDense().toNested(), expected)
  assert.deepEqual(await denseOf(`${BANNER}\n1 3 3\n1 1 Inf\n1 2 -infinity\n1 3 NaN`), [
    [Infinity, -Infinity, Number.NaN],
  ])
  assert.deepEqual(await denseOf(`${BANNER}\n2 1 0`), [[0], [0]])
})

test('lines are counted and read across the pieces of a long file', async () => {
  // An odd length of line puts the end of some piece between the two characters of a line break.
  const count = 200_000
  const text = `${BANNER}\r\n1 1 ${count}\r\n${'1 1 1\r\n'.repeat(count)}`
  await assert.rejects(denseOf(`${text}1 1 1`), { message: new RegExp(`line ${count + 3}: the file has more than`) })
})

test('a damaged Matrix Market file is refused with the line and the cause', async () => {
  const cases = [
    ['', /neither a Matrix Market file nor/],
    ['1 1 1\n1 1 1', /neither a Matrix Market file nor/],
    ['x'.repeat(2 ** 20), /a line has over/],
    [BANNER, /no line of sizes/],
    ['%%MatrixMarket matrix array pattern general', /line 1: "array" stands where one of coordinate/],
    ['%%MatrixMarket matrix array real', /line 1: "" stands where one of general/],
    [`${BANNER}\n2 2`, /line 2: it has 2 numbers where 3 are needed/],
    [`${BANNER}\n2 2 1000000000`, /line 2: it claims 1000000000 entries, which a file of 60 bytes cannot hold/],
    ['%%MatrixMarket matrix array real general\n200000 200000', /claims 40000000000 entries/],
    [`${BANNER}\n4000000000 2 1\n1 1 1`, /at most 268435456 rows/],
    [`${BANNER}\n2 2 2\n1 1 1`, /cut short: it claims 2 entries, but has 1/],
    [`${BANNER}\n2 2 1\n\n0 1 1`, /line 4: the row must be a whole number from 1 to 2, but is "0"/],
    [`${BANNER}\n2 2 1\n1 1.5 1`, /the column must be a whole number/],
    [`${BANNER}\n2 2 1\n1 1 1,5`, /line 3: "1,5" is not a number/],
    [`${BANNER}\n2 2 1\n1 1 0x10`, /"0x10" is not a number/],
    [`${BANNER}\n2 2 1\n1 1 1 2`, /it has 4 numbers where 3 are needed/],
    ['%%MatrixMarket matrix coordinate real symmetric\n2 3 0', /2 by 3 can have no symmetry/],
    [gzipSync(BANNER), /compressed with gzip; unpack it first/],
  ]
  for (const [text, message] of cases) await assert.rejects(denseOf(text), message)
  await assert.rejects(SparseMatrix.load(context, 'no such file.mtx'), { code: 'ENOENT' })
  await assert.rejects(SparseMatrix.load(context, 'x', { dtype: Complex64 }), /unknown option 'dtype'/)
})
