// What it costs to run long work in pieces, and how soon an abort takes effect: node benchmark/pieces.mjs

import { defaultContext } from 'opencl-napi'

const SOURCE = `
  kernel void even(global float *out, uint side, uint turns) {
    float x = get_global_id(0), y = get_global_id(1);
    for (uint i = 0; i < turns; i++) x = x * 0.999f + y, y = y * 0.5f + 0.25f;
    out[get_global_id(1) * side + get_global_id(0)] = x;
  }

  kernel void mandelbrot(global float *out, uint side, uint turns) {
    const float re = 3.0f * get_global_id(0) / side - 2.1f, im = 3.0f * get_global_id(1) / side - 1.5f;
    uint count = 0;
    for (float x = 0, y = 0, old; count < turns && x * x + y * y < 4; count++) old = x, x = x * x - y * y + re, y = 2 * old * y + im;
    out[get_global_id(1) * side + get_global_id(0)] = count;
  }`
const SECONDS = 3

const context = defaultContext()
const side = context.device.type === 'cpu' ? 1024 : 8192
const global = [side, side]
const out = context.createBuffer(Float32Array, side * side)
const program = await context.buildProgram(SOURCE)

/** @param {() => Promise<unknown>} work */
async function millisecondsOf(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

console.log(`${context.device.name}, ${side} x ${side} work-items. Milliseconds.\n`)
console.log(
  '| | One launch | In pieces, unmeasured | In pieces | Abort to rejection | to an idle queue | Quick | with a signal |',
)
for (const [name, kernel] of Object.entries(program.kernels)) {
  /** @type {(turns: number, options?: object) => Promise<number>} */
  const timed = (turns, options) => millisecondsOf(() => kernel.run({ global, ...options }, out, side, turns))
  let turns = 1
  await timed(turns)
  while ((await timed(turns)) < 100) turns *= 2
  turns = Math.round((turns * 1000 * SECONDS) / (await timed(turns)))
  const times = [await timed(turns), await timed(turns, { split: true }), await timed(turns, { split: true })]

  const controller = new AbortController()
  const running = timed(turns, { split: true, signal: controller.signal }).catch(() => {})
  await new Promise((resolve) => setTimeout(resolve, 500 * SECONDS))
  controller.abort()
  times.push(...(await Promise.all([millisecondsOf(() => running), millisecondsOf(() => context.queue.finish())])))

  const followed = { split: true, signal: new AbortController().signal }
  for (const options of [{ split: true }, followed]) {
    await timed(8, options)
    times.push(await timed(8, options))
  }
  console.log(`| ${name} | ${times.map((it) => it.toFixed(1)).join(' | ')} |`)
}
