// Shares one job among all devices by their speed: those of this machine and, through PoCL-Remote, of others
// (docs/remote.md). The job is to follow the Collatz sequence of every number up to a limit.

import { CLContext, getDevices, selectDevice } from 'opencl-napi'
import { Failure, readArguments, timed } from './support/command-line.mjs'

const { limit } = readArguments([], { limit: [10_000_000, 1, 1_000_000_000] }).options

const [LEAST_PIECE, MOST_PIECE] = [64, 2 ** 24]
/** Long enough to hide a network's round trip, and short enough to notice that a device has slowed. */
const PIECE_MS = 200

// No sequence that starts within the largest limit outgrows 64 bits.
const SOURCE = `
  kernel void collatz(ulong first, uint count, global ushort *lengths) {
    if (get_global_id(0) >= count) return;
    ushort steps = 0;
    for (ulong n = first + get_global_id(0); n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    lengths[get_global_id(0)] = steps;
  }`

/**
 * @typedef {object} Worker
 * @property {string} name
 * @property {(first: number, count: number) => Promise<Uint16Array>} compute
 * @property {number} speed Numbers in a millisecond, with transfers, as last measured.
 * @property {number} done
 */

/**
 * Devices of different platforms cannot share a context, so each gets its own.
 * @param {import('opencl-napi').CLDevice} device
 * @returns {Promise<Worker>}
 */
async function hire(device) {
  const context = new CLContext(device)
  const { kernels } = await context.buildProgram(SOURCE)
  const lengths = context.createBuffer(Uint16Array, Math.min(limit, MOST_PIECE), { zero: false })
  const local = Math.min(64, kernels.collatz.getWorkGroupInfo().workGroupSize)
  /** @type {Worker['compute']} */
  const compute = (first, count) => {
    kernels.collatz.launch({ global: count, local, roundUp: true }, first, count, lengths)
    return lengths.read({ length: count })
  }
  // Some drivers finish compiling only at the first launch, which must not count against their speed.
  await compute(1, 1)
  return { name: `${device.name} (${device.platform.name})`, compute, speed: 0, done: 0 }
}

// With no device at all, this says what to install.
selectDevice({ type: 'all' })
const candidates = getDevices().map((device) =>
  hire(device).catch((error) => console.error(`Leaving out ${device.name}: ${error.message}`)),
)
const workers = (await Promise.all(candidates)).filter((worker) => worker !== undefined)
if (workers.length === 0) throw new Failure('no device could run the kernel')

const answer = { number: 1, steps: 0, total: 0 }
let next = 1

/**
 * Takes pieces until none is left, so a device that is twice as fast does twice as much.
 * @param {Worker} worker
 * @returns {Promise<void>}
 */
async function work(worker) {
  while (next <= limit) {
    const [first, left] = [next, limit - next + 1]
    // Near the end it takes only half of its fair share, so that all finish together.
    const share = worker.speed / workers.reduce((sum, { speed }) => sum + speed, Number.MIN_VALUE)
    const wanted = Math.floor(Math.min(worker.speed * PIECE_MS, (left * share) / 2, MOST_PIECE))
    const count = Math.min(Math.max(wanted, LEAST_PIECE), left)
    next += count

    const start = performance.now()
    const lengths = await worker.compute(first, count)
    worker.speed = count / (performance.now() - start)
    worker.done += count

    for (let index = 0; index < count; index++) {
      const steps = lengths[index]
      answer.total += steps
      // Pieces end in any order, so a tie goes to the lower number.
      if (steps > answer.steps || (steps === answer.steps && first + index < answer.number)) {
        Object.assign(answer, { number: first + index, steps })
      }
    }
  }
}

const [, time] = await timed(() => Promise.all(workers.map(work)))
for (const { name, done } of workers) {
  console.log(`${((100 * done) / limit).toFixed(1).padStart(5)}%  ${done} numbers  ${name}`)
}
console.log(`Up to ${limit}, the longest sequence starts at ${answer.number} and has ${answer.steps} steps`)
console.log(`All sequences together have ${answer.total} steps; that took ${time}`)
