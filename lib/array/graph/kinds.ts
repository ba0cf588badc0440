// A node's kind is one number for its operation, its parameters and its type, without any sizes. Two graphs with the
// same kinds and the same edges get the same plan.

import type { ElementType } from '../../compiler/element-types'
import { TokenMap } from '../../core/extension'

const MAX_KINDS = 4096

let lastKind = 0
const ofTypes = new Map<ElementType, number>()
/** Forgetting a kind only costs new plans. */
const ofNodes = new TokenMap<number>(MAX_KINDS)

/** A kind that nothing else has. */
export const newKind = (): number => ++lastKind

/** The kind of a stored array. */
export function kindOf(type: ElementType): number {
  return ofTypes.get(type) ?? (ofTypes.set(type, newKind()).get(type) as number)
}

/** `description` stands for the operation's parameters. */
export function kindOfNode(op: string, type: ElementType, description: string): number {
  const tokens = [op, type, description]
  return ofNodes.get(tokens) ?? ofNodes.add(tokens, newKind())
}

/** A view has its source's type, and its strides are sizes, so only its number of axes is left. */
export const kindOfView = (axes: number): number => -1 - axes
