// Draws a Julia set on one device.

const { CLContext, scope } = require('opencl-napi')

const [WIDTH, HEIGHT] = [768, 352]

const SOURCE = `
kernel void julia(float2 c, global uchar4 *pixels) {
  int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
  float2 z = (float2)(x - width / 2, y - height / 2) * (1.9f / height);
  int step = 0;
  for (; step < 200 && dot(z, z) < 16; step++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  float level = step / 200.0f;
  float3 color = (float3)(1.4f * level + 0.04f, sqrt(level), 0.2f + 2 * sqrt(level) * (1 - level));
  pixels[y * width + x] = convert_uchar4_sat((float4)(color, 1) * 255);
}`

/** @typedef {{ width: number, height: number, pixels: Uint8ClampedArray, milliseconds: number }} Picture */

/**
 * @param {import('opencl-napi').CLDevice} device
 * @returns {Promise<Picture>}
 */
function drawJulia(device) {
  return scope(async () => {
    const context = new CLContext(device, { profiling: true })
    const { kernels } = await context.buildProgram(SOURCE)
    const buffer = context.createBuffer(Uint8ClampedArray, WIDTH * HEIGHT * 4)
    const event = kernels.julia.launch({ global: [WIDTH, HEIGHT], event: true }, [-0.8, 0.156], buffer)
    const pixels = await buffer.read()
    return { width: WIDTH, height: HEIGHT, pixels, milliseconds: event.duration }
  })
}

module.exports = { drawJulia }
