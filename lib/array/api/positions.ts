// Checks indices, and picks elements by them.

import type { TypedArray } from '../../../index'
import { BOOL, type ElementType, INT, isInteger, scalarOf, UINT, ULONG } from '../../compiler/element-types'
import { cast, type Expr, infix, select } from '../../compiler/ir'
import { integer } from '../../compiler/operators'
import { mismatch } from '../../core/extension'
import { Failure } from '../graph/failure'
import { compute, constant, node, reshape, take } from '../graph/nodes'
import { holding, Value } from '../graph/value'
import { checkLimits, isList } from '../shape'
import { castTo, uint, where } from './operands'
import { upload } from './transfer'

const NONE = 0xffff_ffff
/** Looking through so many uploaded integers takes less time than a check on the device. */
const MOST_SURVEYED = 2 ** 14

/** For uploaded integers of which none is negative: the greatest. */
const greatestElements = new WeakMap<Value, number>()
/** The last check of an array of indices, which a loop would otherwise repeat in every turn. */
const checks = new WeakMap<Value, { method: string; length: number; failure: Failure }>()

/** Indices that are safe to use. */
export interface Positions {
  /** Each index as a `uint`, or 0 for one that is out of range. In that case the value has a failure. */
  positions: Value
  /** For indices that were on the device: 1 for each that is in range. */
  isValid?: Value
}

function outOfRange(method: string, index: unknown, position: number, length: number): RangeError {
  return new RangeError(`${method}: index ${index} at position ${position} is out of range for ${length} elements`)
}

function fromHost(
  method: string,
  { backend }: Pick<Value, 'backend'>,
  given: ArrayLike<unknown>,
  length: number,
): Value {
  const valid = new Uint32Array(checkLimits(method, [given.length])[0] as number)
  for (let position = 0; position < valid.length; position++) {
    const index = given[position]
    if (typeof index !== 'bigint' && !Number.isInteger(index)) {
      const place = `${method}: the index at position ${position}`
      if (typeof index !== 'number') throw mismatch(place, 'a number', index)
      throw new RangeError(`${place} needs a whole number, got ${index}`)
    }
    if (Number(index) < 0 || Number(index) >= length) throw outOfRange(method, index, position, length)
    valid[position] = Number(index)
  }
  return upload(backend, UINT, valid)
}

/** Notes the range of an array that has just been uploaded, in case it is used as indices. */
export function surveyUpload(value: Value, data: TypedArray): void {
  if (!isInteger(value.type) || value.type.bytes > 4 || data.length > MOST_SURVEYED) return
  let greatest = 0
  for (let position = 0; position < data.length; position++) {
    const element = data[position] as number
    if (element < 0) return
    if (element > greatest) greatest = element
  }
  greatestElements.set(value, greatest)
}

/** Called before the user writes a value's memory. */
export function forgetChecks(value: Value): void {
  greatestElements.delete(value)
  checks.delete(value)
}

/** Makes the error for the first position whose index is out of range. It must keep no array alive. */
export type Refusal = (position: number, index: bigint) => Error

/** Apart from `failureUnlessBelow`, so that the waiting callback keeps no array alive. */
function failureFrom(read: Promise<ArrayBuffer>, { kind }: ElementType, refusal: Refusal): Failure {
  return new Failure(
    read.then((report) => {
      const [position = NONE] = new Uint32Array(report)
      if (position === NONE) return
      throw refusal(position, new (kind === 'signed' ? BigInt64Array : BigUint64Array)(report)[1] as bigint)
    }),
  )
}

/** Checks that all `indices` are from 0 up to `limit`, without waiting. `companions` are held, and are stored by the same plan. */
export function failureUnlessBelow(
  indices: Value,
  limit: number,
  refusal: Refusal,
  companions: readonly Value[] = [],
): Failure {
  const { backend } = indices
  const report = node(backend, 'check', undefined, [indices, uint(limit)], ULONG, [2])
  return holding([report], () => {
    backend.store([...companions, report])
    return failureFrom(
      backend.read(report, 0, report.bytes, new ArrayBuffer(report.bytes), true),
      indices.type,
      refusal,
    )
  })
}

const refusingIndex =
  (method: string, length: number): Refusal =>
  (position, index) =>
    outOfRange(method, index, position, length)

function check(method: string, indices: Value, length: number): Failure {
  const earlier = checks.get(indices)
  if (earlier?.method === method && earlier.length === length && !earlier.failure.error) return earlier.failure
  const failure = failureUnlessBelow(indices, length, refusingIndex(method, length))
  if (!indices.isExposed) checks.set(indices, { method, length, failure })
  return failure
}

/** Checks the user's indices into `length` elements of `self`: those from the host at once, and others on the device. */
export function positionsOf(method: string, self: Pick<Value, 'backend'>, given: unknown, length: number): Positions {
  if (isList(given)) return { positions: fromHost(method, self, given, length) }
  if (!(given instanceof Value)) throw mismatch(method, 'a DeviceArray, a typed array or an array of indices', given)
  if (!isInteger(given.type)) throw new TypeError(`${method} needs integer indices, got ${given.type.array.name}`)
  const isKnownValid = given.length === 0 || (greatestElements.get(given.base) ?? Infinity) < length
  if (isKnownValid) return { positions: castTo(method, given, UINT) }
  const failure = check(method, given, length)
  const isBelow = (index: Expr, limit: Expr): Expr => infix(cast(index, ULONG), '<', limit, INT)
  const inputs = [given, uint(length)]
  const positions = compute('position', inputs, ([index, limit]) =>
    select(isBelow(index, limit), cast(index, UINT), integer(0, UINT)),
  )
  positions.failure = failure
  return { positions, isValid: compute('is in range', inputs, ([index, limit]) => isBelow(index, limit)) }
}

/** The elements at the user's indices along the axes from `first` up to `end`. An index out of range gives 0. */
export function gather(value: Value, given: unknown, first: number, end: number, length: number): Value {
  const { positions, isValid } = positionsOf('gather', value, given, length)
  const after = value.shape.slice(end)
  const shape = checkLimits('gather', [...value.shape.slice(0, first), ...positions.shape, ...after])
  if (length === 0) {
    return constant(value.backend, shape, scalarOf('gather', value.type, 0), [value, positions])
  }
  const taken = take(value, positions, first, end)
  const zero = value.type === BOOL ? false : 0
  return isValid ? where(reshape(isValid, [...positions.shape, ...after.map(() => 1)]), taken, zero) : taken
}
