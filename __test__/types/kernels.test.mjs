import assert from 'node:assert/strict'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import ts from 'typescript'
import { device, node, root, temporaryFolder } from '../support/index.mjs'

const types = (cwd, ...args) => node([join(root, 'dist', 'cli', 'main.js'), 'types', ...args], { cwd })

const SOURCE = `\uFEFF#include <real.h>\r
typedef struct { int n; } Params;
kernel void saxpy(real a, global const real *x, global real *y) {}
kernel void mixed(long n, int2 at, Params p, local float *scratch, global Params *all, global uint *new) {}
#ifdef __IMAGE_SUPPORT__
kernel void blur(read_only image2d_t from, sampler_t how) {}
#endif
#ifdef EXTRA
kernel void extra(int n) {}
#endif`

const PREAMBLE = `import * as cl from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import type { Kernels } from './out/kernels.js'
const context = cl.defaultContext()
const program = await context.buildProgram<Kernels>({ file: 'k.cl' })
const { saxpy, mixed } = program.kernels
const [floats, doubles, bytes] = [new Float32Array(1), new Float64Array(1), new Uint8Array(4)]
const [x, ints] = [context.createBuffer(floats), context.createBuffer(Int32Array, 1)]
`
const GOOD = [
  'saxpy.run(1, 2, floats, floats)',
  'saxpy.runSync({ global: 1 }, floats, x, bytes)',
  'saxpy.launch(1, 2, DeviceArray.from(context, floats), x.as(Uint8Array))',
  'saxpy.launch({ global: 1, event: true }, 2, null, context.createSvmBuffer(floats)).wait()',
  'saxpy.setArgs({ a: 2, x, y: x }); saxpy.setArg("a", 1); saxpy.setArg(1, x); saxpy.clone().launch(1)',
  'mixed.launch(1, 1n, [1, 2], Int32Array.of(1), cl.local(4), x, ints); mixed.setArgs({ new: ints })',
  'program.createKernel("saxpy").run(1, 2, x, new ArrayBuffer(4))',
  'const anyKernel: cl.CLKernel = saxpy, anyProgram: cl.CLProgram = program',
  'context.buildProgramSync("").kernels.whatever?.launch(1, "a".length)',
  ...(device.imageSupport
    ? ['program.kernels.blur.launch(1, context.createImage({ width: 1 }), context.createSampler())']
    : []),
]
const BAD = [
  'program.kernels.saxpi',
  'program.kernels.extra',
  'program.createKernel("saxpi")',
  'saxpy.run(1, 2, floats)',
  'saxpy.run(1, 2, floats, floats, 1)',
  'saxpy.run(1, 2, doubles, floats)',
  'saxpy.run(1, 2n, floats, floats)',
  'saxpy.run(1, x, 2, x)',
  'saxpy.launch(1, 2, floats, x)',
  'saxpy.launch(1, 2, ints, x)',
  'saxpy.launch(1, 2, DeviceArray.from(context, doubles), x)',
  'saxpy.setArgs({ b: 1 })',
  'saxpy.setArgs({ x: floats })',
  'saxpy.setArg("a", x)',
  'saxpy.setArg(0, x)',
  'mixed.launch(1, 1, [1, 2, 3], bytes, cl.local(4), x, ints)',
  'mixed.launch(1, 1, [1, 2], 1, cl.local(4), x, ints)',
  'mixed.launch(1, 1, [1, 2], bytes, x, x, ints)',
]

function prepare(t) {
  const folder = temporaryFolder(t)
  writeFileSync(join(folder, 'k.cl'), SOURCE)
  writeFileSync(join(folder, 'real.h'), 'typedef float real;')
  return folder
}

test('with the generated types, the compiler takes each good call and refuses each bad one', async (t) => {
  const folder = prepare(t)
  assert.equal((await types(folder, 'k.cl', '-I', '.', '--out', 'out/kernels.ts')).code, 0)
  const lines = [...PREAMBLE.split('\n'), ...GOOD, ...BAD]
  writeFileSync(join(folder, 'use.mts'), lines.join('\n'))
  const paths = {
    'opencl-napi': [join(root, 'index.d.ts')],
    'opencl-napi/array': [join(root, 'dist/array/index.d.ts')],
  }
  const options = {
    strict: true,
    noEmit: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Node16,
    types: [],
    paths,
  }
  const refused = ts.getPreEmitDiagnostics(ts.createProgram([join(folder, 'use.mts')], options)).map((it) => {
    const isOwn = it.file?.fileName.endsWith('use.mts')
    return isOwn
      ? lines[it.file.getLineAndCharacterOfPosition(it.start).line]
      : ts.flattenDiagnosticMessageText(it.messageText, '\n')
  })
  assert.deepEqual([...new Set(refused)], BAD)
})

test('types prints, writes and checks', async (t) => {
  const folder = prepare(t)
  const [out, run] = [join(folder, 'k.d.ts'), (...args) => types(folder, 'k.cl', '-I.', ...args)]
  const printed = await run('-D', 'EXTRA')
  assert.match(printed.stdout, /^export interface Kernels \{.*readonly extra: .*x: cl\.PointerTo<Float32Array>/ms)
  assert.match((await run('--out', out, '--check')).stderr, /is missing/)
  writeFileSync(out, `\uFEFF${printed.stdout.replaceAll('\n', '\r\n')}`)
  const { mtimeMs } = statSync(out)
  assert.equal((await run('-DEXTRA', '--out', out, '--check')).code, 0)
  const stale = await run('--out', out, '--check')
  assert.deepEqual([stale.code, statSync(out).mtimeMs], [1, mtimeMs])
  assert.match(stale.stderr, /does not match k\.cl/)

  const broken = await run('--out', out, '-D', 'saxpy=(')
  assert.deepEqual([broken.code, broken.stdout, statSync(out).mtimeMs], [1, '', mtimeMs])
  assert.match(broken.stderr, /k\.cl:3:\d+: error/)
  for (const args of [['--check'], ['--out', 'k.cl'], ['other.cl']]) assert.equal((await run(...args)).code, 2)
  assert.equal(readFileSync(join(folder, 'k.cl'), 'utf8'), SOURCE)
})
