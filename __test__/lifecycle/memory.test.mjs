import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { driver, inChild } from '../support/index.mjs'

// Every new page costs a fault, so the longest loop runs in one setting and one way alone. The others still drop over 6 GiB.
const isLongest = (way) =>
  way === 'in a plain loop' && driver === 'pocl' && process.platform === 'linux' && !process.versions.electron
// The simulator fills memory far too slowly for the real sizes.
const churnFor = (way) =>
  driver === 'oclgrind'
    ? { count: 60, size: 8 << 20, limit: 400 << 20 }
    : { count: isLongest(way) ? 500 : 100, size: 64 << 20, limit: 1536 << 20 }
// With glibc, huge pages save most of those faults.
const HUGE_PAGES = { GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' }

for (const way of ['awaiting each turn', 'in one scope', 'in a scope each', 'in a plain loop']) {
  const churn = churnFor(way)
  test(`${churn.count} dropped buffers stay bounded ${way}`, async () => {
    const peaks = await inChild(
      async (cl, { count, size, way }) => {
        const [context, peak] = [new cl.CLContext(), { held: 0, resident: 0 }]
        const round = () => {
          context.createBuffer(Uint32Array, size / 4).fill(1)
          peak.held = Math.max(peak.held, cl.memoryUsage().bytes)
        }
        const loop = (step) => Array.from({ length: count }, step)
        if (way === 'in a plain loop') loop(round)
        else if (way === 'in one scope') cl.scope(() => loop(round))
        else if (way === 'in a scope each') loop(() => cl.scope(round))
        else for (let i = 0; i < count; i++) await new Promise(setImmediate).then(round)
        await context.queue.finish()
        return { ...peak, resident: process.resourceUsage().maxRSS * 1024 }
      },
      { input: { ...churn, way }, timeout: 300_000, env: HUGE_PAGES },
    )
    assert.ok(peaks.held < churn.limit && peaks.resident < 1536 << 20, JSON.stringify(peaks))
  })
}

test('memoryLimit reclaims dropped buffers and pools first, and then throws with the byte counts', async () => {
  const message = await inChild((cl) => {
    const context = new cl.CLContext(undefined, { memoryLimit: 1000 })
    for (let i = 0; i < 20; i++) context.createBuffer(400).fill(1)
    const [kept, pooled] = [context.createBuffer(500), context.createBuffer(400)]
    context.onMemoryPressure(() => pooled.release())
    const third = context.createBuffer(300)
    try {
      return context.createBuffer(201)
    } catch (error) {
      assert.deepEqual([error.code, pooled.released, kept.size, third.size], ['ERR_CL_MEMORY_LIMIT', true, 500, 300])
      return error.message
    }
  })
  assert.match(message, /201 more bytes.*memoryLimit of 1000 bytes; 800 are in use/)
})

test('a driver that is out of memory is asked again, and then reported with the byte counts', needsFaults, async () => {
  const allocate = (cl) => {
    try {
      return new cl.CLContext().createBuffer(64).size
    } catch (error) {
      return `${error.code} ${error.message}`
    }
  }
  // The first buffer is the one with which the context tests its device.
  const env = (action) => faultEnv({ call: 'clCreateBuffer', nth: 2, status: -4, action })
  assert.equal(await inChild(allocate, { env: env('fail') }), 64)
  assert.match(
    await inChild(allocate, { env: env('keep-failing') }),
    /^CL_MEM_OBJECT_ALLOCATION_FAILURE .*64 bytes were asked for/,
  )
})

test('an object keeps alive its context, its parent and its bound arguments', async () => {
  const result = await inChild(async (cl) => {
    const { kernel, part } = await (async () => {
      const context = new cl.CLContext()
      const { kernels } = await context.buildProgram('kernel void k(global int *a, global int *b) { b[0] = a[0]; }')
      const part = context.createBuffer(Int32Array, 4).subBuffer(0, 1)
      kernels.k.setArg(0, context.createBuffer(Int32Array.of(9)).as(Uint32Array))
      kernels.k.setArg(1, part)
      return { kernel: kernels.k, part }
    })()
    for (let i = 0; i < 3; i++) await new Promise(setImmediate).then(() => globalThis.gc())
    await kernel.run(1)
    return [part.readSync()[0], part.associatedMemobject.released, kernel.program.released]
  })
  assert.deepEqual(result, [9, false, false])
})

test('finalizers release each handle exactly once', needsFaults, async () => {
  const books = await inChild(
    async (cl) => {
      const books = require('./__test__/support/books.cjs')
      for (let i = 0; i < 6; i++) {
        await (async () => {
          const context = new cl.CLContext()
          const { kernels } = await context.buildProgram('kernel void k(global int *x) { x[0] = 1; }')
          const buffer = context.createBuffer(1 << 17)
          context.createUserEvent().handle
          await kernels.k
            .launch({ global: 1, event: true, queue: context.createQueue() }, buffer.subBuffer(0, 4))
            .wait()
          if (i % 2) buffer.release()
          if (i % 3 === 0) context.release()
        })()
      }
      for (let i = 0; i < 4; i++) await new Promise(setImmediate).then(() => globalThis.gc())
      return { ...(await books.settled()), usage: cl.memoryUsage() }
    },
    { env: faultEnv() },
  )
  assert.deepEqual([books.live, books.badReleases, books.calls.clReleaseContext, books.usage.bytes], [0, 0, 6, 0])
})

test('no events pile up behind 100,000 ignored launches', needsFaults, async () => {
  const launches = driver === 'oclgrind' ? 5000 : 100_000
  const loop = async (cl, count) => {
    const [books, context] = [require('./__test__/support/books.cjs'), new cl.CLContext()]
    const { k } = (await context.buildProgram('kernel void k(global int *x, int n) { x[0] += n; }')).kernels
    const buffer = context.createBuffer(Int32Array, 1)
    await k.run(1, buffer, 0)
    for (let i = 0; i < count; i++) k.launch(1, buffer, 1)
    const { live, calls } = books.read()
    const [total] = await buffer.read()
    return { live, left: books.read().live, setArgs: calls.clSetKernelArg, total }
  }
  // On all drivers but NVIDIA's, a launch keeps an event until the device has run it.
  for (const [quirks, most] of [
    [['nvidia'], 110],
    [[], 50_000],
  ]) {
    const seen = await inChild(loop, { env: faultEnv({ quirks }), input: launches })
    assert.deepEqual([seen.total, seen.setArgs], [launches, 3])
    assert.ok(seen.live < most && seen.left < 20, `${seen.live} handles, and then ${seen.left}`)
  }
})
