// Refusals that a later turn of a loop may take back.
//
// A loop is first walked with the values from before it. A variable that is still null then may well be an object by the
// time that a condition lets the code use it. So such a refusal only ends that side of the condition, and counts if it is
// still there when the loop has settled.

import { type Node, refusal } from '../parse-js'
import type { Walker } from './walker'

const doubtful = new WeakSet<object>()

/** The refusal of something that is `undefined` or `null`. */
export function doubt(node: Node, reason: string): TypeError {
  const error = refusal(node, reason)
  doubtful.add(error)
  return error
}

export const isDoubt = (error: unknown): boolean => doubtful.has(error as object)

/** Gives `replacement` the standing of `error`. */
export function asDoubtful(replacement: TypeError, error: unknown): TypeError {
  if (isDoubt(error)) doubtful.add(replacement)
  return replacement
}

/** Does one side of a condition, and says whether it was free of doubts. */
export function attempt(walker: Walker, work: () => void): boolean {
  const { call, site, loops, flow } = walker
  const [frame, targetCount, loopCount, jumpCount] = [call.frame, call.targets.length, loops.length, flow.jumps.length]
  try {
    work()
    return true
  } catch (error) {
    if (loopCount === 0 || !isDoubt(error)) throw error
    walker.doubts.push(error as TypeError)
    ;[walker.call, walker.site, call.frame] = [call, site, frame]
    ;[call.targets.length, loops.length, flow.jumps.length] = [targetCount, loopCount, jumpCount]
    return false
  }
}
