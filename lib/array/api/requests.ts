// What all reductions share: their options, the axes that those name, and the two forms of their result.

import { DOUBLE, type ElementType } from '../../compiler/element-types'
import { checkOptions, flag } from '../../core/extension'
import type { Value } from '../graph/value'
import { axesOf, axisOf, distinctAxes, mapped, type Shape, show } from '../shape'
import type { NormOption, PrecisionOption, ReduceOptions, SkipOption, SpreadOption } from '../types'
import type { Along } from './lines'
import { castTo } from './operands'
import { downloadOne } from './transfer'

export type Options = Partial<ReduceOptions & SpreadOption & PrecisionOption & SkipOption & NormOption>

/** A value for a reduction along an axis, and otherwise the promise of a scalar. */
export type Reduced = Value | Promise<unknown>

/** What is reduced, and along which axes. */
export interface Request extends Along {
  value: Value
  /** The number of elements that make one element of the result. */
  count: number
  /** Whether no axis was given, so that the result is a scalar on the host. */
  isAwaited: boolean
}

export const AXIS_OPTIONS = ['axis', 'keepDims']
export const SKIPPING_OPTIONS = [...AXIS_OPTIONS, 'skipNaN']

export function optionsOf(method: string, given: Options | undefined, names = AXIS_OPTIONS): Options {
  const options = checkOptions(method, given, names)
  const keepsDims = options.keepDims !== undefined && flag(`${method}: keepDims`, options.keepDims, false)
  if (keepsDims && options.axis === undefined) throw new TypeError(`${method}: keepDims needs an axis, such as 'all'`)
  return options
}

/** The same axes, with a result that broadcasts against `value`. */
export const keepingDims = ({ value, axes }: Pick<Request, 'value' | 'axes'>): Along => ({
  axes,
  shape: mapped(value.shape, (size, axis) => (axes.includes(axis) ? 1 : size)),
})

export function along(method: string, value: Value, { axis: given, keepDims }: Options): Request {
  const { shape: own } = value
  if (given === undefined) return { value, axes: axesOf(own), shape: [], count: value.length, isAwaited: true }
  const axes =
    typeof given === 'number'
      ? [axisOf(method, given, own.length)]
      : given === 'all'
        ? axesOf(own)
        : distinctAxes(method, given, own.length)
  const shape: Shape = keepDims ? keepingDims({ value, axes }).shape : own.filter((_, axis) => !axes.includes(axis))
  let count = 1
  for (const axis of axes) count *= own[axis] as number
  return { value, axes, shape, count, isAwaited: false }
}

/** For a reduction that has no result for no elements. */
export function alongNonEmpty(method: string, value: Value, options: Options): Request {
  const what = along(method, value, options)
  if (what.count > 0) return what
  const reason = what.isAwaited ? 'the array is empty' : `an axis of the shape ${show(value.shape)} is empty`
  throw new RangeError(`${method} needs at least one element, but ${reason}`)
}

export const meanType = ({ type }: Value): ElementType => type.part ?? (type.kind === 'float' ? type : DOUBLE)

/** An awaited result keeps all its digits, and one along an axis is rounded to `type`. */
export function finished({ isAwaited }: Request, result: Value, type: ElementType): Reduced {
  return isAwaited ? downloadOne(result) : castTo('reduce', result, type)
}
