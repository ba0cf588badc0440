// Shapes and axes: the arithmetic on them, and the checks of those that users give.

import { types } from 'node:util'
import { mismatch, whole } from '../core/extension'

export type Shape = readonly number[]

/** Indices are 32 bits wide in kernels, with room to step past the end. */
export const MAX_LENGTH = 2 ** 31
export const MAX_AXES = 8

export function lengthOf(shape: Shape): number {
  let length = 1
  for (let axis = 0; axis < shape.length; axis++) length = shape[axis] === 0 ? 0 : length * (shape[axis] as number)
  return length
}

/** The steps, in elements, between neighbours along each axis of an array in row-major order. */
export function stridesOf(shape: Shape): number[] {
  const strides = shape.slice()
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--] as number) strides[axis] = stride
  return strides
}

/**
 * `list.map(change)`. Once V8 has optimized a call of `map`, that gives arrays of another internal kind. Among nodes,
 * those would void all the optimized code that reads nodes, in the middle of a user's loop.
 */
export function mapped<From, To>(list: readonly From[], change: (item: From, index: number) => To): To[] {
  const result: To[] = []
  for (let index = 0; index < list.length; index++) result.push(change(list[index] as From, index))
  return result
}

export const show = (shape: Shape): string => `[${shape.join(', ')}]`
export const axesOf = (shape: Shape): number[] => shape.map((_, axis) => axis)
export const roundUp = (size: number, step: number): number => Math.ceil(size / step) * step
/** Rounds down to a power of two, and never below 1. */
export const floorToPower = (size: number): number => 2 ** Math.floor(Math.log2(Math.max(size, 1)))
/** Rounds up to a power of two, and never below 1. */
export const ceilToPower = (size: number): number => 2 ** Math.ceil(Math.log2(Math.max(size, 1)))

export function isSameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true
  if (a.length !== b.length) return false
  for (let axis = 0; axis < a.length; axis++) if (a[axis] !== b[axis]) return false
  return true
}

/** The lengths of the axes before `first` together, of those from `first` up to `end`, and of those after. */
export function around(shape: Shape, first: number, end = first + 1): [outer: number, length: number, inner: number] {
  return [lengthOf(shape.slice(0, first)), lengthOf(shape.slice(first, end)), lengthOf(shape.slice(end))]
}

export function checkLimits(method: string, shape: Shape): Shape {
  if (shape.length > MAX_AXES) {
    throw new RangeError(`${method}: a DeviceArray has at most ${MAX_AXES} axes, got ${shape.length}`)
  }
  // An empty array's other axes count too, since a reduction would give an array of those.
  if ((lengthOf(shape) || lengthOf(shape.map((size) => size || 1))) <= MAX_LENGTH) return shape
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
  let longest = shapes[0] as Shape
  for (const shape of shapes) if (shape.length > longest.length) longest = shape
  const result = longest.slice()
  for (const shape of shapes) {
    for (let index = 0, axis = result.length - shape.length; index < shape.length; index++, axis++) {
      const size = shape[index] as number
      if (result[axis] === 1) result[axis] = size
      else if (size !== 1 && size !== result[axis]) {
        throw new RangeError(`${method}: shapes ${shapes.map(show).join(' and ')} do not broadcast`)
      }
    }
  }
  return checkLimits(method, result)
}
