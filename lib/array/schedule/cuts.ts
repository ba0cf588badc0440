// The scheduler's first half: it cuts the graph into pieces, by who reads each value.
//
// A piece is one value that is computed only once, with all the inline work behind it up to the next cuts. The rules
// look only at a value's neighbours, so each turn of a loop is cut in the same way.

import { RULES } from '../graph/operations'
import type { Entry, Outline } from './survey'

/** The weight of an array that a piece reads. */
export const ARRAY_WEIGHT = 6
const MAX_PIECE_WEIGHT = 112
/** Computing so few simple operations again costs less than storing their result. */
const MOST_CHEAP_FORMULAS = 2

/** For each value, how many operations read it. A view is never worth storing, so its readers count for its source. */
function countUses(outline: Outline): number[] {
  const uses = outline.map(({ isShared }) => Number(isShared))
  for (let position = outline.length - 1; position >= 0; position--) {
    const { op, inputs, isWanted } = outline[position] as Entry
    const passedOn = op === 'view' && !isWanted ? (uses[position] as number) : 1
    for (const input of new Set(inputs)) uses[input] = (uses[input] as number) + passedOn
  }
  return uses
}

/** The weight of the piece that would end at `position`. Behind a view, a value is computed again for each reader. */
export function weigh(outline: Outline, isCut: readonly boolean[], position: number): number {
  const found = new Set([position])
  let weight = 0
  for (const member of found) {
    const { op, inputs, weight: own } = outline[member] as Entry
    if (member !== position && isCut[member]) {
      weight += ARRAY_WEIGHT
      continue
    }
    weight += own
    for (const input of inputs) {
      if (op === 'formula') found.add(input)
      else weight += isCut[input] ? ARRAY_WEIGHT : weigh(outline, isCut, input)
    }
  }
  return weight
}

class Cutter {
  readonly isCut: boolean[] = []

  constructor(private readonly outline: Outline) {
    const uses = countUses(outline)
    for (const [position, entry] of outline.entries()) {
      this.cutInputs(entry)
      this.limitWeight(position)
      const isRoutine = entry.op === 'stored' || RULES[entry.op].role !== 'inline'
      const isFork = (uses[position] as number) > 1 && entry.op !== 'view' && !entry.isVirtual
      // If totals have to be stored, then the rounded ones take less memory.
      const roundsTotals = entry.isNarrowing && this.isEpilogue(position)
      this.isCut[position] = entry.isWanted || isRoutine || roundsTotals || (isFork && !this.isCheap(position))
    }
  }

  private entry(position: number): Entry {
    return this.outline[position] as Entry
  }

  private cutInputs({ op, inputs, extent }: Entry): void {
    const [first = 0, second = 0] = inputs
    if (RULES[op].rereadsInputs || extent === 'rereads') {
      for (const input of inputs) if (!this.isCut[input] && !this.isCheap(input)) this.cutBehindViews(input)
    } else if (extent === 'expands' && this.isEpilogue(first)) {
      this.isCut[first] = true
    } else if (op === 'update') {
      // An update writes into its target's memory, from which its values must then not come.
      this.isCut[first] = true
      if (this.reads(second, first)) this.isCut[second] = true
    }
  }

  private limitWeight(position: number): void {
    const weightOf = (it: number): number => weigh(this.outline, this.isCut, it)
    if (weightOf(position) <= MAX_PIECE_WEIGHT) return
    const lazyInputs = this.entry(position).inputs.filter((input) => !this.isCut[input])
    for (const input of lazyInputs.sort((a, b) => weightOf(b) - weightOf(a))) {
      this.cutBehindViews(input)
      if (weightOf(position) > MAX_PIECE_WEIGHT && !this.entry(input).isVirtual) this.isCut[input] = true
      if (weightOf(position) <= MAX_PIECE_WEIGHT) return
    }
    // Only views of few or no stored elements are left. Storing one may take much memory, but their chain has to end.
    for (const input of lazyInputs) if (weightOf(position) > MAX_PIECE_WEIGHT) this.isCut[input] = true
  }

  /** Storing the source of a view keeps a broadcast small, and lets the source's other views use the same memory. */
  private cutBehindViews(position: number): void {
    const { op, inputs, extent } = this.entry(position)
    const [source = 0] = inputs
    if (op !== 'view' || (extent === 'shrinks' && !this.isCut[source] && !this.isEpilogue(source)))
      this.isCut[position] = true
    else if (!this.isCut[source]) this.cutBehindViews(source)
  }

  /** Whether the kernel of a reduction or a product could compute this value at no cost. */
  private isEpilogue(position: number): boolean {
    return this.pieceOf(position, true).some((member) => RULES[this.entry(member).op].role === 'anchor')
  }

  /** Whether the value is a few simple operations on at most one array. */
  private isCheap(position: number): boolean {
    const piece = this.pieceOf(position, false)
    const arrays = piece.filter((member) => this.isCut[member])
    const work = piece.filter((member) => !this.isCut[member]).map((member) => this.entry(member))
    const formulas = work.filter(({ op }) => op === 'formula')
    if (arrays.length > 1 || formulas.length > MOST_CHEAP_FORMULAS) return false
    const isEpilogue = formulas.length > 0 && this.isEpilogue(this.behindViews(position))
    return !isEpilogue && !work.some(({ op, hasCalls }) => hasCalls || op === 'take')
  }

  private behindViews(position: number): number {
    const { op, inputs } = this.entry(position)
    return op === 'view' && !this.isCut[position] ? this.behindViews(inputs[0] as number) : position
  }

  private reads(position: number, other: number): boolean {
    return position === other || this.pieceOf(position, false).includes(other)
  }

  /** The values from `position` up to and with the cuts behind it. With `isAligned`, only those in the same order. */
  private pieceOf(position: number, isAligned: boolean): number[] {
    const found = new Set([position])
    for (const member of found) {
      const { op, inputs, extent } = this.entry(member)
      if (this.isCut[member] || (isAligned && op !== 'formula' && extent !== 'reshapes')) continue
      for (const input of inputs) found.add(input)
    }
    return [...found]
  }
}

/** For each value, whether a piece ends there. Stored values count as cuts. */
export const cutsOf = (outline: Outline): boolean[] => new Cutter(outline).isCut
