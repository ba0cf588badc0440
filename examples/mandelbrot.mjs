// Lists the devices, renders the Mandelbrot set on the best one, and checks every pixel against plain JavaScript.

import { CLContext, getDevices, selectDevice } from 'opencl-napi'
import { Failure, readArguments, timed } from './support/command-line.mjs'
import { writePng } from './support/picture.mjs'

const { words, options } = readArguments(['[mandelbrot.png]'], { width: [1600, 1, 8192], iterations: [500, 1, 65_535] })
const [output = 'mandelbrot.png'] = words
const { width, iterations } = options
const height = Math.ceil(width * 0.75)

const { fround } = Math
const spacing = fround(3.2 / width)
const corner = [fround(-2.3 + spacing / 2), fround((-spacing * (height - 1)) / 2)]

const SOURCE = `
  // A fused multiply-add rounds once where JavaScript rounds twice, and near the edge one bit changes the count.
  #pragma OPENCL FP_CONTRACT OFF

  kernel void mandelbrot(global ushort *counts, float2 corner, float spacing, uint iterations) {
    size_t column = get_global_id(0), row = get_global_id(1);
    float cx = corner.x + column * spacing, cy = corner.y + row * spacing;
    float x = 0, y = 0;
    uint count = 0;
    for (; count < iterations; count++) {
      float xx = x * x, yy = y * y;
      if (xx + yy > 4) break;
      y = 2 * x * y + cy;
      x = xx - yy + cx;
    }
    counts[row * get_global_size(0) + column] = count;
  }`

/**
 * The same work in the same 32-bit arithmetic.
 * @returns {Uint16Array}
 */
function renderInJavaScript() {
  const counts = new Uint16Array(width * height)
  for (let pixel = 0; pixel < counts.length; pixel++) {
    const cx = fround(corner[0] + fround((pixel % width) * spacing))
    const cy = fround(corner[1] + fround(Math.floor(pixel / width) * spacing))
    let count = 0
    for (let x = 0, y = 0; count < iterations; count++) {
      const xx = fround(x * x)
      const yy = fround(y * y)
      if (fround(xx + yy) > 4) break
      y = fround(fround(2 * x * y) + cy)
      x = fround(fround(xx - yy) + cx)
    }
    counts[pixel] = count
  }
  return counts
}

/**
 * Black inside the set; outside, from night blue through white to gold as points take longer to leave.
 * @param {Uint16Array} counts
 * @returns {Uint8Array}
 */
function paint(counts) {
  const stops = [0x020618, 0x0b2a6b, 0x3f8fd8, 0xf2f8ff, 0xffb020, 0x8a2a08]
  const palette = new Uint8Array((iterations + 1) * 4).fill(255).fill(0, -4, -1)
  for (let count = 0; count < iterations; count++) {
    const place = (stops.length - 1) * (Math.log1p(count) / Math.log1p(iterations)) ** 1.3
    const [index, part] = [Math.floor(place), place % 1]
    const mix = (/** @type {number} */ shift) =>
      ((stops[index] >> shift) & 255) * (1 - part) + ((stops[index + 1] >> shift) & 255) * part
    palette.set([16, 8, 0].map(mix), count * 4)
  }
  const colors = new Uint32Array(palette.buffer)
  return new Uint8Array(new Uint32Array(counts).map((count) => colors[count]).buffer)
}

const best = selectDevice()
console.log('OpenCL devices, best first:')
for (const device of getDevices()) {
  const memory = `${(device.globalMemSize / 2 ** 30).toFixed(1)} GiB`
  const facts = [device.type, `${device.maxComputeUnits} compute units`, memory, device.platform.name]
  console.log(`${device === best ? '*' : ' '} ${device.name} (${facts.join(', ')})`)
}

const context = new CLContext(best)
const buffer = context.createBuffer(Uint16Array, width * height)
const [render, setupTime] = await timed(async () => {
  const { kernels } = await context.buildProgram(SOURCE)
  const run = () => {
    kernels.mandelbrot.launch([width, height], buffer, corner, spacing, iterations)
    return buffer.read()
  }
  // Some drivers finish compiling only at the first launch.
  await run()
  return run
})
const [counts, deviceTime] = await timed(render)
const [expected, plainTime] = await timed(renderInJavaScript)

console.log(`\nMandelbrot set, ${width} x ${height} pixels, up to ${iterations} iterations`)
console.log(`  OpenCL      ${deviceTime.padStart(10)}  (after ${setupTime} for the build and a first run)`)
console.log(`  JavaScript  ${plainTime.padStart(10)}  (one thread)`)

const agreeing = counts.reduce((sum, count, pixel) => sum + Number(count === expected[pixel]), 0)
console.log(`${agreeing} of ${counts.length} pixels equal JavaScript's`)
// A compiler that fuses in spite of the pragma changes a few pixels on the edge.
if (agreeing < counts.length * 0.99) throw new Failure(`${best.name} computed another picture than JavaScript`)

await writePng(output, { width, height, data: paint(counts) })
console.log(`Wrote ${output}`)
