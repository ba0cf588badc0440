// Gets a work-item out of its loops after a failed check. A read that fails gives 0, where JavaScript's `undefined` would
// have ended a loop such as `while (x[i] < limit) i++`, or one of `1 / dt[i]` steps.

import { isSteady } from './flow'
import { HAS_FAILED } from './terms'
import { allStatements, type Label, type Loop, type State, type Statement, type Term } from './tree'
import { isWithin } from './types'
import type { Walker } from './walker'

/** A loop with no more turns than this ends soon, whatever has been read. */
const FEW_TURNS = 4096

export const ifFailed = (yes: Statement[]): Statement => ({ kind: 'if', test: HAS_FAILED, yes, no: [] })

/** Whether no value from memory can make the loop long, as in `for (let i = 0; i < a.length; i++)`. */
function endsAnyway({ turns, hasFixedEnd, test }: Loop): boolean {
  if (turns <= FEW_TURNS) return true
  const [counter, limit] = test.args as [Term, Term]
  if (!hasFixedEnd || !test.op.startsWith('<') || !isWithin(counter.type, -FEW_TURNS, Infinity)) return false
  return isSteady(limit)
}

/** The labels outside a loop's turns to which its statements jump: by `break`, `return`, or `continue` of an outer loop. */
function exitsOf(loop: Loop): Label[] {
  const statements = allStatements([...loop.head, ...loop.body, ...loop.update])
  const inner = new Set([loop.next])
  for (const statement of statements) {
    if (statement.kind === 'loop') inner.add(statement.next).add(statement.exit)
    if (statement.kind === 'label') inner.add(statement.label)
  }
  return statements.flatMap((it) => (it.kind === 'jump' && !inner.has(it.label) ? [it.label] : []))
}

/** Gives a loop, in whose body `inside` holds, the way out that it needs. The loop is about to be written. */
export function addEscape(walker: Walker, loop: Loop, inside: State | undefined, canEnd: boolean): void {
  const { flow } = walker
  const exits = exitsOf(loop).filter((label) => label !== walker.stopped)
  // A loop that has a `break` may count towards a limit that it was never meant to reach.
  const isOnlyCounted = exits.length === 0
  if (!inside || walker.checkCount === 0 || (isOnlyCounted && endsAnyway(loop))) return
  if (!walker.decisions.hasBarriers) {
    const stop = ifFailed([{ kind: 'jump', label: walker.stopped }])
    if (isOnlyCounted && loop.hasFixedEnd) flow.emit(stop)
    else loop.body.unshift(stop)
    return
  }
  // The work-item has to meet its group at each later barrier, so it leaves only the loop. uniformity.ts puts this
  // in, unless the group has to stay together in the loop.
  const label = canEnd ? loop.exit : exits[0]
  if (!label) return
  const leaving = flow.begin(inside)
  flow.within(leaving, () => flow.jump(label, true))
  loop.escape = ifFailed(leaving.block)
}
