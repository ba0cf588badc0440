// Writes a plan as the functions by which a kernel gets elements. Index arithmetic is IR like any other.

import { type ElementType, INT, LONG, storageOf, UINT } from '../../compiler/element-types'
import * as ir from '../../compiler/ir'
import { cast, type Expr, infix, text } from '../../compiler/ir'
import { render, renderBody } from '../../compiler/render'
import type { Engine } from '../runtime/engine'
import type { Atom, Axis, Index, Plan, Step } from './plan'

/** How a kernel names an element: by one number for each part, which counts through that part's axes. */
export interface Arrangement {
  readonly parts: readonly (readonly Axis[])[]
  /** The parts along which `AT_BLOCK` gives four elements each. */
  readonly blocked: readonly number[]
  /** What all names in the source begin with, so that one kernel can read several values. */
  readonly prefix?: string
  /** For a value that follows the kernel's own routine: the type of the routine's results. */
  readonly total?: ElementType
  /** Whether to define `ADDRESS`. The value is then a stored one, or a view of one. */
  readonly hasAddress?: boolean
}

/** An argument that comes from a value. */
export interface Slot {
  readonly type: ElementType
  readonly isArray: boolean
}

/** How far one element of a block is from the block's first, along each axis. */
type Lane = ReadonlyMap<Atom, number>

class Writer {
  /** The strides, offsets and extents that the kernel takes as arguments, so that one kernel serves many shapes. */
  readonly numbers: { type: ElementType; value: number }[] = []
  private readonly numberNames = new Map<object, Map<unknown, Expr>>()
  private readonly positions = new Map<Atom, Expr>()

  constructor(
    parts: Arrangement['parts'],
    private readonly indexType: ElementType,
    private readonly prefix: string,
  ) {
    for (const [part, axes] of parts.entries()) {
      let rest = text(`a${part}`, indexType)
      for (const axis of axes.slice(1).reverse()) {
        const [whole, extent] = [cast(rest, UINT), this.number(axis, 'extent', axis.extent, UINT)]
        rest = infix(whole, '/', extent)
        this.positions.set(axis.atom, cast(infix(whole, '-', infix(rest, '*', extent)), indexType))
      }
      if (axes[0]) this.positions.set(axes[0].atom, cast(rest, indexType))
    }
  }

  exprOf(step: Step, lane: Lane, known = new Map<Step, Expr>()): Expr {
    if (!known.has(step)) known.set(step, this.make(step, lane, known))
    return known.get(step) as Expr
  }

  private make(step: Step, lane: Lane, known: Map<Step, Expr>): Expr {
    if (step.kind === 'scalar') return text(`${this.prefix}p${step.slot}`, step.type)
    if (step.kind === 'total') return ir.load('totals', text(String([...lane.values()][0] ?? 0), INT), step.type)
    if (step.kind === 'formula') {
      return ir.substitute(
        step.formula.expr,
        step.operands.map((operand) => this.exprOf(operand, lane, known)),
      )
    }
    const vectorAxis = step.kind === 'load' && [...lane.keys()].find((axis) => this.isAligned(step.index, axis))
    const index = this.indexOf(step.index, vectorAxis ? new Map(lane).set(vectorAxis, 0) : lane, known)
    if (step.kind === 'index') return cast(index, UINT)
    if (step.kind === 'digit') {
      const quotient =
        step.divisor === 1
          ? cast(index, UINT)
          : infix(cast(index, UINT), '/', this.number(step, 'divisor', step.divisor, UINT))
      return infix(quotient, '%', this.number(step, 'modulus', step.modulus, UINT))
    }
    const array = `${this.prefix}p${step.slot}`
    return vectorAxis
      ? ir.loadLane(array, index, lane.get(vectorAxis) as number, step.type)
      : ir.load(array, index, step.type)
  }

  /** Whether each four elements along `axis` are a vector in memory. */
  private isAligned({ offset, terms }: Index, axis: Atom): boolean {
    const fits = ([atom, factor]: [Atom, number]): boolean =>
      atom === axis || (!atom.step && (factor % 4 === 0 || !this.positions.has(atom)))
    return terms.get(axis) === 1 && offset % 4 === 0 && [...terms].every(fits)
  }

  /** Each partial sum is the index of some element, so none overflows. */
  private indexOf(index: Index, lane: Lane, known: Map<Step, Expr>): Expr {
    const { indexType } = this
    const number = (name: unknown, value: number): Expr => cast(this.number(index, name, value, INT), indexType)
    const [summands, shifts] = [index.offset === 0 ? [] : [number('offset', index.offset)], [] as Expr[]]
    for (const [atom, factor] of index.terms) {
      // An atom with no position is an outer axis that has been joined with an inner one.
      const position = atom.step ? cast(this.exprOf(atom.step, lane, known), indexType) : this.positions.get(atom)
      if (!position) continue
      const scaled = (count: Expr): Expr => (factor === 1 ? count : infix(count, '*', number(atom, factor)))
      summands.push(scaled(position))
      if (lane.get(atom)) shifts.push(scaled(text(String(lane.get(atom)), indexType)))
    }
    const [first = text('0', indexType), ...others] = [...summands, ...shifts]
    return others.reduce((sum, next) => infix(sum, '+', next), first)
  }

  private number(owner: object, name: unknown, value: number, type: ElementType): Expr {
    const names = this.numberNames.get(owner) ?? new Map<unknown, Expr>()
    this.numberNames.set(owner, names)
    if (!names.has(name)) names.set(name, text(`${this.prefix}s${this.numbers.push({ type, value }) - 1}`, type))
    return names.get(name) as Expr
  }
}

/** Every combination of 0 to 3 for `count` parts, the last changing fastest. */
function offsetsOf(count: number): number[][] {
  return count === 0 ? [[]] : offsetsOf(count - 1).flatMap((outer) => [0, 1, 2, 3].map((inner) => [...outer, inner]))
}

/**
 * The source defines:
 * - `T`, the type that the first root is computed in, and `INPUTS`, which ends a kernel's parameters;
 * - `AT(a, ...)`, an element, and `SECOND_AT(a, ...)`, that of a second root;
 * - `AT_BLOCK(a, ..., v)`, which puts a block of elements into `v`. Its numbers along the blocked parts are multiples of 4.
 * - `ADDRESS(a, ...)`, a pointer to an element.
 *
 * With a `total`, the first argument of `AT` and `AT_BLOCK` points to the routine's results for those elements.
 * `numbers` are the arguments that follow those of the slots.
 */
export function writeAccess(
  plan: Plan,
  { parts, blocked, prefix = '', total, hasAddress }: Arrangement,
  slots: readonly Slot[],
  engine: Engine,
): { source: string; numbers: number[] } {
  // A CPU's compiler vectorizes a loop only if its indices are as wide as addresses.
  const indexType = engine.isSerial ? LONG : INT
  const writer = new Writer(parts, indexType, prefix)
  const names = parts.map((_, part) => `a${part}`)
  const parameters = [
    ...(total ? [`const ${total.name} *totals`] : []),
    ...names.map((name) => `${indexType.name} ${name}`),
  ]
  /** A function of the position and the inputs, and the macro that passes the inputs to it. */
  const define = (macro: string, result: string, body: string, ...more: string[]): string => {
    const [own, name] = [[...parameters, ...more], prefix + macro]
    const passed = own.map((parameter) => /\w+$/.exec(parameter)?.[0])
    return `INLINE ${result} compute${name}(${own.join(', ')} ${prefix}PASSED) {\n${body}\n}
      #define ${name}(${passed}) compute${name}(${passed} ${prefix}ARGUMENTS)`
  }
  const roots = plan.roots.map((root) => engine.lowered(writer.exprOf(root, new Map())))
  const functions = roots.map((root, number) =>
    define(number === 0 ? 'AT' : 'SECOND_AT', root.type.name, renderBody(root)),
  )
  if (hasAddress) {
    const { type, detail: array, args } = roots[0] as Expr
    const index = render(args)
    functions.push(
      define(
        'ADDRESS',
        `global const ${storageOf(type)} *`,
        `${index.statements}\nreturn ${array} + ${index.names[0]};`,
      ),
    )
  }
  if (blocked.length > 0) {
    const lanes = offsetsOf(blocked.length)
    const axes = blocked.map((part) => parts[part]?.at(-1))
    let body: string
    // Four neighbours have the same position along the part's other axes only if its last axis ends with a block.
    if (axes.every((axis, index) => axis && (axis.extent % 4 === 0 || parts[blocked[index] as number]?.length === 1))) {
      const laneOf = (offsets: number[]): Lane =>
        new Map(axes.map((axis, index) => [(axis as Axis).atom, offsets[index] as number]))
      const block = render(
        lanes.map((offsets) => engine.lowered(writer.exprOf(plan.roots[0] as Step, laneOf(offsets)))),
      )
      body = `${block.statements}\n${block.names.map((name, lane) => `block[${lane}] = ${name};`).join(' ')}`
    } else {
      const moved = (offsets: number[]): string[] =>
        names.map((name, part) => `${name} + ${offsets[blocked.indexOf(part)] ?? 0}`)
      body = lanes.map((offsets, lane) => `block[${lane}] = ${prefix}AT(${moved(offsets)});`).join('\n')
    }
    functions.push(define('AT_BLOCK', 'void', body, `${prefix}T *block`))
  }
  const inputs = [
    ...slots.map(({ type, isArray }, slot) => [
      isArray ? `global const ${storageOf(type)} *restrict` : type.name,
      `${prefix}p${slot}`,
    ]),
    ...writer.numbers.map(({ type }, number) => [type.name, `${prefix}s${number}`]),
  ]
  const source = `
    #define ${prefix}T ${roots[0]?.type.name}
    #define ${prefix}INPUTS ${inputs.map(([type, name]) => `, ${type} ${name}`).join('')}
    // Oclgrind cannot run what a function with restrict parameters leaves behind when it is inlined.
    #define ${prefix}PASSED ${inputs.map(([type, name]) => `, ${type?.replace('restrict', '')} ${name}`).join('')}
    #define ${prefix}ARGUMENTS ${inputs.map(([, name]) => `, ${name}`).join('')}
    ${[...new Set(roots.flatMap(ir.nodesOf).flatMap((node) => node.definition ?? []))].join('\n')}
    ${functions.join('\n')}
  `
  return { source, numbers: writer.numbers.map(({ value }) => value) }
}
