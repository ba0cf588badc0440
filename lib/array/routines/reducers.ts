// The built-in reductions: what each accumulates, and how that becomes its result on the device or on the host.
//
// Whatever computes with doubles is written in the IR, since a device may have them only in software.

import {
  BOOL,
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  INT,
  LONG,
  limitsOf,
  UINT,
  ULONG,
  unsignedOf,
} from '../../compiler/element-types'
import { call, cast, type Expr, infix, select, text } from '../../compiler/ir'
import { absolute, convert, float, integer, isNotANumber, mathExtreme, sortKey } from '../../compiler/operators'
import { render, renderInline } from '../../compiler/render'
import { TokenMap } from '../../core/extension'
import type { Value } from '../graph/value'
import type { Engine } from '../runtime/engine'

/** A reduction whose result does not depend on the order of the elements, rounding aside. */
export interface Reducer {
  /** The accumulator `A` is one of this type, or a vector of `lanes` of them. */
  readonly type: ElementType
  readonly lanes?: number
  /** OpenCL C for the `A` of no elements, of the element `v` at index `i`, and of `a` and `b` together. */
  readonly code: readonly [identity: string, lift: string, combine: string]
  /** The type of the result along an axis, and OpenCL C for it from the accumulator `a` of `count` elements. */
  readonly result: readonly [type: ElementType, code: string]
}

/** One that the host can finish, from the accumulators of all groups. */
export interface HostReducer<R> extends Reducer {
  finish(partials: ArrayBuffer): R
}

/** A reducer in the IR, with an expression for each lane of the accumulator. */
interface Recipe<R = unknown> {
  readonly identity: readonly Expr[]
  readonly lift: readonly Expr[]
  readonly combine: readonly Expr[]
  readonly result: Expr
  readonly finish?: (partials: ArrayBuffer) => R
}

/** Up to so many floats are added sooner as doubles in software than their pairs could be turned into a double. */
const FEW_TERMS = 32

export function accumulatorSource({ type, lanes = 1, code: [identity, , combine] }: Reducer): string {
  return `
    #define A ${type.name}${lanes > 1 ? lanes : ''}
    #define IDENTITY (A)(${identity})
    INLINE A combine(A a, A b) { ${combine}; }
  `
}

export const liftSource = ({ code: [, lift] }: Reducer): string => `INLINE A lift(T v, uint i) { return ${lift}; }\n`
export const accumulatorBytes = ({ type, lanes = 1 }: Reducer): number => type.bytes * lanes
export const keyOf = ({ type, code }: Reducer): string => `${type.name} ${code[0]},${code[1]},${code[2]}`

const written = new TokenMap<Reducer>()

/** `tokens` must decide the recipe, which is rendered only once. */
function reducerOf<R>(engine: Engine, tokens: readonly unknown[], make: () => Recipe<R>): HostReducer<R> {
  const key = [engine.target, engine.hasDouble, ...tokens]
  const known = written.get(key)
  if (known) return known as HostReducer<R>
  const { identity, lift, combine, result, finish } = make()
  const inline = (...exprs: Expr[]): string => exprs.map((expr) => renderInline(engine.lowered(expr))).join(', ')
  const { statements, names } = render(combine.map((expr) => engine.lowered(expr)))
  return written.add(key, {
    type: (combine[0] as Expr).type,
    lanes: combine.length,
    code: [inline(...identity), `(A)(${inline(...lift)})`, `${statements}\nreturn (A)(${names.join(', ')})`],
    result: [result.type, inline(result)],
    finish: finish as HostReducer<R>['finish'],
  })
}

const lanesOf = (name: string, type: ElementType): [Expr, Expr, Expr, Expr] =>
  ['x', 'y', 'z', 'w'].map((lane) => text(`${name}.${lane}`, type)) as [Expr, Expr, Expr, Expr]
const add = (a: Expr, b: Expr): Expr => infix(a, '+', b)
const subtract = (a: Expr, b: Expr): Expr => infix(a, '-', b)
const multiply = (a: Expr, b: Expr): Expr => infix(a, '*', b)
const double = (value: number): Expr => float(value, DOUBLE)

/** A way to add: its recipe for elements of `type`, whose result is not yet rounded, and its last step on the host. */
interface Summation {
  recipe(type: ElementType): Recipe
  finish(partials: ArrayBuffer, type: ElementType): number | bigint
}

const IN_DOUBLES: Summation = {
  recipe: (type) => ({
    identity: [double(0)],
    lift: [cast(text('v', computedAs(type)), DOUBLE)],
    combine: [add(text('a', DOUBLE), text('b', DOUBLE))],
    result: text('a', DOUBLE),
  }),
  finish(partials) {
    const terms = new Float64Array(partials)
    let total = 0
    for (let index = 0; index < terms.length; index++) total += terms[index] as number
    return total
  },
}

/** Knuth's two-sum: the sum of two sums, and all the rounding errors so far. */
function twoSum(a: Expr, aError: Expr, b: Expr, bError: Expr): [total: Expr, error: Expr] {
  const total = add(a, b)
  const part = subtract(total, a)
  return [total, add(aError, add(bError, add(subtract(a, subtract(total, part)), subtract(b, part))))]
}

/** The error of an infinite sum is NaN, and is left out. */
const corrected = (total: Expr, error: Expr): Expr =>
  select(call('isfinite', [error], INT), add(cast(total, DOUBLE), cast(error, DOUBLE)), cast(total, DOUBLE))

/** Adds a sum and its rounding error, from each `step` numbers, as the kernel does. */
function compensatedSum(pairs: Float32Array | Float64Array, first: number, step: number): number {
  let total = 0
  let lost = 0
  for (let index = first; index < pairs.length; index += step) {
    const term = pairs[index] as number
    const next = total + term
    const part = next - total
    lost += total - (next - part) + (term - part) + (pairs[index + 1] as number)
    total = next
  }
  return Number.isFinite(lost) ? total + lost : total
}

const IN_PAIRS_OF_DOUBLES: Summation = {
  recipe() {
    const a = lanesOf('a', DOUBLE)
    const b = lanesOf('b', DOUBLE)
    return {
      identity: [double(0)],
      lift: [text('v', DOUBLE), double(0)],
      combine: twoSum(a[0], a[1], b[0], b[1]),
      result: corrected(a[0], a[1]),
    }
  },
  finish: (partials) => compensatedSum(new Float64Array(partials), 0, 2),
}

const LARGE_FLOAT = 2 ** 64

/** Far quicker than doubles in software. Large elements are scaled down into a second pair, so that no sum overflows. */
const IN_PAIRS_OF_FLOATS: Summation = {
  recipe() {
    const a = lanesOf('a', FLOAT)
    const b = lanesOf('b', FLOAT)
    const element = text('v', FLOAT)
    const zero = float(0, FLOAT)
    const isSmall = infix(absolute(element), '<', float(LARGE_FLOAT, FLOAT), INT)
    const scaled = multiply(element, float(1 / LARGE_FLOAT, FLOAT))
    return {
      identity: [zero],
      lift: [select(isSmall, element, zero), zero, select(isSmall, zero, scaled), zero],
      combine: [...twoSum(a[0], a[1], b[0], b[1]), ...twoSum(a[2], a[3], b[2], b[3])],
      result: add(corrected(a[0], a[1]), multiply(corrected(a[2], a[3]), double(LARGE_FLOAT))),
    }
  },
  finish(partials) {
    const pairs = new Float32Array(partials)
    return compensatedSum(pairs, 0, 4) + compensatedSum(pairs, 2, 4) * LARGE_FLOAT
  },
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

const IN_64_BITS: Summation = {
  recipe: (type) => ({
    identity: [text('0', ULONG)],
    lift: [cast(text('v', type), ULONG)],
    combine: [add(text('a', ULONG), text('b', ULONG))],
    result: cast(text('a', ULONG), widened(type)),
  }),
  finish: (partials, { kind }) => wrappedSum(partials, 0, 1, kind === 'signed'),
}

/** Adds the halves of 64-bit integers apart, so that nothing wraps. */
const IN_HALVES: Summation = {
  recipe(type) {
    const [low, high] = lanesOf('a', ULONG)
    const b = lanesOf('b', ULONG)
    const element = text('v', type)
    const upper = cast(add(high, infix(low, '>>', integer(32))), widened(type))
    return {
      identity: [text('0', ULONG)],
      lift: [cast(cast(element, UINT), ULONG), cast(infix(element, '>>', integer(32)), ULONG)],
      combine: [add(low, b[0]), add(high, b[1])],
      result: add(multiply(cast(upper, DOUBLE), double(2 ** 32)), cast(cast(low, UINT), DOUBLE)),
    }
  },
  finish: (partials, { kind }) =>
    wrappedSum(partials, 0, 2, false) + (wrappedSum(partials, 1, 2, kind === 'signed') << 32n),
}

/** What a sum needs to know beside its terms. */
export interface SumOptions {
  /** How many terms go into one sum. */
  readonly count?: number
  /** The type of the result along an axis. By default floats keep theirs, and integers have 64 bits. */
  readonly result?: ElementType
  /** The type that the terms were computed from, which decides how precisely they are added. */
  readonly source?: ElementType
  /** Whether a sum of integers may pass 64 bits. */
  readonly isUnbounded?: boolean
  readonly isMean?: boolean
}

function summationOf({ type, engine }: Value, { count = Infinity, source = type, isUnbounded }: SumOptions): Summation {
  if (type.kind !== 'float') return isUnbounded && type.bytes === 8 ? IN_HALVES : IN_64_BITS
  if (type === DOUBLE) return source === DOUBLE ? IN_PAIRS_OF_DOUBLES : IN_DOUBLES
  return engine.hasDouble || count <= FEW_TERMS ? IN_DOUBLES : IN_PAIRS_OF_FLOATS
}

export function sum(value: Value, options: SumOptions = {}): HostReducer<number | bigint> {
  const { type, engine } = value
  const { result = type.kind === 'float' ? type : widened(type), isMean = false } = options
  const summation = summationOf(value, options)
  return reducerOf(engine, [summation, type, result, isMean], () => {
    const recipe = summation.recipe(type)
    const mean = infix(cast(recipe.result, DOUBLE), '/', cast(text('count', UINT), DOUBLE))
    const finish = (partials: ArrayBuffer): number | bigint => summation.finish(partials, type)
    return { ...recipe, result: convert(isMean ? mean : recipe.result, result), finish }
  })
}

export function mean(value: Value, count: number, result: ElementType): Reducer {
  return sum(value, { count, result, isUnbounded: true, isMean: true })
}

/** A running product stays within `PRODUCT_BOUND` of 1, either way, by steps of `PRODUCT_STEP`. */
const PRODUCT_BOUND = 2 ** 500
const PRODUCT_STEP = 2 ** 600

function rescaled(factor: Expr, steps: Expr): [factor: Expr, steps: Expr] {
  const isLarge = infix(absolute(factor), '>', double(PRODUCT_BOUND), INT)
  const isSmall = infix(absolute(factor), '<', double(1 / PRODUCT_BOUND), INT)
  const either = (large: number, small: number, neither: number): Expr =>
    select(isLarge, double(large), select(isSmall, double(small), double(neither)))
  return [multiply(factor, either(1 / PRODUCT_STEP, PRODUCT_STEP, 1)), add(steps, either(1, -1, 0))]
}

/**
 * The product as floats. Its scale is counted apart, since elements are not multiplied in their order: of 2 and 0.5 by
 * turns, one accumulator would get all the twos, and overflow.
 */
export function floatProduct({ type, engine }: Value, result: ElementType): Reducer {
  return reducerOf(engine, ['product', type, result], () => {
    const [factor, steps] = lanesOf('a', DOUBLE)
    const b = lanesOf('b', DOUBLE)
    const scale = (step: number): Expr => {
      const smaller = select(infix(steps, '<=', double(-step), INT), double(1 / PRODUCT_STEP), double(1))
      return select(infix(steps, '>=', double(step), INT), double(PRODUCT_STEP), smaller)
    }
    return {
      identity: [double(1), double(0)],
      lift: rescaled(cast(text('v', computedAs(type)), DOUBLE), double(0)),
      combine: rescaled(multiply(factor, b[0]), add(steps, b[1])),
      result: convert([1, 2, 3].map(scale).reduce(multiply, factor), result),
    }
  })
}

/** The product modulo 2^64. */
export function integerProduct({ type }: Value): Reducer {
  return { type: ULONG, code: ['1', 'v', 'return a * b'], result: [widened(type), 'a'] }
}

/** These two take `Bool` elements. */
export const ANY: Reducer = { type: UINT, code: ['0', 'v != 0', 'return a | b'], result: [BOOL, 'a'] }
export const ALL: Reducer = { type: UINT, code: ['1', 'v != 0', 'return a & b'], result: [BOOL, 'a'] }

function bestOf(partials: ArrayBuffer, type: ElementType, isMin: boolean): number {
  const all = new (type.array as unknown as Float64ArrayConstructor)(partials)
  let best = all[0] as number
  for (let index = 1; index < all.length; index++) {
    const next = all[index] as number
    if (type.kind === 'float') best = isMin ? Math.min(best, next) : Math.max(best, next)
    else if (next < best === isMin) best = next
  }
  return best
}

/** `Math.min` or `Math.max` of all elements, of which there is at least one. */
export function extremum({ engine, type: own }: Value, name: 'min' | 'max'): HostReducer<number | bigint> {
  const type = computedAs(own)
  const isMin = name === 'min'
  return reducerOf(engine, [name, own], () => {
    const limit = (): Expr => text(`${BigInt.asUintN(64, limitsOf(type)[isMin ? 1 : 0])}UL`, ULONG)
    return {
      identity: [type.kind === 'float' ? float(isMin ? Infinity : -Infinity, type) : limit()],
      lift: [text('v', type)],
      combine: [mathExtreme(name, text('a', type), text('b', type))],
      result: text('a', own),
      finish: (partials) => bestOf(partials, type, isMin),
    }
  })
}

/** The first index of what `extremum` gives. It is that of the least pair of a sort key and an index. */
export function argExtremum(value: Value, name: 'argMin' | 'argMax'): HostReducer<number> {
  const type = computedAs(value.type)
  const isPair = type.bytes === 8
  return reducerOf(value.engine, [name, type], () => {
    const finish = (partials: ArrayBuffer): number =>
      indexOfLeast(new Uint32Array(partials), isPair ? [1, 0, 3, 2] : [1, 0])
    const element = text('v', type)
    const index = cast(text('i', UINT), ULONG)
    const rising = cast(sortKey(element), ULONG)
    const own = name === 'argMax' ? subtract(text(`${limitsOf(unsignedOf(type))[1]}UL`, ULONG), rising) : rising
    const key = type.kind === 'float' ? select(isNotANumber(element), integer(0, ULONG), own) : own
    const identity = [text('ULONG_MAX', ULONG)]
    if (isPair) {
      const isFirst = text('a.x < b.x || (a.x == b.x && a.y < b.y)', INT)
      const combine = ['x', 'y'].map((lane) => select(isFirst, text(`a.${lane}`, ULONG), text(`b.${lane}`, ULONG)))
      return { identity, lift: [key, index], combine, result: text('a.y', UINT), finish }
    }
    const lift = [infix(infix(key, '<<', integer(32)), '|', index)]
    return { identity, lift, combine: [text('min(a, b)', ULONG)], result: text('a', UINT), finish }
  })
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
