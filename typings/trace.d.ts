/** A running trace. */
export interface Trace {
  /** Waits for the recorded commands. Save the result with `JSON.stringify` and open it in Perfetto. */
  stop(): Promise<TraceFile>
}

/** A trace in the Trace Event format. */
export interface TraceFile {
  /** The commands, after the names of their devices and queues. */
  traceEvents: TraceEvent[]
  /** The unit that viewers should show. */
  displayTimeUnit: 'ns'
}

/** An entry of a trace. */
export interface TraceEvent {
  /** The kernel's name, or the kind of command. */
  name: string
  /** The kind of command. */
  cat: string
  /** `'X'` for a command, `'i'` for one that failed, `'M'` for a name. */
  ph: 'X' | 'i' | 'M'
  /** When it started, in microseconds. */
  ts: number
  /** How long it ran, in microseconds. */
  dur?: number
  /** The number of its device. */
  pid: number
  /** The number of its queue. */
  tid: number
  /** The command's bytes, and how long it waited to start. */
  args: Record<string, Json>
}
