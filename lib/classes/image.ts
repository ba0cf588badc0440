// The JavaScript halves of CLImage and CLSampler.

import type * as api from '../../index'
import { map } from '../core/mapping'
import type { Half } from './half'

class CLImage<T extends api.TypedArray> {
  /** The image's pixels, packed, to read or change in place until `unmap()`. */
  map(this: api.CLImage, options?: api.ImagePartOptions & api.MapAccess): Promise<api.Mapping<T>> {
    return map(this, options, ['origin', 'region'])
  }
}

export const image: Half<api.CLImage> = {
  name: 'CLImage',
  members: CLImage,
  summary: ['type', 'width', 'height', 'format'],
  promised: ['read', 'write'],
}

export const sampler: Half<api.CLSampler> = {
  name: 'CLSampler',
  summary: ['normalizedCoords', 'addressingMode', 'filterMode'],
}
