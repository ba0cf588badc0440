// The arrays in a pool. Their elements lie one behind the other, and each slot says where its own begin and how many it has.

import type { Node } from '../../parse-js'
import { UNDEFINED } from '../choices'
import { WALK_AGAIN } from '../decisions'
import { setField } from '../objects/aggregates'
import type { Place } from '../places'
import { binary, knownValue } from '../terms'
import type { Aggregate, Column, Memory, Pool, Term } from '../tree'
import { placeOf } from '../values'
import type { Walker } from '../walker'
import { count, ELEMENTS, handleFor, loadAt, memoriesIn, newSlot, poolOf, slotOf, storeAt, UNFILLED } from './pool'

/** One of those arrays as it is now. It moves when it outgrows its capacity. */
export interface Row extends Column {
  readonly start: Term
  readonly length: Term
  readonly about: Aggregate
  readonly slot: Term
}

type Header = 'start' | 'length' | 'capacity'

export const headerOf = ({ columns }: Pool, name: Header): Memory => columns.get(name)?.memory as Memory

export function rowAt(walker: Walker, handle: Aggregate, node: Node): Row {
  const [pool, slot] = [handle.pool as Pool, walker.flow.keep(slotOf(walker, handle, node), 'slot')]
  const header = (name: Header): Term => loadAt(walker, headerOf(pool, name), slot, name)
  return { ...(pool.elements as Column), start: header('start'), length: header('length'), about: handle, slot }
}

/** An array of zeros, or of holes. */
export function newRow(
  walker: Walker,
  place: Place,
  size: Term,
  isHoley: boolean,
  node: Node,
  like?: readonly Memory[],
): Aggregate {
  const known = (knownValue(size) ?? Infinity) as number
  if (known < place.shortest && place.className === 'Array' && !place.isGrowing) {
    place.shortest = known
    throw WALK_AGAIN
  }
  const [pool, length] = [poolOf(walker, place, node), walker.flow.keep(size, 'length')]
  const [slot, [offset]] = [newSlot(walker, pool, node), count(walker, pool, ELEMENTS, length, node)]
  for (const [name, { memory }] of pool.columns) storeAt(walker, memory, slot, name === 'start' ? offset : length)
  const handle = handleFor(walker, pool, slot, node)
  for (const memory of memoriesIn(pool.elements as Column))
    walker.flow.emit({ kind: 'create', memory, length, like, offset, handle, node: placeOf(walker, node) })
  if (isHoley && !place.isMarked) setField(walker, handle, UNFILLED, UNDEFINED, node)
  return handle
}

export function setRowLength(walker: Walker, { about, slot }: Row, length: Term): void {
  storeAt(walker, headerOf(about.pool as Pool, 'length'), slot, length)
}

/**
 * Makes an array longer. One that has no room left moves to the end of its pool, with at least twice the capacity. So all
 * places in which it has ever been have less than `GROWTH_FACTOR` times its greatest length together.
 */
export function growRow(walker: Walker, row: Row, wanted: Term, isAppend: boolean, node: Node): void {
  const [{ flow, settings }, { about: handle, slot }] = [walker, row]
  const [pool, length, place] = [handle.pool as Pool, flow.keep(wanted, 'length'), placeOf(walker, node)]
  const capacity = loadAt(walker, headerOf(pool, 'capacity'), slot, 'capacity')
  flow.branch(binary('>', length, capacity, node, settings), () => {
    const room = flow.keep(binary('max', length, binary('+', capacity, capacity, node, settings), node, settings))
    const [offset] = count(walker, pool, ELEMENTS, room, node)
    for (const memory of memoriesIn(row))
      flow.emit({
        kind: 'create',
        memory,
        from: memory,
        length: row.length,
        offset,
        fromOffset: row.start,
        node: place,
      })
    storeAt(walker, headerOf(pool, 'start'), slot, offset)
    storeAt(walker, headerOf(pool, 'capacity'), slot, room)
  })
  const offset = loadAt(walker, headerOf(pool, 'start'), slot, 'start')
  for (const memory of memoriesIn(row))
    flow.emit({ kind: 'create', memory, start: row.length, length, isAppend, offset, handle, node: place })
  setRowLength(walker, row, length)
}

export const GROWTH_FACTOR = 4
