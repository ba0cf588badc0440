// Views: which element of a source each element of a view is. All of it is arithmetic on shapes and strides.

import { mismatch } from '../core/extension'
import { checkLimits, integer, isList, lengthOf, type Shape, show, stridesOf } from './shape'

/** The element at `[i, j]` is the source's element number `offset + i * strides[0] + j * strides[1]`. */
export interface View {
  readonly shape: Shape
  readonly strides: readonly number[]
  readonly offset: number
}

/** A whole number from 0 up to `extent`, such as the position along an axis. */
export interface Variable {
  readonly extent: number
}

/** `offset` plus each variable times its factor. No factor is 0. */
export interface Linear<V extends Variable> {
  readonly offset: number
  readonly terms: ReadonlyMap<V, number>
}

export const wholeView = (shape: Shape): View => ({ shape, strides: stridesOf(shape), offset: 0 })

/** The same elements in the same order, with as few axes as the strides allow. */
export function simplify({ shape, strides, offset }: View): View {
  const [sizes, steps] = [[] as number[], [] as number[]]
  for (const [axis, size] of shape.entries()) {
    const stride = strides[axis] as number
    if (size === 1) continue
    const joinsLast = steps.at(-1) === stride * size
    if (joinsLast) steps.pop()
    sizes.push(size * (joinsLast ? (sizes.pop() as number) : 1))
    steps.push(stride)
  }
  return { shape: sizes, strides: steps, offset }
}

/** Whether its elements are neighbours in the source, in their own order. */
export function isContiguous(view: View): boolean {
  const { strides } = simplify(view)
  return strides.length === 0 || (strides.length === 1 && strides[0] === 1)
}

export function weightedSum<V extends Variable>(
  offset: number,
  parts: readonly Linear<V>[],
  weights: readonly number[],
): Linear<V> {
  const terms = new Map<V, number>()
  let total = offset
  for (const [index, part] of parts.entries()) {
    const weight = weights[index] as number
    total += part.offset * weight
    for (const [variable, factor] of part.terms) terms.set(variable, (terms.get(variable) ?? 0) + factor * weight)
  }
  return { offset: total, terms: new Map([...terms].filter(([, factor]) => factor !== 0)) }
}

/**
 * The position along each axis of `shape` for the element number `index`, if each is linear too. That is so when no
 * value of the variables makes one axis carry over into the next.
 */
export function coordinatesOf<V extends Variable>(index: Linear<V>, shape: Shape): Linear<V>[] | undefined {
  if (shape.length <= 1) return shape.map(() => index)
  const strides = stridesOf(shape)
  const parts = shape.map((size, axis) => {
    const offset = Math.floor(index.offset / (strides[axis] as number)) % size
    return { offset, terms: new Map<V, number>(), least: offset, most: offset }
  })
  for (const [variable, factor] of index.terms) {
    if (variable.extent === 1) continue
    const axis = strides.findIndex((stride) => factor % stride === 0)
    const [part, step] = [parts[axis] as (typeof parts)[number], factor / (strides[axis] as number)]
    part.terms.set(variable, step)
    part[step < 0 ? 'least' : 'most'] += step * (variable.extent - 1)
  }
  return parts.every(({ least, most }, axis) => least >= 0 && most < (shape[axis] as number)) ? parts : undefined
}

/** A view of the view `inner` as one view of its source, if strides can say that. */
export function compose(outer: View, inner: View): View | undefined {
  if (lengthOf(outer.shape) === 0) return { ...outer, offset: 0 }
  // This is the usual case, of a view of a reshaped array, and needs none of the work below.
  if (inner.offset === 0 && isContiguous(inner)) return outer
  const axes = outer.shape.map((extent) => ({ extent }))
  const terms = axes.map((axis, index): [Variable, number] => [axis, outer.strides[index] as number])
  const index = { offset: outer.offset, terms: new Map(terms.filter(([, stride]) => stride !== 0)) }
  const { shape, strides, offset } = simplify(inner)
  const coordinates = coordinatesOf(index, shape)
  const sum = coordinates && weightedSum(offset, coordinates, strides)
  return sum && { shape: outer.shape, strides: axes.map((axis) => sum.terms.get(axis) ?? 0), offset: sum.offset }
}

export function transposed(shape: Shape, order: readonly number[]): View {
  const strides = stridesOf(shape)
  return {
    shape: order.map((axis) => shape[axis] as number),
    strides: order.map((axis) => strides[axis] as number),
    offset: 0,
  }
}

export function stretched(method: string, shape: Shape, target: Shape): View {
  const [strides, added] = [stridesOf(shape), target.length - shape.length]
  if (added < 0 || shape.some((size, axis) => size !== 1 && size !== target[added + axis])) {
    throw new RangeError(`${method}: the shape ${show(shape)} does not broadcast to ${show(target)}`)
  }
  const strideOf = (axis: number): number => (axis < 0 || shape[axis] === 1 ? 0 : (strides[axis] as number))
  return { shape: target, strides: target.map((_, axis) => strideOf(axis - added)), offset: 0 }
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
