// The failure of a launch belongs to the memory that the launch writes, and to all that is computed from that.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { context, device, driver, inChild, needs, svmCapabilities } from '../support/index.mjs'
import { kernelOf } from './support.mjs'

const poke = kernelOf(function poke(t, at, x) {
  x[at + t.x] = 2
})
const move = kernelOf(function move(t, from, to) {
  to[t.x] = from[t.x]
})
const { plain } = context.buildProgramSync(
  'kernel void plain(global const int *from, global int *to) { to[get_global_id(0)] = from[get_global_id(0)]; }',
).kernels

const failed = { name: 'RangeError', message: /poke: index 9 / }
const fresh = (length = 4) => context.createBuffer(Int32Array, length)

/** Memory that a launch has just indexed past the end of. */
function spoiled(x = fresh(), range = {}) {
  poke.launch({ global: 1, ...range }, 9, x)
  return x
}

test('every kind of read rejects once, and a read of other memory succeeds', async () => {
  const reads = [
    (x) => x.read(),
    (x) => x.readSync(),
    (x) => x.read({ offset: 3 }),
    (x) => x.as(Uint8Array).read(),
    (x) => x.subBuffer(0, 2).read(),
    (x) => x.readRect([2, 1]),
    (x) => x.map({ access: 'read' }),
    (x) => move.run(4, x, new Int32Array(4)),
    (x) => plain.runSync(4, x, new Int32Array(4)),
    (x) => poke.run(1, 0, x),
  ]
  for (const read of reads) {
    const x = spoiled()
    await fresh().read()
    await fresh().write(new Int32Array(4))
    await poke.run(1, 0, new Int32Array(1))
    await assert.rejects(async () => read(x), failed, String(read))
    await read(x)
    await context.queue.finish()
  }
})

test('what is computed or copied from the memory later rejects too, and what was before does not', async () => {
  const derivations = [
    (from, to) => move.launch(4, from, to),
    (from, to) => plain.launch(4, from, to),
    (from, to) => from.copyTo(to),
    (from, to) => from.copyRectTo(to, [1, 2], { rowPitch: 2, targetRowPitch: 2 }),
  ]
  for (const derive of derivations) {
    const [x, before, after, last] = [fresh(), fresh(), fresh(), fresh()]
    derive(x, before)
    derive(spoiled(x), after)
    derive(after, last)
    await before.read()
    for (const memory of [last, x, after]) await assert.rejects(memory.read(), failed, String(derive))
    await context.queue.finish()
  }
})

test('each of many launches has a failure of its own', async () => {
  // A page holds 512 records, so these fill several, and pages with and without failures come round again.
  for (const round of [0, 1]) {
    const buffers = Array.from({ length: 1300 }, () => fresh())
    const isBad = (index) => index < 600 && index % 97 === round
    for (const [index, x] of buffers.entries()) poke.launch(1, isBad(index) ? 4 + index : 0, x)
    for (const [index, x] of buffers.entries()) {
      if (isBad(index)) assert.throws(() => x.readSync(), new RegExp(`index ${4 + index} `))
      else assert.equal(x.readSync()[0], 2)
    }
  }
  await context.queue.finish()
})

test('finish and markers report what nothing else has, once, and the read still rejects', async () => {
  const other = context.createQueue()
  for (const wait of [
    () => context.queue.finish(),
    () => context.queue.finishSync(),
    () => context.queue.marker().wait(),
  ]) {
    const [x, y] = [spoiled(), spoiled()]
    await other.finish()
    await assert.rejects(x.read(), failed)
    await assert.rejects(async () => wait(), failed)
    await wait()
    await assert.rejects(y.read(), failed)
  }
  const brief = kernelOf((t, x) => {
    x[t.x] = 1
  })
  brief.launch({ global: 5, queue: other }, fresh())
  brief.release()
  await context.queue.finish()
  await assert.rejects(other.finish(), /index 4 /)
})

test("the launch's event rejects, and is still the driver's event of the kernel", async () => {
  const [x, queue] = [fresh(), context.createQueue()]
  const [before, bad, after] = [0, 9, 0].map((at) =>
    poke.launch({ global: 1, queue, event: true }, at, at ? x : fresh()),
  )
  await Promise.all([before.wait(), after.wait()])
  const [CL_EVENT_COMMAND_TYPE, CL_COMMAND_NDRANGE_KERNEL] = [0x11d1, 0x11f0]
  assert.equal(Buffer.from(before.getInfo(CL_EVENT_COMMAND_TYPE)).readUInt32LE(), CL_COMMAND_NDRANGE_KERNEL)
  await assert.rejects(bad.wait(), failed)
  assert.throws(() => bad.waitSync(), failed)
  await queue.finish()
  await assert.rejects(x.read(), failed)
})

test('a write of all the bytes clears the failure, and a write of some leaves it on the others', async () => {
  const x = spoiled()
  x.fill(1, { length: 2 })
  await x.writeRect(Int32Array.of(1), [1, 1], { origin: [2, 0], rowPitch: 4 })
  assert.deepEqual([...(await x.read({ length: 3 }))], [1, 1, 1])
  await assert.rejects(x.read(), failed)
  fresh().copyTo(spoiled(x))
  await x.read()
  await assert.rejects(context.queue.finish(), failed)
})

test('a later launch repairs the memory only after the failure has been reported', async () => {
  const x = spoiled()
  poke.launch(4, 0, x)
  await assert.rejects(x.read(), failed)

  const event = poke.launch({ global: 1, event: true }, 9, x)
  for (let turn = 0; turn < 3; turn++) poke.launch(4, 0, x)
  assert.throws(() => event.waitSync(), failed)
  poke.launch(4, 0, x)
  assert.deepEqual([...(await x.read())], [2, 2, 2, 2])
})

test('a read on another queue rejects if it follows the launch, and never waits for one that it does not', async () => {
  const [other, gate, x, y] = [context.createQueue(), context.createUserEvent(), fresh(), fresh()]
  const followed = [
    () => poke.launch({ global: 1, event: true }, 9, x),
    () => spoiled(x) && context.queue.marker(),
    () => spoiled(x) && fresh().fill(1, { event: true }),
  ]
  for (const launch of followed) {
    plain.launch({ global: 4, queue: other, waitFor: launch() }, x, y)
    await assert.rejects(y.read({ queue: other }), failed)
    await Promise.all([x, y].map((memory) => memory.write(new Int32Array(4))))
  }
  await context.queue.finish()

  const reading = spoiled(x, { waitFor: gate }).read()
  await x.read({ queue: other })
  gate.complete()
  await assert.rejects(reading, failed)
})

test(
  'a queue that is out of order reports too',
  needs(device.queueProperties.includes('out-of-order-exec-mode-enable'), 'such queues'),
  async () => {
    const [queue, x, y] = [context.createQueue({ outOfOrder: true }), fresh(), fresh()]
    const [bad, good] = [
      poke.launch({ global: 1, queue, event: true }, 9, x),
      poke.launch({ global: 1, queue, event: true }, 0, y),
    ]
    await y.read({ queue, waitFor: good })
    await assert.rejects(x.read({ queue, waitFor: bad }), failed)
    spoiled(y, { queue })
    await assert.rejects(queue.finish(), failed)
    await queue.finish()
  },
)

test('shared virtual memory has failures too', needs(svmCapabilities.length > 0, 'SVM'), async () => {
  const [x, y] = [0, 1].map(() => context.createSvmBuffer(Int32Array, 4))
  spoiled(x).copyTo(y)
  for (const memory of [y, x]) await assert.rejects(memory.read(), failed)
  await context.queue.finish()
})

test('an image takes on the failure of what is copied to it', needs(device.imageSupport, 'images'), async () => {
  const image = context.createImage({ width: 2, height: 2, order: 'rgba', dataType: 'unsigned-int8' })
  spoiled().as(Uint8Array).copyTo(image)
  await image.write(new Uint8Array(4), { region: [1, 1] })
  await assert.rejects(image.read(), failed)
  spoiled().as(Uint8Array).copyTo(image)
  image.fill([1, 1, 1, 1])
  await image.read()
  await assert.rejects(context.queue.finish(), failed)
})

const spoiledArray = () => spoiled(DeviceArray.zeros(context, Int32Array, 4))

test('a DeviceArray rejects once, in a read or in ready, and other arrays succeed', async () => {
  for (const read of [(x) => x.toArray(), (x) => x.ready()]) {
    const x = spoiledArray()
    await read(DeviceArray.from(context, Int32Array.of(1, 2)).add(1))
    await assert.rejects(read(x), failed)
    await read(x)
  }
  await context.queue.finish()
})

test('what is computed from a DeviceArray rejects, however late it is evaluated', async () => {
  const derivations = [
    (x) => x.add(1),
    (x) => x.cumsum(),
    (x) => x.astype(Float32Array).fft(),
    (x) => x.gather([0, 1]),
    (x) => x.slice(1, 3),
    (x) => x.map((element) => element + 1),
    (x) => x.reshape([2, 2]).matmul(x.reshape([2, 2])),
  ]
  for (const derive of derivations) {
    const x = spoiledArray()
    const before = derive(x)
    await assert.rejects(x.sum(), failed)
    const after = derive(x)
    await assert.rejects(x.toArray(), failed)
    for (const derived of [before, after]) await assert.rejects(derived.toArray(), failed, String(derive))
  }
})

test('the memory of a released DeviceArray carries no failure to the next', async () => {
  const good = DeviceArray.from(context, Int32Array.of(1, 2, 3, 4))
  // The first turn waits for a build, and the second does not.
  for (const turn of [0, 1]) {
    const x = spoiledArray()
    x.mul(3).bitXor(21).cumsum().release()
    x.cumsum().buffer.release()
    x.release()
    const all = await Promise.all([1, 2, 3].map(() => good.mul(5).bitXor(0).cumsum().toArray()))
    assert.deepEqual(all.map(String), Array(3).fill('5,15,30,50'), `turn ${turn}`)
    await assert.rejects(context.queue.finish(), failed)
  }
})

const STEPS = driver === 'oclgrind' ? 300 : 3000
const play = (_cl, steps) => require('./__test__/support/failure-model.cjs').play(21, steps)

for (const [title, quirks] of [
  ['', undefined],
  [", on a device that poses as NVIDIA's", ['nvidia', 'discrete']],
]) {
  test(`random commands reject just where a model says${title}`, quirks ? needsFaults : {}, async () => {
    const { rejected, resolved } = await inChild(play, { input: STEPS, env: quirks && faultEnv({ quirks }) })
    assert.ok(rejected > STEPS / 20 && resolved > STEPS / 20, `${rejected} and ${resolved}`)
  })
}

test(
  "a command that fails only its own event, as on AMD's driver, fails the read of what it wrote",
  driver === 'nvidia' ? { skip: "a failure on NVIDIA's driver fails all later commands" } : needsFaults,
  async () => {
    const live = await inChild(
      async (cl) => {
        const [books, { createKernel }] = [require('./__test__/support/books.cjs'), require('opencl-napi/kernel')]
        const context = new cl.CLContext()
        const { set } = context.buildProgramSync('kernel void set(global int *x) { x[0] = 1; }').kernels
        const script = createKernel((t, x) => {
          x[t.x] = 1
        })
        const ones = context.createBuffer(Int32Array.of(1))
        const lost = { name: 'CLError', code: 'CL_INVALID_OPERATION', message: /could not run it/ }
        const commands = [
          (x, event) => set.launch({ global: 1, event }, x),
          (x, event) => script.launch({ global: 1, event }, x),
          (x, event) => x.fill(1, { event }),
          (x, event) => ones.copyTo(x, { event }),
        ]
        for (const command of commands) {
          const [x, copy] = [0, 1].map(() => context.createBuffer(Int32Array, 1))
          // The second turn repeats a launch, which takes a shorter way.
          for (const pause of [0, 20]) {
            books.loseCommands(1)
            command(x, false)
            x.copyTo(copy)
            if (pause) await new Promise((resolve) => setTimeout(resolve, pause))
            assert.deepEqual([...(await ones.read())], [1])
            await assert.rejects(x.read(), lost)
            await assert.rejects(copy.read(), lost)
            await context.queue.finish()
          }
          for (const event of [false, true]) {
            books.loseCommands(1)
            await assert.rejects(command(x, event)?.wait() ?? context.queue.finish(), lost)
            await context.queue.finish()
            assert.throws(() => x.readSync(), lost)
          }
          command(x, false)
          assert.deepEqual([...(await x.read())], [1])
        }
        books.loseCommands(1)
        await assert.rejects(set.run(1, new Int32Array(1)), cl.CLError)
        await context.queue.finish()
        context.release()
        return (await books.settled()).live
      },
      { env: faultEnv() },
    )
    assert.equal(live, 0)
  },
)

test(
  'a failure early in a long loop is found, and the loop leaves no events or pages behind',
  needsFaults,
  async () => {
    const live = await inChild(
      async (cl, turns) => {
        const [books, { createKernel }] = [require('./__test__/support/books.cjs'), require('opencl-napi/kernel')]
        const x = new cl.CLContext().createBuffer(Int32Array, 1)
        const count = createKernel((t, at, x) => {
          x[at + t.x]++
        })
        for (let turn = 0; turn < turns; turn++) count.launch(1, turn === 7 ? 1 : 0, x)
        await assert.rejects(x.read(), /index 1 /)
        assert.deepEqual([...(await x.read())], [turns - 1])
        return books.read().live
      },
      { input: driver === 'oclgrind' ? 2000 : 20_000, env: faultEnv() },
    )
    assert.ok(live < 25, `${live} handles`)
  },
)

test('a worker or the process may end while records are on their way', async () => {
  const ended = await inChild(async () => {
    const { once } = require('node:events')
    const script = `const { createKernel } = require('opencl-napi/kernel')
      const x = new (require('opencl-napi').CLContext)().createBuffer(Int32Array, 1)
      const count = createKernel((t, x) => { x[t.x]++ })
      for (let turn = 0; turn < 700; turn++) count.launch({ global: 2, event: turn % 100 === 0 }, x)
      require('node:worker_threads').parentPort?.postMessage('launched')`
    const worker = new (require('node:worker_threads').Worker)(script, { eval: true })
    await once(worker, 'message')
    await worker.terminate()
    new Function('require', script)(require)
    process.nextTick(() => setImmediate(() => process.exit()))
    return true
  })
  assert.equal(ended, true)
})
