// `opencl-napi info`.

import type { DeviceInfo, PlatformInfo } from '../../index'
import { systemInfo } from '../index'
import { EXIT, print, printError, size } from './terminal'

type Row = [label: string, value: unknown]

function features(device: DeviceInfo): string[] {
  const has = {
    double: device.doubleFpConfig?.length,
    half: device.extensions?.includes('cl_khr_fp16'),
    images: device.imageSupport,
    SVM: device.svmCapabilities?.length,
    'SPIR-V': device.ilVersion?.includes('SPIR-V'),
    'sub-groups': device.maxNumSubGroups,
    pipes: device.pipeSupport ?? device.maxPipeArgs,
  }
  return Object.entries(has).flatMap(([name, isPresent]) => (isPresent ? name : []))
}

function summary(device: DeviceInfo): Row[] {
  const clock = device.maxClockFrequency ? ` at ${device.maxClockFrequency} MHz` : ''
  return [
    ['Name', device.name === device.productName ? undefined : device.name],
    ['Type', device.type],
    ['Vendor', device.vendor],
    ['Version', device.version],
    ['Language', device.openclCVersion],
    ['Driver', device.driverVersion],
    ['Compute units', `${device.maxComputeUnits}${clock}`],
    ['Memory', `${size(device.globalMemSize)}, at most ${size(device.maxMemAllocSize)} in one buffer`],
    ['Work-group', `at most ${device.maxWorkGroupSize} items and ${size(device.localMemSize)} of local memory`],
    ['Features', features(device)],
    ['UUID', device.uuid],
    ['PCI address', device.pciAddress],
    ['Id', device.id],
  ]
}

function show(value: unknown): string {
  if (Array.isArray(value)) return value.map(show).join(', ') || 'none'
  if (typeof value !== 'object' || value === null) return String(value ?? 'none')
  if ('major' in value) return Object.values(value).join('.')
  if ('version' in value) return Object.values(value).map(show).join(' ')
  return Object.entries(value)
    .map(([key, field]) => `${key} ${show(field)}`)
    .join(', ')
}

function printRows(indent: string, rows: Row[]): void {
  const present = rows.filter(([, value]) => value !== undefined)
  const width = Math.max(...present.map(([label]) => label.length))
  for (const [label, value] of present) print(`${indent}${label.padEnd(width)}  ${show(value)}`.trimEnd())
}

function printPlatform({ devices, ...platform }: PlatformInfo, all: boolean): void {
  const brief: Row[] = [
    ['Vendor', platform.vendor],
    ['Version', platform.version],
  ]
  print(`Platform: ${platform.name}`)
  printRows('  ', all ? Object.entries(platform) : brief)
  if (devices.length === 0) print('\n  No devices')
  for (const device of devices) {
    print(`\n  Device: ${device.productName}`)
    printRows('    ', all ? Object.entries(device) : summary(device))
  }
}

export async function info(options: { all?: boolean; json?: boolean; timeout: number }): Promise<number> {
  const system = await systemInfo({ timeout: options.timeout, isolate: true })
  if (options.json) {
    process.stdout.write(`${JSON.stringify(system, null, 2)}\n`)
  } else {
    for (const [index, platform] of system.platforms.entries()) {
      if (index > 0) print()
      printPlatform(platform, options.all ?? false)
    }
    if (system.hint) printError(system.hint)
  }
  return system.status === 'ok' ? EXIT.ok : EXIT.noDevice
}
