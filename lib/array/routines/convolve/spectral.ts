// Correlation as a product of Fourier transforms. The source is already padded, so what wraps around is cut off.

import { DOUBLE, isInteger, ULONG } from '../../../compiler/element-types'
import { call, cast, infix } from '../../../compiler/ir'
import { bitwise, integer } from '../../../compiler/operators'
import { realPart } from '../../complex'
import { compute, viewOf } from '../../graph/defer'
import { copyOf } from '../../graph/store'
import { keepingOnly, type Value } from '../../graph/value'
import { castTo, combine, uint } from '../../operations'
import { axesOf, lengthOf, MAX_LENGTH, type Shape, stridesOf } from '../../shape'
import { flipped } from '../../view'
import { fastLength } from '../fft/factors'
import { resized, transform } from '../fft/index'

/** The three transforms cost about so many multiplications for each element and each doubling of their length. */
const COST = 20
/** Below so many multiplications, the transforms' many launches cost more than they save. */
const LEAST_WORK = 2 ** 22
/**
 * The error of a convolution of bytes in doubles is below 2^-27 times the square root of the product of the lengths.
 * Up to this product it is therefore below a quarter, and rounding gives the exact integer.
 */
const MOST_EXACT = 2 ** 50

/** Along an axis on which the weights have one element, nothing needs to be transformed. */
const spreadAxes = ({ shape }: Value): number[] => axesOf(shape).filter((axis) => shape[axis] !== 1)

/** Whether this method is faster than the direct one, and for integers as exact. `shape` is that of the result. */
export function prefersSpectra(padded: Value, weights: Value, shape: Shape): boolean {
  const [{ engine, type }, axes] = [padded, spreadAxes(weights)]
  const length = lengthOf(padded.shape.map((size, axis) => (axes.includes(axis) ? fastLength(size) : size)))
  if (length > MAX_LENGTH || (isInteger(type) && !(engine.hasDouble && length * weights.length <= MOST_EXACT)))
    return false
  const work = lengthOf(shape) * weights.length * (type.part ? 4 : 1)
  return work > LEAST_WORK && work > COST * length * Math.log2(length) * (isInteger(type) ? 2 * type.bytes : 1)
}

/** Of two values of one type. */
export function correlateBySpectra(padded: Value, weights: Value, shape: Shape): Value {
  const [{ type }, axes] = [padded, spreadAxes(weights)]
  const reversed = viewOf(weights, flipped(weights.shape, axes))
  // Padding each axis just before its turn spares the transforms of lines that are all zeros.
  const spectrumOf = (value: Value): Value =>
    keepingOnly(() =>
      axes.reduceRight(
        (it, axis) =>
          transform('convolve', resized('convolve', it, axis, fastLength(padded.shape[axis] as number)), [axis], false),
        value,
      ),
    )
  const resultOf = (spectrum: Value): Value => {
    const strides = stridesOf(spectrum.shape)
    const offset = weights.shape.reduce((sum, size, axis) => sum + (size - 1) * (strides[axis] as number), 0)
    const part = viewOf(transform('convolve', spectrum, axes, true), { shape, strides, offset })
    return type.part ? part : realPart(part)
  }
  if (!isInteger(type))
    return castTo('convolve', resultOf(combine(spectrumOf(padded), '*', spectrumOf(reversed))), type)

  // Integers are multiplied as on paper, with bytes for digits. Digits beyond the type's width are never needed.
  const places = Array.from({ length: type.bytes }, (_, place) => place)
  const digitOf = (value: Value, place: number): Value =>
    compute('digit', [value, uint(8 * place)], ([term, shift]) =>
      cast(bitwise('&', bitwise('>>', term, shift, ULONG), integer(255), ULONG), DOUBLE),
    )
  const [first, second] = [padded, reversed].map((value) =>
    places.map((place) => spectrumOf(digitOf(value, place))),
  ) as [Value[], Value[]]
  const columns = places.map((place) =>
    keepingOnly(() => {
      const products = first.slice(0, place + 1).map((it, index) => combine(it, '*', second[place - index] as Value))
      const sums = resultOf(products.reduce((sum, next) => combine(sum, '+', next)))
      return copyOf(
        compute('column', [sums, uint(8 * place)], ([sum, shift]) =>
          infix(call('convert_ulong_sat_rte', [sum], ULONG), '<<', shift),
        ),
      )
    }),
  )
  return castTo(
    'convolve',
    columns.reduce((sum, next) => combine(sum, '+', next)),
    type,
  )
}
