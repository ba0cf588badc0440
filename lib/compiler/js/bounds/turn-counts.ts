// How often a loop turns at most in one launch.

import { differenceOf, type Parts } from '../sums'
import type { Term, Variable } from '../tree'
import type { Enclosing, Follower, Known } from './facts'
import type { Bound } from './intervals'

/** The numbers that one is the least of, or the greatest. */
const choicesOf = (known: Known, op: string): Known[] =>
  known.op === op ? known.args.flatMap((it) => choicesOf(it, op)) : [known]

/** Bounds for `high - low`. In `for (let k = t.x - r; k <= t.x + r; k++)`, they owe nothing to `t.x`. */
function distancesOf(follower: Follower, high: Known, low: Known, { before }: Enclosing): Bound[] {
  const { bounds } = follower
  const partsOf = (known: Known): Parts<Known> => ({
    ...known,
    op: follower.exact.has(known) ? known.op : 'leaf',
    identity: known,
  })
  const distance = (end: Known, start: Known): Bound =>
    differenceOf(end, start, partsOf)
      .map(({ coefficient, factors }) =>
        factors.reduce(
          (all, factor) => bounds.of('*', all, follower.boundOf(factor, before)),
          bounds.fixed([coefficient, coefficient]),
        ),
      )
      .reduce((a, b) => bounds.of('+', a, b), bounds.fixed([0, 0]))
  return choicesOf(high, 'min').flatMap((end) => choicesOf(low, 'max').map((start) => distance(end, start)))
}

function countBy(follower: Follower, { op, args }: Term, enclosing: Enclosing): Bound | undefined {
  const [{ bounds }, { loop, before, tested }] = [follower, enclosing]
  const first = before.values.get(args[0]?.variable as Variable)
  // The head runs once more than the body, and nothing is known yet of the limit that it computes.
  if (!first || !tested) return undefined
  const limit = follower.knownOf(args[1] as Term, tested)
  const [high, low] = op.startsWith('<') ? [limit, first] : [first, limit]
  const distances = [
    bounds.of('-', follower.boundOf(high, tested), follower.boundOf(low, tested)),
    ...(loop.hasFixedEnd ? distancesOf(follower, high, low, enclosing) : []),
  ]
  const last = Number(op.endsWith('='))
  const least = distances.reduce((a, b) => bounds.of('min', a, b))
  return bounds.of('max', bounds.of('+', least, bounds.fixed([last, last])), bounds.fixed([0, 0]))
}

/** Only the upper end of the result has a meaning. */
export function turnCountOf(follower: Follower, enclosing: Enclosing): Bound {
  const [{ bounds }, { comparisons, turns }] = [follower, enclosing.loop]
  const counts = comparisons.flatMap((it) => countBy(follower, it, enclosing) ?? [])
  return counts.length > 0 ? counts.reduce((a, b) => bounds.of('min', a, b)) : bounds.fixed([0, turns])
}
