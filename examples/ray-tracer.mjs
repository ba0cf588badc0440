// A ray tracer that is written with classes, as a kernel: node examples/ray-tracer.mjs [out.png]

import { createKernel } from 'opencl-napi/kernel'
import { readArguments } from './support/command-line.mjs'
import { writePng } from './support/picture.mjs'
import { colourAt, ringOfBalls, Vector } from './support/tracing.mjs'

const { words, options } = readArguments(['[out.png]'], { width: [960, 8, 8192], height: [540, 8, 8192] })
const [output = 'ray-tracer.png'] = words
const { width, height } = options
const RAYS = 8

const render = createKernel(
  (t, scene, pixels) => {
    // Several rays through random points of the pixel smooth the edges.
    let sum = new Vector(0, 0, 0)
    for (let ray = 0; ray < RAYS; ray++) {
      const right = (2 * (t.x + Math.random()) - t.size.x) / t.size.y
      const up = 1 - (2 * (t.y + Math.random())) / t.size.y
      sum = sum.plus(colourAt(right, up, scene))
    }
    const levels = [sum.x, sum.y, sum.z].map((light) => 255 * Math.sqrt(light / RAYS))
    pixels.set([...levels, 255], 4 * (t.y * t.size.x + t.x))
  },
  // What `colourAt` needs in turn is found through its own closure.
  { uses: () => [colourAt, RAYS, Vector], precision: 'single' },
)

const pixels = new Uint8ClampedArray(4 * width * height)
await render.run({ global: [width, height], seed: 1 }, ringOfBalls(), pixels)
await writePng(output, { width, height, data: pixels })
console.log(`${RAYS * width * height} rays in ${output}`)
