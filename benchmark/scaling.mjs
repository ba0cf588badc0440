// What waiting costs, and whether costs stay flat as work grows. Prints JSON.

import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { slowKernel } from '../__test__/support/slow.cjs'
import { CLContext } from '../index.js'

const context = new CLContext()

/**
 * The percentage of a core that the process, and this thread's event loop, use during `wait`.
 * @param {() => Promise<unknown>} wait
 */
async function load(wait) {
  const [cpu, loop, start] = [process.cpuUsage(), performance.eventLoopUtilization(), performance.now()]
  await wait()
  const { user, system } = process.cpuUsage(cpu)
  return {
    process: (user + system) / 10 / (performance.now() - start),
    thread: performance.eventLoopUtilization(loop).utilization * 100,
  }
}

const { spin, buffer, rounds } = await slowKernel(context, 2000)
const waiting = await load(() => spin.run(1, buffer, rounds))
await sleep(2500)
const idle = await load(() => sleep(2000))

const { tick } = (await context.buildProgram({ file: new URL('kernel.cl', import.meta.url) })).kernels
const [zeros, total] = [0, 1].map(() => context.createBuffer(Uint32Array, 64))
await tick.run(64, 0, zeros, zeros, total)
const microsecondsByTenth = Array.from({ length: 10 }, () => {
  const start = performance.now()
  for (let i = 0; i < 1e5; i++) tick.launch(64, i & 1, zeros, zeros, total)
  return (performance.now() - start) / 100
})
assert.equal((await total.read())[0], 5e5)

/** @type {Record<string, { write: number, read: number }>} */
const speedByMiB = {}
for (const size of [256, 1024, 2560].map((mib) => mib * 2 ** 20).filter((it) => it <= context.device.maxMemAllocSize)) {
  const [large, data] = [context.createBuffer(Uint32Array, size / 4), new Uint32Array(size / 4)]
  for (let round = 1; round < 3; round++) {
    data.fill(round)
    const start = performance.now()
    await large.write(data)
    const write = size / 1e6 / (performance.now() - start)
    data.fill(0)
    const middle = performance.now()
    await large.read({ into: data })
    speedByMiB[size / 2 ** 20] = { write, read: size / 1e6 / (performance.now() - middle) }
    assert.equal(data.indexOf(0), -1)
  }
  large.release()
}

console.log(JSON.stringify({ waiting, idle, microsecondsByTenth, speedByMiB }))
