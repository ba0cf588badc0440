// What the arrays of one context share: the facts that shape kernels, the programs, the pool, and the one way by
// which their commands reach `context.queue`.

import {
  type CLBuffer,
  CLContext,
  CLError,
  type CLKernel,
  type HostData,
  type KernelArgument,
  type TypedArray,
} from '../../../index'
import { DOUBLE, type Scalar } from '../../compiler/element-types'
import type { Expr } from '../../compiler/ir'
import { bitsOf } from '../../compiler/soft'
import { adapted, type Target, targetOf } from '../../compiler/target'
import {
  guarded,
  internal,
  keepingFailures,
  mismatch,
  quietly,
  rejecting,
  type Store,
  storeOf,
  tryAwaitedLaunch,
} from '../../core/extension'
import { Backlog } from './backlog'
import { Fault, note } from './fault'
import { type Block, isOutOfMemory, Pool, roundUp } from './pool'
import { Program, ProgramCache, type ProgramOptions, withPrelude } from './programs'
import { Tables } from './tables'

/** The work-items in a group, unless the device is serial. */
export const GROUP = 256

const LOCAL_BYTES = 32 * 1024
/** Below this, waking another core costs more than it saves. */
const LEAST_RUN = 16_384
const RUNS_PER_CORE = 4
/** Mesa's llvmpipe silently ends a work-item's loops after 65,535 iterations in all, so its runs stay well below that. */
const LLVMPIPE_RUN = 4096
/** A caller that gets this far ahead of a build is made to wait for it. */
const MAX_BACKLOG = 4096

const engines = new WeakMap<CLContext, Engine>()
const followDefaultQueue = guarded('DeviceArray', internal.followDefaultQueue)
const finishArrays = rejecting('ready', guarded('ready', internal.finishArrays))
const isLeftAlone = guarded('DeviceArray', internal.isLeftAlone)

/** Offsets and lengths count a buffer's own elements, and a wrapped buffer has wider ones than a block. */
const widthOf = (buffer: CLBuffer): number => buffer.size / buffer.length

export class Engine {
  readonly pool: Pool
  readonly tables = new Tables()
  /** Whether a work-item loops over a long run of its own, as suits a CPU. That needs no groups either. */
  isSerial: boolean
  /** Without them, doubles are computed in software. */
  hasDouble: boolean
  /** Whether kernels may use PTX to synchronise the 32 work-items of a warp alone. */
  hasWarps: boolean
  /** Whether kernels may use the PTX for tensor cores and for copies that bypass registers. */
  hasTensorCores: boolean
  /** Whether the tensor cores multiply doubles quickly. Hopper's do, and those of consumer cards do not. */
  readonly hasDoubleTensorCores: boolean
  /** Whether a work-item may have large private arrays. On a GPU, each of its many thousand threads would get them. */
  readonly hasLargeStack: boolean
  readonly hasFma: boolean
  /** What generated code needs to know about the device. */
  readonly target: Target
  readonly localBytes: number
  readonly computeUnits: number
  /** The most elements that one work-item may loop over. */
  readonly longestLoop: number
  /** The memory that the user may write at any time. */
  readonly exposed = new WeakSet<CLBuffer>()
  private readonly store: Store
  private readonly backlog = new Backlog()
  private readonly programs = new ProgramCache((program) => this.backlog.after(() => program.built?.release()))
  private blocks = false
  /** Whether the latest command went behind a user event. */
  private hasHeldWork = false

  private constructor(readonly context: CLContext) {
    const { device } = context
    this.store = storeOf(context)
    const lacksGroups = device.maxWorkGroupSize < GROUP || device.localMemSize < LOCAL_BYTES
    this.isSerial = lacksGroups || (device.type === 'cpu' && device.localMemType !== 'local')
    this.hasDouble = device.doubleFpConfig.length > 0
    this.target = targetOf([device])
    this.hasWarps = /NVIDIA/.test(device.platform.name) && (device.computeCapabilityMajorNv ?? 0) >= 7
    this.computeUnits = device.maxComputeUnits
    this.longestLoop = this.target.limitsLoops ? LLVMPIPE_RUN : Infinity
    this.hasTensorCores = this.hasWarps && (device.computeCapabilityMajorNv ?? 0) >= 8
    this.hasDoubleTensorCores = this.hasWarps && device.computeCapabilityMajorNv === 9
    this.hasLargeStack = device.type === 'cpu' && this.longestLoop === Infinity
    this.hasFma = device.singleFpConfig.includes('fma')
    this.localBytes = device.localMemSize
    this.pool = new Pool(context, this.backlog, this.tables)
  }

  static of(method: string, context: unknown): Engine {
    if (!(context instanceof CLContext)) throw mismatch(`${method}: the first argument`, 'a CLContext', context)
    const engine = engines.get(context) ?? new Engine(context)
    engines.set(context, engine)
    engine.check(method)
    return engine
  }

  check(method: string): void {
    if (this.store.isReleased) throw new CLError(`${method}: the array's CLContext is released`, 'ERR_CL_RELEASED')
  }

  /** The expression as this device can compute it. Every expression that may have doubles is rendered by way of this. */
  lowered(expr: Expr): Expr {
    return adapted([expr], { ...this.target, hasDouble: this.hasDouble })[0] as Expr
  }

  /** A double in software travels as its bits. */
  argumentOf({ type, value }: Scalar): KernelArgument {
    return type === DOUBLE && !this.hasDouble ? bitsOf(Number(value)) : value
  }

  /** Refuses work that doubles in software cannot do. */
  checkDouble(method: string, isNeeded: boolean): void {
    if (this.hasDouble || !isNeeded) return
    const reason = `${method} needs double precision, which ${this.context.device.name} lacks`
    throw new CLError(`${reason}; use a Float32Array, or astype(Float32Array)`, 'ERR_CL_UNSUPPORTED')
  }

  /** How many elements each work-item of a serial device takes. */
  runLength(length: number): number {
    return Math.min(Math.max(LEAST_RUN, roundUp(length / (this.computeUnits * RUNS_PER_CORE), 64)), this.longestLoop)
  }

  /** Whether the device ends long loops, so that an operation with a loop needs a work-item for each element. */
  get limitsLoops(): boolean {
    return this.longestLoop !== Infinity
  }

  hasProgram(key: string): boolean {
    return this.programs.has(key)
  }

  /** `key` must decide the source, which is written only for a build. */
  program(key: string, source: () => string, options?: ProgramOptions): Program {
    return this.programs.get(key, () => {
      const { groupSize = this.isSerial ? 1 : GROUP } = options ?? {}
      return new Program(this.context, withPrelude(source(), groupSize, this), groupSize)
    })
  }

  /** Runs so many groups, or on a serial device so many lone work-items. `isAwaited` says that `finish` comes next. */
  launch(program: Program, name: string, groups: number, args: readonly KernelArgument[], isAwaited = false): void {
    const local = program.groupSize
    const range = { global: groups * local, local }
    this.submit(program, args, (ready) => {
      const kernel = program.finish().kernels[name] as CLKernel
      try {
        if (!(isAwaited && tryAwaitedLaunch(kernel, range, ready))) kernel.launch(range, ...ready)
      } catch (error) {
        // A driver that allocates at first use runs out of memory here.
        if (!isOutOfMemory(error)) throw error
        this.pool.empty()
        kernel.launch(range, ...ready)
      }
    })
  }

  /** Runs a kernel whose first parameters are `n` and `run`, for `EACH_INDEX`. Each index stands for `weight` elements. */
  launchEach(program: Program, name: string, count: number, args: readonly KernelArgument[], weight = 1): void {
    const run = this.isSerial ? Math.ceil(this.runLength(count * weight) / weight) : (weight > 1 ? 1 : 4) * GROUP
    if (count > 0) this.launch(program, name, Math.ceil(count / run), [count, run, ...args])
  }

  /** Sets the first `bytes` of a block, and up to 3 more, to copies of one 32-bit word. */
  fill(block: Block, word: number, bytes: number): void {
    this.submit(undefined, [], () => block.fill(Uint32Array.of(word), { length: roundUp(bytes, 4) }))
  }

  copy(source: CLBuffer, start: number, bytes: number, target: Block): void {
    this.submit(undefined, [source], ([from]) => {
      const width = widthOf(from)
      from.copyTo(target, { offset: start / width, length: bytes / width })
    })
  }

  /** A new block with a copy of `data` as it is now. */
  upload(data: TypedArray): Block {
    const write = (block: Block): void => {
      this.heldFault()
      if (data.length > 0) note(new Fault(quietly(() => block.write(data))))
    }
    return this.pool.produce(data.byteLength, write, true)
  }

  /**
   * Reads the first `bytes`. `isQuiet` is for a read whose promise is not the user's; see `quietly`. `isShared` says that
   * views or lazy arrays depend on the memory, so that a failed launch must stay with it for their reads.
   */
  read<D extends HostData>(source: CLBuffer, bytes: number, into: D, isQuiet = false, isShared = false): Promise<D> {
    return this.submit(undefined, [source], ([from]) => {
      const start = (): Promise<D> => from.read({ length: bytes / widthOf(from), into })
      return isQuiet ? quietly(start) : keepingFailures(isShared, start)
    })
  }

  /** Waits until all commands so far have run, and reports the failed launches that a read of `memory` would. */
  finish(memory: CLBuffer, isShared: boolean): Promise<void> {
    return this.submit(undefined, [], () => keepingFailures(isShared, () => finishArrays(this.context, memory)))
  }

  isBehindUserEvent(): boolean {
    return this.store.hasUserEvents === true && internal.isBehindUserEvent(this.context)
  }

  /** Calls `work` with all commands on the queue, and has its own go there at once. That blocks for their builds. */
  blocking<R>(work: () => R): R {
    const error = this.backlog.drain(true)
    if (error) throw error
    const blocked = this.blocks
    this.blocks = true
    try {
      return work()
    } finally {
      this.blocks = blocked
    }
  }

  /** Makes the user's commands on `buffer` wait for ours, on whichever queue they are. */
  handOver(buffer: CLBuffer): void {
    followDefaultQueue(buffer, this.hasHeldWork)
  }

  /** Takes back a block that the user has had. One that they can still reach is not used again. */
  takeBack(block: Block): void {
    this.exposed.delete(block)
    if (!storeOf(block).isReleased && isLeftAlone(block)) this.pool.give(block)
    else this.pool.discard(block)
  }

  /** If the queue is behind a user event: the fault of a command that goes there now. */
  private heldFault(): Fault | undefined {
    this.hasHeldWork = this.isBehindUserEvent()
    return this.hasHeldWork ? new Fault(quietly(() => this.context.queue.finish())) : undefined
  }

  /** Runs a command now if it can, or else in its turn. Only a command that gives a promise has a result. */
  private submit<const A extends readonly KernelArgument[], R>(
    program: Program | undefined,
    args: A,
    run: (args: A) => R,
  ): R {
    if (this.backlog.added - this.backlog.done > MAX_BACKLOG) this.backlog.drain(true)
    // A command fails with the user event that it was called behind, whether or not it had to wait for a build.
    note(this.heldFault())
    if (this.backlog.isEmpty && (this.blocks || !program || program.built)) return run(args)
    // The user may write exposed memory before the command's turn, so the command gets a copy.
    const copies: Block[] = []
    const kept = args.map((arg) => {
      if (!this.exposed.has(arg as CLBuffer)) return arg
      const source = arg as CLBuffer
      return copies[copies.push(this.pool.produce(source.size, (copy) => source.copyTo(copy), true)) - 1]
    })
    const done: Promise<R> = this.backlog.add(program, () => {
      this.check('DeviceArray')
      const held = this.heldFault()
      const result = run(kept as unknown as A)
      if (held) return Promise.all([result, held.raise()]).then(() => result)
      // A loop that never yields would not see the promise settle.
      if (!(result instanceof Promise)) fault.settle()
      return result
    })
    const fault = new Fault(done)
    for (const copy of copies) this.pool.give(copy)
    note(fault)
    return done as R
  }
}
