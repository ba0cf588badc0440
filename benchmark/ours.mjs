// Our sample of each row. It takes the arguments of plain.c.

import assert from 'node:assert/strict'
import { createRequire } from 'node:module'

const started = performance.now()
/** @type {typeof import('../index.js')} */
const { CLContext, getPlatforms } = createRequire(import.meta.url)('../index.js')
/** @type {Record<string, number>} */
const rows = { import: performance.now() - started }

const [BATCH, BATCHES] = [500, 101]
const file = process.argv[2]
const [platform, index, launches, trips, size] = process.argv.slice(3).map(Number)
const device = getPlatforms()[platform].devices[index]
const context = new CLContext(device)
const { tick } = (await context.buildProgram({ file })).kernels
const result = new Uint32Array(64)
const [a, b, total] = [0, 1, 2].map(() => context.createBuffer(result))

/**
 * The microseconds for each of `count` launches, the second time round.
 * @param {number} count
 * @param {(count: number) => unknown} loop Ends with `total` read into `result`.
 */
async function timeLaunches(count, loop) {
  let microseconds = 0
  for (let round = 0; round < 2; round++) {
    const [before, start] = [result[63], performance.now()]
    await loop(count)
    microseconds = ((performance.now() - start) / count) * 1e3
    assert.equal(result[63], (before + (count * (count - 1)) / 2) % 2 ** 32)
  }
  return microseconds
}

rows.launch = await timeLaunches(launches, (count) => {
  for (let i = 0; i < count; i++) tick.launch(64, i, a, b, total)
  total.readSync({ into: result })
})
const batches = Array.from({ length: BATCHES }, () => {
  const start = performance.now()
  for (let i = 0; i < BATCH; i++) tick.launch(64, i, a, b, total)
  total.readSync({ into: result })
  return ((performance.now() - start) / BATCH) * 1e3
})
rows.batch = batches.sort((x, y) => x - y)[BATCHES >> 1]
rows.awaited = await timeLaunches(trips, async (count) => {
  for (let i = 0; i < count; i++) {
    tick.launch(64, i, a, b, total)
    await total.read({ into: result })
  }
})
rows.blocking = await timeLaunches(trips, (count) => {
  for (let i = 0; i < count; i++) {
    tick.launch(64, i, a, b, total)
    total.readSync({ into: result })
  }
})

/**
 * The GB/s of a transfer, and the longest time in which the event loop did not turn.
 * @param {() => Promise<unknown>} transfer
 * @param {boolean} watches Watching keeps the loop spinning, so speed is taken without.
 */
async function timeTransfer(transfer, watches) {
  let [last, stall, isDone] = [performance.now(), 0, !watches]
  const [start, beat] = [
    last,
    () => {
      stall = Math.max(stall, performance.now() - last)
      last = performance.now()
      if (!isDone) setImmediate(beat)
    },
  ]
  if (watches) setImmediate(beat)
  await transfer()
  isDone = true
  beat()
  return { speed: size / 1e6 / (last - start), stall }
}

const large = context.createBuffer(size)
for (const [write, read, make] of [
  ['write', 'read', () => new Uint8Array(size)],
  ['pinnedWrite', 'pinnedRead', () => context.allocPinned(Uint8Array, size)],
]) {
  const [from, into] = [make(), make()]
  for (let round = 0; round < 3; round++) {
    from.fill(round + 1)
    into.fill(0)
    const up = await timeTransfer(() => large.write(from), round === 1)
    const down = await timeTransfer(() => large.read({ into }), round === 1)
    assert.equal(Buffer.compare(from, into), 0)
    Object.assign(rows, { [write]: up.speed, [read]: down.speed })
    if (round === 1) rows.stall ??= Math.max(up.stall, down.stall)
  }
}

/** Two wrappers in turn, so that the read cannot be lifted out of the loop. */
function timeProperty(count = 5e7) {
  const [buffers, start] = [[a, b], performance.now()]
  let sum = 0
  for (let i = 0; i < count; i++) sum += buffers[i & 1].size
  assert.equal(sum, count * 256)
  return ((performance.now() - start) / count) * 1e6
}
rows.property = timeProperty()

console.log(JSON.stringify(rows))
