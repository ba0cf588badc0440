// Cuts a long loop into chunks of about a millisecond, between which its job can be interrupted.

import type { Work } from './queue'

const CHUNK_MS = 1

/** A chunk of this many simple steps is short on any machine. One of `MOST_STEPS` is long enough to hide the clock's cost. */
const FIRST_STEPS = 2 ** 13
const MOST_STEPS = 2 ** 21
/** Where a loop of the user's decides the time, a run of quick items says little about the next ones. */
const MOST_UNKNOWN_ITEMS = 8

/**
 * Calls `work` for consecutive parts of the items from 0 up to `count`. `steps` is the effort for one, or else Infinity.
 * If `work` stops before its `end`, it gives the item that it has reached.
 */
export function* inChunks(count: number, steps: number, work: (start: number, end: number) => unknown): Work {
  const most = steps === Infinity ? MOST_UNKNOWN_ITEMS : Math.ceil(MOST_STEPS / steps)
  let length = Math.max(Math.floor(FIRST_STEPS / steps), 1)
  for (let start = 0; start < count; ) {
    const began = performance.now()
    // Several short chunks share one interruption, which costs more than a look at the clock.
    for (let last = began; start < count && last - began < CHUNK_MS; ) {
      const end = Math.min(start + length, count)
      const reached = work(start, end)
      start = typeof reached === 'number' ? reached : end
      const now = performance.now()
      length = now - last < CHUNK_MS ? Math.min(2 * length, most) : Math.ceil(length / 2)
      last = now
    }
    yield
  }
}

export const BYTES_IN_STEP = 8

/** Copies all of `from` to the start of `to`. */
export function copying(from: Uint8Array, to: Uint8Array): Work {
  return inChunks(from.length, 1 / BYTES_IN_STEP, (start, end) => to.set(from.subarray(start, end), start))
}

export function clearing(bytes: Uint8Array): Work {
  return inChunks(bytes.length, 1 / BYTES_IN_STEP, (start, end) => void bytes.fill(0, start, end))
}
