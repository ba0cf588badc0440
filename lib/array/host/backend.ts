// The back end of the arrays that live on the host: it plans their graphs as a device's does, and enqueues a job for each step.

import type { CLBuffer, HostData, TypedArray } from '../../../index'
import type { ElementType, Scalar } from '../../compiler/element-types'
import { BYTES_IN_STEP, clearing, inChunks } from '../../host/chunks'
import { needsDevice } from '../../host/fallback'
import { Block, bytesIn, emptyPool, faultAmong, MOST_POOLED_BYTES, reportFault } from '../../host/memory'
import { drain, enqueue, holdBack, perform, performNow, type Stopper, type Work } from '../../host/queue'
import { Failure, unlessFailed } from '../graph/failure'
import { Pacer } from '../graph/pacer'
import { Tables } from '../graph/tables'
import { type Backend, Value } from '../graph/value'
import { NumberMap } from '../number-map'
import { HOST_PROFILE } from '../profile'
import { describeStep } from '../schedule/describe'
import { isInBeginning, type Plan, planOf, type Step } from '../schedule/plan'
import { measureDepths, Survey } from '../schedule/survey'
import { type Write, writesOf } from '../schedule/terms'
import { lengthOf, type Shape } from '../shape'
import { runStep } from './steps'
import { Workbench } from './workbench'

const MAX_PLANS = 256

const blockOf = ({ memory }: Value): Block => memory as Block

/** The outputs inherit the inputs' faults. An input that was never computed leaves nothing to do. */
function* workOf(op: Step['op'], writes: Write[], inputs: Block[], outputs: Block[], scalars: Scalar[]): Work {
  const fault = faultAmong(inputs)
  for (const output of outputs) output.fault = fault
  if (fault?.isFinal) return
  const bench = new Workbench([...inputs, ...outputs], scalars)
  try {
    yield* runStep(bench, op, writes)
  } finally {
    bench.freeScratch()
  }
}

/** A quiet read leaves a failed check for the user's own read to report. */
function* reading(block: Block, start: number, into: () => Uint8Array, keepsFault: boolean, isQuiet = false): Work {
  if (!isQuiet || block.fault?.isFinal) reportFault(block, keepsFault)
  // The user can detach or shrink their array between two chunks.
  yield* inChunks(into().length, 1 / BYTES_IN_STEP, (first, end) =>
    into().set(block.bytes(start + first, end - first), first),
  )
}

function firstBytes(data: HostData, length: number): Uint8Array {
  if (data.byteLength >= length)
    return (ArrayBuffer.isView(data) ? bytesIn(data) : new Uint8Array(data)).subarray(0, length)
  throw new RangeError(`the array has ${data.byteLength} bytes where ${length} are needed: it was detached or shrunk`)
}

class HostBackend implements Backend {
  readonly context = undefined
  readonly profile = HOST_PROFILE
  readonly pacer: Pacer<Value> = new Pacer(this, MOST_POOLED_BYTES / 4)
  private readonly plans = new NumberMap<Plan>(MAX_PLANS)
  private readonly tables = new Tables()

  /** The host is never released. */
  check(): void {}

  upload(type: ElementType, data: TypedArray, shape: Shape): Value {
    return Value.stored(this, type, shape, Block.copyOf(data))
  }

  zeros(type: ElementType, shape: Shape): Value {
    holdBack()
    const block = Block.ahead(lengthOf(shape) * type.bytes)
    enqueue({ work: clearing(block.bytes()), end() {} })
    return Value.stored(this, type, shape, block)
  }

  store(values: readonly Value[]): void {
    if (values.some(({ isLazy }) => isLazy)) this.run(this.pacer.withCompanions(values), Infinity)
  }

  storeCancellably(value: Value): () => void {
    const stopper: Stopper = {}
    this.run([value], Infinity, stopper)
    return () => {
      stopper.reason = { error: new Error('the work was cancelled') }
    }
  }

  storeBeginning(value: Value, depth: number): void {
    this.run([value], depth)
  }

  storeBlocking(value: Value): void {
    this.store([value])
    drain()
  }

  measureDepths(value: Value): void {
    measureDepths(new Survey([value]).values)
  }

  explain(value: Value): string {
    const survey = new Survey(this.pacer.withCompanions([value]))
    const steps = this.planFor(survey).filter(({ op }) => op !== 'empty')
    const lines = steps.map((step, number) => `${number + 1}. ${step.op}: ${describeStep(step, survey.values)}`)
    return [`${steps.length} ${steps.length === 1 ? 'step' : 'steps'} on the host`, ...lines].join('\n')
  }

  read<D extends HostData>(value: Value, start: number, bytes: number, into: D, isQuiet = false): Promise<D> {
    // The array and this read are two holders. Any others depend on the memory too, so a failed launch stays for their reads.
    const work = reading(blockOf(value), start, () => firstBytes(into, bytes), value.holders > 2, isQuiet)
    return unlessFailed(
      perform(work).then(() => into),
      value.failure,
    )
  }

  readNow<D extends HostData>(value: Value, into: D): D {
    this.store([value])
    if (value.failure?.error) throw value.failure.error
    performNow(reading(blockOf(value), 0, () => firstBytes(into, value.bytes), true))
    return into
  }

  finish(value: Value): Promise<void> {
    // Unlike a read, this has no hold of its own.
    return unlessFailed(perform(reading(blockOf(value), 0, () => new Uint8Array(), value.holders > 1)), value.failure)
  }

  lend(): CLBuffer {
    throw needsDevice('buffer: this array lives on the host, since there is no OpenCL device, and so has no buffer')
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

  emptyPool(): void {
    this.tables.releaseAll()
    emptyPool()
  }

  private planFor(survey: Survey): Plan {
    return this.plans.get(survey.structure) ?? this.plans.add(survey.structure, planOf(survey.outline()))
  }

  private run(roots: readonly Value[], depth: number, stopper?: Stopper): void {
    holdBack()
    const survey = new Survey(roots)
    const plan = this.planFor(survey)
    for (const [number, step] of plan.entries())
      if (isInBeginning(step, number, plan.length, depth)) this.add(step, survey.values, stopper)
    if (depth !== Infinity) measureDepths(survey.values)
    this.pacer.pruneLists()
  }

  private add(step: Step, values: readonly Value[], stopper: Stopper | undefined): void {
    const at = (position: number): Value => values[position] as Value
    const inputs = step.inputs.map((position) => blockOf(at(position)))
    const scalars = step.scalars.map(({ member, operand }) => at(member).inputs[operand] as Scalar)
    const outputs = step.outputs.map((position) => blockFor(at(position)))
    let failure: Failure | undefined
    for (const position of [...step.inputs, ...step.members]) failure = Failure.join(failure, at(position).failure)
    enqueue({
      work: workOf(step.op, writesOf(step, values, false), inputs, outputs, scalars),
      stopper,
      end(problem) {
        if (problem) for (const output of outputs) output.fault = { error: problem.error, isFinal: true }
      },
    })
    for (const position of step.members) at(position).wasComputed = true
    for (const [number, position] of step.outputs.entries()) at(position).settle(outputs[number] as Block, failure)
  }
}

/** The block for a step's output. An update writes into its target's memory where no other value would see that. */
function blockFor(value: Value): Block {
  const update = value.paramsOf('update')
  const target = value.inputs[0] as Value
  if (update?.isAppend) return blockOf(target).extension()
  return update && target.holders === 1 && blockOf(target).isUnshared ? blockOf(target).share() : new Block(value.bytes)
}

export const hostBackend: Backend = new HostBackend()
