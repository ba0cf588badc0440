// The functions and tables that generated JavaScript names. It can reach nothing else but what is passed to it.

import { decodeHalf, encodeHalf } from '../half'
import { LOG_WORDS } from '../helpers/checks'
import { ERF_SERIES, erfc } from './error-function'
import { EXP_STEPS, EXP_WHOLES } from './exponential'

const scratch = new DataView(new ArrayBuffer(8))

const hasSignBit = (x: number): boolean => x < 0 || (x === 0 && 1 / x < 0)

/** C's `round`, which takes halves away from 0. */
const roundAway = (x: number): number => (x < 0 ? -Math.round(-x) : Math.round(x))

function roundToEven(x: number): number {
  const nearest = Math.round(x)
  return nearest - x === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest
}

/** sin(πx), in which whole and half turns are exact. */
export function sinpi(x: number): number {
  const whole = Math.round(x)
  const sine = x === whole ? 0 * x : Math.sin(Math.PI * (x - whole))
  return whole % 2 === 0 || sine === 0 ? sine : -sine
}

export const cospi = (x: number): number => sinpi(0.5 - Math.abs(x % 2)) + 0

/** `base` to a whole power by repeated squaring, where `round` gives each product its type. */
function raise<T extends number | bigint>(one: T, base: T, exponent: bigint, round: (product: T) => T): T {
  let result = one
  let square = base
  for (let rest = exponent; rest > 0n; rest >>= 1n) {
    if (rest & 1n) result = round((result * square) as T)
    square = round((square * square) as T)
  }
  return result
}

const toUnsigned = (x: bigint): bigint => BigInt.asUintN(64, x)

/** A bigint with more bits than this fails every check, so only its low bits can matter. */
const MOST_BITS = 256n

const shiftLeft = (x: bigint, count: bigint): bigint => x << (count > MOST_BITS ? MOST_BITS : count)

function bigPower(base: bigint, exponent: bigint): bigint {
  if (exponent <= MOST_BITS || (base >= -1n && base <= 1n)) return base ** exponent
  return raise<bigint>(1n, base, exponent, (x) => BigInt.asUintN(Number(MOST_BITS), x)) | (1n << MOST_BITS)
}

/** A double keeps one low bit for all that it drops, so that rounding it to a float gives what one rounding would. */
function floatOfBigint(x: bigint): number {
  const size = x < 0n ? -x : x
  const kept = size < 2n ** 53n || (size & 2047n) === 0n ? size : (size & ~2047n) | 2048n
  return Math.fround(x < 0n ? -Number(kept) : Number(kept))
}

function keyOfFloat(x: number): number {
  scratch.setFloat32(0, x)
  const bits = scratch.getInt32(0)
  return (Number.isNaN(x) ? -1 : bits ^ ((bits >> 31) | 0x8000_0000)) >>> 0
}

function keyOfDouble(x: number): bigint {
  scratch.setFloat64(0, x)
  const bits = scratch.getBigInt64(0)
  return toUnsigned(Number.isNaN(x) ? -1n : bits ^ ((bits >> 63n) | (1n << 63n)))
}

/** Writes the first failed check to a record, as `errorIn` reads it. The 2 says that the index is a double. */
function noteFailure(record: Uint8Array, check: number, index: number, length: number): void {
  if (record[0] !== 0) return
  const fields = new DataView(record.buffer, record.byteOffset)
  fields.setUint32(0, 4 * check + 2, true)
  fields.setFloat64(8, index, true)
  fields.setBigInt64(16, BigInt(length), true)
}

/** Adds an entry to a log, as `printLog` reads it. A bigint takes a second word for its sign. */
function addToLog(log: Uint8Array, entry: number, ...values: (number | bigint)[]): void {
  const fields = new DataView(log.buffer, log.byteOffset)
  const start = fields.getUint32(0, true)
  if (start > LOG_WORDS) return
  const words = [
    BigInt(entry),
    ...values.flatMap<number | bigint>((it) => (typeof it === 'bigint' ? [it, BigInt(it < 0n)] : it)),
  ]
  fields.setUint32(0, start + words.length, true)
  if (start + words.length > LOG_WORDS) return
  for (const [index, word] of words.entries()) {
    if (typeof word === 'bigint') fields.setBigInt64(8 * (start + 1 + index), word, true)
    else fields.setFloat64(8 * (start + 1 + index), word, true)
  }
}

export const RUNTIME: Readonly<Record<string, unknown>> = {
  Math,
  Number,
  BigInt,
  addToLog,
  noteFailure,
  decodeHalf,
  encodeHalf,
  ERF_SERIES,
  EXP_STEPS,
  EXP_WHOLES,
  erfc,
  floatOfBigint,
  hasSignBit,
  keyOfDouble,
  keyOfFloat,
  bigPower,
  shiftLeft,
  shiftRight: (x: bigint, count: bigint): bigint => shiftLeft(x, -count),
  roundAway,
  roundToEven,
  sinpi,
  cospi,
  /** Unlike `**`, C's `pow` gives 1 for any power of 1, and for an infinite power of -1. */
  powerInC: (base: number, exponent: number): number =>
    base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent,
  raiseFloat: (base: number, exponent: bigint): number => raise<number>(1, base, exponent, Math.fround),
  raiseDouble: (base: number, exponent: bigint): number => raise<number>(1, base, exponent, Number),
  raiseUlong: (base: bigint, exponent: bigint): bigint => raise<bigint>(1n, base, exponent, toUnsigned),
  /** The whole part, as a typed array takes it: NaN and the infinities are 0. */
  wholeOf: (x: number): bigint => (Number.isFinite(x) ? BigInt(Math.trunc(x)) : 0n),
}
