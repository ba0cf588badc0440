// Arrays of evenly spaced numbers: ranges with a step, coordinate grids, and the frequencies of a transform.

import {
  DOUBLE,
  type ElementType,
  FLOAT,
  INT,
  isInteger,
  LONG,
  scalarOf,
  typeOfConstructor,
} from '../../compiler/element-types'
import { cast, infix, select } from '../../compiler/ir'
import { arithmetic } from '../../compiler/operators'
import { checkOptions, mismatch, whole } from '../../core/extension'
import { broadcast, compute, indices, reshape } from '../graph/nodes'
import type { Backend, Value } from '../graph/value'
import { checkLimits } from '../shape'
import type { FrequencyOptions } from '../types'
import { over } from './arithmetic'
import { typeOf } from './making'
import { castTo, uint } from './operands'

/** `count` numbers from `start` on, computed in `type`. */
function progression(
  backend: Backend,
  type: ElementType,
  count: number,
  start: number | bigint,
  step: number | bigint,
): Value {
  const inputs = [indices(backend, checkLimits('arange', [count])), { type, value: start }, { type, value: step }]
  return compute('arange', inputs, ([index, first, distance]) =>
    arithmetic('+', arithmetic('*', index, distance, type), first, type),
  )
}

/** Whole numbers are counted exactly, and in 32 bits where those suffice. */
function wholeRange(backend: Backend, type: ElementType, start: bigint, end: bigint, step: bigint): Value {
  const isEmpty = step > 0n ? end <= start : end >= start
  const count = isEmpty ? 0n : (end - start - (step > 0n ? 1n : -1n)) / step + 1n
  const ends = isEmpty ? [] : [start, start + (count - 1n) * step]
  const isWide = isInteger(type) && type.bytes === 8
  for (const number of ends) scalarOf('arange', type, isWide ? number : Number(number))
  const isNarrow = ends.every((number) => number === BigInt.asIntN(32, number))
  const wrapped = (number: bigint): number | bigint =>
    isNarrow ? Number(BigInt.asIntN(32, number)) : BigInt.asIntN(64, number)
  return progression(backend, isNarrow ? INT : LONG, Number(count), wrapped(start), wrapped(step))
}

export function arange(
  backend: Backend,
  givenType: unknown,
  first: unknown,
  last?: unknown,
  distance?: unknown,
): Value {
  const type = typeOf('arange', backend, givenType)
  const given = [...(last === undefined ? [0, first] : [first, last]), distance === undefined ? 1 : distance]
  for (const number of given) {
    if (typeof number !== 'number' && typeof number !== 'bigint') throw mismatch('arange', 'numbers', number)
    if (!Number.isFinite(Number(number))) throw new RangeError(`arange needs finite numbers, got ${number}`)
  }
  const [start, end, step] = given.map(Number) as [number, number, number]
  if (step === 0) throw new RangeError('arange cannot have a step of 0')
  const isExact = (number: unknown): boolean =>
    Number.isSafeInteger(Number(number)) || (isInteger(type) && typeof number === 'bigint')
  if (given.every(isExact)) {
    const numbers = given.map((number) => BigInt(number as number)) as [bigint, bigint, bigint]
    return castTo('arange', wholeRange(backend, type, ...numbers), type)
  }
  if (isInteger(type))
    throw new RangeError(
      `arange needs whole numbers (bigints beyond 2^53) for ${type.array.name} elements, got ${given.join(', ')}`,
    )
  const count = Math.max(Math.ceil((end - start) / step), 0)
  for (const number of count > 0 ? [start, start + (count - 1) * step] : []) scalarOf('arange', type, number)
  return castTo('arange', progression(backend, DOUBLE, count, start, step), type)
}

export function meshgrid(vectors: readonly Value[], options?: { indexing?: unknown }): Value[] {
  const { indexing = 'xy' } = checkOptions('meshgrid', options, ['indexing'])
  if (indexing !== 'xy' && indexing !== 'ij')
    throw new TypeError(`meshgrid: indexing needs 'xy' or 'ij', got ${String(indexing)}`)
  // With 'xy' the first vector goes along the rows, as an x coordinate does in a picture.
  const axisFor = (number: number): number =>
    indexing === 'xy' && vectors.length > 1 && number < 2 ? 1 - number : number
  const shape = checkLimits(
    'meshgrid',
    vectors.map((_, axis) => (vectors[axisFor(axis)] as Value).length),
  )
  return vectors.map((vector, number) => {
    const line = reshape(
      vector,
      shape.map((size, axis) => (axis === axisFor(number) ? size : 1)),
    )
    return broadcast('meshgrid', line, shape)
  })
}

/** `fftFreq` or `rfftFreq`, whichever `method` names. */
function frequencies(method: string, backend: Backend, given: unknown, options: FrequencyOptions | undefined): Value {
  const { spacing = 1, type: givenType } = checkOptions(method, options, ['spacing', 'type'])
  const type = givenType === undefined ? FLOAT : typeOfConstructor(`${method}: the type`, givenType)
  if (type !== FLOAT && type !== DOUBLE)
    throw new TypeError(`${method}: type needs Float32Array or Float64Array, got ${type.array.name}`)
  if (typeof spacing !== 'number') throw mismatch(`${method}: spacing`, 'a number', spacing)
  if (spacing === 0 || !Number.isFinite(spacing))
    throw new RangeError(`${method}: spacing needs a finite number other than 0, got ${spacing}`)
  const [length = 1] = checkLimits(method, [whole(`${method}: the length`, given, 1)])
  const isOfReals = method === 'rfftFreq'
  const count = isOfReals ? Math.floor(length / 2) + 1 : length
  const inputs = [indices(backend, [count]), uint(isOfReals ? count : Math.ceil(length / 2)), uint(length)]
  const cycles = compute('cycles', inputs, ([index, firstNegative, period]) =>
    cast(select(infix(index, '<', firstNegative, INT), index, infix(index, '-', period)), INT),
  )
  return over(castTo(method, cycles, type), length * spacing)
}

export const fftFreq = (backend: Backend, length: unknown, options?: FrequencyOptions): Value =>
  frequencies('fftFreq', backend, length, options)
export const rfftFreq = (backend: Backend, length: unknown, options?: FrequencyOptions): Value =>
  frequencies('rfftFreq', backend, length, options)
