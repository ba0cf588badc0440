// Describes each piece of a graph: what it computes, and how the elements that it reads line up with its own.

import { RULES } from '../graph/operations'
import { weigh } from './cuts'
import type { Entry, Outline } from './survey'

/**
 * Which element of another value one element of a piece needs.
 * - `same`: the one at the same position, in the same shape.
 * - `reshaped`: the one with the same flat index.
 * - A number: the one for the element's row, which has so many axes.
 * - `other`: any element.
 */
export type Alignment = 'same' | 'reshaped' | number | 'other'

export interface Read {
  readonly position: number
  readonly alignment: Alignment
}

export interface Piece {
  /** The position of the value that the piece ends in. */
  readonly root: number
  readonly members: readonly number[]
  /** The stored values and the roots of other pieces that the piece reads. */
  readonly reads: readonly Read[]
  /** The members and the values read that have the shape which the piece iterates over. For a reduction, that is its input's. */
  readonly aligned: readonly number[]
  readonly weight: number
  /** The same for pieces that do the same work, as in two turns of a loop. */
  readonly pattern: string
}

function alignmentOfInputs({ op, extent, rowAxes }: Entry, own: Alignment): Alignment {
  if (op === 'formula' || op === 'reduce') return own
  if (extent === 'reshapes') return own === 'same' ? 'reshaped' : own
  return op === 'view' && rowAxes > 0 && own === 'same' ? rowAxes : 'other'
}

function pieceAt(outline: Outline, isCut: readonly boolean[], root: number): Piece {
  const members = new Set<number>()
  const reads: Read[] = []
  const aligned: number[] = []
  const kinds: number[] = []
  const seen = new Set<string>()
  const visit = (position: number, alignment: Alignment): void => {
    const entry = outline[position] as Entry
    if (seen.has(`${position} ${alignment}`)) return
    seen.add(`${position} ${alignment}`)
    if (alignment === 'same' && (position !== root || RULES[entry.op].role === 'inline')) aligned.push(position)
    if (position !== root && isCut[position]) {
      reads.push({ position, alignment })
      return
    }
    members.add(position)
    kinds.push(entry.kind)
    for (const input of entry.inputs) visit(input, alignmentOfInputs(entry, alignment))
  }
  visit(root, 'same')
  return { root, members: [...members], reads, aligned, weight: weigh(outline, isCut, root), pattern: String(kinds) }
}

/** The pieces, each after those that it reads. */
export function piecesOf(outline: Outline, isCut: readonly boolean[]): Piece[] {
  return outline.flatMap(({ op }, position) =>
    isCut[position] && op !== 'stored' ? pieceAt(outline, isCut, position) : [],
  )
}
