// The methods that rearrange elements. Most make a view, which copies nothing.

import { checkOptions, mismatch, whole } from '../../core/extension'
import * as graph from '../graph/nodes'
import { copyOf, viewOf } from '../graph/nodes'
import { storedNow, type Value } from '../graph/value'
import { axesOf, axisOf, checkLimits, distinctAxes, integer, isList, listOf, shapeFor, shapeOf, show } from '../shape'
import type { PadOptions } from '../types'
import { flipped, narrowed, picked, transposed } from '../view'
import * as arrange from './arrange'
import { operandOf } from './handle'
import { elementsOf } from './operands'

export function reshape(method: string, self: Value, shape: unknown): Value {
  return graph.reshape(self, shapeFor(method, shape, self.length))
}

export function flatten(_method: string, self: Value): Value {
  return graph.flatten(self)
}

export function transpose(method: string, self: Value, axes: unknown): Value {
  const count = self.shape.length
  const order = axes === undefined ? axesOf(self.shape).reverse() : distinctAxes(method, axes, count)
  if (order.length !== count) throw new RangeError(`transpose needs all ${count} axes, got ${show(order)}`)
  return viewOf(self, transposed(self.shape, order))
}

export function broadcastTo(method: string, self: Value, shape: unknown): Value {
  return graph.broadcast(method, self, shapeOf(method, shape))
}

export function squeeze(method: string, self: Value, axis: unknown): Value {
  const { shape } = self
  const axes =
    axis === undefined ? axesOf(shape).filter((it) => shape[it] === 1) : distinctAxes(method, axis, shape.length)
  const long = axes.find((it) => shape[it] !== 1)
  if (long !== undefined)
    throw new RangeError(`squeeze: axis ${long} of the shape ${show(shape)} does not have the length 1`)
  const remaining = shape.filter((_, it) => !axes.includes(it))
  return graph.reshape(self, remaining)
}

export function expandDims(method: string, self: Value, axis: unknown): Value {
  const count = self.shape.length + listOf(method, axis).length
  const axes = distinctAxes(method, axis, count)
  const sizes = self.shape.values()
  const shape = Array.from({ length: count }, (_, it) => (axes.includes(it) ? 1 : (sizes.next().value as number)))
  return graph.reshape(self, checkLimits(method, shape))
}

export function flip(method: string, self: Value, axis: unknown): Value {
  const axes = axis === undefined ? axesOf(self.shape) : distinctAxes(method, axis, self.shape.length)
  return viewOf(self, flipped(self.shape, axes))
}

export function pick(method: string, self: Value, selectors: readonly unknown[]): Value {
  const operands = selectors.map((given) => operandOf(method, self.backend, given))
  return viewOf(self, picked(method, self.shape, operands))
}

function slicePosition(name: string, given: unknown, length: number): number {
  const position = integer(`slice: ${name}`, given)
  return position < 0 ? Math.max(length + position, 0) : Math.min(position, length)
}

export function slice(_method: string, self: Value, start: unknown = 0, end: unknown = self.length): Value {
  const first = slicePosition('start', start, self.length)
  const last = slicePosition('end', end, self.length)
  // The copy is made now, so that the part does not keep all of the array's memory alive.
  return storedNow(copyOf(viewOf(self, narrowed([self.length], 0, first, Math.max(last - first, 0)))))
}

/** The widths to add before and after each of `count` axes. */
function widthsOf(given: unknown, count: number): [number, number][] {
  const pairOf = (pair: unknown): [number, number] => {
    const [before, after = before, extra] = listOf('pad', pair)
    if (extra !== undefined) throw new RangeError('pad needs a number or [before, after] for an axis, got more numbers')
    return [whole('pad: a width', before), whole('pad: a width', after)]
  }
  const pairs = (listOf('pad', given).some(isList) ? listOf('pad', given) : [given]).map(pairOf)
  if (pairs.length === 1) return Array(count).fill(pairs[0])
  if (pairs.length === count) return pairs
  throw new RangeError(`pad needs widths for ${count} axes, got ${pairs.length}`)
}

export function pad(method: string, self: Value, widths: unknown, options?: PadOptions): Value {
  const { mode, value } = checkOptions(method, options, ['mode', 'value'])
  const pairs = widthsOf(widths, self.shape.length)
  return arrange.pad(self, pairs, arrange.boundaryOf(method, 'mode', self.type, mode, value))
}

export function roll(method: string, self: Value, shift: unknown, options?: { axis?: unknown }): Value {
  const { axis } = checkOptions(method, options, ['axis'])
  if (axis === undefined)
    return graph.reshape(arrange.roll(graph.flatten(self), 0, integer('roll: the shift', shift)), self.shape)
  const axes = listOf(method, axis).map((it) => axisOf(method, it, self.shape.length))
  const given = isList(shift) ? listOf(method, shift) : axes.map(() => shift)
  const shifts = given.map((it) => integer('roll: the shift', it))
  if (shifts.length !== axes.length)
    throw new RangeError(`roll needs a shift for each of ${axes.length} axes, got ${shifts.length}`)
  return axes.reduce((value, it, index) => arrange.roll(value, it, shifts[index] as number), self)
}

export function withPart(method: string, self: Value, selectors: unknown, values: unknown): Value {
  if (typeof selectors !== 'number' && !Array.isArray(selectors))
    throw mismatch(method, 'an array of selectors', selectors)
  const part = picked(method, self.shape, typeof selectors === 'number' ? [selectors] : selectors)
  return graph.update(
    self,
    part,
    graph.broadcast(method, elementsOf(method, self.backend, self.type, values), part.shape),
  )
}
