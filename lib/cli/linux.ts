// What a Linux system tells about its drivers and graphics cards, and what its distribution calls their packages.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type Need, type OperatingSystem, PCI_VENDORS, type Registration, type Vendor } from './system'

const SYSTEM_VENDORS = '/etc/OpenCL/vendors'

/** By the `ID` or `ID_LIKE` of os-release. NVIDIA's OpenCL comes with its graphics driver where no package is named. */
const DISTRIBUTIONS: Record<string, { install: string } & Partial<Record<Need, string>>> = {
  ubuntu: {
    install: 'apt install',
    loader: 'ocl-icd-libopencl1',
    cpu: 'pocl-opencl-icd',
    AMD: 'mesa-opencl-icd',
    Intel: 'intel-opencl-icd',
  },
  debian: {
    install: 'apt install',
    loader: 'ocl-icd-libopencl1',
    cpu: 'pocl-opencl-icd',
    NVIDIA: 'nvidia-opencl-icd',
    AMD: 'mesa-opencl-icd',
    Intel: 'intel-opencl-icd',
  },
  fedora: { install: 'dnf install', loader: 'ocl-icd', cpu: 'pocl', AMD: 'rocm-opencl', Intel: 'intel-opencl' },
  arch: {
    install: 'pacman -S',
    loader: 'ocl-icd',
    cpu: 'pocl',
    NVIDIA: 'opencl-nvidia',
    AMD: 'rocm-opencl-runtime',
    Intel: 'intel-compute-runtime',
  },
  suse: { install: 'zypper install', loader: 'libOpenCL1', cpu: 'pocl', Intel: 'intel-opencl' },
  alpine: { install: 'apk add', loader: 'opencl-icd-loader', cpu: 'pocl' },
}

const GENERIC: Record<Need, string> = {
  loader: 'an OpenCL ICD loader (libOpenCL.so.1)',
  cpu: 'PoCL',
  NVIDIA: "NVIDIA's own graphics driver",
  AMD: "ROCm's OpenCL runtime, or Mesa's Rusticl",
  Intel: "Intel's compute runtime",
  Apple: "Mesa's Rusticl",
}

/** A file's text, or '' if it cannot be read. */
function read(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim()
  } catch {
    return ''
  }
}

function list(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name))
  } catch {
    return []
  }
}

/** Where the loader looks for drivers. */
function vendorsPath(): string {
  return process.env.OCL_ICD_VENDORS || process.env.OPENCL_VENDOR_PATH || SYSTEM_VENDORS
}

/** The drivers that a setting names, as ocl-icd reads it: a folder of .icd files, one such file, or a library. */
function registrations(): Registration[] {
  const path = vendorsPath()
  const named = (file: string): Registration => ({ place: file, library: read(file) })
  if (path.endsWith('.icd')) return [named(existsSync(path) ? path : join(SYSTEM_VENDORS, path))]
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return [{ place: path, library: path }]
  return list(path)
    .filter((file) => file.endsWith('.icd'))
    .map(named)
}

/** The makers of the display controllers (class 3) on the PCI bus. */
export function graphicsVendors(bus = '/sys/bus/pci/devices'): Vendor[] {
  const cards = list(bus).filter((device) => read(join(device, 'class')).startsWith('0x03'))
  return [...new Set(cards.flatMap((card) => PCI_VENDORS[read(join(card, 'vendor')).replace('0x', '')] ?? []))]
}

/** A command that installs what is needed, or else its description. */
export function howToInstall(need: Need, osRelease = read('/etc/os-release')): string {
  const ids = ['ID', 'ID_LIKE'].flatMap(
    (key) => new RegExp(`^${key}=(.*)`, 'm').exec(osRelease)?.[1]?.match(/\w+/g) ?? [],
  )
  const distribution = DISTRIBUTIONS[ids.find((id) => Object.hasOwn(DISTRIBUTIONS, id)) ?? '']
  return distribution?.[need] ? `sudo ${distribution.install} ${distribution[need]}` : `install ${GENERIC[need]}`
}

function loadAdvice(reason: string, { place, library }: Registration): string {
  if (!/(GLIBCXX|CXXABI|GCC)_[\d.]+['’] not found/.test(reason)) return `Reinstall the driver, or delete ${place}.`
  return (
    'It needs a newer C++ library than the one that Node has loaded, so clinfo may list it while Node cannot.\n' +
    `Start Node with the folder of the driver's own libstdc++.so.6 in LD_LIBRARY_PATH; look in and above ${dirname(library)}.`
  )
}

export const linux: OperatingSystem = {
  drivers: { where: vendorsPath, list: registrations, loadAdvice, canBeTriedAlone: true },
  graphicsVendors,
  howToInstall,
  remarks: () => [],
}
