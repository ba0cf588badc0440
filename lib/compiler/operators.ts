// Conversions and arithmetic, with a defined result where C has none. Each rule is decided here and nowhere else, and
// each operation rounds to its own type, so fusing operations cannot change a result.

import { complexArithmetic, eitherPart } from './complex'
import {
  BOOL,
  CLAMPED,
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  HALF,
  INT,
  isInteger,
  limitsOf,
  UINT,
  ULONG,
  unsignedOf,
} from './element-types'
import * as ir from './ir'
import { cast, type Expr, infix, prefix, select, text } from './ir'

export function integer(value: number, type: ElementType = INT): Expr {
  return cast(text(String(value), INT), type)
}

/** The literal of a number that the float `type` holds. */
export function float(value: number, type: ElementType): Expr {
  const finite = `${value.toExponential()}${type === DOUBLE ? '' : 'f'}`
  return ir.number(Number.isFinite(value) ? finite : `${value < 0 ? '-' : ''}INFINITY`, value, type)
}

/** The value as a typed array stores it: floats are truncated, integers wrap, and NaN and the infinities become 0. `Bool` is `truth`. */
export function convert(operand: Expr, type: ElementType): Expr {
  const from = operand.type
  if (from === type) return operand
  if (type === BOOL) return cast(truth(operand), BOOL)
  if (type.part) {
    const [re, im] = from.part ? ir.parts(operand) : [operand, integer(0)]
    return ir.pair(convert(re, type.part), convert(im, type.part), type)
  }
  if (type === HALF) {
    const real = from === DOUBLE ? operand : cast(operand, FLOAT)
    return ir.call(`halve_${real.type.name}`, [real], HALF)
  }
  if (type === CLAMPED && from.kind !== 'float') return ir.call('convert_uchar_sat', [operand], CLAMPED)
  if (type === CLAMPED) {
    // NVIDIA saturates a double's NaN to 128, so `fmax` makes it 0 first.
    const positive = ir.call('fmax', [operand, integer(0, computedAs(from))], from)
    return ir.call('convert_uchar_sat_rte', [positive], CLAMPED)
  }
  const wraps = from.kind === 'float' && type.kind !== 'float'
  return cast(wraps ? ir.call(`wrap_${from.name}`, [operand], ULONG) : operand, type)
}

/** A function of OpenCL C, of operands and a result in `type`. */
export function call(name: string, operands: readonly Expr[], type: ElementType): Expr {
  const args = operands.map((operand) => convert(operand, type))
  return type === HALF ? convert(ir.call(name, args, FLOAT), HALF) : ir.call(name, args, type)
}

/** `a operator b` in `type`, for + - * / and %. The quotient of integers is truncated. */
export function arithmetic(operator: string, a: Expr, b: Expr, type: ElementType): Expr {
  const [left, right] = [convert(a, type), convert(b, type)]
  if (type.part) return complexArithmetic(operator, left, right)
  const isFloat = type.kind === 'float'
  if (operator === '%') return call(isFloat ? 'fmod' : `modulo_${type.name}`, [left, right], type)
  if (isFloat) return convert(infix(left, operator, right, computedAs(type)), type)
  if (operator === '/') return call(`divide_${type.name}`, [left, right], type)
  // Signed overflow is undefined in C, and narrow types would be promoted to a signed one.
  const wide = type === CLAMPED ? INT : type.bytes === 8 ? ULONG : UINT
  return convert(infix(cast(left, wide), operator, cast(right, wide)), type)
}

/** The quotient, rounded toward 0. Clamped bytes store that of a divisor of 0 as JavaScript does, as 255. */
export function truncatedQuotient(a: Expr, b: Expr, type: ElementType): Expr {
  const quotient = arithmetic('/', a, b, type)
  if (type.kind === 'float') return call('trunc', [quotient], type)
  if (type !== CLAMPED) return quotient
  return select(infix(truth(a), '&', prefix('!', truth(b))), integer(255, type), quotient)
}

/** NumPy's `//`. Floats go by the exact remainder, so that `1 // 0.1` is 9. */
export function flooredQuotient(a: Expr, b: Expr, type: ElementType): Expr {
  if (type.kind === 'unsigned') return truncatedQuotient(a, b, type)
  const rest = arithmetic('%', a, b, type)
  const isBelow = infix(truth(rest), '&', infix(isNegative(rest), '!=', isNegative(b)))
  const quotient = arithmetic('/', a, b, type)
  if (type.kind === 'signed') return arithmetic('-', quotient, isBelow, type)
  const nearlyWhole = arithmetic('-', arithmetic('/', arithmetic('-', a, rest, type), b, type), isBelow, type)
  const floor = call('floor', [nearlyWhole], type)
  const isShort = compare('>', arithmetic('-', nearlyWhole, floor, type), float(0.5, FLOAT), type)
  const whole = call('copysign', [arithmetic('+', floor, isShort, type), quotient], type)
  return select(truth(b), whole, quotient)
}

/** NumPy's `%`, whose result has the sign of the divisor. */
export function flooredRemainder(a: Expr, b: Expr, type: ElementType): Expr {
  const rest = arithmetic('%', a, b, type)
  if (type.kind === 'unsigned') return rest
  const moved = select(infix(isNegative(rest), '!=', isNegative(b)), arithmetic('+', rest, b, type), rest)
  return select(truth(rest), moved, type.kind === 'float' ? call('copysign', [rest, b], type) : rest)
}

export function negate(operand: Expr): Expr {
  const { type } = operand
  return isInteger(type) ? arithmetic('-', cast(integer(0), type), operand, type) : prefix('-', operand)
}

/** Not OpenCL's `abs`: compilers take its result for the least integer to be undefined. */
export function absolute(operand: Expr): Expr {
  if (operand.type.part) return ir.call('hypot', ir.parts(operand), operand.type.part)
  if (operand.type.kind === 'float') return ir.call('fabs', [operand], operand.type)
  return operand.type.kind === 'signed' ? ir.call('max', [operand, negate(operand)], operand.type) : operand
}

export function isNegative(operand: Expr): Expr {
  return infix(operand, '<', integer(0), INT)
}

/** 1 unless it is 0. NaN counts as true. */
export function truth(operand: Expr): Expr {
  return operand.type.part ? eitherPart(operand, truth) : infix(operand, '!=', integer(0), INT)
}

/** 1 or 0. A negative integer is less than every unsigned one, whatever `type` it is converted to. */
export function compare(operator: string, a: Expr, b: Expr, type: ElementType): Expr {
  if (type.part) {
    // Complex numbers have no order, so the operator is == or !=.
    const others = ir.parts(convert(b, type))
    const differs = eitherPart(convert(a, type), (part, index) => infix(part, '!=', others[index] as Expr, INT))
    return operator === '!=' ? differs : prefix('!', differs)
  }
  const plain = infix(convert(a, type), operator, convert(b, type), INT)
  const signed = type.kind === 'unsigned' ? [a, b].find((it) => it.type.kind === 'signed') : undefined
  if (!signed) return plain
  const whenNegative = operator === '!=' || operator.startsWith(signed === a ? '<' : '>')
  return select(isNegative(signed), integer(Number(whenNegative)), plain)
}

/** Whether the float `type` has every value of an integer type. */
const holdsAll = (type: ElementType, integers: ElementType): boolean => integers.bytes < computedAs(type).bytes

/** 1 or 0, by the true values of two real operands of any types. `type` is the one in which C would compare them. */
export function compareExactly(operator: string, a: Expr, b: Expr, type: ElementType): Expr {
  const whole = [a, b].find((it) => isInteger(it.type))
  if (type.kind !== 'float' || !whole || holdsAll(type, whole.type)) return compare(operator, a, b, type)
  // Rounding keeps the order, so only an integer that rounds to the float needs a second look, as integers.
  const real = whole === a ? b : a
  const limit = float(Number(limitsOf(whole.type)[1] + 1n), FLOAT)
  const whenBeyond = operator === '!=' || operator.startsWith(whole === a ? '<' : '>')
  const tied = select(
    compare('>=', real, limit, type),
    integer(Number(whenBeyond)),
    compare(operator, a, b, whole.type),
  )
  return select(compare('==', a, b, type), tied, compare(operator, a, b, type))
}

export const isNotANumber = (operand: Expr): Expr => infix(operand, '!=', operand, INT)

export function choose(condition: Expr, yes: Expr, no: Expr, type: ElementType): Expr {
  return select(truth(condition), convert(yes, type), convert(no, type))
}

/** `a operator b` in an integer `type`, for & | ^ and, with the count taken modulo the width, << and >>. */
export function bitwise(operator: string, a: Expr, b: Expr, type: ElementType): Expr {
  // Shifting a bit into the sign is undefined in C.
  const own = operator === '<<' ? unsignedOf(type) : type
  return cast(infix(cast(a, own), operator, cast(b, own)), type)
}

/** A count that is negative or at least the width shifts every bit out, as in NumPy. Clamped bytes shift left as in JavaScript. */
export function shift(operator: '<<' | '>>', a: Expr, count: Expr, type: ElementType): Expr {
  if (type === CLAMPED && operator === '<<') return convert(bitwise('<<', a, count, INT), CLAMPED)
  const isInRange = infix(cast(count, ULONG), '<', integer(8 * type.bytes, ULONG), INT)
  const keepsSign = operator === '>>' && type.kind === 'signed'
  const rest = keepsSign ? bitwise('>>', a, integer(8 * type.bytes - 1), type) : integer(0, type)
  return select(isInRange, bitwise(operator, a, count, type), rest)
}

/** OpenCL's `min` and `max` are undefined for NaN and the infinities, so floats get `fmin` and `fmax`. */
export function extreme(name: 'min' | 'max', a: Expr, b: Expr, type: ElementType): Expr {
  return call(type.kind === 'float' ? `f${name}` : name, [a, b], type)
}

/** `Math.min` or `Math.max` of operands of one type: NaN spreads, and -0 is less than 0. */
export function mathExtreme(name: 'min' | 'max', a: Expr, b: Expr): Expr {
  if (a.type.kind !== 'float') return ir.call(name, [a, b], a.type)
  const winsTie = truth(ir.call('signbit', [name === 'min' ? a : b], INT))
  const wins = infix(infix(a, name === 'min' ? '<' : '>', b, INT), '|', infix(infix(a, '==', b, INT), '&', winsTie))
  return select(infix(wins, '|', isNotANumber(a)), a, b)
}

export function clamp(operand: Expr, least: Expr, most: Expr, type: ElementType): Expr {
  return call(`clamp_${type.name}`, [operand, least, most], type)
}

export function sign(operand: Expr): Expr {
  return ir.call(`sign_${operand.type.name}`, [operand], operand.type)
}

/** A power in the float `type`. That of two integers is exact wherever `type` can hold it, which `pow` is not. */
export function power(base: Expr, exponent: Expr, type: ElementType): Expr {
  const general = call('pow', [base, exponent], type)
  if (base.type.kind === 'float' || exponent.type.kind === 'float' || type === HALF) return general
  const multiplied = ir.call(`raise_${type.name}`, [convert(base, type), cast(exponent, ULONG)], type)
  const isExact = infix(absolute(multiplied), '<=', float(type === DOUBLE ? 2 ** 53 : 2 ** 24, FLOAT), INT)
  return select(infix(prefix('!', isNegative(exponent)), '&', isExact), multiplied, general)
}

/** An unsigned integer that sorts as `TypedArray.prototype.sort` does: -0 before 0, NaN last. */
export function sortKey(operand: Expr): Expr {
  return ir.call(`key_${operand.type.name}`, [operand], unsignedOf(computedAs(operand.type)))
}
