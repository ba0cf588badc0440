// Cancels launches that are under way when a signal is aborted, and tells of their progress.

import { guarded, internal } from './addon'
import { mismatch } from './checks'

/** Stops the launches that were given `control`. Gives false if their results have begun to reach the host. */
export const cancel = guarded('run', internal.cancel)

export type ProgressListener = (done: number, total: number) => void

/** The options by which a caller follows a run. */
export interface Following {
  readonly signal?: AbortSignal | undefined
  readonly onProgress?: ProgressListener | undefined
}

/** A signal is known by its members, as in Node itself, so that one from another realm will do. */
export function checkSignal(method: string, signal: unknown): AbortSignal | undefined {
  if (signal === undefined) return undefined
  const given = signal as Partial<AbortSignal> | null
  if (typeof given?.aborted !== 'boolean' || typeof given.addEventListener !== 'function')
    throw mismatch(`${method}: signal`, "an AbortSignal, such as an AbortController's signal", signal)
  if (given.aborted) throw given.reason
  return given as AbortSignal
}

/** Gives nothing if the options have neither a signal nor a listener. Throws the reason of a signal that is aborted. */
export function checkFollowing(method: string, { signal, onProgress }: Following): Following | undefined {
  if (onProgress !== undefined && typeof onProgress !== 'function')
    throw mismatch(`${method}: onProgress`, 'a function', onProgress)
  return checkSignal(method, signal) || onProgress ? { signal, onProgress } : undefined
}

/** Settles as `work` does, but rejects as soon as `signal` is aborted, unless `stop` then says that it is too late. */
export function unlessAborted<R>(work: Promise<R>, signal: AbortSignal | undefined, stop = () => true): Promise<R> {
  if (!signal) return work
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      if (stop()) reject(signal.reason)
    }
    signal.addEventListener('abort', abort, { once: true })
    if (signal.aborted) abort()
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject)
  })
}

/** `start` enqueues a run with the addon's `control`, and gives its promise. */
export function followed({ signal, onProgress }: Following, start: (control: object) => Promise<void>): Promise<void> {
  const control = internal.createControl()
  const running = unlessAborted(start(control), signal, () => cancel(control))
  return onProgress ? withProgress(running, control, onProgress) : running
}

function withProgress(running: Promise<void>, control: object, onProgress: ProgressListener): Promise<void> {
  let isOver = false
  return new Promise((resolve, reject) => {
    const reportAfter = (reported: number): void =>
      internal.awaitProgress(control, reported, () => {
        const [done, total] = internal.progressOf(control)
        if (isOver || done <= reported || done === total) return
        try {
          onProgress(done, total)
          reportAfter(done)
        } catch (error) {
          isOver = true
          cancel(control)
          reject(error)
        }
      })
    reportAfter(0)
    const finish = (): void => {
      const [, total] = internal.progressOf(control)
      if (!isOver) onProgress(total, total)
    }
    running
      .then(finish)
      .finally(() => {
        isOver = true
      })
      .then(resolve, reject)
  })
}
