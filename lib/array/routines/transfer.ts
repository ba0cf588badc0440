// Moves elements between the host and the device.

import { types } from 'node:util'
import type { TypedArray } from '../../../index'
import {
  type Complex,
  type ElementType,
  FLOAT,
  HALF,
  hostArrayOf,
  isInteger,
  scalarOf,
} from '../../compiler/element-types'
import { encodeHalf } from '../../compiler/half'
import { allocate, mismatch } from '../../core/extension'
import { storedPart, withMemory } from '../graph/store'
import { faultOf, Value } from '../graph/value'
import { castTo } from '../operations'
import type { Engine } from '../runtime/engine'
import { checked, note } from '../runtime/fault'
import { checkLimits, isList, lengthOf, MAX_AXES, type Shape, show } from '../shape'

/** `data` has the bytes of the elements. */
export function upload(engine: Engine, type: ElementType, data: TypedArray, shape: Shape = [data.length]): Value {
  return Value.stored(engine, type, shape, () => engine.upload(data))
}

/** The typed array that has the bytes of elements of `type`. */
export function allocateFor(type: ElementType, length: number): TypedArray {
  return allocate(hostArrayOf(type), type.part ? 2 * length : length)
}

/** Numbers in nested arrays. `Uint8ClampedArray` clamps them, floats round them, and other types must hold them. */
export function uploadNested(method: string, engine: Engine, type: ElementType, nested: unknown): Value {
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
  return upload(engine, type, data as unknown as TypedArray, shape)
}

/** Reads the elements' bytes into `into`. */
export function downloadInto<D extends TypedArray>(value: Value, into: D): Promise<D> {
  return checked(() => {
    const isShared = storedPart(value)?.source.isShared
    if (value.length > 0)
      return withMemory(value, (memory) => value.engine.read(memory, value.bytes, into, false, isShared))
    note(faultOf(value))
    return Promise.resolve(into)
  })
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

export async function downloadOne(value: Value): Promise<number | bigint> {
  return (await download(value))[0] as number | bigint
}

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
