// The range of a call, as far as the translation and a run on the host depend on it.

import { randomInt } from 'node:crypto'
import { types } from 'node:util'
import type { LaunchRange, RunRange } from '../../index'
import { holds, ULONG } from '../compiler/element-types'
import { packSizeClasses, type RangeParameter } from '../compiler/js/inputs'
import { INT_MOST, USUAL_MOST } from '../compiler/js/types'
import { flag, LAUNCH_KEYS, mismatch, RUN_KEYS, SYNC_KEYS, unknownOption, whole } from '../core/extension'

type Three = [x: number, y: number, z: number]

export interface Range {
  readonly dimensions: number
  /** After rounding up. */
  readonly global: Three
  readonly local: Three | undefined
  readonly offset: Three
  /** Whether the sum of two of its ids may need more than 32 bits. */
  readonly isHuge: boolean
  /** The size classes of the three dimensions, as `Grid` has them. */
  readonly sizeClasses: number
  /** The seed of `Math.random`, if one is given. */
  readonly seed: bigint | undefined
  /** The options as they were given, but for the seed, of which the addon knows nothing. */
  readonly given: LaunchRange & RunRange
}

/** Nearly every GPU has groups of this size. */
export const USUAL_GROUP = 256
const NO_OFFSET: Three = [0, 0, 0]

function sizesOf(name: string, key: string, given: unknown, rest: number, dimensions?: number, least = 0): Three {
  const isList = Array.isArray(given) || (typeof given === 'object' && types.isTypedArray(given))
  if (!isList && typeof given !== 'number')
    throw mismatch(`${name}: ${key}`, 'a number, or an array of 1 to 3 numbers', given)
  const count = isList ? given.length : 1
  const sizes: Three = [rest, rest, rest]
  if (count < 1 || count > 3) throw new RangeError(`${name}: ${key} needs 1 to 3 numbers, got ${count}`)
  if (dimensions && count !== dimensions)
    throw new RangeError(`${name}: ${key} needs as many dimensions as global (${dimensions}), got ${count}`)
  for (let index = 0; index < count; index++) {
    const size = isList ? given[index] : given
    // The place of an error is put together only if there is one, since this runs for each launch.
    sizes[index] = Number.isSafeInteger(size) && size >= least ? size : whole(`${name}: ${key}`, size, least)
  }
  return sizes
}

/** The keys of a range for each method. */
export const KEYS = {
  run: [...RUN_KEYS, 'seed'],
  sync: [...SYNC_KEYS, 'seed'],
  launch: [...LAUNCH_KEYS, 'seed'],
  compile: [...RUN_KEYS, 'event', 'seed'],
}

function seedOf(name: string, seed: unknown): bigint | undefined {
  const isNumeric = typeof seed === 'number' || typeof seed === 'bigint'
  if (seed === undefined || (isNumeric && holds(ULONG, seed))) return seed === undefined ? seed : BigInt(seed)
  const wanted = 'a whole number from 0 to 2^64 - 1 (a bigint beyond 2^53)'
  throw isNumeric
    ? new RangeError(`${name}: seed needs ${wanted}, got ${seed}`)
    : mismatch(`${name}: seed`, wanted, seed)
}

/** One of the two words of a run's seed. Where none is given, each run gets another. */
export const seedWord = ({ seed }: Range, position: number): number =>
  seed === undefined ? randomInt(2 ** 32) : Number(BigInt.asUintN(32, seed >> BigInt(32 * position)))

export const rangeArgument = (range: Range, { key, axis }: RangeParameter): number =>
  key === 'seed' ? seedWord(range, axis) : (range[key][axis] as number)

export function readRange(name: string, range: unknown, keys: readonly string[]): Range {
  const hasOptions = typeof range === 'object' && range !== null && !('length' in range)
  const given = (hasOptions ? range : { global: range }) as LaunchRange
  if (hasOptions) for (const key in given) if (!keys.includes(key)) throw unknownOption(name, key, keys)
  const global = sizesOf(name, hasOptions ? 'global' : 'the range', given.global, 1)
  const dimensions = typeof given.global === 'number' ? 1 : given.global.length
  const local = given.local === undefined ? undefined : sizesOf(name, 'local', given.local, 1, dimensions, 1)
  const offset = given.offset === undefined ? NO_OFFSET : sizesOf(name, 'offset', given.offset, 0, dimensions)
  for (let axis = 0; local && axis < dimensions; axis++) {
    const size = global[axis] as number
    const step = local[axis] as number
    if (size % step !== 0 && !global.includes(0) && !flag('roundUp', given.roundUp, false)) {
      const advice = 'pass roundUp: true, and let the kernel skip the extra work-items'
      throw new RangeError(`${name}: local ${step} does not divide global ${size}; ${advice}`)
    }
    global[axis] = Math.ceil(size / step) * step
  }
  const end = Math.max(global[0] + offset[0], global[1] + offset[1], global[2] + offset[2])
  // NVIDIA computes ids in 32 bits, so larger ones would be negative there.
  if (end > INT_MOST)
    throw new RangeError(
      `${name}: global and offset together must stay below 2^31 in each dimension, got ${end}; use two dimensions`,
    )
  const sizeClasses = packSizeClasses(global[0] + offset[0], global[1] + offset[1], global[2] + offset[2])
  const own = { dimensions, global, local, offset, isHuge: end > USUAL_MOST, sizeClasses, seed: undefined, given }
  if (!('seed' in given)) return own
  const { seed, ...others } = given
  return { ...own, seed: seedOf(name, seed), given: others }
}

/** The largest group of at most `most` work-items and `sides` that divides the range, and is about as high as it is wide. */
export function groupFor({ dimensions, global }: Range, most: number, sides: readonly number[] = []): Three {
  let left = most
  return global.map((size, axis) => {
    let side = Math.min(Math.floor(left ** (1 / Math.max(dimensions - axis, 1)) + 1e-9), sides[axis] ?? Infinity)
    while (size % side !== 0) side--
    left /= side
    return side
  }) as Three
}
