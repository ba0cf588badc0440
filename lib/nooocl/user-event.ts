// CLUserEvent.

import type * as core from '../../index'
import { type CLContext, contextOf } from './context'
import { defs } from './defs'
import { attempt, CLError, create, misuse } from './errors'
import { CLEvent } from './queue'
import { EventResource } from './resources/event'
import { resolve } from './wrapper'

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
