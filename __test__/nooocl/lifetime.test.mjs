import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setImmediate as turn } from 'node:timers/promises'
import { inherits } from 'node:util'
import { CLBuffer, CLCommandQueue, CLContext, CLError, CLHost, CLWrapper, NDRange, scope } from 'opencl-napi/nooocl'
import * as core from '../../index.js'
import { inChild } from '../support/index.mjs'
import {
  bytes,
  context,
  defs,
  device,
  deviceOf,
  download,
  host,
  imports,
  kernelOf,
  newQueue,
  queue,
  upload,
} from './setup.mjs'

const RELEASED = /already released/

/** A wrapper that notes its name in `log` when it is released. */
const noting = (log, name) => new CLWrapper(host.cl, device.handle, () => log.push(name))

test('a release function runs once, and later use throws', () => {
  const [log, buffer] = [[], upload(bytes(4))]
  const wrapper = noting(log, 'a')
  wrapper.release()
  wrapper.dispose()
  assert.deepEqual(log, ['a'])
  assert.equal(buffer.size, 4)
  buffer.release()
  assert.throws(() => buffer.size, /CLBuffer is already released/)
  assert.throws(() => queue.enqueueReadBuffer(buffer, 0, 4, bytes(4)), RELEASED)
  assert.throws(() => queue.enqueueReadBuffer(buffer.handle, 0, 4, bytes(4)), CLError)
  assert.throws(() => new CLWrapper({}, device.handle), assert.AssertionError)
  assert.throws(() => new CLWrapper(host.cl, null), assert.AssertionError)
})

test('platforms stay usable after a release, and so do devices of a 1.1 host', () => {
  const [old, newer] = [deviceOf(host), deviceOf(CLHost.createV12())]
  for (const wrapper of [old, old.platform, newer]) wrapper.release()
  assert.deepEqual([old.vendor, old.platform.name], [device.vendor, device.platform.name])
  assert.throws(() => newer.vendor, RELEASED)
})

test('_releaseFunction sees the context and the buffer of a scope, and nothing else', (t) => {
  let count = 0
  t.mock.method(CLWrapper, '_releaseFunction', (release) => () => {
    release()
    count++
  })
  scope(() => {
    new CLBuffer(new CLContext(deviceOf(CLHost.createV11())), defs.CL_MEM_ALLOC_HOST_PTR, 10)
    assert.equal(count, 0)
  })
  assert.equal(count, 2)
})

test('a collected wrapper calls its hooked release function', async () => {
  const count = await inChild(async () => {
    const { CLHost, CLContext, CLBuffer, CLWrapper } = require('opencl-napi/nooocl')
    let count = 0
    CLWrapper._releaseFunction = (release) => () => {
      release()
      count++
    }
    ;(() => new CLBuffer(new CLContext(CLHost.createV11().getPlatforms()[0]), 0, 10))()
    for (let round = 0; round < 20 && count < 2; round++) {
      gc()
      await new Promise((resolve) => setTimeout(resolve, 5))
    }
    return count
  })
  assert.equal(count, 2)
})

test('collected buffers are freed without a turn of the event loop', async () => {
  const held = await inChild((cl) => {
    const { CLHost, CLContext, CLBuffer } = require('opencl-napi/nooocl')
    const context = new CLContext(CLHost.createV11().getPlatforms()[0].allDevices()[0])
    const kept = new CLBuffer(context, 0, 4096)
    ;(() => {
      for (let round = 0; round < 20; round++) new CLBuffer(context, 0, 1 << 20)
    })()
    gc()
    return cl.memoryUsage().bytes - kept.size
  })
  assert.equal(held, 0)
})

test('what was made from a context outlives its release, and the last release frees it', async () => {
  const count = () => core.memoryUsage().objects.CLContext
  const own = new CLContext(device)
  const [buffer, commands] = [CLBuffer.wrap(own, bytes(4)), new CLCommandQueue(own, device)]
  own.release()
  assert.deepEqual(await download(buffer, commands), bytes(4))
  await turn()
  buffer.release()
  const before = count()
  commands.release()
  assert.equal(count(), before - 1)
})

test('a scope releases in the order of creation, also on a throw', () => {
  const log = []
  const work = (self) => {
    assert.equal(self, scope)
    noting(log, 'a')
    noting(log, 'b')
    scope.begin()
    noting(log, 'left open')
    throw new Error('mine')
  }
  assert.throws(() => scope(work), /mine/)
  assert.deepEqual(log, ['left open', 'a', 'b'])
  assert.throws(() => scope.end(), /no scope.begin/)
})

test("the wrappers in a scope's result move to its parent, and escaped ones to none", () => {
  const log = []
  scope.begin()
  const result = scope(() => {
    const nested = { list: [noting(log, 'list')], map: new Map([[1, new Set([noting(log, 'set')])]]) }
    noting(log, 'dropped')
    scope.escape([noting(log, 'escaped')])
    return Object.assign(nested, { nested })
  })
  assert.deepEqual([log, result.list.length], [['dropped'], 1])
  scope.end()
  assert.deepEqual(log, ['dropped', 'list', 'set'])
})

test('a scope waits for a thenable, and scope.async runs a generator at once', async () => {
  const log = []
  const pending = scope.async(function* () {
    log.push('started')
    const kept = noting(log, 'kept')
    noting(log, yield turn('yielded'))
    try {
      yield Promise.reject(new Error('caught'))
    } catch (error) {
      log.push(error.message)
    }
    return kept
  })
  assert.deepEqual(log, ['started'])
  assert.ok((await pending) instanceof CLWrapper)
  assert.deepEqual(log, ['started', 'caught', 'yielded'])
  await assert.rejects(
    scope(async () => noting(log, 'failed') && assert.fail('mine')),
    /mine/,
  )
  assert.equal(log.at(-1), 'failed')
})

for (const [name, bracket] of Object.entries({
  'scope(fn)': scope,
  'begin and end': async (work) => {
    scope.begin()
    await work()
    scope.end()
  },
})) {
  test(`overlapping tasks keep their own objects with ${name}`, async () => {
    const log = []
    const task = (label, turns) =>
      bracket(async () => {
        for (let index = 0; index < turns; index++) {
          await turn()
          noting(log, label)
        }
      })
    const [short, long] = [task('short', 2), task('long', 4)]
    await short
    assert.deepEqual(log, ['short', 'short'])
    await long
    assert.equal(log.length, 6)
  })
}

test('begin and end pair up across unrelated callbacks', async () => {
  const log = []
  const steps = [() => scope.begin(), () => noting(log, 'a'), () => scope.end()]
  await Promise.all(steps.map((step) => turn().then(step)))
  assert.deepEqual(log, ['a'])
})

test('a waitable twin lasts as long as its queue, whichever scope asked for it', async () => {
  const [buffer, original] = [upload(bytes(4)), newQueue()]
  scope(() => void original.waitable())
  assert.deepEqual(await download(buffer, original), bytes(4))
  const returned = scope(() => newQueue().waitable())
  assert.deepEqual(await download(buffer, returned), bytes(4))
  returned.notWaitableVersion.release()
  assert.throws(() => returned.flush(), RELEASED)
})

test('a command finishes after its scope has released everything, and its promise can still be read', async () => {
  const data = Buffer.alloc(4)
  let event
  scope(() => {
    const own = new CLContext(device)
    event = new CLCommandQueue(own, device).waitable().enqueueReadBuffer(CLBuffer.wrap(own, bytes(4, 1)), 0, 4, data)
  })
  assert.throws(() => event.commandType, RELEASED)
  await event.promise
  assert.deepEqual(data, bytes(4, 1))
})

test("the main API's scope leaves the layer's objects alone", async () => {
  let made
  await core.scope(async () => {
    const [kernel, buffer, own] = [
      await kernelOf('kernel void f(global uchar *p) { *p = 9; }'),
      upload(bytes(1)),
      newQueue(),
    ]
    kernel.setArg(0, buffer)
    made = { kernel, buffer, own, event: own.waitable().enqueueTask(kernel), other: new CLContext(device) }
  })
  await made.own.waitable().enqueueTask(made.kernel.program.createKernel('f') && made.kernel, [made.event]).promise
  assert.deepEqual([...(await download(made.buffer)), made.other.numDevices], [9, 1])
})

test('constructors can be extended as ES5 functions and as classes', async () => {
  function Floats(owner, length) {
    CLBuffer.call(this, owner, defs.CL_MEM_READ_WRITE, 4 * length)
    this.length = length
  }
  inherits(Floats, CLBuffer)
  const floats = new Floats(context, 3)
  assert.ok(floats instanceof CLBuffer && floats instanceof CLWrapper)
  assert.deepEqual([floats.length, (await download(floats)).length], [3, 12])
  floats.release()
  assert.throws(() => floats.size, /Floats is already released/)

  function Square(side) {
    NDRange.call(this, side, side)
  }
  inherits(Square, NDRange)
  assert.deepEqual(new Square(3).sizes, [3, 3, 0])
  class Timed extends CLCommandQueue {}
  assert.equal(new Timed(context, device, false, true).waitable().isProfilingEnabled, true)
  assert.equal(context.constructor, CLContext)
  assert.throws(() => CLContext(device), /needs 'new'/)
})

test('a subclass of CLWrapper gets cached queries', async (t) => {
  function Facts(cl, handle) {
    CLWrapper.call(this, cl, handle, null)
  }
  inherits(Facts, CLWrapper)
  Facts.prototype._classInfoFunction = 'clGetDeviceInfo'
  const facts = new Facts(host.cl, device.handle)
  const spy = t.mock.method(imports, 'clGetDeviceInfo')
  const ask = (noCache) => facts._getInfo('uint', defs.CL_DEVICE_ADDRESS_BITS, noCache)
  assert.deepEqual([ask(), ask(), spy.mock.callCount(), ask(true), spy.mock.callCount()], [64, 64, 1, 64, 2])
  assert.equal(facts._getInfo(host.cl.types.Bool, defs.CL_DEVICE_ENDIAN_LITTLE), 1)
  assert.equal(facts._getStringInfo(defs.CL_DEVICE_NAME), device.name)
  assert.deepEqual(facts._getArrayInfo('size_t', defs.CL_DEVICE_MAX_WORK_ITEM_SIZES), device.maxWorkItemSizes)
  assert.throws(() => facts._getInfo('uint', 0x7777), CLError)
  assert.deepEqual(
    [facts._cached('k', () => 1), facts._cached('k', () => 2), facts._cached('k', () => 3, true)],
    [1, 1, 3],
  )

  const huge = (_handle, _code, _size, value) => value.writeBigUInt64LE(2n ** 60n + 1n) && 0
  assert.equal(facts._getInfoWith(huge, 'ulong', 1), '1152921504606846977')
  const byDevice = (_handle, of, _code, _size, value) => value.writeInt32LE(of === device.handle ? 1 : 2) && 0
  assert.deepEqual(
    [device, context].map((of) => facts._getInfo2('int', byDevice, of, 1)),
    [1, 2],
  )
})
