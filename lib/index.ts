// Puts the API together. What few programs need is loaded on first use, to keep the import quick.

import type * as api from '../index'
import { addon } from './addon'
import './mapping'

export { CLContext } from './context'
export { CLBuildError, CLError } from './errors'
export { local } from './launch'
export { scope } from './scope'
export { CLWrapper } from './wrapper'

export const { CLPlatform, CLDevice, CLCommandQueue, CLEvent, CLUserEvent, CLBuffer, CLSvmBuffer } = addon
export const { CLImage, CLSampler, CLPipe, CLProgram, CLKernel } = addon
export const { getPlatforms, getDevices, selectDevice, memoryUsage } = addon

export const struct: typeof api.struct = (fields) => (require('./struct') as typeof import('./struct')).struct(fields)

export const systemInfo: typeof api.systemInfo = (options) =>
  (require('./system-info') as typeof import('./system-info')).systemInfo(options)
