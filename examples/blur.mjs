// A Gaussian blur of a JPEG or PNG. It goes tile by tile, so the device needs the same little memory for any photo.

import { CLContext } from 'opencl-napi'
import { Failure, readArguments, timed } from './support/command-line.mjs'
import { readPicture, writePng } from './support/picture.mjs'

/** @typedef {import('./support/picture.mjs').Picture} Picture */

// The largest tile with its margins takes 72 MiB, and every full-profile device allows a buffer 128 MiB.
const { words, options } = readArguments(['<photo>', '<out.png>'], { radius: [12, 1, 128], tile: [2048, 1, 2048] })
const [input, output] = words
const { radius, tile } = options
const CHECKED_TAPS = 10_000_000

const SOURCE = `
  // A tile is 'width' wide. With the margins that the photo has around it, it has 'size' and lies at 'start'.
  kernel void across(global const uchar4 *photo, global float4 *sums, constant float *weights,
      int width, int2 size, int2 start) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width) return;
    float4 sum = 0;
    for (int i = -RADIUS; i <= RADIUS; i++) {
      float4 pixel = convert_float4(photo[y * size.x + clamp(start.x + x + i, 0, size.x - 1)]);
      // Colour counts by its alpha, or what is hidden under transparent pixels would bleed out.
      sum += weights[i + RADIUS] * (float4)(pixel.xyz * pixel.w, pixel.w);
    }
    sums[y * width + x] = sum;
  }

  kernel void down(global const float4 *sums, global uchar4 *blurred, constant float *weights,
      int width, int2 size, int2 start) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width) return;
    float4 sum = 0;
    for (int i = -RADIUS; i <= RADIUS; i++) {
      sum += weights[i + RADIUS] * sums[clamp(start.y + y + i, 0, size.y - 1) * width + x];
    }
    if (sum.w > 0) sum.xyz /= sum.w;
    blurred[y * width + x] = convert_uchar4_sat_rte(sum);
  }`

// The radius is three standard deviations.
const bell = Array.from({ length: 2 * radius + 1 }, (_, index) => Math.exp(-4.5 * (index / radius - 1) ** 2))
const area = bell.reduce((sum, weight) => sum + weight)
const weights = bell.map((weight) => weight / area)

/**
 * The tiles along one side: where each starts, its length, and the same with its margins.
 * @param {number} side
 * @returns {{ start: number, length: number, outerStart: number, outerLength: number }[]}
 */
function spans(side) {
  return Array.from({ length: Math.ceil(side / tile) }, (_, index) => {
    const [start, end] = [index * tile, Math.min((index + 1) * tile, side)]
    const outerStart = Math.max(start - radius, 0)
    return { start, length: end - start, outerStart, outerLength: Math.min(end + radius, side) - outerStart }
  })
}

/**
 * @param {CLContext} context
 * @param {Picture} picture
 * @returns {Promise<Picture>}
 */
async function blur(context, { width, height, data }) {
  const { kernels } = await context.buildProgram(SOURCE, { defines: { RADIUS: radius } })
  const [outerWidth, outerHeight] = [width, height].map((side) => Math.min(side, tile + 2 * radius))
  const pixels = context.createBuffer(4 * outerWidth * outerHeight)
  const sums = context.createBuffer(Float32Array, 4 * Math.min(width, tile) * outerHeight)
  const taps = context.createBuffer(new Float32Array(weights))
  const result = new Uint8Array(data.length)
  const hostRowPitch = 4 * width
  // Left to choose, a driver must take a divisor of the width, and a photo's may be prime.
  const lanes = Math.min(64, ...Object.values(kernels).map((kernel) => kernel.getWorkGroupInfo().workGroupSize))
  const groups = { local: [lanes, 1], roundUp: true }

  for (const y of spans(height)) {
    for (const x of spans(width)) {
      const size = [x.outerLength, y.outerLength]
      const start = [x.start - x.outerStart, y.start - y.outerStart]
      const hostOrigin = [4 * x.outerStart, y.outerStart]
      await pixels.writeRect(data, [4 * x.outerLength, y.outerLength], { hostOrigin, hostRowPitch })
      kernels.across.launch({ global: [x.length, y.outerLength], ...groups }, pixels, sums, taps, x.length, size, start)
      kernels.down.launch({ global: [x.length, y.length], ...groups }, sums, pixels, taps, x.length, size, start)
      await pixels.readRect([4 * x.length, y.length], {
        into: result,
        hostOrigin: [4 * x.start, y.start],
        hostRowPitch,
      })
    }
  }
  return { width, height, data: result }
}

/**
 * One blurred pixel, straight from the definition.
 * @param {Picture} picture
 * @param {number} pixel
 * @returns {number[]}
 */
function blurInJavaScript({ width, height, data }, pixel) {
  const sum = [0, 0, 0, 0]
  for (let j = -radius; j <= radius; j++) {
    const row = Math.min(Math.max(Math.floor(pixel / width) + j, 0), height - 1)
    for (let i = -radius; i <= radius; i++) {
      const at = 4 * (row * width + Math.min(Math.max((pixel % width) + i, 0), width - 1))
      const weight = weights[i + radius] * weights[j + radius] * data[at + 3]
      for (let channel = 0; channel < 3; channel++) sum[channel] += weight * data[at + channel]
      sum[3] += weight
    }
  }
  return sum.map((value, channel) => Math.round(channel < 3 && sum[3] > 0 ? value / sum[3] : value))
}

const photo = await readPicture(input)
const context = new CLContext()
const [blurred, time] = await timed(() => blur(context, photo))
console.log(`Blurred ${photo.width} x ${photo.height} pixels on ${context.device} in ${time}, with the build`)

// JavaScript would take minutes over all of a large photo, so there it checks an even spread of pixels.
const total = photo.width * photo.height
const checked = Math.min(total, Math.ceil(CHECKED_TAPS / weights.length ** 2))
let largest = 0
for (let index = 0; index < checked; index++) {
  const pixel = Math.floor((index * total) / checked)
  const differences = blurInJavaScript(photo, pixel).map((level, channel) => level - blurred.data[4 * pixel + channel])
  largest = Math.max(largest, ...differences.map(Math.abs))
}
console.log(`Largest difference from JavaScript, over ${checked} pixels: ${largest} of 255 levels`)
if (largest > 1) throw new Failure(`${context.device} computed another picture than JavaScript`)

await writePng(output, blurred)
console.log(`Wrote ${output}`)
