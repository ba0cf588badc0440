import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CLContext, local } from '../index.js'
import { context, counting, device, isWine, needs, spawnWith } from './support/index.mjs'

const program = await context.buildProgram(`
  kernel void saxpy(float a, global const float *x, global float *y) { y[get_global_id(0)] += a * x[get_global_id(0)]; }
  kernel void mixed(float a, float b, int i, uint u, global float *out) { out[0] = a + b + i + u; }
  kernel void ids(global int *out, int count) {
    size_t at = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    if (at < count) out[at] = at * 100 + get_local_size(0);
  }
  kernel void total(global const int *x, local int *shared, global int *out) {
    shared[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) for (int i = 0; i < get_local_size(0); i++) out[0] += shared[i];
  }
  kernel void is_null(constant int *x, global int *out) { out[0] = x == 0; }
  kernel void two(global int *a, global int *b) { a[0] += 1; b[1] += 2; }
  kernel __attribute__((reqd_work_group_size(4, 1, 1))) void constructor(global int *out) { out[0] = get_local_size(0); }`)
const { kernels } = program

test('run uploads host data, and copies back all but const', async () => {
  const [x, y] = [Float32Array.of(1, 2, 3), Float32Array.of(0, 10, 20, 30).subarray(1)]
  const running = kernels.saxpy.run({ global: 3 }, 2, x, y)
  x.fill(-1)
  await running
  assert.deepEqual(
    [[...x], [...y]],
    [
      [-1, -1, -1],
      [12, 24, 36],
    ],
  )
  kernels.saxpy.runSync([3], 1, y, y)
  assert.deepEqual([...y], [24, 48, 72])
})

test('one array for two written parameters gets both results, and overlapping ones are refused', async () => {
  const data = new Int32Array(3)
  await kernels.two.run(1, data, data)
  assert.deepEqual([...data], [1, 2, 0])
  await assert.rejects(kernels.two.run(1, data.subarray(0, 2), data.subarray(1)), /overlaps/)
})

test('every scalar and vector type is echoed', async () => {
  const types = {
    char: [Int8Array, -128],
    uchar: [Uint8Array, 240],
    short: [Int16Array, -32768],
    ushort: [Uint16Array, 65000],
    int: [Int32Array, -(2 ** 31)],
    uint: [Uint32Array, 2 ** 32 - 16],
    float: [Float32Array, 0.5],
    long: [BigInt64Array, -(2n ** 63n)],
    ulong: [BigUint64Array, 2n ** 64n - 16n],
    ...(device.hasExtension('cl_khr_fp64') && { double: [Float64Array, 0.1] }),
  }
  const lanes = ['', 2, 3, 4, 8, 16]
  const echo = (type) => `kernel void echo_${type}(${lanes.map((n) => `${type}${n} v${n}`)}, global ${type} *out) {
    out[0] = v; ${lanes
      .slice(1)
      .map((n, index) => `vstore${n}(v${n}, 0, out + ${16 * (index + 1)});`)
      .join(' ')} }`
  const built = await context.buildProgram(Object.keys(types).map(echo))
  for (const [type, [Type, first]] of Object.entries(types)) {
    const values = (n) =>
      Array.from({ length: n }, (_, index) => first + (typeof first === 'bigint' ? BigInt(index) : index))
    const [out, expected] = [new Type(96), new Type(96)]
    for (const [index, n] of lanes.entries()) expected.set(values(n || 1), 16 * index)
    await built.kernels[`echo_${type}`].run(
      1,
      first,
      values(2),
      values(3),
      Type.from(values(4)),
      values(8),
      values(16),
      out,
    )
    assert.deepEqual(out, expected, type)
  }
})

test('half scalars and vectors are passed', needs(device.hasExtension('cl_khr_fp16'), 'cl_khr_fp16'), async () => {
  const half = await context.buildProgram(
    '#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void h(half a, half2 b, global float *out) { out[0] = a + b.y; }',
  )
  const out = new Float32Array(1)
  await half.kernels.h.run(1, 1.5, [0, 2], out)
  assert.equal(out[0], 3.5)
})

test('numbers become what the signature says, and misuse names the kernel and the parameter', async () => {
  const [out, buffer] = [new Float32Array(1), context.createBuffer(Float32Array, 1)]
  await kernels.mixed.run(1, 3, 0.5, 0, 0, out)
  assert.equal(out[0], 3.5)
  const refused = (args, name, message) => assert.throws(() => kernels.mixed.launch(1, ...args), { name, message })
  refused([0, 0, 1.5, 0, buffer], 'RangeError', /^mixed argument 2 \(int i\) needs an integer/)
  refused([0, 0, 0, -1, buffer], 'RangeError', /^mixed argument 3 \(uint u\) needs an integer from 0/)
  refused([1e39, 0, 0, 0, buffer], 'RangeError', /^mixed argument 0 \(float a\)/)
  refused(['1', 0, 0, 0, buffer], 'TypeError', /needs a number, got a string/)
  refused([0, 0, 0, 0, 5], 'TypeError', 'mixed argument 4 (global float *out) needs a buffer, got a number')
  refused([0, 0, 0, 0, out], 'TypeError', /only run\(\)/)
  refused(
    [0, 0, 0, 0, context.createBuffer(Float64Array, 1)],
    'TypeError',
    /Float32Array or of bytes, got one of Float64Array/,
  )
  refused([0, 0, 0, 0, new CLContext(device).createBuffer(4)], 'TypeError', /another context/)
  refused([0, 0, 0], 'TypeError', /^mixed argument 3 \(uint u\) is missing/)
  refused([0, 0, 0, 0, buffer, 0], 'TypeError', /takes 5 arguments, got 6/)
  await assert.rejects(kernels.mixed.run(1, 0, 0, 0, 0, new Int32Array(1)), /got one of Int32Array/)
  await kernels.mixed.run(1, 1, 1, 1, 1, buffer.as(Uint8Array))
  assert.equal(buffer.readSync()[0], 4)
})

test('local memory and null pointers are arguments', async () => {
  const [x, out] = [counting(Int32Array, 64, (index) => index + 1), new Int32Array(1)]
  await kernels.total.run({ global: 64, local: 64 }, x, local(Int32Array, 64), out)
  assert.equal(out[0], 2080)
  await assert.rejects(kernels.total.run(64, x, local(device.localMemSize + 1), out), /more local memory/)
  await assert.rejects(kernels.total.run(64, x, 256, out), /needs local\(byteLength\)/)
  assert.throws(() => local(0), RangeError)
  await kernels.is_null.run(1, null, out)
  assert.equal(out[0], 1)
})

test('a launch takes null and a buffer by turns, and null only for a pointer', async () => {
  const [x, out] = [context.createBuffer(Int32Array, 1), context.createBuffer(Int32Array, 1)]
  for (const given of [null, null, x, null, x, x]) {
    kernels.is_null.launch(1, given, out)
    assert.deepEqual(await out.read(), Int32Array.of(Number(given === null)))
  }
  assert.throws(() => kernels.total.launch(1, x, null, out), /needs local\(byteLength\)/)
})

test('ranges have up to three dimensions, an offset, and may be empty', async () => {
  const ids = async (range) => {
    const out = new Int32Array(8).fill(-1)
    await kernels.ids.run(range, out, 8)
    return [...out]
  }
  assert.deepEqual(await ids({ global: [2, 2, 2], local: [2, 1, 1] }), [2, 102, 202, 302, 402, 502, 602, 702])
  assert.deepEqual(await ids({ global: 2, offset: 5, local: 1 }), [-1, -1, -1, -1, -1, 501, 601, -1])
  assert.deepEqual(await ids({ global: 3, local: 4, roundUp: true }), [4, 104, 204, 304, -1, -1, -1, -1])
  assert.deepEqual(await ids([4, 0]), Array(8).fill(-1))
  await assert.rejects(ids({ global: 1000, local: 64 }), /roundUp: true to run 1024/)
  for (const range of [
    -1,
    1.5,
    Number.NaN,
    [],
    [1, 1, 1, 1],
    { global: 4, local: 0 },
    { global: 4, local: [1, 1] },
    { global: 2 ** 33, local: 1 },
    { global: 2 ** 20, local: 2 ** 20 },
  ]) {
    await assert.rejects(ids(range), { name: 'RangeError', message: /^ids: / })
  }
  for (const range of [undefined, '4', {}, { global: 4, locl: 2 }, { global: 4, event: true }])
    await assert.rejects(ids(range), TypeError)
})

test("a kernel's required group size is the default", async () => {
  const out = new Int32Array(1)
  await kernels.constructor.run(4, out)
  assert.deepEqual([out[0], kernels.constructor.getWorkGroupInfo().compileWorkGroupSize], [4, [4, 1, 1]])
  await assert.rejects(kernels.constructor.run({ global: 4, local: 2 }, out), /reqd_work_group_size/)
})

test('setArg binds by index or name, can rebind, and is copied by clone', async () => {
  const [kernel, a, b] = [
    program.createKernel('ids'),
    context.createBuffer(Int32Array, 1),
    context.createBuffer(Int32Array, 1),
  ]
  kernel.setArg('out', a)
  assert.throws(() => kernel.launch(1), /argument 1 \(int count\) is missing/)
  kernel.setArg(1, 1)
  const twin = kernel.clone()
  kernel.setArg(0, b)
  kernel.launch(1)
  assert.deepEqual([a.readSync()[0], b.readSync()[0]], [0, 1])
  twin.launch(1)
  assert.equal(a.readSync()[0], 1)
  b.release()
  assert.throws(() => kernel.launch(1), { code: 'ERR_CL_RELEASED', message: /ids argument 0/ })
  assert.throws(() => kernel.setArg('nope', 1), /no parameter 'nope'; it has out, count/)
  assert.throws(() => kernel.setArg(2, 1), RangeError)
})

test('a launch that repeats the last one still sees every change in between', async () => {
  const [kernel, gate, other] = [program.createKernel('saxpy'), context.createUserEvent(), context.createQueue()]
  const [x, y, z] = [1, 0, 0].map((value) => context.createBuffer(Float32Array.of(value)))
  kernel.launch({ global: 1, queue: other, waitFor: gate }, 1000, x, z)
  for (const a of [1, 2, 2]) kernel.launch(1, a, x, y)
  assert.throws(() => kernel.launch(1, 1e39, x, y), RangeError)
  kernel.launch(1, 2, x, y)
  gate.complete()
  await other.finish()
  for (const target of [y, y, z, y]) kernel.launch(1, 2, x, target)
  await kernel.run(1, 100, x, z)
  kernel.launch(1, 2, x, y)
  assert.deepEqual([y.readSync()[0], z.readSync()[0]], [15, 1102])
  x.release()
  assert.throws(() => kernel.launch(1, 2, x, y), { code: 'ERR_CL_RELEASED' })
})

test('a kernel describes itself', () => {
  assert.deepEqual(
    kernels.saxpy.args.map(({ name, typeName, addressSpace, typeQualifiers }) => [
      name,
      typeName,
      addressSpace,
      typeQualifiers,
    ]),
    [
      ['a', 'float', 'private', []],
      ['x', 'float*', 'global', ['const']],
      ['y', 'float*', 'global', []],
    ],
  )
  assert.equal(kernels.saxpy.getWorkGroupInfo(device), kernels.saxpy.getWorkGroupInfo())
  assert.ok(kernels.saxpy.getWorkGroupInfo().workGroupSize >= 64)
  assert.equal(program.kernels.saxpy, kernels.saxpy)
  assert.throws(() => program.createKernel('saxby'), /no kernel 'saxby'; it has .*saxpy/)
})

test('sub-group queries answer, or are refused as unsupported', () => {
  const ask = () => kernels.saxpy.getSubGroupInfo({ local: 64, count: 1 })
  if (!device.maxNumSubGroups) return assert.throws(ask, { code: 'ERR_CL_UNSUPPORTED' })
  const { maxSubGroupSizeForNdrange, subGroupCountForNdrange } = ask()
  assert.equal(maxSubGroupSizeForNdrange * subGroupCountForNdrange, 64)
})

const showsPrintf = { skip: isWine && "under Wine the driver writes to this machine's output, not to the child's" }

test("a kernel's printf is shown, even if nothing waits for it", showsPrintf, async () => {
  const { stdout, code } = await spawnWith(async (cl) => {
    const { kernels } = await new cl.CLContext().buildProgram('kernel void say(int n) { printf("number %d\\n", n); }')
    kernels.say.launch(1, 42)
  })
  assert.deepEqual([code, stdout.trim()], [0, 'number 42'])
})

test('setArgs sets arguments by name: all of them, or on an error none', async () => {
  const { k } = (await context.buildProgram('kernel void k(int a, int b, global int *out) { *out = a * 10 + b; }'))
    .kernels
  const out = context.createBuffer(Int32Array, 1)
  k.setArgs({ out, b: 2, a: 1 })
  assert.throws(() => k.setArgs({ a: 7, b: 'two' }), { name: 'TypeError', message: /int b/ })
  assert.throws(() => k.setArgs({ a: 7, c: 1 }), /no parameter 'c'; it has a, b, out/)
  for (const wrong of [undefined, null, [1, 2], out]) assert.throws(() => k.setArgs(wrong), /must be a plain object/)
  await k.run(1)
  assert.equal((await out.read())[0], 12)
  k.setArgs({ b: 3 })
  await k.run(1)
  assert.equal((await out.read())[0], 13)
})
