// Long launches run in pieces, which a caller can follow and cancel, and which no watchdog minds.

import assert from 'node:assert/strict'
import { getEventListeners } from 'node:events'
import { describe, test } from 'node:test'
import fc from 'fast-check'
import { createKernel } from 'opencl-napi/kernel'
import { CLContext, defaultContext } from '../index.js'
import { faultEnv, needsFaults } from './support/fault.mjs'
import { device, driver, inChild, needs, spawnWith } from './support/index.mjs'
import { expected, longWork, stir } from './support/long.cjs'

const context = defaultContext()
const isSimulated = driver === 'oclgrind'
const needsSpeed = needs(!isSimulated, 'the speed for long work')
const never = () => new AbortController().signal
const work = isSimulated ? undefined : await longWork(context, 1500)

/** Aborts at the first progress, and gives that progress. */
async function abortedRun(kernel, range, ...args) {
  const [controller, reason] = [new AbortController(), new Error('enough')]
  let seen
  const onProgress = (done) => {
    seen ??= done
    controller.abort(reason)
  }
  await assert.rejects(kernel.run({ ...range, signal: controller.signal, onProgress }, ...args), (it) => it === reason)
  return seen
}

test('a kernel in JavaScript sees the ids and sizes of the whole range', async () => {
  const look = createKernel((t, out, left, top, front, turns) => {
    const at = 7 * (((t.z - front) * t.size.y + t.y - top) * t.size.x + t.x - left)
    const seen = [t.size.x, t.size.y, t.size.z, t.group.x, t.group.y, t.group.z, t.local.x + 8 * t.local.y]
    for (let i = 0; i < 7 * turns; i++) out[at + (i % 7)] += seen[i % 7]
  })
  const groups = fc.tuple(...[device.maxComputeUnits * 40, 5, 3].map((max) => fc.integer({ min: 2, max })))
  const offsets = fc.tuple(...[0, 1, 2].map(() => fc.integer({ min: 1, max: 9 })))
  const local = [4, 2, 1]
  const property = fc.asyncProperty(groups, offsets, async (counts, offset) => {
    const global = counts.map((count, axis) => count * local[axis])
    const [width, height, depth] = global
    const out = new Int32Array(7 * width * height * depth)
    await look.run({ global, local, offset, signal: never() }, out, ...offset, 1)
    const wanted = out.map((_, at) => {
      const item = Math.floor(at / 7)
      const [x, y, z] = [item % width, Math.floor(item / width) % height, Math.floor(item / width / height)]
      return [width, height, depth, x >> 2, y >> 1, z, (x % 4) + 8 * (y % 2)][at % 7]
    })
    assert.deepEqual(out, wanted)
  })
  await fc.assert(property, { seed: 1, numRuns: isSimulated ? 3 : 12 })
})

test('a check that fails in a late piece rejects, and one before it in the queue keeps its own error', async () => {
  const length = 2048 * device.maxComputeUnits
  const store = createKernel(function store(t, out, turns) {
    for (let i = 0; i < turns; i++) out[t.x] += 1
  })
  const [first, second] = [4, length - 1].map((size) => context.createBuffer(Int32Array, size))
  store.launch(5, first, 1)
  await assert.rejects(store.run({ global: length, signal: never() }, second, 1), new RegExp(`index ${length - 1}`))
  await assert.rejects(first.read(), /index 4/)
})

test('wrong options are refused, and a signal that is aborted already runs nothing', async () => {
  const out = new Uint32Array(4)
  await assert.rejects(stir.run({ global: 4, signal: new AbortController() }, out, 1), /signal needs an AbortSignal/)
  await assert.rejects(stir.run({ global: 4, onProgress: true }, out, 1), /onProgress needs a function/)
  await assert.rejects(stir.run({ global: 4, split: true }, out, 1), /split/)
  assert.throws(() => stir.runSync({ global: 4, signal: never() }, out, 1), /signal/)
  await assert.rejects(stir.run({ global: 4, signal: AbortSignal.abort('late') }, out, 1), (it) => it === 'late')
  assert.deepEqual(out, new Uint32Array(4))
})

test('a short run reports its total once, and leaves no listener on the signal', async () => {
  const [out, signal, calls] = [new Uint32Array(1), never(), []]
  await stir.run({ global: 1, signal, onProgress: (...counts) => calls.push(counts) }, out, 3)
  assert.deepEqual([out, calls, getEventListeners(signal, 'abort')], [expected(1, 3), [[1, 1]], []])
})

test('an abort during the first build leaves the arrays alone', async () => {
  const [controller, out] = [new AbortController(), new Int32Array(2)]
  const mark = createKernel((t, it) => {
    it[t.x] = 77
  })
  const running = mark.run({ global: 2, signal: controller.signal }, out)
  controller.abort()
  await assert.rejects(running, { name: 'AbortError' })
  await mark.run(2, new Int32Array(2))
  assert.deepEqual(out, new Int32Array(2))
})

test('without split, a signal stops a CLKernel that has not started, and fails nothing behind it', async () => {
  const { set } = (await context.buildProgram('kernel void set(global int *x, int value) { *x = value; }')).kernels
  const [buffer, gate, controller] = [
    context.createBuffer(Int32Array, 1),
    context.createUserEvent(),
    new AbortController(),
  ]
  const running = set.run({ global: 1, waitFor: [gate], signal: controller.signal }, buffer, 5)
  const reading = buffer.read()
  controller.abort()
  await assert.rejects(running, { name: 'AbortError' })
  assert.deepEqual(await reading, Int32Array.of(0))
  gate.complete()
})

test('an aborted run leaves the failure of an earlier launch for the next read', async () => {
  const [out, controller] = [context.createBuffer(Uint32Array, 4), new AbortController()]
  stir.launch(5, out, 1)
  const running = stir.run({ global: 4, signal: controller.signal }, out, 1)
  controller.abort()
  await assert.rejects(running, { name: 'AbortError' })
  await context.createBuffer(4).read()
  await assert.rejects(out.read(), /index 4/)
})

describe('a long run', needsSpeed, () => {
  const { kernel, length, rounds } = work ?? {}
  const KINDS = {
    'a kernel in JavaScript': [stir, { global: length }],
    'a CLKernel': [kernel, { global: length, split: true }],
  }

  for (const [kind, [own, range]] of Object.entries(KINDS)) {
    test(`of ${kind} reports progress that rises to the total`, async () => {
      const [out, counts] = [new Uint32Array(length), []]
      await own.run({ ...range, onProgress: (done, total) => counts.push(total === length && done) }, out, rounds >> 1)
      assert.deepEqual(out, expected(length, rounds >> 1))
      assert.ok(counts.length > 3 && counts.every((done, at) => done > (counts[at - 1] ?? 0)), String(counts))
      assert.equal(counts.at(-1), length)
    })

    test(`of ${kind} stops at an abort, keeps host arrays as they were, and the next run works`, async () => {
      const [out, buffer] = [new Uint32Array(length).fill(7), context.createBuffer(Uint32Array, length)]
      await abortedRun(own, range, out, rounds)
      const seen = await abortedRun(own, range, buffer, rounds)
      const [kept, wanted] = [await buffer.read(), expected(length, rounds)]
      const done = kept.filter((value, at) => value === wanted[at]).length
      assert.ok(done >= seen && done < length, `${done} of ${length} were done, and ${seen} reported`)
      assert.ok(out.every((value) => value === 7))
      await own.run(range, out, 2)
      await context.queue.finish()
      assert.deepEqual(out, expected(length, 2))
    })
  }

  test('ends with the error that onProgress throws', async () => {
    const out = new Uint32Array(length)
    const onProgress = () => assert.fail('from the listener')
    await assert.rejects(stir.run({ global: length, onProgress }, out, rounds), /from the listener/)
    await context.queue.finish()
    assert.ok(out.every((value) => value === 0))
  })

  test('keeps its place among the commands of its queue, and its event covers all pieces', async () => {
    const own = new CLContext(device, { profiling: true })
    const [out, copy] = [0, 1].map(() => own.createBuffer(Uint32Array, length))
    stir.runSync(length, out, 1)
    stir.launch(length, out, rounds >> 2)
    out.copyTo(copy)
    for (let turn = 0; turn < 3000; turn++) out.fill(turn, { length: 1 })
    assert.deepEqual(copy.readSync(), expected(length, rounds >> 2))
    assert.equal(out.readSync()[0], 2999)
    const start = performance.now()
    const event = stir.launch({ global: length, event: true }, out, rounds >> 1)
    await event.wait()
    const taken = performance.now() - start
    // The Apple pose has wrong profiling times on purpose.
    if (driver !== 'apple') assert.ok(event.duration > taken / 4, `${event.duration} of ${taken} ms`)
  })

  test('lets the process exit in its midst, and a worker end', async () => {
    const { code, signal, stderr } = await spawnWith(
      async (cl, [count, turns]) => {
        const begin = `const { stir } = require('./__test__/support/long.cjs')
          stir.run({ global: ${count}, onProgress }, new Uint32Array(${count}), ${turns})`
        const source = `const onProgress = () => require('node:worker_threads').parentPort.postMessage(0); ${begin}`
        const worker = new (require('node:worker_threads').Worker)(source, { eval: true })
        await require('node:events').once(worker, 'message')
        await worker.terminate()
        cl.defaultContext()
        new Function('require', 'onProgress', begin)(require, () => process.exit(7))
      },
      { input: [length, 40 * rounds] },
    )
    assert.deepEqual({ code, signal }, { code: 7, signal: null }, stderr)
  })
})

const needsWatchdog = driver === 'pocl' ? needsFaults : { skip: 'the watchdog is made for PoCL' }

test('runs of seconds survive a watchdog, which strikes a kernel that is not split', needsWatchdog, async () => {
  const outcomes = await inChild(
    async (cl, input) => {
      const { DeviceArray } = require('opencl-napi/array')
      const { expected, longWork, stir, stirred } = require('./__test__/support/long.cjs')
      const [length, rounds] = input
      const { kernel } = await longWork(cl.defaultContext(), 1)
      const [wanted, out] = [expected(length, rounds), new Uint32Array(length)]
      // The kernel is quick at first, and then gets a larger number.
      for (const turns of [1, 2, rounds]) await stir.run(length, out, turns)
      assert.deepEqual(out, wanted)
      await kernel.run({ global: length, split: true }, out.fill(0), rounds)
      assert.deepEqual(out, wanted)
      assert.deepEqual(await DeviceArray.generate(Uint32Array, [length], stirred, { rounds }).toArray(), wanted)
      return kernel.run(length, out, 2 * rounds).catch((error) => error.code)
    },
    { input: [work.length, work.rounds], env: faultEnv({ watchdog: 1000 }) },
  )
  assert.equal(outcomes, 'ERR_CL_DEVICE_LOST')
})

test("pieces that overlap, as on NVIDIA's platform, all end before the next command", needsWatchdog, async () => {
  const overlapping = async (cl, [length, rounds]) => {
    const { expected, stir } = require('./__test__/support/long.cjs')
    const out = cl.defaultContext().createBuffer(Uint32Array, length)
    stir.launch(length, out, rounds)
    assert.deepEqual(await out.read(), expected(length, rounds))
    const controller = new AbortController()
    const range = { global: length, signal: controller.signal, onProgress: () => controller.abort() }
    await assert.rejects(stir.run(range, out, 4 * rounds), { name: 'AbortError' })
    out.fill(1)
    await new Promise((resolve) => setTimeout(resolve, 300))
    return (await out.read()).every((value) => value === 1)
  }
  const options = { input: [work.length, work.rounds >> 2], env: faultEnv({ quirks: ['nvidia'] }) }
  assert.equal(await inChild(overlapping, options), true)
})

test('a piece that the driver refuses fails what depends on it, and nothing else', needsWatchdog, async () => {
  const refused = async (cl, [length, rounds]) => {
    const { DeviceArray } = require('opencl-napi/array')
    const { stir } = require('./__test__/support/long.cjs')
    const context = cl.defaultContext()
    const [out, other] = [0, 1].map(() => context.createBuffer(Uint32Array, length))
    await DeviceArray.wrap(out).cumsum().ready()
    await stir.compile(out, rounds)
    require('./__test__/support/books.cjs').strike(3)
    const event = stir.launch({ global: length, event: true }, out, rounds)
    const sums = DeviceArray.wrap(out).cumsum()
    const unrelated = DeviceArray.from([1, 2, 3])
    other.fill(4)
    const FAILURE = { code: 'CL_MEM_OBJECT_ALLOCATION_FAILURE' }
    await assert.rejects(out.read({ queue: context.createQueue(), waitFor: [event] }), FAILURE)
    await assert.rejects(event.wait(), FAILURE)
    await assert.rejects(sums.toArray(), FAILURE)
    return [await unrelated.sum(), (await other.read())[0]]
  }
  const env = faultEnv({ call: 'clEnqueueNDRangeKernel', nth: 0, status: -4 })
  assert.deepEqual(await inChild(refused, { input: [work.length, work.rounds >> 3], env }), [6, 4])
})

test('a kernel that its data has made slow runs in pieces from the second time on', needsWatchdog, async () => {
  const slowed = async (_, [length, rounds]) => {
    const { DeviceArray } = require('opencl-napi/array')
    const books = require('./__test__/support/books.cjs')
    const spin = (turns) => {
      let value = 1
      for (let i = 0; i < turns; i++) value = (Math.imul(value, 1664525) + 1) ^ (value & (turns >> 31))
      return value
    }
    const run = async (turns) => {
      const [before, start] = [books.read().calls.clEnqueueNDRangeKernel, performance.now()]
      await DeviceArray.from(new Int32Array(length).fill(turns)).map(spin).toArray()
      return { launches: books.read().calls.clEnqueueNDRangeKernel - before, ms: performance.now() - start }
    }
    for (let count = 0; count < 4; count++) await run(1)
    let turns = rounds
    while ((await run(turns)).ms < 400) turns *= 2
    return (await run(turns)).launches
  }
  assert.ok((await inChild(slowed, { input: [work.length, work.rounds >> 1], env: faultEnv() })) > 3)
})
