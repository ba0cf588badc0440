// Kernels in JavaScript beside the same algorithms in OpenCL C, on the default device; then a launch, and a translation.
// Usage: node benchmark/kernel.mjs [--out results.json] [--side N], where N is a multiple of 256

import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { CLBuffer, CLContext, defaultContext, scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { kernelRows, saxpy } from './kernel-rows.mjs'
import { report, summary } from './timing.mjs'

/** @typedef {{ launch(range: any, ...args: any[]): unknown }} Launcher */

const { values: options } = parseArgs({ options: { out: { type: 'string' }, side: { type: 'string' } } })
const context = defaultContext()
const { device, queue } = context
// A context that shows the same device without its doubles, as Apple's GPUs and most of Intel's are.
const posed = new Proxy({}, { get: (_, key) => (key === 'doubleFpConfig' ? [] : Reflect.get(device, key)) })
const withoutDoubles = Object.defineProperty(new CLContext(device), 'devices', { value: [posed] })
const file = new URL('kernel-rows.cl', import.meta.url)
const roundsDivision = device.singleFpConfig.includes('correctly-rounded-divide-sqrt')
const exact = await context.buildProgram(
  { file },
  { defines: { ROUNDS_AS_JAVASCRIPT: true }, flags: roundsDivision ? ['-cl-fp32-correctly-rounded-divide-sqrt'] : [] },
)
// By default, a compiler may fuse a product with a sum and approximate a quotient, which gives other results.
const loose = await context.buildProgram({ file })

/** A function of 100 lines, which differs with `seed`. */
function longFunction(/** @type {number} */ seed) {
  const part = (/** @type {number} */ k) => `
    const w${k} = x[(t.x + ${k}) % x.length] * ${seed}.5
    for (let i = 0; i < n; i++) {
      h = Math.imul(h ^ (h >>> 15), ${2 * k + 1}) + i | 0
      if (h & 1) {
        sum += Math.sqrt(w${k} * i)
      } else {
        sum -= Math.min(w${k}, y[i])
      }
    }
    y[t.x] = sum + (h >>> 8)`
  return new Function(
    't',
    'n',
    'x',
    'y',
    `let h = t.x, sum = 0${Array.from({ length: 10 }, (_, k) => part(k)).join('')}`,
  )
}
// These come first, so that they are the process's first translations, as a user's would be.
const translations = Array.from({ length: 21 }, (_, seed) => {
  const [fn, start] = [longFunction(seed), performance.now()]
  createKernel(/** @type {never} */ (fn)).source(8, new Float32Array(64), new Float32Array(64))
  return 1000 * (performance.now() - start)
})

/** A sample is so many launches and one wait, since a wait with checks also reads their record. */
const BATCH = 5

/** @type {(fn: import('./kernel-rows.mjs').Row['fn'], uses?: () => unknown[]) => Record<string, Launcher>} */
const columnsOf = (fn, uses) => ({
  'OpenCL C': exact.kernels[fn.name],
  'no checks': createKernel(fn, { uses, precision: 'single', checks: false }),
  checks: createKernel(fn, { uses, precision: 'single' }),
  'OpenCL C, inexact': loose.kernels[fn.name],
})

/** @type {import('./timing.mjs').Rows} */
const rows = {}
for (const [name, { label, fn, uses, range, inputs, output }] of Object.entries(
  kernelRows(Number(options.side ?? (device.type === 'cpu' ? 512 : 4096))),
)) {
  await scope(async () => {
    const [given, results] = [inputs().map((it) => (it instanceof DeviceArray ? it.buffer : it)), []]
    rows[name] = { label }
    const columns = []
    for (const [column, kernel] of Object.entries(columnsOf(fn, uses))) {
      const out = output().buffer
      kernel.launch(range, ...given, out)
      const result = Buffer.from((await out.read()).buffer)
      results.push(result)
      assert.ok(column.endsWith('inexact') || result.equals(results[0]), `${name} differs with ${column}`)
      columns.push({ column, kernel, out, samples: /** @type {number[]} */ ([]) })
    }
    // The columns take turns, so that a change in the machine's speed touches all alike.
    for (let round = 0, end = performance.now() + 3000; round < 5 || performance.now() < end; round++) {
      for (const { kernel, out, samples } of columns) {
        const start = performance.now()
        for (let turn = 0; turn < BATCH; turn++) kernel.launch(range, ...given, out)
        await queue.finish()
        samples.push((1000 * (performance.now() - start)) / BATCH)
      }
    }
    for (const { column, samples } of columns) rows[name][column] = summary(samples)

    // The default's doubles, and the same in software. Software is so slow that one launch is a sample.
    const ofDoubles = []
    for (const [column, home] of Object.entries({ default: context, 'software doubles': withoutDoubles })) {
      const kernel = createKernel(fn, { uses, context: home })
      const own = await Promise.all(
        [...given, output().buffer].map(async (it) =>
          it instanceof CLBuffer ? home.createBuffer(await it.read()) : it,
        ),
      )
      kernel.launch(range, ...own)
      ofDoubles.push(Buffer.from((await /** @type {CLBuffer} */ (own.at(-1)).read()).buffer))
      const samples = []
      for (const end = performance.now() + 2000; samples.length < 7 && performance.now() < end; ) {
        const start = performance.now()
        for (let count = 0; count < (home === context ? BATCH : 1); count++) kernel.launch(range, ...own)
        await home.queue.finish()
        samples.push((1000 * (performance.now() - start)) / (home === context ? BATCH : 1))
      }
      rows[name][column] = summary(samples)
    }
    assert.ok(ofDoubles[0].equals(ofDoubles[1]), `${name} differs with doubles in software`)
  })
}

const [x, y] = [context.createBuffer(Float32Array, 64), context.createBuffer(Float32Array, 64)]
const launchers = Object.entries(columnsOf(saxpy))
  .slice(0, 3)
  .map(([column, kernel]) => ({ column, kernel, samples: /** @type {number[]} */ ([]) }))
for (let round = 0; round < 120; round++) {
  for (const { kernel, samples } of launchers) {
    const start = performance.now()
    for (let turn = 0; turn < 250; turn++) kernel.launch(64, turn + 0.5, x, y)
    samples.push(4000 * (performance.now() - start))
    await queue.finish()
  }
}
rows.launch = {
  label: '1,000 warm launches',
  ...Object.fromEntries(launchers.map(({ column, samples }) => [column, summary(samples.slice(20))])),
}

rows.translation = { label: 'parse and translate 100 lines', checks: summary(translations) }
report(device, rows, {}, options.out)
