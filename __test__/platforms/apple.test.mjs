// What is known of macOS, on PoCL posing as Apple's driver (see support/apple.h).
// `scripts/with-driver.sh apple` runs the whole suite on that pose.

import assert from 'node:assert/strict'
import { chmodSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { findBinary } from '../../dist/binary.js'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { folderOf } from '../support/files.mjs'
import { driver, inChild, node } from '../support/index.mjs'

const posed = driver === 'pocl' || process.env.FAULT_APPLE ? needsFaults : { skip: 'the pose is made for PoCL' }
const asApple = (...quirks) => ({ ...faultEnv({ apple: true, quirks }), OPENCL_DEVICE: '' })

test('a driver that answers CL_INVALID_VALUE for a type that it lacks still lists its devices', posed, async () => {
  const list = (cl) => {
    const { name, type, maxWorkGroupSize, localMemSize, doubleFpConfig, platform } = cl.selectDevice()
    return [name, type, maxWorkGroupSize, localMemSize, doubleFpConfig, platform.getDevices('custom')]
  }
  assert.deepEqual(await inChild(list, { env: asApple() }), ['Apple M1', 'gpu', 256, 32_768, [], []])
})

test('asking that driver for an absent type of device is an empty list or a lack of devices', posed, async () => {
  const ask = async (cl) => {
    const [platform] = cl.getPlatforms()
    const counts = ['cpu', 'accelerator', 'custom'].flatMap((type) => {
      assert.throws(() => cl.selectDevice({ type }), { code: 'ERR_CL_NO_DEVICE', message: /has: Apple M1/ })
      assert.throws(() => new cl.CLContext(platform, { type }), { code: 'ERR_CL_NO_DEVICE' })
      return [platform.getDevices(type).length, cl.getDevices({ type }).length]
    })
    return [Math.max(...counts), (await cl.systemInfo()).hint]
  }
  assert.deepEqual(await inChild(ask, { env: asApple() }), [0, ''])
})

test('fills get an event, and their patterns last until they have run', posed, async () => {
  const fill = async (cl) => {
    const context = new cl.CLContext()
    const [buffer, image] = [context.createBuffer(Int32Array, 1 << 18), context.createImage({ width: 1, height: 1 })]
    for (let index = 0; index < 64; index++) {
      buffer.fill(new Int32Array(index % 2 ? 1 : 32).fill(index), { offset: 32 * index, length: 32, event: index > 9 })
      image.fill([index / 255, 0, 0, 1])
    }
    const [numbers, pixel] = [await buffer.read({ length: 2080 }), await image.read()]
    return [numbers.every((value, at) => value === (at < 2048 ? at >> 5 : 0)), ...pixel]
  }
  assert.deepEqual(await inChild(fill, { env: asApple() }), [true, 63, 0, 0, 255])
})

test("arrays work on an Intel Mac's CPU, where a kernel with a barrier has groups of one", posed, async () => {
  const compute = async (cl) => {
    const { DeviceArray } = require('./dist/array/index.js')
    const context = new cl.CLContext()
    const { k } = (await context.buildProgram('kernel void k(int n) { barrier(CLK_LOCAL_MEM_FENCE); }')).kernels
    assert.equal(k.getWorkGroupInfo().workGroupSize, 1)
    assert.throws(() => k.launch({ global: 2, local: 2 }, 0), /getWorkGroupInfo/)
    const x = DeviceArray.from(context, Uint32Array.of(3, 1, 2))
    const results = [x.toSorted(), x.cumsum(), x.histogram({ bins: 2, min: 0, max: 4 })]
    return [await x.sum(), ...(await Promise.all(results.map(async (it) => [...(await it.toArray())])))]
  }
  assert.deepEqual(await inChild(compute, { env: asApple('intel-mac') }), [6, [1, 2, 3], [3, 4, 6], [1, 2]])
})

/** Runs `doctor` in a Node that takes itself for macOS's, with scripts in place of the system's two tools. */
async function doctorOnMac(t, { cards, isVirtual = false, isTranslated = false }, env) {
  const folder = folderOf(t, {
    'pose.cjs': "Object.defineProperty(process, 'platform', { value: 'darwin' })",
    system_profiler: `#!/bin/sh\necho '${cards.map((card) => `      Vendor: ${card}`).join('\n')}'`,
    sysctl: `#!/bin/sh\nif [ "$2" = kern.hv_vmm_present ]; then echo ${+isVirtual}; else echo ${+isTranslated}; fi`,
  })
  for (const tool of ['system_profiler', 'sysctl']) chmodSync(join(folder, tool), 0o755)
  const variables = { ...env, OPENCL_NAPI_BINARY: findBinary(), PATH: folder + delimiter + process.env.PATH }
  return node(['--require', join(folder, 'pose.cjs'), 'dist/cli/main.js', 'doctor'], { env: variables })
}

test('doctor on a Mac names what the device lacks, and a GPU that OpenCL does not list', posed, async (t) => {
  const machine = { cards: ['Apple (0x106b)', 'AMD (0x1002)'], isTranslated: true }
  const { code, stdout } = await doctorOnMac(t, machine, asApple())
  assert.equal(code, 0, stdout)
  for (const line of [/Apple M1 \(gpu\): the test kernel ran/, /no double/, /AMD GPU.*Software Update/, /Rosetta/]) {
    assert.match(stdout, line)
  }
  assert.doesNotMatch(stdout, /Apple GPU|virtual|\.icd|apt /)
})

test('doctor in a virtual Mac with no device says how to get PoCL', posed, async (t) => {
  const env = faultEnv({ apple: true, call: 'clGetDeviceIDs', action: 'keep-failing', status: -30 })
  const { code, stdout } = await doctorOnMac(t, { cards: [], isVirtual: true }, env)
  assert.equal(code, 3, stdout)
  assert.match(stdout, /virtual machine[\s\S]*brew install pocl.*OPENCL_DYLIB_PATH/)
})
