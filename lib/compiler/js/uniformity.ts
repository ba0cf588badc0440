// Makes sure that all work-items of a group reach each barrier together. Where only some do, drivers hang or crash.
//
// A condition that differs in the group by design is refused. One that comes from memory, at an index that the whole
// group shares, differs only after a failed check or in a race. The group votes on such a condition at run time.

import { type Node, refusal } from '../parse-js'
import { HAS_FAILED, knownValue } from './terms'
import {
  allStatements,
  type Branch,
  hasPart,
  type Label,
  type Loop,
  type Statement,
  type Term,
  type Variable,
} from './tree'

type Barrier = Statement & { kind: 'barrier' }

/** The conditions and loops that decide whether a barrier is reached, each with one such barrier. */
type Deciders = Map<Branch | Loop, Barrier>

class Check {
  /** The deciders whose tests may differ, and so need a vote. */
  readonly doubted = new Set<Branch | Loop>()
  /** The variables whose values may differ between the work-items of a group. */
  private differing = new Set<Variable>()
  private readonly atLabels = new Map<Label, Set<Variable>>()
  /** The labels to which only some work-items have jumped. The group is apart until the others get there. */
  private readonly awaited = new Set<Label>()
  /** The labels that have ever been awaited. */
  private readonly leftApart = new Set<Label>()
  /** What earlier visits have found to differ at the start of each loop. Nested loops would else take exponential time. */
  private readonly atStarts = new Map<Loop, Set<Variable>>()

  /**
   * `end` is the label to which the kernel's own `return` jumps. If `deciders` are given, the check looks for the votes
   * that are needed: it assumes that every value from memory differs, and that a decider's vote keeps the group together.
   */
  constructor(
    private readonly end: Label | undefined,
    private readonly deciders?: Deciders,
  ) {}

  private differs(term: Term): boolean {
    const isOwn = ({ op, variable, access }: Term): boolean =>
      op === HAS_FAILED.op ||
      (access !== undefined && (this.deciders !== undefined || access.memory.space === 'private')) ||
      variable?.input?.differsInGroup === true ||
      this.differing.has(variable as Variable)
    return knownValue(term) === undefined && hasPart(term, isOwn)
  }

  private splitsGroup(statement: Branch | Loop): boolean {
    const differs = this.differs(statement.test)
    if (!differs || !this.deciders?.has(statement)) return differs
    this.doubted.add(statement)
    return false
  }

  private arrive(label: Label): void {
    for (const variable of this.atLabels.get(label) ?? []) this.differing.add(variable)
    this.awaited.delete(label)
  }

  private loop(loop: Loop, isInBranch: boolean): void {
    const { head, body, update, next, exit } = loop
    for (const variable of this.atStarts.get(loop) ?? []) this.differing.add(variable)
    if (this.atStarts.has(loop) && this.leftApart.has(exit)) this.awaited.add(exit)
    // The second turn sees what the first has made different, and so on until nothing is added.
    for (let count = -1; count !== this.differing.size + this.awaited.size; ) {
      const before = new Set(this.differing)
      count = before.size + this.awaited.size
      this.run(head, isInBranch)
      this.jump(exit, this.splitsGroup(loop))
      this.run(body, isInBranch)
      this.arrive(next)
      this.run(update, isInBranch)
      for (const variable of before) this.differing.add(variable)
    }
    this.atStarts.set(loop, new Set(this.differing))
    this.arrive(exit)
  }

  private jump(label: Label, isApart: boolean): void {
    this.atLabels.set(label, new Set([...(this.atLabels.get(label) ?? []), ...this.differing]))
    if (isApart) for (const labels of [this.awaited, this.leftApart]) labels.add(label)
  }

  private branch(statement: Branch, isInBranch: boolean): void {
    const before = new Set(this.differing)
    const isSplit = isInBranch || this.splitsGroup(statement)
    this.run(statement.yes, isSplit)
    const afterYes = this.differing
    this.differing = before
    this.run(statement.no, isSplit)
    for (const variable of afterYes) this.differing.add(variable)
  }

  /** `isInBranch` says that the block is under a condition that differs in the group. */
  run(block: readonly Statement[], isInBranch: boolean): void {
    for (const statement of block) {
      const isApart = isInBranch || this.awaited.size > 0
      if (statement.kind === 'assign') {
        if (isApart || this.differs(statement.value)) this.differing.add(statement.variable)
        else this.differing.delete(statement.variable)
      } else if (statement.kind === 'if') this.branch(statement, isInBranch)
      else if (statement.kind === 'atomic') this.differing.add(statement.result)
      else if (statement.kind === 'loop') this.loop(statement, isInBranch)
      else if (statement.kind === 'jump') this.jump(statement.label, isApart)
      else if (statement.kind === 'label') this.arrive(statement.label)
      else if (statement.kind === 'barrier' && isApart) throw divergence(statement.node)
      else if (isShared(statement) && [...this.awaited].some((it) => it !== this.end)) throw misplaced(statement.node)
    }
  }
}

function isShared(statement: Statement): statement is Statement & { kind: 'create' } {
  return statement.kind === 'create' && statement.memory.space === 'local'
}

function divergence(node: Node): TypeError {
  const reason =
    'all work-items of a group must reach a barrier together, but a condition, a loop or a return before this one can differ among them'
  return refusal(node, `${reason}; keep the barrier outside, and put only the work under the condition`)
}

function misplaced(node: Node): TypeError {
  return refusal(node, 'shared memory cannot be made in a loop or under a condition; make it at the top of the kernel')
}

/** A statement decides about a barrier if it has one, or a jump that passes one or leaves a loop that decides. */
function decidersIn(body: readonly Statement[]): Deciders {
  const deciders: Deciders = new Map()
  /** For each jump so far, the statements around it. */
  const jumps = new Map<Label, { around: (Branch | Loop)[]; passed: number }[]>()
  const barriers: Barrier[] = []
  const mark = (around: readonly (Branch | Loop)[], barrier: Barrier): void => {
    for (const statement of around) deciders.set(statement, barrier)
  }
  const arrive = (label: Label): void => {
    for (const { around, passed } of jumps.get(label) ?? []) {
      const barrier = barriers[passed]
      if (barrier) mark(around, barrier)
    }
    jumps.delete(label)
  }
  const visit = (block: readonly Statement[], around: (Branch | Loop)[]): void => {
    for (const statement of block) {
      if (statement.kind === 'barrier') {
        barriers.push(statement)
        mark(around, statement)
      } else if (statement.kind === 'label') arrive(statement.label)
      else if (statement.kind === 'jump') {
        jumps.set(statement.label, [...(jumps.get(statement.label) ?? []), { around, passed: barriers.length }])
      } else if (statement.kind === 'if' || statement.kind === 'loop') visitInner(statement, [...around, statement])
    }
  }
  const visitInner = (statement: Branch | Loop, around: (Branch | Loop)[]): void => {
    // A vote is a barrier too, which a jump from before it must not pass.
    const known = deciders.get(statement)
    if (known && statement.kind === 'if') barriers.push(known)
    if (statement.kind === 'if') visit([...statement.yes, ...statement.no], around)
    else {
      visit([...statement.head, ...statement.body], around)
      arrive(statement.next)
      visit(statement.update, around)
      // A jump out of the loop, to any label, skips the barriers of its later turns.
      if (known) barriers.push(known)
      arrive(statement.exit)
    }
  }
  for (let count = -1; count !== deciders.size; ) {
    count = deciders.size
    barriers.length = 0
    visit(body, [])
  }
  return deciders
}

/** Lets a work-item that has failed leave the loops that it can leave alone, and adds the votes. */
function keepTogether(body: readonly Statement[], end: Label | undefined): void {
  const deciders = decidersIn(body)
  for (const statement of allStatements(body))
    if (statement.kind === 'loop' && statement.escape && !deciders.has(statement))
      statement.body.unshift(statement.escape)
  const check = new Check(end, deciders)
  check.run(body, false)
  for (const statement of check.doubted) {
    const { node, owner } = deciders.get(statement) as Barrier
    const about =
      'the work-items of a group disagree on a condition before this barrier; one of them writes what it reads'
    statement.vote = { node, owner, about: `${about}, so put a barrier between the two` }
  }
}

/** Refuses a barrier that only some work-items might reach, and shared memory that is not made exactly once. */
export function checkGroupWork(body: readonly Statement[], hasChecks: boolean): void {
  const all = allStatements(body)
  const shared = all.filter(isShared)
  for (const statement of shared) if (!body.includes(statement)) throw misplaced(statement.node)
  const last = body.at(-1)
  const end = last?.kind === 'label' ? last.label : undefined
  const hasBarriers = all.some(({ kind }) => kind === 'barrier')
  if (shared.length > 0 || hasBarriers) new Check(end).run(body, false)
  if (hasBarriers && hasChecks) keepTogether(body, end)
}
