// Works out which element of each stored array one element of a waiting value needs.
//
// The position in each array is linear in the root's axes wherever the views allow. So views cost a kernel only
// strides, and axes that are contiguous in every array become one.

import type { ElementType } from '../../compiler/element-types'
import { type Shape, stridesOf } from '../shape'
import { coordinatesOf, type Linear, simplify, type Variable, weightedSum } from '../view'
import type { Formula } from './formula'
import { type Input, Value } from './value'

/** An axis of the kernel, or with `step` a position that has to be computed. */
export interface Atom extends Variable {
  readonly step?: Step
}
export type Index = Linear<Atom>

/** `slot` is the number of a kernel's argument. */
export type Step =
  | { readonly kind: 'scalar'; readonly slot: number; readonly type: ElementType }
  | { readonly kind: 'load'; readonly slot: number; readonly type: ElementType; readonly index: Index }
  /** What the kernel's own routine has computed for this element. */
  | { readonly kind: 'total'; readonly type: ElementType }
  | { readonly kind: 'index'; readonly index: Index }
  | { readonly kind: 'digit'; readonly index: Index; readonly divisor: number; readonly modulus: number }
  | { readonly kind: 'formula'; readonly formula: Formula; readonly operands: readonly Step[] }

/** One or more neighbouring axes of the root. Its position counts in steps of the innermost of those, `atom`. */
export interface Axis {
  readonly atom: Atom
  readonly extent: number
}

export interface Plan {
  readonly roots: readonly Step[]
  /** The root's axes, in the parts that the boundaries divide them into. */
  readonly parts: readonly (readonly Axis[])[]
  readonly loads: readonly Index[]
}

class Planner {
  readonly indices: Index[] = []
  readonly loads: Index[] = []
  private readonly known = new Map<Value, Map<string, Step>>()
  private readonly atomIds = new Map<Atom, number>()

  constructor(private readonly slots: ReadonlyMap<Input, number>) {}

  stepOf(input: Input, index: Index): Step {
    if (!(input instanceof Value)) return { kind: 'scalar', slot: this.slots.get(input) as number, type: input.type }
    const steps = this.known.get(input) ?? new Map<string, Step>()
    this.known.set(input, steps)
    const key = `${index.offset} ${[...index.terms].map(([atom, factor]) => `${this.idOf(atom)}*${factor}`)}`
    if (!steps.has(key)) steps.set(key, this.make(input, index))
    return steps.get(key) as Step
  }

  private idOf(atom: Atom): number {
    if (!this.atomIds.has(atom)) this.atomIds.set(atom, this.atomIds.size)
    return this.atomIds.get(atom) as number
  }

  private make(value: Value, index: Index): Step {
    const { operation, type } = value
    if (!operation || operation.kind === 'index') {
      this.indices.push(index)
      if (operation) return { kind: 'index', index }
      this.loads.push(index)
      return { kind: 'load', slot: this.slots.get(value) as number, type, index }
    }
    if (operation.kind === 'routine') {
      return { kind: 'formula', formula: operation.formula, operands: [{ kind: 'total', type: operation.total }] }
    }
    const [source, positions] = operation.inputs as [Value, Value]
    if (operation.kind === 'formula') {
      const operands = operation.inputs.map((input) => this.stepOf(input, index))
      return { kind: 'formula', formula: operation.formula, operands }
    }
    if (operation.kind === 'view') {
      const { shape, strides, offset } = simplify(operation.view)
      return this.stepOf(source, weightedSum(offset, this.split(index, shape), strides))
    }
    const { outer, size, inner } = operation
    const [before, along, after] = this.split(index, [outer, positions.length, inner]) as [Index, Index, Index]
    const taken = single({ extent: size, step: this.stepOf(positions, along) })
    return this.stepOf(source, weightedSum(0, [before, taken, after], [size * inner, inner, 1]))
  }

  /** The position along each axis of `shape`: linear if it can be, and otherwise by division. */
  private split(index: Index, shape: Shape): Index[] {
    const sizes = shape.filter((size) => size > 1)
    let coordinates = coordinatesOf(index, sizes)
    if (!coordinates) {
      this.indices.push(index)
      coordinates = stridesOf(sizes).map((divisor, axis) => {
        const extent = sizes[axis] as number
        return single({ extent, step: { kind: 'digit', index, divisor, modulus: extent } })
      })
    }
    const rest = coordinates.values()
    return shape.map((size) => (size > 1 ? (rest.next().value as Index) : { offset: 0, terms: new Map() }))
  }
}

function single(atom: Atom): Index {
  return { offset: 0, terms: new Map([[atom, 1]]) }
}

/** The `roots` have one shape, which is not empty. `boundaries` are the axes at which a new part begins. */
export function planOf(
  roots: readonly Value[],
  slots: ReadonlyMap<Input, number>,
  boundaries: readonly number[],
): Plan {
  const { shape: own, length } = roots[0] as Value
  // A single element gets an axis too, so that its kernel is that of any other length.
  const shape = length === 1 && boundaries.length === 0 ? [1] : own
  const atoms = shape.map((extent): Atom | undefined => (extent > 1 || shape !== own ? { extent } : undefined))
  const strides = stridesOf(shape)
  const terms = atoms.flatMap((atom, axis): [Atom, number][] => (atom ? [[atom, strides[axis] as number]] : []))
  const planner = new Planner(slots)
  const steps = roots.map((root) => planner.stepOf(root, { offset: 0, terms: new Map(terms) }))

  const parts = [0, ...boundaries].map((start, part) => {
    const axes: Axis[] = []
    for (const atom of atoms.slice(start, boundaries[part])) {
      if (!atom) continue
      const outer = axes.at(-1)
      const continues = ({ terms }: Index): boolean =>
        (terms.get((outer as Axis).atom) ?? 0) === (terms.get(atom) ?? 0) * atom.extent
      const joined = outer && planner.indices.every(continues) ? (axes.pop() as Axis).extent : 1
      axes.push({ atom, extent: joined * atom.extent })
    }
    return axes
  })
  return { roots: steps, parts, loads: planner.loads }
}
