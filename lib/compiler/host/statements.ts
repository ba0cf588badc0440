// Writes the statements of a user's function as JavaScript. All jumps go forward, so each is a `break` out of a block.
//
// The code stands in a block named `item`. It needs the arrays `record` and `log`, and the variables `index` and `old`.

import { DOUBLE, HALF, isInteger } from '../element-types'
import type { LogItem } from '../js/print'
import { BIG } from '../js/representation'
import { HAS_FAILED, knownValue } from '../js/terms'
import type { Access, Check, Label, Loop, Memory, Statement, Term } from '../js/tree'
import { isBoolean, isWithin } from '../js/types'
import { fitted } from './conversions'
import type { TermWriter } from './terms'

type Of<Kind> = Extract<Statement, { kind: Kind }>

/** Some statements, and the labels outside them to which they jump. */
interface Piece {
  readonly code: string
  readonly jumps: ReadonlySet<Label>
}

const NO_JUMPS: ReadonlySet<Label> = new Set()
const ATOMIC_OPERATORS: Readonly<Record<string, string>> = { add: '+', sub: '-', and: '&', or: '|', xor: '^' }

function joined(code: string, pieces: readonly Piece[], placed?: Label): Piece {
  const jumps = new Set(pieces.flatMap((piece) => [...piece.jumps]))
  if (placed) jumps.delete(placed)
  return { code, jumps }
}

const inTurn = (pieces: readonly Piece[]): string => pieces.map(({ code }) => code).join('\n')

export class StatementWriter {
  readonly written = new Set<Memory>()
  readonly logs: LogItem[][] = []
  /** The code of the jumps that are no plain `break`. */
  readonly farJumps = new Map<Label, string>()
  private readonly labels = new Map<Label, string>()

  /** A failed check ends its work-item at once. With `hasBarriers`, it also sets `hasFailed` for the rest of the group. */
  constructor(
    readonly terms: TermWriter,
    private readonly numberOf: (check: Check) => number,
    private readonly hasBarriers: boolean,
    /** The statement that each turn of a loop begins with. */
    readonly counting: string,
  ) {}

  code(statements: readonly Statement[]): string {
    return this.block(statements).code
  }

  private failure(check: Check, index = '0', length = '0'): string {
    const notice = this.hasBarriers ? 'hasFailed = true; isStopped[member] = 1;' : ''
    return `{ noteFailure(record, ${this.numberOf(check)}, ${index}, ${length}); ${notice} break item; }`
  }

  /** Clears an array, or copies another into it. For a short one, a loop is quicker than `fill`. */
  filling({ memory, from, start, length, offset, fromOffset }: Of<'create'>): string {
    const { terms } = this
    const elementOf = (array: Memory, first?: Term): string =>
      `${terms.memory(array)}[${first ? `${terms.value(first)} + ` : ''}index]`
    const element = from ? elementOf(from, fromOffset) : memory.type.kind === 'bigint' ? '0n' : '0'
    return `for (index = ${start ? terms.value(start) : 0}; index < ${terms.value(length)}; index++) ${elementOf(memory, offset)} = ${element};`
  }

  private labelName(label: Label): string {
    if (!this.labels.has(label)) this.labels.set(label, `label${this.labels.size}`)
    return this.labels.get(label) as string
  }

  /** The block that a label ends begins at the first statement that jumps there. */
  private block(statements: readonly Statement[]): Piece {
    const pieces: Piece[] = []
    for (const statement of statements) {
      if (statement.kind !== 'label') {
        pieces.push(this.statement(statement))
        continue
      }
      const first = pieces.findIndex(({ jumps }) => jumps.has(statement.label))
      const inner = first < 0 ? [] : pieces.splice(first)
      if (first >= 0)
        pieces.push(joined(`${this.labelName(statement.label)}: {\n${inTurn(inner)}\n}`, inner, statement.label))
    }
    return joined(inTurn(pieces), pieces)
  }

  private loop({ head, test, body, update, next, exit }: Loop): Piece {
    const stop: Statement = { kind: 'if', test, yes: [], no: [{ kind: 'jump', label: exit }] }
    const turn = this.block([...head, stop, ...body, { kind: 'label', label: next }, ...update])
    return joined(`${this.labelName(exit)}: for (;;) {\n${this.counting}\n${turn.code}\n}`, [turn], exit)
  }

  private statement(statement: Exclude<Statement, { kind: 'label' }>): Piece {
    if (statement.kind === 'loop') return this.loop(statement)
    if (statement.kind === 'jump') {
      const { label } = statement
      return { code: this.farJumps.get(label) ?? `break ${this.labelName(label)};`, jumps: new Set([label]) }
    }
    if (statement.kind !== 'if') return { code: this.plain(statement), jumps: NO_JUMPS }
    if (statement.test === HAS_FAILED && !this.hasBarriers) return this.block(statement.no)
    const test = this.terms.test(statement.test)
    const yes = this.block(statement.yes)
    const no = this.block(statement.no)
    return joined(`if (${test}) {\n${yes.code}\n}${no.code && ` else {\n${no.code}\n}`}`, [yes, no])
  }

  /** Leaves the index in `index`, and stops unless that passes its check. */
  private locate({ index, start, length, check }: Omit<Access, 'memory'>): string {
    const { terms } = this
    const assignment = `index = ${terms.value(index)};`
    const shift = start ? ` index += ${terms.value(start)};` : ''
    if (!check) return assignment + shift
    const tests = [
      ...(isWithin(index.type, 0, Infinity) ? [] : ['index >= 0']),
      `index < ${terms.value(length)}`,
      ...(index.type.kind === 'real' ? ['Math.floor(index) === index'] : []),
    ]
    return `${assignment} if (!(${tests.join(' && ')})) ${this.failure(check, 'index', terms.value(length))}${shift}`
  }

  /** The engine checks each index anyway, so asking whether it has found an element costs nothing more. */
  private assignment({ variable, value }: Of<'assign'>): string {
    const { terms } = this
    const { access } = value
    if (!access?.check) return `${terms.variable(variable)} = ${terms.kept(variable, value)};`
    const { memory, start, length } = access
    // An array of the work-item's own may have more room than its length.
    if (
      start ||
      (memory.space === 'private' && (memory.scratchIndex !== undefined || knownValue(length) !== memory.room))
    )
      return `${this.locate(access)} ${terms.variable(variable)} = ${terms.element(memory, `${terms.memory(memory)}[index]`)};`
    const failure = this.failure(access.check, 'index', terms.value(access.length))
    return `index = ${terms.value(access.index)}; old = ${terms.memory(access.memory)}[index];
      if (old === undefined) ${failure}
      ${terms.variable(variable)} = ${terms.element(access.memory, 'old')};`
  }

  private store({ access, value }: Of<'store'>): string {
    const { memory } = access
    const code = this.terms.value(value)
    this.written.add(memory)
    return `${this.locate(access)} ${this.terms.memory(memory)}[index] = ${memory.element === HALF ? `encodeHalf(${code})` : code};`
  }

  /** Work-items run one at a time, so every operation is atomic. */
  private atomic({ op, access, operands, result }: Of<'atomic'>): string {
    const { terms } = this
    const { memory } = access
    const { element } = memory
    const place = `${terms.memory(memory)}[index]`
    const [first, second] = operands.map((operand) => {
      if (isInteger(element)) return fitted(terms.value(operand), element)
      return element === DOUBLE ? terms.value(operand) : terms.real(operand)
    })
    const operator = ATOMIC_OPERATORS[op]
    const replacement = `${place} = ${operator ? `old ${operator} ${first}` : (second ?? first)};`
    const change = op === 'load' ? '' : op === 'compareExchange' ? `if (old === ${first}) ${replacement}` : replacement
    this.written.add(memory)
    return `${this.locate(access)} old = ${place}; ${change} ${terms.variable(result)} = ${terms.element(memory, 'old')};`
  }

  private log({ items }: Of<'log'>): string {
    const describe = ({ type }: Term): LogItem =>
      type.kind === 'bigint'
        ? { type: BIG, as: 'bigint' }
        : { type: DOUBLE, as: isBoolean(type) ? 'boolean' : 'number' }
    const entry = this.logs.push(items.map((item) => (typeof item === 'string' ? item : describe(item))))
    const values = items.flatMap((item) => (typeof item === 'string' ? [] : this.terms.value(item)))
    return `addToLog(${['log', entry, ...values].join(', ')});`
  }

  private plain(statement: Exclude<Statement, { kind: 'label' | 'loop' | 'jump' | 'if' }>): string {
    switch (statement.kind) {
      case 'assign':
        return this.assignment(statement)
      case 'store':
        return this.store(statement)
      case 'atomic':
        return this.atomic(statement)
      case 'check':
        return this.locate(statement)
      case 'log':
        return this.log(statement)
      // Shared memory is cleared for the whole group, before anything else.
      case 'create':
        return statement.memory.space === 'private' && !statement.isAppend ? this.filling(statement) : ''
      case 'barrier':
        throw new Error('a barrier must end a segment')
    }
  }
}
