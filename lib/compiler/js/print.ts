// Writes the statements of a function as OpenCL C.

import { DOUBLE, type ElementType, FLOAT, INT, LONG, storageOf } from '../element-types'
import { call, cast, type Expr, infix, load, select, text } from '../ir'
import { renderInline, storeCode } from '../render'
import type { Identifiers } from './identifiers'
import { Lowering, type Need, type Places } from './lower'
import { isWide, literal, SOFT, widened } from './representation'
import { Declarations, type Line, type Slot, Slots } from './slots'
import { knownValue } from './terms'
import {
  type Access,
  allStatements,
  type Check,
  type Label,
  type Loop,
  type Memory,
  type Settings,
  type Statement,
  type Term,
  type Variable,
} from './tree'
import { INT_MOST, isBoolean, isWithin } from './types'

/** How the host reads one item of a `console.log`: as it is, or from the next word of the log. */
export type LogItem = string | { readonly type: ElementType; readonly as: 'number' | 'bigint' | 'boolean' }

type Of<Kind> = Extract<Statement, { kind: Kind }>

const ATOMICS: Readonly<Record<string, string>> = {
  exchange: 'xchg',
  store: 'xchg',
  compareExchange: 'cmpxchg',
  load: 'add',
}
const code = renderInline

export class Printer implements Places {
  readonly slots: Slots
  readonly lowering: Lowering
  /** The arrays that are used, with their names. */
  readonly memories = new Map<Memory, string>()
  readonly written = new Set<Memory>()
  readonly checks: Check[] = []
  readonly logs = new Map<Statement, LogItem[]>()
  private declarations = new Declarations()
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
  ) {
    this.slots = new Slots(settings, identifiers, allStatements(body))
    this.lowering = new Lowering(settings, this)
  }

  /** `last` gives the statement that follows the body, and `end` is the label behind that. */
  print(last: () => string, end: Label): string {
    const whole = (): Line[] => [...this.block(this.body, last), ...this.block([{ kind: 'label', label: end }])]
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
    if (memory.space === 'private')
      this.declarations.use(name, `${storageOf(memory.element)} ${name}[${knownValue(memory.length as Term)}]`)
    return name
  }

  private test(check: Check, index: Expr, length: Term): Expr {
    let number = this.checks.findIndex(({ node, about }) => node === check.node && about === check.about) + 1
    if (number === 0) number = this.checks.push(check)
    const kind = index.type === SOFT ? 'soft' : isWide(index.type) ? index.type.name : 'long'
    const args = [text('first_failure', LONG), literal(number, INT), index, this.lowering.exact(length)]
    return call(`in_range_${kind}`, args, INT)
  }

  /** The index of an access, and the test that must pass first. */
  private guarded({ index, length, check }: Access): [index: Expr, test: Expr | undefined] {
    const isTrusted = !this.settings.checks && isWithin(length.type, -Infinity, INT_MOST)
    // Where a check was left out because of a range, only the exact value is sure to be in that range.
    const value = check || !this.settings.checks ? this.lowering.index(index, isTrusted) : this.lowering.exact(index)
    return [isWide(value.type) ? widened(value, LONG) : value, check && this.test(check, value, length)]
  }

  load(access: Access): Expr {
    const [[index, test], { element }] = [this.guarded(access), access.memory]
    const value = load(this.nameOf(access.memory), index, element)
    return test ? select(test, value, text('0', element)) : value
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

  /** The slots that an assignment writes, each with its value. A whole number goes to the float's slot too. */
  private writes({ variable, value }: Pick<Of<'assign'>, 'variable' | 'value'>): [Slot, () => Expr][] {
    const [{ slots, lowering }, { kind }] = [this, value.type]
    // An index is checked even if what it reads is never used.
    const own =
      value.access?.check && !slots.find(variable, 'real') && !slots.find(variable, kind)
        ? slots.demand(variable, kind)
        : slots.find(variable, kind)
    const float = kind === 'whole' ? slots.find(variable, 'real') : undefined
    if (own && float) slots.demand(variable, kind)
    const writes: [Slot, () => Expr][] = own
      ? [[own, () => (own.isOnlyBits ? lowering.bits(value) : lowering.as(value, own.type))]]
      : []
    if (float) writes.push([float, () => (own ? widened(this.use(own), float.type) : lowering.as(value, float.type))])
    return writes
  }

  private assignment(slot: Slot, value: () => Expr): string {
    const right = code(value())
    return `${code(this.use(slot))} = ${right}`
  }

  private store({ access, value }: Of<'store'>): string {
    const { element } = access.memory
    const [stored, [index, test]] = [code(this.lowering.stored(value, element)), this.guarded(access)]
    const write = `${storeCode(element, this.nameOf(access.memory), code(index), stored)};`
    this.written.add(access.memory)
    const mayWrite = access.memory.space === 'private' ? test : this.unlessFailed(test)
    return mayWrite ? `if (${code(mayWrite)}) ${write}` : write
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
    const place = text(`&${this.nameOf(access.memory)}[${code(index)}]`, element)
    const [old, condition] = [call(name, [place, ...values], element), this.unlessFailed(test)]
    const slot = this.slots.find(result, type.kind)
    this.written.add(access.memory)
    if (slot)
      return `${this.assignment(slot, () => cast(condition ? select(condition, old, literal(0, element)) : old, slot.type))};`
    return condition ? `if (${code(condition)}) ${code(old)};` : `${code(old)};`
  }

  private log(statement: Of<'log'>): string {
    const values: Expr[] = []
    const items = statement.items.map((item): LogItem => {
      if (typeof item === 'string') return item
      const { type } = values[values.push(this.lowering.exact(item)) - 1] as Expr
      return { type, as: item.type.kind === 'bigint' ? 'bigint' : isBoolean(item.type) ? 'boolean' : 'number' }
    })
    this.logs.set(statement, items)
    const words = values.map((it) =>
      it.type === FLOAT ? call('as_uint', [it], it.type) : it.type === DOUBLE ? call('as_ulong', [it], it.type) : it,
    )
    const entry = [[...this.logs.keys()].indexOf(statement) + 1, ...words.map(code)]
    const copies = entry.map((_, index) => `log_words[log_start + ${index}] = log_entry[${index}];`).join(' ')
    const start = `${this.checks.length > 0 ? 'first_failure[0] ? 0 : ' : ''}reserve_log(log_words, ${entry.length})`
    return `{ const ulong log_entry[] = {${entry.join(', ')}}; const uint log_start = ${start}; if (log_start) { ${copies} } }`
  }

  private labelName(label: Label): string {
    if (!this.isDraft && !this.labels.has(label)) this.labels.set(label, `${label.name}_${this.labels.size + 1}`)
    return this.labels.get(label) as string
  }

  private loop(loop: Loop, line: Line): string {
    const { head, test, body, update, next } = loop
    const isSimple = update.every((it) => it.kind === 'assign')
    if (isSimple) this.withHeader.add(loop)
    const steps = isSimple
      ? (update as Of<'assign'>[]).flatMap((it) => this.writes(it).map((write) => this.assignment(...write)))
      : []
    const stop: Statement = { kind: 'if', test, yes: [], no: [{ kind: 'jump', label: loop.exit }] }
    const isEndless = knownValue(test) === true
    const condition = head.length === 0 && !isEndless ? code(this.lowering.as(test, INT)) : ''
    this.loops.push(loop)
    const rest: Statement[] = [{ kind: 'label', label: next }, ...(isSimple ? [] : update)]
    line.blocks.push([this.block([...head, ...(head.length > 0 && !isEndless ? [stop] : []), ...body, ...rest]), '}'])
    this.loops.pop()
    return `for (; ${condition}; ${steps.join(', ')}) {`
  }

  private jump(label: Label): string {
    const loop = this.loops.at(-1)
    if (label === loop?.exit) return 'break;'
    return label === loop?.next && this.withHeader.has(loop) ? 'continue;' : `goto ${this.labelName(label)};`
  }

  private statement(statement: Statement, add: Add): void {
    switch (statement.kind) {
      case 'assign':
        for (const [slot, value] of this.writes(statement)) {
          add(() => `${this.assignment(slot, value)};`, this.isDraft ? undefined : this.slots.nameOf(slot))
        }
        break
      case 'if':
        add((line) => {
          const test = code(this.lowering.as(statement.test, INT))
          const [yes, no] = [this.block(statement.yes), this.block(statement.no)]
          if (yes.length > 0) line.blocks.push([yes, no.length > 0 ? '} else {' : '}'])
          if (no.length > 0 || yes.length === 0) line.blocks.push([no, '}'])
          return yes.length > 0 ? `if (${test}) {` : `if (!(${test})) {`
        })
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
      case 'barrier':
        return 'barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);'
      case 'check':
        return `${code(this.test(statement.check, this.lowering.exact(statement.index), statement.length))};`
      case 'create': {
        const { memory, value } = statement
        const element = value ? code(this.lowering.stored(value, memory.element)) : 0
        const filling = `for (int fill_at = 0; fill_at < ${knownValue(memory.length as Term)}; fill_at++) ${this.nameOf(memory)}[fill_at] = ${element};`
        // Shared memory is cleared by the whole group, before anything else.
        return memory.space === 'private' ? filling : ''
      }
    }
  }
}

/** Adds the line that `write` gives, unless that is empty. */
type Add = (write: (line: Line) => string, assigns?: string) => void
