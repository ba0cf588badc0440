// Whole programs on DeviceArray, each beside its twin in eager PyTorch, from the same weights.
// Usage: node benchmark/programs.mjs [--only REGEX] [--python PATH] [--out results.json] [--no-peers] [--keep-caches]
// Each row runs in a new process with empty build caches, unless --keep-caches is given.

import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { selectDevice } from 'opencl-napi'
import { difference } from './compare.mjs'
import { programRows } from './programs/rows.mjs'
import { askPython, conclude, summary, versionsOf } from './timing.mjs'

/** @typedef {import('./programs/rows.mjs').Row} Row */
/** @typedef {{ samples?: number[], result?: (number | null)[], error?: string }} Outcome Samples are microseconds. */

const { values: options } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    python: { type: 'string', default: 'python3' },
    out: { type: 'string' },
    'no-peers': { type: 'boolean' },
    'keep-caches': { type: 'boolean' },
  },
})
const device = selectDevice()
const isCpu = device.type === 'cpu'

/**
 * @param {Row} row
 * @returns {Outcome}
 */
function runInNewProcess(row) {
  const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
  // NVIDIA's driver and PoCL have caches of their own.
  const emptyCaches = { OPENCL_NAPI_CACHE_DIR: folder, CUDA_CACHE_DISABLE: '1', POCL_CACHE_DIR: folder }
  const script = fileURLToPath(new URL('programs/run-row.mjs', import.meta.url))
  const { status, signal, stdout } = spawnSync(process.execPath, [script, JSON.stringify(row)], {
    env: options['keep-caches'] ? process.env : { ...process.env, ...emptyCaches },
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  })
  rmSync(folder, { recursive: true })
  if (status !== 0) return { error: `the process ended with ${signal ?? status}` }
  return JSON.parse(stdout.trim().split('\n').at(-1) ?? '')
}

/**
 * Gives a row's figures, in milliseconds. A wrong result or a failure of ours makes the process fail at its end.
 * @param {Row} row
 * @param {Outcome} ours
 * @param {Outcome | undefined} theirs
 */
function compare(row, ours, theirs) {
  if (ours.error) {
    process.exitCode = 1
    return { name: row.name, note: `FAILED: ${ours.error}` }
  }
  const steady = (/** @type {Outcome} */ { samples }) =>
    summary(samples.slice(row.warmUp)).median / 1000 / (row.options.repeats ?? 1)
  const first = ours.samples.slice(0, row.firstSteps ?? 1).reduce((sum, sample) => sum + sample) / 1000
  const figures = { name: row.name, ours: steady(ours), first }
  if (!theirs?.samples) return { ...figures, note: theirs && `PyTorch failed: ${theirs.error}` }
  const error = difference(ours.result, theirs.result)
  const isRight = error <= row.tolerance
  if (!isRight) process.exitCode = 1
  const note = `${isRight ? 'agrees to' : 'DIFFERS by'} ${error.toExponential(0)}`
  return { ...figures, pytorch: steady(theirs), ratio: figures.ours / steady(theirs), note }
}

const chosen = programRows(isCpu)
  .filter(({ name }) => new RegExp(options.only, 'i').test(name))
  .filter(({ program }) => program !== 'conjugate-gradients' || device.extensions.includes('cl_khr_fp64'))
if (chosen.length === 0) throw new RangeError(`No row's name matches ${options.only}`)

const outcomes = chosen.map(runInNewProcess)
const settings = { device: device.name, isCpu, rows: chosen }
const libraries = options['no-peers'] ? {} : askPython(options.python, 'programs_rows.py', settings)
const rows = chosen.map((row, index) => compare(row, outcomes[index], libraries.PyTorch?.outcomes?.[row.name]))

const caches = options['keep-caches'] ? 'kept' : 'empty'
console.log(`\n${device.name}. Milliseconds: the median step, and our first result with the caches ${caches}.\n`)
console.log('| | DeviceArray | PyTorch | Ratio | First result | Result |\n|---|---:|---:|---:|---:|---|')
for (const { name, ours, pytorch, ratio, first, note } of rows) {
  const cells = [name, ours?.toFixed(3), pytorch?.toFixed(3), ratio?.toFixed(2), first?.toFixed(0), note]
  console.log(`| ${cells.join(' | ')} |`)
}
console.log(`\nThe programs took ${process.uptime().toFixed(0)} s.`)
conclude(device, { unit: 'ms', caches, rows }, versionsOf(libraries), options.out)
