// The contents of an array: either stored on the device, or an operation on other values that has not yet run.

import { type CLBuffer, scope } from '../../../index'
import { type ElementType, hostArrayOf, type Scalar } from '../../compiler/element-types'
import { storeOf } from '../../core/extension'
import type { Engine } from '../runtime/engine'
import { Fault, recording } from '../runtime/fault'
import type { Block } from '../runtime/pool'
import { lengthOf, type Shape } from '../shape'
import type { View } from '../view'
import type { Formula } from './formula'

export type Input = Value | Scalar

/** `signature` tells it from all operations that would need another kernel, or other strides, on the same inputs. */
export type Operation = { readonly signature: string | Formula; readonly inputs: readonly Input[] } & (
  | { readonly kind: 'formula'; readonly formula: Formula }
  | { readonly kind: 'view'; readonly view: View }
  /** Each element is its own number. */
  | { readonly kind: 'index' }
  /** With the first input as `[outer, size, inner]`: its elements at the second input's positions along the middle. */
  | { readonly kind: 'take'; readonly outer: number; readonly size: number; readonly inner: number }
  | ({ readonly kind: 'routine' } & Routine)
)

/** A kernel that is too costly to run inside another. Instead, the element-wise work that follows runs inside it. */
export interface Routine {
  /** The type of what the kernel computes, and the formula that makes an element of that. */
  readonly total: ElementType
  readonly formula: Formula
  /** Writes `root` to `out`. That is `self`, the value with this routine, or is made from it by formulas alone. */
  run(out: Block, self: Value, root: Value): void
}

/** The values that the running operation has made. */
let temporaries: Value[] | undefined

/**
 * Counted by its holders: its array, and the operations that read it. A holder that is dropped without `release`
 * never counts down, and then garbage collection frees the memory.
 */
export class Value {
  readonly length: number
  operation: Operation | undefined
  /** Where it is stored, in row-major order. */
  memory: CLBuffer | undefined
  /** The failure of the command that computed this value. A pending value also fails if any of its inputs does. */
  fault: Fault | undefined
  /** Whether the user may write its memory at any time or, while it waits, the memory of one of its inputs. */
  isExposed = false
  /** Whether a kernel has computed it without storing it. */
  wasComputed = false
  /** Times its chain was computed, not stored, and then extended. A high count means a loop that recomputes its history. */
  recomputeCount = 0
  /** How many kernels were built to cut its chain short. */
  buildCount = 0
  /** At least the size of the kernel that would compute it. */
  weight = 0
  /** Whether it is far larger than what it is computed from, so that storing it would be the greater waste. */
  isBroadcast = false
  /** Whether it or one of its inputs was waiting for a routine when it was made. */
  followsRoutine = false
  private holders = 1
  private isBorrowed = false
  /** The typed buffer handed out by `DeviceArray.buffer`. That buffer is released with this value. */
  private lent: CLBuffer | undefined

  /** A new value is released when the running operation ends, unless something holds it by then. */
  constructor(
    readonly engine: Engine,
    readonly type: ElementType,
    readonly shape: Shape,
  ) {
    this.length = lengthOf(shape)
    temporaries?.push(this)
  }

  static pending(engine: Engine, type: ElementType, shape: Shape, operation: Operation): Value {
    const value = new Value(engine, type, shape)
    value.operation = operation
    value.followsRoutine = operation.kind === 'routine'
    for (const input of operation.inputs) {
      if (!(input instanceof Value)) continue
      input.holders++
      value.isExposed ||= input.isExposed
      value.followsRoutine ||= input.followsRoutine
    }
    return value
  }

  /** A new stored value in the block that `make` gives. It has the faults of all that `make` uses. */
  static stored(engine: Engine, type: ElementType, shape: Shape, make: (bytes: number) => Block): Value {
    const value = new Value(engine, type, shape)
    value.settle(() => make(value.bytes))
    return value
  }

  /** A value over the user's own buffer, which it never frees. */
  static borrowing(engine: Engine, type: ElementType, shape: Shape, buffer: CLBuffer): Value {
    const value = Object.assign(new Value(engine, type, shape), { memory: buffer })
    value.lent = buffer
    value.isBorrowed = true
    value.expose()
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
    return this.isExposed && this.lent !== undefined && storeOf(this.lent).isReleased === true
  }

  /** Takes the block that `make` fills, in place of its operation. */
  settle(make: () => Block): void {
    const { result, fault } = recording(make)
    this.memory = result
    this.fault = Fault.join(this.fault, fault)
    this.isExposed = false
    this.isBroadcast = false
    this.followsRoutine = false
    this.releaseInputs()
  }

  expose(): void {
    this.isExposed = true
    this.engine.exposed.add(this.memory as CLBuffer)
  }

  /** The stored memory with the value's type and length. That buffer ends with the value, while the block goes to the pool. */
  lend(): CLBuffer {
    const Stored = hostArrayOf(this.type)
    const typed = (): CLBuffer => scope.escape((this.memory as Block).as(Stored))
    this.lent ??= scope.escape(typed().subBuffer(0, Math.max(this.bytes / Stored.BYTES_PER_ELEMENT, 1)))
    return this.lent
  }

  retain(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders > 0) return
    if (this.memory && !this.isBorrowed) {
      this.lent?.release()
      if (this.lent) this.engine.takeBack(this.memory as Block)
      else this.engine.pool.give(this.memory as Block)
    }
    this.memory = undefined
    this.releaseInputs()
  }

  private releaseInputs(): void {
    for (const input of this.operation?.inputs ?? []) if (input instanceof Value) input.release()
    this.operation = undefined
  }
}

/** Calls `work`, and then releases the values that it has made. To keep one, `work` must `retain` it. */
export function withTemporaries<R>(work: () => R): R {
  const outer = temporaries
  const own: Value[] = []
  temporaries = own
  try {
    return work()
  } finally {
    temporaries = outer
    for (const value of own) value.release()
  }
}

/** Gives the value that `work` makes, and at once frees what it made on the way. */
export function keepingOnly(work: () => Value): Value {
  const result = withTemporaries(() => work().retain())
  temporaries?.push(result)
  return result
}

/** A stored value that the engine keeps for later calls. It lasts at least until the running operation ends. */
export function tableOf(engine: Engine, key: string, make: () => Value): Value {
  const table = engine.tables.get(key, make).retain()
  temporaries?.push(table)
  return table
}

/** The values that `roots` are computed from and the roots themselves, each once and after its own inputs. */
export function inOrder(roots: readonly Input[], found = new Set<Value>()): Set<Value> {
  for (const root of roots) {
    if (!(root instanceof Value) || found.has(root)) continue
    if (root.operation) inOrder(root.operation.inputs, found)
    found.add(root)
  }
  return found
}

/** A waiting routine that could compute `root` too: one that only formulas lead to, and that has not run before. */
export function routineBehind(root: Value): Value | undefined {
  if (!root.followsRoutine) return undefined
  const [direct, indirect] = [new Set([root]), new Set<Value>()]
  for (const { operation } of direct) {
    if (operation?.kind !== 'formula') inOrder(operation?.inputs ?? [], indirect)
    else for (const input of operation.inputs) if (input instanceof Value) direct.add(input)
  }
  return [...direct].find(
    (it) => it.operation?.kind === 'routine' && !indirect.has(it) && (it === root || !it.wasComputed),
  )
}

export function faultOf(...values: Value[]): Fault | undefined {
  return [...inOrder(values)].reduce<Fault | undefined>((all, value) => Fault.join(all, value.fault), undefined)
}
