// Which cases the solvers' tests run on which driver.

import assert from 'node:assert/strict'
import { memoryUsage, scope } from 'opencl-napi'
import { Complex64, Complex128, DeviceArray } from 'opencl-napi/array'
import { FLOATS, profileOf } from '../array/support.mjs'
import { context, device, isOnHost } from '../support/index.mjs'

export const DOUBLES = FLOATS.includes(Float64Array)
export const ALL_TYPES = DOUBLES ? [Float32Array, Float64Array, Complex64, Complex128] : [Float32Array, Complex64]

/** Each type and size needs kernels of its own, which a driver for CPUs takes minutes to build. */
export const isThorough = isOnHost || Boolean(process.env.OPENCL_NAPI_ALL_TYPES) || profileOf(context).hasWarps

export const needsLongLoops = { skip: profileOf(context).limitsLoops && `${device.name} refuses the dense solvers` }

/** Checks that a scope around `work` gives back all memory. */
export async function checkNoLeak(work) {
  const bytesAfter = async (turns) => {
    for (let turn = 0; turn < turns; turn++) await scope(async () => void (await work()))
    await context.queue.finish()
    DeviceArray.emptyPool(context)
    return memoryUsage().bytes
  }
  const before = await bytesAfter(1)
  const after = await bytesAfter(3)
  // The garbage of earlier tests may be collected meanwhile.
  assert.ok(after <= before, `${after - before} bytes are left`)
}
