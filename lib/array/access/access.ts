// Separates how a kernel reaches its elements into a pattern, from which a back end writes its code, and the arguments.
// Every size, stride and offset is an argument, so that one kernel serves many shapes.

import { type ElementType, FLOAT_PAIR, INT } from '../../compiler/element-types'
import { type ScalarTerm, type Stored, type Term, type TermOf, termOf } from '../schedule/terms'
import { lengthOf, mapped, type Shape } from '../shape'
import { isContiguous, type Linear } from '../view'
import { type Axis, Indexing, type Instruction, type Routine } from './indexing'

/** Stands for an offset of 0, or for a factor or a divisor of 1, in place of the number of an argument. */
export const NO_ARGUMENT = -1

export interface IndexPattern {
  readonly offset: number
  readonly terms: readonly (readonly [variable: number, factor: number])[]
  /** The variable along which the four lanes of a block are neighbours in memory, if they can be moved as a vector. */
  readonly vectorVariable: number | undefined
}

export interface AccessOptions {
  /** The axes of each part, if not those that the indexing gives. */
  readonly parts?: readonly (readonly Axis[])[]
  /** The parts along which the `_BLOCK` functions take four positions. A block begins at a multiple of 4. */
  readonly blocked?: readonly number[]
  /** Whether a block may have fewer than four positions, and need not be aligned. Such a kernel serves all sizes. */
  readonly isRagged?: boolean
  /** Whether a ragged block is always moved element by element, which makes for less code. */
  readonly isScalar?: boolean
  /** What all names in the source begin with, so that one kernel can have several accesses. */
  readonly prefix?: string
  /** Declarations of the parameters that the code of `total` terms names. They come first in every function. */
  readonly totals?: readonly string[]
  /** Whether to define `ADDRESS`, for an array that is stored or is a view of a stored one. */
  readonly hasAddress?: boolean
}

/** All that the source depends on. Where a size would stand, there is the number of an argument. */
export interface AccessPattern extends Omit<AccessOptions, 'parts'> {
  readonly parts: readonly (readonly (readonly [variable: number, extent: number])[])[]
  /** Whether the lanes of a block may lie in different rows of their part, so that each is located by itself. */
  readonly straddles: boolean
  readonly slots: readonly (readonly [type: ElementType, isArray: boolean])[]
  readonly numberCount: number
  readonly indices: readonly IndexPattern[]
  readonly computedBy: readonly (number | undefined)[]
  readonly instructions: readonly Instruction[]
  readonly routines: readonly Routine[]
}

export interface Access {
  readonly pattern: AccessPattern
  /** The arguments for the macro `INPUTS`. */
  readonly args: readonly (Stored | ScalarTerm | TermOf<'moved'> | number)[]
}

function dependsOn(indexing: Indexing, number: number, variable: number): boolean {
  const instruction = indexing.instructions[number] as Instruction
  if (instruction.kind === 'formula') return instruction.operands.some((it) => dependsOn(indexing, it, variable))
  if (!('index' in instruction)) return false
  const index = indexing.indices[instruction.index] as Linear
  return (index.factors[variable] ?? 0) !== 0 || dependsIndirectly(indexing, index, variable)
}

/** Whether the index has a computed variable that changes with `variable`. */
function dependsIndirectly(indexing: Indexing, { factors }: Linear, variable: number): boolean {
  return factors.some((factor, other) => {
    const instruction = indexing.computedBy[other]
    return factor !== 0 && instruction !== undefined && dependsOn(indexing, instruction, variable)
  })
}

export function accessOf(indexing: Indexing, options: AccessOptions = {}): Access {
  const { blocked = [], isRagged = false } = options
  const { slots, computedBy } = indexing
  const parts = options.parts ?? indexing.parts()
  const rows = indexing.isUniform && parts[0]?.length === 1 ? parts[0][0]?.variable : undefined
  const numbers: (number | TermOf<'moved'>)[] = []
  // A size of 2^31 wraps here, and back again where the kernel takes it as unsigned.
  const argument = (value: number): number => numbers.push(value | 0) - 1
  const offsetArgument = (index: Linear): number => {
    const view = indexing.movers.get(index)
    if (!view) return argument(index.offset)
    const params = { member: view.member as number, distance: index.offset - view.offset }
    return numbers.push(termOf('moved', params, [], INT, [])) - 1
  }
  const argumentUnlessOne = (value: number): number => (value === 1 ? NO_ARGUMENT : argument(value))
  // A variable with no position is an outer axis that has been joined with an inner one.
  const hasPosition = mapped(computedBy, (instruction) => instruction !== undefined)
  for (const axes of parts) for (const { variable } of axes) hasPosition[variable] = true
  const straddles = blocked.some((part) => {
    const axes = parts[part] as readonly Axis[]
    const fillsBlocks = (axes.at(-1)?.extent ?? 1) % 4 === 0
    return axes.length !== 1 && !fillsBlocks
  })
  const laneVariables = straddles ? [] : mapped(blocked, (part) => parts[part]?.at(-1)?.variable as number)
  const hasVectors = !options.isScalar && !slots.some(({ op, type }) => op === 'stored' && type === FLOAT_PAIR)

  const indexPattern = (index: Linear): IndexPattern => {
    const { offset, factors } = index
    const terms: [number, number][] = rows === undefined ? [] : [[rows, argument(factors[rows] ?? 0)]]
    for (let variable = 0; variable < factors.length; variable++) {
      const factor = factors[variable] as number
      if (factor !== 0 && hasPosition[variable] && variable !== rows) terms.push([variable, argumentUnlessOne(factor)])
    }
    const isAligned = (along: number): boolean =>
      offset % 4 === 0 && terms.every(([variable]) => variable === along || (factors[variable] as number) % 4 === 0)
    const isVector = (along: number): boolean =>
      factors[along] === 1 && (isRagged || isAligned(along)) && !dependsIndirectly(indexing, index, along)
    return {
      offset: index === indexing.flat && rows === undefined ? NO_ARGUMENT : offsetArgument(index),
      terms,
      vectorVariable: hasVectors ? laneVariables.find(isVector) : undefined,
    }
  }

  const pattern: AccessPattern = {
    ...options,
    parts: mapped(parts, (axes) =>
      mapped(axes, ({ variable, extent }, at) => [variable, at > 0 ? argument(extent) : NO_ARGUMENT]),
    ),
    straddles,
    slots: mapped(slots, ({ op, type }) => [type, op === 'stored']),
    indices: mapped(indexing.indices, indexPattern),
    computedBy,
    instructions: mapped(indexing.instructions, (it) =>
      it.kind === 'digit' ? { ...it, divisor: argumentUnlessOne(it.divisor), modulus: argument(it.modulus) } : it,
    ),
    routines: indexing.routines,
    numberCount: numbers.length,
  }
  return { pattern, args: [...slots, ...numbers] }
}

/** The axes of `shape` that have as many elements before them as the `boundaries` of `own` have, if there are such. */
function sameBoundaries(own: Shape, boundaries: readonly number[], shape: Shape): number[] | undefined {
  let axis = 0
  let before = 1
  const found = mapped(boundaries, (boundary) => {
    const wanted = lengthOf(own.slice(0, boundary))
    while (before < wanted) before *= shape[axis++] as number
    return before === wanted ? axis : -1
  })
  return found.includes(-1) ? undefined : found
}

/** The access that defines `AT` for one value, whose later parts begin at the `boundaries`. */
export function reading(value: Term, boundaries: readonly number[] = [], options?: AccessOptions): Access {
  const source = value.inputs[0] as Term
  const joinsAxes =
    value.op === 'view' && source.op === 'view' && source.length === value.length && isContiguous(value.params)
  // Reading the source's own axes keeps its strides, where reading through the reshaping would divide for each element.
  const inner = joinsAxes && value.length > 1 && sameBoundaries(value.shape, boundaries, source.shape)
  if (inner) return reading(source, inner, options)
  return accessOf(new Indexing(value.shape, boundaries).read('AT', value), options)
}

/** From this many elements on, a longer kernel, or one for aligned sizes only, is worth its build. */
export const LEAST_SPECIALIZED = 2 ** 20

/** Whether work on `length` elements, in rows of `width`, gets the kernel that serves all sizes. */
export const isRaggedFor = (length: number, width: number): boolean => length < LEAST_SPECIALIZED || width % 4 !== 0
