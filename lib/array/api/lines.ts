// Reductions along any axes, as nodes of the graph.

import { DOUBLE, type ElementType, LONG, UINT, ULONG } from '../../compiler/element-types'
import { cast, infix } from '../../compiler/ir'
import { float, integer } from '../../compiler/operators'
import { compute, constant, reduction, viewOf } from '../graph/nodes'
import type { Reducer } from '../graph/operations'
import type { Value } from '../graph/value'
import { axesOf, type Shape } from '../shape'
import { transposed } from '../view'
import { castTo } from './operands'
import { isSingle, preciseScalar, widened } from './precise'

/** The axes to reduce, and the shape of the result. */
export interface Along {
  readonly axes: readonly number[]
  readonly shape: Shape
}

/** The value with `axes` next to each other, and where those begin and end. */
export function withAxesTogether(value: Value, axes: readonly number[]): [value: Value, first: number, end: number] {
  const count = value.shape.length
  const sorted = axes.length > 1 ? axes.toSorted((a, b) => a - b) : axes
  const first = sorted[0] ?? count
  if (sorted.every((axis, index) => axis === first + index)) return [value, first, first + axes.length]
  const order = [...axesOf(value.shape).filter((axis) => !axes.includes(axis)), ...sorted]
  return [viewOf(value, transposed(value.shape, order)), count - axes.length, count]
}

/** Lines with no elements give 1 for a product and for the minimum, which `all` takes, and otherwise 0. */
export function reduced(value: Value, { axes, shape }: Along, reducer: Reducer): Value {
  const { backend, type } = value
  if (value.length > 0) {
    const [together, first, end] = withAxesTogether(value, axes)
    return reduction(together, reducer, first, end, shape)
  }
  const identity = reducer.startsWith('multiply') || reducer === 'min' ? 1 : 0
  const own = reducer.startsWith('arg') ? UINT : type
  return constant(backend, shape, own.bytes === 16 ? preciseScalar(own, identity) : { type: own, value: identity }, [
    value,
  ])
}

/** The type of a sum or product of integers. */
export const longTypeOf = ({ kind }: ElementType): ElementType => (kind === 'signed' ? LONG : ULONG)

/** The sums before they are rounded: doubles or pairs of floats, or integers that wrap at 64 bits. */
export function totalsOf(value: Value, along: Along): Value {
  if (value.type === DOUBLE) return reduced(value, along, 'addCarefully')
  return reduced(isSingle(value.type) ? widened(value) : castTo('sum', value, longTypeOf(value.type)), along, 'add')
}

/** The sums of the low and of the high 32 bits of 64-bit integers, neither of which can wrap. */
export function totalsOfHalves(value: Value, along: Along): [low: Value, high: Value] {
  const low = compute('low half', [value], ([term]) => cast(cast(term, UINT), ULONG))
  const high = compute('high half', [value], ([term]) => infix(term, '>>', integer(32)))
  return [reduced(low, along, 'add'), reduced(high, along, 'add')]
}

/** The sums as doubles or pairs of floats. Those of integers never wrap. */
export function realTotalsOf(value: Value, along: Along): Value {
  if (value.type.kind === 'float') return totalsOf(value, along)
  if (value.type.bytes < 8) return castTo('mean', totalsOf(value, along), DOUBLE)
  return compute('joined halves', totalsOfHalves(value, along), ([low, high]) => {
    const upper = cast(infix(cast(high, ULONG), '+', infix(low, '>>', integer(32))), high.type)
    return infix(infix(cast(upper, DOUBLE), '*', float(2 ** 32, DOUBLE)), '+', cast(cast(low, UINT), DOUBLE))
  })
}
