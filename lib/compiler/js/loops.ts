// What holds in all turns of a loop. How often it turns at most says how far a sum can grow, so that a sum
// of 32-bit elements then fits in a `long`.

import { UNDEFINED } from './choices'
import { merged, type Piece, type Way, widenState } from './flow'
import { isList } from './objects/aggregates'
import { align, type Meeting } from './objects/alignment'
import { knownValue, make } from './terms'
import type { Aggregate, Branch, Drift, Holding, Loop, Memory, State, Statement, Term, Variable } from './tree'
import { allStatements, hasPart, isType } from './tree'
import {
  between,
  constantOf,
  isSafe,
  isSameWhole,
  isWithin,
  join,
  joinWholes,
  LARGEST_LONG,
  sizeOf,
  type Type,
  type Whole,
} from './types'
import type { Walker } from './walker'

const NO_DRIFT: Drift = [0, 0]
const ANY_DRIFT: Drift = [-Infinity, Infinity]
/** Rounding a sum below 2^63 moves it by no more than this, and by no more than the summand itself. */
const ROUNDING = 512

const added = (a: Drift, b: Drift): Drift => [a[0] + b[0], a[1] + b[1]]

function stepOf(type: Type, isSubtracted: boolean): Drift {
  if (!isWithin(type, -Infinity, Infinity)) return ANY_DRIFT
  const reach = (size: number): number => (size > 0 ? size + Math.min(size, ROUNDING) : 0)
  const down = reach(-type.least)
  const up = reach(type.most)
  return isSubtracted ? [-up, down] : [-down, up]
}

/** How far `value` is from `variable`, if it is that variable with whole numbers added. */
function offsetOf(value: Term, variable: Variable): Drift | undefined {
  if (value.variable === variable) return NO_DRIFT
  if (value.op !== '+' && value.op !== '-') return undefined
  const [a, b] = value.args as [Term, Term]
  const left = offsetOf(a, variable)
  if (left) return added(left, stepOf(b.type, value.op === '-'))
  const right = value.op === '+' ? offsetOf(b, variable) : undefined
  return right && added(right, stepOf(a.type, false))
}

function addDrifts(block: readonly Statement[], drifts: Map<Variable, Drift>): void {
  const add = (variable: Variable, drift: Drift): void => {
    if (variable.isReassigned) drifts.set(variable, added(drifts.get(variable) ?? NO_DRIFT, drift))
  }
  for (const statement of block) {
    if (statement.kind === 'assign') add(statement.variable, offsetOf(statement.value, statement.variable) ?? ANY_DRIFT)
    if (statement.kind === 'if') for (const branch of [statement.yes, statement.no]) addDrifts(branch, drifts)
    if (statement.kind === 'loop') for (const [variable, drift] of statement.drifts) add(variable, drift)
  }
}

type Parts = Pick<Loop, 'head' | 'test' | 'body' | 'update' | 'next'>

/** The conditions that are true whenever a loop's test is: itself, and the parts of `a && b`. `head` computes the test. */
function conditionsOf(test: Term, head: readonly Statement[]): Term[] {
  const [a, b, c] = test.args as [Term, Term, Term]
  if (test.op === 'select' && knownValue(c) === false) return [...conditionsOf(a, head), ...conditionsOf(b, head)]
  // An `&&` whose right side takes statements is an `if`, whose other way gives false.
  const givesFalse = (it: Statement): boolean =>
    it.kind === 'assign' && it.variable === test.variable && knownValue(it.value) === false
  const at = test.variable?.isNamed ? -1 : head.findIndex((it) => it.kind === 'if' && it.no.some(givesFalse))
  // A function may have returned true before it gets there.
  if (at < 0 || allStatements(head.slice(0, at)).some(({ kind }) => kind === 'jump')) return [test]
  const assigned = new Set(allStatements(head.slice(at)).map((it) => it.kind === 'assign' && it.variable))
  const lasts = (condition: Term): boolean => !hasPart(condition, ({ variable }) => assigned.has(variable as Variable))
  return conditionsOf((head[at] as Branch).test, head.slice(0, at)).filter(lasts)
}

/** Whole numbers up to this size can be added and subtracted with no rounding. */
const EXACT = 2 ** 51

/** Writes a comparison such as `i + width <= n` as `i <= n - width`, which names the counter. */
function withoutMargin(test: Term): Term {
  const [left, limit] = test.args as [Term, Term]
  if (!/^[<>]/.test(test.op) || (left.op !== '+' && left.op !== '-')) return test
  const [counter, margin] = left.args as [Term, Term]
  if (!counter.variable || !isWithin(margin.type, -EXACT, EXACT) || !isWithin(limit.type, -EXACT, EXACT)) return test
  const [{ least, most }, by] = [limit.type, margin.type]
  const moved =
    left.op === '+'
      ? make('-', between(least - by.most, most - by.least), limit, margin)
      : make('+', between(least + by.least, most + by.most), limit, margin)
  return { ...test, args: [counter, moved] }
}

/** The counter of a loop such as `for (let i = 0; i < n; i++)`: every turn moves it towards the limit, and none back. */
function counterOf({ test, body, update, next }: Parts, perTurn: ReadonlyMap<Variable, Drift>): Variable | undefined {
  const counter = /^[<>]/.test(test.op) ? test.args[0]?.variable : undefined
  const isRising = test.op.startsWith('<')
  if (!counter || perTurn.get(counter)?.[isRising ? 0 : 1] !== 0) return undefined
  const isStep = (statement: Statement): boolean => {
    if (statement.kind !== 'assign' || statement.variable !== counter) return false
    const { op, args } = statement.value
    return (
      op === (isRising ? '+' : '-') && args[0]?.variable === counter && isWithin((args[1] as Term).type, 1, Infinity)
    )
  }
  // A jump to a later label could skip the step, and so could a `continue` if the step is in the body.
  const alwaysSteps = (block: readonly Statement[]): boolean =>
    block.findLastIndex(isStep) > block.findLastIndex(({ kind }) => kind === 'label')
  return alwaysSteps(update) || (!next.isJumpedTo && alwaysSteps(body)) ? counter : undefined
}

function turnsOf(test: Term, first: Holding | undefined): number {
  const limit = (test.args[1] as Term).type
  if (!isType(first) || !isWithin(first, -(2 ** 52), 2 ** 52) || !isWithin(limit, -(2 ** 52), 2 ** 52)) return Infinity
  // The last test runs the head once more, and `<=` allows one more turn.
  return Math.max(test.op.startsWith('<') ? limit.most - first.least : first.most - limit.least, 0) + 2
}

/** Whether the first turn ends the loop. A counter that has only one value in the body gets a constant there, and no step. */
function turnsOnce({ head, test, body, update, next }: Parts): boolean {
  if (body.at(-1)?.kind === 'jump' && !next.isJumpedTo) return true
  const [counter, limit] = test.args as [Term, Term]
  if (!/^[<>]/.test(test.op)) return false
  const isStep = (it: Statement): boolean => it.kind === 'assign' && it.variable === counter.variable
  if (allStatements(head).some(isStep)) return false
  const last = allStatements(update).findLast((it) => isStep(it) || it.kind === 'label')
  if (last?.kind !== 'assign' || !update.includes(last)) return false
  const [value, margin] = [last.value.type, Number(test.op.endsWith('='))]
  if (!isSafe(value) || !isSafe(limit.type)) return false
  const { least, most } = limit.type as Whole
  return test.op.startsWith('<') ? isWithin(value, most + margin, Infinity) : isWithin(value, -Infinity, least - margin)
}

/** What follows from a loop's statements, given the state in which it is entered. */
export function measure(parts: Parts, entry: State): Pick<Loop, 'comparisons' | 'turns' | 'drifts' | 'hasFixedEnd'> {
  const perTurn = new Map<Variable, Drift>()
  for (const block of [parts.head, parts.body, parts.update]) addDrifts(block, perTurn)
  const countOf = (test: Term): number =>
    counterOf({ ...parts, test }, perTurn) ? turnsOf(test, entry.get(test.args[0]?.variable as Variable)) : Infinity
  const conditions = conditionsOf(parts.test, parts.head).map(withoutMargin)
  const comparisons = conditions.filter((test) => countOf(test) < Infinity)
  const isSingle = [parts.test, ...conditions].some((test) => turnsOnce({ ...parts, test }))
  const turns = Math.min(...comparisons.map(countOf), isSingle ? 2 : Infinity)
  const inAll = (step: number): number => (step === 0 ? 0 : step * turns)
  const drifts = new Map<Variable, Drift>()
  for (const [variable, [down, up]] of perTurn) if (entry.has(variable)) drifts.set(variable, [inAll(down), inAll(up)])
  const mayMove = ({ op, variable }: Term): boolean => op === 'load' || perTurn.has(variable as Variable)
  const hasFixedEnd =
    counterOf(parts, perTurn) !== undefined && parts.head.length === 0 && !hasPart(parts.test.args[1] as Term, mayMove)
  return { comparisons, turns, drifts, hasFixedEnd }
}

/** The type of a sum that begins as `first` and moves by `drift` in all, if a `long` holds that. */
function drifted(first: Holding | undefined, drift: Drift | undefined): Whole | undefined {
  if (!drift || !isType(first) || first.kind !== 'whole' || first.isBoolean) return undefined
  const { least, most, mayBeNaN, mayBeMinusZero } = first
  const type = { ...between(least + drift[0], most + drift[1]), mayBeNaN, mayBeMinusZero }
  return isWithin(type, -LARGEST_LONG, LARGEST_LONG) ? type : undefined
}

/** If a sum outgrows this many bounds in a row, its summands depend on the sum itself, and it has no bound. */
const MOST_BOUNDS = 3

/** The state at the start of a loop's turns, which grows until it holds for all of them. */
export class LoopStart {
  state: State
  /** The state in which the loop is entered, and the statements that lead to it from the one before the loop. */
  entry: State
  entering: readonly Statement[] = []
  private readonly meeting: Required<Meeting>
  private hasTurned = false
  /** The sums whose types follow from the number of turns, with how often each has been bounded. */
  private readonly bounded = new Map<Variable, number>()

  /** `place` is the same for each visit of the loop, and a visit begins with what the last one settled on. */
  constructor(
    private readonly walker: Walker,
    private readonly place: string,
    private readonly before: State,
  ) {
    this.entry = before
    this.state = new Map(before)
    this.meeting = { since: walker.flow.serial, site: walker.site, homes: new Map() }
    for (const [variable, holding] of before) {
      if (!variable.key) continue
      const earlier = walker.settled.get(this.keyOf(variable))
      if (!isType(holding) && earlier === 'unknown' && variable.isDeclared && holding === UNDEFINED)
        this.state.set(variable, earlier)
      if (!isType(holding) || earlier === 'unknown') continue
      const sum = drifted(holding, walker.drifts.get(this.keyOf(variable)))
      if (sum) this.bounded.set(variable, 0)
      if (sum ?? earlier) this.state.set(variable, sum ?? join(holding, earlier as Whole) ?? holding)
    }
  }

  private keyOf({ key }: Variable): string {
    return `${this.place} ${key}`
  }

  /** Whether a turn that ends in `end` has changed the length of a plain array. */
  hasResizedList(end: State | undefined): boolean {
    for (const [variable, holding] of end ? this.before : []) {
      const after = variable.isMarker && end?.get(variable)
      if (after && after !== holding && constantOf(after as Type) !== constantOf(holding as Type)) return true
    }
    return false
  }

  /** The longest of the lists that the turns pass on. */
  longestList(): Aggregate | undefined {
    const homes = this.homesByVariable().flat()
    return homes.filter(isList).sort((a, b) => b.fields.size - a.fields.size)[0]
  }

  /** How many lists with their own lengths one variable has held at the start of a turn, at most. */
  countListShapes(): number {
    return Math.max(0, ...this.homesByVariable().map((homes) => homes.filter(isList).length))
  }

  private homesByVariable(): (Aggregate | Memory)[][] {
    return [...this.meeting.homes.values()].map((byShape) => [...byShape.values()])
  }

  private countKinships(): number {
    const homes = this.homesByVariable().flat()
    return homes.reduce((sum, home) => sum + (home.kind === 'aggregate' ? this.walker.copies.countOf(home) : 0), 0)
  }

  /** Moves the objects that outlive a turn to their homes, and says whether the start has thereby changed. */
  align(end: Piece): boolean {
    if (!end.state) return false
    const [entering, imagined]: [Way, Way] = [
      { block: [], state: this.before },
      { block: [], state: this.state },
    ]
    const kinships = this.countKinships()
    align(this.walker, [entering, end as Way, imagined], this.meeting, [
      'once',
      this.hasTurned ? 'repeated' : 'once',
      'imagined',
    ])
    ;[this.entry, this.entering, this.hasTurned] = [entering.state, entering.block, true]
    let isReshaped = this.countKinships() !== kinships
    for (const [variable, holding] of imagined.state === this.state ? [] : imagined.state) {
      const old = this.state.get(variable)
      const isSame =
        old && (isType(old) ? isType(holding) : merged(old, holding) === old && merged(holding, old) === holding)
      if (isSame) continue
      this.state.set(variable, holding)
      isReshaped = true
    }
    return isReshaped
  }

  /** Takes in what one more turn has shown, and says whether that changed anything. */
  grow(end: State | undefined, drifts: Loop['drifts']): boolean {
    const { state, bounded, walker } = this
    const before = new Map(state)
    let hasGrown = false
    for (const variable of widenState(state, end)) {
      const [old, wider] = [before.get(variable), state.get(variable)]
      const count = bounded.get(variable)
      const needsBound = isType(wider) && wider.kind === 'whole' && (count !== undefined || sizeOf(wider) === Infinity)
      const sum = needsBound ? drifted(this.entry.get(variable), drifts.get(variable)) : undefined
      if (
        sum &&
        count !== undefined &&
        isSameWhole({ ...(old as Whole), isCounter: false }, joinWholes(old as Whole, sum))
      ) {
        state.set(variable, old as Whole)
        continue
      }
      hasGrown = true
      if (sum && (count ?? 0) < MOST_BOUNDS) {
        state.set(variable, sum)
        bounded.set(variable, (count ?? 0) + 1)
        walker.drifts.set(this.keyOf(variable), drifts.get(variable) as Drift)
      } else if (variable.key && (isType(wider) || wider === 'unknown')) {
        walker.drifts.delete(this.keyOf(variable))
        walker.settled.set(this.keyOf(variable), wider)
      }
    }
    return hasGrown
  }
}
