// Random numbers. The back ends draw only bits, fractions from 0 to 1 and normal numbers; ranges and permutations are made of those.

import { randomBytes } from 'node:crypto'
import {
  BOOL,
  DOUBLE,
  type ElementType,
  HALF,
  holds,
  INT,
  limitsOf,
  roundedTo,
  UCHAR,
  UINT,
  ULONG,
} from '../../compiler/element-types'
import { cast, type Expr, infix } from '../../compiler/ir'
import { clamp, integer } from '../../compiler/operators'
import { add, multiply } from '../../compiler/real'
import { checkOptions, mismatch, whole } from '../../core/extension'
import { compute, node, viewOf } from '../graph/nodes'
import { type Backend, storedNow, type Value } from '../graph/value'
import { checkLimits, lengthOf, type Shape, shapeOf, stridesOf } from '../shape'
import type { RandomOptions } from '../types'
import { typeOf } from './making'
import { sortFlat } from './sorting'

function seedOf(method: string, seed: unknown = randomBytes(8).readBigUInt64LE()): number | bigint {
  const isNumeric = typeof seed === 'number' || typeof seed === 'bigint'
  if (isNumeric && holds(ULONG, seed)) return seed
  const wanted = 'a whole number from 0 to 2^64 - 1 (a bigint beyond 2^53)'
  throw new (isNumeric ? RangeError : TypeError)(
    `${method}: seed needs ${wanted}, got ${isNumeric ? seed : typeof seed}`,
  )
}

/** The memory is taken at the call, as that of an upload is. */
function draw(backend: Backend, type: ElementType, shape: Shape, seed: number | bigint, isNormal = false): Value {
  const value = node(backend, 'random', { isNormal }, [{ type: ULONG, value: seed }], type, shape)
  backend.pacer.noteAllocation(value.bytes)
  return storedNow(value)
}

const lowHalf = (word: Expr): Expr => cast(cast(word, UINT), ULONG)
const highHalf = (word: Expr): Expr => infix(word, '>>', integer(32))

/** The upper 64 bits of a product of two `ulong`s. */
function highProduct(a: Expr, b: Expr): Expr {
  const first = add(multiply(highHalf(a), lowHalf(b)), highHalf(multiply(lowHalf(a), lowHalf(b))))
  const second = add(multiply(lowHalf(a), highHalf(b)), lowHalf(first))
  return add(add(multiply(highHalf(a), highHalf(b)), highHalf(first)), highHalf(second))
}

function wholeBound(name: string, type: ElementType, given: unknown, fallback: bigint): bigint {
  if (given === undefined) return fallback
  if (typeof given !== 'number' && typeof given !== 'bigint') throw mismatch(`random: ${name}`, 'a number', given)
  const [least, most] = limitsOf(type)
  if ((typeof given === 'bigint' || Number.isSafeInteger(given)) && given >= least && given <= most + 1n)
    return BigInt(given)
  const wanted = `a whole number from ${least} to ${most + 1n} (a bigint beyond 2^53)`
  throw new RangeError(`random: ${name} needs ${wanted} for ${type.array.name} elements, got ${given}`)
}

function checkOrder(min: number | bigint, max: number | bigint): void {
  if (min >= max) throw new RangeError(`random: max is left out, so it must be above min, got ${min} and ${max}`)
}

/**
 * Each result is a random fraction times the number of values, rounded down. The fraction has 64 bits, or 128 for more
 * than 2^32 values, so no two values' chances differ by more than one part in 2^32.
 */
function integersBetween(
  backend: Backend,
  type: ElementType,
  shape: Shape,
  seed: number | bigint,
  bounds: RandomOptions,
): Value {
  const min = wholeBound('min', type, bounds.min, 0n)
  const max = wholeBound('max', type, bounds.max, limitsOf(type)[1] + 1n)
  checkOrder(min, max)
  if (max - min === 2n ** 64n) return draw(backend, type, shape, seed)
  const scalars = [max - min, BigInt.asUintN(64, min)].map((value) => ({ type: ULONG, value }))
  const name = `random ${type.array.name} in a range`
  if (max - min <= 2n ** 32n) {
    return compute(name, [draw(backend, ULONG, shape, seed), ...scalars], ([word, count, first]) =>
      cast(add(highProduct(word, count), first), type),
    )
  }
  const words = draw(backend, ULONG, checkLimits('random', [2 * lengthOf(shape)]), seed)
  const halves = [0, 1].map((offset) => viewOf(words, { shape, strides: stridesOf(shape).map((it) => 2 * it), offset }))
  return compute(name, [...halves, ...scalars], ([upper, lower, count, first]) => {
    const fraction = multiply(upper, count)
    const carries = cast(infix(add(fraction, highProduct(lower, count)), '<', fraction, INT), ULONG)
    return cast(add(add(highProduct(upper, count), carries), first), type)
  })
}

/** The greatest number of the float `type` that is less than `limit`. */
function greatestBelow(type: ElementType, limit: number): number {
  const nearest = roundedTo(type, limit)
  if (nearest < limit) return nearest
  const number = type === DOUBLE ? Float64Array.of(nearest || -0) : Float32Array.of(nearest || -0)
  const step = nearest > 0 ? -1 : 1
  if (type === DOUBLE) (new BigInt64Array(number.buffer)[0] as bigint) += BigInt(step)
  else (new Int32Array(number.buffer)[0] as number) += step
  return number[0] as number
}

function floatsBetween(
  backend: Backend,
  type: ElementType,
  shape: Shape,
  seed: number | bigint,
  bounds: RandomOptions,
): Value {
  const { min = 0, max = 1 } = bounds
  if (typeof min !== 'number') throw mismatch('random: min', 'a number', min)
  if (typeof max !== 'number') throw mismatch('random: max', 'a number', max)
  checkOrder(min, max)
  // Rounding could otherwise give a number below `min`, or `max` itself.
  const least = roundedTo(type, min) >= min ? roundedTo(type, min) : -greatestBelow(type, -min)
  const numbers = [roundedTo(type, max - min), least, greatestBelow(type, max)] as const
  if (!numbers.every(Number.isFinite) || !Number.isFinite(roundedTo(type, max)) || least > numbers[2])
    throw new RangeError(`random: the range from ${min} to ${max} does not fit ${type.array.name} elements`)
  const inputs = [draw(backend, type, shape, seed), ...numbers.map((value) => ({ type, value }))]
  return compute('random in a range', inputs, ([fraction, width, first, last]) =>
    clamp(add(first, multiply(fraction, width)), first, last, type),
  )
}

export function random(backend: Backend, givenType: unknown, givenShape: unknown, given?: RandomOptions): Value {
  const type = typeOf('random', backend, givenType)
  if (type.part) throw new TypeError('random makes no complex numbers; join two arrays with DeviceArray.complex')
  const shape = shapeOf('random', givenShape)
  const options = checkOptions('random', given, ['seed', 'distribution', 'min', 'max'])
  const seed = seedOf('random', options.seed)
  const { distribution = 'uniform' } = options
  if (distribution !== 'uniform' && distribution !== 'normal') {
    throw new TypeError(`random: distribution needs 'uniform' or 'normal', got ${String(distribution)}`)
  }
  if (type === HALF)
    throw new TypeError('random cannot draw Half elements; draw a Float32Array, and convert it with astype')
  if (distribution === 'normal' && type.kind !== 'float') {
    throw new TypeError(`random: the normal distribution needs Float32Array or Float64Array, got ${type.array.name}`)
  }
  if (options.min !== undefined || options.max !== undefined) {
    if (distribution === 'normal' || type === BOOL)
      throw new TypeError('random: min and max are only for uniform numbers, and not for Bool')
    return (type.kind === 'float' ? floatsBetween : integersBetween)(backend, type, shape, seed, options)
  }
  if (type !== BOOL) return draw(backend, type, shape, seed, distribution === 'normal')
  return compute('lowest bit', [draw(backend, UCHAR, shape, seed)], ([byte]) => infix(byte, '&', integer(1), BOOL))
}

/** The order that sorts random keys. Those have 64 bits, so that ties, which keep their order, hardly ever occur. */
export function permutation(backend: Backend, length: unknown, options?: Pick<RandomOptions, 'seed'>): Value {
  const shape = checkLimits('permutation', [whole('permutation: the length', length)])
  const seed = seedOf('permutation', checkOptions('permutation', options, ['seed']).seed)
  return sortFlat(draw(backend, ULONG, shape, seed), true)
}
