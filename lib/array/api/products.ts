// Products other than `matmul`, and the covariances that are computed with one.

import { realOf } from '../../compiler/element-types'
import { checkOptions, mismatch, whole } from '../../core/extension'
import { flatten, reshape } from '../graph/nodes'
import { Value } from '../graph/value'
import { axesOf, axisOf, broadcastShapes, checkLimits, distinctAxes, isList, show } from '../shape'
import type { AxisOption, SpreadOption } from '../types'
import { asFloats, minus, over, times } from './arithmetic'
import { roll } from './arrange'
import { matrixTranspose } from './axes'
import { conjugateOf } from './complex'
import { contract } from './contraction'
import { clamp } from './elementwise'
import { matmul } from './matmul'
import { norm } from './norms'
import { castTo, commonTypeOf } from './operands'
import { ddofOf, mean } from './reductions'

export function arrayArgument(method: string, given: unknown): Value {
  if (given instanceof Value) return given
  throw mismatch(method, 'a DeviceArray', given)
}

export function outer(method: string, self: Value, given: unknown): Value {
  const other = arrayArgument(method, given)
  checkLimits(method, [self.length, other.length])
  commonTypeOf(method, [self, other])
  return times(reshape(self, [self.length, 1]), flatten(other))
}

/** The axes of each array that `tensordot` sums along, in pairs. */
function pairedAxes(a: Value, b: Value, given: unknown): [number[], number[]] {
  if (isList(given)) {
    if (given.length !== 2)
      throw new RangeError(`tensordot: axes needs a list for each of two arrays, got ${given.length}`)
    return [distinctAxes('tensordot', given[0], a.shape.length), distinctAxes('tensordot', given[1], b.shape.length)]
  }
  const count = whole('tensordot: axes', given)
  if (count > Math.min(a.shape.length, b.shape.length))
    throw new RangeError(`tensordot: the shapes ${show(a.shape)} and ${show(b.shape)} do not both have ${count} axes`)
  return [axesOf(a.shape).slice(a.shape.length - count), axesOf(b.shape).slice(0, count)]
}

export function tensordot(method: string, self: Value, given: unknown, options?: { axes?: unknown }): Value {
  const other = arrayArgument(method, given)
  const [own, others] = pairedAxes(self, other, checkOptions(method, options, ['axes']).axes ?? 2)
  if (
    own.length !== others.length ||
    own.some((axis, pair) => self.shape[axis] !== other.shape[others[pair] as number])
  ) {
    const first = `the axes ${show(own)} of the shape ${show(self.shape)}`
    throw new RangeError(`tensordot: ${first} do not match the axes ${show(others)} of ${show(other.shape)}`)
  }
  const left = axesOf(self.shape).map((axis) => `left ${axis}`)
  const right = axesOf(other.shape).map((axis) => left[own[others.indexOf(axis)] as number] ?? `right ${axis}`)
  const shape = [...self.shape, ...other.shape]
  const sizes = new Map([...left, ...right].map((label, axis) => [label, shape[axis] as number]))
  const output = [...sizes.keys()].filter((label) => left.includes(label) !== right.includes(label))
  return contract(
    method,
    [
      { value: self, labels: left },
      { value: other, labels: right },
    ],
    output,
    sizes,
  )
}

export function cross(method: string, self: Value, given: unknown, options?: AxisOption): Value {
  const other = arrayArgument(method, given)
  const { length: axisCount } = broadcastShapes(method, [self.shape, other.shape])
  const fromEnd = axisOf(method, checkOptions(method, options, ['axis']).axis ?? -1, axisCount) - axisCount
  if (self.shape.at(fromEnd) !== 3 || other.shape.at(fromEnd) !== 3)
    throw new RangeError(
      `cross needs 3 elements along axis ${fromEnd}, got the shapes ${show(self.shape)} and ${show(other.shape)}`,
    )
  const ahead = (value: Value, steps: number): Value => roll(value, value.shape.length + fromEnd, -steps)
  return minus(times(ahead(self, 1), ahead(other, 2)), times(ahead(self, 2), ahead(other, 1)))
}

const EACH_COLUMN = { axis: 0, keepDims: true }

/** A column for each variable, less its mean. A vector is one variable. */
function deviations(method: string, self: Value): Value {
  const [rows, columns = 1, surplus] = self.shape
  if (rows === undefined || surplus !== undefined)
    throw new RangeError(
      `${method} needs a row for each observation and a column for each variable, got the shape ${show(self.shape)}`,
    )
  checkLimits(method, [columns, columns])
  const centred = (values: Value): Value => minus(values, mean('mean', values, EACH_COLUMN) as Value)
  // The second turn removes the rounding error of the mean, which matters for values that lie close together.
  return centred(centred(reshape(asFloats(self), [rows, columns])))
}

/** The sums of the products of each two columns. For a vector, as in NumPy, the result has no axes. */
function columnProducts(columns: Value, { shape }: Value): Value {
  const products = matmul(matrixTranspose('cov', columns), conjugateOf(columns), false)
  return shape.length === 1 ? reshape(products, []) : products
}

export function cov(method: string, self: Value, options?: SpreadOption): Value {
  const ddof = ddofOf(method, checkOptions(method, options, ['ddof']).ddof ?? 1)
  const products = columnProducts(deviations(method, self), self)
  return castTo(method, over(products, Math.max((self.shape[0] as number) - ddof, 0)), realOf(self.type))
}

/** Scaling the columns first keeps their products from overflowing. */
export function corrcoef(method: string, self: Value): Value {
  const columns = deviations(method, self)
  const products = columnProducts(over(columns, norm('norm', columns, EACH_COLUMN) as Value), self)
  return castTo(method, self.type.part ? products : clamp('clamp', products, -1, 1), realOf(self.type))
}
