// What one walk of a function has found out, and the next one must know from its start.
//
// A walk assumes the cheapest case of everything. When that turns out to be wrong, it notes what holds instead, and the
// function is walked again. Each such note is final, so this ends. places.ts has those about arrays and objects.

import type { Node } from '../parse-js'

export class Decisions {
  hasBarriers = false
  usesRandom = false
  /** The statements whose objects must keep their identity where ways meet; see objects/copies.ts. */
  readonly exact = new Set<Node>()
  /** The names of the variables that are read where they may still be undefined. */
  readonly maybeUndefined = new Set<string>()
  /** The typed arrays of helpers that are written. */
  readonly scratch = new Set<object>()
  /** The assignments to growing arrays whose indices do not follow from the arguments. */
  readonly unboundedWrites = new Set<Node>()
  /** The assignments to such arrays that have been seen to add an element. */
  readonly addingWrites = new Set<Node>()
}

/** Thrown after a new decision. */
export const WALK_AGAIN = new Error('the function has to be walked again')

/** Adds a place to one of the decisions, and walks again if it is new there. */
export function decide(places: Set<Node>, place: Node): void {
  if (places.has(place)) return
  places.add(place)
  throw WALK_AGAIN
}
