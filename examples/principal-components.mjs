// Finds the principal components of drawn faces with `svd`. The picture has three rows: some of the faces, the components,
// and the same faces rebuilt from those alone.

import { DeviceArray } from 'opencl-napi/array'
import { svd } from 'opencl-napi/linalg'
import { readArguments } from './support/command-line.mjs'
import { writePng } from './support/picture.mjs'

const { words, options } = readArguments(['[out.png]'], {
  faces: [2000, 16, 200_000],
  side: [24, 4, 64],
  components: [12, 1, 16],
})
const [output = 'principal-components.png'] = words
const { faces: count, side, components: kept } = options
const ZOOM = 4

/** Faces as `[count, side, side]` levels from 0 to 1. Each has its own width, eyes, smile and light. */
function drawFaces() {
  const places = DeviceArray.linspace(Float32Array, -1, 1, side)
  const [x, y] = DeviceArray.meshgrid([places, places])
  const [width, eyes, smile, light] = DeviceArray.random(Float32Array, [4, count, 1, 1], {
    seed: 1,
    min: -1,
    max: 1,
  }).unstack()
  const head = x.div(width.mul(0.15).add(0.75)).hypot(y.div(0.9)).sub(1).mul(-14).sigmoid()
  const eye = x.abs().sub(eyes.mul(0.08).add(0.3)).square().add(y.add(0.25).square()).mul(-70).exp()
  const lip = y.sub(0.42).add(smile.mul(x.square().sub(0.07)))
  const mouth = lip.square().mul(-150).sub(x.square().square().mul(60)).exp()
  return head.map('x * (0.8 + 0.2 * tilt) * (1 - eye) * (1 - mouth)', { tilt: light.mul(x), eye, mouth })
}

const faces = drawFaces().reshape([count, -1])
const mean = faces.mean({ axis: 0 })
const { u, s, vh } = svd(faces.sub(mean))
const components = vh.pick([0, kept])
const rebuilt = u
  .pick([0, kept], [0, kept])
  .mul(s.pick([0, kept]))
  .matmul(components)
  .add(mean)

// A component is grey where it is 0.
const greys = components
  .div(components.abs().max({ axis: 1, keepDims: true }))
  .mul(0.5)
  .add(0.5)
const rows = DeviceArray.stack([faces.pick([0, kept]), greys, rebuilt])
const [height, width] = [3 * side * ZOOM, kept * side * ZOOM]
const levels = rows
  .reshape([3, kept, side, side])
  .swapAxes(1, 2)
  .reshape([3 * side, -1])
  .resize([height, width], { method: 'nearest' })
const rgba = levels
  .mul(255)
  .expandDims(2)
  .broadcastTo([height, width, 3])
  .pad(
    [
      [0, 0],
      [0, 0],
      [0, 1],
    ],
    { value: 255 },
  )
await writePng(output, { width, height, data: await rgba.astype(Uint8ClampedArray).toArray() })

const share = (await s.pick([0, kept]).square().sum()) / (await s.square().sum())
console.log(`${kept} components of ${count} faces have ${(100 * share).toFixed(1)}% of their variance; see ${output}`)
