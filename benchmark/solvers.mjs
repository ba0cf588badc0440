// Dense solvers, sparse products and convolutions along axes: beside CuPy and PyTorch, or on a CPU or the host NumPy.
// Usage: node benchmark/solvers.mjs [--python PATH] [--out results.json] [--side N] [--rows NAMES] [--portable]
// N is a power of 2. With --portable, an NVIDIA GPU gets the kernels that other vendors' GPUs get.

import { parseArgs } from 'node:util'
import { defaultContext, getDevices, scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { backendOf } from '../dist/array/opencl/backend.js'
import { solverRows } from './solver-rows.mjs'
import { addPythonColumns, measure, report } from './timing.mjs'

const MOST_ERROR = 2e-5

const { values: options } = parseArgs({
  options: {
    python: { type: 'string', default: 'python3' },
    out: { type: 'string' },
    side: { type: 'string' },
    rows: { type: 'string' },
    portable: { type: 'boolean' },
  },
})
const device = getDevices().length > 0 ? defaultContext().device : undefined
if (options.portable) backendOf('solvers', defaultContext(), { hasWarps: false, hasTensorCores: false })
const isCpu = !device || device.type === 'cpu'
const side = Number(options.side ?? (!isCpu && device.globalMemSize > 2 ** 33 ? 4096 : 1024))
const lacksDoubles = device?.doubleFpConfig.length === 0

/** @type {import('./timing.mjs').Rows} */
const rows = {}
for (const [name, [label, prepare]] of Object.entries(solverRows(side))) {
  if (options.rows?.split(',').includes(name) === false || (lacksDoubles && name === 'solveDoubles')) continue
  await scope(async () => {
    const work = await prepare()
    const error = await scope(() => work.error(work.run()))
    if (!(error < MOST_ERROR)) throw new Error(`${label} has an error of ${error}`)
    // A scope keeps what it returns, and `ready` gives its arrays back.
    const once = () => scope(() => DeviceArray.ready(...work.run()).then(() => {}))
    rows[name] = { label, DeviceArray: await measure(once) }
  })
}
const settings = { device: device?.name, side, isCpu, rows: Object.keys(rows) }
report(device, rows, addPythonColumns(rows, options.python, 'solver_rows.py', settings), options.out)
