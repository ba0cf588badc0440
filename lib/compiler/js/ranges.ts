// The range of an operation's result, from the ranges of its operands.
//
// Rounding never reverses an order, so the limits that JavaScript computes here hold for the rounded results too.

import {
  ANY_WHOLE,
  type Big,
  between,
  bigBetween,
  COUNTER_LIMIT,
  COUNTER_STEP,
  hasUnknownSign,
  INT_LEAST,
  INT_MOST,
  INT32,
  INT64,
  in64Bits,
  isWithin,
  LONG_LEAST,
  LONG_MOST,
  least,
  most,
  sizeOf,
  type Type,
  UINT_MOST,
  UINT32,
  ULONG_MOST,
  type Whole,
} from './types'

export const mayBeZero = ({ least, most }: Whole | Big): boolean => least <= 0 && most >= 0
const mayBeInfinite = (type: Whole): boolean => sizeOf(type) === Infinity

/** For an operation that has its extremes where its operands have theirs. */
function atCorners(a: Whole, b: Whole, apply: (a: number, b: number) => number): Whole {
  const corners = [apply(a.least, b.least), apply(a.least, b.most), apply(a.most, b.least), apply(a.most, b.most)]
  if (corners.some(Number.isNaN)) return ANY_WHOLE
  return { ...between(Math.min(...corners) + 0, Math.max(...corners) + 0), mayBeNaN: a.mayBeNaN || b.mayBeNaN }
}

export function negated({ least, most, mayBeNaN, isRounded, isCounter }: Whole): Whole {
  return { ...between(0 - most, 0 - least), mayBeNaN, isRounded, isCounter }
}

function sum(a: Whole, b: Whole): Whole {
  const plain = atCorners(a, b, (x, y) => x + y)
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
  return givesNaN ? ANY_WHOLE : atCorners(a, b, (x, y) => x * y)
}

function remainder(a: Whole, b: Whole): Whole {
  const limit = Math.max(sizeOf(b) - 1, 0)
  const range = between(Math.max(Math.min(a.least, 0), 0 - limit), Math.min(Math.max(a.most, 0), limit))
  return { ...range, mayBeNaN: a.mayBeNaN || b.mayBeNaN || mayBeZero(b) || mayBeInfinite(a) }
}

export const OF_WHOLES: Readonly<Record<string, (a: Whole, b: Whole) => Whole>> = {
  '+': sum,
  '-': (a, b) => sum(a, negated(b)),
  '*': product,
  '%': remainder,
  min: (a, b) => atCorners(a, b, Math.min),
  max: (a, b) => atCorners(a, b, Math.max),
}

export function quotient(a: Whole, b: Whole, round: (x: number) => number): Whole {
  return mayBeZero(b) ? ANY_WHOLE : atCorners(a, b, (x, y) => round(x / y))
}

/** For an exponent that is not negative. Beyond 2^53, how a power is rounded is up to `Math.pow`. */
export function power(base: Whole, exponent: Whole): Whole {
  const most = Math.max(sizeOf(base), 1) ** exponent.most
  const limit = most <= Number.MAX_SAFE_INTEGER ? most : Infinity
  return { ...between(base.least > 0 ? 1 : base.least === 0 ? 0 : -limit, limit), mayBeNaN: base.mayBeNaN }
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

const UNKNOWN_SIGN = bigBetween(LONG_LEAST, ULONG_MOST)

function atBigCorners(a: Big, b: Big, apply: (a: bigint, b: bigint) => bigint): Big {
  const corners = [apply(a.least, b.least), apply(a.least, b.most), apply(a.most, b.least), apply(a.most, b.most)]
  return in64Bits(least(...corners), most(...corners), [a, b])
}

function mixedBigBits(a: Big, b: Big): Big {
  const highest = most(a.most, b.most)
  if (a.least >= 0n && b.least >= 0n) return bigBetween(0n, 2n ** BigInt(highest.toString(2).length) - 1n)
  return highest > LONG_MOST ? UNKNOWN_SIGN : INT64
}

/** A negative count shifts the other way, and past 64 a count changes no more of the bits that are kept. */
function shiftedLeft(a: Big, from: bigint, to: bigint): Big {
  const [first, last] = [from, to].map((count) => least(most(count, -65n), 65n)) as [bigint, bigint]
  const corners = [a.least << first, a.least << last, a.most << first, a.most << last]
  return in64Bits(least(...corners), most(...corners), [a])
}

export const OF_BIGINTS: Readonly<Record<string, (a: Big, b: Big) => Big>> = {
  '+': (a, b) => atBigCorners(a, b, (x, y) => x + y),
  '-': (a, b) => atBigCorners(a, b, (x, y) => x - y),
  '*': (a, b) => atBigCorners(a, b, (x, y) => x * y),
  '/': (a, b) => {
    const [low, high] = [least(a.least, 0n), most(a.most, 0n)]
    return b.least >= 0n ? bigBetween(low, high) : in64Bits(least(low, -high), most(high, -low), [a])
  },
  '%': (a, b) => {
    const limit = most(-b.least, b.most, 1n) - 1n
    return bigBetween(most(least(a.least, 0n), -limit), least(most(a.most, 0n), limit))
  },
  '**': (a) => in64Bits(a.least < 0n ? LONG_LEAST - 1n : 0n, ULONG_MOST),
  '&': (a, b) => {
    const masks = [a, b].filter((it) => it.least >= 0n)
    if (masks.length > 0) return bigBetween(0n, least(...masks.map((it) => it.most)))
    return hasUnknownSign(a) || hasUnknownSign(b) ? UNKNOWN_SIGN : INT64
  },
  '|': mixedBigBits,
  '^': mixedBigBits,
  '<<': (a, b) => shiftedLeft(a, b.least, b.most),
  '>>': (a, b) => shiftedLeft(a, -b.most, -b.least),
}
