// CLHost and CLPlatform: where a program starts.

import assert from 'node:assert'
import * as core from '../../index'
import { CL } from './cl'
import { defs } from './defs'
import { type CLDevice, devicesOfType, languageVersion, wrapDevice } from './device'
import { attempt } from './errors'
import { PlatformResource, rootHandle } from './resource'
import { CLWrapper, resolve, text, withInfo } from './wrapper'

/** The machine's OpenCL, seen as version 1.1 or 1.2. */
export class CLHost {
  /** The versions that the constructor takes. */
  static readonly supportedVersions: { readonly cl11: number; readonly cl12: number } = { cl11: 1.1, cl12: 1.2 }
  /** 1.1 or 1.2. */
  readonly version: number
  /** The constants, types and queries that it shares with all that is made from it. */
  readonly cl: CL

  /** A host of one of `supportedVersions`. */
  constructor(version: number) {
    assert(Object.values(CLHost.supportedVersions).includes(version), `version must be 1.1 or 1.2, but is ${version}`)
    this.version = version
    this.cl = new CL(version)
  }

  /** A host of OpenCL 1.1. */
  static createV11(): CLHost {
    return new CLHost(CLHost.supportedVersions.cl11)
  }

  /** A host of OpenCL 1.2. */
  static createV12(): CLHost {
    return new CLHost(CLHost.supportedVersions.cl12)
  }

  /** How many drivers are installed. */
  get platformsCount(): number {
    return this.getPlatforms().length
  }

  /** A new wrapper for each driver. */
  getPlatforms(): CLPlatform[] {
    return attempt(() => core.getPlatforms()).map((platform) => new CLPlatform(this.cl, rootHandle(platform)))
  }
}

const PROPERTIES = {
  /** Its name. */
  name: text(defs.CL_PLATFORM_NAME),
  /** Who made it. */
  vendor: text(defs.CL_PLATFORM_VENDOR),
  /** `FULL_PROFILE` or `EMBEDDED_PROFILE`. */
  profile: text(defs.CL_PLATFORM_PROFILE),
  /** Its extensions, with spaces between. */
  extensions: text(defs.CL_PLATFORM_EXTENSIONS),
  /** Its OpenCL version, as text. */
  clVersion: text(defs.CL_PLATFORM_VERSION),
}

/** An OpenCL driver. */
export class CLPlatform extends withInfo(CLWrapper, 'clGetPlatformInfo', PROPERTIES) {
  /** A new wrapper for a platform's handle. Releasing it does nothing. */
  constructor(cl: CL, handle: Buffer) {
    super(cl, handle, null)
  }

  /** Its devices of the `CL_DEVICE_TYPE_*` bits in `mask`, without those that are older than the host. */
  getDevices(mask: number): CLDevice[] {
    return devicesOfType(resolve(this, PlatformResource, 'platform').native, mask)
      .filter((device) => languageVersion(device) >= this.version)
      .map((device) => wrapDevice(this.cl, device, this))
  }

  /** Its devices of any type. */
  allDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_ALL)
  }

  /** Its CPUs. */
  cpuDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_CPU)
  }

  /** Its GPUs. */
  gpuDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_GPU)
  }

  /** Its accelerators. */
  accelDevices(): CLDevice[] {
    return this.getDevices(defs.CL_DEVICE_TYPE_ACCELERATOR)
  }
}
