// Operations on whole numbers: in integers where their ranges allow, and in doubles beyond.

import { DOUBLE, type ElementType, INT, LONG, UINT, ULONG } from '../element-types'
import { call, cast, type Expr, infix, prefix, select } from '../ir'
import { convert } from '../operators'
import { typeForExact } from './lower-reals'
import { helper, ignoringZeroSign, type Lowering, type Pair, RING } from './lowering'
import { isFloating, literal, representationOf, workingType } from './representation'
import { constant, knownValue } from './terms'
import type { Term } from './tree'
import { INT_MOST, isSafe, isWithin, joinWholes, mayBeMinusZero, mayBeZero, sizeOf, type Whole } from './types'

const ON_BITS = ['&', '|', '^', '<<', '>>', '>>>', 'imul']
const ROUNDINGS = ['floor', 'ceil', 'trunc', 'round']
/** Their results have no digits but their operands'. */
const KEEP_VALUE = ['min', 'max', 'abs', 'negate', 'sign']
/** An index past 2^53 stays out of range when summands up to this size are added, even thousands of them. */
const SMALL_SUMMAND = 2 ** 40

const rangeOf = (...terms: Term[]): Whole => terms.map((term) => term.type as Whole).reduce(joinWholes)

/** The type in which all of these whole numbers are exact. */
const common = ({ settings }: Lowering, ...terms: Term[]): ElementType => workingType(rangeOf(...terms), settings)

function rounding(name: string, value: Expr): Expr {
  return name === 'floor' || name === 'ceil' ? call(name, [value], value.type) : helper(name, [value])
}

/** Whether it is a remainder or a rounded quotient that only a divisor of 0 keeps from being done in integers. */
function mayDivideByZero({ op, args }: Term): boolean {
  const isDivision = op === '%' || op.endsWith('quotient')
  return isDivision && args.every(({ type }) => isSafe(type)) && mayBeZero((args[1] as Term).type as Whole)
}

/** A remainder or a rounded quotient in an integer type. A divisor of 0 gives 0. */
function divided(lowering: Lowering, { op, args }: Term, type: ElementType): Expr {
  const [a, b] = args as Pair
  const operands = [lowering.as(a, type), lowering.as(b, type)] as [Expr, Expr]
  const isTruncated = op === 'trunc quotient' || (op === 'floor quotient' && isWithin(rangeOf(a, b), 0, Infinity))
  if (op !== '%' && !isTruncated) return helper(op.replace(' ', '_'), operands)
  // The least integer over -1 traps on x86, even for a remainder, as a division by 0 does.
  if (!isWithin(b.type, 1, Infinity)) return helper(op === '%' ? 'modulo' : 'divide', operands)
  return infix(operands[0], op === '%' ? op : '/', operands[1])
}

function quotient(lowering: Lowering, term: Term): Expr {
  const [a, b] = term.args as Pair
  if ([term, a, b].every(({ type }) => isSafe(type))) return divided(lowering, term, common(lowering, term, a, b))
  return rounding(term.op.split(' ')[0] as string, infix(lowering.as(a, DOUBLE), '/', lowering.as(b, DOUBLE)))
}

/** A `long` has more digits than a double, so a result past 2^53 is rounded. */
function asInJavaScript({ type }: Term, result: Expr): Expr {
  return result.type === LONG && !isSafe(type) ? call('round_as_double', [result], LONG) : result
}

function power(lowering: Lowering, term: Term, type: ElementType): Expr {
  const [base, exponent] = term.args as Pair
  if (knownValue(exponent) === 2) return asInJavaScript(term, helper('square', [lowering.as(base, type)]))
  if (type === DOUBLE) return helper('power', [lowering.as(base, type), lowering.as(exponent, type)])
  return helper('whole_power', [lowering.as(base, type), lowering.as(exponent, INT)])
}

export function whole(lowering: Lowering, term: Term): Expr {
  const { settings } = lowering
  const { op, args } = term
  const [a] = args as Pair
  if (ON_BITS.includes(op)) return op === '>>>' ? bits(lowering, term) : cast(bits(lowering, term), INT)
  if (op === 'clz32') return call('clz', [bits(lowering, a)], UINT)
  if (ROUNDINGS.includes(op)) return rounding(op, lowering.operand(a, typeForExact(settings, a)))
  if (op.endsWith('quotient')) return quotient(lowering, term)
  const keepsValue = KEEP_VALUE.includes(op)
  const type = (keepsValue ? representationOf : workingType)(rangeOf(term, ...args), settings)
  if (op === '**') return power(lowering, term, type)
  if (op === '%' && !isFloating(type)) return divided(lowering, term, type)
  const operands = args.map((arg) => lowering.as(arg, type))
  const [left, right] = operands as [Expr, Expr]
  if (op === 'negate') return prefix('-', left)
  if (op === '%' || (op === 'abs' && isFloating(type))) return call(op === '%' ? 'fmod' : 'fabs', operands, type)
  if (keepsValue) return helper(op, operands)
  return asInJavaScript(term, infix(left, op, right))
}

export function compareWholes(lowering: Lowering, op: string, a: Term, b: Term): Expr {
  if (a.op === '%' && mayDivideByZero(a) && isSafe(b.type)) {
    // A divisor of 0 gives NaN, which passes only `!=`.
    const [dividend, divisor] = a.args as Pair
    const type = common(lowering, dividend, divisor, b)
    const plain = infix(divided(lowering, a, type), op, lowering.as(b, type), INT)
    const isUnequal = op === '!='
    return infix(compareWholes(lowering, isUnequal ? '==' : '!=', divisor, constant(0)), isUnequal ? '||' : '&&', plain)
  }
  const type = representationOf(rangeOf(a, b), lowering.settings)
  return infix(lowering.as(ignoringZeroSign(a), type), op, lowering.as(ignoringZeroSign(b), type), INT)
}

/** What JavaScript's conversion to 32 bits gives, as a `uint`. */
export function bits(lowering: Lowering, term: Term): Expr {
  const { op, type, variable } = term
  const [a, b, c] = term.args as [Term, Term, Term]
  const of = (operand: Term): Expr => bits(lowering, operand)
  const known = knownValue(term)
  if (known !== undefined) return literal(Number(known) >>> 0, UINT)
  if (op === 'select' && type.kind === 'whole') return select(lowering.as(a, INT), of(b), of(c))
  if (op === '>>') return cast(infix(cast(of(a), INT), op, of(b)), UINT)
  if (ON_BITS.includes(op) && op !== 'imul' && knownValue(b) === 0 && op !== '&') return of(a)
  if (ON_BITS.includes(op)) return infix(of(a), op === 'imul' ? '*' : op.slice(0, 2), of(b))
  // Sums and products that were not rounded have the low bits that the same operations on the low bits give.
  if (RING.includes(op) && isSafe(type) && !isWithin(type, -INT_MOST, INT_MOST)) return infix(of(a), op, of(b))
  // Dividing by zero gives NaN or an infinity, whose bits are 0.
  if (mayDivideByZero(term)) return cast(divided(lowering, term, common(lowering, a, b)), UINT)
  const value = variable ? lowering.places.read(variable, term, 'bits') : lowering.exact(term)
  return cast(isFloating(value.type) ? convert(value, ULONG) : value, UINT)
}

/** 1 if the number is negative or is -0, and otherwise 0. */
export function signOf(lowering: Lowering, term: Term): Expr {
  const { op, type, variable } = term
  const [a, b, c] = term.args as [Term, Term, Term]
  const of = (operand: Term): Expr => signOf(lowering, operand)
  const isNegative = (): Expr => compareWholes(lowering, '<', term, constant(0))
  const known = knownValue(term)
  if (known !== undefined) return literal(1 / Number(known) < 0 || Number(known) < 0, INT)
  if (!mayBeMinusZero(type)) return (type as Whole).least >= 0 ? literal(0, INT) : isNegative()
  if (op === 'select') return select(lowering.as(a, INT), of(b), of(c))
  if (op === '*' || op.endsWith('quotient')) return infix(of(a), '^', of(b))
  if (op === '%' || op === 'sign' || op === 'same') return of(a)
  if (op === 'negate') return prefix('!', of(a))
  if (op === 'min' || op === 'max') return infix(of(a), op === 'min' ? '|' : '&', of(b))
  if (op === '**') return infix(of(a), '&', lowering.as(b, INT))
  const value = lowering.exact(term)
  if (isFloating(value.type)) return infix(call('signbit', [value], INT), '!=', literal(0, INT))
  if (variable) return lowering.places.read(variable, term, 'sign')
  const areBothNegative = infix(of(a), '&', op === '-' ? prefix('!', of(b)) : of(b))
  return infix(infix(value, '<', literal(0, INT), INT), '|', areBothNegative)
}

/** Whether two large parts of a sum could cancel, so that what JavaScript has rounded off them would show. */
function mayCancel({ op, args }: Term): boolean {
  const [a, b] = args.map(({ type }) => type) as [Whole, Whole]
  if (op === '*' || Math.min(sizeOf(a), sizeOf(b)) <= SMALL_SUMMAND) return false
  return op === '-' || Math.min(a.least, b.least) < -SMALL_SUMMAND
}

/**
 * An index that is in range or else will be checked. A product or a sum that JavaScript would round is far out of range,
 * and so needs no rounding. With `isTrusted` the index is taken to be below 2^31, and then so are all of its positive parts.
 */
export function index(lowering: Lowering, term: Term, isTrusted: boolean): Expr {
  const { op, type, args } = term
  const own = workingType(type, lowering.settings)
  const isInIntegers = !isFloating(own) && RING.includes(op) && !isFloating(common(lowering, ...args))
  if (!isInIntegers || own === INT || knownValue(term) !== undefined || mayCancel(term)) return lowering.exact(term)
  const isSmall = isTrusted && op !== '-' && args.every((arg) => isWithin(arg.type, 0, Infinity))
  const part = (arg: Term): Expr => cast(index(lowering, arg, isSmall), isSmall ? INT : LONG)
  return infix(part(args[0] as Term), op, part(args[1] as Term))
}
