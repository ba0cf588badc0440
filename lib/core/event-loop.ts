// Gives the addon its turns of the event loop.
//
// Nothing here uses `setImmediate`, `setTimeout` or `queueMicrotask` to get on with work. Test runners replace those with
// fakes, possibly before this package is loaded, and an awaited command would then never settle.

import { scheduler } from 'node:timers/promises'
import type { Host, Internal } from './internal'

type EventLoop = Pick<Host, 'onSignal' | 'requestTurn' | 'requestSpin' | 'createAsyncResource'>

/** Electron runs Node's event loop only when it is woken, which its own `setImmediate` does through this function. */
const electron = process as { activateUvLoop?(): void }
const settled = Promise.resolve()

/** Calls `work` in the next turn of the event loop, as `setImmediate` would. */
export function inNextTurn(work: () => void): void {
  scheduler.yield().then(work)
  electron.activateUvLoop?.()
}

/** Calls a user's listener soon. Its exception is the application's own, and so is left uncaught. */
export function notify(listener: () => void): void {
  settled.then(() => {
    try {
      listener()
    } catch (error) {
      queueMicrotask(() => {
        throw error
      })
    }
  })
}

export function createEventLoop(internal: Internal): EventLoop {
  let drainsAtExit = false
  const turn = (): void => internal.turn()
  const spin = (): void => internal.spin()

  return {
    onSignal: turn,
    requestTurn(): void {
      if (!drainsAtExit) {
        drainsAtExit = true
        process.on('exit', () => internal.drain())
      }
      inNextTurn(turn)
    },
    requestSpin(): void {
      settled.then(spin)
    },
    // Jest reports every resource without this method as an open handle. The addon's channel holds the process only
    // until the device has finished, so it is never one that a test has forgotten to close.
    createAsyncResource: () => ({ hasRef: () => false }),
  }
}
