// How a transform's length is factored: into passes over the whole array, and each pass into stages within a group.

import type { ElementType } from '../../../../compiler/element-types'
import { capacityOf, fitsOnePass, NEIGHBOURS, PRIMES, smallFactors } from '../../../fourier'
import { GROUP, type Profile } from '../../../profile'

/** The most elements that a work-item transforms in registers, unless they are a prime's. */
const MOST_RADIX = 16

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

/** `inner` is the distance between the elements of a line. `length` has only small factors, and is at least 2. */
export function passesOf(profile: Profile, type: ElementType, length: number, inner: number): Pass[] {
  const capacity = capacityOf(profile, type)
  const isOnePass = fitsOnePass(profile, type, length, inner)
  let span = 1
  return (isOnePass ? [length] : split(length, capacity / NEIGHBOURS)).map((own) => {
    const radices = split(own, MOST_RADIX)
    const perLine = own / (radices[0] as number)
    const most = Math.max(Math.min(capacity / own, GROUP / perLine), 1)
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
