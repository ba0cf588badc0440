// Gets a work-item out of its loops after a failed check. A read that fails gives 0, where JavaScript's `undefined` would
// have ended a loop such as `while (x[i] < limit) i++`.

import type { Piece } from './flow'
import { constant, make } from './terms'
import { allStatements, hasPart, isType, type Loop, type State, type Statement, type Term } from './tree'
import { BOOLEAN, isWithin, join, type Type } from './types'
import type { Walker } from './walker'

/** Whether a check of this work-item has failed. */
export const HAS_FAILED = make('has failed', BOOLEAN)

/** Whether a loop ends whatever it reads: its last step moves a counter towards a limit that stays as it is. */
function isCounted({ head, test, body, update }: Loop): boolean {
  const [from, limit] = test.args as [Term?, Term?]
  const counter = /^[<>]/.test(test.op) ? from?.variable : undefined
  if (!counter || !limit || head.length > 0) return false
  const assignments = allStatements([...body, ...update]).filter((it) => it.kind === 'assign')
  const [step, ...others] = assignments.filter((it) => it.variable === counter)
  const moves = hasPart(
    limit,
    ({ op, variable }) => op === 'load' || assignments.some((it) => it.variable === variable),
  )
  if (!step || others.length > 0 || moves || !update.includes(step)) return false
  const [old, by] = step.value.args as [Term?, Term?]
  const direction = test.op.startsWith('<') ? '+' : '-'
  return step.value.op === direction && old?.variable === counter && by !== undefined && isWithin(by.type, 1, Infinity)
}

function someValueOf(type: Type): Term {
  if (type.kind === 'real') return constant(0.5)
  return constant(type.kind === 'whole' && type.isBoolean === true ? type.least === 1 : type.least)
}

/**
 * Leaves only the loop. The code behind it has left out checks because of what it knows at the loop's end, so that
 * knowledge is widened, and a variable that has no number yet is given one.
 */
function leave({ exit }: Loop, inside: State, after: State): Statement[] {
  const statements: Statement[] = []
  for (const [variable, wanted] of after) {
    const own = inside.get(variable) ?? variable.input?.type
    if (!isType(wanted)) continue
    if (isType(own) && own.kind === wanted.kind) after.set(variable, join(own, wanted) as Type)
    else statements.push({ kind: 'assign', variable, value: someValueOf(wanted) })
  }
  return [...statements, { kind: 'jump', label: exit }]
}

/**
 * Adds a way out to the start of a loop's body, where `inside` holds. Without barriers that ends the work-item. With
 * them it has to go on, so as to meet its group at each, and so a loop that has a barrier gets no way out.
 */
export function addEscape(walker: Walker, loop: Loop, inside: Piece['state'], hasOwnChecks: boolean): void {
  const after = walker.flow.state
  if (!inside || walker.checkCount === 0 || isCounted(loop)) return
  let yes: Statement[] = [{ kind: 'jump', label: walker.stopped }]
  if (walker.names.mayHaveBarriers) {
    if (!after || !hasOwnChecks || allStatements([loop]).some(({ kind }) => kind === 'barrier')) return
    walker.flow.state = new Map(after)
    yes = leave(loop, inside, walker.flow.state)
  }
  loop.body.unshift({ kind: 'if', test: HAS_FAILED, yes, no: [] })
}
