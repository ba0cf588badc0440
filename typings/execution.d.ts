/** The options of a new context. */
export interface ContextOptions {
  /** The most bytes that its memory objects may hold together. */
  memoryLimit?: number
  /** Whether its queues time their commands. */
  profiling?: boolean
  /** With a platform or with no target: the kind of device to use. */
  type?: DeviceType | 'all'
}

/** Something that the driver reported about a context. */
export interface ContextNotification {
  /** The driver's words. */
  readonly message: string
  /** Any bytes that came with them. */
  readonly data: Uint8Array
}

export interface CLContext {
  /** Calls `listener` for each new notification. Gives a function that removes it. */
  onNotification(listener: (notification: ContextNotification) => void): () => void
  /** Calls `listener` when an allocation is about to fail, so that a pool can release what it holds. Gives a function that removes it. */
  onMemoryPressure(listener: () => void): () => void
  /** Records every command of this context until `stop()`. */
  startTrace(): Trace
}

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
  /** Its bytes, and how long it waited to start. */
  args: Record<string, Json>
}

/** The options of a new queue. */
export interface QueueOptions {
  /** One of the context's devices; by default its first. */
  device?: CLDevice
  /** Whether commands may overtake each other, unless `waitFor` or a barrier orders them. */
  outOfOrder?: boolean
  /** Whether it times its commands; by default as the context does. */
  profiling?: boolean
  /** Whether it is for kernels to enqueue kernels on. */
  onDevice?: boolean
  /** Whether it is the on-device queue that `get_default_queue()` gives. */
  deviceDefault?: boolean
  /** The size of an on-device queue, in bytes. */
  size?: number
}

/** What a marker or barrier waits for. */
export interface MarkerOptions {
  /** Events that must complete first. */
  waitFor?: CLEvent | readonly CLEvent[]
}

/** The options of every command. */
export interface CommandOptions extends MarkerOptions {
  /** Its queue; by default `context.queue`. */
  queue?: CLCommandQueue
}

/** The options of a command that only enqueues. */
export interface EnqueueOptions extends CommandOptions {
  /** Whether to return its `CLEvent`. */
  event?: boolean
}

/** The options of `migrate`. */
export interface MigrateOptions extends Omit<EnqueueOptions, 'queue'> {
  /** Whether to move the memory to the host instead. */
  toHost?: boolean
  /** Whether its contents may be lost. */
  discard?: boolean
}

/** How far a command has come. */
export type EventStatus = 'queued' | 'submitted' | 'running' | 'complete' | 'error'

/** A command's times on the device's clock, in nanoseconds. */
export interface EventProfile {
  /** When the driver got it. */
  readonly queued: bigint
  /** When it went to the device. */
  readonly submit: bigint
  /** When it began. */
  readonly start: bigint
  /** When it ended. */
  readonly end: bigint
}
