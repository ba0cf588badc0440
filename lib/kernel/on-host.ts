// Hands one call of a kernel to the host's queue, on a machine with no device.

import type { TypedArray } from '../../index'
import type { HostKernel, HostScript } from '../compiler/host/script'
import { errorIn, LOG_BYTES, printLog, RECORD_BYTES } from '../compiler/js/messages'
import { guarded, internal, mismatch, unlessAborted } from '../core/extension'
import { inChunks } from '../host/chunks'
import { LEND_ON_HOST, needsDevice } from '../host/fallback'
import { Block, type Fault, faultAmong } from '../host/memory'
import { enqueue, isIdle, perform, performNow, type Stopper, type Work } from '../host/queue'
import { isHostArray, isOnHost, prepareHostArrays } from './arguments'
import { groupFor, type Range, USUAL_GROUP } from './range'
import type { Variant } from './variant'

export interface HostCall {
  readonly name: string
  readonly variant: Variant
  readonly range: Range
  /** The signature's values. */
  readonly values: readonly unknown[]
}

/** A run that will take no longer than this is done within its call, and so needs no copies of its typed arrays. */
const MOST_IN_PLACE_MS = 25
/** Before a variant has been timed, each step of its work-items is taken to need this long. */
const UNTIMED_STEP_MS = 1e-4
const PROGRESS_MS = 50

const storeChanges = guarded('run', internal.storeChanges)

/** For each variant that has run: its function, and the milliseconds that a work-item took last time. */
const prepared = new WeakMap<Variant, { kernel: HostKernel; pace?: number }>()

class HostRun {
  /** The kernel's arguments. Each `DeviceArray` is there as its block. */
  readonly args: unknown[]
  readonly total: number
  /** The number of work-items that have run. */
  done = 0
  /** What the run's own checks, or the launches that wrote its arrays, have found. */
  fault: Fault | undefined
  private readonly script: HostScript
  private readonly state: { kernel: HostKernel; pace?: number }
  private readonly blocks: Block[] = []
  private readonly written: Block[] = []
  private readonly log: Uint8Array<ArrayBuffer> | undefined

  constructor(private readonly call: HostCall) {
    const { name, variant, range, values } = call
    const { parameters, script, logs } = variant.translation
    for (const key of ['queue', 'waitFor', 'event'] as const)
      if (range.given[key]) throw needsDevice(`${name}: ${key} needs a device, but this kernel runs on the host`)
    this.script = script as HostScript
    this.state = prepared.get(variant) ?? { kernel: this.script.instantiate() }
    prepared.set(variant, this.state)
    this.total = range.global[0] * range.global[1] * range.global[2]
    this.log = logs.length > 0 ? new Uint8Array(LOG_BYTES) : undefined
    this.args = parameters.map(({ slot }) => values[slot])
    prepareHostArrays(name, parameters, this.args)
    this.borrow()
  }

  /** Whether the whole run is sure to be short. A loop of the user's could take any time. */
  get isShort(): boolean {
    const { steps } = this.call.variant.translation
    const mayStart = this.blocks.length === 0 || isIdle()
    return (
      mayStart && steps !== undefined && this.total * (this.state.pace ?? steps * UNTIMED_STEP_MS) < MOST_IN_PLACE_MS
    )
  }

  /** Arrays that are written come first, since lending one of those may give it other memory. */
  private borrow(): void {
    const { parameters } = this.call.variant.translation
    const lent = new Map<unknown, Block>()
    try {
      for (const use of ['write', 'read'] as const) {
        for (const [index, given] of this.args.entries()) {
          if (!isOnHost(given) || parameters[index]?.array?.isWritten !== (use === 'write')) continue
          if (!lent.has(given)) {
            lent.set(given, given[LEND_ON_HOST](use))
            this.blocks.push(lent.get(given) as Block)
            if (use === 'write') this.written.push(lent.get(given) as Block)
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
    const { variant, range } = this.call
    const { parameters, usesGroups } = variant.translation
    for (const block of this.written) if (block.fault?.isReported && !block.fault.isFinal) block.fault = undefined
    this.fault = faultAmong(this.blocks)
    if (!this.fault?.isFinal && this.total > 0) {
      const sides = range.local ?? (usesGroups || this.script.runsGroups ? groupFor(range, USUAL_GROUP) : [1, 1, 1])
      const itemsEach = this.script.runsGroups ? sides.reduce((a, b) => a * b) : 1
      const grid = [...range.global, ...range.offset, ...sides]
      const args = this.args.map((arg, index) =>
        arg instanceof Block ? arg.elements(parameters[index]?.type as never) : arg,
      )
      const saved = this.script.makeSaved(itemsEach)
      const record = new Uint8Array(RECORD_BYTES)
      const { kernel } = this.state
      const began = performance.now()
      const steps = this.script.mostStatements + 1
      // A group whose time is unknown is a chunk by itself.
      const effort = itemsEach > 1 && steps === Infinity ? Number.MAX_SAFE_INTEGER : steps * itemsEach
      yield* inChunks(this.total / itemsEach, effort, (start, end) => {
        kernel(args, grid, saved, this.log, record, start, end)
        this.done = end * itemsEach
        onChunk?.()
      })
      this.state.pace = (performance.now() - began) / this.total
      const error = errorIn(record.buffer, variant.messages)
      if (error) this.fault ??= { error, isFinal: false }
    }
    this.markWritten(this.fault)
  }

  markWritten(fault: Fault | undefined): void {
    for (const block of this.written) block.fault = fault
  }

  printLog(): void {
    if (this.log) printLog(this.log.buffer, this.call.variant.translation.logs)
  }

  /** The run is the one report of its fault, which is therefore taken off its arrays. Call this before any later job runs. */
  takeFault(): Fault | undefined {
    const { fault } = this
    if (fault && !fault.isFinal) for (const block of this.blocks) if (block.fault === fault) block.fault = undefined
    return fault
  }
}

/** Gives the kernel copies of its typed arrays, as they are at the call, and gives what puts its changes back. */
function withCopies({ args }: HostRun, { variant }: HostCall): (keepsChanges: boolean) => void {
  const { parameters } = variant.translation
  const copies = new Map<TypedArray, { block: Block; elements: TypedArray; before?: Block }>()
  for (const [index, array] of args.entries()) {
    const parameter = parameters[index]
    if (!isHostArray(array) || !parameter) continue
    const block = copies.get(array)?.block ?? Block.copyOf(array)
    const copy = copies.get(array) ?? { block, elements: block.elements(parameter.type) }
    if (parameter.array?.isWritten) copy.before ??= Block.copyOf(array)
    copies.set(array, copy)
    args[index] = copy.elements
  }
  return (keepsChanges) => {
    try {
      for (const [array, { elements, before }] of copies)
        if (before && keepsChanges) storeChanges(before.bytes(), elements, array)
    } finally {
      for (const { block, before } of copies.values()) for (const own of [block, before]) own?.release()
    }
  }
}

export function launch(call: HostCall): undefined {
  const { name, variant, values } = call
  const typed = variant.translation.parameters.find(({ slot }) => isHostArray(values[slot]))
  if (typed)
    throw mismatch(
      `${name}: ${typed.name}`,
      'a DeviceArray (only run() and runSync() take host data)',
      values[typed.slot],
    )
  const own = new HostRun(call)
  enqueue({
    work: own.work(),
    end(failure) {
      if (failure) own.markWritten({ ...failure, isFinal: true })
      if (variant.translation.logs.length > 0) Promise.resolve().then(() => own.printLog())
    },
  })
  own.release()
  return undefined
}

function runNow(own: HostRun, doWork: (work: Work) => void): void {
  try {
    doWork(own.work())
  } finally {
    own.release()
  }
  const fault = own.takeFault()
  own.printLog()
  if (fault) throw fault.error
}

export const runSync = (call: HostCall): void => runNow(new HostRun(call), performNow)

/** Calls the user's listener between the slices of a run, where it may call this package again. */
function reporting(own: HostRun, listener: (done: number, total: number) => void, stopper: Stopper): () => void {
  let last = performance.now()
  const report = (): void => {
    try {
      if (!stopper.reason && own.done < own.total) listener(own.done, own.total)
    } catch (error) {
      stopper.reason = { error }
    }
  }
  return () => {
    if (performance.now() - last < PROGRESS_MS) return
    last = performance.now()
    Promise.resolve().then(report)
  }
}

function* nothing(): Work {}

export async function run(call: HostCall): Promise<void> {
  const { signal, onProgress } = call.range.given
  const own = new HostRun(call)
  if (!signal && !onProgress && own.isShort) {
    runNow(own, (work) => [...work])
    // The queue gives the event loop a turn if a loop of short runs has kept it waiting.
    return isIdle() ? perform(nothing()) : undefined
  }
  const stopper: Stopper = {}
  let finish = (_keepsChanges: boolean): void => {}
  let fault: Fault | undefined
  let isDone = false
  function* work(): Work {
    yield* own.work(onProgress && reporting(own, onProgress, stopper))
    fault = own.takeFault()
    isDone = true
  }
  try {
    let running: Promise<void>
    try {
      finish = withCopies(own, call)
      running = perform(work(), stopper)
    } finally {
      own.release()
    }
    await unlessAborted(running, signal, () => {
      if (!isDone) stopper.reason = { error: signal?.reason }
      return !isDone
    })
  } finally {
    finish(isDone)
    own.printLog()
  }
  if (fault) throw fault.error
  onProgress?.(own.total, own.total)
}
