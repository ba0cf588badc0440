// The addon, started, and the guard that every call into it needs.

import type * as api from '../../index'
import { loadBinary } from '../binary'
import { makeError } from './errors'
import { createHost } from './host'
import type { Class, Internal } from './internal'

type PublicFunctions = Pick<typeof api, 'getPlatforms' | 'getDevices' | 'selectDevice' | 'memoryUsage'>

/** The exports as napi-rs makes them. lib/classes/ completes the classes. */
export const addon = loadBinary() as Pick<typeof api, Class> & PublicFunctions & { internal: Internal }

/** The functions that are for lib/ alone. Call one that can fail or enqueue through `guarded`. */
export const { internal } = addon

internal.start(createHost(internal))

/**
 * napi-rs throws only plain errors, so this fetches the addon's real one, with its class and its fields.
 * `prefix` goes before a message that is about an argument.
 */
export function realError(thrown: unknown, prefix: string): unknown {
  const failure = internal.takeFailure()
  if (!failure) return thrown
  return makeError(failure.isAboutArgument ? { ...failure, message: prefix + failure.message } : failure)
}

export type AnyFunction = (this: never, ...args: never[]) => unknown

/** Makes a function of the addon throw real errors, and has the work that it leaves behind looked after. */
export function guarded<F extends AnyFunction>(name: string, native: F, prefix = `${name}: `): F {
  function call(this: never, ...args: never[]): unknown {
    try {
      return native.apply(this, args)
    } catch (thrown) {
      throw realError(thrown, prefix)
    } finally {
      internal.endCall()
    }
  }
  return Object.defineProperty(call, 'name', { value: name }) as F
}

/** Starts a read that reports a failed launch as usual, but with `keeps` leaves that failure on the memory. */
export function keepingFailures<T>(keeps: boolean, start: () => T): T {
  if (!keeps) return start()
  const wasKeeping = internal.setKeepingFailures(true)
  try {
    return start()
  } finally {
    internal.setKeepingFailures(wasKeeping)
  }
}

/**
 * Starts a wait whose promise the user never gets. It leaves every failure for the user's own next wait to report,
 * where an ordinary wait would use that report up.
 */
export function quietly<T>(start: () => T): T {
  const wasQuiet = internal.setQuiet(true)
  try {
    return start()
  } finally {
    internal.setQuiet(wasQuiet)
  }
}
