// What `doctor` needs to know of an operating system. linux.ts, windows.ts and macos.ts each give it.

import { execFileSync } from 'node:child_process'

/** A driver that the system's OpenCL loader is told of. */
export interface Registration {
  /** The .icd file or the registry key. */
  place: string
  /** The library that it names. */
  library: string
  isDisabled?: boolean
}

export type Vendor = 'NVIDIA' | 'AMD' | 'Intel' | 'Apple'
export type Need = Vendor | 'loader' | 'cpu'

export interface OperatingSystem {
  /** The drivers that are registered, unless this system's OpenCL has no loader to register with. */
  drivers?: {
    /** Where the loader looks. */
    where(): string
    list(): Registration[]
    /** What to do about a driver whose library fails to load for this reason. */
    loadAdvice(reason: string, registration: Registration): string
    /** Whether the loader's variables can hide all other drivers, so that one can be tried alone. */
    canBeTriedAlone: boolean
  }
  /** The makers of the machine's graphics cards. */
  graphicsVendors(): Vendor[]
  howToInstall(need: Need): string
  /** Anything else about this machine that explains what OpenCL offers on it. */
  remarks(): string[]
}

/** By PCI vendor id, in lower-case hexadecimal. */
export const PCI_VENDORS: Record<string, Vendor> = { '10de': 'NVIDIA', '1002': 'AMD', '8086': 'Intel' }

export const VENDOR_NAMES: Record<Vendor, RegExp> = {
  NVIDIA: /NVIDIA/i,
  AMD: /AMD|Advanced Micro/i,
  Intel: /Intel/i,
  Apple: /Apple/i,
}

/** What one of the system's tools prints. A tool that fails may still have printed a part of its answer. */
export function outputOf(tool: string, ...args: string[]): string {
  try {
    return execFileSync(tool, args, { encoding: 'utf8', stdio: 'pipe', timeout: 30_000, maxBuffer: 64 << 20 })
  } catch (error) {
    return (error as { stdout?: string | null }).stdout ?? ''
  }
}
