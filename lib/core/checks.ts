// Argument checks for the members that are written in TypeScript, worded like the addon's.

import { fileURLToPath } from 'node:url'
import { types } from 'node:util'

/** A value's kind in words, for messages. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value)
  if (Array.isArray(value)) return 'an array'
  const tag = typeof value === 'object' ? Object.prototype.toString.call(value).slice(8, -1) : typeof value
  const name = tag === 'Object' ? 'object' : tag
  return `${/^[AEIOaeio]/.test(name) ? 'an' : 'a'} ${name}`
}

export function mismatch(place: string, wanted: string, value: unknown): TypeError {
  return new TypeError(`${place} needs ${wanted}, got ${describe(value)}`)
}

/** Whether it is an object with no class of note. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]'
}

/** The options of `method`, once all of their keys are known. */
export function checkOptions<T extends object>(
  method: string,
  options: T | undefined,
  known: readonly string[],
): Partial<T> {
  if (options === undefined) return {}
  if (!isRecord(options)) throw new TypeError(`${method}: options must be a plain object, got ${describe(options)}`)
  for (const key of Object.keys(options)) {
    if (!known.includes(key)) throw unknownOption(method, key, known)
  }
  return options
}

export function unknownOption(method: string, key: string, known: readonly string[]): TypeError {
  return new TypeError(`${method}: unknown option '${key}'; the options are ${known.join(', ')}`)
}

export function whole(place: string, value: unknown, least = 0): number {
  if (typeof value !== 'number') throw mismatch(place, 'a number', value)
  if (Number.isSafeInteger(value) && value >= least) return value
  throw new RangeError(`${place} needs a whole number from ${least} to 2^53 - 1, got ${value}`)
}

export function flag(place: string, value: unknown, fallback: boolean): boolean {
  if (value === undefined) return fallback
  if (typeof value === 'boolean') return value
  throw mismatch(place, 'true or false', value)
}

export function text(place: string, value: unknown): string {
  if (typeof value === 'string') return value
  throw mismatch(place, 'a string', value)
}

const MAX_LIST = 65_536

/** One item or an array of them, as an array. */
export function some(place: string, value: unknown): unknown[] {
  if (!Array.isArray(value)) return [value]
  if (value.length > MAX_LIST) throw new RangeError(`${place} takes at most ${MAX_LIST} items, got ${value.length}`)
  return Array.from(value)
}

/** Host data as bytes, over the same memory. */
export function bytesOf(place: string, data: unknown): Buffer {
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength)
  if (types.isAnyArrayBuffer(data)) return Buffer.from(data)
  throw mismatch(place, 'a typed array, DataView or ArrayBuffer', data)
}

/** The entries of an object that may be left out, except those that are `undefined`. */
export function entries(place: string, value: unknown): [string, unknown][] {
  if (value !== undefined && !isRecord(value)) throw mismatch(place, 'an object', value)
  return Object.entries(value ?? {}).filter((entry) => entry[1] !== undefined)
}

export function toPath(place: string, value: unknown): string {
  // By its shape, since the URL may come from another realm, or be jsdom's own.
  const { href, protocol } = (value ?? {}) as Partial<URL>
  if (typeof href === 'string' && typeof protocol === 'string') return fileURLToPath(href)
  if (typeof value !== 'string') throw mismatch(place, 'a path or file URL', value)
  return value.startsWith('file:') ? fileURLToPath(value) : value
}
