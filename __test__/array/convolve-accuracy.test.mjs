// Large kernels go by way of the FFT, yet each result must be about as accurate as its own direct sum.
// The oracle is that sum in doubles.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { Bool, Complex64, DeviceArray, Half } from 'opencl-napi/array'
import { scope } from '../../index.js'
import { context, driver, isOnHost } from '../support/index.mjs'
import { FLOATS, isSimulated, kernelsOf, SHAPES, same, sample } from './support.mjs'

const needsSpeed = { skip: isSimulated && 'Oclgrind would take minutes for a kernel this large' }
// These drivers take seconds to build the transforms of each shape, so they get fewer shapes.
const isThorough = !['pocl', 'apple', 'rusticl'].includes(driver)
const lengthOf = (shape) => shape.reduce((product, size) => product * size, 1)
const ones = (length) => new Float32Array(length).fill(1)

/** For each boundary, the position that stands for `place` on an axis of `size`, or -1 for the constant. */
const SOURCES = {
  constant: (place, size) => (place >= 0 && place < size ? place : -1),
  edge: (place, size) => Math.min(Math.max(place, 0), size - 1),
  wrap: (place, size) => (place + size) % size,
  reflect: (place, size) => (place < 0 ? -place : place < size ? place : 2 * size - 2 - place),
  symmetric: (place, size) => (place < 0 ? -1 - place : place < size ? place : 2 * size - 1 - place),
}

/** Each result by its definition, and the sum of the magnitudes of its products. */
function directSums(method, data, kernel, shapes, { mode = 'same', boundary = 'constant', value = 0 } = {}) {
  const [shape, window] = shapes.map((own) => [1, 1, ...own].slice(-3))
  const places = shape.map((size, axis) => {
    const reach = window[axis] - 1
    const before = { same: Math.ceil(reach / 2), full: reach, valid: 0 }[mode]
    const length = size + { same: reach, full: 2 * reach, valid: 0 }[mode]
    return Array.from({ length }, (_, index) => SOURCES[boundary](index - before, size))
  })
  const elementAt = (z, y, x) => (Math.min(z, y, x) < 0 ? value : data[(z * shape[1] + y) * shape[2] + x])
  const padded = Float64Array.from(
    places[0].flatMap((z) => places[1].flatMap((y) => places[2].map((x) => elementAt(z, y, x)))),
  )
  const weights = Float64Array.from(method === 'convolve' ? kernel.toReversed() : kernel)
  const offsetsOf = ([depth, height, width]) =>
    Int32Array.from({ length: depth * height * width }, (_, index) => {
      const row = Math.floor(index / width)
      return (Math.floor(row / height) * places[1].length + (row % height)) * places[2].length + (index % width)
    })
  const corners = offsetsOf(places.map(({ length }, axis) => length - window[axis] + 1))
  return sumWindows(padded, weights, corners, offsetsOf(window))
}

function sumWindows(padded, weights, corners, offsets) {
  const sums = new Float64Array(corners.length)
  const scales = new Float64Array(corners.length)
  for (let index = 0; index < corners.length; index++) {
    let sum = 0
    let lost = 0
    let scale = 0
    for (let k = 0; k < offsets.length; k++) {
      const product = padded[corners[index] + offsets[k]] * weights[k]
      // Keeping each addition's rounding error makes this an oracle for doubles too.
      const next = sum + product
      lost += sum - (next - (next - sum)) + (product - (next - sum))
      sum = next
      scale += Math.abs(product)
    }
    sums[index] = Number.isFinite(sum) ? sum + lost : sum
    scales[index] = scale
  }
  return { sums, scales }
}

/** A finite result may be off by 128 roundings of its own scale. The bound of a direct sum is one for each product. */
function assertAccurate(actual, { sums, scales }) {
  const rounding = actual instanceof Float64Array ? 2 ** -52 : 2 ** -23
  assert.equal(actual.length, sums.length)
  const index = sums.findIndex((sum, at) =>
    Number.isFinite(sum) ? !(Math.abs(actual[at] - sum) <= 128 * rounding * scales[at]) : !Object.is(actual[at], sum),
  )
  assert.equal(index, -1, `[${index}] is ${actual[index]}, not ${sums[index]}, at a scale of ${scales[index]}`)
}

function check(own, method, data, kernel, shapes, options) {
  return scope(async () => {
    const [x, weights] = [data, kernel].map((it, side) => DeviceArray.from(own, it, { shape: shapes[side] }))
    assertAccurate(await x[method](weights, options).toArray(), directSums(method, data, kernel, shapes, options))
  })
}

/** Each gives the element at a `share` of the way through, from noise between -1 and 1. */
const PATTERNS = {
  noise: (noise) => noise,
  image: (noise, share) => 120 + 100 * Math.sin(20 * share) + 20 * noise,
  ones: () => 1,
  sparse: (noise) => (Math.abs(noise) < 0.002 ? 1000 * noise : 0),
  decay: (noise, share) => noise * Math.exp(-30 * share),
  bell: (_, share) => Math.exp(-100 * (share - 0.5) ** 2),
  comb: (noise, _, index) => (index % 2 ? 1e-6 * noise : 1e6),
  holes: (noise, _, index) => (index % 2 ? noise : 0),
  silence: (noise, share) => (share < 0.3 ? noise : 0),
  zeros: () => 0,
}

/** A pattern at some scale, in which a few elements are replaced by hard values. */
function arraysOf(Type, length, mostOutliers) {
  const outlier = fc.tuple(fc.nat(length - 1), fc.constantFrom(1e12, -1e12, 1e3, 30, 1e-9, NaN, Infinity, -Infinity))
  return fc.record({
    pattern: fc.constantFrom(...Object.keys(PATTERNS)),
    seed: fc.integer({ min: 1, max: 1000 }),
    scale: fc.constantFrom(...(Type === Float64Array ? [1, 1e-120, 1e120] : [1, 1e3, 1e-2])),
    outliers: fc.oneof(fc.constant([]), fc.array(outlier, { maxLength: mostOutliers })),
  })
}

function dataOf(Type, length, { pattern, seed, scale, outliers }) {
  const data = Type.from(
    sample(Int32Array, length, seed),
    (word, index) => scale * PATTERNS[pattern](word / 2 ** 31, index / length, index),
  )
  for (const [index, value] of outliers) data[index] = value
  // Products stay above the subnormal numbers, which some devices lack.
  return Type === Float32Array ? data.map((it) => (Math.abs(it) < 1e-18 ? 0 : it)) : data
}

const BOUNDARIES = [
  {},
  {},
  { value: 1e6 },
  ...['edge', 'wrap', 'reflect', 'symmetric'].map((boundary) => ({ boundary })),
]
const ALL_MODES = ['same', 'full', 'valid']
const CASES = [
  { Type: Float32Array, shapes: [[5000], [1501]], modes: ALL_MODES },
  {
    Type: Float32Array,
    shapes: [
      [128, 128],
      [31, 31],
    ],
  },
  ...(isThorough
    ? [
        { Type: FLOATS.at(-1), shapes: [[5000], [1500]], modes: ALL_MODES },
        { Type: Float32Array, shapes: [[5000], [1501]], own: SHAPES[1]?.context },
        {
          Type: Float32Array,
          shapes: [
            [56, 56, 2],
            [40, 41, 1],
          ],
        },
        {
          Type: Float32Array,
          shapes: [
            [18, 18, 18],
            [14, 15, 15],
          ],
        },
      ]
    : []),
]

for (const { Type, shapes, modes = ['same'], own = context } of CASES) {
  const name = `${Type.name} [${shapes[0]}] with [${shapes[1]}]${own === context ? '' : `, ${SHAPES[1].name}`}`
  test(`each result is accurate at its own scale: ${name}`, needsSpeed, async () => {
    const lengths = shapes.map(lengthOf)
    const property = fc.asyncProperty(
      fc.constantFrom('convolve', 'correlate'),
      arraysOf(Type, lengths[0], 3),
      arraysOf(Type, lengths[1], 1),
      fc.constantFrom(...modes),
      fc.constantFrom(...BOUNDARIES),
      (method, data, kernel, mode, boundary) =>
        check(own, method, dataOf(Type, lengths[0], data), dataOf(Type, lengths[1], kernel), shapes, {
          mode,
          ...boundary,
        }),
    )
    const numRuns = Number(process.env.OPENCL_NAPI_RUNS ?? 20)
    await fc.assert(property, { seed: 21, numRuns, endOnFailure: true })
    const [x, weights] = shapes.map((shape) => DeviceArray.zeros(own, Type, shape))
    if (!isOnHost)
      assert.ok((await kernelsOf(() => x.convolve(weights).ready(), own)).includes('fft'), 'these shapes use the FFT')
  })
}

test('a huge element leaves the results far from it as they are', needsSpeed, async () => {
  const x = DeviceArray.from(context, ones(20_000).with(0, 1e12))
  assert.equal(await x.convolve(DeviceArray.from(context, ones(1001))).at(15_000), 1001)
})

test('one NaN in an image spoils only the windows that hold it', needsSpeed, async () => {
  const image = DeviceArray.from(context, ones(128 * 128).with(5 * 128 + 5, NaN), { shape: [128, 128] })
  const blurred = await image.convolve(DeviceArray.from(context, ones(31 * 31), { shape: [31, 31] })).toArray()
  assert.equal(blurred.filter(Number.isNaN).length, 441)
})

test('values that would overflow or underflow inside a transform are summed directly', needsSpeed, async () => {
  const noise = (length, scale) => Float32Array.from(sample(Int16Array, length), (it) => (it + 0.5) * scale)
  for (const [dataScale, kernelScale] of [
    [1e33, 1e-15],
    [1e13, 1e13],
    [1e-37, 1e25],
    [1e-18, 1e-18],
  ]) {
    await check(context, 'convolve', noise(5000, dataScale), noise(1501, kernelScale), [[5000], [1501]])
  }
})

test('complex results are accurate at their own scale too', needsSpeed, async () => {
  const data = sample(Float32Array, 10_000).with(1, 1e12).with(9000, NaN)
  const kernel = sample(Float32Array, 3002, 2)
  const [x, weights] = [data, kernel].map((it) => DeviceArray.from(context, it, { type: Complex64 }))
  const actual = await x.convolve(weights).toArray()
  const partOf = (values, part) => values.filter((_, index) => index % 2 === part)
  const sumsOf = (a, b) => directSums('convolve', partOf(data, a), partOf(kernel, b), [[5000], [1501]])
  const [reRe, reIm, imRe, imIm] = [sumsOf(0, 0), sumsOf(0, 1), sumsOf(1, 0), sumsOf(1, 1)]
  const scales = reRe.scales.map((scale, at) => scale + reIm.scales[at] + imRe.scales[at] + imIm.scales[at])
  assertAccurate(partOf(actual, 0), { sums: reRe.sums.map((sum, at) => sum - imIm.sums[at]), scales })
  assertAccurate(partOf(actual, 1), { sums: reIm.sums.map((sum, at) => sum + imRe.sums[at]), scales })
})

test('narrow integers give exact sums of 32 bits, with a kernel of any size', needsSpeed, async () => {
  const pairs = [[Uint8Array, Int16Array, Int32Array]]
  if (isThorough) pairs.push([Int8Array, Int8Array, Int32Array], [Uint16Array, Uint8Array, Uint32Array])
  for (const [Data, Kernel, Result] of pairs) {
    const shapes = [[5000], [4000]]
    const data = sample(Data, 5000)
    const kernel = sample(Kernel, 4000, 2)
    for (const options of isThorough ? [{}, { value: 70_000, mode: 'full' }] : [{}]) {
      const result = DeviceArray.from(context, data).convolve(DeviceArray.from(context, kernel), options)
      await same(result, Result.from(directSums('convolve', data, kernel, shapes, options).sums))
    }
  }
})

test('bytes and masks do not wrap, and clamped bytes are clamped once', async () => {
  const of = (type, values) => DeviceArray.from(context, values, { type })
  await same(of(Uint8Array, [200, 200, 200]).convolve(of(Uint8Array, [1, 2, 1])), Uint32Array.of(600, 800, 600))
  await same(of(Int8Array, [-128, -128]).correlate(of(Int8Array, [127, 1])), Int32Array.of(-128, -16_384))
  const mask = of(Bool, new Array(300).fill(true))
  await same(mask.convolve(mask, { mode: 'valid' }), Int32Array.of(300))
  const clamped = of(Uint8ClampedArray, [200, 200, 1])
  await same(clamped.convolve(of(Uint8ClampedArray, [1, 1]), { mode: 'valid' }), Uint8ClampedArray.of(255, 201))
})

test('integers beside Half are not rounded to Half before the sum', async () => {
  const x = DeviceArray.from(context, Int32Array.of(70_001, 70_000, 2049, 2048))
  const difference = x.correlate(DeviceArray.from(context, [1, -1], { type: Half }), { mode: 'valid' })
  await same(difference, Float32Array.of(1, Infinity, 1))
})
