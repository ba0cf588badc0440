// Makes waiting values, and decides how long a chain of them may wait.

import { type ElementType, UINT } from '../../compiler/element-types'
import type { Expr } from '../../compiler/ir'
import type { Engine } from '../runtime/engine'
import { broadcastShapes, isSameShape, lengthOf, type Shape } from '../shape'
import { compose, stretched, type View, wholeView } from '../view'
import { formulaOf, type Operands } from './formula'
import { computeInto, copySingly, hasKernel, store } from './store'
import { type Input, inOrder, keepingOnly, type Operation, Value, withTemporaries } from './value'

/** No argument weighs less than 1, so a kernel's arguments fit the 1,024 bytes that OpenCL promises. */
const MAX_WEIGHT = 112
/** A waiting operation keeps the arrays that it reads alive, so a kernel has few of them. */
const ARRAY_WEIGHT = 8
const CALL_WEIGHT = 3
const MAX_RECOMPUTES = 2
const MAX_BUILDS = 8

const isValue = (input: Input): input is Value => input instanceof Value
const weightOf = (value: Value): number => (value.operation ? value.weight : ARRAY_WEIGHT)

/** Stores a value by one kernel for each operation. There are few such kernels, however varied the chain is. */
function storeStepwise(root: Value): void {
  // Copies have no holders but each other, so each one's memory is free again after its last reader.
  const copies = new Map<Input, Value>()
  withTemporaries(() => {
    const last = keepingOnly(() => {
      for (const step of inOrder([root])) {
        const { engine, type, shape, operation, fault } = step
        if (!operation) continue
        const inputs = operation.inputs.map((input) => copies.get(input) ?? input)
        copies.set(step, Object.assign(Value.pending(engine, type, shape, { ...operation, inputs }), { fault }))
      }
      return copies.get(root) as Value
    })
    for (const copy of copies.values()) if (copy !== last && copy.operation?.kind === 'formula') store(copy)
    root.settle(() => root.engine.pool.produce(root.bytes, (block) => computeInto(block, last)))
  })
}

/** Stores the end of a long chain. A loop repeats a few shapes; a chain that does not is no longer built for. */
function cut(value: Value): void {
  if (!value.operation) return
  const source = value.operation.inputs[0] as Value
  if (value.operation.kind === 'view' && value.length > source.length) {
    // A broadcast may be far larger than its source, so that is stored instead.
    cut(source)
    Object.assign(value, { weight: ownWeight(value.operation) + weightOf(source), recomputeCount: 0 })
    return
  }
  const isNew = !hasKernel(value)
  if (isNew && value.buildCount >= MAX_BUILDS) {
    storeStepwise(value)
    return
  }
  if (isNew) value.buildCount++
  store(value)
}

function ownWeight(operation: Operation): number {
  if (operation.kind === 'view') return 1 + operation.view.shape.length
  if (operation.kind === 'routine') return ARRAY_WEIGHT
  if (operation.kind !== 'formula') return 2
  let weight = 1 + CALL_WEIGHT * operation.formula.callCount
  for (const input of operation.inputs) if (!isValue(input)) weight++
  return weight
}

function weigh(operation: Operation): number {
  let bound = ownWeight(operation)
  for (const input of operation.inputs) if (isValue(input)) bound += weightOf(input)
  if (bound <= MAX_WEIGHT || operation.kind !== 'formula') return bound
  // The bound counts an input again for each way that leads to it. Only behind a view is it really read again.
  const found = new Set(operation.inputs.filter(isValue))
  let weight = ownWeight(operation)
  for (const value of found) {
    const inner = value.operation
    weight += inner?.kind === 'formula' ? ownWeight(inner) : weightOf(value)
    if (inner?.kind === 'formula') for (const input of inner.inputs.filter(isValue)) found.add(input)
  }
  return weight
}

const recomputesOf = (value: Value): number => (value.operation ? value.recomputeCount + Number(value.wasComputed) : 0)

/** A value that waits to be fused into whatever reads it. */
export function defer(engine: Engine, type: ElementType, shape: Shape, operation: Operation): Value {
  const { inputs } = operation
  // A loop that reads its chain at each step would otherwise need a longer kernel each time.
  for (const input of inputs)
    if (isValue(input) && recomputesOf(input) > MAX_RECOMPUTES && !input.isBroadcast) cut(input)
  let weight = weigh(operation)
  if (weight > MAX_WEIGHT) {
    inputs.filter(isValue).forEach(cut)
    weight = weigh(operation)
  }
  const value = Value.pending(engine, type, shape, operation)
  value.weight = weight
  value.isBroadcast = inputs.some(isValue)
  for (const input of inputs) {
    if (!isValue(input)) continue
    value.recomputeCount = Math.max(value.recomputeCount, recomputesOf(input))
    value.buildCount = Math.max(value.buildCount, input.buildCount)
    value.isBroadcast &&= input.isBroadcast || input.length < value.length / 4
  }
  return value
}

export function viewOf(source: Value, view: View): Value {
  const inner = source.operation?.kind === 'view' && !source.fault ? source.operation : undefined
  const joined = inner && compose(view, inner.view)
  const [input, own] = joined ? [inner.inputs[0] as Value, joined] : [source, view]
  const signature = `view ${own.shape} ${own.strides} ${own.offset}`
  return defer(source.engine, source.type, own.shape, { kind: 'view', view: own, signature, inputs: [input] })
}

export function reshape(value: Value, shape: Shape): Value {
  return isSameShape(value.shape, shape) ? value : viewOf(value, wholeView(shape))
}

export const flatten = (value: Value): Value => reshape(value, [value.length])

export function broadcast(method: string, value: Value, shape: Shape): Value {
  return isSameShape(value.shape, shape) ? value : viewOf(value, stretched(method, value.shape, shape))
}

/** The inputs with one shape. Usually they have it already, and then no array is made. */
function broadcastAll(method: string, inputs: readonly Input[]): readonly Input[] {
  const first = inputs.find(isValue) as Value
  if (inputs.every((input) => !isValue(input) || isSameShape(input.shape, first.shape))) return inputs
  const shapes = inputs.filter(isValue).map((array) => array.shape)
  const shape = broadcastShapes(method, shapes)
  return inputs.map((input) => (isValue(input) ? broadcast(method, input, shape) : input))
}

/** Each element's own number. */
export function indices(engine: Engine, shape: Shape): Value {
  return defer(engine, UINT, shape, { kind: 'index', signature: 'index', inputs: [] })
}

/**
 * The elements at `positions` along the axes from `first` up to `end`, which count as one. Each position is a `uint`
 * that is in range.
 */
export function take(source: Value, positions: Value, first = 0, end = source.shape.length): Value {
  const [before, after] = [source.shape.slice(0, first), source.shape.slice(end)]
  const [outer, size, inner] = [before, source.shape.slice(first, end), after].map(lengthOf) as [number, number, number]
  const signature = `take ${outer} ${size} ${inner} ${positions.length}`
  const operation = { kind: 'take', outer, size, inner, signature, inputs: [source, positions] } as const
  return defer(source.engine, source.type, [...before, ...positions.shape, ...after], operation)
}

/**
 * An element-wise operation, of which at least one input is a value. The values are broadcast. `name` and the inputs'
 * types must decide what `write` gives.
 */
export function compute(
  method: string,
  inputs: readonly Input[],
  write: (operands: Operands) => Expr,
  name = method,
): Value {
  const { engine } = inputs.find(isValue) as Value
  const formula = formulaOf(name, inputs, write)
  engine.checkDouble(method, formula.usesComplex128)
  const aligned = broadcastAll(method, inputs)
  const { shape } = aligned.find(isValue) as Value
  const value = defer(engine, formula.expr.type, shape, {
    kind: 'formula',
    formula,
    signature: formula,
    inputs: aligned,
  })
  return formula.hasLoop && engine.limitsLoops ? copySingly(value) : value
}
