// Keeps integers exact through float functions in an expression.
//
// `pow(x, 2)` of an integer is a float, so that `pow(x, 2) / 4` has a fraction. But a float has too few digits for the
// square of a large `x`. So a term that is a whole number by construction also has a form in 64-bit integers, which is
// used if the result is converted to an integer type.

import { CLAMPED, type ElementType, FLOAT, INT, LONG, ULONG } from './element-types'
import * as ir from './ir'
import { cast, type Expr, infix, prefix, select } from './ir'
import { absolute, arithmetic, convert, extreme, float, integer, isNegative, negate, truth } from './operators'

interface Whole {
  /** The value modulo 2^64. */
  value: Expr
  /** Whether `value` is right. It is missing if that is always so. */
  isValid?: Expr
}

type Rule = (values: [Expr, Expr, Expr], type: ElementType) => Expr

const operator =
  (symbol: string): Rule =>
  ([a, b], type) =>
    arithmetic(symbol, a, b, type)
const same: Rule = ([a]) => a
const multiplyAdd: Rule = ([a, b, c], type) => arithmetic('+', arithmetic('*', a, b, type), c, type)
const raise: Rule = ([a, b], type) => cast(ir.call('raise_ulong', [cast(a, ULONG), cast(b, ULONG)], ULONG), type)

/** These hold modulo 2^64, and so also after an overflow. */
const MODULAR = new Map<string, Rule>([
  ...['+', '-', '*'].map((symbol): [string, Rule] => [symbol, operator(symbol)]),
  ...['floor', 'ceil', 'round', 'rint', 'trunc'].map((name): [string, Rule] => [name, same]),
  ['negate', ([a]) => negate(a)],
  ['fma', multiplyAdd],
  ['mad', multiplyAdd],
])
/** These need their operands' true values. */
const ORDERED = new Map<string, Rule>([
  ...['%', 'fmod'].map((name): [string, Rule] => [name, operator('%')]),
  ...['abs', 'fabs'].map((name): [string, Rule] => [name, ([a]) => absolute(a)]),
  ...['min', 'fmin'].map((name): [string, Rule] => [name, ([a, b], type) => extreme('min', a, b, type)]),
  ...['max', 'fmax'].map((name): [string, Rule] => [name, ([a, b], type) => extreme('max', a, b, type)]),
  ...['pow', 'pown'].map((name): [string, Rule] => [name, raise]),
])

const wholes = new WeakMap<Expr, Whole>()

function wholeOf(term: Expr): Whole | undefined {
  return term.type.kind === 'float' ? wholes.get(term) : { value: term }
}

function all(conditions: (Expr | undefined)[]): Expr | undefined {
  return conditions.reduce((a, b) => (a && b ? infix(a, '&', b) : (a ?? b)), undefined)
}

/** Gives `result`, having noted its form in integers if `name` of these `operands` has one. */
export function withWhole(name: string, operands: readonly Expr[], result: Expr): Expr {
  const [rule, parts] = [MODULAR.get(name) ?? ORDERED.get(name), operands.map(wholeOf)]
  if (!rule || result.type.kind !== 'float' || !parts.every((part) => part !== undefined)) return result
  const type = parts.some(({ value }) => value.type === ULONG) ? ULONG : LONG
  const conditions = parts.map((part) => part.isValid)
  for (const [index, operand] of ORDERED.has(name) ? operands.entries() : []) {
    if (operand.type.kind === 'float') conditions.push(infix(absolute(operand), '<', float(2 ** 63, FLOAT), INT))
    const mustBePositive = rule === raise ? index === 1 : type === ULONG
    if (mustBePositive) conditions.push(prefix('!', isNegative(operand)))
  }
  const value = rule(parts.map((part) => cast(part.value, type)) as [Expr, Expr, Expr], type)
  // A copy, since `result` may be one of the operands.
  const noted = { ...result }
  wholes.set(noted, { value, isValid: all(conditions) })
  return noted
}

/** `condition ? yes : no`, which is `result`, with its form in integers if either side has one. */
export function withChosenWhole(condition: Expr, yes: Expr, no: Expr, result: Expr): Expr {
  const sides = [wholeOf(yes), wholeOf(no)]
  if (result.type.kind !== 'float' || !sides.some(Boolean)) return result
  const type = sides.some((side) => side?.value.type === ULONG) ? ULONG : LONG
  const pick = (part: (side: Whole | undefined) => Expr): Expr =>
    select(truth(condition), part(sides[0]), part(sides[1]))
  const value = pick((side) => cast(side?.value ?? integer(0), type))
  wholes.set(result, { value, isValid: pick((side) => side?.isValid ?? integer(side ? 1 : 0)) })
  return result
}

/** `convert`, by way of the term's form in integers where that loses less. */
export function convertExactly(term: Expr, type: ElementType): Expr {
  const whole = type.kind === 'float' || type === CLAMPED ? undefined : wholes.get(term)
  if (!whole) return convert(term, type)
  const exact = cast(whole.value, type)
  return whole.isValid ? select(whole.isValid, exact, convert(term, type)) : exact
}
