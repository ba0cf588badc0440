// The long runs of docs/reliability.md: random calls against a model, with a line of figures now and then.
// node --expose-gc scripts/soak.mjs [--calls 1000000] [--minutes 10]   It stops once both are reached.

import { parseArgs } from 'node:util'
import fc from 'fast-check'
import { play, sequences } from '../__test__/support/model.mjs'
import { CLContext, memoryUsage } from '../index.js'

const options = { calls: { type: 'string', default: '1000000' }, minutes: { type: 'string', default: '10' } }
const { values } = parseArgs({ options })
const context = new CLContext()
const books = process.env.FAULT_NTH ? await import('../__test__/support/books.cjs') : undefined
const minutes = () => performance.now() / 60_000
let [calls, reported] = [0, 0]

async function report() {
  for (let round = 0; round < 3; round++) await new Promise(setImmediate).then(() => globalThis.gc?.())
  const wrappers = Object.values(memoryUsage().objects).reduce((sum, count) => sum + count)
  const residentMiB = Math.round(process.memoryUsage().rss / 2 ** 20)
  console.log(
    JSON.stringify({ minute: Math.round(minutes()), calls, residentMiB, wrappers, handles: books?.read().live }),
  )
}

for (let seed = 0; calls < Number(values.calls) || minutes() < Number(values.minutes); seed++) {
  for (const steps of fc.sample(sequences, { seed, numRuns: 20 })) {
    await play(context, steps).catch((cause) => {
      throw new Error(`seed ${seed} failed`, { cause })
    })
    calls += steps.length
  }
  if (minutes() >= reported) {
    reported++
    await report()
  }
}
await report()
