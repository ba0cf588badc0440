// Variables, and the values that they may hold.

import { type Node, refusal } from '../parse-js'
import { within64Bits } from './checks'
import { casesOf, partsOf, selected, tagged, testOf, valueIn, withTerms } from './choices'
import { WALK_AGAIN } from './decisions'
import { doubt } from './doubts'
import { isSteady } from './flow'
import type { Place } from './places'
import { constant, isLasting, knownValue, plus, truth } from './terms'
import type { Accessor, Binding, Term, Value, Variable } from './tree'
import type { Walker } from './walker'

export const isString = (value: Value): boolean =>
  value.kind === 'literal' && (value.isArgument === true || typeof value.value === 'string')
/** Whether it is `undefined` or `null`. */
export const isMissing = (value: Value): boolean => value.kind === 'literal' && !isString(value)
export const isUndefined = (value: Value): boolean =>
  value.kind === 'literal' && !isString(value) && value.value === undefined

const KINDS = {
  term: 'a number',
  memory: 'a typed array',
  closure: 'a function',
  class: 'a class',
  builtin: 'a built-in',
  object: 'an object',
  list: 'an array',
  numbers: 'an array',
  rows: 'an array',
  view: 'a typed array',
}

export function describe(value: Value): string {
  if (value.kind === 'choice') return [...new Set(value.cases.map((it) => describe(it.value)))].join(' or ')
  if (value.kind === 'literal') return isString(value) ? 'a string' : String(value.value)
  return KINDS[value.kind === 'aggregate' ? value.form : value.kind]
}

/** A value as an operand of arithmetic. As in JavaScript, a number that is missing counts as NaN, or as `ofNull`. */
export function termOf(value: Value, node: Node, ofNull = 0): Term {
  if (value.kind === 'term') return value
  const cases = casesOf(value)
  if (cases.length > 1 && cases.every((it) => it.value.kind === 'term' || isMissing(it.value))) {
    const numberOf = (option: Value): Term =>
      option.kind === 'term' ? plus(option) : constant(isUndefined(option) ? Number.NaN : ofNull)
    const number = selected(cases.map((it) => ({ ...it, value: numberOf(it.value) })))
    if (number) return number
  }
  const isArray = cases.some((it) => it.value.kind === 'memory' || it.value.kind === 'aggregate')
  const advice = isArray
    ? 'take one of its elements or fields'
    : 'a device computes only with numbers, booleans and bigints'
  throw (isMissing(value) ? doubt : refusal)(node, `this needs a number, but gets ${describe(value)}; ${advice}`)
}

export function truthOf(walker: Walker, value: Value, node: Node): Term {
  return testOf(value, (it) =>
    it.kind === 'term' ? truth(within64Bits(walker, it, node)) : constant(it.kind !== 'literal' || Boolean(it.value)),
  )
}

export function newVariable({ call }: Walker, name: string, node: Node, isReassigned: boolean): Variable {
  return { kind: 'variable', name, key: `${call.frame.path} ${node.start} ${name}`, isReassigned }
}

/** A variable that the user declares. */
export const declared = (walker: Walker, name: string, node: Node, isReassigned: boolean): Variable => ({
  ...newVariable(walker, name, node, isReassigned),
  isNamed: true,
  isDeclared: true,
})

export function read(walker: Walker, binding: Binding, node: Node): Value {
  if (binding.kind === 'outer') return walker.valueOfOuter(binding, node)
  if (binding.kind !== 'variable') return binding
  const value = valueIn(walker.flow.state, binding)
  if (value) return value
  const { maybeUndefined } = walker.decisions
  if (binding.isDeclared && !maybeUndefined.has(binding.name)) {
    maybeUndefined.add(binding.name)
    throw WALK_AGAIN
  }
  const what = binding.isNamed ? binding.name : 'this value'
  const kinds = 'it has no value yet, or mixes numbers and bigints, or is a function from an earlier turn of a loop'
  throw refusal(
    node,
    `${what} cannot be followed on every way that leads here: ${kinds}; keep numbers in a typed array instead`,
  )
}

/** The same value, which can be used several times and after other statements. */
export const kept = ({ flow }: Walker, value: Value, name?: string): Value =>
  withTerms(value, (term) => flow.keep(term, name))

export const fieldName = (owner: string, key: string): string =>
  /^\d/.test(key) ? `${owner}[${key}]` : `${owner}.${key.replace(/^\0\d+/, '')}`

/** Gives the user's name to a value that has none yet, for messages and for the generated source. */
export function offerName(binding: Binding | Accessor, name: string): void {
  if (binding.kind === 'term' && binding.variable) offerName(binding.variable, name)
  if ((binding.kind !== 'variable' && binding.kind !== 'memory' && binding.kind !== 'aggregate') || binding.isNamed)
    return
  Object.assign(binding, { name, isNamed: true })
  if (binding.kind === 'memory') offerName(binding.length, `${name}.length`)
  if (binding.kind === 'memory' && binding.shape) offerName(binding.shape, `${name}.shape`)
  if (binding.kind === 'aggregate') for (const [key, field] of binding.fields) offerName(field, fieldName(name, key))
}

/** What a name that is never reassigned stands for. */
export function bindingOf(walker: Walker, value: Value, name: string): Binding {
  if (value.kind === 'choice') {
    const own: Variable = { kind: 'variable', name, isNamed: true }
    write(walker, own, value)
    return own
  }
  // The names in a built-in function would mean nothing to the user.
  if (value.kind === 'term' ? !value.variable?.isReassigned : !walker.call.userCall) offerName(value, name)
  if (value.kind !== 'term' || knownValue(value) !== undefined) return value
  const { variable } = value
  if (variable?.type) {
    // A variable that has a name belongs to the states, so that a use outside of its time is refused.
    if (!walker.flow.state?.has(variable)) walker.flow.state?.set(variable, value.type)
    variable.type = undefined
  }
  if (variable && !variable.isReassigned && (variable.input || walker.flow.state?.has(variable))) return variable
  const own: Variable = { kind: 'variable', name, isNamed: true, isSteady: isSteady(value) }
  if (isLasting(value)) own.definition = value
  walker.flow.assign(own, value)
  return own
}

export function write(walker: Walker, variable: Variable, value: Value): void {
  const { flow } = walker
  if (value.kind === 'term') flow.assign(variable, value)
  else if (value.kind === 'choice') {
    const { holding, tag, number } = tagged(walker, value)
    const parts = partsOf(variable)
    // The new tag may be computed from the old number, and the new number from the old tag.
    const newTag = number ? flow.keep(tag, 'kind') : tag
    if (number) flow.assign(parts.number, number)
    flow.emit({ kind: 'assign', variable: parts.tag, value: newTag })
    flow.state?.set(variable, holding)
  } else {
    if (variable.isNamed && !walker.call.userCall) offerName(value, variable.name)
    flow.state?.set(variable, value)
  }
}

/** The place in the user's own code: `node`, or within a built-in function the user's call of that. */
export const placeOf = ({ call }: Walker, node: Node): Node => call.userCall?.node ?? node

/** The place that makes an array or an object here. All turns of a loop share it, also where that is unrolled. */
export function makingPlace(walker: Walker, node: Node, className = 'Array'): Place {
  const way = `${walker.call.frame.path.replace(/#\d+/g, '')} ${node.start}`
  return walker.places.at(placeOf(walker, node), way, className)
}
