// Failures that show only later. Each stays with its array, and rejects every result that depends on it.

/** Something that may still go wrong: a build, a check on the device, or a command behind a user event. */
export class Fault {
  /** The error, once it is known. */
  error: unknown
  private isClear = false
  private readonly settled: Promise<void>

  constructor(check: Promise<unknown>) {
    this.settled = check.then(
      () => {
        this.isClear = true
      },
      (error: unknown) => {
        this.error = error
      },
    )
  }

  static join(a: Fault | undefined, b: Fault | undefined): Fault | undefined {
    if (!a || a.isClear || a === b) return b?.isClear ? undefined : b
    return !b || b.isClear || a.error ? a : new Fault(a.raise().then(() => b.raise()))
  }

  async raise(): Promise<void> {
    await this.settled
    if (this.error) throw this.error
  }
}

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
