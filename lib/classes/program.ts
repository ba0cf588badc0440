// The JavaScript half of CLProgram.

import type * as api from '../../index'
import type { Half } from './half'

class CLProgram {
  /**
   * A binary for each device, for `buildProgram({ binaries })`: with a checksum and the signatures, or with `raw` the
   * driver's own.
   */
  getBinaries(this: api.CLProgram, options?: { raw?: boolean }): Uint8Array[] {
    return (require('../programs') as typeof import('../programs')).getBinaries(this, options)
  }
}

export const program: Half<api.CLProgram> = {
  name: 'CLProgram',
  members: CLProgram,
  summary: ['kernelNames'],
  cached: ['kernels'],
}
