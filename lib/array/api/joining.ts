// The static methods that make one array out of several. Each function takes its method's list of arguments.

import { checkOptions, mismatch, some } from '../../core/extension'
import { joinParts } from '../complex'
import { reshape } from '../graph/defer'
import type { Value } from '../graph/value'
import * as operations from '../operations'
import * as arrange from '../routines/arrange'
import { axisOf, isSameShape, show } from '../shape'
import type { AxisOption } from '../types'
import { ANY_TYPE, checkCount } from './call'
import { ArrayHandle, liveValue, operandOf } from './handle'

const isArray = (given: unknown): given is ArrayHandle => given instanceof ArrayHandle

/** The values to join, and the axis to join them along. The result has `addedAxes` more axes than they have. */
function partsOf(method: string, args: unknown[], addedAxes: number): [Value[], number] {
  checkCount(method, ANY_TYPE.upToTwo, args)
  const [arrays, options] = args
  const list = Array.isArray(arrays) ? some(method, arrays) : []
  if (list.length === 0 || !list.every(isArray)) throw mismatch(method, 'a list of one or more DeviceArrays', arrays)
  const { engine, shape } = liveValue(method, list[0] as ArrayHandle)
  const { axis = 0 } = checkOptions(method, options as AxisOption, ['axis'])
  const parts = list.map((array) => operandOf(method, engine, array) as Value)
  return [parts, axisOf(method, axis, shape.length + addedAxes)]
}

export function concat(args: unknown[]): Value {
  const [parts, axis] = partsOf('concat', args, 0)
  return arrange.concat('concat', parts, axis)
}

export function stack(args: unknown[]): Value {
  const [parts, axis] = partsOf('stack', args, 1)
  const { shape } = parts[0] as Value
  const odd = parts.find((part) => !isSameShape(part.shape, shape))
  if (odd) throw new RangeError(`stack needs arrays of one shape, got ${show(shape)} and ${show(odd.shape)}`)
  const layers = parts.map((part) => reshape(part, shape.toSpliced(axis, 0, 1)))
  return arrange.concat('stack', layers, axis)
}

export function where(args: unknown[]): Value {
  checkCount('where', ANY_TYPE.three, args)
  if (!isArray(args[0])) throw mismatch('where: the mask', 'a DeviceArray', args[0])
  const mask = liveValue('where', args[0])
  return operations.where(mask, operandOf('where', mask.engine, args[1]), operandOf('where', mask.engine, args[2]))
}

export function complex(args: unknown[]): Value {
  checkCount('complex', ANY_TYPE.two, args)
  const array = args.find(isArray)
  if (!array) throw mismatch('complex', 'a DeviceArray for at least one part', args[0])
  const { engine } = liveValue('complex', array)
  return joinParts(operandOf('complex', engine, args[0]), operandOf('complex', engine, args[1]))
}
