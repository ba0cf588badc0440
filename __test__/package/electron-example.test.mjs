// The example app, packed into real Electron. OPENCL_NAPI_SCREENSHOT names a file for a picture of it.

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { _electron } from 'playwright-core'
import { selectDevice, systemInfo } from '../../index.js'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { root } from '../support/index.mjs'
import { installApp, needsElectron, packApp } from './electron-app.mjs'
import { inFullSuite, run } from './support.mjs'

const example = join(root, 'examples', 'electron')

async function startDrawing(page, side) {
  await page.getByRole('combobox').selectOption(String(side))
  await page.getByRole('button', { name: 'Draw' }).click()
}

async function report(page) {
  await page.locator('#draw:enabled').waitFor()
  return page.locator('output').textContent()
}

const drawn = (page, side) => startDrawing(page, side).then(() => report(page))

async function checkPicture(page) {
  const pixel = (x, y) =>
    page.locator('canvas').evaluate((it, at) => [...it.getContext('2d').getImageData(...at, 1, 1).data], [x, y])
  // The corner escapes at the first step, and 0 + 0i never does within 200.
  assert.deepEqual(await pixel(0, 0), [12, 18, 87, 255])
  assert.deepEqual(await pixel(512, 200), [255, 255, 51, 255])
}

async function showsProgressAndCancels(page) {
  await startDrawing(page, 256)
  await page.waitForFunction(() => document.querySelector('progress').value > 0)
  await page.getByRole('button', { name: 'Cancel' }).click()
  assert.equal(await report(page), 'Cancelled.')
  assert.ok((await page.locator('progress').evaluate((it) => it.value)) < 1)
  assert.match(await drawn(page, 1), /drew/)
  assert.equal(await page.locator('progress').evaluate((it) => it.value), 1)
}

async function outlivesItsWorker(app, page) {
  await startDrawing(page, 256)
  await page.waitForFunction(() => document.querySelector('progress').value > 0)
  const workers = await app.evaluate(({ app: own }) =>
    own.getAppMetrics().filter((it) => /NodeService/.test(it.serviceName)),
  )
  assert.equal(workers.length, 1)
  process.kill(workers[0].pid, 'SIGKILL')
  assert.match(await report(page), /The job failed: the driver's process ended/)
  assert.match(await drawn(page, 1), /drew/)
}

async function drawsAndRemembers(page) {
  const devices = (await systemInfo()).platforms.flatMap((platform) => platform.devices)
  const { productName: name } = selectDevice()
  const radio = page.getByRole('radio', { name, exact: true }).first()
  await page.getByRole('radio').last().check()
  await radio.check()
  assert.deepEqual(
    await page.locator('.card strong').allTextContents(),
    devices.map((it) => it.productName),
  )

  assert.ok((await drawn(page, 1)).startsWith(`${name} drew`))
  await checkPicture(page)
  await page
    .getByText(/% busy/)
    .first()
    .waitFor()
  if (process.env.OPENCL_NAPI_SCREENSHOT) {
    await drawn(page, 16)
    await page.screenshot({ path: process.env.OPENCL_NAPI_SCREENSHOT })
  }

  await page.reload()
  assert.equal(await radio.isChecked(), true)
  await assert.rejects(
    page.evaluate(() => window.opencl.draw('no such id', 1)),
    /not present/,
  )
  assert.equal(await page.evaluate(() => typeof require), 'undefined')
}

/** No driver here has such strings or faults, so the main process is told what to answer. A draw then fails with the hint. */
async function reloadWith(app, page, system) {
  await app.evaluate(({ ipcMain }, answer) => {
    for (const channel of ['opencl:system-info', 'opencl:draw']) ipcMain.removeHandler(channel)
    ipcMain.handle('opencl:system-info', () => answer)
    ipcMain.handle('opencl:draw', () => Promise.reject(new Error(answer.hint)))
  }, system)
  await page.reload()
}

async function keepsStringsAsText(app, page) {
  const markup = '"><img src=x onerror=alert(1)><b>'
  const system = await systemInfo()
  const [platform] = system.platforms
  const strings = { id: markup, productName: markup, type: markup, vendor: markup, driverVersion: markup }
  const hostile = { name: markup, devices: [{ ...platform.devices[0], ...strings }] }
  await reloadWith(app, page, { ...system, hint: markup, platforms: [platform, hostile] })
  await page.getByRole('radio').last().check()
  await page.reload()
  assert.equal(await page.locator('.card:has(:checked) strong').textContent(), markup)
  await startDrawing(page, 1)
  await page.locator('output', { hasText: 'The job failed' }).filter({ hasText: markup }).waitFor()
  assert.equal(await page.locator('img, b').count(), 0)
}

test('the example, from an asar archive and with the runAsNode fuse off', needsElectron, async (t) => {
  let app
  // This is registered first, so that the app has ended before its folder is removed.
  t.after(() => app?.close())
  const command = await packApp(t, installApp(t, example, '--offline'))
  const open = async (env) => {
    await app?.close()
    app = await _electron.launch({ ...command, env: { ...process.env, ...env } })
    const window = await app.firstWindow()
    window.setDefaultTimeout(120_000)
    return window
  }

  await t.test('begins a job again after a reset of the device', needsFaults, async () => {
    const window = await open(faultEnv({ call: 'clEnqueueNDRangeKernel', nth: 5, action: 'reset' }))
    assert.match(await drawn(window, 1), /drew this.*was reset/)
    await checkPicture(window)
  })
  const page = await open()
  await t.test('shows each device, draws on the chosen one and remembers it', () => drawsAndRemembers(page))
  await t.test('shows progress, and cancels a long job', () => showsProgressAndCancels(page))
  await t.test('survives a crash of the process that has the driver', () => outlivesItsWorker(app, page))
  await t.test("keeps a driver's strings as text, and remembers a choice other than the first", () =>
    keepsStringsAsText(app, page),
  )
  await t.test('says why there is no device, and offers no button', async () => {
    await reloadWith(app, page, { status: 'crashed', hint: 'A driver crashed.', platforms: [] })
    await page.getByText('A driver crashed.').waitFor()
    assert.equal(await page.getByRole('button').count(), 0)
  })
})

test(
  "the example type-checks against Electron's typings and ours",
  inFullSuite('it installs from the registry'),
  (t) => {
    const flags = '--noEmit --strict --allowJs --checkJs --skipLibCheck --module node16 --target es2023'.split(' ')
    const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')
    const cwd = installApp(t, example)
    assert.equal(
      run(process.execPath, [tsc, ...flags, 'main.js', 'compute.js', 'preload.js', 'renderer.js'], { cwd }),
      '',
    )
  },
)
