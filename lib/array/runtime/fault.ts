// Failures that show only later. Each stays with its array, and rejects every result that depends on it.

const MAX_CAUSES = 32

/** Something that may still go wrong: a build, a check on the device, or a command behind a user event. */
export class Fault {
  /** The error, once it is known. */
  error: unknown
  /** What is called when the outcome is known. The list is gone after that. */
  private listeners: (() => void)[] | undefined = []

  /** For a join of a few faults: those faults. Any other fault is its own cause. */
  private causes: readonly Fault[] = [this]

  /** Without a `check`, the fault stays open until `settle` is called. */
  constructor(check?: Promise<unknown>) {
    check?.then(
      () => this.settle(),
      (error: unknown) => this.settle(error),
    )
  }

  private get isClear(): boolean {
    return !this.listeners && !this.error
  }

  private openCauses(): Fault[] {
    return this.causes.filter((cause) => !cause.isClear)
  }

  /** This uses no promise, so that a loop that never yields can still forget the faults that have turned out well. */
  static join(a: Fault | undefined, b: Fault | undefined): Fault | undefined {
    if (!a || a.isClear || a === b) return b?.isClear ? undefined : b
    if (!b || b.isClear || a.error) return a
    const causes = new Set([...a.openCauses(), ...b.openCauses()])
    // A loop joins the same few causes again in each turn, such as the uploads of its first arrays.
    const whole = b.error ? undefined : [a, b].find((it) => it.openCauses().length === causes.size)
    if (whole) return whole
    const both = new Fault()
    if (causes.size <= MAX_CAUSES && !b.error) both.causes = [...causes]
    const update = (): void => {
      if (a.error || (!a.listeners && !b.listeners)) both.settle(a.error ?? b.error)
    }
    a.listeners?.push(update)
    b.listeners?.push(update)
    return both
  }

  settle(error?: unknown): void {
    if (!this.listeners) return
    this.error = error
    const isFirst = dueListeners.length === 0
    dueListeners.push(this.listeners)
    this.listeners = undefined
    if (!isFirst) return
    for (const listeners of dueListeners) for (const listener of listeners) listener()
    dueListeners.length = 0
  }

  async raise(): Promise<void> {
    if (this.listeners) await new Promise<void>((resolve) => this.listeners?.push(resolve))
    if (this.error) throw this.error
  }
}

/** A chain of joins may be too long for recursion, so the listeners of the faults that it settles wait here. */
const dueListeners: (() => void)[][] = []

/** What the result that is being made depends on. Making one is synchronous, so there is only ever one. */
let current: { fault: Fault | undefined } | undefined

/** Makes the result that is being made depend on `fault`. */
export function note(fault: Fault | undefined): void {
  if (current && fault) current.fault = Fault.join(current.fault, fault)
}

/** Gives what `work` makes, with all that was noted meanwhile. */
export function recording<R>(work: () => R): { result: R; fault: Fault | undefined } {
  const outer = current
  const own = { fault: undefined }
  current = own
  try {
    return { result: work(), fault: own.fault }
  } finally {
    current = outer
    note(own.fault)
  }
}

/** Waits for the read that `start` begins, and then reports the faults of all that it was made from. */
export function checked<R>(start: () => Promise<R>): Promise<R> {
  const { result: read, fault } = recording(start)
  return fault ? raiseAfter(read, fault) : read
}

async function raiseAfter<R>(read: Promise<R>, fault: Fault): Promise<R> {
  const result = await read
  await fault.raise()
  return result
}
