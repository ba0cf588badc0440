// Runs generated functions in JavaScript and on a device, and compares the results bit for bit.

import assert from 'node:assert/strict'
import { compileFunction } from 'node:vm'
import { createKernel } from 'opencl-napi/kernel'
import { randomFunctionOfArrays } from './array-generator.mjs'
import { randomFunction } from './generator.mjs'
import { randomFunctionOfObjects } from './object-generator.mjs'
import { randomFunctionOfTables } from './table-generator.mjs'

const GENERATORS = {
  numbers: randomFunction,
  objects: randomFunctionOfObjects,
  arrays: randomFunctionOfArrays,
  tables: randomFunctionOfTables,
}

const REALS = [
  0,
  -0,
  1,
  -1,
  0.5,
  -0.5,
  2.5,
  -3.5,
  0.49999999999999994,
  0.1,
  7.75,
  255.5,
  1e-310,
  1e-40,
  -1e-45,
  3.4e38,
  16777217,
  1 / 3,
  1e308,
  1e30,
  -1e18,
  Number.NaN,
]
const FAR = [
  Infinity,
  -Infinity,
  2 ** 31,
  -(2 ** 31) - 1,
  2 ** 32,
  2 ** 32 + 0.5,
  2 ** 53,
  -(2 ** 53),
  2 ** 52 - 0.5,
  2 ** 63,
]
const INTS = [0, 1, -1, 2, 3, -3, 5, 7, -8, 31, 32, 33, 64, 100, 46341, 16777217, 2 ** 31 - 1, -(2 ** 31), -123456789]
const BIGINTS = [
  0n,
  1n,
  -1n,
  5n,
  -9n,
  2n ** 32n,
  2n ** 53n + 1n,
  2n ** 63n - 1n,
  -(2n ** 63n),
  0x0123456789abcdefn,
  -3n << 40n,
]

/** The steps have no factor in common with the lists' lengths, so the work-items get many different combinations. */
function inputsFor(items, seed) {
  const spread = (Type, values, step) =>
    Type.from(
      { length: items },
      (_, id) => values[(id * step + Math.floor(id / values.length) + seed * step * step) % values.length],
    )
  const reals = [...REALS, ...FAR]
  return {
    a: spread(Float64Array, reals, 1),
    b: spread(Float64Array, reals, 7),
    f: spread(Float32Array, reals, 11),
    g: spread(Float32Array, reals, 13),
    i: spread(Int32Array, INTS, 1),
    j: spread(Int32Array, INTS, 5),
    u: spread(Uint32Array, INTS, 8),
    byte: spread(Uint8Array, INTS, 3),
    p: spread(BigInt64Array, BIGINTS, 1),
    q: spread(BigUint64Array, BIGINTS, 4),
  }
}

/** One kernel calls many functions, since a build takes far longer than a run. In single precision, a result is shown in three parts. */
function kernelOf(functions, isDouble) {
  const stores = isDouble ? 'out[at] = r' : 'out[at] = r; low[at] = r; rest[at] = r % 1000003'
  const calls = functions.map(
    (fn, index) =>
      `{ const at = ${index} * t.size.x + id, r = (${fn})(a, b, f, g, x, i, j, u, byte, id, n, p, q); ${stores} }`,
  )
  // Unlike `new Function`, this works where the tests forbid making code from text.
  return compileFunction(
    `
    const id = t.x, a = ${isDouble ? 'inputs.a[id]' : 0}, b = ${isDouble ? 'inputs.b[id]' : 0}, f = inputs.f[id], g = inputs.g[id]
    const i = inputs.i[id], j = inputs.j[id], u = inputs.u[id], byte = inputs.byte[id], p = inputs.p[id], q = inputs.q[id]
    ${calls.join('\n')}`,
    ['t', 'inputs', 'n', 'x', 'out', 'low', 'rest'],
  )
}

const DRAWS = 4096

/** Calls `fn` for each work-item, with a `Math.random` that gives what it gives in a kernel that does nothing but draw. */
async function withDraws(items, seed, options, fn) {
  const [draws, { random }] = [new Float64Array(items * DRAWS), Math]
  await createKernel((t, out, count) => {
    for (let k = 0; k < count; k++) out[t.x * count + k] = Math.random()
  }, options).run({ global: items, seed }, draws, DRAWS)
  try {
    for (let x = 0; x < items; x++) {
      const own = draws.subarray(x * DRAWS, (x + 1) * DRAWS).values()
      Math.random = () => own.next().value
      fn(x)
    }
  } finally {
    Math.random = random
  }
}

/**
 * Checks `count` functions from `seed` on. In single precision they have only whole numbers, which are exact there too.
 * Throws with the first function that differs.
 */
export async function compareWithJavaScript({
  context,
  seed,
  count,
  precision,
  items = 64,
  checks = true,
  kind = 'numbers',
}) {
  const isDouble = precision === 'double'
  const functions = Array.from({ length: count }, (_, index) => GENERATORS[kind](seed + index, isDouble))
  const [fn, inputs, n] = [kernelOf(functions, isDouble), inputsFor(items, seed % 1000), [3, 0, 6][seed % 3]]
  const fraction = [0.1, 2.5, 7, -0, 2 ** -140][seed % 5]
  const outputs = () =>
    [isDouble ? Float64Array : Float32Array, Int32Array, Int32Array].map((Type) => new Type(count * items))
  const [expected, actual, kernel] = [outputs(), outputs(), createKernel(fn, { context, precision, checks })]
  const call = (x) => fn({ x, size: { x: items } }, inputs, n, fraction, ...expected)
  if (kind === 'objects') await withDraws(items, seed, { context, precision }, call)
  else for (let x = 0; x < items; x++) call(x)
  try {
    await kernel.run({ global: items, seed }, inputs, n, fraction, ...actual)
  } finally {
    kernel.release()
  }
  for (const [part, values] of expected.entries()) {
    const at = values.findIndex((value, index) => !Object.is(value, actual[part][index]))
    if (at < 0) continue
    const [number, id] = [Math.floor(at / items), at % items]
    const given = Object.entries(inputs).map(
      ([name, array]) => `${name} = ${Object.is(array[id], -0) ? '-0' : array[id]}`,
    )
    const place = `seed ${seed + number} in ${precision} precision, for id = ${id}, n = ${n}, x = ${fraction}, ${given.join(', ')}`
    assert.equal(
      actual[part][at],
      values[at],
      `${place}: output ${part} is ${actual[part][at]}, not ${values[at]}\n${functions[number]}`,
    )
  }
}

/** Checks that the host gives the device's bits in single precision, for functions with fractions, where JavaScript is no oracle. */
export async function compareWithDevice({ context, seed, count, items = 64 }) {
  const functions = Array.from({ length: count }, (_, index) => randomFunction(seed + index, true))
  const [fn, inputs] = [kernelOf(functions, true), inputsFor(items, seed % 1000)]
  const results = []
  for (const own of [undefined, context]) {
    const out = new Float64Array(count * items)
    const unused = new Int32Array(1)
    await createKernel(fn, { context: own, precision: 'single' }).run(items, inputs, 3, 0.1, out, unused, unused)
    results.push(out)
  }
  const [onHost, onDevice] = results
  const at = onHost.findIndex((value, index) => !Object.is(value, onDevice[index]))
  const given = Object.entries(inputs).map(([name, array]) => `${name} = ${array[at % items]}`)
  const place = `seed ${seed + Math.floor(at / items)}, id = ${at % items}, ${given.join(', ')}`
  assert.ok(
    at < 0,
    `${place}: the host gives ${onHost[at]}, and the device ${onDevice[at]}\n${functions[Math.floor(at / items)]}`,
  )
}
