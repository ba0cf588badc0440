// What one way does just before it meets others. All of it happens at once: each move reads what was there before any.

import type { Node } from '../../parse-js'
import { addToWay, readOf, temporary, type Way } from '../flow'
import { knownValue } from '../terms'
import { type Holding, hasPart, type Memory, type Statement, type Term, type Variable } from '../tree'

interface Copy {
  readonly when: Term
  from: Memory
  readonly to: Memory
  readonly length: Term
}

export class Moves {
  private readonly holdings = new Map<Variable, Holding>()
  private readonly values = new Map<Variable, Term>()
  private readonly copies: Copy[] = []

  constructor(
    private readonly way: Way,
    private readonly site: Node,
  ) {}

  hold(variable: Variable, holding: Holding): void {
    this.holdings.set(variable, holding)
  }

  assign(variable: Variable, value: Term): void {
    this.hold(variable, value.type)
    this.assignTag(variable, value)
  }

  /** Tags are in no state. */
  assignTag(variable: Variable, value: Term): void {
    if (value.variable !== variable) this.values.set(variable, value)
  }

  copy(when: Term, from: Memory, to: Memory, length: Term): void {
    this.copies.push({ when, from, to, length })
  }

  finish(): void {
    if (this.holdings.size === 0) return
    addToWay(this.way, [...this.copying(), ...this.assigning()])
    this.way.state = new Map([...this.way.state, ...this.holdings])
  }

  private statementOf({ when, from, to, length }: Copy): Statement {
    const create: Statement = { kind: 'create', memory: to, from, length, node: this.site }
    return knownValue(when) === true ? create : { kind: 'if', test: when, yes: [create], no: [] }
  }

  /** An array is overwritten only after it has been copied itself. Arrays that change places need one more for that. */
  private copying(): Statement[] {
    const [statements, left] = [[] as Statement[], new Set(this.copies)]
    while (left.size > 0) {
      const all = [...left]
      const ready = all.find(({ to }) => !all.some(({ from }) => from === to))
      const copy = ready ?? (all.find(({ from }) => all.some(({ to }) => to === from)) as Copy)
      const to = ready ? copy.to : { ...copy.from, name: 'spare', isCarried: false }
      statements.push(this.statementOf({ ...copy, to }))
      if (ready) left.delete(ready)
      else copy.from = to
    }
    return statements
  }

  private assigning(): Statement[] {
    const [first, then, assigned] = [[] as Statement[], [] as Statement[], new Set<Variable | undefined>()]
    for (const [variable, value] of this.values) {
      const early = hasPart(value, (part) => assigned.has(part.variable)) ? temporary('next') : undefined
      if (early) first.push({ kind: 'assign', variable: early, value })
      then.push({ kind: 'assign', variable, value: early ? readOf(early, value.type) : value })
      assigned.add(variable)
    }
    return [...first, ...then]
  }
}
