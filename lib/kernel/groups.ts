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

/** A CPU's thread may keep what all work-items of a group have on its stack, which usually has 8 MiB. */
const MAX_GROUP_ARRAYS = 2 ** 20
const MAX_GROUP_VARIABLES = 2 ** 21
/** With no more than this, any group that a driver chooses is fine. */
const SMALL_ARRAYS = 128
const FEW_VARIABLES = 256

/** Whether the driver's own choice of groups could change the result, or a large group overflow a stack. */
export function choosesGroups({ variant: { translation }, context, range }: Call): boolean {
  const { bytes, usesGroups } = translation
  if (bytes.private > SMALL_ARRAYS || (usesGroups && !range.local)) return true
  return bytes.variables > FEW_VARIABLES && context.devices.some(({ type }) => type === 'cpu')
}

export function rangeOf(call: Call): LaunchRange {
  const { name, variant, context, range } = call
  if (!choosesGroups(call)) return range.given
  const { bytes, usesGroups } = variant.translation
  const { device } = range.given.queue ?? context.queue
  const onStack = Math.min(MAX_GROUP_ARRAYS / bytes.private, MAX_GROUP_VARIABLES / bytes.variables)
  const most = device.type === 'cpu' ? Math.max(Math.floor(onStack), 1) : Infinity
  if (range.local && range.local[0] * range.local[1] * range.local[2] <= most) return range.given
  if (range.local && usesGroups) {
    const need = `${bytes.private + bytes.variables} bytes of arrays and variables in each work-item`
    throw new RangeError(`${name}: with ${need}, a group on a CPU may have ${most} work-items; give a smaller local`)
  }
  // A kernel that does not use its group cannot tell that it has a smaller one than was asked for.
  const { workGroupSize } = variant.kernelIn(context).getWorkGroupInfo(device)
  const local = groupFor(range, Math.min(most, workGroupSize, USUAL_GROUP), device.maxWorkItemSizes)
  return { ...range.given, global: range.global.slice(0, range.dimensions), local: local.slice(0, range.dimensions) }
}
