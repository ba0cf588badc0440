// Chooses the size of a work-group where the driver's own choice would not be safe.

import type { CLContext, LaunchRange } from '../../index'
import { groupFor, type Range, USUAL_GROUP } from './range'
import type { Variant } from './variant'

/** The parts of a call that decide its groups. */
interface Call {
  readonly name: string
  readonly variant: Variant
  readonly context: CLContext
  readonly range: Range
}

/** A CPU's thread may keep the private arrays of a whole group on its stack. */
const MAX_GROUP_STACK = 2 ** 20
/** With smaller private arrays than this, any group that a driver chooses is fine. */
const SMALL_PRIVATE_BYTES = 128

/** Whether the driver's own choice of groups could change the result, or a large group overflow a stack. */
export function choosesGroups({ variant: { translation }, range }: Call): boolean {
  return translation.bytes.private > SMALL_PRIVATE_BYTES || (translation.usesGroups && !range.local)
}

export function rangeOf(call: Call): LaunchRange {
  const { name, variant, context, range } = call
  if (!choosesGroups(call)) return range.given
  const { bytes } = variant.translation
  const { type, maxWorkGroupSize } = (range.given.queue ?? context.queue).device
  const most = type === 'cpu' ? Math.floor(MAX_GROUP_STACK / bytes.private) : Infinity
  if (!range.local)
    return {
      ...range.given,
      local: groupFor(range, Math.min(most, maxWorkGroupSize, USUAL_GROUP)).slice(0, range.dimensions),
    }
  if (range.local[0] * range.local[1] * range.local[2] <= most) return range.given
  throw new RangeError(
    `${name}: with ${bytes.private} bytes of arrays in each work-item, a group on a CPU may have ${most} work-items; give a smaller local`,
  )
}
