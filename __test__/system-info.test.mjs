import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { getPlatforms, systemInfo } from '../index.js'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { device, inChild, needsClinfo, onLinux, onPocl, spawnWith, temporaryFolder } from './support/index.mjs'

const devicesOf = (info) => info.platforms.flatMap((platform) => platform.devices)
const ask = (options, env) => inChild((cl, input) => cl.systemInfo(input), { input: options, env })

for (const isolate of [false, true]) {
  const how = isolate ? 'isolated' : 'in this process'

  test(`${how}, it lists what the wrappers list, as plain data`, async () => {
    const info = await systemInfo({ isolate, timeout: 60_000 })
    assert.deepEqual([info.status, info.hint], ['ok', ''])
    assert.deepEqual(JSON.parse(JSON.stringify(info)), info)
    assert.deepEqual(structuredClone(info), info)
    const facts = ({ name, type, vendorId, extensions, maxWorkItemSizes, versionMajor, uuid, pciAddress }) => [
      name,
      type,
      vendorId,
      extensions,
      maxWorkItemSizes,
      versionMajor,
      uuid,
      pciAddress,
    ]
    const outline = (platform) => [platform.name, platform.version, platform.devices.map(facts)]
    assert.deepEqual(info.platforms.map(outline), getPlatforms().map(outline))
  })

  test(`${how}, a driver that sleeps is a timeout; timers fire and the process exits`, needsFaults, async () => {
    const work = async (cl, isolate) => {
      let ticks = 0
      const timer = setInterval(() => ticks++, 10)
      const start = performance.now()
      const info = await cl.systemInfo({ timeout: 1000, isolate })
      clearInterval(timer)
      return { ...info, ticks, ms: performance.now() - start }
    }
    const env = faultEnv({ call: 'clGetPlatformIDs', action: 'sleep', ms: 600_000 })
    const { status, hint, platforms, ticks, ms } = await inChild(work, { input: isolate, env, timeout: 60_000 })
    assert.deepEqual([status, platforms], ['timeout', []])
    assert.match(hint, /within 1000 ms/)
    assert.ok(ticks >= 10, `the timer fired ${ticks} times`)
    assert.ok(ms > 950 && ms < 10_000, `it took ${ms} ms`)
  })

  test(`${how}, a loader with no driver is no-platform`, onLinux, async (t) => {
    const { status, hint, platforms } = await ask(
      { isolate },
      { OCL_ICD_VENDORS: temporaryFolder(t), OCL_ICD_FILENAMES: '' },
    )
    assert.deepEqual([status, platforms], ['no-platform', []])
    assert.match(hint, /install/)
  })

  test(`${how}, a driver's error is a status and not a rejection`, needsFaults, async () => {
    const { status, hint } = await ask(
      { isolate },
      faultEnv({ call: 'clGetPlatformIDs', action: 'keep-failing', status: -6 }),
    )
    assert.equal(status, 'no-platform')
    assert.match(hint, /CL_OUT_OF_HOST_MEMORY/)
  })
}

test('a library that is not OpenCL is no-loader', onLinux, async () => {
  const { status, hint } = await ask({ isolate: true }, { OPENCL_DYLIB_PATH: 'libm.so.6' })
  assert.equal(status, 'no-loader')
  assert.match(hint, /OPENCL_DYLIB_PATH is "libm.so.6"/)
})

test('a driver with no device is no-device, and its platform is listed', onPocl, async () => {
  const info = await ask({}, { POCL_DEVICES: 'none' })
  assert.deepEqual(info.platforms.find(({ name }) => name === device.platform.name).devices, [])
  assert.equal(info.status, devicesOf(info).length === 0 ? 'no-device' : 'ok')
})

test('a driver that crashes takes the process down, unless it is isolated', needsFaults, async () => {
  const env = faultEnv({ call: 'clGetPlatformIDs', action: 'crash' })
  const { signal } = await spawnWith((cl) => cl.systemInfo(), { env })
  const { status, hint, platforms } = await ask({ isolate: true }, env)
  assert.deepEqual([status, platforms], ['crashed', []])
  assert.match(signal, /^SIG/)
  assert.match(hint, new RegExp(signal))
})

test('importing and an isolated call load no OpenCL library into the app', onLinux, async () => {
  const work = async (cl) => {
    const isLoaded = () => require('node:fs').readFileSync('/proc/self/maps', 'utf8').includes('libOpenCL')
    const { status } = await cl.systemInfo({ isolate: true, timeout: 60_000 })
    const before = isLoaded()
    cl.getPlatforms()
    return [status, before, isLoaded()]
  }
  assert.deepEqual(await inChild(work), ['ok', false, true])
})

test("the child gets neither the app's flags nor its NODE_OPTIONS, and Node's own messages are no answer", async (t) => {
  const preload = join(temporaryFolder(t), 'preload.cjs')
  writeFileSync(preload, 'if (process.send) process.exit(9)')
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(preload)}`, WATCH_REPORT_DEPENDENCIES: '1' }
  const info = await inChild((cl) => cl.systemInfo({ isolate: true, timeout: 60_000 }), {
    env,
    flags: ['--require', preload],
  })
  assert.equal(info.status, 'ok')
})

test('memory sizes are those of clinfo', needsClinfo, async () => {
  // Unless it is limited, PoCL derives the size from the memory that is free at that moment.
  const env = { ...process.env, POCL_MEMORY_LIMIT: '5' }
  const { stdout } = spawnSync('clinfo', ['--raw'], { env, encoding: 'utf8' })
  const expected = [...stdout.matchAll(/CL_DEVICE_GLOBAL_MEM_SIZE +(\d+)/g)].map(([, size]) => Number(size))
  assert.deepEqual(
    devicesOf(await ask({ isolate: true, timeout: 60_000 }, env)).map((it) => it.globalMemSize),
    expected,
  )
})

test('a size above 2^53 is a decimal string, not a rounded number', needsFaults, async () => {
  const [{ globalMemSize }] = devicesOf(await ask({ isolate: true, timeout: 60_000 }, faultEnv({ quirks: ['huge'] })))
  assert.equal(globalMemSize, String(2n ** 60n + 1n))
})

test('ids are the same in another process, and use the UUID or PCI address where there is one', async () => {
  const [here, there] = [
    await systemInfo(),
    await systemInfo({ isolate: true, timeout: Number.POSITIVE_INFINITY }),
  ].map(devicesOf)
  assert.deepEqual(
    there.map(({ id }) => id),
    here.map(({ id }) => id),
  )
  for (const { id, uuid, pciAddress, name } of here) assert.ok(id.includes(uuid ?? pciAddress ?? name), id)
})

test('two devices of one name have two ids', onPocl, async () => {
  const twins = devicesOf(await ask({}, { POCL_DEVICES: 'pthread pthread' })).filter(({ type }) => type === 'cpu')
  assert.ok(twins.length >= 2)
  assert.equal(new Set(twins.map(({ id }) => id)).size, twins.length)
})

test('bad options reject with the cause', async () => {
  await assert.rejects(systemInfo({ timeOut: 1 }), { name: 'TypeError', message: /unknown option 'timeOut'/ })
  await assert.rejects(systemInfo(500), { name: 'TypeError', message: /must be a plain object/ })
  await assert.rejects(systemInfo({ isolate: 'yes' }), { name: 'TypeError', message: /isolate needs true or false/ })
  await assert.rejects(systemInfo({ timeout: '5' }), { name: 'TypeError', message: /timeout needs a number/ })
  for (const timeout of [0, -1, Number.NaN]) await assert.rejects(systemInfo({ timeout }), RangeError)
})
