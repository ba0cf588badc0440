// The kernels of host.mjs, each beside the loop that a user would write in its place. Both write their last argument.

import { createKernel } from 'opencl-napi/kernel'

/**
 * @typedef {object} KernelRow
 * @property {string} label
 * @property {any} range
 * @property {() => any[]} args
 * @property {import('opencl-napi/kernel').Kernel<any[]>} kernel
 * @property {(...args: any[]) => void} loop
 */

const LENGTH = 2 ** 22
const SIDE = 1024
const BODIES = 2048
const ORDER = 384
const TILE = 16

/** @param {number} length */
export const noise = (length) => new Float32Array(length).map((_, index) => ((index * 7919) % 1009) / 1009)
/** @param {number} length */
const bytes = (length) => new Uint8Array(length).map((_, index) => Math.imul(index, 2654435761) >>> 24)

/** @type {(re: number, im: number) => number} */
function turnsToEscape(re, im) {
  let count = 0
  for (let x = 0, y = 0; count < 200 && x * x + y * y < 4; count++) {
    const old = x
    x = x * x - y * y + re
    y = 2 * old * y + im
  }
  return count
}

/** @type {(image: Uint8Array, side: number, x: number, y: number) => number} */
function blurred(image, side, x, y) {
  let sum = 0
  for (let dy = -1; dy <= 1; dy++) {
    const row = Math.min(Math.max(y + dy, 0), side - 1) * side
    for (let dx = -1; dx <= 1; dx++) sum += image[row + Math.min(Math.max(x + dx, 0), side - 1)]
  }
  return sum / 9
}

/** @type {(places: Float32Array, pulls: Float32Array, body: number) => void} */
function attract(places, pulls, body) {
  let ax = 0
  let ay = 0
  let az = 0
  for (let other = 0; other < places.length; other += 3) {
    const dx = places[other] - places[3 * body]
    const dy = places[other + 1] - places[3 * body + 1]
    const dz = places[other + 2] - places[3 * body + 2]
    const square = dx * dx + dy * dy + dz * dz + 0.01
    const strength = 1 / (square * Math.sqrt(square))
    ax += dx * strength
    ay += dy * strength
    az += dz * strength
  }
  pulls[3 * body] = ax
  pulls[3 * body + 1] = ay
  pulls[3 * body + 2] = az
}

/** @type {KernelRow[]} */
export const KERNEL_ROWS = [
  {
    label: 'saxpy, 2^22',
    range: LENGTH,
    args: () => [0.5, noise(LENGTH), noise(LENGTH)],
    kernel: createKernel((t, a, x, y) => {
      y[t.x] += a * x[t.x]
    }),
    loop(a, x, y) {
      for (let i = 0; i < y.length; i++) y[i] += a * x[i]
    },
  },
  {
    label: 'Mandelbrot, 1024 x 1024',
    range: [SIDE, SIDE],
    args: () => [SIDE, new Uint8Array(SIDE * SIDE)],
    kernel: createKernel(
      (t, side, out) => {
        out[t.y * side + t.x] = turnsToEscape((3 * t.x) / side - 2, (3 * t.y) / side - 1.5)
      },
      { uses: () => [turnsToEscape] },
    ),
    loop(side, out) {
      for (let y = 0; y < side; y++)
        for (let x = 0; x < side; x++) out[y * side + x] = turnsToEscape((3 * x) / side - 2, (3 * y) / side - 1.5)
    },
  },
  {
    label: '3 x 3 blur, 1024 x 1024',
    range: [SIDE, SIDE],
    args: () => [SIDE, bytes(SIDE * SIDE), new Uint8ClampedArray(SIDE * SIDE)],
    kernel: createKernel(
      (t, side, image, out) => {
        out[t.y * side + t.x] = blurred(image, side, t.x, t.y)
      },
      { uses: () => [blurred] },
    ),
    loop(side, image, out) {
      for (let y = 0; y < side; y++) for (let x = 0; x < side; x++) out[y * side + x] = blurred(image, side, x, y)
    },
  },
  {
    label: 'Histogram, 2^22',
    range: LENGTH,
    args: () => [bytes(LENGTH), new Uint32Array(256)],
    kernel: createKernel((t, values, bins) => {
      Atomics.add(bins, values[t.x], 1)
    }),
    loop(values, bins) {
      for (let i = 0; i < values.length; i++) bins[values[i]]++
    },
  },
  {
    label: 'n-body, 2,048',
    range: BODIES,
    args: () => [noise(3 * BODIES), new Float32Array(3 * BODIES)],
    kernel: createKernel((t, places, pulls) => attract(places, pulls, t.x), { uses: () => [attract] }),
    loop(places, pulls) {
      for (let body = 0; body < places.length / 3; body++) attract(places, pulls, body)
    },
  },
  {
    label: 'Tiled product with barriers, 384^3',
    range: { global: [ORDER, ORDER], local: [TILE, TILE] },
    args: () => [ORDER, noise(ORDER * ORDER), noise(ORDER * ORDER), new Float32Array(ORDER * ORDER)],
    kernel: createKernel(
      (t, n, a, b, out) => {
        const left = t.shared(Float32Array, TILE * TILE)
        const right = t.shared(Float32Array, TILE * TILE)
        const { x, y } = t.local
        let sum = 0
        for (let start = 0; start < n; start += TILE) {
          left[y * TILE + x] = a[t.y * n + start + x]
          right[y * TILE + x] = b[(start + y) * n + t.x]
          t.barrier()
          for (let k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x]
          t.barrier()
        }
        out[t.y * n + t.x] = sum
      },
      { uses: () => [TILE] },
    ),
    loop(n, a, b, out) {
      for (let y = 0; y < n; y++) {
        for (let x = 0; x < n; x++) {
          let sum = 0
          for (let k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x]
          out[y * n + x] = sum
        }
      }
    },
  },
]
