// What a kernel needs of each launch: that the indices whose checks it leaves out are in range, and that its own arrays fit
// the room that it has set aside for them.

import { type Bound, evaluator, type Launch } from './intervals'

/** An array whose length depends on the arguments has so many elements of private memory. A longer one needs scratch. */
export const PRIVATE_ROOM = 256

/** What a kernel can do otherwise, for a launch that does not meet its demands. */
export const [WITH_CHECKS, WITH_SCRATCH] = [1, 2]

export class Demands {
  readonly indices: { readonly index: Bound; readonly length: Bound }[] = []
  /** The lengths of the arrays that have `PRIVATE_ROOM`. */
  readonly inPrivate: Bound[] = []
  /** The arrays in scratch memory. */
  readonly inScratch: { readonly length: Bound; readonly bytes: number }[] = []

  get isEmpty(): boolean {
    return this.indices.length + this.inPrivate.length + this.inScratch.length === 0
  }

  /** Whether any demand depends on this one of the signature's values. */
  reads(slot: number): boolean {
    const slots = new Set<unknown>()
    const values = new Proxy([], { get: (_, key) => slots.add(key) && 1 })
    const evaluate = evaluator({ ...SAMPLE, values })
    for (const bound of [...this.indices.flatMap(({ index, length }) => [index, length]), ...this.inPrivate])
      evaluate(bound)
    return slots.has(String(slot))
  }

  /** The flags of the variant that a launch needs: `WITH_CHECKS`, `WITH_SCRATCH`, both or neither. */
  unmetBy(launch: Launch): number {
    const evaluate = evaluator(launch)
    const areInRange = this.indices.every(
      ({ index, length }) => evaluate(index)[0] >= 0 && evaluate(index)[1] < evaluate(length)[0],
    )
    const doFit = this.inPrivate.every((length) => evaluate(length)[1] <= PRIVATE_ROOM)
    return (areInRange ? 0 : WITH_CHECKS) | (doFit ? 0 : WITH_SCRATCH)
  }

  /** How many elements each array in scratch memory needs for one work-item. */
  scratchLengths(launch: Launch): number[] {
    const evaluate = evaluator(launch)
    return this.inScratch.map(({ length }) => Math.max(evaluate(length)[1], 1))
  }
}

/** A launch with small arguments, by which a bound that follows the arguments is told from one that follows the data. */
export const SAMPLE: Launch = {
  values: new Proxy([], { get: () => 8 }),
  range: { global: [8, 8, 8], offset: [0, 0, 0] },
}

/** A bound that is beyond this for `SAMPLE` comes from the data. */
export const SAMPLE_LIMIT = 2 ** 24
