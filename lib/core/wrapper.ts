// CLWrapper, the base of every class.

import { type InspectOptionsStylized, inspect, types } from 'node:util'
import type * as api from '../../index'
import { guarded, internal } from './addon'
import { checkOptions, flag, text } from './checks'
import { clearCache, readInfo, readProperty, rowsOf } from './info'
import type { Class } from './internal'
import { detachMappings } from './open-mappings'
import { storeOf } from './store'

/** How the objects of a class are shown. Its prototype has this under the key `DISPLAY`. */
export interface Display {
  /** The properties that `console.log` shows. These also go into `toJSON`. */
  summary: readonly string[]
  /** Whether another object's summary gives it by its `name`, instead of by its class. */
  isNamed?: boolean
}

export const DISPLAY = Symbol('display')
const displayOf = (wrapper: object): Display => Reflect.get(wrapper, DISPLAY)

/** Throws if the wrapper has been released. */
export const checkLive = guarded('checkLive', internal.checkLive, '')
const handleOf = guarded('handle', internal.handleOf)
const isReleased = guarded('released', internal.isReleased)
const readRawInfo = guarded('getInfo', internal.readRawInfo)
const release = guarded('release', internal.release)

export function wrongReceiver(member: string, className: string, receiver: unknown): TypeError {
  return new TypeError(`${member}: must be used on a ${className}, not on ${internal.describe(receiver)}`)
}

function classOf(member: string, receiver: unknown): Class {
  const className = internal.classOf(receiver)
  if (className) return className
  throw wrongReceiver(member, 'CLWrapper', receiver)
}

/** Data that JSON can hold. Another wrapper is given by its name, or else by its class. */
function toPlain(value: unknown): api.Json {
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'function') return value.name
  if (value instanceof CLWrapper) {
    return displayOf(value).isNamed && !value.released ? String(Reflect.get(value, 'name')) : value.typeKey
  }
  if (Array.isArray(value) || types.isUint8Array(value)) return Array.from(value, toPlain)
  if (typeof value !== 'object' || value === null) return value as api.Json
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, toPlain(field)]))
}

/** The properties of these names, as plain data. */
function snapshot(wrapper: CLWrapper, names: readonly string[]): Record<string, api.Json> {
  const infoNames = new Set(wrapper.infoNames())
  const properties: Record<string, api.Json> = {}
  for (const name of names) {
    try {
      const value = infoNames.has(name) ? wrapper.getInfo(name) : Reflect.get(wrapper, name)
      if (value !== undefined) properties[name] = toPlain(value)
    } catch {
      // One query that the driver fails should not hide the others.
    }
  }
  return properties
}

/** What every OpenCL object is. It is released by `release()`, by `using`, by its `scope`, or by garbage collection. */
export class CLWrapper {
  protected constructor() {
    throw new TypeError('CLWrapper is abstract: objects come from a CLContext, getPlatforms() or getDevices()')
  }

  /** An info property by name, with numbers above 2^53 as `bigint`. A numeric code gives the driver's raw bytes. */
  getInfo<K extends api.InfoName<this>>(name: K, options?: api.InfoOptions): api.InfoValue<this[K]>
  getInfo(code: number, options?: api.InfoOptions): Uint8Array
  getInfo(name: string, options?: api.InfoOptions): unknown
  getInfo(name: string | number, options?: api.InfoOptions): unknown {
    const className = classOf('getInfo', this)
    const usesCache = flag('getInfo: cache', checkOptions('getInfo', options, ['cache']).cache, true)
    if (typeof name === 'number') return readRawInfo(this, name)
    const row = rowsOf(className).get(text('getInfo: the name', name))
    if (!row) throw new RangeError(`getInfo: a ${className} has no info '${name}'; infoNames() lists the names`)
    try {
      if (usesCache) return readProperty(this, row)
    } catch (error) {
      // The property refuses a number above 2^53.
      if (!(error instanceof RangeError)) throw error
    }
    return readInfo(this, row.index, !usesCache, true)
  }

  /** The names that `getInfo` takes. */
  infoNames(): string[] {
    return [...rowsOf(classOf('infoNames', this)).keys()]
  }

  /** The name of its class. */
  get typeKey(): string {
    return classOf('typeKey', this)
  }

  /** The driver's handle, or the address of shared virtual memory. */
  get handle(): bigint {
    return handleOf(this)
  }

  /** Whether it has been released. */
  get released(): boolean {
    return isReleased(this)
  }

  /** Frees it now, with all that it owns. Enqueued commands still finish. Twice is harmless. */
  release(): void {
    for (const wrapper of release(this)) {
      storeOf(wrapper).isReleased = true
      clearCache(wrapper)
      detachMappings(wrapper)
    }
  }

  /** A plain snapshot of its info properties. Large numbers become decimal strings, and other wrappers their names. */
  toJSON(): Record<string, api.Json> {
    const { typeKey, handle } = this
    // Asking PoCL for the sizes of a program's binaries makes it compile every kernel.
    const names = [...this.infoNames().filter((name) => name !== 'binarySizes'), ...displayOf(this).summary]
    return { typeKey, handle: String(handle), ...snapshot(this, names) }
  }

  /** The same as `release()`, for `using`. */
  [Symbol.dispose](): void {
    this.release()
  }

  // A member without a doc comment stays out of the typings.
  [inspect.custom](depth: number, options: InspectOptionsStylized): string {
    if (Object.hasOwn(this, 'constructor')) return `${this.constructor.name}.prototype`
    if (this.released) return `${this.typeKey} <released>`
    if (depth < 0) return `[${this.typeKey}]`
    return `${this.typeKey} ${inspect(snapshot(this, displayOf(this).summary), { ...options, depth: 2 })}`
  }
}
