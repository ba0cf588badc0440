import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import * as nooocl from 'opencl-napi/nooocl'
import { getPlatforms } from '../../index.js'
import { device as core, inChild, needs, node, onLinux, root, temporaryFolder } from '../support/index.mjs'
import { bytes, context, defs, device, host, imports, status, upload } from './setup.mjs'

const { CLContext, CLDevice, CLError, CLHost, CLPlatform, NDRange } = nooocl

test('require and import give the same sixteen names', () => {
  const names = `CLBuffer CLCommandQueue CLContext CLDevice CLError CLHost CLImage2D CLImage3D CLKernel CLPlatform
    CLProgram CLSampler CLUserEvent CLWrapper NDRange scope`.split(/\s+/)
  const required = createRequire(import.meta.url)('opencl-napi/nooocl')
  assert.deepEqual(Object.keys(required).sort(), names)
  for (const name of names) assert.equal(Reflect.get(nooocl, name), required[name])
})

test('the main entry point loads none of the layer', async () => {
  const loaded = await inChild((cl) => {
    new cl.CLContext().createBuffer(4)
    return Object.keys(require.cache).filter((path) => /dist.nooocl/.test(path))
  })
  assert.deepEqual(loaded, [])
})

test('a host has a version, and a new wrapper for each platform', () => {
  assert.deepEqual([host.version, CLHost.createV12().cl.version, device.version], [1.1, 1.2, 1.1])
  for (const version of [undefined, 2, '1.1']) assert.throws(() => new CLHost(version), assert.AssertionError)
  assert.equal(host.platformsCount, getPlatforms().length)
  assert.notEqual(host.getPlatforms()[0], host.getPlatforms()[0])
  assert.equal(host.getPlatforms()[0].handle, host.getPlatforms()[0].handle)
  assert.deepEqual(
    host.getPlatforms().map((it) => [it.name, it.vendor, it.profile, it.clVersion, it.extensions.split(/ +/)]),
    getPlatforms().map((it) => [it.name, it.vendor, it.profile, it.version, it.extensions]),
  )
})

test('with no driver there is no platform', onLinux, async (t) => {
  const count = await inChild(() => require('opencl-napi/nooocl').CLHost.createV11().getPlatforms(), {
    env: { OCL_ICD_VENDORS: temporaryFolder(t), OCL_ICD_FILENAMES: undefined },
  })
  assert.deepEqual(count, [])
})

const HEADER = '/usr/include/CL/cl.h'
const hasHeader = process.env.OPENCL_NAPI_FULL_SUITE || existsSync(HEADER)
test("cl.defs agrees with Khronos's header", { skip: !hasHeader && `${HEADER} is not installed` }, () => {
  const found = [...readFileSync(HEADER, 'utf8').matchAll(/^#define (CL_\w+) +\(?(1 << )?(-?[0-9][\dA-Fx]*)/gm)]
  const known = found.filter(([, name]) => name in defs)
  assert.ok(known.length > 340)
  for (const [, name, shift, digits] of known) assert.equal(defs[name], shift ? 2 ** digits : Number(digits), name)
  assert.equal(Object.keys(defs).length, 379)
})

test("a device's properties are those of the main API, in NOOOCL's names and forms", () => {
  const same = `maxComputeUnits maxWorkItemDimensions maxWorkItemSizes maxClockFrequency addressBits maxMemAllocSize
    maxReadImageArgs maxWriteImageArgs maxSamplers maxParameterSize memBaseAddrAlign minDataTypeAlignSize
    globalMemCacheSize globalMemSize localMemSize profilingTimerResolution name vendor profile driverVersion
    imageSupport errorCorrectionSupport hostUnifiedMemory available compilerAvailable image2DMaxWidth image2DMaxHeight
    image3DMaxWidth image3DMaxHeight image3DMaxDepth`.split(/\s+/)
  const renamed = {
    vendorID: 'vendorId',
    maxWorkgroupSize: 'maxWorkGroupSize',
    globalMemCacheLineSize: 'globalMemCachelineSize',
    maxConstBufferSize: 'maxConstantBufferSize',
    maxConstArgs: 'maxConstantArgs',
    littleEndian: 'endianLittle',
    clVersion: 'version',
    clCVersion: 'openclCVersion',
    ...Object.fromEntries(same.map((name) => [name, name.replace('DMax', 'dMax')])),
  }
  for (const [name, theirs] of Object.entries(renamed)) {
    assert.deepEqual(device[name], typeof core[theirs] === 'boolean' ? Number(core[theirs]) : core[theirs], name)
  }
  for (const [name, prefix, words] of [
    ['deviceType', 'CL_DEVICE_TYPE_', core.type],
    ['singleFpConfig', 'CL_FP_', core.singleFpConfig],
    ['doubleFpConfig', 'CL_FP_', core.doubleFpConfig],
    ['globalMemCacheType', 'CL_', core.globalMemCacheType],
    ['localMemType', 'CL_', core.localMemType],
    ['deviceExecCapabilities', 'CL_EXEC_', core.executionCapabilities],
    ['commandQueueProperties', 'CL_QUEUE_', core.queueProperties],
  ]) {
    const bits = [words].flat().map((word) => defs[prefix + word.toUpperCase().replaceAll('-', '_')] ?? 0)
    assert.equal(
      device[name] & 0xff,
      bits.reduce((all, bit) => all | bit, 0),
      name,
    )
  }
  assert.deepEqual(device.extensions.split(/ +/), core.extensions)
  assert.equal(device.numVersion, Number.parseFloat(core.openclCVersion.split(' ')[2]))
  assert.ok(device.platform instanceof CLPlatform)
  assert.equal(new CLDevice(host.cl, device.handle).platform.handle, device.platform.handle)
  assert.throws(() => Object.assign(device, { name: 'other' }), TypeError)
})

test('a cached array is not shared between callers', () => {
  device.maxWorkItemSizes.fill(0)
  assert.deepEqual(device.maxWorkItemSizes, core.maxWorkItemSizes)
})

test('devices are listed by type', () => {
  const { platform } = device
  for (const [list, type] of [
    ['cpuDevices', 'cpu'],
    ['gpuDevices', 'gpu'],
    ['accelDevices', 'accelerator'],
  ]) {
    assert.deepEqual(
      platform[list]().map(({ name }) => name),
      core.platform.getDevices(type).map(({ name }) => name),
    )
  }
  assert.equal(platform.getDevices(defs.CL_DEVICE_TYPE_DEFAULT).length, 1)
  assert.throws(() => platform.getDevices(0), status('CL_INVALID_DEVICE_TYPE'))
  assert.throws(() => platform.getDevices(defs.DEVICE_TYPE_GPU), TypeError)
})

test('a context is made from devices, or from a platform and a type', () => {
  assert.deepEqual([context.numDevices, context.contextProperties], [1, null])
  assert.equal(new CLContext([device]).devices[0].handle, device.handle)
  const ofType = new CLContext(device.platform, device.deviceType, [defs.CL_CONTEXT_INTEROP_USER_SYNC, 1])
  const platformPair = [defs.CL_CONTEXT_PLATFORM, Number(core.platform.handle)]
  assert.deepEqual(ofType.contextProperties, [...platformPair, defs.CL_CONTEXT_INTEROP_USER_SYNC, 1, 0])
  assert.equal(new CLContext(device.platform).numDevices, core.platform.devices.length)
  assert.throws(() => new CLContext(device.platform, defs.CL_DEVICE_TYPE_CUSTOM), status('CL_DEVICE_NOT_FOUND'))
  assert.throws(() => new CLContext(device.platform, undefined, [0x2008, 1]), status('CL_INVALID_PROPERTY'))
  for (const target of [undefined, [], {}, core]) assert.throws(() => new CLContext(target), TypeError)
})

test('image formats come as numbers', needs(core.imageSupport, 'images'), () => {
  const formats = context.getSupportedImageFormats(defs.CL_MEM_ALLOC_HOST_PTR, defs.CL_MEM_OBJECT_IMAGE2D)
  assert.ok(formats.some((it) => it.imageChannelOrder === 0x10b5 && it.imageChannelDataType === 0x10d2))
  assert.throws(() => context.getSupportedImageFormats(0, defs.CL_MEM_OBJECT_BUFFER), status('CL_INVALID_VALUE'))
})

test('a CLError names its status', () => {
  const error = new CLError(-2, 'Build failed.')
  assert.ok(error instanceof Error)
  assert.deepEqual([error.name, error.code], ['CLError', -2])
  assert.equal(error.message, 'OpenCL Error Code: -2 Type: CL_DEVICE_NOT_AVAILABLE Message: Build failed.')
  assert.equal(new CLError(-999).message, 'OpenCL Error Code: -999 Type: UNKNOWN')
  host.cl.checkError(1)
  assert.throws(() => host.cl.checkError({ deref: () => -30 }), status('CL_INVALID_VALUE'))
})

test('cl.imports answers queries into a Buffer, and gives a status', () => {
  const [buffer, value, size] = [upload(bytes(10)), Buffer.alloc(8), Buffer.alloc(8)]
  assert.equal(imports.clGetMemObjectInfo(buffer.handle, defs.CL_MEM_SIZE, 8, value, size), 0)
  assert.deepEqual([value.readUInt32LE(), size.readUInt32LE()], [10, 8])
  assert.equal(imports.clGetContextInfo(context.handle, defs.CL_CONTEXT_REFERENCE_COUNT, 4, value, null), 0)
  assert.ok(value.readUInt32LE() > 0)
  for (const [args, name] of [
    [[buffer.handle, defs.CL_MEM_SIZE, 4, value, null], 'CL_INVALID_VALUE'],
    [[buffer.handle, defs.CL_MEM_SIZE, 8, Buffer.alloc(4), null], 'CL_INVALID_VALUE'],
    [[buffer.handle, defs.CL_DEVICE_NAME, 8, value, null], 'CL_INVALID_VALUE'],
    [[context.handle, defs.CL_MEM_SIZE, 8, value, null], 'CL_INVALID_MEM_OBJECT'],
  ]) {
    assert.equal(imports.clGetMemObjectInfo(...args), defs[name])
  }
  buffer.release()
  assert.equal(imports.clGetMemObjectInfo(buffer.handle, defs.CL_MEM_SIZE, 8, value, null), defs.CL_INVALID_MEM_OBJECT)
})

test('any other import names its replacement', () => {
  assert.ok(Object.keys(imports).every((name) => /^clGet\w+Info$/.test(name)))
  assert.throws(() => imports.clFinish(), /clFinish is not available.*queue.enqueueMarker\(\).promise/)
  assert.throws(() => imports.clCreateProgramWithSource(), /new CLProgram\(\)/)
  assert.throws(() => imports.clEnqueueBarrierWithWaitList(), /queue.enqueueBarrier\(\)/)
  assert.throws(() => imports.clReleaseKernel(), /release\(\)/)
})

test('an NDRange has up to three sizes', () => {
  const facts = (range) => [range.xSize, range.ySize, range.zSize, range.dimensions, range.sizes]
  assert.deepEqual(facts(new NDRange(4, 2)), [4, 2, 0, 2, [4, 2, 0]])
  assert.deepEqual(facts(new NDRange(0, 0, 3)), [0, 0, 3, 3, [0, 0, 3]])
  assert.deepEqual(facts(new NDRange(0)), [0, 0, 0, 0, [0, 0, 0]])
  assert.deepEqual(facts(NDRange.nullRange), [0, 0, 0, 0, null])
  for (const size of [-1, 1.5, Number.NaN]) assert.throws(() => new NDRange(size), status('CL_INVALID_VALUE'))
})

test('the program in docs/nooocl.md prints what it says', async () => {
  const [, program] = /```js\n(.*?)```/s.exec(readFileSync(join(root, 'docs', 'nooocl.md'), 'utf8'))
  const { code, stdout, stderr } = await node(['-e', program])
  assert.deepEqual([code, stdout.trim()], [0, /\/\/ (.*)/.exec(program)[1]], stderr)
})
