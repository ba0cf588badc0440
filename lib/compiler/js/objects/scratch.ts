// The objects that libraries keep for intermediate results, such as three.js's `_vector`.
//
// In JavaScript all work-items would share one. Here each has its own, which gives the same results if it writes every
// field before it reads it. One that is only written would be a result that is lost, so that is refused too.

import { type Node, refusal } from '../../parse-js'
import type { ScratchUse, Walker } from '../walker'

/** A getter was read when its object was copied, so its value does not follow a change to what it reads. */
function refuseStaleGetters(uses: readonly ScratchUse[]): void {
  const [write, getter] = ['write', 'computed read'].map((wanted) => uses.find(({ kind }) => kind === wanted))
  if (!write || !getter) return
  const reason = `the getter ${getter.key} of ${getter.owner.name} is read before the kernel runs, but may depend on ${write.owner.name}, which is changed`
  throw refusal(getter.node, `${reason}; make it a method, or a getter of a class`)
}

export function checkScratchUses({ scratchUses }: Walker): void {
  refuseStaleGetters(scratchUses)
  for (const owner of new Set(scratchUses.filter(({ kind }) => kind === 'write').map((it) => it.owner))) {
    const uses = scratchUses.filter((it) => it.owner === owner)
    const writes = uses.filter(({ kind }) => kind === 'write')
    const isWritten = (key: string): boolean => owner.kind === 'memory' || writes.some((it) => it.key === key)
    const early = uses.find(({ kind, key }) => kind === 'early read' && isWritten(key))
    if (early) {
      const reason = `${owner.name} comes from outside the function and is changed, so this could read what another work-item has left in it`
      throw refusal(early.node, `${reason}; make the object inside the kernel, or pass a typed array`)
    }
    if (writes[0] && !uses.some(({ kind }) => kind === 'read')) throw outside(owner.name, writes[0].node)
  }
}

export const outside = (name: string, node: Node): TypeError =>
  refusal(
    node,
    `${name} comes from outside the function, and cannot be changed; change a copy, and write results to a typed array that is an argument`,
  )
