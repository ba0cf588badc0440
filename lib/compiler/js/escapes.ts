// Gets a work-item out of its loops after a failed check. A read that fails gives 0, where JavaScript's `undefined` would
// have ended a loop such as `while (x[i] < limit) i++`, or one of `1 / dt[i]` steps.

import { isSteady } from './flow'
import { constant, HAS_FAILED } from './terms'
import { allStatements, baseTypeOf, isType, type Label, type Loop, type State, type Statement, type Term } from './tree'
import { isWithin, join, type Type } from './types'
import type { Walker } from './walker'

/** A loop with no more turns than this ends soon, whatever has been read. */
const FEW_TURNS = 4096

const ifFailed = (yes: Statement[]): Statement => ({ kind: 'if', test: HAS_FAILED, yes, no: [] })

/** Whether no value from memory can make the loop long, as in `for (let i = 0; i < a.length; i++)`. */
function endsAnyway({ turns, hasFixedEnd, test }: Loop): boolean {
  if (turns <= FEW_TURNS) return true
  const [counter, limit] = test.args as [Term, Term]
  if (!hasFixedEnd || !test.op.startsWith('<') || !isWithin(counter.type, -FEW_TURNS, Infinity)) return false
  return isSteady(limit)
}

function someValueOf(type: Type): Term {
  if (type.kind === 'real') return constant(0.5)
  if (type.kind === 'bigint') return constant(type.least)
  const value = [type.least, type.most, 1].find((it) => Number.isFinite(it) && (it !== 0 || !type.isNonZero)) ?? 0
  return constant(type.isBoolean === true ? value === 1 : value)
}

/**
 * The statements that jump out of a loop to `label`. The code behind the label has left out checks because of the types
 * in `after`, so those are widened to include the types `inside` the loop, and a variable with no number yet gets one.
 */
function leave(label: Label, inside: State, after: State): Statement[] {
  const statements: Statement[] = []
  for (const [variable, wanted] of after) {
    const own = inside.get(variable) ?? baseTypeOf(variable)
    if (!isType(wanted)) continue
    const both = isType(own) && (own.kind === wanted.kind || wanted.kind === 'real') ? join(own, wanted) : undefined
    const value = both ? undefined : someValueOf(wanted)
    if (value) statements.push({ kind: 'assign', variable, value })
    after.set(variable, both ?? (join((value as Term).type, wanted) as Type))
  }
  return [...statements, { kind: 'jump', label }]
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

/** Writes a loop, in whose body `inside` holds, with the way out that it needs. The flow's state is the one behind it. */
export function emitWithEscape(walker: Walker, loop: Loop, inside: State | undefined): void {
  const { flow } = walker
  const exits = exitsOf(loop).filter((label) => label !== walker.stopped)
  // A loop that has a `break` may count towards a limit that it was never meant to reach.
  const isOnlyCounted = exits.length === 0
  if (!inside || walker.checkCount === 0 || (isOnlyCounted && endsAnyway(loop))) flow.emit(loop)
  else if (!walker.hasBarriers) {
    const stop = ifFailed([{ kind: 'jump', label: walker.stopped }])
    if (isOnlyCounted && loop.hasFixedEnd) flow.emit(stop)
    else loop.body.unshift(stop)
    flow.emit(loop)
  } else {
    // The work-item has to meet its group at each later barrier, so it leaves only the loop. uniformity.ts puts this
    // in, unless the group has to stay together in the loop.
    const label = flow.state ? loop.exit : exits[0]
    const after = new Map(flow.state ?? label?.state)
    flow.emit(label ? { ...loop, escape: ifFailed(leave(label, inside, after)) } : loop)
    if (flow.state) flow.state = after
    else if (label) label.state = after
  }
}
