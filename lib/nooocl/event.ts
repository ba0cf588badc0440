// CLEvent and CLUserEvent.

import type * as core from '../../index'
import { inNextTurn } from '../event-loop'
import type { CL } from './cl'
import type { QueueResource } from './commands'
import { CLContext, type ContextResource, contextOf } from './context'
import { defs } from './defs'
import { attempt, CLError, create, misuse, translate } from './errors'
import { CLCommandQueue } from './queue'
import { NativeResource } from './resource'
import { encode } from './values'
import { CLWrapper, number, resolve, share, withInfo } from './wrapper'

const STATUSES = { queued: defs.CL_QUEUED, submitted: defs.CL_SUBMITTED, running: defs.CL_RUNNING, complete: 0 }
const STAGES = ['queued', 'submit', 'start', 'end'] as const

/** A transfer's promise. With profiling, the marker before it tells when it began. */
interface Transferring {
  before: core.CLEvent | undefined
  done: Promise<unknown>
}

export class EventResource extends NativeResource<core.CLEvent> {
  readonly kind = 'event'
  readonly context: ContextResource
  readonly queue: QueueResource | undefined
  readonly #type: number
  readonly #before: core.CLEvent | undefined
  #outcome: Promise<unknown> | undefined
  #failure: number | undefined

  constructor(native: core.CLEvent, owner: QueueResource | ContextResource, type: number, transfer?: Transferring) {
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

type Time = (info: CLWrapper) => number | string
const time = (code: number): Time => number('ulong', code, { live: true })

const TIMES = {
  /** When the command was enqueued, in nanoseconds. Above 2^53 it is a decimal string. */
  profilingCommandQueued: time(defs.CL_PROFILING_COMMAND_QUEUED),
  /** When it went to the device. */
  profilingCommandSubmit: time(defs.CL_PROFILING_COMMAND_SUBMIT),
  /** When it began. */
  profilingCommandStart: time(defs.CL_PROFILING_COMMAND_START),
  /** When it ended. */
  profilingCommandEnd: time(defs.CL_PROFILING_COMMAND_END),
}

/** The times of a complete command of a profiling queue. */
export class CLProfilingInfo extends withInfo(CLWrapper, 'clGetEventProfilingInfo', TIMES) {}

const PROPERTIES = {
  /** Its `CL_COMMAND_*` type. */
  commandType: number('uint', defs.CL_EVENT_COMMAND_TYPE),
  /** From `CL_QUEUED` down to `CL_COMPLETE`, or negative after a failure. */
  commandExecutionStatus: number('int', defs.CL_EVENT_COMMAND_EXECUTION_STATUS, { live: true }),
}

/** The progress of one command. */
export class CLEvent extends withInfo(CLWrapper, 'clGetEventInfo', PROPERTIES) {
  readonly #resource: EventResource
  #promise: Promise<void> | undefined

  constructor(cl: CL, resource: EventResource) {
    super(...share(cl, resource))
    this.#resource = resource
  }

  /** A new wrapper for its queue; `null` for a user event. */
  get commandQueue(): CLCommandQueue | null {
    const { queue } = resolve(this, EventResource, 'event')
    return queue ? new CLCommandQueue(this.cl, queue.handle) : null
  }

  /** A new wrapper for its context. */
  get context(): CLContext {
    return new CLContext(this.cl, resolve(this, EventResource, 'event').context.handle)
  }

  /** Its command's times. */
  get profilingInfo(): CLProfilingInfo {
    return this._cached('profilingInfo', () => new CLProfilingInfo(this.cl, this.handle, null))
  }

  /** Resolves when it is complete, and rejects with a CLError if it fails. A turn later, the event is released. */
  get promise(): Promise<void> {
    if (this.#promise) return this.#promise
    const resource = this.#resource
    this.#promise = resource.outcome().then(
      () => resource.queue?.report(),
      (error: unknown) => Promise.reject(translate(error)),
    )
    const releaseSoon = (): void => inNextTurn(() => this.release())
    this.#promise.then(releaseSoon, releaseSoon)
    return this.#promise
  }
}

/** An event that you set. If it is released unset, it fails. */
export class CLUserEvent extends CLEvent {
  /** A new event, which holds back the commands that wait for it. */
  constructor(context: CLContext) {
    const owner = contextOf(context)
    super(
      context.cl,
      new EventResource(
        create(() => owner.native.createUserEvent()),
        owner,
        defs.CL_COMMAND_USER,
      ),
    )
  }

  /** Sets it once: to `CL_COMPLETE`, or to a negative status that fails what waits for it. */
  setStatus(status: number): void {
    if (typeof status !== 'number') throw misuse('status', 'a number', status)
    if (status > 0) throw new CLError(defs.CL_INVALID_VALUE, `status must be CL_COMPLETE or negative, but is ${status}`)
    const native = resolve(this, EventResource, 'event').native as core.CLUserEvent
    attempt(() => (status === defs.CL_COMPLETE ? native.complete() : native.fail(status)))
  }
}
