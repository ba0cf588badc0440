// The array operations of host.mjs, each beside plain loops that write into memory which they already have.

import { softmax } from './layers.mjs'

/**
 * @typedef {object} ArrayRow `x` and `y` are matrices of `SIDE` by `SIDE`.
 * @property {string} label
 * @property {(x: import('opencl-napi/array').DeviceArray, y: import('opencl-napi/array').DeviceArray) => import('opencl-napi/array').DeviceArray} operation
 * @property {(x: Float32Array, y: Float32Array, out: Float32Array, side: number) => void} loop
 */

export const SIDE = 2048

/** @type {ArrayRow[]} */
export const ARRAY_ROWS = [
  {
    label: '2*x + y*y - 1, 2048 x 2048',
    operation: (x, y) => x.mul(2).add(y.mul(y)).sub(1),
    loop(x, y, out) {
      for (let i = 0; i < x.length; i++) out[i] = 2 * x[i] + y[i] * y[i] - 1
    },
  },
  {
    label: 'The same, beside a loop that rounds each step as arrays do',
    operation: (x, y) => x.mul(2).add(y.mul(y)).sub(1),
    loop(x, y, out) {
      for (let i = 0; i < x.length; i++) out[i] = Math.fround(Math.fround(2 * x[i]) + Math.fround(y[i] * y[i])) - 1
    },
  },
  {
    label: 'Sum along axis 0',
    operation: (x) => x.sum({ axis: 0 }),
    loop(x, _, out, side) {
      const sums = new Float64Array(side)
      for (let row = 0; row < side; row++) for (let i = 0; i < side; i++) sums[i] += x[row * side + i]
      out.set(sums)
    },
  },
  {
    label: 'Sum along axis 1',
    operation: (x) => x.sum({ axis: 1 }),
    loop(x, _, out, side) {
      for (let row = 0; row < side; row++) {
        let sum = 0
        for (let i = 0; i < side; i++) sum += x[row * side + i]
        out[row] = sum
      }
    },
  },
  {
    label: 'Softmax of rows',
    operation: softmax,
    loop(x, _, out, side) {
      for (let start = 0; start < x.length; start += side) {
        let most = -Infinity
        let sum = 0
        for (let i = start; i < start + side; i++) most = Math.max(most, x[i])
        for (let i = start; i < start + side; i++) {
          out[i] = Math.exp(x[i] - most)
          sum += out[i]
        }
        for (let i = start; i < start + side; i++) out[i] /= sum
      }
    },
  },
  {
    label: 'Sort',
    operation: (x) => x.toSorted(),
    loop(x, _, out) {
      out.set(x)
      out.sort()
    },
  },
]
