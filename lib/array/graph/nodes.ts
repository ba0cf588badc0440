// Makes the nodes of the primitive operations. Nothing here runs a kernel.

import { type ElementType, type Scalar, UINT } from '../../compiler/element-types'
import type { Expr } from '../../compiler/ir'
import { checkDouble, checkFunctions, type Profile } from '../profile'
import { broadcastShapes, isSameShape, lengthOf, mapped, type Shape } from '../shape'
import { compose, isContiguous, spreadAxes, stretched, type View, wholeView } from '../view'
import { formulaOf, type Operands } from './formula'
import { kindOfNode, kindOfView } from './kinds'
import type { Operation, Parameters, Reducer } from './operations'
import { type Backend, failureOf, type Input, NO_INPUTS, Value } from './value'

/** One work-group reduces a row of up to this length, however few rows there are. */
const LONGEST_LONE_ROW = 2 ** 16
/** Beyond this length, the running sum of one work-item would lose too many digits. */
const LONGEST_ROW = 2 ** 17

/** An array with no elements, or with unspecified ones, which fails if any of `sources` does. */
export function empty(backend: Backend, type: ElementType, shape: Shape, sources: readonly Input[] = []): Value {
  const value = new Value(backend, 'empty', undefined, NO_INPUTS, type, shape, kindOfNode('empty', type, ''))
  value.failure = failureOf(sources)
  return value
}

/** A node of any operation. No kernel ever sees an empty result. */
export function node<Op extends Operation>(
  backend: Backend,
  op: Op,
  params: Parameters[Op],
  inputs: readonly Input[],
  type: ElementType,
  shape: Shape,
  description: string = JSON.stringify(params),
): Value {
  if (lengthOf(shape) === 0) return empty(backend, type, shape, inputs)
  return new Value(backend, op, params, inputs, type, shape, kindOfNode(op, type, description))
}

/** A value that is computed into memory of its own, in the same shape or another of the same length. */
export function copyOf(source: Value, shape = source.shape): Value {
  return node(source.backend, 'copy', undefined, [source], source.type, shape)
}

export function viewOf(source: Value, view: View): Value {
  const inner = source.failure ? undefined : source.paramsOf('view')
  const joined = inner && compose(view, inner)
  const input = joined ? (source.inputs[0] as Value) : source
  const own = joined ?? view
  // Two views may undo each other, as the two transpositions of `x.matmul(w.T)` do.
  if (joined && isSameShape(own.shape, input.shape) && isContiguous(own)) return input
  const value = new Value(source.backend, 'view', own, [input], source.type, own.shape, kindOfView(own.shape.length))
  if (value.length === 0) return empty(source.backend, source.type, own.shape, [source])
  if (value.length > input.length) {
    value.extent = 'expands'
    value.rowAxes = spreadAxes(own, input.length)
  } else if (value.length < input.length) value.extent = 'shrinks'
  else if (isContiguous(own)) value.extent = 'reshapes'
  return value
}

export function reshape(value: Value, shape: Shape): Value {
  return isSameShape(value.shape, shape) ? value : viewOf(value, wholeView(shape))
}

export const flatten = (value: Value): Value => reshape(value, [value.length])

export function broadcast(method: string, value: Value, shape: Shape): Value {
  return isSameShape(value.shape, shape) ? value : viewOf(value, stretched(method, value.shape, shape))
}

/** Each element's own flat index. */
export function indices(backend: Backend, shape: Shape): Value {
  return node(backend, 'index', undefined, NO_INPUTS, UINT, shape, '')
}

/** The elements at `positions` along the axes from `first` up to `end`, which count as one. */
export function take(source: Value, positions: Value, first = 0, end = source.shape.length): Value {
  const shape = [...source.shape.slice(0, first), ...positions.shape, ...source.shape.slice(end)]
  return node(source.backend, 'take', { first, end }, [source, positions], source.type, shape, `${first} ${end}`)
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
  let first: Value | undefined
  let areAlike = true
  for (const input of inputs) {
    if (!(input instanceof Value)) continue
    first ??= input
    areAlike &&= isSameShape(input.shape, first.shape)
  }
  const { backend } = first as Value
  const formula = formulaOf(name, inputs, write)
  checkDouble(backend.profile, method, formula.usesComplex128)
  if (backend.profile.isHost) checkFunctions(backend.profile, method, formula.functions)
  const shape = areAlike ? (first as Value).shape : commonShape(method, inputs)
  const operands = areAlike ? inputs : mapped(inputs, (it) => (it instanceof Value ? broadcast(method, it, shape) : it))
  const value = new Value(backend, 'formula', formula, operands, formula.expr.type, shape, formula.kind)
  if (value.length === 0) return empty(backend, value.type, shape, inputs)
  // Where the turns of loops are limited, a formula with a loop needs a work-item for each element.
  return formula.hasLoop && backend.profile.limitsLoops ? copyOf(value) : value
}

function commonShape(method: string, inputs: readonly Input[]): Shape {
  const shapes: Shape[] = []
  for (const input of inputs) if (input instanceof Value) shapes.push(input.shape)
  return broadcastShapes(method, shapes)
}

/** An array of one element all over, which fails if any of `sources` does. */
export function constant(backend: Backend, shape: Shape, element: Scalar, sources?: readonly Input[]): Value {
  const value = compute('full', [indices(backend, shape), element], ([, scalar]) => scalar)
  if (sources) value.failure = failureOf(sources)
  return value
}

/** A value with the elements of `source`, which also fails if any of `others` does. */
export function failingWith(source: Value, others: readonly Input[]): Value {
  const { backend, type, shape } = source
  if (source.length === 0) return empty(backend, type, shape, [source, ...others])
  const value = new Value(backend, 'view', wholeView(shape), [source], type, shape, kindOfView(shape.length))
  return Object.assign(value, { extent: 'reshapes', failure: failureOf(others) })
}

/** The target with `values`, which have its type and the shape of `part`, in place of that part. */
export function update(target: Value, part: View, values: Value, isAppend = false): Value {
  const { backend, type, shape } = target
  if (values.length === 0) return failingWith(target, [values])
  return node(backend, 'update', { part, isAppend }, [target, values], type, shape, isAppend ? 'append' : '')
}

/** The host has no groups, so each of its reductions is a step of its own. */
function fitsOneGroup({ computeUnits, longestLoop, isHost }: Profile, rows: number, length: number): boolean {
  return !isHost && length <= Math.min(rows >= computeUnits ? LONGEST_ROW : LONGEST_LONE_ROW, longestLoop)
}

/** Reduces the axes from `first` up to `end`, which are not empty, to an array of `shape`. */
export function reduction(source: Value, reducer: Reducer, first: number, end: number, shape: Shape): Value {
  const { backend } = source
  const type = reducer === 'argMin' || reducer === 'argMax' ? UINT : source.type
  const value = node(backend, 'reduce', { reducer, first, end }, [source], type, shape, `${reducer} ${first} ${end}`)
  let longAxes = 0
  for (let axis = first; axis < source.shape.length; axis++) {
    if (source.shape[axis] === 1) continue
    if (axis >= end) return value
    longAxes++
  }
  if (fitsOneGroup(backend.profile, value.length, source.length / value.length)) value.rowAxes = longAxes
  return value
}
