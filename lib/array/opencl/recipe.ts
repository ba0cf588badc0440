// A step for certain sizes, as the commands that compute it. The recorder is the one way to ask for a kernel.

import type { TypedArray } from '../../../index'
import { DOUBLE, type ElementType, type Scalar } from '../../compiler/element-types'
import { bitsOf } from '../../compiler/soft'
import { type BatchArgument, INDIVISIBLE, UNKNOWN_STEPS } from '../../core/extension'
import { GROUP, type Profile } from '../profile'
import { type ScalarTerm, type Stored, type TermOf, termOf } from '../schedule/terms'
import { roundUp, type Shape } from '../shape'
import type { KernelSource, Sources, Template } from './sources'

export type { KernelSource, Template }

export type Argument = number | bigint | readonly number[] | null | Stored | ScalarTerm | TermOf<'moved'>

/** A place among a kernel's arguments, and the number of the slot or the scalar that fills it. */
export interface Place {
  readonly place: number
  readonly item: number
}

/** Buffers are given by the numbers of their slots. */
export type Command = {
  /** The scratch memory that this command is the first to use, and that which it is the last to use. */
  readonly takes: number[]
  readonly frees: number[]
} & (
  | {
      readonly kind: 'launch'
      readonly kernel: KernelSource
      readonly groups: number
      /** The steps of each work-item, as a `Batch` takes them. */
      readonly steps: number
      /** The places of buffers and scalars in this list are filled for each run. */
      readonly args: readonly BatchArgument[]
      readonly buffers: readonly Place[]
      readonly scalars: readonly Place[]
      /** Each of these places has a distance, to which a run adds the offset of the member that `item` counts. */
      readonly offsets: readonly Place[]
    }
  /** Sets the first `bytes`, and up to 3 more, to copies of a 32-bit word. */
  | { readonly kind: 'fill'; readonly slot: number; readonly word: number; readonly bytes: number }
  | {
      readonly kind: 'copy'
      readonly from: number
      readonly start: number
      readonly to: number
      readonly bytes: number
    }
)

/** Constants that the host computes once. `key` must decide what `make` gives. */
export interface Table {
  readonly key: string
  readonly slot: Stored
  make(): TypedArray
}

export interface Recipe {
  readonly commands: readonly Command[]
  /** The bytes of each slot of scratch memory. */
  readonly bytes: readonly number[]
  readonly tables: readonly Table[]
  /** Whether any launch has `offsets`. */
  readonly hasOffsets: boolean
}

/** Below this, waking another core costs more than it saves. */
const LEAST_RUN = 16_384
const RUNS_PER_CORE = 4
/** A long launch can be cut only between work-items, so none should take much more than some milliseconds. */
const MOST_RUN = 2 ** 22
/** An element with a loop of the user's may take any time, so each core gets many short runs of those. */
const LOOPING_RUNS_PER_CORE = 256
const LEAST_LOOPING_RUN = 16

/** How many of `length` elements each work-item of a serial device takes. */
export function runLength({ computeUnits, longestLoop }: Profile, length: number): number {
  return Math.min(Math.max(LEAST_RUN, roundUp(length / (computeUnits * RUNS_PER_CORE), 64)), MOST_RUN, longestLoop)
}

/** A double in software travels as its bits. */
export function argumentOf({ hasDouble }: Profile, { type, value }: Scalar): BatchArgument {
  return type === DOUBLE && !hasDouble ? bitsOf(Number(value)) : value
}

export class Recorder implements Recipe {
  readonly commands: Command[] = []
  readonly bytes: number[] = []
  readonly tables: Table[] = []
  hasOffsets = false
  /** For each slot of scratch memory that has been used, the last command to use it. */
  private readonly lastUses = new Map<number, Command>()

  /**
   * The step's inputs and outputs take the first `slotCount` slots. `effort` is that of the next launch, and begins as the
   * step's; see graph/effort.ts.
   */
  constructor(
    readonly profile: Profile,
    private readonly sources: Sources,
    private slotCount: number,
    public effort: number,
  ) {}

  /** A step of many launches tells the effort of each. With the whole step's, short launches would be run in pieces. */
  withEffort(effort: number): this {
    this.effort = effort * (this.profile.slowness ?? 1)
    return this
  }

  /** How many of `count` indices, each standing for `weight` elements, a work-item of a serial device takes. */
  serialRun(count: number, weight = 1): number {
    const run = Math.ceil(runLength(this.profile, count * weight) / weight)
    if (this.effort !== Infinity) return run
    const share = Math.ceil(count / (this.profile.computeUnits * LOOPING_RUNS_PER_CORE))
    return Math.min(run, Math.max(share, LEAST_LOOPING_RUN))
  }

  /** Memory that lasts from the first command that uses it to the last. */
  scratch(type: ElementType, shape: Shape): Stored {
    const term = termOf('stored', this.slotCount++, [], type, shape)
    this.bytes[term.params] = term.length * type.bytes
    return term
  }

  table(key: string, type: ElementType, length: number, make: () => TypedArray): Stored {
    const slot = termOf('stored', this.slotCount++, [], type, [length])
    this.tables.push({ key, slot, make })
    return slot
  }

  /** Runs so many groups, or on a serial device so many lone work-items. A long launch runs in pieces unless it `isIndivisible`. */
  launch<Parameters>(
    template: Template<Parameters>,
    parameters: Parameters,
    groups: number,
    given: readonly Argument[],
    isIndivisible = false,
  ): void {
    const buffers: Place[] = []
    const scalars: Place[] = []
    const offsets: Place[] = []
    const args = given.map((arg, place): BatchArgument => {
      if (typeof arg !== 'object' || arg === null || !('op' in arg)) return arg
      if (arg.op === 'fixed') return argumentOf(this.profile, { type: arg.type, value: arg.params })
      if (arg.op === 'moved') {
        this.hasOffsets = true
        offsets.push({ place, item: arg.params.member })
        return arg.params.distance
      }
      if (arg.op === 'stored') buffers.push({ place, item: arg.params })
      else scalars.push({ place, item: arg.params })
      return null
    })
    const kernel = this.sources.get(template, parameters)
    const slots = buffers.map(({ item }) => item)
    const steps = isIndivisible
      ? INDIVISIBLE
      : this.effort === Infinity
        ? UNKNOWN_STEPS
        : Math.ceil((this.effort + 1) / (groups * kernel.groupSize))
    this.add({ kind: 'launch', takes: [], frees: [], kernel, groups, steps, args, buffers, scalars, offsets }, slots)
  }

  /** Runs a kernel whose first parameters are `n` and `run`, for `EACH_INDEX`. Each index stands for `weight` elements. */
  launchEach<Parameters>(
    template: Template<Parameters>,
    parameters: Parameters,
    count: number,
    args: readonly Argument[],
    weight = 1,
  ): void {
    const run = this.profile.isSerial ? this.serialRun(count, weight) : (weight > 1 ? 1 : 4) * GROUP
    this.launch(template, parameters, Math.ceil(count / run), [count, run, ...args])
  }

  fill({ params: slot, length, type }: Stored, word: number): void {
    this.add({ kind: 'fill', takes: [], frees: [], slot, word, bytes: length * type.bytes }, [slot])
  }

  /** Fills `target` with the elements of `source` from `offset` on. */
  copy(source: Stored, offset: number, { params: to, length, type }: Stored): void {
    const from = source.params
    const start = offset * type.bytes
    this.add({ kind: 'copy', takes: [], frees: [], from, start, to, bytes: length * type.bytes }, [from, to])
  }

  finish(): Recipe {
    for (const [slot, command] of this.lastUses) command.frees.push(slot)
    return { commands: this.commands, bytes: this.bytes, tables: this.tables, hasOffsets: this.hasOffsets }
  }

  private add(command: Command, slots: readonly number[]): void {
    for (const slot of slots) {
      if (this.bytes[slot] === undefined) continue
      if (!this.lastUses.has(slot)) command.takes.push(slot)
      this.lastUses.set(slot, command)
    }
    this.commands.push(command)
  }
}
