// JavaScript's operators on numbers, booleans and bigints: the type of each result, and its value if that is known.

import { FLOAT } from '../element-types'
import { type Node, refusal } from '../parse-js'
import * as ranges from './ranges'
import { hasPart, type Settings, type Term } from './tree'
import {
  ANY_WHOLE,
  BOOLEAN,
  bigBetween,
  type Constant,
  constantOf,
  fitsFloat,
  INT_MOST,
  isBoolean,
  isSometimesBoolean,
  isWithin,
  join,
  LONG_MOST,
  mayBeZero,
  REAL,
  realLike,
  type Type,
  typeOfConstant,
  ULONG_MOST,
  type Whole,
} from './types'

/** Both operands are numbers or both are bigints, but TypeScript has no way to say that. */
const FOLDS: Readonly<Record<string, (a: number, b: number) => Constant>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '**': (a, b) => a ** b,
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '>>>': (a, b) => a >>> b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '==': (a, b) => a <= b && a >= b,
  '!=': (a, b) => !(a <= b && a >= b),
  imul: Math.imul,
  min: Math.min,
  max: Math.max,
}
export const COMPARISONS = ['<', '<=', '>', '>=', '==', '!=']
/** The largest shift or exponent with which a bigint constant is computed at compile time. */
const MOST_FOLDED_BITS = 1024n

export function make(op: string, type: Type, ...args: Term[]): Term {
  return { kind: 'term', op, type, args, depth: 1 + Math.max(0, ...args.map(({ depth }) => depth)) }
}

/** Whether a check of this work-item has failed, or in a kernel with barriers one of its group. */
export const HAS_FAILED = make('has failed', BOOLEAN)

export const constant = (value: Constant): Term => make('constant', typeOfConstant(value))
export const knownValue = (term: Term): Constant | undefined => constantOf(term.type)

/** Refuses a bigint, where JavaScript would throw. */
export function numberOnly(term: Term, node: Node): Term {
  if (term.type.kind !== 'bigint') return term
  throw refusal(node, 'this needs a number, but gets a bigint; convert it with Number()')
}

function isWholeQuotient({ op, args }: Term): boolean {
  return op === '/' && args.every(({ type }) => type.kind === 'whole')
}

/** A quotient of whole numbers is rounded exactly, with no float in between. */
function roundedQuotient(name: 'floor' | 'ceil' | 'trunc', { args }: Term): Term {
  const [a, b] = args as [Term, Term]
  const [x, y] = args.map(knownValue)
  if (x !== undefined && y !== undefined) return constant(Math[name](Number(x) / Number(y)))
  return make(`${name} quotient`, ranges.quotient(a.type as Whole, b.type as Whole, Math[name]), a, b)
}

/** `Math.floor`, `ceil`, `trunc` or `round`. */
export function rounded(name: 'floor' | 'ceil' | 'trunc' | 'round', term: Term, { real }: Settings): Term {
  if (name !== 'round' && isWholeQuotient(term)) return roundedQuotient(name, term)
  if (term.type.kind === 'whole') return plus(term)
  const value = knownValue(term)
  if (value !== undefined) return constant(Math[name](Number(value)))
  return make(name, { ...ANY_WHOLE, isFloat: real === FLOAT || fitsFloat(term.type) }, term)
}

/** An operand that JavaScript converts to 32 bits. */
export const truncated = (term: Term): Term => (isWholeQuotient(term) ? roundedQuotient('trunc', term) : term)

/** The number that a boolean stands for, or a number itself. */
export function plus(term: Term): Term {
  const { type } = term
  if (!isBoolean(type) && !isSometimesBoolean(type)) return term
  return make('same', type.kind === 'whole' ? { ...type, isBoolean: undefined, constant: undefined } : REAL, term)
}

export function negate(term: Term): Term {
  const [{ type }, value] = [term, knownValue(term)]
  if (value !== undefined) return constant(-value)
  if (type.kind === 'bigint') return make('-', bigBetween(-type.most, -type.least), constant(0n), term)
  return make('negate', type.kind === 'whole' ? ranges.negated(type) : realLike(type), term)
}

export function truth(term: Term): Term {
  const [{ type }, value] = [term, knownValue(term)]
  if (value !== undefined) return constant(Boolean(value))
  if (type.kind === 'whole' && !type.mayBeNaN && !mayBeZero(type)) return constant(true)
  return isBoolean(type) ? term : make('truth', BOOLEAN, term)
}

export function not(test: Term): Term {
  const value = knownValue(test)
  return value === undefined ? make('!', BOOLEAN, test) : constant(!value)
}

export function select(test: Term, yes: Term, no: Term, node: Node): Term {
  const [type, value] = [join(yes.type, no.type), knownValue(test)]
  if (value !== undefined) return value ? yes : no
  if (!type)
    throw refusal(node, 'this is sometimes a number and sometimes a bigint; convert one with Number() or BigInt()')
  return make('select', type, test, yes, no)
}

/** `a && b` of two booleans. */
export function and(a: Term, b: Term): Term {
  const [x, y] = [knownValue(a), knownValue(b)]
  if (x === false || y === true) return a
  return x === true || y === false ? b : make('select', BOOLEAN, a, b, constant(false))
}

/** `a || b` of two booleans. */
export function or(a: Term, b: Term): Term {
  const [x, y] = [knownValue(a), knownValue(b)]
  if (x === true || y === false) return a
  return x === false || y === true ? b : make('select', BOOLEAN, a, constant(true), b)
}

/** A value for a variable that must have one, although nothing will depend on it. */
export function someValueOf(type: Type): Term {
  if (type.kind === 'real') return constant(type.constant ?? 0.5)
  if (type.kind === 'bigint') return constant(type.least)
  const value = [type.least, type.most, 1].find((it) => Number.isFinite(it) && (it !== 0 || !type.isNonZero)) ?? 0
  return constant(type.isBoolean === true ? value === 1 : value)
}

/** Whether a term gives the same for as long as its variables exist. */
export const isLasting = (term: Term): boolean =>
  !hasPart(term, ({ op, variable }) => op === 'load' || variable?.isReassigned === true)

/** The answer for all values in the two ranges, if it is the same. */
function decided(operator: string, a: Whole, b: Whole): boolean | undefined {
  if (a.mayBeNaN || b.mayBeNaN) return undefined
  const fold = FOLDS[operator] as (a: number, b: number) => boolean
  if (operator === '==' || operator === '!=')
    return a.most < b.least || b.most < a.least ? operator === '!=' : undefined
  return fold(a.least, b.most) === fold(a.most, b.least) ? fold(a.least, b.most) : undefined
}

function asBigint(term: Term, node: Node): Term {
  const { type } = term
  if (type.kind === 'bigint') return term
  if (isWithin(type, -(2 ** 62), 2 ** 62))
    return make('toBigint', bigBetween(BigInt(type.least), BigInt(type.most)), term)
  throw refusal(node, 'a bigint can only be compared with a whole number; convert it with Number()')
}

function compare(operator: string, a: Term, b: Term, node: Node): Term {
  if (a.type.kind === 'bigint' || b.type.kind === 'bigint')
    return make(operator, BOOLEAN, asBigint(a, node), asBigint(b, node))
  const answer = a.type.kind === 'whole' && b.type.kind === 'whole' ? decided(operator, a.type, b.type) : undefined
  return answer === undefined ? make(operator, BOOLEAN, a, b) : constant(answer)
}

function ofBigints(operator: string, a: Term, b: Term, node: Node): Term {
  const [left, right, range] = [a.type, b.type, ranges.OF_BIGINTS[operator]]
  if (left.kind !== 'bigint' || right.kind !== 'bigint') {
    throw refusal(node, 'JavaScript does not mix a bigint with a number; convert one with Number() or BigInt()')
  }
  if (!range) throw refusal(node, `${operator} does not take bigints; use >> on BigInt.asUintN(64, x)`)
  return make(operator, range(left, right), a, b)
}

function ofNumbers(operator: string, a: Term, b: Term): Term {
  const [left, right, bits] = [a.type, b.type, ranges.OF_BITS[operator]]
  if (bits) {
    const [first, second] = [truncated(a), truncated(b)]
    return make(operator, bits(first.type, second.type), first, second)
  }
  const isChoice = operator === 'min' || operator === 'max'
  if (left.kind !== 'whole' || right.kind !== 'whole' || operator === '/')
    return make(operator, isChoice || operator === '%' ? realLike(left, right) : REAL, a, b)
  if (operator === '*' && a.variable && a.variable === b.variable) return make(operator, ranges.square(left), a, b)
  if (operator === '**') return make(operator, isWithin(right, 0, INT_MOST) ? ranges.power(left, right) : REAL, a, b)
  const type = (ranges.OF_WHOLES[operator] as (a: Whole, b: Whole) => Whole)(left, right)
  return make(operator, isChoice ? { ...type, isFloat: fitsFloat(left) && fitsFloat(right) } : type, a, b)
}

function foldBigints(operator: string, a: bigint, b: bigint): Term | undefined {
  const isCostly = ['<<', '>>', '**'].includes(operator) && (b > MOST_FOLDED_BITS || b < 0n || a > LONG_MOST)
  const throws = operator === '>>>' || (b === 0n && (operator === '/' || operator === '%'))
  return isCostly || throws ? undefined : constant(FOLDS[operator]?.(a as never, b as never) as Constant)
}

function fold(operator: string, a: Term, b: Term, { real }: Settings): Term | undefined {
  const isOnBits = operator in ranges.OF_BITS
  const x = knownValue(isOnBits ? truncated(a) : a)
  const y = knownValue(isOnBits ? truncated(b) : b)
  if (x === undefined || y === undefined) return undefined
  if (typeof x === 'bigint' || typeof y === 'bigint') {
    return typeof x === 'bigint' && typeof y === 'bigint' ? foldBigints(operator, x, y) : undefined
  }
  const apply = FOLDS[operator] as (a: number, b: number) => number
  const exact = apply(Number(x), Number(y))
  const whole = constant(exact)
  if (isOnBits || [a, b, whole].every(({ type }) => type.kind === 'whole')) return whole
  if (real !== FLOAT) return constant(exact)
  const single = apply(Math.fround(Number(x)), Math.fround(Number(y)))
  // The operands stay, so that `Math.floor` can still see a quotient of whole numbers.
  return make(operator, typeOfConstant(typeof single === 'number' ? Math.fround(single) : single), a, b)
}

/** `a operator b`, also for `imul`, `min` and `max`. The operands of `===` and `!==` may be of different kinds. */
export function binary(operator: string, a: Term, b: Term, node: Node, settings: Settings): Term {
  if (operator === '===' || operator === '!==') {
    if (kindOf(a, node) !== kindOf(b, node)) return constant(operator === '!==')
    return binary(operator.slice(0, 2), a, b, node, settings)
  }
  const folded = fold(operator, a, b, settings)
  if (folded) return folded
  if (COMPARISONS.includes(operator)) return compare(operator, a, b, node)
  return a.type.kind === 'bigint' || b.type.kind === 'bigint'
    ? ofBigints(operator, a, b, node)
    : ofNumbers(operator, a, b)
}

/** What `typeof` gives. */
export function kindOf({ type }: Term, node: Node): 'number' | 'bigint' | 'boolean' {
  if (isSometimesBoolean(type)) {
    throw refusal(
      node,
      'this value is sometimes a boolean and sometimes a number; make it one of them with Number() or Boolean()',
    )
  }
  return type.kind === 'bigint' ? 'bigint' : isBoolean(type) ? 'boolean' : 'number'
}

export function absolute(term: Term): Term {
  const { type } = term
  return make('abs', type.kind === 'whole' ? ranges.absolute(type) : realLike(type), term)
}

/** The mask that gives `a % b`, if those are bigints, `a` is not negative, and `b` is a power of two up to 2^64. */
export function maskFor({ type: a }: Term, { type: b }: Term): Term | undefined {
  if (a.kind !== 'bigint' || b.kind !== 'bigint' || a.least < 0n || b.constant === undefined) return undefined
  const mask = b.constant - 1n
  return mask >= 0n && mask <= ULONG_MOST && (mask & b.constant) === 0n ? constant(mask) : undefined
}
