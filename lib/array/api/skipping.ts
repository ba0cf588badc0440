// The option `skipNaN`. A reduction gets its identity in place of each NaN, and counts the other elements if it divides.

import { computedAs, FLOAT, INT, isInteger } from '../../compiler/element-types'
import { infix, select } from '../../compiler/ir'
import { integer } from '../../compiler/operators'
import { flag } from '../../core/extension'
import { combined, converted } from '../graph/forms'
import { compute } from '../graph/nodes'
import type { Value } from '../graph/value'
import type { SkipOption } from '../types'
import { nanMask } from './arithmetic'
import { eq, not } from './elementwise'
import { type Along, reduced, totalsOf } from './lines'
import { castTo, where } from './operands'
import { preciseScalar } from './precise'
import { keepingDims, type Request } from './requests'

/** Whether the user has asked to skip NaN, and the array can have one. */
export function skipsNaN(method: string, { type }: Value, { skipNaN }: SkipOption): boolean {
  return skipNaN !== undefined && flag(`${method}: skipNaN`, skipNaN, false) && !isInteger(type)
}

export const replacingNaN = (value: Value, identity: number): Value => where(nanMask(value), identity, value)

/** How many elements of each line are not NaN, in the type of the line's precise sum. */
export function numberCounts(value: Value, along: Along): Value {
  return totalsOf(castTo('count', not('not', nanMask(value)), computedAs(value.type.part ?? value.type)), along)
}

/** Precise `terms`, with 0 for each element of `value` that is NaN. */
export function termsOfNumbers(terms: Value, value: Value): Value {
  return compute('term of a number', [nanMask(value), terms, preciseScalar(terms.type, 0)], ([isSkipped, term, zero]) =>
    select(isSkipped, zero, term),
  )
}

/** The divisors of variances. Where too few numbers are left, they are NaN, as in NumPy. */
export function degreesOfFreedom(counts: Value, ddof: number): Value {
  const inputs = [counts, preciseScalar(counts.type, -ddof), preciseScalar(counts.type, Number.NaN)]
  return compute('degrees of freedom', inputs, ([count, less, nothing]) => {
    const difference = combined('+', count, less)
    return select(infix(converted(difference, FLOAT), '>', integer(0), INT), difference, nothing)
  })
}

/** `min` or `max` of each line's numbers. A line of only NaN gives NaN. */
export function extremeOfNumbers(value: Value, along: Along, name: 'min' | 'max'): Value {
  const extremes = reduced(replacingNaN(value, name === 'min' ? Infinity : -Infinity), along, name)
  return where(reduced(nanMask(value), along, 'min'), Number.NaN, extremes)
}

/** The first position of that extreme. An infinity in place of NaN would not do, since the line may hold that infinity. */
export function positionOfExtreme(what: Request, name: 'min' | 'max'): Value {
  return reduced(eq('eq', what.value, extremeOfNumbers(what.value, keepingDims(what), name)), what, 'argMax')
}
