// The static methods that make one array out of several. Each function takes its method's list of arguments.

import { promote } from '../../compiler/element-types'
import { checkOptions, mismatch, some } from '../../core/extension'
import { reshape } from '../graph/nodes'
import type { Value } from '../graph/value'
import { axisOf, checkLimits, isSameShape, show } from '../shape'
import type { AxisOption } from '../types'
import { ANY_TYPE, checkCount } from './call'
import { joinParts } from './complex'
import { joined } from './growing'
import { ArrayHandle, liveValue, operandOf } from './handle'
import * as operands from './operands'

const isArray = (given: unknown): given is ArrayHandle => given instanceof ArrayHandle

/** The values to join, and the axis to join them along. The result has `addedAxes` more axes than they have. */
function partsOf(method: string, args: unknown[], addedAxes: number): [Value[], number] {
  checkCount(method, ANY_TYPE.upToTwo, args)
  const [arrays, options] = args
  const list = Array.isArray(arrays) ? some(method, arrays) : []
  if (list.length === 0 || !list.every(isArray)) throw mismatch(method, 'a list of one or more DeviceArrays', arrays)
  const { backend, shape } = liveValue(method, list[0] as ArrayHandle)
  const { axis = 0 } = checkOptions(method, options as AxisOption, ['axis'])
  const parts = list.map((array) => operandOf(method, backend, array) as Value)
  return [parts, axisOf(method, axis, shape.length + addedAxes)]
}

function concatenated(method: string, parts: readonly Value[], axis: number): Value {
  const [first] = parts as [Value]
  const differs = ({ shape }: Value): boolean =>
    shape.length !== first.shape.length || shape.some((size, at) => at !== axis && size !== first.shape[at])
  const odd = parts.find(differs)
  if (odd) {
    throw new RangeError(`${method}: shapes ${show(first.shape)} and ${show(odd.shape)} differ beside axis ${axis}`)
  }
  const type = promote(
    method,
    parts.map((part) => part.type),
  )
  const total = parts.reduce((sum, { shape }) => sum + (shape[axis] as number), 0)
  const shape = checkLimits(method, first.shape.with(axis, total))
  return joined(
    parts.map((part) => operands.castTo(method, part, type)),
    axis,
    shape,
    method === 'concat',
  )
}

export function concat(args: unknown[]): Value {
  return concatenated('concat', ...partsOf('concat', args, 0))
}

export function stack(args: unknown[]): Value {
  const [parts, axis] = partsOf('stack', args, 1)
  const { shape } = parts[0] as Value
  const odd = parts.find((part) => !isSameShape(part.shape, shape))
  if (odd) throw new RangeError(`stack needs arrays of one shape, got ${show(shape)} and ${show(odd.shape)}`)
  const layers = parts.map((part) => reshape(part, shape.toSpliced(axis, 0, 1)))
  return concatenated('stack', layers, axis)
}

export function where(args: unknown[]): Value {
  checkCount('where', ANY_TYPE.three, args)
  if (!isArray(args[0])) throw mismatch('where: the mask', 'a DeviceArray', args[0])
  const mask = liveValue('where', args[0])
  return operands.where(mask, operandOf('where', mask.backend, args[1]), operandOf('where', mask.backend, args[2]))
}

export function complex(args: unknown[]): Value {
  checkCount('complex', ANY_TYPE.two, args)
  const array = args.find(isArray)
  if (!array) throw mismatch('complex', 'a DeviceArray for at least one part', args[0])
  const { backend } = liveValue('complex', array)
  return joinParts(operandOf('complex', backend, args[0]), operandOf('complex', backend, args[1]))
}
