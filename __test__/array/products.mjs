// Checks one matrix product against a plain loop.

import assert from 'node:assert/strict'
import { DeviceArray } from 'opencl-napi/array'
import { scope } from '../../index.js'
import { same, sample } from './support.mjs'

/** Whole numbers from -4 to 3, whose products and sums are exact in every type and order. */
export const small = (length, seed) => Float32Array.from(sample(Int8Array, length, seed), (it) => it >> 5)

/** Python: `summed_as(dtype)` gives the type of a sum of products, which for narrow integers is wider than NumPy's. */
export const SUMMED_AS = `
def summed_as(dtype):
  return np.dtype(dtype.kind + "4") if dtype.kind in "iu" and dtype.itemsize < 4 else dtype
`

export function plainProduct(a, b, rows, depth, columns) {
  const out = new Float32Array(rows * columns)
  for (let i = 0; i < rows; i++) {
    for (let k = 0; k < depth; k++)
      for (let j = 0; j < columns; j++) out[i * columns + j] += a[i * depth + k] * b[k * columns + j]
  }
  return out
}

/** Multiplies with the factors stored as they are or transposed, as the bits of `layout` say. */
export function check(own, [rows, depth, columns], { layout = 0, type = Float32Array, options } = {}) {
  return scope(async () => {
    const [a, b] = [small(rows * depth, 1), small(depth * columns, 2)]
    const place = async (data, shape, isTransposed) => {
      const plain = DeviceArray.from(own, data, { shape, type })
      return isTransposed ? (await plain.T.ready()).T : plain.ready()
    }
    const product = (await place(a, [rows, depth], layout & 1)).matmul(
      await place(b, [depth, columns], layout & 2),
      options,
    )
    assert.deepEqual(product.shape, [rows, columns])
    const expected = plainProduct(a, b, rows, depth, columns)
    await same(
      product,
      type === Float64Array ? Float64Array.from(expected) : expected,
      `${[rows, depth, columns]} in layout ${layout}`,
    )
  })
}
