// Correlation by way of the FFT. For floats, each result comes with its scale: the sum of the magnitudes of its
// products. The operation `repair` compares that with the FFT's error, and replaces the results that the FFT cannot be trusted for.

import { conjugate } from '../../../compiler/complex'
import { complexOf, computedAs, type ElementType, FLOAT, INT, isInteger, UINT } from '../../../compiler/element-types'
import { call, cast, type Expr, infix, pair, parts, select } from '../../../compiler/ir'
import { arithmetic, float, integer } from '../../../compiler/operators'
import { MAGNITUDE_FACTOR } from '../../fourier'
import { compute, copyOf, indices, node, take } from '../../graph/nodes'
import type { Box } from '../../graph/operations'
import type { Value } from '../../graph/value'
import { lengthOf, MAX_LENGTH } from '../../shape'
import { castTo, combine, uint } from '../operands'
import { Circle } from './circular'
import { columnCount, correlateByDigits, MOST_EXACT } from './digits'

/** The three transforms cost about so many multiplications for each element and each doubling of their length. */
const COST = 20
/** Below so many multiplications, the transforms' many launches cost more than they save. */
const LEAST_WORK = 2 ** 22

/** Whether this method is faster than the direct one, and for integers as exact. `type` is that of the result. */
export function prefersSpectra(padded: Value, weights: Value, type: ElementType): boolean {
  const circle = new Circle(padded.shape, weights.shape)
  const length = lengthOf(circle.shape)
  const isExact = padded.backend.profile.hasDouble && length * weights.length <= MOST_EXACT
  if (length > MAX_LENGTH || (isInteger(type) && !isExact)) return false
  const work = lengthOf(circle.results.shape) * weights.length * (type.part ? 4 : 1)
  // Integers need transforms in doubles, and complex numbers need three more for their scales.
  const transforms = isInteger(type)
    ? 2 * (padded.type.bytes + weights.type.bytes + columnCount(padded, weights, type))
    : type.part
      ? 6
      : 3
  return work > LEAST_WORK && work > (COST * length * Math.log2(length) * transforms) / 3
}

const zeroOf = (type: ElementType): Expr => cast(integer(0), type)
const constantOf = (value: number, type: ElementType): Expr => cast(float(value, FLOAT), type)

/** One NaN or infinity would spread to every frequency, so the FFT gets 0 in its place. */
const finite = (term: Expr): Expr => select(call('isfinite', [term], INT), term, zeroOf(term.type))

function magnitudeOf(term: Expr): Expr {
  const sizes = (term.type.part ? parts(term) : [term]).map((part) => call('fabs', [finite(part)], part.type))
  const size = sizes.reduce((sum, next) => infix(sum, '+', next))
  return infix(size, '*', constantOf(MAGNITUDE_FACTOR, size.type))
}

/** The spectrum at the negated frequencies. */
function mirrored({ axes }: Circle, spectrum: Value): Value {
  return axes.reduce((partial, axis) => {
    const size = spectrum.shape[axis] as number
    const places = compute('negated frequency', [indices(spectrum.backend, [size]), uint(size)], ([place, end]) =>
      select(infix(place, '==', integer(0, UINT), INT), place, infix(end, '-', place)),
    )
    return take(partial, places, axis, axis + 1)
  }, spectrum)
}

/**
 * The circular sums of real values, with their scales as the imaginary parts. Real values leave half of a complex
 * transform unused, so their magnitudes go through the same transforms. The two spectra are told apart by their symmetry.
 */
function realSums(circle: Circle, source: Value, weights: Value): Value {
  const type = complexOf(source.type)
  const inputs = [source, circle.reversed(weights)].flatMap((value) => {
    const packed = compute('with magnitude', [value], ([term]) => pair(finite(term), magnitudeOf(term), type))
    const spectrum = circle.spectrumOf(packed)
    return [spectrum, mirrored(circle, spectrum)]
  })
  const product = compute('two real products', inputs, ([a, aMirror, b, bMirror]) => {
    const productOf = (sign: string): [Expr, Expr] => {
      const left = arithmetic(sign, a, conjugate(aMirror), type)
      const right = arithmetic(sign, b, conjugate(bMirror), type)
      return parts(arithmetic('*', left, right, type))
    }
    // These are 4 times the spectrum of the sums, and -4 times that of the scales.
    const [sumRe, sumIm] = productOf('+')
    const [scaleRe, scaleIm] = productOf('-')
    const joined = pair(infix(sumRe, '+', scaleIm), infix(sumIm, '-', scaleRe), type)
    return infix(joined, '*', constantOf(0.25, source.type))
  })
  return circle.inverseOf(product)
}

function circularProduct(circle: Circle, source: Value, weights: Value): Value {
  return circle.inverseOf(combine(circle.spectrumOf(source), '*', circle.spectrumOf(circle.reversed(weights))))
}

function complexSums(circle: Circle, source: Value, weights: Value): Value {
  const finiteParts = (value: Value): Value =>
    compute('finite parts', [value], ([term]) => pair(finite(parts(term)[0]), finite(parts(term)[1]), term.type))
  return circularProduct(circle, finiteParts(source), finiteParts(weights))
}

/** The scales are the imaginary parts here too. */
function complexScales(circle: Circle, source: Value, weights: Value): Value {
  const zero = zeroOf(source.type.part as ElementType)
  return circularProduct(
    circle,
    compute('imaginary magnitude', [source], ([term]) => pair(zero, magnitudeOf(term), term.type)),
    compute('real magnitude', [weights], ([term]) => pair(magnitudeOf(term), zero, term.type)),
  )
}

/** `type` is that of the result. Outside the part `inside`, all of `padded` is 0. */
export function correlateBySpectra(padded: Value, weights: Value, type: ElementType, inside: Box): Value {
  const circle = new Circle(padded.shape, weights.shape)
  if (isInteger(type)) return correlateByDigits(circle, padded, weights, type)
  const source = copyOf(castTo('convolve', padded, computedAs(type)))
  const factors = copyOf(castTo('convolve', weights, computedAs(type)))
  const sums = (type.part ? complexSums : realSums)(circle, source, factors)
  const scales = type.part ? complexScales(circle, source, factors) : sums
  const { axes, results } = circle
  const inputs = [source, factors, sums, scales]
  return castTo(
    'convolve',
    node(source.backend, 'repair', { axes, results, inside }, inputs, source.type, results.shape),
    type,
  )
}
