// The JavaScript half of CLContext.

import type * as api from '../../index'
import { guarded, internal } from '../core/addon'
import { mismatch } from '../core/checks'
import { readCached } from '../core/info'
import { storeOf } from '../core/store'
import { checkLive } from '../core/wrapper'
import type { Half } from './half'

const createContext = guarded('createContext', internal.createContext)
const followNotifications = guarded('onNotification', internal.followNotifications)
const awaitLoss = guarded('lost', internal.awaitLoss)

// These are loaded on first use, to keep the import quick.
const builds = (): typeof import('../programs') => require('../programs')
const traces = (): typeof import('../core/trace') => require('../core/trace')

function listen<T>(method: string, listeners: Set<T>, listener: T): () => void {
  if (typeof listener !== 'function') throw mismatch(method, 'a function', listener)
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

class CLContext {
  /** A context of one device (by default `selectDevice()`), of devices of one platform, or of a platform's devices. */
  constructor(target?: api.CLDevice | readonly api.CLDevice[] | api.CLPlatform, options?: api.ContextOptions) {
    // biome-ignore lint/correctness/noConstructorReturn: napi-rs's constructor would wrap `globalThis` if called without `new`.
    return Object.setPrototypeOf(createContext(target, options), new.target.prototype)
  }

  /** A promise of the error `ERR_CL_DEVICE_LOST`, once that is so. It never rejects, and keeps no process alive. */
  get lost(): Promise<api.CLError> {
    const context = this as unknown as api.CLContext
    return readCached(context, 'lost', () => awaitLoss(context)) as Promise<api.CLError>
  }

  /** Calls `listener` for each new notification. Gives a function that removes it. */
  onNotification(this: api.CLContext, listener: (notification: api.ContextNotification) => void): () => void {
    checkLive(this)
    const store = storeOf(this)
    if (!store.notificationListeners) followNotifications(this)
    store.notificationListeners ??= new Set()
    return listen('onNotification', store.notificationListeners, listener)
  }

  /**
   * Calls `listener` when an allocation is about to fail, so that a pool can release what it holds. Gives a function
   * that removes it.
   */
  onMemoryPressure(this: api.CLContext, listener: () => void): () => void {
    checkLive(this)
    const store = storeOf(this)
    store.pressureListeners ??= new Set()
    return listen('onMemoryPressure', store.pressureListeners, listener)
  }

  /** Records every command of this context until `stop()`. */
  startTrace(this: api.CLContext): api.Trace {
    return traces().startTrace(this)
  }

  /** Builds a program for all its devices, off the JavaScript thread. A failure is a `CLBuildError`. `opencl-napi types` writes the `Kernels` of a file. */
  buildProgram<Kernels = api.AnyKernels>(
    this: api.CLContext,
    source: api.ProgramSource,
    options?: api.BuildOptions,
  ): Promise<api.CLProgram<Kernels>> {
    return builds().runAsync(builds().fromSource('buildProgram', this, source, options)) as Promise<
      api.CLProgram<Kernels>
    >
  }

  /** The same as `buildProgram`, but blocks the thread. */
  buildProgramSync<Kernels = api.AnyKernels>(
    this: api.CLContext,
    source: api.ProgramSource,
    options?: api.BuildOptions,
  ): api.CLProgram<Kernels> {
    return builds().runSync(builds().fromSource('buildProgram', this, source, options)) as api.CLProgram<Kernels>
  }

  /** Compiles a program for `linkProgram`. */
  compileProgram(this: api.CLContext, source: api.ProgramSource, options?: api.BuildOptions): Promise<api.CLProgram> {
    return builds().runAsync(builds().fromSource('compileProgram', this, source, options))
  }

  /** The same as `compileProgram`, but blocks the thread. */
  compileProgramSync(this: api.CLContext, source: api.ProgramSource, options?: api.BuildOptions): api.CLProgram {
    return builds().runSync(builds().fromSource('compileProgram', this, source, options))
  }

  /** Links compiled programs and libraries into one. */
  linkProgram<Kernels = api.AnyKernels>(
    this: api.CLContext,
    programs: readonly api.CLProgram[],
    options?: api.LinkOptions,
  ): Promise<api.CLProgram<Kernels>> {
    return builds().runAsync(builds().fromPrograms(this, programs, options)) as Promise<api.CLProgram<Kernels>>
  }

  /** The same as `linkProgram`, but blocks the thread. */
  linkProgramSync<Kernels = api.AnyKernels>(
    this: api.CLContext,
    programs: readonly api.CLProgram[],
    options?: api.LinkOptions,
  ): api.CLProgram<Kernels> {
    return builds().runSync(builds().fromPrograms(this, programs, options)) as api.CLProgram<Kernels>
  }
}

export const context: Half<api.CLContext> = {
  name: 'CLContext',
  members: CLContext,
  isConstructible: true,
  summary: ['devices'],
  cached: ['device', 'platform', 'memoryLimit'],
}
