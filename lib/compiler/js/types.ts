// What is known about a JavaScript number or bigint at one place in a function.
//
// A number is whole if only exact operations on whole numbers have made it. Its range then decides how few bits can
// hold it. NaN and the infinities count as whole, since `n % 0` and `Math.floor(x)` can give them.

export interface Whole {
  readonly kind: 'whole'
  readonly least: number
  readonly most: number
  readonly mayBeNaN?: boolean
  /** An integer type has no -0, so the sign of such a number is worked out separately where it shows. */
  readonly mayBeMinusZero?: boolean
  /** Whether a condition has ruled out 0, although the range has it. */
  readonly isNonZero?: boolean
  /** A boolean is 0 or 1 in all but `===`, `typeof` and `console.log`. */
  readonly isBoolean?: true | 'sometimes'
  /** Whether a 32-bit float holds the number exactly, however large it is. */
  readonly isFloat?: boolean
  /** Whether it began small and has since moved only by small steps, too few to take it past `COUNTER_LIMIT`. */
  readonly isCounter?: boolean
  readonly constant?: number | boolean
}

export interface Real {
  readonly kind: 'real'
  /** Whether a 32-bit float holds the number exactly. */
  readonly isFloat?: boolean
  readonly constant?: number
}

/** A limit of `BIG_LIMIT` stands for no limit. */
export interface Big {
  readonly kind: 'bigint'
  readonly least: bigint
  readonly most: bigint
  readonly constant?: bigint
}

export type Type = Whole | Real | Big
export type Constant = number | bigint | boolean

export const [INT_LEAST, INT_MOST, UINT_MOST] = [-(2 ** 31), 2 ** 31 - 1, 2 ** 32 - 1]
export const [LONG_LEAST, LONG_MOST, ULONG_MOST] = [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 64n - 1n]
/** The largest double that a long holds. */
export const LARGEST_LONG = 2 ** 63 - 1024
/** Below this, helpers/bigints.ts is sure to have all of a bigint's bits. */
export const BIG_LIMIT = 2n ** 186n
/** Sizes and ids are usually no larger, and then the sum of two of them still fits in 32 bits. */
export const USUAL_MOST = 2 ** 30
/** A counter is assumed to stay below its limit, since getting there takes 10^13 steps and no work-item runs so long. */
export const [COUNTER_START, COUNTER_STEP, COUNTER_LIMIT] = [2 ** 50, 256, 2 ** 52]

// Math.min and Math.max take no bigints.
export const least = (...all: bigint[]): bigint => all.find((it) => all.every((other) => it <= other)) as bigint
export const most = (...all: bigint[]): bigint => all.find((it) => all.every((other) => it >= other)) as bigint

export const between = (least: number, most: number): Whole => ({ kind: 'whole', least, most })

export function bigBetween(from: bigint, to: bigint): Big {
  const limited = (value: bigint): bigint => most(least(value, BIG_LIMIT), -BIG_LIMIT)
  return { kind: 'bigint', least: limited(from), most: limited(to) }
}

export const REAL: Real = { kind: 'real' }
export const FLOAT_REAL: Real = { kind: 'real', isFloat: true }
const REAL_OR_BOOLEAN: Real = { kind: 'real' }
export const BOOLEAN: Whole = { ...between(0, 1), isBoolean: true }
export const INT32 = between(INT_LEAST, INT_MOST)
export const UINT32 = between(0, UINT_MOST)
export const ANY_WHOLE: Whole = { ...between(-Infinity, Infinity), mayBeNaN: true, mayBeMinusZero: true }
export const UINT64 = bigBetween(0n, ULONG_MOST)
export const ANY_BIGINT = bigBetween(-BIG_LIMIT, BIG_LIMIT)

export const sizeOf = ({ least, most }: Whole): number => Math.max(-least, most)
export const isWithin = (type: Type, least: number, most: number): type is Whole & { mayBeNaN?: false } =>
  type.kind === 'whole' && !type.mayBeNaN && type.least >= least && type.most <= most
/** Whether no operation that gave it can have been rounded. */
export const isSafe = (type: Type): boolean => isWithin(type, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)
export const isBoolean = (type: Type): boolean => type.kind === 'whole' && type.isBoolean === true
export const isUnlimited = ({ least, most }: Big): boolean => least === -BIG_LIMIT || most === BIG_LIMIT
export const fits64Bits = ({ least, most }: Big): boolean => least >= LONG_LEAST && most <= ULONG_MOST

export function fitsFloat(type: Type): boolean {
  if (type.kind === 'bigint') return false
  return type.isFloat === true || (type.kind === 'whole' && sizeOf(type) <= 2 ** 24)
}

/** The type of a result that is one of its operands, or has only their digits. */
export const realLike = (...operands: Type[]): Real => (operands.every(fitsFloat) ? FLOAT_REAL : REAL)

export function mayBeZero(type: Whole | Big): boolean {
  return type.least <= 0 && type.most >= 0 && !(type.kind === 'whole' && type.isNonZero)
}

export const mayBeMinusZero = (type: Type): boolean =>
  type.kind === 'whole' && type.mayBeMinusZero === true && mayBeZero(type)

export function typeOfConstant(constant: Constant): Type {
  if (typeof constant === 'bigint') return { ...bigBetween(constant, constant), constant }
  if (typeof constant === 'boolean')
    return { kind: 'whole', least: +constant, most: +constant, isBoolean: true, constant }
  if (Number.isNaN(constant)) return { ...between(0, 0), mayBeNaN: true, constant }
  const isFloat = Math.fround(constant) === constant
  if (Math.floor(constant) !== constant) return { kind: 'real', isFloat, constant }
  // This is called more than anything else, and V8 is slow at adding fields to a spread.
  return {
    kind: 'whole',
    least: constant + 0,
    most: constant + 0,
    isFloat,
    mayBeMinusZero: Object.is(constant, -0),
    constant,
  }
}

/** The only value that the type has, if there is just one. */
export function constantOf(type: Type): Constant | undefined {
  if (type.constant !== undefined || type.kind !== 'whole') return type.constant
  if (type.least !== type.most || type.mayBeNaN || mayBeMinusZero(type) || type.isBoolean === 'sometimes')
    return undefined
  return type.isBoolean ? type.least === 1 : type.least + 0
}

export function joinWholes(a: Whole, b: Whole): Whole {
  const mayCount = (type: Whole): boolean => type.isCounter === true || sizeOf(type) <= COUNTER_START
  return {
    kind: 'whole',
    least: Math.min(a.least, b.least),
    most: Math.max(a.most, b.most),
    mayBeNaN: a.mayBeNaN || b.mayBeNaN,
    mayBeMinusZero: mayBeMinusZero(a) || mayBeMinusZero(b),
    isNonZero: (a.isNonZero || b.isNonZero) && !mayBeZero(a) && !mayBeZero(b),
    isBoolean: a.isBoolean === b.isBoolean ? a.isBoolean : 'sometimes',
    isFloat: fitsFloat(a) && fitsFloat(b),
    isCounter: mayCount(a) && mayCount(b),
  }
}

/** The type that has the values of both. There is none for a number and a bigint. */
export function join(a: Type, b: Type): Type | undefined {
  if (a === b || (a.constant !== undefined && Object.is(a.constant, b.constant))) return a
  if (a.kind === 'whole' && b.kind === 'whole') return joinWholes(a, b)
  if (a.kind === 'bigint' && b.kind === 'bigint') {
    return bigBetween(least(a.least, b.least), most(a.most, b.most))
  }
  if (a.kind === 'bigint' || b.kind === 'bigint') return undefined
  // A float has no room to say that it stands for a boolean, which `===` would have to know.
  const mayBeBoolean = [a, b].some((it) => (it.kind === 'whole' ? it.isBoolean : it === REAL_OR_BOOLEAN))
  return mayBeBoolean ? REAL_OR_BOOLEAN : realLike(a, b)
}

export const isSometimesBoolean = (type: Type): boolean =>
  type === REAL_OR_BOOLEAN || (type.kind === 'whole' && type.isBoolean === 'sometimes')

function nextLimit(size: number, limits: readonly number[], mayCount: boolean | undefined): number {
  return limits.find((limit) => size <= limit) ?? (mayCount ? COUNTER_LIMIT : Infinity)
}

function widenWhole(old: Whole, both: Whole): Whole {
  if (both.isBoolean === true) return both
  // A limit such as 255 usually comes from a mask, and will hold.
  const isMask = both.most > 1 && both.most < USUAL_MOST && (both.most & (both.most + 1)) === 0
  const keepsMost = both.most === old.most || isMask
  return {
    ...both,
    least:
      both.least === old.least
        ? old.least
        : 0 - nextLimit(-both.least, [-1, 0, USUAL_MOST, -INT_LEAST], both.isCounter),
    most: keepsMost ? both.most : nextLimit(both.most, [USUAL_MOST, INT_MOST, UINT_MOST], both.isCounter),
  }
}

/** Whether `b`, which has all values of `a`, has no others. */
export function isSameWhole(a: Whole, b: Whole): boolean {
  const isSameRange = a.least === b.least && a.most === b.most && !a.mayBeNaN === !b.mayBeNaN
  const isSameZero = mayBeZero(a) === mayBeZero(b) && mayBeMinusZero(a) === mayBeMinusZero(b)
  const losesFlag = (fitsFloat(a) && !fitsFloat(b)) || (a.isCounter && !b.isCounter)
  return isSameRange && isSameZero && a.isBoolean === b.isBoolean && !losesFlag
}

/**
 * The type of a variable at the start of a loop, given that it was `old` there and is `next` after one more turn. A range
 * that has grown jumps to the next of a few limits, so that repeating this soon ends. If nothing has grown, the
 * result is `old` itself.
 */
export function widen(old: Type, next: Type): Type | undefined {
  const both = join(old, next)
  if (both === old || !both) return both
  const wasConstant = old.constant !== undefined
  if (old.kind === 'whole' && both.kind === 'whole')
    return isSameWhole(old, both) && !wasConstant ? old : widenWhole(old, both)
  if (old.kind !== 'bigint' || both.kind !== 'bigint') return both
  if (both.least === old.least && both.most === old.most && !wasConstant) return old
  const lower = [0n, LONG_LEAST].find((limit) => limit <= both.least) ?? -BIG_LIMIT
  const upper = [LONG_MOST, ULONG_MOST].find((limit) => limit >= both.most) ?? BIG_LIMIT
  return bigBetween(both.least === old.least ? old.least : lower, both.most === old.most ? old.most : upper)
}
