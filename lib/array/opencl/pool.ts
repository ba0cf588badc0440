// Keeps released device memory for reuse, by size class.

import { type CLBuffer, type CLContext, CLError } from '../../../index'
import { type ElementType, hostArrayOf } from '../../compiler/element-types'
import { guarded, internal, keyOf, outsideScopes, type Store, storeOf } from '../../core/extension'
import type { Memory } from '../graph/backend'
import type { Profile } from '../profile'
import { roundUp } from '../shape'

const GIB = 2 ** 30
const SMALLEST = 256
const CLASSES_PER_DOUBLING = 8
const MAX_BLOCKS = 1024

const isLeftAlone = guarded('DeviceArray', internal.isLeftAlone)

function sizeClass(bytes: number): number {
  if (bytes <= SMALLEST) return SMALLEST
  // V8 takes longer over a logarithm and a power than over counting zeros, which it does only in 32 bits.
  const power = bytes < GIB ? 1 << (31 - Math.clz32(bytes)) : 2 ** Math.floor(Math.log2(bytes))
  return roundUp(bytes, power / CLASSES_PER_DOUBLING)
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof CLError && /MEMORY_LIMIT|ALLOCATION_FAILURE|OUT_OF_HOST_MEMORY/.test(error.code)
}

/** What the pool has to know about the commands that are not on the device's queue yet. */
export interface Waiting {
  /** The number of the latest batch of commands, and of the latest one that is on the queue. */
  readonly lastBatch: number
  readonly lastEnqueued: number
  /** Calls `work`, which cannot fail, once the commands so far are on the queue. */
  after(work: () => void): void
}

/** The memory of a stored value. */
export class Block implements Memory {
  /** The number by which a batch of launches names the buffer. */
  readonly key: number
  /** How many values are stored here. An array that has grown shares its block with its earlier selves. */
  users = 0
  /** Whether the user may write the memory at any time. */
  isExposed = false
  /** Whether a kernel of the user's has had the memory since the block left the pool. */
  wasLent = false
  /** For a block in the pool: the last batch of commands that may use it, and when the block was given back. */
  lastBatch = 0
  age = 0
  private view: { readonly buffer: CLBuffer; readonly type: ElementType; readonly length: number } | undefined =
    undefined
  private viewStore: Store | undefined = undefined

  /** A block of the pool has bytes, which fit any pointer parameter, and a multiple of 16 of them. One with no `pool` is the user's. */
  constructor(
    readonly buffer: CLBuffer,
    readonly size: number,
    private readonly pool?: Pool,
  ) {
    this.key = keyOf(buffer)
    if (pool) return
    this.viewStore = storeOf(buffer)
    this.isExposed = true
  }

  get isLost(): boolean {
    return this.isExposed && this.viewStore?.isReleased === true
  }

  /** Whether only the context's own queue can reach the memory, so that its next use there comes after all others. */
  get isLeftAlone(): boolean {
    if (!this.wasLent) return true
    if (storeOf(this.buffer).isReleased) return false
    // Only a buffer that the user has had can have parts, and only another queue can lag behind.
    const isOutOfReach = !this.isExposed && !this.pool?.contextStore.hasOtherQueues
    return isOutOfReach || isLeftAlone(this.buffer, this.view ? 1 : 0)
  }

  /** The first elements as a buffer of their own. Making one is slow, so the block keeps the last. */
  viewAs(type: ElementType, length: number): CLBuffer {
    if (!this.pool) return this.buffer
    this.wasLent = true
    if (this.view?.type === type && this.view.length === length) return this.view.buffer
    this.dropView()
    const Stored = hostArrayOf(type)
    const count = Math.max((length * type.bytes) / Stored.BYTES_PER_ELEMENT, 1)
    const buffer = outsideScopes(() => this.buffer.as(Stored).subBuffer(0, count))
    this.view = { buffer, type, length }
    this.viewStore = storeOf(buffer)
    return buffer
  }

  share(): this {
    this.users++
    return this
  }

  release(): void {
    if (--this.users > 0 || !this.pool) return
    // The buffer that the user has of an array ends with that array.
    if (this.isExposed) this.dropView()
    const isReusable = this.isLeftAlone
    this.isExposed = this.wasLent = false
    if (isReusable) this.pool.give(this)
    else this.pool.discard(this)
  }

  /** Gives the memory back to the driver. */
  free(): void {
    this.dropView()
    this.buffer.release()
  }

  private dropView(): void {
    this.view?.buffer.release()
    this.view = this.viewStore = undefined
  }
}

/**
 * A block may be given back while commands that use it are waiting or queued, because its next user comes after those
 * on the in-order queue. The pool keeps no list of what it has lent, so the block of a dropped array is collected with it.
 */
export class Pool {
  readonly cap: number
  /** The free blocks of each size class, the oldest first. */
  private readonly free = new Map<number, Block[]>()
  private count = 0
  private bytes = 0
  private clock = 0
  readonly contextStore: Store

  constructor(
    private readonly context: CLContext,
    { memoryBytes, sharesHostMemory }: Profile,
    private readonly waiting: Waiting,
  ) {
    this.cap = Math.min(memoryBytes / 8, sharesHostMemory ? GIB : 4 * GIB, context.memoryLimit ?? Infinity)
    this.contextStore = storeOf(context)
  }

  /** A free block, if there is one. With `isWrittenAtOnce`, no waiting command may still need it. */
  reuse(bytes: number, isWrittenAtOnce = false): Block | undefined {
    const blocks = this.free.get(sizeClass(bytes))
    if (!blocks) return undefined
    for (let index = blocks.length - 1; index >= 0; index--) {
      const block = blocks[index] as Block
      if (block.size < bytes || (isWrittenAtOnce && block.lastBatch > this.waiting.lastEnqueued)) continue
      if (index === blocks.length - 1) blocks.pop()
      else blocks.splice(index, 1)
      this.count--
      this.bytes -= block.size
      block.users = 1
      return block
    }
    return undefined
  }

  allocate(bytes: number): Block {
    const least = roundUp(Math.max(bytes, 1), 16)
    const most = sizeClass(bytes)
    try {
      return this.create(most > this.context.device.maxMemAllocSize ? least : most)
    } catch (error) {
      if (least === most || !isOutOfMemory(error)) throw error
      return this.create(least)
    }
  }

  give(block: Block): void {
    if (this.contextStore.isReleased) return
    if (block.size > this.cap) {
      this.discard(block)
      return
    }
    block.lastBatch = this.waiting.lastBatch
    block.age = ++this.clock
    const size = sizeClass(block.size)
    const blocks = this.free.get(size)
    if (blocks) blocks.push(block)
    else this.free.set(size, [block])
    this.count++
    this.bytes += block.size
    while (this.bytes > this.cap || this.count > MAX_BLOCKS) this.discardOldest()
  }

  /** Frees a block once no waiting command needs it. */
  discard(block: Block): void {
    this.waiting.after(() => block.free())
  }

  empty(): void {
    for (const block of [...this.free.values()].flat()) {
      if (block.lastBatch <= this.waiting.lastEnqueued) block.free()
      else this.discard(block)
    }
    this.free.clear()
    this.count = this.bytes = 0
  }

  private create(size: number): Block {
    const buffer = outsideScopes(() => this.context.createBuffer(size, { zero: false }))
    return Object.assign(new Block(buffer, size, this), { users: 1 })
  }

  private discardOldest(): void {
    const ageOf = (blocks: Block[]): number => blocks[0]?.age ?? Infinity
    const block = [...this.free.values()].reduce((a, b) => (ageOf(a) < ageOf(b) ? a : b)).shift() as Block
    this.count--
    this.bytes -= block.size
    this.discard(block)
  }
}
