// Loads a sparse matrix, whose format its first bytes tell.

import type { TypedArray } from '../../../index'
import { type Source, withSource } from '../../array/api/files/disk'
import { isZip } from '../../array/api/files/npz'
import { checkedType, typeOf, uploaded } from '../../array/api/making'
import { castTo } from '../../array/api/operands'
import { type Backend, holding } from '../../array/graph/value'
import { COMPLEX64, COMPLEX128 } from '../../compiler/element-types'
import { checkOptions } from '../../core/extension'
import { floatsOf } from '../batches'
import type { Contents } from './contents'
import { fromCsr, fromEntries } from './making'
import { readMatrixMarket } from './matrix-market'
import type { Rows } from './rows'
import { readSciPy } from './scipy'
import type { LoadOptions } from './types'

async function contentsOf(source: Source): Promise<Contents> {
  const start = Buffer.alloc(Math.min(source.size, 4))
  await source.read(start, 0)
  if (start.toString('hex', 0, 2) === '1f8b')
    throw new TypeError(`${source.place} is compressed with gzip; unpack it first`)
  return isZip(start) ? readSciPy(source) : readMatrixMarket(source)
}

/** `keep` must hold the matrix. */
export async function load<R>(
  backend: Backend,
  given: unknown,
  options: LoadOptions | undefined,
  keep: (rows: Rows) => R,
): Promise<R> {
  const { type: givenType } = checkOptions('load', options, ['type'])
  const wanted = givenType === undefined ? undefined : floatsOf(typeOf('load', backend, givenType))
  return withSource('load', given, async (source) => {
    const { size, lines, isCompressed, columns, values, type } = await contentsOf(source)
    backend.check('load')
    // A device without doubles cannot have complex ones, even to round them.
    const isRounded = type === COMPLEX128 && wanted === COMPLEX64
    const data: TypedArray = isRounded ? new Float32Array(values as Float64Array) : values
    const own = uploaded(backend, checkedType('load', backend, isRounded ? COMPLEX64 : type), data, [columns.length])
    return holding([own], () => {
      const parts = { backend, size, lines, columns, values: castTo('load', own, wanted ?? own.type) }
      return (isCompressed ? fromCsr : fromEntries)(source.place, parts, keep)
    })
  })
}
