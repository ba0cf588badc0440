// Reads and writes `object.key` and `array[index]`.

import { type Node, refusal } from '../parse-js'
import { checkOf } from './checks'
import { builtinNamed } from './library'
import { accessOf, indexOf, load, storable, tableOf } from './memory'
import { binary, constant, knownValue, select } from './terms'
import type { Aggregate, Term, Value, Variable } from './tree'
import type { Constant } from './types'
import { describe, haveSameFields, newAggregate, noteChange, noteCopy, read, termOf, UNDEFINED } from './values'
import type { Walker } from './walker'

/** A plain array that is indexed at run time costs a comparison for each element, so a longer one is refused. */
const MOST_SELECTED = 64

export const keyNamed = (name: string): Value => ({ kind: 'literal', value: name })

/** The key as a string, if it is known now. */
export function knownKey(key: Value): string | undefined {
  if (key.kind === 'literal') return String(key.value)
  return key.kind === 'term' ? knownValue(key)?.toString() : undefined
}

export const itemsOf = (walker: Walker, list: Aggregate, node: Node): Value[] =>
  [...list.fields.values()].map((field) => read(walker, field, node))

/** Checks an index into a plain array, and gives it in a form that can be used for each element. */
function listIndex(walker: Walker, list: Aggregate, key: Value, node: Node): Term {
  if (!list.isList)
    throw refusal(node, `${list.name} is an object, and takes no index; write ${list.name}.name for one of its fields`)
  if (list.fields.size === 0)
    throw refusal(node, `${list.name} is empty, and cannot grow; use new Float32Array(length)`)
  const [index, length] = [walker.flow.keep(indexOf(key, list, node), 'index'), constant(list.fields.size)]
  const check = checkOf(walker, list, index, length, node)
  if (check) walker.flow.emit({ kind: 'check', index, length, check })
  return index
}

function refuseLong(list: Aggregate, node: Node): void {
  if (list.fields.size <= MOST_SELECTED) return
  throw refusal(
    node,
    `a plain array of more than ${MOST_SELECTED} variables cannot be indexed at run time; use a typed array`,
  )
}

/** The one of `items` at `index`. Of objects, that is a new object with each field chosen in this way. */
function choose(walker: Walker, list: Aggregate, items: Value[], index: Term, node: Node): Value {
  const first = items[0] as Value
  if (items.every((item) => item.kind === 'term')) {
    const data = items.map(knownValue)
    const key = data.map((it) => (Object.is(it, -0) ? '-0' : `${typeof it}${it}`)).join()
    const table = data.includes(undefined) ? undefined : tableOf(walker, key, list.name, data as Constant[])
    if (table) return load(walker, accessOf(walker, table, index, node))
    refuseLong(list, node)
    const isAt = (position: number): Term => binary('==', index, constant(position), node, walker.settings)
    return items.reduceRight((rest, item, position) => select(isAt(position), item, rest, node))
  }
  const keys = first.kind === 'aggregate' ? [...first.fields.keys()] : []
  const isAlike = (item: Value): item is Aggregate =>
    item.kind === 'aggregate' && first.kind === 'aggregate' && haveSameFields(item, first)
  if (items.every((item) => item === first)) return first
  if (!items.every(isAlike)) {
    const reason = `the items of ${list.name} can only be chosen at run time if all are numbers, or all have the same fields`
    throw refusal(node, `${reason}; write an if or a switch instead`)
  }
  const fieldsAt = (key: string): Value[] => items.map((item) => read(walker, item.fields.get(key) as Variable, node))
  const entries = keys.map((key): [string, Value] => [key, choose(walker, list, fieldsAt(key), index, node)])
  const chosen = newAggregate(walker, (first as Aggregate).isList, entries, node)
  ;[chosen, ...items].forEach(noteCopy)
  return chosen
}

function readField(walker: Walker, object: Aggregate, key: Value, node: Node): Value {
  const name = knownKey(key)
  if (name === undefined)
    return choose(walker, object, itemsOf(walker, object, node), listIndex(walker, object, key, node), node)
  const field = object.fields.get(name)
  if (field) return read(walker, field, node)
  if (object.isList && name === 'length') return constant(object.fields.size)
  if (object.isList && key.kind === 'term')
    return choose(walker, object, itemsOf(walker, object, node), listIndex(walker, object, key, node), node)
  if (!(name in (object.isList ? [] : {}))) return UNDEFINED
  throw refusal(node, `${name} is not available on a device; write a loop over the elements instead`)
}

export function readMember(walker: Walker, object: Value, key: Value, node: Node): Value {
  const name = key.kind === 'literal' ? String(key.value) : undefined
  if (object.kind === 'aggregate') return readField(walker, object, key, node)
  if (object.kind === 'builtin' && name) return builtinNamed(`${object.name}.${name}`, node)
  if (object.kind !== 'memory')
    throw refusal(node, `this is ${describe(object)}, which has no fields or elements on a device`)
  if (name === undefined) return load(walker, accessOf(walker, object, indexOf(key, object, node), node))
  if (name === 'length') return read(walker, object.length, node)
  if (name === 'fill' && object.space === 'private') return { kind: 'builtin', name, receiver: object }
  if (name === 'shape') return object.shape ?? refuseShape(object.name, node)
  throw refusal(
    node,
    `a typed array has only its elements and its length on a device, and no ${name}; write a loop instead`,
  )
}

function refuseShape(name: string, node: Node): never {
  throw refusal(node, `${name} has no shape, because it is no DeviceArray; pass its sizes as arguments`)
}

export function writeMember(walker: Walker, object: Value, key: Value, value: Value, node: Node): void {
  const { flow, settings } = walker
  if (object.kind === 'memory') {
    const stored = storable(object, termOf(value, node), node)
    flow.emit({
      kind: 'store',
      access: accessOf(walker, object, indexOf(key, object, node), node),
      value: stored,
    })
    return
  }
  if (object.kind !== 'aggregate')
    throw refusal(node, `this is ${describe(object)}, whose fields cannot be assigned on a device`)
  noteChange(object, node)
  const name = knownKey(key)
  const fields = name === undefined ? [...object.fields.values()] : [object.fields.get(name)]
  if (fields.includes(undefined)) {
    throw refusal(node, `${object.name} has no ${name}, and cannot grow; give it all of its fields where it is made`)
  }
  if (
    value.kind !== 'term' ||
    !fields.every((field) => field?.kind === 'variable' && read(walker, field, node).kind === 'term')
  ) {
    throw refusal(
      node,
      `only a number in ${object.name} can be replaced, and only by a number; assign its numbers one by one`,
    )
  }
  if (name !== undefined) {
    flow.assign(fields[0] as Variable, value)
    return
  }
  refuseLong(object, node)
  const [kept, index] = [flow.keep(value), listIndex(walker, object, key, node)]
  for (const [position, field] of (fields as Variable[]).entries()) {
    const old = termOf(read(walker, field, node), node)
    flow.assign(field, select(binary('==', index, constant(position), node, settings), kept, old, node))
  }
}
