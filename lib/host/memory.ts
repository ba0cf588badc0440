// The memory of arrays on the host. New memory costs a page fault for each page, so released memory is used again.

import type { TypedArray } from '../../index'
import { type ElementType, hostArrayOf } from '../compiler/element-types'
import { allocate, hostMemory } from '../core/extension'
import { afterQueue, noteBytesAhead } from './queue'

const LEAST_BYTES = 256
const CLASSES_IN_DOUBLING = 8
const MOST_POOLED_BLOCKS = 1024
export const MOST_POOLED_BYTES = 2 ** 30

const pool = new Map<number, ArrayBuffer[]>()
const pooled = { blocks: 0, bytes: 0 }
const counted = new FinalizationRegistry<number>((bytes) => {
  hostMemory.bytes -= bytes
})

function sizeClassOf(bytes: number): number {
  if (bytes <= LEAST_BYTES) return LEAST_BYTES
  const step = 2 ** Math.floor(Math.log2(bytes)) / CLASSES_IN_DOUBLING
  return Math.ceil(bytes / step) * step
}

function forget(buffer: ArrayBuffer): void {
  counted.unregister(buffer)
  hostMemory.bytes -= buffer.byteLength
}

export function emptyPool(): void {
  for (const buffers of pool.values()) buffers.forEach(forget)
  pool.clear()
  pooled.blocks = pooled.bytes = 0
}

function take(bytes: number): ArrayBuffer {
  const size = sizeClassOf(bytes)
  let buffer = pool.get(size)?.pop()
  if (buffer) {
    pooled.blocks--
    pooled.bytes -= size
    return buffer
  }
  // A pool that is half full of other sizes belongs to an earlier part of the program.
  if (pooled.bytes > MOST_POOLED_BYTES / 2 || pooled.blocks > MOST_POOLED_BLOCKS / 2) emptyPool()
  buffer = allocate(Float64Array, size / Float64Array.BYTES_PER_ELEMENT).buffer as ArrayBuffer
  counted.register(buffer, size, buffer)
  hostMemory.bytes += size
  return buffer
}

function give(buffer: ArrayBuffer): void {
  const size = buffer.byteLength
  if (pooled.blocks >= MOST_POOLED_BLOCKS || pooled.bytes + size > MOST_POOLED_BYTES) {
    forget(buffer)
    return
  }
  if (!pool.has(size)) pool.set(size, [])
  pool.get(size)?.push(buffer)
  pooled.blocks++
  pooled.bytes += size
}

export const bytesIn = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength)

/** What went wrong in a job that wrote a block, or one that the block was computed from. */
export interface Fault {
  readonly error: unknown
  /** Whether the job did not run to its end. A failed check, in contrast, is reported once and leaves usable bytes. */
  readonly isFinal: boolean
  isReported?: boolean
}

/** A block gets its memory when a job first needs that, and gives it back once the jobs that were enqueued for it are over. */
export class Block {
  readonly isLost = false
  private users = 1
  fault: Fault | undefined = undefined
  private buffer: ArrayBuffer | undefined = undefined

  /** With an `owner`, the block has that one's memory. */
  constructor(
    readonly size: number,
    private readonly owner?: Block,
  ) {}

  /** Whether no other value has this memory. */
  get isUnshared(): boolean {
    return this.users === 1 && !this.owner
  }

  /** A block with the same memory, for a job that adds to it. If that job fails, this block keeps its own state. */
  extension(): Block {
    return new Block(this.size, (this.owner ?? this).share())
  }

  hasMemoryOf(other: Block): boolean {
    return (this.owner ?? this) === (other.owner ?? other)
  }

  /** A block that has its memory at once. Its bytes are unspecified. */
  static ahead(size: number): Block {
    noteBytesAhead(size)
    const block = new Block(size)
    block.buffer = take(size)
    return block
  }

  static copyOf(data: ArrayBufferView): Block {
    const block = Block.ahead(data.byteLength)
    block.bytes().set(bytesIn(data))
    return block
  }

  bytes(start = 0, length = this.size): Uint8Array {
    return new Uint8Array(this.memory(), start, length)
  }

  /** The typed array that has the elements as they are stored. */
  elements(type: ElementType): TypedArray {
    const Type = hostArrayOf(type) as Float32ArrayConstructor
    return new Type(this.memory(), 0, this.size / Type.BYTES_PER_ELEMENT)
  }

  share(): this {
    this.users++
    return this
  }

  release(): void {
    if (--this.users > 0) return
    if (this.owner) this.owner.release()
    else afterQueue(() => this.freeNow())
  }

  private memory(): ArrayBuffer {
    if (this.owner) return this.owner.memory()
    this.buffer ??= take(this.size)
    return this.buffer
  }

  /** For a block that no job will use any more. */
  freeNow(): void {
    if (this.buffer) give(this.buffer)
    this.buffer = undefined
  }
}

/** The fault that whatever is computed from these blocks inherits. */
export function faultAmong(blocks: readonly Block[]): Fault | undefined {
  return (blocks.find(({ fault }) => fault?.isFinal) ?? blocks.find(({ fault }) => fault))?.fault
}

/** Throws a block's fault. With `keeps`, the next read of the block throws too. */
export function reportFault(block: Block, keeps: boolean): void {
  const { fault } = block
  if (!fault) return
  fault.isReported = true
  if (!keeps && !fault.isFinal) block.fault = undefined
  throw fault.error
}
