// Checks of the transfer paths. transfer.test.mjs runs each in a process of its own, on the real device and
// on one that poses as discrete.

const assert = require('node:assert/strict')
const { randomBytes } = require('node:crypto')
const { setTimeout: sleep } = require('node:timers/promises')
const cl = require('../../index.js')

const [KIB, MIB] = [1024, 1024 * 1024]
const context = new cl.CLContext()
const isSimulated = /Oclgrind/.test(context.platform.name)
/** Each size at which another path or piece begins, and one byte to either side. */
const SIZES = [16 * KIB, 64 * KIB, 256 * KIB, 512 * KIB, MIB, 8 * MIB, 32 * MIB]
  .filter((size) => !isSimulated || size <= MIB)
  .flatMap((size) => [size - 1, size, size + 1])
const noise = randomBytes(SIZES.at(-1) + 2)
const sample = (size, shift = 0) => new Uint8Array(noise.subarray(shift, shift + size))
const same = (a, b, what) => assert.ok(Buffer.compare(a, b) === 0, `${what} at ${b.length} bytes`)

exports.order = async () => {
  for (const size of SIZES) {
    const [first, second] = [sample(size), sample(size, 1)]
    const buffer = context.createBuffer(first)
    same(await buffer.read(), first, 'createBuffer')
    const [into, before] = [new Uint8Array(size + 1).subarray(1), buffer.read()]
    const steps = [buffer.write(second), buffer.read({ into })]
    buffer.fill(0)
    await Promise.all(steps)
    same(await before, first, 'a read before a write')
    same(into, second, 'a read before a fill')
    await context.queue.finish()
    buffer.writeSync(first)
    same(buffer.readSync(), first, 'the Sync calls')
    buffer.release()
  }
}

exports.asOfTheCall = async () => {
  for (const size of SIZES) {
    for (const isHeld of [false, true]) {
      const [data, gate, buffer] = [sample(size), context.createUserEvent(), context.createBuffer(size)]
      await buffer.read({ length: 1 })
      const written = buffer.write(data, { waitFor: isHeld ? [gate] : [] })
      data.fill(0)
      structuredClone(data.buffer, { transfer: [data.buffer] })
      gate.complete()
      await written
      same(await buffer.read(), sample(size), 'a write whose array was overwritten')
      buffer.release()
    }
  }
}

exports.lostTargets = async () => {
  for (const size of SIZES) {
    const [buffer, gate] = [context.createBuffer(sample(size)), context.createUserEvent()]
    const [moved, shrunk] = [new Uint8Array(size), new Uint8Array(new ArrayBuffer(size, { maxByteLength: size }))]
    const reads = [moved, shrunk].map((into) => buffer.read({ into, waitFor: gate }))
    buffer.read({ into: new Uint8Array(size) })
    const last = buffer.read()
    structuredClone(moved.buffer, { transfer: [moved.buffer] })
    shrunk.buffer.resize(size - 1)
    buffer.release()
    globalThis.gc()
    gate.complete()
    await Promise.all(reads.map((read) => assert.rejects(read, /detached/)))
    same(await last, sample(size), 'the read behind them')
  }
}

exports.failures = async () => {
  for (const size of SIZES) {
    const [buffer, gate, into] = [context.createBuffer(size), context.createUserEvent(), sample(size)]
    const steps = [buffer.write(into, { waitFor: gate }), buffer.read({ into })]
    gate.fail()
    await Promise.all(steps.map((step) => assert.rejects(step, { status: -14 })))
    same(into, sample(size), 'the target of a failed read')
    same(await buffer.read(), new Uint8Array(size), 'the target of a failed write')
    buffer.release()
  }
}

exports.boxes = async () => {
  const [width, rows] = isSimulated ? [64, 10] : [4096, 2200]
  const [data, buffer] = [sample((width + 8) * rows), context.createBuffer(width * rows)]
  await buffer.writeRect(data, [width, rows], { hostRowPitch: width + 8 })
  const packed = Buffer.concat(
    Array.from({ length: rows }, (_, row) => data.subarray(row * (width + 8)).subarray(0, width)),
  )
  same(await buffer.readRect([width, rows / 2, 2]), packed, 'a rectangle in pieces')
  const image = context.createImage({ width: width / 4, height: rows })
  await image.write(packed)
  same(await image.read(), packed, 'an image in pieces')
}

exports.pinned = async () => {
  const pinned = context.allocPinned(Uint32Array, MIB)
  assert.deepEqual([pinned.constructor, pinned.length, pinned.some(Boolean)], [Uint32Array, MIB, false])
  pinned.set([1, 2, 3])
  const buffer = context.createBuffer(Uint32Array, MIB)
  await buffer.write(pinned)
  await buffer.read({ into: pinned.subarray(10), length: 3 })
  const elsewhere = new cl.CLContext().createBuffer(pinned)
  const late = buffer.read({ into: context.allocPinned(Uint32Array, MIB) })
  context.release()
  globalThis.gc()
  assert.deepEqual(
    [[...pinned.subarray(9, 14)], (await elsewhere.read())[12], (await late)[2]],
    [[0, 1, 2, 3, 0], 3, 3],
  )
}

exports.stagingIsCappedAndGivenBack = async () => {
  const sizes = [100, 100 * KIB, isSimulated ? MIB : 9 * MIB]
  const buffers = sizes.map((size) => context.createBuffer(sample(size)))
  const reads = buffers.flatMap((buffer, index) => Array.from({ length: [300, 60, 12][index] }, () => buffer.read()))
  for (const result of await Promise.all(reads)) same(result, sample(result.length), 'one of many reads')
  const { stagingBytes } = cl.memoryUsage()
  assert.equal(stagingBytes > 0, !context.device.hostUnifiedMemory && !isSimulated)
  assert.ok(stagingBytes <= 64 * MIB)
  await sleep(2600)
  assert.equal(cl.memoryUsage().stagingBytes, 0)
}
