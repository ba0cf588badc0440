// Keeps released device memory for reuse, by size class.

import { type CLBuffer, type CLContext, CLError, scope } from '../../../index'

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
  return roundUp(bytes, 2 ** Math.floor(Math.log2(bytes)) / CLASSES_PER_DOUBLING)
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof CLError && /MEMORY_LIMIT|ALLOCATION_FAILURE|OUT_OF_HOST_MEMORY/.test(error.code)
}

/**
 * A block may be given back while commands that use it are queued, because its next user is on the same in-order
 * queue. The pool keeps no list of what it has lent, so the block of a dropped array is collected with it.
 */
export class Pool {
  /** The oldest first. */
  private readonly free: Block[] = []
  private bytes = 0
  private readonly cap: number

  constructor(private readonly context: CLContext) {
    const { globalMemSize, hostUnifiedMemory } = context.device
    this.cap = Math.min(globalMemSize / 8, hostUnifiedMemory ? GIB : 4 * GIB, context.memoryLimit ?? Infinity)
    context.onMemoryPressure(() => this.empty())
  }

  take(bytes: number): Block {
    const [least, size] = [roundUp(Math.max(bytes, 1), 16), sizeClass(bytes)]
    const index = this.free.findLastIndex((block) => block.size >= least && block.size <= size)
    if (index >= 0) return this.remove(index)
    try {
      return this.allocate(size > this.context.device.maxMemAllocSize ? least : size)
    } catch (error) {
      if (least === size || !isOutOfMemory(error)) throw error
      return this.allocate(least)
    }
  }

  give(block: Block): void {
    if (block.released) return
    if (block.size > this.cap) {
      block.release()
      return
    }
    this.free.push(block)
    this.bytes += block.size
    while (this.bytes > this.cap || this.free.length > MAX_BLOCKS) this.remove(0).release()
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
  produce(bytes: number, fill: (block: Block) => void): Block {
    const block = this.take(bytes)
    try {
      fill(block)
      return block
    } catch (error) {
      this.give(block)
      throw error
    }
  }

  empty(): void {
    for (const block of this.free.splice(0)) block.release()
    this.bytes = 0
  }

  private allocate(size: number): Block {
    return scope.escape(this.context.createBuffer(size, { zero: false }))
  }

  private remove(index: number): Block {
    const block = this.free.splice(index, 1)[0] as Block
    this.bytes -= block.size
    return block
  }
}
