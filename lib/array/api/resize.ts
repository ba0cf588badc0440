// Resampling, one axis at a time. The filters, their reach and the order of the axes are Pillow's.

import { BOOL, DOUBLE, type ElementType, isInteger, limitsOf, UINT } from '../../compiler/element-types'
import { select } from '../../compiler/ir'
import { isZero, multiply } from '../../compiler/real'
import { checkOptions } from '../../core/extension'
import { compute, constant, reshape, take } from '../graph/nodes'
import type { Value } from '../graph/value'
import { around, axesOf, checkLimits, lengthOf, type Shape, shapeOf, show } from '../shape'
import type { ResizeOptions } from '../types'
import { asFloats, plus } from './arithmetic'
import { clamp, rounded } from './elementwise'
import { reduced } from './lines'
import { castTo } from './operands'
import { upload } from './transfer'

interface Filter {
  /** The distance, in elements, at which the weights end. */
  readonly reach: number
  weightAt(distance: number): number
}

const sinc = (x: number): number => (x === 0 ? 1 : Number.isInteger(x) ? 0 : Math.sin(Math.PI * x) / (Math.PI * x))

const FILTERS = new Map<unknown, Filter>([
  ['linear', { reach: 1, weightAt: (x) => 1 - x }],
  // Keys' cubic, with a = -0.5.
  ['cubic', { reach: 2, weightAt: (x) => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2) }],
  ['lanczos', { reach: 3, weightAt: (x) => sinc(x) * sinc(x / 3) }],
])

/** The element under the centre of each new one. Pillow adds up the step, which decides a centre that lies on a border. */
function nearestPositions(size: number, count: number): Uint32Array {
  const step = size / count
  const positions = new Uint32Array(count)
  for (let index = 0, centre = step / 2; index < count; index++, centre += step)
    positions[index] = Math.min(centre, size - 1)
  return positions
}

/** For each of `count` new elements, a row of the positions that it is made of, and one of their weights, which add up to 1. */
function tapsOf(
  { reach, weightAt }: Filter,
  size: number,
  count: number,
): { positions: Uint32Array; weights: Float64Array } {
  const step = size / count
  // A filter that widens as the array shrinks averages away the detail that would otherwise alias.
  const widening = Math.max(step, 1)
  const width = Math.min(Math.ceil(2 * reach * widening), size)
  const length = lengthOf(checkLimits('resize, for its weights', [count, width]))
  const positions = new Uint32Array(length)
  const weights = new Float64Array(length)
  for (let index = 0; index < count; index++) {
    const centre = (index + 0.5) * step
    const first = Math.min(Math.max(Math.floor(centre - reach * widening + 0.5), 0), size - width)
    let total = 0
    for (let tap = 0; tap < width; tap++) {
      const distance = Math.abs(first + tap + 0.5 - centre) / widening
      const weight = distance < reach ? weightAt(distance) : 0
      positions[index * width + tap] = first + tap
      weights[index * width + tap] = weight
      total += weight
    }
    for (let tap = 0; tap < width; tap++) (weights[index * width + tap] as number) /= total
  }
  return { positions, weights }
}

/** Floats, rounded to the integer `type`. They are clamped too, since a filter with negative weights overshoots. */
function storedAs(type: ElementType, floats: Value): Value {
  const [least, most] = type === BOOL ? [0, 1] : limitsOf(type).map(Number)
  return castTo('resize', clamp('clamp', rounded('floor', plus(floats, 0.5)), least, most), type)
}

function filtered(value: Value, axis: number, count: number, filter: Filter): Value {
  const { backend } = value
  const [outer, size, inner] = around(value.shape, axis)
  const { positions, weights } = tapsOf(filter, size, count)
  const width = weights.length / count
  checkLimits('resize, for its products', [outer, count, width, inner])
  const floats = asFloats(reshape(value, [outer, size, inner]))
  const neighbours = take(floats, upload(backend, UINT, positions, [count, width]), 1, 2)
  const factors = upload(backend, floats.type, floats.type === DOUBLE ? weights : new Float32Array(weights), [
    count,
    width,
    1,
  ])
  // A NaN or an infinity must not reach a result in which it has no weight.
  const terms = compute('weighed', [neighbours, factors], ([element, weight]) =>
    select(isZero(weight), weight, multiply(element, weight)),
  )
  const totals = reduced(terms, { axes: [2], shape: value.shape.with(axis, count) }, 'add')
  return isInteger(value.type) ? storedAs(value.type, totals) : totals
}

/** Integers are clamped after each axis, so the order shows. Pillow 13 takes the last first, unless the height shrinks far more. */
function orderOfAxes(shape: Shape, sizes: Shape): number[] {
  const [lostRows = 0, lostColumns = 0] = sizes.map((size, axis) => (shape[axis] as number) - size)
  return lostRows > Math.max(2 * lostColumns, 0) ? axesOf(sizes) : axesOf(sizes).reverse()
}

export function resize(method: string, self: Value, given: unknown, options?: ResizeOptions): Value {
  const { method: name = 'linear' } = checkOptions(method, options, ['method'])
  const filter = FILTERS.get(name)
  if (!filter && name !== 'nearest')
    throw new TypeError(`resize: method needs 'nearest', 'linear', 'cubic' or 'lanczos', got ${String(name)}`)
  if (filter && isInteger(self.type) && self.type.bytes === 8)
    throw new TypeError("resize of 64-bit integers would lose digits; use 'nearest', or astype(Float64Array) first")
  const sizes = shapeOf(method, given)
  if (sizes.length > self.shape.length)
    throw new RangeError(`resize: the shape ${show(sizes)} has more axes than the array's, ${show(self.shape)}`)
  const shape = checkLimits(method, [...sizes, ...self.shape.slice(sizes.length)])
  if (lengthOf(shape) === 0) return constant(self.backend, shape, { type: self.type, value: 0 }, [self])
  if (self.length === 0) throw new RangeError(`resize needs elements, but the shape is ${show(self.shape)}`)
  let value = self
  for (const axis of orderOfAxes(self.shape, sizes)) {
    const size = self.shape[axis] as number
    const count = sizes[axis] as number
    if (count === size) continue
    checkLimits(method, value.shape.with(axis, count))
    value = filter
      ? filtered(value, axis, count, filter)
      : take(value, upload(self.backend, UINT, nearestPositions(size, count)), axis, axis + 1)
  }
  return castTo(method, value, self.type)
}
