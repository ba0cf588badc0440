// The two back ends check each other: the host gives the device's bits wherever the docs promise that.

import './support.mjs'
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray, Half } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { edges, FLOATS, sample } from '../array/support.mjs'
import { compareWithDevice } from '../kernels/differential.mjs'
import { context, device, needs, needsDevice } from '../support/index.mjs'

const isExact = ['denorm', 'correctly-rounded-divide-sqrt'].every((it) => device?.singleFpConfig.includes(it))
const needsExactFloats = needs(isExact, 'floats that are rounded as IEEE 754 says')

/** `work` gets a context, or nothing for the host, and gives an array. */
async function agree(work, label) {
  const [onHost, onDevice] = [work(undefined), work(context)]
  assert.deepEqual([onHost.onHost, onDevice.onHost], [true, false])
  assert.deepEqual(await onHost.toNested(), await onDevice.toNested(), label)
}

test('seeded random numbers are equal', needsDevice, async () => {
  for (const Type of [Uint8Array, BigInt64Array, ...FLOATS])
    await agree((own) => DeviceArray.random(own, Type, 1001, { seed: 2n ** 63n + 5n }), Type.name)
})

test('arithmetic and conversions are equal, also at the edges of each type', needsExactFloats, async () => {
  for (const [Type, type] of [[Int8Array], [Uint32Array], [BigInt64Array], [Float32Array], [Float32Array, Half]]) {
    const data = Type.of(...edges(Type), ...sample(Type, 9))
    await agree(
      (own) => {
        const x = DeviceArray.from(own, data, { type })
        const y = x.pick([], null)
        const results = [x.add(y).mul(y), x.floorDiv(y), x.fmod(y), x.truncDiv(y), x.clamp(y, y.abs()).sub(x.sign())]
        return DeviceArray.stack(
          [...results, x.lt(y), x.mul(y).astype(Int16Array)].map((it) => it.astype(Float32Array)),
        )
      },
      (type ?? Type).name,
    )
  }
})

test('sorts are equal', needsDevice, async () => {
  for (const Type of [Int8Array, Float32Array]) {
    const data = Type.of(...edges(Type), ...sample(Type, 60), ...edges(Type))
    await agree((own) => DeviceArray.from(own, data).argSort(), Type.name)
  }
})

test('generated kernels in single precision give equal bits', needsExactFloats, async () => {
  const batches = Number(process.env.SINGLE_BATCHES ?? 1)
  for (let batch = 0; batch < batches; batch++)
    await compareWithDevice({ context, seed: 20261231 + 16 * batch, count: 16 })
})

test('an array on the host and one on a device do not mix', needsDevice, async () => {
  const [here, there] = [DeviceArray.from([1]), DeviceArray.from(context, [1])]
  const mixed = { name: 'TypeError', message: /one is on a device and one on the host/ }
  for (const act of [() => here.add(there), () => there.add(here), () => DeviceArray.concat([there, here])])
    assert.throws(act, mixed)
  const copy = createKernel((t, from, to) => {
    to[t.x] = from[t.x]
  })
  copy.launch(1, there, DeviceArray.from(context, [0]))
  for (const args of [
    [here, there],
    [there, here],
  ])
    assert.throws(() => copy.launch(1, ...args), { name: 'TypeError', message: /got an array that is on the host/ })
  await DeviceArray.ready(here.neg(), there)
})
