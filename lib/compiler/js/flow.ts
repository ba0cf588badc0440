// The statements that are being written, and what each variable holds at their end.

import { OF_WHOLES } from './ranges'
import { COMPARISONS, constant, knownValue } from './terms'
import {
  allStatements,
  baseTypeOf,
  type Holding,
  hasPart,
  isType,
  type Label,
  type State,
  type Statement,
  type Term,
  type Variable,
} from './tree'
import { type Big, between, isSafe, join, type Type, type Whole, widen } from './types'

/** A state that is missing belongs to a place that cannot be reached. */
type Reached = State | undefined

const NEGATED: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' }
const MIRRORED: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' }

function merged(a: Holding, b: Holding, merge: (a: Type, b: Type) => Type | undefined): Holding {
  if (a === b) return a
  if (isType(a) && isType(b)) return merge(a, b) ?? 'unknown'
  const isSameLiteral =
    a !== 'unknown' && b !== 'unknown' && a.kind === 'literal' && b.kind === 'literal' && a.value === b.value
  return isSameLiteral ? a : 'unknown'
}

/** A variable that one state lacks was declared on the other way, and so is out of scope where they meet. */
export function joinStates(a: Reached, b: Reached): Reached {
  if (!a || !b) return a ?? b
  const both: State = new Map()
  for (const [variable, holding] of a) {
    const other = b.get(variable)
    if (other) both.set(variable, merged(holding, other, join))
  }
  return both
}

/** Widens the state at the start of a loop by the state after one turn, and gives the variables that changed. */
export function widenState(start: State, end: Reached): Variable[] {
  const changed: Variable[] = []
  for (const [variable, holding] of end ? start : []) {
    const wider = merged(holding, end?.get(variable) ?? 'unknown', widen)
    if (wider === holding) continue
    start.set(variable, wider)
    changed.push(variable)
  }
  return changed
}

/** The part of `type` for which `operator other` can hold. Beyond 2^53, `limit - 1` is `limit`, which only leaves the range wider. */
function narrowed<T extends Whole | Big>(type: T, operator: string, other: T): T {
  const one = (type.kind === 'bigint' ? 1n : 1) as number
  let [least, most] = [type.least as number, type.most as number]
  const [low, high] = [other.least as number, other.most as number]
  const isOnly = operator === '!=' && low === high
  const top = operator === '<' ? high - one : operator === '<=' || operator === '==' ? high : most
  const bottom = operator === '>' ? low + one : operator === '>=' || operator === '==' ? low : least
  if (top < most) most = top
  if (bottom > least) least = bottom
  if (isOnly && least === low) least += one
  if (isOnly && most === low) most -= one
  return isOnly && low === 0 ? { ...type, least, most, isNonZero: true } : { ...type, least, most }
}

/** What `i + k < n` says about `i` and `k`, and `d * d <= n` about `d`. The counter of such a loop then stays small. */
function assumingOfParts(state: Reached, { op, type, args }: Term, operator: string, other: Type): Reached {
  const [a, b] = args as [Term, Term]
  if (type.kind !== 'whole' || type.mayBeNaN || !isSafe(other) || !/^[<>]/.test(operator)) return state
  const limit = other as Whole
  if (op === '*' && a.variable && a.variable === b.variable && operator.startsWith('<')) {
    const root = Math.ceil(Math.sqrt(Math.max(limit.most, 0)))
    return assuming(state, a, '==', between(-root, root), true)
  }
  if ((op !== '+' && op !== '-') || ![type, a.type, b.type].every(isSafe)) return state
  const without = (part: Term, sign: string): Whole => OF_WHOLES[sign]?.(limit, part.type as Whole) as Whole
  const about = (known: Reached, part: Term, bound: Whole): Reached =>
    isSafe(bound) ? assuming(known, part, operator, bound, true) : known
  const ofFirst = about(state, a, without(b, op === '+' ? '-' : '+'))
  return op === '+' ? about(ofFirst, b, without(a, '-')) : ofFirst
}

/** The state in which `term operator other` holds. With `excludesNaN`, the comparison is one that NaN fails. */
function assuming(state: Reached, term: Term, operator: string, other: Type, excludesNaN: boolean): Reached {
  const { variable } = term
  if (!variable) return assumingOfParts(state, term, operator, other)
  const type = state?.get(variable) ?? baseTypeOf(variable)
  if (!state || !isType(type) || type.kind === 'real' || type.kind !== other.kind) return state
  // The type of the constant NaN has the range [0, 0], which must not be taken for its value.
  if (Number.isNaN(type.constant)) return excludesNaN ? undefined : state
  if (!excludesNaN && other.kind === 'whole' && other.mayBeNaN) return state
  const range = narrowed(type, operator, other)
  const mayBeNaN = type.kind === 'whole' && type.mayBeNaN && !excludesNaN
  if (range.least > range.most) return mayBeNaN ? state : undefined
  return new Map(state).set(variable, range.kind === 'whole' ? { ...range, mayBeNaN } : range)
}

/** The states in which a boolean term is true and false. They may be `state` itself, and so must not be changed. */
export function split(test: Term, state: Reached): [yes: Reached, no: Reached] {
  const [value, [a, b, c]] = [knownValue(test), test.args as [Term, Term, Term]]
  if (value !== undefined) return value ? [state, undefined] : [undefined, state]
  if (test.outcomes) return [...test.outcomes]
  if (test.op === '!') return split(a, state).reverse() as [Reached, Reached]
  if (test.op === 'select') {
    const [first, second] = split(a, state).map((own, side) => split(side === 0 ? b : c, own))
    return [0, 1].map((side) => joinStates(first?.[side], second?.[side])) as [Reached, Reached]
  }
  if (test.op === 'truth') {
    const zero = constant(a.type.kind === 'bigint' ? 0n : 0).type
    return [assuming(state, a, '!=', zero, true), assuming(state, a, '==', zero, false)]
  }
  if (!COMPARISONS.includes(test.op)) return [state, state]
  const holding = (operator: string, excludesNaN: boolean): Reached =>
    assuming(assuming(state, a, operator, b.type, excludesNaN), b, MIRRORED[operator] as string, a.type, excludesNaN)
  return [holding(test.op, test.op !== '!='), holding(NEGATED[test.op] as string, test.op === '!=')]
}

export const readOf = (variable: Variable, type: Type): Term => ({
  kind: 'term',
  op: 'read',
  type,
  args: [],
  depth: 1,
  variable,
})
export const temporary = (name: string): Variable => ({ kind: 'variable', name })

/** Whether running these statements could change the value of a term. */
function mayChange(term: Term, block: readonly Statement[]): boolean {
  if (knownValue(term) !== undefined) return false
  const statements = allStatements(block)
  const assigned = new Set(statements.map((it) => it.kind === 'assign' && it.variable))
  const writesMemory = statements.some(({ kind }) => ['store', 'atomic', 'create', 'barrier'].includes(kind))
  return hasPart(term, ({ op, variable }) => (op === 'load' && writesMemory) || assigned.has(variable as Variable))
}

/** Whether a term is made of nothing but arguments and ids. */
export const isSteady = (term: Term): boolean =>
  !hasPart(
    term,
    ({ op, variable }) => op === 'load' || (variable !== undefined && !variable.input && !variable.isSteady),
  )

/** Compilers limit how deep an expression may be, and so does the stack of whatever walks one. */
const MAX_DEPTH = 24

/** Statements apart from the others, and the state after them. */
export interface Piece {
  readonly block: Statement[]
  state: Reached
}

export class Flow implements Piece {
  block: Statement[] = []
  state: Reached = new Map()

  emit(statement: Statement): void {
    this.block.push(statement)
  }

  assign(variable: Variable, value: Term): void {
    this.emit({ kind: 'assign', variable, value })
    this.state?.set(variable, value.type)
  }

  /** A term that can be used several times, and after other statements, without being computed again. */
  keep(term: Term, name = 'value'): Term {
    if (knownValue(term) !== undefined || (term.variable && !term.variable.isReassigned)) return term
    const variable: Variable = { ...temporary(name), type: term.type, isSteady: isSteady(term) }
    this.emit({ kind: 'assign', variable, value: term })
    return readOf(variable, term.type)
  }

  /** The same value, in a term to which more operations can be added. */
  shallow(term: Term): Term {
    return term.depth > MAX_DEPTH ? this.keep(term, 'part') : term
  }

  /** The value that `term` had when the block had `length` statements. */
  asOf(length: number, term: Term): Term {
    if (length === this.block.length || !mayChange(term, this.block.slice(length))) return term
    const variable = temporary('earlier')
    this.block.splice(length, 0, { kind: 'assign', variable, value: term })
    return readOf(variable, term.type)
  }

  /** A new piece that begins in `state`. */
  begin(state: Reached): Piece {
    return { block: [], state: state && new Map(state) }
  }

  /** Has `work` add to a piece, unless its end cannot be reached. */
  within<R>(piece: Piece, work: () => R): R | undefined {
    if (!piece.state) return undefined
    const { block, state } = this
    ;[this.block, this.state] = [piece.block, piece.state]
    const result = work()
    piece.state = this.state
    ;[this.block, this.state] = [block, state]
    return result
  }

  /** Ends an `if` whose two pieces have been written. */
  meet(test: Term, yes: Piece, no: Piece): void {
    if (yes.block.length + no.block.length > 0) this.emit({ kind: 'if', test, yes: yes.block, no: no.block })
    this.state = joinStates(yes.state, no.state)
  }

  branch(test: Term, yes: () => unknown, no: () => unknown = () => {}): void {
    const [ifTrue, ifFalse] = split(test, this.state)
    if (ifTrue && ifFalse) {
      const [first, second] = [this.begin(ifTrue), this.begin(ifFalse)]
      this.within(first, yes)
      this.within(second, no)
      this.meet(test, first, second)
    } else if (ifTrue) yes()
    else no()
  }

  jump(label: Label): void {
    this.emit({ kind: 'jump', label })
    label.state = joinStates(label.state, this.state)
    this.state = undefined
  }

  place(label: Label): void {
    if (label.state) this.emit({ kind: 'label', label })
    this.state = joinStates(this.state, label.state)
  }
}
