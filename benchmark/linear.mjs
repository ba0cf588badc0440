// Matrix products, Fourier transforms and correlation on the default device: beside CuPy and CLBlast, or NumPy on a CPU.
// Usage: node benchmark/linear.mjs [--python PATH] [--out results.json] [--side N] [--portable]
// N is a power of 2. With --portable, an NVIDIA GPU gets the kernels that other vendors' GPUs get.

import { parseArgs } from 'node:util'
import { defaultContext, scope } from 'opencl-napi'
import { backendOf } from '../dist/array/opencl/backend.js'
import { check, linearRows } from './linear-rows.mjs'
import { addPythonColumns, complete, measure, report } from './timing.mjs'

const { values: options } = parseArgs({
  options: {
    python: { type: 'string', default: 'python3' },
    out: { type: 'string' },
    side: { type: 'string' },
    portable: { type: 'boolean' },
  },
})
const { device } = defaultContext()
if (options.portable) backendOf('linear', defaultContext(), { hasWarps: false, hasTensorCores: false })
const isCpu = device.type === 'cpu'
const side = Number(options.side ?? (!isCpu && device.globalMemSize > 2 ** 33 ? 4096 : 1024))

/**
 * In the order of loops that goes along memory, which is the faster one.
 * @param {Float32Array} a
 * @param {Float32Array} out
 * @param {number} size
 */
function plainSquare(a, out, size) {
  out.fill(0)
  for (let i = 0; i < size; i++) {
    for (let k = 0; k < size; k++) {
      const factor = a[i * size + k]
      for (let j = 0; j < size; j++) out[i * size + j] += factor * a[k * size + j]
    }
  }
}

/** @type {import('./timing.mjs').Rows} */
const rows = {}
for (const [name, [label, prepare]] of Object.entries(linearRows(side))) {
  await scope(async () => {
    // V8 optimizes a function only after some thousand calls, which with the large operands would take many seconds.
    const small = isCpu ? undefined : await linearRows(256)[name][1]()
    for (let turn = 0; small && turn < 5000; turn++) await complete(small.run())
    const work = await prepare()
    await check(name, work)
    rows[name] = { label, DeviceArray: await measure(() => complete(work.run())) }
  })
}
if (isCpu) {
  const [a, out] = [Float32Array.from({ length: side * side }, Math.random), new Float32Array(side * side)]
  rows.product['plain JS'] = await measure(
    () => plainSquare(a, out, side),
    () => plainSquare(a.subarray(0, 1024), out.subarray(0, 1024), 32),
  )
}
report(
  device,
  rows,
  addPythonColumns(rows, options.python, 'linear_rows.py', { device: device.name, side, isCpu }),
  options.out,
)
