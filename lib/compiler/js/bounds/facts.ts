// Follows a function's statements, and works out a bound for any whole number at any place in them.
//
// Numbers that are computed in the same way from the same values are one `Known`, so that a condition on `t.x + 1` also
// says something about a later `t.x + 1`.

import { MIRRORED, NEGATED } from '../flow'
import { COMPARISONS, HAS_FAILED, knownValue } from '../terms'
import { allStatements, type Label, type Loop, type Memory, type Statement, type Term, type Variable } from '../tree'
import { isSafe, isWithin, type Type } from '../types'
import { ANY, type Bound, Bounds, type Interval, type Launch, OPERATIONS } from './intervals'

export interface Known {
  readonly id: number
  readonly op: string
  readonly args: readonly Known[]
  readonly depth: number
  /** For one that is not computed from others. */
  readonly bound?: () => Bound
  /** For a constant. */
  readonly value?: number
  /** For one that is this or that by the way that was taken: each way's own, with what holds there. */
  readonly ways?: readonly [Known, Facts][]
}

export interface Facts {
  readonly values: Map<Variable, Known>
  /** What the conditions that lead here say: tighter bounds, and which numbers are below which others. */
  readonly limits: Map<Known, Bound>
  readonly less: Set<string>
}

/** An index is never this involved, and a hash is not worth following. */
const MAX_DEPTH = 40
/** Each loop with a trial turn doubles the time for those within it. */
const MAX_TRIALS = 2

const copyOf = ({ values, limits, less }: Facts): Facts => ({
  values: new Map(values),
  limits: new Map(limits),
  less: new Set(less),
})
const isNumber = (type: Type): boolean => isWithin(type, -Infinity, Infinity)
export const intervalOf = (type: Type): Interval =>
  isWithin(type, -Infinity, Infinity) ? [type.least, type.most] : ANY

/** Whether it is the check that a `throw` becomes. */
const alwaysFails = (statement: Statement | undefined): boolean =>
  statement?.kind === 'check' && knownValue(statement.index) === 1 && knownValue(statement.length) === 1

function readerOf({ from, id, type }: NonNullable<Variable['input']>): Bound['read'] {
  if (typeof from === 'number') return ({ values }) => [values[from] as number, values[from] as number]
  const { kind, axis = 0 } = id ?? {}
  const sizesOf = ({ range }: Launch): [number, number] => [range.offset[axis] as number, range.global[axis] as number]
  if (kind === 'size') return (launch) => [sizesOf(launch)[1], sizesOf(launch)[1]]
  if (kind === 'global') return (launch) => [sizesOf(launch)[0], sizesOf(launch)[0] + sizesOf(launch)[1] - 1]
  if (kind === 'group') return (launch) => [0, sizesOf(launch)[1] / (launch.range.local?.[axis] ?? 1) - 1]
  return () => intervalOf(type)
}

/** A loop that is being followed, with what holds before it and, once its head has been passed, at its test. */
export interface Enclosing {
  readonly loop: Loop
  readonly before: Facts
  tested?: Facts
}

export class Follower {
  readonly bounds = new Bounds()
  /** The loops around the statement that is being visited. */
  readonly enclosing: Enclosing[] = []
  /** Bounds that are known to hold for a variable everywhere. */
  readonly caps = new Map<Variable, Bound>()
  /** The same for all elements of some memory. */
  readonly elementCaps = new Map<Memory, Bound>()
  private readonly known = new Map<string | Variable, Known>()
  private atLabels = new Map<Label, Facts>()
  /** The sums, differences and products that are never rounded. */
  readonly exact = new Set<Known>()
  private count = 0
  /** How many trial turns of loops are being followed, one within the other. */
  private trials = 0

  /** `visit` sees each statement that can be reached, with what holds before it. */
  constructor(private readonly visit: (statement: Statement, facts: Facts) => void) {}

  follow(body: readonly Statement[]): void {
    this.atLabels = new Map()
    this.block(body, { values: new Map(), limits: new Map(), less: new Set() })
  }

  boundOf(known: Known, facts: Facts, seen = new Map<Known, Bound>()): Bound {
    const earlier = facts.limits.get(known) ?? seen.get(known)
    if (earlier) return earlier
    const [a, b, c] = known.args as [Known, Known, Known]
    const of = (part: Known): Bound => this.boundOf(part, facts, seen)
    const bound =
      known.bound?.() ??
      (known.op === 'select' ? this.bounds.of('either', of(b), of(c)) : this.bounds.of(known.op, of(a), of(b ?? a)))
    seen.set(known, bound)
    return bound
  }

  private leaf(bound: () => Bound, depth = 0): Known {
    let made: Bound | undefined
    const once = (): Bound => {
      made ??= bound()
      return made
    }
    return {
      id: this.count++,
      op: 'leaf',
      args: [],
      depth,
      bound: depth > MAX_DEPTH ? () => this.bounds.fixed(ANY) : once,
    }
  }

  private unknown(): Known {
    return this.leaf(() => this.bounds.fixed(ANY))
  }

  private shared(key: string | Variable, make: () => Known): Known {
    if (!this.known.has(key)) this.known.set(key, make())
    return this.known.get(key) as Known
  }

  private constant(value: number): Known {
    return this.shared(String(value), () => ({ ...this.leaf(() => this.bounds.fixed([value, value])), value }))
  }

  private made(op: string, ...args: Known[]): Known {
    const depth = 1 + Math.max(...args.map((it) => it.depth))
    if (depth > MAX_DEPTH) return this.unknown()
    // A condition that is used as a number is 0 or 1.
    const bound = op.startsWith('is ') ? () => this.bounds.fixed([0, 1]) : undefined
    return this.shared(`${op} ${args.map(({ id }) => id)}`, () => ({ id: this.count++, op, args, depth, bound }))
  }

  private ofBits(op: string, a: Known, b: Known, count: unknown): Known {
    const [bits, scale] = [
      this.made('int32', a),
      typeof count === 'number' ? this.constant(2 ** (count & 31)) : undefined,
    ]
    if (op === '&') return this.made('&', bits, this.made('int32', b))
    if (op === '|' && count === 0) return bits
    if (op === '<<') {
      const factor =
        scale ?? this.made('**', this.constant(2), this.made('&', this.made('int32', b), this.constant(31)))
      return this.made('int32', this.made('*', bits, factor))
    }
    if (scale && op.startsWith('>>'))
      return this.made('floor quotient', op === '>>' ? bits : this.made('uint32', a), scale)
    return this.unknown()
  }

  knownOf(term: Term, facts: Facts): Known {
    const { op, type, variable, args } = term
    const [value, input] = [knownValue(term), variable?.input]
    if (type.kind !== 'whole') return this.unknown()
    if (value !== undefined) return Number.isFinite(Number(value)) ? this.constant(Number(value)) : this.unknown()
    if (variable && input)
      return this.shared(variable, () =>
        this.leaf(() => this.bounds.input(String(input.from), readerOf(input), intervalOf(input.type))),
      )
    if (variable) return facts.values.get(variable) ?? this.unknown()
    const cap = term.access && this.elementCaps.get(term.access.memory)
    if (cap) return this.leaf(() => cap)
    if (op === 'load' || args.length === 0) return this.unknown()
    const [a, b, c] = args.map((arg) => this.knownOf(arg, facts)) as [Known, Known, Known]
    if (op === 'same') return a
    if (op === '!') return this.made('is false', a)
    if (op === 'select') return this.made(op, a, b, c)
    // NaN fails a comparison and its opposite, and bit operations turn it into 0, so no interval says enough of it.
    const areNumbers = args.every((arg) => isNumber(arg.type))
    if (op === 'truth') return areNumbers ? this.made('is !=', a, this.constant(0)) : this.unknown()
    if (COMPARISONS.includes(op)) return areNumbers ? this.made(`is ${op}`, a, b) : this.unknown()
    const own = (operand: Known, at: number): Known => (isNumber((args[at] as Term).type) ? operand : this.unknown())
    if (['&', '|', '<<', '>>', '>>>'].includes(op))
      return this.ofBits(op, own(a, 0), own(b, 1), knownValue(args[1] as Term))
    const known = op in OPERATIONS ? this.made(op, ...(b ? [a, b] : [a])) : this.unknown()
    if (['+', '-', '*'].includes(known.op) && [term, ...args].every((it) => isSafe(it.type))) this.exact.add(known)
    return known
  }

  /** Notes that a number compares so with one within `other`. What holds of `i + 8` also says something of `i`. */
  private limit(known: Known, operator: string, other: Bound, facts: Facts): void {
    const { bounds } = this
    const [own, [a, b]] = [this.boundOf(known, facts), known.args as [Known, Known]]
    if (known.op === 'leaf' && own.fixed && own.fixed[0] === own.fixed[1]) return
    facts.limits.set(known, bounds.of(operator, own, other))
    if (!this.exact.has(known) || known.op === '*' || operator === '!=') return
    const [first, second] = [this.boundOf(a, facts), this.boundOf(b, facts)]
    this.limit(a, operator, bounds.of(known.op === '+' ? '-' : '+', other, second), facts)
    if (known.op === '+') this.limit(b, operator, bounds.of('-', other, first), facts)
  }

  /** Adds to `facts` what follows from a condition's being true, or false. */
  private assume(test: Known, holds: boolean, facts: Facts): void {
    const [a, b, c] = test.args as [Known, Known, Known]
    if (test.op === 'is false') this.assume(a, !holds, facts)
    else if (test.ways) this.assumeWay(test.ways, holds, facts)
    else if (test.op === 'select') {
      const other = this.constant(holds ? 0 : 1)
      if (b !== other && c !== other) return
      this.assume(a, c === other, facts)
      this.assume(c === other ? b : c, holds, facts)
    } else if (test.op.startsWith('is ')) {
      const given = test.op.slice(3)
      const operator = holds ? given : (NEGATED[given] as string)
      const [left, right] = [this.boundOf(a, facts), this.boundOf(b, facts)]
      this.limit(a, operator, right, facts)
      this.limit(b, MIRRORED[operator] as string, left, facts)
      if (operator === '<' || operator === '>') facts.less.add(operator === '<' ? `${a.id} ${b.id}` : `${b.id} ${a.id}`)
    }
  }

  /** `i < n && x[i] > 0` takes statements, and can be true on only one of their ways. What holds there then holds here. */
  private assumeWay(ways: NonNullable<Known['ways']>, holds: boolean, facts: Facts): void {
    const [only, other] = ways.filter(([known]) => known !== this.constant(holds ? 0 : 1))
    if (!only || other) return
    const [known, { limits, less }] = only
    for (const [own, limit] of limits)
      facts.limits.set(own, this.bounds.of('==', facts.limits.get(own) ?? limit, limit))
    for (const pair of less) facts.less.add(pair)
    this.assume(known, holds, facts)
  }

  private assuming(test: Term, holds: boolean, facts: Facts): Facts | undefined {
    if (knownValue(test) === !holds) return undefined
    const own = copyOf(facts)
    this.assume(this.knownOf(test, facts), holds, own)
    return own
  }

  private joined(a: Facts | undefined, b: Facts | undefined): Facts | undefined {
    if (!a || !b) return a ?? b
    const both: Facts = {
      values: new Map(),
      limits: new Map(),
      less: new Set([...a.less].filter((it) => b.less.has(it))),
    }
    for (const [variable, first] of a.values) {
      const second = b.values.get(variable)
      if (first === second) both.values.set(variable, first)
      if (!second || first === second) continue
      const either = (): Bound => this.bounds.of('either', this.boundOf(first, a), this.boundOf(second, b))
      const ways: Known['ways'] = [
        [first, a],
        [second, b],
      ]
      const depth = 1 + Math.max(first.depth, second.depth)
      both.values.set(variable, { ...this.leaf(either, depth), ways })
    }
    for (const [known, limit] of a.limits) {
      const other = b.limits.get(known)
      if (other) both.limits.set(known, this.bounds.of('either', limit, other))
    }
    return both
  }

  private arrive(label: Label, facts: Facts | undefined): Facts | undefined {
    const both = this.joined(this.atLabels.get(label), facts)
    // The bounds of joined values are worked out later, from facts that must then be as they are now.
    return both && copyOf(both)
  }

  /** Follows one turn of a loop, and gives what holds behind its test and at its end. */
  private turn(loop: Loop, before: Facts, start: Facts): [tested?: Facts, end?: Facts] {
    const { head, test, body, update, next, escape: wayOut } = loop
    const own: Enclosing = { loop, before }
    this.enclosing.push(own)
    own.tested = this.block(head, copyOf(start))
    const inside = own.tested && this.assuming(test, true, own.tested)
    const end = this.block(update, this.arrive(next, this.block([...(wayOut ? [wayOut] : []), ...body], inside)))
    this.enclosing.pop()
    return [own.tested, end]
  }

  /** Bounds the variables that only ever take the value of others, as the best index so far does, by a trial turn. */
  private boundKeepers(loop: Loop, keepers: readonly Variable[], before: Facts, start: Facts): void {
    const [trial, { atLabels, bounds }] = [copyOf(start), this]
    const owners = new Map(keepers.map((variable) => [bounds.input(`earlier ${this.count++}`, () => ANY), variable]))
    for (const [bound, variable] of owners)
      trial.values.set(
        variable,
        this.leaf(() => bound),
      )
    this.atLabels = new Map()
    this.trials++
    const [, end] = this.turn(loop, before, trial)
    this.trials--
    this.atLabels = atLabels
    const answers = new Map<Bound, boolean>()
    const isOwn = (bound: Bound): boolean => {
      if (!answers.has(bound)) answers.set(bound, owners.has(bound) || bound.args.some(isOwn))
      return answers.get(bound) as boolean
    }
    const sourcesOf = (variable: Variable, seen: Set<Variable>): Bound[] => {
      const partsOf = (bound: Bound): Bound[] => {
        const owner = owners.get(bound)
        if (owner) return seen.has(owner) ? [] : sourcesOf(owner, seen.add(owner))
        if (!isOwn(bound)) return [bound]
        if (bound.op === 'either') return bound.args.flatMap(partsOf)
        return bound.op in NEGATED ? partsOf(bound.args[0] as Bound) : [bounds.fixed(ANY)]
      }
      const last = end ? this.boundOf(end.values.get(variable) ?? this.unknown(), end) : undefined
      return [this.boundOf(before.values.get(variable) as Known, before), ...(last ? partsOf(last) : [])]
    }
    for (const variable of keepers) {
      const bound = sourcesOf(variable, new Set([variable])).reduce((a, b) => bounds.of('either', a, b))
      start.values.set(
        variable,
        this.leaf(() => bound),
      )
    }
  }

  /** A variable that a loop assigns may be anything in it, unless it moves in one direction or only keeps other values. */
  private loop(loop: Loop, before: Facts): Facts | undefined {
    const { head, test, body, update, exit, drifts } = loop
    const [start, keepers, others] = [copyOf(before), new Set<Variable>(), new Set<Variable>()]
    for (const statement of allStatements([...head, ...body, ...update])) {
      if (statement.kind !== 'assign') continue
      const { variable, value } = statement
      const [first, drift] = [before.values.get(variable), drifts.get(variable)]
      const direction = drift?.[0] === 0 ? 'rising' : drift?.[1] === 0 ? 'falling' : undefined
      const moved =
        first && direction && this.leaf(() => this.bounds.of(direction, this.boundOf(first, before)), first.depth + 1)
      start.values.set(variable, moved ?? this.unknown())
      const isKept = first && !direction && (value.variable || knownValue(value) !== undefined) && isNumber(value.type)
      ;(isKept ? keepers : others).add(variable)
    }
    const own = [...keepers].filter((variable) => !others.has(variable))
    if (own.length > 0 && this.trials < MAX_TRIALS) this.boundKeepers(loop, own, before, start)
    for (const [variable, cap] of this.caps) {
      const known = start.values.get(variable)
      if (known && known !== before.values.get(variable))
        start.limits.set(known, this.bounds.of('==', this.boundOf(known, start), cap))
    }
    const [tested] = this.turn(loop, before, start)
    return this.arrive(exit, tested && this.assuming(test, false, tested))
  }

  private block(statements: readonly Statement[], first: Facts | undefined): Facts | undefined {
    let facts = first
    for (const [index, statement] of statements.entries()) {
      if (statement.kind === 'label') facts = this.arrive(statement.label, facts)
      if (!facts) continue
      if (this.trials === 0) this.visit(statement, facts)
      if (statement.kind === 'assign') facts.values.set(statement.variable, this.knownOf(statement.value, facts))
      else if (statement.kind === 'atomic') facts.values.set(statement.result, this.unknown())
      else if (statement.kind === 'loop') facts = this.loop(statement, facts)
      else if (statement.kind === 'if') {
        const { test, yes, no } = statement
        facts = this.joined(
          this.block(yes, this.assuming(test, true, facts)),
          test === HAS_FAILED && alwaysFails(statements[index - 1])
            ? undefined
            : this.block(no, this.assuming(test, false, facts)),
        )
      } else if (statement.kind === 'jump') {
        this.atLabels.set(statement.label, this.arrive(statement.label, facts) as Facts)
        facts = undefined
      }
    }
    return facts
  }
}
