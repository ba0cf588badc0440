// What each reducer accumulates, as OpenCL C. Whatever computes with doubles is written in the IR, since a device may
// have them only in software.

import {
  computedAs,
  DOUBLE,
  type ElementType,
  FLOAT,
  FLOAT_PAIR,
  INT,
  limitsOf,
  UINT,
  ULONG,
  unsignedOf,
} from '../../../compiler/element-types'
import { call, cast, type Expr, infix, select, text } from '../../../compiler/ir'
import { absolute, float, integer, isNotANumber, mathExtreme, sortKey } from '../../../compiler/operators'
import { render, renderInline } from '../../../compiler/render'
import { adapted } from '../../../compiler/target'
import { combined } from '../../graph/forms'
import type { Reducer } from '../../graph/operations'
import type { Profile } from '../../profile'

/** The accumulator is a scalar or a vector, and each list has an expression for each of its lanes. */
interface Accumulator {
  /** The accumulator of no elements. */
  readonly identity: readonly Expr[]
  /** The accumulator of the element `v` at index `i`. */
  readonly lift: readonly Expr[]
  /** The accumulator of `a` and `b` together. */
  readonly combine: readonly Expr[]
  /** The result, from the accumulator `a`. */
  readonly result: Expr
}

const lanesOf = (name: string, type: ElementType): [Expr, Expr] => [text(`${name}.x`, type), text(`${name}.y`, type)]
const add = (a: Expr, b: Expr): Expr => infix(a, '+', b)
const subtract = (a: Expr, b: Expr): Expr => infix(a, '-', b)
const multiply = (a: Expr, b: Expr): Expr => infix(a, '*', b)
const double = (value: number): Expr => float(value, DOUBLE)

function inOwnType(form: '+' | '*', type: ElementType): Accumulator {
  const identity = form === '+' ? 0 : 1
  return {
    identity: [type === FLOAT_PAIR ? text(`(float4)(${identity}, 0, 0, 0)`, type) : integer(identity, type)],
    lift: [text('v', type)],
    combine: [combined(form, text('a', type), text('b', type))],
    result: text('a', type),
  }
}

/** A sum of doubles, and all its rounding errors so far, which Knuth's two-sum finds. */
function carefulSum(): Accumulator {
  const [a, aError] = lanesOf('a', DOUBLE)
  const [b, bError] = lanesOf('b', DOUBLE)
  const total = add(a, b)
  const part = subtract(total, a)
  return {
    identity: [double(0), double(0)],
    lift: [text('v', DOUBLE), double(0)],
    combine: [total, add(add(aError, bError), add(subtract(a, subtract(total, part)), subtract(b, part)))],
    // The error of an infinite sum is NaN, and is left out.
    result: select(call('isfinite', [aError], INT), add(a, aError), a),
  }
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
 * A product of doubles whose scale is counted apart, since elements are not multiplied in their order. Of 2 and 0.5 by
 * turns, one accumulator would get all the twos, and overflow.
 */
function carefulProduct(): Accumulator {
  const [factor, steps] = lanesOf('a', DOUBLE)
  const b = lanesOf('b', DOUBLE)
  const scale = (step: number): Expr => {
    const smaller = select(infix(steps, '<=', double(-step), INT), double(1 / PRODUCT_STEP), double(1))
    return select(infix(steps, '>=', double(step), INT), double(PRODUCT_STEP), smaller)
  }
  return {
    identity: [double(1), double(0)],
    lift: rescaled(text('v', DOUBLE), double(0)),
    combine: rescaled(multiply(factor, b[0]), add(steps, b[1])),
    result: [1, 2, 3].map(scale).reduce(multiply, factor),
  }
}

/** `Math.min` or `Math.max` of the elements. */
function extremum(name: 'min' | 'max', own: ElementType): Accumulator {
  const type = computedAs(own)
  const isMin = name === 'min'
  const limit = (): Expr => text(`${BigInt.asUintN(64, limitsOf(type)[isMin ? 1 : 0])}UL`, ULONG)
  return {
    identity: [type.kind === 'float' ? float(isMin ? Infinity : -Infinity, type) : limit()],
    lift: [text('v', type)],
    combine: [mathExtreme(name, text('a', type), text('b', type))],
    result: text('a', own),
  }
}

/** The first index of what `extremum` gives, which is that of the least pair of a sort key and an index. */
function argExtremum(name: 'argMin' | 'argMax', own: ElementType): Accumulator {
  const type = computedAs(own)
  const element = text('v', type)
  const index = cast(text('i', UINT), ULONG)
  const rising = cast(sortKey(element), ULONG)
  const ordered = name === 'argMax' ? subtract(text(`${limitsOf(unsignedOf(type))[1]}UL`, ULONG), rising) : rising
  const key = type.kind === 'float' ? select(isNotANumber(element), integer(0, ULONG), ordered) : ordered
  const identity = [text('ULONG_MAX', ULONG)]
  if (type.bytes === 8) {
    const isFirst = text('a.x < b.x || (a.x == b.x && a.y < b.y)', INT)
    const combine = ['x', 'y'].map((lane) => select(isFirst, text(`a.${lane}`, ULONG), text(`b.${lane}`, ULONG)))
    return { identity, lift: [key, index], combine, result: text('a.y', UINT) }
  }
  const lift = [infix(infix(key, '<<', integer(32)), '|', index)]
  return { identity, lift, combine: [text('min(a, b)', ULONG)], result: text('a', UINT) }
}

function accumulatorOf(reducer: Reducer, type: ElementType): Accumulator {
  if (reducer === 'add' || reducer === 'multiply') return inOwnType(reducer === 'add' ? '+' : '*', type)
  if (reducer === 'addCarefully') return carefulSum()
  if (reducer === 'multiplyCarefully') return carefulProduct()
  return reducer === 'min' || reducer === 'max' ? extremum(reducer, type) : argExtremum(reducer, type)
}

/** No accumulator has more bytes. */
export const MAX_ACCUMULATOR_BYTES = 16

/**
 * For elements of `type`, this defines the accumulator's type `A` and its `IDENTITY`, the number of 32-bit `WORDS` that
 * matter in it, and the functions `lift(v, i)`, `combine(a, b)` and `resultOf(a)`. Each name ends in `suffix`.
 */
export function reducerSource(reducer: Reducer, type: ElementType, profile: Profile, suffix = ''): string {
  const { identity, lift, combine, result } = accumulatorOf(reducer, type)
  const inline = (exprs: readonly Expr[]): string => adapted(exprs, profile).map(renderInline).join(', ')
  const { statements, names } = render(adapted(combine, profile))
  const lane = (combine[0] as Expr).type
  const A = `A${suffix}`
  // From Ampere on, one instruction spreads NaN and puts -0 below 0.
  const body =
    profile.hasTensorCores && lane === FLOAT && (reducer === 'min' || reducer === 'max')
      ? `asm("${reducer}.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));\nreturn a;`
      : `${statements}\nreturn (${A})(${names.join(', ')});`
  return `
    #define ${A} ${lane.name}${combine.length > 1 ? combine.length : ''}
    #define IDENTITY${suffix} (${A})(${inline(identity)})
    #define WORDS${suffix} ${lane === FLOAT_PAIR ? 3 : Math.ceil((lane.bytes * combine.length) / 4)}
    INLINE ${A} lift${suffix}(${type.name} v, uint i) { return (${A})(${inline(lift)}); }
    INLINE ${A} combine${suffix}(${A} a, ${A} b) { ${body} }
    INLINE ${result.type.name} resultOf${suffix}(${A} a) { return ${inline([result])}; }
  `
}
