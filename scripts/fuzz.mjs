// The long runs of the parsers: node scripts/fuzz.mjs [--minutes 10] [PARSER...], by default for each in turn.
// Besides the rules in __test__/support/fuzz.mjs, no input may take more than linear time.

import { parseArgs } from 'node:util'
import fc from 'fast-check'
import { inputsOf, PARSERS, repeated, repetitionsOf } from '../__test__/support/fuzz.mjs'

const [SMALL, FACTOR] = [25_000, 8]
/** Below this, a time says more about the machine than about the parser. */
const LEAST_MS = 40

const options = { minutes: { type: /** @type {const} */ ('string'), default: '10' } }
const { values, positionals } = parseArgs({ options, allowPositionals: true })

/**
 * Processor time, so that a busy machine does not pass for a slow parser.
 * @param {() => void} work
 */
function milliseconds(work) {
  const start = process.cpuUsage()
  work()
  const { user, system } = process.cpuUsage(start)
  return (user + system) / 1000
}

/**
 * Whether eight times the input takes far more than eight times as long, at three sizes in a row.
 * @param {(size: number) => void} run
 */
function isSuperlinear(run) {
  return [1, 2, 4].every((scale) => {
    const large = milliseconds(() => run(SMALL * scale * FACTOR))
    return large > LEAST_MS && large > 3 * FACTOR * milliseconds(() => run(SMALL * scale))
  })
}

for (const [name, parser] of Object.entries(PARSERS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue
  const [end, counts] = [performance.now() + Number(values.minutes) * 60_000, { short: 0, long: 0 }]
  for (let seed = 0; performance.now() < end; seed++) {
    fc.assert(fc.property(inputsOf(parser), parser.run), { seed, numRuns: 1000 })
    const isLinear = (/** @type {string[]} */ parts) => !isSuperlinear((size) => parser.run(repeated(parts, size)))
    fc.assert(fc.property(repetitionsOf(parser), isLinear), { seed, numRuns: 20, endOnFailure: true })
    counts.short += 1000
    counts.long += 20
  }
  console.log(`${name}: ${counts.short} short and ${counts.long} long inputs, with no failure`)
}
