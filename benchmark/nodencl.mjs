// nodencl's sample of the rows that it has: it cannot launch without waiting. It takes the arguments of plain.c.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'

const { clContext, getPlatformInfo } = createRequire(new URL('../.cache/benchmark/', import.meta.url))('nodencl')
const [deviceIndex, , trips, size] = process.argv.slice(4).map(Number)
const platformIndex = getPlatformInfo().findIndex((it) => it.name === process.env.BENCHMARK_PLATFORM)
const context = new clContext({ platformIndex, deviceIndex })
await context.initialise()
const source = readFileSync(process.argv[2], 'utf8')
const tick = await context.createProgram(source, { name: 'tick', globalWorkItems: 64 })

/**
 * @param {number} bytes
 * @param {string} direction
 */
async function zeros(bytes, direction) {
  const buffer = await context.createBuffer(bytes, direction, 'none')
  await buffer.hostAccess('writeonly', Buffer.alloc(bytes))
  return buffer
}

const [a, b, total] = [await zeros(256, 'readonly'), await zeros(256, 'readonly'), await zeros(256, 'readwrite')]
/** @type {Record<string, number>} */
const rows = {}
for (let round = 1; round < 3; round++) {
  const start = performance.now()
  for (let step = 0; step < trips; step++) {
    await tick.run({ step, a, b, total })
    await total.hostAccess('readonly')
  }
  rows.awaited = ((performance.now() - start) / trips) * 1e3
  assert.equal(total.readUInt32LE(252), (round * trips * (trips - 1)) / 2)
}

// nodencl's buffers are mapped host memory, which goes to the device when a kernel uses it.
const [large, from, into] = [await zeros(size, 'readwrite'), Buffer.alloc(size), Buffer.alloc(size)]
for (let round = 1; round < 4; round++) {
  from.fill(round)
  const start = performance.now()
  await large.hostAccess('writeonly', from)
  await tick.run({ step: 0, a, b, total: large })
  const middle = performance.now()
  await large.hostAccess('readonly')
  large.copy(into)
  Object.assign(rows, { write: size / 1e6 / (middle - start), read: size / 1e6 / (performance.now() - middle) })
  assert.ok(from.equals(into))
}

console.log(JSON.stringify(rows))
process.exit()
