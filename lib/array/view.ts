// Views: which element of a source each element of a view is. All of it is arithmetic on shapes and strides.

import { mismatch } from '../core/extension'
import { checkLimits, integer, isList, lengthOf, mapped, type Shape, show, stridesOf } from './shape'

/** The element at `[i, j]` is the source's element number `offset + i * strides[0] + j * strides[1]`. */
export interface View {
  readonly shape: Shape
  readonly strides: readonly number[]
  readonly offset: number
}

/** `offset` plus each of some variables times its factor. A variable is a whole number from 0 up to its extent. */
export interface Linear {
  readonly offset: number
  /** The variables beyond the end of this list have the factor 0. */
  readonly factors: readonly number[]
}

export const wholeView = (shape: Shape): View => ({ shape, strides: stridesOf(shape), offset: 0 })

/** The same elements in the same order, with as few axes as the strides allow. */
export function simplify({ shape, strides, offset }: View): View {
  const sizes: number[] = []
  const steps: number[] = []
  for (let axis = 0; axis < shape.length; axis++) {
    const size = shape[axis] as number
    const stride = strides[axis] as number
    if (size === 1) continue
    const joinsLast = steps.length > 0 && steps[steps.length - 1] === stride * size
    if (joinsLast) steps.pop()
    sizes.push(size * (joinsLast ? (sizes.pop() as number) : 1))
    steps.push(stride)
  }
  return { shape: sizes, strides: steps, offset }
}

/** The number of elements along the axes before `end`, if they are neighbours in the source and in order. Otherwise 0. */
function contiguousLength({ shape, strides }: View, end: number): number {
  let length = 1
  for (let axis = end - 1; axis >= 0; axis--) {
    if (shape[axis] !== 1 && strides[axis] !== length) return 0
    length *= shape[axis] as number
  }
  return length
}

/** Whether the view's elements are neighbours in the source, in their own order. */
export const isContiguous = (view: View): boolean => contiguousLength(view, view.shape.length) > 0

/** If the view repeats each element of its source along one row: how many axes of that row are longer than 1. Otherwise 0. */
export function spreadAxes(view: View, sourceLength: number): number {
  const { shape, strides } = view
  let end = shape.length
  let longAxes = 0
  for (; end > 0 && (shape[end - 1] === 1 || strides[end - 1] === 0); end--) if (shape[end - 1] !== 1) longAxes++
  return contiguousLength(view, end) === sourceLength ? longAxes : 0
}

export function weightedSum(start: number, parts: readonly Linear[], weights: readonly number[]): Linear {
  const factors: number[] = []
  let offset = start
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index] as Linear
    const weight = weights[index] as number
    offset += part.offset * weight
    for (let variable = 0; variable < part.factors.length; variable++) {
      if (variable === factors.length) factors.push(0)
      factors[variable] = (factors[variable] as number) + (part.factors[variable] as number) * weight
    }
  }
  return { offset, factors }
}

/**
 * The position along each axis of `shape` for the flat `index`, if each is linear too. That is so when no value of the
 * variables, which have `extents`, makes one axis carry over into the next.
 */
export function coordinatesOf(index: Linear, extents: readonly number[], shape: Shape): Linear[] | undefined {
  if (shape.length <= 1) return shape.length === 0 ? [] : [index]
  const strides = stridesOf(shape)
  const parts = mapped(shape, (size, axis) => {
    const offset = Math.floor(index.offset / (strides[axis] as number)) % size
    return { offset, factors: mapped(index.factors, () => 0), least: offset, most: offset }
  })
  for (let variable = 0; variable < index.factors.length; variable++) {
    const factor = index.factors[variable] as number
    const last = (extents[variable] as number) - 1
    if (factor === 0 || last === 0) continue
    let axis = 0
    while (factor % (strides[axis] as number) !== 0) axis++
    const part = parts[axis] as (typeof parts)[number]
    const step = factor / (strides[axis] as number)
    part.factors[variable] = step
    if (step < 0) part.least += step * last
    else part.most += step * last
  }
  return parts.every(({ least, most }, axis) => least >= 0 && most < (shape[axis] as number)) ? parts : undefined
}

/** A view of the view `inner` as one view of its source, if strides can say that. */
export function compose(outer: View, inner: View): View | undefined {
  if (lengthOf(outer.shape) === 0) return { ...outer, offset: 0 }
  // This is the usual case, of a view of a reshaped array, and needs none of the work below.
  if (isContiguous(inner)) return inner.offset === 0 ? outer : { ...outer, offset: outer.offset + inner.offset }
  const { shape, strides, offset } = simplify(inner)
  const coordinates = coordinatesOf({ offset: outer.offset, factors: outer.strides }, outer.shape, shape)
  const sum = coordinates && weightedSum(offset, coordinates, strides)
  return sum && { shape: outer.shape, strides: sum.factors, offset: sum.offset }
}

export function transposed(shape: Shape, order: readonly number[]): View {
  const strides = stridesOf(shape)
  return {
    shape: mapped(order, (axis) => shape[axis] as number),
    strides: mapped(order, (axis) => strides[axis] as number),
    offset: 0,
  }
}

export function stretched(method: string, shape: Shape, target: Shape): View {
  const added = target.length - shape.length
  const strides = mapped(target, () => 0)
  for (let axis = shape.length - 1, stride = 1; axis >= 0; stride *= shape[axis--] as number) {
    if (added < 0 || (shape[axis] !== 1 && shape[axis] !== target[added + axis])) {
      throw new RangeError(`${method}: the shape ${show(shape)} does not broadcast to ${show(target)}`)
    }
    if (shape[axis] !== 1) strides[added + axis] = stride
  }
  return { shape: target, strides, offset: 0 }
}

export function flipped(shape: Shape, axes: readonly number[]): View {
  const strides = stridesOf(shape)
  const offset = axes.reduce((sum, axis) => sum + ((shape[axis] as number) - 1) * (strides[axis] as number), 0)
  return { shape, strides: strides.map((stride, axis) => (axes.includes(axis) ? -stride : stride)), offset }
}

/** `count` positions along one axis, from `start` on. */
export function narrowed(shape: Shape, axis: number, start: number, count: number): View {
  const strides = stridesOf(shape)
  return { shape: shape.with(axis, count), strides, offset: start * (strides[axis] as number) }
}

/** A position along an axis, which may be counted from the end. */
export function positionOf(method: string, given: unknown, size: number, axis: number): number {
  const position = integer(`${method}: the position along axis ${axis}`, given)
  if (position >= -size && position < size) return position < 0 ? position + size : position
  throw new RangeError(`${method}: index ${position} is out of range for axis ${axis}, which has ${size} elements`)
}

/** `[start, end, step]` as Python reads it. */
function rangeOf(
  place: string,
  selector: ArrayLike<unknown>,
  size: number,
): { start: number; count: number; step: number } {
  if (selector.length > 3)
    throw new TypeError(`${place} needs [start, end, step], got ${selector.length} numbers; gather takes a list`)
  const [first, last, step = 1] = Array.from(selector, (part) =>
    part === null || part === undefined ? undefined : integer(place, part),
  )
  if (step === 0) throw new RangeError(`${place} cannot have a step of 0`)
  const [low, high] = step > 0 ? [0, size] : [-1, size - 1]
  const bound = (given: number | undefined, fallback: number): number =>
    given === undefined ? fallback : Math.min(Math.max(given < 0 ? given + size : given, low), high)
  const [start, end] = [bound(first, step > 0 ? low : high), bound(last, step > 0 ? high : low)]
  const count = Math.max(Math.ceil((end - start) / step), 0)
  return { start: count > 0 ? start : 0, count, step: count > 1 ? step : 1 }
}

/** The part that a list of selectors names, as `pick` reads them. */
export function picked(method: string, source: Shape, selectors: readonly unknown[]): View {
  const used = selectors.filter((selector) => selector !== null).length
  if (used > source.length)
    throw new RangeError(`${method}: ${used} selectors are too many for the shape ${show(source)}`)
  const [steps, shape, strides] = [stridesOf(source), [] as number[], [] as number[]]
  let [axis, offset] = [0, 0]
  for (const selector of [...selectors, ...Array(source.length - used).fill([])]) {
    const [size = 1, stride = 0, place] = [source[axis], steps[axis], `${method}: the selector of axis ${axis}`]
    if (typeof selector === 'number') {
      offset += positionOf(method, selector, size, axis++) * stride
    } else if (selector === null) {
      shape.push(1)
      strides.push(0)
    } else if (isList(selector)) {
      const { start, count, step } = rangeOf(place, selector, size)
      shape.push(count)
      strides.push(step * stride)
      offset += start * stride
      axis++
    } else {
      throw mismatch(place, 'a number, [start, end, step] or null', selector)
    }
  }
  return { shape: checkLimits(method, shape), strides, offset }
}
