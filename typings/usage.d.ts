/** A device's state, over all processes. What the system does not tell is `undefined`. */
export interface DeviceUsage {
  /** The share of recent time in which it was busy, from 0 to 1. */
  utilization: number | undefined
  /** Its memory in use, in bytes. */
  memoryUsed: number | undefined
  /** All of its memory, in bytes. */
  memoryTotal: number | undefined
  /** Its temperature, in °C. */
  temperature: number | undefined
  /** The power that it draws, in watts. */
  power: number | undefined
  /** Its clock rate now, in MHz. */
  clock: number | undefined
}

/** Asks the system how busy, full and hot a device is, off the JavaScript thread. With an entry of `systemInfo()`, it loads no OpenCL driver. */
export declare function deviceUsage(device: CLDevice | DeviceInfo): Promise<DeviceUsage>
