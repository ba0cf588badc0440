// Paths as each system writes them: on Windows with drive letters and either slash, and everywhere past 260 characters.

import assert from 'node:assert/strict'
import { readdirSync, statSync, utimesSync } from 'node:fs'
import { join, sep, toNamespacedPath } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { folderOf } from '../support/files.mjs'
import { context, driver, inChild, node, root } from '../support/index.mjs'

const DEEP = Array.from({ length: 8 }, (_, level) => `a rather long name for földer number ${level}`).join(sep)
const KERNEL = 'kernel void k(global int *out) { out[0] = N; }'

async function storedBy(source, options) {
  const out = new Int32Array(1)
  await (await context.buildProgram(source, options)).kernels.k.run(1, out)
  return out[0]
}

test('a file, its includes and include folders are found by every spelling of a long path', async (t) => {
  const top = folderOf(t, {
    [join(DEEP, 'k.cl')]: `#include "new${sep}table.h"\n${KERNEL}`,
    [join(DEEP, 'new', 'table.h')]: '#include "../n.h"',
    [join(DEEP, 'n.h')]: '#define N 7',
  })
  const folder = join(top, DEEP)
  assert.ok(folder.length > 260)
  for (const spelling of new Set([folder, folder.replaceAll(sep, '/'), toNamespacedPath(folder)])) {
    const header = `${spelling}${spelling.includes('/') ? '/' : sep}n.h`
    assert.equal(await storedBy({ file: header.replace(/n\.h$/, 'k.cl') }), 7, spelling)
    assert.equal(await storedBy(`#include "${header}"\n${KERNEL}`), 7, spelling)
    assert.equal(await storedBy(`#include <n.h>\n${KERNEL}`, { includeDirs: spelling }), 7, spelling)
    assert.equal(await storedBy(`#include <n.h>\n${KERNEL}`, { flags: `-I "${spelling}"` }), 7, spelling)
  }
  assert.equal(await storedBy({ file: pathToFileURL(join(folder, 'k.cl')) }), 7)
})

test('a header with #pragma once is read once, however its name is spelt', async (t) => {
  const folder = folderOf(t, { 'sub/once.h': '#pragma once\nconstant int N = 7;' })
  const names = ['sub/once.h', `sub${sep}..${sep}sub${sep}once.h`, join(folder, 'sub', 'once.h')]
  if (process.platform === 'win32') names.push('SUB\\Once.H', toNamespacedPath(names[2]))
  const source = `${names.map((name) => `#include "${name}"\n`).join('')}${KERNEL}`
  assert.equal(await storedBy(source, { includeDirs: folder }), 7)
})

test('diagnostics and the check command show a long path whole', async (t) => {
  const cwd = folderOf(t, { 'k.cl': '#include "bad.h"', [join(DEEP, 'bad.h')]: '\nconstant int y = nothing;' })
  const [file, includeDirs] = [join(cwd, 'k.cl'), join(cwd, DEEP)]
  const { diagnostics } = await context.buildProgram({ file }, { includeDirs }).catch((error) => error)
  assert.deepEqual([diagnostics[0].file, diagnostics[0].line], [join(includeDirs, 'bad.h'), 2])
  const { code, stdout } = await node([join(root, 'dist', 'cli', 'main.js'), 'check', file, '-I', includeDirs], { cwd })
  assert.equal(code, 1)
  assert.ok(stdout.startsWith(`${join(DEEP, 'bad.h')}:2:18: error: `), stdout)
  assert.match(stdout, /2 \| constant int y = nothing;/)
})

const onDisk = { skip: !['intel', 'oclgrind'].includes(driver) && 'this driver has its own disk cache' }

test('the build cache is written and read under a long path', onDisk, async (t) => {
  const folder = join(folderOf(t, {}), DEEP)
  const build = async (cl) => (await new cl.CLContext().buildProgram('kernel void k(int n) {}')).kernelNames
  assert.deepEqual(await inChild(build, { env: { OPENCL_NAPI_CACHE_DIR: folder } }), ['k'])
  const file = join(folder, 'v2', ...readdirSync(join(folder, 'v2')))
  utimesSync(file, 1000, 1000)
  const { ino } = statSync(file)
  assert.deepEqual(await inChild(build, { env: { OPENCL_NAPI_CACHE_DIR: folder } }), ['k'])
  // A hit marks the same file as used, where a miss would put a new one in its place.
  assert.deepEqual([statSync(file).ino, statSync(file).mtimeMs > 2e6], [ino, true])
})
