// Makes arrays from host data or from nothing. Each function takes a static method's arguments, without the context.

import { types } from 'node:util'
import { CLBuffer, type TypedArray } from '../../../index'
import {
  COMPLEX128,
  complexOf,
  DOUBLE,
  type ElementType,
  FLOAT,
  INT,
  isComplexScalar,
  isInteger,
  scalarOf,
  typeOfConstructor,
  typeOfData,
} from '../../compiler/element-types'
import { infix, select } from '../../compiler/ir'
import { arithmetic, call, convert } from '../../compiler/operators'
import { checkOptions, mismatch, whole } from '../../core/extension'
import { compute, constant, indices, reshape } from '../graph/nodes'
import type { Backend, Value } from '../graph/value'
import { backendOf } from '../opencl/backend'
import { checkDouble } from '../profile'
import { checkLimits, isList, lengthOf, MAX_AXES, type Shape, shapeFor, shapeOf } from '../shape'
import type { FromOptions, Pixels, PrecisionOption } from '../types'
import { scripts } from './callbacks'
import { operandOf } from './handle'
import { castTo, uint } from './operands'
import { surveyUpload } from './positions'
import { elementOf } from './scalars'
import { upload, uploadNested } from './transfer'

export function checkedType(method: string, backend: Backend, type: ElementType): ElementType {
  checkDouble(backend.profile, method, type === COMPLEX128)
  return type
}

export const typeOf = (method: string, backend: Backend, given: unknown): ElementType =>
  checkedType(method, backend, typeOfConstructor(`${method}: the type`, given))

/** Uploads the user's data, which is a moment for lazy work to free the memory of earlier arrays. */
export function uploaded(backend: Backend, type: ElementType, data: TypedArray, shape: Shape): Value {
  backend.pacer.noteAllocation(data.byteLength)
  const value = upload(backend, type, data, shape)
  surveyUpload(value, data)
  return value
}

/** The complex type of data in which each real part is followed by its imaginary part. */
function interleavedType(data: TypedArray): ElementType {
  const part = typeOfData('from: the data', data)
  if (part !== FLOAT && part !== DOUBLE) {
    throw mismatch('from: complex data', 'an interleaved Float32Array or Float64Array', data)
  }
  if (data.length % 2 === 0) return complexOf(part)
  throw new RangeError(`from: complex data needs two numbers for each element, but it has ${data.length}`)
}

function beginsWithComplex(nested: unknown): boolean {
  let first = nested
  for (let depth = 0; isList(first) && depth < MAX_AXES; depth++) first = first[0]
  return isComplexScalar(first)
}

export function from(backend: Backend, data: unknown, options?: unknown): Value {
  const given = checkOptions('from', options as FromOptions, ['shape', 'type'])
  const type = given.type === undefined ? undefined : typeOf('from', backend, given.type)
  if (types.isTypedArray(data)) {
    const own = checkedType('from', backend, type?.part ? interleavedType(data) : typeOfData('from: the data', data))
    const length = data.byteLength / own.bytes
    const shape = given.shape === undefined ? shapeOf('from', length) : shapeFor('from', given.shape, length)
    return castTo('from', uploaded(backend, own, data, shape), type ?? own)
  }
  if (!isList(data) && !['number', 'bigint', 'boolean'].includes(typeof data) && !isComplexScalar(data)) {
    throw mismatch('from: the data', 'a typed array, or numbers in arrays', data)
  }
  const value = uploadNested('from', backend, type ?? (beginsWithComplex(data) ? complexOf(FLOAT) : FLOAT), data)
  return given.shape === undefined ? value : reshape(value, shapeFor('from', given.shape, value.length))
}

export function fromImageData(backend: Backend, image: unknown): Value {
  if (typeof image !== 'object' || image === null) throw mismatch('fromImageData', '{ data, width, height }', image)
  const { data, width, height, channels = 4 } = image as Pixels
  const type = checkedType('fromImageData', backend, typeOfData('fromImageData: data', data))
  const shape = [
    whole('fromImageData: height', height),
    whole('fromImageData: width', width),
    whole('fromImageData: channels', channels, 1),
  ]
  return uploaded(backend, type, data, shapeFor('fromImageData', shape, data.length))
}

export function zeros(backend: Backend, type: unknown, shape: unknown): Value {
  const own = typeOf('zeros', backend, type)
  const sizes = shapeOf('zeros', shape)
  backend.pacer.noteAllocation(lengthOf(sizes) * own.bytes)
  return backend.zeros(own, sizes)
}

export function full(backend: Backend, type: unknown, shape: unknown, value: unknown): Value {
  return constant(backend, shapeOf('full', shape), elementOf('full: the value', typeOf('full', backend, type), value))
}

export function ones(backend: Backend, type: unknown, shape: unknown): Value {
  return constant(backend, shapeOf('ones', shape), scalarOf('ones', typeOf('ones', backend, type), 1))
}

/** `zerosLike`, `onesLike` or `fullLike`. Only the type, the shape and the context of `model` count. */
export function fullLike(method: string, { backend, type, shape }: Value, value: unknown): Value {
  return constant(backend, shape, elementOf(`${method}: the value`, type, value))
}

export function range(backend: Backend, type: unknown, shape: unknown): Value {
  const own = typeOf('range', backend, type)
  return castTo('range', indices(backend, shapeOf('range', shape)), own)
}

export function eye(backend: Backend, type: unknown, size: unknown): Value {
  const own = typeOf('eye', backend, type)
  const sides = shapeOf('eye', size)
  const [rows = 0, columns = rows] = sides
  if (sides.length < 1 || sides.length > 2)
    throw new RangeError(`eye needs a size or [rows, columns], got ${sides.length} sizes`)
  checkLimits('eye', [rows, columns])
  const inputs = [indices(backend, [rows, 1]), indices(backend, [columns])]
  return compute('eye', inputs, ([row, column]) => convert(infix(row, '==', column, INT), own), `eye ${own.array.name}`)
}

/** The last number is exact, and integers are rounded down, as in NumPy. */
export function linspace(backend: Backend, type: unknown, first: unknown, last: unknown, count: unknown): Value {
  const own = typeOf('linspace', backend, type)
  const numbers = indices(backend, shapeOf('linspace', count))
  const [start, end] = [first, last].map((given) => {
    const number = typeof given === 'bigint' ? Number(given) : given
    if (typeof number !== 'number') throw mismatch('linspace', 'numbers for its ends', given)
    if (!Number.isFinite(number)) throw new RangeError(`linspace needs finite ends, got ${number}`)
    scalarOf('linspace', own, isInteger(own) ? Math.floor(number) : number)
    return number
  }) as [number, number]
  if (!Number.isFinite(end - start)) throw new RangeError(`linspace: the range from ${start} to ${end} is too wide`)
  const steps = Math.max(numbers.length - 1, 1)
  const scalars = [start, (end - start) / steps, end].map((value) => ({ type: DOUBLE, value }))
  return compute(
    'linspace',
    [numbers, uint(steps), ...scalars],
    ([number, final, from, step, to]) => {
      const exact = select(
        infix(number, '==', final, INT),
        to,
        arithmetic('+', arithmetic('*', number, step, DOUBLE), from, DOUBLE),
      )
      return convert(isInteger(own) ? call('floor', [exact], DOUBLE) : exact, own)
    },
    `linspace ${own.array.name}`,
  )
}

export function generate(
  backend: Backend,
  type: unknown,
  shape: unknown,
  fn: unknown,
  variables: unknown,
  options?: PrecisionOption,
): Value {
  if (typeof fn !== 'function') throw mismatch('generate', 'a function after the shape', fn)
  const { precision } = checkOptions('generate', options, ['precision'])
  const unwrap = (given: unknown): unknown => operandOf('generate', backend, given)
  const callback = { method: 'generate', fn: fn as never, variables, unwrap, precision }
  return scripts().generate(callback, backend, typeOf('generate', backend, type), shapeOf('generate', shape))
}

export function wrap(buffer: unknown, options?: unknown): Value {
  if (!(buffer instanceof CLBuffer)) throw mismatch('wrap', 'a CLBuffer', buffer)
  if (buffer.flags.includes('write-only')) throw new TypeError('wrap needs a buffer that kernels may read')
  const backend = backendOf('wrap', buffer.context)
  const { shape = buffer.length } = checkOptions('wrap', options as FromOptions, ['shape'])
  return backend.wrap(typeOf('wrap', backend, buffer.arrayType), buffer, shapeFor('wrap', shape, buffer.length))
}
