// The arrays among a kernel's arguments: typed arrays, buffers, and objects that stand for a buffer.

import { types } from 'node:util'
import { type BufferLike, CLBuffer, type CLContext, CLSvmBuffer, type TypedArray } from '../../index'
import { HALF, typeOfConstructor, typeOfData } from '../compiler/element-types'
import type { ArrayFacts } from '../compiler/js/inputs'
import type { Parameter } from '../compiler/js/parameters'
import type { LEND_ON_HOST } from '../host/fallback'
import type { Block } from '../host/memory'

export const TO_BUFFER: unique symbol = Symbol.for('opencl-napi.buffer')

/** What a `DeviceArray` and a buffer both have. Importing the class would load all of the arrays' code. */
export interface OnDevice {
  readonly arrayType: unknown
  readonly length: number
  readonly context: CLContext
  readonly shape?: readonly number[]
}

export const isHostArray = (value: unknown): value is TypedArray =>
  ArrayBuffer.isView(value) && types.isTypedArray(value)

export function onDevice(value: object): OnDevice | undefined {
  if (value instanceof CLBuffer || value instanceof CLSvmBuffer) return value
  if (!(TO_BUFFER in value)) return undefined
  return 'arrayType' in value ? (value as unknown as OnDevice) : (value as unknown as BufferLike).buffer
}

export interface Facts extends ArrayFacts {
  readonly context?: CLContext
  /** Whether it is a `DeviceArray` that lives on the host. */
  readonly onHost?: boolean
  /** For memory on a device, its own `arrayType`. */
  readonly arrayType?: unknown
}

/** The facts of a buffer or a `DeviceArray` never change, and asking the addon for them would double the cost of a launch. */
const known = new WeakMap<object, Facts>()

export const knownFacts = (value: unknown): Facts | undefined => known.get(value as object)

/** A `DeviceArray`, as far as a kernel needs it. */
export interface Lender extends OnDevice {
  readonly ndim: number
  readonly onHost: boolean
  [TO_BUFFER](use: 'read' | 'write'): CLBuffer
}

export const isLender = (value: unknown): value is Lender =>
  typeof value === 'object' && value !== null && TO_BUFFER in value && 'ndim' in value

/** A `DeviceArray` that lives on the host, and so has no context. */
export interface HostLender {
  readonly onHost: true
  [LEND_ON_HOST](use: 'read' | 'write'): Block
}

export const isOnHost = (value: unknown): value is HostLender => isLender(value) && value.onHost

export function factsOf(value: object, position: number, placeOf: (position: number) => string): Facts | undefined {
  if (isHostArray(value)) return { element: typeOfData('', value), length: value.length }
  const earlier = known.get(value)
  const array = earlier ? undefined : onDevice(value)
  if (!array) return earlier
  const element = typeOfConstructor(placeOf(position), array.arrayType)
  if (element.part)
    throw new TypeError(
      `${placeOf(position)} is complex, but a kernel has only real numbers; pass its real() and imag()`,
    )
  const facts = {
    element,
    length: array.length,
    shape: array.shape,
    context: isOnHost(value) ? undefined : array.context,
    onHost: isOnHost(value),
    arrayType: array.arrayType,
  }
  if (array === value) known.set(value, facts)
  return facts
}

/**
 * Puts the host arrays among `args` into the form that goes to the device. Each gets memory of its own there, so two
 * that share memory here must be the same array, unless both are only read.
 */
export function prepareHostArrays(name: string, parameters: readonly Parameter[], args: unknown[]): void {
  const seen: [Parameter, TypedArray][] = []
  for (const [index, parameter] of parameters.entries()) {
    const given = args[index]
    if (!isHostArray(given)) continue
    const { buffer, byteOffset: start, byteLength: bytes } = given
    args[index] = parameter.type === HALF ? new Uint16Array(buffer, start, given.length) : given
    for (const [other, array] of seen) {
      if (array.buffer !== buffer || array.byteOffset >= start + bytes || start >= array.byteOffset + array.byteLength)
        continue
      if (array.byteOffset === start && array.byteLength === bytes && other.type === parameter.type) args[index] = array
      else if (other.array?.isWritten || parameter.array?.isWritten) {
        throw new RangeError(
          `${name}: ${other.name} and ${parameter.name} overlap in memory, and one is written; pass a copy, or one array and an offset`,
        )
      }
    }
    seen.push([parameter, args[index] as TypedArray])
  }
}
