// The methods that rearrange elements. None copies anything, unless its comment says so.

import { checkOptions, mismatch, whole } from '../../core/checks'
import { type Members, type Operand, takingComplex } from '../device-array'
import { broadcast, flatten, reshape, viewOf } from '../graph/defer'
import { copyOf } from '../graph/store'
import type { Value } from '../graph/value'
import { elementsOf } from '../operations'
import { boundaryOf, pad, replace, roll } from '../routines/arrange'
import { axesOf, axisOf, checkLimits, distinctAxes, integer, isList, listOf, shapeFor, shapeOf, show } from '../shape'
import type { Complex, Elements, PadOptions, Selector, ShapeLike } from '../types'
import { flipped, narrowed, picked, transposed } from '../view'

declare module '../device-array' {
  interface DeviceArray<T extends Elements> {
    /** The same elements in another shape, of which one size may be -1. */
    reshape(shape: ShapeLike): DeviceArray<T>
    /** The same elements along one axis. */
    flatten(): DeviceArray<T>
    /** Its axes in the given order; by default reversed. */
    transpose(axes?: readonly number[]): DeviceArray<T>
    /** Its elements, repeated along new axes and those of length 1. */
    broadcastTo(shape: ShapeLike): DeviceArray<T>
    /** Without the given axes of length 1; by default without all such. */
    squeeze(axis?: number | readonly number[]): DeviceArray<T>
    /** With a new axis of length 1, which is `axis` of the result. */
    expandDims(axis: number | readonly number[]): DeviceArray<T>
    /** Reversed along the given axes; by default along all. */
    flip(axis?: number | readonly number[]): DeviceArray<T>
    /** A part, by a selector for each leading axis: `pick(0, [1, null, 2])` is NumPy's `x[0, 1::2]`. */
    pick(...selectors: Selector[]): DeviceArray<T>
    /** A copy of the flat elements from `start` up to `end`, which count as in `TypedArray.prototype.slice`. */
    slice(start?: number, end?: number): DeviceArray<T>
    /** With new elements around it: so many on every side, `[before, after]` for all axes, or such a pair for each. */
    pad(widths: number | readonly number[] | readonly (readonly number[])[], options?: PadOptions): DeviceArray<T>
    /** Its elements moved along an axis, with those that leave one end coming in at the other. */
    roll(shift: number | readonly number[], options?: { axis?: number | readonly number[] }): DeviceArray<T>
    /** A copy in which the part that `pick(...selectors)` gives is replaced by `values`. */
    with(selectors: number | readonly Selector[], values: Operand | Complex | boolean): DeviceArray<T>
  }
}

function slicePosition(name: string, given: unknown, length: number): number {
  const position = integer(`slice: ${name}`, given)
  return position < 0 ? Math.max(length + position, 0) : Math.min(position, length)
}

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

function transpose(self: Value, axes?: unknown): Value {
  const count = self.shape.length
  const order = axes === undefined ? axesOf(self.shape).reverse() : distinctAxes('transpose', axes, count)
  if (order.length !== count) throw new RangeError(`transpose needs all ${count} axes, got ${show(order)}`)
  return viewOf(self, transposed(self.shape, order))
}

export const VIEWS: Members = takingComplex({
  reshape: { most: 1, run: (name, self, shape) => reshape(self, shapeFor(name, shape, self.length)) },
  flatten: { most: 0, run: (_, self) => flatten(self) },
  transpose: { most: 1, run: (_, self, axes) => transpose(self, axes) },
  broadcastTo: { most: 1, run: (name, self, shape) => broadcast(name, self, shapeOf(name, shape)) },
  squeeze: {
    most: 1,
    run(name, self, axis) {
      const { shape } = self
      const axes =
        axis === undefined ? axesOf(shape).filter((it) => shape[it] === 1) : distinctAxes(name, axis, shape.length)
      const long = axes.find((it) => shape[it] !== 1)
      if (long !== undefined)
        throw new RangeError(`squeeze: axis ${long} of the shape ${show(shape)} does not have the length 1`)
      return reshape(
        self,
        shape.filter((_, it) => !axes.includes(it)),
      )
    },
  },
  expandDims: {
    most: 1,
    run(name, self, axis) {
      const count = self.shape.length + listOf(name, axis).length
      const [axes, sizes] = [distinctAxes(name, axis, count), self.shape.values()]
      const shape = Array.from({ length: count }, (_, it) => (axes.includes(it) ? 1 : (sizes.next().value as number)))
      return reshape(self, checkLimits(name, shape))
    },
  },
  flip: {
    most: 1,
    run: (name, self, axis) =>
      viewOf(
        self,
        flipped(self.shape, axis === undefined ? axesOf(self.shape) : distinctAxes(name, axis, self.shape.length)),
      ),
  },
  pick: { most: Infinity, run: (name, self, ...selectors) => viewOf(self, picked(name, self.shape, selectors)) },
  slice: {
    most: 2,
    hint: 'flatten().pick([start, end, step]) has a step',
    run(_, self, start = 0, end = self.length) {
      const [first, last] = [slicePosition('start', start, self.length), slicePosition('end', end, self.length)]
      return copyOf(viewOf(self, narrowed([self.length], 0, first, Math.max(last - first, 0))))
    },
  },
  pad: {
    most: 2,
    run(name, self, widths, options) {
      const { mode, value } = checkOptions(name, options as PadOptions, ['mode', 'value'])
      return pad(self, widthsOf(widths, self.shape.length), boundaryOf(name, 'mode', self.type, mode, value))
    },
  },
  roll: {
    most: 2,
    run(name, self, shift, options) {
      const { axis } = checkOptions(name, options as { axis?: unknown }, ['axis'])
      if (axis === undefined) return reshape(roll(flatten(self), 0, integer('roll: the shift', shift)), self.shape)
      const axes = listOf(name, axis).map((it) => axisOf(name, it, self.shape.length))
      const shifts = (isList(shift) ? listOf(name, shift) : axes.map(() => shift)).map((it) =>
        integer('roll: the shift', it),
      )
      if (shifts.length !== axes.length)
        throw new RangeError(`roll needs a shift for each of ${axes.length} axes, got ${shifts.length}`)
      return axes.reduce((value, it, index) => roll(value, it, shifts[index] as number), self)
    },
  },
  with: {
    most: 2,
    run(name, self, selectors, values) {
      if (typeof selectors !== 'number' && !Array.isArray(selectors))
        throw mismatch(name, 'an array of selectors', selectors)
      const part = picked(name, self.shape, typeof selectors === 'number' ? [selectors] : selectors)
      return replace(self, part, elementsOf(name, self.engine, self.type, values))
    },
  },
})
