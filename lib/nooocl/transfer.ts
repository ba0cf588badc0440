// Parts of memory that move to and from a user's Buffer. The main API reports a bad transfer by rejecting, where
// NOOOCL throws, so everything is checked here first.

import * as core from '../../index'
import { defs } from './defs'
import { CLError, natural } from './errors'
import { checkFits, isPacked, type Layout, layOut, type Pitches, pack, regionOf, spanOf } from './layout'
import { type Triple, tripleOf } from './range'
import type { BufferResource, ImageResource, Transfer } from './resources/memory'

/** A run of bytes. With no `host`, it gets a Buffer of its own. */
export function bufferPart(memory: BufferResource, offset: number, size: number, given?: Buffer): Transfer {
  const { native } = memory
  checkFits('the buffer', natural('offset', offset) + natural('size', size), native.size)
  const host = given ? spanOf(given, { start: 0, end: size }) : Buffer.alloc(size)
  return {
    memory,
    host,
    read: (order) => native.read({ ...order, offset, length: size, into: host }),
    write: (order) => native.write(host, { ...order, offset }),
  }
}

/** A region of a buffer, as the main API names it. */
export function rectIn(
  buffer: BufferResource,
  range: unknown,
  region: Triple,
  pitches: Pitches,
): Required<core.BufferRect> {
  const origin = tripleOf('origin', range)
  const { rowPitch, slicePitch, end } = layOut(origin, region, pitches)
  checkFits('the buffer', end, buffer.native.size)
  return { origin, rowPitch, slicePitch }
}

function hostRect({ rowPitch, slicePitch }: Layout): core.RectOptions {
  return { hostRowPitch: rowPitch, hostSlicePitch: slicePitch }
}

export function rectPart(memory: BufferResource, rect: core.BufferRect, whole: Buffer, layout: Layout): Transfer {
  const [host, options] = [spanOf(whole, layout), { ...rect, ...hostRect(layout) }]
  return {
    memory,
    host,
    read: (order) => memory.native.readRect(layout.region, { ...order, ...options, into: host }),
    write: (order) => memory.native.writeRect(host, layout.region, { ...order, ...options }),
  }
}

/** A region of an image in pixels, and the same with its width in bytes. */
export interface Pixels {
  place: { origin: Triple; region: Triple }
  byteOrigin: Triple
  byteRegion: Triple
}

export function pixelsIn({ native }: ImageResource, start: unknown, size: unknown): Pixels {
  const [origin, region] = [tripleOf('origin', start), regionOf(size)]
  const sides = [native.width, native.height, native.depth || 1]
  if (sides.some((side, axis) => Number(origin[axis]) + Number(region[axis]) > side)) {
    const part = `${region.join(' x ')} pixels at ${origin.join(', ')}`
    throw new CLError(defs.CL_INVALID_VALUE, `${part} do not fit in an image of ${sides.join(' x ')}`)
  }
  const inBytes = ([x, y, z]: Triple): Triple => [x * native.elementSize, y, z]
  return { place: { origin, region }, byteOrigin: inBytes(origin), byteRegion: inBytes(region) }
}

export function imagePart(memory: ImageResource, { place }: Pixels, whole: Buffer, layout: Layout): Transfer {
  const [{ native }, host] = [memory, spanOf(whole, layout)]
  // An image reads only packed pixels, but a buffer can leave the gaps between the host's rows alone.
  const readSpread = (order: core.CommandOptions): Promise<unknown> => {
    const size = layout.region.reduce((product, side) => product * side)
    return core.scope(() => {
      const copy = native.context.createBuffer(size, { zero: false })
      const waitFor = native.copyTo(copy, { ...order, ...place, event: true })
      return copy.readRect(layout.region, { queue: order.queue, waitFor, ...hostRect(layout), into: host })
    })
  }
  return {
    memory,
    host,
    read: (order) => (isPacked(layout) ? native.read({ ...order, ...place, into: host }) : readSpread(order)),
    write: (order) => native.write(pack(host, layout), { ...order, ...place }),
  }
}
