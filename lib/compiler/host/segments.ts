// Cuts a kernel at its barriers, so that one thread can take all work-items of a group from each barrier to the next.
//
// A segment is a run of statements with no barrier in it. At its end, the code sets `segment` to the one that follows. At a
// barrier it sets that to -1, and `resume` to where the work-item will go on. The variables that several segments name are
// saved in arrays, with an element for each `member` of the group.

import {
  allStatements,
  type Branch,
  type Check,
  type Label,
  type Loop,
  type Memory,
  type Statement,
  type Variable,
} from '../js/tree'
import type { StatementWriter } from './statements'

export interface Segment {
  readonly number: number
  readonly codes: string[]
  readonly mentioned: Set<Variable | Memory>
  readonly assigned: Set<Variable>
}

/** The group votes on a condition as at a barrier, before any of its work-items acts on it. */
const hasPause = (statement: Statement): boolean =>
  allStatements([statement]).some((it) => it.kind === 'barrier' || ('vote' in it && it.vote !== undefined))

const goingTo = ({ number }: Segment): string => `{ segment = ${number}; break leave; }`
const pausingFor = ({ number }: Segment): string => `{ resume = ${number}; break leave; }`

export class Segments {
  readonly all: Segment[] = []
  private readonly atLabels = new Map<Label, Segment>()
  private current = this.add()

  /** A vote leaves the number that `numberOf` gives its check in `vote`. */
  constructor(
    private readonly writer: StatementWriter,
    private readonly numberOf: (check: Check) => number,
    body: readonly Statement[],
  ) {
    this.enter(this.current)
    this.block(body)
    writer.terms.mentioned = undefined
  }

  private add(): Segment {
    const segment: Segment = { number: this.all.length, codes: [], mentioned: new Set(), assigned: new Set() }
    this.all.push(segment)
    return segment
  }

  private enter(segment: Segment): void {
    this.current = segment
    this.writer.terms.mentioned = segment.mentioned
  }

  /** Ends the current segment with `code`, and goes on in `next`. */
  private end(code: string, next: Segment): void {
    this.current.codes.push(code)
    this.enter(next)
  }

  private segmentAt(label: Label): Segment {
    if (!this.atLabels.has(label)) {
      const segment = this.add()
      this.atLabels.set(label, segment)
      this.writer.farJumps.set(label, goingTo(segment))
    }
    return this.atLabels.get(label) as Segment
  }

  private fork({ test, vote }: Branch | Loop, yes: Segment, no: Segment): void {
    const [ifTrue, ifFalse] = [yes, no].map(vote ? pausingFor : goingTo)
    const voting = vote ? `vote = ${this.numberOf(vote)}; ` : ''
    this.end(`${voting}if (${this.writer.terms.test(test)}) ${ifTrue} else ${ifFalse}`, yes)
  }

  private branch(branch: Branch): void {
    const [yes, no, after] = [this.add(), this.add(), this.add()]
    this.fork(branch, yes, no)
    this.block(branch.yes)
    this.end(goingTo(after), no)
    this.block(branch.no)
    this.end(goingTo(after), after)
  }

  private loop(loop: Loop): void {
    const [head, body, exit] = [this.add(), this.add(), this.segmentAt(loop.exit)]
    this.end(goingTo(head), head)
    head.codes.push(this.writer.counting)
    this.block(loop.head)
    this.fork(loop, body, exit)
    this.block([...loop.body, { kind: 'label', label: loop.next }, ...loop.update])
    this.end(goingTo(head), exit)
  }

  private block(statements: readonly Statement[]): void {
    const jumps = allStatements(statements).flatMap((it) => (it.kind === 'jump' ? it.label : []))
    for (const statement of statements)
      if (statement.kind === 'label' && jumps.includes(statement.label)) this.segmentAt(statement.label)
    for (const statement of statements) {
      if (statement.kind === 'label') {
        const next = this.atLabels.get(statement.label)
        if (next) this.end(goingTo(next), next)
      } else if (statement.kind === 'barrier') {
        const next = this.add()
        this.end(pausingFor(next), next)
      } else if (statement.kind === 'if' && hasPause(statement)) this.branch(statement)
      else if (statement.kind === 'loop' && hasPause(statement)) this.loop(statement)
      else this.append(statement)
    }
  }

  private append(statement: Statement): void {
    this.current.codes.push(this.writer.code([statement]))
    for (const inner of allStatements([statement])) {
      if (inner.kind === 'assign') this.current.assigned.add(inner.variable)
      if (inner.kind === 'atomic') this.current.assigned.add(inner.result)
    }
  }
}
