// Arrays and objects that memory refers to, such as the rows that a loop adds to a table, or the nodes of a tree.
//
// Everything else that a function makes has variables or memory of its own, which the next turn of a loop uses again.
// These cannot. So all that are made at one place share a pool, and each takes the next slot there. Memory refers to one
// by the number of its slot, and the walk by a handle, which is an aggregate that has only that number. No slot is ever
// given back, so bounds/measurer.ts makes room for one in every turn of the loops around the place.
//
// Slot 0 is an empty array, or an object of zeros. It is what a work-item goes on with after a failed check.

import { INT } from '../../element-types'
import type { Node } from '../../parse-js'
import { type Kind, marksKind, plainKind, TYPED_ARRAYS, typedKind } from '../arrays/kinds'
import { load, MAX_GROWN, POSITION } from '../arrays/memory'
import { ABSENT } from '../choices'
import { newAggregate, ownField } from '../objects/aggregates'
import { decideThat, type Place } from '../places'
import { binary, constant, make, truncated } from '../terms'
import type { Aggregate, Column, Memory, Pool, Term, Value } from '../tree'
import { placeOf } from '../values'
import type { Walker } from '../walker'

/** The positions in a pool's `counts`. */
export const [SLOTS, ELEMENTS] = [0, 1]

/** The field of a handle whose array has nothing but holes so far. If it is filled at once, its pool needs no marks. */
export const UNFILLED = 'unfilled'

/** A length that no position in a pool reaches, so that none is checked against it. */
export const ENDLESS = constant(MAX_GROWN + 1)

export const memoriesIn = ({ memory, filled }: Column): Memory[] => (filled ? [filled, memory] : [memory])

function newPool(walker: Walker, place: Place, node: Node): Pool {
  const memoryOf = (name: string, kind: Kind, length: number): Memory => {
    const memory: Memory = { kind: 'memory', name, isNamed: true, isCarried: true, ...kind, length: constant(length) }
    walker.prologue.push({ kind: 'create', memory, length: constant(length), node })
    return memory
  }
  const columnOf = (name: string, kind: Kind, isGrowing: boolean): Column => ({
    memory: memoryOf(name, { ...kind, isGrowing }, 1),
    filled: kind.madeAt?.isMarked ? memoryOf(`${name} marks`, { ...marksKind(walker), isGrowing }, 1) : undefined,
  })
  const positions = { ...typedKind(walker, INT), type: POSITION }
  const counts = memoryOf('pool counts', positions, 2)
  if (place.className === 'Object') {
    const fieldColumn = ([key, field]: [string, Place]): [string, Column] => [
      key,
      columnOf(`the field ${key.replace(/^\0\d+/, '')}`, plainKind(walker, field), true),
    ]
    return { place, counts, columns: new Map([...place.fields].map(fieldColumn)) }
  }
  const element = TYPED_ARRAYS.get(place.className)
  const kind = element ? { ...typedKind(walker, element), madeAt: place } : plainKind(walker, place)
  const names = ['start', 'length', ...(place.isGrowing ? ['capacity'] : [])]
  const columns = new Map(names.map((name) => [name, columnOf(`row ${name}`, positions, true)]))
  return { place, counts, columns, elements: columnOf('a row', kind, place.isGrowing) }
}

export function poolOf(walker: Walker, place: Place, node: Node): Pool {
  const known = walker.pools.get(place)
  if (known) return known
  const pool = newPool(walker, place, placeOf(walker, node))
  for (const column of [...pool.columns.values(), ...(pool.elements ? [pool.elements] : [])])
    for (const memory of memoriesIn(column)) memory.pool = pool
  walker.pools.set(place, pool)
  return pool
}

export function handleFor(walker: Walker, pool: Pool, slot: Term, node: Node): Aggregate {
  const { className } = pool.place
  const form = className === 'Object' ? 'object' : className === 'Array' ? 'numbers' : 'view'
  return Object.assign(newAggregate(walker, form, [['slot', slot]], node, pool.prototype), { pool })
}

export function slotOf(walker: Walker, handle: Aggregate, node: Node): Term {
  if (ownField(walker, handle, UNFILLED, node) !== ABSENT) decideThat(handle.pool?.place, 'isMarked')
  return ownField(walker, handle, 'slot', node) as Term
}

export const isHandle = (value: Value): value is Aggregate & { pool: Pool } =>
  value.kind === 'aggregate' && value.pool !== undefined

export const loadAt = (walker: Walker, memory: Memory, index: Term, name: string): Term =>
  walker.flow.keep(load(walker, { memory, index, length: ENDLESS }), name)

export function storeAt({ flow }: Walker, memory: Memory, index: Term, value: Term): void {
  flow.emit({ kind: 'store', access: { memory, index, length: ENDLESS }, value: truncated(value) })
}

/** Adds to one of a pool's counts, and gives it as it was before and as it is then. */
export function count(walker: Walker, pool: Pool, which: number, added: Term, node: Node): [Term, Term] {
  const before = loadAt(walker, pool.counts, constant(which), 'taken')
  // The room for a pool is checked before the launch, so its counts stay within this type.
  const after = walker.flow.keep(make('same', POSITION, binary('+', before, added, node, walker.settings)), 'taken')
  storeAt(walker, pool.counts, constant(which), after)
  return [before, after]
}

/** Takes the next slot, whose value in each column is yet to be written. */
export function newSlot(walker: Walker, pool: Pool, node: Node): Term {
  const [, slot] = count(walker, pool, SLOTS, constant(1), node)
  const length = binary('+', slot, constant(1), node, walker.settings)
  for (const memory of [...pool.columns.values()].flatMap(memoriesIn))
    walker.flow.emit({ kind: 'create', memory, start: slot, length, isAppend: true, node: placeOf(walker, node) })
  return slot
}
