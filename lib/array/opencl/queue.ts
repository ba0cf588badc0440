// The one way by which arrays' commands reach `context.queue`. Commands are collected and sent in batches. A batch
// whose kernels are not built waits in the backlog, and so do all later ones, which keeps their order.

import { type CLContext, CLError } from '../../../index'
import { Batch, internal, quietly, type Store, storeOf } from '../../core/extension'
import { Failure } from '../graph/failure'
import { type Command, withSubstitutes } from './commands'
import { Block, isOutOfMemory, type Waiting } from './pool'
import type { Build, Kernel } from './programs'

/** What the queue needs from the owner of the pool. */
export interface Memories {
  /** A copy of the block as it is now, made ahead of the backlog. */
  snapshot(block: Block): Block
  emptyPool(): void
}

interface Task {
  /** Starts the builds that must come first, and says whether there are any. */
  awaitsBuilds?(): boolean
  run(): void
}

/** A caller that gets this many batches ahead of a build is made to wait for it. */
const MAX_BACKLOG = 2048

export class Queue implements Waiting {
  lastEnqueued = 0
  /** Whether the latest command went behind a user event. */
  hasHeldWork = false
  /** The addon's control by which the commands that are sent now can be cancelled. */
  control: object | undefined = undefined
  private batchCount = 0
  private commands: Command[] = []
  /** What is to be done once `commands` are on the queue. */
  private cleanups: (() => void)[] = []
  private backlog: Task[] = []
  private isDraining = false
  private blocks = false
  private readonly batch = new Batch()
  /** The context's store, which says whether it is released. */
  readonly store: Store

  constructor(
    private readonly context: CLContext,
    private readonly memories: Memories,
  ) {
    this.store = storeOf(context)
  }

  get lastBatch(): number {
    return this.batchCount + (this.commands.length > 0 ? 1 : 0)
  }

  get hasBacklog(): boolean {
    return this.backlog.length > 0
  }

  get unsentCount(): number {
    return this.commands.length
  }

  check(method: string): void {
    if (this.store.isReleased) throw new CLError(`${method}: the array's CLContext is released`, 'ERR_CL_RELEASED')
  }

  add(command: Command): void {
    this.commands.push(command)
  }

  after(work: () => void): void {
    if (this.commands.length > 0) this.cleanups.push(work)
    else if (this.hasBacklog) this.backlog.push({ run: work })
    else work()
  }

  /** Sends the commands so far, and gives what may yet go wrong with them. `isAwaited` says that a wait comes next. */
  send(isAwaited = false): Failure | undefined {
    const { commands, cleanups } = this
    if (commands.length === 0) return undefined
    this.commands = []
    if (cleanups.length > 0) this.cleanups = []
    const number = ++this.batchCount
    try {
      if (this.backlog.length > MAX_BACKLOG) this.drain(true)
      const held = this.heldFailure()
      const mustWait = this.hasBacklog || (!this.blocks && unbuiltAmong(commands).length > 0)
      if (mustWait) return Failure.join(held, this.defer(commands, number))
      this.enqueue(commands, isAwaited, this.control)
      return held
    } finally {
      if (!this.hasBacklog) this.lastEnqueued = number
      if (cleanups.length > 0) for (const cleanup of cleanups) this.after(cleanup)
    }
  }

  /** Calls `start`, which begins a wait or a read of `source`, when the commands so far are on the queue. */
  inTurn<Source extends Block | undefined, R>(source: Source, start: (source: Source) => Promise<R>): Promise<R> {
    if (!this.hasBacklog) return start(source)
    const kept = source?.isExposed ? (this.memories.snapshot(source) as Source) : source
    const number = ++this.batchCount
    const result = new Promise<R>((resolve) => {
      const begin = async (): Promise<R> => {
        this.lastEnqueued = number
        this.check('DeviceArray')
        return start(kept)
      }
      this.backlog.push({ run: () => resolve(begin()) })
    })
    if (kept !== source) kept?.release()
    return result
  }

  /** Readies a block that is written ahead of the backlog. */
  resetNow(block: Block): void {
    this.batch.addReset(block)
    this.batch.run(this.context, false)
  }

  isBehindUserEvent(): boolean {
    return this.store.hasUserEvents === true && internal.isBehindUserEvent(this.context)
  }

  /** If the queue is behind a user event: the failure of a command that goes there now. */
  heldFailure(): Failure | undefined {
    this.hasHeldWork = this.isBehindUserEvent()
    return this.hasHeldWork ? new Failure(quietly(() => this.context.queue.finish())) : undefined
  }

  /** Calls `work` with all commands on the queue, and has its own go there at once. That blocks for their builds. */
  blocking<R>(work: () => R): R {
    this.drain(true)
    const blocked = this.blocks
    this.blocks = true
    try {
      return work()
    } finally {
      this.blocks = blocked
    }
  }

  /** Runs the waiting tasks whose programs are built or, if it `blocks`, all. */
  drain(blocks: boolean): void {
    // A task that runs out of memory empties the pool, which comes here again.
    if (this.isDraining || !this.hasBacklog) return
    this.isDraining = true
    let count = 0
    for (const { awaitsBuilds, run } of this.backlog) {
      if (!blocks && awaitsBuilds?.()) break
      run()
      count++
    }
    this.backlog = this.backlog.slice(count)
    this.isDraining = false
  }

  private defer(commands: readonly Command[], number: number): Failure {
    const snapshots = this.snapshotExposed(commands)
    const failure = new Failure()
    const { control } = this
    const run = (): void => {
      try {
        this.check('DeviceArray')
        // A command fails with a user event that it goes behind, also if that came while the command waited for a build.
        const held = this.heldFailure()
        this.enqueue(commands, false, control)
        if (!held) failure.settle()
        else
          held.raise().then(
            () => failure.settle(),
            (error) => failure.settle(error),
          )
      } catch (error) {
        failure.settle(error)
      }
      this.lastEnqueued = number
    }
    const awaitsBuilds = (): boolean => {
      const builds = unbuiltAmong(commands)
      for (const build of builds) build.start(() => this.drain(false))
      return builds.length > 0
    }
    this.backlog.push({ awaitsBuilds, run })
    awaitsBuilds()
    for (const snapshot of snapshots) snapshot.release()
    return failure
  }

  /** The user may write exposed memory before the commands' turn, so the commands get copies. */
  private snapshotExposed(commands: readonly Command[]): Iterable<Block> {
    const snapshots = new Map<Block, Block>()
    const kept = (block: Block): Block => {
      if (block.isExposed && !snapshots.has(block)) snapshots.set(block, this.memories.snapshot(block))
      return snapshots.get(block) ?? block
    }
    for (const command of commands) {
      if (command.kind === 'copy') command.from = kept(command.from)
      if (command.kind !== 'launch') continue
      for (const [place, arg] of command.args.entries()) if (arg instanceof Block) command.args[place] = kept(arg)
      for (const [slot, block] of command.blocks?.entries() ?? [])
        if (block) command.blocks?.splice(slot, 1, kept(block))
    }
    return snapshots.values()
  }

  private enqueue(commands: readonly Command[], isAwaited: boolean, control: object | undefined): void {
    if (!prepareKernels(commands)) {
      this.runBatch(commands, isAwaited, control)
      return
    }
    const taken: Block[] = []
    try {
      const replaced = withSubstitutes(commands, taken)
      prepareKernels(replaced)
      this.runBatch(replaced, isAwaited, control)
    } finally {
      for (const block of taken) block.release()
    }
  }

  private runBatch(commands: readonly Command[], isAwaited: boolean, control?: object, isRetry = false): void {
    const { batch } = this
    for (let index = 0; index < commands.length; index++) {
      const command = commands[index] as Command
      if (command.kind === 'launch') {
        const { kernel } = command
        batch.addLaunch(kernel, command.groups * kernel.groupSize, kernel.groupSize, command.steps, command.args)
      } else if (command.kind === 'reset') batch.addReset(command.block)
      else if (command.kind === 'fill') batch.addFill(command.block, Math.ceil(command.bytes / 4), command.word)
      else batch.addCopy(command.from, command.start, command.to, command.bytes)
    }
    try {
      batch.run(this.context, isAwaited, control)
    } catch (error) {
      // A driver that allocates at first use runs out of memory here.
      if (isRetry || !isOutOfMemory(error)) throw error
      const rest = commands.slice(batch.succeeded)
      this.memories.emptyPool()
      this.runBatch(rest, isAwaited, control, true)
    }
  }
}

/** Makes the driver's kernels, and says whether any command needs a substitute. A blocking build may throw, so this comes first. */
function prepareKernels(commands: readonly Command[]): boolean {
  let needsSubstitute = false
  for (let index = 0; index < commands.length; index++) {
    const command = commands[index] as Command
    if (command.substitute?.isTaken) needsSubstitute = true
    if (command.kind !== 'launch') continue
    if (command.kernel.key === 0) command.kernel.prepare()
    needsSubstitute ||= command.kernel.isRefused
  }
  return needsSubstitute
}

/** The builds that the commands have to wait for. Those of a substitute are known only once the kernel that it replaces is built. */
function unbuiltAmong(commands: readonly Command[]): Build[] {
  const builds: Build[] = []
  const note = ({ key, build }: Kernel): void => {
    if (key === 0 && !build.isSettled && !builds.includes(build)) builds.push(build)
  }
  for (let index = 0; index < commands.length; index++) {
    const command = commands[index] as Command
    if (command.kind !== 'launch') continue
    const { kernel, substitute } = command
    if (kernel.key === 0) note(kernel)
    if (substitute && kernel.isKnownAsRefused()) substitute.kernels().forEach(note)
  }
  return builds
}
