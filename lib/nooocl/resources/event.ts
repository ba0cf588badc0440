// What an event's handle stands for.

import type * as core from '../../../index'
import { defs } from '../defs'
import { type CLError, translate } from '../errors'
import { encode } from '../values'
import type { ContextResource } from './context'
import { NativeResource, type Resource } from './resource'

const STATUSES = { queued: defs.CL_QUEUED, submitted: defs.CL_SUBMITTED, running: defs.CL_RUNNING, complete: 0 }
const STAGES = ['queued', 'submit', 'start', 'end'] as const

/** A transfer's promise. With profiling, the marker before it tells when it began. */
interface Transferring {
  before: core.CLEvent | undefined
  done: Promise<unknown>
}

/** What an event needs of its queue. */
interface QueueOfEvent extends Resource {
  readonly kind: 'queue'
  readonly context: ContextResource
  report(): void
}

export class EventResource extends NativeResource<core.CLEvent> {
  readonly kind = 'event'
  readonly context: ContextResource
  readonly queue: QueueOfEvent | undefined
  readonly #type: number
  readonly #before: core.CLEvent | undefined
  #outcome: Promise<unknown> | undefined
  #failure: number | undefined

  constructor(native: core.CLEvent, owner: QueueOfEvent | ContextResource, type: number, transfer?: Transferring) {
    super(native, owner)
    this.queue = owner.kind === 'queue' ? owner : undefined
    this.context = owner.kind === 'queue' ? owner.context : owner
    this.#type = type
    if (!transfer) return
    this.#before = transfer.before
    // A marker that fails with nobody waiting would fail the queue's next transfer.
    const markers = Promise.allSettled([native.wait(), transfer.before?.wait()])
    this.#follow(transfer.before ? transfer.done.then(() => markers) : transfer.done)
  }

  #follow(outcome: Promise<unknown>): Promise<unknown> {
    this.#outcome = outcome
    outcome.catch((error: unknown) => {
      this.#failure = (translate(error) as CLError).code
    })
    return outcome
  }

  outcome(): Promise<unknown> {
    return this.#outcome ?? this.#follow(this.native.wait())
  }

  status(): number {
    if (this.#failure !== undefined) return this.#failure
    const { status } = this.native
    if (status !== 'error') return STATUSES[status]
    try {
      // Only the error has the number. The event has ended, so this does not block.
      this.native.waitSync()
    } catch (error) {
      this.#failure = (translate(error) as CLError).code
    }
    return this.#failure ?? defs.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
  }

  override info(code: number): Uint8Array {
    if (code === defs.CL_EVENT_COMMAND_TYPE) return encode('uint', this.#type)
    if (code === defs.CL_EVENT_COMMAND_EXECUTION_STATUS) return encode('int', this.status())
    const stage = STAGES[code - defs.CL_PROFILING_COMMAND_QUEUED]
    if (!stage) return super.info(code)
    const [own, before] = [this.native.profile, this.#before?.profile]
    if (!before) return encode('ulong', own[stage])
    // Intel's CPU runtime gives a marker no time of queueing.
    const times = { queued: before.queued || before.submit, submit: before.submit, start: before.end, end: own.end }
    return encode('ulong', times[stage])
  }

  protected override free(): void {
    // Taken now, so that `promise` can still be read afterwards.
    this.outcome()
    this.#before?.release()
    super.free()
  }
}
