// The main process: the only one that loads opencl-napi.

const { join } = require('node:path')
const { app, BrowserWindow, ipcMain } = require('electron')
const { getPlatforms, systemInfo } = require('opencl-napi')
const { drawJulia } = require('./julia')

// Isolated, so that a broken driver costs a message and not the app.
const system = systemInfo({ isolate: true, timeout: 30_000 })

/**
 * `systemInfo()` lists platforms and devices in the order of `getPlatforms()`.
 * @param {unknown} id
 */
async function findDevice(id) {
  for (const [index, platform] of (await system).platforms.entries()) {
    const position = platform.devices.findIndex((device) => device.id === id)
    const device = position >= 0 && getPlatforms()[index]?.devices[position]
    if (device) return device
  }
  throw new Error('That device is not present.')
}

ipcMain.handle('opencl:system-info', () => system)
ipcMain.handle('opencl:draw', async (_event, id) => drawJulia(await findDevice(id)))

app.on('window-all-closed', () => app.quit())
app.whenReady().then(() => {
  const webPreferences = { preload: join(__dirname, 'preload.js'), contextIsolation: true, sandbox: true }
  const window = new BrowserWindow({ width: 1100, height: 860, autoHideMenuBar: true, webPreferences })
  return window.loadFile(join(__dirname, 'index.html'))
})
