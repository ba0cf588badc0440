// The list of a memory object's open mappings.

import type * as api from '../../index'
import { storeOf } from './store'

/** Leaves every view of the array's memory with a length of 0. */
export function detach({ buffer }: api.TypedArray): void {
  if (buffer.byteLength > 0) structuredClone(buffer, { transfer: [buffer as ArrayBuffer] })
}

/** The open mappings of memory and of all its views. */
export function mappingsOf(memory: object): Set<WeakRef<api.TypedArray>> {
  const store = storeOf(storeOf(memory).origin ?? memory)
  store.mappings ??= new Set()
  for (const mapping of store.mappings) if (!mapping.deref()) store.mappings.delete(mapping)
  return store.mappings
}

/** For a wrapper that has been released. */
export function detachMappings(wrapper: object): void {
  const { mappings } = storeOf(wrapper)
  for (const mapping of mappings ?? []) detach(mapping.deref() ?? new Uint8Array())
  mappings?.clear()
}
