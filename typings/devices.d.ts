/** How to divide a device: into parts of so many compute units, into parts of these sizes, or by what they share. */
export type Partition = { equally: number } | { counts: readonly number[] } | { affinityDomain: AffinityDomain }

/** A version, as numbers. */
export interface Version {
  /** The 3 of 3.0.1. */
  readonly major: number
  /** The 0 of 3.0.1. */
  readonly minor: number
  /** The 1 of 3.0.1. */
  readonly patch: number
}

/** An extension, language or built-in kernel, with its version. */
export interface NamedVersion {
  /** The name, such as `cl_khr_fp64`. */
  readonly name: string
  /** The version that the driver offers. */
  readonly version: Version
}

/** A place on the PCI bus. */
export interface PciBusInfo {
  /** The domain. */
  readonly domain: number
  /** The bus within the domain. */
  readonly bus: number
  /** The device on the bus. */
  readonly device: number
  /** The function of the device. */
  readonly function: number
}
