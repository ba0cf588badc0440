// Failures that show only later. Each stays with its array, and rejects every result that depends on it.

const MAX_CAUSES = 32

/** Something that may still go wrong: a build, a check on the device, or a command behind a user event. */
export class Failure {
  /** The error, once it is known. */
  error: unknown = undefined
  /** What is called when the outcome is known. The list is gone after that. */
  private listeners: (() => void)[] | undefined = []

  /** For a join of a few failures: those failures. Any other failure is its own cause. */
  private causes: readonly Failure[] = [this]

  /** Without a `check`, the failure stays open until `settle` is called. */
  constructor(check?: Promise<unknown>) {
    check?.then(
      () => this.settle(),
      (error: unknown) => this.settle(error),
    )
  }

  /** A failure that is known already. */
  static of(error: unknown): Failure {
    const failure = new Failure()
    failure.settle(error)
    return failure
  }

  /** Whether all has turned out well. */
  get isClear(): boolean {
    return !this.listeners && !this.error
  }

  private openCauses(): Failure[] {
    return this.causes.filter((cause) => !cause.isClear)
  }

  /** This uses no promise, so that a loop that never yields can still forget the failures that have turned out well. */
  static join(a: Failure | undefined, b: Failure | undefined): Failure | undefined {
    if (!a || a.isClear || a === b) return b?.isClear ? undefined : b
    if (!b || b.isClear || a.error) return a
    const causes = new Set([...a.openCauses(), ...b.openCauses()])
    // A loop joins the same few causes again in each turn, such as the uploads of its first arrays.
    const whole = b.error ? undefined : [a, b].find((it) => it.openCauses().length === causes.size)
    if (whole) return whole
    const both = new Failure()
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

/** A chain of joins may be too long for recursion, so the listeners of the failures that it settles wait here. */
const dueListeners: (() => void)[][] = []

/** Gives what `read` gives, unless the failure of the array that was read turns out to be real. */
export function unlessFailed<R>(read: Promise<R>, failure: Failure | undefined): Promise<R> {
  const open = Failure.join(failure, undefined)
  return open ? read.then((result) => open.raise().then(() => result)) : read
}
