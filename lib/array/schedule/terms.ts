// The nodes of one step as plain data, cut off from memory and scalars. Kernels are chosen and written from these alone.

import type { ElementType, Scalar } from '../../compiler/element-types'
import type { Expr } from '../../compiler/ir'
import { converted } from '../graph/forms'
import { formulaOf, type Operands } from '../graph/formula'
import type { Parameters } from '../graph/operations'
import { type Input, Value } from '../graph/value'
import { isSameShape, lengthOf, type Shape } from '../shape'
import { type View, wholeView } from '../view'
import type { Step } from './plan'

/** A view whose offset is an argument of each run, so that one recipe serves a window that moves through an array. */
export interface MovingView extends View {
  /** The number among the step's members of the one that has the view. A view without this stays where it is. */
  readonly member?: number
}

interface TermParameters extends Omit<Parameters, 'stored' | 'view'> {
  view: MovingView
  /** An index that is `distance` beyond the offset of a moving view. */
  moved: { readonly member: number; readonly distance: number }
  /** The number of a buffer. The step's inputs come first, then its outputs, and then its scratch memory. */
  stored: number
  /** The number of one of the step's scalars. */
  scalar: number
  /** A scalar that follows from the sizes. */
  fixed: Scalar['value']
  /** OpenCL C for what the kernel itself has computed. In a block of elements, `#` stands for the lane. */
  total: string
}

export interface TermOf<Op extends keyof TermParameters> {
  readonly op: Op
  readonly params: TermParameters[Op]
  readonly inputs: readonly Term[]
  readonly type: ElementType
  readonly shape: Shape
  readonly length: number
}

export type Term = { [Op in keyof TermParameters]: TermOf<Op> }[keyof TermParameters]
export type Stored = TermOf<'stored'>
export type ScalarTerm = TermOf<'scalar'> | TermOf<'fixed'>

/** Stores each element of `value` in `target`: at its own flat index, or where `place` says. */
export interface Write {
  readonly target: Stored
  readonly value: Term
  readonly place?: MovingView
}

export function termOf<Op extends keyof TermParameters>(
  op: Op,
  params: TermParameters[Op],
  inputs: readonly Term[],
  type: ElementType,
  shape: Shape,
): TermOf<Op> {
  return { op, params, inputs, type, shape, length: lengthOf(shape) }
}

export const viewed = (source: Term, view: View): Term => termOf('view', view, [source], source.type, view.shape)

export function reshaped(source: Term, shape: Shape): Term {
  return isSameShape(source.shape, shape) ? source : viewed(source, wholeView(shape))
}

export const fixed = (type: ElementType, value: Scalar['value']): ScalarTerm => termOf('fixed', value, [], type, [])

/** The first input is an array, and the other arrays have its shape. `name` and the types must decide what `write` gives. */
export function computed(name: string, inputs: readonly Term[], write: (operands: Operands) => Expr): Term {
  const formula = formulaOf(name, inputs, write)
  return termOf('formula', formula, inputs, formula.expr.type, (inputs[0] as Term).shape)
}

export function castTerm(source: Term, type: ElementType): Term {
  return source.type === type ? source : computed(`as ${type.array.name}`, [source], ([it]) => converted(it, type))
}

/** The elements of the flat `source` at `positions`. */
export function taken(source: Term, positions: Term): Term {
  return termOf('take', { first: 0, end: source.shape.length }, [source, positions], source.type, positions.shape)
}

/** `root` with each term that is a key of `replacements` replaced. The map also remembers the terms made on the way. */
export function replaced(root: Term, replacements: Map<Term, Term>): Term {
  let result = replacements.get(root)
  if (result) return result
  const inputs = root.inputs.map((input) => replaced(input, replacements))
  result = inputs.every((input, index) => input === root.inputs[index]) ? root : { ...root, inputs }
  replacements.set(root, result)
  return result
}

/** `writes` with `result` in the place of the product or reduction `anchor`, whose epilogue they are. */
export function withReplaced(writes: readonly Write[], anchor: Term, result: Term): Write[] {
  const replacements = new Map<Term, Term>().set(anchor, result)
  return writes.map(({ target, value, place }) => ({ target, value: replaced(value, replacements), place }))
}

/** The terms behind `roots` and the roots themselves, each once and after its own inputs. */
export function inOrder(roots: readonly Term[], found = new Set<Term>()): Set<Term> {
  for (const root of roots) if (!found.has(root)) inOrder(root.inputs, found).add(root)
  return found
}

/** The view of a value that is one, or the part that an update writes. */
export const windowOf = (value: Value): View | undefined => value.paramsOf('view') ?? value.paramsOf('update')?.part

/** Whether a member has an offset that goes into kernels only as a term of an index. */
export function mayMove({ op, members, inputs }: Step, value: Value, values: readonly Value[]): boolean {
  const isPlainCopy = op === 'copy' || (op === 'formula' && members.length === 1)
  if (isPlainCopy || value.op !== 'view') return !isPlainCopy && value.op === 'update'
  return inputs.some((position) => values[position] === value.inputs[0])
}

/** An offset of 0 stays where it is, since it may spare a copy. */
function paramsOf(step: Step, member: number, values: readonly Value[]): unknown {
  const value = values[step.members[member] as number] as Value
  const window = value.op === 'formula' ? undefined : windowOf(value)
  if (!window?.offset || !mayMove(step, value, values)) return value.params
  const view = { shape: window.shape, strides: window.strides, offset: window.offset, member }
  return value.op === 'view' ? view : { ...value.paramsOf('update'), part: view }
}

/** The term among `made` that computes the same as `value` would from `inputs`. A variance computes the mean again, which a layer norm has already. */
function twinOf(
  value: Value,
  inputs: readonly Term[],
  made: readonly Term[],
  kinds: readonly number[],
): Term | undefined {
  if (value.op !== 'formula' && value.op !== 'reduce') return undefined
  for (let index = kinds.indexOf(value.kind); index >= 0; index = kinds.indexOf(value.kind, index + 1)) {
    const other = made[index] as Term
    if (isSameShape(other.shape, value.shape) && inputs.every((it, at) => it === other.inputs[at])) return other
  }
  return undefined
}

/** What a step must write. `values` are those of the survey. Scalars are numbered in the order of the members. */
export function writesOf(step: Step, values: readonly Value[], hasMovingViews = true): Write[] {
  const positions = step.inputs.concat(step.members)
  const own: Value[] = []
  const kinds: number[] = []
  const terms: Term[] = []
  let scalarCount = 0
  for (let index = 0; index < positions.length; index++) {
    const value = values[positions[index] as number] as Value
    const member = index - step.inputs.length
    const inputs: Term[] = []
    for (let operand = 0; member >= 0 && operand < value.inputs.length; operand++) {
      const input = value.inputs[operand] as Input
      inputs.push(
        input instanceof Value
          ? (terms[own.indexOf(input)] as Term)
          : termOf('scalar', scalarCount++, [], input.type, []),
      )
    }
    const { type, shape, length } = value
    // For `explain`, an input may still be lazy.
    const op = member < 0 ? 'stored' : value.op
    const params = member < 0 ? index : hasMovingViews ? paramsOf(step, member, values) : value.params
    const twin = member < 0 ? undefined : twinOf(value, inputs, terms, kinds)
    terms.push(twin ?? ({ op, params, inputs, type, shape, length } as Term))
    own.push(value)
    kinds.push(member < 0 ? 0 : value.kind)
  }
  return step.outputs.map((position, number) => {
    const value = terms[positions.indexOf(position)] as Term
    return { target: termOf('stored', step.inputs.length + number, [], value.type, value.shape), value }
  })
}
