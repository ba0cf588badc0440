import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { PHILOX } from '../../dist/array/opencl/kernels/random.js'
import { context, needsDevice } from '../support/index.mjs'
import { FLOATS, INTEGERS, isSimulated, SHAPES, same } from './support.mjs'

/** Counter, key and result of Philox4x32-10, from the kat_vectors of Random123. */
const KNOWN_ANSWERS = [
  '00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8',
  'ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd',
  '243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1',
].map((row) => row.split(' ').map((word) => Number.parseInt(word, 16)))

function philox(words) {
  let [a, b, c, d, low, high] = words.map(BigInt)
  const word = (value) => BigInt.asUintN(32, value)
  for (let round = 0; round < 10; round++) {
    const [first, second] = [0xd2511f53n * a, 0xcd9e8d57n * c]
    ;[a, b, c, d] = [(second >> 32n) ^ b ^ low, word(second), (first >> 32n) ^ d ^ high, word(first)]
    ;[low, high] = [word(low + 0x9e3779b9n), word(high + 0xbb67ae85n)]
  }
  return [a, b, c, d].map(Number)
}

const seed = 0x0123456789abcdefn
const COUNTERS = isSimulated ? 300 : 16_400
const stream = Uint32Array.from(
  Array.from({ length: COUNTERS }, (_, i) => philox([i, 0, 0, 0, 0x89abcdef, 0x01234567])).flat(),
)

test('Philox gives the published known answers, on the device and in this oracle', needsDevice, async () => {
  const { kernels } = await context.buildProgram(`#define INLINE static
${PHILOX}
    kernel void answer(uint4 counter, uint2 key, global uint4 *out) { *out = philox(counter, key); }`)
  for (const row of KNOWN_ANSWERS) {
    const out = new Uint32Array(4)
    await kernels.answer.run(1, row.slice(0, 4), row.slice(4, 6), out)
    assert.deepEqual([[...out], philox(row.slice(0, 6))], [row.slice(6), row.slice(6)])
  }
  await same(DeviceArray.random(context, Uint32Array, 4, { seed: 0 }), Uint32Array.from(KNOWN_ANSWERS[0].slice(6)))
})

for (const { name, context: own, lengths } of SHAPES) {
  test(`integers are the bytes of the stream, at any length, with ${name}`, async () => {
    for (const Type of INTEGERS) {
      const all = new Type(stream.buffer)
      for (const length of [...lengths.filter((it) => it < all.length), all.length - 1]) {
        await same(DeviceArray.random(own, Type, length, { seed }), all.subarray(0, length))
      }
    }
  })
}

for (const Type of FLOATS) {
  test(`uniform ${Type.name} values are the top bits of the stream`, async () => {
    const expected =
      Type === Float32Array
        ? Type.from(stream, (word) => (word >>> 8) / 2 ** 24)
        : Type.from(new BigUint64Array(stream.buffer), (word) => Number(word >> 11n) / 2 ** 53)
    await same(DeviceArray.random(context, Type, expected.length, { seed }), expected)
  })

  test(`normal ${Type.name} values have the normal distribution`, async () => {
    const n = isSimulated ? 10_001 : 1_000_001
    const values = await DeviceArray.random(context, Type, n, { seed: 1, distribution: 'normal' }).toArray()
    const mean = (of) => values.reduce((sum, v, i) => sum + of(v, i), 0) / n
    const near = (found, expected, deviation) =>
      assert.ok(Math.abs(found - expected) < (4 * deviation) / Math.sqrt(n), `${found}`)
    near(
      mean((v) => v),
      0,
      1,
    )
    near(
      mean((v) => v * v),
      1,
      Math.SQRT2,
    )
    near(
      mean((v) => v ** 4),
      3,
      Math.sqrt(96),
    )
    near(
      mean((v) => Number(v < 1)),
      0.841345,
      0.37,
    )
    near(
      mean((v, i) => v * values[(i + 1) % n]),
      0,
      1,
    )
  })
}

test('without a seed, each call differs', async () => {
  const draw = () => DeviceArray.random(context, Uint32Array, 4).toArray()
  assert.notDeepEqual(await draw(), await draw())
})

test('random checks its options', () => {
  const draw = (options) => () => DeviceArray.random(context, Int32Array, 1, options)
  for (const bad of [-1, 0.5, 2n ** 64n])
    assert.throws(draw({ seed: bad }), { name: 'RangeError', message: /seed needs a whole number/ })
  assert.throws(draw({ seed: '1' }), { name: 'TypeError', message: /seed needs .* got string/ })
  assert.throws(draw({ distribution: 'poisson' }), /'uniform' or 'normal', got poisson/)
  assert.throws(draw({ distribution: 'normal' }), /needs Float32Array or Float64Array, got Int32Array/)
  assert.throws(draw({ mean: 1 }), /unknown option 'mean'/)
})
