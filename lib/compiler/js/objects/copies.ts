// Notices where a copy of an object would not behave like the object.
//
// Where a variable may be one of several objects with the same fields, the cheapest code copies the fields of the one
// that it is. That is wrong only if the copy or the original is changed while the other is in use, or if the two are
// compared. The function is then walked again, with references in place of copies at the statement that made them.

import type { Node } from '../../parse-js'
import { type Decisions, WALK_AGAIN } from '../decisions'
import type { Aggregate } from '../tree'

/** What has happened to the copies that one statement makes. */
interface Copying {
  readonly site: Node
  isCopyChanged: boolean
  isOriginalUsed: boolean
}

interface Kinship {
  /** The copyings that have made this object, and those that have copied it. */
  readonly asCopy: Set<Copying>
  readonly asOriginal: Set<Copying>
  /** What has copied it first. A loop asks for the same copy once for each time that it is walked. */
  copier?: object
}

export class Copies {
  private readonly bySite = new Map<Node, Copying>()
  private readonly kinships = new Map<Aggregate, Kinship>()

  constructor(private readonly decisions: Decisions) {}

  private kinshipOf(aggregate: Aggregate): Kinship {
    if (!this.kinships.has(aggregate)) this.kinships.set(aggregate, { asCopy: new Set(), asOriginal: new Set() })
    return this.kinships.get(aggregate) as Kinship
  }

  private copyingAt(site: Node): Copying {
    if (!this.bySite.has(site)) this.bySite.set(site, { site, isCopyChanged: false, isOriginalUsed: false })
    return this.bySite.get(site) as Copying
  }

  private giveUp(copyings: readonly Copying[]): void {
    for (const { site } of copyings) this.decisions.exact.add(site)
    if (copyings.length > 0) throw WALK_AGAIN
  }

  private verify(copyings: Iterable<Copying>): void {
    this.giveUp([...copyings].filter((it) => it.isCopyChanged && it.isOriginalUsed))
  }

  refuseCopiesAt(site: Node): void {
    this.giveUp([this.copyingAt(site)])
  }

  /** How much is known about an object. A loop is walked again if that has grown for one that it carries. */
  countOf(aggregate: Aggregate): number {
    const kinship = this.kinships.get(aggregate)
    return kinship ? kinship.asCopy.size + kinship.asOriginal.size : 0
  }

  /** `to` takes the place of `from`, which no longer exists. */
  noteMove(from: Aggregate, to: Aggregate): void {
    const kinship = this.kinships.get(from)
    for (const copying of kinship?.asCopy ?? []) this.kinshipOf(to).asCopy.add(copying)
    for (const copying of kinship?.asOriginal ?? []) this.kinshipOf(to).asOriginal.add(copying)
  }

  /** `isUsed` says that the original may be used again by code that has already been walked. */
  noteCopy(site: Node, copier: object, original: Aggregate, copy: Aggregate, isUsed: boolean): void {
    const [copying, kinship] = [this.copyingAt(site), this.kinshipOf(original)]
    kinship.copier ??= copier
    for (const earlier of kinship.asCopy) this.kinshipOf(copy).asCopy.add(earlier)
    kinship.asOriginal.add(copying)
    this.kinshipOf(copy).asCopy.add(copying)
    if (isUsed || kinship.copier !== copier) this.noteUse(original)
  }

  /** One object has been moved to two places. */
  noteTwins(site: Node, ...twins: Aggregate[]): void {
    const copying = this.copyingAt(site)
    copying.isOriginalUsed = true
    for (const twin of twins) this.kinshipOf(twin).asCopy.add(copying)
    this.verify([copying])
  }

  noteUse(aggregate: Aggregate): void {
    const copyings = this.kinships.get(aggregate)?.asOriginal
    if (!copyings) return
    for (const copying of copyings) copying.isOriginalUsed = true
    this.verify(copyings)
  }

  noteChange(aggregate: Aggregate): void {
    const kinship = this.kinships.get(aggregate)
    if (!kinship) return
    this.giveUp([...kinship.asOriginal])
    for (const copying of kinship.asCopy) copying.isCopyChanged = true
    this.verify(kinship.asCopy)
  }

  /** Two objects that are not the same here are compared. */
  noteComparison(a: Aggregate, b: Aggregate): void {
    this.giveUp([a, b].flatMap((it) => [...(this.kinships.get(it)?.asCopy ?? [])]))
  }
}
