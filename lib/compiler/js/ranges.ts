// The range of an operation's result, from the ranges of its operands.
//
// Rounding never reverses an order, so the limits that JavaScript computes here hold for the rounded results too.

import {
  ANY_BIGINT,
  ANY_WHOLE,
  BIG_LIMIT,
  type Big,
  between,
  bigBetween,
  COUNTER_LIMIT,
  COUNTER_STEP,
  INT_LEAST,
  INT_MOST,
  INT32,
  isUnlimited,
  isWithin,
  least,
  mayBeMinusZero,
  mayBeZero,
  most,
  sizeOf,
  type Type,
  UINT_MOST,
  UINT32,
  type Whole,
} from './types'

const mayHaveMinus = (type: Whole): boolean => type.least < 0 || mayBeMinusZero(type)
const mayHavePlus = (type: Whole): boolean => type.most >= 0
const withMinusZero = (type: Whole, mayBeMinusZero: boolean): Whole => ({ ...type, mayBeMinusZero })
const mayBeInfinite = (type: Whole): boolean => sizeOf(type) === Infinity

/** For an operation that has its extremes where its operands have theirs. */
function atCorners(a: Whole, b: Whole, apply: (a: number, b: number) => number): Whole {
  const corners = [apply(a.least, b.least), apply(a.least, b.most), apply(a.most, b.least), apply(a.most, b.most)]
  if (corners.some(Number.isNaN)) return ANY_WHOLE
  return { ...between(Math.min(...corners) + 0, Math.max(...corners) + 0), mayBeNaN: a.mayBeNaN || b.mayBeNaN }
}

export function negated(type: Whole): Whole {
  const { least, most, mayBeNaN, isNonZero, isFloat, isCounter } = type
  return { ...between(0 - most, 0 - least), mayBeNaN, mayBeMinusZero: true, isNonZero, isFloat, isCounter }
}

function sum(a: Whole, b: Whole): Whole {
  const plain = withMinusZero(
    atCorners(a, b, (x, y) => x + y),
    mayBeMinusZero(a) && mayBeMinusZero(b),
  )
  const isStep = (a.isCounter && sizeOf(b) <= COUNTER_STEP) || (b.isCounter && sizeOf(a) <= COUNTER_STEP)
  if (!isStep) return plain
  return {
    ...plain,
    least: Math.max(plain.least, -COUNTER_LIMIT),
    most: Math.min(plain.most, COUNTER_LIMIT),
    isCounter: true,
  }
}

function product(a: Whole, b: Whole): Whole {
  const givesNaN = (mayBeZero(a) && mayBeInfinite(b)) || (mayBeZero(b) && mayBeInfinite(a))
  const givesMinusZero = (zero: Whole, other: Whole): boolean =>
    (mayBeZero(zero) && mayHaveMinus(other)) || (mayBeMinusZero(zero) && mayHavePlus(other))
  if (givesNaN) return ANY_WHOLE
  return withMinusZero(
    atCorners(a, b, (x, y) => x * y),
    givesMinusZero(a, b) || givesMinusZero(b, a),
  )
}

export function absolute({ least, most, mayBeNaN, isNonZero, isFloat }: Whole): Whole {
  return { ...between(Math.max(least, 0 - most, isNonZero ? 1 : 0), Math.max(0 - least, most)), mayBeNaN, isFloat }
}

export const square = (type: Whole): Whole => atCorners(absolute(type), absolute(type), (x, y) => x * y)

function extreme(a: Whole, b: Whole, choose: (a: number, b: number) => number): Whole {
  return withMinusZero(atCorners(a, b, choose), mayBeMinusZero(a) || mayBeMinusZero(b))
}

function remainder(a: Whole, b: Whole): Whole {
  const limit = Math.max(sizeOf(b) - 1, 0)
  const range = between(Math.max(Math.min(a.least, 0), 0 - limit), Math.min(Math.max(a.most, 0), limit))
  const mayBeNaN = a.mayBeNaN || b.mayBeNaN || mayBeZero(b) || mayBeInfinite(a)
  return { ...range, mayBeNaN, mayBeMinusZero: mayHaveMinus(a) }
}

export const OF_WHOLES: Readonly<Record<string, (a: Whole, b: Whole) => Whole>> = {
  '+': sum,
  '-': (a, b) => sum(a, negated(b)),
  '*': product,
  '%': remainder,
  min: (a, b) => extreme(a, b, Math.min),
  max: (a, b) => extreme(a, b, Math.max),
}

export function quotient(a: Whole, b: Whole, round: (x: number) => number): Whole {
  if (mayBeZero(b)) return ANY_WHOLE
  const divisors = b.least <= 0 && b.most >= 0 ? { ...b, least: -1, most: 1 } : b
  const range = atCorners(a, divisors, (x, y) => round(x / y))
  if (mayBeInfinite(a) && mayBeInfinite(b)) return ANY_WHOLE
  // A negative quotient is rounded down to -1 or less.
  if (round === Math.floor && isWithin(b, 1, Number.MAX_VALUE)) return withMinusZero(range, mayBeMinusZero(a))
  return withMinusZero(range, (mayHaveMinus(a) && mayHavePlus(b)) || (mayHavePlus(a) && mayHaveMinus(b)))
}

/** For an exponent that is not negative. Beyond 2^53, how a power is rounded is up to `Math.pow`. */
export function power(base: Whole, exponent: Whole): Whole {
  const most = Math.max(sizeOf(base), 1) ** exponent.most
  const limit = most <= Number.MAX_SAFE_INTEGER ? most : Infinity
  if (exponent.least === 2 && exponent.most === 2) return square(base)
  const range = between(base.least > 0 ? 1 : base.least === 0 ? 0 : -limit, limit)
  return { ...range, mayBeNaN: base.mayBeNaN, mayBeMinusZero: mayBeMinusZero(base) }
}

/** The range after JavaScript's conversion to 32 bits. */
export const asInt32 = (type: Type): Whole =>
  isWithin(type, INT_LEAST, INT_MOST) ? between(type.least, type.most) : INT32
const asUint32 = (type: Type): Whole => (isWithin(type, 0, UINT_MOST) ? type : UINT32)
const shiftCount = (type: Type): Whole => (isWithin(type, 0, 31) ? type : between(0, 31))

function mixedBits(left: Type, right: Type): Whole {
  const [a, b] = [asInt32(left), asInt32(right)]
  if (sizeOf(b) === 0) return a
  const size = 2 ** (32 - Math.clz32(Math.max(a.most, b.most, ~a.least, ~b.least)))
  return between(a.least < 0 || b.least < 0 ? -size : 0, size - 1)
}

export const OF_BITS: Readonly<Record<string, (a: Type, b: Type) => Whole>> = {
  '&': (left, right) => {
    const masks = [asInt32(left), asInt32(right)].filter((it) => it.least >= 0)
    return masks.length > 0 ? between(0, Math.min(...masks.map((it) => it.most))) : INT32
  },
  '|': mixedBits,
  '^': mixedBits,
  '<<': (a, b) => asInt32(atCorners(asInt32(a), shiftCount(b), (x, count) => x * 2 ** count)),
  '>>': (a, b) => atCorners(asInt32(a), shiftCount(b), (x, count) => x >> count),
  '>>>': (a, b) => atCorners(asUint32(a), shiftCount(b), (x, count) => x >>> count),
  imul: (a, b) => asInt32(product(asInt32(a), asInt32(b))),
}

/** For a sum or a product. If an operand has no limit, then neither has the result, and at most its sign is known. */
function atBigCorners(a: Big, b: Big, apply: (a: bigint, b: bigint) => bigint): Big {
  const corners = [apply(a.least, b.least), apply(a.least, b.most), apply(a.most, b.least), apply(a.most, b.most)]
  if (!isUnlimited(a) && !isUnlimited(b)) return bigBetween(least(...corners), most(...corners))
  return a.least >= 0n && b.least >= 0n ? bigBetween(0n, BIG_LIMIT) : ANY_BIGINT
}

const negatedBig = (type: Big): Big => bigBetween(-type.most, -type.least)

function mixedBigBits(a: Big, b: Big): Big {
  const size = 2n ** BigInt(most(a.most, b.most, ~a.least, ~b.least).toString(2).length)
  return bigBetween(a.least < 0n || b.least < 0n ? -size : 0n, size - 1n)
}

/** Past this many places, a shift leaves nothing or passes every limit, and so does a power. */
const limitedCount = (count: bigint): bigint => least(most(count, -256n), 256n)

/** A negative count shifts the other way. */
function shiftedLeft(a: Big, counts: Big): Big {
  const corners = [counts.least, counts.most].flatMap((count) => [a.least, a.most].map((x) => x << limitedCount(count)))
  return bigBetween(least(...corners), most(...corners))
}

export const OF_BIGINTS: Readonly<Record<string, (a: Big, b: Big) => Big>> = {
  '+': (a, b) => atBigCorners(a, b, (x, y) => x + y),
  '-': (a, b) => atBigCorners(a, negatedBig(b), (x, y) => x + y),
  '*': (a, b) => atBigCorners(a, b, (x, y) => x * y),
  '/': (a, b) => {
    const low = least(a.least, 0n)
    const high = most(a.most, 0n)
    return b.least >= 0n ? bigBetween(low, high) : bigBetween(least(low, -high), most(high, -low))
  },
  '%': (a, b) => {
    const limit = most(-b.least, b.most, 1n) - 1n
    return bigBetween(most(least(a.least, 0n), -limit), least(most(a.most, 0n), limit))
  },
  '**': (a, b) => {
    const limit = most(-a.least, a.most, 1n) ** most(limitedCount(b.most), 0n)
    // A negative exponent has been reported, and then the result is any 64 bits.
    if (b.least < 0n) return bigBetween(a.least < 0n ? -BIG_LIMIT : 0n, BIG_LIMIT)
    return bigBetween(a.least < 0n ? -limit : 0n, limit)
  },
  '&': (a, b) => {
    const masks = [a, b].filter((it) => it.least >= 0n)
    return masks.length > 0 ? bigBetween(0n, least(...masks.map((it) => it.most))) : mixedBigBits(a, b)
  },
  '|': mixedBigBits,
  '^': mixedBigBits,
  '<<': shiftedLeft,
  '>>': (a, b) => shiftedLeft(a, negatedBig(b)),
}
