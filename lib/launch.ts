// Launch ranges and `local`. Reading a range's properties costs a tenth here of what it does in the addon.

import { types } from 'node:util'
import type * as api from '../index'
import { addon, defineMethods } from './addon'
import { flag, mismatch, unknownOption, whole } from './checks'
import { rejecting, type Waiting } from './errors'

const RUN_KEYS = ['global', 'local', 'offset', 'roundUp', 'queue', 'waitFor']
const LAUNCH_KEYS = [...RUN_KEYS, 'event']

/** The dimensions, the flags, and three each for global, local and offset, as src/node/kernel.rs reads them. */
const packed = new Float64Array(11)
const [HAS_LOCAL, HAS_OFFSET, ROUNDS_UP, WANTS_EVENT] = [1, 2, 4, 8]

type Native = (this: api.CLKernel, ...args: unknown[]) => unknown

/** Writes one to three sizes at `start`, and gives their count. */
function packSizes(kernel: api.CLKernel, name: string, sizes: unknown, start: number, rest: number): number {
  const list = typeof sizes === 'number' ? [sizes] : sizes
  if (!Array.isArray(list) && !types.isTypedArray(list)) {
    throw mismatch(`${kernel.name}: ${name}`, 'a number, or an array of 1 to 3 numbers', sizes)
  }
  const count = list.length
  if (count < 1 || count > 3) throw new RangeError(`${kernel.name}: ${name} needs 1 to 3 numbers, got ${count}`)
  for (let index = 0; index < 3; index++) {
    const size = index < count ? list[index] : rest
    if (typeof size !== 'number') throw mismatch(`${kernel.name}: ${name}`, 'numbers', size)
    packed[start + index] = size
  }
  return count
}

function packOptional(kernel: api.CLKernel, name: string, sizes: unknown, start: number, rest: number): boolean {
  if (sizes === undefined) return false
  const count = packSizes(kernel, name, sizes, start, rest)
  if (count === packed[0]) return true
  throw new RangeError(`${kernel.name}: ${name} needs as many dimensions as global (${packed[0]}), got ${count}`)
}

function withRange(native: Native, keys: string[]): Native {
  return function (range, ...args) {
    if (typeof range === 'number') return native.call(this, range, undefined, undefined, ...args)
    if (typeof range !== 'object' || range === null || 'length' in range) {
      packed[0] = packSizes(this, 'the range', range, 2, 1)
      packed[1] = 0
      return native.call(this, packed, undefined, undefined, ...args)
    }
    for (const key in range) if (!keys.includes(key)) throw unknownOption(this.name, key, keys)
    const { global, local, offset, roundUp, queue, waitFor, event } = range as api.LaunchRange
    packed[0] = packSizes(this, 'global', global, 2, 1)
    packed[1] =
      (packOptional(this, 'local', local, 5, 1) ? HAS_LOCAL : 0) |
      (packOptional(this, 'offset', offset, 8, 0) ? HAS_OFFSET : 0) |
      (flag('roundUp', roundUp, false) ? ROUNDS_UP : 0) |
      (flag('event', event, false) ? WANTS_EVENT : 0)
    return native.call(this, packed, queue, waitFor, ...args)
  }
}

const { prototype } = addon.CLKernel

defineMethods(prototype, {
  launch: withRange(prototype.launch as Native, LAUNCH_KEYS),
  runSync: withRange(prototype.runSync as Native, RUN_KEYS),
  run: rejecting('run', withRange(prototype.run as Native, RUN_KEYS) as Waiting),
})

export function local(typeOrSize: api.ArrayType | number, length?: number): api.LocalMemory {
  if (typeof typeOrSize === 'number' && length === undefined) {
    return { localBytes: whole('local: the size', typeOrSize, 1) }
  }
  const width = (typeOrSize as api.ArrayType | undefined)?.BYTES_PER_ELEMENT
  if (typeof typeOrSize !== 'function' || !width) {
    throw mismatch('local', 'a size in bytes, or a type such as Float32Array and a length', typeOrSize)
  }
  return { localBytes: width * whole('local: the length', length, 1) }
}
