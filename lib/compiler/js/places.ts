// What the walks have found out about the arrays or objects that are made at one place; see decisions.ts.

import type { Node } from '../parse-js'
import { WALK_AGAIN } from './decisions'
import type { Type } from './types'

type Flag = 'isMarked' | 'hasHoles' | 'isGrowing' | 'isFilledOnDemand' | 'isPooled' | 'hasSeparateRows' | 'hasClass'

/** An expression that makes arrays or objects, as one chain of calls reaches it. A field of pooled objects is one too. */
export class Place {
  /** The type of its numbers, where those are kept in memory. */
  type?: Type
  /**
   * An array that has not been seen to get anything reads as `'numbers'`, which most turn out to have. If the function is
   * refused with that, it reads as `'nothing'`.
   */
  guess?: 'numbers' | 'nothing'
  /** Whether it has holes, `undefined` or `null` among those. */
  isMarked = false
  /** For a field: whether some objects lack it. */
  hasHoles = false
  /** Whether its arrays change their lengths at run time; see arrays/growth.ts. */
  isGrowing = false
  /** Whether its arrays are read while they are empty, and so give `undefined` beyond their ends. */
  isFilledOnDemand = false
  /** Whether an array in memory refers to what it makes; see pools/pool.ts. */
  isPooled = false
  /** Whether its arrays of rows cannot be one block, because rows are moved, compared or resized. */
  hasSeparateRows = false
  /** For pooled objects: whether they have a prototype, and their fields. */
  hasClass = false
  readonly fields = new Map<string, Place>()
  /** For pooled arrays: the least length among those that are made with a constant one. */
  shortest = Infinity
  /** Where its items are made, if those are arrays or objects. */
  private itemsPlace?: Place
  /** The place that stands for this one, since one array has had items from both. */
  private replacement?: Place

  /** `className` is `'Object'` for any object, and otherwise the array's class. */
  constructor(readonly className: string) {}

  get current(): Place {
    return this.replacement?.current ?? this
  }

  get items(): Place | undefined {
    return this.itemsPlace?.current
  }

  get isTakenForEmpty(): boolean {
    return this.guess === 'nothing' && !this.type && !this.items
  }

  /** Walks again, unless its items are known to come from `place`. */
  takeItemsFrom(place: Place): void {
    if (this.items === place) return
    if (this.items) place.replacement = this.items
    else this.itemsPlace = place
    throw WALK_AGAIN
  }
}

/** Notes that something holds of a place, and walks again if that is new. */
export function decideThat(place: Place | undefined, flag: Flag): void {
  if (!place || place[flag]) return
  place[flag] = true
  if (flag === 'isFilledOnDemand') place.isGrowing = place.isMarked = true
  throw WALK_AGAIN
}

/** All places of one function. */
export class Places {
  private readonly byNode = new Map<Node, Map<string, Place>>()

  /** `way` tells apart the calls that lead to the node. */
  at(node: Node, way: string, className: string): Place {
    const [known, key] = [this.byNode.get(node) ?? new Map<string, Place>(), `${way} ${className}`]
    if (!known.has(key)) this.byNode.set(node, known.set(key, new Place(className)))
    return (known.get(key) as Place).current
  }

  /** After a refusal: takes back the guesses that arrays have numbers, and says whether there were any. */
  withdrawGuesses(): boolean {
    const own = [...this.byNode.values()].flatMap((known) => [...known.values()])
    const all = own.flatMap((place) => [place, ...place.fields.values()])
    const guessed = all.filter(({ guess, items }) => guess === 'numbers' && !items)
    for (const place of guessed) place.guess = 'nothing'
    // The guessed numbers may have been copied to other arrays.
    if (guessed.length > 0) for (const place of all) place.type = undefined
    return guessed.length > 0
  }
}
