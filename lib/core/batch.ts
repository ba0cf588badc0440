// Packs many commands into one array of numbers, which src/node/functions/batch.rs reads in a single call.

import type * as api from '../../index'
import { guarded, internal } from './addon'
import { storeOf } from './store'

/** Stands for a buffer or a kernel, by the number that `keyOf` gives. */
export interface Keyed {
  readonly key: number
}

export type BatchArgument = number | bigint | readonly number[] | Keyed | null

// The number that each command begins with.
const LAUNCH = 0
const RESET = 1
const FILL = 2
const COPY = 3

// The number that each argument begins with.
const NUMBER = 0
const BUFFER = 1
const NULL = 2
const VECTOR = 3
const BIGINT = 4

// What a launch says in place of its steps for each work-item: that loops make them unknown, or that it must run whole.
export const UNKNOWN_STEPS = 0
export const INDIVISIBLE = -1

/** A vector of four lanes takes the most numbers. */
const LONGEST_ARGUMENT = 6

const runBatch = guarded('DeviceArray', internal.runBatch)

/** The number by which the addon knows a wrapper. */
export const keyOf = (wrapper: api.CLBuffer | api.CLKernel): number => storeOf(wrapper).key as number

/** The caller keeps the kernels and buffers alive until `run` has returned. */
export class Batch {
  /** The addon leaves the count of the commands that have succeeded in the first number. */
  private numbers = new Float64Array(1024)
  private end = 1
  private launchCount = 0

  /** How many commands of the last `run` have succeeded. */
  get succeeded(): number {
    return this.numbers[0] as number
  }

  /** By the `steps` of each work-item, the addon decides whether to run the launch in pieces. */
  addLaunch(kernel: Keyed, global: number, local: number, steps: number, args: readonly BatchArgument[]): void {
    const numbers = this.withRoomFor(6 + LONGEST_ARGUMENT * args.length)
    let end = this.end
    numbers[end++] = LAUNCH
    numbers[end++] = kernel.key
    numbers[end++] = global
    numbers[end++] = local
    numbers[end++] = steps
    numbers[end++] = args.length
    for (let index = 0; index < args.length; index++) {
      const arg = args[index] as BatchArgument
      if (typeof arg === 'number') {
        numbers[end++] = NUMBER
        numbers[end++] = arg
      } else if (arg === null) {
        numbers[end++] = NULL
      } else if (typeof arg === 'bigint') {
        numbers[end++] = BIGINT
        numbers[end++] = Number(arg >> 32n)
        numbers[end++] = Number(BigInt.asUintN(32, arg))
      } else if (Array.isArray(arg)) {
        numbers[end++] = VECTOR
        numbers[end++] = arg.length
        for (const lane of arg) numbers[end++] = lane
      } else {
        numbers[end++] = BUFFER
        numbers[end++] = (arg as Keyed).key
      }
    }
    this.end = end
    this.launchCount++
  }

  /** Makes the buffer forget the launches that have failed on it, since it is about to hold another array. */
  addReset(buffer: Keyed): void {
    const numbers = this.withRoomFor(2)
    numbers[this.end++] = RESET
    numbers[this.end++] = buffer.key
  }

  /** Sets the first `count` 32-bit words of a buffer to `word`. */
  addFill(buffer: Keyed, count: number, word: number): void {
    this.addNumbers([FILL, buffer.key, count, word])
  }

  /** Copies `bytes` from byte `start` of one buffer to the beginning of another. */
  addCopy(from: Keyed, start: number, to: Keyed, bytes: number): void {
    this.addNumbers([COPY, from.key, start, to.key, bytes])
  }

  /** Enqueues the commands on the context's queue, and forgets them. `isAwaited` says that `finishArrays` comes next. */
  run(context: api.CLContext, isAwaited: boolean, control?: object): void {
    const { numbers, end, launchCount } = this
    this.end = 1
    this.launchCount = 0
    numbers[0] = 0
    if (end > 1) runBatch(context, numbers, end, launchCount, isAwaited, control)
  }

  private addNumbers(command: readonly number[]): void {
    const numbers = this.withRoomFor(command.length)
    for (let index = 0; index < command.length; index++) numbers[this.end++] = command[index] as number
  }

  private withRoomFor(count: number): Float64Array {
    if (this.end + count > this.numbers.length) {
      const larger = new Float64Array(2 * (this.end + count))
      larger.set(this.numbers)
      this.numbers = larger
    }
    return this.numbers
  }
}
