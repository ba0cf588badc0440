// What can be said about a length when the function is compiled.

import type { Node } from '../../parse-js'
import { readOf } from '../flow'
import { differenceOf, type Parts, type Product } from '../sums'
import { binary, constant, knownValue, rounded } from '../terms'
import {
  allStatements,
  baseTypeOf,
  isType,
  type Memory,
  type Settings,
  type State,
  type Statement,
  type Term,
  type Variable,
} from '../tree'
import { isWithin } from '../types'

/** Writing out the definitions of more variables than this, one within the other, is not worth it. */
const MAX_DEPTH = 8

const REBUILT = ['+', '-', '*', '%', 'min', 'max', '&', '|', '>>', '<<']

/** What stands for a variable in a term that is built again: a read, or a term to go on with, or nothing. */
type Resolver = (variable: Variable) => { readonly read?: Term; readonly definition?: Term }

function rebuilt(term: Term, resolve: Resolver, node: Node, settings: Settings, depth = 0): Term | undefined {
  const { op, variable, args } = term
  if (knownValue(term) !== undefined) return constant(knownValue(term) as number)
  if (variable) {
    const { read, definition } = resolve(variable)
    return (
      read ?? (definition && depth < MAX_DEPTH ? rebuilt(definition, resolve, node, settings, depth + 1) : undefined)
    )
  }
  const rounding = (['floor', 'ceil', 'trunc'] as const).find((name) => op === `${name} quotient`)
  const [a, b] = rounding || REBUILT.includes(op) ? args.map((arg) => rebuilt(arg, resolve, node, settings, depth)) : []
  if (!a || !b) return undefined
  return rounding ? rounded(rounding, binary('/', a, b, node, settings), settings) : binary(op, a, b, node, settings)
}

/**
 * The term in arguments and ids alone, if it depends on nothing else. It then means the same everywhere, and so does its
 * type, which owes nothing to the conditions around it.
 */
export function steadyForm(term: Term, node: Node, settings: Settings): Term | undefined {
  const resolve: Resolver = (variable) =>
    variable.input ? { read: readOf(variable, variable.input.type) } : { definition: variable.definition }
  return rebuilt(term, resolve, node, settings)
}

/** A term from the end of `block` in the variables of `before`, which is the state at its start, if those are enough. */
export function formBefore(
  term: Term,
  block: readonly Statement[],
  before: State,
  node: Node,
  settings: Settings,
): Term | undefined {
  const assignments = allStatements(block).filter((it) => it.kind === 'assign')
  const resolve: Resolver = (variable) => {
    const own = assignments.filter((it) => it.variable === variable)
    const type = before.get(variable) ?? baseTypeOf(variable)
    if (own.length === 0) return { read: isType(type) ? readOf(variable, type) : undefined }
    return { definition: own.length === 1 && !before.has(variable) ? own[0]?.value : undefined }
  }
  return rebuilt(term, resolve, node, settings)
}

function keyOf(term: Term): string {
  const known = knownValue(term)
  if (known !== undefined) return String(known)
  return term.variable ? `$${term.variable.input?.from}` : `${term.op}(${term.args.map(keyOf)})`
}

/** A text that is the same for two arrays whose lengths are sure to be the same. There is none for one that may vary. */
export function lengthKeyOf({ length }: Memory): string | undefined {
  return length.kind === 'term' ? keyOf(length) : length.input && `$${length.input.from}`
}

const partsOf = (term: Term): Parts<Term> => ({
  value: knownValue(term) as number | undefined,
  definition: term.variable?.definition,
  op: term.op,
  args: term.args,
  identity: term.variable ?? term,
})

/**
 * `end - start` without the parts that cancel, if what is left is not negative. That gives `x.slice(3 * i, 3 * i + 3)`
 * room for 3 elements, where the ranges of the two numbers alone would allow all of `x`.
 */
export function spanOf(start: Term, end: Term, node: Node, settings: Settings): Term | undefined {
  const left = differenceOf(end, start, partsOf)
  const isPositive = ({ coefficient, factors }: Product<Term>): boolean =>
    coefficient > 0 && Number.isInteger(coefficient) && factors.every(({ type }) => isWithin(type, 0, Infinity))
  if (!left.every(isPositive)) return undefined
  const apply =
    (operator: string) =>
    (a: Term, b: Term): Term =>
      binary(operator, a, b, node, settings)
  return left.map((it) => it.factors.reduce(apply('*'), constant(it.coefficient))).reduce(apply('+'), constant(0))
}
