// The methods that only plain arrays have. They are written as those in prelude.ts are, and here assigning `length`
// shortens an array with no check.

import type { Items, Tools, Visitor } from './prelude'

export const PLAIN_METHODS = {
  splice(tools: Tools, items: Items, ...args: number[]): Items {
    const [{ length }, [first, left]] = [items, tools.range(items, args.at(0))]
    const asked = args.length > 1 ? Math.max(tools.integer(args[1] ?? 0), 0) : left * args.length
    const count = Math.min(asked, left)
    const removed = tools.make(items, count)
    for (let index = 0; index < count; index++) removed[index] = tools.take(items, first + index)
    for (let index = first + count; index < length; index++) items[index - count] = tools.take(items, index)
    items.length = Math.max(length - count, 0)
    for (let at = args.length - 1; at >= 2; at--) {
      const item = args[at] as number
      for (let index = items.push(item) - 1; index > first; index--) items[index] = tools.take(items, index - 1)
      items[first] = item
    }
    return removed
  },

  flat(tools: Tools, items: (number | Items)[], depth = 1): unknown[] {
    const all: unknown[] = []
    const add = (item: number | Items, levels: number): void => {
      if (levels >= 1 && Array.isArray(item)) item.forEach((inner) => void add(inner, levels - 1))
      else all.push(item)
    }
    add(items as Items, Math.max(tools.integer(depth), 0) + 1)
    return all
  },

  flatMap(_: Tools, items: Items, visit: Visitor<unknown>, self?: unknown): unknown[] {
    const all: unknown[] = []
    items.forEach((item, index) => {
      const given = visit.call(self, item, index, items)
      if (Array.isArray(given)) given.forEach((inner) => void all.push(inner))
      else all.push(given)
    })
    return all
  },
}

/** For arrays in memory. resizing.ts does the same for lists. */
export const RESIZERS = {
  pop(items: Items): number | undefined {
    if (items.length === 0) return undefined
    const last = items[items.length - 1]
    items.length--
    return last
  },

  shift(tools: Tools, items: Items): number | undefined {
    if (items.length === 0) return undefined
    const first = items[0]
    for (let index = 1; index < items.length; index++) items[index - 1] = tools.take(items, index)
    items.length--
    return first
  },

  unshift(tools: Tools, items: Items, ...added: number[]): number {
    const length = items.push(...added)
    for (let index = length - 1; index >= added.length; index--) items[index] = tools.take(items, index - added.length)
    for (let index = 0; index < added.length; index++) items[index] = added[index] as number
    return length
  },

  concat(tools: Tools, items: Items, ...parts: (number | Items)[]): Items {
    const all = items.slice()
    for (const part of parts)
      if (Array.isArray(part)) for (let index = 0; index < part.length; index++) all.push(tools.take(part, index))
      else all.push(part)
    return all
  },

  pushAll(items: Items, added: Items): void {
    for (const item of added) items.push(item)
  },

  setLength(items: Items, length: number): void {
    if (!Number.isInteger(length) || length < 0) throw new RangeError('this is no length for an array')
    if (length > items.length) throw new RangeError('a device can only shorten an array by its length; write push')
    items.length = length
  },
}
