// Keeps released device memory for reuse, by size class.

import { type CLBuffer, type CLContext, CLError, scope } from '../../../index'
import { internal, storeOf } from '../../core/extension'
import type { Backlog } from './backlog'
import type { Tables } from './tables'

/** Memory as bytes, which fit any pointer parameter. Its size is a multiple of 16, so kernels may write vectors. */
export type Block = CLBuffer<Uint8Array>

const GIB = 2 ** 30
const SMALLEST = 256
const CLASSES_PER_DOUBLING = 8
const MAX_BLOCKS = 256

export function roundUp(size: number, step: number): number {
  return Math.ceil(size / step) * step
}

export function sizeClass(bytes: number): number {
  if (bytes <= SMALLEST) return SMALLEST
  // V8 takes longer over a logarithm and a power than over this loop.
  let power = SMALLEST
  while (2 * power <= bytes) power *= 2
  return roundUp(bytes, power / CLASSES_PER_DOUBLING)
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof CLError && /MEMORY_LIMIT|ALLOCATION_FAILURE|OUT_OF_HOST_MEMORY/.test(error.code)
}

/**
 * A block may be given back while commands that use it are queued, because its next user comes after those in the
 * backlog and on the in-order queue. The pool keeps no list of what it has lent, so the block of a dropped array is
 * collected with it.
 */
export class Pool {
  /** The oldest first. `lastStep` is the count of the backlog's steps that may still use the block. */
  private readonly free: { block: Block; size: number; lastStep: number }[] = []
  private bytes = 0
  /** What has been allocated since the backlog was last empty. */
  private bytesAhead = 0
  private readonly cap: number

  constructor(
    private readonly context: CLContext,
    private readonly backlog: Backlog,
    private readonly tables: Tables,
  ) {
    const { globalMemSize, hostUnifiedMemory } = context.device
    this.cap = Math.min(globalMemSize / 8, hostUnifiedMemory ? GIB : 4 * GIB, context.memoryLimit ?? Infinity)
    context.onMemoryPressure(() => {
      backlog.drain(true)
      this.empty()
    })
  }

  /** With `atOnce`, the block may be written ahead of the backlog. */
  take(bytes: number, atOnce = false): Block {
    const least = roundUp(Math.max(bytes, 1), 16)
    const most = sizeClass(bytes)
    const index = this.free.findLastIndex(
      ({ size, lastStep }) => size >= least && size <= most && !(atOnce && lastStep > this.backlog.done),
    )
    if (index >= 0) return this.remove(index)
    try {
      return this.allocate(most > this.context.device.maxMemAllocSize ? least : most)
    } catch (error) {
      if (least === most || !isOutOfMemory(error)) throw error
      return this.allocate(least)
    }
  }

  give(block: Block): void {
    if (storeOf(block).isReleased) return
    if (block.size > this.cap) {
      this.discard(block)
      return
    }
    // A launch that failed on the block's last array says nothing about its next.
    this.backlog.after(() => internal.resetBlock(block))
    this.free.push({ block, size: block.size, lastStep: this.backlog.added })
    this.bytes += block.size
    while (this.bytes > this.cap || this.free.length > MAX_BLOCKS) this.discard(this.remove(0))
  }

  /** Releases a block once no waiting command needs it. */
  discard(block: Block): void {
    this.backlog.after(() => block.release())
  }

  /** Lends a block for as long as `work` is enqueueing. */
  borrow<R>(bytes: number, work: (block: Block) => R): R {
    const block = this.take(bytes)
    try {
      return work(block)
    } finally {
      this.give(block)
    }
  }

  /** A block for the caller to keep, unless `fill` fails. */
  produce(bytes: number, fill: (block: Block) => void, atOnce = false): Block {
    const block = this.take(bytes, atOnce)
    try {
      fill(block)
      return block
    } catch (error) {
      this.give(block)
      throw error
    }
  }

  empty(): void {
    this.tables.clear()
    for (const { block, lastStep } of this.free.splice(0)) {
      if (lastStep < this.backlog.done) block.release()
      else this.discard(block)
    }
    this.bytes = 0
  }

  private allocate(size: number): Block {
    // The backlog keeps its memory from being collected, so a loop that never yields has to stop for the builds.
    if (this.bytesAhead > this.cap) this.backlog.drain(true)
    this.bytesAhead = this.backlog.isEmpty ? 0 : this.bytesAhead + size
    const block = scope.escape(this.context.createBuffer(size, { zero: false }))
    internal.resetBlock(block)
    return block
  }

  private remove(index: number): Block {
    const { block, size } = this.free.splice(index, 1)[0] as (typeof this.free)[number]
    this.bytes -= size
    return block
  }
}
