// Makes arrays from host data or from nothing. Each function takes a static method's arguments, without the context.

import { types } from 'node:util'
import { CLBuffer, type TypedArray } from '../../../index'
import {
  BOOL,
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
  UCHAR,
} from '../../compiler/element-types'
import { infix, select } from '../../compiler/ir'
import { arithmetic, call, convert, integer } from '../../compiler/operators'
import { bytesOf, checkOptions, mismatch, toPath, whole } from '../../core/extension'
import { compute, indices, reshape, viewOf } from '../graph/defer'
import { Value } from '../graph/value'
import { type NpyData, readNpy } from '../npy'
import { castTo, constant, uint } from '../operations'
import { random as draw } from '../routines/random'
import { upload, uploadNested } from '../routines/transfer'
import { Engine } from '../runtime/engine'
import { elementOf } from '../scalars'
import { axesOf, checkLimits, isList, MAX_AXES, shapeFor, shapeOf } from '../shape'
import type { FromOptions, Pixels, PrecisionOption, RandomOptions } from '../types'
import { transposed } from '../view'
import { scripts } from './callbacks'
import { operandOf } from './handle'

function checkedType(method: string, engine: Engine, type: ElementType): ElementType {
  engine.checkDouble(method, type === COMPLEX128)
  return type
}

const typeOf = (method: string, engine: Engine, given: unknown): ElementType =>
  checkedType(method, engine, typeOfConstructor(`${method}: the type`, given))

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

export function from(engine: Engine, data: unknown, options?: unknown): Value {
  const given = checkOptions('from', options as FromOptions, ['shape', 'type'])
  const type = given.type === undefined ? undefined : typeOf('from', engine, given.type)
  if (types.isTypedArray(data)) {
    const own = checkedType('from', engine, type?.part ? interleavedType(data) : typeOfData('from: the data', data))
    const length = data.byteLength / own.bytes
    const shape = given.shape === undefined ? shapeOf('from', length) : shapeFor('from', given.shape, length)
    return castTo('from', upload(engine, own, data, shape), type ?? own)
  }
  if (!isList(data) && !['number', 'bigint', 'boolean'].includes(typeof data) && !isComplexScalar(data)) {
    throw mismatch('from: the data', 'a typed array, or numbers in arrays', data)
  }
  const value = uploadNested('from', engine, type ?? (beginsWithComplex(data) ? complexOf(FLOAT) : FLOAT), data)
  return given.shape === undefined ? value : reshape(value, shapeFor('from', given.shape, value.length))
}

export function fromImageData(engine: Engine, image: unknown): Value {
  if (typeof image !== 'object' || image === null) throw mismatch('fromImageData', '{ data, width, height }', image)
  const { data, width, height } = image as Pixels
  const type = checkedType('fromImageData', engine, typeOfData('fromImageData: data', data))
  const shape = [whole('fromImageData: height', height), whole('fromImageData: width', width), 4]
  return upload(engine, type, data, shapeFor('fromImageData', shape, data.length))
}

/** Reads a `.npy` file from its path or its bytes. */
export function readSource(source: unknown): Promise<NpyData> {
  const isPath = typeof source === 'string' || Object(source).href !== undefined
  return readNpy(isPath ? toPath('load', source) : bytesOf('load, if not given a path,', source))
}

export function fromNpy(engine: Engine, { type, shape, isFortran, data }: NpyData): Value {
  engine.check('load')
  const stored = upload(engine, checkedType('load', engine, type), data, isFortran ? shape.toReversed() : shape)
  return isFortran ? viewOf(stored, transposed(stored.shape, axesOf(shape).reverse())) : stored
}

export function zeros(engine: Engine, type: unknown, shape: unknown): Value {
  return Value.stored(engine, typeOf('zeros', engine, type), shapeOf('zeros', shape), (bytes) =>
    engine.pool.produce(bytes, (block) => bytes > 0 && engine.fill(block, 0, bytes)),
  )
}

export function full(engine: Engine, type: unknown, shape: unknown, value: unknown): Value {
  return constant(engine, shapeOf('full', shape), elementOf('full: the value', typeOf('full', engine, type), value))
}

export function range(engine: Engine, type: unknown, shape: unknown): Value {
  const own = typeOf('range', engine, type)
  return castTo('range', indices(engine, shapeOf('range', shape)), own)
}

export function random(engine: Engine, type: unknown, shape: unknown, options?: unknown): Value {
  const own = typeOf('random', engine, type)
  if (own.part) throw new TypeError('random makes no complex numbers; join two arrays with DeviceArray.complex')
  const drawn = draw(engine, own === BOOL ? UCHAR : own, shapeOf('random', shape), options as RandomOptions)
  return own === BOOL ? compute('lowest bit', [drawn], ([byte]) => infix(byte, '&', integer(1), BOOL)) : drawn
}

export function eye(engine: Engine, type: unknown, size: unknown): Value {
  const own = typeOf('eye', engine, type)
  const sides = shapeOf('eye', size)
  const [rows = 0, columns = rows] = sides
  if (sides.length < 1 || sides.length > 2)
    throw new RangeError(`eye needs a size or [rows, columns], got ${sides.length} sizes`)
  checkLimits('eye', [rows, columns])
  const inputs = [indices(engine, [rows, 1]), indices(engine, [columns])]
  return compute('eye', inputs, ([row, column]) => convert(infix(row, '==', column, INT), own), `eye ${own.array.name}`)
}

/** The last number is exact, and integers are rounded down, as in NumPy. */
export function linspace(engine: Engine, type: unknown, first: unknown, last: unknown, count: unknown): Value {
  const own = typeOf('linspace', engine, type)
  const numbers = indices(engine, shapeOf('linspace', count))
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
  engine: Engine,
  type: unknown,
  shape: unknown,
  fn: unknown,
  variables: unknown,
  options?: PrecisionOption,
): Value {
  if (typeof fn !== 'function') throw mismatch('generate', 'a function after the shape', fn)
  const { precision } = checkOptions('generate', options, ['precision'])
  const unwrap = (given: unknown): unknown => operandOf('generate', engine, given)
  const callback = { method: 'generate', fn: fn as never, variables, unwrap, precision }
  return scripts().generate(callback, engine, typeOf('generate', engine, type), shapeOf('generate', shape))
}

export function wrap(buffer: unknown, options?: unknown): Value {
  if (!(buffer instanceof CLBuffer)) throw mismatch('wrap', 'a CLBuffer', buffer)
  if (buffer.flags.includes('write-only')) throw new TypeError('wrap needs a buffer that kernels may read')
  const engine = Engine.of('wrap', buffer.context)
  const { shape = buffer.length } = checkOptions('wrap', options as FromOptions, ['shape'])
  return Value.borrowing(
    engine,
    typeOf('wrap', engine, buffer.arrayType),
    shapeFor('wrap', shape, buffer.length),
    buffer,
  )
}
