// What a handle stands for. Several wrappers may share one, and OpenCL lets an object outlive the release of its
// context, where the main API releases both. So resources are counted here as a driver counts them.

import type * as core from '../../../index'

/** The kinds of OpenCL object, as the `clGet*Info` functions and the `CL_INVALID_*` statuses tell them apart. */
export type Kind = 'platform' | 'device' | 'context' | 'queue' | 'memory' | 'sampler' | 'program' | 'kernel' | 'event'

const NOWHERE = new ArrayBuffer(0)
const byHandle = new WeakMap<Buffer, Resource>()

export abstract class Resource {
  abstract readonly kind: Kind
  /** An empty Buffer, known by its identity alone. */
  readonly handle: Buffer = Buffer.from(NOWHERE)
  readonly #parents: readonly Resource[]
  #count = 0
  #isFreed = false

  constructor(parents: readonly Resource[]) {
    this.#parents = parents
    for (const parent of parents) parent.retain()
    byHandle.set(this.handle, this)
  }

  /** The resource of a handle, unless it is freed. */
  static of(handle: unknown): Resource | undefined {
    const found = byHandle.get(handle as Buffer)
    return found && !found.#isFreed ? found : undefined
  }

  /** The answer to a query, in C's bytes. `about` is the device or the argument's index, for a query that takes one. */
  abstract info(code: number, about?: core.CLDevice | number): Uint8Array

  protected abstract free(): void

  retain(): void {
    this.#count++
  }

  /** A wrapper that is merely collected never calls this. The main API then collects the object in its own way. */
  release(): void {
    if (--this.#count > 0) return
    this.#isFreed = true
    this.free()
    for (const parent of this.#parents) parent.release()
  }
}

/** A resource that is one object of the main API. */
export abstract class NativeResource<T extends core.CLWrapper> extends Resource {
  readonly native: T

  constructor(native: T, ...parents: Resource[]) {
    super(parents)
    this.native = native
  }

  info(code: number, _about?: core.CLDevice | number): Uint8Array {
    return this.native.getInfo(code)
  }

  protected free(): void {
    this.native.release()
  }
}

/** A platform or a device. The driver owns it, so it has one handle for good. */
class RootResource<T extends core.CLPlatform | core.CLDevice> extends NativeResource<T> {
  readonly kind: Kind

  constructor(native: T, kind: Kind) {
    super(native)
    this.kind = kind
    this.retain()
  }
}

export class PlatformResource extends RootResource<core.CLPlatform> {}
export class DeviceResource extends RootResource<core.CLDevice> {}

const roots = new WeakMap<core.CLWrapper, Resource>()

export function rootHandle(native: core.CLPlatform | core.CLDevice): Buffer {
  const root =
    roots.get(native) ??
    ('devices' in native ? new PlatformResource(native, 'platform') : new DeviceResource(native, 'device'))
  roots.set(native, root)
  return root.handle
}
