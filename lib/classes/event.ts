// The JavaScript halves of CLEvent and CLUserEvent.

import type * as api from '../../index'
import type { Half } from './half'

export const event: Half<api.CLEvent> = {
  name: 'CLEvent',
  summary: ['commandType', 'status'],
  cached: ['profile', 'duration'],
  promised: ['wait'],
  subclass: 'CLUserEvent',
}

export const userEvent: Half<api.CLUserEvent> = { name: 'CLUserEvent', summary: ['status'] }
