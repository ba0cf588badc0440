import assert from 'node:assert/strict'
import { test } from 'node:test'
import { driver, inChild, needs, node, spawnWith } from '../support/index.mjs'

/** Starts one kind of work, and calls `then` while it is pending. It also runs in workers. */
async function startWork(cl, kind, then) {
  const context = new cl.CLContext()
  const source = `kernel void k(global float *x) { x[0] = pow(sin(x[0]), ${Math.random()}f); }`
  const ignore = () => {}
  if (kind === 'a build') {
    context.buildProgram(source, { cache: false }).catch(ignore)
  } else if (kind === 'a first launch') {
    ;(await context.buildProgram(source)).kernels.k.launch(1, context.createBuffer(4))
  } else if (kind === 'a kernel') {
    const { k } = (
      await context.buildProgram('kernel void k(global uint *x, int n) { while (n--) x[0] = x[0] * 3 ^ n; }')
    ).kernels
    k.run(1, new Uint32Array(1), /Oclgrind/.test(context.platform.name) ? 2e3 : 5e6).catch(ignore)
  } else {
    const [buffer, gate] = [context.createBuffer(new Uint8Array(20 << 20)), context.createUserEvent()]
    const into =
      kind === 'a pinned transfer' ? context.allocPinned(Uint8Array, buffer.size) : new Uint8Array(buffer.size)
    for (const waitFor of [[], [], [gate]])
      for (const step of [buffer.write(into, { waitFor }), buffer.read({ into })]) step.catch(ignore)
  }
  then()
}

const KINDS = ['a build', 'a first launch', 'a kernel', 'a staged transfer', 'a pinned transfer']

for (const kind of KINDS) {
  test(`the process exits with its own code during ${kind}`, async () => {
    const endings = [
      ['process.exit(0)', 0],
      ['setTimeout(() => process.exit(7), 3)', 7],
      ['setImmediate(() => { throw new Error("mine") })', 1],
      ['process.exitCode = 3', 3],
    ]
    for (const [ending, expected] of endings) {
      const work = `(cl) => (${startWork})(cl, '${kind}', () => { ${ending} })`
      const { code, signal, stderr } = await spawnWith(work)
      assert.deepEqual([code, signal], [expected, null], `${ending}\n${stderr}`)
    }
  })
}

test('process.exit does not wait for a long kernel', needs(driver !== 'oclgrind', 'threads of its own'), async () => {
  const { code, stdout } = await spawnWith(async (cl) => {
    const { spin, buffer, rounds } = await require('./__test__/support/slow.cjs').slowKernel(new cl.CLContext(), 500)
    for (let i = 0; i < 20; i++) spin.launch(1, buffer, rounds)
    console.log(Date.now())
    process.exit(5)
  })
  assert.equal(code, 5)
  assert.ok(Date.now() - Number(stdout) < 4000, `it took ${Date.now() - Number(stdout)} ms`)
})

test('50 workers are terminated at work, and the main thread still computes', async () => {
  const result = await inChild(
    async (cl, { start, kinds }) => {
      const { Worker } = require('node:worker_threads')
      const terminateOne = async (round) => {
        const script = `const { parentPort } = require('node:worker_threads'); setInterval(() => {}, 1000);
          (${start})(require(${JSON.stringify(process.cwd())}), '${kinds[round % kinds.length]}', () => parentPort.postMessage(0))`
        const worker = new Worker(script, { eval: true })
        await require('node:events').once(worker, 'message')
        await new Promise((resolve) => setTimeout(resolve, round % 7))
        await worker.terminate()
      }
      for (let round = 0; round < 50; round += 2) await Promise.all([terminateOne(round), terminateOne(round + 1)])
      const [{ kernels }, out] = [
        await new cl.CLContext().buildProgram('kernel void k(global int *x) { x[0] = 6; }'),
        new Int32Array(1),
      ]
      await kernels.k.run(1, out)
      return out[0]
    },
    { input: { start: String(startWork), kinds: KINDS }, timeout: 300_000 },
  )
  assert.equal(result, 6)
})

test('the addon stays loaded under its own threads when the only worker that used it ends', async () => {
  const inWorker = `const context = new (require('./').CLContext)()
    context.buildProgram('kernel void k(int n) {}').then(() => context.createBuffer(1 << 23).read())`
  const script = `(async () => {
    for (let round = 0; round < 3; round++) {
      await events.once(new worker_threads.Worker(${JSON.stringify(inWorker)}, { eval: true }), 'exit')
      await timers.promises.setTimeout(200)
    }
    console.log('alive')
  })()`
  const { code, stdout, stderr } = await node(['-e', script])
  assert.deepEqual([code, stdout], [0, 'alive\n'], stderr)
})

test('many workers at once make the first listing, and compute', async () => {
  const results = await inChild(() => {
    const { Worker } = require('node:worker_threads')
    const script = `const { parentPort, workerData } = require('node:worker_threads'), cl = require(${JSON.stringify(process.cwd())})
      Atomics.add(workerData.ready, 0, 1)
      while (Atomics.load(workerData.ready, 0) < 6) Atomics.wait(workerData.ready, 1, 0, 1)
      const out = Int32Array.of(workerData.index)
      new cl.CLContext().buildProgram('kernel void k(global int *x) { x[0] *= 2; }')
        .then(({ kernels }) => kernels.k.run(1, out)).then(() => parentPort.postMessage(out[0]))`
    const ready = new Int32Array(new SharedArrayBuffer(8))
    const start = (_, index) =>
      require('node:events').once(new Worker(script, { eval: true, workerData: { ready, index } }), 'message')
    return Promise.all(Array.from({ length: 6 }, start))
  })
  assert.deepEqual(results.flat(), [0, 2, 4, 6, 8, 10])
})

test(
  "a driver leaves the application's signal handlers working",
  needs(process.platform !== 'win32', 'signals'),
  async () => {
    const heard = await inChild(async (cl) => {
      const [signals, heard] = [['SIGUSR1', 'SIGUSR2', 'SIGQUIT', 'SIGINT', 'SIGTERM', 'SIGHUP'], []]
      for (const signal of signals) process.on(signal, () => heard.push(signal))
      const { kernels } = await new cl.CLContext().buildProgram(
        `kernel void k(global float *x) { x[0] = ${Math.random()}f; }`,
      )
      await kernels.k.run(1, new Float32Array(1))
      for (const signal of signals) process.kill(process.pid, signal)
      await new Promise((resolve) => setTimeout(resolve, 300))
      return heard.sort()
    })
    assert.deepEqual(heard, ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'])
  },
)
