import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { CLContext, getDevices, getPlatforms, selectDevice } from '../index.js'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { device, driver, inChild, needs, needsClinfo, onLinux, onPocl, temporaryFolder } from './support/index.mjs'

function describeAbsence(cl) {
  try {
    return cl.selectDevice().name
  } catch ({ code, message }) {
    return { lists: [cl.getPlatforms().length, cl.getDevices().length], code, message }
  }
}

test('info properties agree with clinfo', needsClinfo, () => {
  const place = `${getPlatforms().indexOf(device.platform)}:${device.platform.devices.indexOf(device)}`
  const listing = execFileSync('clinfo', ['--raw', '-d', place], { encoding: 'utf8' })
  const camel = (constant) =>
    constant
      .replace(/_KHR$/, '')
      .toLowerCase()
      .replace(/_(.)/g, (_, letter) => letter.toUpperCase())
  const clone = structuredClone(JSON.parse(JSON.stringify(device)))
  let compared = 0
  for (const [, kind, constant, text] of listing.matchAll(/CL_(PLATFORM|DEVICE|DRIVER)_(\w+) +(.*)/g)) {
    const [subject, name] = [
      kind === 'PLATFORM' ? device.platform : device,
      camel(kind === 'DRIVER' ? `DRIVER_${constant}` : constant),
    ]
    const [value, expected] = [subject[name], text.trim()]
    if (name === 'luid') assert.equal(value, device.luidValid ? expected.replace('-', '') : undefined)
    else if (typeof value === 'number') assert.equal(value, Number(expected), name)
    else if (typeof value === 'boolean') assert.equal(value ? 'CL_TRUE' : 'CL_FALSE', expected, name)
    else if (/^(extensions|maxWorkItemSizes)$/.test(name))
      assert.equal(value.join(' '), expected.replace(/ +/g, ' '), name)
    else if (typeof value === 'string' && !expected.startsWith('CL_')) assert.equal(value, expected, name)
    else if (/^(singleFpConfig|globalMemCacheType|localMemType|svmCapabilities)$/.test(name) && value?.length) {
      const words = [value].flat().map((word) => word.toUpperCase().replaceAll('-', '_'))
      assert.deepEqual(
        expected
          .replace(/CL_(FP_|DEVICE_SVM_)?/g, '')
          .split(' | ')
          .sort(),
        words.sort(),
        name,
      )
    } else continue
    if (subject === device) assert.deepEqual(clone[name], value, name)
    compared++
  }
  assert.ok(compared > 55, `only ${compared} were compared`)
})

test('derived facts follow the version and the extensions', () => {
  assert.ok(device.version.startsWith(`OpenCL ${device.versionMajor}.${device.versionMinor}`))
  assert.notEqual(device.isFullProfile, device.isEmbeddedProfile)
  assert.equal(device.hasExtension(device.extensions[0]), true)
  assert.equal(device.hasExtension(device.extensions[0].slice(0, -1)), false)
  assert.equal(device.warpSizeNv, driver === 'nvidia' ? 32 : undefined)
  if (driver === 'nvidia')
    assert.match(`${device.uuid} ${device.pciAddress}`, /^[\da-f-]{36} [\da-f]{4}:[\da-f]{2}:[\da-f]{2}\.\d$/)
})

test('filters choose, and say what did not match', () => {
  const { type, name, vendor, extensions, globalMemSize } = device
  assert.equal(selectDevice({ type, name: name.toUpperCase(), vendor, extensions, minMemory: globalMemSize }), device)
  assert.ok(device.platform.getDevices(type).includes(device))
  assert.deepEqual(device.platform.getDevices('custom'), [])
  assert.deepEqual(getDevices({ extensions: ['cl_none'] }), [])
  assert.throws(() => selectDevice({ name: 'abacus' }), {
    code: 'ERR_CL_NO_DEVICE',
    message: /name 'abacus'.*This machine has/,
  })
  assert.throws(() => getDevices({ type: 'GPU' }), /type must be one of/)
  assert.throws(() => getDevices({ minMemory: -1 }), RangeError)
  assert.throws(() => new CLContext(device.platform, { type: 'custom' }), { code: 'ERR_CL_NO_DEVICE' })
  assert.ok(new CLContext(device.platform, { type }).devices.includes(device))
})

test('OPENCL_DEVICE chooses by type or name', async () => {
  for (const wish of [device.type, device.name.slice(1), device.platform.name]) {
    assert.equal(await inChild(describeAbsence, { env: { OPENCL_DEVICE: wish } }), device.name)
  }
  assert.match((await inChild(describeAbsence, { env: { OPENCL_DEVICE: 'abacus' } })).message, /OPENCL_DEVICE=abacus/)
})

test('importing loads no driver, and listing needs only libOpenCL.so.1', onLinux, async () => {
  const loaded = await inChild((cl) => {
    const find = () => /libOpenCL\.so\.1/.test(require('node:fs').readFileSync('/proc/self/maps', 'utf8'))
    return [find(), cl.getDevices().length > 0, find()]
  })
  assert.deepEqual(loaded, [false, true, true])
})

test('listing devices leaves the environment as it was, for child processes', onLinux, async () => {
  const names = `${process.env.OCL_ICD_FILENAMES ?? 'none.so'}:other.so`
  assert.equal(
    await inChild((cl) => cl.getDevices() && process.env.OCL_ICD_FILENAMES, { env: { OCL_ICD_FILENAMES: names } }),
    names,
  )
})

test('with no loader, lists are empty and the reason can be read', onLinux, async () => {
  const { lists, code, message } = await inChild(describeAbsence, { env: { OPENCL_DYLIB_PATH: 'libm.so.6' } })
  assert.deepEqual([lists, code], [[0, 0], 'ERR_CL_NO_DEVICE'])
  assert.match(message, /No OpenCL loader.*OPENCL_DYLIB_PATH.*install/)
})

test('with no driver, lists are empty and selectDevice says what to install', onLinux, async (t) => {
  const env = { OCL_ICD_VENDORS: temporaryFolder(t), OCL_ICD_FILENAMES: undefined }
  const { lists, message } = await inChild(describeAbsence, { env })
  assert.deepEqual(lists, [0, 0])
  assert.match(message, /no platform.*pocl/)
})

test('a driver with no device lists none', onPocl, async () => {
  const count = await inChild((cl) => cl.getDevices({ name: 'pthread', type: 'cpu' }).length, {
    env: { POCL_DEVICES: 'none' },
  })
  assert.equal(count, 0)
})

test('a driver that is registered twice is listed once', onLinux, async (t) => {
  const [from, to] = [process.env.OCL_ICD_VENDORS ?? '/etc/OpenCL/vendors', temporaryFolder(t)]
  for (const name of readdirSync(from)) {
    for (const copy of ['a', 'b']) writeFileSync(join(to, copy + name), readFileSync(join(from, name)))
  }
  const counts = await inChild((cl) => [cl.getPlatforms().length, cl.getDevices().length], {
    env: { OCL_ICD_VENDORS: `${to}/` },
  })
  assert.deepEqual(counts, [getPlatforms().length, getDevices().length])
})

test('two devices of one name stay two, and share a context', onPocl, async () => {
  const result = await inChild(
    async (cl) => {
      const context = new cl.CLContext(cl.selectDevice().platform)
      const source = 'kernel void add(global int *x) { x[0] += 5; }'
      const program = await context.buildProgram({ binaries: (await context.buildProgram(source)).getBinaries() })
      const [buffer, queue] = [context.createBuffer(Int32Array, 1), context.createQueue({ device: context.devices[1] })]
      const first = program.kernels.add.launch({ global: 1, event: true }, buffer)
      await program.kernels.add.run({ global: 1, queue, waitFor: [first] }, buffer)
      return [new Set(context.devices).size, queue.device === context.devices[1], ...(await buffer.read({ queue }))]
    },
    { env: { POCL_DEVICES: /^OpenCL \S+ PoCL [1-3]\./.test(device.platform.version) ? 'pthread pthread' : 'cpu cpu' } },
  )
  assert.deepEqual(result, [2, true, 10])
})

const divides = needs(device.partitionProperties.includes('equally') && device.maxComputeUnits > 1, 'sub-devices')

test('sub-devices run kernels, also after their wrappers are released', divides, async () => {
  const parts = device.createSubDevices({ counts: [1, 1] })
  assert.deepEqual(
    parts.map((part) => [part.parentDevice, part.maxComputeUnits]),
    [
      [device, 1],
      [device, 1],
    ],
  )
  const context = new CLContext(parts)
  assert.deepEqual([context.numDevices, context.devices[1] === parts[1]], [2, true])
  const { kernels } = await context.buildProgram('kernel void one(global int *x) { x[get_global_id(0)] = 1; }')
  const [queue, data] = [context.createQueue({ device: parts[1] }), new Int32Array(2)]
  for (const part of parts) part.release()
  await kernels.one.run({ global: 2, queue }, data)
  assert.deepEqual(data, Int32Array.of(1, 1))
  assert.equal(device.createSubDevices({ equally: 1 }).length, device.maxComputeUnits)
  assert.throws(() => device.createSubDevices({ equally: 0 }), RangeError)
  assert.throws(() => device.createSubDevices({}), /exactly one of/)
})

test('timers advance, or are refused by the name of the device', () => {
  if (device.platform.hostTimerResolution) assert.ok(device.getTimers().host <= device.getHostTimer())
  else
    assert.throws(
      () => device.getTimers(),
      (error) => error.code === 'ERR_CL_UNSUPPORTED' && error.message.includes(device.name),
    )
})

test('a value above 2^53 is never rounded', needsFaults, async () => {
  const seen = await inChild(
    (cl) => {
      const [device] = cl.getDevices()
      assert.throws(() => device.globalMemSize, RangeError)
      return [device.getInfo('globalMemSize') === 2n ** 60n + 1n, device.toJSON().globalMemSize]
    },
    { env: faultEnv({ quirks: ['huge'] }) },
  )
  assert.deepEqual(seen, [true, '1152921504606846977'])
})

test('the default context is made once, outlives a scope, and is made again after a release', async () => {
  const facts = await inChild((cl) => {
    cl.scope(() => void cl.defaultContext())
    const first = cl.defaultContext()
    const before = [
      cl.memoryUsage().objects.CLContext,
      first === cl.defaultContext(),
      first.device === cl.selectDevice(),
    ]
    first.release()
    return [...before, cl.defaultContext() !== first, cl.defaultContext().createBuffer(4).size]
  })
  assert.deepEqual(facts, [1, true, true, true, 4])
})
