// CLContext's constructor, its listeners, and the members that load their code on first use.

import type * as api from '../index'
import { addon, CLWrapper, defineMethods, hooks, storeOf } from './addon'
import { mismatch } from './checks'

interface Listeners {
  notification?: Set<(notification: api.ContextNotification) => void>
  pressure?: Set<() => void>
}

// napi-rs would wrap `globalThis` for a call without `new`, so the exported constructor is this one.
export const CLContext = function CLContext(target?: unknown, options?: unknown): api.CLContext {
  if (!new.target) throw new TypeError("Class constructor CLContext cannot be invoked without 'new'")
  const context = addon.createContext(target, options)
  return new.target === CLContext ? context : Object.setPrototypeOf(context, new.target.prototype)
} as unknown as typeof api.CLContext

Object.setPrototypeOf(Object.assign(CLContext, { prototype: addon.CLContext.prototype }), CLWrapper)

function listen<T>(method: string, listeners: Set<T>, listener: T): () => void {
  if (typeof listener !== 'function') throw mismatch(method, 'a function', listener)
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

/** Throws for a context that is released. */
function listenersOf(context: api.CLContext): Listeners {
  context.device
  return storeOf<Listeners>(context)
}

const build = (): typeof import('./build') => require('./build')

defineMethods(CLContext.prototype, {
  constructor: CLContext,

  onNotification(listener: (notification: api.ContextNotification) => void): () => void {
    const listeners = listenersOf(this)
    if (!listeners.notification) addon.followNotifications(this)
    listeners.notification ??= new Set()
    return listen('onNotification', listeners.notification, listener)
  },

  onMemoryPressure(listener: () => void): () => void {
    const listeners = listenersOf(this)
    listeners.pressure ??= new Set()
    return listen('onMemoryPressure', listeners.pressure, listener)
  },

  startTrace(): api.Trace {
    return (require('./trace') as typeof import('./trace')).startTrace(this)
  },

  buildProgram(source: api.ProgramSource, options?: api.BuildOptions): Promise<api.CLProgram> {
    return build().runAsync(build().fromSource('buildProgram', this, source, options))
  },
  buildProgramSync(source: api.ProgramSource, options?: api.BuildOptions): api.CLProgram {
    return build().runSync(build().fromSource('buildProgram', this, source, options))
  },
  compileProgram(source: api.ProgramSource, options?: api.BuildOptions): Promise<api.CLProgram> {
    return build().runAsync(build().fromSource('compileProgram', this, source, options))
  },
  compileProgramSync(source: api.ProgramSource, options?: api.BuildOptions): api.CLProgram {
    return build().runSync(build().fromSource('compileProgram', this, source, options))
  },
  linkProgram(programs: readonly api.CLProgram[], options?: api.LinkOptions): Promise<api.CLProgram> {
    return build().runAsync(build().fromPrograms(this, programs, options))
  },
  linkProgramSync(programs: readonly api.CLProgram[], options?: api.LinkOptions): api.CLProgram {
    return build().runSync(build().fromPrograms(this, programs, options))
  },
})

defineMethods(addon.CLProgram.prototype, {
  getBinaries(options?: { raw?: boolean }): Uint8Array[] {
    return build().getBinaries(this, options)
  },
})

Object.assign(hooks, {
  deliver(context: api.CLContext, notifications: api.ContextNotification[]): void {
    for (const notification of notifications) {
      for (const listener of storeOf<Listeners>(context).notification ?? []) hooks.notify(() => listener(notification))
    }
  },
  relieve(context: api.CLContext): void {
    for (const listener of storeOf<Listeners>(context).pressure ?? []) listener()
  },
})
