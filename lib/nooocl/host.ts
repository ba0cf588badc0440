// CLHost: where a program starts.

import assert from 'node:assert'
import * as core from '../../index'
import { CL } from './cl'
import { CLPlatform } from './device'
import { attempt } from './errors'
import { rootHandle } from './resources/resource'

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
