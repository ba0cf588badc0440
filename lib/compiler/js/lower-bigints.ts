// Operations on bigints. Most code needs only their low 64 bits, or stays within those.

import { DOUBLE, INT, LONG, ULONG } from '../element-types'
import { call, cast, type Expr, infix, prefix, select } from '../ir'
import { convert } from '../operators'
import { helper, type Lowering, type Pair } from './lowering'
import { BIG, isFloating, literal, workingType } from './representation'
import { constant, knownValue } from './terms'
import type { Term } from './tree'
import { type Big, isSafe, join } from './types'

/** The low bits of their results follow from the low bits of their operands. */
const MODULAR: Readonly<Record<string, string>> = {
  '+': 'add',
  '-': 'subtract',
  '*': 'multiply',
  '&': 'and',
  '|': 'or',
  '^': 'xor',
}

const rangeOf = (...terms: Term[]): Big => terms.map(({ type }) => type).reduce((a, b) => join(a, b) as Big) as Big
const isShortCount = ({ least, most }: Big): boolean => least >= 0n && most < 64n

function shifted(lowering: Lowering, op: string, value: Expr, count: Term): Expr {
  const places = call('big_count', [lowering.as(count, BIG)], INT)
  return call('big_shift', [lowering.converted(value, BIG), op === '<<' ? places : prefix('-', places)], BIG)
}

function divided(lowering: Lowering, term: Term): Expr {
  const [a, b] = term.args as Pair
  const range = rangeOf(term, a, b)
  const own = workingType(range, lowering.settings)
  const type = own === LONG && range.least >= 0n ? ULONG : own
  const operands = [lowering.as(a, type), lowering.as(b, type)]
  if (type === BIG) return call(term.op === '/' ? 'big_quotient' : 'big_remainder', operands, BIG)
  return helper(term.op === '/' ? 'divide' : 'modulo', operands)
}

/** The low 64 bits, as a `ulong`. */
export function lowBits(lowering: Lowering, term: Term): Expr {
  const { op, variable, access } = term
  const [a, b, c] = term.args as [Term, Term, Term]
  const of = (operand: Term): Expr => lowBits(lowering, operand)
  const low = (value: Expr): Expr => lowering.converted(value, ULONG)
  const known = knownValue(term)
  if (known !== undefined) return literal(known, ULONG)
  if (variable) return low(lowering.places.read(variable, term, 'bits'))
  if (access) return low(lowering.exact(term))
  if (op === 'select') return select(lowering.as(a, INT), of(b), of(c))
  if (op === 'toBigint') return convert(lowering.exact(a), ULONG)
  if (op in MODULAR) return infix(of(a), op, of(b))
  if (op === '**') return call('raise_ulong', [of(a), of(b)], ULONG)
  if (op === '/' || op === '%') return low(divided(lowering, term))
  if (op === 'asIntN' || op === 'asUintN') {
    const unused = literal(64 - Number(knownValue(b)), INT)
    return low(infix(cast(infix(of(a), '<<', unused), op === 'asIntN' ? LONG : ULONG), '>>', unused))
  }
  const count = b.type as Big
  const value = op === '<<' && count.least >= 0n ? of(a) : lowering.as(a, workingType(a.type, lowering.settings))
  if (value.type !== BIG && isShortCount(count)) return low(infix(value, op, cast(of(b), INT)))
  return low(shifted(lowering, op, value, b))
}

export function exactBigint(lowering: Lowering, term: Term): Expr {
  const { op } = term
  const [a, b] = term.args as Pair
  const own = workingType(term.type, lowering.settings)
  if (own !== BIG) return cast(lowBits(lowering, term), own)
  if (op === '/' || op === '%') return divided(lowering, term)
  if (op === 'toBigint') {
    const value = lowering.exact(a)
    if (!isFloating(value.type)) return lowering.converted(cast(value, LONG), BIG)
    return call('big_from_bits', [call('as_ulong', [cast(value, DOUBLE)], ULONG)], BIG)
  }
  const left = lowering.as(a, BIG)
  if (op === '**') return call('big_power', [left, lowBits(lowering, b)], BIG)
  return op in MODULAR ? call(`big_${MODULAR[op]}`, [left, lowering.as(b, BIG)], BIG) : shifted(lowering, op, left, b)
}

/** For two bigints that are within 64 bits. */
export function compareBigints(lowering: Lowering, op: string, a: Term, b: Term): Expr {
  const type = workingType(rangeOf(a, b), lowering.settings)
  const operands = [lowering.as(a, type), lowering.as(b, type)] as [Expr, Expr]
  if (type !== BIG) return infix(operands[0], op, operands[1], INT)
  return infix(call('big_compare', operands, INT), op, literal(0, INT))
}

/** `'truth'`, or one of the tests of checks.ts. */
export function bigintPredicate(lowering: Lowering, op: string, operand: Term): Expr {
  if (op === 'truth') return compareBigints(lowering, '!=', operand, constant(0n))
  return call(op === 'is exact' ? 'big_is_exact' : 'big_fits', [lowering.as(operand, BIG)], INT)
}

/** `Number()` of a bigint that is within 64 bits. */
export function toNumber(lowering: Lowering, term: Term): Expr {
  const [operand] = term.args as Pair
  const value = lowering.as(operand, workingType(operand.type, lowering.settings))
  if (isSafe(term.type)) return cast(value, LONG)
  if (value.type === LONG && workingType(term.type, lowering.settings) === LONG)
    return call('round_as_double', [value], LONG)
  if (value.type !== BIG) return cast(value, DOUBLE)
  const low = lowering.converted(value, ULONG)
  return select(call('big_is_negative', [value], INT), cast(cast(low, LONG), DOUBLE), cast(low, DOUBLE))
}
