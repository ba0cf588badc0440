import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import * as cl from '../index.js'
import { CLContext, CLError } from '../index.js'
import { context, device, isWine, needs } from './support/index.mjs'
import workload from './support/workload.cjs'

const SOURCE = 'kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }'
const { add } = (await context.buildProgram(SOURCE)).kernels
const failed = { name: 'CLError', status: -14, code: 'CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST' }
const outOfOrder = needs(device.queueProperties.includes('out-of-order-exec-mode-enable'), 'out-of-order queues')

test('a user event holds commands back, and those behind them', async () => {
  const [gate, buffer] = [context.createUserEvent(), context.createBuffer(Int32Array, 1)]
  const event = add.launch({ global: 1, waitFor: [gate], event: true }, buffer, 1)
  add.launch(1, buffer, 10)
  const [result, { handle }] = [buffer.read(), event]
  await sleep(20)
  assert.deepEqual(
    [gate.status, event.status, event.commandType, event.then],
    ['submitted', 'queued', 'ndrange-kernel', undefined],
  )
  gate.complete()
  assert.deepEqual([(await result)[0], gate.status, event.status, event.handle], [11, 'complete', 'complete', handle])
  assert.throws(() => gate.complete(), /only once/)
})

test('a failed event rejects all that depends on it, and the context goes on', async () => {
  const [gate, buffer, other] = [context.createUserEvent(), context.createBuffer(Int32Array, 1), context.createQueue()]
  const event = add.launch({ global: 1, waitFor: gate, event: true }, buffer, 1)
  const dependants = [
    event.wait(),
    add.run(1, new Int32Array(1), 1),
    buffer.read(),
    buffer.read({ queue: other, waitFor: event }),
    context.queue.finish(),
  ]
  gate.fail(-77)
  await Promise.all(dependants.map((promise) => assert.rejects(promise, failed)))
  await assert.rejects(gate.wait(), { status: -77, code: 'CL_UNKNOWN_ERROR' })
  assert.equal(event.status, 'error')
  await assert.rejects(buffer.read({ waitFor: event }), failed)
  assert.throws(() => buffer.fill(1, { waitFor: gate }), failed)
  await add.run(1, buffer, 5)
  assert.equal(buffer.readSync()[0], 5)
})

test('a failure that nobody waited for rejects the next wait, once', async () => {
  const [gate, buffer] = [context.createUserEvent(), context.createBuffer(Int32Array, 1)]
  add.launch({ global: 1, waitFor: gate }, buffer, 1)
  gate.fail()
  await assert.rejects(buffer.read(), failed)
  assert.equal((await buffer.read())[0], 0)
})

test('a user event that is released unset fails', async () => {
  const gate = context.createUserEvent()
  const result = context.createBuffer(4).read({ waitFor: gate })
  gate.release()
  await assert.rejects(result, /released before it was set/)
  for (const status of [0, 1, -1.5, '-1']) assert.throws(() => context.createUserEvent().fail(status), /status needs/)
})

test('a Sync call throws instead of waiting for an unset user event, and enqueues nothing', async () => {
  const [gate, buffer, other] = [context.createUserEvent(), context.createBuffer(Int32Array, 1), context.createQueue()]
  const event = buffer.fill(1, { waitFor: gate, event: true })
  for (const call of [
    () => gate.waitSync(),
    () => event.waitSync(),
    () => context.queue.finishSync(),
    () => buffer.writeSync(Int32Array.of(9)),
    () => add.runSync(1, buffer, 9),
    () => buffer.readSync({ queue: other, waitFor: event }),
  ])
    assert.throws(call, { code: 'CL_INVALID_OPERATION', message: /user event/ })
  other.finishSync()
  gate.complete()
  assert.equal(buffer.readSync()[0], 1)
})

test('once a later event is complete, an earlier read has landed', () => {
  const [buffer, other] = [context.createBuffer(Int32Array.of(7)), context.createQueue()]
  for (let round = 0; round < 500; round++) {
    const into = new Int32Array(1)
    buffer.read({ into })
    const marker = round % 2 ? context.queue.marker() : other.marker({ waitFor: context.queue.marker() })
    while (marker.status !== 'complete');
    assert.equal(into[0], 7)
  }
})

test("a rejection's stack shows the caller", async () => {
  const gate = context.createUserEvent()
  setTimeout(() => gate.fail(), 1)
  const error = await (async function myCaller() {
    await gate.wait()
  })().catch((thrown) => thrown)
  assert.ok(error instanceof CLError && error instanceof Error)
  assert.match(error.stack, /^CLError: clWaitForEvents.*myCaller/s)
})

test('on an out-of-order queue, only waitFor, markers and barriers hold commands', outOfOrder, async () => {
  const [queue, gate] = [context.createQueue({ outOfOrder: true }), context.createUserEvent()]
  const [a, b] = [context.createBuffer(Int32Array, 1), context.createBuffer(Int32Array.of(3))]
  a.fill(1, { queue, waitFor: gate })
  const marker = queue.marker()
  assert.equal((await b.read({ queue }))[0], 3)
  queue.barrier()
  const after = a.read({ queue })
  assert.equal(marker.status, 'queued')
  gate.complete()
  assert.equal((await after)[0], 1)
  await marker.wait()
  const data = Int32Array.of(1)
  await add.run({ global: 1, queue }, data, 1)
  assert.equal(data[0], 2)
})

test('a profiling queue times its commands', async () => {
  const timed = new CLContext(device, { profiling: true })
  const event = timed.createBuffer(1 << 20).fill(1, { event: true })
  await event.wait()
  const { queued, submit, start, end } = event.profile
  assert.ok(queued <= submit && start <= end && queued <= end && end > 0n)
  assert.equal(event.duration, Number(end - start) / 1e6)
  const plain = context.queue.marker()
  plain.waitSync()
  assert.throws(() => plain.profile, /profiling: true/)
})

test('a trace has every command in between, in order, on queues that were not profiling', async () => {
  const [buffer, queue] = [context.createBuffer(Int32Array, 64), context.createQueue()]
  buffer.fill(1)
  const trace = context.startTrace()
  assert.throws(() => context.startTrace(), /traced already/)
  add.launch(64, buffer, 1)
  const read = buffer.read()
  context.createBuffer(8).fill(1, { queue })
  const stopped = trace.stop()
  add.launch(64, buffer, 1)
  const { traceEvents } = JSON.parse(JSON.stringify(await stopped))
  const [kernel, transfer, fill, ...rest] = traceEvents.filter((it) => it.ph === 'X')
  assert.deepEqual(
    [kernel.name, transfer.name, transfer.args.bytes, fill.name, rest],
    ['add', 'read-buffer', 256, 'fill-buffer', []],
  )
  assert.ok(
    kernel.dur > 0 &&
      kernel.ts + kernel.dur <= transfer.ts + 1 &&
      kernel.tid === transfer.tid &&
      fill.tid !== kernel.tid,
  )
  assert.ok(traceEvents.some((it) => it.ph === 'M' && it.args.name === device.name))
  assert.deepEqual([(await read)[63], (await buffer.read())[63], context.queue.properties], [2, 3, []])
})

test("a context's onDestroy is called after its release, or is refused before OpenCL 3.0", async () => {
  const own = new CLContext(device)
  if (device.versionMajor < 3 || isWine)
    return assert.throws(() => own.onDestroy(() => {}), { code: 'ERR_CL_UNSUPPORTED' })
  const gone = new Promise((resolve) => own.onDestroy(() => resolve('destroyed')))
  // A driver may keep a context for some commands, as NVIDIA's does for a fill of shared virtual memory.
  await workload(cl, own)
  own.release()
  let deadline
  const late = new Promise((resolve) => {
    deadline = setTimeout(resolve, 5000, 'still alive')
  })
  assert.equal(await Promise.race([gone, late]).finally(() => clearTimeout(deadline)), 'destroyed')
})
