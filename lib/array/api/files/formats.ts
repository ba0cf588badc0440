// What the formats of files have in common.

import type { ElementType } from '../../../compiler/element-types'
import { lengthOf, type Shape } from '../../shape'

/** What a file says of an array, before its elements are read. */
export interface Description {
  readonly type: ElementType
  readonly shape: Shape
  /** Whether the elements are in column-major order. */
  readonly isFortran?: boolean
}

/** An array in a file of several. */
export interface Stored extends Description {
  readonly name: string
  /** Fills `into` with the bytes of the elements. */
  read(into: Buffer): Promise<void>
}

/** An array that is to be saved. The bytes that `download` gives last until the next array's are asked for. */
export interface Unsaved extends Description {
  readonly name: string
  download(): Promise<Buffer>
}

/** Each array takes an allocation on the device, however small it is. */
export const MAX_ARRAYS = 2 ** 17

export const byteLengthOf = ({ type, shape }: Description): number => lengthOf(shape) * type.bytes

/** A name from a file, as an error shows it. */
export const quoted = (name: string): string => JSON.stringify(name.slice(0, 200))

/** Files may hold any byte for true, and kernels rely on 1. */
export function normalizeBooleans(bytes: Buffer): void {
  for (let at = 0; at < bytes.length; at++) bytes[at] = bytes[at] ? 1 : 0
}
