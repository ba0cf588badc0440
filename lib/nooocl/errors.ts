// NOOOCL's CLError, and the main API's errors turned into it.

import { inspect } from 'node:util'
import * as core from '../../index'
import { defs } from './defs'

/** A failure, by its OpenCL status. */
export class CLError extends Error {
  /** The status, such as -30. */
  readonly code: number

  /** An error for a status, with an optional explanation. */
  constructor(code: number, message?: string) {
    const type = Object.entries(defs).find((entry) => entry[1] === code)?.[0] ?? 'UNKNOWN'
    super(`OpenCL Error Code: ${code} Type: ${type}${message ? ` Message: ${message}` : ''}`)
    this.name = 'CLError'
    this.code = code
  }
}

/** The main API refuses these before the driver sees them, so they have no status. This is the one that OpenCL gives. */
const REFUSALS: [RegExp, number][] = [
  [/buffer cannot be empty/, defs.CL_INVALID_BUFFER_SIZE],
  [/sub-buffer must start at/, defs.CL_MISALIGNED_SUB_BUFFER_OFFSET],
  [/must not overlap/, defs.CL_MEM_COPY_OVERLAP],
  [/same order and dataType/, defs.CL_IMAGE_FORMAT_MISMATCH],
  [/does not support the .* format/, defs.CL_IMAGE_FORMAT_NOT_SUPPORTED],
  [/an image's \w+ must be/, defs.CL_INVALID_IMAGE_SIZE],
  [/local must|does not divide global/, defs.CL_INVALID_WORK_GROUP_SIZE],
  [/more local memory/, defs.CL_OUT_OF_RESOURCES],
  [/is not built for/, defs.CL_INVALID_PROGRAM_EXECUTABLE],
]

/** An error of the main API as a CLError, with the status `fallback` unless it has a better one. */
export function translate(error: unknown, fallback = defs.CL_INVALID_VALUE): unknown {
  const isCore = error instanceof core.CLError
  if (!isCore && !(error instanceof RangeError) && !(error instanceof TypeError)) return error
  const refusal = REFUSALS.find(([words]) => words.test(error.message))?.[1]
  const unsupported = isCore && error.code === 'ERR_CL_UNSUPPORTED' ? defs.CL_INVALID_OPERATION : undefined
  const status = (isCore ? error.status : undefined) ?? refusal ?? unsupported ?? fallback
  return Object.assign(new CLError(status, error.message), { cause: error })
}

/** Calls the main API. What it throws becomes a CLError. */
export function attempt<T>(call: () => T, fallback?: number): T {
  try {
    return call()
  } catch (error) {
    throw translate(error, fallback)
  }
}

/** The same for a call that makes an object, which is then this layer's to release and no scope's of the main API. */
export function create<T extends core.Releasable>(make: () => T, fallback?: number): T {
  return core.scope.escape(attempt(make, fallback))
}

export function misuse(name: string, wanted: string, value: unknown): TypeError {
  const isObject = typeof value === 'object' && value !== null
  const found = isObject ? `an instance of ${value.constructor?.name ?? 'nothing'}` : inspect(value)
  return new TypeError(`${name} must be ${wanted}, but is ${found}`)
}

/** Checks a size, an offset or a bit mask. */
export function natural(name: string, value: unknown): number {
  if (typeof value !== 'number') throw misuse(name, 'a number', value)
  if (Number.isSafeInteger(value) && value >= 0) return value
  throw new CLError(defs.CL_INVALID_VALUE, `${name} must be a whole number from 0 on, but is ${value}`)
}
