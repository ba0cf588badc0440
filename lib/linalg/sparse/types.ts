// What sparse matrices are made from.

import type { ArrayType } from '../../../index'
import type { DeviceArray } from '../../array/device-array'
import type { Elements } from '../../array/types'
import type { FloatsOf } from '../types'

/** Whole numbers from 0 up, on the host or on the device. */
type Positions = ArrayLike<number | bigint> | DeviceArray

/** What the values of a sparse matrix can be given as. */
export type Values = Elements | DeviceArray | readonly number[]

/** The type of the values of a matrix that is made from `V`. */
export type MadeFrom<V extends Values> =
  V extends DeviceArray<infer T> ? FloatsOf<T> : V extends Elements ? FloatsOf<V> : Float32Array

/** The values of a sparse matrix, and its size. */
interface Contents<V extends Values> {
  /** The value of each entry. Plain numbers become a `Float32Array`, and integers become floats as for `sqrt`. */
  values: V
  /** The number of rows and of columns. */
  shape: readonly [rows: number, columns: number]
}

/** A sparse matrix as a list of entries, in any order. Entries at equal positions are added. */
export interface Entries<V extends Values = Values> extends Contents<V> {
  /** The row of each entry. */
  rows: Positions
  /** The column of each entry. */
  columns: Positions
}

/** A sparse matrix in compressed rows (CSR). Entries at equal positions are added. */
export interface CompressedRows<V extends Values = Values> extends Contents<V> {
  /** The first entry of each row, and then the number of entries. */
  starts: Positions
  /** The column of each entry. */
  columns: Positions
}

/** The options of `SparseMatrix.load`. */
export interface LoadOptions<T extends Elements = Elements> {
  /** The type of the values. By default it is that of a `.npz` file, and doubles for Matrix Market. */
  type?: ArrayType<T>
}
