// Makes sure that all work-items of a group reach each barrier together. Where only some do, drivers hang or crash.

import { type Node, refusal } from '../parse-js'
import { HAS_FAILED } from './escapes'
import { knownValue } from './terms'
import { allStatements, hasPart, type Label, type Loop, type Statement, type Term, type Variable } from './tree'

class Check {
  /** The variables whose values may differ between the work-items of a group. */
  private differing = new Set<Variable>()
  private readonly atLabels = new Map<Label, Set<Variable>>()
  /** The labels to which only some work-items have jumped. The group is apart until the others get there. */
  private readonly awaited = new Set<Label>()

  /** `end` is the label to which the kernel's own `return` jumps. */
  constructor(private readonly end: Label | undefined) {}

  private differs(term: Term): boolean {
    const isOwn = ({ op, variable, access }: Term): boolean =>
      op === HAS_FAILED.op ||
      access?.memory.space === 'private' ||
      variable?.input?.differsInGroup === true ||
      this.differing.has(variable as Variable)
    return knownValue(term) === undefined && hasPart(term, isOwn)
  }

  private arrive(label: Label): void {
    for (const variable of this.atLabels.get(label) ?? []) this.differing.add(variable)
    this.awaited.delete(label)
  }

  private loop({ head, test, body, update, next, exit }: Loop, isInBranch: boolean): void {
    // The second turn sees what the first has made different, and so on until nothing is added.
    for (let count = -1; count !== this.differing.size + this.awaited.size; ) {
      const before = new Set(this.differing)
      count = before.size + this.awaited.size
      this.run(head, isInBranch)
      this.jump(exit, this.differs(test))
      this.run(body, isInBranch)
      this.arrive(next)
      this.run(update, isInBranch)
      for (const variable of before) this.differing.add(variable)
    }
    this.arrive(exit)
  }

  private jump(label: Label, isApart: boolean): void {
    this.atLabels.set(label, new Set([...(this.atLabels.get(label) ?? []), ...this.differing]))
    if (isApart) this.awaited.add(label)
  }

  /** `isInBranch` says that the block is under a condition that differs in the group. */
  run(block: readonly Statement[], isInBranch: boolean): void {
    for (const statement of block) {
      const isApart = isInBranch || this.awaited.size > 0
      if (statement.kind === 'assign') {
        if (isApart || this.differs(statement.value)) this.differing.add(statement.variable)
        else this.differing.delete(statement.variable)
      } else if (statement.kind === 'if') {
        const [before, differs] = [new Set(this.differing), isInBranch || this.differs(statement.test)]
        this.run(statement.yes, differs)
        const afterYes = this.differing
        this.differing = before
        this.run(statement.no, differs)
        for (const variable of afterYes) this.differing.add(variable)
      } else if (statement.kind === 'atomic') this.differing.add(statement.result)
      else if (statement.kind === 'loop') this.loop(statement, isInBranch)
      else if (statement.kind === 'jump') this.jump(statement.label, isApart)
      else if (statement.kind === 'label') this.arrive(statement.label)
      else if (statement.kind === 'barrier' && isApart) throw divergence(statement.node)
      else if (
        statement.kind === 'create' &&
        statement.memory.space === 'local' &&
        [...this.awaited].some((it) => it !== this.end)
      )
        throw misplaced(statement.node)
    }
  }
}

function divergence(node: Node): TypeError {
  const reason =
    'all work-items of a group must reach a barrier together, but a condition, a loop or a return before this one can differ among them'
  return refusal(node, `${reason}; keep the barrier outside, and put only the work under the condition`)
}

function misplaced(node: Node): TypeError {
  return refusal(node, 'shared memory cannot be made in a loop or under a condition; make it at the top of the kernel')
}

/** Refuses a barrier that only some work-items might reach, and shared memory that is not made exactly once. */
export function checkGroupWork(body: readonly Statement[]): void {
  const all = allStatements(body)
  const shared = all.filter((it) => it.kind === 'create' && it.memory.space === 'local') as (Statement & {
    node: Node
  })[]
  for (const statement of shared) if (!body.includes(statement)) throw misplaced(statement.node)
  const last = body.at(-1)
  if (shared.length > 0 || all.some(({ kind }) => kind === 'barrier'))
    new Check(last?.kind === 'label' ? last.label : undefined).run(body, false)
}
