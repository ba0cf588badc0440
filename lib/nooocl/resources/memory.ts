// What the handles of buffers, images and samplers stand for.

import type * as core from '../../../index'
import { defs } from '../defs'
import { CLError } from '../errors'
import type { Layout } from '../layout'
import { encode } from '../values'
import type { ContextResource } from './context'
import { NativeResource, type Resource } from './resource'

export interface Transfer {
  memory: MemoryResource
  /** The host's bytes, from the first that moves to the last. */
  host: Buffer
  read(order: core.CommandOptions): Promise<unknown>
  write(order: core.CommandOptions): Promise<void>
}

interface Mapping {
  transfer: Transfer
  isWritten: boolean
}

export class MemoryResource<
  T extends core.CLBuffer | core.CLImage = core.CLBuffer | core.CLImage,
> extends NativeResource<T> {
  readonly kind = 'memory'
  readonly context: ContextResource
  readonly flags: number
  /** The user's Buffer, with CL_MEM_USE_HOST_PTR. */
  readonly host: Buffer | undefined
  readonly mappings: Mapping[] = []

  constructor(native: T, owner: ContextResource | MemoryResource, flags: number, data: Buffer | undefined) {
    super(native, owner)
    this.context = owner instanceof MemoryResource ? owner.context : owner
    this.flags = flags
    this.host = flags & defs.CL_MEM_USE_HOST_PTR ? data : undefined
  }

  takeMapping(pointer: Buffer): Mapping {
    const hosts = this.mappings.map(({ transfer }) => transfer.host)
    const startsThere = (host: Buffer): boolean =>
      host.buffer === pointer.buffer && host.byteOffset === pointer.byteOffset
    const index = hosts.includes(pointer) ? hosts.indexOf(pointer) : hosts.findIndex(startsThere)
    if (index < 0) throw new CLError(defs.CL_INVALID_VALUE, 'that is not the out.ptr of an open mapping of this memory')
    return this.mappings.splice(index, 1)[0] as Mapping
  }

  override info(code: number): Uint8Array {
    if (code === defs.CL_MEM_FLAGS) return encode('ulong', this.flags)
    return code === defs.CL_MEM_MAP_COUNT ? encode('uint', this.mappings.length) : super.info(code)
  }
}

export class BufferResource extends MemoryResource<core.CLBuffer> {
  parent: Resource | undefined
}

export class ImageResource extends MemoryResource<core.CLImage> {
  /** How the pixels lie in `host`. */
  hostLayout: Layout | undefined

  override info(code: number): Uint8Array {
    const layout = this.hostLayout
    if (layout && code === defs.CL_IMAGE_ROW_PITCH) return encode('size_t', layout.rowPitch)
    if (layout && code === defs.CL_IMAGE_SLICE_PITCH && this.native.depth > 0)
      return encode('size_t', layout.slicePitch)
    return super.info(code)
  }
}

export class SamplerResource extends NativeResource<core.CLSampler> {
  readonly kind = 'sampler'
}
