// JavaScript's operators on numbers, booleans and bigints: the type of each result, and its value if that is known.

import { FLOAT } from '../element-types'
import { type Node, refusal } from '../parse-js'
import * as ranges from './ranges'
import type { Settings, Term } from './tree'
import {
  ANY_WHOLE,
  type Big,
  BOOLEAN,
  between,
  type Constant,
  constantOf,
  fitsFloat,
  hasUnknownSign,
  INT_MOST,
  in64Bits,
  isBoolean,
  isSometimesBoolean,
  isWithin,
  join,
  LONG_LEAST,
  LONG_MOST,
  REAL,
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
/** A bigint constant may be shifted or raised by so much before it is cut to 64 bits. */
const MOST_FOLDED_BITS = 1024n

export const make = (op: string, type: Type, ...args: Term[]): Term => ({ kind: 'term', op, type, args })
export const constant = (value: Constant): Term => make('constant', typeOfConstant(value))
/** The constant result of an operation that gives a whole number. That is so even for -0, which else counts as a float. */
export const wholeConstant = (value: Constant): Term =>
  Object.is(value, -0) ? make('constant', { ...between(0, 0), constant: -0 }) : constant(value)
export const knownValue = (term: Term): Constant | undefined => constantOf(term.type)

/** Refuses a bigint, where JavaScript would throw. */
export function numberOnly(term: Term, node: Node): Term {
  if (term.type.kind !== 'bigint') return term
  throw refusal(node, 'this needs a number, but gets a bigint; convert it with Number()')
}

/** Refuses a bigint of which only the low 64 bits are known, where more than those count. */
export function ofKnownSign(term: Term, node: Node): Term {
  const type = term.type as Big
  if (type.constant !== undefined && (type.constant < LONG_LEAST || type.constant > ULONG_MOST)) {
    throw refusal(
      node,
      `a bigint has 64 bits on a device, which cannot hold ${type.constant}; use BigInt.asUintN(64, x) or a mask`,
    )
  }
  if (!hasUnknownSign(type)) return term
  const reason = 'this bigint may be negative, and may be 2^63 or more, which 64 bits cannot tell apart'
  throw refusal(node, `${reason}; choose with BigInt.asIntN(64, x) or BigInt.asUintN(64, x)`)
}

/** `Math.floor`, `ceil`, `trunc` or `round`. A quotient of whole numbers is rounded exactly, with no float in between. */
export function rounded(name: 'floor' | 'ceil' | 'trunc' | 'round', term: Term): Term {
  const [a, b] = term.args as [Term, Term]
  if (term.op === '/' && name !== 'round' && a.type.kind === 'whole' && b.type.kind === 'whole') {
    return make(`${name} quotient`, ranges.quotient(a.type, b.type, Math[name]), a, b)
  }
  if (term.type.kind === 'whole') return plus(term)
  const value = knownValue(term)
  if (value !== undefined) return wholeConstant(Math[name](Number(value)))
  return make(name, { ...ANY_WHOLE, isRounded: true }, term)
}

/** An operand that JavaScript converts to 32 bits. */
export const truncated = (term: Term): Term =>
  term.op === '/' && term.type.kind !== 'bigint' ? rounded('trunc', term) : term

/** The number that a boolean stands for, or a number itself. */
export function plus(term: Term): Term {
  const { type } = term
  if (!isBoolean(type) && !isSometimesBoolean(type)) return term
  return make('same', type.kind === 'whole' ? { ...type, isBoolean: undefined, constant: undefined } : REAL, term)
}

export function negate(term: Term): Term {
  const [{ type }, value] = [term, knownValue(term)]
  if (value !== undefined) return type.kind === 'whole' ? wholeConstant(-value) : constant(-value)
  if (type.kind === 'bigint') return make('-', in64Bits(-type.most, -type.least, [type]), constant(0n), term)
  return make('negate', type.kind === 'whole' ? ranges.negated(type) : REAL, term)
}

export function truth(term: Term): Term {
  const [{ type }, value] = [term, knownValue(term)]
  if (value !== undefined) return constant(Boolean(value))
  if (type.kind === 'whole' && !type.mayBeNaN && !ranges.mayBeZero(type)) return constant(true)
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
  if (type.kind === 'bigint') return ofKnownSign(term, node)
  if (isWithin(type, -(2 ** 62), 2 ** 62)) return make('same', in64Bits(BigInt(type.least), BigInt(type.most)), term)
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
  if (operator === '%' && right.constant === ULONG_MOST + 1n && left.least >= 0n) return a
  const isShift = operator === '<<' || operator === '>>'
  const shiftsRight = isShift && (operator === '<<' ? right.least < 0n : right.most > 0n)
  if (shiftsRight || operator === '/' || operator === '%') ofKnownSign(a, node)
  if (isShift || ['/', '%', '**'].includes(operator)) ofKnownSign(b, node)
  return make(operator, range(left, right), a, b)
}

function ofNumbers(operator: string, a: Term, b: Term): Term {
  const [left, right, bits] = [a.type, b.type, ranges.OF_BITS[operator]]
  if (bits) {
    const [first, second] = [truncated(a), truncated(b)]
    return make(operator, bits(first.type, second.type), first, second)
  }
  if (left.kind !== 'whole' || right.kind !== 'whole' || operator === '/') return make(operator, REAL, a, b)
  if (operator === '**') return make(operator, isWithin(right, 0, INT_MOST) ? ranges.power(left, right) : REAL, a, b)
  const type = (ranges.OF_WHOLES[operator] as (a: Whole, b: Whole) => Whole)(left, right)
  const isChoice = operator === 'min' || operator === 'max'
  return make(operator, isChoice ? { ...type, isRounded: fitsFloat(left) && fitsFloat(right) } : type, a, b)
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
  const whole = wholeConstant(exact)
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
  if (type.kind !== 'whole') return make('abs', REAL, term)
  const range = between(Math.max(type.least, 0 - type.most, 0), Math.max(0 - type.least, type.most))
  return make('abs', { ...range, mayBeNaN: type.mayBeNaN, isRounded: type.isRounded }, term)
}
