// The statements that are being written, and what each variable holds at their end.

import { OF_WHOLES } from './ranges'
import { COMPARISONS, constant, isLasting, knownValue, someValueOf } from './terms'
import {
  allStatements,
  baseTypeOf,
  type Holding,
  hasPart,
  isType,
  type Label,
  type Mixed,
  type State,
  type Statement,
  type Term,
  type Variable,
} from './tree'
import { type Big, between, isSafe, join, type Type, type Whole, widen } from './types'

/** A state that is missing belongs to a place that cannot be reached. */
type Reached = State | undefined

export const NEGATED: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' }
export const MIRRORED: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' }

export const isMixed = (holding: Holding | undefined): holding is Mixed =>
  typeof holding === 'object' && holding.kind === 'mixed'

/** The holding that has both. Where `a` has all of `b`, it is `a` itself, unless `merge` makes a new type. */
export function merged(a: Holding, b: Holding, merge: (a: Type, b: Type) => Type | undefined = join): Holding {
  if (a === b) return a
  if (a === 'unknown' || b === 'unknown') return 'unknown'
  if (isType(a) && isType(b)) return merge(a, b) ?? 'unknown'
  if (isMixed(a) && isMixed(b)) {
    const options = new Map([...a.options, ...b.options])
    return options.size === a.options.size ? a : { kind: 'mixed', options }
  }
  // A missing field is a literal of its own, which only equals itself.
  if (a.kind === 'literal' && b.kind === 'literal') return a.value === b.value && a.value !== undefined ? a : 'unknown'
  return a.kind === 'builtin' && b.kind === 'builtin' && a.name === b.name ? a : 'unknown'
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

/** The state in which the tag of a variable is, or is not, `id`. */
function assumingTag(state: State, variable: Variable, id: unknown, isEqual: boolean): Reached {
  const holding = state.get(variable)
  if (!isMixed(holding)) return state
  const options = new Map([...holding.options].filter(([own]) => (own === id) === isEqual))
  return options.size === 0 ? undefined : new Map(state).set(variable, { kind: 'mixed', options })
}

/** The state in which `term operator other` holds. With `excludesNaN`, the comparison is one that NaN fails. */
function assuming(state: Reached, term: Term, operator: string, other: Type, excludesNaN: boolean): Reached {
  const { variable } = term
  if (!variable) return assumingOfParts(state, term, operator, other)
  if (state && variable === variable.partOf?.parts?.tag)
    return assumingTag(state, variable.partOf, other.constant, operator === '==')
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

/** One of the ways to a place. What has to be done on it goes into its block, before `jump` or else at the end. */
export interface Way {
  readonly block: Statement[]
  state: State
  readonly jump?: Statement
}

export function addToWay({ block, jump }: Way, statements: readonly Statement[]): void {
  block.splice(jump ? block.lastIndexOf(jump) : block.length, 0, ...statements)
}

/**
 * Lets a work-item that has failed a check join the others. The code behind has left out checks because of the types in
 * `after`, so those are widened to include the way's own, and a variable with no number yet gets one.
 */
function admit(way: Way, after: State): void {
  const statements: Statement[] = []
  for (const [variable, wanted] of after) {
    const own = way.state.get(variable) ?? baseTypeOf(variable)
    if (isMixed(wanted) && !isMixed(own))
      statements.push({ kind: 'assign', variable: variable.parts?.tag as Variable, value: constant(0) })
    if (!isType(wanted) || variable.isMarker) continue
    const both = isType(own) && (own.kind === wanted.kind || wanted.kind === 'real') ? join(own, wanted) : undefined
    const value = both ? undefined : someValueOf(wanted)
    if (value) statements.push({ kind: 'assign', variable, value })
    after.set(variable, both ?? (join((value as Term).type, wanted) as Type))
  }
  addToWay(way, statements)
}

export class Flow implements Piece {
  block: Statement[] = []
  state: Reached = new Map()
  /** The serial number of the latest object, array or function that has been made. */
  serial = 0
  /** The jumps whose labels have not been placed yet. An escape is taken only after a failed check. */
  readonly jumps: (Way & { readonly label: Label; readonly isEscape?: boolean })[] = []

  /**
   * `align` prepares ways for `joinStates`; what is newer than `since` may exist on only some of them. `attempt` runs one
   * side of a condition, and says whether that got to its end.
   */
  constructor(
    private readonly align: (ways: Way[], since: number) => void,
    private readonly attempt: (work: () => void) => boolean,
  ) {}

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
    if (isLasting(term)) variable.definition = term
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

  /** The same for one side of a condition. */
  side<R>(piece: Piece, work: () => R): R | undefined {
    const { block, state } = this
    let result: R | undefined
    const isWhole = this.attempt(() => {
      result = this.within(piece, work)
    })
    if (!isWhole) [this.block, this.state, piece.state] = [block, state, undefined]
    return result
  }

  /** The state in which ways meet. Each way's own state is replaced by one that fits it. */
  private joined(ways: Way[], since: number): Reached {
    if (ways.length > 1) this.align(ways, since)
    return ways.reduce<Reached>((all, { state }) => joinStates(all, state), undefined)
  }

  /** Ends an `if` whose two pieces have been written. `since` is the serial number from before those. */
  meet(test: Term, yes: Piece, no: Piece, since: number): void {
    this.state = this.joined([yes, no].filter(({ state }) => state) as Way[], since)
    if (yes.block.length + no.block.length > 0) this.emit({ kind: 'if', test, yes: yes.block, no: no.block })
  }

  branch(test: Term, yes: () => unknown, no: () => unknown = () => {}): void {
    const [ifTrue, ifFalse] = split(test, this.state)
    if (ifTrue && ifFalse) {
      const [first, second, since] = [this.begin(ifTrue), this.begin(ifFalse), this.serial]
      this.side(first, yes)
      this.side(second, no)
      this.meet(test, first, second, since)
    } else if (ifTrue) yes()
    else no()
  }

  label(name: string): Label {
    return { name, since: this.serial }
  }

  jump(label: Label, isEscape = false): void {
    const jump: Statement = { kind: 'jump', label }
    this.emit(jump)
    this.jumps.push({ label, jump, isEscape, block: this.block, state: this.state as State })
    label.isJumpedTo = true
    this.state = undefined
  }

  isAwaited(label: Label): boolean {
    return this.jumps.some((it) => it.label === label)
  }

  /** The state at a label, which `piece` runs into. */
  arrive(label: Label, piece: Piece): Reached {
    const own = this.jumps.filter((it) => it.label === label)
    for (const jump of own) this.jumps.splice(this.jumps.lastIndexOf(jump), 1)
    const ways = [...own.filter(({ isEscape }) => !isEscape), ...(piece.state ? [piece as Way] : [])]
    const escapes = own.filter(({ isEscape }) => isEscape)
    const state = this.joined(ways, label.since) ?? escapes.shift()?.state
    if (!state || escapes.length === 0) return state
    const widened = new Map(state)
    for (const way of escapes) admit(way, widened)
    return widened
  }

  place(label: Label): void {
    const isAwaited = this.isAwaited(label)
    this.state = this.arrive(label, { block: this.block, state: this.state })
    if (isAwaited) this.emit({ kind: 'label', label })
  }
}
