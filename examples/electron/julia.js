// Draws a Julia set on one device.

const { CLContext, scope } = require('opencl-napi')
const { createKernel } = require('opencl-napi/kernel')

const [WIDTH, HEIGHT, STEPS] = [768, 352, 200]

const julia = createKernel(
  /**
   * @param {{ re: number, im: number }} c
   * @param {Uint8ClampedArray} pixels
   */
  (t, c, pixels) => {
    const scale = 1.9 / t.size.y
    let [re, im, step] = [(t.x - t.size.x / 2) * scale, (t.y - t.size.y / 2) * scale, 0]
    for (; step < STEPS && re * re + im * im < 16; step++) [re, im] = [re * re - im * im + c.re, 2 * re * im + c.im]
    const level = step / STEPS
    const colour = [1.4 * level + 0.04, Math.sqrt(level), 0.2 + 2 * Math.sqrt(level) * (1 - level), 1]
    for (let channel = 0; channel < 4; channel++) pixels[4 * (t.y * t.size.x + t.x) + channel] = 255 * colour[channel]
  },
  { uses: () => [STEPS], name: 'julia' },
)

/** @typedef {{ width: number, height: number, pixels: Uint8ClampedArray, milliseconds: number }} Picture */

/**
 * @param {import('opencl-napi').CLDevice} device
 * @returns {Promise<Picture>}
 */
function drawJulia(device) {
  return scope(async () => {
    const context = new CLContext(device, { profiling: true })
    const buffer = context.createBuffer(Uint8ClampedArray, WIDTH * HEIGHT * 4)
    const event = julia.launch({ global: [WIDTH, HEIGHT], event: true }, { re: -0.8, im: 0.156 }, buffer)
    const pixels = await buffer.read()
    return { width: WIDTH, height: HEIGHT, pixels, milliseconds: event.duration }
  })
}

module.exports = { drawJulia }
