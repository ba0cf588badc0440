// The package in each kind of Electron process, from an asar archive and with the runAsNode fuse off.

import assert from 'node:assert/strict'
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { root } from '../support/index.mjs'
import { installApp, needsElectron, packApp } from './electron-app.mjs'
import { run } from './support.mjs'

const COMPUTED = '12,24,36 12 bounded'
const REFUSED = "systemInfo: in Electron, isolate works only in the main process's own thread"

test('a packed app', needsElectron, async (t) => {
  const app = installApp(t, join(root, '__test__', 'package', 'fixtures', 'processes'), '--offline')
  for (const name of ['churn.cjs', 'slow.cjs']) copyFileSync(join(root, '__test__', 'support', name), join(app, name))
  const { executablePath, args } = await packApp(t, app)
  const play = (SCENE, env) =>
    /^result (.*)/m.exec(run(executablePath, args, { env: { ...env, SCENE }, timeout: 120_000 }))[1]

  for (const kind of ['main', 'utility', 'worker']) {
    await t.test(`runs a kernel, and collects dropped buffers, in the ${kind} process`, () =>
      assert.equal(play(kind), kind === 'main' ? COMPUTED : `${COMPUTED}; ${REFUSED}`),
    )
  }
  await t.test('reloads a window with work pending, which then still computes', () => {
    assert.equal(play('reload'), 'pending pending pending 12,24,36 cannot show bounded')
  })
  await t.test('ignores ELECTRON_RUN_AS_NODE, which shows that the fuse is off', () => {
    assert.equal(play('isolateInWindow', { ELECTRON_RUN_AS_NODE: '1' }), REFUSED)
  })
  await t.test('quits with work pending', () => assert.equal(play('quit'), 'pending'))
  await t.test('isolates systemInfo, also before the app is ready', () => assert.equal(play('isolate'), 'ok'))
  await t.test('reports a driver that crashes or hangs in isolation', needsFaults, () => {
    const broken = (action) => faultEnv({ call: 'clGetPlatformIDs', action, ms: 600_000 })
    assert.equal(play('isolate', broken('crash')), 'crashed')
    assert.equal(play('isolate', { ...broken('sleep'), TIMEOUT: '500' }), 'timeout')
  })
  await t.test('tells a window where isolation works', () => assert.equal(play('isolateInWindow'), REFUSED))
})
