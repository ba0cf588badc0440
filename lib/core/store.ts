// The store: a hidden object on each wrapper. What is in it stays alive with the wrapper, and is kept by any scope
// that keeps the wrapper.

import type * as api from '../../index'

export const STORE = Symbol('store')

/** The entries that lib/ uses. The addon adds related wrappers, such as `context`, under their property names. */
export interface Store {
  /** The number by which the addon knows the wrapper. */
  key?: number
  /** Set by `release()`. Reading this is quicker than asking the addon. */
  isReleased?: boolean
  /** The object whose memory a buffer is, such as a `DeviceArray`. */
  owner?: object
  /** Whether a context has ever had a user event. Without one, nobody need ask the addon whether a queue is held up. */
  hasUserEvents?: boolean
  /** Whether a context has ever had a queue besides its default one. Without one, all its commands run in order. */
  hasOtherQueues?: boolean
  /** The properties that have been read and cached. */
  cache?: Map<string, unknown>
  /** For a view from `as`, the wrapper that it was made from. */
  origin?: object
  mappings?: Set<WeakRef<api.TypedArray>>
  notificationListeners?: Set<(notification: api.ContextNotification) => void>
  pressureListeners?: Set<() => void>
  /** A program's source as the user gave it. */
  source?: string
  /** A program's build log, where the driver's own is not the right one. */
  log?: string
}

export function storeOf(wrapper: object): Store {
  return (wrapper as { [STORE]: Store })[STORE]
}

export function attachStore(object: object, store: object): void {
  Object.defineProperty(object, STORE, { value: store })
}
