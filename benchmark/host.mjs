// Arrays and kernels with no device, beside plain JavaScript, NumPy, and this package on a CPU's driver.
// Usage: node benchmark/host.mjs [--only REGEX] [--python PATH]

import { execFileSync } from 'node:child_process'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { getDevices, scope } from 'opencl-napi'
import { Complex64, DeviceArray } from 'opencl-napi/array'
import { ARRAY_ROWS, SIDE } from './host-arrays.mjs'
import { KERNEL_ROWS, noise } from './host-kernels.mjs'
import { askPython, measure, summary } from './timing.mjs'

const { values: options } = parseArgs({
  options: { only: { type: 'string', default: '' }, python: { type: 'string', default: 'python3' } },
})
const isWanted = (/** @type {{ label: string }} */ { label }) => new RegExp(options.only, 'i').test(label)
const [cpuDevice] = getDevices({ type: 'cpu' })
process.env.OPENCL_DEVICE = 'none'

/** A shared machine's speed drifts, so the two sides take turns. A row's ratio is the median of its rounds' ratios. */
const ROUNDS = 9
const SAMPLING = { warmUp: 0.05, seconds: 0.1, least: 2 }

/**
 * The median microseconds of `operation`, and the longest milliseconds between two turns of the event loop meanwhile.
 * @param {() => Promise<unknown>} operation
 */
async function measureWithStall(operation) {
  let [last, stall] = [performance.now(), 0]
  const timer = setInterval(() => {
    stall = Math.max(stall, performance.now() - last)
    last = performance.now()
  }, 1)
  const { median } = await measure(operation, operation, SAMPLING)
  clearInterval(timer)
  return { median, stall: Math.max(stall, performance.now() - last) }
}

/**
 * Measures and prints one row.
 * @param {string} label
 * @param {() => Promise<unknown>} operation
 * @param {string} other
 * @param {() => Promise<number | undefined> | number | undefined} timeOther Gives microseconds, unless it is absent.
 */
async function compare(label, operation, other, timeOther) {
  /** @type {{ median: number, stall: number, theirs: number }[]} */
  const rounds = []
  while (rounds.length < ROUNDS)
    rounds.push({ theirs: (await timeOther()) ?? Number.NaN, ...(await measureWithStall(operation)) })
  const middle = (/** @type {(round: (typeof rounds)[number]) => number} */ pick) =>
    rounds.map(pick).sort((a, b) => a - b)[ROUNDS >> 1]
  const theirs = middle((it) => it.theirs / 1000)
  const against = theirs ? [theirs.toFixed(1), middle((it) => it.median / it.theirs).toFixed(2)] : ['absent', '']
  const stall = Math.max(...rounds.map((it) => it.stall)).toFixed(0)
  console.log(`| ${[label, middle((it) => it.median / 1000).toFixed(1), other, ...against, stall].join(' | ')} |`)
}

/** @param {() => void} loop */
const timing = (loop) => async () => (await measure(loop, loop, SAMPLING)).median

/**
 * @param {string} label
 * @param {ArrayLike<number>} actual
 * @param {ArrayLike<number>} expected
 * @param {number} tolerance
 */
function check(label, actual, expected, tolerance) {
  for (let index = 0; index < actual.length; index++) {
    const isClose = Math.abs(actual[index] - expected[index]) <= tolerance * Math.max(Math.abs(expected[index]), 1)
    if (!isClose) throw new Error(`${label}: element ${index} is ${actual[index]}, not ${expected[index]}`)
  }
}

/** @param {() => DeviceArray} operation */
const storing = (operation) => () => scope(async () => void (await operation().ready()))

console.log(
  `\nNo device, on ${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}. Medians in milliseconds.\n`,
)
console.log('| | Ours | Against | Its time | Ratio | Our longest stall |\n|---|---:|---|---:|---:|---:|')

for (const { label, range, args, kernel, loop } of KERNEL_ROWS.filter(isWanted)) {
  const [own, plain] = [args(), args()]
  await kernel.run(range, ...own)
  loop(...plain)
  check(label, own.at(-1), plain.at(-1), 0)
  const arrays = own.map((it) => (typeof it === 'number' ? it : DeviceArray.from(it)))
  const timeLoop = timing(() => loop(...plain))
  await compare(label, () => kernel.run(range, ...arrays), 'A plain loop', timeLoop)
  await compare('The same, on typed arrays', () => kernel.run(range, ...own), 'A plain loop', timeLoop)
}

const data = [noise(SIDE * SIDE), noise(SIDE * SIDE).reverse()]
const [x, y] = data.map((it) => DeviceArray.from(it, { shape: [SIDE, SIDE] }))
const out = new Float32Array(SIDE * SIDE)
for (const { label, operation, loop } of ARRAY_ROWS.filter(isWanted)) {
  const plain = () => loop(data[0], data[1], out, SIDE)
  plain()
  check(label, /** @type {Float32Array} */ (await scope(() => operation(x, y).toArray())), out, 1e-5)
  await compare(
    label,
    storing(() => operation(x, y)),
    'Plain loops',
    timing(plain),
  )
}

const matrix = DeviceArray.random(Float32Array, [1024, 1024], { seed: 1 })
const signal = DeviceArray.from(noise(2 ** 21), { type: Complex64 })
const nativeRows = [
  { name: 'product', label: 'Product, 1024^3', operation: () => matrix.matmul(matrix) },
  { name: 'fft', label: 'FFT of 2^20', operation: () => signal.fft() },
].filter(isWanted)
for (const { name, label, operation } of nativeRows) {
  await compare(label, storing(operation), 'NumPy', () => {
    const samples = askPython(options.python, 'host_rows.py', { name, ...SAMPLING }).NumPy?.samples
    return samples && summary(samples[name]).median
  })
}

const encoder = {
  label: 'MiniLM encoder, 16 x 32 tokens',
  program: 'minilm',
  options: { batch: 16, length: 32 },
  steps: 4,
}
if (isWanted(encoder)) {
  const script = fileURLToPath(new URL('programs/run-row.mjs', import.meta.url))
  const env = { ...process.env, OPENCL_DEVICE: cpuDevice?.id }
  const program = (await import('./programs/minilm.mjs')).prepare(encoder.options)
  await program.step()
  const result = await program.result()
  await compare(encoder.label, program.step, `Ours on ${cpuDevice?.platform.name ?? "a CPU's driver"}`, () => {
    if (!cpuDevice) return undefined
    const driven = JSON.parse(
      execFileSync(process.execPath, [script, JSON.stringify(encoder)], { env, encoding: 'utf8' }),
    )
    check(encoder.label, result, driven.result, 1e-4)
    return summary(driven.samples.slice(2)).median
  })
}
