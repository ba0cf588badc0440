// NDRange.

import { misuse, natural } from './errors'

export type Triple = [number, number, number]

/** One to three sizes: the range of a kernel, or an origin or region in memory. */
export class NDRange {
  /** The range of no dimensions. */
  static readonly nullRange: NDRange = Object.freeze(new NDRange())
  /** The three sizes; `null` for a range that was made without any. */
  readonly sizes: Triple | null

  /** A range of these sizes. One that is left out is 0. */
  constructor(x?: number | null, y?: number | null, z?: number | null) {
    this.sizes = x === undefined || x === null ? null : [natural('x', x), natural('y', y ?? 0), natural('z', z ?? 0)]
  }

  /** The first size. */
  get xSize(): number {
    return this.sizes?.[0] ?? 0
  }

  /** The second size. */
  get ySize(): number {
    return this.sizes?.[1] ?? 0
  }

  /** The third size. */
  get zSize(): number {
    return this.sizes?.[2] ?? 0
  }

  /** The position of the last size that is not 0. */
  get dimensions(): number {
    return (this.sizes?.findLastIndex((size) => size > 0) ?? -1) + 1
  }
}

export function tripleOf(name: string, range: unknown): Triple {
  if (!(range instanceof NDRange)) throw misuse(name, 'an NDRange', range)
  return [range.xSize, range.ySize, range.zSize]
}
