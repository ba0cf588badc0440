// CLWrapper's place above every class, and its members that need no driver of their own.

import { type InspectOptionsStylized, inspect, types } from 'node:util'
import type * as api from '../index'
import { addon, CLWrapper, defineMethods } from './addon'

export { CLWrapper }

/** What `inspect` shows of each class. These also go into `toJSON`. */
const SUMMARIES: Record<string, string[]> = {
  CLPlatform: ['name', 'version'],
  CLDevice: ['name', 'type', 'version', 'maxComputeUnits', 'globalMemSize'],
  CLContext: ['devices'],
  CLCommandQueue: ['device', 'properties'],
  CLEvent: ['commandType', 'status'],
  CLUserEvent: ['status'],
  CLBuffer: ['arrayType', 'length', 'size'],
  CLSvmBuffer: ['arrayType', 'length', 'size', 'fine'],
  CLImage: ['type', 'width', 'height', 'format'],
  CLSampler: ['normalizedCoords', 'addressingMode', 'filterMode'],
  CLPipe: ['packetSize', 'maxPackets'],
  CLProgram: ['kernelNames'],
  CLKernel: ['functionName', 'numArgs'],
}

for (const name of Object.keys(SUMMARIES)) {
  const own = addon[name as 'CLEvent']
  const parent = name === 'CLUserEvent' ? addon.CLEvent : CLWrapper
  Object.setPrototypeOf(own.prototype, parent.prototype)
  Object.setPrototypeOf(own, parent)
  // The tag also keeps Vue from putting a proxy, which no method would accept, around a wrapper.
  Object.defineProperty(own.prototype, Symbol.toStringTag, { value: name, configurable: true })
}

/** Data that JSON can hold. Another wrapper is given by its name, or else by its class. */
function plain(value: unknown): api.Json {
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'function') return value.name
  if (value instanceof CLWrapper) {
    const isNamed = value instanceof addon.CLPlatform || value instanceof addon.CLDevice
    return isNamed && !value.released ? value.name : value.typeKey
  }
  if (Array.isArray(value) || types.isUint8Array(value)) return Array.from(value, plain)
  if (typeof value !== 'object' || value === null) return value as api.Json
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, plain(field)]))
}

/** The facts of these names. One that the device lacks, or fails to give, is left out. */
function snapshot(wrapper: api.CLWrapper, names: string[]): Record<string, api.Json> {
  const infoNames = new Set(wrapper.infoNames())
  const facts: Record<string, api.Json> = {}
  for (const name of names) {
    try {
      const value = infoNames.has(name) ? wrapper.getInfo(name) : Reflect.get(wrapper, name)
      if (value !== undefined) facts[name] = plain(value)
    } catch {}
  }
  return facts
}

defineMethods(CLWrapper.prototype, {
  toJSON(): Record<string, api.Json> {
    const { typeKey, handle } = this
    // Asking PoCL for the sizes of a program's binaries makes it compile every kernel.
    const names = [...this.infoNames().filter((name) => name !== 'binarySizes'), ...(SUMMARIES[typeKey] ?? [])]
    return { typeKey, handle: String(handle), ...snapshot(this, names) }
  },

  [inspect.custom](depth: number, options: InspectOptionsStylized): string {
    if (Object.hasOwn(this, 'constructor')) return `${this.constructor.name}.prototype`
    if (this.released) return `${this.typeKey} <released>`
    if (depth < 0) return `[${this.typeKey}]`
    return `${this.typeKey} ${inspect(snapshot(this, SUMMARIES[this.typeKey] ?? []), { ...options, depth: 2 })}`
  },

  [Symbol.dispose](): void {
    this.release()
  },
})
