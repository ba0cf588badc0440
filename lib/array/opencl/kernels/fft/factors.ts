// How a transform's length is factored: into passes over the whole array, and each pass into stages within a group.

import type { ElementType } from '../../../../compiler/element-types'
import { PRIMES, smallFactors } from '../../../fourier'
import { GROUP, type Profile } from '../../../profile'

const TUNING = {
  /** The most elements that a work-item transforms in registers, unless they are a prime's. */
  radix: 16,
  /** A group reads at least so many neighbouring lines where a line itself is not contiguous, to use whole cache lines. */
  neighbours: 8,
  /** The work-items of a group whose lines are contiguous. Small groups wait less at barriers. */
  groupSize: 256,
}

/** One kernel, which transforms `lines` sequences of `length` elements in each group. */
export interface Pass {
  readonly length: number
  /** The product of the lengths of the passes before it. */
  readonly span: number
  readonly radices: readonly number[]
  readonly lines: number
  readonly groupSize: number
}

/** Few and nearly equal factors of `length`, from the largest down. Only a prime may be above `most`. */
function split(length: number, most: number): number[] {
  const primes = smallFactors(length) as number[]
  for (let count = 1; ; count++) {
    const factors = Array<number>(count).fill(1)
    for (const prime of primes) factors[factors.indexOf(Math.min(...factors))] = Math.min(...factors) * prime
    if (factors.every((factor) => factor <= most || PRIMES.includes(factor))) return factors.sort((a, b) => b - a)
  }
}

/** The most elements that a group holds at once. */
function capacityOf(profile: Profile, type: ElementType): number {
  if (profile.isSerial) return profile.hasLargeStack ? 4096 : 256
  // An eighth is left for padding.
  return Math.min(2 ** Math.floor(Math.log2((profile.localBytes * 7) / 8 / type.bytes)), 32_768 / type.bytes)
}

/** `inner` is the distance between the elements of a line. `length` has only small factors, and is at least 2. */
export function passesOf(profile: Profile, type: ElementType, length: number, inner: number): Pass[] {
  const capacity = capacityOf(profile, type)
  const isOnePass = length * Math.min(inner, TUNING.neighbours) <= capacity
  let span = 1
  return (isOnePass ? [length] : split(length, capacity / TUNING.neighbours)).map((own) => {
    const radices = split(own, TUNING.radix)
    const perLine = own / (radices[0] as number)
    const wanted = isOnePass && inner === 1 ? TUNING.groupSize : GROUP
    const most = Math.max(Math.min(capacity / own, wanted / perLine), 1)
    const lines = 2 ** Math.floor(Math.log2(most))
    span *= own
    return {
      length: own,
      span: span / own,
      radices,
      lines,
      groupSize: profile.isSerial ? 1 : Math.min(lines * perLine, GROUP),
    }
  })
}
