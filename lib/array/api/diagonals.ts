// The diagonals and triangles of matrices.

import { INT, scalarOf } from '../../compiler/element-types'
import { cast, infix } from '../../compiler/ir'
import { checkOptions } from '../../core/extension'
import { compute, constant, indices, update, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { checkLimits, distinctAxes, integer, type Shape, show, stridesOf } from '../shape'
import type { DiagonalOptions, OffsetOption } from '../types'
import type { View } from '../view'
import { checkMatrices } from './axes'
import { where } from './operands'
import { sum } from './reductions'

const offsetOf = (method: string, { offset = 0 }: OffsetOption): number => integer(`${method}: offset`, offset)

/** The diagonal that lies `offset` above the main one, as the last axis. */
function diagonalView(shape: Shape, [rowAxis, columnAxis]: readonly [number, number], offset: number): View {
  const strides = stridesOf(shape)
  const isOther = (_: number, axis: number): boolean => axis !== rowAxis && axis !== columnAxis
  const row = Math.max(-offset, 0)
  const column = Math.max(offset, 0)
  const length = Math.max(Math.min((shape[rowAxis] as number) - row, (shape[columnAxis] as number) - column), 0)
  const rowStride = strides[rowAxis] as number
  const columnStride = strides[columnAxis] as number
  return {
    shape: [...shape.filter(isOther), length],
    strides: [...strides.filter(isOther), rowStride + columnStride],
    offset: length > 0 ? row * rowStride + column * columnStride : 0,
  }
}

export function diagonal(method: string, self: Value, given?: DiagonalOptions): Value {
  const options = checkOptions(method, given, ['offset', 'axis'])
  checkMatrices(method, self)
  const axes = distinctAxes(method, options.axis ?? [-2, -1], self.shape.length)
  if (axes.length !== 2) throw new RangeError(`${method}: axis needs two axes, got ${show(axes)}`)
  return viewOf(self, diagonalView(self.shape, axes as [number, number], offsetOf(method, options)))
}

/** Like a reduction, this is awaited unless it is given axes. */
export function trace(method: string, self: Value, options?: DiagonalOptions): Value | Promise<unknown> {
  const elements = diagonal(method, self, options)
  if (options?.axis !== undefined) return sum(method, elements, { axis: -1 })
  if (self.shape.length === 2) return sum(method, elements)
  throw new RangeError(
    `trace of the shape ${show(self.shape)} needs the axes of its matrices, such as { axis: [-2, -1] }`,
  )
}

export function diag(method: string, vector: Value, given?: OffsetOption): Value {
  const offset = offsetOf(method, checkOptions(method, given, ['offset']))
  if (vector.shape.length !== 1)
    throw new RangeError(
      `diag needs one axis, got the shape ${show(vector.shape)}; diagonal() reads a matrix's diagonal`,
    )
  const side = vector.length + Math.abs(offset)
  const shape = checkLimits(method, [side, side])
  const zeros = constant(vector.backend, shape, scalarOf(method, vector.type, 0))
  return update(zeros, diagonalView(shape, [0, 1], offset), vector)
}

/** `tril` or `triu`, whichever `method` names. */
export function triangle(method: string, self: Value, given?: OffsetOption): Value {
  const offset = offsetOf(method, checkOptions(method, given, ['offset']))
  checkMatrices(method, self)
  const { backend, type } = self
  const [rows, columns] = self.shape.slice(-2) as [number, number]
  // The distance of an element from the main diagonal always fits 32 bits, so a larger offset need not.
  const limit = { type: INT, value: Math.max(Math.min(offset, columns, 2 ** 31 - 1), -rows) }
  const isKept = compute(
    method,
    [indices(backend, [rows, 1]), indices(backend, [columns]), limit],
    ([row, column, edge]) =>
      infix(infix(cast(column, INT), '-', cast(row, INT)), method === 'tril' ? '<=' : '>=', edge, INT),
  )
  return where(isKept, self, constant(backend, [], scalarOf(method, type, 0)))
}
