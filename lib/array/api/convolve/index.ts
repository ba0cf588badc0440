// Convolution and correlation: SciPy's modes, the boundary, and the choice of method.

import { isInteger, scalarOf } from '../../../compiler/element-types'
import { constant, viewOf } from '../../graph/nodes'
import type { Value } from '../../graph/value'
import { axesOf, checkLimits, lengthOf, type Shape, show } from '../../shape'
import type { ConvolveOptions } from '../../types'
import { flipped } from '../../view'
import { type Boundary, boundaryOf, pad } from '../arrange'
import { conjugateOf, productOfParts } from '../complex'
import { castTo } from '../operands'
import { productTypesOf } from '../sums-of-products'
import { correlateDirectly } from './direct'
import { correlateBySpectra, prefersSpectra } from './spectral'

/** The most axes that a kernel may span. */
export const MAX_AXES = 3

/** For each mode, the elements that go before and after an axis along which the kernel has `size`. */
export const WIDTHS = {
  same: (size: number): [number, number] => [Math.floor(size / 2), Math.floor((size - 1) / 2)],
  full: (size: number): [number, number] => [size - 1, size - 1],
  valid: (): [number, number] => [0, 0],
}
type Mode = keyof typeof WIDTHS

/** The shape that is left when the kernel slides over the array with the mode's padding. */
export const resultShape = (array: Shape, kernel: Shape, mode: Mode): Shape =>
  array.map((size, axis) => size + { same: 0, full: 1, valid: -1 }[mode] * ((kernel[axis] as number) - 1))

const reversed = (value: Value): Value => viewOf(value, flipped(value.shape, axesOf(value.shape)))
const covers = (a: Shape, b: Shape): boolean => a.every((size, axis) => size >= (b[axis] as number))

export function checkShapes(method: string, a: Shape, b: Shape, mode: Mode): void {
  if (!Object.hasOwn(WIDTHS, mode))
    throw new TypeError(`${method}: mode needs 'same', 'full' or 'valid', got ${String(mode)}`)
  const refuse = (reason: string): RangeError =>
    new RangeError(`${method}: shapes ${show(a)} and ${show(b)} do not fit: ${reason}`)
  if (a.length !== b.length)
    throw refuse(
      'both need the same number of axes; expandDims adds one, and { axis } names those that the kernel spans',
    )
  if (a.length < 1 || a.length > MAX_AXES) throw refuse(`they need 1 to ${MAX_AXES} axes`)
  if (lengthOf(b) === 0) throw refuse('the kernel is empty')
  if (lengthOf(a) === 0 && mode !== 'same') throw refuse(`the mode '${mode}' needs an array that is not empty`)
  if (mode === 'valid' && !covers(a, b) && !covers(b, a)) {
    throw refuse("the mode 'valid' needs one to be at least as large as the other along every axis")
  }
}

const isZero = ({ mode, fill }: Boundary): boolean =>
  mode === 'constant' && [fill.value].flat().every((part) => Number(part) === 0)

/** Integers keep their own type unless the boundary has a value of its own, since fewer bytes need fewer transforms. */
function padNarrowly(method: string, array: Value, widths: [number, number][], boundary: Boundary): Value {
  const { type, value } = boundary.fill
  if (!isInteger(type) || Number(value) !== 0) return pad(castTo(method, array, type), widths, boundary)
  return pad(array, widths, { ...boundary, fill: { type: array.type, value: 0 } })
}

/** The result has the type of the boundary's value. */
function convolveValues(method: string, array: Value, kernel: Value, mode: Mode, boundary: Boundary): Value {
  if (mode === 'valid' && !covers(array.shape, kernel.shape))
    return convolveValues(method, kernel, array, mode, boundary)
  const { type } = boundary.fill
  const shape = resultShape(array.shape, kernel.shape, mode)
  checkLimits(
    `${method}, with its boundary`,
    shape.map((size, axis) => size + (kernel.shape[axis] as number) - 1),
  )
  const widths = kernel.shape.map(WIDTHS[mode])
  const padded = padNarrowly(method, array, widths, boundary)
  const weights = reversed(kernel)
  if (!prefersSpectra(padded, weights, type)) {
    return productOfParts(castTo(method, padded, type), castTo(method, weights, type), (a, b) =>
      correlateDirectly(a, b, shape),
    )
  }
  const start = widths.map(([before]) => (isZero(boundary) ? before : 0))
  const end = (isZero(boundary) ? array : padded).shape.map((size, axis) => size + (start[axis] as number))
  return correlateBySpectra(padded, weights, type, { start, end })
}

export function convolve(
  method: 'convolve' | 'correlate',
  array: Value,
  kernel: Value,
  options: ConvolveOptions,
): Value {
  const { mode = 'same' } = options
  checkShapes(method, array.shape, kernel.shape, mode)
  const { factor, result } = productTypesOf(method, array, kernel)
  const boundary = boundaryOf(method, 'boundary', factor, options.boundary, options.value)
  if (array.length === 0) {
    return constant(array.backend, array.shape, scalarOf(method, result, 0), [array, kernel])
  }
  const weights = method === 'correlate' ? reversed(conjugateOf(kernel)) : kernel
  return castTo(method, convolveValues(method, array, weights, mode, boundary), result)
}
