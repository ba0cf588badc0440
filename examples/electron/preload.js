// All that the page may ask of the main process. It cannot send kernels: they are native code.

const { contextBridge, ipcRenderer } = require('electron')

contextBridge.exposeInMainWorld('opencl', {
  systemInfo: () => ipcRenderer.invoke('opencl:system-info'),
  /** @param {string} id */
  draw: (id) => ipcRenderer.invoke('opencl:draw', id),
})
