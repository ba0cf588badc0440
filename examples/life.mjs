// The game of life, with a kernel written in JavaScript: node examples/life.mjs

import assert from 'node:assert/strict'
import { defaultContext } from 'opencl-napi'
import { createKernel } from 'opencl-napi/kernel'

const [WIDTH, HEIGHT, GENERATIONS] = [64, 20, 100]

/** Mixes the bits of a 32-bit integer. It gives the same on a device as here. */
function hash(/** @type {number} */ seed) {
  const mixed = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b)
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0
}

const scatter = createKernel(
  (t, cells) => {
    cells[t.x] = hash(t.x + 1) % 3 === 0
  },
  { uses: () => [hash] },
)

const step = createKernel((t, before, after) => {
  const { x: width, y: height } = t.size
  const at = (/** @type {number} */ x, /** @type {number} */ y) =>
    before[((y + height) % height) * width + ((x + width) % width)]
  let living = 0
  for (const dy of [-1, 0, 1]) for (const dx of [-1, 0, 1]) living += at(t.x + dx, t.y + dy)
  after[t.y * width + t.x] = living === 3 || (living === 4 && at(t.x, t.y) === 1)
})

// `run` takes typed arrays, and copies back those that the kernel writes.
const first = new Uint8Array(WIDTH * HEIGHT)
await scatter.run(first.length, first)

// `launch` takes memory that stays on the device, and does not wait.
const buffers = [defaultContext().createBuffer(first), defaultContext().createBuffer(first)]
for (let generation = 0; generation < GENERATIONS; generation++) {
  step.launch([WIDTH, HEIGHT], buffers[0], buffers[1])
  buffers.reverse()
}
const last = await buffers[0].read()

// `runOnHost` runs the function itself, so a breakpoint in it works.
const arrays = [first, first.slice()]
for (let generation = 0; generation < GENERATIONS; generation++) {
  step.runOnHost([WIDTH, HEIGHT], arrays[0], arrays[1])
  arrays.reverse()
}
assert.deepEqual(last, arrays[0])

for (let y = 0; y < HEIGHT; y++) {
  console.log(Array.from(last.subarray(y * WIDTH, (y + 1) * WIDTH), (cell) => (cell ? '#' : '.')).join(''))
}
console.log(`After ${GENERATIONS} generations, the device and JavaScript agree on all ${last.length} cells.`)
