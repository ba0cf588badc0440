// How long each call keeps the event loop from turning, on the way from a large image to its result.
// Usage: node benchmark/stalls.mjs. Each figure is the median of five new processes.

import { execFileSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'

const require = createRequire(import.meta.url)
const SAMPLES = 5
const SIDE = 5792
const BYTES = 4 * SIDE * SIDE

/** @type {Record<string, number>} */
const stalls = {}

/**
 * Notes the longest time between two turns of the event loop during `work`, in milliseconds.
 * @template Result
 * @param {string} name
 * @param {() => Result} work
 */
async function watch(name, work) {
  const turn = () => new Promise((resolve) => setTimeout(resolve, 1))
  await turn()
  let last = performance.now()
  stalls[name] = 0
  const timer = setInterval(() => {
    stalls[name] = Math.max(stalls[name], performance.now() - last)
    last = performance.now()
  }, 1)
  const result = await work()
  await turn().then(turn)
  clearInterval(timer)
  return result
}

async function walkThrough() {
  const pixels = new Uint8ClampedArray(BYTES).fill(100)
  const cl = await watch('Importing the package', () => require('opencl-napi'))
  const [{ createKernel }, { DeviceArray }] = await watch('Importing kernels and arrays', () => [
    require('opencl-napi/kernel'),
    require('opencl-napi/array'),
  ])
  const { upload } = require('../examples/support/upload.cjs')
  await watch('systemInfo', () => cl.systemInfo())
  const context = await watch('Making a context', () => cl.defaultContext())
  await watch('The first compile in a process', () =>
    createKernel((t, it) => {
      it[t.x] *= 2
    }).compile(new Int32Array(1)),
  )
  await watch('The first array operation', () => DeviceArray.from([1, 2]).mul(2).toArray())
  const buffer = await watch('Uploading in parts', () => upload(context, pixels))
  /** @param {number} level A different one makes a different program. */
  const make = (level) =>
    createKernel(
      (t, bytes) => {
        bytes[t.x] = level - bytes[t.x]
      },
      { uses: () => [level] },
    )
  // Two random levels keep the driver's own cache from knowing the programs.
  const [invert, other] = await watch('createKernel', () =>
    [0, 1].map(() => make(256 + Math.floor(1e6 * Math.random()))),
  )
  await watch('compile', () => invert.compile(buffer))
  await watch('The first launch, after compile', () => invert.launch(BYTES, buffer))
  await watch('Reading a buffer', () => buffer.read())
  const darker = await watch('Array operations', () =>
    DeviceArray.wrap(buffer)
      .map((level) => level / 2)
      .ready(),
  )
  await watch('toArray', () => darker.toArray())
  await watch('The first launch, without compile', () => other.launch(BYTES, buffer))
  await context.queue.finish()
  await watch('Releasing a buffer', () => buffer.release())
  await watch('createBuffer of an array', () => context.createBuffer(pixels))
  await watch('DeviceArray.from', () => DeviceArray.from(pixels).ready())
  await watch('run with an array', () => invert.run(BYTES, pixels))
  return context.device.name
}

if (process.argv.includes('--sample')) {
  console.log(JSON.stringify({ device: await walkThrough(), stalls }))
} else {
  const sample = () =>
    JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), '--sample'], { encoding: 'utf8' }))
  const samples = Array.from({ length: SAMPLES }, sample)
  console.log(`${samples[0].device}, ${Math.round(BYTES / 2 ** 20)} MiB. The longest stall in ms: median (most).\n`)
  for (const name of Object.keys(samples[0].stalls)) {
    const sorted = samples.map((it) => it.stalls[name]).sort((a, b) => a - b)
    console.log(`| ${name} | ${sorted[SAMPLES >> 1].toFixed(0)} (${sorted.at(-1).toFixed(0)}) |`)
  }
}
