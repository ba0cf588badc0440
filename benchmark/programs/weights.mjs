// Random weights of real shapes. programs_rows.py draws the same ones, provided that both draw in the same order.

import { DeviceArray } from 'opencl-napi/array'
import { noise } from '../noise.mjs'

/** @typedef {{ weight: DeviceArray, bias: DeviceArray }} Dense */

let seed = 0

/**
 * Uniform floats, made on the host so that no kernel is built before the program starts.
 * @param {number[]} shape
 * @param {number} deviation Their standard deviation.
 */
export function draw(shape, deviation = 0.02) {
  const values = noise(shape, ++seed)
  const scale = deviation * Math.sqrt(3)
  for (let i = 0; i < values.length; i++) values[i] *= scale
  return DeviceArray.from(values, { shape })
}

/**
 * @param {number[]} shape The shape of the matrix, which models store in either order.
 * @param {number} outputs
 * @returns {Dense}
 */
export function drawDense(shape, outputs) {
  return { weight: draw(shape), bias: draw([outputs]) }
}

/**
 * @param {number} width
 * @returns {import('../layers.mjs').Norm}
 */
export function drawNorm(width) {
  return { gain: draw([width], 1), bias: draw([width]) }
}
