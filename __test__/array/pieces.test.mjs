// Array operations that run in pieces or are aborted, and those whose kernels the driver allows only small groups.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { memoryUsage } from '../../index.js'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { context, device, driver, inChild, isOnHost, needs, needsDevice } from '../support/index.mjs'
import { expected, longWork, stirred } from '../support/long.cjs'
import { checkEachKind } from './each-kind.cjs'
import { contextWith, isSimulated, kernelsOf, same } from './support.mjs'

const never = () => new AbortController().signal
const needsSpeed = needs(!isSimulated, 'the speed for long work')
/** PoCL takes seconds to build a kernel with barriers, and builds it again for an offset. */
const isSlowToBuild = driver === 'pocl' || driver === 'apple'

for (const isSerial of isSlowToBuild || isOnHost ? [true] : [true, false]) {
  test(`each kind of operation is right in pieces, with kernels for ${isSerial ? 'CPUs' : 'GPUs'}`, async () => {
    const rows = isSerial && driver !== 'nvidia' ? 520 : Math.min(70 * device.maxComputeUnits, 9000)
    await checkEachKind(contextWith({ isSerial, slowness: 1e12 }), isSimulated ? 260 : rows, { signal: never() })
  })
}

for (const quirks of [['small'], ['small', 'lone-barriers']]) {
  const posed = ['pocl', 'oclgrind'].includes(driver) ? needsFaults : { skip: 'the pose is made for PoCL and Oclgrind' }
  test(`each kind of operation runs where a kernel's own limit is ${quirks[1] ? 1 : 128}`, posed, async () => {
    const work = async ({ defaultContext }) => {
      await require('./__test__/array/each-kind.cjs').checkEachKind(defaultContext(), 20)
      return defaultContext().device.maxWorkGroupSize
    }
    assert.equal(await inChild(work, { env: faultEnv({ quirks }) }), 1024)
  })
}

test('an abort stops lengthy work, and costs no array its value', isOnHost ? needsDevice : needsSpeed, async () => {
  const { length, rounds } = await longWork(context, 1000)
  const generate = (turns) => DeviceArray.generate(context, Uint32Array, [length], stirred, { rounds: turns })
  await generate(1).ready()
  const endless = generate(Math.min(60 * rounds, 2 ** 30))
  await assert.rejects(endless.ready({ signal: AbortSignal.timeout(100) }), { name: 'TimeoutError' })
  // Had the work gone on, this would wait for a minute.
  await generate(1).ready({ signal: AbortSignal.timeout(20_000) })

  const state = generate(rounds)
  const [shifted, into] = [state.add(1), new Uint32Array(length)]
  await assert.rejects(shifted.toArray({ into, signal: AbortSignal.timeout(100) }), { name: 'TimeoutError' })
  await context.queue.finish()
  assert.ok(into.every((value) => value === 0))
  assert.deepEqual(await state.toArray({ signal: never() }), expected(length, rounds))
  assert.equal((await shifted.toArray({ into, signal: never() }))[5], (expected(6, rounds)[5] + 1) >>> 0)
  assert.deepEqual(await kernelsOf(() => state.ready()), [])
})

test('a wait with a signal outlasts the release of its array, and leaks nothing', async () => {
  const own = contextWith({ slowness: 1e12 })
  const x = DeviceArray.from(own, Int32Array.of(1, 2, 3))
  const round = async () => {
    const sums = x.cumsum()
    const reading = sums.toArray({ signal: never() })
    sums.release()
    assert.deepEqual(await reading, Int32Array.of(1, 3, 6))
    const [doubled, controller] = [x.mul(2), new AbortController()]
    const waiting = doubled.ready({ signal: controller.signal })
    controller.abort()
    await assert.rejects(waiting, { name: 'AbortError' })
    await same(doubled, Int32Array.of(2, 4, 6))
    doubled.release()
  }
  await round()
  const before = memoryUsage().bytes
  for (let turn = 0; turn < 10; turn++) await round()
  assert.ok(memoryUsage().bytes <= before)
  await assert.rejects(x.ready({ signal: 5 }), /ready: signal needs an AbortSignal/)
  await assert.rejects(x.toArray({ signal: AbortSignal.abort() }), { name: 'AbortError' })
})

test('toArray with a signal reads a buffer as it was at the call', needsDevice, async () => {
  const x = DeviceArray.from(context, Int32Array.of(1, 2))
  const { buffer } = x
  const reading = x.toArray({ into: new Int32Array(2), signal: never() })
  buffer.fill(9)
  assert.deepEqual(await reading, Int32Array.of(1, 2))
})

test(
  'another queue waits for all pieces of an array, also while a user event holds up later work',
  isOnHost ? needsDevice : needsSpeed,
  async () => {
    const own = contextWith({})
    const { kernel, length, rounds } = await longWork(own, 300)
    const source =
      'kernel void copy(global const uint *from, global uint *to) { to[get_global_id(0)] = from[get_global_id(0)]; }'
    const [{ kernels }, queue, gate] = [await own.buildProgram(source), own.createQueue(), own.createUserEvent()]
    const generate = (turns) => DeviceArray.generate(own, Uint32Array, [length], stirred, { rounds: turns })
    await generate(1).ready()
    const [x, out] = [generate(rounds), new Uint32Array(length)]
    const storing = x.ready()
    kernel.launch({ global: 1, waitFor: [gate] }, own.createBuffer(Uint32Array, 1), 1)
    await kernels.copy.run({ global: length, queue }, x, out)
    assert.deepEqual(out, expected(length, rounds))
    gate.complete()
    await storing
  },
)
