// The associative operations that scans and scatters know, and conversions that include pairs of floats.

import { type ElementType, FLOAT, FLOAT_PAIR } from '../../compiler/element-types'
import { call, type Expr } from '../../compiler/ir'
import { arithmetic, bitwise, convert, extreme, mathExtreme } from '../../compiler/operators'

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
