/** The options of `systemInfo`. */
export interface SystemInfoOptions {
  /** How long to wait for the drivers, in milliseconds. */
  timeout?: number
  /** Whether to ask from a child process. */
  isolate?: boolean
}

/** What `systemInfo` gives. */
export interface SystemInfo {
  /** Whether there is a device, or else why not. */
  status: 'ok' | 'no-loader' | 'no-platform' | 'no-device' | 'timeout' | 'crashed'
  /** What to do about it. */
  hint: string
  /** The platforms. */
  platforms: Record<string, Json>[]
}

/** Describes every platform and device as plain data, gathered off the JavaScript thread. */
export declare function systemInfo(options?: SystemInfoOptions): Promise<SystemInfo>
