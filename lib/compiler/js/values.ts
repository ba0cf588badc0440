// Variables, and the plain objects and arrays that they may hold.
//
// An object exists only here, as a variable for each of its fields, and a name for it is a reference as in JavaScript.
// A variable that is reassigned cannot be such a reference, so it has fields of its own, to which each assignment
// copies. A copy behaves like the original for as long as neither is changed, and a change to either is refused.

import { type Node, refusal } from '../parse-js'
import { within64Bits } from './checks'
import { isSteady, readOf } from './flow'
import { constant, knownValue, truth } from './terms'
import {
  type Aggregate,
  type Binding,
  baseTypeOf,
  isType,
  type Literal,
  type Term,
  type Value,
  type Variable,
} from './tree'
import type { Walker } from './walker'

export const UNDEFINED = { kind: 'literal', value: undefined } as const
export const isString = (value: Value): boolean =>
  value.kind === 'literal' && (value.isArgument === true || typeof value.value === 'string')
/** Whether it is `undefined` or `null`. */
export const isMissing = (value: Value): value is Literal => value.kind === 'literal' && !isString(value)
export const isUndefined = (value: Value): boolean => isMissing(value) && value.value === undefined

export function describe(value: Value): string {
  if (value.kind === 'literal') return isString(value) ? 'a string' : String(value.value)
  if (value.kind === 'aggregate') return value.isList ? 'an array' : 'an object'
  return { term: 'a number', memory: 'a typed array', closure: 'a function', builtin: 'a built-in' }[value.kind]
}

export function termOf(value: Value, node: Node): Term {
  if (value.kind === 'term') return value
  const isArray = value.kind === 'memory' || value.kind === 'aggregate'
  const advice = isArray
    ? 'take one of its elements or fields'
    : 'a device computes only with numbers, booleans and bigints'
  throw refusal(node, `this needs a number, but gets ${describe(value)}; ${advice}`)
}

export function truthOf(walker: Walker, value: Value, node: Node): Term {
  return value.kind === 'term'
    ? truth(within64Bits(walker, value, node))
    : constant(value.kind !== 'literal' || Boolean(value.value))
}

export function newVariable({ call }: Walker, name: string, node: Node, isReassigned: boolean): Variable {
  return { kind: 'variable', name, key: `${call.frame.path} ${node.start} ${name}`, isReassigned }
}

export function read({ flow }: Walker, binding: Binding, node: Node): Value {
  if (binding.kind !== 'variable') return binding
  const holding = flow.state?.get(binding) ?? baseTypeOf(binding) ?? 'unknown'
  if (holding !== 'unknown') return isType(holding) ? readOf(binding, holding) : holding
  if (binding.isBorrower) {
    throw refusal(
      node,
      `${binding.name} is still in use when the variable that it came from gets another value; do that in a later statement`,
    )
  }
  const what = binding.isNamed ? binding.name : 'this value'
  const reason = `${what} is not the same kind of thing on every way that leads here: only its number may differ at run time`
  const advice =
    'use a number such as -1 in place of undefined or null, and do the work on different arrays in the branches of an if'
  throw refusal(node, `${reason}; ${advice}`)
}

export const fieldName = (owner: string, key: string): string =>
  /^\d/.test(key) ? `${owner}[${key}]` : `${owner}.${key}`

/** Gives the user's name to a value that has none yet, for messages and for the generated source. */
export function offerName(binding: Binding, name: string): void {
  if (binding.kind === 'term' && binding.variable) offerName(binding.variable, name)
  if (!('name' in binding) || binding.kind === 'builtin' || binding.isNamed) return
  Object.assign(binding, { name, isNamed: true })
  if (binding.kind === 'variable' && binding.storage) offerName(binding.storage, name)
  if (binding.kind === 'memory') offerName(binding.length, `${name}.length`)
  if (binding.kind === 'memory' && binding.shape) offerName(binding.shape, `${name}.shape`)
  if (binding.kind === 'aggregate') for (const [key, field] of binding.fields) offerName(field, fieldName(name, key))
}

/** A reference to a value. One to storage has a variable, so that it cannot be read after the storage is overwritten. */
export function borrow({ flow }: Walker, value: Value, name = 'this object'): Binding {
  if (value.kind !== 'aggregate' || !value.isStorage) return value
  const variable: Variable = { kind: 'variable', name, isNamed: true, isBorrower: true }
  value.borrowers = [...(value.borrowers ?? []), variable]
  flow.state?.set(variable, value)
  return variable
}

/** What a name that is never reassigned stands for. */
export function bindingOf(walker: Walker, value: Value, name: string): Binding {
  if (value.kind === 'aggregate' && value.isStorage) return borrow(walker, value, name)
  offerName(value.kind === 'term' && value.variable?.isReassigned ? UNDEFINED : value, name)
  if (value.kind !== 'term' || knownValue(value) !== undefined) return value
  const { variable } = value
  if (variable?.type) {
    // A variable that has a name belongs to the states, so that a use outside of its time is refused.
    if (!walker.flow.state?.has(variable)) walker.flow.state?.set(variable, value.type)
    variable.type = undefined
  }
  if (variable && !variable.isReassigned && (variable.input || walker.flow.state?.has(variable))) return variable
  const own: Variable = { kind: 'variable', name, isNamed: true, isSteady: isSteady(value) }
  walker.flow.assign(own, value)
  return own
}

const emptyAggregate = (walker: Walker, isList: boolean): Aggregate => ({
  kind: 'aggregate',
  name: isList ? 'array' : 'object',
  isList,
  fields: new Map(),
  serial: ++walker.serial,
})

export function newAggregate(
  walker: Walker,
  isList: boolean,
  entries: Iterable<[string, Value]>,
  node: Node,
): Aggregate {
  const aggregate = emptyAggregate(walker, isList)
  for (const [key, value] of entries) {
    const field = value.kind === 'term' ? newVariable(walker, fieldName(aggregate.name, key), node, true) : value
    if (field.kind === 'variable') walker.flow.assign(field, value as Term)
    aggregate.fields.set(key, field)
  }
  return aggregate
}

export const listOf = (walker: Walker, items: readonly Value[], node: Node): Aggregate =>
  newAggregate(
    walker,
    true,
    items.map((item, index) => [String(index), item]),
    node,
  )

function refuseChange({ name, changedAt, isCopied }: Aggregate): void {
  if (!changedAt || !isCopied) return
  const reason = `${name} cannot be changed in place, because it is copied: by a variable that is reassigned, by a condition, or by an index that is not constant`
  throw refusal(changedAt, `${reason}; make a new one, as in { ...old, x: 1 }, or keep its numbers in a typed array`)
}

export function noteChange(aggregate: Aggregate, node: Node): void {
  if (aggregate.serial === 0) {
    throw refusal(
      node,
      `${aggregate.name} comes from outside the function, and cannot be changed; write results to a typed array`,
    )
  }
  aggregate.changedAt = node
  refuseChange(aggregate)
}

export function noteCopy(aggregate: Aggregate): void {
  aggregate.isCopied = true
  refuseChange(aggregate)
}

export const haveSameFields = (a: Aggregate, b: Aggregate): boolean =>
  a.isList === b.isList && a.fields.size === b.fields.size && [...a.fields.keys()].every((key) => b.fields.has(key))

/** Whether a new object may still be reached in another way than through its copy: by a closure, or from two fields. */
function isShared(walker: Walker, source: Aggregate, node: Node, since: number, seen = new Set<Aggregate>()): boolean {
  if (seen.has(source) || (source.isNamed === true && walker.closureSerial > since && source.serial > since))
    return true
  seen.add(source)
  const fields = [...source.fields.values()].map((field) => read(walker, field, node))
  return fields.some((field) => field.kind === 'aggregate' && isShared(walker, field, node, since, seen))
}

/** Copies into `storage` if that fits, or else into a new one. A source that is newer than `since` is not used again. */
function copy(walker: Walker, source: Aggregate, storage: Aggregate | undefined, node: Node, since: number): Aggregate {
  const fits = storage !== undefined && haveSameFields(storage, source)
  const target = fits
    ? storage
    : Object.assign(emptyAggregate(walker, source.isList), { name: source.name, isStorage: true })
  if (source.serial <= since || source.isCopied) [source, target].forEach(noteCopy)
  for (const borrower of target.borrowers ?? [])
    if (walker.flow.state?.has(borrower)) walker.flow.state.set(borrower, 'unknown')
  for (const [key, field] of source.fields) {
    if (!fits) target.fields.set(key, newVariable(walker, fieldName(source.name, key), node, true))
    write(walker, target.fields.get(key) as Variable, read(walker, field, node), node, since)
  }
  return target
}

/** Assigns to a variable. `since` is the serial number from before the value was evaluated. */
export function write(walker: Walker, variable: Variable, value: Value, node: Node, since = Infinity): void {
  if (value.kind === 'term') {
    walker.flow.assign(variable, value)
    return
  }
  const needsCopy = value.kind === 'aggregate' && variable.isReassigned
  if (needsCopy)
    variable.storage = copy(
      walker,
      value,
      variable.storage,
      node,
      isShared(walker, value, node, since) ? Infinity : since,
    )
  const held = needsCopy ? (variable.storage as Aggregate) : value
  if (variable.isNamed) offerName(held, variable.name)
  walker.flow.state?.set(variable, held)
}

/** Says that no assignment will overwrite this storage any more. */
export function settle(walker: Walker, value: Value, node: Node): Value {
  if (value.kind !== 'aggregate' || !value.isStorage) return value
  value.isStorage = false
  for (const field of value.fields.values()) settle(walker, read(walker, field, node), node)
  return value
}

/** A value that stays as it is when the variable that it was read from is reassigned. */
export function detached(walker: Walker, value: Value, node: Node): Value {
  if (value.kind !== 'aggregate' || !value.isStorage) return value
  return settle(walker, copy(walker, value, undefined, node, Infinity), node)
}
