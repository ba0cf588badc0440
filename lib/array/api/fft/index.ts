// Fourier transforms of any length, along any axes. The work between the passes is ordinary array operations, which
// are fused into the next pass's loads.

import { conjugate } from '../../../compiler/complex'
import { COMPLEX128, complexOf, type ElementType, INT, realOf, UINT } from '../../../compiler/element-types'
import { cast, infix, pair, parts, prefix, select } from '../../../compiler/ir'
import { integer } from '../../../compiler/operators'
import { fastLength, fitsOnePass, smallFactors, tableOfRoots } from '../../fourier'
import { compute, indices, node, take, viewOf } from '../../graph/nodes'
import { type Backend, storedNow, type Value } from '../../graph/value'
import { addsInDoubles, mayRefuseGroups } from '../../profile'
import { around, checkLimits, show } from '../../shape'
import { narrowed } from '../../view'
import { boundaryOf, pad } from '../arrange'
import { conjugateOf, realPart } from '../complex'
import { castTo, combine, uint } from '../operands'
import { alongAxis, packPairs, unpackSpectrum } from './halved'

/** A shorter real transform gains nothing from being done at half its length. */
const SHORTEST_HALVED = 256
/** A transform within these limits needs no quick length, since it can be computed by its definition. */
const LONGEST_DIRECT = 256
const MOST_DIRECT_TERMS = 2 ** 22

/** Cut, or padded with zeros, to `length` along an axis. */
export function resized(method: string, value: Value, axis: number, length: number): Value {
  const { shape, type } = value
  const size = shape[axis] as number
  if (length <= size) return length === size ? value : viewOf(value, narrowed(shape, axis, 0, length))
  checkLimits(method, shape.with(axis, length))
  return pad(
    value,
    shape.map((_, it) => [0, it === axis ? length - size : 0]),
    boundaryOf(method, 'mode', type),
  )
}

/** exp(-πi · k² / length) at each `k` below `length` and, in a table of a larger `size`, at `size - k` too. */
function chirpOf(backend: Backend, type: ElementType, length: number, size: number): Value {
  const data = tableOfRoots(type, size, (put) => {
    // k² itself would be too large for a double.
    for (let k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
      put(k, square, 2 * length)
      if (size > length && k > 0) put(size - k, square, 2 * length)
    }
  })
  return backend.upload(type, data, [size])
}

/** Bluestein's method: between two multiplications by a chirp, the transform is a convolution, which may be longer. */
function byConvolution(method: string, value: Value, axis: number, isInverse: boolean, kept: number): Value {
  const { backend, type } = value
  const length = value.shape[axis] as number
  const size = fastLength(2 * length - 1)
  checkLimits(`${method}, which pads a length with a large prime factor`, value.shape.with(axis, size))
  const chirp = backend.table(`chirp ${type.name} ${length}`, () => chirpOf(backend, type, length, length))
  const filter = backend.table(`chirp's spectrum ${type.name} ${length}`, () => {
    const exact = conjugateOf(chirpOf(backend, addsInDoubles(backend.profile) ? COMPLEX128 : type, length, size))
    return storedNow(castTo(method, transformAxis(method, exact, 0, false), type))
  })
  // The kernels that stand in for refused ones hold shorter lines.
  if (!mayRefuseGroups(backend.profile) && fitsOnePass(backend.profile, type, size, around(value.shape, axis)[2])) {
    return node(backend, 'transform', { axis, isInverse }, [value, chirp, filter], type, value.shape.with(axis, kept))
  }
  const times = (factor: Value, table: Value): Value => combine(factor, '*', alongAxis(table, factor, axis))
  const padded = resized(method, times(isInverse ? conjugateOf(value) : value, chirp), axis, size)
  const convolved = transformAxis(method, times(transformAxis(method, padded, axis, false), filter), axis, true)
  const result = times(resized(method, convolved, axis, kept), resized(method, chirp, 0, kept))
  if (!isInverse) return result
  return compute('inverse', [result, { type: type.part as ElementType, value: 1 / length }], ([term, scale]) =>
    infix(conjugate(term), '*', scale),
  )
}

/** The result has only the first `kept` frequencies, if that is given. */
function transformAxis(method: string, value: Value, axis: number, isInverse: boolean, kept?: number): Value {
  const length = value.shape[axis] as number
  const count = kept ?? length
  if (length === 1 || value.length === 0) return resized(method, value, axis, count)
  const isSmall = length <= LONGEST_DIRECT && length * value.length <= MOST_DIRECT_TERMS
  const takesAnyLength = isSmall || value.backend.profile.isHost
  if (!takesAnyLength && !smallFactors(length)) return byConvolution(method, value, axis, isInverse, count)
  return node(value.backend, 'transform', { axis, isInverse }, [value], value.type, value.shape.with(axis, count))
}

function asComplex(method: string, value: Value, axes: readonly number[]): Value {
  const empty = axes.find((axis) => value.shape[axis] === 0)
  if (empty !== undefined)
    throw new RangeError(`${method} needs elements along axis ${empty}, but the shape is ${show(value.shape)}`)
  return castTo(method, value, complexOf(realOf(value.type)))
}

export function transform(method: string, value: Value, axes: readonly number[], isInverse: boolean): Value {
  return axes.reduce((it, axis) => transformAxis(method, it, axis, isInverse), asComplex(method, value, axes))
}

/** The transform of a real array, without the half along the last of `axes` that mirrors the other. */
export function realTransform(method: string, value: Value, axes: readonly number[]): Value {
  const last = axes.at(-1) as number
  const length = value.shape[last] as number
  const isHalved = length % 2 === 0 && length >= SHORTEST_HALVED && value.length > 0
  const half = isHalved
    ? unpackSpectrum(transformAxis(method, packPairs(method, value, last), last, false), last)
    : transformAxis(method, asComplex(method, value, [last]), last, false, Math.floor(length / 2) + 1)
  return transform(method, half, axes.slice(0, -1), false)
}

/** The real array, `length` long along the last of `axes`, of which `value` is the `realTransform`. */
export function inverseRealTransform(method: string, value: Value, axes: readonly number[], length: number): Value {
  const last = axes.at(-1) as number
  checkLimits(method, value.shape.with(last, length))
  const cropped = resized(method, asComplex(method, value, axes), last, Math.floor(length / 2) + 1)
  const half = transform(method, cropped, axes.slice(0, -1), true)
  const places = indices(value.backend, [length])
  const mirrored = compute('mirror', [places, uint(length)], ([place, end]) => {
    const other = infix(end, '-', place)
    return select(infix(place, '<', other, INT), place, other)
  })
  const repeated = take(half, mirrored, last, last + 1)
  const whole = compute('unfold', [repeated, alongAxis(places, repeated, last), uint(length)], ([term, place, end]) => {
    const [[re, im], other] = [parts(term), infix(end, '-', place)]
    // The elements that are their own mirror images are real, whatever they are given as.
    const isReal = infix(infix(place, '==', integer(0, UINT), INT), '|', infix(place, '==', other, INT))
    return pair(
      re,
      select(isReal, cast(integer(0), im.type), select(infix(place, '<', other, INT), im, prefix('-', im))),
      term.type,
    )
  })
  return realPart(transform(method, whole, [last], true))
}
