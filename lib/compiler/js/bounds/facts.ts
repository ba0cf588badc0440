// Follows a function's statements, and works out a bound for any whole number at any place in them.
//
// Numbers that are computed in the same way from the same values are one `Known`, so that a condition on `t.x + 1` also
// says something about a later `t.x + 1`.

import { COMPARISONS, knownValue } from '../terms'
import { allStatements, type Label, type Loop, type Statement, type Term, type Variable } from '../tree'
import { isWithin, type Type } from '../types'
import { ANY, type Bound, Bounds, type Interval, type Launch, OPERATIONS } from './intervals'

export interface Known {
  readonly id: number
  readonly op: string
  readonly args: readonly Known[]
  readonly depth: number
  /** For one that is not computed from others. */
  readonly bound?: () => Bound
}

export interface Facts {
  readonly values: Map<Variable, Known>
  /** What the conditions that lead here say: tighter bounds, and which numbers are below which others. */
  readonly limits: Map<Known, Bound>
  readonly less: Set<string>
}

const NEGATED: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' }
const MIRRORED: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' }
/** An index is never this involved, and a hash is not worth following. */
const MAX_DEPTH = 40

const copyOf = ({ values, limits, less }: Facts): Facts => ({
  values: new Map(values),
  limits: new Map(limits),
  less: new Set(less),
})
const isNumber = (type: Type): boolean => isWithin(type, -Infinity, Infinity)
export const intervalOf = (type: Type): Interval =>
  isWithin(type, -Infinity, Infinity) ? [type.least, type.most] : ANY

function readerOf({ from, id, type }: NonNullable<Variable['input']>): Bound['read'] {
  if (typeof from === 'number') return ({ values }) => [values[from] as number, values[from] as number]
  const { kind, axis = 0 } = id ?? {}
  const sizesOf = ({ range }: Launch): [number, number] => [range.offset[axis] as number, range.global[axis] as number]
  if (kind === 'size') return (launch) => [sizesOf(launch)[1], sizesOf(launch)[1]]
  if (kind === 'global') return (launch) => [sizesOf(launch)[0], sizesOf(launch)[0] + sizesOf(launch)[1] - 1]
  if (kind === 'group') return (launch) => [0, sizesOf(launch)[1] / (launch.range.local?.[axis] ?? 1) - 1]
  return () => intervalOf(type)
}

export class Follower {
  readonly bounds = new Bounds()
  private readonly known = new Map<string | Variable, Known>()
  private readonly atLabels = new Map<Label, Facts>()
  private count = 0

  /** `visit` sees each statement that can be reached, with what holds before it. */
  constructor(private readonly visit: (statement: Statement, facts: Facts) => void) {}

  follow(body: readonly Statement[]): void {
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
    return this.shared(String(value), () => this.leaf(() => this.bounds.fixed([value, value])))
  }

  private made(op: string, ...args: Known[]): Known {
    const depth = 1 + Math.max(...args.map((it) => it.depth))
    if (depth > MAX_DEPTH) return this.unknown()
    // As a number, a condition is 0 or 1.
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
    if (scale && op === '<<') return this.made('int32', this.made('*', bits, scale))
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
      return this.shared(variable, () => this.leaf(() => this.bounds.input(String(input.from), readerOf(input))))
    if (variable) return facts.values.get(variable) ?? this.unknown()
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
    return op in OPERATIONS ? this.made(op, ...(b ? [a, b] : [a])) : this.unknown()
  }

  /** Adds to `facts` what follows from a condition's being true, or false. */
  private assume(test: Known, holds: boolean, facts: Facts): void {
    const [a, b, c] = test.args as [Known, Known, Known]
    if (test.op === 'is false') this.assume(a, !holds, facts)
    else if (test.op === 'select') {
      const other = this.constant(holds ? 0 : 1)
      if (b !== other && c !== other) return
      this.assume(a, c === other, facts)
      this.assume(c === other ? b : c, holds, facts)
    } else if (test.op.startsWith('is ')) {
      const given = test.op.slice(3)
      const operator = holds ? given : (NEGATED[given] as string)
      const [left, right] = [this.boundOf(a, facts), this.boundOf(b, facts)]
      if (!left.fixed || a.op !== 'leaf' || left.fixed[0] !== left.fixed[1])
        facts.limits.set(a, this.bounds.of(operator, left, right))
      if (!right.fixed || b.op !== 'leaf' || right.fixed[0] !== right.fixed[1])
        facts.limits.set(b, this.bounds.of(MIRRORED[operator] as string, right, left))
      if (operator === '<' || operator === '>') facts.less.add(operator === '<' ? `${a.id} ${b.id}` : `${b.id} ${a.id}`)
    }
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
      if (!second) continue
      const either = (): Bound => this.bounds.of('either', this.boundOf(first, a), this.boundOf(second, b))
      both.values.set(variable, first === second ? first : this.leaf(either, 1 + Math.max(first.depth, second.depth)))
    }
    for (const [known, limit] of a.limits) if (b.limits.get(known) === limit) both.limits.set(known, limit)
    return both
  }

  private arrive(label: Label, facts: Facts | undefined): Facts | undefined {
    const both = this.joined(this.atLabels.get(label), facts)
    // The bounds of joined values are worked out later, from facts that must then be as they are now.
    return both && copyOf(both)
  }

  /** A variable that a loop assigns may be anything in it, unless it only moves in one direction. */
  private loop(loop: Loop, before: Facts): Facts | undefined {
    const { head, test, body, update, next, exit, drifts } = loop
    const start = copyOf(before)
    for (const statement of allStatements([...head, ...body, ...update])) {
      if (statement.kind !== 'assign') continue
      const [first, drift] = [before.values.get(statement.variable), drifts.get(statement.variable)]
      const direction = drift?.[0] === 0 ? 'rising' : drift?.[1] === 0 ? 'falling' : undefined
      const moved =
        first && direction && this.leaf(() => this.bounds.of(direction, this.boundOf(first, before)), first.depth + 1)
      start.values.set(statement.variable, moved ?? this.unknown())
    }
    const tested = this.block(head, start)
    const inside = tested && this.assuming(test, true, tested)
    this.block(update, this.arrive(next, this.block([...(loop.escape ? [loop.escape] : []), ...body], inside)))
    return this.arrive(exit, tested && this.assuming(test, false, tested))
  }

  private block(statements: readonly Statement[], first: Facts | undefined): Facts | undefined {
    let facts = first
    for (const statement of statements) {
      if (statement.kind === 'label') facts = this.arrive(statement.label, facts)
      if (!facts) continue
      this.visit(statement, facts)
      if (statement.kind === 'assign') facts.values.set(statement.variable, this.knownOf(statement.value, facts))
      else if (statement.kind === 'atomic') facts.values.set(statement.result, this.unknown())
      else if (statement.kind === 'loop') facts = this.loop(statement, facts)
      else if (statement.kind === 'if') {
        const { test, yes, no } = statement
        facts = this.joined(
          this.block(yes, this.assuming(test, true, facts)),
          this.block(no, this.assuming(test, false, facts)),
        )
      } else if (statement.kind === 'jump') {
        this.atLabels.set(statement.label, this.arrive(statement.label, facts) as Facts)
        facts = undefined
      }
    }
    return facts
  }
}
