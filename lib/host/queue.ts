// The host's queue: jobs run in order, on the JavaScript thread, in slices that leave the event loop free.

import { guarded, inNextTurn, internal } from '../core/extension'

/**
 * A job's work. It yields wherever it may be interrupted. To have the addon do a part on another thread, it yields that
 * task, and goes on once the task is over.
 */
export type Work = Generator<object | undefined, void, undefined>

export interface Job {
  readonly work: Work
  /** Called once, with the error if the work has failed or was stopped. No code of the user's may run in it. */
  end(failure: { readonly error: unknown } | undefined): void
  /** Once this has a `reason`, the job does no more work. */
  readonly stopper?: Stopper | undefined
}

export interface Stopper {
  reason?: { readonly error: unknown }
}

/** The event loop gets a turn after so many milliseconds of work. */
const SLICE_MS = 8
/** A loop that never yields is held back when so many jobs wait, or so many bytes of their data. */
const MOST_JOBS = 8192
const MOST_BYTES_AHEAD = 256 * 2 ** 20

const startTask = guarded('the host', internal.startTask)
export const finishTask = guarded('the host', internal.finishTask)

const jobs: (Job & { readonly afterwards: (() => void)[] })[] = []
/** The task that the first job waits for. */
let task: object | undefined
let isScheduled = false
let lastTurn = performance.now()
let bytesAhead = 0

/** Takes the first job to its next interruption. A task that it was waiting for is finished first, which may block. */
function advance(): void {
  const job = jobs[0] as (typeof jobs)[number]
  let failure = job.stopper?.reason
  try {
    const pending = task
    task = undefined
    if (pending) finishTask(pending)
    const step = failure ? undefined : job.work.next()
    task = step?.value ?? undefined
    if (step && !step.done) return
  } catch (error) {
    failure = { error }
  }
  job.work.return()
  jobs.shift()
  if (jobs.length === 0) bytesAhead = 0
  job.end(failure)
  for (const callback of job.afterwards) callback()
}

function afterTurn(): void {
  lastTurn = performance.now()
  runSlice()
}

function runSlice(): void {
  while (jobs.length > 0) {
    if (performance.now() - lastTurn > SLICE_MS) {
      inNextTurn(afterTurn)
      return
    }
    advance()
    if (task && startsElsewhere(task)) return
  }
  isScheduled = false
}

/** If no thread can be had, then this one does the task at the job's next step. */
function startsElsewhere(own: object): boolean {
  try {
    // A blocking call may finish this task meanwhile. The next slice then goes on from wherever that call has stopped.
    startTask(own).then(afterTurn)
    return true
  } catch {
    return false
  }
}

/** Does all work so far, and blocks the thread for that. */
export function drain(): void {
  while (jobs.length > 0) advance()
}

export const isIdle = (): boolean => jobs.length === 0

/** Called before the jobs of a call that nobody need await. */
export function holdBack(): void {
  while (jobs.length >= MOST_JOBS) advance()
}

export function enqueue(job: Job): void {
  jobs.push({ ...job, afterwards: [] })
  if (isScheduled) return
  isScheduled = true
  Promise.resolve().then(runSlice)
}

/** Enqueues work, and gives the promise of its end. */
export function perform(work: Work, stopper?: Stopper): Promise<void> {
  return new Promise((resolve, reject) =>
    enqueue({ work, stopper, end: (failure) => (failure ? reject(failure.error) : resolve()) }),
  )
}

/** Does work after all that is in the queue, and blocks the thread for that. */
export function performNow(work: Work): void {
  drain()
  for (const own of work) if (own) finishTask(own)
}

/** Calls `callback` once the work so far is over. */
export function afterQueue(callback: () => void): void {
  if (jobs.length === 0) callback()
  else jobs.at(-1)?.afterwards.push(callback)
}

/** Called before memory is taken for a job that has yet to be enqueued. */
export function noteBytesAhead(bytes: number): void {
  if (bytesAhead > MOST_BYTES_AHEAD) drain()
  if (jobs.length > 0) bytesAhead += bytes
}
