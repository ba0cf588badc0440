// Moves elements between the host and the device.

import { types } from 'node:util'
import type { TypedArray } from '../../../index'
import {
  type Complex,
  type ElementType,
  FLOAT,
  FLOAT_PAIR,
  HALF,
  hostArrayOf,
  isInteger,
  scalarOf,
} from '../../compiler/element-types'
import { encodeHalf } from '../../compiler/half'
import { allocate, mismatch } from '../../core/extension'
import { unlessFailed } from '../graph/failure'
import { copyOf } from '../graph/nodes'
import { type Backend, failureOf, holding, type Value } from '../graph/value'
import { checkLimits, isList, lengthOf, MAX_AXES, type Shape, show } from '../shape'
import { isContiguous } from '../view'
import { castTo } from './operands'
import { numberOfPair } from './precise'

/** `data` has the bytes of the elements. */
export function upload(backend: Backend, type: ElementType, data: TypedArray, shape: Shape = [data.length]): Value {
  return backend.upload(type, data, shape)
}

/** The typed array that has the bytes of elements of `type`. */
export function allocateFor(type: ElementType, length: number): TypedArray {
  return allocate(hostArrayOf(type), type.part ? 2 * length : length)
}

/** Numbers in nested arrays. `Uint8ClampedArray` clamps them, floats round them, and other types must hold them. */
export function uploadNested(method: string, backend: Backend, type: ElementType, nested: unknown): Value {
  const shape: number[] = []
  for (let first = nested; isList(first) && shape.length <= MAX_AXES; first = first[0]) shape.push(first.length)
  const data = allocateFor(type, lengthOf(checkLimits(method, shape))) as unknown as (number | bigint)[]
  const [path, isBig] = [[] as number[], type.bytes === 8 && isInteger(type)]
  let count = 0
  const numbersOf = (item: unknown): number | bigint | readonly number[] => {
    const given = typeof item === 'boolean' ? Number(item) : item
    if (typeof given === 'number' && type.array === Uint8ClampedArray) return given
    const { value } = scalarOf(method, type, given)
    return type === HALF ? encodeHalf(value as number) : isBig ? BigInt(value as number | bigint) : value
  }
  const visit = (item: unknown, axis: number): void => {
    if (axis === shape.length && !isList(item)) {
      const numbers = numbersOf(item)
      if (typeof numbers === 'object') for (const part of numbers) data[count++] = part
      else data[count++] = numbers
    } else if (isList(item) && item.length === shape[axis]) {
      for (path[axis] = 0; path[axis] < item.length; path[axis]++) visit(item[path[axis]], axis + 1)
      path.length = axis
    } else {
      throw new RangeError(`${method}: the arrays are ragged, and do not make the shape ${show(shape)}`)
    }
  }
  try {
    visit(nested, 0)
  } catch (error) {
    if (error instanceof Error && path.length > 0) error.message += ` (at ${show(path)})`
    throw error
  }
  return upload(backend, type, data as unknown as TypedArray, shape)
}

/** The source of a view that only reshapes it, and any other value as it is. */
export function withoutReshape(value: Value): Value {
  return value.extent === 'reshapes' && !value.failure ? (value.inputs[0] as Value) : value
}

/** The value to store so that `value` can be read, and the index of the first element in it. */
function sourceFor(value: Value): [source: Value, offset: number] {
  const view = value.failure ? undefined : value.paramsOf('view')
  const source = value.inputs[0] as Value
  if (view && isContiguous(view) && (!source.isLazy || value.extent === 'reshapes')) {
    const [inner, offset] = sourceFor(source)
    return [inner, offset + view.offset]
  }
  // Cheap work stays lazy, and is computed into a copy, since its array may be a temporary that nobody releases.
  return [value.isLazy && !value.isCostly ? copyOf(value) : value, 0]
}

/** Reads the bytes of each value's elements into the array beside it. One plan computes all of them. */
function downloadEach(values: readonly Value[], intos: readonly TypedArray[]): Promise<TypedArray>[] {
  const { backend } = values[0] as Value
  const sources = values.map(sourceFor)
  const stored = sources.map(([source]) => source)
  return holding(stored, () => {
    backend.store(stored)
    return sources.map(([source, offset], index) => {
      const { bytes, type } = values[index] as Value
      return backend.read(source, offset * type.bytes, bytes, intos[index] as TypedArray)
    })
  })
}

/** Reads the elements' bytes into `into`. */
export function downloadInto<D extends TypedArray>(value: Value, into: D): Promise<D> {
  if (value.length === 0) return unlessFailed(Promise.resolve(into), failureOf([value]))
  return downloadEach([value], [into])[0] as Promise<D>
}

/** The elements in `into`, or else in a new typed array. `Half` becomes floats unless `into` is a `Float16Array`. */
export function download(value: Value, into?: unknown): Promise<TypedArray> {
  const name = types.isTypedArray(into) ? (into[Symbol.toStringTag] as string) : undefined
  const isRaw = value.type === HALF && name === 'Float16Array'
  const source = value.type === HALF && !isRaw ? castTo('toArray', value, FLOAT) : value
  if (into === undefined) return downloadInto(source, allocateFor(source.type, value.length))
  const wanted = hostArrayOf(source.type).name
  if (!isRaw && name !== wanted) throw mismatch('toArray: into', `a ${wanted}`, into)
  const { length, byteLength } = into as TypedArray
  if (byteLength < source.bytes) {
    const needed = value.type.part ? `${value.length} with two parts each` : value.length
    throw new RangeError(`toArray: into has ${length} elements, but the array has ${needed}`)
  }
  return downloadInto(source, into as TypedArray)
}

/** The one element of each value. A pair of floats becomes a number. */
export async function downloadScalars(...given: Value[]): Promise<(number | bigint)[]> {
  const values = given.map((value) => (value.type === HALF ? castTo('toArray', value, FLOAT) : value))
  const intos = values.map(({ type }) => (type === FLOAT_PAIR ? new Float32Array(4) : allocateFor(type, 1)))
  const reads = downloadEach(values, intos)
  await (reads.length === 1 ? reads[0] : Promise.all(reads))
  return intos.map((data) => (data.length === 4 ? numberOfPair(data as Float32Array) : (data[0] as number | bigint)))
}

export const downloadOne = (value: Value): Promise<number | bigint> =>
  downloadScalars(value).then(([element]) => element as number | bigint)

/** The elements of `type` that `download` has given as `data`. */
export function elementsIn(type: ElementType, data: TypedArray): ArrayLike<number | bigint | Complex> {
  if (!type.part) return data
  return Array.from({ length: data.length / 2 }, (_, index) => ({
    re: data[2 * index] as number,
    im: data[2 * index + 1] as number,
  }))
}

/** Flat elements as arrays within arrays; for no axes, the one element. */
export function nest<E>(elements: ArrayLike<E>, shape: Shape, start = 0): unknown {
  const [length, ...inner] = shape
  if (length === undefined) return elements[start]
  const step = lengthOf(inner)
  return Array.from({ length }, (_, index) =>
    inner.length > 0 ? nest(elements, inner, start + index * step) : elements[start + index],
  )
}
