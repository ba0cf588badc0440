// Writes the statements of a function as OpenCL C.

import { DOUBLE, type ElementType, FLOAT, INT, LONG, storageOf, UINT, ULONG } from '../element-types'
import { call, cast, type Expr, infix, load, nodesOf, select, text } from '../ir'
import { renderInline, storeCode } from '../render'
import { adapted, inOrderHint } from '../target'
import { readOf } from './flow'
import type { Identifiers } from './identifiers'
import { TermLowering } from './lower'
import { lowBits } from './lower-bigints'
import { bits, index as indexOf, signOf } from './lower-wholes'
import type { Lowering, Need, Places } from './lowering'
import { BIG, isFloating, literal, representationOf } from './representation'
import { Declarations, type Line, type Slot, Slots } from './slots'
import { knownValue } from './terms'
import {
  type Access,
  allStatements,
  type Branch,
  type Check,
  hasPart,
  type Label,
  type Loop,
  type Memory,
  type Settings,
  type Statement,
  type Term,
  type Variable,
} from './tree'
import { fitsFloat, INT_MOST, isBoolean, isWithin, mayBeMinusZero } from './types'

/** How the host reads one item of a `console.log`: as it is, or from the next word of the log. */
export type LogItem = string | { readonly type: ElementType; readonly as: 'number' | 'bigint' | 'boolean' }

type Write = [slot: Slot, value: () => Expr]
type Of<Kind> = Extract<Statement, { kind: Kind }>

const ATOMICS: Readonly<Record<string, string>> = {
  exchange: 'xchg',
  store: 'xchg',
  compareExchange: 'cmpxchg',
  load: 'add',
}

/** Where an element lies. On a GPU, the elements of neighbouring work-items' arrays in scratch memory alternate. */
function placeIn({ scratchIndex }: Memory, position: Expr): Expr {
  return scratchIndex === undefined
    ? position
    : infix(cast(position, UINT), '*', text(`scratch_step_${scratchIndex}`, UINT))
}

export class Printer implements Places {
  readonly slots: Slots
  readonly lowering: Lowering
  /** The arrays that are used, with their names. */
  readonly memories = new Map<Memory, string>()
  readonly written = new Set<Memory>()
  readonly checks: Check[] = []
  readonly logs = new Map<Statement, LogItem[]>()
  /** Whether the work-items of a group tell each other of failed checks, in `local uint group_state[3]`. */
  readonly sharesFailures: boolean
  /** Whether any expression so far has a double. */
  hasDoubles = false
  private declarations = new Declarations()
  private readonly checkNumbers = new Map<Check['node'], Map<Check['about'], number>>()
  private readonly labels = new Map<Label, string>()
  private readonly loops: Loop[] = []
  /** The loops whose update stands in their header, where `continue` reaches it. */
  private readonly withHeader = new Set<Loop>()
  /** Whether it is only finding out which variables are read. Nothing gets a name meanwhile. */
  private isDraft = true

  constructor(
    private readonly settings: Settings,
    private readonly identifiers: Identifiers,
    private readonly body: readonly Statement[],
    /** The label behind the body, for a work-item that has failed a check. */
    private readonly end: Label,
  ) {
    const statements = allStatements(body)
    this.slots = new Slots(settings, identifiers, statements)
    this.lowering = new TermLowering(settings, this)
    this.sharesFailures = statements.some((it) => ('vote' in it && it.vote) || (it.kind === 'loop' && it.escape))
  }

  code(expression: Expr): string {
    this.hasDoubles ||= nodesOf(expression).some(({ type }) => type === DOUBLE)
    return renderInline(adapted([expression], this.settings)[0] as Expr)
  }

  /** The number by which the record names a check. */
  numberOf(check: Check): number {
    const numbers = this.checkNumbers.get(check.node) ?? new Map<Check['about'], number>()
    if (!numbers.has(check.about)) numbers.set(check.about, this.checks.push(check))
    this.checkNumbers.set(check.node, numbers)
    return numbers.get(check.about) as number
  }

  /** `last` gives the statement that follows the body. */
  print(last: () => string): string {
    const whole = (): Line[] => [...this.block(this.body, last), ...this.block([{ kind: 'label', label: this.end }])]
    whole()
    for (const statement of this.slots.stale) {
      this.slots.stale.delete(statement)
      this.block([statement])
    }
    this.isDraft = false
    this.declarations = new Declarations()
    return this.declarations.finish(whole())
  }

  read(variable: Variable, term: Term, need: Need): Expr {
    return this.use(this.slots.forRead(variable, term, need))
  }

  hasFailed(): Expr {
    if (this.sharesFailures && this.checks.length > 0) return text('(first_failure[0] || group_state[2])', INT)
    return text(this.checks.length > 0 ? '(first_failure[0] != 0)' : '0', INT)
  }

  private use(slot: Slot): Expr {
    if (this.isDraft) return text('draft', slot.type)
    const name = this.slots.nameOf(slot)
    if (!slot.variable.input) this.declarations.use(name, `${slot.type.name} ${name}`)
    return text(name, slot.type)
  }

  private nameOf(memory: Memory): string {
    if (this.isDraft) return 'draft'
    const name = this.memories.get(memory) ?? this.identifiers.fresh(memory.name)
    this.memories.set(memory, name)
    if (memory.space === 'private' && memory.scratchIndex === undefined && !memory.isCarried)
      this.declarations.use(name, `${storageOf(memory.element)} ${name}[${memory.room}]`)
    return name
  }

  private test(check: Check, index: Expr, length: Term): Expr {
    const args = [text('first_failure', LONG), literal(this.numberOf(check), INT), index, this.lowering.exact(length)]
    return call(`in_range_${isFloating(index.type) ? index.type.name : 'long'}`, args, INT)
  }

  /** A float index is taken as a double where the smallest floats would pass for 0. */
  private exactIndex(index: Term): Expr {
    const { flushesDenormals, real } = this.settings
    return flushesDenormals && index.type.kind === 'real' ? this.lowering.as(index, real) : this.lowering.exact(index)
  }

  /** The index of an access, and the test that must pass first. */
  private guarded({ memory, index, start, length, check, isProven }: Access): [index: Expr, test: Expr | undefined] {
    const isUnchecked = isProven || !this.settings.checks
    const isTrusted = isUnchecked && isWithin(length.type, -Infinity, INT_MOST)
    // Where a check was left out because of a range, only the exact value is sure to be in that range.
    const isShort = index.type.kind === 'whole' && (check || isUnchecked)
    const value = isShort ? indexOf(this.lowering, index, isTrusted) : this.exactIndex(index)
    const own = isFloating(value.type) ? cast(value, LONG) : value
    const position = start ? infix(this.lowering.as(start, LONG), '+', cast(own, LONG)) : own
    return [placeIn(memory, position), check && this.test(check, value, length)]
  }

  load(access: Access): Expr {
    const [[index, test], { element }] = [this.guarded(access), access.memory]
    const value = load(this.nameOf(access.memory), index, element)
    return test ? select(test, value, element === BIG ? literal(0, BIG) : text('0', element)) : value
  }

  private block(statements: readonly Statement[], last?: () => string): Line[] {
    const lines: Line[] = []
    const { path } = this.declarations
    const add: Add = (write, assigns) => {
      const line: Line = { text: '', assigns, declarations: [], blocks: [] }
      path.push({ block: lines, line })
      line.text = write(line)
      path.pop()
      if (line.text) lines.push(line)
    }
    for (const [index, statement] of statements.entries()) {
      const next = statements[index + 1]
      if (statement.kind !== 'jump' || next?.kind !== 'label' || next.label !== statement.label)
        this.statement(statement, add)
    }
    if (last) add(last)
    return lines
  }

  /** A value in the form that its slot has. */
  private valueFor({ kind, type, isPartial }: Slot, value: Term): Expr {
    if (!isPartial || kind === 'real') return this.lowering.as(value, type)
    return kind === 'whole' ? bits(this.lowering, value) : lowBits(this.lowering, value)
  }

  /** The slots that an assignment writes, each with its value. A whole number goes to the float's slot too. */
  private writes({ variable, value }: Pick<Of<'assign'>, 'variable' | 'value'>): Write[] {
    const { slots, lowering } = this
    const { kind } = value.type
    // An index is checked even if what it reads is never used.
    const isUnread = !slots.find(variable, 'real') && !slots.find(variable, kind)
    const own = value.access?.check && isUnread ? slots.demand(variable, kind, true) : slots.find(variable, kind)
    const writes: Write[] = own ? [[own, () => this.valueFor(own, value)]] : []
    if (kind !== 'whole') return writes
    const sign = slots.find(variable, 'sign')
    if (sign && hasPart(value, (part) => part.variable === variable)) {
      // The new value and its sign are both computed from the old two.
      const next = slots.demand(variable, 'next sign')
      writes.unshift([next, () => signOf(lowering, value)])
      writes.push([sign, () => this.use(next)])
    } else if (sign) writes.push([sign, () => signOf(lowering, value)])
    const float = slots.find(variable, 'real')
    if (float) writes.push([float, () => lowering.as(own ? readOf(variable, value.type) : value, float.type)])
    return writes
  }

  private assignment(slot: Slot, value: () => Expr): string {
    const right = this.code(value())
    return `${this.code(this.use(slot))} = ${right}`
  }

  private store({ access, value }: Of<'store'>): string {
    const { element } = access.memory
    const [stored, [index, test]] = [this.code(this.lowering.stored(value, element)), this.guarded(access)]
    const write = `${storeCode(element, this.nameOf(access.memory), this.code(index), stored)};`
    this.written.add(access.memory)
    const mayWrite = access.memory.space === 'private' ? test : this.unlessFailed(test)
    return mayWrite ? `if (${this.code(mayWrite)}) ${write}` : write
  }

  /** After a failed check, a work-item has no more effects, as if it had thrown. */
  private unlessFailed(test?: Expr): Expr | undefined {
    const goesOn = this.checks.length > 0 ? text('!first_failure[0]', INT) : undefined
    return test && goesOn ? infix(test, '&&', goesOn) : (test ?? goesOn)
  }

  private atomic({ op, access, operands, result, type }: Of<'atomic'>): string {
    const [{ element, space }, { real }] = [access.memory, this.settings]
    const [[index, test], isFloat] = [this.guarded(access), element.kind === 'float']
    const sum = element === DOUBLE ? DOUBLE : real
    const values =
      op === 'load' ? [literal(0, element)] : operands.map((it) => this.lowering.stored(it, isFloat ? sum : element))
    const name = isFloat
      ? `add_${sum.name}_to_${space}_${element.name}`
      : `${element.bytes === 8 ? 'atom' : 'atomic'}_${ATOMICS[op] ?? op}`
    const place = text(`&${this.nameOf(access.memory)}[${this.code(index)}]`, element)
    const [old, condition] = [call(name, [place, ...values], element), this.unlessFailed(test)]
    const slot = this.slots.find(result, type.kind)
    this.written.add(access.memory)
    if (slot)
      return `${this.assignment(slot, () => cast(condition ? select(condition, old, literal(0, element)) : old, slot.type))};`
    return condition ? `if (${this.code(condition)}) ${this.code(old)};` : `${this.code(old)};`
  }

  private log(statement: Of<'log'>): string {
    const values: Expr[] = []
    const items = statement.items.map((item): LogItem => {
      if (typeof item === 'string') return item
      const { settings, lowering } = this
      const own = mayBeMinusZero(item.type)
        ? fitsFloat(item.type)
          ? FLOAT
          : DOUBLE
        : representationOf(item.type, settings)
      const value = lowering.as(item, own)
      // A bigint of either sign has its sign in a second word.
      if (own === BIG) values.push(call('big_low', [value], ULONG), call('big_is_negative', [value], INT))
      else values.push(value)
      return { type: own, as: item.type.kind === 'bigint' ? 'bigint' : isBoolean(item.type) ? 'boolean' : 'number' }
    })
    this.logs.set(statement, items)
    const words = values.map((it) =>
      it.type === FLOAT ? call('as_uint', [it], it.type) : it.type === DOUBLE ? call('as_ulong', [it], ULONG) : it,
    )
    const entry = [[...this.logs.keys()].indexOf(statement) + 1, ...words.map((word) => this.code(word))]
    const copies = entry.map((_, index) => `log_words[log_start + ${index}] = log_entry[${index}];`).join(' ')
    const start = `${this.checks.length > 0 ? 'first_failure[0] ? 0 : ' : ''}reserve_log(log_words, ${entry.length})`
    return `{ const ulong log_entry[] = {${entry.join(', ')}}; const uint log_start = ${start}; if (log_start) { ${copies} } }`
  }

  private labelName(label: Label): string {
    if (!this.isDraft && !this.labels.has(label)) this.labels.set(label, `${label.name}_${this.labels.size + 1}`)
    return this.labels.get(label) as string
  }

  private loop(loop: Loop, line: Line): string {
    const { head, test, body, update, next, vote } = loop
    const isSimple = update.every((it) => it.kind === 'assign')
    if (isSimple) this.withHeader.add(loop)
    const steps = isSimple
      ? (update as Of<'assign'>[]).flatMap((it) => this.writes(it).map((write) => this.assignment(...write)))
      : []
    const stop: Statement = { kind: 'if', test, yes: [], no: [{ kind: 'jump', label: loop.exit }], vote }
    const isEndless = knownValue(test) === true
    const testsInside = !isEndless && (head.length > 0 || vote !== undefined)
    const condition = !testsInside && !isEndless ? this.code(this.lowering.as(test, INT)) : ''
    this.loops.push(loop)
    const rest: Statement[] = [{ kind: 'label', label: next }, ...(isSimple ? [] : update)]
    line.blocks.push([this.block([...head, ...(testsInside ? [stop] : []), ...body, ...rest]), '}'])
    this.loops.pop()
    return `${inOrderHint(this.settings)}for (; ${condition}; ${steps.join(', ')}) {`
  }

  private jump(label: Label): string {
    const loop = this.loops.at(-1)
    if (label === loop?.exit) return 'break;'
    return label === loop?.next && this.withHeader.has(loop) ? 'continue;' : `goto ${this.labelName(label)};`
  }

  private branch({ test, yes: first, no: second, vote }: Branch, add: Add): void {
    const condition = (): string => this.code(this.lowering.as(test, INT))
    if (vote) {
      const args = (): string =>
        `group_state, first_failure, ${this.numberOf(vote)}, FLAT_LOCAL_ID == 0, ${condition()}`
      add(() => `if ((group_verdict = vote_in_group(${args()})) < 0) goto ${this.labelName(this.end)};`)
    }
    add((line) => {
      const code = vote ? 'group_verdict' : condition()
      const yes = this.block(first)
      const no = this.block(second)
      if (yes.length > 0) line.blocks.push([yes, no.length > 0 ? '} else {' : '}'])
      if (no.length > 0 || yes.length === 0) line.blocks.push([no, '}'])
      return yes.length > 0 ? `if (${code}) {` : `if (!(${code})) {`
    })
  }

  private statement(statement: Statement, add: Add): void {
    switch (statement.kind) {
      case 'assign':
        for (const [slot, value] of this.writes(statement)) {
          add(() => `${this.assignment(slot, value)};`, this.isDraft ? undefined : this.slots.nameOf(slot))
        }
        break
      case 'if':
        this.branch(statement, add)
        break
      case 'loop':
        add((line) => this.loop(statement, line))
        this.statement({ kind: 'label', label: statement.exit }, add)
        break
      case 'label':
        add(() => (this.labels.has(statement.label) ? `${this.labels.get(statement.label)}:;` : ''))
        break
      default:
        add(() => this.plain(statement))
    }
  }

  private plain(statement: Exclude<Statement, { kind: 'assign' | 'if' | 'loop' | 'label' }>): string {
    switch (statement.kind) {
      case 'store':
        return this.store(statement)
      case 'atomic':
        return this.atomic(statement)
      case 'log':
        return this.log(statement)
      case 'jump':
        return this.jump(statement.label)
      case 'barrier': {
        // The others must not wait in a loop for what a work-item that has failed no longer writes.
        const tells = this.sharesFailures && this.checks.length > 0 ? 'if (first_failure[0]) group_state[2] = 1; ' : ''
        return `${tells}barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);`
      }
      case 'check':
        if (statement.isProven) return ''
        return `${this.code(this.test(statement.check, this.exactIndex(statement.index), statement.length))};`
      case 'create': {
        const { memory, from, start, length, isAppend, offset, fromOffset } = statement
        // Shared memory is cleared by the whole group, before anything else. What is appended is written next.
        if (memory.space !== 'private' || isAppend) return ''
        const elementOf = (array: Memory, first?: Term): string => {
          const position = first ? infix(this.lowering.as(first, INT), '+', text('fill_at', INT)) : text('fill_at', INT)
          return `${this.nameOf(array)}[${this.code(placeIn(array, position))}]`
        }
        const count = this.code(this.lowering.as(length, INT))
        const first = start ? this.code(this.lowering.as(start, INT)) : 0
        return `for (int fill_at = ${first}; fill_at < ${count}; fill_at++) ${elementOf(memory, offset)} = ${from ? elementOf(from, fromOffset) : 0};`
      }
    }
  }
}

/** Adds the line that `write` gives, unless that is empty. */
type Add = (write: (line: Line) => string, assigns?: string) => void
