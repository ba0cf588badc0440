// The memory for work-items' own arrays that private memory has no room for.

import type { CLBuffer, CLContext } from '../../index'
import type { Translation } from '../compiler/js/translate'
import { outsideScopes } from '../core/extension'
import type { Range } from './range'

const MAX_SCRATCH_BYTES = 2 ** 30

interface Call {
  readonly name: string
  readonly variant: { readonly translation: Translation }
  readonly range: Range
  readonly values: readonly unknown[]
}

/** The length of each array, for `count` work-items that have theirs at the same time. */
export function scratchLengths(call: Call, count: number, limit = MAX_SCRATCH_BYTES): number[] {
  const { demands } = call.variant.translation
  if (!demands || demands.inScratch.length === 0 || count === 0) return demands?.inScratch.map(() => 1) ?? []
  const lengths = demands.scratchLengths(call)
  const each = demands.inScratch.reduce((sum, { bytes }, index) => sum + bytes * (lengths[index] as number), 0)
  if (each * count <= limit) return lengths
  if (each > limit) {
    const advice = 'limit their lengths, and the turns of the loops that add to them, with Math.min'
    throw new RangeError(`one work-item's own arrays could need more than ${limit} bytes of scratch memory; ${advice}`)
  }
  const need = `${count} work-items with ${each} bytes of their own arrays each need more than ${limit} bytes of scratch memory`
  throw new RangeError(`${call.name}: ${need}; run the range in parts with offset, or limit the lengths with Math.min`)
}

/** Puts scratch memory among a call's arguments, and gives its buffers. They can be released once the kernel is enqueued. */
export function addScratch(call: Call & { readonly context: CLContext }, args: unknown[]): CLBuffer[] {
  const { variant, context, range } = call
  const { parameters, demands } = variant.translation
  if (!demands?.inScratch.length) return []
  const { device } = range.given.queue ?? context.queue
  const count = range.global[0] * range.global[1] * range.global[2]
  const lengths = scratchLengths(call, count, Math.min(MAX_SCRATCH_BYTES, device.maxMemAllocSize))
  // A CPU's cache wants each work-item's elements together, and a GPU's the same element of neighbouring work-items.
  const isTogether = device.type === 'cpu'
  const buffers: CLBuffer[] = []
  try {
    for (const [position, { scratch, type }] of parameters.entries()) {
      const length = scratch ? (lengths[scratch.index] as number) : 0
      if (scratch?.part === 'apart') args[position] = isTogether ? length : 1
      else if (scratch?.part === 'step') args[position] = isTogether ? 1 : count
      else if (scratch) {
        buffers.push(outsideScopes(() => context.createBuffer(Uint8Array, Math.max(count, 1) * length * type.bytes)))
        args[position] = buffers.at(-1)
      }
    }
  } catch (error) {
    for (const buffer of buffers) buffer.release()
    throw error
  }
  return buffers
}
