// A queue's side of every command: its wait list, its event, and the order of transfers.

import * as core from '../../../index'
import { quietly } from '../../core/addon'
import { defs } from '../defs'
import { attempt, CLError, create, misuse, translate } from '../errors'
import { resolve } from '../wrapper'
import type { ContextResource } from './context'
import { EventResource } from './event'
import type { Transfer } from './memory'
import { NativeResource } from './resource'

export interface Order {
  queue: core.CLCommandQueue
  waitFor: core.CLEvent[]
}

/** The reads that have yet to reach each block of host memory: the latest for each span of it. */
const landings = new WeakMap<ArrayBufferLike, Map<string, { host: Buffer; done: Promise<unknown> }>>()

function expectLanding(host: Buffer, done: Promise<unknown>): void {
  const [spans, key] = [landings.get(host.buffer) ?? new Map(), `${host.byteOffset} ${host.length}`]
  const forget = (): unknown => spans.get(key)?.done === done && spans.delete(key)
  landings.set(host.buffer, spans.set(key, { host, done }))
  done.then(forget, forget)
}

function landingsIn({ buffer, byteOffset, length }: Buffer): Promise<unknown>[] {
  return [...(landings.get(buffer)?.values() ?? [])]
    .filter(({ host }) => host.byteOffset < byteOffset + length && byteOffset < host.byteOffset + host.length)
    .map(({ done }) => done)
}

export class QueueResource extends NativeResource<core.CLCommandQueue> {
  readonly kind = 'queue'
  readonly context: ContextResource
  /** The failure of a transfer that had no event to tell of it. */
  #unheard: unknown

  constructor(context: ContextResource, options: core.QueueOptions) {
    super(
      create(() => context.native.createQueue(options), defs.CL_INVALID_DEVICE),
      context,
    )
    this.context = context
  }

  /** Throws such a failure, once. */
  report(): void {
    const error = this.#unheard
    this.#unheard = undefined
    if (error) throw translate(error)
  }

  /** Checks a command's wait list, and that all it uses is of this queue's context. */
  order(events: unknown, ...used: { context: ContextResource }[]): Order {
    if (!Array.isArray(events ?? [])) throw misuse('events', 'an array of events', events)
    const list = Array.from((events ?? []) as unknown[], (event) => resolve(event, EventResource, 'an event'))
    if ([...list, ...used].some(({ context }) => context !== this.context)) {
      throw new CLError(defs.CL_INVALID_CONTEXT, "the command uses an object of another context than its queue's")
    }
    if (list.some((event) => event.status() < 0)) {
      throw new CLError(defs.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, 'an event in the wait list has failed')
    }
    return { queue: this.native, waitFor: list.map((event) => event.native) }
  }

  marker(waitFor: core.CLEvent[] = []): core.CLEvent {
    return create(() => this.native.marker({ waitFor }))
  }

  /** The main API's transfers have promises but no events, so markers stand in for those. */
  transfer(type: number, order: Order, wantsEvent: boolean, start: () => Promise<unknown>): EventResource | undefined {
    const isTimed = wantsEvent && this.native.properties.includes('profiling-enable')
    const before = isTimed ? this.marker(order.waitFor) : undefined
    const done = wantsEvent ? attempt(start) : quietly(() => attempt(start))
    done.catch((error: unknown) => {
      // The main API has the next wait report the failure of an event.
      const isConsequence = (error as core.CLError).status === defs.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
      if (!wantsEvent && !isConsequence) this.#unheard ??= error
    })
    return wantsEvent ? new EventResource(this.marker(), this, type, { before, done }) : undefined
  }

  /** Stands in for a map or unmap that moves nothing. */
  pause({ waitFor }: Order): Promise<void> {
    const marker = this.marker(waitFor)
    return marker.wait().finally(() => marker.release())
  }

  read(transfer: Transfer, order: Order): Promise<unknown> {
    const done = transfer.read(order)
    expectLanding(transfer.host, done)
    return done
  }

  /**
   * The main API takes a write's data at the call, but OpenCL when the command runs. That differs where an earlier
   * read has yet to fill the same Buffer, as when an unmap follows its map at once. Then the queue stops at a gate
   * while the write waits for that read, and goes through the context's own queue, which this layer leaves idle.
   */
  write(transfer: Transfer, order: Order): Promise<void> {
    const earlier = landingsIn(transfer.host)
    if (earlier.length === 0) return transfer.write(order)
    const held = [this, transfer.memory]
    for (const resource of held) resource.retain()
    const written = core.scope(async () => {
      const [ready, gate] = [[this.native.marker(), ...order.waitFor], this.context.native.createUserEvent()]
      const passed = this.native.barrier({ waitFor: gate }).wait()
      const write = Promise.all([...ready.map((event) => event.wait()), ...earlier]).then(() => transfer.write({}))
      await Promise.all([write.then(() => gate.complete()), passed])
    })
    return written.finally(() => {
      for (const resource of held) resource.release()
    })
  }
}
