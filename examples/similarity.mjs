// Finds the ten vectors among a million that are most like a query, with `opencl-napi/array` and no kernel of its own.

import { DeviceArray } from 'opencl-napi/array'
import { readArguments, timed } from './support/command-line.mjs'

const { options } = readArguments([], { vectors: [1_000_000, 10, 2 ** 24], dimensions: [64, 2, 4096] })
const { vectors: count, dimensions } = options
const QUERIES = 3

/**
 * Scales each row to a length of 1. The product of two such rows is the cosine of the angle between them.
 * @param {DeviceArray} rows
 */
const normalized = (rows) => rows.div(rows.mul(rows).sum({ axis: 1, keepDims: true }).sqrt())

// Random vectors stand in for embeddings, which `DeviceArray.load` would read from a .npy file.
const draw = (rows, seed) => DeviceArray.random(Float32Array, [rows, dimensions], { seed, distribution: 'normal' })
const library = await normalized(draw(count, 1)).ready()

// Each query is one of the vectors with some noise on it, so we know which one should come first.
const sources = Array.from({ length: QUERIES }, (_, query) => Math.floor(((query + 0.5) * count) / QUERIES))
const queries = await normalized(
  library.gather(sources, { axis: 0 }).add(normalized(draw(QUERIES, 2)).mul(0.2)),
).ready()

async function search() {
  const { values, indices } = queries.matmul(library.T).topK(10, { axis: 1 })
  return Promise.all([values.toNested(), indices.toNested()])
}

// The first search also builds the kernels, so the second is the one to time.
await search()
const [[cosines, nearest], time] = await timed(search)
for (const [query, source] of sources.entries()) {
  console.log(
    `near ${source}: ${nearest[query].map((index, rank) => `${index} (${cosines[query][rank].toFixed(3)})`).join(', ')}`,
  )
}
console.log(`${QUERIES} queries of ${count} vectors in ${time} on ${library.context.device.name}`)
