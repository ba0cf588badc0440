import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { CLBuffer, CLKernel, CLProgram, NDRange } from 'opencl-napi/nooocl'
import { memoryUsage } from '../../index.js'
import { inChild, needs, onPocl } from '../support/index.mjs'
import { bytes, context, defs, device, download, imports, kernelOf, queue, status, upload } from './setup.mjs'

const SOURCE = `// Größe, 数
  kernel void put(global uint *out, uint value) { out[get_global_id(0)] = value + EXTRA; }
  kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pair(global uint *out) { *out = 0; }`
const program = context.createProgram(SOURCE)
await program.build('-DEXTRA=100')

const numbersIn = async (buffer, Type = Uint32Array) => [...new Type(new Uint8Array(await download(buffer)).buffer)]
const stateOf = (it) => [it.getBuildStatus(device), it.getBuildOptions(device)]

async function putWith(kernel, ...value) {
  const out = new CLBuffer(context, 0, 4)
  kernel.setArg(0, out)
  kernel.setArg(1, ...value)
  queue.enqueueTask(kernel)
  return (await numbersIn(out))[0]
}

describe('programs', () => {
  test('a build goes from none through in progress to success', async () => {
    const own = new CLProgram(context, SOURCE)
    assert.deepEqual([...stateOf(own), own.getBuildLog(device)], [defs.CL_BUILD_NONE, '', ''])
    assert.deepEqual([own.sourceCode, own.numDevices, own.devices[0].handle], [SOURCE, 1, device.handle])
    assert.throws(() => own.createKernel('put'), status('CL_INVALID_PROGRAM_EXECUTABLE'))
    const building = own.build('-DEXTRA=100', device)
    assert.equal(own.getBuildStatus(device), defs.CL_BUILD_IN_PROGRESS)
    await assert.rejects(own.build(), status('CL_INVALID_OPERATION'))
    assert.equal(await building, undefined)
    assert.deepEqual(stateOf(own), [defs.CL_BUILD_SUCCESS, '-DEXTRA=100'])
    assert.deepEqual(
      own
        .createAllKernels()
        .map(({ name }) => name)
        .sort(),
      ['pair', 'put'],
    )
    own.release()
    assert.equal(await putWith(program.createKernel('put'), 1, 'uint'), 101)
  })

  test('a compile error resolves, and a later build can mend it', async () => {
    const own = context.createProgram(SOURCE.replaceAll('EXTRA', 'MISSING'))
    await own.build('-cl-fast-relaxed-math')
    assert.deepEqual(stateOf(own), [defs.CL_BUILD_ERROR, '-cl-fast-relaxed-math'])
    assert.match(own.getBuildLog(device), /MISSING/)
    assert.equal(own.getBuildLogs(), own.getBuildLog(device))
    assert.throws(() => own.createAllKernels(), /CL_INVALID_PROGRAM_EXECUTABLE.*MISSING/s)
    await own.build('-D MISSING=5', [device])
    assert.equal(await putWith(own.createKernel('put'), { uint: 1 }), 6)
  })

  test('any other failure of a build rejects', async () => {
    await assert.rejects(context.createProgram(SOURCE).build('-D'), status('CL_INVALID_BUILD_OPTIONS'))
    await assert.rejects(context.createProgram(SOURCE).build('', [context]), status('CL_INVALID_DEVICE'))
    await assert.rejects(context.createProgram(SOURCE).build(5), TypeError)
    assert.throws(() => new CLProgram(device, SOURCE), TypeError)
    assert.throws(() => context.createProgram([bytes(1), bytes(1)], device), status('CL_INVALID_VALUE'))
  })

  test('binaries load again, and take typed arguments', async () => {
    const binaries = program.getBinaries()
    assert.ok(binaries.length === 1 && Buffer.isBuffer(binaries[0]))
    for (const loaded of [context.createProgram(binaries, [device]), new CLProgram(context, binaries[0], device)]) {
      await loaded.build()
      assert.deepEqual([loaded.getBuildStatus(device), loaded.sourceCode], [defs.CL_BUILD_SUCCESS, ''])
      assert.equal(await putWith(loaded.createKernel('put'), 7, 'uint'), 107)
    }
  })

  test('each device has its own build status', onPocl, async () => {
    const work = async () => {
      const { CLHost, CLContext } = require('opencl-napi/nooocl')
      const pocl = CLHost.createV11()
        .getPlatforms()
        .find(({ name }) => /Portable/.test(name))
      const [context, devices] = [new CLContext(pocl), pocl.allDevices()]
      const program = context.createProgram('kernel void f(global int *p) { *p = 1; }')
      await program.build('', devices[1])
      const loaded = context.createProgram(program.getBinaries()[1], devices[1])
      await loaded.build()
      return [
        ...devices.map((device) => program.getBuildStatus(device)),
        loaded.numDevices,
        loaded.createKernel('f').name,
      ]
    }
    assert.deepEqual(await inChild(work, { env: { POCL_DEVICES: 'pthread pthread' } }), [-1, 0, 1, 'f'])
  })
})

describe('kernels', () => {
  test('a kernel tells its facts', () => {
    const [put, pair] = ['put', 'pair'].map((name) => program.createKernel(name))
    assert.deepEqual([put.name, put.numArgs, new CLKernel(program, pair.handle).name], ['put', 2, 'pair'])
    assert.equal(put.context, context)
    assert.deepEqual(
      [put, pair].map((it) => it.getCompileWorkGroupSize(device)),
      [
        [0, 0, 0],
        [2, 1, 1],
      ],
    )
    assert.ok(put.getWorkgroupSize(device) >= 1 && put.getWorkgroupSize(device) <= device.maxWorkgroupSize)
    assert.ok(put.getPreferredWorkGroupSizeMultiple(device) >= 1)
    assert.ok(put.getLocalMemSize(device) <= device.localMemSize && put.getPrivateMemSize(device) >= 0)
    const name = Buffer.alloc(6)
    assert.equal(imports.clGetKernelArgInfo(put.handle, 1, defs.CL_KERNEL_ARG_NAME, 6, name, null), 0)
    assert.equal(String(name), 'value\0')
    assert.throws(() => program.createKernel('absent'), status('CL_INVALID_KERNEL_NAME'))
  })

  test('an index keeps its type, but takes another buffer, also after null', async () => {
    const kernel = program.createKernel('put')
    kernel.setArg(0, null)
    assert.deepEqual([await putWith(kernel, { uint: 1 }), await putWith(kernel, 2)], [101, 102])
  })

  test('bind sets the arguments, keeps to its range, and makes no event', async () => {
    const out = new CLBuffer(context, 0, 16)
    const call = program.createKernel('put').bind(queue, new NDRange(2), NDRange.nullRange, new NDRange(1))
    const events = memoryUsage().objects.CLEvent
    assert.equal(call([out.handle, { uint32: 5 }]), undefined)
    assert.ok(memoryUsage().objects.CLEvent <= events)
    assert.deepEqual(await numbersIn(out), [0, 105, 105, 0])
  })

  test('every named type arrives with its value', async () => {
    const kernel = await kernelOf(`kernel void echo(global long *out, char a, uchar b, short c, ushort d, int e, uint f,
        long g, ulong h, float i, uchar j, uint k) {
      out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f;
      out[6] = g; out[7] = h; out[8] = i * 4; out[9] = j; out[10] = k;
    }`)
    const out = new CLBuffer(context, 0, 88)
    const expected = [
      -128n,
      255n,
      -300n,
      65535n,
      -5n,
      4_000_000_000n,
      -(2n ** 62n) - 1n,
      2n ** 40n,
      6n,
      1n,
      2n ** 32n - 1n,
    ]
    const values = [-128, 255, -300, 65535, -5, 4e9, String(expected[6]), 2 ** 40, 1.5, true, -1]
    for (const names of [
      'char uchar short ushort int uint long ulong float bool int',
      'int8 uint8 int16 uint16 int32 uint32 int64 uint64 float byte int32',
      'char byte short ushort int uint longlong size_t float uchar int',
    ]) {
      const fresh = kernel.program.createKernel('echo')
      fresh.setArgs(out, ...names.split(' ').map((name, index) => ({ [name]: values[index] })))
      queue.enqueueWriteBuffer(out, 0, 88, Buffer.alloc(88))
      queue.enqueueTask(fresh)
      assert.deepEqual(await numbersIn(out, BigInt64Array), expected)
    }
  })

  test('a double arrives whole', needs(device.doubleFpConfig, 'double'), async () => {
    const kernel = await kernelOf(`#pragma OPENCL EXTENSION cl_khr_fp64 : enable
      kernel void echo(global double *out, double value) { *out = value; }`)
    const out = new CLBuffer(context, 0, 8)
    kernel.bind(queue, new NDRange(1))(out, { double: Math.PI })
    assert.deepEqual(await numbersIn(out, Float64Array), [Math.PI])
  })

  test('a type object passes a struct or a vector', async () => {
    const kernel = await kernelOf(`typedef struct { int x, y; } Point;
      kernel void both(global int *out, Point point, int2 vector) { vstore4((int4)(point.x, point.y, vector), 0, out); }`)
    const set = (buffer, offset, { x, y }) => buffer.writeInt32LE(y, buffer.writeInt32LE(x, offset))
    const [Point, out] = [{ size: 8, indirection: 1, get() {}, set }, new CLBuffer(context, 0, 16)]
    kernel.setArg(1, { x: 0, y: 0 }, Point)
    kernel.setArg(2, { x: 3, y: -4 }, Point)
    kernel.bind(queue, new NDRange(1))(out, { x: 1, y: 2 })
    assert.deepEqual(await numbersIn(out, Int32Array), [1, 2, 3, -4])
  })

  test('a bare number is bytes of local memory', async () => {
    const kernel = await kernelOf(`kernel void mirror(global uchar *data, local uchar *group) {
      group[get_local_id(0)] = data[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = group[get_local_size(0) - 1 - get_local_id(0)];
    }`)
    const data = upload(bytes(8))
    kernel.bind(queue, new NDRange(8), new NDRange(4))(data, 4)
    assert.deepEqual([...(await download(data))], [3, 2, 1, 0, 7, 6, 5, 4])
  })

  test('bad arguments and ranges say what is wrong', () => {
    const [kernel, out] = [program.createKernel('put'), new CLBuffer(context, 0, 16)]
    assert.throws(() => kernel.setArg(1, 5), /CL_INVALID_ARG_VALUE.*size of local memory.*\{ uint: 5 \}/)
    assert.throws(() => kernel.setArg(1, 5, 'double'), status('CL_INVALID_ARG_SIZE'))
    assert.throws(() => kernel.setArg(0, 5, 'ulong'), status('CL_INVALID_ARG_VALUE'))
    assert.throws(() => kernel.setArg(1, out), status('CL_INVALID_ARG_VALUE'))
    assert.throws(() => kernel.setArg(2, out), status('CL_INVALID_ARG_INDEX'))
    for (const index of [-1, 2048, '0']) assert.throws(() => kernel.setArg(index, out), assert.AssertionError)
    for (const value of [{ float4: 1 }, { uint: 'five' }, 'five', undefined, bytes(4), device]) {
      assert.throws(() => kernel.setArg(1, value), TypeError)
    }
    for (const uint of [-1, 1.5, 2 ** 32]) assert.throws(() => kernel.setArg(1, { uint }), RangeError)
    assert.throws(() => queue.enqueueTask(kernel), status('CL_INVALID_KERNEL_ARGS'))
    kernel.setArgs(out, { uint: 1 })
    const launch =
      (...ranges) =>
      () =>
        queue.enqueueNDRangeKernel(kernel, ...ranges)
    assert.throws(launch(new NDRange(4), new NDRange(3)), status('CL_INVALID_WORK_GROUP_SIZE'))
    assert.throws(launch(NDRange.nullRange), status('CL_INVALID_WORK_DIMENSION'))
    assert.throws(launch(4), TypeError)
    out.release()
    assert.throws(launch(new NDRange(4)), /released/)
  })
})
