// Values that are one of several things at run time, such as an object or null, or one of two arrays.
//
// A variable that holds such a value has a tag, which is the id of the thing, and another variable for its number.

import { isMixed, readOf } from './flow'
import { and, constant, knownValue, make, or } from './terms'
import {
  baseTypeOf,
  type Case,
  type Holding,
  isType,
  type Referent,
  type State,
  type Term,
  type Value,
  type Variable,
} from './tree'
import { BOOLEAN, between, join, USUAL_MOST } from './types'
import type { Walker } from './walker'

export const UNDEFINED = { kind: 'literal', value: undefined } as const
/** What a field that an object lacks holds. Reading the field goes on in the object's prototype. */
export const ABSENT: Referent = { kind: 'literal', value: undefined }
export const ALWAYS = constant(true)

const NUMBER_ID = 0
const TAG = between(0, USUAL_MOST)

/** Literals and built-in functions are the same if they say the same, and other referents only if they are one object. */
function keyOf(referent: Referent): unknown {
  if (referent.kind === 'builtin') return `builtin ${referent.name}`
  return referent.kind === 'literal' && referent !== ABSENT ? `${typeof referent.value} ${referent.value}` : referent
}

export function idOf({ ids }: Walker, value: Term | Referent): number {
  if (value.kind === 'term') return NUMBER_ID
  const key = keyOf(value)
  if (!ids.has(key)) ids.set(key, ids.size + 1)
  return ids.get(key) as number
}

export const casesOf = (value: Value): readonly Case[] =>
  value.kind === 'choice' ? value.cases : [{ when: ALWAYS, value }]

/** The cases of a value that counts only where `condition` holds. */
export const casesWhen = (condition: Term, value: Value): Case[] =>
  casesOf(value).map((it) => ({ ...it, when: and(condition, it.when) }))

/** The number of the case that holds, or else that of the last. There is none for numbers and bigints together. */
export function selected(cases: readonly Case[]): Term | undefined {
  let result = cases.at(-1)?.value as Term
  for (const { when, value } of cases.slice(0, -1).reverse()) {
    const type = join((value as Term).type, result.type)
    if (!type) return undefined
    result = make('select', type, when, value as Term, result)
  }
  return result
}

/** The value that cases make up together. There is none for numbers and bigints together. */
export function valueOfCases(cases: readonly Case[]): Value | undefined {
  const groups = new Map<unknown, Case[]>()
  for (const it of cases) {
    const key = it.value.kind === 'term' ? NUMBER_ID : keyOf(it.value)
    if (knownValue(it.when) !== false) groups.set(key, [...(groups.get(key) ?? []), it])
  }
  const distinct = [...groups].map(([key, group]) => ({
    when: group.map(({ when }) => when).reduce(or),
    value: key === NUMBER_ID ? selected(group) : group[0]?.value,
  }))
  if (distinct.some(({ value }) => !value)) return undefined
  return distinct.length === 1 ? distinct[0]?.value : { kind: 'choice', cases: distinct as Case[] }
}

/** A condition on a value, given that on each thing that it may be. */
export function testOf(value: Value, test: (option: Term | Referent) => Term): Term {
  const cases = casesOf(value).map(({ when, value: option }) => ({ when, value: test(option) }))
  const [first] = cases.map((it) => knownValue(it.value))
  const isSettled = first !== undefined && cases.every((it) => knownValue(it.value) === first)
  return isSettled ? constant(first) : (selected(cases) as Term)
}

/** The same value, with each of its terms replaced. */
export function withTerms(value: Value, replace: (term: Term) => Term): Value {
  if (value.kind !== 'choice') return value.kind === 'term' ? replace(value) : value
  const cases = value.cases.map((it) => ({ when: replace(it.when), value: withTerms(it.value, replace) as Term }))
  return { kind: 'choice', cases }
}

export function partsOf(variable: Variable): NonNullable<Variable['parts']> {
  const part = (name: string): Variable => ({
    kind: 'variable',
    name,
    key: variable.key && `${variable.key} ${name}`,
    isNamed: true,
    isReassigned: true,
    partOf: variable,
  })
  variable.parts ??= { tag: part(`${variable.name}.kind`), number: part(variable.name) }
  return variable.parts
}

/** What a variable holds in a state, unless that is unknown. */
export function valueIn(state: State | undefined, variable: Variable): Value | undefined {
  const holding = state?.get(variable) ?? baseTypeOf(variable) ?? 'unknown'
  if (holding === 'unknown') return undefined
  if (!isMixed(holding)) return isType(holding) ? readOf(variable, holding) : holding
  const { tag, number } = partsOf(variable)
  const cases = [...holding.options].map(([id, referent]) => ({
    when: make('==', BOOLEAN, readOf(tag, TAG), constant(id)),
    value: referent ?? valueIn(state, number),
  })) as Case[]
  if (cases.some(({ value }) => !value)) return undefined
  return cases.length === 1 ? cases[0]?.value : { kind: 'choice', cases }
}

/** The id of the case that holds. For a value that was read from a variable, that is just its tag. */
function tagOf(walker: Walker, cases: readonly Case[]): Term {
  const tag = cases[0]?.when.args[0]
  const isOwn = ({ when: { op, args }, value }: Case): boolean =>
    op === '==' && args[0]?.variable === tag?.variable && args[1]?.type.constant === idOf(walker, value)
  if (tag?.type === TAG && cases.every(isOwn)) return tag
  return selected(cases.map(({ when, value }) => ({ when, value: constant(idOf(walker, value)) }))) as Term
}

/** How a variable keeps a value with a tag: what it then holds, its tag, and its number if it may be one. */
export function tagged(walker: Walker, value: Value): { holding: Holding; tag: Term; number?: Term } {
  const cases = casesOf(value)
  const options = new Map(cases.map((it) => [idOf(walker, it.value), it.value.kind === 'term' ? undefined : it.value]))
  const number = cases.find((it) => it.value.kind === 'term')?.value as Term | undefined
  return { holding: { kind: 'mixed', options }, tag: tagOf(walker, cases), number }
}
