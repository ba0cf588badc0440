// The built-in reductions: what each accumulates, and how that becomes its result on the device or on the host.

import {
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  LONG,
  limitsOf,
  UCHAR,
  UINT,
  ULONG,
  unsignedOf,
} from '../../compiler/element-types'
import type { Value } from '../graph/value'

/** A reduction whose result does not depend on the order of the elements, rounding aside. */
export interface Reducer {
  /** The accumulator `A` is one of this type, or a vector of two. */
  readonly type: ElementType
  readonly isPair?: boolean
  /** OpenCL C for the `A` of no elements, of the element `v` at index `i`, and of `a` and `b` together. */
  readonly code: readonly [identity: string, lift: string, combine: string]
  /** The type of the result along an axis, and OpenCL C for it from the accumulator `a` of `count` elements. */
  readonly result: readonly [type: ElementType, code: string]
}

/** One that the host can finish, from the accumulators of all groups. */
export interface HostReducer<R> extends Reducer {
  finish(partials: ArrayBuffer): R
}

/** So few floats lose little by being added in their own type. */
export const SHORT_SUM = 32

export function accumulatorSource({ type, isPair, code: [identity, , combine] }: Reducer): string {
  return `
    #define A ${type.name}${isPair ? 2 : ''}
    #define IDENTITY (A)(${identity})
    INLINE A combine(A a, A b) { ${combine}; }
  `
}

export const liftSource = ({ code: [, lift] }: Reducer): string => `INLINE A lift(T v, uint i) { return ${lift}; }\n`
export const accumulatorBytes = ({ type, isPair }: Reducer): number => type.bytes * (isPair ? 2 : 1)
export const keyOf = ({ type, code }: Reducer): string => `${type.name} ${code[0]},${code[1]},${code[2]}`

function plainSum(partials: Float32Array | Float64Array): number {
  let sum = 0
  for (let index = 0; index < partials.length; index++) sum += partials[index] as number
  return sum
}

/** Adds pairs of a sum and its rounding error, as the kernel does. An infinity's error, NaN, is left out. */
function compensatedSum(pairs: Float32Array | Float64Array): number {
  let sum = 0
  let lost = 0
  for (let index = 0; index < pairs.length; index += 2) {
    const term = pairs[index] as number
    const next = sum + term
    const part = next - sum
    lost += sum - (next - part) + (term - part) + (pairs[index + 1] as number)
    sum = next
  }
  return Number.isFinite(lost) ? sum + lost : sum
}

/** Adds in `type`, for a result in `result`. */
function plainFloatSum(type: ElementType, result: ElementType): HostReducer<number> {
  return {
    type,
    code: ['0', 'v', 'return a + b'],
    result: [result, 'a'],
    finish: (partials) => plainSum(new (type === FLOAT ? Float32Array : Float64Array)(partials)),
  }
}

/** Keeps each addition's rounding error beside the sum, by Knuth's two-sum. */
function sumInPairs(type: ElementType, result: ElementType): HostReducer<number> {
  const combine = `
    const ${type.name} sum = a.x + b.x, part = sum - a.x;
    return (A)(sum, a.y + (b.y + ((a.x - (sum - part)) + (b.x - part))))`
  return {
    type,
    isPair: true,
    code: ['0', '(A)(v, (T)0)', combine],
    result: [result, '(isfinite(a.y) ? a.x + a.y : a.x)'],
    finish: (partials) => compensatedSum(new (type === FLOAT ? Float32Array : Float64Array)(partials)),
  }
}

/** The sum, modulo 2^64, of every `step`th 64-bit integer. Adding halves as numbers spares a `bigint` for each. */
function wrappedSum(partials: ArrayBuffer, first: number, step: number, isSigned: boolean): bigint {
  const halves = new Uint32Array(partials)
  let low = 0
  let high = 0
  for (let index = 2 * first; index < halves.length; index += 2 * step) {
    low += halves[index] as number
    high += halves[index + 1] as number
  }
  return (isSigned ? BigInt.asIntN : BigInt.asUintN)(64, (BigInt(high) << 32n) + BigInt(low))
}

/** The type of a sum or product of integers. */
export const widened = ({ kind }: ElementType): ElementType => (kind === 'signed' ? LONG : ULONG)

function integerSum(type: ElementType): HostReducer<bigint> {
  return {
    type: ULONG,
    code: ['0', '(ulong)v', 'return a + b'],
    result: [widened(type), 'a'],
    finish: (partials) => wrappedSum(partials, 0, 1, type.kind === 'signed'),
  }
}

/** Sums the halves of 64-bit integers apart, so that nothing wraps. */
export function exactSum({ kind }: ElementType): HostReducer<bigint> {
  return {
    type: ULONG,
    isPair: true,
    code: ['0', '(A)((ulong)(uint)v, (ulong)(v >> 32))', 'return a + b'],
    result: [DOUBLE, `((${kind === 'signed' ? 'long' : 'ulong'})(a.y + (a.x >> 32)) * 0x1p32 + (uint)a.x)`],
    finish: (partials) => wrappedSum(partials, 0, 2, false) + (wrappedSum(partials, 1, 2, kind === 'signed') << 32n),
  }
}

/** `count` is how many elements go into one sum. */
export function sum({ type, engine }: Value, count = Infinity): HostReducer<number | bigint> {
  if (type.kind !== 'float') return integerSum(type)
  if (count <= SHORT_SUM) return plainFloatSum(computedAs(type), type)
  return type !== DOUBLE && engine.hasDouble ? plainFloatSum(DOUBLE, type) : sumInPairs(computedAs(type), type)
}

/** That of integers is a double. */
export function mean(value: Value, count: number): Reducer {
  const { type } = value
  const total = type.kind !== 'float' && type.bytes === 8 ? exactSum(type) : sum(value, count)
  const [totalType, code] = total.result
  if (totalType.kind === 'float') return { ...total, result: [totalType, `${code} / count`] }
  return { ...total, result: [DOUBLE, `(double)(${totalType.name})a / count`] }
}

export function product({ type, engine }: Value): Reducer {
  const code = ['1', 'v', 'return a * b'] as const
  if (type.kind !== 'float') return { type: ULONG, code, result: [widened(type), 'a'] }
  return { type: engine.hasDouble ? DOUBLE : FLOAT, code, result: [type, 'a'] }
}

export const ANY: Reducer = { type: UINT, code: ['0', 'v != 0', 'return a | b'], result: [UCHAR, 'a'] }
export const ALL: Reducer = { type: UINT, code: ['1', 'v != 0', 'return a & b'], result: [UCHAR, 'a'] }

/** `Math.min` or `Math.max` of all elements, of which there is at least one. */
export function extremum(value: Value, name: 'min' | 'max'): HostReducer<number | bigint> {
  const type = computedAs(value.type)
  const isMin = name === 'min'
  const [least, most] = type.kind === 'float' ? ['-INFINITY', 'INFINITY'] : limitsOf(type).map(bitsOf)
  const wins = isMin ? '(a < b) | ((a == b) & (signbit(a) != 0))' : '(a > b) | ((a == b) & (signbit(b) != 0))'
  const combine = type.kind === 'float' ? `return (${wins} | (a != a)) ? a : b` : `return ${name}(a, b)`
  return {
    result: [value.type, 'a'],
    type,
    code: [`${isMin ? most : least}`, 'v', combine],
    finish(partials) {
      const all = new (type.array as unknown as Float64ArrayConstructor)(partials)
      let best = all[0] as number
      for (let index = 1; index < all.length; index++) {
        const next = all[index] as number
        if (type.kind === 'float') best = isMin ? Math.min(best, next) : Math.max(best, next)
        else if (next < best === isMin) best = next
      }
      return best
    },
  }
}

function bitsOf(integer: bigint): string {
  return `${BigInt.asUintN(64, integer)}UL`
}

/** The first index of what `extremum` gives. It is that of the least pair of a sort key and an index. */
export function argExtremum(value: Value, name: 'argMin' | 'argMax'): HostReducer<number> {
  const type = computedAs(value.type)
  const [code, keyType] = [`key_${type.name}(v)`, unsignedOf(type)]
  const nanFirst = type.kind === 'float' ? 'v != v ? 0 : ' : ''
  const key = `(ulong)(${keyType.name})(${nanFirst}${name === 'argMax' ? '~' : ''}${code})`
  const isPair = type.bytes === 8
  return {
    result: [UINT, isPair ? 'a.y' : 'a'],
    type: ULONG,
    isPair,
    code: isPair
      ? ['ULONG_MAX', `(A)(${key}, (ulong)i)`, 'return a.x < b.x || (a.x == b.x && a.y < b.y) ? a : b']
      : ['ULONG_MAX', `${key} << 32 | i`, 'return min(a, b)'],
    finish: (partials) => indexOfLeast(new Uint32Array(partials), isPair ? [1, 0, 3, 2] : [1, 0]),
  }
}

/** `order` lists the words of a record from the most significant on. The last is its index. */
function indexOfLeast(words: Uint32Array, order: readonly number[]): number {
  let least = 0
  for (let at = order.length; at < words.length; at += order.length) {
    for (const word of order) {
      const difference = (words[at + word] as number) - (words[least + word] as number)
      if (difference < 0) least = at
      if (difference !== 0) break
    }
  }
  return words[least + (order.at(-1) as number)] as number
}
