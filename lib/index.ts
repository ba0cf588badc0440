// The API. What few programs need is loaded on first use, to keep the import quick.

import type * as api from '../index'
import { addon, guarded } from './core/addon'
import { hostMemory } from './core/host-memory'

export * from './classes'
export { defaultContext } from './classes/default-context'
export { CLBuildError, CLError } from './core/errors'
export { local } from './core/launch'
export { scope } from './core/scope'
export { CLWrapper } from './core/wrapper'

export const getPlatforms = guarded('getPlatforms', addon.getPlatforms)
export const getDevices = guarded('getDevices', addon.getDevices)
export const selectDevice = guarded('selectDevice', addon.selectDevice)

const addonMemoryUsage = guarded('memoryUsage', addon.memoryUsage)

export function memoryUsage(): api.MemoryUsage {
  const usage = addonMemoryUsage()
  return { ...usage, bytes: usage.bytes + hostMemory.bytes }
}

export const struct: typeof api.struct = (fields) =>
  (require('./core/struct') as typeof import('./core/struct')).struct(fields)

export const systemInfo: typeof api.systemInfo = (options) =>
  (require('./system-info') as typeof import('./system-info')).systemInfo(options)

export const deviceUsage: typeof api.deviceUsage = (device) =>
  (require('./device-usage') as typeof import('./device-usage')).deviceUsage(device)
