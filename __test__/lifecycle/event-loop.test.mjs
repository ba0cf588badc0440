import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { driver, inChild, isWine, needs, spawnWith } from '../support/index.mjs'

const runsApart = needs(driver !== 'oclgrind', 'threads of its own: it runs kernels on the calling one')

test('a script whose only work is one awaited read prints, and exits by itself', async () => {
  assert.deepEqual(
    await inChild(async (cl) => [...(await new cl.CLContext().createBuffer(Int8Array.of(4)).read())]),
    [4],
  )
})

test(
  "timers, and libuv's pool, go on through a build and a long kernel, and the wait uses little CPU",
  runsApart,
  async () => {
    const { gap, ms, busy, poolMs } = await inChild(
      async (cl) => {
        const context = new cl.CLContext()
        const { spin, buffer, rounds } = await require('./__test__/support/slow.cjs').slowKernel(context, 2000)
        let [last, gap] = [performance.now(), 0]
        const timer = setInterval(() => {
          gap = Math.max(gap, performance.now() - last)
          last = performance.now()
        }, 10)
        await context.buildProgram(`kernel void k(global float *x) { x[0] = pow(sin(x[0]), ${Math.random()}f); }`)
        const [start, before] = [performance.now(), performance.eventLoopUtilization()]
        const work = [
          spin.run(1, buffer, rounds),
          buffer.write(Uint32Array.of(1)),
          buffer.read(),
          buffer.read(),
          buffer.read(),
        ]
        await require('node:fs/promises').readFile('package.json')
        const poolMs = performance.now() - start
        await Promise.all(work)
        clearInterval(timer)
        return {
          gap,
          poolMs,
          ms: performance.now() - start,
          busy: performance.eventLoopUtilization(before).utilization,
        }
      },
      { env: { UV_THREADPOOL_SIZE: '1' } },
    )
    // A thread that spins is busy all the time. Under Wine, every timer also costs a call to Wine's server.
    const maxBusy = isWine ? 0.5 : 0.1
    assert.ok(gap < ms / 3 && poolMs < ms / 3 && busy < maxBusy, JSON.stringify({ gap, ms, busy, poolMs }))
  },
)

test('a loop of awaited reads lets timers fire', async () => {
  const reads = await inChild(async (cl) => {
    const buffer = new cl.CLContext().createBuffer(4)
    let [reads, hasFired] = [0, false]
    setTimeout(() => (hasFired = true), 30)
    for (; !hasFired; reads++) await buffer.read()
    return reads
  })
  assert.ok(reads > 0)
})

test('an idle process keeps no timer or handle that holds it', async () => {
  const held = await inChild(async (cl) => {
    await new cl.CLContext().createBuffer(4).read()
    await new Promise((resolve) => setTimeout(resolve, 100))
    await new Promise(setImmediate)
    await new Promise((resolve) => require('node:fs').stat('.', resolve))
    return process.getActiveResourcesInfo().filter((name) => /Timeout|Immediate/.test(name))
  })
  assert.deepEqual(held, [])
})

test('work behind a user event that is never set does not hold the process', async () => {
  const { code, signal } = await spawnWith((cl) => {
    const context = new cl.CLContext()
    globalThis.gate = context.createUserEvent()
    context.createBuffer(4).read({ waitFor: globalThis.gate })
  })
  assert.deepEqual([code, signal], [0, null])
})

test('a user event that is dropped unset rejects what waits for it', async () => {
  const message = await inChild((cl) => {
    const context = new cl.CLContext()
    const read = context.createBuffer(4).read({ waitFor: context.createUserEvent() })
    setTimeout(() => globalThis.gc(), 10)
    setTimeout(() => {}, 200)
    return read.catch((error) => error.message)
  })
  assert.match(message, /released before it was set/)
})

test('a driver that never calls back is polled', { ...needsFaults, ...(runsApart.skip && runsApart) }, async () => {
  const length = await inChild(
    async (cl) => {
      const { spin, buffer, rounds } = await require('./__test__/support/slow.cjs').slowKernel(new cl.CLContext(), 100)
      spin.launch(1, buffer, rounds)
      return (await buffer.read()).length
    },
    { env: faultEnv({ quirks: ['no-callbacks'] }) },
  )
  assert.equal(length, 1)
})
