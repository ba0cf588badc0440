// The scheduler's second half: it joins pieces into groups, each of which one kernel computes.
//
// - Element-wise pieces of one shape share a kernel with several outputs.
// - The element-wise work on the results of a product or a reduction is that kernel's epilogue.
// - Reductions of the same rows share a kernel with the work that uses them, as in a softmax.

import { RULES } from '../graph/operations'
import { ARRAY_WEIGHT } from './cuts'
import type { Piece } from './pieces'
import type { Entry, Outline } from './survey'

/** A unit of weight adds at most about five bytes of arguments, so a kernel's fit the 1,024 bytes that OpenCL promises. */
const MAX_GROUP_WEIGHT = 176
const OUTPUT_WEIGHT = 2

/** How often each pattern occurs on the longest path through a group to one of its pieces. */
type Repeats = ReadonlyMap<string, number>

class Group {
  readonly pieces: Piece[] = []
  /** Whether a piece of another group reads one of this group's. The group cannot move to a later time then. */
  isRead = false
  private weight = 0
  /** The values with the shape that the kernel iterates over. This stays empty for a product or a long reduction. */
  private readonly elements = new Set<number>()
  /** The results of the group's product or reductions, and the pieces of their epilogue. */
  private readonly results = new Set<number>()
  private rowAxes = 0
  private readonly repeats = new Map<number, Repeats>()
  /** How many turns of a loop the group has, judged by the pattern that repeats most. */
  private turns = 1
  private isClosed: boolean

  /** Groups run in the order of their `time`. */
  constructor(
    private readonly outline: Outline,
    first: Piece,
    public time: number,
  ) {
    const { op, rowAxes } = outline[first.root] as Entry
    this.isClosed = RULES[op].role === 'alone'
    this.add(first, RULES[op].role === 'inline' || (op === 'reduce' && rowAxes > 0) ? 'elements' : 'results')
  }

  /** Adds `piece` if the group's kernel can compute it too, and says whether it has. */
  tryToAdd(piece: Piece): boolean {
    const level = this.isClosed ? undefined : this.levelOf(piece)
    if (!level || this.weight + this.addedWeight(piece) > MAX_GROUP_WEIGHT) return false
    const turn = this.repeatsOf(piece).get(piece.pattern) as number
    // The group closes if another turn of average weight would not fit. The next group then gets the same kernel.
    if (turn > this.turns && (this.weight * turn) / this.turns > MAX_GROUP_WEIGHT) {
      this.isClosed = true
      return false
    }
    this.turns = Math.max(this.turns, turn)
    this.add(piece, level)
    return true
  }

  private has(position: number): boolean {
    return this.repeats.has(position)
  }

  /** Whether the kernel would compute `piece` once for each of its elements, or once for each of its results, if it can at all. */
  private levelOf(piece: Piece): 'elements' | 'results' | undefined {
    const { op, rowAxes } = this.outline[piece.root] as Entry
    const isInline = RULES[op].role === 'inline'
    const inside = piece.reads.filter(({ position }) => this.has(position))
    const readsOwnResult = inside.every(
      ({ position, alignment }) => this.results.has(position) && (alignment === 'same' || alignment === 'reshaped'),
    )
    if (isInline && inside.length > 0 && readsOwnResult) return 'results'
    const reducesSameRows = op === 'reduce' && rowAxes > 0 && (this.rowAxes === 0 || this.rowAxes === rowAxes)
    if (!isInline && !reducesSameRows) return undefined
    // Sizes are unknown here, but a value that both iterate over proves that their shapes are equal.
    if (!piece.aligned.some((position) => this.elements.has(position))) return undefined
    // The piece must read the group's results once for each row, and its other values at the piece's own position.
    const linesUp = inside.every(
      ({ position, alignment }) => alignment === (this.results.has(position) ? this.rowAxes : 'same'),
    )
    return linesUp ? 'elements' : undefined
  }

  private addedWeight({ weight, reads }: Piece): number {
    const known = reads.filter(
      ({ position, alignment }) => this.has(position) || (alignment === 'same' && this.elements.has(position)),
    )
    return weight - ARRAY_WEIGHT * known.length + OUTPUT_WEIGHT
  }

  private repeatsOf({ reads, pattern }: Piece): Repeats {
    const repeats = new Map<string, number>()
    for (const { position } of reads) {
      for (const [earlier, count] of this.repeats.get(position) ?? []) {
        repeats.set(earlier, Math.max(count, repeats.get(earlier) ?? 0))
      }
    }
    return repeats.set(pattern, (repeats.get(pattern) ?? 0) + 1)
  }

  private add(piece: Piece, level: 'elements' | 'results'): void {
    const { op, rowAxes } = this.outline[piece.root] as Entry
    this.weight += this.addedWeight(piece)
    this.pieces.push(piece)
    this.repeats.set(piece.root, this.repeatsOf(piece))
    if (level === 'elements') for (const position of piece.aligned) this.elements.add(position)
    if (level === 'results' || op === 'reduce') this.results.add(piece.root)
    if (op === 'reduce') this.rowAxes = rowAxes
  }
}

/** The groups, each after those that it reads. */
export function groupsOf(outline: Outline, pieces: readonly Piece[]): Group[] {
  const groups: Group[] = []
  const byRoot = new Map<number, Group>()
  /** For each value, the latest group that iterates over it. */
  const byAligned = new Map<number, Group>()
  let clock = 0
  for (const piece of pieces) {
    const sources = piece.reads.flatMap(({ position }) => byRoot.get(position) ?? [])
    const siblings = piece.aligned.flatMap((position) => byAligned.get(position) ?? [])
    const comesAfterSources = (group: Group): boolean => sources.every(({ time }) => time <= group.time)
    const candidates = [...new Set([...sources, ...siblings])].sort((a, b) => b.time - a.time)
    let group = candidates.find((it) => (comesAfterSources(it) || !it.isRead) && it.tryToAdd(piece))
    if (!group) {
      group = new Group(outline, piece, ++clock)
      groups.push(group)
    } else if (!comesAfterSources(group)) group.time = ++clock
    for (const source of sources) source.isRead ||= source !== group
    byRoot.set(piece.root, group)
    for (const position of piece.aligned) byAligned.set(position, group)
  }
  return groups.sort((a, b) => a.time - b.time)
}
