import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { device, driver, inChild } from './support/index.mjs'

const CHECKS = {
  order: 'commands keep their order at every size threshold',
  asOfTheCall: 'a write takes the data as of the call at every size threshold',
  lostTargets: 'a read into an array that is transferred or shrunk in flight rejects at every size threshold',
  failures: 'a failure rejects the transfers behind it at every size threshold',
  boxes: 'rectangles and images larger than one piece arrive whole',
  pinned: 'pinned arrays transfer, and outlive their context',
  stagingIsCappedAndGivenBack: 'staging memory is capped, and given back when idle',
}

const run = (_cl, name) =>
  require('./__test__/support/transfer-paths.cjs')
    [name]()
    .then(() => 'passed')

for (const [name, title] of Object.entries(CHECKS)) {
  test(title, async () => assert.equal(await inChild(run, { input: name }), 'passed'))
  if (device.hostUnifiedMemory && driver !== 'oclgrind') {
    test(`${title}, on a device that poses as discrete`, needsFaults, async () => {
      assert.equal(await inChild(run, { input: name, env: faultEnv({ quirks: ['discrete'] }) }), 'passed')
    })
  }
}
