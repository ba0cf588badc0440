import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, renameSync, truncateSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { inFormat1 } from './support/format-1.mjs'
import { driver, inChild, temporaryFolder } from './support/index.mjs'

const onDisk = ['intel', 'oclgrind'].includes(driver) ? needsFaults : { skip: 'this driver has its own disk cache' }

/** Builds with each of the options in turn, and gives each result with whether the compiler was called. */
async function buildEach(cl, optionsList) {
  const [books, context, seen] = [require('./__test__/support/books.cjs'), new cl.CLContext(), []]
  const compiles = () => books.read().calls.clCreateProgramWithSource
  for (const options of optionsList) {
    const [before, out] = [compiles(), new Int32Array(1)]
    const source = '#include "h"\nkernel void k(int n, global int *out) { out[0] = n + H + D; }'
    const program = await context.buildProgram(source, {
      headers: { h: '#define H 10' },
      defines: { D: 100 },
      ...options,
    })
    await program.kernels.k.run(1, 1, out)
    assert.equal(program.source, source)
    program.release()
    seen.push(`${out[0]} ${compiles() > before ? 'built' : 'cached'}`)
  }
  return seen
}

const run = (folder, ...input) => inChild(buildEach, { input, env: { ...faultEnv(), OPENCL_NAPI_CACHE_DIR: folder } })
const filesIn = (folder) => readdirSync(join(folder, 'v2')).map((name) => join(folder, 'v2', name))

function moveToVersion1(folder) {
  for (const file of filesIn(folder)) writeFileSync(file, inFormat1(readFileSync(file)))
  renameSync(join(folder, 'v2'), join(folder, 'v1'))
}

test('the cache is keyed on headers, defines and flags, and cache: false turns it off', needsFaults, async (t) => {
  const changes = [{ headers: { h: '#define H 20' } }, { defines: { D: 200 } }, { flags: '-w' }, { cache: false }]
  assert.deepEqual(await run(temporaryFolder(t), {}, {}, ...changes, {}), [
    '111 built',
    '111 cached',
    '121 built',
    '211 built',
    '111 built',
    '111 built',
    '111 cached',
  ])
})

test('a new process builds from the disk cache, and anything wrong there is a miss', onDisk, async (t) => {
  const folder = temporaryFolder(t)
  assert.deepEqual([await run(folder, {}), await run(folder, {})].flat(), ['111 built', '111 cached'])
  const [file] = filesIn(folder)
  for (const junk of ['junk', '', readFileSync(file).subarray(0, 300)]) {
    writeFileSync(file, junk)
    assert.deepEqual(await run(folder, {}), ['111 built'])
  }
  assert.deepEqual([await run(folder, {}), await run(file, {})].flat(), ['111 cached', '111 built'])
})

test(
  'resolved types come from the disk cache, and an entry of version 1 without them is built again',
  onDisk,
  async (t) => {
    const [folder, options] = [
      temporaryFolder(t),
      { headers: { h: '#define H 10\ntypedef int whole;\n#define int whole' } },
    ]
    assert.deepEqual([await run(folder, options), await run(folder, options)].flat(), ['111 built', '111 cached'])
    moveToVersion1(folder)
    assert.deepEqual([await run(folder, options), await run(folder, options)].flat(), ['111 built', '111 cached'])
  },
)

test('an entry of version 1 is used if its kernels have no typedefs', onDisk, async (t) => {
  const folder = temporaryFolder(t)
  assert.deepEqual(await run(folder, {}), ['111 built'])
  moveToVersion1(folder)
  assert.deepEqual(await run(folder, {}), ['111 cached'])
})

test('processes share the cache at once, and it is capped by removing the oldest', onDisk, async (t) => {
  const folder = temporaryFolder(t)
  mkdirSync(join(folder, 'v2'))
  const [old, recent, foreign] = [`${'a'.repeat(64)}.${randomUUID()}.tmp`, `${'b'.repeat(64)}.bin`, 'notes.txt'].map(
    (name, index) => {
      const path = join(folder, 'v2', name)
      writeFileSync(path, '')
      truncateSync(path, 200 << 20)
      utimesSync(path, index + 1, index + 1)
      return path
    },
  )
  const results = await Promise.all([1, 2, 3, 4].map(() => run(folder, {})))
  assert.ok(results.every(([result]) => result.startsWith('111 ')))
  const files = filesIn(folder)
  assert.deepEqual([files.length, ...[old, recent, foreign].map((it) => files.includes(it))], [3, false, true, true])
})
