// A stand-in for the parts of Electron's main process that the package and its example use, after Electron's typings.
// Utility processes are real processes, and are given a `parentPort` instead of `process.send`.

const { fork } = require('node:child_process')
const { EventEmitter } = require('node:events')
const { setTimeout: delay } = require('node:timers/promises')

if (process.env.IS_UTILITY_PROCESS) {
  const send = process.send.bind(process)
  process.parentPort = Object.assign(new EventEmitter(), { postMessage: (message) => send(message) })
  process.send = undefined
}

let isReady = false
const ready = delay(20).then(() => {
  isReady = true
})
const [forks, handlers, windows] = [[], new Map(), []]

const utilityProcess = {
  fork(script, args, options) {
    if (!isReady) throw new Error('utilityProcess cannot be created before app is ready.')
    forks.push(options)
    const env = { ...options.env, IS_UTILITY_PROCESS: '1' }
    const child = fork(script, args, { env, execArgv: ['-r', __filename], stdio: [...options.stdio, 'ipc'] })
    const utility = Object.assign(new EventEmitter(), { stderr: child.stderr })
    child.on('spawn', () => Object.assign(utility, { pid: child.pid }).emit('spawn'))
    child.on('message', (message) => utility.emit('message', message))
    child.on('exit', (code) => utility.emit('exit', code ?? 139))
    return utility
  },
}

class BrowserWindow {
  constructor(options) {
    windows.push(Object.assign(this, { options }))
  }

  async loadFile(file) {
    this.file = file
  }
}

module.exports = {
  app: Object.assign(new EventEmitter(), { whenReady: () => ready }),
  ipcMain: { handle: (channel, handler) => handlers.set(channel, handler) },
  BrowserWindow,
  utilityProcess,
  seen: { forks, handlers, windows },
}
