/** The options of `systemInfo`. */
export interface SystemInfoOptions {
  /** How long to wait for the drivers, in milliseconds; by default 10,000. */
  timeout?: number
  /** Whether to ask from a child process, so that a driver that crashes or hangs cannot harm this one. */
  isolate?: boolean
}

/** Whether there is a device, or else why not. */
export type SystemStatus = 'ok' | 'no-loader' | 'no-platform' | 'no-device' | 'timeout' | 'crashed'

/** The names of a wrapper's info properties that hold data of their own. */
export type FactName<W> = Exclude<InfoName<W>, keyof CLWrapper | 'devices' | 'platform' | 'parentDevice'>

/** A wrapper's info properties as plain data. A `bigint`, or a number above 2^53, becomes a decimal string; what the driver lacks is left out. */
export type Facts<W> = { [K in FactName<W> as undefined extends W[K] ? never : K]: W[K] } & {
  [K in FactName<W> as undefined extends W[K] ? K : never]?: NonNullable<W[K]> extends bigint ? string : W[K]
}

/** A device as plain data: every info property of `CLDevice`, with `uuid` and `pciAddress` where the driver has them. */
export interface DeviceInfo extends Facts<CLDevice> {
  /** A key to remember it by: its platform's name, with its UUID, or else its PCI address, or else its name. */
  id: string
  /** The name to show to users: AMD's board name where there is one, and otherwise `name`. */
  productName: string
}

/** A platform as plain data: every info property of `CLPlatform`. */
export interface PlatformInfo extends Facts<CLPlatform> {
  /** The platform's devices, in the order of `platform.devices`. */
  devices: DeviceInfo[]
}

/** What `systemInfo` gives. It survives `JSON.stringify` and `structuredClone`. */
export interface SystemInfo {
  /** `'ok'` when there is at least one device. */
  status: SystemStatus
  /** What went wrong and what to do about it; empty when all is well. */
  hint: string
  /** The platforms, in the order of `getPlatforms()`. */
  platforms: PlatformInfo[]
}

/** Describes every platform and device as plain data, gathered off the JavaScript thread. A missing or broken driver is a `status`, not a rejection. */
export declare function systemInfo(options?: SystemInfoOptions): Promise<SystemInfo>
