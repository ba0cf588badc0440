// The JavaScript half of CLPipe.

import type * as api from '../../index'
import type { Half } from './half'

export const pipe: Half<api.CLPipe> = { name: 'CLPipe', summary: ['packetSize', 'maxPackets'] }
