// The main process. It loads no driver: it asks about the devices from outside, and hands jobs to compute.js.

const { join } = require('node:path')
const { app, BrowserWindow, ipcMain, utilityProcess } = require('electron')
const { deviceUsage, systemInfo } = require('opencl-napi')

const MOST_SAMPLES_ACROSS = 256

// Isolated, so that a broken driver costs a message and not the app.
const system = systemInfo({ isolate: true, timeout: 30_000 })
const listDevices = async () => (await system).platforms.flatMap((platform) => platform.devices)

/** @type {Electron.UtilityProcess | undefined} */
let worker
/**
 * Takes the news of the job that is running, if one is.
 * @type {((news: import('./compute').News) => void) | undefined}
 */
let listener

function startWorker() {
  const child = utilityProcess.fork(join(__dirname, 'compute.js'))
  child.on('message', (news) => listener?.(news))
  child.on('exit', (code) => {
    worker = undefined
    listener?.({ error: `the driver's process ended with code ${code}. The next job starts a new one.` })
  })
  return child
}

/**
 * All that comes from a page is checked, as if it came from the network.
 * @param {Electron.IpcMainInvokeEvent} event
 * @param {unknown} id
 * @param {unknown} side
 */
async function draw({ sender }, id, side) {
  if (!(await listDevices()).some((device) => device.id === id)) throw new Error('That device is not present.')
  if (typeof side !== 'number' || !Number.isInteger(side) || side < 1 || side > MOST_SAMPLES_ACROSS)
    throw new Error(`A pixel may have 1 to ${MOST_SAMPLES_ACROSS} samples across.`)
  if (listener) throw new Error('Another job is still running.')
  worker ??= startWorker()
  worker.postMessage({ id, side })
  return new Promise((resolve) => {
    listener = (news) => {
      if (!('progress' in news)) {
        listener = undefined
        resolve(news)
      } else if (!sender.isDestroyed()) sender.send('opencl:progress', news.progress)
    }
  })
}

const cancel = () => worker?.postMessage('cancel')

ipcMain.handle('opencl:system-info', () => system)
ipcMain.handle('opencl:usage', async () => Promise.all((await listDevices()).map((device) => deviceUsage(device))))
ipcMain.handle('opencl:draw', draw)
ipcMain.on('opencl:cancel', cancel)

app.on('window-all-closed', () => app.quit())
app.whenReady().then(() => {
  const webPreferences = { preload: join(__dirname, 'preload.js'), contextIsolation: true, sandbox: true }
  const window = new BrowserWindow({ width: 1100, height: 920, autoHideMenuBar: true, webPreferences })
  // After a reload, nobody waits for the job any more.
  window.webContents.on('did-start-navigation', cancel)
  return window.loadFile(join(__dirname, 'index.html'))
})
