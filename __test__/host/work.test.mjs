// What is particular to work on the host: its slices, its failures, and the expressions that it refuses.

import './support.mjs'
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { DeviceArray } from 'opencl-napi/array'
import { createKernel } from 'opencl-napi/kernel'
import { judged, needsNumpy } from '../array/python.mjs'
import { expected, stir, stirred } from '../support/long.cjs'

/** About a third of a second of work. */
const [LENGTH, ROUNDS] = [4096, 50_000]

/** Gives how often a timer has fired during `work`. */
async function ticksDuring(work) {
  let ticks = 0
  const timer = setInterval(() => ticks++, 1)
  await work().finally(() => clearInterval(timer))
  return ticks
}

test('timers go on during a long kernel, a long sweep, a task of the addon, and a loop of short waits', async () => {
  const out = new Uint32Array(LENGTH)
  const x = await DeviceArray.random(Float32Array, 2 ** 22).ready()
  const small = DeviceArray.from([1])
  for (const work of [
    () => stir.run(LENGTH, out, ROUNDS),
    () => x.sin().exp().sum(),
    () => x.toSorted().ready(),
    async () => {
      for (let turn = 0; turn < 10_000; turn++) await small.sum()
    },
  ])
    assert.ok((await ticksDuring(work)) >= 2, String(work))
  assert.deepEqual(out, expected(LENGTH, ROUNDS))
})

test('a long run takes its arrays as they are at the call, and writes back only what it changes', async () => {
  const shift = createKernel((t, from, to, rounds) => {
    let value = from[t.x]
    for (let round = 0; round < rounds; round++) value = (value + 1) | 0
    to[2 * t.x] = value
  })
  const [from, to] = [new Int32Array(LENGTH).fill(1), new Int32Array(2 * LENGTH)]
  const running = shift.run(LENGTH, from, to, ROUNDS)
  from.fill(9)
  to[1] = 7
  await running
  assert.deepEqual([to[0], to[1], to.at(-2)], [ROUNDS + 1, 7, ROUNDS + 1])
})

test('a short run does not see the results of a pending one, and lets other work go on', async () => {
  const copy = createKernel((t, from, to) => {
    to[t.x] = from[t.x]
  })
  const [a, b] = [Int32Array.of(1), Int32Array.of(2)]
  await Promise.all([copy.run(1, a, b), copy.run(1, b, a)])
  assert.deepEqual([...a, ...b], [2, 1])
  let sum
  DeviceArray.full(Int8Array, 2 ** 24, 1)
    .sum()
    .then((it) => (sum = it))
  for (let turn = 0; turn < 10_000 && !sum; turn++) await copy.run(1, a, b)
  assert.equal(sum, 2 ** 24)
})

test('a run whose array is detached meanwhile rejects', async () => {
  const out = new Uint32Array(LENGTH)
  const running = stir.run(LENGTH, out, 1)
  structuredClone(out, { transfer: [out.buffer] })
  await assert.rejects(running, /detached/)
})

test('an aborted append leaves the old array and the new one their values', async () => {
  let rows = DeviceArray.zeros(Uint32Array, [64, LENGTH])
  for (let turn = 0; turn < 2; turn++) rows = await DeviceArray.concat([rows, rows.pick([0, 1]).add(1)]).ready()
  const row = DeviceArray.generate(Uint32Array, LENGTH, stirred, { rounds: ROUNDS }).cumsum()
  const longer = DeviceArray.concat([rows, row.expandDims(0)])
  await assert.rejects(longer.ready({ signal: AbortSignal.timeout(1) }), { name: 'TimeoutError' })
  assert.equal(await rows.sum(), 2 * LENGTH)
  assert.equal(await longer.at(-1, 0), expected(1, ROUNDS)[0])
})

test('progress rises to the total, and an abort or a listener that throws leaves the arrays as they were', async () => {
  const out = new Uint32Array(LENGTH)
  const controller = new AbortController()
  const stop = new Error('stop')
  const fail = () => {
    throw stop
  }
  for (const range of [{ onProgress: fail }, { signal: controller.signal, onProgress: () => controller.abort(stop) }]) {
    await assert.rejects(stir.run({ global: LENGTH, ...range }, out, 2 ** 20), stop)
    assert.deepEqual(out, new Uint32Array(LENGTH))
  }
  const seen = []
  const onProgress = (done, total) => seen.push([done, total, inspect(DeviceArray.from([1]))])
  await stir.run({ global: LENGTH, onProgress }, out, 2 * ROUNDS)
  assert.ok(seen.length > 1 && seen.every(([done], index) => index === 0 || done > seen[index - 1][0]), String(seen))
  assert.deepEqual(seen.at(-1), [LENGTH, LENGTH, 'DeviceArray<Float32Array>(1) [ 1 ]'])
  assert.deepEqual(out, expected(LENGTH, 2 * ROUNDS))
})

test('an abort stops the work on an array, which keeps its value', async () => {
  const endless = DeviceArray.generate(Uint32Array, 2 ** 20, stirred, { rounds: 2 ** 20 })
  await assert.rejects(endless.ready({ signal: AbortSignal.timeout(20) }), { name: 'TimeoutError' })
  const x = DeviceArray.generate(Uint32Array, LENGTH, stirred, { rounds: ROUNDS })
  await assert.rejects(x.toArray({ signal: AbortSignal.timeout(1) }), { name: 'TimeoutError' })
  assert.deepEqual(await x.toArray(), expected(LENGTH, ROUNDS))
})

test('a blocking call in the midst of a task waits for it', async () => {
  const x = await DeviceArray.range(Int32Array, 2 ** 21)
    .neg()
    .ready()
  const sorted = x.toSorted()
  const waiting = sorted.ready()
  await new Promise(setImmediate)
  assert.match(inspect(sorted), /\[ -2097151, .* -1, 0 \]/)
  await waiting
})

const poke = createKernel(function poke(t, at, x) {
  x[at + t.x] = 2
})
const failed = { name: 'RangeError', message: /poke: index 9 / }

test('the failure of a launch rejects one read of what it wrote, and all that is computed from that', async () => {
  const [x, other] = [DeviceArray.zeros(Int32Array, 2), DeviceArray.zeros(Int32Array, 2)]
  poke.launch(1, 9, x)
  poke.launch(1, 0, other)
  assert.deepEqual(await other.toNested(), [2, 0])
  await assert.rejects(x.sum(), failed)
  const y = DeviceArray.zeros(Int32Array, 2)
  poke.launch(1, 9, y)
  await assert.rejects(y.toArray(), failed)
  assert.deepEqual(await y.toNested(), [0, 0])
  poke.launch(1, 9, y)
  await assert.rejects(poke.run(1, 0, y), failed)
  await poke.run(1, 1, y)
  assert.deepEqual(await y.toNested(), [2, 2])
})

test('a group whose work-items disagree on a condition before a barrier ends with an error', async () => {
  const racing = createKernel((t, flag) => {
    flag[0] = t.local.x
    if (flag[0]) t.barrier()
  })
  await assert.rejects(racing.run({ global: 2, local: 2 }, new Int32Array(1)), /disagree on a condition/)
})

test("a user's names and strings never become code", async (t) => {
  const log = t.mock.method(console, 'log', () => {})
  const kernel = createKernel(
    (t, { record, Math: index, 'a */ b': item }, args) => {
      const noteFailure = record[t.x] + index + item
      console.log('`); throw new Error("injected") //', noteFailure)
      args[t.x] = noteFailure
    },
    { name: "'); throw 1; ('" },
  )
  const out = new Float32Array(1)
  await kernel.run(1, { record: Float32Array.of(1), Math: 2, 'a */ b': 4 }, out)
  assert.deepEqual(log.mock.calls[0].arguments, ['`); throw new Error("injected") //', out[0]])
  assert.deepEqual(await DeviceArray.from(out).map('x + flat + along', { flat: 1, along: 2 }).toNested(), [10])
})

test('an expression with other OpenCL C than arithmetic and common math is refused at the call', () => {
  const x = DeviceArray.from(Int32Array.of(1))
  const refusal = { code: 'ERR_CL_UNSUPPORTED', message: /and not (popcount|add_sat); pass a JavaScript function/ }
  for (const act of [() => x.map('popcount(x)'), () => x.scan('add_sat(a, b)', 0)]) assert.throws(act, refusal)
})

test('explain lists the steps', () => {
  const x = DeviceArray.from([[1, 2]])
  assert.equal(x.mul(2).sum({ axis: 1 }).explain(), '1 step on the host\n1. reduce: mul, sum -> Float32Array [1]')
})

test("the host's own exp of floats is within a unit in the last place, over the whole range", async () => {
  const data = new Float32Array(200_001).map((_, index) => (index - 100_000) / 901)
  const powers = await DeviceArray.from(data).exp().toArray()
  for (const [index, power] of powers.entries()) {
    const exact = Math.exp(data[index])
    const isClose = power === Math.fround(exact) || Math.abs(power - exact) <= Math.max(exact * 2 ** -23, 2 ** -149)
    assert.ok(isClose, `exp(${data[index]}) is ${power}`)
  }
})

const ERROR_FUNCTIONS = `
import math
def inputs(case, rng): return [np.concatenate([rng.uniform(-7, 9, 20000), rng.normal(size=2000) * 1e-3]).astype(case[1])]
def judge(case, result, x):
  exact = np.vectorize(getattr(math, case[0]))(x.astype(np.float64))
  return float(np.max(np.abs(result - exact) / np.spacing(np.abs(exact).astype(x.dtype))))`

test("the host's own erf and erfc are within OpenCL's 16 units of Python's", needsNumpy, async (t) => {
  const cases = ['erf', 'erfc'].flatMap((name) => ['f4', 'f8'].map((dtype) => [name, dtype]))
  const units = await judged(t, undefined, ERROR_FUNCTIONS, cases, ([name], x) => x[name]())
  assert.ok(Math.max(...units) <= 16, String(units))
})
