// Reads and writes the items of a plain array that is a list of variables.

import { type Node, refusal } from '../../parse-js'
import { suggestsGrowth } from '../arrays/growth'
import { MAX_SELECTED } from '../arrays/making'
import { accessOf, indexOf, load, tableOf, wholeOf } from '../arrays/memory'
import { checkOf } from '../checks'
import { casesOf, casesWhen, UNDEFINED, valueOfCases } from '../choices'
import { decideThat } from '../places'
import { handleFor, isHandle, slotOf } from '../pools/pool'
import { binary, constant, knownValue, not } from '../terms'
import type { Accessor, Aggregate, Case, Term, Value } from '../tree'
import type { Constant, Whole } from '../types'
import { kept, read } from '../values'
import type { Walker } from '../walker'
import {
  isPeculiar,
  itemOf,
  itemsOf,
  keysIn,
  lengthIn,
  lengthOf,
  MAX_LIST,
  newAggregate,
  noteChange,
  ownField,
  setField,
  setLength,
} from './aggregates'

/** Objects within the items are copied so deep, and referred to beyond. */
const MAX_COPIED_DEPTH = 4

/** Checks an index, and gives it in a form that can be used for each item. */
function checkedIndex(walker: Walker, list: Aggregate, key: Value, node: Node): Term {
  const [index, length] = [walker.flow.keep(indexOf(key, list, node), 'index'), constant(lengthOf(walker, list, node))]
  const check = checkOf(walker, list, index, length, node)
  if (check) walker.flow.emit({ kind: 'check', index, length, check })
  if (knownValue(index) === undefined) walker.costlyIndexCount++
  return index
}

/** A list that is indexed at run time costs a comparison for each item. */
function refuseLong(list: Aggregate, node: Node): never {
  decideThat(list.madeAt, 'isGrowing')
  throw refusal(
    node,
    `a plain array of more than ${MAX_SELECTED} variables cannot be indexed at run time; use a typed array`,
  )
}

function joined(cases: readonly Case[], list: Aggregate, node: Node): Value {
  const value = valueOfCases(cases)
  if (value) return value
  throw refusal(
    node,
    `${list.name} has both numbers and bigints, so its index must be a constant; convert one kind to the other`,
  )
}

/** Whether the items are objects that differ only in the values of their fields. */
function areAlike(walker: Walker, items: Value[], node: Node): items is Aggregate[] {
  const { state } = walker.flow
  const [first] = items
  const prototypeOf = ({ prototype }: Aggregate): unknown => prototype && read(walker, prototype, node)
  const shapeOf = (item: Aggregate): string =>
    JSON.stringify([item.form, item.form === 'list' && lengthIn(state, item), keysIn(state, item).sort()])
  const isCopyable = (item: Value): item is Aggregate =>
    item.kind === 'aggregate' &&
    !item.pool &&
    !isPeculiar(item) &&
    (item.form === 'object' || (item.form === 'list' && lengthIn(state, item) !== undefined)) &&
    !item.changes?.size &&
    ![...item.fields.values()].some(({ kind }) => kind === 'accessor')
  if (!first || !isCopyable(first) || first.fields.size > MAX_SELECTED) return false
  const shape = shapeOf(first)
  return items.every((item) => isCopyable(item) && shapeOf(item) === shape && prototypeOf(item) === prototypeOf(first))
}

/** The one of `items` at `index`. Of objects that are alike, that is a copy with each field chosen in this way. */
function chosen(walker: Walker, list: Aggregate, items: Value[], index: Term, node: Node, depth = 0): Value {
  const { site, settings, flow } = walker
  const first = items[0] as Value
  if (items.every((item) => item === first)) return first
  if (isHandle(first) && items.every((item) => isHandle(item) && item.pool === first.pool)) {
    const slots = items.map((item) => slotOf(walker, item as Aggregate, node))
    return handleFor(walker, first.pool, chosen(walker, list, slots, index, node) as Term, node)
  }
  const data = items.map((item) => (item.kind === 'term' ? knownValue(item) : undefined))
  const key = data.map((it) => (Object.is(it, -0) ? '-0' : `${typeof it}${it}`)).join()
  const table = data.includes(undefined) ? undefined : tableOf(walker, key, list.name, data as Constant[])
  if (table) return load(walker, accessOf(walker, wholeOf(walker, table, node), index, node))
  if (depth < MAX_COPIED_DEPTH && !walker.decisions.exact.has(site) && areAlike(walker, items, node)) {
    const model = first as Aggregate
    const fieldsAt = (name: string): Value[] => items.map((item) => ownField(walker, item, name, node) as Value)
    const entries = keysIn(flow.state, model).map((name): [string, Value] => [
      name,
      chosen(walker, list, fieldsAt(name), index, node, depth + 1),
    ])
    const copy = newAggregate(walker, model.form, entries, node, model.prototype)
    copy.madeAt = model.madeAt
    if (model.form === 'list') setLength(walker, copy, lengthOf(walker, model, node))
    for (const item of items) walker.copies.noteCopy(site, copy, item, copy, true)
    return copy
  }
  const isAt = (position: number): Term => binary('==', index, constant(position), node, settings)
  const value = joined(
    items.flatMap((item, position) => casesWhen(isAt(position), item)),
    list,
    node,
  )
  if (items.length > MAX_SELECTED && (value.kind === 'term' || value.kind === 'choice')) refuseLong(list, node)
  return value
}

function knownIndex(key: Value): number | undefined {
  const known = key.kind === 'term' ? knownValue(key) : undefined
  return typeof known === 'number' && Number.isInteger(known) && known >= 0 ? known : undefined
}

export function readItem(walker: Walker, list: Aggregate, key: Value, node: Node): Value {
  const [known, length] = [knownIndex(key), lengthOf(walker, list, node)]
  if (known !== undefined && known < length) return itemOf(walker, list, known, node)
  // Asking for one that was not given is how compilers write a parameter's default.
  if (known !== undefined && list.isArguments) return UNDEFINED
  if (length === 0 && !walker.call.userCall) decideThat(list.madeAt, 'isFilledOnDemand')
  const index = checkedIndex(walker, list, key, node)
  if (length === 0) return constant(0)
  // A constant that is out of range fails its check, and then any item will do.
  if (knownValue(index) !== undefined) return itemOf(walker, list, 0, node)
  const items = itemsOf(walker, list, node)
  const { type } = index
  const isPossible = (position: number): boolean =>
    type.kind !== 'whole' || (position >= type.least && position <= type.most)
  return items.some((_, position) => isPossible(position))
    ? chosen(walker, list, items, index, node)
    : (items[0] as Value)
}

/**
 * An item that has a list like the one that it is put into is a node of a tree, such as a trie. In variables, each level
 * would multiply the nodes that a name may refer to.
 */
function poolIfNode(walker: Walker, list: Aggregate, item: Value, node: Node): void {
  const isSuchList = (it: Value | Accessor): boolean => it.kind === 'aggregate' && it.madeAt === list.madeAt
  for (const { value } of list.madeAt ? casesOf(item) : []) {
    if (value.kind !== 'aggregate' || !value.presence) continue
    const fields = keysIn(walker.flow.state, value).map((key) => ownField(walker, value, key, node))
    if ([value, ...fields].some(isSuchList)) decideThat(value.madeAt, 'isPooled')
  }
}

export function writeItem(walker: Walker, list: Aggregate, key: Value, given: Value, node: Node): void {
  const [known, length] = [knownIndex(key), lengthOf(walker, list, node)]
  if (known !== undefined && known < MAX_LIST) {
    noteChange(walker, list, node, known >= length)
    setField(walker, list, String(known), given, node)
    if (known >= length) setLength(walker, list, known + 1)
    return
  }
  noteChange(walker, list, node)
  if (length > MAX_SELECTED) refuseLong(list, node)
  poolIfNode(walker, list, given, node)
  if (!walker.call.userCall && suggestsGrowth(indexOf(key, list, node).type as Whole, length))
    decideThat(list.madeAt, 'isGrowing')
  const [value, index] = [kept(walker, given), checkedIndex(walker, list, key, node)]
  for (let position = 0; position < length; position++) {
    const isHere = binary('==', index, constant(position), node, walker.settings)
    if (knownValue(isHere) === false) continue
    const old = ownField(walker, list, String(position), node) as Value
    setField(
      walker,
      list,
      String(position),
      joined([...casesWhen(isHere, value), ...casesWhen(not(isHere), old)], list, node),
      node,
    )
  }
}
