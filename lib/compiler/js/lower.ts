// Turns terms into the IR. Each operation is done in the narrowest type in which it gives what JavaScript gives.

import { CLAMPED, DOUBLE, type ElementType, FLOAT, HALF, INT, isInteger, LONG, ULONG } from '../element-types'
import { call, cast, type Expr, infix, prefix, select } from '../ir'
import { convert } from '../operators'
import { bigintPredicate, compareBigints, exactBigint, lowBits, toNumber } from './lower-bigints'
import { compareReals, real } from './lower-reals'
import { bits, compareWholes, signOf, whole } from './lower-wholes'
import { helper, type Lowering, type Places } from './lowering'
import { BIG, isFloating, literal, representationOf } from './representation'
import { COMPARISONS, HAS_FAILED, knownValue } from './terms'
import type { Settings, Term } from './tree'
import { isBoolean, mayBeMinusZero } from './types'

const TESTS: Readonly<Record<string, string>> = { isInteger: 'is_whole', isSafeInteger: 'is_safe' }

export class TermLowering implements Lowering {
  hasWholeDoubles = false

  constructor(
    readonly settings: Settings,
    readonly places: Places,
  ) {}

  as(term: Term, type: ElementType): Expr {
    const { op, type: own } = term
    const isRoundedFirst = own.kind === 'real' && this.settings.real === FLOAT
    const known = knownValue(term)
    if (known !== undefined) return literal(isRoundedFirst ? Math.fround(Number(known)) : known, type)
    if (op === 'select' && !isBoolean(own) && (own.kind !== 'real' || type === FLOAT || type === this.settings.real)) {
      const [test, yes, no] = term.args as [Term, Term, Term]
      return select(this.as(test, INT), this.as(yes, type), this.as(no, type))
    }
    const value = this.exact(term, type)
    const converted = this.converted(value, type)
    if (!isFloating(type) || isFloating(value.type) || !mayBeMinusZero(own)) return converted
    return call('copysign', [converted, select(signOf(this, term), literal(-1, type), literal(1, type))], type)
  }

  converted(value: Expr, type: ElementType): Expr {
    const from = value.type
    if (from === type) return value
    if (from === BIG) return cast(call('big_low', [value], ULONG), type)
    if (type === BIG) return call(from === ULONG ? 'big_from_ulong' : 'big_from_long', [value], BIG)
    const { flushesDenormals, hasDouble } = this.settings
    if (!flushesDenormals || !hasDouble || !isFloating(from) || !isFloating(type)) return cast(value, type)
    // The device's own conversion would turn the smallest floats into 0.
    return type === FLOAT
      ? call('soft_to_float', [call('as_ulong', [value], ULONG)], FLOAT)
      : call('as_double', [call('soft_from_float', [value], ULONG)], DOUBLE)
  }

  operand(term: Term, type: ElementType): Expr {
    const { variable } = term
    if (!variable?.input || knownValue(term) !== undefined) return this.as(term, type)
    return this.converted(this.places.read(variable, term, type === FLOAT ? 'float' : 'double'), type)
  }

  exact(term: Term, wanted?: ElementType): Expr {
    const { op, type, variable, access } = term
    const own = representationOf(type, this.settings)
    if (knownValue(term) !== undefined) return this.as(term, own)
    if (variable && type.kind === 'bigint' && own !== BIG) return cast(lowBits(this, term), own)
    if (variable) return this.places.read(variable, term, wanted === FLOAT ? 'float' : 'all')
    if (access) {
      const element = this.places.load(access)
      return element.type === HALF ? cast(element, FLOAT) : element
    }
    const [a, b, c] = term.args as [Term, Term, Term]
    if (term === HAS_FAILED) return this.places.hasFailed()
    if (op === 'same') return this.exact(a, wanted)
    if (op === 'select') return isBoolean(type) ? this.logic(a, b, c) : this.as(term, own)
    if (op === 'toNumber') return toNumber(this, term)
    if (COMPARISONS.includes(op)) return this.compare(op, a, b)
    if (isBoolean(type)) return this.predicate(op, a)
    if (type.kind === 'bigint') return exactBigint(this, term)
    if (type.kind === 'real') return real(this, term, wanted)
    const result = whole(this, term)
    // `Math.floor` of a fraction is left out, since it takes a double whatever the ranges are.
    this.hasWholeDoubles ||= result.type === DOUBLE && a.type.kind === 'whole'
    return result
  }

  private logic(test: Term, yes: Term, no: Term): Expr {
    const condition = this.as(test, INT)
    if (knownValue(no) === false) return infix(condition, '&&', this.as(yes, INT))
    return knownValue(yes) === true
      ? infix(condition, '||', this.as(no, INT))
      : select(condition, this.as(yes, INT), this.as(no, INT))
  }

  private compare(op: string, a: Term, b: Term): Expr {
    if (a.type.kind === 'bigint') return compareBigints(this, op, a, b)
    return a.type.kind === 'whole' && b.type.kind === 'whole'
      ? compareWholes(this, op, a, b)
      : compareReals(this, op, a, b)
  }

  private predicate(op: string, operand: Term): Expr {
    if (op === '!') return prefix('!', this.as(operand, INT))
    if (operand.type.kind === 'bigint') return bigintPredicate(this, op, operand)
    const exact = this.exact(operand)
    if (!isFloating(exact.type)) {
      if (op === 'truth') return infix(exact, '!=', literal(0, INT), INT)
      return op === 'isSafeInteger' ? helper('is_safe', [cast(exact, LONG)], INT) : literal(op !== 'isNaN', INT)
    }
    const value =
      this.settings.flushesDenormals && operand.type.kind === 'real' ? this.converted(exact, this.settings.real) : exact
    if (op === 'truth') return infix(call('fabs', [value], value.type), '>', literal(0, value.type), INT)
    return TESTS[op] ? helper(TESTS[op], [value], INT) : call(op.toLowerCase(), [value], INT)
  }

  stored(term: Term, element: ElementType): Expr {
    if (element === DOUBLE || element === FLOAT) return this.as(term, element)
    if (term.type.kind === 'bigint') return cast(lowBits(this, term), element)
    if (isInteger(element) && element !== CLAMPED) return cast(bits(this, term), element)
    // A float holds every whole number that is not infinite as a half, and keeps the sign of its zero.
    return convert(element === HALF && term.type.kind === 'whole' ? this.as(term, FLOAT) : this.exact(term), element)
  }
}
