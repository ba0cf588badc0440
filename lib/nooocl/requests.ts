// The arguments of a queue's commands, checked and put in the main API's terms.

import type * as core from '../../index'
import { defs } from './defs'
import { CLError } from './errors'
import type { EventInfo } from './event-info'
import type { CLImage } from './image'
import { layOut, regionOf } from './layout'
import type { CLBuffer } from './memory'
import { type NDRange, tripleOf } from './range'
import type { Transfer } from './resources/memory'
import { BufferResource, ImageResource, type MemoryResource } from './resources/memory'
import { bufferPart, imagePart, pixelsIn, rectIn, rectPart } from './transfer'
import { bufferOf, type HostPointer } from './values'
import { type OrHandle, resolve } from './wrapper'

/** The events that a command waits for. */
export type Events = readonly OrHandle<EventInfo>[] | null

type Pitch = number | null
export type Pitch4 = [
  rowPitch?: Pitch,
  slicePitch?: Pitch,
  otherRowPitch?: Pitch,
  otherSlicePitch?: Pitch,
  events?: Events,
]
export type RunArguments = [
  buffer: OrHandle<CLBuffer>,
  offset: number,
  size: number,
  pointer: HostPointer,
  events?: Events,
]
export type RectArguments = [
  buffer: OrHandle<CLBuffer>,
  bufferOrigin: NDRange,
  hostOrigin: NDRange,
  region: NDRange,
  pointer: HostPointer,
  ...rest: Pitch4,
]
export type ImageArguments = [
  image: OrHandle<CLImage>,
  origin: NDRange,
  region: NDRange,
  pointer: HostPointer,
  rowPitch?: Pitch,
  slicePitch?: Pitch,
  events?: Events,
]
export type Request = [Transfer, Events | undefined]

export const bufferAt = (value: unknown): BufferResource => resolve(value, BufferResource, 'the buffer')
export const imageAt = (value: unknown): ImageResource => resolve(value, ImageResource, 'the image')

export function runRequest(...[buffer, offset, size, pointer, events]: RunArguments): Request {
  return [bufferPart(bufferAt(buffer), offset, size, bufferOf('the host memory', pointer)), events]
}

export function rectRequest(...[buffer, origin, hostOrigin, size, pointer, ...rest]: RectArguments): Request {
  const [memory, region, [rowPitch, slicePitch, hostRowPitch, hostSlicePitch, events]] = [
    bufferAt(buffer),
    regionOf(size),
    rest,
  ]
  const layout = layOut(tripleOf('hostOrigin', hostOrigin), region, [hostRowPitch, hostSlicePitch])
  const rect = rectIn(memory, origin, region, [rowPitch, slicePitch])
  return [rectPart(memory, rect, bufferOf('the host memory', pointer), layout), events]
}

export function imageRequest(
  ...[image, origin, region, pointer, rowPitch, slicePitch, events]: ImageArguments
): Request {
  const memory = imageAt(image)
  const pixels = pixelsIn(memory, origin, region)
  const layout = layOut([0, 0, 0], pixels.byteRegion, [rowPitch, slicePitch])
  return [imagePart(memory, pixels, bufferOf('the host memory', pointer), layout), events]
}

export function checkHostAccess({ flags }: MemoryResource, isRead: boolean, isWritten: boolean): void {
  const forbidding = (isRead ? defs.CL_MEM_HOST_WRITE_ONLY : 0) | (isWritten ? defs.CL_MEM_HOST_READ_ONLY : 0)
  if (flags & (forbidding | defs.CL_MEM_HOST_NO_ACCESS)) {
    throw new CLError(defs.CL_INVALID_OPERATION, "the memory's CL_MEM_HOST_* flag forbids this access")
  }
}

export function launchRange(global: NDRange, local?: NDRange | null, offset?: NDRange | null): core.KernelRange {
  const sizes = tripleOf('global', global).slice(0, global.dimensions)
  if (sizes.length === 0) throw new CLError(defs.CL_INVALID_WORK_DIMENSION, 'global needs a size of 1 or more')
  const optional = (name: string, range?: NDRange | null): number[] | undefined => {
    if (range === undefined || range === null) return undefined
    const given = tripleOf(name, range)
    return range.dimensions > 0 ? given.slice(0, sizes.length) : undefined
  }
  return { global: sizes, local: optional('local', local), offset: optional('offset', offset) }
}
