// Turns an array or an object into the number that memory keeps for it, and that back.

import { type Node, refusal } from '../../parse-js'
import { isPlainMemory } from '../arrays/memory'
import { ABSENT, casesOf, valueOfCases } from '../choices'
import { ownField } from '../objects/aggregates'
import { decideThat, type Place } from '../places'
import type { Aggregate, Memory, Referent, Term, Value } from '../tree'
import { describe, isMissing } from '../values'
import type { Walker } from '../walker'
import { handleFor, isHandle, poolOf, slotOf } from './pool'

/** The memories that may have the elements of an array, unless it is a list or a handle. */
function ownMemoriesOf(walker: Walker, item: Referent, node: Node): Memory[] {
  if (item.kind !== 'aggregate' || item.form === 'object' || item.form === 'list')
    return item.kind === 'memory' ? [item] : []
  return casesOf(ownField(walker, item, 'array', node) as Value).flatMap(({ value }) =>
    value === ABSENT ? [] : (value as Memory),
  )
}

/** Walks again with the item in a pool, unless it cannot be in one. */
function requirePooled(walker: Walker, holder: string, item: Referent, node: Node): never {
  const memories = ownMemoriesOf(walker, item, node)
  for (const { madeAt, isBlock } of memories) decideThat(madeAt, isBlock ? 'hasSeparateRows' : 'isPooled')
  if (item.kind === 'aggregate') decideThat(item.madeAt, 'isPooled')
  const start = `${holder} is kept in memory, and so cannot hold`
  if (item.kind !== 'aggregate' && item.kind !== 'memory')
    throw refusal(node, `${start} ${describe(item)}; store a number that stands for it`)
  if (item.kind === 'aggregate' && item.form === 'object' && item.madeAt)
    throw refusal(node, `${start} an object whose constructor is still running; store it after new`)
  const copy = item.kind === 'aggregate' && item.form === 'object' ? '{ ...object }' : '[...array]'
  const what = 'an argument, a constant from outside the kernel or a part of an array'
  throw refusal(node, `${start} ${what}; store its index, or a copy such as ${copy}`)
}

const kindOfItems = ({ className }: Place): string =>
  className === 'Object' ? 'objects' : className === 'Array' ? 'plain arrays' : `${className}s`

/** What memory from `place` keeps for a value. `holder` is what an error calls that memory. */
export function withSlots(walker: Walker, place: Place, holder: string, given: Value, node: Node): Value {
  const { items } = place
  const refuseMixing = (others: string): never => {
    const kinds = `${kindOfItems(items as Place)} and ${others}`
    throw refusal(
      node,
      `${holder} is kept in memory, and so cannot hold both ${kinds}; use null for a missing item, and an object for a pair of different kinds`,
    )
  }
  const stored = (item: Term | Referent): Term | Referent => {
    if (item.kind === 'term') return items ? refuseMixing('numbers') : item
    if (isMissing(item)) return item
    if (!isHandle(item)) return requirePooled(walker, holder, item, node)
    if (items && items.className !== item.pool.place.className) refuseMixing(kindOfItems(item.pool.place))
    place.takeItemsFrom(item.pool.place)
    return slotOf(walker, item, node)
  }
  return valueOfCases(casesOf(given).map((it) => ({ ...it, value: stored(it.value) }))) as Value
}

/** What an element that has been loaded stands for. There is none if the array cannot have got any so far. */
export function itemFor(
  walker: Walker,
  memory: Memory,
  holder: string,
  element: Term,
  node: Node,
): Term | Aggregate | undefined {
  const place = isPlainMemory(memory) ? memory.madeAt : undefined
  if (!place?.items) {
    if (place && !place.type) place.guess ??= 'numbers'
    return place?.isTakenForEmpty ? undefined : element
  }
  const pool = poolOf(walker, place.items, node)
  if (pool.place.hasClass && !pool.prototype) return undefined
  const handle = handleFor(walker, pool, element, node)
  return Object.assign(handle, { name: `${handle.form === 'object' ? 'an item' : 'a row'} of ${holder}` })
}
