// Lesson 1: what is there. A platform is a driver, and each has devices. Facts about both are plain properties.

import { getPlatforms, selectDevice } from 'opencl-napi'
import { readArguments } from './support/command-line.mjs'

readArguments([], {})

/** @type {(bytes: number) => string} */
const inMiB = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`

for (const platform of getPlatforms()) {
  console.log(`${platform.name}: OpenCL ${platform.versionMajor}.${platform.versionMinor}, by ${platform.vendor}`)

  for (const device of platform.devices) {
    const facts = {
      type: device.type,
      driver: device.driverVersion,
      language: device.openclCVersion,
      'compute units': device.maxComputeUnits,
      'largest work-group': device.maxWorkGroupSize,
      memory: inMiB(device.globalMemSize),
      'largest buffer': inMiB(device.maxMemAllocSize),
      'local memory': `${device.localMemSize / 1024} KiB`,
      images: device.imageSupport ? `up to ${device.image2dMaxWidth} x ${device.image2dMaxHeight}` : 'no',
      'double precision': device.hasExtension('cl_khr_fp64') ? 'yes' : 'no',
      // A fact that the device lacks is undefined, so there is no need to ask for its version or vendor first.
      'shared virtual memory': device.svmCapabilities?.join(', ') || 'no',
      'PCI address': device.pciAddress ?? 'unknown',
    }
    console.log(`  ${device.name}`)
    for (const [name, value] of Object.entries(facts)) console.log(`    ${name.padEnd(22)} ${value}`)
    console.log(`    JSON.stringify(device) gives all ${Object.keys(device.toJSON()).length} facts`)
  }
}

// With no device, this throws an error that says what to install. OPENCL_DEVICE=cpu changes its choice.
console.log(`The default device is ${selectDevice().name}`)
