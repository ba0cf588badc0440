// Functions that OpenCL C lacks, or lacks for some of our types, written out in operations that every target has.

import { complexArithmetic, complexExp } from './complex'
import { DOUBLE, type ElementType, FLOAT, HALF } from './element-types'
import { type Expr, pair, parts, prefix, select } from './ir'
import { float, isNotANumber } from './operators'
import { add, apply, both, divide, either, isEqual, isInfinite, isLess, isZero, multiply, subtract } from './real'

/** Makes literals of the type of `operand`. */
const literalsLike =
  ({ type }: Expr) =>
  (value: number): Expr =>
    float(type === DOUBLE ? value : Math.fround(value), type)

/** The power is never above 1, so the result keeps its digits where `exp(-x)` would overflow. */
export function sigmoid(x: Expr): Expr {
  const literal = literalsLike(x)
  const power = apply('exp', prefix('-', apply('fabs', x)))
  return divide(select(isLess(x, literal(0)), power, literal(1)), add(literal(1), power))
}

/** Equal operands are a case of their own, since the difference of two infinities is NaN. */
export function logAddExp(a: Expr, b: Expr): Expr {
  const correction = apply('log1p', apply('exp', prefix('-', apply('fabs', subtract(a, b)))))
  return add(select(isLess(a, b), b, a), select(isEqual(a, b), literalsLike(a)(Math.LN2), correction))
}

/** The significant bits, and the exponent of the least positive number, of each float type. */
const FORMATS = new Map([
  [HALF, { digits: 11, leastExponent: -24, greatest: 65_504 }],
  [FLOAT, { digits: 24, leastExponent: -149, greatest: (2 - 2 ** -23) * 2 ** 127 }],
  [DOUBLE, { digits: 53, leastExponent: -1074, greatest: Number.MAX_VALUE }],
])

/**
 * A number that `type` rounds to the neighbour of `from` in the direction of `to`. A step of a little more than half the
 * spacing does that. Small numbers are scaled up first, so that the step itself is not rounded.
 */
export function nextAfter(from: Expr, to: Expr, type: ElementType): Expr {
  const { digits, leastExponent, greatest } = FORMATS.get(type) as NonNullable<ReturnType<typeof FORMATS.get>>
  const literal = literalsLike(from)
  const size = apply('fabs', from)
  const directed = (step: Expr): Expr => select(isLess(from, to), step, prefix('-', step))
  const isSmall = isLess(size, literal(1))
  const scaled = multiply(from, select(isSmall, literal(2 ** 64), literal(1)))
  const step = multiply(apply('fabs', scaled), literal(2 ** -digits * (1 + 2 ** (1 - digits))))
  const normal = multiply(add(scaled, directed(step)), select(isSmall, literal(2 ** -64), literal(1)))
  const evenlySpaced = add(from, directed(literal(2 ** leastExponent)))
  const finite = select(isLess(size, literal(2 ** (leastExponent + digits))), evenlySpaced, normal)
  // Only a step away from 0 can change the sign.
  const moved = select(
    isZero(from),
    finite,
    apply('copysign', select(isInfinite(from), literal(greatest), finite), from),
  )
  return select(either(isNotANumber(from), isNotANumber(to)), add(from, to), select(isEqual(from, to), to, moved))
}

/** One of three numbers, by whether a part of the complex `z` is huge, both are tiny, or neither holds. */
function byMagnitude(z: Expr, whenHuge: number, whenTiny: number, otherwise: number): Expr {
  const [re, im] = parts(z)
  const literal = literalsLike(re)
  const size = apply('fmax', apply('fabs', re), apply('fabs', im))
  const unlessHuge = select(isLess(size, literal(2 ** -100)), literal(whenTiny), literal(otherwise))
  return select(isLess(literal(2 ** 100), size), literal(whenHuge), unlessHuge)
}

/** The parts of `z` times 1/4, 2^60 or 1, so that its magnitude neither overflows nor loses digits. */
function scaledParts(z: Expr): [re: Expr, im: Expr] {
  const scale = byMagnitude(z, 1 / 4, 2 ** 60, 1)
  const [re, im] = parts(z)
  return [multiply(re, scale), multiply(im, scale)]
}

/** The root whose real part is not negative. The smaller part comes from a division, since a difference would cancel. */
function complexRoot(z: Expr): Expr {
  const [re, im] = parts(z)
  const literal = literalsLike(re)
  const [x, y] = scaledParts(z)
  const scaledRoot = apply('sqrt', multiply(add(apply('fabs', x), apply('hypot', x, y)), literal(0.5)))
  const height = apply('fabs', im)
  const larger = select(isInfinite(im), height, multiply(scaledRoot, byMagnitude(z, 2, 2 ** -30, 1)))
  const smaller = select(either(isZero(larger), isInfinite(im)), larger, divide(height, multiply(larger, literal(2))))
  const isLeft = isLess(re, literal(0))
  return pair(select(isLeft, smaller, larger), apply('copysign', select(isLeft, larger, smaller), im), z.type)
}

function complexLog(z: Expr): Expr {
  const [re, im] = parts(z)
  const literal = literalsLike(re)
  const size = apply('hypot', ...scaledParts(z))
  const general = add(apply('log', size), byMagnitude(z, 2 * Math.LN2, -60 * Math.LN2, 0))
  // Near the unit circle, the rounded magnitude has lost the digits that its logarithm consists of.
  const larger = apply('fmax', apply('fabs', re), apply('fabs', im))
  const smaller = apply('fmin', apply('fabs', re), apply('fabs', im))
  const excess = add(multiply(subtract(larger, literal(1)), add(larger, literal(1))), multiply(smaller, smaller))
  const isNearOne = both(isLess(literal(0.7), size), isLess(size, literal(1.7)))
  return pair(
    select(isNearOne, multiply(apply('log1p', excess), literal(0.5)), general),
    apply('atan2', im, re),
    z.type,
  )
}

/** A product in which 0 times an infinity, which stands for a number that has overflowed, is 0. */
const unlessZero = (factor: Expr, large: Expr): Expr =>
  multiply(
    factor,
    select(both(isZero(factor), isInfinite(large)), apply('copysign', literalsLike(large)(1), large), large),
  )

function complexSine(z: Expr): Expr {
  const [re, im] = parts(z)
  return pair(unlessZero(apply('sin', re), apply('cosh', im)), multiply(apply('cos', re), apply('sinh', im)), z.type)
}

function complexCosine(z: Expr): Expr {
  const [re, im] = parts(z)
  const imaginary = prefix('-', unlessZero(apply('sin', re), apply('sinh', im)))
  return pair(multiply(apply('cos', re), apply('cosh', im)), imaginary, z.type)
}

/** The functions of one complex number, by their names for a real one. */
export const COMPLEX_FUNCTIONS: Readonly<Record<string, (z: Expr) => Expr>> = {
  exp: complexExp,
  sqrt: complexRoot,
  log: complexLog,
  sin: complexSine,
  cos: complexCosine,
}

/** Both operands have one complex type. Any number to the power of 0 is 1, and 0 to a power with a positive real part is 0. */
export function complexPower(base: Expr, exponent: Expr): Expr {
  const isOrigin = (z: Expr): Expr => both(...(parts(z).map(isZero) as [Expr, Expr]))
  const [re] = parts(exponent)
  const literal = literalsLike(re)
  const realNumber = (value: number): Expr => pair(literal(value), literal(0), base.type)
  const general = complexExp(complexArithmetic('*', exponent, complexLog(base)))
  const vanishes = both(isOrigin(base), isLess(literal(0), re))
  return select(isOrigin(exponent), realNumber(1), select(vanishes, realNumber(0), general))
}
