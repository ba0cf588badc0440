// The one way by which arrays' commands reach `context.queue`. Commands are collected and sent in batches. A batch
// whose kernels are not built waits in the backlog, and so do all later ones, which keeps their order.

import { type CLContext, CLError } from '../../../index'
import { Batch, type BatchArgument, internal, quietly, type Store, storeOf } from '../../core/extension'
import { Failure } from '../graph/failure'
import { Block, isOutOfMemory, type Waiting } from './pool'
import type { Build, Kernel } from './programs'

export type Command =
  | {
      readonly kind: 'launch'
      readonly kernel: Kernel
      readonly groups: number
      readonly args: BatchArgument[]
    }
  /** Makes a block forget the failed launches of its last array. */
  | { readonly kind: 'reset'; readonly block: Block }
  | { readonly kind: 'fill'; readonly block: Block; readonly word: number; readonly bytes: number }
  | { readonly kind: 'copy'; from: Block; readonly start: number; readonly to: Block; readonly bytes: number }

/** What the queue needs from the owner of the pool. */
export interface Memories {
  /** A copy of the block as it is now, made ahead of the backlog. */
  snapshot(block: Block): Block
  emptyPool(): void
}

interface Task {
  /** The programs that must be built first. */
  readonly builds: readonly Build[]
  run(): void
}

/** A caller that gets this many batches ahead of a build is made to wait for it. */
const MAX_BACKLOG = 2048

export class Queue implements Waiting {
  lastEnqueued = 0
  /** Whether the latest command went behind a user event. */
  hasHeldWork = false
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
    else if (this.hasBacklog) this.backlog.push({ builds: [], run: work })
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
      const builds = this.blocks ? [] : unbuiltAmong(commands)
      if (this.hasBacklog || builds.length > 0) return Failure.join(held, this.defer(commands, builds, number))
      this.enqueue(commands, isAwaited)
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
      this.backlog.push({ builds: [], run: () => resolve(begin()) })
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
    for (const { builds, run } of this.backlog) {
      if (!blocks && builds.some((build) => !build.isSettled)) break
      run()
      count++
    }
    this.backlog = this.backlog.slice(count)
    this.isDraining = false
  }

  private defer(commands: readonly Command[], builds: readonly Build[], number: number): Failure {
    const snapshots = this.snapshotExposed(commands)
    const failure = new Failure()
    const run = (): void => {
      try {
        this.check('DeviceArray')
        // A command fails with a user event that it goes behind, also if that came while the command waited for a build.
        const held = this.heldFailure()
        this.enqueue(commands, false)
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
    this.backlog.push({ builds, run })
    for (const build of builds) build.start(() => this.drain(false))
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
    }
    return snapshots.values()
  }

  private enqueue(commands: readonly Command[], isAwaited: boolean, isRetry = false): void {
    const { batch } = this
    // A blocking build may throw, which must not leave half a batch behind.
    for (let index = 0; index < commands.length; index++) {
      const command = commands[index] as Command
      if (command.kind === 'launch' && command.kernel.key === 0) command.kernel.prepare()
    }
    for (let index = 0; index < commands.length; index++) {
      const command = commands[index] as Command
      if (command.kind === 'launch') {
        const { kernel } = command
        batch.addLaunch(kernel, command.groups * kernel.groupSize, kernel.groupSize, command.args)
      } else if (command.kind === 'reset') batch.addReset(command.block)
      else if (command.kind === 'fill') batch.addFill(command.block, Math.ceil(command.bytes / 4), command.word)
      else batch.addCopy(command.from, command.start, command.to, command.bytes)
    }
    try {
      batch.run(this.context, isAwaited)
    } catch (error) {
      // A driver that allocates at first use runs out of memory here.
      if (isRetry || !isOutOfMemory(error)) throw error
      const rest = commands.slice(batch.succeeded)
      this.memories.emptyPool()
      this.enqueue(rest, isAwaited, true)
    }
  }
}

function unbuiltAmong(commands: readonly Command[]): Build[] {
  const builds: Build[] = []
  for (let index = 0; index < commands.length; index++) {
    const command = commands[index] as Command
    if (command.kind !== 'launch' || command.kernel.key !== 0) continue
    const { build } = command.kernel
    if (!build.program.isBuilt && !builds.includes(build)) builds.push(build)
  }
  return builds
}
