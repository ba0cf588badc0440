import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { inspect } from 'node:util'
import * as cl from '../index.js'
import { context, device, inChild, svmCapabilities } from './support/index.mjs'

const released = { name: 'CLError', code: 'ERR_CL_RELEASED' }

async function oneOfEach(owner) {
  const program = await owner.buildProgram('kernel void k(global int *out) { out[0] = 1; }')
  const objects = [owner.createQueue(), owner.queue.marker(), owner.createUserEvent(), owner.createBuffer(16)]
  if (device.imageSupport) objects.push(owner.createImage({ width: 2, height: 2 }), owner.createSampler())
  if (svmCapabilities.length) objects.push(owner.createSvmBuffer(16))
  if (device.pipeSupport) objects.push(owner.createPipe({ packetSize: 4, maxPackets: 4 }))
  return [...objects, program, program.kernels.k, program.createKernel('k'), owner.queue, owner]
}

test('require and import give the same objects', () => {
  const required = createRequire(import.meta.url)('../index.js')
  for (const [name, value] of Object.entries(required)) assert.equal(Reflect.get(cl, name), value, name)
})

test('every object is a CLWrapper whose info properties all read, and equal getInfo', async () => {
  const owner = new cl.CLContext(device)
  assert.ok(device.infoNames().includes('name') && owner.infoNames().length > 0)
  for (const object of [device, device.platform, ...(await oneOfEach(owner))]) {
    assert.ok(object instanceof cl.CLWrapper && object instanceof Reflect.get(cl, object.typeKey))
    assert.equal(object.constructor, Reflect.get(cl, object.typeKey))
    assert.ok(object.handle > 0n)
    for (const name of object.infoNames().filter((it) => !/referenceCount|ExecutionStatus|FreeMemory/.test(it))) {
      assert.deepEqual(object[name], object.getInfo(name), name)
      assert.deepEqual(object[name], object.getInfo(name, { cache: false }), name)
      assert.throws(() => Object.assign(object, { [name]: 1 }), TypeError)
    }
    assert.deepEqual(JSON.parse(JSON.stringify(object)).typeKey, object.typeKey)
    const snapshot = object.toJSON()
    assert.deepEqual(JSON.parse(JSON.stringify(snapshot)), structuredClone(snapshot))
    assert.match(inspect(object), new RegExp(`^${object.typeKey} \\{[\\s\\S]{5,500}\\}$`))
  }
  owner.release()
})

test('one handle has one wrapper', () => {
  assert.equal(cl.getPlatforms()[0], cl.getPlatforms()[0])
  assert.ok(device.platform.devices.includes(device))
  assert.equal(context.queue.device, device)
  assert.equal(context.queue.context, context)
  assert.equal(context.createBuffer(4).fill(1, { event: true }).commandQueue, context.queue)
  assert.ok(context.createUserEvent() instanceof cl.CLEvent)
})

test('arrays come frozen, and identical each time', () => {
  for (const name of ['extensions', 'maxWorkItemSizes', 'singleFpConfig']) {
    assert.ok(Object.isFrozen(device[name]))
    assert.equal(device[name], device.getInfo(name))
  }
})

test('getInfo gives raw bytes for a code, and refuses what it does not know', () => {
  assert.equal(Buffer.from(device.getInfo(0x1002)).readUInt32LE(), device.maxComputeUnits)
  assert.throws(() => device.getInfo('colour'), /has no info 'colour'/)
  assert.throws(() => device.getInfo('name', { cached: false }), /unknown option 'cached'/)
  assert.throws(() => device.getInfo(0x7777), { code: 'CL_INVALID_VALUE', status: -30, call: 'clGetDeviceInfo' })
})

test('after release, every use throws, cached properties included', () => {
  const buffer = context.createBuffer(Float32Array, 4)
  assert.deepEqual([buffer.size, buffer.length, buffer.released], [16, 4, false])
  buffer[Symbol.dispose]()
  buffer.release()
  assert.equal(buffer.released, true)
  for (const use of [
    () => buffer.size,
    () => buffer.length,
    () => buffer.handle,
    () => buffer.toJSON(),
    () => buffer.fill(0),
  ]) {
    assert.throws(use, released)
  }
  assert.throws(() => context.createBuffer(16).copyTo(buffer), released)
  assert.equal(inspect(buffer), 'CLBuffer <released>')
  return assert.rejects(buffer.read(), released)
})

test('releasing a context releases all that was made from it, but enqueued commands finish', async () => {
  const before = cl.memoryUsage()
  const owner = new cl.CLContext(device)
  const objects = await oneOfEach(owner)
  const pending = owner.createBuffer(Int32Array.of(1, 2)).read()
  owner.release()
  assert.deepEqual(
    objects.filter((object) => !object.released),
    [],
  )
  assert.deepEqual(await pending, Int32Array.of(1, 2))
  assert.ok(cl.memoryUsage().bytes <= before.bytes)
})

test('platforms and root devices ignore release', () => {
  device.release()
  device.platform.release()
  assert.deepEqual([device.released, device.platform.released, String(device)], [false, false, device.name])
})

test('a wrong receiver or constructor call is a TypeError', () => {
  for (const receiver of [
    {},
    null,
    5,
    Object.create(cl.CLBuffer.prototype),
    new Proxy(context.createBuffer(4), {}),
    device,
  ]) {
    assert.throws(() => cl.CLBuffer.prototype.readSync.call(receiver), /must be used on a CLBuffer/)
  }
  assert.throws(() => cl.CLContext(), TypeError)
  assert.throws(() => new cl.CLWrapper(), TypeError)
  assert.throws(() => new cl.CLBuffer())
  class Mine extends cl.CLContext {
    own = 1
  }
  assert.equal(new Mine(device).createBuffer(4).context.own, 1)
})

test('memoryUsage counts what wrappers hold', async () => {
  const counts = await inChild((cl) => {
    const count = () => [cl.memoryUsage().bytes, cl.memoryUsage().objects.CLBuffer]
    const buffer = new cl.CLContext().createBuffer(Float64Array, 1000)
    buffer.as(Uint8Array)
    const during = count()
    buffer.release()
    return [...during, ...count()]
  })
  assert.deepEqual(counts, [8000, 1, 0, 0])
})

test('a scope releases all but what it returns, also when it throws', () => {
  const made = []
  const make = () => made[made.push(context.createBuffer(4)) - 1]
  cl.scope(() => [make(), { deep: [make()] }, make() && 1])
  assert.throws(() => cl.scope(() => assert.fail(make().typeKey)), /CLBuffer/)
  cl.scope(() => void cl.scope(make))
  cl.scope(() => void cl.scope.escape(make()))
  assert.deepEqual(
    made.map((it) => it.released),
    [false, false, true, true, true, false],
  )
})

test('a scope keeps what its result needs, and what objects made for themselves', async () => {
  const outer = new cl.CLContext(device)
  const [program, buffer] = [await outer.buildProgram('kernel void k() {}'), outer.createBuffer(4)]
  const inner = await cl.scope(async () => {
    assert.ok(outer.queue && program.kernels.k && buffer.as(Int32Array))
    const { kernels } = await new cl.CLContext(device).buildProgram('kernel void k() {}')
    return kernels.k
  })
  assert.deepEqual(
    [outer.queue, program.kernels.k, buffer, inner].map((it) => it.released),
    [false, false, false, false],
  )
  await inner.run(1)
  let built
  await cl.scope(async () => {
    built = await outer.buildProgram('')
  })
  assert.equal(built.released, true)
})

test('concurrent scopes do not mix', async () => {
  const seen = {}
  const work = (name, ms) =>
    cl.scope(async () => {
      await sleep(1)
      seen[name] = context.createBuffer(4)
      await sleep(ms)
      assert.equal(seen[name].released, false)
    })
  const [quick, slow] = [work('quick', 5), work('slow', 80)]
  const outside = context.createBuffer(4)
  await quick
  assert.equal(seen.quick.released, true)
  await slow
  assert.deepEqual([seen.slow.released, outside.released], [true, false])
})
