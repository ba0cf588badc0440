// Draws a Julia set on one device, with many samples in each pixel to smooth it.

const { scope } = require('opencl-napi')
const { createKernel } = require('opencl-napi/kernel')

const [WIDTH, HEIGHT, STEPS] = [1024, 400, 200]
const C = { re: -0.8, im: 0.156 }

const julia = createKernel(
  /**
   * @param {{ re: number, im: number }} c
   * @param {number} side A pixel has so many samples across and down.
   * @param {Uint8ClampedArray} pixels
   */
  (t, c, side, pixels) => {
    const scale = 1.9 / t.size.y
    const sums = [0, 0, 0]
    for (let sample = 0; sample < side * side; sample++) {
      let re = (t.x + (sample % side) / side - t.size.x / 2) * scale
      let im = (t.y + Math.floor(sample / side) / side - t.size.y / 2) * scale
      let step = 0
      for (; step < STEPS && re * re + im * im < 16; step++) [re, im] = [re * re - im * im + c.re, 2 * re * im + c.im]
      const level = step / STEPS
      sums[0] += 1.4 * level + 0.04
      sums[1] += Math.sqrt(level)
      sums[2] += 0.2 + 2 * Math.sqrt(level) * (1 - level)
    }
    const at = 4 * (t.y * t.size.x + t.x)
    for (let channel = 0; channel < 3; channel++) pixels[at + channel] = (255 * sums[channel]) / (side * side)
    pixels[at + 3] = 255
  },
  // Most desktop GPUs are far quicker in single precision, and a picture needs no more.
  { uses: () => [STEPS], name: 'julia', precision: 'single' },
)

/** @typedef {{ width: number, height: number, pixels: Uint8ClampedArray }} Picture */

/**
 * @param {import('opencl-napi').CLContext} context
 * @param {number} side
 * @param {Pick<import('opencl-napi').RunRange, 'signal' | 'onProgress'>} following
 * @returns {Promise<Picture>}
 */
function drawJulia(context, side, following) {
  return scope(async () => {
    const buffer = context.createBuffer(Uint8ClampedArray, WIDTH * HEIGHT * 4)
    const range = { global: [WIDTH, HEIGHT] }
    // Without this, the first run would block for the compiler, and the process could not hear of a cancel meanwhile.
    await julia.compile(range, C, side, buffer)
    await julia.run({ ...range, ...following }, C, side, buffer)
    return { width: WIDTH, height: HEIGHT, pixels: await buffer.read() }
  })
}

module.exports = { drawJulia }
