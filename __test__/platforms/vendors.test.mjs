// Names, ids and ranking on machines with other vendors' GPUs, which a library poses as (see support/listing.mjs).

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inChild, node } from '../support/index.mjs'
import { needsLibraries } from '../support/libraries.mjs'
import { GEFORCE_3060, listingEnv, RADEON_6800 } from '../support/listing.mjs'

const [AMD, NVIDIA, INTEL] = ['AMD Accelerated Parallel Processing', 'NVIDIA CUDA', 'Intel(R) OpenCL Graphics']
const OF_INTEL = {
  vendor: 'Intel(R) Corporation',
  vendorId: 0x8086,
  extensions: 'cl_intel_required_subgroup_size',
  subGroupSizes: [8, 16, 32],
}
const IRIS = { ...OF_INTEL, name: 'Iris Xe', units: 96, clock: 1300, isIntegrated: 1 }
const behindLayer = (name, facts) => ({ name, vendor: 'Microsoft', units: 1, clock: 12, ...facts })

const ranked = (cl) => cl.getDevices().map((device) => `${device.productName} on ${device.platform.name}`)

test('a card under its own driver comes first, then an integrated GPU, and software last', needsLibraries, async () => {
  const env = listingEnv([
    ['rusticl', { name: 'llvmpipe (LLVM 15.0.6, 256 bits)', vendor: 'Mesa', units: 64, clock: 5000 }],
    [
      'OpenCLOn12',
      behindLayer('Microsoft Basic Render Driver', { type: 'cpu', isIntegrated: 1 }),
      behindLayer('Iris Xe', { vendorId: 0x8086, isIntegrated: 1 }),
      behindLayer('AMD Radeon RX 6800', { vendorId: 0x1002 }),
    ],
    ['Intel(R) OpenCL', { ...OF_INTEL, name: 'Core i7', type: 'cpu', units: 16, clock: 4000, isIntegrated: 1 }],
    [INTEL, IRIS],
    [AMD, RADEON_6800],
  ])
  assert.deepEqual(await inChild(ranked, { env }), [
    `AMD Radeon RX 6800 on ${AMD}`,
    `Iris Xe on ${INTEL}`,
    'AMD Radeon RX 6800 on OpenCLOn12',
    'Iris Xe on OpenCLOn12',
    'Core i7 on Intel(R) OpenCL',
    'llvmpipe (LLVM 15.0.6, 256 bits) on rusticl',
    'Microsoft Basic Render Driver on OpenCLOn12',
  ])
})

test('cards of different vendors are ranked by lanes times clock, not by compute units', needsLibraries, async () => {
  const turing = { ...GEFORCE_3060, name: 'RTX 2070', capabilityMajor: 7, capabilityMinor: 5, units: 36, clock: 1620 }
  const env = listingEnv([
    [
      INTEL,
      { ...OF_INTEL, name: 'Arc A380', units: 128, clock: 2000 },
      { ...OF_INTEL, name: 'Arc B580', units: 160, clock: 2670, subGroupSizes: [16, 32] },
    ],
    [NVIDIA, turing, GEFORCE_3060],
    [AMD, RADEON_6800],
  ])
  // The cards have 3,840, 2,560, 3,584, 2,304 and 1,024 lanes.
  assert.deepEqual(await inChild((cl) => cl.getDevices().map((device) => device.productName), { env }), [
    'AMD Radeon RX 6800',
    'Arc B580',
    'NVIDIA GeForce RTX 3060',
    'RTX 2070',
    'Arc A380',
  ])
})

test("AMD's board name is the product's name, in filters, messages and the command", needsLibraries, async () => {
  const unnamed = { ...RADEON_6800, name: 'gfx90c', boardName: '', topology: 4, isIntegrated: 1 }
  const env = listingEnv([
    [NVIDIA, { ...GEFORCE_3060, units: 128 }],
    [AMD, RADEON_6800, unnamed],
  ])
  const work = async (cl) => {
    const radeon = cl.selectDevice({ name: 'rx 6800' })
    assert.equal(cl.selectDevice({ name: 'gfx1030' }), radeon)
    assert.throws(() => cl.selectDevice({ name: 'abacus' }), /has: .*3060 \(gpu\), AMD Radeon RX 6800 \(gpu\), gfx90c/)
    assert.throws(() => radeon.createSubDevices({ equally: 1 }), { message: /^AMD Radeon RX 6800 does not support/ })
    process.env.OPENCL_DEVICE = 'radeon'
    assert.equal(cl.selectDevice(), radeon)
    const entries = (await cl.systemInfo()).platforms[1].devices
    return [radeon, ...entries].map(({ name, productName }) => `${name}: ${productName}`)
  }
  const names = ['gfx1030: AMD Radeon RX 6800', 'gfx1030: AMD Radeon RX 6800', 'gfx90c: gfx90c']
  assert.deepEqual(await inChild(work, { env }), names)
  assert.match(
    (await node(['dist/cli/main.js', 'info'], { env })).stdout,
    /Device: AMD Radeon RX 6800\n +Name +gfx1030/,
  )
})

test(
  'an id has the UUID, or else the address, or else the name and a number, and finds its device',
  needsLibraries,
  async () => {
    const zeros = '00000000-0000-0000-0000-000000000000'
    const env = listingEnv([
      [NVIDIA, GEFORCE_3060, { ...GEFORCE_3060, uuid: zeros, pciBus: 2 }],
      [AMD, RADEON_6800, { ...RADEON_6800, topology: 10 }],
      [INTEL, IRIS, IRIS],
      ['OpenCLOn12', IRIS],
      [INTEL, IRIS],
    ])
    const work = async (cl) => {
      const devices = cl.getPlatforms().flatMap((platform) => platform.devices)
      const entries = (await cl.systemInfo({ isolate: true, timeout: 60_000 })).platforms.flatMap((it) => it.devices)
      for (const [index, { id }] of entries.entries()) {
        assert.deepEqual(
          cl.getDevices({ id }).map((device) => devices.indexOf(device)),
          [index],
        )
      }
      return devices.map(({ id }) => id)
    }
    assert.deepEqual(await inChild(work, { env }), [
      `${NVIDIA}/11111111-2222-3333-4444-555555555555`,
      `${NVIDIA}/0000:02:00.0`,
      `${AMD}/0000:03:00.0`,
      `${AMD}/0000:0a:00.0`,
      `${INTEL}/Iris Xe`,
      `${INTEL}/Iris Xe#2`,
      'OpenCLOn12/Iris Xe',
      `${INTEL}/Iris Xe#3`,
    ])
  },
)
