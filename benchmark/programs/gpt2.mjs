// GPT-2 with six layers, as in DistilGPT2. It picks the likeliest token each time, and keeps the keys and values so far.

import { scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { layerNorm, softmax } from '../layers.mjs'
import { draw, drawDense, drawNorm } from './weights.mjs'

/** @typedef {{ keys: DeviceArray, values: DeviceArray }} Cache Both have the shape [heads, tokens, head width]. */

const VOCABULARY = 50_257
const WIDTH = 768
const HEADS = 12
const HEAD_WIDTH = WIDTH / HEADS
const EPSILON = 1e-5

/** @type {(inputs: number, outputs: number) => import('./weights.mjs').Dense} */
const drawLinear = (inputs, outputs) => drawDense([inputs, outputs], outputs)

/** @type {(x: DeviceArray, dense: import('./weights.mjs').Dense) => DeviceArray} */
const linear = (x, { weight, bias }) => x.matmul(weight).add(bias)

/** @param {DeviceArray} x */
const gelu = (x) => x.map('0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))')

const drawLayer = () => ({
  input: drawLinear(WIDTH, 3 * WIDTH),
  output: drawLinear(WIDTH, WIDTH),
  up: drawLinear(WIDTH, 4 * WIDTH),
  down: drawLinear(4 * WIDTH, WIDTH),
  attentionNorm: drawNorm(WIDTH),
  upNorm: drawNorm(WIDTH),
})

/**
 * @param {DeviceArray} x The whole prompt if there is no cache yet, and otherwise one token.
 * @param {ReturnType<typeof drawLayer>} layer
 * @param {Cache | undefined} cache
 */
function attend(x, layer, cache) {
  const [count] = x.shape
  const parts = linear(x, layer.input).reshape([count, 3, HEADS, HEAD_WIDTH]).transpose([1, 2, 0, 3])
  const keys = cache ? DeviceArray.concat([cache.keys, parts.pick(1)], { axis: 1 }) : parts.pick(1)
  const values = cache ? DeviceArray.concat([cache.values, parts.pick(2)], { axis: 1 }) : parts.pick(2)
  let scores = parts
    .pick(0)
    .matmul(keys.transpose([0, 2, 1]))
    .div(Math.sqrt(HEAD_WIDTH))
  if (count > 1) {
    const isVisible = DeviceArray.generate(Uint8Array, [count, count], (row, column) => column <= row)
    scores = DeviceArray.where(isVisible, scores, -Infinity)
  }
  const mixed = softmax(scores).matmul(values).transpose([1, 0, 2]).reshape(x.shape)
  return { output: linear(mixed, layer.output), keys, values }
}

/**
 * A step gives one token to the host. The first step reads the prompt.
 * @param {{ prompt: number[] }} options
 * @returns {import('./rows.mjs').Program}
 */
export function prepare({ prompt }) {
  const words = draw([VOCABULARY, WIDTH])
  const positions = draw([1024, WIDTH])
  const finalNorm = drawNorm(WIDTH)
  const layers = Array.from({ length: 6 }, drawLayer)
  /** @type {Cache[]} */
  let caches = []
  let tokens = prompt
  let position = 0

  async function predict() {
    const grown = []
    let x = words.gather(tokens, { axis: 0 }).add(positions.pick([position, position + tokens.length]))
    for (const [index, layer] of layers.entries()) {
      const { output, keys, values } = attend(layerNorm(x, layer.attentionNorm, EPSILON), layer, caches[index])
      grown.push({ keys, values })
      x = x.add(output)
      x = x.add(linear(gelu(linear(layerNorm(x, layer.upNorm, EPSILON), layer.up)), layer.down))
    }
    return { token: await words.matmul(layerNorm(x.pick(-1), finalNorm, EPSILON)).argMax(), grown }
  }

  return {
    async step() {
      const { token, grown } = await scope(predict)
      for (const { keys, values } of caches) {
        keys.release()
        values.release()
      }
      caches = grown
      position += tokens.length
      tokens = [token]
    },
    // The last layer's values depend on every token that was chosen, and show errors too small to change a choice.
    result: () => caches.at(-1).values.pick(0).toArray(),
  }
}
