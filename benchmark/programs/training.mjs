// Trains a 784-256-128-10 network with ReLU and softmax cross-entropy, by hand-written gradients and Adam.

import { scope } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { EACH_ROW } from '../layers.mjs'
import { draw } from './weights.mjs'

/** @typedef {{ value: DeviceArray, mean: DeviceArray, meanSquare: DeviceArray }} Parameter With Adam's two averages. */

const SIZES = [784, 256, 128, 10]
const LAYERS = SIZES.length - 1
const CLASSES = SIZES[LAYERS]
const EXAMPLES = 4096
const BATCH = 128
const RATE = 1e-3

/**
 * @param {DeviceArray[]} values Each layer's weight and then its bias.
 * @param {DeviceArray} inputs
 * @param {DeviceArray} labels A column.
 */
function lossAndGradients(values, inputs, labels) {
  const activations = [inputs]
  for (let layer = 0; layer < LAYERS; layer++) {
    const sums = activations[layer].matmul(values[2 * layer]).add(values[2 * layer + 1])
    activations.push(layer < LAYERS - 1 ? sums.fmax(0) : sums)
  }
  const wanted = labels.eq(DeviceArray.range(Int32Array, CLASSES)).astype(Float32Array)
  const shifted = activations[LAYERS].sub(activations[LAYERS].max(EACH_ROW))
  const logChances = shifted.sub(shifted.exp().sum(EACH_ROW).log())
  const gradients = []
  let slope = logChances.exp().sub(wanted).div(BATCH)
  for (let layer = LAYERS - 1; layer >= 0; layer--) {
    gradients.unshift(activations[layer].T.matmul(slope), slope.sum({ axis: 0 }))
    if (layer > 0) slope = slope.matmul(values[2 * layer].T).mul(activations[layer].gt(0))
  }
  return { loss: logChances.mul(wanted).sum({ axis: 'all' }).div(-BATCH), gradients }
}

/**
 * @param {Parameter} old
 * @param {DeviceArray} gradient
 * @param {number} count The number of this update, from 1.
 * @returns {Parameter}
 */
function adam(old, gradient, count) {
  const mean = old.mean.mul(0.9).add(gradient.mul(0.1))
  const meanSquare = old.meanSquare.mul(0.999).add(gradient.mul(gradient).mul(0.001))
  const spread = meanSquare.div(1 - 0.999 ** count).sqrt()
  const change = mean.mul(RATE / (1 - 0.9 ** count)).div(spread.add(1e-8))
  return { value: old.value.sub(change), mean, meanSquare }
}

/**
 * A step trains on some batches and then reads the loss, as a progress line would.
 * @param {{ repeats: number }} options
 * @returns {import('./rows.mjs').Program}
 */
export function prepare({ repeats }) {
  const inputs = draw([EXAMPLES, SIZES[0]], 1)
  const labels = DeviceArray.from(Int32Array.from({ length: EXAMPLES }, (_, i) => ((i * 7919) >> 3) % CLASSES))
  const zeros = (/** @type {readonly number[]} */ shape) => DeviceArray.zeros(Float32Array, shape)
  let parameters = SIZES.slice(1)
    .flatMap((outputs, layer) => [draw([SIZES[layer], outputs], Math.sqrt(2 / SIZES[layer])), zeros([outputs])])
    .map((value) => ({ value, mean: zeros(value.shape), meanSquare: zeros(value.shape) }))
  /** @type {DeviceArray | undefined} */
  let loss
  let count = 0

  function train() {
    const start = (count++ * BATCH) % EXAMPLES
    const batch = [start, start + BATCH]
    const values = parameters.map(({ value }) => value)
    const { loss, gradients } = lossAndGradients(values, inputs.pick(batch), labels.pick(batch, null))
    return { loss, parameters: parameters.map((parameter, i) => adam(parameter, gradients[i], count)) }
  }

  /** @type {number[]} */
  const losses = []
  return {
    async step() {
      for (let i = 0; i < repeats; i++) {
        const next = scope(train)
        for (const array of parameters.flatMap(Object.values)) array.release()
        loss?.release()
        parameters = next.parameters
        loss = next.loss
      }
      losses.push(await loss.at())
    },
    // Training amplifies differences in rounding, so only the early losses can be compared.
    result: async () => losses.slice(0, 4),
  }
}
