// The copies of a run's typed arrays. As on a device, a run takes its arrays as they are at the call, and writes back only
// the elements that it has changed, once it is over.

import { Buffer } from 'node:buffer'
import { types } from 'node:util'
import type { TypedArray } from '../../../index'
import { guarded, internal } from '../../core/extension'
import { inChunks } from '../../host/chunks'
import { Block, bytesIn } from '../../host/memory'
import type { Work } from '../../host/queue'
import { isHostArray } from '../arguments'
import type { HostRun } from './run'

const storeChanges = guarded('run', internal.storeChanges)

/** Each part is compared and then written, which is quick while it stays in the processor's cache. */
const PART_BYTES = 2 ** 17

/** A part that nobody else has changed, or can change meanwhile, is copied whole. */
function storePart(before: TypedArray, after: TypedArray, target: TypedArray): void {
  const isUntouched =
    !types.isSharedArrayBuffer(target.buffer) && Buffer.compare(bytesIn(before), bytesIn(target)) === 0
  if (isUntouched) bytesIn(target).set(bytesIn(after))
  else storeChanges(before, after, target)
}

export class Copies {
  private readonly blocks: Block[] = []
  private readonly copies = new Map<TypedArray, TypedArray>()
  /** For each array that the kernel writes: its elements as they were at the call. */
  private readonly originals = new Map<TypedArray, TypedArray>()
  /** The arguments as the user gave them. */
  private readonly given: readonly unknown[]

  constructor(private readonly run: HostRun) {
    this.given = [...run.args]
  }

  /** Whether the kernel still has one of the user's own typed arrays. */
  get isAnyLeft(): boolean {
    return this.given.some((array) => isHostArray(array) && !this.copies.has(array))
  }

  /** Gives the kernel copies of the arrays that it writes, or else of those that it only reads. */
  replace(use: 'written' | 'read'): void {
    const { given, copies, run } = this
    for (const [index, { type, array: role }] of run.parameters.entries()) {
      const array = given[index]
      if (!isHostArray(array) || copies.has(array) || role?.isWritten !== (use === 'written')) continue
      const copy = (): TypedArray => this.kept(Block.copyOf(array)).elements(type)
      copies.set(array, copy())
      if (use === 'written') this.originals.set(array, copy())
    }
    for (const [index, array] of given.entries()) if (isHostArray(array)) run.args[index] = copies.get(array) ?? array
  }

  *writeBack(): Work {
    for (const [array, before] of this.originals) {
      const after = this.copies.get(array) as TypedArray
      const length = PART_BYTES / after.BYTES_PER_ELEMENT
      yield* inChunks(Math.ceil(after.length / length), PART_BYTES, (first, last) => {
        if (array.length < after.length)
          throw new RangeError('run: an array was detached or shrunk while its kernel ran')
        // The user's own `subarray` would call the constructor of a subclass.
        const Type = after.constructor as Float32ArrayConstructor
        const target = new Type(array.buffer, array.byteOffset, after.length)
        for (let start = first * length; start < last * length; start += length) {
          const end = Math.min(start + length, after.length)
          storePart(before.subarray(start, end), after.subarray(start, end), target.subarray(start, end))
        }
      })
    }
  }

  release(): void {
    for (const block of this.blocks) block.release()
  }

  private kept(block: Block): Block {
    this.blocks.push(block)
    return block
  }
}
