// The JavaScript halves of CLBuffer and CLSvmBuffer.

import type * as api from '../../index'
import { map } from '../core/mapping'
import type { Half } from './half'

class CLBuffer<T extends api.TypedArray> {
  /** The buffer's contents, to read or change in place until `unmap()`. */
  map(this: api.CLBuffer, options?: api.MapOptions): Promise<api.Mapping<T>> {
    return map(this, options, ['offset', 'length'])
  }
}

export const buffer: Half<api.CLBuffer> = {
  name: 'CLBuffer',
  members: CLBuffer,
  summary: ['arrayType', 'length', 'size'],
  cached: ['arrayType', 'length'],
  promised: ['read', 'write', 'readRect', 'writeRect'],
}

class CLSvmBuffer<T extends api.TypedArray> {
  /** The buffer's contents, to read or change in place until `unmap()`. */
  map(this: api.CLSvmBuffer, options?: api.MapOptions): Promise<api.Mapping<T>> {
    return map(this, options, ['offset', 'length'])
  }
}

export const svmBuffer: Half<api.CLSvmBuffer> = {
  name: 'CLSvmBuffer',
  members: CLSvmBuffer,
  summary: ['arrayType', 'length', 'size', 'fine'],
  cached: ['arrayType', 'length', 'size', 'fine', 'context'],
  promised: ['read', 'write'],
}
