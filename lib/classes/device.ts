// The JavaScript halves of CLPlatform and CLDevice.

import type * as api from '../../index'
import type { Half } from './half'

const DERIVED = ['versionMajor', 'versionMinor', 'isFullProfile', 'isEmbeddedProfile', 'hasOpenGLInterop'] as const

export const platform: Half<api.CLPlatform> = {
  name: 'CLPlatform',
  summary: ['name', 'version'],
  isNamed: true,
  cached: [...DERIVED, 'devices'],
}

export const device: Half<api.CLDevice> = {
  name: 'CLDevice',
  summary: ['name', 'type', 'version', 'maxComputeUnits', 'globalMemSize'],
  isNamed: true,
  cached: [...DERIVED, 'pciAddress', 'id', 'productName'],
}
