// Convolution along some axes only. The other axes become one batch in front, where it costs the kernels nothing. Only
// the few channels of a picture stay where they are, since moving them would cost more than the convolution.

import { scalarOf } from '../../../compiler/element-types'
import { constant, reshape, viewOf } from '../../graph/nodes'
import type { Value } from '../../graph/value'
import { axesOf, checkLimits, distinctAxes, lengthOf, type Shape, show, stridesOf } from '../../shape'
import type { ConvolveOptions } from '../../types'
import { transposed } from '../../view'
import { boundaryOf, pad } from '../arrange'
import { castTo } from '../operands'
import { productTypesOf } from '../sums-of-products'
import { MOST_CHANNELS } from './direct'
import { checkShapes, convolve, MAX_AXES, resultShape, WIDTHS } from './index'

type Method = 'convolve' | 'correlate'

/**
 * For a kernel that leaves no axis for the batch. The padded volumes are laid end to end and convolved as one, and the
 * results that straddle two of them are left out.
 */
function convolveVolumes(method: Method, batch: Value, kernel: Value, options: ConvolveOptions, shape: Shape): Value {
  const { factor, result } = productTypesOf(method, batch, kernel)
  const boundary = boundaryOf(method, 'boundary', factor, options.boundary, options.value)
  const padded = pad(
    castTo(method, batch, factor),
    [[0, 0], ...kernel.shape.map(WIDTHS[options.mode ?? 'same'])],
    boundary,
  )
  const [count, depth, ...plane] = padded.shape as [number, number, ...number[]]
  const joined = castTo(
    method,
    convolve(method, reshape(padded, [count * depth, ...plane]), kernel, { mode: 'valid' }),
    result,
  )
  return viewOf(joined, { shape, strides: stridesOf(shape.with(1, depth)), offset: 0 })
}

export function convolveAlong(method: Method, array: Value, kernel: Value, options: ConvolveOptions): Value {
  const { mode = 'same' } = options
  const axes = distinctAxes(method, options.axis, array.shape.length)
  if (axes.length !== kernel.shape.length)
    throw new RangeError(`${method}: a kernel of the shape ${show(kernel.shape)} cannot span the axes ${show(axes)}`)
  const others = axesOf(array.shape).filter((axis) => !axes.includes(axis))
  const order = [...others, ...axes]
  const moved = viewOf(array, transposed(array.shape, order))
  const leading = moved.shape.slice(0, others.length)
  const spanned = moved.shape.slice(others.length)
  checkShapes(method, spanned, kernel.shape, mode)
  const sizes = resultShape(spanned, kernel.shape, mode)
  if (sizes.some((size) => size < 1) && mode === 'valid')
    throw new RangeError(`${method}: the kernel's shape ${show(kernel.shape)} does not fit into ${show(spanned)}`)
  const shape = checkLimits(method, [...leading, ...sizes])
  const count = lengthOf(leading)
  if (String(axes) === '0,1' && count <= MOST_CHANNELS && array.length > 0) {
    const pixels = convolve(method, reshape(array, [...spanned, count]), reshape(kernel, [...kernel.shape, 1]), options)
    return reshape(pixels, [...sizes, ...leading])
  }
  const batch = reshape(moved, [count, ...spanned])
  const results =
    array.length === 0
      ? constant(array.backend, shape, scalarOf(method, productTypesOf(method, array, kernel).result, 0), [
          array,
          kernel,
        ])
      : axes.length < MAX_AXES
        ? convolve(method, batch, reshape(kernel, [1, ...kernel.shape]), options)
        : convolveVolumes(method, batch, kernel, options, [count, ...sizes])
  return viewOf(
    reshape(results, shape),
    transposed(
      shape,
      axesOf(shape).map((axis) => order.indexOf(axis)),
    ),
  )
}
