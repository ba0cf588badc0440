// Writes an access pattern as the functions by which a kernel gets and stores elements. Index arithmetic is IR too.

import { type ElementType, INT, LONG, storageOf, UINT } from '../../compiler/element-types'
import * as ir from '../../compiler/ir'
import { cast, type Expr, infix, text } from '../../compiler/ir'
import { render, store4Code, storeCode } from '../../compiler/render'
import { adapted } from '../../compiler/target'
import { type AccessPattern, type IndexPattern, NO_ARGUMENT } from '../access/access'
import type { Instruction, Routine, Store } from '../access/indexing'
import type { Profile } from '../profile'

/** One element of a block: how far it is from the block's first along each blocked variable, and its values so far. */
interface Lane {
  readonly distances: ReadonlyMap<number, number>
  readonly known: Map<number, Expr>
}

const COUNT = text('count', INT)

/** Every combination of 0 to 3 for `count` parts, the last changing fastest. */
function distancesOf(count: number): number[][] {
  if (count === 0) return [[]]
  return distancesOf(count - 1).flatMap((outer) => [0, 1, 2, 3].map((inner) => [...outer, inner]))
}

class Writer {
  private readonly prefix: string
  /** A CPU's compiler vectorizes a loop only if its indices are as wide as addresses. */
  private readonly indexType: ElementType
  private readonly positions = new Map<number, Expr>()
  /** The sources of the functions that were compiled from JavaScript. */
  private readonly definitions = new Set<string>()

  constructor(
    private readonly pattern: AccessPattern,
    private readonly profile: Profile,
  ) {
    this.prefix = pattern.prefix ?? ''
    this.indexType = profile.isSerial ? LONG : INT
    for (const [part, axes] of pattern.parts.entries()) {
      let rest = text(`a${part}`, this.indexType)
      for (const [variable, extent] of axes.slice(1).reverse()) {
        const whole = cast(rest, UINT)
        rest = infix(whole, '/', this.number(extent, UINT))
        const remainder = infix(whole, '-', infix(rest, '*', this.number(extent, UINT)))
        this.positions.set(variable, cast(remainder, this.indexType))
      }
      if (axes[0]) this.positions.set(axes[0][0], cast(rest, this.indexType))
    }
  }

  source(): string {
    const { pattern, prefix } = this
    const functions = pattern.routines.flatMap((routine) => this.functionsOf(routine))
    const written = pattern.routines.flatMap((it) => ('stores' in it ? it.stores.map(({ slot }) => slot) : []))
    const inputs = [
      ...pattern.slots.map(([type, isArray], slot) => {
        const pointer = `global ${written.includes(slot) ? '' : 'const '}${storageOf(type)} *restrict`
        return [isArray ? pointer : type.name, this.slotName(slot)]
      }),
      ...Array.from({ length: pattern.numberCount }, (_, number) => ['int', `${prefix}s${number}`]),
    ]
    return `
      #define ${prefix}INPUTS ${inputs.map(([type, name]) => `, ${type} ${name}`).join('')}
      // Oclgrind cannot run what a function with restrict parameters leaves behind when it is inlined.
      #define ${prefix}PASSED ${inputs.map(([type, name]) => `, ${type?.replace('restrict', '')} ${name}`).join('')}
      #define ${prefix}ARGUMENTS ${inputs.map(([, name]) => `, ${name}`).join('')}
      ${[...this.definitions, ...functions].join('\n')}
    `
  }

  private functionsOf(routine: Routine): string[] {
    const { blocked = [], straddles, hasAddress } = this.pattern
    const single = [this.laneAt([])]
    const lanes = straddles ? undefined : distancesOf(blocked.length).map((distances) => this.laneAt(distances))
    const count = 'int count'
    if ('stores' in routine) {
      const functions = [this.define(routine.name, 'void', this.storing(routine.stores, single))]
      if (blocked.length === 0) return functions
      // A lane that repeated the last one would read what that has stored, if the kernel updates an array in place.
      const guard = (lane: number): string => (this.pattern.isRagged && lane > 0 ? `if (${lane} < count) ` : '')
      const body = lanes ? this.storing(routine.stores, lanes) : this.laneByLane(routine.name, guard)
      return [...functions, this.define(`${routine.name}_BLOCK`, 'void', body, count)]
    }
    const element = this.exprOf(routine.result, single[0] as Lane)
    const { statements, names } = this.rendered([element])
    const typeName = routine.name === 'AT' ? 'T' : `${routine.name}_T`
    const functions = [
      `#define ${this.prefix}${typeName} ${element.type.name}`,
      this.define(routine.name, element.type.name, `${statements}\nreturn ${names[0]};`),
    ]
    if (hasAddress) {
      const index = this.rendered(element.args)
      const body = `${index.statements}\nreturn ${element.detail} + ${index.names[0]};`
      functions.push(this.define('ADDRESS', `global const ${storageOf(element.type)} *`, body))
    }
    if (blocked.length === 0) return functions
    const block = lanes && this.rendered(lanes.map((lane) => this.exprOf(routine.result, lane)))
    const body = block
      ? `${block.statements}\n${block.names.map((name, lane) => `block[${lane}] = ${name};`).join(' ')}`
      : this.laneByLane(routine.name, (lane) => `block[${lane}] = `)
    return [...functions, this.define(`${routine.name}_BLOCK`, 'void', body, count, `${element.type.name} *block`)]
  }

  /** A function of the position and the inputs, and the macro that passes the inputs to it. */
  private define(macro: string, result: string, body: string, ...more: string[]): string {
    const { pattern, prefix, indexType } = this
    const own = [...(pattern.totals ?? []), ...pattern.parts.map((_, part) => `${indexType.name} a${part}`), ...more]
    const passed = own.map((parameter) => /\w+$/.exec(parameter)?.[0])
    return `INLINE ${result} compute${prefix}${macro}(${own.join(', ')} ${prefix}PASSED) {\n${body}\n}
      #define ${prefix}${macro}(${passed}) compute${prefix}${macro}(${passed} ${prefix}ARGUMENTS)`
  }

  /** The body of a block's function that calls the function `name` for each lane. */
  private laneByLane(name: string, before: (lane: number) => string): string {
    const { parts, blocked = [], totals = [], isRagged } = this.pattern
    const calls = distancesOf(blocked.length).map((distances, lane) => {
      const distance = isRagged ? `min(${lane}, count - 1)` : lane
      // A pointer to totals has one for each lane.
      const passed = totals.map((it) => `${/\w+$/.exec(it)?.[0]}${it.includes('*') ? ` + ${distance}` : ''}`)
      const moved = parts.map((_, part) => {
        const own = distances[blocked.indexOf(part)]
        return own ? `a${part} + ${isRagged ? distance : own}` : `a${part}`
      })
      return `${before(lane)}${this.prefix}${name}(${[...passed, ...moved].join(', ')});`
    })
    return calls.join('\n')
  }

  private storing(stores: readonly Store[], lanes: readonly Lane[]): string {
    const exprs = stores.flatMap(({ index, value }) =>
      lanes.flatMap((lane) => [this.indexOf(index, lane), this.exprOf(value, lane)]),
    )
    const { statements, names } = this.rendered(exprs)
    const lines = [statements]
    for (const [number, { slot, index }] of stores.entries()) {
      const [type] = this.pattern.slots[slot] as AccessPattern['slots'][number]
      const array = this.slotName(slot)
      const placeOf = (lane: number): string => names[2 * (number * lanes.length + lane)] as string
      const valueAt = (lane: number): string => names[2 * (number * lanes.length + lane) + 1] as string
      // The lanes beyond a ragged block's count repeat the last one, so they store the same value again.
      const singly = (some: number[]): string =>
        some.map((lane) => `${storeCode(type, array, placeOf(lane), valueAt(lane))};`).join(' ')
      const along = (this.pattern.indices[index] as IndexPattern).vectorVariable
      if (lanes.length === 1 || along === undefined || along !== [...(lanes[0] as Lane).distances.keys()].at(-1)) {
        lines.push(singly([...lanes.keys()]))
        continue
      }
      for (let first = 0; first < lanes.length; first += 4) {
        const four = [first, first + 1, first + 2, first + 3]
        const vector = `{ const ${type.name} four[4] = {${four.map(valueAt)}}; ${store4Code(type, array, placeOf(first), 'four')}; }`
        const isWhole = `count == 4 && (${placeOf(first)} & 3) == 0`
        lines.push(this.pattern.isRagged ? `if (${isWhole}) ${vector} else { ${singly(four)} }` : vector)
      }
    }
    return lines.join('\n')
  }

  private rendered(roots: readonly Expr[]): { statements: string; names: string[] } {
    const known = new Map<Expr, void>()
    for (const root of roots)
      ir.fold(root, ({ definition }) => void (definition && this.definitions.add(definition)), known)
    return render(adapted(roots, this.profile))
  }

  private laneAt(distances: readonly number[]): Lane {
    const { parts, blocked = [] } = this.pattern
    const variableOf = (at: number): number => parts[blocked[at] as number]?.at(-1)?.[0] as number
    return { distances: new Map(distances.map((distance, at) => [variableOf(at), distance])), known: new Map() }
  }

  private slotName(slot: number): string {
    return `${this.prefix}p${slot}`
  }

  private number(argument: number, type: ElementType): Expr {
    return cast(text(`${this.prefix}s${argument}`, INT), type)
  }

  private distanceCode(distance: number): string {
    return this.pattern.isRagged && distance > 0 ? `min(${distance}, count - 1)` : String(distance)
  }

  private exprOf(number: number, lane: Lane): Expr {
    if (!lane.known.has(number))
      lane.known.set(number, this.make(this.pattern.instructions[number] as Instruction, lane))
    return lane.known.get(number) as Expr
  }

  private make(instruction: Instruction, lane: Lane): Expr {
    switch (instruction.kind) {
      case 'scalar':
        return text(this.slotName(instruction.slot), this.pattern.slots[instruction.slot]?.[0] as ElementType)
      case 'total':
        return this.totalOf(instruction.code, instruction.type, [...lane.distances.values()][0] ?? 0)
      case 'formula': {
        const operands = instruction.operands.map((operand) => this.exprOf(operand, lane))
        return ir.substitute(instruction.formula.expr, operands)
      }
      case 'index':
        return cast(this.indexOf(instruction.index, lane), UINT)
      case 'digit': {
        const { index, divisor, modulus } = instruction
        const whole = cast(this.indexOf(index, lane), UINT)
        const quotient = divisor === NO_ARGUMENT ? whole : infix(whole, '/', this.number(divisor, UINT))
        return infix(quotient, '%', this.number(modulus, UINT))
      }
      case 'load':
        return this.loadOf(instruction.slot, instruction.index, lane)
    }
  }

  /** A lane beyond the count takes the last one's total. An index that is no constant would put the totals in memory. */
  private totalOf(code: string, type: ElementType, distance: number): Expr {
    const own = text(code.replace('#', String(distance)), type)
    if (!this.pattern.isRagged || distance === 0 || !code.includes('#')) return own
    return ir.select(infix(COUNT, '>', text(String(distance), INT)), own, this.totalOf(code, type, distance - 1))
  }

  private loadOf(slot: number, index: number, lane: Lane): Expr {
    const [type] = this.pattern.slots[slot] as AccessPattern['slots'][number]
    const along = (this.pattern.indices[index] as IndexPattern).vectorVariable
    const distance = along === undefined ? undefined : lane.distances.get(along)
    if (distance === undefined) return ir.load(this.slotName(slot), this.indexOf(index, lane), type)
    const first = this.indexOf(index, { ...lane, distances: new Map(lane.distances).set(along as number, 0) })
    return ir.loadLane(this.slotName(slot), first, distance, type, this.pattern.isRagged ? COUNT : undefined)
  }

  /** Each partial sum is the index of some element, so none overflows. */
  private indexOf(index: number, lane: Lane): Expr {
    const { indexType, pattern } = this
    const { offset, terms } = pattern.indices[index] as IndexPattern
    const summands = offset === NO_ARGUMENT ? [] : [this.number(offset, indexType)]
    const shifts: Expr[] = []
    for (const [variable, factor] of terms) {
      const scaled = (count: Expr): Expr =>
        factor === NO_ARGUMENT ? count : infix(count, '*', this.number(factor, indexType))
      const instruction = pattern.computedBy[variable]
      const position = instruction === undefined ? this.positions.get(variable) : this.exprOf(instruction, lane)
      summands.push(scaled(cast(position as Expr, indexType)))
      const distance = lane.distances.get(variable)
      if (distance) shifts.push(scaled(cast(text(this.distanceCode(distance), INT), indexType)))
    }
    const [first = text('0', indexType), ...others] = [...summands, ...shifts]
    return others.reduce((sum, next) => infix(sum, '+', next), first)
  }
}

/**
 * The source defines `INPUTS`, which ends a kernel's parameters, and for each of the pattern's functions:
 * - `NAME(a, ...)`, which gives or stores the element at a position. The type of `AT` is `T`, and that of others `NAME_T`.
 * - `NAME_BLOCK(a, ..., count, v)`, which puts a block of elements into `v`, or without `v` stores one. `count` is the
 *   number of positions in a ragged block, and is otherwise ignored.
 * - `ADDRESS(a, ...)`, a pointer to an element.
 */
export const accessSource = (pattern: AccessPattern, profile: Profile): string => new Writer(pattern, profile).source()
