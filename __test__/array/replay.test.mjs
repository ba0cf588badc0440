// A call that comes again is replayed from its remembered nodes. Calls that only look alike must not be mixed up.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context } from '../support/index.mjs'
import { contextWith, from, same } from './support.mjs'

/** A call is remembered the second time, so the third is a replay. */
const thrice = (call) => [call(), call(), call()].at(-1)
const ints = (...values) => Int32Array.from(values)
const square = (...values) => DeviceArray.from(context, ints(...values), { shape: [2, 2] })

test('one array in two places is not taken for two arrays, nor the other way round', async () => {
  const x = square(1, 2, 3, 4)
  const y = square(5, 6, 7, 8)
  const turned = x.T
  await same(
    thrice(() => x.sub(x)),
    ints(0, 0, 0, 0),
  )
  await same(
    thrice(() => x.sub(y)),
    ints(-4, -4, -4, -4),
  )
  await same(y.sub(y), ints(0, 0, 0, 0))
  await same(
    thrice(() => x.sub(turned)),
    ints(0, -1, 1, 0),
  )
  await same(
    thrice(() => y.sub(turned)),
    ints(4, 3, 5, 4),
  )
})

test('scalars, options, lists and types all count', async () => {
  const one = from(Float32Array.of(1))
  await same(
    thrice(() => one.div(0)),
    Float32Array.of(Infinity),
  )
  await same(one.div(-0), Float32Array.of(-Infinity))
  const x = square(1, 2, 3, 4)
  const options = { axis: 0 }
  await same(
    thrice(() => x.max(options)),
    ints(3, 4),
  )
  options.axis = 1
  await same(x.max(options), ints(2, 4))
  await same(x.max(Object.create({ axis: 1 })), ints(2, 4))
  await same(
    thrice(() => x.pick([0, 1], [1])),
    ints(2),
  )
  await same(x.pick([0], [1, 1]), ints())
  await same(
    thrice(() => x.clamp(2, 3)),
    ints(2, 2, 3, 3),
  )
  await same(x.clamp(2, 2), ints(2, 2, 2, 2))
  await same(
    thrice(() => x.astype(Uint8Array)),
    Uint8Array.of(1, 2, 3, 4),
  )
  await same(x.astype(Int8Array), Int8Array.of(1, 2, 3, 4))
  assert.throws(() => x.max({ axis: 0, axes: 1 }), /unknown option 'axes'/)
})

test('views of one shape differ by their strides and their offsets', async () => {
  const x = square(1, 2, 3, 4)
  await same(
    thrice(() => x.pick(0).flip()),
    ints(2, 1),
  )
  await same(
    thrice(() => x.pick(1).flip()),
    ints(4, 3),
  )
  await same(
    thrice(() => x.pick([], 0).flip()),
    ints(3, 1),
  )
  const stored = await x.pick([], 0).ready()
  await same(stored.flip(), ints(3, 1))
})

test('a replay passes on the failure of an operand, also of one whose elements it never reads', async () => {
  const x = square(1, 2, 3, 4)
  const indexed = (index) => from(ints(7)).gather(from(ints(index)))
  for (const use of [(it) => x.add(it), (it) => x.with([[0, 0]], it), (it) => it.pick([0, 0]).sum({ axis: 0 })]) {
    await thrice(() => use(indexed(0))).toArray()
    await assert.rejects(use(indexed(1)).toArray(), /index 1 at position 0 is out of range/)
  }
})

test('a view of a view keeps its failure, although the last such view was of the array that is read', async () => {
  const x = DeviceArray.range(context, Int32Array, [3, 6])
  const part = (it) => it.pick([0, 2], [0, 3]).flatten()
  await thrice(() => x.with([[0, 0]], part(x))).toArray()
  const failed = DeviceArray.range(context, Int32Array, 1)
    .gather(DeviceArray.full(context, Int32Array, [3, 6], 1))
    .slice()
    .reshape([3, 6])
  await assert.rejects(x.with([[0, 0]], part(failed)).toArray(), /out of range/)
})

test('indices that were valid the last times are checked again', async () => {
  const x = from(ints(5, 6))
  await same(
    thrice(() => x.gather(from(ints(1)))),
    ints(6),
  )
  await assert.rejects(x.gather(from(ints(2))).toArray(), RangeError)
})

test('a replay finds its tables in its own context, and makes them again once they are gone', async () => {
  const impulse = new Float32Array(512).fill(1, 0, 1)
  const flat = Float32Array.from({ length: 514 }, (_, index) => 1 - (index % 2))
  const check = async (spectrum) => assert.deepEqual((await spectrum.toArray()).map(Math.abs), flat)
  for (const own of [contextWith({}), contextWith({})]) {
    const x = DeviceArray.from(own, impulse)
    await check(thrice(() => x.rfft()))
    DeviceArray.emptyPool(own)
    await check(x.rfft())
  }
})
