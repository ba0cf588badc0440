// npm run bench: us beside plain C, PyOpenCL and nodencl on the default device. The programs take turns, each
// sample comes from a new process after a warm-up, and each program checks its results.
//   --samples N   how many of each (7)        --out FILE   also save them as JSON
//   --offline     install no other binding    --only PARTS some of core, scaling, array, linear, solvers, kernel, sweep, programs, host
//   --seed N      draws the sweep's shapes (1)
// On a machine with no device, only the part `host` runs.

import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { getDevices, getPlatforms, selectDevice } from '../index.js'
import { root } from '../scripts/support.mjs'
import { contenders, findPython } from './contenders.mjs'

const ROWS = {
  launch: 'launch with 4 arguments, one changing (us)',
  batch: 'the same in batches of 500, each with one read (us)',
  awaited: 'launch and awaited 256-byte read; C blocks (us)',
  blocking: 'launch and blocking 256-byte read (us)',
  write: '256 MiB write from an ordinary array (GB/s)',
  read: '256 MiB read into an ordinary array (GB/s)',
  stall: 'longest stall; for C, its non-blocking write (ms)',
  pinnedWrite: '256 MiB write from pinned memory (GB/s)',
  pinnedRead: '256 MiB read into pinned memory (GB/s)',
  property: 'cached property read (ns)',
  import: 'import (ms)',
}

const { values } = parseArgs({
  options: {
    samples: { type: 'string', default: '7' },
    out: { type: 'string' },
    offline: { type: 'boolean', default: false },
    only: { type: 'string', default: 'core,scaling,array,linear,solvers,kernel,sweep,programs,host' },
    seed: { type: 'string', default: '1' },
  },
})
if (getDevices().length === 0) {
  execFileSync(process.execPath, [join(root, 'benchmark', 'host.mjs')], { stdio: 'inherit' })
  process.exit()
}
const device = selectDevice()
const python = /core|array|linear|solvers|host/.test(values.only) ? findPython(!values.offline) : undefined
const here = (/** @type {string} */ name) => join(root, 'benchmark', name)
const short = (/** @type {number} */ value) => Number(value.toPrecision(3))

/**
 * @param {string[]} words
 * @returns {Record<string, number>}
 */
function sample([command, ...args]) {
  return JSON.parse(execFileSync(command, args, { encoding: 'utf8' }).trim().split('\n').at(-1) ?? '')
}

/** @param {number[]} samples */
function summarize(samples) {
  const sorted = samples.toSorted((a, b) => a - b).map(short)
  return { median: sorted[sorted.length >> 1], min: sorted[0], max: sorted.at(-1) }
}

function measureCore() {
  const place = [getPlatforms().indexOf(device.platform), device.platform.devices.indexOf(device)]
  const args = [here('kernel.cl'), ...place, 20_000, 2000, 256 * 2 ** 20].map(String)
  process.env.BENCHMARK_PLATFORM = device.platform.name
  const commands = Object.entries(contenders(python, !values.offline, args))
  const rounds = Array.from({ length: Number(values.samples) }, () =>
    commands.map(([, command]) => sample([...command, ...args])),
  )
  /** @type {Record<string, Record<string, ReturnType<typeof summarize>>>} */
  const rows = {}
  console.log(`\n| median (least to most) | ${commands.map(([name]) => name).join(' | ')} | ours / C |`)
  console.log(`|${'---|'.repeat(commands.length + 2)}`)
  for (const [row, title] of Object.entries(ROWS)) {
    rows[row] = {}
    const cells = commands.map(([name], index) => {
      if (rounds[0][index][row] === undefined) return ''
      rows[row][name] = summarize(rounds.map((round) => round[index][row]))
      return `${rows[row][name].median} (${rows[row][name].min} to ${rows[row][name].max})`
    })
    const ratio = rows[row].C ? short(rows[row]['opencl-napi'].median / rows[row].C.median) : ''
    console.log(`| ${title} | ${cells.join(' | ')} | ${ratio} |`)
  }
  return rows
}

const hardware = {
  device: device.name,
  driver: `${device.platform.name} ${device.driverVersion}`,
  host: `${cpus().length} x ${cpus()[0].model}`,
  node: process.version,
}
console.log(Object.values(hardware).join(', '))
const rows = values.only.includes('core') ? measureCore() : undefined
const scaling = values.only.includes('scaling') ? sample([process.execPath, here('scaling.mjs')]) : undefined
const rounded = (/** @type {string} */ _key, /** @type {unknown} */ value) =>
  typeof value === 'number' ? short(value) : value
for (const [name, figures] of Object.entries(scaling ?? {})) console.log(name, JSON.stringify(figures, rounded))
if (values.out) writeFileSync(values.out, `${JSON.stringify({ hardware, rows, scaling }, rounded, 1)}\n`)
const withPyOpenCL = python ? ['--python', python] : []
/** The parts that are programs of their own, and their arguments. */
const PARTS = {
  array: withPyOpenCL,
  linear: withPyOpenCL,
  solvers: withPyOpenCL,
  kernel: [],
  sweep: ['--seed', values.seed],
  programs: [],
  host: withPyOpenCL,
}
for (const [part, words] of Object.entries(PARTS).filter(([name]) => values.only.includes(name))) {
  execFileSync(process.execPath, [here(`${part}.mjs`), ...words], { stdio: 'inherit' })
}
