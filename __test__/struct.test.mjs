import assert from 'node:assert/strict'
import { test } from 'node:test'
import { struct } from '../index.js'
import { context } from './support/index.mjs'

const Body = struct({ mass: 'float', position: 'float3', id: 'uint', flags: 'uint' })
const Inner = struct({ tag: 'char', pair: 'short2' })
const Outer = struct({ first: 'uchar', parts: [Inner, 3], big: 'long', grid: 'ushort[2][3]', last: { wide: 'int8' } })

test('layouts are those of the device', async () => {
  assert.deepEqual([Body.size, Body.offsets], [48, { mass: 0, position: 16, id: 32, flags: 36 }])
  for (const layout of [Body, Inner, Outer]) {
    const places = Object.keys(layout.offsets).map(
      (name, at) => `out[${at + 1}] = (global char *)&it->${name} - (global char *)it;`,
    )
    const source = `kernel void measure(global T *it, global int *out) { out[0] = sizeof(T); ${places.join(' ')} }`
    const [{ kernels }, out] = [
      await context.buildProgram([layout.declaration('T'), source]),
      new Int32Array(places.length + 1),
    ]
    await kernels.measure.run(1, new Uint8Array(layout.size), out)
    assert.deepEqual([...out], [layout.size, ...Object.values(layout.offsets)])
  }
})

test('structs go to a kernel by value and in buffers', async () => {
  const source =
    'kernel void add(Body by, global Body *all) { all[get_global_id(0)].position += by.position * by.mass; }'
  const { kernels } = await context.buildProgram([Body.declaration('Body'), source])
  const body = (x) => ({ mass: 2, position: [x, 2 * x, 3 * x], id: 7, flags: 2 ** 32 - 1 })
  const all = Body.encode([body(0), body(1)])
  await kernels.add.run(2, Body.encode(body(1)), all)
  assert.deepEqual(Body.decode(all), [body(2), body(3)])
  await assert.rejects(kernels.add.run(2, new Uint8Array(40), all), /add argument 0 \(Body by\) needs 48 bytes, got 40/)
  await assert.rejects(kernels.add.run(2, body(1), all), /needs its bytes/)
})

test('nested values survive encode and decode', () => {
  const parts = [1, 2, 3].map((tag) => ({ tag: -tag, pair: [tag, -tag] }))
  const value = {
    first: 255,
    parts,
    big: -(2n ** 63n),
    grid: [
      [1, 2, 3],
      [4, 5, 6],
    ],
    last: { wide: [1, 2, 3, 4, 5, 6, 7, 8] },
  }
  assert.deepEqual([Outer.decode(Outer.encode(value)), Outer.decodeAll(Outer.encode(value))], [value, [value]])
})

test('half is stored as the device reads it, and every value comes back', async () => {
  const [Half, bits] = [struct({ h: 'half' }), Uint16Array.from({ length: 0x7c01 }, (_, index) => index)]
  assert.deepEqual(new Uint16Array(Half.encode(Half.decodeAll(bits)).buffer), bits)
  const { kernels } = await context.buildProgram(
    'kernel void load(global const half *x, global float *y) { y[get_global_id(0)] = vload_half(get_global_id(0), x); }',
  )
  const out = new Float32Array(4)
  await kernels.load.run(4, Half.encode([-1.5, 65504, 2 ** -24, 2049].map((h) => ({ h }))), out)
  assert.deepEqual([...out], [-1.5, 65504, 2 ** -24, 2048])
})

test('bad layouts and values name the field', () => {
  const body = { mass: 1, position: [0, 0, 0], id: 0, flags: 0 }
  assert.throws(() => struct({ a: 'bool' }), /struct.a needs a type/)
  assert.throws(() => struct({ 'a; int b': 'int' }), /not a name/)
  assert.throws(() => struct({}), RangeError)
  assert.throws(() => Body.declaration('a b'), /not a name/)
  assert.throws(() => Body.encode({ ...body, id: -1 }), /value.id needs a number that fits uint/)
  assert.throws(() => Body.encode({ ...body, id: 0.5 }), RangeError)
  assert.throws(() => Body.encode([body, { ...body, position: [1] }]), /value\[1\].position needs 3 items/)
  assert.throws(() => Body.encode({ ...body, mass: undefined }), /value.mass needs a number/)
  assert.throws(() => Body.encode({ ...body, mas: 1 }), /'mas'/)
  assert.throws(() => Body.decode(new Uint8Array(47)), /multiple of 48/)
})
