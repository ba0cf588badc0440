// Turns the outline of a graph into a plan: a list of steps, as data. No size or scalar is part of a plan.

import { type Operation, RULES } from '../graph/operations'
import { cutsOf } from './cuts'
import { groupsOf } from './groups'
import { type Piece, piecesOf } from './pieces'
import { type Entry, type Outline, SCALAR } from './survey'

/** The work of one kernel, or of the few that one operation needs. Values are given by their positions in the survey. */
export interface Step {
  /** The operation that needs kernels of its own, or `'formula'` for element-wise work alone. */
  readonly op: Operation
  /** The values that are in memory before the step. */
  readonly inputs: readonly number[]
  /** The values that the step computes, each after its own inputs. */
  readonly members: readonly number[]
  /** Where the members have scalars among their operands, in order. */
  readonly scalars: readonly { readonly member: number; readonly operand: number }[]
  /** The members that the step stores. */
  readonly outputs: readonly number[]
  /** The inputs and members that no later step looks at. */
  readonly lastUses: readonly number[]
  /** The operations on the longest path from a stored value to the end of this step. */
  readonly depth: number
  /** The same for steps that differ only in sizes and scalars, wherever they are in whichever plan. */
  readonly pattern: string
}

export type Plan = readonly Step[]

/** The members in an order that depends only on the step itself, and its inputs as they come up. */
function arrange(outline: Outline, pieces: readonly Piece[]): { members: number[]; inputs: number[] } {
  const isMember = new Set(pieces.flatMap((piece) => piece.members))
  const members = new Set<number>()
  const inputs = new Set<number>()
  const visit = (position: number): void => {
    if (!isMember.has(position)) inputs.add(position)
    else if (!members.has(position)) {
      for (const input of (outline[position] as Entry).inputs) visit(input)
      members.add(position)
    }
  }
  for (const { root } of pieces) visit(root)
  return { members: [...members], inputs: [...inputs] }
}

function patternOf(outline: Outline, inputs: number[], members: number[], outputs: number[]): string {
  const all = [...inputs, ...members]
  const describe = (member: number): string => {
    const entry = outline[member] as Entry
    return `${entry.kind}(${entry.operands.map((operand) => all.indexOf(operand))})${outputs.includes(member) ? '!' : ''}`
  }
  return `${inputs.length} ${members.map(describe).join(' ')}`
}

export function planOf(outline: Outline): Plan {
  const groups = groupsOf(outline, piecesOf(outline, cutsOf(outline)))
  const arranged = groups.map(({ pieces }) => arrange(outline, pieces))
  const isInput = new Set(arranged.flatMap(({ inputs }) => inputs))
  const lastSteps = new Map<number, number>()
  for (const [number, { inputs, members }] of arranged.entries()) {
    for (const position of [...inputs, ...members]) lastSteps.set(position, number)
  }
  const depths = outline.map(() => 0)
  return groups.map(({ pieces }, number) => {
    const { inputs, members } = arranged[number] as (typeof arranged)[number]
    const roots = pieces.map(({ root }) => root)
    const entryAt = (position: number): Entry => outline[position] as Entry
    const outputs = roots.filter((root) => isInput.has(root) || entryAt(root).isWanted || entryAt(root).isShared)
    const depthOf = (positions: readonly number[]): number =>
      Math.max(0, ...positions.map((it) => depths[it] as number))
    for (const member of members) depths[member] = depthOf(entryAt(member).inputs) + 1
    const depth = depthOf(members)
    // A step that reads any of the outputs has to wait for the whole of this one.
    for (const output of outputs) depths[output] = depth
    return {
      op: roots.map((root) => entryAt(root).op).find((op) => RULES[op].role !== 'inline') ?? 'formula',
      inputs,
      members,
      scalars: members.flatMap((member) =>
        entryAt(member).operands.flatMap((position, operand) => (position === SCALAR ? { member, operand } : [])),
      ),
      outputs,
      lastUses: [...inputs, ...members].filter((position) => lastSteps.get(position) === number),
      depth,
      pattern: patternOf(outline, inputs, members, outputs),
    }
  })
}

/** Whether a step runs when only a plan's beginning is wanted: the first does, and those within `depth` but for the last. */
export function isInBeginning(step: Step, number: number, stepCount: number, depth: number): boolean {
  return depth === Infinity || (number < stepCount - 1 && (number === 0 || step.depth <= depth))
}
