// node:test's fake timers, switched on before the package is loaded. package/test-runners.test.mjs has Jest's and Vitest's.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { folderOf } from '../support/files.mjs'
import { inChild } from '../support/index.mjs'

function underFakeTimers(t, work, env) {
  const preload = `${folderOf(t, { 'fake.cjs': "require('node:test').mock.timers.enable()" })}/fake.cjs`
  return inChild(work, { flags: ['--require', preload], env, timeout: 60_000 })
}

test('builds, runs, reads and systemInfo settle', async (t) => {
  const result = await underFakeTimers(t, async (cl) => {
    setImmediate(assert.fail)
    const { spin, buffer, rounds } = await require('./__test__/support/slow.cjs').slowKernel(new cl.CLContext(), 100)
    await spin.run(1, buffer, rounds)
    const statuses = [await cl.systemInfo(), await cl.systemInfo({ isolate: true })].map(({ status }) => status)
    return [(await buffer.read()).length, ...statuses]
  })
  assert.deepEqual(result, [1, 'ok', 'ok'])
})

test('timeouts still come', needsFaults, async (t) => {
  const ask = (cl) =>
    Promise.all([true, false].map(async (isolate) => (await cl.systemInfo({ isolate, timeout: 300 })).status))
  const env = faultEnv({ call: 'clGetPlatformIDs', action: 'sleep' })
  assert.deepEqual(await underFakeTimers(t, ask, env), ['timeout', 'timeout'])
})
