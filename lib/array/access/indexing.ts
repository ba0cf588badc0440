// Works out which element of each stored array a kernel needs for one position in its own shape.
//
// The index into each array is linear in the kernel's axes wherever the views allow. So views cost a kernel only
// strides, and axes that are contiguous in every array become one.

import type { ElementType } from '../../compiler/element-types'
import type { Formula } from '../graph/formula'
import type { MovingView, ScalarTerm, Stored, Term, Write } from '../schedule/terms'
import { around, lengthOf, mapped, type Shape, stridesOf } from '../shape'
import { coordinatesOf, isContiguous, type Linear, simplify, weightedSum } from '../view'

/** One value in the computation of an element. Instructions, indices and slots are given by their numbers. */
export type Instruction =
  | { readonly kind: 'scalar'; readonly slot: number }
  | { readonly kind: 'load'; readonly slot: number; readonly index: number }
  | { readonly kind: 'total'; readonly code: string; readonly type: ElementType }
  | { readonly kind: 'index'; readonly index: number }
  /** The index divided by `divisor`, modulo `modulus`. */
  | { readonly kind: 'digit'; readonly index: number; readonly divisor: number; readonly modulus: number }
  | { readonly kind: 'formula'; readonly formula: Formula; readonly operands: readonly number[] }

/** Stores the value of an instruction in the array of a slot. */
export interface Store {
  readonly slot: number
  readonly index: number
  readonly value: number
}

/** A function that a kernel can call. The function gives an element, or else stores some. */
export type Routine = { readonly name: string } & ({ readonly result: number } | { readonly stores: readonly Store[] })

/** One or more neighbouring axes of the kernel. The position along them counts in steps of the innermost's `variable`. */
export interface Axis {
  readonly variable: number
  readonly extent: number
}

const ORIGIN: Linear = { offset: 0, factors: [] }

export class Indexing {
  readonly instructions: Instruction[] = []
  readonly indices: Linear[] = []
  /** The arrays and scalars that become the kernel's arguments. */
  readonly slots: (Stored | ScalarTerm)[] = []
  readonly routines: Routine[] = []
  /** For each index that comes out of a moving view, that view. */
  readonly movers = new Map<Linear, MovingView>()
  /** The extent of each variable. The first variables are the kernel's axes, and the others have to be computed. */
  readonly extents: number[]
  /** For each variable that has to be computed, the instruction that does so. */
  readonly computedBy: (number | undefined)[]
  /** The flat index of the kernel's position. */
  readonly flat: Linear
  private readonly known = new Map<Term, [index: Linear, instruction: number][]>()
  /** A single element gets an axis too, so that its kernel is that of any other length. */
  private readonly loneAxis: number | undefined

  /**
   * A kernel names a position by one number for each part of `shape`. The later parts begin at the `boundaries`. With
   * `isUniform`, the first part counts rows, and the kernel is the same for one row as for many, however each array lies.
   */
  constructor(
    shape: Shape,
    private readonly boundaries: readonly number[] = [],
    readonly isUniform = false,
  ) {
    const isLoneElement = lengthOf(shape) === 1
    this.extents = isLoneElement && (boundaries.length === 0 || shape.length === 0) ? [1] : shape.slice()
    this.loneAxis = isLoneElement ? this.extents.length - 1 : undefined
    this.computedBy = mapped(this.extents, () => undefined)
    const strides = stridesOf(this.extents)
    this.flat = { offset: 0, factors: mapped(strides, (stride, axis) => (this.hasAxis(axis) ? stride : 0)) }
  }

  /** Defines a function that gives the elements of `value`, which has as many as the kernel's shape. */
  read(name: string, value: Term): this {
    this.routines.push({ name, result: this.instructionOf(value, this.flat) })
    return this
  }

  /** Defines a function that does all of `writes` for one position. */
  write(name: string, writes: readonly Write[]): this {
    const stores = mapped(writes, ({ target, value, place }) => ({
      slot: this.slotOf(target),
      index: this.numberOf(place ? this.through(place, this.flat) : this.flat),
      value: this.instructionOf(value, this.flat),
    }))
    this.routines.push({ name, stores })
    return this
  }

  /** The axes of each part, once all functions are defined. */
  parts(): Axis[][] {
    const { boundaries, extents, indices } = this
    return mapped([0, ...boundaries], (start, part) => {
      const axes: Axis[] = []
      for (let variable = start; variable < (boundaries[part] ?? this.flat.factors.length); variable++) {
        if (!this.hasAxis(variable)) continue
        const extent = extents[variable] as number
        const outer = axes.at(-1)
        const joins =
          outer && indices.every(({ factors }) => (factors[outer.variable] ?? 0) === (factors[variable] ?? 0) * extent)
        axes.push({ variable, extent: joins ? (axes.pop() as Axis).extent * extent : extent })
      }
      // A lone row gets a variable that no index has.
      return this.isUniform && part === 0 && axes.length === 0 ? [{ variable: extents.length, extent: 1 }] : axes
    })
  }

  private hasAxis(axis: number): boolean {
    return axis === this.loneAxis || this.extents[axis] !== 1
  }

  private numberOf(index: Linear): number {
    const number = this.isUniform ? -1 : this.indices.indexOf(index)
    return number >= 0 ? number : this.indices.push(index) - 1
  }

  private slotOf(term: Stored | ScalarTerm): number {
    const slot = this.slots.indexOf(term)
    return slot >= 0 ? slot : this.slots.push(term) - 1
  }

  private add(instruction: Instruction): number {
    return this.instructions.push(instruction) - 1
  }

  /** Indices are told apart by identity, since two that are equal only for some sizes must not give another kernel. */
  private instructionOf(term: Term, index: Linear): number {
    const known = this.known.get(term) ?? []
    const earlier = known.find(([other]) => other === index)
    if (earlier) return earlier[1]
    const instruction = this.make(term, index)
    known.push([index, instruction])
    this.known.set(term, known)
    return instruction
  }

  private make(term: Term, index: Linear): number {
    const [source, positions] = term.inputs as [Term, Term]
    switch (term.op) {
      case 'scalar':
      case 'fixed':
        return this.add({ kind: 'scalar', slot: this.slotOf(term) })
      case 'stored':
        return this.add({ kind: 'load', slot: this.slotOf(term), index: this.numberOf(index) })
      case 'total':
        return this.add({ kind: 'total', code: term.params, type: term.type })
      case 'index':
        return this.add({ kind: 'index', index: this.numberOf(index) })
      case 'formula': {
        const operands = mapped(term.inputs, (input) => this.instructionOf(input, index))
        return this.add({ kind: 'formula', formula: term.params, operands })
      }
      case 'view': {
        const isReshape = term.length === source.length && isContiguous(term.params)
        return this.instructionOf(source, isReshape ? index : this.through(term.params, index))
      }
      case 'take': {
        const [outer, size, inner] = around(source.shape, term.params.first, term.params.end)
        const [before, along, after] = this.split(index, [outer, positions.length, inner]) as [Linear, Linear, Linear]
        const position = this.variable(size, this.instructionOf(positions, along))
        return this.instructionOf(source, weightedSum(0, [before, position, after], [size * inner, inner, 1]))
      }
      default:
        throw new Error(`the result of ${term.op} cannot be computed inside another kernel`)
    }
  }

  /** The index into a view's source for the view's own flat `index`. */
  private through(view: MovingView, index: Linear): Linear {
    const { shape, strides, offset } = simplify(view)
    const result = weightedSum(offset, this.split(index, shape), strides)
    if (view.member !== undefined) this.movers.set(result, view)
    return result
  }

  /** The position along each axis of `shape`: linear if it can be, and otherwise by division. */
  private split(index: Linear, shape: Shape): Linear[] {
    const sizes = shape.filter((size) => size > 1)
    const coordinates =
      coordinatesOf(index, this.extents, sizes) ??
      mapped(stridesOf(sizes), (divisor, axis) => {
        const modulus = sizes[axis] as number
        return this.variable(modulus, this.add({ kind: 'digit', index: this.numberOf(index), divisor, modulus }))
      })
    let next = 0
    return mapped(shape, (size) => (size > 1 ? (coordinates[next++] as Linear) : ORIGIN))
  }

  private variable(extent: number, instruction: number): Linear {
    const factors = mapped(this.extents, () => 0)
    factors.push(1)
    this.extents.push(extent)
    this.computedBy.push(instruction)
    return { offset: 0, factors }
  }
}
