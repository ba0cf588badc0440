// The contents of an array: either stored on the device, or an operation on other values that has not yet run.

import { type CLBuffer, scope } from '../../../index'
import type { ElementType, Scalar } from '../../compiler/element-types'
import type { Engine } from '../runtime/engine'
import type { Block } from '../runtime/pool'

export type Input = Value | Scalar

export interface Operation {
  /** OpenCL C for one element, in which `$0` is the first input and `i` the index. */
  readonly code: string
  readonly inputs: readonly Input[]
}

/** A check that only the device can make. Its error waits until a result that depends on it comes to the host. */
export class Fault {
  private isClear = false
  private readonly error: Promise<unknown>

  constructor(check: Promise<unknown>) {
    this.error = check.then(
      () => void Object.assign(this, { isClear: true }),
      (error: unknown) => error,
    )
  }

  static join(a: Fault | undefined, b: Fault | undefined): Fault | undefined {
    if (!a || a.isClear || a === b) return b?.isClear ? undefined : b
    return !b || b.isClear ? a : new Fault(a.raise().then(() => b.raise()))
  }

  async raise(): Promise<void> {
    const error = await this.error
    if (error) throw error
  }
}

/**
 * Counted by its holders: its array, and the operations that read it. A holder that is dropped without `release`
 * never counts down, and then garbage collection frees the memory.
 */
export class Value {
  operation: Operation | undefined
  /** Where it is stored. */
  memory: CLBuffer | undefined
  fault: Fault | undefined
  /** Whether others have its memory, and so may write it at any time. */
  isExposed = false
  /** Whether a kernel has computed it without storing it. */
  wasComputed = false
  /** How many links of its chain were computed that way before the chain went on. */
  laps = 0
  /** How many kernels were built to cut its chain short. */
  builds = 0
  /** At least the size of the kernel that would compute it. */
  weight = 0
  private holders = 1
  private isBorrowed = false
  private exact: CLBuffer | undefined

  constructor(
    readonly engine: Engine,
    readonly type: ElementType,
    readonly length: number,
  ) {}

  static pending(like: Pick<Value, 'engine' | 'length'>, type: ElementType, operation: Operation): Value {
    const value = new Value(like.engine, type, like.length)
    value.operation = operation
    for (const input of operation.inputs) {
      if (!(input instanceof Value)) continue
      input.holders++
      value.fault = Fault.join(value.fault, input.fault)
    }
    return value
  }

  /** A new stored value that `fill` writes, unless it is empty. */
  static produce(engine: Engine, type: ElementType, length: number, fill: (block: Block) => void): Value {
    const value = new Value(engine, type, length)
    value.memory = engine.pool.produce(value.bytes, (block) => length > 0 && fill(block))
    return value
  }

  /** A value over the user's own buffer, which it never frees. */
  static borrowing(engine: Engine, type: ElementType, buffer: CLBuffer): Value {
    const value = new Value(engine, type, buffer.length)
    value.memory = buffer
    value.exact = buffer
    value.isBorrowed = true
    value.isExposed = true
    return value
  }

  get bytes(): number {
    return this.length * this.type.bytes
  }

  get isShared(): boolean {
    return this.holders > 1
  }

  /** Whether the user has released the buffer that they have of it. */
  get isLost(): boolean {
    return this.isExposed && this.exact?.released === true
  }

  /** A new stored value that is made from this one, and so shares its fault. */
  derive(type: ElementType, length: number, fill: (block: Block) => void): Value {
    const value = Value.produce(this.engine, type, length, fill)
    value.fault = this.fault
    return value
  }

  /** Takes its elements, in place of its operation. */
  settle(block: Block): void {
    this.memory = block
    this.releaseInputs()
  }

  /** Its stored memory with its own type and length. That buffer ends with it, while the block goes to the pool. */
  view(): CLBuffer {
    const { type, length } = this
    this.exact ??= scope.escape(typed(this.memory as CLBuffer, type).subBuffer(0, Math.max(length, 1)))
    return this.exact
  }

  release(): void {
    if (--this.holders > 0) return
    if (!this.isBorrowed) {
      this.exact?.release()
      if (this.memory) this.engine.pool.give(this.memory as Block)
    }
    this.memory = undefined
    this.releaseInputs()
  }

  private releaseInputs(): void {
    for (const input of this.operation?.inputs ?? []) if (input instanceof Value) input.release()
    this.operation = undefined
  }
}

/** Calls `work` with a value that is needed no longer afterwards. */
export function consume<R>(value: Value, work: (value: Value) => R): R {
  try {
    return work(value)
  } finally {
    value.release()
  }
}

/** A block as elements. A wrapped buffer has its type already, and so stays in its owner's scope. */
export function typed(memory: CLBuffer, type: ElementType): CLBuffer {
  return memory.arrayType.name === type.array.name ? memory : scope.escape(memory.as(type.array))
}

/** Waits for a read, and then reports the fault of the value that it came from. */
export async function checked<R>(read: Promise<R>, fault: Fault | undefined): Promise<R> {
  const result = await read
  if (fault) await fault.raise()
  return result
}
