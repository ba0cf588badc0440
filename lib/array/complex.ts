// Complex arrays: making one of two real arrays, and taking one apart.

import { conjugate } from '../compiler/complex'
import { complexOf, type ElementType } from '../compiler/element-types'
import { type Expr, pair, parts } from '../compiler/ir'
import { convert, integer } from '../compiler/operators'
import { compute } from './graph/defer'
import type { Value } from './graph/value'
import { combine, commonTypeOf, inputOf, refuseComplex } from './operations'

/** The complex array with these two real parts, at least one of which is a value. */
export function joinParts(re: unknown, im: unknown): Value {
  for (const operand of [re, im]) refuseComplex('complex', operand)
  const type = complexOf(commonTypeOf('complex', [re, im]))
  const part = type.part as ElementType
  const inputs = [re, im].map((operand) => inputOf('complex', part, operand))
  return compute('complex', inputs, ([a, b]) => pair(convert(a, part), convert(b, part), type))
}

export function realPart(value: Value): Value {
  return value.type.part ? compute('real', [value], ([term]) => parts(term)[0]) : value
}

export function imaginaryPart(value: Value): Value {
  return compute('imag', [value], ([term]): Expr => (term.type.part ? parts(term)[1] : convert(integer(0), term.type)))
}

export function conjugateOf(value: Value): Value {
  return value.type.part ? compute('conj', [value], ([term]) => conjugate(term)) : value
}

/**
 * A product of two arrays that is linear in each, from that `product` of their real and imaginary parts. So the
 * kernels for matrices and convolutions need to know only real numbers.
 */
export function productOfParts(a: Value, b: Value, product: (a: Value, b: Value) => Value): Value {
  const [aRe, bRe] = [realPart(a), realPart(b)]
  if (!a.type.part && !b.type.part) return product(a, b)
  if (!a.type.part) return joinParts(product(a, bRe), product(a, imaginaryPart(b)))
  if (!b.type.part) return joinParts(product(aRe, b), product(imaginaryPart(a), b))
  const [aIm, bIm] = [imaginaryPart(a), imaginaryPart(b)]
  return joinParts(
    combine(product(aRe, bRe), '-', product(aIm, bIm)),
    combine(product(aRe, bIm), '+', product(aIm, bRe)),
  )
}
