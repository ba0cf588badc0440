// What one walk of a function has found out, and the next one must know from its start.
//
// A walk assumes the cheapest case of everything. When that turns out to be wrong, it notes what holds instead, and the
// function is walked again. Each such note is final, so this ends.

import type { Node } from '../parse-js'
import type { Type } from './types'

export class Decisions {
  hasBarriers = false
  usesRandom = false
  /** The statements whose objects must keep their identity where ways meet; see objects/copies.ts. */
  readonly exact = new Set<Node>()
  /** The names of the variables that are read where they may still be undefined. */
  readonly maybeUndefined = new Set<string>()
  /** The typed arrays of helpers that are written. */
  readonly scratch = new Set<object>()
  /** The type of the numbers in each plain array that is kept in memory, by the place that makes it. */
  readonly elementTypes = new Map<Node, Type>()
}

/** Thrown after a new decision. */
export const WALK_AGAIN = new Error('the function has to be walked again')
