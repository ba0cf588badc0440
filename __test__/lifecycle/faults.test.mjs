import assert from 'node:assert/strict'
import { test } from 'node:test'
import { faultEnv, needsFaults } from '../support/fault.mjs'
import { device, driver, inChild } from '../support/index.mjs'

/** Fails the first call of the workload, then the second, and so on until it ends before its nth call. */
async function failEachCall(cl) {
  const [books, workload] = ['books', 'workload'].map((name) => require(`./__test__/support/${name}.cjs`))
  const attempt = async () => cl.scope(() => workload(cl, new cl.CLContext()))
  const outcomes = { errors: 0, survived: new Set() }
  await attempt()
  for (let nth = 1; ; nth++) {
    await books.settled()
    books.strike(nth)
    const error = await attempt().then(
      () => undefined,
      (thrown) => thrown,
    )
    const { failed, live, badReleases } = await books.settled()
    books.strike(0)
    assert.deepEqual({ live, badReleases }, { live: 0, badReleases: 0 }, `after call ${nth}, ${failed}`)
    if (error && (!(error instanceof cl.CLError) || !failed)) throw new Error(`call ${nth}, ${failed}: ${error.stack}`)
    if (!failed) return { errors: outcomes.errors, survived: [...outcomes.survived] }
    if (error) outcomes.errors++
    else outcomes.survived.add(failed)
  }
}

/** Calls whose failure changes no result: there is another way, or nothing depends on them. */
const DISPENSABLE =
  /^cl(Release|SVMAlloc|SVMFree|SetEventCallback|GetEventProfilingInfo|GetEventInfo|WaitForEvents|EnqueueUnmap)/
const OF_STAGING = /^cl(CreateBuffer|CreateCommandQueue|EnqueueMapBuffer|Flush)/

// One of the CPU drivers goes the way of a discrete device, so that CI covers both.
const quirks = driver === 'intel' ? ['discrete'] : []

test(
  'whichever driver call fails, the run ends in a CLError or the right result, with all handles released',
  needsFaults,
  async (t) => {
    const { errors, survived } = await inChild(failEachCall, { env: faultEnv({ quirks }), timeout: 900_000 })
    t.diagnostic(`${errors} runs ended in a CLError; the others survived ${survived.join(', ')}`)
    assert.ok(errors > 80)
    assert.deepEqual(
      survived.filter((name) => !DISPENSABLE.test(name) && !OF_STAGING.test(name)),
      [],
    )
  },
)

test('a failure while listing is a CLError, and is not cached', needsFaults, async () => {
  for (const call of ['clGetPlatformIDs', 'clGetDeviceIDs', 'clGetDeviceInfo']) {
    const seen = await inChild(
      (cl) => {
        const list = () => cl.getPlatforms().flatMap((platform) => platform.devices.map(String))
        assert.throws(list, { name: 'CLError', status: -9001, code: 'CL_UNKNOWN_ERROR' })
        return list()
      },
      { env: faultEnv({ call }) },
    )
    assert.ok(seen.includes(device.name))
  }
})

test('a cached property costs one query, and a live one a query each time', needsFaults, async () => {
  const queries = await inChild(
    (cl) => {
      const [books, device] = [require('./__test__/support/books.cjs'), cl.getPlatforms()[0].devices[0]]
      const cost = (times, read) => {
        const before = books.read().calls.clGetDeviceInfo
        for (let i = 0; i < times; i++) read()
        return books.read().calls.clGetDeviceInfo - before
      }
      return [
        cost(1e5, () => device.name),
        cost(1e5, () => device.globalMemSize),
        cost(9, () => device.getInfo('name')),
        cost(9, () => device.available),
        cost(2, () => device.getInfo('name', { cache: false })),
      ]
    },
    { env: faultEnv() },
  )
  assert.deepEqual(queries, [1, 1, 0, 9, 2])
})

test('a command that fails in the driver rejects its promise, or else the next wait', needsFaults, async () => {
  const value = await inChild(
    async (cl) => {
      const [books, context] = [require('./__test__/support/books.cjs'), new cl.CLContext()]
      const [buffer, into] = [context.createBuffer(Int8Array.of(1)), Int8Array.of(9)]
      books.failEvents(1)
      await assert.rejects(buffer.read({ into }), { code: 'CL_OUT_OF_RESOURCES', message: /out of memory/ })
      const [untouched] = into
      books.failEvents(1)
      buffer.fill(2)
      await new Promise((resolve) => setTimeout(resolve, 300))
      await assert.rejects(buffer.read({ into }), { code: 'CL_OUT_OF_RESOURCES' })
      return [untouched, buffer.readSync()[0]]
    },
    { env: faultEnv() },
  )
  assert.deepEqual(value, [9, 2])
})

test("the driver's notifications are kept, bounded, and told to listeners", needsFaults, async () => {
  const seen = await inChild(
    async (cl) => {
      const [books, context, heard] = [require('./__test__/support/books.cjs'), new cl.CLContext(), []]
      const pause = () => new Promise((resolve) => setTimeout(resolve, 300))
      const stop = context.onNotification(({ message, data }) => heard.push([message, ...data]))
      books.notify()
      await pause()
      stop()
      for (let i = 0; i < 150; i++) books.notify()
      await pause()
      const kept = context.notifications.length
      context.clearNotifications()
      const left = context.notifications.length
      context.release()
      books.notify()
      await pause()
      return [heard, kept, left]
    },
    { env: faultEnv() },
  )
  assert.deepEqual(seen, [[['the device is unwell', 1, 2, 3]], 100, 0])
})

test('an OpenCL 1.2 library does all that 1.2 has, and the rest is unsupported', needsFaults, async () => {
  const code = await inChild(
    async (cl) => {
      const context = new cl.CLContext()
      await require('./__test__/support/workload.cjs')(cl, context)
      assert.equal(context.device.numericVersion, undefined)
      return Promise.resolve()
        .then(() => context.createSvmBuffer(4))
        .catch((error) => error.code)
    },
    { env: faultEnv({ only12: true }) },
  )
  assert.equal(code, 'ERR_CL_UNSUPPORTED')
})
