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
  /** The places that make plain arrays in memory which get holes, `undefined` or `null` among their numbers. */
  readonly marked = new Set<Node>()
  /** The places that make plain arrays whose lengths change at run time; see arrays/growth.ts. */
  readonly growing = new Set<Node>()
  /** The assignments to such arrays whose indices do not follow from the arguments. */
  readonly unboundedWrites = new Set<Node>()
  /** The assignments to such arrays that have been seen to add an element. */
  readonly addingWrites = new Set<Node>()
}

/** Thrown after a new decision. */
export const WALK_AGAIN = new Error('the function has to be walked again')

/** Adds a place to one of the decisions, and walks again if it is new there. */
export function decide(places: Set<Node>, place: Node | undefined): void {
  if (!place || places.has(place)) return
  places.add(place)
  throw WALK_AGAIN
}
