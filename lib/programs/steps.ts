// Each kind of build is written once, as steps that `runAsync` awaits and `runSync` blocks for.

import { types } from 'node:util'
import type * as api from '../../index'

/** A call that waits: it gives a promise unless it is to block. */
export type Step = (blocks: boolean) => unknown
export type Steps<T = api.CLProgram> = Generator<Step, T, unknown>

export async function runAsync<T>(steps: Steps<T>): Promise<T> {
  for (let next = steps.next(); ; ) {
    if (next.done) return next.value
    let result: unknown
    try {
      result = await next.value(false)
    } catch (error) {
      next = fail(steps, error)
      continue
    }
    next = steps.next(result)
  }
}

export function runSync<T>(steps: Steps<T>): T {
  for (let next = steps.next(); ; ) {
    if (next.done) return next.value
    let result: unknown
    try {
      result = next.value(true)
    } catch (error) {
      next = fail(steps, error)
      continue
    }
    next = steps.next(result)
  }
}

/** Lets the steps handle an error. If they do not, it gets their message and the caller's stack. */
function fail<T>(steps: Steps<T>, error: unknown): IteratorResult<Step, T> {
  try {
    return steps.throw(error)
  } catch (unhandled) {
    if (types.isNativeError(unhandled)) Error.captureStackTrace(unhandled, fail)
    throw unhandled
  }
}
