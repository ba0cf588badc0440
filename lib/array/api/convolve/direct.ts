// Correlation by its definition. The source is already padded, so each result has all of its elements.

import { copyOf, node, reshape, viewOf } from '../../graph/nodes'
import type { Value } from '../../graph/value'
import { axesOf, lengthOf, type Shape, stridesOf } from '../../shape'
import { LONGEST_SUM, totalTypeOf } from '../../totals'
import { castTo } from '../operands'
import { sumOfProducts } from '../sums-of-products'

/** Up to so many channels of a picture are worked on as they lie, interleaved. */
export const MOST_CHANNELS = 4

function inTiles(padded: Value, weights: Value, shape: Shape, channels = 1): Value {
  const { backend, type } = padded
  const total = totalTypeOf(type)
  // The kernel stores a total by C's own conversion, which is not ours for these types.
  const stored = type.bytes < 4 && (type.kind === 'float' || total.bytes === 8) ? total : type
  const inputs = [padded, weights].map((value) => castTo('convolve', value, total))
  return castTo('convolve', node(backend, 'correlate', { channels }, inputs, stored, shape), type)
}

/** For a CPU, or a very long sum: a reduction over each result's window, whose innermost loop goes along a row and so is vectorized. */
function overWindows(padded: Value, weights: Value, shape: Shape, channels = 1): Value {
  const steps = stridesOf(padded.shape)
  // Where loops are limited, summing along any axes but the last would leave a total in memory for every few products.
  const place = shape.length - (padded.backend.profile.limitsLoops ? 0 : 1)
  const all = shape.toSpliced(place, 0, ...weights.shape)
  const windows = viewOf(copyOf(padded), {
    shape: all,
    strides: steps.toSpliced(place, 0, ...steps.with(-1, channels)),
    offset: 0,
  })
  const strides = shape.map(() => 0).toSpliced(place, 0, ...stridesOf(weights.shape))
  const repeated = viewOf(copyOf(weights), { shape: all, strides, offset: 0 })
  return sumOfProducts(windows, repeated, { axes: axesOf(shape).map((axis) => place + axis), shape })
}

/** The direct sums for two real values of one type. `shape` is that of the result. */
export function correlateDirectly(padded: Value, weights: Value, shape: Shape): Value {
  const isTooLong = padded.type.kind === 'float' && weights.length > LONGEST_SUM
  const hasTiles = !padded.backend.profile.isSerial && !isTooLong
  const [, , channels = 1] = padded.shape
  if (channels > 1 && channels <= MOST_CHANNELS && weights.shape[2] === 1) {
    // The channels become part of the rows, since they are far too few to fill a tile or a vector.
    const inRows = ([rows = 1, ...rest]: Shape): Shape => [rows, lengthOf(rest)]
    const source = hasTiles ? padded : reshape(padded, inRows(padded.shape))
    const sums = (hasTiles ? inTiles : overWindows)(
      source,
      reshape(weights, inRows(weights.shape)),
      inRows(shape),
      channels,
    )
    return reshape(sums, shape)
  }
  if (!hasTiles) return overWindows(padded, weights, shape)
  // Axes of length 1 would leave most of a tile unused.
  const kept = axesOf(shape).filter((axis) => padded.shape[axis] !== 1)
  const squeezed = (own: Shape): Shape => kept.map((axis) => own[axis] as number)
  const [source, factors] = [padded, weights].map((value) => reshape(value, squeezed(value.shape))) as [Value, Value]
  return reshape(inTiles(source, factors, squeezed(shape)), shape)
}
