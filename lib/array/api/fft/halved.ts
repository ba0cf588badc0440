// The transform of real numbers by a complex one of half the length. Each two neighbours count as one complex number, and
// the spectra of the even and of the odd elements are told apart afterwards by their symmetry.

import { complexArithmetic, conjugate } from '../../../compiler/complex'
import { complexOf, type ElementType, INT, realOf, UINT } from '../../../compiler/element-types'
import { type Expr, infix, pair, parts, prefix, select } from '../../../compiler/ir'
import { convert, float, integer } from '../../../compiler/operators'
import { tableOfRoots } from '../../fourier'
import type { Operands } from '../../graph/formula'
import { compute, indices, reshape, take, viewOf } from '../../graph/nodes'
import type { Value } from '../../graph/value'
import { stridesOf } from '../../shape'
import { combine, uint } from '../operands'

/** Up to this many roots are stored one by one. A later one is the product of one of these and a coarse one. */
const FINE_ROOTS = 4096

/** A flat value in the shape in which it broadcasts along `axis` of `other`. */
export const alongAxis = (flat: Value, other: Value, axis: number): Value =>
  reshape(
    flat,
    other.shape.slice(axis).map((_, it) => (it === 0 ? flat.length : 1)),
  )

/** The elements at even positions along `axis` as real parts, and those behind them as imaginary parts. */
export function packPairs(method: string, value: Value, axis: number): Value {
  const type = complexOf(realOf(value.type))
  const steps = stridesOf(value.shape)
  const step = steps[axis] as number
  const shape = value.shape.with(axis, (value.shape[axis] as number) / 2)
  const halves = [0, step].map((offset) => viewOf(value, { shape, strides: steps.with(axis, 2 * step), offset }))
  const part = type.part as ElementType
  return compute(method, halves, ([re, im]) => pair(convert(re, part), convert(im, part), type), 'pack pairs')
}

/** exp(-πi · k / half) for each `k` from 0 to `half`. */
function rootsUpTo({ backend, type }: Value, half: number): Value {
  const table = (name: string, count: number, step: number): Value =>
    backend.table(`${name} roots of a real transform ${type.name} ${half}`, () => {
      const data = tableOfRoots(type, count, (put) => {
        for (let k = 0; k < count; k++) put(k, k * step, 2 * half)
      })
      return backend.upload(type, data, [count])
    })
  if (half < FINE_ROOTS) return table('all', half + 1, 1)
  const places = indices(backend, [half + 1])
  const digit = (operator: string): Value =>
    compute(`digit ${operator}`, [places], ([place]) => infix(place, operator, integer(FINE_ROOTS, UINT)))
  const coarse = table('coarse', Math.floor(half / FINE_ROOTS) + 1, FINE_ROOTS)
  return combine(take(table('fine', FINE_ROOTS, 1), digit('%')), '*', take(coarse, digit('/')))
}

/** One frequency of the real transform, from the packed spectrum there and at the mirrored frequency. */
function separated([own, mirrored, root, place, half]: Operands): Expr {
  const part = own.type.part as ElementType
  // Halving first keeps a sum from overflowing where the result does not.
  const [a, b] = [own, conjugate(mirrored)].map((term) => infix(term, '*', float(0.5, part))) as [Expr, Expr]
  const [re, im] = parts(infix(a, '-', b))
  const odd = complexArithmetic('*', pair(im, prefix('-', re), own.type), root)
  const [sumRe, sumIm] = parts(infix(infix(a, '+', b), '+', odd))
  const isReal = infix(infix(place, '==', integer(0, UINT), INT), '|', infix(place, '==', half, INT))
  return pair(sumRe, select(isReal, float(0, part), sumIm), own.type)
}

/** The real transform along `axis`, from the transform of what `packPairs` gave. */
export function unpackSpectrum(packed: Value, axis: number): Value {
  const half = packed.shape[axis] as number
  const places = indices(packed.backend, [half + 1])
  const wrapped = (place: Expr, end: Expr): Expr => select(infix(place, '==', end, INT), integer(0, UINT), place)
  const own = compute('frequency', [places, uint(half)], ([place, end]) => wrapped(place, end))
  const mirrored = compute('mirrored frequency', [places, uint(half)], ([place, end]) =>
    wrapped(infix(end, '-', place), end),
  )
  const [first, second] = [own, mirrored].map((positions) => take(packed, positions, axis, axis + 1)) as [Value, Value]
  const inputs = [
    first,
    second,
    alongAxis(rootsUpTo(packed, half), first, axis),
    alongAxis(places, first, axis),
    uint(half),
  ]
  return compute('separate spectra', inputs, separated)
}
