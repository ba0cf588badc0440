// Complex arithmetic, written out in the IR's operations on floats. Both operands have the same complex type.

import { INT } from './element-types'
import { cast, type Expr, infix, pair, parts, prefix, select, text } from './ir'
import { add, apply, type Binary, divide, isZero, multiply, subtract } from './real'

/** By Smith's method, which scales by the divisor's larger part, so that no square overflows. */
function quotient(left: Expr, right: Expr): Expr {
  const [[a, b], [c, d]] = [parts(left), parts(right)]
  const isRealLarger = infix(apply('fabs', c), '>=', apply('fabs', d), INT)
  const choose: Binary = (yes, no) => select(isRealLarger, yes, no)
  const [large, small, first, second] = [choose(c, d), choose(d, c), choose(a, b), choose(b, a)]
  const ratio = select(isZero(small), cast(text('0', INT), small.type), divide(small, large))
  const scale = add(large, multiply(small, ratio))
  const im = divide(subtract(second, multiply(first, ratio)), scale)
  return pair(divide(add(first, multiply(second, ratio)), scale), choose(im, prefix('-', im)), left.type)
}

/** `left operator right`, for + - * and /. */
export function complexArithmetic(operator: string, left: Expr, right: Expr): Expr {
  if (operator === '/') return quotient(left, right)
  if (operator !== '*') return infix(left, operator, right)
  const [[a, b], [c, d]] = [parts(left), parts(right)]
  return pair(subtract(multiply(a, c), multiply(b, d)), add(multiply(a, d), multiply(b, c)), left.type)
}

export function conjugate(operand: Expr): Expr {
  const [re, im] = parts(operand)
  return pair(re, prefix('-', im), operand.type)
}

export function complexExp(operand: Expr): Expr {
  const [re, im] = parts(operand)
  const size = apply('exp', re)
  // The power of a real number is real, also where it is infinite.
  return pair(multiply(size, apply('cos', im)), select(isZero(im), im, multiply(size, apply('sin', im))), operand.type)
}

/** 1 or 0, as `test` holds for either part. */
export function eitherPart(operand: Expr, test: (part: Expr, index: number) => Expr): Expr {
  const [re, im] = parts(operand)
  return infix(test(re, 0), '|', test(im, 1), INT)
}
