// The back end of the arrays of one context: it plans their graphs, and runs the plans on the context's queue.

import { type CLBuffer, CLContext, CLError, type HostData, type TypedArray } from '../../../index'
import type { ElementType } from '../../compiler/element-types'
import { cancel, guarded, internal, keepingFailures, mismatch, quietly, rejecting } from '../../core/extension'
import type { Use } from '../graph/backend'
import { Failure, unlessFailed } from '../graph/failure'
import { Pacer } from '../graph/pacer'
import { Tables } from '../graph/tables'
import { type Backend, Value } from '../graph/value'
import { type Profile, profileOf } from '../profile'
import { isInBeginning } from '../schedule/plan'
import { measureDepths, Survey } from '../schedule/survey'
import { lengthOf, type Shape } from '../shape'
import { describePlan } from './explain'
import { Block, Pool } from './pool'
import { Programs } from './programs'
import { Queue } from './queue'
import type { Table } from './recipe'
import { type CachedStep, Recipes } from './recipes'
import { type Machine, Run } from './run'

/** After a chain has needed so many element-wise kernels, it is taken never to repeat itself. */
const MAX_BUILDS_FOR_CHAIN = 8

const followDefaultQueue = guarded('DeviceArray', internal.followDefaultQueue)
const finishArrays = rejecting('ready', guarded('ready', internal.finishArrays))

const backends = new WeakMap<CLContext, OpenCLBackend>()

/** `facts` replace those of the device's profile, if this is the context's first use. Tests reach other devices' kernels so. */
export function backendOf(method: string, context: unknown, facts?: Partial<Profile>): OpenCLBackend {
  if (!(context instanceof CLContext)) throw mismatch(`${method}: the first argument`, 'a CLContext', context)
  let backend = backends.get(context)
  if (!backend) {
    backend = new OpenCLBackend(context, profileOf(context.device, facts))
    backends.set(context, backend)
  }
  backend.check(method)
  return backend
}

export class OpenCLBackend implements Backend, Machine {
  readonly pacer: Pacer<Value>
  readonly queue: Queue
  readonly pool: Pool
  readonly programs: Programs
  readonly recipes: Recipes
  private readonly tables = new Tables()
  /** What has been allocated since the backlog was last empty. */
  private bytesAhead = 0

  constructor(
    readonly context: CLContext,
    readonly profile: Profile,
  ) {
    this.queue = new Queue(context, { snapshot: (block) => this.snapshot(block), emptyPool: () => this.pool.empty() })
    this.pool = new Pool(context, profile, this.queue)
    this.programs = new Programs(context, profile, (program) => this.queue.after(() => program.release()))
    this.recipes = new Recipes(profile)
    this.pacer = new Pacer(this, Math.min(this.pool.cap, (context.memoryLimit ?? Infinity) / 4))
    context.onMemoryPressure(() => {
      this.queue.drain(true)
      this.tables.forgetAll()
      this.pool.empty()
    })
  }

  check(method: string): void {
    if (this.queue.store.isReleased) this.queue.check(method)
  }

  upload(type: ElementType, data: TypedArray, shape: Shape): Value {
    this.programs.noteUpload()
    const block = this.takeAhead(data.byteLength)
    const value = Value.stored(this, type, shape, block)
    try {
      this.queue.hasHeldWork = this.queue.isBehindUserEvent()
      if (data.length > 0) value.failure = new Failure(quietly(() => block.buffer.write(data)))
    } catch (error) {
      block.release()
      throw error
    }
    return value
  }

  zeros(type: ElementType, shape: Shape): Value {
    const { queue } = this
    const bytes = lengthOf(shape) * type.bytes
    const value = Value.stored(this, type, shape, this.pool.reuse(bytes) ?? this.allocate(bytes))
    const block = value.memory as Block
    try {
      queue.add({ kind: 'reset', block })
      if (bytes > 0) queue.add({ kind: 'fill', block, word: 0, bytes })
      value.failure = queue.send()
    } catch (error) {
      block.release()
      throw error
    }
    return value
  }

  /** A stored value over the user's own buffer. */
  wrap(type: ElementType, buffer: CLBuffer, shape: Shape): Value {
    return Object.assign(Value.stored(this, type, shape, new Block(buffer, buffer.size)), { isExposed: true })
  }

  store(values: readonly Value[], isAwaited = false): void {
    let index = 0
    while (index < values.length && !(values[index] as Value).isLazy) index++
    if (index < values.length) this.run(this.pacer.withCompanions(values), Infinity, isAwaited)
  }

  storeCancellably(value: Value): () => void {
    const control = internal.createControl()
    this.queue.control = control
    try {
      this.run([value], Infinity, true)
    } finally {
      this.queue.control = undefined
    }
    return () => void cancel(control)
  }

  storeBeginning(value: Value, depth: number): void {
    this.run([value], depth, false)
  }

  measureDepths(value: Value): void {
    measureDepths(new Survey([value]).values)
  }

  explain(value: Value, showsSource: boolean): string {
    const survey = new Survey(this.pacer.withCompanions([value]))
    const steps = this.recipes.planFor(survey).map((cached) => ({
      step: cached.step,
      recipe: this.recipes.recipeFor(cached, survey.values),
    }))
    return describePlan(steps, survey.values, showsSource ? this.profile : undefined)
  }

  read<D extends HostData>(value: Value, start: number, bytes: number, into: D, isQuiet = false): Promise<D> {
    // Views and lazy arrays depend on the memory too, so a failed launch must stay with it for their reads.
    const isShared = value.holders > 2
    const reading = this.queue.inTurn(value.memory as Block, (block) => {
      // Offsets and lengths count a buffer's own elements, and a wrapped buffer has wider ones than a block of the pool.
      const width = block.size / block.buffer.length
      const begin = (): Promise<D> => block.buffer.read({ offset: start / width, length: bytes / width, into })
      return isQuiet ? quietly(begin) : keepingFailures(isShared, begin)
    })
    return unlessFailed(reading, value.failure)
  }

  readNow<D extends HostData>(value: Value, into: D): D | undefined {
    if (this.queue.isBehindUserEvent()) return undefined
    this.storeBlocking(value)
    if (value.failure?.error) throw value.failure.error
    return quietly(() => (value.memory as Block).buffer.readSync({ into, length: value.bytes }))
  }

  finish(value: Value): Promise<void> {
    const isShared = value.holders > 1
    const { buffer } = value.memory as Block
    const finished = this.queue.inTurn(undefined, () =>
      keepingFailures(isShared, () => finishArrays(this.context, buffer)),
    )
    return unlessFailed(finished, value.failure)
  }

  storeBlocking(value: Value): void {
    if (value.isLazy) this.queue.blocking(() => this.store([value]))
    else if (this.queue.hasBacklog) this.queue.drain(true)
  }

  lend(value: Value, use: Use): CLBuffer {
    const block = value.memory as Block
    if (block.isExposed) return block.viewAs(value.type, value.length)
    if (value.failure?.error instanceof CLError) throw value.failure.error
    const buffer = block.viewAs(value.type, value.length)
    // The user's commands wait for ours, on whichever queue they are.
    if (this.queue.store.hasOtherQueues) followDefaultQueue(buffer, this.queue.hasHeldWork)
    if (use === 'keep') block.isExposed = value.isExposed = true
    return buffer
  }

  table(key: string, make: () => Value): Value {
    return this.tables.get(key, make)
  }

  keptTable(key: string): Value | undefined {
    return this.tables.find(key)
  }

  keyOfTable(value: Value): string | undefined {
    return this.tables.keyOf(value)
  }

  tableFor({ key, slot, make }: Table, beforeUpload: () => void): Value {
    return this.tables.get(key, () => {
      beforeUpload()
      return this.upload(slot.type, make(), slot.shape)
    })
  }

  shareTable(table: Table): Block {
    return (this.tableFor(table, () => {}).memory as Block).share()
  }

  emptyPool(): void {
    this.tables.releaseAll()
    this.pool.empty()
  }

  allocate(bytes: number): Block {
    // The backlog keeps its memory from being collected, so a loop that never yields has to stop for the builds.
    if (this.bytesAhead > this.pool.cap) this.queue.drain(true)
    this.bytesAhead = this.queue.hasBacklog ? this.bytesAhead + bytes : 0
    return this.pool.allocate(bytes)
  }

  /** Runs the steps toward `roots`. With a finite `depth`, it runs only those of the beginning. */
  private run(roots: readonly Value[], depth: number, isAwaited: boolean): void {
    const { recipes, pacer } = this
    const survey = new Survey(roots)
    const plan = recipes.planFor(survey)
    const isPartial = depth !== Infinity
    const values = isPartial ? survey.values.slice() : survey.values
    const run = new Run(this, values)
    const head = roots[0] as Value
    pacer.pruneLists()
    try {
      for (let number = 0; number < plan.length; number++) {
        const cached = plan[number] as CachedStep
        const { step, shared } = cached
        if (isPartial && !isInBeginning(step, number, plan.length, depth)) continue
        const needsNewKernel = shared.runs++ === 0 && isPartial && step.op === 'formula'
        const isStepwise = needsNewKernel && head.buildCount++ >= MAX_BUILDS_FOR_CHAIN
        run.add(step, isStepwise ? recipes.stepwiseRecipeFor(step, values) : recipes.recipeFor(cached, values))
      }
    } finally {
      run.send(isAwaited)
    }
    if (isPartial) measureDepths(survey.values)
    pacer.pruneLists()
  }

  takeAhead(bytes: number): Block {
    const block = this.pool.reuse(bytes, true) ?? this.allocate(bytes)
    this.queue.resetNow(block)
    return block
  }

  private snapshot({ buffer, size }: Block): Block {
    const copy = this.takeAhead(size)
    buffer.copyTo(copy.buffer)
    return copy
  }
}
