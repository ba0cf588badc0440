// The static methods that make one array out of several. Each function takes its method's list of arguments.

import { checkOptions, mismatch, some } from '../../core/extension'
import { reshape } from '../graph/nodes'
import type { Value } from '../graph/value'
import { axisOf, checkLimits, isSameShape, mapped, show } from '../shape'
import type { AxisOption } from '../types'
import { ANY_TYPE, checkCount } from './call'
import { joinParts } from './complex'
import * as contraction from './einsum'
import * as grids from './grids'
import { joined } from './growing'
import { ArrayHandle, arraysOf, liveValue, operandOf } from './handle'
import * as operands from './operands'

const AXIS_OPTION = ['axis']

const isArray = (given: unknown): given is ArrayHandle => given instanceof ArrayHandle

/** The values of a list of arrays, which must be of one context. */
function valuesOf(method: string, arrays: unknown): Value[] {
  const list = Array.isArray(arrays) ? some(method, arrays) : []
  if (list.length === 0 || !list.every(isArray)) throw mismatch(method, 'a list of one or more DeviceArrays', arrays)
  const { backend } = liveValue(method, list[0] as ArrayHandle)
  return mapped(list, (array) => operandOf(method, backend, array) as Value)
}

/** The values to join, and the axis to join them along. The result has `addedAxes` more axes than they have. */
function partsOf(method: string, args: unknown[], addedAxes: number): { parts: Value[]; axis: number } {
  checkCount(method, ANY_TYPE.upToTwo, args)
  const parts = valuesOf(method, args[0])
  const { axis = 0 } = checkOptions(method, args[1] as AxisOption, AXIS_OPTION)
  return { parts, axis: axisOf(method, axis, (parts[0] as Value).shape.length + addedAxes) }
}

function concatenated(method: string, parts: readonly Value[], axis: number): Value {
  const first = parts[0] as Value
  const shape = first.shape.slice()
  let total = 0
  let isOneType = true
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index] as Value
    shape[axis] = part.shape[axis] as number
    if (!isSameShape(part.shape, shape)) {
      throw new RangeError(`${method}: shapes ${show(first.shape)} and ${show(part.shape)} differ beside axis ${axis}`)
    }
    total += part.shape[axis] as number
    isOneType &&= part.type === first.type
  }
  shape[axis] = total
  return joined(isOneType ? parts : inCommonType(method, parts), axis, checkLimits(method, shape), method === 'concat')
}

function inCommonType(method: string, parts: readonly Value[]): Value[] {
  const type = operands.commonTypeOf(method, parts)
  return parts.map((part) => operands.castTo(method, part, type))
}

export function concat(args: unknown[]): Value {
  const { parts, axis } = partsOf('concat', args, 0)
  return concatenated('concat', parts, axis)
}

export function stack(args: unknown[]): Value {
  const { parts, axis } = partsOf('stack', args, 1)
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

export function meshgrid(args: unknown[]): ArrayHandle[] {
  checkCount('meshgrid', ANY_TYPE.upToTwo, args)
  return arraysOf('meshgrid', grids.meshgrid(valuesOf('meshgrid', args[0]), args[1] as never))
}

export function einsum(subscripts: unknown, arrays: unknown[]): Value {
  return contraction.einsum(subscripts, valuesOf('einsum', arrays))
}
