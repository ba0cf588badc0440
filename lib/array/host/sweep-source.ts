// Writes the JavaScript of a sweep: a loop over the positions of a shape, in row-major order, from `start` up to `end`.
//
// The outer loop takes a row at a time, and the inner one counts `along` it. Values are computed as far out as they can be.

import { type ElementType, UINT } from '../../compiler/element-types'
import { isBig } from '../../compiler/host/conversions'
import { instantiate } from '../../compiler/host/instantiate'
import { loadCode, Renderer, storeCode } from '../../compiler/host/render'
import { type Expr, substitute } from '../../compiler/ir'
import { type AccessPattern, type IndexPattern, NO_ARGUMENT } from '../access/access'
import type { Instruction } from '../access/indexing'

/** The depths at which code can stand. */
export const [ONCE, EACH_ROW, EACH_ELEMENT] = [0, 1, 2]

/** What a sweep does beside computing its values. It has the constants that it names, and `flat`, the position's index. */
export interface Body {
  readonly beforeRow?: string
  readonly each: string
  readonly afterRow?: string
}

export type Loop = (
  args: readonly unknown[],
  extents: readonly number[],
  own: readonly unknown[],
  start: number,
  end: number,
) => void

export class SweepWriter {
  readonly renderer = new Renderer()
  /** The variables of the axes, from the outermost in. */
  private readonly axes: number[]
  private readonly values = new Map<number, Expr>()

  constructor(private readonly pattern: AccessPattern) {
    this.axes = pattern.parts.flat().map(([variable]) => variable)
  }

  /** The value that the routine of this name gives. */
  read(name: string): Expr {
    const routine = this.pattern.routines.find((it) => it.name === name) as { result: number }
    return this.instruction(routine.result)
  }

  /** The names of a value's parts. */
  names(value: Expr): readonly string[] {
    return this.renderer.render(value).parts
  }

  /** The statements so far for each element, for a body that has to put them after some of its own. */
  takeElementCode(): string {
    return this.renderer.take(EACH_ELEMENT)
  }

  /** The statements that do the writes of all routines. */
  stores(): string {
    const stores = this.pattern.routines.flatMap((routine) => ('stores' in routine ? routine.stores : []))
    const codes = stores.map(({ slot, index, value }) => {
      const [type] = this.pattern.slots[slot] as [ElementType, boolean]
      const [place] = this.names(this.index(index))
      return storeCode(type, `slot${slot}`, place as string, this.names(this.instruction(value)))
    })
    return codes.join('\n')
  }

  /** The flat index within some parts of the shape, at the start of the row. */
  positionAtRow(parts: readonly number[]): string {
    const own = parts.flatMap((part) => this.pattern.parts[part] ?? []).map(([variable]) => this.axes.indexOf(variable))
    return own.reduce(
      (outer, axis) => `(${outer} * extent${axis} + ${this.isInnermost(axis) ? 0 : `axis${axis}`})`,
      '0',
    )
  }

  /** `names` are those of the body's constants. */
  instantiate({ beforeRow = '', each, afterRow = '' }: Body, names: readonly string[]): Loop {
    const { pattern, renderer, axes } = this
    const last = axes.length - 1
    const outer = axes.slice(0, -1).map((_, axis) => axis)
    const slots = pattern.slots.map(([type, isArray], slot) => {
      const read = isArray || type.part || isBig(type) ? `args[${slot}]` : `+args[${slot}]`
      return `const slot${slot} = ${read};`
    })
    const numbers = Array.from(
      { length: pattern.numberCount },
      (_, at) => `const number${at} = args[${slots.length + at}] | 0;`,
    )
    const nextRow = outer.reduce(
      (carry, axis) =>
        `axis${axis}++; ${axis === 0 ? '' : `if (axis${axis} === extent${axis}) { axis${axis} = 0; ${carry} }`}`,
      '',
    )
    const source = `function (args, extents, own, start, end) {
      ${[...slots, ...numbers].join('\n')}
      ${axes.map((_, axis) => `const extent${axis} = extents[${axis}];`).join('\n')}
      ${names.map((name, position) => `const ${name} = own[${position}];`).join('\n')}
      ${renderer.take(ONCE)}
      let rest = Math.floor(start / extent${last}), first = start - rest * extent${last};
      ${outer
        .toReversed()
        .map((axis) => `let axis${axis} = (rest % extent${axis}) | 0; rest = Math.floor(rest / extent${axis});`)
        .join('\n')}
      for (let rowStart = (start - first) | 0; rowStart < end; rowStart += extent${last}) {
        const stop = Math.min(extent${last}, end - rowStart);
        ${renderer.take(EACH_ROW)}
        ${beforeRow}
        for (let along = first | 0; along < stop; along++) {
          const flat = (rowStart + along) | 0;
          ${renderer.take(EACH_ELEMENT)}
          ${each}
        }
        ${afterRow}
        first = 0;
        ${nextRow}
      }
    }`
    return instantiate(source, renderer.bindings)
  }

  private isInnermost(axis: number): boolean {
    return axis === this.axes.length - 1
  }

  /** Indices are below 2^31, so a sum of their terms may wrap on the way. That spares the engine its checks. */
  private index(number: number): Expr {
    const { renderer, pattern, axes } = this
    const { offset, terms } = pattern.indices[number] as IndexPattern
    const byDepth: string[][] = [offset === NO_ARGUMENT ? [] : [`number${offset}`], [], []]
    for (const [variable, factor] of terms) {
      const axis = axes.indexOf(variable)
      const { parts, depth } =
        axis < 0
          ? renderer.render(this.instruction(pattern.computedBy[variable] as number))
          : this.isInnermost(axis)
            ? { parts: ['along'], depth: EACH_ELEMENT }
            : { parts: [`axis${axis}`], depth: EACH_ROW }
      byDepth[depth]?.push(factor === NO_ARGUMENT ? (parts[0] as string) : `Math.imul(${parts[0]}, number${factor})`)
    }
    let sum: Expr | undefined
    for (const [depth, codes] of byDepth.entries())
      if (codes.length > 0)
        sum = renderer.define(UINT, [`((${[...(sum ? this.names(sum) : []), ...codes].join(' + ')}) | 0)`], depth)
    return sum ?? renderer.define(UINT, ['0'], ONCE)
  }

  private instruction(number: number): Expr {
    if (!this.values.has(number)) this.values.set(number, this.make(this.pattern.instructions[number] as Instruction))
    return this.values.get(number) as Expr
  }

  private make(instruction: Instruction): Expr {
    const { renderer, pattern } = this
    switch (instruction.kind) {
      case 'scalar': {
        const [type] = pattern.slots[instruction.slot] as [ElementType, boolean]
        const name = `slot${instruction.slot}`
        return renderer.define(type, type.part ? [`+${name}[0]`, `+${name}[1]`] : [name], ONCE)
      }
      case 'load': {
        const [type] = pattern.slots[instruction.slot] as [ElementType, boolean]
        const { parts, depth } = renderer.render(this.index(instruction.index))
        return renderer.define(type, loadCode(type, `slot${instruction.slot}`, parts[0] as string), depth)
      }
      case 'index':
        return this.index(instruction.index)
      case 'digit': {
        const { divisor, modulus } = instruction
        const { parts, depth } = renderer.render(this.index(instruction.index))
        const quotient = divisor === NO_ARGUMENT ? parts[0] : `((${parts[0]} / (number${divisor} >>> 0)) | 0)`
        return renderer.define(UINT, [`(${quotient} % (number${modulus} >>> 0))`], depth)
      }
      case 'formula': {
        const operands = instruction.operands.map((operand) => this.instruction(operand))
        const { parts, depth } = renderer.render(substitute(instruction.formula.expr, operands))
        return renderer.variable(instruction.formula.expr.type, parts, depth)
      }
      default:
        throw new Error(`a sweep cannot compute a ${instruction.kind}`)
    }
  }
}
