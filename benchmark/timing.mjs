// How the benchmarks of arrays and kernels time an operation, ask Python for its columns, and print a table.

import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'
import { DeviceArray } from 'opencl-napi/array'

/** @typedef {{ median: number, p10: number, p90: number, samples: number }} Summary Microseconds. */
/** @typedef {Record<string, { label: string } & Record<string, any>>} Rows Each row has a `Summary` for each column. */
/** @typedef {{ warmUp: number, seconds: number, least: number }} Sampling */

/** An operation warms up for so many seconds, and is then timed for so many, and at least three times. */
const SAMPLING = { warmUp: 0.3, seconds: 0.5, least: 3 }

/**
 * @param {number[]} samples
 * @returns {Summary}
 */
export function summary(samples) {
  const sorted = samples.toSorted((a, b) => a - b)
  const at = (/** @type {number} */ share) => Number(sorted[Math.round(share * (sorted.length - 1))].toFixed(1))
  return { median: at(0.5), p10: at(0.1), p90: at(0.9), samples: sorted.length }
}

/**
 * @param {() => unknown} operation
 * @param {number} seconds
 * @param {number} least
 */
async function repeat(operation, seconds, least) {
  const samples = []
  const deadline = performance.now() + 1000 * seconds
  while (samples.length < least || performance.now() < deadline) {
    const start = performance.now()
    await operation()
    samples.push(1000 * (performance.now() - start))
  }
  return samples
}

/**
 * @param {() => unknown} operation
 * @param {() => unknown} warmUp
 * @param {Sampling} sampling
 */
export async function measure(operation, warmUp = operation, sampling = SAMPLING) {
  await repeat(warmUp, sampling.warmUp, 1)
  return summary(await repeat(operation, sampling.seconds, sampling.least))
}

/**
 * Waits until a scalar is on the host, or an array is in the device's memory.
 * @param {unknown} result
 */
export async function complete(result) {
  if (!(result instanceof DeviceArray)) return result
  await result.ready()
  result.release()
}

/**
 * Runs a Python script, and gives what it reports for each library: a `version` and figures, or why it is `absent`.
 * @param {string} python
 * @param {string} script
 * @param {object} settings
 * @returns {Record<string, any>}
 */
export function askPython(python, script, settings) {
  const words = ['-B', fileURLToPath(new URL(script, import.meta.url)), JSON.stringify({ ...SAMPLING, ...settings })]
  const { error, status, stdout, stderr } = spawnSync(python, words, { encoding: 'utf8', maxBuffer: 2 ** 28 })
  if (status === 0) return JSON.parse(stdout.trim().split('\n').at(-1) ?? '')
  const reason = error?.message ?? /ModuleNotFoundError: (.*)/.exec(stderr)?.[1]
  if (!reason) throw new Error(`${script} failed:\n${stderr}`)
  return { Python: { absent: reason } }
}

/**
 * Each library's version, or why it is absent.
 * @param {Record<string, any>} libraries What `askPython` gave.
 * @returns {Record<string, string>}
 */
export function versionsOf(libraries) {
  return Object.fromEntries(
    Object.entries(libraries).map(([library, { version, absent }]) => [library, version ?? `absent: ${absent}`]),
  )
}

/**
 * Adds to `rows` the columns that a Python script measures, and gives each library's version or why it is absent.
 * @param {Rows} rows
 * @param {string} python
 * @param {string} script
 * @param {object} settings
 */
export function addPythonColumns(rows, python, script, settings) {
  const libraries = askPython(python, script, settings)
  for (const [library, { samples = {} }] of Object.entries(libraries)) {
    for (const name in samples) rows[name][library] = summary(samples[name])
  }
  return versionsOf(libraries)
}

/** @param {number} microseconds */
export function figure(microseconds) {
  return (microseconds < 100 ? microseconds : Math.round(microseconds)).toLocaleString('en-US')
}

/**
 * Prints the versions of what was measured and, if there is a path, saves them with the results as JSON.
 * @param {import('opencl-napi').CLDevice | undefined} device
 * @param {{ unit: string, rows: object } & Record<string, unknown>} results
 * @param {Record<string, string>} libraries
 * @param {string | undefined} path
 */
export function conclude(device, { unit, ...results }, libraries, path) {
  const driver = device ? `${device.platform.name} ${device.driverVersion}` : 'none'
  const versions = { node: process.version, driver, ...libraries }
  const names = Object.entries(versions).map((entry) => entry.join(' '))
  console.log(`\n${names.join('; ')}`)
  const saved = { device: device?.name, host: cpus()[0]?.model, unit, versions, ...results }
  if (path) writeFileSync(path, `${JSON.stringify(saved, null, 2)}\n`)
}

/**
 * Prints the table and, if there is a path, saves it as JSON.
 * @param {import('opencl-napi').CLDevice | undefined} device
 * @param {Rows} rows
 * @param {Record<string, string>} libraries
 * @param {string | undefined} path
 */
export function report(device, rows, libraries, path) {
  const columns = [...new Set(Object.values(rows).flatMap(Object.keys))].filter((key) => key !== 'label')
  const cell = (/** @type {Summary} */ it) =>
    it ? `${figure(it.median)} (${figure(it.p10)} to ${figure(it.p90)})` : ''
  console.log(`\n${device?.name ?? 'The host'}. Microseconds: median (10th to 90th percentile).\n`)
  console.log(`| | ${columns.join(' | ')} |\n|---|${'---:|'.repeat(columns.length)}`)
  for (const row of Object.values(rows))
    console.log(`| ${row.label} | ${columns.map((it) => cell(row[it])).join(' | ')} |`)
  conclude(device, { unit: 'us', rows }, libraries, path)
}
