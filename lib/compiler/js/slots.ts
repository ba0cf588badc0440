// The variables of OpenCL C that stand for a variable of JavaScript, and where they are declared.
//
// One variable may hold a whole number at one place and a fraction at another, so it has a slot for each kind. Only the
// slots that are read exist, and one of which only the low bits or the nearest float are read has only those.

import { type ElementType, FLOAT, INT, UINT, ULONG } from '../element-types'
import type { Identifiers } from './identifiers'
import type { Need } from './lowering'
import { BIG, representationOf } from './representation'
import type { Settings, Statement, Term, Variable } from './tree'
import { fitsFloat, join, type Type } from './types'

export type Assignment = Extract<Statement, { kind: 'assign' | 'atomic' }>

export interface Slot {
  readonly variable: Variable
  /** A whole number in an integer has its sign beside it, for -0, and `'next sign'` while both are being replaced. */
  readonly kind: Type['kind'] | 'sign' | 'next sign'
  type: ElementType
  /** Whether it has only the low bits, or only the nearest float. */
  isPartial: boolean
  name?: string
}

export const targetOf = (it: Assignment): Variable => (it.kind === 'assign' ? it.variable : it.result)
const typeOf = (it: Assignment): Type => (it.kind === 'assign' ? it.value.type : it.type)

export class Slots {
  /** The assignments that have to be looked at again, because more of their variable is read than was known. */
  readonly stale = new Set<Statement>()
  private readonly slots = new Map<Variable, Slot[]>()
  private readonly assignments = new Map<Variable, Assignment[]>()

  constructor(
    private readonly settings: Settings,
    private readonly identifiers: Identifiers,
    statements: readonly Statement[],
  ) {
    for (const statement of statements) {
      if (statement.kind !== 'assign' && statement.kind !== 'atomic') continue
      const known = this.assignments.get(targetOf(statement)) ?? []
      this.assignments.set(targetOf(statement), known)
      known.push(statement)
    }
  }

  all(): Slot[] {
    return [...this.slots.values()].flat()
  }

  find(variable: Variable, kind: Slot['kind']): Slot | undefined {
    return this.slots.get(variable)?.find((slot) => slot.kind === kind)
  }

  /** The slot for a read. An argument that is only used as a float is passed as one, whether or not it is whole. */
  forRead(variable: Variable, { type }: Term, need: Need): Slot {
    if (need === 'sign') return this.demand(variable, 'sign')
    const isFloatArgument = (need === 'float' || need === 'double') && typeof variable.input?.from === 'number'
    if (isFloatArgument || type.kind === 'real')
      return this.demand(variable, 'real', need === 'float' || fitsFloat(type))
    return this.demand(variable, type.kind, need === 'bits' && !variable.input)
  }

  /** The type of a slot that has all of its values, and the smaller one, if any, for a part of them. */
  private typesFor(variable: Variable, kind: Slot['kind']): [full: ElementType, partial?: ElementType] {
    if (kind === 'sign' || kind === 'next sign') return [INT]
    if (kind === 'real') return this.settings.real === FLOAT ? [FLOAT] : [this.settings.real, FLOAT]
    const assigned = (this.assignments.get(variable) ?? []).map(typeOf).filter((type) => type.kind === kind)
    const full = representationOf(variable.input?.type ?? assigned.reduce((a, b) => join(a, b) as Type), this.settings)
    if (kind === 'bigint') return full === BIG ? [full, ULONG] : [full]
    return full.bytes > 4 || full.kind === 'float' ? [full, UINT] : [full]
  }

  demand(variable: Variable, kind: Slot['kind'], isPartEnough = false): Slot {
    const known = this.find(variable, kind)
    if (known && (isPartEnough || !known.isPartial)) return known
    const [full, partial] = this.typesFor(variable, kind)
    const type = (isPartEnough && partial) || full
    const slot = Object.assign(known ?? { variable, kind }, { type, isPartial: type !== full })
    if (!known) this.slots.set(variable, [...(this.slots.get(variable) ?? []), slot])
    for (const assignment of this.assignments.get(variable) ?? []) this.stale.add(assignment)
    return slot
  }

  nameOf(slot: Slot): string {
    slot.name ??= this.identifiers.fresh(slot.variable.name + (slot.kind.endsWith('sign') ? 'Sign' : ''))
    return slot.name
  }
}

/** The code of one statement. */
export interface Line {
  text: string
  /** The name that it does nothing but assign. */
  readonly assigns?: string
  readonly declarations: string[]
  /** For an `if` or a loop: the blocks inside it, each with the text that follows. */
  readonly blocks: [lines: Line[], closing: string][]
}

/** Declares each name in the innermost block that has all of its uses, at the first of them. */
export class Declarations {
  /** The statement that is being written, and those around it, from the outermost in. */
  readonly path: { block: Line[]; line: Line }[] = []
  private readonly homes = new Map<string, { declaration: string; path: Declarations['path'] }>()

  use(name: string, declaration: string): void {
    const home = this.homes.get(name)
    if (!home) this.homes.set(name, { declaration, path: [...this.path] })
    else while (home.path.at(-1)?.block !== this.path[home.path.length - 1]?.block) home.path.pop()
  }

  /** The text of a block, with all declarations put in. */
  finish(block: readonly Line[]): string {
    for (const [name, { declaration, path }] of this.homes) {
      const { line } = path.at(-1) as { line: Line }
      if (line.assigns === name) line.text = declaration + line.text.slice(name.length)
      else line.declarations.push(`${declaration};`)
    }
    const write = (lines: readonly Line[], indent: string): string[] =>
      lines.flatMap(({ declarations, text, blocks }) => [
        ...[...declarations, text].map((own) => indent + own),
        ...blocks.flatMap(([inner, closing]) => [...write(inner, `${indent}  `), indent + closing]),
      ])
    return write(block, '  ').join('\n')
  }
}
