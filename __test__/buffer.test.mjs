import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CLContext } from '../index.js'
import { context, counting, device, needsDestructors } from './support/index.mjs'

const TYPES = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array]
const alignment = device.memBaseAddrAlign / 8

test('a buffer remembers its element type', async () => {
  for (const data of [...TYPES.map((Type) => Type.of(1, 2, 3)), BigInt64Array.of(-1n), BigUint64Array.of(2n ** 63n)]) {
    const buffer = context.createBuffer(data)
    assert.deepEqual([buffer.length, buffer.size, buffer.arrayType], [data.length, data.byteLength, data.constructor])
    assert.deepEqual([await buffer.read(), buffer.readSync()], [data, data])
  }
})

test('host data is any view or buffer, with its offset', async () => {
  const bytes = counting(Uint8Array, 16)
  const shared = new SharedArrayBuffer(4)
  new Uint8Array(shared).set([4, 5, 6, 7])
  for (const data of [
    bytes.subarray(4, 8),
    Buffer.from(bytes.buffer, 4, 4),
    new DataView(bytes.buffer, 4, 4),
    bytes.buffer.slice(4, 8),
    shared,
  ]) {
    assert.deepEqual(await context.createBuffer(data).read(), Uint8Array.of(4, 5, 6, 7))
  }
  assert.equal(await context.createBuffer(Uint8Array.of(9, 9)).read({ into: shared }), shared)
  assert.deepEqual([...new Uint8Array(shared)], [9, 9, 6, 7])
})

test('a new buffer holds zeros, seen from any queue', async () => {
  const queue = context.createQueue()
  for (const size of [1, 65_536, 65_537, 1 << 20]) {
    const dirty = context.createBuffer(size)
    dirty.fill(255)
    await context.queue.finish()
    dirty.release()
    assert.deepEqual(await context.createBuffer(size).read({ queue }), new Uint8Array(size))
  }
})

test('offsets and lengths count elements, and commands keep the order of the calls', async () => {
  const [a, b] = [context.createBuffer(Int32Array, 6), context.createBuffer(Int32Array, 6)]
  a.fill(7)
  a.write(Int32Array.of(1, 2), { offset: 1 })
  a.fill([8, 9], { offset: 4, length: 2 })
  a.copyTo(b, { offset: 1, length: 4, targetOffset: 2 })
  const early = b.read()
  b.writeSync(Int32Array.of(-1))
  assert.deepEqual([...(await early)], [0, 0, 1, 2, 7, 8])
  assert.deepEqual([...(await b.read({ offset: 0, length: 3 }))], [-1, 0, 1])
  assert.deepEqual(
    [await a.read({ offset: 6 }), await a.write(new Int32Array(0)), a.fill(0, { length: 0 })],
    [new Int32Array(0), undefined, undefined],
  )
})

test('bad sizes, ranges and options name their cause', async () => {
  const buffer = context.createBuffer(Float32Array, 4)
  for (const bad of [-1, 1.5, Number.NaN, 2 ** 53]) {
    assert.throws(() => context.createBuffer(bad), {
      name: 'RangeError',
      message: /createBuffer: the size needs a whole number/,
    })
    await assert.rejects(buffer.read({ offset: bad }), { name: 'RangeError', message: /read: offset needs/ })
  }
  assert.throws(() => context.createBuffer(0), /size must be at least 1 byte/)
  assert.throws(() => context.createBuffer(2 ** 50), /maxMemAllocSize/)
  assert.throws(() => context.createBuffer([1, 2]), /needs host data.*got an array/)
  assert.throws(() => context.createBuffer(4, { acess: 'read-only' }), /unknown option 'acess'/)
  assert.throws(() => buffer.writeSync(new Float32Array(4), { offset: 1 }), /do not fit/)
  assert.throws(() => buffer.writeSync(new Float64Array(1)), /needs a Float32Array or bytes, got a Float64Array/)
  assert.throws(() => buffer.readSync({ into: new Float32Array(3) }), /into has 12 bytes/)
  assert.throws(() => buffer.as(Uint8Array).fill(256), /from 0 to 255/)
  assert.throws(() => buffer.fill([1, 2, 3]), /pattern must have/)
  assert.throws(() => buffer.copyTo(buffer, { length: 2, targetOffset: 1 }), /overlap/)
  assert.throws(() => buffer.copyTo(new CLContext(device).createBuffer(16)), /another context/)
  assert.throws(() => buffer.fill(0, { queue: new CLContext(device).queue }), /another context/)
  assert.deepEqual(await buffer.read(), new Float32Array(4))
})

test('hostAccess is enforced, and a write-only buffer can still be mapped for writing', async () => {
  const hidden = context.createBuffer(Int32Array.of(1, 2, 3), { hostAccess: 'write-only', access: 'read-only' })
  assert.deepEqual(
    hidden.flags.filter((flag) => flag.endsWith('only')),
    ['read-only', 'host-write-only'],
  )
  await assert.rejects(hidden.read(), /hostAccess forbids reading/)
  await assert.rejects(context.createBuffer(4, { hostAccess: 'none' }).write(new Uint8Array(4)), /forbids writing/)
  const mapping = await hidden.map({ access: 'write', offset: 1 })
  mapping.data[0] = 9
  mapping.unmap()
  const visible = context.createBuffer(Int32Array, 3)
  hidden.copyTo(visible)
  assert.deepEqual([...(await visible.read())], [1, 9, 3])
})

test('views share memory and one lifetime', async () => {
  const floats = context.createBuffer(Float32Array.of(1))
  const bits = floats.as(Uint32Array)
  assert.deepEqual([await bits.read(), bits.as(Float32Array) === floats], [Uint32Array.of(0x3f800000), true])
  assert.throws(() => floats.as(Float64Array), /not a whole number/)
  const bytes = floats.as(Uint8Array)
  bits.release()
  assert.deepEqual([floats.released, bytes.released], [true, true])
})

test('a sub-buffer is a window on its parent, which it outlives', async () => {
  const step = alignment / 4
  const parent = context.createBuffer(counting(Int32Array, step * 3))
  const part = parent.subBuffer(step)
  const inner = part.subBuffer(step, 2)
  assert.deepEqual([inner.offset, inner.associatedMemobject === parent, part.length], [2 * alignment, true, 2 * step])
  inner.fill(-1)
  assert.deepEqual([...(await parent.read({ offset: 2 * step - 1, length: 4 }))], [2 * step - 1, -1, -1, 2 * step + 2])
  assert.throws(() => parent.subBuffer(1, 1), new RegExp(`alignment of ${alignment} bytes, got byte 4`))
  assert.throws(() => inner.copyTo(parent, { targetOffset: 2 * step + 1 }), /overlap/)
  parent.release()
  assert.deepEqual([...(await inner.read())], [-1, -1])
})

test('rectangles are read, written and copied with their pitches', async () => {
  const cube = context.createBuffer(counting(Int16Array, 64))
  const pitches = { rowPitch: 4, slicePitch: 16 }
  assert.deepEqual(
    [...(await cube.readRect([2, 2, 2], { origin: [1, 1, 1], ...pitches }))],
    [21, 22, 25, 26, 37, 38, 41, 42],
  )
  const into = new Int16Array(9).fill(-1)
  cube.readRectSync([2, 2], { rowPitch: 4, into, hostOrigin: [1, 1], hostRowPitch: 3 })
  assert.deepEqual([...into], [-1, -1, -1, -1, 0, 1, -1, 4, 5])
  const sheet = context.createBuffer(Int16Array, 9)
  sheet.writeRect(into, [1, 2], { rowPitch: 3, hostOrigin: [2, 1], hostRowPitch: 3 })
  cube.copyRectTo(sheet, [2, 2], { origin: [0, 0, 3], ...pitches, targetOrigin: [1, 1], targetRowPitch: 3 })
  assert.deepEqual([...(await sheet.read())], [1, 0, 0, 5, 48, 49, 0, 52, 53])
  await assert.rejects(sheet.readRect([3, 4]), /ends at byte 24/)
  await assert.rejects(sheet.readRect([3, 2], { rowPitch: 2 }), /row pitch/)
  await assert.rejects(sheet.writeRect(new Int16Array(3), [2, 2]), /the data has 6 bytes/)
})

test('a mapping is written back at unmap, and then every view of it is empty', async () => {
  const buffer = context.createBuffer(Int32Array.of(1, 2, 3, 4))
  const mapping = await buffer.map({ offset: 1, length: 2 })
  const second = new Uint8Array(mapping.data.buffer)
  assert.deepEqual([[...mapping.data], buffer.mapCount], [[2, 3], 1])
  mapping.data[1] = 30
  mapping[Symbol.dispose]()
  await mapping.unmap()
  assert.deepEqual([mapping.data.length, second.length, buffer.mapCount], [0, 0, 0])
  const looked = await buffer.map({ access: 'read' })
  looked.data.fill(0)
  looked.unmap()
  assert.deepEqual([...(await buffer.read())], [1, 2, 30, 4])
})

test('releasing a mapped buffer empties the mapping', async () => {
  const buffer = context.createBuffer(Int32Array, 4)
  const { data, unmap } = await buffer.as(Uint8Array).map()
  const [second, late] = [data.subarray(2), buffer.map()]
  buffer.release()
  assert.deepEqual([data.length, second.length, await unmap()], [0, 0, undefined])
  await assert.rejects(late, { code: 'ERR_CL_RELEASED' })
})

test('migration keeps the contents', async () => {
  const buffer = context.createBuffer(Int32Array.of(5, 6))
  context.queue.migrate([buffer], { toHost: true })
  await context.queue.migrate(buffer, { event: true }).wait()
  assert.deepEqual([...(await buffer.read())], [5, 6])
})

test('onDestroy is called after the release and the last command', needsDestructors, async () => {
  const [buffer, gate] = [context.createBuffer(16), context.createUserEvent()]
  let isGone = false
  const gone = new Promise((resolve) => buffer.onDestroy(resolve)).then(() => (isGone = true))
  buffer.fill(1, { waitFor: gate })
  buffer.release()
  await context.createQueue().finish()
  assert.equal(isGone, false)
  gate.complete()
  const alive = setInterval(() => context.queue.finishSync(), 20)
  await gone.finally(() => clearInterval(alive))
})

// NVIDIA's driver loses those writes, unless the whole buffer is moved to the device first.
test('what a kernel wrote through a sub-buffer outlasts it, in a buffer that nothing else has used', async () => {
  const { count } = context.buildProgramSync('kernel void count(global int *x) { x[0]++; }').kernels
  const cell = Math.max(alignment / 4, 1)
  const whole = context.createBuffer(Int32Array, 12 * cell)
  const expected = new Int32Array(12 * cell)
  for (let turn = 0; turn < 30; turn++) {
    const first = (7 * turn) % 12
    const part = whole.subBuffer(first * cell, (1 + ((5 * turn) % (12 - first))) * cell)
    count.launch(1, part)
    part.release()
    expected[first * cell]++
  }
  assert.deepEqual(await whole.read(), expected)
})
