// The short selection for a platform that can only be emulated slowly. It starts no other process, which qemu-user could not
// run, and builds few kernels.

import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { getDevices, systemInfo } from '../../index.js'
import { context, counting, device } from '../support/index.mjs'

test('the devices are listed, also from another thread', async () => {
  assert.ok(getDevices().includes(device) && device.maxComputeUnits > 0)
  const { status, platforms } = await systemInfo({ timeout: 300_000 })
  assert.equal(status, 'ok')
  assert.ok(platforms.some(({ devices }) => devices.some(({ name }) => name === device.name)))
})

test('small and large transfers arrive whole', async () => {
  for (const size of [1, 300_001, 9_000_001]) {
    const [data, buffer] = [randomBytes(size), context.createBuffer(size)]
    await buffer.write(data)
    assert.ok(data.equals(await buffer.read()))
  }
})

// This call has fourteen arguments, so that some travel on the stack, where calling conventions differ most.
test('a rectangle is read from its place', async () => {
  const buffer = context.createBuffer(counting(Int16Array, 16))
  assert.deepEqual(await buffer.readRect([2, 2], { origin: [1, 2], rowPitch: 4 }), Int16Array.of(9, 10, 13, 14))
})

test('an array is sorted', async () => {
  const data = counting(Uint32Array, 2003, (index) => Math.imul(index, 0x9e3779b9))
  assert.deepEqual(await DeviceArray.from(context, data).toSorted().toArray(), data.toSorted())
})
