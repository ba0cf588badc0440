// DeviceArray beside PyOpenCL, CuPy and plain JS, on the default device.
// Usage: node benchmark/array.mjs [--python PATH] [--out results.json] [--length N], where N is a power of 4

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { CLContext, scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { shapeRows } from './shape-rows.mjs'

const { values: options } = parseArgs({
  options: { python: { type: 'string', default: 'python3' }, out: { type: 'string' }, length: { type: 'string' } },
})

const context = new CLContext()
const { device } = context
const length = Number(options.length ?? (device.type === 'gpu' && device.globalMemSize > 2 ** 32 ? 2 ** 26 : 2 ** 22))
/** An operation warms up for so many seconds, and is then timed for so many, and at least three times. */
const sampling = { warmUp: 0.3, seconds: 0.7, least: 3 }

const x = DeviceArray.random(context, Float32Array, length, { seed: 1 })
const y = DeviceArray.random(context, Float32Array, length, { seed: 2 })
const keys = DeviceArray.random(context, Uint32Array, length, { seed: 3 })
const host = { x: await x.toArray(), y: await y.toArray(), keys: await keys.toArray() }

// Plain JS writes into arrays that it has already, as the others take theirs from a pool.
const [floats, words] = [new Float32Array(length), new Uint32Array(length)]

const OPERATIONS = {
  add: {
    label: 'x + y',
    ours: () => x.add(y),
    args: [host.x, host.y, floats],
    plain(x, y, out) {
      for (let i = 0; i < x.length; i++) out[i] = x[i] + y[i]
      return out
    },
  },
  expression: {
    label: '2*x + y*y - 1',
    ours: () => x.mul(2).add(y.mul(y)).sub(1),
    args: [host.x, host.y, floats],
    plain(x, y, out) {
      for (let i = 0; i < x.length; i++) out[i] = 2 * x[i] + y[i] * y[i] - 1
      return out
    },
  },
  sum: {
    label: 'sum',
    ours: () => x.sum(),
    args: [host.x],
    plain(x) {
      let total = 0
      for (let i = 0; i < x.length; i++) total += x[i]
      return total
    },
  },
  dot: {
    label: 'dot',
    ours: () => x.dot(y),
    args: [host.x, host.y],
    plain(x, y) {
      let total = 0
      for (let i = 0; i < x.length; i++) total += x[i] * y[i]
      return total
    },
  },
  cumsum: {
    label: 'cumsum, uint32',
    ours: () => keys.cumsum(),
    args: [host.keys, words],
    plain(keys, out) {
      let total = 0
      for (let i = 0; i < keys.length; i++) {
        total = (total + keys[i]) | 0
        out[i] = total
      }
      return out
    },
  },
  sort: {
    label: 'sort, uint32',
    ours: () => keys.toSorted(),
    args: [host.keys, words],
    plain(keys, out) {
      out.set(keys)
      return out.sort()
    },
  },
  ...(await shapeRows(x, host.x, floats)),
}

function summary(samples) {
  const sorted = samples.toSorted((a, b) => a - b)
  const at = (share) => Number(sorted[Math.round(share * (sorted.length - 1))].toFixed(1))
  return { median: at(0.5), p10: at(0.1), p90: at(0.9), samples: sorted.length }
}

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

async function measure(operation, warmUp = operation) {
  await repeat(warmUp, sampling.warmUp, 1)
  return summary(await repeat(operation, sampling.seconds, sampling.least))
}

/** Waits until a scalar is on the host, or an array is in the device's memory. */
async function complete(result) {
  if (!(result instanceof DeviceArray)) return result
  await result.ready()
  result.release()
}

async function check(name, result, expected, mayDiffer = 0) {
  const tolerance = expected instanceof Uint32Array ? 0 : 1e-6
  const isRight =
    typeof expected === 'number'
      ? Math.abs((await result) / expected - 1) <= tolerance
      : (await result.toArray()).filter(
          (value, i) => !(Math.abs(value - expected[i]) <= tolerance * Math.max(value, 1)),
        ).length <=
        mayDiffer * expected.length
  assert.ok(isRight, `${name} gave a wrong result`)
}

function askPython() {
  const script = fileURLToPath(new URL('array_rows.py', import.meta.url))
  const settings = JSON.stringify({ device: device.name, length, ...sampling })
  const { error, status, stdout, stderr } = spawnSync(options.python, [script, settings], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  })
  if (status === 0) return JSON.parse(stdout)
  const absent = error?.message ?? /ModuleNotFoundError: (.*)/.exec(stderr)?.[1]
  if (!absent) throw new Error(`array_rows.py failed:\n${stderr}`)
  return { PyOpenCL: { absent }, CuPy: { absent } }
}

const rows = {}
for (const [name, { label, ours }] of Object.entries(OPERATIONS)) {
  await complete(ours())
  rows[name] = { label, DeviceArray: await measure(() => complete(ours())) }
}
for (const [name, { ours, plain, args, mayDiffer }] of Object.entries(OPERATIONS)) {
  let expected
  // Many short calls have the engine optimise the whole function, as a few long ones would not.
  const few = args.map((data) => (typeof data === 'number' ? data : data.slice(0, 1024)))
  rows[name]['plain JS'] = await measure(
    () => (expected = plain(...args)),
    () => plain(...few),
  )
  await scope(() => check(name, ours(), expected, mayDiffer))
}

const versions = { node: process.version, driver: `${device.platform.name} ${device.driverVersion}` }
const libraries = Object.entries(askPython())
for (const [library, { version, samples = {} }] of libraries) {
  versions[library] = version
  for (const name in samples) rows[name][library] = summary(samples[name])
}

const columns = ['DeviceArray', 'PyOpenCL', 'CuPy', 'plain JS'].filter((column) => column in rows.add)
const figure = (value) => Math.round(value).toLocaleString('en-US')
const cell = ({ median, p10, p90 }) => `${figure(median)} (${figure(p10)} to ${figure(p90)})`
console.log(`${device.name}, ${figure(length)} elements. Microseconds: median (10th to 90th percentile).\n`)
console.log(`| | ${columns.join(' | ')} |\n|---|${'---:|'.repeat(columns.length)}`)
for (const row of Object.values(rows))
  console.log(`| ${row.label} | ${columns.map((it) => (row[it] ? cell(row[it]) : '')).join(' | ')} |`)
for (const [library, { absent }] of libraries) if (absent) console.log(`\nNo ${library}: ${absent}`)

if (options.out) {
  const report = { device: device.name, host: cpus()[0]?.model, length, unit: 'us', versions, rows }
  writeFileSync(options.out, `${JSON.stringify(report, null, 2)}\n`)
}
