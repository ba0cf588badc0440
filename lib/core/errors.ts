// The error classes, and errors as the addon asks for them.

import { types } from 'node:util'
import type { Diagnostic } from '../../index'
import type { Failure } from './internal'

export class CLError extends Error {
  readonly code: string
  readonly status: number | undefined
  readonly call: string | undefined

  constructor(message: string, code: string, status?: number, call?: string) {
    super(message)
    this.code = code
    this.status = status
    this.call = call
  }
}

export class CLBuildError extends CLError {
  log = ''
  diagnostics: Diagnostic[] = []
}

for (const [name, { prototype }] of Object.entries({ CLError, CLBuildError })) {
  Object.defineProperty(prototype, 'name', { value: name, writable: true, configurable: true })
}

export function makeError({ code, message, status, call, log }: Failure): Error {
  let error: Error
  if (log !== undefined) error = Object.assign(new CLBuildError(message, code, status, call), { log })
  else if (code === 'TypeError') error = new TypeError(message)
  else if (code === 'RangeError') error = new RangeError(message)
  else error = code === 'Error' ? new Error(message) : new CLError(message, code, status, call)
  Error.captureStackTrace(error, makeError)
  return error
}

/** An error from the event loop has no caller in its stack, so it gets the stack of whoever awaits. */
async function withCallerStack<T>(pending: Promise<T>): Promise<T> {
  try {
    return await pending
  } catch (error) {
    if (types.isNativeError(error)) Error.captureStackTrace(error)
    throw error
  }
}

type Waiting = (this: never, ...args: never[]) => Promise<unknown>

/** Makes a method report every failure by rejecting. An async function would keep its arguments alive meanwhile. */
export function rejecting<F extends Waiting>(name: string, method: F): F {
  function wrapped(this: never, ...args: never[]): Promise<unknown> {
    try {
      return withCallerStack(method.apply(this, args))
    } catch (error) {
      return Promise.reject(error)
    }
  }
  return Object.defineProperty(wrapped, 'name', { value: name }) as F
}
