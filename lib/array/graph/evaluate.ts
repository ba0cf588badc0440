// Runs element-wise operations, and decides how long a chain of them may wait.

import type { CLBuffer } from '../../../index'
import type { ElementType } from '../../compiler/element-types'
import { GROUP } from '../runtime/engine'
import type { Block } from '../runtime/pool'
import { type Fused, fuse, inOrder } from './fuse'
import { type Operation, Value } from './value'

/** No argument weighs less than 1, so a kernel's arguments fit the 1,024 bytes that OpenCL promises. */
const MAX_WEIGHT = 112
/** A waiting operation keeps the arrays that it reads alive, so a kernel has few of them. */
const ARRAY_WEIGHT = 8
const CALL_WEIGHT = 3
const MAX_LAPS = 2
const MAX_BUILDS = 8

const serial = (): string => `
  KERNEL elementwise(uint n, uint run, global T *restrict out INPUTS) {
    EACH_INDEX(i) out[i] = AT(i);
  }`

const grouped = (type: ElementType): string => `
  KERNEL elementwise(uint n, uint run, global T *restrict out INPUTS) {
    const uint q = get_global_id(0);
    if (q < n / 4) {
      T v[4];
      AT4(q, v);
      STORE4(${type.name}, out, q, v);
    } else {
      for (uint i = 4 * q; i < n; i++) out[i] = AT(i);
    }
  }`

const keyOf = (fused: Fused): string => `elementwise ${fused.key}`

function computeInto(out: Block, { engine, length, type }: Value, fused: Fused): void {
  if (length === 0) return
  const { elementwise } = engine.kernels<'elementwise'>(keyOf(fused), () => {
    return fused.source() + (engine.isSerial ? serial() : grouped(type))
  })
  const run = engine.isSerial ? engine.runLength(length) : 4 * GROUP
  engine.launch(elementwise, Math.ceil(length / run), [length, run, out, ...fused.args])
}

/** Gives the value memory of its own, if it has none yet. */
export function store(value: Value): CLBuffer {
  if (value.operation) {
    value.settle(value.engine.pool.produce(value.bytes, (block) => computeInto(block, value, fuse(value))))
  }
  return value.memory as CLBuffer
}

/** Lends `work` the elements in memory. A waiting value stays so: its array may be a temporary that nobody releases. */
export function withMemory<R>(value: Value, work: (memory: CLBuffer) => R): R {
  if (!value.operation) return work(value.memory as CLBuffer)
  value.wasComputed = true
  return value.engine.pool.borrow(value.bytes, (block) => {
    computeInto(block, value, fuse(value))
    return work(block)
  })
}

/** Stores a value by one kernel for each operation. There are few such kernels, however varied the chain is. */
function storeStepwise(root: Value): void {
  const steps = [...inOrder([root])].filter((value) => value.operation)
  // Copies have no holders but each other, so each one's memory is free again after its last reader.
  const copies = new Map<unknown, Value>()
  for (const step of steps) {
    const { code, inputs } = step.operation as Operation
    copies.set(step, Value.pending(step, step.type, { code, inputs: inputs.map((it) => copies.get(it) ?? it) }))
  }
  const last = copies.get(root) as Value
  const earlier = [...copies.values()].slice(0, -1)
  for (const copy of earlier) copy.release()
  try {
    for (const copy of earlier) store(copy)
    root.settle(root.engine.pool.produce(root.bytes, (block) => computeInto(block, last, fuse(last))))
  } finally {
    last.release()
  }
}

/** Stores the end of a long chain. A loop repeats a few shapes; a chain that does not is no longer built for. */
function cut(value: Value): void {
  if (!value.operation) return
  const isNew = !value.engine.isBuilt(keyOf(fuse(value)))
  if (isNew && value.builds >= MAX_BUILDS) {
    storeStepwise(value)
    return
  }
  if (isNew) value.builds++
  store(value)
}

function ownWeight({ code, inputs }: Operation): number {
  const calls = code.match(/\w\(/g)?.length ?? 0
  return 1 + CALL_WEIGHT * calls + inputs.filter((it) => !(it instanceof Value)).length
}

function weigh(operation: Operation, arrays: readonly Value[]): number {
  const own = ownWeight(operation)
  const bound = arrays.reduce((sum, it) => sum + (it.operation ? it.weight : ARRAY_WEIGHT), own)
  if (bound <= MAX_WEIGHT) return bound
  // The bound counts an input again for each way that leads to it.
  return [...inOrder(arrays)].reduce((sum, it) => sum + (it.operation ? ownWeight(it.operation) : ARRAY_WEIGHT), own)
}

/** A value that waits to be fused into whatever reads it. `like` gives its length. */
export function defer(like: Pick<Value, 'engine' | 'length'>, type: ElementType, operation: Operation): Value {
  const arrays = operation.inputs.filter((it) => it instanceof Value)
  const lapsOf = (it: Value): number => (it.operation ? it.laps + Number(it.wasComputed) : 0)
  // A loop that reads its chain at each step would otherwise need a longer kernel each time.
  for (const array of arrays) if (lapsOf(array) > MAX_LAPS) cut(array)
  let weight = weigh(operation, arrays)
  if (weight > MAX_WEIGHT) {
    arrays.forEach(cut)
    weight = weigh(operation, arrays)
  }
  const value = Value.pending(like, type, operation)
  value.weight = weight
  value.laps = Math.max(0, ...arrays.map(lapsOf))
  value.builds = Math.max(0, ...arrays.map((it) => it.builds))
  return value
}
