// The packed launch, and `local`. Looking at ranges and arguments costs far less here than through Node-API.

import { types } from 'node:util'
import type * as api from '../../index'
import { internal, realError } from './addon'
import { flag, mismatch, unknownOption, whole } from './checks'
import { STORE } from './store'

/** The options of a range, for each way to start a kernel. A `CLKernel` also takes `split`. */
export const SYNC_KEYS = ['global', 'local', 'offset', 'roundUp', 'queue', 'waitFor']
export const RUN_KEYS = [...SYNC_KEYS, 'signal', 'onProgress']
export const LAUNCH_KEYS = [...SYNC_KEYS, 'event']

const MAX_ARGUMENTS = 32
// The position of each field of `Packed`, in src/node/kernel/packed.rs.
const [DIMENSIONS, FLAGS, GLOBAL_SIZES, LOCAL_SIZES, OFFSETS] = [0, 1, 2, 5, 8]
const [KERNEL, QUEUE, ARGUMENT_COUNT, ARGUMENTS] = [11, 12, 13, 14]
const [HAS_LOCAL, HAS_OFFSET, ROUNDS_UP, WANTS_EVENT, MAY_SPLIT] = [1, 2, 4, 8, 16]
const [NUMBER, WRAPPER, LOCAL, NULL] = [0, 1, 2, 3]

/** The latest range, and for the usual launch its arguments too. */
const packed = new Float64Array(ARGUMENTS + 2 * MAX_ARGUMENTS)
export const packedBytes = packed.buffer

const launchPacked = internal.packedLauncher()

type Packable = { [STORE]?: { key?: number }; localBytes?: unknown } | null | undefined

/** Writes one to three sizes at `start`, with `rest` for the missing ones, and gives their count. */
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
  if (count === packed[DIMENSIONS]) return true
  throw new RangeError(
    `${kernel.name}: ${name} needs as many dimensions as global (${packed[DIMENSIONS]}), got ${count}`,
  )
}

/** Packs a range, and gives the options that it has besides. */
export function packRange(kernel: api.CLKernel, range: unknown, keys: string[]): api.EnqueueOptions | undefined {
  if (typeof range !== 'object' || range === null || 'length' in range) {
    packed[DIMENSIONS] = packSizes(kernel, 'the range', range, GLOBAL_SIZES, 1)
    packed[FLAGS] = 0
    return undefined
  }
  for (const key in range) if (!keys.includes(key)) throw unknownOption(kernel.name, key, keys)
  const { global, local, offset, roundUp, queue, waitFor, event, split } = range as api.LaunchRange
  packed[DIMENSIONS] = packSizes(kernel, 'global', global, GLOBAL_SIZES, 1)
  packed[FLAGS] =
    (packOptional(kernel, 'local', local, LOCAL_SIZES, 1) ? HAS_LOCAL : 0) |
    (packOptional(kernel, 'offset', offset, OFFSETS, 0) ? HAS_OFFSET : 0) |
    (flag('roundUp', roundUp, false) ? ROUNDS_UP : 0) |
    (flag('event', event, false) ? WANTS_EVENT : 0) |
    (flag('split', split, false) ? MAY_SPLIT : 0)
  return { queue, waitFor, event }
}

/** The number by which the addon knows a wrapper; 1, which is no wrapper's, for anything else. */
const keyOf = (value: unknown): number => (value as Packable)?.[STORE]?.key ?? 1

/** Launches with the range that was packed last. Gives false, having done nothing, unless it is the usual launch. */
export function tryPackedLaunch(kernel: api.CLKernel, queue: unknown, args: readonly unknown[]): boolean {
  if (args.length > MAX_ARGUMENTS) return false
  packed[KERNEL] = keyOf(kernel)
  packed[QUEUE] = queue === undefined ? 0 : keyOf(queue)
  packed[ARGUMENT_COUNT] = args.length
  for (let index = 0; index < args.length; index++) {
    const arg = args[index]
    const size = typeof arg === 'number' ? arg : (arg as Packable)?.localBytes
    packed[ARGUMENTS + 2 * index] =
      typeof arg === 'number' ? NUMBER : typeof size === 'number' ? LOCAL : arg === null ? NULL : WRAPPER
    packed[ARGUMENTS + 2 * index + 1] = typeof size === 'number' ? size : keyOf(arg)
  }
  try {
    return launchPacked(packedBytes) !== false
  } catch (thrown) {
    throw realError(thrown, '')
  }
}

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
