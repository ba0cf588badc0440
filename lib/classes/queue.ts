// The JavaScript half of CLCommandQueue.

import type * as api from '../../index'
import type { Half } from './half'

export const queue: Half<api.CLCommandQueue> = {
  name: 'CLCommandQueue',
  summary: ['device', 'properties'],
  promised: ['finish'],
}
