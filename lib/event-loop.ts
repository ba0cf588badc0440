// Schedules the addon's looks at pending work, and keeps the process alive while there is any.

import { clearTimeout, setImmediate, setTimeout } from 'node:timers'
import type { Addon } from './addon'

/** Some drivers never call back for a failed command, so pending work is looked at this often regardless. */
const POLL_MS = 50
/** Staging memory is given back after one to two of these without a transfer. */
const TRIM_MS = 1000

export interface EventLoop {
  turn(): void
  nextTurn(): void
  nextMicrotask(): void
}

export function createEventLoop(addon: Addon): EventLoop {
  const settled = Promise.resolve()
  let poll: NodeJS.Timeout | undefined
  let trimmer: NodeJS.Timeout | undefined
  let drainsAtExit = false

  function trim(): void {
    trimmer = addon.trim() ? setTimeout(trim, TRIM_MS).unref() : undefined
  }

  function turn(): void {
    if (addon.turn()) {
      poll = poll?.refresh() ?? setTimeout(turn, POLL_MS)
    } else {
      clearTimeout(poll)
      poll = undefined
      if (!trimmer) trimmer = setTimeout(trim, TRIM_MS).unref()
    }
  }

  const spin = (): void => addon.spin()

  return {
    turn,
    nextTurn(): void {
      if (!drainsAtExit) {
        drainsAtExit = true
        process.on('exit', () => addon.drain())
      }
      setImmediate(turn)
    },
    nextMicrotask(): void {
      settled.then(spin)
    },
  }
}
