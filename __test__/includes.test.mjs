import assert from 'node:assert/strict'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { earliest } from '../dist/programs/questions.js'
import { CLBuildError } from '../index.js'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { folderOf } from './support/files.mjs'
import { byExpansion, byPreprocessor, plant, trees } from './support/header-trees.mjs'
import { context, inChild, needsProgram, onPocl, temporaryFolder } from './support/index.mjs'

const KERNEL = 'kernel void k(global int *out) { out[0] = N; }\n'
const guarded = (name, body) => `#ifndef ${name}\n#define ${name}\n${body}\n#endif\n`
const PRAGMA = '#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable\n'

async function stored(source, options) {
  const [{ kernels }, out] = [await context.buildProgram(source, options), new Int32Array(1)]
  await kernels.k.run(1, out)
  return out[0]
}

/** Builds `main` and the kernel as a file, beside the other `files`. */
function fromFiles(t, { main, ...files }, options) {
  const [source, { includeDirs }] = plant(temporaryFolder(t), { ...files, 'main.cl': `${main}\n${KERNEL}` })
  return stored(source, { includeDirs, ...options })
}

const CASES = {
  'a header that was first included under a guard that was already defined': {
    main: '#define A_H\n#include "a.h"\n#include "n.h"',
    'a.h': guarded('A_H', '#include "n.h"'),
    'n.h': guarded('N_H', '#define N 7'),
  },
  'a guard that is undefined again': {
    main: '#include "n.h"\n#undef N\n#undef N_H\n#include "n.h"',
    'n.h': guarded('N_H', '#define N 7'),
  },
  '__has_include of a file that is there, and of one that is not': {
    main: '#if __has_include("none.h")\n#define N 1\n#elif __has_include( "n.h" )\n#define N 7\n#endif',
    'n.h': '',
  },
  '__has_include behind macros': {
    main: `#define HAS(name) __has_include(name)\n#define FILE_NAME "né.h"
      #if HAS("none.h")\n#define N 1\n#elif defined(HAS) && HAS(FILE_NAME)\n#define N 7\n#endif`,
    'né.h': '',
  },
  'a macro for a name, beside the file that includes it': {
    main: '#include "lib/a.h"',
    'lib/a.h': '#define H "n é.h"\n#include H',
    'lib/n é.h': '#define N 7',
    'n é.h': '#define N 1',
  },
  "a name that depends on the device's macros": {
    main: '#define STRING(x) #x\n#define VERSION(x) STRING(x)\n#ifdef __OPENCL_VERSION__\n#define W yes.h\n#endif\n#include VERSION(W)',
    'yes.h': '#define N 7',
  },
  'a macro for a name in angle brackets': { main: '#define H <n.h>\n#include H', 'lib/n.h': '#define N 7' },
  'two guarded headers that include each other, with a pragma above each guard': {
    main: '#include "a.h"\n#define N (A + B)',
    'a.h': PRAGMA + guarded('A_H', '#include "b.h"\nenum { A = 3 };'),
    'b.h': PRAGMA + guarded('B_H', '#include "a.h"\nenum { B = 4 };'),
  },
  'a file that includes itself a few times': {
    main: 'enum { N = 4\n#include "n.h"\n};',
    'n.h': '+ 1\n#ifndef ONE\n#define ONE\n#include "n.h"\n#elif !defined(TWO)\n#define TWO\n#include "n.h"\n#endif',
  },
  '#include_next': {
    main: '#include <n.h>',
    'other é/n.h': '#include_next <n.h>\n#define N (M + 1)',
    'lib/n.h': '#define M 6',
  },
  'digraphs, trigraphs and continued lines': {
    main: '%:include "a.h"\n??=include "b.h"\n#in\\\nclude /* \n */ "c.h"\n#define N (A + B + C)',
    'a.h': '#define A 1',
    'b.h': '#define B 2',
    'c.h': '#define C 4',
  },
  "the file's own #line": { main: '#line 6 "generated"\n#include "a.h"\nenum { N = __LINE__ };', 'a.h': '\n\n' },
  'faults in a branch that is skipped': {
    main: '#if 0\n#include "none.h"\n#include <none.h>\n#include NONE\n#include "open.h"\n#endif\n#define N 7',
    'open.h': '/* never closed',
  },
}

for (const [title, files] of Object.entries(CASES)) {
  test(`includes: ${title}`, async (t) => assert.equal(await fromFiles(t, files), 7))
}

test('a link to a header or a folder is followed as the file system does', {
  skip: process.platform === 'win32' && 'it needs links',
}, async (t) => {
  const folder = temporaryFolder(t)
  const files = { 'deep/in/a.h': '#include "../n.h"', 'deep/n.h': '#pragma once\nenum { N = 7 };', 'n.h': '#error' }
  const [source] = plant(folder, { ...files, 'main.cl': `#include "link/a.h"\n#include "same.h"\n${KERNEL}` })
  symlinkSync(join(folder, 'deep', 'in'), join(folder, 'link'))
  symlinkSync(join(folder, 'deep', 'n.h'), join(folder, 'same.h'))
  assert.equal(await stored(source), 7)
})

test("a fault in an include is reported at the user's file and line", async (t) => {
  const latin1 = Buffer.from('/* \xe9 */\n\nconstant char text[] = "\xe9";', 'latin1')
  for (const [header, expected] of [
    ['\n#if 1\n#define N 1', /a\.h:2:.*unterminated conditional/],
    ['\n\n#endif', /a\.h:3:.*#endif without #if/],
    ['#define N 1\n/* open', /a\.h:2:.*unterminated \/\* comment/],
    ['#define H "none.h"\n#include H', /a\.h:2:.*'none\.h' file not found/],
    ['#define H 5\n\n#include H', /a\.h:3:.*needs the name of a file/],
    ['#define H "b.h"\n#include H\nint wrong = nowhere;', /a\.h:3:.*nowhere/],
    [latin1, /a\.h:3:.*not valid UTF-8/],
  ]) {
    const building = fromFiles(t, { main: '#include "a.h"', 'a.h': header, 'b.h': '\n\n\n' })
    await assert.rejects(building, (error) => error instanceof CLBuildError && expected.test(error.message), expected)
  }
  await assert.rejects(context.buildProgram('constant char text[] = "\uD800";'), /not valid UTF-8/)
  const endless = { main: '#include "a.h"', 'a.h': '#if 1\n#include "a.h"\n#endif' }
  await assert.rejects(fromFiles(t, endless), /nest 64 deep/)
})

test('a file in UTF-16 or UTF-32 gets an error that names its encoding, where it is reached', async (t) => {
  const utf16 = (text) => Buffer.from(text, 'utf16le')
  const utf32 = (text) => Buffer.from(Uint32Array.from(text, (character) => character.codePointAt(0)).buffer)
  const encoders = {
    'UTF-16LE': utf16,
    'UTF-16BE': (text) => utf16(text).swap16(),
    'UTF-32LE': utf32,
    'UTF-32BE': (text) => utf32(text).swap32(),
  }
  for (const [encoding, encode] of Object.entries(encoders)) {
    const message = (file) => new RegExp(`${file}:1:.*saved as ${encoding}; save it as UTF-8`)
    const header = encode('#define N 1\r\n')
    await assert.rejects(fromFiles(t, { main: '#include "a.h"', 'a.h': header }), { message: message('a\\.h') })
    const file = join(folderOf(t, { 'k.cl': encode('\uFEFFkernel void k() {}') }), 'k.cl')
    await assert.rejects(context.buildProgram({ file }), { name: 'CLBuildError', message: message('k\\.cl') })
  }
  const unused = { main: '#if 0\n#include "a.h"\n#endif\n#define N 3', 'a.h': utf16('\uFEFF#define N 1') }
  assert.equal(await fromFiles(t, unused), 3)
})

test('flags keep what only looks like an include folder', async () => {
  const { flags } = (await import('../dist/programs/source.js')).prepare('build', '', {
    flags: '-DA="x -Iy" -I "a b" -w',
  })
  assert.equal(flags.replace(/ +/g, ' '), '-DA="x -Iy" -w')
})

test('the cache follows every file that was read or looked for', async (t) => {
  const folder = temporaryFolder(t)
  const main = `#if __has_include("extra.h")\n#define N 9\n#else\n#include H\n#endif\n${KERNEL}`
  const [source] = plant(folder, { 'main.cl': main, 'a.h': '#define N 1', 'b.h': '#define N 2' })
  const build = (name) => stored(source, { defines: { H: `"${name}"` } })
  assert.deepEqual([await build('a.h'), await build('b.h')], [1, 2])
  writeFileSync(join(folder, 'a.h'), '#define N 3')
  assert.equal(await build('a.h'), 3)
  mkdirSync(join(folder, 'extra.h'))
  assert.equal(await build('a.h'), 3)
  const [other] = plant(join(folder, 'again'), { 'main.cl': main, 'extra.h': '' })
  assert.equal(await stored(other), 9)
})

test('the compiler runs once for ordinary headers, and not at all for a repeated build', needsFaults, async () => {
  const builds = await inChild(
    (cl) => {
      const [books, context] = [require('./__test__/support/books.cjs'), new cl.CLContext()]
      const count = () => books.read().calls.clCreateProgramWithSource
      const headers = { a: '#ifndef A\n#define A\n#include "b"\n#endif', b: '#pragma once\n#include "a"' }
      const usual = '#ifdef HOST\n#include <math.h>\n#include "b"\n#endif\n#include "a"\n#include "b"'
      return [usual, usual, '#define H "a"\n#include H', '#define H "a"\n#include H'].map((source) => {
        const before = count()
        context.buildProgramSync(`${source}\nkernel void k(int n) {} // ${process.pid}`, { headers })
        return count() - before
      })
    },
    { env: faultEnv() },
  )
  assert.deepEqual(builds, [1, 0, 2, 0])
})

test('devices of two kinds are each asked, and must agree', onPocl, async () => {
  const names = await inChild(
    (cl) => {
      const context = new cl.CLContext(cl.selectDevice().platform)
      const program = context.buildProgramSync('#define H "h"\n#include H', {
        headers: { h: 'kernel void k(int n) {}' },
      })
      return [context.devices.length, program.kernelNames]
    },
    { env: { POCL_DEVICES: 'basic pthread' } },
  )
  assert.deepEqual(names, [2, ['k']])
  const answers = [
    { number: 2, text: '"c"' },
    { number: 1, text: '"a"' },
  ]
  assert.equal(earliest(answers).text, '"a"')
  assert.throws(() => earliest([...answers, { number: 1, text: '"b"' }]), /"a" on one device .* "b" on another/)
})

test('generated trees of headers give what the C preprocessor gives', needsProgram('cpp'), (t) => {
  const folder = temporaryFolder(t)
  let accepted = 0
  const property = fc.property(trees, (tree) => {
    const input = plant(folder, tree)
    const expected = byPreprocessor(...input)
    if (expected === undefined) return
    accepted++
    assert.equal(byExpansion(...input), expected)
  })
  fc.assert(property, { seed: 20_261_227, numRuns: 150 })
  assert.ok(accepted > 75, `only ${accepted} trees were valid`)
})

test("so they do with the driver's own preprocessor", needsProgram('cpp'), async (t) => {
  const folder = temporaryFolder(t)
  let accepted = 0
  for (const tree of fc.sample(trees, { seed: 7, numRuns: 12 })) {
    const [source, options] = plant(folder, tree)
    const sum = byPreprocessor(source, options)?.replaceAll('sizeof("/*")', '3')
    if (sum === undefined) continue
    accepted++
    const expected = sum.split('+').reduce((total, term) => total + Number(term), 0)
    assert.equal(await stored(['enum { N = 0', source, `};\n${KERNEL}`], options), expected)
  }
  assert.ok(accepted > 3, `only ${accepted} trees were valid`)
})
