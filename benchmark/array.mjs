// DeviceArray beside PyOpenCL, CuPy and plain JS, on the default device.
// Usage: node benchmark/array.mjs [--python PATH] [--out results.json] [--length N] [--no-plain], where N is a power of 4

import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { CLContext, scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { shapeRows } from './shape-rows.mjs'
import { addPythonColumns, complete, measure, report } from './timing.mjs'

const { values: options } = parseArgs({
  options: {
    python: { type: 'string', default: 'python3' },
    out: { type: 'string' },
    length: { type: 'string' },
    'no-plain': { type: 'boolean' },
  },
})

const context = new CLContext()
const { device } = context
const length = Number(options.length ?? (device.type === 'gpu' && device.globalMemSize > 2 ** 32 ? 2 ** 26 : 2 ** 22))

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

const rows = {}
for (const [name, { label, ours }] of Object.entries(OPERATIONS)) {
  await complete(ours())
  rows[name] = { label, DeviceArray: await measure(() => complete(ours())) }
}
for (const [name, { ours, plain, args, mayDiffer }] of options['no-plain'] ? [] : Object.entries(OPERATIONS)) {
  let expected
  // Many short calls have the engine optimise the whole function, as a few long ones would not.
  const few = args.map((data) => (typeof data === 'number' ? data : data.slice(0, 1024)))
  rows[name]['plain JS'] = await measure(
    () => (expected = plain(...args)),
    () => plain(...few),
  )
  await scope(() => check(name, ours(), expected, mayDiffer))
}

console.log(`\nArrays of ${length.toLocaleString('en-US')} elements`)
report(
  device,
  rows,
  addPythonColumns(rows, options.python, 'array_rows.py', { device: device.name, length }),
  options.out,
)
