// `deviceUsage` and `info --watch`. The sources for Linux's and macOS's GPUs have their tests in src/usage/.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { freemem, totalmem } from 'node:os'
import { dirname } from 'node:path'
import { test } from 'node:test'
import { deviceUsage, systemInfo } from '../index.js'
import { device, inChild, needs, node, onLinux, root } from './support/index.mjs'
import { libraryOf, needsLibraries } from './support/libraries.mjs'
import { GEFORCE_3060, listingEnv } from './support/listing.mjs'

const MIB = 2 ** 20
const FIELDS = ['utilization', 'memoryUsed', 'memoryTotal', 'temperature', 'power', 'clock']
const CPU = { id: 'posed', type: 'cpu', version: 'OpenCL 3.0', vendor: 'GenuineIntel', vendorId: 0x8086 }

const SECOND_CARD = { ...GEFORCE_3060, uuid: 'aaaaaaaa-2222-3333-4444-555555555555', pciBus: 2 }
const IDLE = {
  utilization: 0,
  memoryUsed: 5 * MIB,
  memoryTotal: 12_288 * MIB,
  temperature: 31,
  power: 14.25,
  clock: 210,
}
const BUSY = { utilization: 0.87, memoryUsed: 9000 * MIB, memoryTotal: 12_288 * MIB, temperature: 74, clock: 1777 }

/** The variables for a machine with these devices under NVIDIA's driver, and with the cards of support/nvml.c. */
function withNvml(devices, quirk = '') {
  const folder = dirname(libraryOf('nvml.c', 'libnvidia-ml.so.1'))
  const LD_LIBRARY_PATH = [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(':')
  return { ...listingEnv([['NVIDIA CUDA', ...devices]]), LD_LIBRARY_PATH, NVML_QUIRK: quirk }
}

const readAll = (cl) => Promise.all(cl.getPlatforms()[0].devices.map((each) => cl.deviceUsage(each)))

test('a device and its entry give every field, as a number in its range or as undefined', async () => {
  const entries = (await systemInfo()).platforms.flatMap((platform) => platform.devices)
  const [own, ofEntry] = [await deviceUsage(device), await deviceUsage(entries.find(({ id }) => id === device.id))]
  assert.deepEqual(Object.keys(own), FIELDS)
  assert.equal(ofEntry.memoryTotal, own.memoryTotal)
  for (const [field, value] of Object.entries(own)) {
    assert.ok(
      value === undefined || (value >= 0 && value <= (field === 'utilization' ? 1 : 2 ** 50)),
      `${field} ${value}`,
    )
  }
})

test("a CPU has the system's memory, and is busy while a thread spins", async () => {
  const { memoryUsed, memoryTotal, temperature, power, clock } = await deviceUsage(CPU)
  assert.equal(memoryTotal, totalmem())
  assert.ok(Math.abs(memoryUsed - (totalmem() - freemem())) < totalmem() / 8, `${memoryUsed} bytes are in use`)
  assert.deepEqual([temperature, power, clock], [undefined, undefined, undefined])

  const work = async (cl, cpu) => {
    await cl.deviceUsage(cpu)
    for (const end = performance.now() + 500; performance.now() < end; );
    return (await cl.deviceUsage(cpu)).utilization * require('node:os').cpus().length
  }
  const busyCores = await inChild(work, { input: CPU })
  assert.ok(busyCores > 0.5, `${busyCores} cores were busy`)
})

test('a device in another machine has no readings', async () => {
  const remote = { ...CPU, version: 'OpenCL 3.0 PoCL HSTR: cpu-x86_64 HSTR: pocl-remote: cpu-haswell-AMD EPYC' }
  assert.deepEqual(await deviceUsage(remote), Object.fromEntries(FIELDS.map((field) => [field, undefined])))
})

test('an entry loads no OpenCL library, and a CPU does not load NVML', onLinux, async () => {
  const work = async (cl) => {
    const [entry] = (await cl.systemInfo({ isolate: true, timeout: 60_000 })).platforms[0].devices
    const loaded = () =>
      require('node:fs')
        .readFileSync('/proc/self/maps', 'utf8')
        .match(/listing\.so|libnvidia-ml/g)
    await cl.deviceUsage({ ...entry, type: 'cpu' })
    return [loaded(), await cl.deviceUsage(entry), [...new Set(loaded())]]
  }
  assert.deepEqual(await inChild(work, { env: withNvml([GEFORCE_3060]) }), [null, IDLE, ['libnvidia-ml']])
})

test("NVIDIA's cards are told apart by UUID, or without one by address", needsLibraries, async () => {
  const devices = [
    SECOND_CARD,
    GEFORCE_3060,
    { ...SECOND_CARD, extensions: 'cl_khr_pci_bus_info' },
    { ...SECOND_CARD, uuid: 'bbbbbbbb-2222-3333-4444-555555555555' },
    { ...SECOND_CARD, uuid: 'cccccccc-2222-3333-4444-555555555555' },
    { ...SECOND_CARD, extensions: '' },
  ]
  const instance = { memoryUsed: 13 * MIB, memoryTotal: 4864 * MIB }
  assert.deepEqual(await inChild(readAll, { env: withNvml(devices) }), [BUSY, IDLE, BUSY, instance, {}, {}])
})

test(
  'an old NVML counts reserved memory as used, and one that does not start tells nothing',
  needsLibraries,
  async () => {
    assert.deepEqual(await inChild(readAll, { env: withNvml([GEFORCE_3060], 'old') }), [
      { ...IDLE, memoryUsed: 305 * MIB },
    ])
    assert.deepEqual(await inChild(readAll, { env: withNvml([GEFORCE_3060], 'no-driver') }), [{}])
  },
)

test('timers fire while a slow source is read', needsLibraries, async () => {
  const work = async (cl) => {
    let ticks = 0
    const timer = setInterval(() => ticks++, 10)
    const { clock } = await cl.deviceUsage(cl.selectDevice())
    clearInterval(timer)
    return [clock, ticks >= 5]
  }
  assert.deepEqual(await inChild(work, { env: withNvml([GEFORCE_3060], 'slow') }), [210, true])
})

test('what is no device rejects with the cause', async () => {
  for (const value of [undefined, null, 0, device.id, {}, [device], device.platform]) {
    await assert.rejects(deviceUsage(value), {
      name: 'TypeError',
      message: /^deviceUsage: the device needs a CLDevice/,
    })
  }
  await assert.rejects(deviceUsage({ ...CPU, uuid: 5 }), { name: 'TypeError', message: /deviceUsage: uuid/ })
  await assert.rejects(deviceUsage({ ...CPU, pciAddress: '../..' }), { name: 'TypeError', message: /pciAddress needs/ })
})

const divides = needs(device.partitionProperties.includes('equally') && device.maxComputeUnits > 1, 'sub-devices')

test('a sub-device has the id and the readings of its parent, until it is released', divides, async () => {
  const [part] = device.createSubDevices({ equally: 1 })
  assert.equal(part.id, device.id)
  assert.equal((await deviceUsage(part)).memoryTotal, (await deviceUsage(device)).memoryTotal)
  part.release()
  await assert.rejects(deviceUsage(part), { code: 'ERR_CL_RELEASED' })
})

/** The first lines that `info --watch` prints. The command must then end, because its reader has left. */
async function watch(count, ...flags) {
  const env = { ...process.env, ...withNvml([GEFORCE_3060, SECOND_CARD]) }
  const options = { cwd: root, env, timeout: 60_000, stdio: ['ignore', 'pipe', 'inherit'] }
  const child = spawn(process.execPath, ['dist/cli/main.js', 'info', '--watch', ...flags], options)
  const exit = once(child, 'exit')
  let output = ''
  for await (const text of child.stdout.setEncoding('utf8')) {
    output += text
    if (output.split('\n').length > count) break
  }
  assert.deepEqual(await exit, [0, null])
  return output.split('\n').slice(0, count)
}

test('info --watch prints a table, or a line of JSON each second', needsLibraries, async () => {
  const [table, lines] = await Promise.all([watch(3), watch(2, '--json')])
  assert.deepEqual(table, [
    'Device                   Busy   Memory   Total  Temperature  Power     Clock',
    'NVIDIA GeForce RTX 3060    0%    5 MiB  12 GiB        31 °C   14 W   210 MHz',
    'NVIDIA GeForce RTX 3060   87%  8.8 GiB  12 GiB        74 °C      -  1777 MHz',
  ])
  const [first, second] = lines.map((line) => JSON.parse(line))
  assert.deepEqual(first.devices[1], { id: `NVIDIA CUDA/${SECOND_CARD.uuid}`, productName: SECOND_CARD.name, ...BUSY })
  assert.ok(Date.parse(second.time) - Date.parse(first.time) > 500, `${first.time} and ${second.time}`)
})

test('info --watch ends at once with no device, or with --all', async () => {
  const none = await node(['dist/cli/main.js', 'info', '--watch'], { env: { OPENCL_DEVICE: 'none' } })
  assert.deepEqual([none.code, none.stdout], [3, ''])
  const both = await node(['dist/cli/main.js', 'info', '--watch', '--all'])
  assert.equal(both.code, 2)
  assert.match(both.stderr, /--all or --watch/)
})
