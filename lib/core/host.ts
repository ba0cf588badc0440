// All the JavaScript that the addon calls. src/node/runtime/host.rs says what each function is for.

import { types } from 'node:util'
import type * as api from '../../index'
import { currentScope, idForWrapper } from './current-scope'
import { makeError } from './errors'
import { createEventLoop, notify } from './event-loop'
import type { Host, Internal } from './internal'
import { mappingsOf } from './open-mappings'
import { allocate, collectGarbage, isElectron } from './runtime'
import { attachStore, STORE, storeOf } from './store'

const TO_BUFFER = Symbol.for('opencl-napi.buffer')

/** The constructor of this realm, which under Jest is not the one that Node-API would use. */
const arrayType = (name: string): api.ArrayType => Reflect.get(globalThis, name)

/** The engine's own getter, taken now so that no later change of a prototype can lie about an element's width. */
const brandGetter = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Int8Array.prototype), Symbol.toStringTag)?.get
const brandOf = Function.prototype.call.bind(brandGetter as () => string) as (array: unknown) => string

function finishData(value: unknown, freezes: boolean): void {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || STORE in value) return
  Object.setPrototypeOf(value, Array.isArray(value) ? Array.prototype : Object.prototype)
  for (const item of Object.values(value)) finishData(item, freezes)
  if (freezes) Object.freeze(value)
}

/**
 * Node frees external memory when its thread ends, and so refuses to post such a buffer to another thread. But it
 * does post the buffer that `transfer()` makes of it, so that one becomes a copy.
 */
function confine(buffer: object): void {
  for (const name of ['transfer', 'transferToFixedLength']) {
    const move = Reflect.get(buffer, name) as ((length?: number) => ArrayBuffer) | undefined
    const value = (length?: number): ArrayBuffer | undefined => move?.call(buffer, length).slice(0)
    if (move) Object.defineProperty(buffer, name, { value })
  }
}

export function createHost(internal: Internal): Host {
  return {
    ...createEventLoop(internal),
    isElectron,
    notify: (listener) => notify(listener as () => void),
    makeError,
    register(wrapper, key, store) {
      attachStore(wrapper, Object.assign(store, { key }))
      return idForWrapper(currentScope())
    },
    storeOf,
    finishData,
    makeDictionary: (entries) =>
      Object.freeze(Object.setPrototypeOf(Object.fromEntries(entries as [string, unknown][]), null)),
    arrayType,
    allocate: (name, length) => allocate(arrayType(name), length),
    brandOf,
    viewShared: (value) => (types.isSharedArrayBuffer(value) ? new Uint8Array(value) : undefined),
    confine,
    toBuffer(value, use) {
      const method: unknown = Reflect.get(value as object, TO_BUFFER)
      return typeof method === 'function' ? method.call(value, use) : undefined
    },
    countMappings: (memory) => mappingsOf(memory).size,
    deliverNotifications(context, notifications) {
      for (const notification of notifications as api.ContextNotification[]) {
        for (const listener of storeOf(context).notificationListeners ?? []) notify(() => listener(notification))
      }
    },
    relievePressure(context) {
      for (const listener of storeOf(context).pressureListeners ?? []) listener()
    },
    collectGarbage,
    preferredDevice: () => process.env.OPENCL_DEVICE ?? null,
  }
}
