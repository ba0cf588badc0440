// The layers of a neural network that the sweep and the whole programs share, written as a user would write them.

/** @typedef {import('opencl-napi/array').DeviceArray} DeviceArray */
/** @typedef {{ gain: DeviceArray, bias: DeviceArray }} Norm */

/** The options of a reduction along each row, whose result broadcasts against the rows. */
export const EACH_ROW = { axis: -1, keepDims: true }

/** @param {DeviceArray} x */
export function softmax(x) {
  const powers = x.sub(x.max(EACH_ROW)).exp()
  return powers.div(powers.sum(EACH_ROW))
}

/**
 * @param {DeviceArray} x
 * @param {Norm} norm
 * @param {number} epsilon
 */
export function layerNorm(x, { gain, bias }, epsilon) {
  const centred = x.sub(x.mean(EACH_ROW))
  return centred.mul(x.variance(EACH_ROW).add(epsilon).rsqrt()).mul(gain).add(bias)
}
