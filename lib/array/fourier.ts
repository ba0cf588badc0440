// The arithmetic of Fourier transforms that the host does: which lengths are quick, and the roots of unity. The roots are
// computed in double precision, so that a table of floats has the nearest floats.

import type { TypedArray } from '../../index'
import { type ElementType, hostArrayOf } from '../compiler/element-types'
import { allocate } from '../core/extension'
import type { Profile } from './profile'

/** A butterfly of a prime length costs its square. Lengths with a larger factor take Bluestein's way. */
export const PRIMES = [61, 59, 53, 47, 43, 41, 37, 31, 29, 23, 19, 17, 13, 11, 7, 5, 3, 2]

/** The prime factors from the largest down, or nothing if one is too large. */
export function smallFactors(length: number): number[] | undefined {
  const factors: number[] = []
  let rest = length
  for (const prime of PRIMES) for (; rest % prime === 0; rest /= prime) factors.push(prime)
  return rest === 1 ? factors : undefined
}

/** A group reads at least so many neighbouring lines where a line itself is not contiguous, to use whole cache lines. */
export const NEIGHBOURS = 8

/** The elements that a group usually holds at once. */
export function capacityOf(profile: Profile, type: ElementType): number {
  if (profile.isSerial) return profile.hasLargeStack ? 4096 : 256
  // An eighth is left for padding.
  return Math.min(2 ** Math.floor(Math.log2((profile.localBytes * 7) / 8 / type.bytes)), 32_768 / type.bytes)
}

/** Whether one kernel can transform lines of `length`, whose elements are `inner` apart. */
export function fitsOnePass(profile: Profile, type: ElementType, length: number, inner: number): boolean {
  if (length * Math.min(inner, NEIGHBOURS) <= capacityOf(profile, type)) return true
  // A lone line may take nearly all of the local memory, since a second pass would cost more than the fewer groups do.
  return inner === 1 && !profile.isSerial && length * type.bytes <= (Math.min(profile.localBytes, 49_152) * 15) / 16
}

/** The least length from `least` on that is a power of two times 1, 3, 5, 9 or 15. */
export function fastLength(least: number): number {
  return Math.min(...[1, 3, 5, 9, 15].map((odd) => odd * 2 ** Math.max(Math.ceil(Math.log2(least / odd)), 0)))
}

/**
 * The parts of exp(-2πi · turns / whole), for whole numbers. The angle is first brought within an eighth of a turn of
 * an axis, in integers, since the rounding error of an angle grows with its size.
 */
export function root(turns: number, whole: number): [re: number, im: number] {
  const quarters = Math.round((4 * turns) / whole)
  const angle = (Math.PI / 2) * ((4 * turns - quarters * whole) / whole)
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
  const [re, im] = quarters % 2 === 0 ? [cos, -sin] : [-sin, -cos]
  return quarters % 4 < 2 ? [re, im] : [-re, -im]
}

/** The parts of `length` complex numbers, which are 0 but for the roots that `fill` puts in. */
export function tableOfRoots(
  type: ElementType,
  length: number,
  fill: (put: (index: number, turns: number, whole: number) => void) => void,
): TypedArray {
  const data = allocate(hostArrayOf(type), 2 * length) as Float64Array
  fill((index, turns, whole) => {
    const [re, im] = root(turns, whole)
    data[2 * index] = re
    data[2 * index + 1] = im
  })
  return data
}

/**
 * A convolution multiplies magnitudes by this before it transforms them beside the values. Their spectrum is then too
 * small to add much to the error of the values, and still large enough to be read beside it.
 */
export const MAGNITUDE_FACTOR = 2 ** -6

/** How many times larger than a convolution's own scale the FFT's largest values may be. A direct sum's error grows like this too. */
export const slackFor = (weightCount: number): number => Math.min(Math.max(Math.sqrt(weightCount) / 2, 8), 64)
