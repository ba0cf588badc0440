// Makes whole functions of JavaScript out of a user's function: one that runs a part of a kernel's range, or one for an element.

import { DOUBLE, type ElementType, FLOAT, INT, LONG, ULONG } from '../element-types'
import type { Parameter } from '../js/parameters'
import type { Printer } from '../js/print'
import { allStatements, type Memory, type Settings, type Statement, type Term, type Variable } from '../js/tree'
import { INT_LEAST, INT_MOST, isWithin, mayBeMinusZero, type Type } from '../js/types'
import { convert } from '../operators'
import { isBig } from './conversions'
import { instantiate } from './instantiate'
import { Renderer } from './render'
import { Segments } from './segments'
import { StatementWriter } from './statements'
import { TermWriter } from './terms'

/** The size of the range, its offset and the size of a group, each in three dimensions, and then the words of the seed. */
export type HostGrid = readonly number[]

export interface HostScript {
  readonly source: string
  /** These replace the parameters and the logs of the function in OpenCL C. */
  readonly parameters: readonly Parameter[]
  readonly logs: StatementWriter['logs']
  /** Whether a kernel's `start` and `end` count whole groups, and not work-items. */
  readonly runsGroups: boolean
  /** The most statements that a work-item runs, or Infinity if that could be very many. */
  readonly mostStatements: number
  /** Makes the arrays in which a group of `count` work-items saves its variables at barriers, and its scratch memory. */
  makeSaved(count: number, scratchLengths: readonly number[]): unknown[]
  /** Makes the function. That of an element takes its parameters, and then the log, a slot and the record if it has those. */
  instantiate<F>(): F
}

/** Runs the work-items or groups from `start` on, and gives where it has stopped. That is `end`, unless its loops took long. */
export type HostKernel = (
  args: readonly unknown[],
  grid: HostGrid,
  saved: readonly unknown[],
  log: Uint8Array | undefined,
  record: Uint8Array,
  start: number,
  end: number,
) => number

/** After so many turns of its loops, a kernel returns as soon as its work-item or group is done. */
const TURNS_IN_CHUNK = 2 ** 16
/** The value of `agreed` before any work-item has reached the next barrier. */
const NONE_YET = -2
const AXES = ['X', 'Y', 'Z']
const GRID = ['size', 'offset', 'groupSize', 'seed']
  .flatMap((name) => AXES.map((axis) => name + axis))
  .map((name, position) => `const ${name} = grid[${position}] | 0;`)
  .join('\n')

const isInt = (type: Type): boolean => isWithin(type, INT_LEAST, INT_MOST) && !mayBeMinusZero(type)

/** The array of a table, of shared memory, or of a work-item's own. */
function arrayOf(memory: Memory, scratchLengths: readonly number[] = []): ArrayLike<unknown> {
  const { data, element, type, room, scratchIndex } = memory
  if (!data) return new element.array(scratchLengths[scratchIndex as number] ?? (room as number))
  if (type.kind === 'bigint') return Array.from(data)
  return new (element === INT ? Int32Array : element === FLOAT ? Float32Array : Float64Array)(Array.from(data, Number))
}

function savedArrayFor(types: readonly Type[]): (count: number) => unknown {
  if (types.some(({ kind }) => kind === 'bigint')) return (count) => new Array(count).fill(0)
  return types.every(isInt) ? (count) => new Int32Array(count) : (count) => new Float64Array(count)
}

/** A limit beyond this usually comes from the type of an argument, and says little about the real number. */
const MOST_COUNTED = 2 ** 14

function mostStatementsIn(block: readonly Statement[]): number {
  let count = block.length
  for (const it of block) {
    if (it.kind === 'if') count += Math.max(mostStatementsIn(it.yes), mostStatementsIn(it.no))
    if (it.kind === 'loop') count += it.turns * (1 + mostStatementsIn([...it.head, ...it.body, ...it.update]))
  }
  return count > MOST_COUNTED ? Infinity : count
}

type Maker = (count: number, scratchLengths: readonly number[]) => unknown

class ScriptWriter {
  private readonly terms: TermWriter
  private readonly statements: StatementWriter
  private readonly all: Statement[]
  private readonly hasBarriers: boolean
  private readonly saved: Maker[] = []

  /** `printer` has written the same function in OpenCL C. */
  constructor(
    settings: Settings,
    private readonly body: readonly Statement[],
    private readonly printer: Printer,
    isKernel: boolean,
  ) {
    this.all = allStatements(body)
    this.hasBarriers = this.all.some(({ kind }) => kind === 'barrier')
    this.terms = new TermWriter(settings, body, printer.slots)
    const counting = isKernel && mostStatementsIn(body) === Infinity ? 'turns++;' : ''
    this.statements = new StatementWriter(this.terms, (check) => printer.numberOf(check), this.hasBarriers, counting)
  }

  kernel(): HostScript {
    const shared = this.all.flatMap((it) => (it.kind === 'create' && it.memory.space === 'local' ? it : []))
    const runsGroups = this.hasBarriers || shared.length > 0
    const item = this.hasBarriers ? this.untilBarrier() : `item: {\n${this.statements.code(this.body)}\n}`
    const clearing = shared.map((creation) => this.statements.filling(creation)).join('\n')
    // Without barriers, work-items run one after the other, and so can share one scratch array.
    const scratch = [...this.terms.memories].flatMap(([memory, name]) => {
      if (memory.scratchIndex === undefined || this.hasBarriers) return []
      return `const ${name} = saved[${this.saved.push((_, lengths) => arrayOf(memory, lengths)) - 1}];`
    })
    const loops = runsGroups ? this.overGroups(item, clearing) : this.overItems(item)
    const source = `function (args, grid, saved, log, record, start, end) {
      ${GRID}
      ${this.inputs()
        .map(({ name, read }, position) => `const ${name} = ${read(`args[${position}]`)};`)
        .join('\n')}
      ${this.saved.map((_, position) => `const saved${position} = saved[${position}];`).join('\n')}
      ${scratch.join('\n')}
      let turns = 0;
      ${loops}
      return end;
    }`
    return this.script(source, runsGroups)
  }

  /** `type` is that in which the function gives `result`. After a failed check it gives 0. */
  element(result: Term, type: ElementType): HostScript {
    const body = this.statements.code(this.body)
    const renderer = new Renderer()
    const isBigint = result.type.kind === 'bigint'
    const value = isBigint ? `BigInt.asIntN(64, ${this.terms.value(result)})` : this.terms.value(result)
    const { parts } = renderer.render(convert(renderer.define(isBigint ? LONG : DOUBLE, [value], 0), type))
    const inputs = this.inputs()
    const reporting = [
      ...(this.statements.logs.length > 0 ? ['log'] : []),
      ...(this.printer.checks.length > 0 ? ['slot', 'record'] : []),
    ]
    const source = `function (${[...inputs.map(({ name }) => `given_${name}`), ...reporting].join(', ')}) {
      ${inputs.map(({ name, read }) => `const ${name} = ${read(`given_${name}`)};`).join('\n')}
      ${this.declarations()}
      item: {
        ${body}
        ${renderer.take(0)}
        return ${parts[0]};
      }
      return ${isBig(type) ? '0n' : '0'};
    }`
    return this.script(source, false)
  }

  private script(source: string, runsGroups: boolean): HostScript {
    const { saved } = this
    const ownArrays = [...this.terms.memories].filter(
      ([it]) => it.space !== 'global' && it.scratchIndex === undefined && !this.isSavedArray(it),
    )
    const arrays = Object.fromEntries(ownArrays.map(([memory, name]) => [name, arrayOf(memory)]))
    return {
      source,
      parameters: this.inputs().map(({ parameter }) => parameter),
      logs: this.statements.logs,
      runsGroups,
      mostStatements: mostStatementsIn(this.body),
      makeSaved: (count, scratchLengths) => saved.map((make) => make(count, scratchLengths)),
      instantiate: () => instantiate(source, arrays),
    }
  }

  private isSavedArray({ space }: Memory): boolean {
    return space === 'private' && this.hasBarriers
  }

  /** The arguments that the code names. `read` tells the engine a number's kind before the loops, and rounds a fraction. */
  private inputs(): { name: string; parameter: Parameter; read(code: string): string }[] {
    const numbers = [...this.terms.variables].flatMap(([{ input }, name]) => {
      if (typeof input?.from !== 'number') return []
      const { type: own } = input
      const type = own.kind !== 'bigint' ? DOUBLE : own.least < 0n ? LONG : ULONG
      const read = (code: string): string => {
        if (own.kind === 'bigint') return code
        return own.kind === 'real' ? this.terms.rounded(`+${code}`) : isInt(own) ? `${code} | 0` : `+${code}`
      }
      return { name, parameter: { slot: input.from, name, type }, read }
    })
    const arrays = [...this.terms.memories].flatMap(([memory, name]) => {
      if (memory.space !== 'global') return []
      const array = { isWritten: this.statements.written.has(memory) }
      const shown = this.printer.memories.get(memory) ?? name
      return {
        name,
        parameter: { slot: memory.slot as number, name: shown, type: memory.element, array },
        read: String,
      }
    })
    return [...numbers, ...arrays].sort((a, b) => a.parameter.slot - b.parameter.slot)
  }

  /** The variables of one work-item. `codeOf` gives an id by its kind and its axis. */
  private declarations(codeOf?: (kind: string, axis: string) => string): string {
    const own = [...this.terms.variables].flatMap(([{ input }, name]) => {
      if (!input) return `let ${name} = 0;`
      return input.id ? `const ${name} = ${codeOf?.(input.id.kind, AXES[input.id.axis] as string)};` : []
    })
    return ['let index = 0, old = 0;', ...own].join('\n')
  }

  private returnIfLate(reached: string): string {
    return this.statements.counting && `if (turns > ${TURNS_IN_CHUNK}) return ${reached};`
  }

  private overItems(item: string): string {
    const codeOf = (kind: string, axis: string): string => {
      if (kind === 'local') return `(global${axis} - offset${axis}) % groupSize${axis}`
      return kind === 'group' ? `((global${axis} - offset${axis}) / groupSize${axis}) | 0` : kind + axis
    }
    return `for (let done = start; done < end; ) {
      const row = Math.floor(done / sizeX), first = (done - row * sizeX) | 0;
      const count = Math.min(sizeX - first, end - done) | 0;
      const globalY = (offsetY + (row % sizeY)) | 0, globalZ = (offsetZ + row / sizeY) | 0;
      for (let globalX = offsetX + first, last = globalX + count; globalX < last; globalX++) {
        ${this.declarations(codeOf)}
        ${item}
        ${this.returnIfLate('done + count - last + globalX + 1')}
      }
      done += count;
    }`
  }

  /**
   * In each `phase`, all work-items go from one barrier to the next, and `agreed` is the segment behind that. As on a
   * device, a group in which a check has failed stops at its next vote, which ../js/uniformity.ts explains.
   */
  private overGroups(item: string, clearing: string): string {
    const codeOf = (kind: string, axis: string): string =>
      kind === 'global' ? `corner${axis} + local${axis}` : kind + axis
    return `const groupsX = sizeX / groupSizeX, groupsY = sizeY / groupSizeY;
    for (let done = start; done < end; done++) group: {
      ${this.returnIfLate('done')}
      const row = Math.floor(done / groupsX);
      const groupX = (done - row * groupsX) | 0, groupY = (row % groupsY) | 0, groupZ = (row / groupsY) | 0;
      ${AXES.map((axis) => `const corner${axis} = offset${axis} + group${axis} * groupSize${axis};`).join('\n')}
      { let index = 0; ${clearing} }
      for (let phase = 0, hasFailed = false; phase >= 0; ) {
        let member = 0, agreed = ${NONE_YET}, vote = 0;
        for (let localZ = 0; localZ < groupSizeZ; localZ++)
        for (let localY = 0; localY < groupSizeY; localY++)
        for (let localX = 0; localX < groupSizeX; localX++) {
          ${this.declarations(codeOf)}
          ${item}
          member++;
        }
        phase = hasFailed && vote ? -1 : agreed;
      }
    }`
  }

  /** The code that takes the work-item `member` from the start of its `phase` to the next barrier, or to its end. */
  private untilBarrier(): string {
    const { terms, printer } = this
    const { all: segments } = new Segments(this.statements, (check) => printer.numberOf(check), this.body)
    const places = new Map<Variable | Memory, string>()
    const save = (owner: Variable | Memory, make: Maker): void => {
      places.set(owner, `saved${this.saved.push(make) - 1}[member]`)
    }
    for (const [variable, types] of terms.assigned)
      if (segments.filter(({ mentioned }) => mentioned.has(variable)).length > 1) save(variable, savedArrayFor(types))
    for (const memory of terms.memories.keys())
      if (this.isSavedArray(memory))
        save(memory, (length, lengths) => Array.from({ length }, () => arrayOf(memory, lengths)))
    const cases = segments.map(({ number, codes, mentioned, assigned }) => {
      const loads = [...mentioned].flatMap((it) => {
        if (!places.has(it)) return []
        return `${it.kind === 'memory' ? `const ${terms.memory(it)}` : terms.variable(it)} = ${places.get(it)};`
      })
      const stores = [...assigned].flatMap((it) => (places.has(it) ? `${places.get(it)} = ${terms.variable(it)};` : []))
      return `case ${number}: { ${loads.join(' ')} segment = -1;\nleave: {\n${codes.join('\n')}\n}\n${stores.join(' ')} break step; }`
    })
    const { node, owner } = this.all.find((it) => it.kind === 'barrier') as Statement & { kind: 'barrier' }
    const unvoted = printer.numberOf({ node, owner, about: 'only some work-items of a group have reached a barrier' })
    const stops = `saved${this.saved.push((count) => new Uint8Array(count)) - 1}`
    return `const isStopped = ${stops};
      if (phase === 0) isStopped[member] = 0;
      if (isStopped[member] === 0) item: {
        let resume = -1;
        for (let segment = phase; segment >= 0; ) step: switch (segment) {
          ${cases.join('\n')}
        }
        if (agreed === ${NONE_YET}) agreed = resume;
        else if (resume !== agreed) { noteFailure(record, vote || ${unvoted}, 0, 0); break group; }
      }`
  }
}

/** With a `result`, the function gives that for one element. Without, it is a kernel. */
export function scriptForHost(
  settings: Settings,
  body: readonly Statement[],
  printer: Printer,
  result?: { readonly term: Term; readonly type: ElementType },
): HostScript {
  const writer = new ScriptWriter(settings, body, printer, !result)
  return result ? writer.element(result.term, result.type) : writer.kernel()
}
