// The methods that take complex numbers apart. A real array counts as one whose imaginary parts are 0.

import { parts } from '../../compiler/ir'
import { call, integer } from '../../compiler/operators'
import { conjugateOf, imaginaryPart, realPart } from '../complex'
import type { Value } from '../graph/value'
import { apply, type Write } from '../operations'

export const real = (_method: string, self: Value): Value => realPart(self)
export const imag = (_method: string, self: Value): Value => imaginaryPart(self)
export const conj = (_method: string, self: Value): Value => conjugateOf(self)

const writeAngle: Write = ([term], type) =>
  call('atan2', type.part ? parts(term).reverse() : [integer(0), term], type.part ?? type)

export const angle = (method: string, self: Value): Value => apply(method, [self], writeAngle, 'real')
