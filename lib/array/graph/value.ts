// A node of the graph. Its first fields are plain data that say what it is, and the others track who needs it.
//
// Code that runs for every node loops by index. Until V8 has optimized it, `for...of` takes several times as long.

import type { ElementType, Scalar } from '../../compiler/element-types'
import { lengthOf, type Shape } from '../shape'
import type { Backend as BackendOf, Memory } from './backend'
import { Failure } from './failure'
import { kindOf } from './kinds'
import { type Operation, type Parameters, RULES } from './operations'

export type Input = Value | Scalar
export type Backend = BackendOf<Value>

/** Stands for all values that look alike to a method. Api/replay.ts makes these. */
export interface Appearance {
  readonly id: number
  /** Whether the value is a view, or is computed from one. */
  readonly isStrided: boolean
}

export const NO_INPUTS: readonly Input[] = []

/**
 * The contents of an array. A value is lazy until it is stored, and then it lets go of its inputs.
 *
 * Values are counted by their holders: arrays, and the lazy values that are held and read them. A new value has no
 * holder and holds nothing, so code can make values and drop them freely. A holder that is dropped without `release`
 * never counts down, and then garbage collection frees the memory.
 */
export class Value {
  readonly length: number
  isLazy: boolean
  /** For a stored value that is held: where its elements are. */
  memory: Memory | undefined = undefined
  /** The failure of the commands that computed this value. A lazy value also fails if any of its inputs does. */
  failure: Failure | undefined = undefined
  /** The user's method that gave this value, for `explain`. */
  method: string | undefined = undefined
  holders = 0
  /** How many of the holders are lazy operations other than views. */
  readers = 0

  /** The operations on the longest path from a stored value. This and the next five are as of the value's making. */
  depth = 0
  /** Whether the value or a lazy one behind it needs a kernel of its own, and so is too costly to compute twice. */
  isCostly = false
  /** Whether the value is far larger than the arrays that it comes from, so that storing it would waste memory. */
  isVirtual = false
  /** Whether the user may at any time write this value's memory, or for a lazy value the memory of an input. */
  isExposed = false
  /** The pacer's number for the latest scope that returned this value, or a lazy value behind it. */
  generation = 0
  /** How many element-wise kernels have been built only to keep this value's chain short. */
  buildCount = 0

  /** Whether a kernel has computed this value without storing it. */
  wasComputed = false
  /** For a reduction that one work-group can do, or a view that repeats each element along a row: the row's long axes. */
  rowAxes = 0
  /** For a view: whether it has its source's elements in their order, or has fewer or more. A product's factor `rereads` them. */
  extent: 'reshapes' | 'shrinks' | 'expands' | 'rereads' | undefined = undefined
  appearance: Appearance | undefined = undefined
  /** The latest survey that found this value, the value's position there, and how many of its `readers` were found. */
  surveyId = 0
  position = 0
  readersFound = 0
  /** The survey's bits for what the scheduler must know about this value. */
  traits = 0

  /** Kinds.ts explains `kind`. */
  constructor(
    readonly backend: Backend,
    public op: Operation,
    public params: Parameters[Operation],
    public inputs: readonly Input[],
    readonly type: ElementType,
    readonly shape: Shape,
    public kind: number,
  ) {
    this.length = lengthOf(shape)
    this.isLazy = op !== 'stored'
    if (op === 'stored') return
    const isInline = op === 'formula' || RULES[op].role === 'inline'
    this.depth = 1
    this.isCostly = !isInline
    this.isVirtual = isInline
    for (let index = 0; index < inputs.length; index++) {
      const input = inputs[index]
      if (!(input instanceof Value)) continue
      if (input.depth >= this.depth) this.depth = input.depth + 1
      if (input.generation > this.generation) this.generation = input.generation
      if (input.buildCount > this.buildCount) this.buildCount = input.buildCount
      this.isCostly ||= input.isCostly
      this.isExposed ||= input.isExposed
      this.isVirtual &&= input.isVirtual || 4 * input.length < this.length
    }
  }

  static stored(backend: Backend, type: ElementType, shape: Shape, memory: Memory): Value {
    const value = new Value(backend, 'stored', undefined, NO_INPUTS, type, shape, kindOf(type))
    value.memory = memory
    return value
  }

  get bytes(): number {
    return this.length * this.type.bytes
  }

  /** The value behind any views. */
  get base(): Value {
    let value: Value = this
    while (value.op === 'view') value = value.inputs[0] as Value
    return value
  }

  /** The parameters, if the value's operation is `op`. */
  paramsOf<Op extends Operation>(op: Op): Parameters[Op] | undefined {
    return this.op === op ? (this.params as Parameters[Op]) : undefined
  }

  /** Brings `depth` up to date after some of the values behind this one have been stored. */
  measureDepth(): void {
    this.depth = this.op === 'stored' ? 0 : 1
    for (let index = 0; index < this.inputs.length; index++) {
      const input = this.inputs[index]
      if (input instanceof Value && input.depth >= this.depth) this.depth = input.depth + 1
    }
  }

  retain(): this {
    if (this.holders++ > 0) return this
    for (let index = 0; index < this.inputs.length; index++) {
      const input = this.inputs[index]
      if (!(input instanceof Value)) continue
      if (input.holders > 0) input.holders++
      else input.retain()
      if (this.op !== 'view') input.readers++
    }
    return this
  }

  /** Without holders, a stored value loses its memory for good. A lazy one can be held again while its inputs last. */
  release(): void {
    if (--this.holders > 0) return
    this.memory?.release()
    this.memory = undefined
    this.releaseInputs()
  }

  /** Makes a lazy value that is held a stored one. */
  settle(memory: Memory, failure: Failure | undefined): void {
    this.releaseInputs()
    this.op = 'stored'
    this.isLazy = false
    this.params = undefined
    this.inputs = NO_INPUTS
    this.kind = kindOf(this.type)
    this.memory = memory
    this.failure = failure
    this.depth = this.generation = this.rowAxes = 0
    this.isCostly = this.isVirtual = this.isExposed = false
    this.extent = this.appearance = undefined
  }

  private releaseInputs(): void {
    for (let index = 0; index < this.inputs.length; index++) {
      const input = this.inputs[index]
      if (!(input instanceof Value)) continue
      if (this.op !== 'view') input.readers--
      if (input.holders > 1) input.holders--
      else input.release()
    }
  }
}

/** Calls `work` while `values` are held. Whatever is stored meanwhile and has no other holder is freed afterwards. */
export function holding<R>(values: readonly Value[], work: () => R): R {
  for (const value of values) value.retain()
  try {
    return work()
  } finally {
    for (const value of values) value.release()
  }
}

/** The failures of `inputs` and of all values behind them. */
export function failureOf(inputs: readonly Input[]): Failure | undefined {
  const found = new Set(inputs)
  let failure: Failure | undefined
  for (const input of found) {
    if (!(input instanceof Value)) continue
    failure = Failure.join(failure, input.failure)
    for (const inner of input.inputs) found.add(inner)
  }
  return failure
}

/** Stores a value now. If it has no holder, its memory lasts until it has had one, as that of an upload does. */
export function storedNow(value: Value): Value {
  value.retain()
  try {
    value.backend.store([value])
  } catch (error) {
    value.release()
    throw error
  }
  value.holders--
  return value
}
