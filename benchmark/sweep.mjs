// Every kind of array operation, on shapes drawn from a seed: beside CuPy and PyTorch, or NumPy and PyTorch on a CPU.
// Usage: node benchmark/sweep.mjs [--seed N] [--only REGEX] [--fixed] [--python PATH] [--out results.json]
//   --only REGEX   the rows whose names match           --fixed       the rows that every seed shares, and no others
//   --elements N   the size of a large operand          --seconds S   how long each row is timed for (0.025)
//   --no-peers     our times alone

import { parseArgs } from 'node:util'
import { defaultContext } from 'opencl-napi'
import { difference } from './compare.mjs'
import { drawCases, FULL_SIZE } from './sweep/cases.mjs'
import { PROBES, runCase } from './sweep/operations.mjs'
import { askPython, conclude, figure, summary, versionsOf } from './timing.mjs'

/** @typedef {import('./sweep/cases.mjs').Case} Case */
/**
 * @typedef {object} Row Times are medians, in microseconds.
 * @property {string} name
 * @property {boolean} isFixed
 * @property {number} [ours]
 * @property {Record<string, number>} peers
 * @property {number} [ratio] Our time over the better peer's.
 * @property {string[]} notes What failed or differed.
 */

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    only: { type: 'string', default: '' },
    fixed: { type: 'boolean' },
    elements: { type: 'string' },
    seconds: { type: 'string', default: '0.025' },
    python: { type: 'string', default: 'python3' },
    'no-peers': { type: 'boolean' },
    out: { type: 'string' },
  },
})
const { device } = defaultContext()
const isCpu = device.type === 'cpu'
const seed = Number(options.seed)
const elements = Number(options.elements ?? (isCpu ? 2 ** 18 : FULL_SIZE))
const sampling = { warmUp: 0.6 * Number(options.seconds), seconds: Number(options.seconds), least: 5 }
if (!Number.isInteger(seed)) throw new RangeError('--seed must be a whole number')
if (!Number.isInteger(elements) || elements < 4096) throw new RangeError('--elements must be a whole number from 4096')

/** @type {(sweepCase: Case, type: string) => boolean} */
const uses = ({ operands }, type) => operands.some((operand) => operand.type === type)

/**
 * How far a result may be from a peer's. The peers add in other orders, and in the operands' own precision.
 * @param {Case} sweepCase
 */
function tolerance(sweepCase) {
  const isCount = sweepCase.operation === 'bincount' && !uses(sweepCase, 'float32')
  if (isCount || ['max', 'sort', 'argSort', 'gather', 'setRow', 'concat'].includes(sweepCase.operation)) return 0
  if (uses(sweepCase, 'float64')) return 1e-10
  return uses(sweepCase, 'float16') ? 1e-2 : 1e-3
}

/**
 * Puts our outcome of a case beside the peers'. A wrong result or a failure of ours makes the process fail at its end.
 * @param {Case} sweepCase
 * @param {Awaited<ReturnType<typeof runCase>> | Error} ours
 * @param {Record<string, any>} libraries
 * @returns {Row}
 */
function toRow(sweepCase, ours, libraries) {
  const { name, isFixed } = sweepCase
  /** @type {Row} */
  const row = { name, isFixed, peers: {}, notes: [] }
  if (ours instanceof Error) {
    process.exitCode = 1
    return { ...row, notes: [`FAILED: ${ours.message.split('\n')[0]}`] }
  }
  row.ours = ours.time.median
  for (const [library, { outcomes }] of Object.entries(libraries)) {
    const outcome = outcomes?.[name]
    if (outcome?.error) row.notes.push(`${library} failed: ${outcome.error}`)
    if (!outcome?.samples) continue
    row.peers[library] = summary(outcome.samples).median
    row.ratio = row.ours / Math.min(...Object.values(row.peers))
    const error = difference(ours.probes, outcome.probes)
    if (error <= tolerance(sweepCase)) continue
    row.notes.push(`DIFFERS from ${library} by ${error.toPrecision(2)}`)
    process.exitCode = 1
  }
  return row
}

/** @param {Row} row */
function printRow({ name, ours, peers, ratio, notes }) {
  const [best] = Object.entries(peers).toSorted((a, b) => a[1] - b[1])
  const cells = [name, ours && figure(ours), best && figure(best[1]), best?.[0], ratio?.toFixed(2), notes.join('; ')]
  console.log(`| ${cells.join(' | ')} |`)
}

/**
 * @param {string} title
 * @param {Row[]} rows
 */
function printRatios(title, rows) {
  const compared = rows.filter((row) => row.ratio).toSorted((a, b) => b.ratio - a.ratio)
  if (compared.length === 0) return
  const mean = Math.exp(compared.reduce((sum, row) => sum + Math.log(row.ratio), 0) / compared.length)
  const over = compared.filter((row) => row.ratio > 2).length
  const [worst] = compared
  console.log(`\n${title}: the geometric mean of ${compared.length} ratios is ${mean.toFixed(2)}, with ${over} over 2.`)
  console.log(`The worst is ${worst.ratio.toFixed(2)} (${worst.name}).`)
}

const cases = drawCases(seed, elements)
  .filter(({ name, isFixed }) => new RegExp(options.only).test(name) && (isFixed || !options.fixed))
  .filter((sweepCase) => device.extensions.includes('cl_khr_fp64') || !uses(sweepCase, 'float64'))
if (cases.length === 0) throw new RangeError(`No row's name matches ${options.only}`)

// The fixed cases run last. They are too few and too long for V8 to optimize the code that all cases share.
const outcomes = new Map()
for (const sweepCase of cases.toSorted((a, b) => Number(a.isFixed) - Number(b.isFixed))) {
  outcomes.set(sweepCase, await runCase(sweepCase, sampling).catch((error) => error))
}
const ourSeconds = process.uptime()
const settings = { device: device.name, isCpu, cases, probes: PROBES, ...sampling }
const libraries = options['no-peers'] ? {} : askPython(options.python, 'sweep_rows.py', settings)
const rows = cases.map((sweepCase) => toRow(sweepCase, outcomes.get(sweepCase), libraries))

console.log(`\n${device.name}, seed ${seed}. Microseconds: median.\n`)
console.log('| | DeviceArray | Better peer | | Ratio | |\n|---|---:|---:|---|---:|---|')
rows.forEach(printRow)
printRatios(
  'Fixed shapes',
  rows.filter((row) => row.isFixed),
)
printRatios(
  'Drawn shapes',
  rows.filter((row) => !row.isFixed),
)
console.log(`\nThe sweep took ${process.uptime().toFixed(0)} s, of which ${ourSeconds.toFixed(0)} s were ours.`)
conclude(device, { unit: 'us', seed, elements, rows }, versionsOf(libraries), options.out)
