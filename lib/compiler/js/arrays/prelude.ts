// The methods of arrays, written in the language of kernels. They never run here: the compiler reads their text and inlines
// it, as it does a user's helper. So each names nothing but its parameters and JavaScript's globals.

export type Items = number[]
export type Visitor<Result> = (this: unknown, item: number, index: number, items: Items) => Result
type Reducer = (total: unknown, item: number, index: number, items: Items) => unknown
type Comparer = (a: number, b: number) => number

/** What only the compiler can do. tools.ts has these. */
export interface Tools {
  /** Whether an element that is in range is no hole. */
  has(items: Items, index: number): boolean
  /** An element that is to be moved. Assigning it makes a hole if it was one. */
  take(items: Items, index: number): number
  /** How `sort` orders two elements from `take`. */
  order(compare: Comparer, a: number, b: number): number
  /** A new array of the same kind, which must be no longer. */
  make(like: Items, length: number): Items
  /** A new array of the same kind that can be cut to any length. */
  makeInMemory(like: Items, length: number): Items
  /** The first elements of an array from `makeInMemory`. */
  cut(items: Items, length: number): Items
  integer(value: number): number
  /** The first of the elements from `start` to `end`, which count from the back if they are negative, and their number. */
  range(items: Items, start?: number, end?: number): [first: number, count: number]
  /** Fails unless the array has so many elements from `offset` on. */
  requireRoom(items: Items, offset: number, count: number): void
  /** Whether `target` from `offset` on may lie later in the same memory than `source`. */
  isBehind(target: Items, offset: number, source: Items): boolean
}

export const METHODS = {
  at(tools: Tools, items: Items, given = 0): number | undefined {
    const index = tools.integer(given)
    const position = index < 0 ? index + items.length : index
    return position >= 0 && position < items.length ? items[position] : undefined
  },

  forEach(tools: Tools, items: Items, visit: Visitor<unknown>, self?: unknown): void {
    const { length } = items
    for (let index = 0; index < length; index++)
      if (tools.has(items, index)) visit.call(self, items[index] as number, index, items)
  },

  map(tools: Tools, items: Items, visit: Visitor<number>, self?: unknown): Items {
    const { length } = items
    const mapped = tools.make(items, length)
    for (let index = 0; index < length; index++)
      if (tools.has(items, index)) mapped[index] = visit.call(self, items[index] as number, index, items)
    return mapped
  },

  filter(tools: Tools, items: Items, test: Visitor<unknown>, self?: unknown): Items {
    const { length } = items
    const kept = tools.makeInMemory(items, length)
    let count = 0
    for (let index = 0; index < length; index++) {
      const item = items[index] as number
      if (tools.has(items, index) && test.call(self, item, index, items)) kept[count++] = item
    }
    return tools.cut(kept, count)
  },

  reduce(tools: Tools, items: Items, combine: Reducer, ...initial: unknown[]): unknown {
    const { length } = items
    let first = 0
    if (initial.length === 0) {
      while (first < length && !tools.has(items, first)) first++
      if (first >= length) throw new TypeError('reduce of an empty array with no initial value')
    }
    let total = initial.length === 0 ? items[first++] : initial[0]
    for (let index = first; index < length; index++)
      if (tools.has(items, index)) total = combine(total, items[index] as number, index, items)
    return total
  },

  reduceRight(tools: Tools, items: Items, combine: Reducer, ...initial: unknown[]): unknown {
    let last = items.length - 1
    if (initial.length === 0) {
      while (last >= 0 && !tools.has(items, last)) last--
      if (last < 0) throw new TypeError('reduceRight of an empty array with no initial value')
    }
    let total = initial.length === 0 ? items[last--] : initial[0]
    for (let index = last; index >= 0; index--)
      if (tools.has(items, index)) total = combine(total, items[index] as number, index, items)
    return total
  },

  some(tools: Tools, items: Items, test: Visitor<unknown>, self?: unknown): boolean {
    const { length } = items
    for (let index = 0; index < length; index++)
      if (tools.has(items, index) && test.call(self, items[index] as number, index, items)) return true
    return false
  },

  every(tools: Tools, items: Items, test: Visitor<unknown>, self?: unknown): boolean {
    const { length } = items
    for (let index = 0; index < length; index++)
      if (tools.has(items, index) && !test.call(self, items[index] as number, index, items)) return false
    return true
  },

  find(_: Tools, items: Items, test: Visitor<unknown>, self?: unknown): number | undefined {
    const { length } = items
    for (let index = 0; index < length; index++) {
      const item = items[index] as number
      if (test.call(self, item, index, items)) return item
    }
    return undefined
  },

  findLast(_: Tools, items: Items, test: Visitor<unknown>, self?: unknown): number | undefined {
    for (let index = items.length - 1; index >= 0; index--) {
      const item = items[index] as number
      if (test.call(self, item, index, items)) return item
    }
    return undefined
  },

  findIndex(_: Tools, items: Items, test: Visitor<unknown>, self?: unknown): number {
    const { length } = items
    for (let index = 0; index < length; index++) if (test.call(self, items[index] as number, index, items)) return index
    return -1
  },

  findLastIndex(_: Tools, items: Items, test: Visitor<unknown>, self?: unknown): number {
    for (let index = items.length - 1; index >= 0; index--)
      if (test.call(self, items[index] as number, index, items)) return index
    return -1
  },

  indexOf(tools: Tools, items: Items, wanted: number, start?: number): number {
    const [{ length }, [first]] = [items, tools.range(items, start)]
    for (let index = first; index < length; index++)
      if (tools.has(items, index) && items[index] === wanted) return index
    return -1
  },

  lastIndexOf(tools: Tools, items: Items, wanted: number, ...start: number[]): number {
    const given = start.length > 0 ? tools.integer(start[0] ?? 0) : -1
    const last = given < 0 ? given + items.length : Math.min(given, items.length - 1)
    for (let index = last; index >= 0; index--) if (tools.has(items, index) && items[index] === wanted) return index
    return -1
  },

  includes(tools: Tools, items: Items, wanted: number, start?: number): boolean {
    const [{ length }, [first]] = [items, tools.range(items, start)]
    for (let index = first; index < length; index++) {
      const item = items[index]
      if (item === wanted || (Number.isNaN(item) && Number.isNaN(wanted))) return true
    }
    return false
  },

  fill(tools: Tools, items: Items, value: number, start?: number, end?: number): Items {
    const [first, count] = tools.range(items, start, end)
    for (let index = 0; index < count; index++) items[first + index] = value
    return items
  },

  set(tools: Tools, items: Items, source: Items, given = 0): void {
    const [{ length }, offset] = [source, tools.integer(given)]
    tools.requireRoom(items, offset, length)
    if (tools.isBehind(items, offset, source))
      for (let index = length - 1; index >= 0; index--) items[offset + index] = source[index] as number
    else for (let index = 0; index < length; index++) items[offset + index] = source[index] as number
  },

  slice(tools: Tools, items: Items, start?: number, end?: number): Items {
    const [first, count] = tools.range(items, start, end)
    const copy = tools.make(items, count)
    for (let index = 0; index < count; index++)
      if (tools.has(items, first + index)) copy[index] = items[first + index] as number
    return copy
  },

  reverse(tools: Tools, items: Items): Items {
    const { length } = items
    for (let index = 0; index < length >> 1; index++) {
      const item = tools.take(items, index)
      items[index] = tools.take(items, length - 1 - index)
      items[length - 1 - index] = item
    }
    return items
  },

  copyWithin(tools: Tools, items: Items, target?: number, start?: number, end?: number): Items {
    const [[to, room], [from, given]] = [tools.range(items, target), tools.range(items, start, end)]
    const count = Math.min(room, given)
    if (to > from) for (let index = count - 1; index >= 0; index--) items[to + index] = tools.take(items, from + index)
    else for (let index = 0; index < count; index++) items[to + index] = tools.take(items, from + index)
    return items
  },

  with(tools: Tools, items: Items, given: number, value: number): Items {
    const [{ length }, wanted] = [items, tools.integer(given)]
    const position = wanted < 0 ? wanted + length : wanted
    if (position < 0 || position >= length) throw new RangeError('the index of with is out of range')
    const copy = tools.make(items, length)
    for (let index = 0; index < length; index++) copy[index] = index === position ? value : (items[index] as number)
    return copy
  },

  toReversed(tools: Tools, items: Items): Items {
    const { length } = items
    const copy = tools.make(items, length)
    for (let index = 0; index < length; index++) copy[index] = items[length - 1 - index] as number
    return copy
  },

  toSorted(tools: Tools, items: Items, compare?: Comparer): Items {
    const { length } = items
    const copy = tools.make(items, length)
    for (let index = 0; index < length; index++) copy[index] = items[index] as number
    return copy.sort(compare)
  },
}

/** What each iterator goes through. */
export const ITERATORS = {
  keys: (items: Items): Items => Array.from({ length: items.length }, (_, index) => index),
  values: (items: Items): Items => items,
  entries: (items: Items): Items[] => Array.from(items, (item, index) => [index, item]),
}

export const HELPERS = {
  /**
   * Stable, as JavaScript's `sort` must be. Like Node, it asks whether the later element belongs before the earlier one, so
   * that a careless comparison such as `a > b ? 1 : -1` orders equal elements in the same way.
   */
  sortByInsertion(tools: Tools, items: Items, compare: Comparer): Items {
    const { length } = items
    for (let next = 1; next < length; next++) {
      const item = tools.take(items, next)
      let index = next
      for (; index > 0 && tools.order(compare, item, tools.take(items, index - 1)) < 0; index--)
        items[index] = tools.take(items, index - 1)
      items[index] = item
    }
    return items
  },

  /** The same with the same steps for any data, so that a list of variables is only ever indexed by constants. */
  sortByNetwork(tools: Tools, items: Items, compare: Comparer): Items {
    const { length } = items
    for (let next = 1; next < length; next++)
      for (let index = next; index > 0; index--) {
        const first = tools.take(items, index - 1)
        const second = tools.take(items, index)
        if (tools.order(compare, second, first) < 0) {
          items[index - 1] = second
          items[index] = first
        }
      }
    return items
  },

  /** Shell's sort in a typed array's own order, which has -0 before 0 and NaN at the end. */
  sortByGaps(items: Items): Items {
    const { length } = items
    for (let gap = length >> 1; gap > 0; gap = gap === 2 ? 1 : Math.floor((gap * 5) / 11))
      for (let next = gap; next < length; next++) {
        const item = items[next] as number
        let index = next
        for (; index >= gap; index -= gap) {
          const other = items[index - gap] as number
          const isZeroFirst = item === 0 && other === 0 && Math.fround(1 / item) < Math.fround(1 / other)
          if (!(item < other || isZeroFirst || Number.isNaN(other))) break
          items[index] = other
        }
        items[index] = item
      }
    return items
  },

  /** For `from`. Its source may be an object that has only a length, which is given as none. */
  fillFrom(items: Items, source: Items | undefined, make?: (item: unknown, index: number) => number): Items {
    const { length } = items
    for (let index = 0; index < length; index++)
      items[index] = (make ? make(source?.[index], index) : source?.[index]) as number
    return items
  },

  fillRows(
    tools: Tools,
    rows: Items[],
    source: Items | undefined,
    make: (item: unknown, index: number) => Items,
  ): Items[] {
    const { length } = rows
    for (let index = 0; index < length; index++) {
      const given = make(source?.[index], index)
      const row = rows[index] as Items
      if (given.length !== row.length) throw new RangeError('the rows of this array must all have the same length')
      for (let column = 0; column < given.length; column++) row[column] = tools.take(given, column)
    }
    return rows
  },

  copy: (items: Items): Items => Array.from(items),

  /** For `[first, ...rest] = items`. */
  rest: (items: Items, start: number): Items => Array.from(items.slice(start)),

  /** For `Math.max(...items)` and its kin. */
  fold(items: Items, combine: (...numbers: number[]) => number): number {
    const { length } = items
    let total = combine()
    for (let index = 0; index < length; index++) total = combine(total, items[index] as number)
    return total
  },
}
