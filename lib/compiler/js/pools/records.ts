// The objects in a pool, which has a column for each of their fields. Anything that uses the fields of an object that may be
// one of these goes through this file.

import { type Node, refusal } from '../../parse-js'
import { readElement, type Stored, writeElement } from '../arrays/stored'
import { ABSENT, casesOf, UNDEFINED } from '../choices'
import { WALK_AGAIN } from '../decisions'
import { keysIn, noteChange, ownField, setField } from '../objects/aggregates'
import { decideThat, Place } from '../places'
import type { Accessor, Aggregate, Column, Pool, Value } from '../tree'
import { makingPlace, read } from '../values'
import type { Walker } from '../walker'
import { ENDLESS, newSlot, poolOf, slotOf } from './pool'

function columnOf({ columns }: Pool, key: string): Stored {
  const column = columns.get(key) as Column
  return { ...column, length: ENDLESS, about: column.memory }
}

/** Walks again if the objects of a pool have not had all of these fields. */
function requireFields({ fields }: Place, keys: readonly string[]): void {
  const added = keys.filter((key) => !fields.has(key))
  for (const key of added) fields.set(key, new Place('Array'))
  if (added.length > 0) throw WALK_AGAIN
}

export const ownKeys = ({ flow }: Walker, object: Aggregate): string[] =>
  object.pool ? [...object.pool.columns.keys()] : keysIn(flow.state, object)

/** One of an object's own fields, which may be `ABSENT` in some cases or in all. */
export function ownProperty(walker: Walker, object: Aggregate, key: string, node: Node): Value | Accessor {
  const { pool } = object
  if (!pool) return ownField(walker, object, key, node)
  const field = pool.place.fields.get(key)
  if (!field) return ABSENT
  return readElement(
    walker,
    columnOf(pool, key),
    slotOf(walker, object, node),
    node,
    field.hasHoles ? ABSENT : UNDEFINED,
  )
}

export function setProperty(walker: Walker, object: Aggregate, key: string, value: Value, node: Node): void {
  const { pool } = object
  if (!pool) {
    setField(walker, object, key, value, node)
    return
  }
  requireFields(pool.place, [key])
  if (casesOf(value).some((it) => it.value === ABSENT)) decideThat(pool.place.fields.get(key), 'hasHoles')
  writeElement(walker, columnOf(pool, key), slotOf(walker, object, node), value, node)
}

/** Notes where an object has just been made, and turns it into a handle if the objects from there are pooled. */
export function finishObject(walker: Walker, object: Aggregate, node: Node): Aggregate {
  const place = makingPlace(walker, node, 'Object')
  object.madeAt = place
  if (!place.isPooled) return object
  const values = new Map(ownKeys(walker, object).map((key) => [key, ownField(walker, object, key, node)]))
  if ([...values.values()].some(({ kind }) => kind === 'accessor'))
    throw refusal(node, 'this object is kept in memory, and so cannot have a getter or a setter; put those in a class')
  requireFields(place, [...values.keys()])
  const prototype = object.prototype && (read(walker, object.prototype, node) as Aggregate)
  if (prototype) decideThat(place, 'hasClass')
  const pool = poolOf(walker, place, node)
  pool.prototype ??= prototype
  if (place.hasClass && (!prototype || prototype !== pool.prototype))
    throw refusal(
      node,
      'objects that are kept together in memory must be of one class that is declared outside any loop; use an array for each class',
    )
  // The constructor may have given the object other names, so it becomes a handle where it is.
  noteChange(walker, object, node)
  object.fields.clear()
  setField(walker, object, 'slot', newSlot(walker, pool, node), node)
  object.pool = pool
  for (const key of pool.columns.keys()) setProperty(walker, object, key, (values.get(key) ?? ABSENT) as Value, node)
  return object
}
