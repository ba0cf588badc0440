// Launches and `local`. Looking at ranges and arguments costs far less here than through Node-API.

import { types } from 'node:util'
import type * as api from '../index'
import { addon, defineMethods, STORE } from './addon'
import { flag, mismatch, unknownOption, whole } from './checks'
import { rejecting, type Waiting } from './errors'

const RUN_KEYS = ['global', 'local', 'offset', 'roundUp', 'queue', 'waitFor']
const LAUNCH_KEYS = [...RUN_KEYS, 'event']

/** The range, and for the usual launch its arguments too, as `Packed` in src/node/launch.rs has them. */
const MAX_PACKED = 16
const packed = new Float64Array(14 + 2 * MAX_PACKED)
const [HAS_LOCAL, HAS_OFFSET, ROUNDS_UP, WANTS_EVENT] = [1, 2, 4, 8]
const [NUMBER, WRAPPER, LOCAL] = [0, 1, 2]
const PLAIN: Partial<api.LaunchRange> = {}

type Native = (this: api.CLKernel, ...args: unknown[]) => unknown
type Packable = { [STORE]?: { key?: number }; localBytes?: unknown } | null | undefined

/** Writes one to three sizes at `start`, and gives their count. */
function packSizes(kernel: api.CLKernel, name: string, sizes: unknown, start: number, rest: number): number {
  packed[start + 1] = rest
  packed[start + 2] = rest
  if (typeof sizes === 'number') {
    packed[start] = sizes
    return 1
  }
  if (!Array.isArray(sizes) && !types.isTypedArray(sizes)) {
    throw mismatch(`${kernel.name}: ${name}`, 'a number, or an array of 1 to 3 numbers', sizes)
  }
  const count = sizes.length
  if (count < 1 || count > 3) throw new RangeError(`${kernel.name}: ${name} needs 1 to 3 numbers, got ${count}`)
  for (let index = 0; index < count; index++) {
    const size = sizes[index]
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

/** Packs a range, and gives the options that it has besides. */
function packRange(kernel: api.CLKernel, range: unknown, keys: string[]): Partial<api.LaunchRange> {
  if (typeof range !== 'object' || range === null || 'length' in range) {
    packed[0] = packSizes(kernel, 'the range', range, 2, 1)
    packed[1] = 0
    return PLAIN
  }
  for (const key in range) if (!keys.includes(key)) throw unknownOption(kernel.name, key, keys)
  const { global, local, offset, roundUp, queue, waitFor, event } = range as api.LaunchRange
  packed[0] = packSizes(kernel, 'global', global, 2, 1)
  packed[1] =
    (packOptional(kernel, 'local', local, 5, 1) ? HAS_LOCAL : 0) |
    (packOptional(kernel, 'offset', offset, 8, 0) ? HAS_OFFSET : 0) |
    (flag('roundUp', roundUp, false) ? ROUNDS_UP : 0) |
    (flag('event', event, false) ? WANTS_EVENT : 0)
  return { queue, waitFor, event }
}

/** The number by which the addon knows a wrapper; 1, which is no wrapper's, for anything else. */
const keyOf = (value: unknown): number => (value as Packable)?.[STORE]?.key ?? 1

function packArguments(kernel: api.CLKernel, queue: unknown, args: unknown[]): void {
  packed[11] = keyOf(kernel)
  packed[12] = queue === undefined ? 0 : keyOf(queue)
  packed[13] = args.length
  for (let index = 0; index < args.length; index++) {
    const arg = args[index]
    const size = typeof arg === 'number' ? arg : (arg as Packable)?.localBytes
    packed[14 + 2 * index] = typeof arg === 'number' ? NUMBER : typeof size === 'number' ? LOCAL : WRAPPER
    packed[15 + 2 * index] = typeof size === 'number' ? size : keyOf(arg)
  }
}

function withRange(native: Native): Native {
  return function (range, ...args) {
    const { queue, waitFor } = packRange(this, range, RUN_KEYS)
    return native.call(this, packed, queue, waitFor, ...args)
  }
}

const { prototype } = addon.CLKernel
const [launch, { launchPacked }] = [prototype.launch as Native, addon]

defineMethods(prototype, {
  launch(range: unknown, ...args: unknown[]): unknown {
    const { queue, waitFor, event } = packRange(this, range, LAUNCH_KEYS)
    if (waitFor === undefined && !event && args.length <= MAX_PACKED) {
      packArguments(this, queue, args)
      if (launchPacked(packed)) return undefined
    }
    return launch.call(this, packed, queue, waitFor, ...args)
  },
  run: rejecting('run', withRange(prototype.run as Native) as Waiting),
  runSync: withRange(prototype.runSync as Native),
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
