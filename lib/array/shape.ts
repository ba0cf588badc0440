// Shapes and axes: the arithmetic on them, and the checks of those that users give.

import { types } from 'node:util'
import { mismatch, whole } from '../core/extension'

export type Shape = readonly number[]

/** Indices are 32 bits wide in kernels, with room to step past the end. */
export const MAX_LENGTH = 2 ** 31
export const MAX_AXES = 8

export function lengthOf(shape: Shape): number {
  let length = 1
  for (const size of shape) length = size === 0 ? 0 : length * size
  return length
}

/** The steps, in elements, between neighbours along each axis of an array in row-major order. */
export function stridesOf(shape: Shape): number[] {
  return shape.map((_, axis) => lengthOf(shape.slice(axis + 1)))
}

export const show = (shape: Shape): string => `[${shape.join(', ')}]`
export const axesOf = (shape: Shape): number[] => shape.map((_, axis) => axis)
export const isSameShape = (a: Shape, b: Shape): boolean =>
  a === b || (a.length === b.length && a.every((size, axis) => size === b[axis]))

/** The lengths of the axes before `axis` together, of `axis`, and of those after it together. */
export function around(shape: Shape, axis: number): [outer: number, length: number, inner: number] {
  return [lengthOf(shape.slice(0, axis)), shape[axis] as number, lengthOf(shape.slice(axis + 1))]
}

export function checkLimits(method: string, shape: Shape): Shape {
  if (shape.length > MAX_AXES) {
    throw new RangeError(`${method}: a DeviceArray has at most ${MAX_AXES} axes, got ${shape.length}`)
  }
  // An empty array's other axes count too, since a reduction would give an array of those.
  if (lengthOf(shape.map((size) => size || 1)) <= MAX_LENGTH) return shape
  const found = shape.length === 1 ? shape[0] : `the shape ${show(shape)}`
  throw new RangeError(`${method}: a DeviceArray has at most ${MAX_LENGTH} elements, got ${found}`)
}

export const isList = (given: unknown): given is ArrayLike<unknown> => Array.isArray(given) || types.isTypedArray(given)

/** A list with at most one item for each axis, or else the one item that was given. */
export function listOf(place: string, given: unknown): unknown[] {
  if (!isList(given)) return [given]
  if (given.length <= MAX_AXES) return Array.from(given)
  throw new RangeError(`${place}: a DeviceArray has at most ${MAX_AXES} axes, got ${given.length}`)
}

export function integer(place: string, given: unknown): number {
  if (typeof given !== 'number') throw mismatch(place, 'a number', given)
  if (!Number.isInteger(given)) throw new RangeError(`${place} needs a whole number, got ${given}`)
  return given + 0
}

/** A length or a shape. */
export function shapeOf(method: string, given: unknown): Shape {
  const place = `${method}: ${isList(given) ? 'each size of the shape' : 'the length'}`
  return checkLimits(
    method,
    listOf(method, given).map((size) => whole(place, size) + 0),
  )
}

/** A shape of `length` elements, in which one size may be -1. */
export function shapeFor(method: string, given: unknown, length: number): Shape {
  const sizes = listOf(method, given).map((size) =>
    size === -1 ? -1 : whole(`${method}: each size of the shape`, size),
  )
  const known = lengthOf(sizes.filter((size) => size !== -1))
  if (sizes.indexOf(-1) !== sizes.lastIndexOf(-1))
    throw new RangeError(`${method}: only one size may be -1, got ${show(sizes)}`)
  const shape = sizes.map((size) => (size === -1 ? length / known : size + 0))
  if (shape.every(Number.isInteger) && lengthOf(shape) === length) return checkLimits(method, shape)
  throw new RangeError(`${method}: ${length} elements do not make the shape ${show(sizes)}`)
}

/** An axis among `count`, which may be counted from the end. */
export function axisOf(method: string, given: unknown, count: number): number {
  const axis = integer(`${method}: the axis`, given)
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis
  throw new RangeError(`${method}: axis ${axis} is out of range for ${count} ${count === 1 ? 'axis' : 'axes'}`)
}

/** One axis or several, none of them twice. */
export function distinctAxes(method: string, given: unknown, count: number): number[] {
  const axes = listOf(method, given).map((axis) => axisOf(method, axis, count))
  if (new Set(axes).size === axes.length) return axes
  throw new RangeError(`${method}: the axes ${show(axes)} name one twice`)
}

/** The shape that all of `shapes` stretch to, by NumPy's rule. */
export function broadcastShapes(method: string, shapes: readonly Shape[]): Shape {
  const [first = []] = shapes
  if (shapes.every((shape) => isSameShape(shape, first))) return first
  const result = Array<number>(Math.max(...shapes.map((shape) => shape.length))).fill(1)
  for (const shape of shapes) {
    for (const [index, size] of shape.entries()) {
      const axis = result.length - shape.length + index
      if (result[axis] === 1) result[axis] = size
      else if (size !== 1 && size !== result[axis]) {
        throw new RangeError(`${method}: shapes ${shapes.map(show).join(' and ')} do not broadcast`)
      }
    }
  }
  return checkLimits(method, result)
}
