import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { CLBuildError, CLError } from '../index.js'
import { context, device, driver, inChild, needs, needsLinker, temporaryFolder } from './support/index.mjs'
import { storeConstant } from './support/spirv.mjs'

const store = (value) => `kernel void k(global int *out) { out[0] = ${value}; }`
const BROKEN = '// naïve café\nkernel void k(global int *out) {\n  out[0] = nowhere;\n}\n'

async function stored(source, options) {
  const [{ kernels }, out] = [await context.buildProgram(source, options), new Int32Array(1)]
  await kernels.k.run(1, out)
  return out[0]
}

async function firstError(building) {
  const error = await building.then(assert.fail, (thrown) => thrown)
  assert.ok(error instanceof CLBuildError && error instanceof CLError, error.stack)
  const { file, line, message } = error.diagnostics.find((it) => it.severity === 'error')
  assert.ok(error.log.includes(message) && error.message.includes(`${file}:${line}:`) && error.stack.includes(message))
  return `${file}:${line}: ${message}`
}

test('a program tells about itself', async () => {
  const program = await context.buildProgram(['// é', store(1)])
  assert.deepEqual(
    [program.source, program.kernelNames, program.getBuildStatus(device)],
    [`// é\n${store(1)}`, ['k'], 'success'],
  )
  assert.deepEqual([typeof program.getBuildLog(), program.getBuildInfo().binaryType], ['string', 'executable'])
  assert.deepEqual(Object.keys(context.buildProgramSync('').kernels), [])
})

test("every way of building reports the user's file and line", async (t) => {
  const file = join(temporaryFolder(t), 'my kernel.cl')
  writeFileSync(file, `\uFEFF${BROKEN.replaceAll('\n', '\r\n')}`)
  const options = { defines: { A: 1, B: 2 }, headers: { 'a.h': '\n\n\n\n', 'bad.h': BROKEN } }
  const skipped = '#if 0\n#include "a.h"\n#endif\n'
  for (const [place, building] of [
    ['<source>:3', () => context.buildProgram(BROKEN)],
    ['mine.cl:3', () => context.buildProgram(BROKEN, { ...options, name: 'mine.cl', cache: false })],
    [`${file}:3`, () => context.buildProgram({ file }, options)],
    [`${file}:3`, () => context[needsLinker.skip ? 'buildProgram' : 'compileProgram']({ file: pathToFileURL(file) })],
    ['<source>:3', async () => context.buildProgramSync(BROKEN)],
    ['bad.h:3', () => context.buildProgram('\n#include "bad.h"', options)],
    ['<source>:7', () => context.buildProgram(`#include "a.h"\n${skipped}${BROKEN}`, options)],
  ]) {
    assert.equal(await firstError(building()), `${place}: use of undeclared identifier 'nowhere'`)
  }
})

test('files with a BOM, CRLF or accents build, with includes from folders with spaces', async (t) => {
  const folder = temporaryFolder(t)
  mkdirSync(join(folder, 'more headers'))
  writeFileSync(
    join(folder, 'main.cl'),
    `\uFEFF// café\r\n#include "near.h"\r\n#include <far.h> // ünïcode\r\n${store('NEAR + \\\r\nFAR')}`,
  )
  writeFileSync(join(folder, 'near.h'), Buffer.from('/* d\xe9j\xe0 */\r#define NEAR 1', 'latin1'))
  writeFileSync(join(folder, 'more headers', 'far.h'), '\uFEFF#define FAR 20')
  const source = { file: join(folder, 'main.cl') }
  assert.equal(await stored(source, { includeDirs: [join(folder, 'more headers')] }), 21)
  writeFileSync(join(folder, 'near.h'), '#define NEAR 2')
  assert.equal(await stored(source, { flags: `-I "${join(folder, 'more headers')}"` }), 22)
  await assert.rejects(context.buildProgram({ file: join(folder, 'none.cl') }), { code: 'ENOENT' })
})

test('a kernel with no parameters builds, and its neighbours keep their signatures', needsLinker, async () => {
  const source = `kernel void none(void) {}\nkernel void k(float x, global int *out) { out[0] = x; }`
  const built = await context.buildProgram(source)
  const linked = await context.linkProgram([await context.compileProgram(source)])
  for (const { kernels } of [built, await context.buildProgram({ binaries: built.getBinaries() }), linked]) {
    const out = new Int32Array(1)
    await Promise.all([
      kernels.none.run(1),
      kernels.k.run(1, kernels === linked.kernels && driver === 'nvidia' ? Float32Array.of(3) : 3, out),
    ])
    assert.deepEqual([out[0], kernels.none.args], [3, []])
  }
})

test('includes obey guards, #pragma once, conditions and comments', async () => {
  const headers = {
    'lib/a.h': '#ifndef A_H\n#define A_H\n#include "b.h"\nint a(void) { return 1; }\n#endif',
    'lib/b.h': '#pragma once\n#include "a.h"\nint b(void) { return 10; }',
  }
  const source = `#ifdef NEVER\n#include "missing.h"\n#include "lib/b.h"\n#endif\n/*\n#include "missing.h"\n*/
    #include "lib/a.h"\n#include "lib/b.h"\n#include "lib/a.h"\n${store('a() + b()')}`
  assert.equal(await stored(source, { headers }), 11)
  assert.match(
    await firstError(context.buildProgram(source, { headers, defines: { NEVER: true } })),
    /^<source>:2: .*'missing.h' file not found/,
  )
})

test('headers that all include each other are written in once', async () => {
  const names = Array.from({ length: 40 }, (_, index) => `h${index}`)
  const header = (name, index) =>
    `#ifndef ${name}\n#define ${name} ${index}\n${names
      .slice(0, index)
      .map((it) => `#include "${it}"\n`)
      .join('')}#endif\n`
  const headers = Object.fromEntries(names.map((name, index) => [name, header(name, index)]))
  assert.equal(await stored(`#include "h39"\n${store('h39 + h1')}`, { headers }), 40)
})

test('cycles, deep includes and huge sources are refused quickly', async () => {
  assert.match(await firstError(context.buildProgram('#include "a"', { headers: { a: '#include "a"' } })), /cycle/)
  const chain = (length, repeat) =>
    Object.fromEntries(Array.from({ length }, (_, n) => [`h${n}`, `#include "h${n + 1}"\n`.repeat(repeat)]))
  const start = performance.now()
  await assert.rejects(context.buildProgram('#include "h0"', { headers: chain(100, 1) }), /nest 64 deep/)
  await assert.rejects(context.buildProgram('#include "h0"', { headers: chain(40, 2) }), /number 10000/)
  await assert.rejects(context.buildProgram(' '.repeat(2 ** 24 + 1)), /at most 16777216 bytes/)
  assert.ok(performance.now() - start < 5000)
})

test('defines stay within their own line, and bad options are refused', async () => {
  const defines = { N: -3, ON: true, OFF: false, TYPE: 'unsigned int', 'TWICE(x)': '((x) * 2)', TEXT: '"a b"' }
  assert.equal(await stored(store('10-N + ON + OFF + sizeof(TYPE) + TWICE(100) + sizeof(TEXT)'), { defines }), 222)
  for (const bad of [{ 'A B': 1 }, { A: '1\n#error' }, { A: '1 \\' }, { A: '/*' }, { A: {} }]) {
    await assert.rejects(context.buildProgram('', { defines: bad }), TypeError)
  }
  await assert.rejects(context.buildProgram('', { flags: '-w -D' }), /must not end in -D/)
  await assert.rejects(context.buildProgram('', { flags: '-I' }), /must not end in -I/)
  await assert.rejects(context.buildProgram('a\0b'), /NUL/)
  await assert.rejects(context.buildProgram('', { define: {} }), /unknown option 'define'/)
  await assert.rejects(context.buildProgram(42), /needs a string/)
  await assert.rejects(context.buildProgram(store(1), { flags: '-no-such-flag' }), CLError)
})

test('programs are compiled apart and linked, also through a library', needsLinker, async () => {
  const helper = await context.compileProgram('int triple(int x) { return 3 * x; }')
  const main = context.compileProgramSync(
    'int triple(int x); kernel void k(int x, global int *out) { out[0] = triple(x); }',
  )
  assert.throws(() => main.createKernel('k'), /until it is linked/)
  const library = await context.linkProgram([helper], { library: true })
  for (const parts of [
    [main, helper],
    [main, library],
  ]) {
    const [linked, out] = [await context.linkProgram(parts), new Int32Array(1)]
    await linked.kernels.k.run(1, 5, out)
    assert.equal(out[0], 15)
    await assert.rejects(context.linkProgram([linked]), /from compileProgram/)
  }
  await assert.rejects(context.linkProgram([helper, helper]), /each program once/)
  // Oclgrind ends the process for a function that is defined twice.
  if (driver !== 'oclgrind') await assert.rejects(context.linkProgram([helper, library]), CLBuildError)
  await assert.rejects(context.linkProgram([]), TypeError)
})

const SCALE = 'typedef struct { int n; } By; kernel void k(float a, By by, global float *x) { x[0] *= a * by.n; }'

test('saved binaries load in a new process, and take plain numbers', async (t) => {
  const file = join(temporaryFolder(t), 'saved.bin')
  writeFileSync(file, (await context.buildProgram(SCALE)).getBinaries()[0])
  const result = await inChild(
    async (cl, path) => {
      const { kernels } = await new cl.CLContext().buildProgram({ binaries: [require('node:fs').readFileSync(path)] })
      const x = Float32Array.of(7)
      await kernels.k.run(1, 3, Int32Array.of(2), x)
      return [x[0], kernels.k.args[1].size]
    },
    { input: file },
  )
  assert.deepEqual(result, [42, 4])
  const bytes = readFileSync(file)
  const flipped = (at) => bytes.map((byte, index) => (index === at ? byte ^ 1 : byte))
  for (const damaged of [
    bytes.subarray(0, -1),
    bytes.subarray(0, 100),
    bytes.subarray(0, 3),
    flipped(0),
    flipped(bytes.length >> 1),
  ]) {
    await assert.rejects(context.buildProgram({ binaries: [damaged] }), {
      code: 'CL_INVALID_BINARY',
      message: /damaged/,
    })
  }
})

test("a driver's raw binary loads too", async () => {
  const binaries = (await context.buildProgram(SCALE)).getBinaries({ raw: true })
  const [{ kernels }, x] = [await context.buildProgram({ binaries }), Float32Array.of(7)]
  await kernels.k.run(1, kernels.k.args ? 3 : Float32Array.of(3), Int32Array.of(2), x)
  assert.equal(x[0], 42)
  await assert.rejects(context.buildProgram({ binaries: [] }), /one binary for each/)
})

const takesSpirv = Boolean(device.ilVersion?.includes('SPIR-V'))

test('SPIR-V builds with its specialization constants', needs(takesSpirv, 'SPIR-V'), async () => {
  assert.equal(await stored({ il: storeConstant }), 5)
  assert.equal(await stored({ il: storeConstant }, { specConstants: { 1: Int32Array.of(77) } }), 77)
  await assert.rejects(context.buildProgram({ il: new Uint8Array(40) }), /not a SPIR-V module/)
})

test('what the device lacks is refused by its name', async () => {
  const unsupported = (error) => error.code === 'ERR_CL_UNSUPPORTED' && error.message.includes(device.name)
  if (!takesSpirv) await assert.rejects(context.buildProgram({ il: storeConstant }), unsupported)
  await assert.rejects(context.buildProgram({ builtInKernels: ['no.such.kernel'] }), unsupported)
  await assert.rejects(context.buildProgram('', { specConstants: { 1: true } }), /unknown option/)
})

test('a list of sources may mix strings and files, each with its own lines and includes', async (t) => {
  const folder = temporaryFolder(t)
  const [file, broken] = [join(folder, 'part.cl'), join(folder, 'broken.cl')]
  writeFileSync(join(folder, 'near.h'), '#define NEAR 20')
  writeFileSync(file, '\uFEFF#include "near.h"\r\nint part(void) { return BASE + NEAR; } // no line end')
  writeFileSync(broken, BROKEN)
  assert.equal(await stored(['#define BASE 1', { file }, store('part()')]), 21)
  assert.match(await firstError(context.buildProgram(['\n\n', { file: pathToFileURL(broken) }])), /broken\.cl:3: /)
  assert.match(await firstError(context.buildProgram(['#define BASE 1', { file }, BROKEN])), /^<source>:4: /)
  await assert.rejects(context.buildProgram(['', { file, il: 1 }]), TypeError)
})

test('a typed array or a bigint defines a literal of exactly its type and value', async () => {
  const integers = (bits) => [0, 1, -1, 2 ** (bits - 1), 2 ** (bits - 1) - 1]
  const floats = [2, -0, 0.1, 1 / 3, 1e21, -1e-7, 16_777_217, 3.4e38, -Infinity]
  const arrays = {
    char: Int8Array.from(integers(8)),
    uchar: Uint8Array.from(integers(8)),
    short: Int16Array.from(integers(16)),
    ushort: Uint16Array.from(integers(16)),
    int: Int32Array.from(integers(32)),
    uint: Uint32Array.from(integers(32)),
    long: BigInt64Array.from(integers(64), BigInt),
    ulong: BigUint64Array.from(integers(64), BigInt),
    float: Float32Array.from(floats),
    ...(device.doubleFpConfig.length > 0 && { double: Float64Array.from([...floats, 5e-324]) }),
  }
  for (const [type, array] of Object.entries(arrays)) {
    const defines = Object.fromEntries(Array.from(array, (_, n) => [`V${n}`, array.subarray(n, n + 1)]))
    const lines = Object.keys(defines).map(
      (name, n) => `out[${n}] = ${name}; *same &= __builtin_types_compatible_p(__typeof__(${name}), ${type});`,
    )
    const source = `kernel void k(global ${type} *out, global int *same) { ${lines.join('\n')} }`
    const [out, same] = [new array.constructor(array.length), Int32Array.of(1)]
    await (await context.buildProgram(source, { defines })).kernels.k.run(1, out, same)
    assert.deepEqual([out, same[0]], [array, 1], type)
  }
  const defines = { A: -5n, B: 2n ** 64n - 1n, C: Float32Array.of(Number.NaN), D: 2 }
  assert.equal(await stored(store('10-A + (B > 0) + (C != C) + sizeof(A) + sizeof(D)'), { defines }), 29)
  for (const A of [2n ** 64n, new Float32Array(2), new Int32Array(0)]) {
    await assert.rejects(context.buildProgram('', { defines: { A } }), { name: 'RangeError', message: /defines\.A/ })
  }
})
