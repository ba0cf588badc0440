// `deviceUsage()`: how busy, full and hot a device is. src/usage/ has the sources.

import type { CLDevice, DeviceInfo, DeviceUsage } from '../index'
import { guarded, internal } from './core/addon'
import { isRecord, mismatch } from './core/checks'
import type { UsageReading } from './core/internal'
import { checkLive } from './core/wrapper'

const readUsage = guarded('deviceUsage', internal.readUsage)

/** An entry is known by its shape, because it may have come through JSON or from another process. */
function isEntry(value: unknown): boolean {
  return isRecord(value) && ['id', 'type', 'version'].every((key) => typeof value[key] === 'string')
}

async function read(device: CLDevice | DeviceInfo): Promise<UsageReading | undefined> {
  const { type, version, vendor, vendorId, hostUnifiedMemory, uuid, luid, pciAddress } = device
  // PoCL-Remote's devices are in other machines, of which this system knows nothing.
  if (version.includes('pocl-remote')) return undefined
  return readUsage({ isCpu: type === 'cpu', vendor, vendorId, hostUnifiedMemory, uuid, luid, pciAddress })
}

export async function deviceUsage(device: CLDevice | DeviceInfo): Promise<DeviceUsage> {
  if (internal.classOf(device) === 'CLDevice') checkLive(device)
  else if (!isEntry(device)) {
    throw mismatch('deviceUsage: the device', 'a CLDevice, or a device that systemInfo() lists', device)
  }
  const { utilization, memoryUsed, memoryTotal, temperature, power, clock } = (await read(device)) ?? {}
  return { utilization, memoryUsed, memoryTotal, temperature, power, clock }
}
