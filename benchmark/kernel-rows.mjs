// The kernels that kernel.mjs times. kernel-rows.cl has the same algorithms in OpenCL C.

import { DeviceArray } from 'opencl-napi/array'
import { colourAt, ringOfBalls } from '../examples/support/tracing.mjs'

/** @typedef {import('opencl-napi/kernel').WorkItem} WorkItem */
/**
 * @typedef {object} Row
 * @property {string} label
 * @property {(t: WorkItem, ...args: any[]) => void} fn
 * @property {() => unknown[]} [uses]
 * @property {import('opencl-napi').KernelRange} range
 * @property {() => unknown[]} inputs The arguments before the last.
 * @property {() => DeviceArray} output The last argument.
 */

/** @type {Row['fn']} */
export function saxpy(t, a, x, y) {
  y[t.x] += a * x[t.x]
}

/** @type {Row['fn']} */
function stencil(t, width, height, image, out) {
  if (t.x === 0 || t.y === 0 || t.x >= width - 1 || t.y >= height - 1) return
  let sum = 0
  for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) sum += image[(t.y + dy) * width + t.x + dx]
  out[t.y * width + t.x] = sum * 0.125
}

/** @type {Row['fn']} */
function plainProduct(t, n, a, b, out) {
  let sum = 0
  for (let k = 0; k < n; k++) sum += a[t.y * n + k] * b[k * n + t.x]
  out[t.y * n + t.x] = sum
}

/** @type {Row['fn']} */
function rayTracer(t, _length, scene, out) {
  // Only the kernel in OpenCL C needs to be told the length of the scene.
  const { x, y, z } = colourAt((2 * t.x) / t.size.x - 1, 1 - (2 * t.y) / t.size.y, scene)
  out.set([x, y, z], 3 * (t.y * t.size.x + t.x))
}

/** @type {Row['fn']} */
function mandelbrot(t, limit, out) {
  const [re, im] = [(t.x / t.size.x) * 3 - 2, (t.y / t.size.y) * 2 - 1]
  let [x, y, n] = [0, 0, 0]
  while (n < limit && x * x + y * y < 4) {
    ;[x, y] = [x * x - y * y + re, 2 * x * y + im]
    n++
  }
  out[t.y * t.size.x + t.x] = n
}

/** @type {Row['fn']} */
function nBody(t, bodies, out) {
  const tile = t.shared(Float32Array, 4 * 256)
  const [x, y, z] = [bodies[4 * t.x], bodies[4 * t.x + 1], bodies[4 * t.x + 2]]
  let [ax, ay, az] = [0, 0, 0]
  for (let start = 0; start < t.size.x; start += 256) {
    for (let k = 0; k < 4; k++) tile[4 * t.local.x + k] = bodies[4 * (start + t.local.x) + k]
    t.barrier()
    for (let j = 0; j < 256; j++) {
      const [dx, dy, dz] = [tile[4 * j] - x, tile[4 * j + 1] - y, tile[4 * j + 2] - z]
      const square = dx * dx + dy * dy + dz * dz + 0.01
      const pull = tile[4 * j + 3] / (square * Math.sqrt(square))
      ax += dx * pull
      ay += dy * pull
      az += dz * pull
    }
    t.barrier()
  }
  out[3 * t.x] = ax
  out[3 * t.x + 1] = ay
  out[3 * t.x + 2] = az
}

/** @type {Row['fn']} */
function product(t, n, a, b, out) {
  const [left, right] = [t.shared(Float32Array, 256), t.shared(Float32Array, 256)]
  const { x, y } = t.local
  let sum = 0
  for (let start = 0; start < n; start += 16) {
    left[16 * y + x] = a[t.y * n + start + x]
    right[16 * y + x] = b[(start + y) * n + t.x]
    t.barrier()
    for (let k = 0; k < 16; k++) sum += left[16 * y + k] * right[16 * k + x]
    t.barrier()
  }
  out[t.y * n + t.x] = sum
}

/** @type {Row['fn']} */
function histogram(t, length, bytes, out) {
  const counts = t.shared(Uint32Array, 256)
  for (let i = t.x; i < length; i += t.size.x) Atomics.add(counts, bytes[i], 1)
  t.barrier()
  Atomics.add(out, t.local.x, counts[t.local.x])
}

/** @type {Row['fn']} */
function hash(t, rounds, out) {
  let h = t.x
  for (let round = 0; round < rounds; round++) {
    h = Math.imul(h ^ (h >>> 16), 0x85ebca6b)
    h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35)
    h = (((h << 7) | (h >>> 25)) + round) | 0
  }
  out[t.x] = h
}

/**
 * @param {number} side That of the picture. A multiple of 256.
 * @returns {Record<string, Row>}
 */
export function kernelRows(side) {
  const [area, bodies, half] = [side * side, 16 * side, side / 2]
  const floats = (/** @type {number} */ length, seed = 1) => DeviceArray.random(Float32Array, length, { seed })
  /** @type {(type: import('opencl-napi').ArrayType, length: number) => Row['output']} */
  const zeros = (type, length) => () => DeviceArray.zeros(type, length)
  return {
    saxpy: {
      label: `saxpy of ${4 * area}`,
      fn: saxpy,
      range: { global: 4 * area, local: 256 },
      inputs: () => [2, floats(4 * area)],
      output: zeros(Float32Array, 4 * area),
    },
    stencil: {
      label: `3 x 3 stencil, ${side} x ${side}`,
      fn: stencil,
      range: { global: [side, side], local: [64, 4] },
      inputs: () => [side, side, floats(area)],
      output: zeros(Float32Array, area),
    },
    plainProduct: {
      label: `plain product, ${half}^3`,
      fn: plainProduct,
      range: { global: [half, half], local: [16, 16] },
      inputs: () => [half, floats(half * half), floats(half * half, 2)],
      output: zeros(Float32Array, half * half),
    },
    rayTracer: {
      label: `ray tracer, ${half} x ${half}`,
      fn: rayTracer,
      uses: () => [colourAt],
      range: { global: [half, half], local: [16, 16] },
      inputs: () => [ringOfBalls().length, DeviceArray.from(ringOfBalls())],
      output: zeros(Float32Array, 3 * half * half),
    },
    mandelbrot: {
      label: `Mandelbrot, ${side} x ${side}`,
      fn: mandelbrot,
      range: { global: [side, side], local: [16, 16] },
      inputs: () => [256],
      output: zeros(Uint32Array, area),
    },
    nBody: {
      label: `n-body of ${bodies}`,
      fn: nBody,
      range: { global: bodies, local: 256 },
      inputs: () => [floats(4 * bodies)],
      output: zeros(Float32Array, 3 * bodies),
    },
    product: {
      label: `tiled product, ${half}^3`,
      fn: product,
      range: { global: [half, half], local: [16, 16] },
      inputs: () => [half, floats(half * half), floats(half * half, 2)],
      output: zeros(Float32Array, half * half),
    },
    histogram: {
      label: `histogram of ${16 * area} bytes`,
      fn: histogram,
      range: { global: 64 * side, local: 256 },
      inputs: () => [16 * area, DeviceArray.random(Uint8Array, 16 * area, { seed: 1 })],
      output: zeros(Uint32Array, 256),
    },
    hash: {
      label: `64 rounds of a hash, ${area} times`,
      fn: hash,
      range: { global: area, local: 256 },
      inputs: () => [64],
      output: zeros(Uint32Array, area),
    },
  }
}
