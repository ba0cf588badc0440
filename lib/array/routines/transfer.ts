// Moves elements between the host and the device, and within the device.

import { types } from 'node:util'
import type { CLBuffer, TypedArray } from '../../../index'
import { type ElementType, UINT } from '../../compiler/element-types'
import { quietly } from '../../core/addon'
import { mismatch } from '../../core/checks'
import { withMemory } from '../graph/evaluate'
import { checked, Fault, typed, Value } from '../graph/value'
import type { Engine } from '../runtime/engine'
import type { Elements } from '../types'
import { outOfRange } from './gather'

export function upload(engine: Engine, type: ElementType, data: TypedArray): Value {
  let fault: Fault | undefined
  const value = Value.produce(engine, type, data.length, (block) => {
    fault = new Fault(quietly(() => block.write(data)))
  })
  value.fault = fault
  return value
}

/** Indices from the host, which can be checked at once. */
export function uploadIndices({ engine, length }: Value, indices: unknown): Value {
  if (!Array.isArray(indices) && !types.isTypedArray(indices)) {
    throw mismatch('gather', 'a DeviceArray, a typed array or an array of indices', indices)
  }
  const valid = new Uint32Array(indices.length)
  for (let position = 0; position < valid.length; position++) {
    const index: unknown = indices[position]
    if (typeof index !== 'bigint' && !Number.isInteger(index)) {
      const place = `gather: the index at position ${position}`
      if (typeof index !== 'number') throw mismatch(place, 'a number', index)
      throw new RangeError(`${place} needs a whole number, got ${index}`)
    }
    if (Number(index) < 0 || Number(index) >= length) throw outOfRange(index, position, length)
    valid[position] = Number(index)
  }
  return upload(engine, UINT, valid)
}

export function download(value: Value): Promise<Elements> {
  const { type, length } = value
  const read =
    length === 0 ? Promise.resolve(new type.array(0)) : withMemory(value, (it) => typed(it, type).read({ length }))
  return checked(read as Promise<Elements>, value.fault)
}

export function copy(value: Value, memory: CLBuffer, offset: number, length: number): Value {
  const { type } = value
  return value.derive(type, length, (out) => typed(memory, type).copyTo(typed(out, type), { offset, length }))
}
