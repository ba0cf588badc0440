// The methods in which Node's `Buffer` differs from a `Uint8Array`. They are written as those in prelude.ts are.

import type { Items, Tools } from './prelude'

/** A byte, or a run of bytes. methods.ts has turned a string into its bytes. */
type Wanted = number | Items

export const BUFFER_METHODS = {
  indexOf(tools: Tools, bytes: Items, wanted: Wanted, start?: number): number {
    if (typeof wanted !== 'number' && !(wanted instanceof Uint8Array)) throw new TypeError('a Buffer holds only bytes')
    const [run, [first]] = [typeof wanted === 'number' ? [wanted & 255] : wanted, tools.range(bytes, start)]
    for (let index = first; index <= bytes.length - run.length; index++)
      if (run.every((byte, offset) => bytes[index + offset] === byte)) return index
    return -1
  },

  lastIndexOf(tools: Tools, bytes: Items, wanted: Wanted, start?: number): number {
    if (typeof wanted !== 'number' && !(wanted instanceof Uint8Array)) throw new TypeError('a Buffer holds only bytes')
    const run = typeof wanted === 'number' ? [wanted & 255] : wanted
    const given = start === undefined || Number.isNaN(start) ? bytes.length : tools.integer(start)
    const last = Math.min(given < 0 ? given + bytes.length : given, bytes.length - run.length)
    if (run.length === 0) return Math.max(last, 0)
    for (let index = last; index >= 0; index--)
      if (run.every((byte, offset) => bytes[index + offset] === byte)) return index
    return -1
  },

  includes(_: Tools, bytes: Items, wanted: number, start?: number): boolean {
    return bytes.indexOf(wanted, start) !== -1
  },

  fill(tools: Tools, bytes: Items, value: number, start?: number, end?: number): Items {
    // Without a start, Node ignores the end too.
    const first = start === undefined ? 0 : start
    const last = start === undefined || end === undefined ? bytes.length : end
    if (!Number.isInteger(first) || !Number.isInteger(last) || first < 0 || last < 0 || last > bytes.length)
      throw new RangeError('a Buffer is filled between whole positions from 0 up to its length')
    const [from, count] = tools.range(bytes, first, last)
    for (let index = 0; index < count; index++) bytes[from + index] = value
    return bytes
  },

  slice(_: Tools, bytes: Uint8Array, start?: number, end?: number): Uint8Array {
    return bytes.subarray(start, end)
  },

  // These three give a Uint8Array, and no Buffer.

  toReversed(_: Tools, bytes: Items): Uint8Array {
    return new Uint8Array(bytes).reverse()
  },

  toSorted(_: Tools, bytes: Items, compare?: (a: number, b: number) => number): Uint8Array {
    return new Uint8Array(bytes).sort(compare)
  },

  with(_: Tools, bytes: Items, index: number, value: number): Uint8Array {
    return new Uint8Array(bytes).with(index, value)
  },
}
