// What both back ends write in the IR: the operations that scans, scatters and searches know, and conversions.

import { type ElementType, FLOAT, FLOAT_PAIR } from '../../compiler/element-types'
import { orderedType } from '../../compiler/functions'
import { call, type Expr, prefix, select } from '../../compiler/ir'
import {
  arithmetic,
  bitwise,
  compareExactly,
  convert,
  extreme,
  integer,
  isNotANumber,
  mathExtreme,
} from '../../compiler/operators'

/** `Math.min` spreads NaN, and an expression's `min` drops it. */
export type Form = '+' | '*' | '&' | '|' | '^' | 'min' | 'max' | 'Math.min' | 'Math.max'

/** `a` and `b` have one type, and so has the result. */
export function combined(form: Form, a: Expr, b: Expr): Expr {
  if (a.type === FLOAT_PAIR) return call(form === '+' ? 'pair_add' : 'pair_multiply', [a, b], FLOAT_PAIR)
  if (form === '+' || form === '*') return arithmetic(form, a, b, a.type)
  if (form === 'min' || form === 'max') return extreme(form, a, b, a.type)
  if (form === 'Math.min' || form === 'Math.max') return mathExtreme(form === 'Math.min' ? 'min' : 'max', a, b)
  return bitwise(form, a, b, a.type)
}

/** Converts as `astype` does. A pair of floats comes from a float, and is rounded to one. */
export function converted(term: Expr, type: ElementType): Expr {
  if (term.type === type) return term
  if (type === FLOAT_PAIR) return call('pair_of', [convert(term, FLOAT)], FLOAT_PAIR)
  return convert(term.type === FLOAT_PAIR ? call('pair_round', [term], FLOAT) : term, type)
}

/** Whether an element belongs before `wanted`, by their true values. NaN comes last. */
export function goesBefore(element: Expr, wanted: Expr, isRight: boolean): Expr {
  const isBefore = compareExactly(isRight ? '<=' : '<', element, wanted, orderedType([element, wanted]))
  const isBeforeNaN = isRight ? integer(1) : prefix('!', isNotANumber(element))
  return select(isNotANumber(wanted), isBeforeNaN, isBefore)
}
