// CLMemory and CLBuffer. The device never shares a user's Buffer: CL_MEM_USE_HOST_PTR copies at creation, map and unmap.

import type * as core from '../../index'
import { type CLContext, contextOf } from './context'
import { defs } from './defs'
import { attempt, CLError, create, misuse, natural } from './errors'
import { ACCESS, accessOf, HOST_ACCESS, PLACEMENT } from './formats'
import { BufferResource, MemoryResource } from './resources/memory'
import { bufferOf, type HostPointer } from './values'
import { CLWrapper, number, resolve, share, withInfo } from './wrapper'

/** The Buffer that new memory starts from, if its flags ask for one. */
export function initialData(flags: number, pointer: HostPointer | null | undefined): Buffer | undefined {
  const data = pointer === null || pointer === undefined ? undefined : bufferOf('the host memory', pointer)
  if (Boolean(data) === Boolean(flags & (defs.CL_MEM_USE_HOST_PTR | defs.CL_MEM_COPY_HOST_PTR))) return data
  throw new CLError(defs.CL_INVALID_HOST_PTR, 'host memory goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR')
}

export function notShared(): never {
  throw new CLError(defs.CL_INVALID_GL_OBJECT, 'this memory was not made from an OpenGL object')
}

const PROPERTIES = {
  /** The size, in bytes. */
  size: number('size_t', defs.CL_MEM_SIZE),
  /** The `CL_MEM_*` flags. */
  memFlags: number('ulong', defs.CL_MEM_FLAGS),
  /** How many mappings of it are open. */
  mapCount: number('uint', defs.CL_MEM_MAP_COUNT, { live: true }),
}

/** A buffer or an image. */
export class CLMemory extends withInfo(CLWrapper, 'clGetMemObjectInfo', PROPERTIES) {
  /** The context that it was given. */
  readonly context: CLContext

  constructor(context: CLContext, resource: MemoryResource) {
    super(...share(context.cl, resource))
    this.context = context
  }

  /** The Buffer that it wraps, or `null`. */
  get hostPtr(): Buffer | null {
    return resolve(this, MemoryResource, 'memory').host ?? null
  }

  /** Calls `listener` once the driver has freed it. */
  setDestructorCallback(listener: () => void): void {
    if (typeof listener !== 'function') throw misuse('the callback', 'a function', listener)
    const { native } = resolve<MemoryResource>(this, MemoryResource, 'memory')
    attempt(() => native.onDestroy(listener))
  }

  /** Throws `CL_INVALID_GL_OBJECT`, as OpenCL does for memory that is not OpenGL's. */
  getGLObjectInfo(): { glObjectType: number; glObjectName: number } {
    return notShared()
  }
}

function open(context: CLContext, flags: number | Buffer, size?: number, pointer?: HostPointer | null): BufferResource {
  if (Buffer.isBuffer(flags)) {
    if (!(context instanceof CLWrapper)) throw misuse('context', 'a CLContext', context)
    return resolve(flags, BufferResource, 'handle')
  }
  const [owner, access, length] = [contextOf(context), accessOf(flags), natural('size', size)]
  const whole = initialData(flags, pointer)
  if (whole && whole.length < length) {
    throw new CLError(defs.CL_INVALID_HOST_PTR, `the host memory has ${whole.length} bytes, not the ${length} of size`)
  }
  const data = whole?.length === length ? whole : whole?.subarray(0, length)
  const make = (): core.CLBuffer =>
    data ? owner.native.createBuffer(data, { access }) : owner.native.createBuffer(length, { access })
  return new BufferResource(create(make, defs.CL_INVALID_BUFFER_SIZE), owner, flags, data)
}

function wrapWith(access: number, context: CLContext, pointer: HostPointer): CLBuffer {
  return new CLBuffer(context, defs.CL_MEM_USE_HOST_PTR | access, bufferOf('the host memory', pointer).length, pointer)
}

/** Bytes on the device. */
export class CLBuffer extends CLMemory {
  /** A new buffer with `CL_MEM_*` flags. */
  constructor(context: CLContext, flags: number, size: number, pointer?: HostPointer | null)
  /** A new wrapper for a buffer's handle. */
  constructor(context: CLContext, handle: Buffer)
  constructor(context: CLContext, flags: number | Buffer, size?: number, pointer?: HostPointer | null) {
    super(context, open(context, flags, size, pointer))
  }

  /** A buffer of all of `pointer`. Map it to see the device's changes, and unmap it to send yours. */
  static wrap(context: CLContext, pointer: HostPointer): CLBuffer {
    return wrapWith(0, context, pointer)
  }

  /** The same as `wrap`, for kernels to read only. */
  static wrapReadOnly(context: CLContext, pointer: HostPointer): CLBuffer {
    return wrapWith(defs.CL_MEM_READ_ONLY, context, pointer)
  }

  /** The same as `wrap`, for kernels to write only. */
  static wrapWriteOnly(context: CLContext, pointer: HostPointer): CLBuffer {
    return wrapWith(defs.CL_MEM_WRITE_ONLY, context, pointer)
  }

  /** Where a sub-buffer starts in its parent, in bytes. */
  get offset(): number {
    return this._getInfo('size_t', defs.CL_MEM_OFFSET)
  }

  /** A new wrapper for a sub-buffer's parent, or `null`. */
  get superBuffer(): CLBuffer | null {
    const { parent } = resolve(this, BufferResource, 'buffer')
    return parent ? new CLBuffer(this.context, parent.handle) : null
  }

  /** A buffer over a part of it. Flags that are left out are its own. */
  createSubBuffer(flags: number, origin: number, size: number): CLBuffer {
    const parent = resolve(this, BufferResource, 'buffer')
    const [start, length] = [natural('origin', origin), natural('size', size)]
    if (parent.parent) throw new CLError(defs.CL_INVALID_MEM_OBJECT, 'a sub-buffer cannot have sub-buffers')
    if (natural('flags', flags) & PLACEMENT) {
      throw new CLError(defs.CL_INVALID_VALUE, 'a sub-buffer takes its CL_MEM_*_HOST_PTR flags from its parent')
    }
    const inherited = PLACEMENT | (flags & ACCESS ? 0 : ACCESS) | (flags & HOST_ACCESS ? 0 : HOST_ACCESS)
    const all = flags + (parent.flags & inherited)
    const native = create(() => parent.native.subBuffer(start, length, { access: accessOf(all) }))
    const resource = new BufferResource(native, parent, all, parent.host?.subarray(start, start + length))
    resource.parent = parent
    return new CLBuffer(this.context, resource.handle)
  }
}
