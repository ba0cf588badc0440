import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as sleep, setImmediate as turn } from 'node:timers/promises'
import { CLBuffer, CLCommandQueue, CLUserEvent, NDRange } from 'opencl-napi/nooocl'
import { needs, spawnWith } from '../support/index.mjs'
import { bytes, context, defs, device, download, host, kernelOf, newQueue, queue, status, upload } from './setup.mjs'

const FAILED_EARLIER = status('CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST')
const increment = await kernelOf('kernel void increment(global uchar *p) { p[get_global_id(0)]++; }')
const canReorder = device.commandQueueProperties & defs.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE

function launch(on, buffer, events) {
  increment.setArg(0, buffer)
  return on.enqueueNDRangeKernel(increment, new NDRange(buffer.size), null, null, events)
}

test('a queue has one waitable twin, and only that gives events', () => {
  const [plain, buffer] = [newQueue(1, 'yes'), upload(bytes(1))]
  const twin = plain.waitable()
  assert.deepEqual(
    [plain.isWaitable, twin.isWaitable, plain.isOutOfOrder, plain.isProfilingEnabled],
    [false, true, false, false],
  )
  assert.ok(twin === plain.waitableVersion && twin === twin.waitable(true) && twin.handle === plain.handle)
  assert.ok(plain === twin.waitable(false) && plain === plain.waitable(false) && plain === twin.notWaitableVersion)
  assert.deepEqual([launch(plain, buffer), plain.enqueueWriteBuffer(buffer, 0, 1, bytes(1))], [undefined, undefined])
  assert.ok(plain.context.handle === context.handle && plain.device.handle === device.handle)
  assert.equal(new CLCommandQueue(host.cl, plain.handle).properties, 0)
  assert.throws(() => plain.enqueueAcquireGLObjects(), /TODO.*not shared with OpenGL/)
})

test("an event tells its command's type, and releasing its queue's wrapper harms nothing", async () => {
  const [a, b, out] = [upload(bytes(2)), upload(bytes(2)), {}]
  const events = {
    NDRANGE_KERNEL: launch(queue, a),
    TASK: queue.enqueueTask(increment),
    COPY_BUFFER: queue.enqueueCopyBuffer(a, b, 0, 0, 2),
    READ_BUFFER: queue.enqueueReadBuffer(a, 0, 2, bytes(2)),
    WRITE_BUFFER: queue.enqueueWriteBuffer(a, 0, 2, bytes(2)),
    MAP_BUFFER: queue.enqueueMapBuffer(a, defs.CL_MAP_READ, 0, 2, out),
    UNMAP_MEM_OBJECT: queue.enqueueUnmapMemory(a, out.ptr),
    MARKER: queue.waitable(false).enqueueMarker(),
  }
  for (const [name, event] of Object.entries(events)) {
    assert.equal(event.commandType, defs[`CL_COMMAND_${name}`])
    assert.ok(event.commandQueue.handle === queue.handle && event.context.handle === context.handle)
    event.commandQueue.release()
    event.context.release()
  }
  assert.deepEqual([...(await download(b))], [2, 2])
})

test('a promise is made once, and the event is released a turn after it settles', async () => {
  const event = launch(queue, upload(bytes(1)))
  assert.equal(event.promise, event.promise)
  assert.equal(await event.promise, undefined)
  assert.equal(event.commandExecutionStatus, defs.CL_COMPLETE)
  await turn()
  assert.throws(() => event.commandExecutionStatus, /already released/)
  assert.equal(await event.promise, undefined)
})

test('a read with no event has landed when a later event is complete', async () => {
  const [plain, buffer] = [newQueue(), upload(bytes(4))]
  for (let round = 1; round <= 50; round++) {
    const data = Buffer.alloc(4)
    launch(plain, buffer)
    plain.enqueueReadBuffer(buffer, 0, 4, data)
    await plain.enqueueMarker().promise
    assert.deepEqual(data, bytes(4, round))
  }
})

test('a read has landed when a loop that never yields sees it complete', () => {
  const [buffer, data] = [upload(Buffer.alloc(1 << 16, 7)), Buffer.alloc(1 << 16)]
  for (let round = 0; round < 200; round++) {
    const event = queue.enqueueReadBuffer(buffer, 0, data.length, data.fill(0))
    while (event.commandExecutionStatus > defs.CL_COMPLETE) queue.flush()
    assert.equal(data.at(-1), 7)
  }
})

test('a user event holds back commands, also those of another queue', async () => {
  const [gate, buffer, data, other] = [new CLUserEvent(context), upload(bytes(2)), Buffer.alloc(2), newQueue()]
  assert.deepEqual(
    [gate.commandType, gate.commandExecutionStatus, gate.commandQueue],
    [0x1204, defs.CL_SUBMITTED, null],
  )
  const written = queue.enqueueWriteBuffer(buffer, 0, 2, bytes(2, 5), [gate])
  other.enqueueWaitForEvents([])
  other.enqueueWaitForEvents([written.handle])
  const read = other.waitable().enqueueReadBuffer(buffer, 0, 2, data)
  assert.equal(await Promise.race([read.promise, sleep(30, 'held')]), 'held')
  assert.ok(read.commandExecutionStatus > defs.CL_COMPLETE)
  assert.throws(() => gate.setStatus(defs.CL_RUNNING), status('CL_INVALID_VALUE'))
  gate.setStatus(defs.CL_COMPLETE)
  assert.throws(() => gate.setStatus(defs.CL_COMPLETE), status('CL_INVALID_OPERATION'))
  await read.promise
  assert.deepEqual(data, bytes(2, 5))
})

test('a failed user event fails what waits for it, heard or not, and the queue goes on', async () => {
  const [gate, own, buffer, data] = [new CLUserEvent(context), newQueue(), upload(bytes(2, 1)), Buffer.alloc(2)]
  own.enqueueReadBuffer(buffer, 0, 2, data, [gate])
  own.enqueueWriteBuffer(buffer, 0, 2, data)
  const ignored = own.waitable().enqueueReadBuffer(buffer, 0, 2, data)
  const [launched, read] = [launch(own.waitable(), buffer), own.waitable().enqueueReadBuffer(buffer, 0, 2, data)]
  gate.setStatus(-5)
  assert.deepEqual([gate.commandExecutionStatus, ignored.commandExecutionStatus], [-5, -14])
  assert.throws(() => launch(own, buffer, [gate]), FAILED_EARLIER)
  await assert.rejects(gate.promise, status('CL_OUT_OF_RESOURCES'))
  await assert.rejects(launched.promise, FAILED_EARLIER)
  await assert.rejects(read.promise, FAILED_EARLIER)
  await turn()
  assert.deepEqual([data, await download(buffer, own)], [Buffer.alloc(2), bytes(2, 1)])
})

test('barriers and wait lists order an out-of-order queue', needs(canReorder, 'out-of-order queues'), async () => {
  const [loose, buffer, data] = [newQueue(true).waitable(), new CLBuffer(context, 0, 4), Buffer.alloc(4)]
  assert.equal(loose.isOutOfOrder, true)
  launch(loose, buffer, [loose.enqueueWriteBuffer(buffer, 0, 4, bytes(4))])
  assert.equal(loose.enqueueBarrier(), undefined)
  await loose.enqueueReadBuffer(buffer, 0, 4, data, [launch(loose, buffer)]).promise
  assert.deepEqual(data, bytes(4, 2))
})

test('kernels and transfers have times on a profiling queue only', async () => {
  const [timed, buffer] = [newQueue(false, true).waitable(), upload(bytes(64))]
  for (const enqueue of [() => launch(timed, buffer), () => timed.enqueueReadBuffer(buffer, 0, 64, bytes(64))]) {
    const event = enqueue()
    await event.promise
    const [queued, submit, start, end] = ['Queued', 'Submit', 'Start', 'End'].map((stage) =>
      BigInt(event.profilingInfo[`profilingCommand${stage}`]),
    )
    assert.ok(queued > 0n && queued <= submit && start > 0n && start <= end, `${[queued, submit, start, end]}`)
  }
  const event = launch(queue, buffer)
  await event.promise
  assert.throws(() => event.profilingInfo.profilingCommandEnd, status('CL_PROFILING_INFO_NOT_AVAILABLE'))
})

test('a pending promise keeps a script alive with no flush, and then lets it end', async () => {
  const { code, stdout, stderr } = await spawnWith(() => {
    const { CLHost, CLContext, CLCommandQueue, CLBuffer, CLUserEvent } = require('opencl-napi/nooocl')
    const [device] = CLHost.createV12().getPlatforms()[0].allDevices()
    const [context, data] = [new CLContext(device), Buffer.alloc(2)]
    new CLUserEvent(context).release()
    const queue = new CLCommandQueue(context, device).waitable()
    queue
      .enqueueReadBuffer(CLBuffer.wrap(context, Buffer.from('ok')), 0, 2, data)
      .promise.then(() => console.log(`${data}`))
  })
  assert.deepEqual([code, stdout.trim()], [0, 'ok'], stderr)
})

test('a read of many pieces has landed whole when a later event is complete', async () => {
  const [plain, data] = [newQueue(), Buffer.alloc(48 << 20, 7)]
  const [buffer, expected] = [upload(data), Buffer.from(data)]
  for (const isPolled of [false, true]) {
    plain.enqueueReadBuffer(buffer, 0, data.length, data.fill(0))
    const marker = plain.enqueueMarker()
    if (isPolled) while (marker.commandExecutionStatus > defs.CL_COMPLETE) plain.flush()
    else await marker.promise
    assert.ok(data.equals(expected))
  }
  buffer.release()
})
