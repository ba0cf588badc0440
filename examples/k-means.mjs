// Reduces a photo to a few colours by k-means, with `opencl-napi/array` and no kernel of its own.

import { scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { readArguments, timed } from './support/command-line.mjs'
import { readPicture, writePng } from './support/picture.mjs'

const { words, options } = readArguments(['<photo>', '<out.png>'], { colours: [8, 1, 64], rounds: [12, 0, 1000] })
const [input, output] = words
const { colours, rounds } = options
/** So many pixels at a time are compared with all colours, which bounds the memory for any photo. */
const BATCH = 2 ** 18

/**
 * For each of `[n, 3]` pixels, the number of its nearest colour. The `[n, colours, 3]` differences are never stored.
 * @param {DeviceArray} pixels
 * @param {DeviceArray} palette
 */
function nearest(pixels, palette) {
  return scope(() => {
    const differences = pixels.pick([], null).sub(palette)
    return differences.mul(differences).sum({ axis: 2 }).argMin({ axis: 1 })
  })
}

/**
 * Moves each colour to the mean of the pixels that are nearest to it. One that has no pixels stays.
 * @param {DeviceArray} pixels
 * @param {DeviceArray} palette
 */
function improve(pixels, palette) {
  const isMember = nearest(pixels, palette).pick([], null).eq(DeviceArray.range(Uint32Array, colours))
  const counts = isMember.astype(Float32Array).sum({ axis: 0 }).pick([], null)
  const sums = pixels.pick([], null).mul(isMember.expandDims(2)).sum({ axis: 0 })
  return DeviceArray.where(counts, sums.div(counts), palette).ready()
}

const photo = await readPicture(input)
const rgba = DeviceArray.fromImageData(photo).reshape([-1, 4])
const pixels = rgba.pick([], [0, 3]).astype(Float32Array)
const [count] = pixels.shape

const [data, time] = await timed(async () => {
  const sample = pixels.pick([null, null, Math.ceil(count / BATCH)])
  // The first colours are pixels at even steps from the darkest to the brightest.
  const steps = DeviceArray.linspace(Uint32Array, 0, sample.shape[0] - 1, colours)
  let palette = sample.gather(sample.sum({ axis: 1 }).argSort().gather(steps), { axis: 0 })
  for (let round = 0; round < rounds; round++) palette = await scope(() => improve(sample, palette))

  const starts = Array.from({ length: Math.ceil(count / BATCH) }, (_, batch) => batch * BATCH)
  const labels = DeviceArray.concat(starts.map((start) => nearest(pixels.pick([start, start + BATCH]), palette)))
  return rgba.with([[], [0, 3]], palette.astype(Uint8ClampedArray).gather(labels, { axis: 0 })).toArray()
})
await writePng(output, { width: photo.width, height: photo.height, data })
const place = rgba.onHost ? 'the host' : rgba.context.device.productName
console.log(`${photo.width} x ${photo.height} pixels in ${colours} colours, in ${time} on ${place}`)
