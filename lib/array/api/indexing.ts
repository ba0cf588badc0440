// The methods that move or count elements by index.

import { FLOAT, HALF, scalarOf } from '../../compiler/element-types'
import { checkOptions, whole } from '../../core/extension'
import type { Form } from '../graph/forms'
import { broadcast, constant, failingWith, indices, node, reshape, take } from '../graph/nodes'
import { Value } from '../graph/value'
import { around, axisOf, checkLimits, show } from '../shape'
import type { AxisOption, HistogramOptions } from '../types'
import { namedOperands } from './callbacks'
import * as counting from './histogram'
import { longTypeOf } from './lines'
import { castTo, combine, elementsOf, numericOf, uint, where } from './operands'
import { optionalAxis } from './ordering'
import { gather as gatherAt, type Positions, positionsOf } from './positions'

export function gather(method: string, self: Value, given: unknown, options?: AxisOption): Value {
  const axis = optionalAxis(method, self, checkOptions(method, options, ['axis']).axis)
  if (axis === undefined) return gatherAt(self, given, 0, self.shape.length, self.length)
  return gatherAt(self, given, axis, axis + 1, self.shape[axis] as number)
}

/**
 * Checks the user's indices along one axis, and turns them into flat positions. The indices broadcast against the
 * array's other axes.
 */
function positionsAlong(method: string, self: Value, given: unknown, axis: number): Positions {
  const { backend, shape } = self
  const [outer, size, inner] = around(shape, axis)
  const { positions, isValid } = positionsOf(method, self, given, size)
  const fits = (length: number, own: number): boolean =>
    own === axis || length === 1 || [1, length].includes(shape[own] as number)
  if (positions.shape.length !== shape.length || !positions.shape.every(fits)) {
    const shapes = `indices of the shape ${show(positions.shape)} do not fit the shape ${show(shape)}`
    throw new RangeError(`${method}: ${shapes}; they need as many axes, and all but axis ${axis} must broadcast`)
  }
  const lineStarts = combine(
    combine(indices(backend, [outer, 1]), '*', uint(size * inner)),
    '+',
    indices(backend, [inner]),
  )
  const starts = reshape(lineStarts, shape.with(axis, 1))
  return { positions: combine(starts, '+', combine(positions, '*', uint(inner))), isValid }
}

export function takeAlong(method: string, self: Value, given: unknown, options?: AxisOption): Value {
  const { axis = -1 } = checkOptions(method, options, ['axis'])
  const { positions, isValid } = positionsAlong(method, self, given, axisOf(method, axis, self.shape.length))
  const zero = scalarOf(method, self.type, 0)
  if (self.length === 0) return constant(self.backend, positions.shape, zero, [self, positions])
  const taken = take(self, positions)
  return isValid ? where(isValid, taken, constant(self.backend, [], zero)) : taken
}

/**
 * A copy of `target` with `values` at flat `positions`. `form` combines them with what is there, and for
 * `isPrecise` does so with more digits than a float has.
 */
export function scattered(
  method: string,
  target: Value,
  { positions }: Positions,
  values: unknown,
  form?: Form,
  isPrecise = false,
): Value {
  const { backend, type, shape } = target
  const own = form === '+' && type === HALF ? FLOAT : type
  const terms = broadcast(method, elementsOf(method, backend, own, values), positions.shape)
  if (positions.length === 0) return failingWith(target, [positions, terms])
  const inputs = [castTo(method, target, own), positions, terms]
  return castTo(method, node(backend, 'scatter', { form, isPrecise }, inputs, own, shape), type)
}

const SCATTER_FORMS = new Map<unknown, Form>([
  ['add', '+'],
  ['min', 'Math.min'],
  ['max', 'Math.max'],
])

export function scatter(
  method: string,
  self: Value,
  given: unknown,
  values: unknown,
  options?: AxisOption & { combine?: unknown },
): Value {
  const { combine: how, axis } = checkOptions(method, options, ['combine', 'axis'])
  const form = SCATTER_FORMS.get(how)
  if (how !== undefined && !form)
    throw new TypeError(`scatter: combine needs 'add', 'min' or 'max', got ${String(how)}`)
  const positions =
    axis === undefined
      ? positionsOf(method, self, given, self.length)
      : positionsAlong(method, self, given, axisOf(method, axis, self.shape.length))
  return scattered(method, form === '+' ? castTo(method, self, numericOf(self.type)) : self, positions, values, form)
}

export function bincount(method: string, self: Value, options: { length: number; weights?: unknown }): Value {
  const given = checkOptions(method, options, ['length', 'weights'])
  const [length = 0] = checkLimits(method, [whole('bincount: length', given.length)])
  if (given.weights === undefined) return counting.bincount(positionsOf(method, self, self, length).positions, length)
  const [[, weights]] = namedOperands(method, self, { weights: given.weights }) as [[string, unknown]]
  if (!(weights instanceof Value)) throw new TypeError('bincount: weights needs a DeviceArray')
  const type = weights.type.kind === 'float' ? weights.type : longTypeOf(weights.type)
  const zeros = constant(self.backend, [length], { type, value: 0 })
  return scattered(method, zeros, positionsOf(method, zeros, self, length), weights, '+', type.kind === 'float')
}

export function histogram(_method: string, self: Value, options: HistogramOptions): Value {
  return counting.histogram(self, options)
}
