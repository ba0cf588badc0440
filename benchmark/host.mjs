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
  const { median } = await measure(operation)
  clearInterval(timer)
  return { median, stall: Math.max(stall, performance.now() - last) }
}

/**
 * @param {string} label
 * @param {{ median: number, stall: number }} ours
 * @param {string} other
 * @param {number | undefined} microseconds
 */
function show(label, { median, stall }, other, microseconds) {
  const theirs = microseconds ? [(microseconds / 1000).toFixed(1), (median / microseconds).toFixed(2)] : ['absent', '']
  console.log(`| ${[label, (median / 1000).toFixed(1), other, ...theirs, stall.toFixed(0)].join(' | ')} |`)
}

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
  const { median } = await measure(() => loop(...plain))
  show(label, await measureWithStall(() => kernel.run(range, ...own)), 'A plain loop', median)
}

const data = [noise(SIDE * SIDE), noise(SIDE * SIDE).reverse()]
const [x, y] = data.map((it) => DeviceArray.from(it, { shape: [SIDE, SIDE] }))
const out = new Float32Array(SIDE * SIDE)
for (const { label, operation, loop } of ARRAY_ROWS.filter(isWanted)) {
  const { median } = await measure(() => loop(data[0], data[1], out, SIDE))
  check(label, /** @type {Float32Array} */ (await scope(() => operation(x, y).toArray())), out, 1e-5)
  show(label, await measureWithStall(storing(() => operation(x, y))), 'Plain loops', median)
}

const matrix = DeviceArray.random(Float32Array, [1024, 1024], { seed: 1 })
const signal = DeviceArray.from(noise(2 ** 21), { type: Complex64 })
const nativeRows = [
  { name: 'product', label: 'Product, 1024^3', operation: () => matrix.matmul(matrix) },
  { name: 'fft', label: 'FFT of 2^20', operation: () => signal.fft() },
].filter(isWanted)
const numpy = nativeRows.length > 0 ? askPython(options.python, 'host_rows.py', {}).NumPy?.samples : undefined
for (const { name, label, operation } of nativeRows)
  show(label, await measureWithStall(storing(operation)), 'NumPy', numpy && summary(numpy[name]).median)

const encoder = {
  label: 'MiniLM encoder, 16 x 32 tokens',
  program: 'minilm',
  options: { batch: 16, length: 32 },
  steps: 8,
}
if (isWanted(encoder)) {
  const script = fileURLToPath(new URL('programs/run-row.mjs', import.meta.url))
  const env = { ...process.env, OPENCL_DEVICE: cpuDevice?.id }
  const driven =
    cpuDevice &&
    JSON.parse(execFileSync(process.execPath, [script, JSON.stringify(encoder)], { env, encoding: 'utf8' }))
  const program = (await import('./programs/minilm.mjs')).prepare(encoder.options)
  await program.step()
  if (driven) check(encoder.label, await program.result(), driven.result, 1e-4)
  const other = `Ours on ${cpuDevice?.platform.name ?? "a CPU's driver"}`
  show(encoder.label, await measureWithStall(program.step), other, driven && summary(driven.samples.slice(3)).median)
}
