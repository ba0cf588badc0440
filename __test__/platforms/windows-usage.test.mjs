// Windows' performance counters for GPUs, from a stand-in for their library (see support/pdh.c).

import assert from 'node:assert/strict'
import { copyFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { findBinary } from '../../dist/binary.js'
import { inChild, isWine, root, temporaryFolder } from '../support/index.mjs'

const standIn = join(root, '__test__', 'support', 'pdh.dll')
const isBuilt = process.env.OPENCL_NAPI_FULL_SUITE || existsSync(standIn)
const options = { skip: !(isWine && isBuilt) && 'it runs under Wine, in `.ci/package windows`' }

const GPU = { id: 'posed', type: 'gpu', version: 'OpenCL 3.0', vendor: 'Intel(R) Corporation', vendorId: 0x8086 }
const readAll = (cl, devices) => Promise.all(devices.map((device) => cl.deviceUsage(device)))

test(
  "a GPU is as busy as its busiest engine over all processes, and is found by its LUID's bytes",
  options,
  async (t) => {
    // Windows looks for a library's imports in its own folder first.
    const folder = temporaryFolder(t)
    copyFileSync(standIn, join(folder, 'pdh.dll'))
    copyFileSync(findBinary(), join(folder, 'addon.node'))
    const input = [
      { ...GPU, luid: 'f2d1000000000000', hostUnifiedMemory: false },
      { ...GPU, luid: 'f2d1000001000000', hostUnifiedMemory: true },
      { ...GPU, luid: 'f3d1000000000000' },
      GPU,
    ]
    assert.deepEqual(await inChild(readAll, { input, env: { OPENCL_NAPI_BINARY: join(folder, 'addon.node') } }), [
      { utilization: 0.55, memoryUsed: 6_000_000_000 },
      { utilization: 1, memoryUsed: 501_000 },
      {},
      {},
    ])
  },
)

test('a system without the counters tells nothing of a GPU', options, async () => {
  const input = [
    { ...GPU, luid: 'f2d1000000000000' },
    { ...GPU, pciAddress: '0000:03:00.0' },
  ]
  assert.deepEqual(await inChild(readAll, { input }), [{}, {}])
})
