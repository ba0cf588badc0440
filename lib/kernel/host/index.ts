// Hands one call of a kernel to the host's queue, on a machine with no device.

import { mismatch, unlessAborted } from '../../core/extension'
import type { Fault } from '../../host/memory'
import { enqueue, holdBack, isIdle, perform, performNow, type Stopper, type Work } from '../../host/queue'
import { isHostArray } from '../arguments'
import { Copies } from './copies'
import { type HostCall, HostRun } from './run'

export type { HostCall }

/** A run works for so long within its call. If that is enough, the typed arrays that it only reads need no copies. */
const HEAD_START_MS = 12
const PROGRESS_MS = 50

export function launch(call: HostCall): undefined {
  const { name, variant, values } = call
  const typed = variant.translation.parameters.find(({ slot }) => isHostArray(values[slot]))
  const wanted = 'a DeviceArray (only run() and runSync() take host data)'
  if (typed) throw mismatch(`${name}: ${typed.name}`, wanted, values[typed.slot])
  holdBack()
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

/** Nothing else can happen meanwhile, so the kernel works on the typed arrays themselves. */
export function runSync(call: HostCall): void {
  const own = new HostRun(call)
  try {
    performNow(own.work())
  } finally {
    own.release()
  }
  const fault = own.takeFault()
  own.printLog()
  if (fault) throw fault.error
}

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

/** Does the beginning of some work at once, and says whether that was all of it. */
function endsAtOnce(work: Work): boolean {
  const began = performance.now()
  while (!work.next().done) if (performance.now() - began > HEAD_START_MS) return false
  return true
}

export async function run(call: HostCall): Promise<void> {
  const { signal, onProgress } = call.range.given
  const own = new HostRun(call)
  const copies = new Copies(own)
  const stopper: Stopper = {}
  const items = own.work(onProgress && reporting(own, onProgress, stopper))
  let fault: Fault | undefined
  let isWritingBack = false
  function* rest(): Work {
    yield* items
    fault = own.takeFault()
    isWritingBack = true
    yield* copies.writeBack()
  }
  try {
    let running: Promise<void>
    try {
      copies.replace('written')
      const mayStart = copies.isAnyLeft && (!own.hasDeviceArrays || isIdle())
      if (!mayStart || !endsAtOnce(items)) copies.replace('read')
      running = perform(rest(), stopper)
    } finally {
      own.release()
    }
    await unlessAborted(running, signal, () => {
      if (!isWritingBack) stopper.reason = { error: signal?.reason }
      return !isWritingBack
    })
  } finally {
    copies.release()
    own.printLog()
  }
  if (fault) throw fault.error
  onProgress?.(own.total, own.total)
}
