// All that the page may ask of the main process. It cannot send kernels: they are native code.

const { contextBridge, ipcRenderer } = require('electron')

contextBridge.exposeInMainWorld('opencl', {
  systemInfo: () => ipcRenderer.invoke('opencl:system-info'),
  usage: () => ipcRenderer.invoke('opencl:usage'),
  /** @type {(id: string, side: number) => Promise<unknown>} */
  draw: (id, side) => ipcRenderer.invoke('opencl:draw', id, side),
  cancel: () => ipcRenderer.send('opencl:cancel'),
  /** @param {(share: number) => void} listener */
  onProgress: (listener) => void ipcRenderer.on('opencl:progress', (_event, share) => listener(share)),
})
