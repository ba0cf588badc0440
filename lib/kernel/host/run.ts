// One call of a kernel on the host: its arguments, its work, and what its checks have found.

import type { HostKernel, HostScript } from '../../compiler/host/script'
import { LARGEST_GROUP } from '../../compiler/js/inputs'
import { errorIn, LOG_BYTES, printLog, RECORD_BYTES } from '../../compiler/js/messages'
import type { Parameter } from '../../compiler/js/parameters'
import { inChunks } from '../../host/chunks'
import { LEND_ON_HOST, needsDevice } from '../../host/fallback'
import { Block, type Fault, faultAmong } from '../../host/memory'
import type { Work } from '../../host/queue'
import { isOnHost, prepareHostArrays } from '../arguments'
import { groupFor, type Range, seedWord, USUAL_GROUP } from '../range'
import { scratchLengths } from '../scratch'
import type { Variant } from '../variant'

export interface HostCall {
  readonly name: string
  readonly variant: Variant
  readonly range: Range
  /** The numbers and arrays among the user's arguments. Each of the translation's parameters has its `slot` in these. */
  readonly values: readonly unknown[]
}

/** A kernel that counts its loops' turns ends a chunk by itself, so its work-items can be taken to be short. */
const STEPS_WITHOUT_TURNS = 256

const kernels = new WeakMap<Variant, HostKernel>()

export class HostRun {
  readonly parameters: readonly Parameter[]
  /** An argument for each parameter. A typed array may be replaced by a copy at any time between two chunks. */
  readonly args: unknown[]
  readonly total: number
  /** The number of work-items that have run. */
  done = 0
  /** What the run's own checks, or the launches that wrote its arrays, have found. */
  private fault: Fault | undefined
  private readonly script: HostScript
  /** The memory of the `DeviceArray`s among the arguments, and of those that are written. */
  private readonly blocks: Block[] = []
  private readonly written: Block[] = []
  private readonly log: Uint8Array<ArrayBuffer> | undefined

  constructor(private readonly call: HostCall) {
    const { name, variant, range, values } = call
    const { parameters, script, logs } = variant.translation
    for (const key of ['queue', 'waitFor', 'event'] as const)
      if (range.given[key]) throw needsDevice(`${name}: ${key} needs a device, but this kernel runs on the host`)
    if (range.local && range.local[0] * range.local[1] * range.local[2] > LARGEST_GROUP)
      throw new RangeError(`${name}: a group may have ${LARGEST_GROUP} work-items on the host; give a smaller local`)
    this.parameters = parameters
    this.script = script as HostScript
    this.total = range.global[0] * range.global[1] * range.global[2]
    this.log = logs.length > 0 ? new Uint8Array(LOG_BYTES) : undefined
    this.args = parameters.map(({ slot }) => values[slot])
    prepareHostArrays(name, parameters, this.args)
    this.borrow()
  }

  /** Whether earlier jobs may have to come first. */
  get hasDeviceArrays(): boolean {
    return this.blocks.length > 0
  }

  /** Arrays that are written come first, since lending one of those may give it other memory. */
  private borrow(): void {
    const lent = new Map<unknown, Block>()
    try {
      for (const use of ['write', 'read'] as const) {
        for (const [index, given] of this.args.entries()) {
          if (!isOnHost(given) || this.parameters[index]?.array?.isWritten !== (use === 'write')) continue
          if (!lent.has(given)) {
            const block = given[LEND_ON_HOST](use)
            lent.set(given, block)
            this.blocks.push(block)
            if (use === 'write') this.written.push(block)
          }
          this.args[index] = lent.get(given)
        }
      }
    } catch (error) {
      this.release()
      throw error
    }
  }

  /** A block's memory lasts until the jobs so far are over, so this can be called once the run is enqueued. */
  release(): void {
    for (const block of this.blocks) block.release()
  }

  *work(onChunk?: () => void): Work {
    for (const block of this.written) if (block.fault?.isReported && !block.fault.isFinal) block.fault = undefined
    this.fault = faultAmong(this.blocks)
    if (!this.fault?.isFinal && this.total > 0) yield* this.runItems(onChunk)
    this.markWritten(this.fault)
  }

  private *runItems(onChunk?: () => void): Work {
    const { variant, range } = this.call
    const { args, script } = this
    const kernel = kernels.get(variant) ?? script.instantiate<HostKernel>()
    kernels.set(variant, kernel)
    const needsGroups = variant.translation.usesGroups || script.runsGroups
    const sides = range.local ?? (needsGroups ? groupFor(range, USUAL_GROUP) : [1, 1, 1])
    const itemsEach = script.runsGroups ? sides.reduce((a, b) => a * b) : 1
    const grid = [...range.global, ...range.offset, ...sides, seedWord(range, 0), seedWord(range, 1), 0]
    for (const [index, { type }] of this.parameters.entries())
      if (args[index] instanceof Block) args[index] = args[index].elements(type)
    const saved = script.makeSaved(itemsEach, scratchLengths(this.call, itemsEach))
    const record = new Uint8Array(RECORD_BYTES)
    const steps = script.mostStatements === Infinity ? STEPS_WITHOUT_TURNS : script.mostStatements + 1
    yield* inChunks(this.total / itemsEach, steps * itemsEach, (start, end) => {
      const reached = kernel(args, grid, saved, this.log, record, start, end)
      this.done = reached * itemsEach
      onChunk?.()
      return reached
    })
    const error = errorIn(record.buffer, variant.messages)
    if (error) this.fault ??= { error, isFinal: false }
  }

  markWritten(fault: Fault | undefined): void {
    for (const block of this.written) block.fault = fault
  }

  printLog(): void {
    if (this.log) printLog(this.log.buffer, this.call.variant.translation.logs)
  }

  /** A `run` is the one report of its fault, which is therefore taken off its arrays. Call this before any later job runs. */
  takeFault(): Fault | undefined {
    const { fault } = this
    if (fault && !fault.isFinal) for (const block of this.blocks) if (block.fault === fault) block.fault = undefined
    return fault
  }
}
