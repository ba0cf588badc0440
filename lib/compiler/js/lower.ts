// Turns terms into the IR. Each operation is done in the narrowest type in which it gives what JavaScript gives.

import { CLAMPED, DOUBLE, type ElementType, FLOAT, HALF, INT, isInteger, LONG, UINT, ULONG } from '../element-types'
import { call, cast, type Expr, infix, prefix, select } from '../ir'
import { convert } from '../operators'
import { HAS_FAILED } from './escapes'
import { mayBeZero } from './ranges'
import { isWide, literal, representationOf, SOFT, widened, workingType } from './representation'
import { COMPARISONS, knownValue } from './terms'
import type { Access, Settings, Term, Variable } from './tree'
import { type Big, INT_MOST, isBoolean, isSafe, isWithin, joinWholes, LONG_MOST, type Whole } from './types'

/** What a read needs of a whole number: all of it, only its low 32 bits, or only the nearest float. */
export type Need = 'all' | 'bits' | 'float'

/** The code around the terms. */
export interface Places {
  read(variable: Variable, term: Term, need: Need): Expr
  load(access: Access): Expr
  hasFailed(): Expr
}

type Pair = [Term, Term]

const RING = ['+', '-', '*']
const ON_BITS = ['&', '|', '^', '<<', '>>', '>>>', 'imul']
const ROUNDINGS = ['floor', 'ceil', 'trunc', 'round']
const WORDS: Readonly<Record<string, string>> = {
  '+': 'add',
  '-': 'subtract',
  '*': 'multiply',
  '%': 'remainder',
  '**': 'power',
}

const nameOf = (type: ElementType): string => (type === SOFT ? 'soft' : type.name)
const helper = (name: string, args: Expr[], type = (args[0] as Expr).type): Expr =>
  call(`${name}_${nameOf((args[0] as Expr).type)}`, args, type)

export class Lowering {
  constructor(
    private readonly settings: Settings,
    private readonly places: Places,
  ) {}

  /** The value in `type`, which holds it or else is a float. */
  as(term: Term, type: ElementType): Expr {
    const known = knownValue(term)
    if (known !== undefined)
      return literal(
        term.type.kind === 'real' && this.settings.real === FLOAT ? Math.fround(Number(known)) : known,
        type,
      )
    const [test, yes, no] = term.args as [Term, Term, Term]
    if (term.op === 'select' && !isBoolean(term.type) && (term.type.kind !== 'real' || type === this.settings.real)) {
      return select(this.as(test, INT), this.as(yes, type), this.as(no, type))
    }
    return widened(this.exact(term, type), type)
  }

  /** The value as a number that may have a fraction. */
  private float(term: Term): Expr {
    const { real } = this.settings
    const { variable } = term
    return variable && knownValue(term) === undefined
      ? widened(this.places.read(variable, term, 'float'), real)
      : this.as(term, real)
  }

  /** The value in whichever type takes the fewest conversions. */
  exact(term: Term, wanted?: ElementType): Expr {
    const { op, type, variable, access } = term
    const own = representationOf(type, this.settings)
    if (knownValue(term) !== undefined) return this.as(term, own)
    if (variable)
      return this.places.read(variable, term, wanted === FLOAT && this.settings.real === FLOAT ? 'float' : 'all')
    if (access) {
      const element = this.places.load(access)
      return element.type === HALF ? { ...element, type: FLOAT } : element
    }
    const [a, b, c] = term.args as [Term, Term, Term]
    if (term === HAS_FAILED) return this.places.hasFailed()
    if (op === 'same') return this.exact(a)
    if (op === 'select' && isBoolean(type)) return this.logic(a, b, c)
    if (op === 'select') return this.as(term, own)
    if (COMPARISONS.includes(op)) return this.compare(op, a, b)
    if (isBoolean(type)) return this.predicate(op, a)
    if (type.kind === 'bigint') return cast(this.bigint(term), own)
    return type.kind === 'real' ? this.real(term) : this.whole(term)
  }

  private logic(test: Term, yes: Term, no: Term): Expr {
    const condition = this.as(test, INT)
    if (knownValue(no) === false) return infix(condition, '&&', this.as(yes, INT))
    return knownValue(yes) === true
      ? infix(condition, '||', this.as(no, INT))
      : select(condition, this.as(yes, INT), this.as(no, INT))
  }

  private predicate(op: string, operand: Term): Expr {
    if (op === '!') return prefix('!', this.as(operand, INT))
    const exact = this.exact(operand)
    const value =
      exact.type === SOFT && op !== 'truth' && op !== 'isSafeInteger' ? call('soft_to_kind', [exact], FLOAT) : exact
    if (!isWide(value.type)) {
      if (op === 'truth') return infix(value, '!=', literal(0, INT), INT)
      return op === 'isSafeInteger' ? helper('is_safe', [cast(value, LONG)], INT) : literal(op !== 'isNaN', INT)
    }
    const names: Record<string, string> = { truth: 'is_true', isInteger: 'is_whole', isSafeInteger: 'is_safe' }
    return names[op] ? helper(names[op], [value], INT) : call(op.toLowerCase(), [value], INT)
  }

  /** The type in which all of these whole numbers are exact. */
  private common(...terms: Term[]): ElementType {
    return workingType(terms.map((term) => term.type as Whole).reduce(joinWholes), this.settings)
  }

  private compare(op: string, a: Term, b: Term): Expr {
    if (a.type.kind === 'real' || b.type.kind === 'real') return infix(this.float(a), op, this.float(b), INT)
    if (a.type.kind === 'whole') {
      const type = representationOf(joinWholes(a.type, b.type as Whole), this.settings)
      const args = [this.as(a, type), this.as(b, type)] as [Expr, Expr]
      return type === SOFT
        ? infix(call('compare_soft', args, FLOAT), op, literal(0, FLOAT), INT)
        : infix(args[0], op, args[1], INT)
    }
    const types = [a.type, b.type] as Big[]
    const [negative, large] = [types.findIndex((it) => it.least < 0n), types.findIndex((it) => it.most > LONG_MOST)]
    if (negative < 0 || large < 0)
      return infix(this.as(a, large < 0 ? LONG : ULONG), op, this.as(b, large < 0 ? LONG : ULONG), INT)
    const [signed, unsigned] = (negative === 0 ? [a, b] : [b, a]) as Pair
    const order = call('compare_signs', [this.as(signed, LONG), this.as(unsigned, ULONG)], INT)
    return negative === 0 ? infix(order, op, literal(0, INT)) : infix(literal(0, INT), op, order)
  }

  private real({ op, args }: Term): Expr {
    const { real } = this.settings
    if (op === 'fround') return cast(this.stored(args[0] as Term, FLOAT), real)
    if (op === 'f16round') return cast({ ...this.stored(args[0] as Term, HALF), type: FLOAT }, real)
    const operands = args.map((arg) => this.float(arg))
    const [a, b] = operands as [Expr, Expr]
    if (op === '/' || RING.includes(op)) return infix(a, op, b)
    if (op === 'negate') return prefix('-', a)
    if (op === '**' && knownValue(args[1] as Term) === 2) return helper('square', [a])
    if (['**', '%', 'min', 'max', 'sign', 'hypot'].includes(op)) return helper(WORDS[op] ?? op, operands)
    return call(op === 'abs' ? 'fabs' : op, operands, real)
  }

  private whole(term: Term): Expr {
    const { op, args } = term
    const [a, b] = args as Pair
    if (ON_BITS.includes(op)) return op === '>>>' ? this.bits(term) : cast(this.bits(term), INT)
    if (op === 'clz32') return call('clz', [cast(this.bits(a), UINT)], UINT)
    if (ROUNDINGS.includes(op))
      return op === 'floor' || op === 'ceil'
        ? call(op, [this.float(a)], this.settings.real)
        : helper(op, [this.float(a)])
    if (op === 'toNumber') {
      const value = this.exact(a)
      return isSafe(term.type)
        ? cast(value, LONG)
        : this.settings.hasDouble
          ? cast(value, DOUBLE)
          : helper('soft_from', [value], SOFT)
    }
    if (op.endsWith('quotient')) return this.quotient(term)
    const keepsValue = ['min', 'max', 'abs', 'negate', 'sign'].includes(op)
    const type = keepsValue
      ? representationOf([term, ...args].map((it) => it.type as Whole).reduce(joinWholes), this.settings)
      : this.common(term, ...args)
    if (op === '**')
      return knownValue(b) === 2 && isSafe(term.type)
        ? helper('square', [this.as(a, type)])
        : helper('whole_power', [this.as(a, type), this.as(b, INT)])
    const operands = args.map((arg) => this.as(arg, type))
    const [left, right] = operands as [Expr, Expr]
    if (type === SOFT || (keepsValue && op !== 'negate') || (op === '%' && isWide(type)))
      return helper(WORDS[op] ?? op, operands)
    if (op === 'negate') return prefix('-', left)
    // The least integer over -1 traps on x86, even for a remainder.
    if (op === '%') return (b.type as Whole).least < 0 ? helper('modulo', operands) : infix(left, op, right)
    const result = infix(left, op, right)
    return type === LONG && !isSafe(term.type) ? call('round_as_double', [result], LONG) : result
  }

  private quotient(term: Term): Expr {
    const [[a, b], rounding] = [term.args as Pair, term.op.split(' ')[0] as string]
    if (isSafe(term.type) && isSafe(a.type) && isSafe(b.type)) {
      const type = this.common(term, a, b)
      const operands = [this.as(a, type), this.as(b, type)] as [Expr, Expr]
      const isPlain =
        rounding === 'trunc' || (rounding === 'floor' && isWithin(a.type, 0, Infinity) && isWithin(b.type, 0, Infinity))
      return isPlain ? infix(operands[0], '/', operands[1]) : helper(`${rounding}_quotient`, operands)
    }
    const wide = this.settings.hasDouble ? DOUBLE : SOFT
    return helper(`${rounding}_quotient`, [this.as(a, wide), this.as(b, wide)])
  }

  /** What JavaScript's conversion to 32 bits gives, as a `uint`. */
  bits(term: Term): Expr {
    const { op, type, variable } = term
    const [known, [a, b, c]] = [knownValue(term), term.args as [Term, Term, Term]]
    if (known !== undefined) return literal(Number(known) >>> 0, UINT)
    if (op === 'select' && type.kind === 'whole') return select(this.as(a, INT), this.bits(b), this.bits(c))
    if (op === '>>') return cast(infix(cast(this.bits(a), INT), op, this.bits(b)), UINT)
    if (ON_BITS.includes(op) && op !== 'imul' && knownValue(b) === 0 && op !== '&') return this.bits(a)
    if (ON_BITS.includes(op)) return infix(this.bits(a), op === 'imul' ? '*' : op.slice(0, 2), this.bits(b))
    // Sums and products that were not rounded have the low bits that the same operations on the low bits give.
    if (RING.includes(op) && isSafe(type) && !isWithin(type, -INT_MOST, INT_MOST))
      return infix(this.bits(a), op, this.bits(b))
    if ((op === '%' || op === 'trunc quotient') && isSafe(a.type) && isSafe(b.type) && mayBeZero(b.type as Whole)) {
      // Dividing by zero gives NaN or an infinity, and so 0 here, which is what these helpers give for it.
      const own = this.common(a, b)
      return cast(helper(op === '%' ? 'modulo' : 'divide', [this.as(a, own), this.as(b, own)]), UINT)
    }
    const value = variable ? this.places.read(variable, term, 'bits') : this.exact(term)
    return cast(
      value.type === SOFT
        ? call('soft_low_bits', [value], ULONG)
        : value.type.kind === 'float'
          ? convert(value, ULONG)
          : value,
      UINT,
    )
  }

  /** The low 64 bits of a bigint. */
  private bigint(term: Term): Expr {
    const { op, args } = term
    const [a, b] = args as Pair
    if (op === 'toBigint') {
      const value = this.exact(a)
      return value.type === SOFT ? call('soft_low_bits', [value], ULONG) : convert(value, ULONG)
    }
    if (op === 'asIntN' || op === 'asUintN') {
      const unused = literal(64 - Number(knownValue(b)), INT)
      return infix(cast(infix(this.as(a, ULONG), '<<', unused), op === 'asIntN' ? LONG : ULONG), '>>', unused)
    }
    const [left, right] = [a.type, b.type] as [Big, Big]
    if (op === '<<' || op === '>>') {
      const value = this.as(a, op === '<<' && right.least >= 0n ? ULONG : workingType(left, this.settings))
      if (right.least >= 0n && right.most < 64n) return infix(value, op, this.as(b, INT))
      const count =
        right.most > LONG_MOST
          ? cast(call('min', [this.as(b, ULONG), literal(64, ULONG)], ULONG), LONG)
          : this.as(b, LONG)
      return helper('shift', [value, count, literal(op === '<<', INT)])
    }
    const operands = [this.as(a, ULONG), this.as(b, ULONG)] as [Expr, Expr]
    if (op === '**') return call('raise_ulong', operands, ULONG)
    if (op !== '/' && op !== '%') return infix(operands[0], op, operands[1])
    return call(
      op === '/' ? 'bigint_quotient' : 'bigint_remainder',
      [...operands, literal(left.least < 0n, INT), literal(right.least < 0n, INT)],
      ULONG,
    )
  }

  /** The value as a typed array with these elements stores it. */
  stored(term: Term, element: ElementType): Expr {
    if (element === DOUBLE || element === FLOAT || term.type.kind === 'bigint') return this.as(term, element)
    if (isInteger(element) && element !== CLAMPED) return cast(this.bits(term), element)
    const value = this.exact(term)
    return convert(value.type === SOFT ? widened(value, FLOAT) : value, element)
  }

  /**
   * An index that is in range or else will be checked. No such index has been rounded on its way, so its sums and
   * products need no rounding. With `isTrusted` it is taken to be below 2^31, and then so are all of its positive parts.
   */
  index(term: Term, isTrusted: boolean): Expr {
    const { op, type, args } = term
    const own = workingType(type, this.settings)
    const isPositive = (part: Term): boolean => isWithin(part.type, 0, Infinity)
    if (
      !RING.includes(op) ||
      own === INT ||
      isWide(own) ||
      knownValue(term) !== undefined ||
      args.some((arg) => isWide(this.common(arg)))
    )
      return this.exact(term)
    const isSmall = isTrusted && op !== '-' && args.every(isPositive)
    const [a, b] = args.map((arg) => widened(this.index(arg, isSmall), isSmall ? INT : LONG)) as [Expr, Expr]
    return infix(a, op, b)
  }
}
