// What can be said about a length when the function is compiled.

import type { Node } from '../../parse-js'
import { readOf } from '../flow'
import { binary, constant, knownValue, rounded } from '../terms'
import type { Memory, Settings, Term, Variable } from '../tree'
import { isWithin } from '../types'

/** Writing out the definitions of more variables than this, one within the other, is not worth it. */
const MAX_DEPTH = 8

const REBUILT = ['+', '-', '*', '%', 'min', 'max', '&', '|', '>>', '<<']

/**
 * The term in arguments and ids alone, if it depends on nothing else. It then means the same everywhere, and so does its
 * type, which owes nothing to the conditions around it.
 */
export function steadyForm(term: Term, node: Node, settings: Settings, depth = 0): Term | undefined {
  const { op, variable, args } = term
  if (knownValue(term) !== undefined) return constant(knownValue(term) as number)
  if (variable?.input) return readOf(variable, variable.input.type)
  if (variable?.definition && depth < MAX_DEPTH) return steadyForm(variable.definition, node, settings, depth + 1)
  const rounding = (['floor', 'ceil', 'trunc'] as const).find((name) => op === `${name} quotient`)
  const [a, b] = rounding || REBUILT.includes(op) ? args.map((arg) => steadyForm(arg, node, settings, depth)) : []
  if (!a || !b) return undefined
  return rounding ? rounded(rounding, binary('/', a, b, node, settings), settings) : binary(op, a, b, node, settings)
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

interface Product {
  readonly coefficient: number
  readonly factors: readonly Term[]
}

/** A whole term as a sum of products. */
function productsOf(term: Term, depth = 0): Product[] {
  const [known, definition] = [knownValue(term), term.variable?.definition]
  if (known !== undefined) return [{ coefficient: Number(known), factors: [] }]
  if (depth < MAX_DEPTH && definition) return productsOf(definition, depth + 1)
  if (depth >= MAX_DEPTH || !['+', '-', '*'].includes(term.op)) return [{ coefficient: 1, factors: [term] }]
  const [a, b] = term.args.map((arg) => productsOf(arg, depth + 2)) as [Product[], Product[]]
  if (term.op !== '*') return [...a, ...b.map((it) => (term.op === '-' ? { ...it, coefficient: -it.coefficient } : it))]
  return a.flatMap((x) =>
    b.map((y) => ({ coefficient: x.coefficient * y.coefficient, factors: [...x.factors, ...y.factors] })),
  )
}

/**
 * `end - start` without the parts that cancel, if what is left is not negative. That gives `x.slice(3 * i, 3 * i + 3)`
 * room for 3 elements, where the ranges of the two numbers alone would allow all of `x`.
 */
export function spanOf(start: Term, end: Term, node: Node, settings: Settings): Term | undefined {
  const numbers = new Map<Variable | Term, number>()
  const numberOf = (factor: Term): number => {
    const atom = factor.variable ?? factor
    return numbers.get(atom) ?? numbers.set(atom, numbers.size).size - 1
  }
  const sums = new Map<string, Product>()
  for (const [sign, term] of [
    [1, end],
    [-1, start],
  ] as const)
    for (const { coefficient, factors } of productsOf(term)) {
      const key = factors.map(numberOf).sort().join()
      sums.set(key, { coefficient: (sums.get(key)?.coefficient ?? 0) + sign * coefficient, factors })
    }
  const left = [...sums.values()].filter(({ coefficient }) => coefficient !== 0)
  const isPositive = ({ coefficient, factors }: Product): boolean =>
    coefficient > 0 && Number.isInteger(coefficient) && factors.every(({ type }) => isWithin(type, 0, Infinity))
  if (!left.every(isPositive)) return undefined
  const apply =
    (operator: string) =>
    (a: Term, b: Term): Term =>
      binary(operator, a, b, node, settings)
  return left.map((it) => it.factors.reduce(apply('*'), constant(it.coefficient))).reduce(apply('+'), constant(0))
}
