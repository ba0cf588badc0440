// Electron's allocator ends the process where others fail. These tests run when the suite does so on Electron's runtime.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { device, inChild, needs } from '../support/index.mjs'

const [MIB, GIB] = [2 ** 20, 2 ** 30]
const inElectron = { skip: !process.versions.electron && "it needs Electron's runtime" }
const isLimited = process.platform !== 'win32' && device.type === 'cpu' && device.maxMemAllocSize > 2 * GIB
const onHostHeap = inElectron.skip ? inElectron : needs(isLimited, "large buffers on the process's heap")

/** Gives 'worked', or the error of `work(context, cl)`. */
const outcomeOf = (work, env) =>
  inChild(
    `async (cl) => {
    const [MIB, GIB] = [${MIB}, ${GIB}]
    try { await (${work})(new cl.CLContext(), cl); return 'worked' } catch (error) { return error.name + ' ' + error.message }
  }`,
    { env },
  )

const TOO_LARGE_FOR_THE_HEAP = {
  'a buffer of 1,200 MiB': (context) => context.createBuffer(1200 * MIB),
  'a buffer of one byte more than 1 GiB': (context) => context.createBuffer(GIB + 1, { zero: false }),
  'shared virtual memory': (context) => context.createSvmBuffer(1200 * MIB),
  'an image': (context) => context.createImage({ width: 8192, height: 8192, layers: 5 }),
  'host data for a run': async (context) => {
    const { kernels } = await context.buildProgram('kernel void k(global uchar *x) { x[0] = 1; }')
    await kernels.k.run(1, new Uint8Array(1200 * MIB))
  },
  'a DeviceArray': (context) => require('./dist/array/index.js').DeviceArray.zeros(context, Float32Array, 300 * MIB),
}

for (const [title, work] of Object.entries(TOO_LARGE_FOR_THE_HEAP)) {
  test(`${title} is refused with Electron's limit`, onHostHeap, async () => {
    assert.match(await outcomeOf(work), /^RangeError .*Electron's limit of 1073741824 bytes/)
  })
}

const posesAsGpu = onHostHeap.skip ? onHostHeap : needsFaults

test('a GPU is not given more first contents than its driver could copy on the heap', posesAsGpu, async () => {
  const create = (context) => context.createBuffer(new Uint8Array(1200 * MIB), { hostAccess: 'none' })
  const outcome = await outcomeOf(create, faultEnv({ apple: true, quirks: ['discrete'] }))
  assert.match(outcome, /^RangeError .*Electron's limit of 1073741824 bytes for the first contents/)
})

test('a buffer of 1 GiB is written, read and mapped', onHostHeap, async () => {
  const outcome = await outcomeOf(async (context) => {
    const buffer = context.createBuffer(GIB, { zero: false })
    await buffer.write(Uint8Array.of(7), { offset: GIB - 1 })
    const { data } = await buffer.map({ access: 'read' })
    assert.deepEqual([data.length, data.at(-1)], [GIB, 7])
  })
  assert.equal(outcome, 'worked')
})

for (const size of [GIB, 520 * MIB, 2 * MIB, MIB, 300_000]) {
  test(`buffers of ${size} bytes are refused before they fill Electron's heap`, onHostHeap, async () => {
    const outcome = await outcomeOf(`(context) => {
      const kept = []
      try {
        for (;;) kept.push(context.createBuffer(${size}, { zero: false }))
      } finally {
        assert.ok(kept.length * ${size} > 3 * GIB)
        kept.pop().release()
        context.createBuffer(${size}, { zero: false })
      }
    }`)
    assert.match(outcome, /^CLError .*would pass Electron's limit of 12884901888 bytes/)
  })
}

test("a typed array that Electron cannot make is refused with Electron's limit", inElectron, async () => {
  const tooLarge = [
    (context) => context.allocPinned(Uint8Array, 2100 * MIB),
    (context) => context.createBuffer(2).readRect([1, 2], { hostRowPitch: 2100 * MIB }),
    (context) => context.createBuffer(2).readRectSync([1, 2], { hostRowPitch: 40 * GIB }),
  ]
  for (const work of tooLarge) assert.match(await outcomeOf(work), /^RangeError .*Electron's limit is 2145386496 bytes/)
  assert.equal(await outcomeOf((context) => context.allocPinned(Uint8Array, 2046 * MIB)), 'worked')
})
