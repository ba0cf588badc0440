// Expressions that do different things on different ways.

import type { Node } from '../parse-js'
import { fail, requireThat } from './checks'
import { casesOf, testOf, UNDEFINED, valueOfCases, withTerms } from './choices'
import { doubt } from './doubts'
import { joinStates, type Piece, readOf, split } from './flow'
import { constant, HAS_FAILED, not, select } from './terms'
import type { Case, Referent, Term, Value, Variable } from './tree'
import { describe, isMissing, read, truthOf, write } from './values'
import type { Usage, Walker } from './walker'

/** Evaluates in turn. A number is kept in a variable if a later step's effects could change it. */
export function inTurn({ flow }: Walker, steps: readonly (() => Value | readonly Value[])[]): Value[] {
  const values: Value[] = []
  const lengths: number[] = []
  for (const step of steps) {
    const given = step()
    if ('kind' in given) values.push(given)
    else values.push(...given)
    while (lengths.length < values.length) lengths.push(flow.block.length)
  }
  // From the last on, since keeping a value moves the statements behind it.
  for (let index = values.length - 1, end = flow.block.length; index >= 0; index--) {
    const length = lengths[index] as number
    if (length < end) values[index] = withTerms(values[index] as Value, (term) => flow.asOf(length, term))
  }
  return values
}

/** `test ? yes() : no()`. It becomes an `if` when a branch has effects, or gives anything but a number. */
export function choose(
  walker: Walker,
  test: Term,
  branches: readonly [() => Value, () => Value],
  node: Node,
  usage: Usage,
): Value {
  const { flow } = walker
  const [ifTrue, ifFalse] = split(test, flow.state)
  if (!ifTrue || !ifFalse) return branches[ifTrue ? 0 : 1]()
  const [yes, no, since] = [flow.begin(ifTrue), flow.begin(ifFalse), flow.serial]
  const [a, b] = [flow.side(yes, branches[0]), flow.side(no, branches[1])]
  if (!a && !b) throw walker.doubts.pop()
  const isPlain = a?.kind === 'term' && b?.kind === 'term' && yes.block.length + no.block.length === 0
  const result: Variable = { kind: 'variable', name: 'chosen', isReassigned: true }
  if (usage !== 'effect' && !isPlain) {
    flow.within(yes, () => write(walker, result, a as Value))
    flow.within(no, () => write(walker, result, b as Value))
  }
  flow.meet(test, yes, no, since)
  if (usage === 'effect') return UNDEFINED
  // Bringing the two ways together may have taken statements, which can change what `test` reads.
  if (isPlain && yes.block.length + no.block.length === 0) return select(test, a, b, node)
  if (isPlain) return chooseAfter(walker, [a, b], [yes, no], result, node)
  const value = read(walker, result, node)
  if (usage !== 'test') return value
  const [first, second] = [split((a ?? b) as Term, yes.state), split((b ?? a) as Term, no.state)]
  return { ...(value as Term), outcomes: [joinStates(first[0], second[0]), joinStates(first[1], second[1])] }
}

/** Gives the result of two pieces that have already met, by assigning it at the start of each. */
function chooseAfter(walker: Walker, values: [Term, Term], pieces: Piece[], result: Variable, node: Node): Term {
  for (const [side, { block }] of pieces.entries())
    block.unshift({ kind: 'assign', variable: result, value: values[side] as Term })
  const { type } = select(HAS_FAILED, ...values, node)
  walker.flow.state?.set(result, type)
  return readOf(result, type)
}

/** Does `work` with the thing that a value is at run time. */
export function forEachCase(
  walker: Walker,
  value: Value,
  work: (option: Term | Referent) => Value,
  node: Node,
  usage: Usage = 'value',
): Value {
  const cases = casesOf(value)
  const from = (index: number) => (): Value => {
    const { when, value: option } = cases[index] as Case
    const own = (): Value => (usage === 'test' ? truthOf(walker, work(option), node) : work(option))
    return index === cases.length - 1 ? own() : choose(walker, when, [own, from(index + 1)], node, usage)
  }
  return from(0)()
}

export const mayBeMissing = (value: Value): Term => testOf(value, (option) => constant(isMissing(option)))

/** The value on a way on which it is known to be neither `undefined` nor `null`. */
export function unlessMissing(value: Value): Value {
  const cases = casesOf(value).filter((it) => !isMissing(it.value))
  return cases.length > 0 ? (valueOfCases(cases) as Value) : value
}

/** A value whose member is needed. Where JavaScript would throw because it is missing, the work-item fails. */
export function required(walker: Walker, value: Value, node: Node): Value {
  if (casesOf(value).every((it) => isMissing(it.value)))
    throw doubt(node, `this is ${describe(value)}, which has no fields or elements; test for that first, or write ?.`)
  if (value.kind !== 'choice') return value
  const message = 'this is null or undefined, and so has no fields or elements'
  if (walker.decisions.hasBarriers || !walker.settings.checks)
    requireThat(walker, not(mayBeMissing(value)), message, node)
  else walker.flow.branch(mayBeMissing(value), () => fail(walker, message, node))
  return unlessMissing(value)
}
