// CLCommandQueue and CLEvent, each of which makes the other.

import * as core from '../../index'
import { inNextTurn } from '../core/event-loop'
import { CL } from './cl'
import { CLContext, type CLKernel, contextOf } from './context'
import { defs } from './defs'
import { type CLDevice, nativeDevice, wrapDevice } from './device'
import { attempt, CLError, misuse, natural, translate } from './errors'
import { CLProfilingInfo, EventInfo } from './event-info'
import type { CLImage } from './image'
import { layOut, type Pitches, regionOf } from './layout'
import { lifetimes } from './lifetime'
import type { CLBuffer, CLMemory } from './memory'
import { type NDRange, tripleOf } from './range'
import {
  bufferAt,
  checkHostAccess,
  type Events,
  type ImageArguments,
  imageAt,
  imageRequest,
  launchRange,
  type Pitch4,
  type RectArguments,
  type Request,
  type RunArguments,
  rectRequest,
  runRequest,
} from './requests'
import { EventResource } from './resources/event'
import { KernelResource } from './resources/kernel'
import { MemoryResource } from './resources/memory'
import { type Order, QueueResource } from './resources/queue'
import { bufferPart, imagePart, pixelsIn, rectIn } from './transfer'
import { bufferOf, type HostPointer } from './values'
import { CLWrapper, number, type OrHandle, resolve, share, withInfo } from './wrapper'

/** What a map fills in. */
export interface MapResult {
  /** The mapped bytes, valid once the command is complete. For wrapped memory, a view on the wrapped Buffer. */
  ptr?: Buffer
  /** For an image: the bytes from one row to the next. */
  rowPitch?: number
  /** For an image: the bytes from one slice to the next; 0 for a 2D image. */
  slicePitch?: number
}

/** What a command gives: its event on a waitable queue. */
export type Enqueued<Waitable extends boolean> = Waitable extends true ? CLEvent : undefined

const TWIN = Symbol('twin')
// NOOOCL's word for it comes first.
const NO_SHARING = 'TODO: memory is not shared with OpenGL; copy it through a Buffer'

function open(first: unknown, second: unknown, outOfOrder: unknown, profiling: unknown): [CL, QueueResource] {
  if (first instanceof CL) return [first, resolve(second, QueueResource, 'handle')]
  const context = contextOf(first)
  const options = { device: nativeDevice(second), outOfOrder: outOfOrder === true, profiling: profiling === true }
  return [(first as CLContext).cl, new QueueResource(context, options)]
}

const PROPERTIES = {
  /** The queue's `CL_QUEUE_*` bits. */
  properties: number('ulong', defs.CL_QUEUE_PROPERTIES),
}

/** A sequence of commands for one device. No command blocks. */
export class CLCommandQueue<Waitable extends boolean = false> extends withInfo(
  CLWrapper,
  'clGetCommandQueueInfo',
  PROPERTIES,
) {
  /** On the waitable twin: the queue that it belongs to. */
  #original: CLCommandQueue | undefined
  #twin: CLCommandQueue<true> | undefined

  /** A new queue. */
  constructor(context: CLContext, device: OrHandle<CLDevice>, outOfOrder?: boolean, profiling?: boolean)
  /** A new wrapper for a queue's handle. */
  constructor(cl: CL, handle: Buffer)
  constructor(first: unknown, second: unknown, outOfOrder?: boolean, profiling?: boolean) {
    // A twin has nothing of its own to release: it lasts as long as its original, whichever scope asked for it.
    const isTwin = first instanceof CLCommandQueue && second === TWIN
    const [cl, handle, release] = isTwin
      ? [first.cl, first.handle, null]
      : share(...open(first, second, outOfOrder, profiling))
    super(cl, handle, release)
    if (!isTwin) return
    this.#original = first
    lifetimes.set(this, lifetimes.get(first))
  }

  /** Throws once it, or a twin's original, is released. */
  override _throwIfReleased(): void {
    super._throwIfReleased()
    this.#original?._throwIfReleased()
  }

  /** Frees it now, together with its twin or original. Commands that are enqueued still finish. */
  override dispose(): void {
    super.dispose()
    this.#original?.dispose()
  }

  /** A new wrapper for its context. */
  get context(): CLContext {
    return new CLContext(this.cl, this.#resource.context.handle)
  }

  /** A new wrapper for its device. */
  get device(): CLDevice {
    return wrapDevice(this.cl, this.#resource.native.device)
  }

  /** Whether commands may overtake each other. */
  get isOutOfOrder(): boolean {
    return Boolean(this.properties & defs.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
  }

  /** Whether it times its commands. */
  get isProfilingEnabled(): boolean {
    return Boolean(this.properties & defs.CL_QUEUE_PROFILING_ENABLE)
  }

  /** Whether its commands give events. */
  get isWaitable(): Waitable {
    return Boolean(this.#original) as Waitable
  }

  /** The twin on the same queue whose commands give events. */
  get waitableVersion(): CLCommandQueue<true> {
    this._throwIfReleased()
    const original = this.notWaitableVersion
    original.#twin ??= Reflect.construct(CLCommandQueue, [original, TWIN]) as CLCommandQueue<true>
    return original.#twin
  }

  /** The original, whose commands give no events. */
  get notWaitableVersion(): CLCommandQueue {
    return this.#original ?? (this as unknown as CLCommandQueue)
  }

  /** `waitableVersion`, or with `false` `notWaitableVersion`. */
  waitable<Wanted extends boolean = true>(isWaitable?: Wanted): CLCommandQueue<Wanted> {
    return ((isWaitable ?? true) ? this.waitableVersion : this.notWaitableVersion) as unknown as CLCommandQueue<Wanted>
  }

  /** Sends its commands to the device now. */
  flush(): void {
    const queue = this.#resource
    attempt(() => queue.native.flush())
    queue.report()
  }

  /** Runs a kernel over a range. */
  enqueueNDRangeKernel(
    kernel: OrHandle<CLKernel>,
    global: NDRange,
    local?: NDRange | null,
    offset?: NDRange | null,
    events?: Events,
  ): Enqueued<Waitable> {
    return this.#launch(defs.CL_COMMAND_NDRANGE_KERNEL, kernel, launchRange(global, local, offset), events)
  }

  /** Runs a kernel once. */
  enqueueTask(kernel: OrHandle<CLKernel>, events?: Events): Enqueued<Waitable> {
    return this.#launch(defs.CL_COMMAND_TASK, kernel, { global: 1, local: 1 }, events)
  }

  /** Reads bytes into host memory. */
  enqueueReadBuffer(...args: RunArguments): Enqueued<Waitable> {
    return this.#move('read', defs.CL_COMMAND_READ_BUFFER, runRequest(...args))
  }

  /** Writes bytes from host memory. */
  enqueueWriteBuffer(...args: RunArguments): Enqueued<Waitable> {
    return this.#move('write', defs.CL_COMMAND_WRITE_BUFFER, runRequest(...args))
  }

  /** Reads a 2D or 3D part of a buffer. The buffer's pitches come first, then the host's. */
  enqueueReadBufferRect(...args: RectArguments): Enqueued<Waitable> {
    return this.#move('read', defs.CL_COMMAND_READ_BUFFER_RECT, rectRequest(...args))
  }

  /** Writes a 2D or 3D part of a buffer. The buffer's pitches come first, then the host's. */
  enqueueWriteBufferRect(...args: RectArguments): Enqueued<Waitable> {
    return this.#move('write', defs.CL_COMMAND_WRITE_BUFFER_RECT, rectRequest(...args))
  }

  /** Reads pixels into host memory. */
  enqueueReadImage(...args: ImageArguments): Enqueued<Waitable> {
    return this.#move('read', defs.CL_COMMAND_READ_IMAGE, imageRequest(...args))
  }

  /** Writes pixels from host memory. */
  enqueueWriteImage(...args: ImageArguments): Enqueued<Waitable> {
    return this.#move('write', defs.CL_COMMAND_WRITE_IMAGE, imageRequest(...args))
  }

  /** Copies bytes between buffers. */
  enqueueCopyBuffer(
    source: OrHandle<CLBuffer>,
    target: OrHandle<CLBuffer>,
    sourceOffset: number,
    targetOffset: number,
    size: number,
    events?: Events,
  ): Enqueued<Waitable> {
    const [from, to] = [bufferAt(source), bufferAt(target)]
    const part = {
      offset: natural('sourceOffset', sourceOffset),
      targetOffset: natural('targetOffset', targetOffset),
      length: natural('size', size),
    }
    return this.#command(defs.CL_COMMAND_COPY_BUFFER, [from, to], events, (order) =>
      from.native.copyTo(to.native, { ...order, ...part }),
    )
  }

  /** Copies a 2D or 3D part between buffers. The source's pitches come first, then the target's. */
  enqueueCopyBufferRect(
    source: OrHandle<CLBuffer>,
    target: OrHandle<CLBuffer>,
    sourceOrigin: NDRange,
    targetOrigin: NDRange,
    size: NDRange,
    ...rest: Pitch4
  ): Enqueued<Waitable> {
    const [from, to, region] = [bufferAt(source), bufferAt(target), regionOf(size)]
    const { origin, rowPitch, slicePitch } = rectIn(to, targetOrigin, region, [rest[2], rest[3]])
    const part = {
      ...rectIn(from, sourceOrigin, region, [rest[0], rest[1]]),
      targetOrigin: origin,
      targetRowPitch: rowPitch,
      targetSlicePitch: slicePitch,
    }
    return this.#command(defs.CL_COMMAND_COPY_BUFFER_RECT, [from, to], rest[4], (order) =>
      from.native.copyRectTo(to.native, region, { ...order, ...part }),
    )
  }

  /** Copies pixels between images of one format. */
  enqueueCopyImage(
    source: OrHandle<CLImage>,
    target: OrHandle<CLImage>,
    sourceOrigin: NDRange,
    targetOrigin: NDRange,
    region: NDRange,
    events?: Events,
  ): Enqueued<Waitable> {
    const [from, to] = [imageAt(source), imageAt(target)]
    const part = { ...pixelsIn(from, sourceOrigin, region).place, targetOrigin: tripleOf('targetOrigin', targetOrigin) }
    return this.#command(defs.CL_COMMAND_COPY_IMAGE, [from, to], events, (order) =>
      from.native.copyTo(to.native, { ...order, ...part }),
    )
  }

  /** Copies pixels to a buffer, packed. */
  enqueueCopyImageToBuffer(
    image: OrHandle<CLImage>,
    buffer: OrHandle<CLBuffer>,
    origin: NDRange,
    region: NDRange,
    offset: number,
    events?: Events,
  ): Enqueued<Waitable> {
    const [from, to] = [imageAt(image), bufferAt(buffer)]
    const part = { ...pixelsIn(from, origin, region).place, targetOffset: natural('offset', offset) }
    return this.#command(defs.CL_COMMAND_COPY_IMAGE_TO_BUFFER, [from, to], events, (order) =>
      from.native.copyTo(to.native, { ...order, ...part }),
    )
  }

  /** Copies packed pixels from a buffer to an image. */
  enqueueCopyBufferToImage(
    buffer: OrHandle<CLBuffer>,
    image: OrHandle<CLImage>,
    offset: number,
    origin: NDRange,
    region: NDRange,
    events?: Events,
  ): Enqueued<Waitable> {
    const [from, to] = [bufferAt(buffer), imageAt(image)]
    const part = {
      offset: natural('offset', offset),
      targetOrigin: tripleOf('origin', origin),
      region: regionOf(region),
    }
    return this.#command(defs.CL_COMMAND_COPY_BUFFER_TO_IMAGE, [from, to], events, (order) =>
      from.native.copyTo(to.native, { ...order, ...part }),
    )
  }

  /** Maps bytes for `CL_MAP_*` flags. `out.ptr` is set at once, and filled when the command is complete. */
  enqueueMapBuffer(
    buffer: OrHandle<CLBuffer>,
    flags: number,
    offset: number,
    size: number,
    out: MapResult,
    events?: Events,
  ): Enqueued<Waitable> {
    const memory = bufferAt(buffer)
    const transfer = bufferPart(memory, offset, size, memory.host?.subarray(offset))
    return this.#map(defs.CL_COMMAND_MAP_BUFFER, [transfer, events], flags, out, { ptr: transfer.host })
  }

  /** Maps pixels for `CL_MAP_*` flags. `out.ptr` and its pitches are set at once. */
  enqueueMapImage(
    image: OrHandle<CLImage>,
    flags: number,
    origin: NDRange,
    region: NDRange,
    out: MapResult,
    events?: Events,
  ): Enqueued<Waitable> {
    const memory = imageAt(image)
    const [pixels, wrapped] = [pixelsIn(memory, origin, region), memory.hostLayout]
    const pitches: Pitches = [wrapped?.rowPitch, wrapped?.slicePitch]
    const layout = layOut(wrapped ? pixels.byteOrigin : [0, 0, 0], pixels.byteRegion, pitches)
    const transfer = imagePart(memory, pixels, memory.host ?? Buffer.alloc(layout.end), layout)
    const result = {
      ptr: transfer.host,
      rowPitch: layout.rowPitch,
      slicePitch: memory.native.depth && layout.slicePitch,
    }
    return this.#map(defs.CL_COMMAND_MAP_IMAGE, [transfer, events], flags, out, result)
  }

  /** Ends the mapping of an `out.ptr`, and writes it back if it was mapped for writing. */
  enqueueUnmapMemory(memory: OrHandle<CLMemory>, pointer: HostPointer, events?: Events): Enqueued<Waitable> {
    const [queue, resource] = [this.#resource, resolve(memory, MemoryResource, 'the memory')]
    const order = queue.order(events, resource)
    const { transfer, isWritten } = resource.takeMapping(bufferOf('the mapped memory', pointer))
    return this.#transfer(defs.CL_COMMAND_UNMAP_MEM_OBJECT, order, () =>
      isWritten ? queue.write(transfer, order) : queue.pause(order),
    )
  }

  /** An event that completes after all earlier commands, also on a queue that is not waitable. */
  enqueueMarker(): CLEvent {
    const queue = this.#resource
    return new CLEvent(this.cl, new EventResource(queue.marker(), queue, defs.CL_COMMAND_MARKER))
  }

  /** Makes later commands wait for all earlier ones. */
  enqueueBarrier(): void {
    const { native } = this.#resource
    attempt(() => native.barrier().release())
  }

  /** Makes later commands wait for these events. */
  enqueueWaitForEvents(events?: Events): void {
    const { queue, waitFor } = this.#resource.order(events)
    if (waitFor.length > 0) attempt(() => queue.barrier({ waitFor }).release())
  }

  /** Throws: memory is not shared with OpenGL. */
  enqueueAcquireGLObjects(): never {
    throw new Error(NO_SHARING)
  }

  /** Throws: memory is not shared with OpenGL. */
  enqueueReleaseGLObjects(): never {
    throw new Error(NO_SHARING)
  }

  get #resource(): QueueResource {
    return resolve(this, QueueResource, 'the queue')
  }

  #wrap(event: EventResource | undefined): Enqueued<Waitable> {
    return (event && new CLEvent(this.cl, event)) as Enqueued<Waitable>
  }

  #command(
    type: number,
    used: (MemoryResource | KernelResource)[],
    events: Events | undefined,
    enqueue: (options: core.EnqueueOptions) => core.CLEvent | undefined,
    fallback?: number,
  ): Enqueued<Waitable> {
    const queue = this.#resource
    const options = { ...queue.order(events, ...used), event: this.isWaitable }
    const event = attempt(() => enqueue(options), fallback)
    return this.#wrap(event && new EventResource(core.scope.escape(event), queue, type))
  }

  #launch(type: number, kernel: unknown, range: core.KernelRange, events?: Events): Enqueued<Waitable> {
    const resource = resolve(kernel, KernelResource, 'the kernel')
    const launch = (options: core.EnqueueOptions): core.CLEvent | undefined =>
      resource.native.launch({ ...range, ...options })
    return this.#command(type, [resource], events, launch, defs.CL_INVALID_KERNEL_ARGS)
  }

  #transfer(type: number, order: Order, start: () => Promise<unknown>): Enqueued<Waitable> {
    return this.#wrap(this.#resource.transfer(type, order, this.isWaitable, start))
  }

  #move(way: 'read' | 'write', type: number, [transfer, events]: Request): Enqueued<Waitable> {
    const queue = this.#resource
    const order = queue.order(events, transfer.memory)
    checkHostAccess(transfer.memory, way === 'read', way === 'write')
    return this.#transfer(type, order, () => queue[way](transfer, order))
  }

  #map(
    type: number,
    [transfer, events]: Request,
    flags: number,
    out: MapResult,
    result: MapResult,
  ): Enqueued<Waitable> {
    if (typeof out !== 'object' || out === null) throw misuse('out', 'an object', out)
    if (natural('flags', flags) > defs.CL_MAP_WRITE_INVALIDATE_REGION || transfer.host.length === 0) {
      throw new CLError(defs.CL_INVALID_VALUE, 'a map needs CL_MAP_* flags that go together, and at least one byte')
    }
    const queue = this.#resource
    const order = queue.order(events, transfer.memory)
    const [isWritten, isDiscarded] = [flags !== defs.CL_MAP_READ, flags === defs.CL_MAP_WRITE_INVALIDATE_REGION]
    checkHostAccess(transfer.memory, Boolean(flags & defs.CL_MAP_READ), isWritten)
    const event = this.#transfer(type, order, () => (isDiscarded ? queue.pause(order) : queue.read(transfer, order)))
    transfer.memory.mappings.push({ transfer, isWritten })
    Object.assign(out, result)
    return event
  }
}

/** The progress of one command. */
export class CLEvent extends EventInfo {
  readonly #resource: EventResource
  #promise: Promise<void> | undefined

  constructor(cl: CL, resource: EventResource) {
    super(...share(cl, resource))
    this.#resource = resource
  }

  /** A new wrapper for its queue; `null` for a user event. */
  get commandQueue(): CLCommandQueue | null {
    const { queue } = resolve(this, EventResource, 'event')
    return queue ? new CLCommandQueue(this.cl, queue.handle) : null
  }

  /** A new wrapper for its context. */
  get context(): CLContext {
    return new CLContext(this.cl, resolve(this, EventResource, 'event').context.handle)
  }

  /** The command's times. */
  get profilingInfo(): CLProfilingInfo {
    return this._cached('profilingInfo', () => new CLProfilingInfo(this.cl, this.handle, null))
  }

  /** Resolves when it is complete, and rejects with a CLError if it fails. A turn later, the event is released. */
  get promise(): Promise<void> {
    if (this.#promise) return this.#promise
    const resource = this.#resource
    this.#promise = resource.outcome().then(
      () => resource.queue?.report(),
      (error: unknown) => Promise.reject(translate(error)),
    )
    const releaseSoon = (): void => inNextTurn(() => this.release())
    this.#promise.then(releaseSoon, releaseSoon)
    return this.#promise
  }
}
