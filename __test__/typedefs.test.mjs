import assert from 'node:assert/strict'
import { test } from 'node:test'
import { unpack } from '../dist/programs/saved.js'
import { local } from '../index.js'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { inFormat1 } from './support/format-1.mjs'
import { context, device, driver, inChild, isPosed, isWine, needs, needsLinker } from './support/index.mjs'

const hasDouble = device.doubleFpConfig.length > 0
const SCALE = `typedef float real;
  kernel void k(real v, global real *o) { o[0] *= v; }`
const resolved = (kernel) => kernel.args.map((parameter) => parameter.resolvedType)

async function scaled({ kernels }, factor) {
  const out = Float32Array.of(7)
  await kernels.k.run(1, factor, out)
  return out[0]
}

test('a typedef takes what its built-in type takes, and still its bytes', async () => {
  const program = await context.buildProgram(SCALE)
  const { k } = program.kernels
  assert.deepEqual(
    [resolved(k), k.args.map((it) => it.typeName)],
    [
      ['float', 'float*'],
      ['real', 'real*'],
    ],
  )
  assert.deepEqual([await scaled(program, 3), await scaled(program, Float32Array.of(2))], [21, 14])
  const buffer = context.createBuffer(Float32Array.of(1))
  for (const factor of [2, 3]) k.launch(1, factor, buffer)
  await k.run(1, new Uint8Array(Float32Array.of(5).buffer), buffer.as(Uint8Array))
  assert.deepEqual(await buffer.read(), Float32Array.of(30))
  for (const wrong of [new Float64Array(1), new Int32Array(1), context.createBuffer(Float64Array, 1)]) {
    await assert.rejects(k.run(1, 3, wrong), { name: 'TypeError', message: /global real \*o.*Float32Array/ })
  }
  await assert.rejects(k.run(1, Float64Array.of(3), buffer), /needs 4 bytes, got 8/)
  await assert.rejects(k.run(1, '3', buffer), /needs a number/)
})

test('every scalar and vector is found through chains of typedefs and macros', async () => {
  const scalars = ['char', 'uchar', 'short', 'ushort', 'int', 'uint', 'long', 'ulong', 'float']
  if (hasDouble) scalars.push('double')
  const types = scalars.flatMap((name) => ['', 2, 3, 4, 8, 16].map((lanes) => name + lanes))
  const source = types.map(
    (type, n) => `#define BASE${n} ${type}
      typedef BASE${n} inner${n};
      typedef const inner${n} outer${n};
      kernel void k${n}(outer${n} v, global inner${n} *g, constant outer${n} *c, local inner${n} *l) { *g = v; }`,
  )
  const { kernels } = await context.buildProgram(source)
  for (const [n, type] of types.entries()) {
    assert.deepEqual(resolved(kernels[`k${n}`]), [type, `${type}*`, `${type}*`, `${type}*`])
  }
  const [out, k] = [new Int16Array(4), kernels[`k${types.indexOf('short3')}`]]
  for (const value of [[1, -2, 3], Int16Array.of(1, -2, 3), Int16Array.of(1, -2, 3, 0)]) {
    await k.run(1, value, out.fill(0), null, local(8))
    assert.deepEqual([...out.subarray(0, 3)], [1, -2, 3])
  }
  await assert.rejects(k.run(1, [1, 2, 40_000], out, null, local(8)), RangeError)
})

test('other spellings resolve, and structs do not', async () => {
  const { k } = (
    await context.buildProgram(`
      typedef struct { int a, b; } Pair;
      typedef struct Hidden Hidden;
      struct Tagged { int a; };
      typedef global float *floats;
      typedef unsigned word;
      typedef signed char small;
      typedef void nothing;
      typedef half narrow;
      typedef float row[4];
      typedef enum { RED = -1, GREEN } Colour;
      kernel void k(Pair a, global Pair *b, global Hidden *c, global struct Tagged *d, floats e, word f, small g,
                    global nothing *h, global narrow *i, global row *j, Colour l, unsigned int m, global void *n) {}
      #define word short
      #define float int`)
  ).kernels
  const none = undefined
  const expected = [none, none, none, none, 'float*', 'uint', 'char', 'void*', 'half*', none, 'int', 'uint', 'void*']
  assert.deepEqual([resolved(k), k.args[0].size], [expected, 8])
})

test('the device decides a typedef that depends on its macros', async () => {
  const source = `#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\nkernel void k(real v) {}`
  assert.deepEqual(resolved((await context.buildProgram(source)).kernels.k), [hasDouble ? 'double' : 'float'])
})

test('each unit of a linked program has its own typedefs', needsLinker, async () => {
  const unit = (name, type) =>
    context.compileProgram(`typedef ${type} real; // not ${name === 'a' ? 'b' : 'a'}
      int twice(int x);
      kernel void ${name}(real v, global real *o) { o[0] = v + twice(1); }`)
  const parts = [await unit('a', 'float'), await unit('b', 'long')]
  const { a, b } = (
    await context.linkProgram([...parts, await context.compileProgram('int twice(int x) { return 2 * x; }')])
  ).kernels
  const [floats, longs] = [new Float32Array(1), new BigInt64Array(1)]
  await Promise.all([a.run(1, 0.5, floats), b.run(1, 5, longs)])
  assert.deepEqual([floats[0], longs[0]], [2.5, 7n])
})

const images = isPosed ? { skip: 'the addon cannot tell PoCL behind the pose' } : needs(device.imageSupport, 'images')

test('a typedef of an image works, or on PoCL is refused', images, async () => {
  const source = `typedef read_only image2d_t picture;
    kernel void k(picture p, global int *o) { o[0] = get_image_width(p); }`
  const [{ k }, out] = [(await context.buildProgram(source)).kernels, new Int32Array(1)]
  assert.equal(k.args[0].resolvedType, 'image2d_t')
  const running = k.run(1, context.createImage({ width: 3, height: 1 }), out)
  if (driver === 'pocl') await assert.rejects(running, { code: 'ERR_CL_UNSUPPORTED', message: /typedef of an image/ })
  else assert.equal(await running.then(() => out[0]), 3)
})

test('a typedef of a sampler works in every mode, also from a saved binary', images, async () => {
  const built = await context.buildProgram(`typedef sampler_t inner; typedef inner how;
    kernel void k(read_only image2d_t p, how s, float x, global float *o) {
      o[0] = read_imagef(p, s, (float2)(x, 0.5f)).x;
    }`)
  const { k } = (await context.buildProgram({ binaries: built.getBinaries() })).kernels
  assert.deepEqual([k.args[1].typeName, k.args[1].resolvedType], ['how', 'sampler_t'])
  const data = Float32Array.of(10, 0, 0, 0, 20, 0, 0, 0)
  const [image, out] = [context.createImage({ width: 2, height: 1, dataType: 'float', data }), new Float32Array(1)]
  for (const [options, x, expected] of [
    [{}, 5, 20],
    [{ filter: 'linear' }, 1, 15],
    [{ addressing: 'clamp' }, 5, 0],
    [{ normalizedCoords: true, addressing: 'repeat' }, 1.25, 10],
    [{ normalizedCoords: true, addressing: 'mirrored-repeat' }, 1.25, 20],
  ]) {
    await k.run(1, image, context.createSampler(options), x, out)
    assert.equal(out[0], expected, JSON.stringify(options))
  }
  await assert.rejects(k.run(1, image, new Uint8Array(8), 0, out), /needs a sampler/)
})

const hasQueues = !isWine && device.maxOnDeviceQueues > 0

test('a typedef of queue_t takes an on-device queue, and no bytes', needs(hasQueues, 'on-device queues'), async () => {
  const source = `typedef queue_t line;
    kernel void k(line q, global int *o) {
      enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ o[0] = 9; });
    }`
  const [{ k }, out] = [(await context.buildProgram(source, { flags: '-cl-std=CL2.0' })).kernels, new Int32Array(1)]
  assert.equal(k.args[0].resolvedType, 'queue_t')
  await assert.rejects(k.run(1, BigInt64Array.of(8n), out), /needs an on-device queue/)
  await k.run(1, context.createQueue({ onDevice: true }), out)
  assert.equal(out[0], 9)
})

test('saved binaries keep resolved types, and those of version 1 take bytes', async () => {
  const binaries = (await context.buildProgram(SCALE)).getBinaries()
  const loaded = await context.buildProgram({ binaries })
  assert.deepEqual([resolved(loaded.kernels.k), await scaled(loaded, 3)], [['float', 'float*'], 21])

  const old = await context.buildProgram({ binaries: inFormat1(binaries[0]) })
  assert.deepEqual(resolved(old.kernels.k), [undefined, undefined])
  assert.equal(await scaled(old, Float32Array.of(3)), 21)

  const plain = (await context.buildProgram('kernel void k(float v, global float *o) { o[0] *= v; }')).getBinaries()
  assert.equal(unpack(Buffer.from(plain[0])).version, 2)
  for (const saved of [plain[0], inFormat1(plain[0])]) {
    const program = await context.buildProgram({ binaries: saved })
    assert.deepEqual([resolved(program.kernels.k), await scaled(program, 3)], [['float', 'float*'], 21])
  }
})

test('only a program with a typedef among its parameters is built twice', needsFaults, async () => {
  const builds = await inChild(
    (cl) => {
      const [books, context] = [require('./__test__/support/books.cjs'), new cl.CLContext()]
      const count = () => books.read().calls.clCreateProgramWithSource
      return ['float4 a, global struct S *b, global void *c, local uint *d', 'real a, global real *b, S c'].map(
        (list) => {
          const before = count()
          const source = `typedef float real; typedef struct S { real a; } S; kernel void k(${list}) {}`
          context.buildProgramSync(source, { cache: false })
          return count() - before
        },
      )
    },
    { env: faultEnv() },
  )
  assert.deepEqual(builds, [1, 2])
})
