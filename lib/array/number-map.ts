// A cache whose keys are long lists of whole numbers. Joining such a list into a string would cost more than a launch.

/** The first `count` of the `items`. */
export interface Numbers {
  readonly items: ArrayLike<number>
  readonly count: number
}

function areEqual({ items, count }: Numbers, other: readonly number[]): boolean {
  if (count !== other.length) return false
  for (let index = 0; index < count; index++) if (items[index] !== other[index]) return false
  return true
}

/** The result has 30 bits, since V8 keeps such a number without allocating. */
function hashOf({ items, count }: Numbers): number {
  let hash = 0
  for (let index = 0; index < count; index++) {
    hash = Math.imul(hash ^ (items[index] as number), 0x9e3779b1)
    hash ^= hash >>> 15
  }
  return hash & 0x3fffffff
}

export class NumberMap<T> {
  private readonly entries = new Map<number, { key: readonly number[]; value: T }>()

  /** With more than `limit` values, the map forgets them all. A value is also forgotten for another of the same hash. */
  constructor(private readonly limit: number) {}

  get(key: Numbers): T | undefined {
    const entry = this.entries.get(hashOf(key))
    return entry && areEqual(key, entry.key) ? entry.value : undefined
  }

  /** Stores `value` under a copy of `key`, and gives it back. */
  add(key: Numbers, value: T): T {
    if (this.entries.size >= this.limit) this.entries.clear()
    this.entries.set(hashOf(key), { key: Array.prototype.slice.call(key.items, 0, key.count), value })
    return value
  }
}
