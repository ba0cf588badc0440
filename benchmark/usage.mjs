// How long `deviceUsage` takes for the default device, after its first reading.

import { deviceUsage, selectDevice } from 'opencl-napi'
import { measure } from './timing.mjs'

const device = selectDevice()
const { median } = await measure(() => deviceUsage(device))
console.log(`${device.name}: a reading takes ${(median / 1000).toFixed(2)} ms, as the median.`)
