// The example app. Its main process runs against a stand-in for Electron and its page in headless Chromium,
// or with OPENCL_NAPI_ELECTRON=1 all of it runs in Electron. OPENCL_NAPI_SCREENSHOT names a file for a picture.

import assert from 'node:assert/strict'
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { _electron, chromium } from 'playwright-core'
import { selectDevice, systemInfo } from '../../index.js'
import { root, temporaryFolder } from '../support/index.mjs'
import { inFullSuite, project, run, tarball } from './support.mjs'

const example = join(root, 'examples', 'electron')
const usesElectron = Boolean(process.env.OPENCL_NAPI_ELECTRON)
const folders = (process.env.PATH ?? '').split(delimiter)
const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => folders.map((folder) => join(folder, name)))
  .find((path) => existsSync(path))
const inChromium = executablePath ? {} : inFullSuite('there is no Chromium on PATH')

function copyExample(folder) {
  cpSync(example, folder, { recursive: true, filter: (path) => path !== join(example, 'node_modules') })
  return folder
}

/** The example with the real `electron` package, which downloads Electron itself only when it is first required. */
function installExample(t) {
  const cwd = copyExample(temporaryFolder(t, 'electron'))
  run('npm', ['pkg', 'delete', 'dependencies'], { cwd })
  run('npm', ['install', '--ignore-scripts', tarball(t)], { cwd })
  return cwd
}

async function openInElectron(t) {
  let app
  t.after(() => app?.close())
  const cwd = installExample(t)
  const executablePath = createRequire(join(cwd, 'main.js'))('electron')
  app = await _electron.launch({ executablePath, args: ['.', `--user-data-dir=${join(cwd, 'profile')}`], cwd })
  return app.firstWindow()
}

/** `replies` stand in for the main process's, by channel. */
async function openInChromium(t, replies = {}) {
  const standIn = JSON.stringify(join(root, '__test__', 'support', 'electron.cjs'))
  const folder = copyExample(project(t, { 'modules/electron.js': `module.exports = require(${standIn})` }))
  cpSync(join(folder, 'modules'), join(folder, 'node_modules'), { recursive: true })
  const require = createRequire(join(folder, 'main.js'))
  const { app, seen } = require('electron')
  require('./main.js')
  await app.whenReady()
  const { file, options } = seen.windows.at(-1)
  assert.equal(options.webPreferences.contextIsolation, true)

  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  t.after(() => browser.close())
  const page = await browser.newPage({ viewport: { width: options.width, height: options.height - 60 } })
  await page.exposeFunction('invoke', (channel, ...args) =>
    (replies[channel] ?? seen.handlers.get(channel))({}, ...args),
  )
  await page.addInitScript(`((require) => { ${readFileSync(options.webPreferences.preload, 'utf8')} })(() => ({
    contextBridge: { exposeInMainWorld: (name, api) => (window[name] = api) },
    ipcRenderer: { invoke: (...args) => window.invoke(...args) },
  }))`)
  await page.goto(pathToFileURL(file).href)
  return page
}

test(
  'the app shows each device, draws on the chosen one and remembers it',
  usesElectron ? {} : inChromium,
  async (t) => {
    const page = await (usesElectron ? openInElectron(t) : openInChromium(t))
    page.setDefaultTimeout(120_000)
    const devices = (await systemInfo()).platforms.flatMap((platform) => platform.devices)
    const { name } = selectDevice()
    const radio = page.getByRole('radio', { name, exact: true }).first()
    await page.getByRole('radio').last().check()
    await radio.check()
    assert.deepEqual(
      await page.locator('.card strong').allTextContents(),
      devices.map((it) => it.name),
    )

    await page.getByRole('button').click()
    await page.locator('button:enabled').waitFor()
    assert.ok((await page.locator('output').textContent()).startsWith(`${name} drew`))
    const pixel = (x, y) =>
      page.locator('canvas').evaluate((it, at) => [...it.getContext('2d').getImageData(...at, 1, 1).data], [x, y])
    // The corner escapes at the first step, and 0 + 0i never does within 200.
    assert.deepEqual(await pixel(0, 0), [11, 18, 86, 255])
    assert.deepEqual(await pixel(384, 176), [255, 255, 51, 255])
    if (process.env.OPENCL_NAPI_SCREENSHOT) await page.screenshot({ path: process.env.OPENCL_NAPI_SCREENSHOT })

    await page.reload()
    assert.equal(await radio.isChecked(), true)
    await assert.rejects(
      page.evaluate(() => window.opencl.draw('no such id')),
      /not present/,
    )
  },
)

test("a driver's strings stay text, and a choice other than the first is remembered", inChromium, async (t) => {
  const markup = '"><img src=x onerror=alert(1)><b>'
  const system = await systemInfo()
  const [platform] = system.platforms
  const hostile = {
    ...platform.devices[0],
    id: markup,
    name: markup,
    type: markup,
    vendor: markup,
    driverVersion: markup,
  }
  const page = await openInChromium(t, {
    'opencl:system-info': () => ({
      ...system,
      hint: markup,
      platforms: [platform, { name: markup, devices: [hostile] }],
    }),
    'opencl:draw': () => Promise.reject(new Error(markup)),
  })
  await page.getByRole('radio').last().check()
  await page.reload()
  assert.equal(await page.locator('.card:has(:checked) strong').textContent(), markup)
  await page.getByRole('button').click()
  await page.getByText(`The kernel failed: ${markup}`).waitFor()
  assert.equal(await page.locator('img, b').count(), 0)
})

test('with no device, the page says why and offers no button', inChromium, async (t) => {
  const hint = 'A driver crashed.'
  const page = await openInChromium(t, { 'opencl:system-info': () => ({ status: 'crashed', hint, platforms: [] }) })
  await page.getByText(hint).waitFor()
  assert.equal(await page.getByRole('button').count(), 0)
})

test("the app type-checks against Electron's typings and ours", inFullSuite('it installs from the registry'), (t) => {
  const flags = [
    '--noEmit',
    '--strict',
    '--allowJs',
    '--checkJs',
    '--skipLibCheck',
    '--module',
    'node16',
    '--target',
    'es2023',
  ]
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')
  assert.equal(
    run(process.execPath, [tsc, ...flags, 'main.js', 'preload.js', 'renderer.js'], { cwd: installExample(t) }),
    '',
  )
})
