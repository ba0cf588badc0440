// A long sum in pairs of floats is first tried without the branches for extreme values, which keep loads from
// overlapping. A work-item whose attempt does not hold then adds its terms again, with those branches.

import { formulaOf } from '../../graph/formula'
import { type Term, type TermOf, termOf } from '../../schedule/terms'

const QUICK_FORMS = new Map([
  ['pair_of', 'pair_quick_of'],
  ['pair_product', 'pair_quick_product'],
  ['pair_squared_distance', 'pair_quick_squared_distance'],
])

/** If `reduction` adds up `terms` as pairs of floats: the same terms without their scaling. */
export function quickTermsOf({ params }: TermOf<'reduce'>, terms: Term): Term | undefined {
  if (params.reducer !== 'add' || terms.op !== 'formula') return undefined
  const { expr, kind } = terms.params
  const detail = expr.op === 'call' && QUICK_FORMS.get(expr.detail)
  if (!detail) return undefined
  const formula = formulaOf(`quick ${kind}`, [], () => ({ ...expr, detail }))
  return termOf('formula', formula, terms.inputs, terms.type, terms.shape)
}
