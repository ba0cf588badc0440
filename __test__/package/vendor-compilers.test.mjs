// The check of generated kernels with AMD's and Intel's compilers: that it gets the kernels, and that it can fail.

import assert from 'node:assert/strict'
import { existsSync, readdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { amdCompilerIsMissing } from '../../scripts/amd-assembly.mjs'
import { folderOf } from '../support/files.mjs'
import { node, root } from '../support/index.mjs'

const ocloc = join(root, '.cache', 'ocloc')
const lacksOcloc =
  !process.env.OPENCL_NAPI_FULL_SUITE && !existsSync(ocloc) && 'ocloc is missing; .ci/install installs it'
const options = { skip: amdCompilerIsMissing || lacksOcloc }

const check = (folder) =>
  node(['scripts/vendor-compilers.mjs', folder], { env: { PATH: ocloc + delimiter + process.env.PATH } })
const saved = (text) => JSON.stringify({ name: 'example', testFile: 'example.test.mjs', text })

const GENERATING_TEST = `
  import { DeviceArray } from ${JSON.stringify(join(root, 'dist/array/index.js'))}
  import { createKernel } from ${JSON.stringify(join(root, 'dist/kernel/index.js'))}
  const x = DeviceArray.from(Int32Array.of(1, 2, 3))
  await x.add(x).toArray()
  await createKernel((t, out) => { out[t.x] = t.x }).run(3, new Int32Array(3))
  await x.context.buildProgram('kernel void written_by_a_user(int n) {}')`

test('the programs that a test generates are saved, and both compilers build them', options, async (t) => {
  const folder = folderOf(t, { 'generating.test.mjs': GENERATING_TEST })
  const kernels = join(folder, 'kernels')
  const run = await node(['scripts/test.mjs', folder], { env: { OPENCL_NAPI_KERNELS: kernels } })
  assert.equal(run.code, 0, run.stdout)
  assert.equal(readdirSync(kernels).length, 2)
  const { code, stdout } = await check(kernels)
  assert.equal(code, 0, stdout)
  assert.equal(stdout.match(/machine code: 2 kernels/g)?.length, 2, stdout)
})

test('a kernel that does not build fails the check, and one that spills is listed', options, async (t) => {
  // All of these values are alive across the barrier, and there are more of them than either GPU has registers.
  const indexes = Array.from({ length: 280 }, (_, index) => index)
  const greedy = `kernel void greedy(volatile global float *x) {
    x += get_global_id(0);
    ${indexes.map((index) => `float v${index} = x[${index}];`).join('\n')}
    barrier(CLK_GLOBAL_MEM_FENCE);
    ${indexes.map((index) => `x[${index + 1}] = v${index};`).join('\n')}
  }`
  const sound = { 'a.json': saved('kernel void modest(global int *x) { x[0] = 1; }'), 'b.json': saved(greedy) }
  const broken = saved('kernel void broken(global int *x) { x[0] = undeclared; }')
  const { code, stdout } = await check(folderOf(t, { '0.json': broken, ...sound }))
  assert.equal(code, 1, stdout)
  assert.deepEqual(stdout.match(/(?<=^ {2})(error|spill): \w+/gm), [
    'error: broken',
    'spill: greedy',
    'error: broken',
    'spill: greedy',
  ])
})
