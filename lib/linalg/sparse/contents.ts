// A sparse matrix on the host, as a file gives it.

import type { TypedArray } from '../../../index'
import type { ElementType } from '../../compiler/element-types'
import type { Size } from './rows'

/** The positions have not been checked yet. */
export interface Contents {
  readonly size: Size
  /** The row of each entry, or if the rows are compressed the start of each row. */
  readonly lines: TypedArray
  readonly isCompressed: boolean
  readonly columns: TypedArray
  /** The bytes of the values, which are of `type`. */
  readonly values: TypedArray
  readonly type: ElementType
}
