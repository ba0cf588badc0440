// Objects and plain arrays. One exists only here, as a variable for each of its fields, and a name for it is a reference
// as in JavaScript. Which fields it has at one place is part of the state there.

import { type Node, refusal } from '../../parse-js'
import { ABSENT, casesOf, UNDEFINED, valueOfCases } from '../choices'
import { decideThat } from '../places'
import type { Accessor, Aggregate, Binding, Memory, State, Value, Variable } from '../tree'
import { constantOf, type Type, typeOfConstant } from '../types'
import { fieldName, newVariable, read, write } from '../values'
import type { Walker } from '../walker'
import { outside } from './scratch'

/** A plain array is made of variables up to this length. */
export const MAX_LIST = 1024

export const isList = (value: Value): value is Aggregate & { form: 'list' } =>
  value.kind === 'aggregate' && value.form === 'list'

/** An aggregate that is in no state yet. */
export function emptyAggregate(
  { flow }: Walker,
  form: Aggregate['form'],
  prototype?: Aggregate['prototype'],
): Aggregate {
  const presence: Variable = { kind: 'variable', name: 'presence', isMarker: true }
  const name = form === 'object' ? 'object' : 'array'
  return { kind: 'aggregate', name, form, fields: new Map(), serial: ++flow.serial, presence, prototype }
}

export function newAggregate(
  walker: Walker,
  form: Aggregate['form'],
  entries: Iterable<[string, Value]>,
  node: Node,
  prototype?: Aggregate['prototype'],
): Aggregate {
  const aggregate = emptyAggregate(walker, form, prototype)
  setLength(walker, aggregate, 0)
  for (const [key, value] of entries) write(walker, fieldOf(walker, aggregate, key, node), value)
  return aggregate
}

export function listOf(walker: Walker, items: readonly Value[], node: Node): Aggregate {
  const entries = items.map((item, index): [string, Value] => [String(index), item])
  const list = newAggregate(walker, 'list', entries, node)
  setLength(walker, list, items.length)
  return list
}

/** An object or a list that cannot be changed, and that exists everywhere. */
export function fixedAggregate(
  name: string,
  form: Aggregate['form'],
  entries: Iterable<[string, Binding | Accessor]>,
): Aggregate {
  return { kind: 'aggregate', name, form, fields: new Map(entries), serial: 0 }
}

export function setLength({ flow }: Walker, { presence }: Aggregate, length: number): void {
  flow.state?.set(presence as Variable, typeOfConstant(length))
}

/** A list's length in a state, unless that differs between the ways that lead there. */
export function lengthIn(state: State | undefined, { presence, fields }: Aggregate): number | undefined {
  if (!presence) return fields.size
  const holding = state?.get(presence)
  return holding && (constantOf(holding as Type) as number | undefined)
}

export function lengthOf(walker: Walker, list: Aggregate, node: Node): number {
  noteUse(walker, list, node)
  const length = lengthIn(walker.flow.state, list)
  if (length !== undefined) return length
  decideThat(list.madeAt, 'isGrowing')
  throw refusal(node, `${list.name} cannot grow or shrink by what happens at run time; do that to a copy, from slice()`)
}

/** The keys of an object's own fields in a state. */
export function keysIn(state: State | undefined, { fields }: Aggregate): string[] {
  const isThere = (field: Binding | Accessor): boolean =>
    field.kind !== 'variable' || !field.owner || (state?.get(field) ?? ABSENT) !== ABSENT
  return [...fields].flatMap(([key, field]) => (isThere(field) ? key : []))
}

/** The variable of a field of an object that the function has made. */
export function fieldOf(walker: Walker, owner: Aggregate, key: string, node: Node): Variable {
  const known = owner.fields.get(key)
  if (known?.kind === 'variable') return known
  if (known)
    throw refusal(
      node,
      `${fieldName(owner.name, key)} is a method or an accessor, and cannot be replaced; use another name`,
    )
  const field: Variable = {
    ...newVariable(walker, fieldName(owner.name, key), node, true),
    owner,
    isNamed: owner.isNamed,
  }
  owner.fields.set(key, field)
  return field
}

function noteUse({ flow, copies }: Walker, aggregate: Aggregate, node: Node): void {
  if (aggregate.presence && flow.state && !flow.state.has(aggregate.presence))
    throw refusal(node, `${aggregate.name} is not made on every way that leads here; declare it earlier`)
  copies.noteUse(aggregate)
}

/** One of an object's own fields, which may be `ABSENT` in some cases or in all. */
export function ownField(walker: Walker, owner: Aggregate, key: string, node: Node): Value | Accessor {
  const { state } = walker.flow
  noteUse(walker, owner, node)
  const changed = owner.changes?.get(key)
  const isChanged = changed !== undefined && state?.has(changed) === true
  if (owner.changes) walker.scratchUses.push({ owner, key, kind: isChanged ? 'read' : 'early read', node })
  const field = isChanged ? changed : owner.fields.get(key)
  if (!field || (field.kind === 'variable' && field.owner && !state?.has(field))) return ABSENT
  if (owner.isComputed?.(key)) walker.scratchUses.push({ owner, key, kind: 'computed read', node })
  if (!isChanged && owner.varies?.(key))
    throw refusal(
      node,
      `${fieldName(owner.name, key)} gives another value each time it is read, but a kernel gets a copy; pass its value, or compute it in the kernel`,
    )
  return field.kind === 'accessor' ? field : read(walker, field, node)
}

/** A missing property reads as `undefined`, which would be wrong for one that only the copy lacks. */
export function refuseIfHidden(owner: Aggregate | Memory, name: string, node: Node): void {
  if (!owner.hides?.(name)) return
  const seen = owner.kind === 'aggregate' && owner.form === 'object' ? 'enumerable properties' : 'elements and length'
  throw refusal(node, `a kernel sees only the ${seen} of ${owner.name}, and not its ${name}; pass that as an argument`)
}

export const isArguments = (value: Value): boolean => value.kind === 'aggregate' && value.isArguments === true

/** Whether it is more than its fields and its prototype, so that a copy of those could not stand for it. */
export function isPeculiar({ fields, hides, varies, isComputed, isCustomized, isArguments }: Aggregate): boolean {
  if (hides || isCustomized || isArguments) return true
  return varies !== undefined && [...fields.keys()].some((key) => isComputed?.(key) || varies(key))
}

/** An item of a list. A hole reads as `undefined`. */
export function itemOf(walker: Walker, list: Aggregate, index: number, node: Node): Value {
  const item = ownField(walker, list, String(index), node) as Value
  if (!casesOf(item).some(({ value }) => value === ABSENT)) return item
  return valueOfCases(casesOf(item).map((it) => (it.value === ABSENT ? { ...it, value: UNDEFINED } : it))) as Value
}

export const itemsOf = (walker: Walker, list: Aggregate, node: Node): Value[] =>
  Array.from({ length: lengthOf(walker, list, node) }, (_, index) => itemOf(walker, list, index, node))

/** The same with `ABSENT` for each hole. */
export const itemsAndHolesOf = (walker: Walker, list: Aggregate, node: Node): Value[] =>
  Array.from(
    { length: lengthOf(walker, list, node) },
    (_, index) => ownField(walker, list, String(index), node) as Value,
  )

export const hasHoles = (walker: Walker, list: Aggregate, node: Node): boolean =>
  itemsAndHolesOf(walker, list, node).some((item) => casesOf(item).some(({ value }) => value === ABSENT))

/** Refuses a change to an object from outside, unless that is a helper's scratch and keeps its length. */
export function noteChange(walker: Walker, owner: Aggregate, node: Node, isResized = false): void {
  if (!owner.presence && (!owner.changes || isResized)) throw outside(owner.name, node)
  noteUse(walker, owner, node)
  walker.copies.noteChange(owner)
}

export function setField(walker: Walker, owner: Aggregate, key: string, value: Value, node: Node): void {
  noteChange(walker, owner, node)
  const { changes } = owner
  if (!changes) {
    write(walker, fieldOf(walker, owner, key, node), value)
    return
  }
  if (!changes.has(key))
    changes.set(key, {
      kind: 'variable',
      name: fieldName(owner.name, key),
      isNamed: true,
      isReassigned: true,
      isScratch: true,
    })
  walker.scratchUses.push({ owner, key, kind: 'write', node })
  write(walker, changes.get(key) as Variable, value)
}
