// The methods that move, split, repeat and slide along axes. Nearly all of them make views.

import { UINT } from '../../compiler/element-types'
import { checkOptions, mismatch, whole } from '../../core/extension'
import { broadcast, reshape, take, viewOf } from '../graph/nodes'
import type { Value } from '../graph/value'
import { swappedView } from '../layout'
import {
  around,
  axesOf,
  axisOf,
  checkLimits,
  distinctAxes,
  integer,
  isList,
  listOf,
  type Shape,
  show,
  stridesOf,
} from '../shape'
import type { AxisOption, WindowOptions } from '../types'
import { narrowed, picked, transposed } from '../view'
import { roll } from './arrange'
import { type ArrayHandle, arraysOf } from './handle'
import { upload } from './transfer'

/** A list of more arrays than this is a mistake, and would take the process's memory. */
const MAX_PARTS = 2 ** 20

export function checkMatrices(method: string, { shape }: Value): void {
  if (shape.length < 2) throw new RangeError(`${method} needs at least two axes, got the shape ${show(shape)}`)
}

export function matrixTranspose(method: string, self: Value): Value {
  checkMatrices(method, self)
  return viewOf(self, swappedView(self.shape))
}

export function swapAxes(method: string, self: Value, first: unknown, second: unknown): Value {
  const a = axisOf(method, first, self.shape.length)
  const b = axisOf(method, second, self.shape.length)
  return viewOf(self, transposed(self.shape, axesOf(self.shape).with(a, b).with(b, a)))
}

export function moveAxis(method: string, self: Value, source: unknown, destination: unknown): Value {
  const from = distinctAxes(method, source, self.shape.length)
  const to = distinctAxes(method, destination, self.shape.length)
  if (from.length !== to.length)
    throw new RangeError(`moveAxis needs a destination for each of ${from.length} axes, got ${to.length}`)
  const others = axesOf(self.shape).filter((axis) => !from.includes(axis))
  const order = axesOf(self.shape).map((place) => (from[to.indexOf(place)] ?? others.shift()) as number)
  return viewOf(self, transposed(self.shape, order))
}

function checkPartCount(method: string, count: number): void {
  if (count > MAX_PARTS) throw new RangeError(`${method} makes at most ${MAX_PARTS} arrays, got ${count}`)
}

/** The positions at which `split` cuts an axis of `size`. */
function cutsOf(size: number, given: unknown): number[] {
  if (isList(given)) {
    checkPartCount('split', given.length + 1)
    return Array.from(given, (position) => integer('split: a position', position))
  }
  const count = whole('split: the number of parts', given, 1)
  checkPartCount('split', count)
  if (size % count !== 0)
    throw new RangeError(`split: ${size} elements do not make ${count} equal parts; pass a list of positions`)
  return Array.from({ length: count - 1 }, (_, part) => ((part + 1) * size) / count)
}

/** The part that `selector` picks along one axis. */
const partAlong = (method: string, value: Value, axis: number, selector: unknown): Value =>
  viewOf(value, picked(method, value.shape, [...Array(axis).fill([]), selector]))

function firstAxisOr(method: string, self: Value, options?: AxisOption): number {
  return axisOf(method, checkOptions(method, options, ['axis']).axis ?? 0, self.shape.length)
}

export function split(method: string, self: Value, parts: unknown, options?: AxisOption): ArrayHandle[] {
  const axis = firstAxisOr(method, self, options)
  const cuts = cutsOf(self.shape[axis] as number, parts)
  return arraysOf(
    method,
    [0, ...cuts].map((start, part) => partAlong(method, self, axis, [start, cuts[part]])),
  )
}

export function unstack(method: string, self: Value, options?: AxisOption): ArrayHandle[] {
  const axis = firstAxisOr(method, self, options)
  const length = self.shape[axis] as number
  checkPartCount(method, length)
  return arraysOf(
    method,
    Array.from({ length }, (_, position) => partAlong(method, self, axis, position)),
  )
}

/** Repeats each run of `run` neighbouring elements, so that the result has `shape`. */
function withRunsRepeated(method: string, value: Value, run: number, count: number, shape: Shape): Value {
  checkLimits(method, shape)
  if (value.length === 0 || count === 1) return reshape(value, shape)
  const runs = value.length / run
  return reshape(broadcast(method, reshape(value, [runs, 1, run]), [runs, count, run]), shape)
}

export function tile(method: string, self: Value, counts: unknown): Value {
  const given = listOf(method, counts).map((count) => whole('tile: a count', count))
  const ones = (length: number): number[] => Array(Math.max(length, 0)).fill(1)
  let value = reshape(self, [...ones(given.length - self.shape.length), ...self.shape])
  for (const [axis, count] of [...ones(self.shape.length - given.length), ...given].entries()) {
    const [, size, inner] = around(value.shape, axis)
    value = withRunsRepeated(method, value, size * inner, count, value.shape.with(axis, size * count))
  }
  return value
}

/** For each position of the result of `repeat`, the position that it repeats. */
function repeatedPositions(counts: ArrayLike<unknown>, size: number): Uint32Array {
  if (counts.length !== size)
    throw new RangeError(`repeat needs a count for each of ${size} elements, got ${counts.length}`)
  const checked = Array.from(counts, (count) => whole('repeat: a count', count))
  const [total] = checkLimits('repeat', [checked.reduce((sum, count) => sum + count, 0)])
  const positions = new Uint32Array(total as number)
  for (let position = 0, start = 0; position < size; start += checked[position++] as number) {
    positions.fill(position, start, start + (checked[position] as number))
  }
  return positions
}

export function repeat(method: string, self: Value, counts: unknown, options?: AxisOption): Value {
  const { axis: given } = checkOptions(method, options, ['axis'])
  const value = given === undefined ? reshape(self, [self.length]) : self
  const axis = axisOf(method, given ?? 0, value.shape.length)
  const [, size, inner] = around(value.shape, axis)
  if (isList(counts)) {
    const positions = repeatedPositions(counts, size)
    checkLimits(method, value.shape.with(axis, positions.length))
    return take(value, upload(self.backend, UINT, positions), axis, axis + 1)
  }
  if (typeof counts !== 'number') throw mismatch(method, 'a number, or a list of numbers on the host', counts)
  const count = whole('repeat: the count', counts)
  return withRunsRepeated(method, value, inner, count, value.shape.with(axis, size * count))
}

export function windows(method: string, self: Value, size: unknown, given?: WindowOptions): Value {
  const { axis, step = 1 } = checkOptions(method, given, ['axis', 'step'])
  const axes = axis === undefined ? axesOf(self.shape) : distinctAxes(method, axis, self.shape.length)
  const forEachAxis = (name: string, numbers: unknown): number[] => {
    const list = isList(numbers) ? listOf(method, numbers) : axes.map(() => numbers)
    if (list.length === axes.length) return list.map((number) => whole(`windows: a ${name}`, number, 1))
    throw new RangeError(`windows needs a ${name} for each of ${axes.length} axes, got ${list.length}`)
  }
  const sizes = forEachAxis('size', size)
  const steps = forEachAxis('step', step)
  const shape = [...self.shape, ...sizes]
  const strides = stridesOf(self.shape)
  for (const [index, own] of axes.entries()) {
    const spare = (shape[own] as number) - (sizes[index] as number)
    if (spare < 0)
      throw new RangeError(
        `windows: a size of ${sizes[index]} does not fit axis ${own} of the shape ${show(self.shape)}`,
      )
    strides.push(strides[own] as number)
    shape[own] = Math.floor(spare / (steps[index] as number)) + 1
    if (shape[own] > 1) strides[own] = (strides[own] as number) * (steps[index] as number)
  }
  return viewOf(self, { shape: checkLimits(method, shape), strides, offset: 0 })
}

/** `fftShift` or `ifftShift`, whichever `method` names. */
export function centreFrequencies(method: string, self: Value, options?: { axis?: unknown }): Value {
  const { axis } = checkOptions(method, options, ['axis'])
  const axes = axis === undefined ? axesOf(self.shape) : distinctAxes(method, axis, self.shape.length)
  const direction = method === 'fftShift' ? 1 : -1
  return axes.reduce((value, own) => roll(value, own, direction * Math.floor((self.shape[own] as number) / 2)), self)
}

/** The positions from `start` on along one axis, `count` of them. */
export const rangeAlong = (value: Value, axis: number, start: number, count: number): Value =>
  viewOf(value, narrowed(value.shape, axis, start, count))
