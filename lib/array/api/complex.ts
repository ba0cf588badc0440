// Complex arrays: making one of two real arrays, and taking one apart. A real array counts as one whose imaginary parts are 0.

import { conjugate } from '../../compiler/complex'
import { complexOf, type ElementType, scalarOf } from '../../compiler/element-types'
import { type Expr, pair, parts } from '../../compiler/ir'
import { call, convert, integer } from '../../compiler/operators'
import { compute, constant, copyOf, reshape, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { apply, combine, commonTypeOf, inputOf, refuseComplex, type Write } from './operands'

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
  if (!a.type.part && !b.type.part) return product(a, b)
  const [aRe, bRe] = [realPart(a), realPart(b)]
  if (!a.type.part) return joinParts(product(a, bRe), product(a, imaginaryPart(b)))
  if (!b.type.part) return joinParts(product(aRe, b), product(imaginaryPart(a), b))
  const [aIm, bIm] = [imaginaryPart(a), imaginaryPart(b)]
  return joinParts(
    combine(product(aRe, bRe), '-', product(aIm, bIm)),
    combine(product(aRe, bIm), '+', product(aIm, bRe)),
  )
}

/** The product of each row of a complex matrix. No reduction multiplies complex numbers, so neighbours pair up until one is left. */
export function complexProducts(rows: Value): Value {
  const { backend, type } = rows
  const [count, width] = rows.shape as [number, number]
  if (width === 0) return constant(backend, [count], scalarOf('prod', type, 1), [rows])
  if (width === 1) return reshape(rows, [count])
  const pairs = width >> 1
  const everyOther = (offset: number): Value => viewOf(rows, { shape: [count, pairs], strides: [width, 2], offset })
  const products = complexProducts(copyOf(combine(everyOther(0), '*', everyOther(1))))
  if (width % 2 === 0) return products
  return combine(products, '*', viewOf(rows, { shape: [count], strides: [width], offset: width - 1 }))
}

export const real = (_method: string, self: Value): Value => realPart(self)
export const imag = (_method: string, self: Value): Value => imaginaryPart(self)
export const conj = (_method: string, self: Value): Value => conjugateOf(self)

const writeAngle: Write = ([term], type) =>
  call('atan2', type.part ? parts(term).reverse() : [integer(0), term], type.part ?? type)

export const angle = (method: string, self: Value): Value => apply(method, [self], writeAngle, 'real')
