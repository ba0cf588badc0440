// A node's kind is one number for its operation, its parameters and its type, without any sizes. Two graphs with the
// same kinds and the same edges get the same plan.

import type { ElementType } from '../../compiler/element-types'

const MAX_KINDS = 4096

let lastKind = 0
const byDescription = new Map<string | ElementType, number>()

/** A kind that nothing else has. */
export const newKind = (): number => ++lastKind

/** The kind of a stored array of a type, or of what a text describes. Forgetting a kind only costs new plans. */
export function kindOf(description: string | ElementType): number {
  const known = byDescription.get(description)
  if (known !== undefined) return known
  if (byDescription.size >= MAX_KINDS) byDescription.clear()
  byDescription.set(description, newKind())
  return lastKind
}

/** A view has its source's type, and its strides are sizes, so only its number of axes is left. */
export const kindOfView = (axes: number): number => -1 - axes
