// Gives the addon its turns of the event loop.
//
// Nothing here uses `setImmediate`, `setTimeout` or `queueMicrotask` to get on with work. Test runners replace those with
// fakes, possibly before this package is loaded, and an awaited command would then never settle.

import { scheduler } from 'node:timers/promises'
import type { Addon } from './addon'

export interface EventLoop {
  turn(): void
  nextTurn(): void
  nextMicrotask(): void
  asyncResource: { hasRef(): boolean }
}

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

export function createEventLoop(addon: Addon): EventLoop {
  let drainsAtExit = false
  const turn = (): void => addon.turn()
  const spin = (): void => addon.spin()

  return {
    turn,
    nextTurn(): void {
      if (!drainsAtExit) {
        drainsAtExit = true
        process.on('exit', () => addon.drain())
      }
      inNextTurn(turn)
    },
    nextMicrotask(): void {
      settled.then(spin)
    },
    // Jest reports every resource without this method as an open handle. The addon's channel holds the process only
    // until the device has finished, so it is never one that a test has forgotten to close.
    asyncResource: { hasRef: () => false },
  }
}
