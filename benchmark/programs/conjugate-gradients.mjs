// Conjugate gradients in doubles, for the five-point Laplacian of a square grid. The scalars stay on the device.

import { scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'

const WHOLE = { axis: 'all' }

/**
 * The matrix's entries row by row, and where each row starts among them.
 * @param {number} side
 */
function laplacian(side) {
  const size = side * side
  const starts = [0]
  const rows = []
  const columns = []
  const entries = []
  for (let row = 0; row < size; row++) {
    const left = row % side > 0 ? row - 1 : -1
    const right = row % side < side - 1 ? row + 1 : -1
    for (const column of [row - side, left, row, right, row + side]) {
      if (column < 0 || column >= size) continue
      rows.push(row)
      columns.push(column)
      entries.push(column === row ? 4 : -1)
    }
    starts.push(columns.length)
  }
  return {
    size,
    starts: DeviceArray.from(Int32Array.from(starts)),
    rows: DeviceArray.from(Int32Array.from(rows)),
    columns: DeviceArray.from(Int32Array.from(columns)),
    entries: DeviceArray.from(Float64Array.from(entries)),
  }
}

const multiplyRow = createKernel((thread, starts, columns, entries, vector, product) => {
  let sum = 0
  for (let k = starts[thread.x]; k < starts[thread.x + 1]; k++) sum += entries[k] * vector[columns[k]]
  product[thread.x] = sum
})

/**
 * Two ways to multiply a sparse matrix by a vector.
 * @type {Record<string, (matrix: ReturnType<typeof laplacian>, vector: DeviceArray) => DeviceArray>}
 */
const PRODUCTS = {
  kernel({ size, starts, columns, entries }, vector) {
    const product = DeviceArray.zeros(Float64Array, size)
    multiplyRow.launch(size, starts, columns, entries, vector, product)
    return product
  },
  arrays: ({ size, rows, columns, entries }, vector) =>
    rows.bincount({ length: size, weights: vector.gather(columns).mul(entries) }),
}

/**
 * A step runs some iterations and then reads the residual, as a test for convergence would.
 * @param {{ side: number, product: 'kernel' | 'arrays', repeats: number }} options
 * @returns {import('./rows.mjs').Program}
 */
export function prepare({ side, product, repeats }) {
  const matrix = laplacian(side)
  const ones = new Float64Array(matrix.size).fill(1)
  const target = DeviceArray.from(ones)
  let state = {
    solution: DeviceArray.zeros(Float64Array, matrix.size),
    residual: DeviceArray.from(ones),
    direction: DeviceArray.from(ones),
    squaredNorm: target.dot(target, WHOLE),
  }

  /** @param {typeof state} old */
  function iterate(old) {
    const image = PRODUCTS[product](matrix, old.direction)
    const distance = old.squaredNorm.div(old.direction.dot(image, WHOLE))
    const residual = old.residual.sub(image.mul(distance))
    const squaredNorm = residual.dot(residual, WHOLE)
    return {
      solution: old.solution.add(old.direction.mul(distance)),
      residual,
      direction: residual.add(old.direction.mul(squaredNorm.div(old.squaredNorm))),
      squaredNorm,
    }
  }

  return {
    async step() {
      for (let i = 0; i < repeats; i++) {
        const old = state
        state = scope(() => iterate(old))
        for (const array of Object.values(old)) array.release()
      }
      await state.squaredNorm.at()
    },
    result: () =>
      state.solution
        .reshape([side, side])
        .pick(side >> 3)
        .toArray(),
  }
}
