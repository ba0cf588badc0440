// The MiniLM sentence encoder: six layers of attention, then the mean over the tokens as a unit vector.

import { scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { EACH_ROW, layerNorm, softmax } from '../layers.mjs'
import { draw, drawDense, drawNorm } from './weights.mjs'

const VOCABULARY = 30_522
const WIDTH = 384
const HEADS = 12
const HEAD_WIDTH = WIDTH / HEADS
const EPSILON = 1e-12

/** @type {(inputs: number, outputs: number) => import('./weights.mjs').Dense} */
const drawLinear = (inputs, outputs) => drawDense([outputs, inputs], outputs)

/** @type {(x: DeviceArray, dense: import('./weights.mjs').Dense) => DeviceArray} */
const linear = (x, { weight, bias }) => x.matmul(weight.T).add(bias)

/** @param {DeviceArray} x */
const gelu = (x) => x.mul(0.5).mul(x.mul(Math.SQRT1_2).erf().add(1))

const drawLayer = () => ({
  query: drawLinear(WIDTH, WIDTH),
  key: drawLinear(WIDTH, WIDTH),
  value: drawLinear(WIDTH, WIDTH),
  output: drawLinear(WIDTH, WIDTH),
  up: drawLinear(WIDTH, 4 * WIDTH),
  down: drawLinear(4 * WIDTH, WIDTH),
  attentionNorm: drawNorm(WIDTH),
  outputNorm: drawNorm(WIDTH),
})

/**
 * @param {DeviceArray} x
 * @param {ReturnType<typeof drawLayer>} layer
 * @param {DeviceArray} padding Added to the scores: 0 for a token, and very negative for padding.
 */
function attend(x, layer, padding) {
  const [batch, length] = x.shape
  const [queries, keys, values] = [layer.query, layer.key, layer.value].map((dense) =>
    linear(x, dense).reshape([batch, length, HEADS, HEAD_WIDTH]).transpose([0, 2, 1, 3]),
  )
  const scores = queries.matmul(keys.transpose([0, 1, 3, 2])).mul(HEAD_WIDTH ** -0.5)
  const mixed = softmax(scores.add(padding)).matmul(values)
  return linear(mixed.transpose([0, 2, 1, 3]).reshape(x.shape), layer.output)
}

/**
 * A step encodes one batch, from token numbers on the host to vectors on the host.
 * @param {{ batch: number, length: number }} options
 * @returns {import('./rows.mjs').Program}
 */
export function prepare({ batch, length }) {
  const words = draw([VOCABULARY, WIDTH])
  const positions = draw([512, WIDTH])
  const segments = draw([2, WIDTH])
  const inputNorm = drawNorm(WIDTH)
  const layers = Array.from({ length: 6 }, drawLayer)
  const shape = [batch, length]
  const hostTokens = Int32Array.from({ length: batch * length }, (_, i) => (i * 7919) % VOCABULARY)
  const hostMask = new Float32Array(batch * length).fill(1)

  function encode() {
    const tokens = DeviceArray.from(hostTokens, { shape })
    const mask = DeviceArray.from(hostMask, { shape })
    const padding = mask.sub(1).mul(1e9).reshape([batch, 1, 1, length])
    const embedded = words.gather(tokens, { axis: 0 }).add(positions.pick([0, length]))
    let x = layerNorm(embedded.add(segments.pick(0)), inputNorm, EPSILON)
    for (const layer of layers) {
      x = layerNorm(x.add(attend(x, layer, padding)), layer.attentionNorm, EPSILON)
      x = layerNorm(x.add(linear(gelu(linear(x, layer.up)), layer.down)), layer.outputNorm, EPSILON)
    }
    const mean = x.mul(mask.expandDims(-1)).sum({ axis: 1 }).div(mask.sum(EACH_ROW))
    return mean.div(mean.mul(mean).sum(EACH_ROW).sqrt())
  }

  let vectors = new Float32Array()
  return {
    async step() {
      vectors = await scope(() => encode().toArray())
    },
    result: async () => vectors,
  }
}
