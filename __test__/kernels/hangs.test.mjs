// A failed check ends a kernel with an error, whatever the zero that it has read does to the loops behind it.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { driver } from '../support/index.mjs'
import { randomBarrierKernel } from './barrier-generator.mjs'
import { kernelOf } from './support.mjs'

const STEPS = 'const steps = 1 / dt[t.x]'
const LOOP = 'let sum = 0; for (let k = 0; k < steps; k++) sum += k * 0.5'

const KERNELS = {
  'sets the limit of a loop': `${STEPS}; ${LOOP}; out[t.x & 3] = sum`,
  'sets the step of a loop': 'let n = 0; for (let v = 0; v < 1; v += dt[t.x]) n++; out[t.x & 3] = n',
  'sets the limits of nested loops': `const n = (dt[t.x] * 4 - 1) >>> 0; let sum = 0
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) sum = Math.imul(sum, 3) + j | 0
    out[t.x & 3] = sum`,
  'keeps a counted loop from its break':
    'let k = 0; for (; k < barrier * 1e15; k++) if (!(dt[k] < 5)) break; out[t.x & 3] = k',
  'keeps a counter from its step':
    'let i = 0, k = 0; while (i < 2) switch (dt[k++]) { case 0: case 0.25: break; default: i++ } out[0] = k',
  'sets the limit of a loop before a barrier': `${STEPS}; ${LOOP}; t.barrier(); out[t.x & 3] = sum`,
  'steers a loop that only a return ends, before a barrier': `${STEPS}
    const count = () => { for (let k = 0; ; k++) if (k >= steps) return k }
    const n = count(); t.barrier(); out[t.x & 3] = n`,
  'sets the limit of a loop with a barrier': `const steps = 1 / dt[t.group.x * 3]
    for (let k = 0; k < steps; k++) t.barrier()
    out[t.x & 3] = 1`,
  'steers a break from a loop with a barrier': `for (let k = 0; ; k++) { t.barrier(); if (dt[t.group.x + k] > 5) break }
    out[t.x & 3] = 1`,
  'steers a loop that decides about a later barrier': `let n = 0; while (dt[t.group.x + n] < 5) n++
    for (let k = 0; k < n; k++) t.barrier()
    out[t.x & 3] = n`,
  'keeps a work-item from writing what its group waits for': `const shared = t.shared(Float32Array, 1)
    if (t.local.x === 1) shared[0] = dt[t.x]
    t.barrier()
    const steps = 1 / shared[0]; ${LOOP}; out[t.x & 3] = sum`,
}

for (const [name, body] of Object.entries(KERNELS)) {
  test(`a bad read that ${name} is an error`, async () => {
    // The parameter's name must not make the compiler think that there are barriers.
    const kernel = kernelOf(new Function('t', 'dt', 'out', 'barrier', body))
    const args = [Float32Array.of(0.25, 0.25, 0.25), new Float32Array(4), 1]
    await assert.rejects(kernel.run({ global: 4, local: 2 }, ...args), {
      name: 'RangeError',
      message: /out of range for dt/,
    })
  })
}

test('a loop with a barrier runs as often as its group reads from memory', async () => {
  const kernel = kernelOf((t, turns, out) => {
    const ring = t.shared(Int32Array, 4)
    ring[t.local.x] = t.x
    for (let turn = 0; turn < turns[t.group.x]; turn++) {
      t.barrier()
      const next = ring[(t.local.x + 1) & 3]
      t.barrier()
      ring[t.local.x] = next
    }
    out[t.x] = ring[t.local.x]
  })
  const out = new Int32Array(12)
  await kernel.run({ global: 12, local: 4 }, Int32Array.of(0, 1, 6), out)
  assert.deepEqual([...out], [0, 1, 2, 3, 5, 6, 7, 4, 10, 11, 8, 9])
})

test('a race on the condition of a barrier is an error, where it shows', async () => {
  const kernel = kernelOf((t, out) => {
    const flag = t.shared(Int32Array, 1)
    const seen = flag[0]
    flag[0] = 1
    if (seen === 0) t.barrier()
    out[t.x] = seen + 1
  })
  const out = new Int32Array(64)
  // Work-items that run in step all read before any writes, and then there is no disagreement.
  await kernel.run({ global: 64, local: 64 }, out).then(
    () => assert.deepEqual(out, new Int32Array(64).fill(1)),
    (error) => assert.match(error.message, /disagree on a condition before this barrier/),
  )
})

test('barriers that only arguments decide about need no vote', () => {
  const kernel = kernelOf((t, x, n) => {
    for (let k = 0; k < n; k += 16) {
      t.barrier()
      if (x[t.x] > 0) x[t.x] -= k
    }
  })
  assert.doesNotMatch(kernel.source(new Int32Array(1), 100), /group_state/)
})

// Oclgrind builds quickly, and reports a barrier that only some work-items reach.
test('generated kernels with barriers agree with the host, and end with an error on too short an array', async () => {
  for (let seed = 10; seed < ({ host: 400, oclgrind: 50 }[driver] ?? 12); seed++) {
    const kernel = kernelOf(new Function('t', 'x', 'out', randomBarrierKernel(seed)))
    const range = { global: 12, local: 4 }
    const x = Int32Array.from({ length: 32 }, (_, index) => (7 * index * index + index * seed + (index >> 2)) % 4)
    for (const given of [x, x.subarray(0, 7)]) {
      const [expected, actual] = [new Int32Array(12), new Int32Array(12)]
      const onHost = await (async () => kernel.runOnHost(range, given, expected))().catch((error) => error)
      if (onHost) await assert.rejects(kernel.run(range, given, actual), /out of range for x/, `seed ${seed}`)
      else await kernel.run(range, given, actual).then(() => assert.deepEqual(actual, expected, `seed ${seed}`))
    }
  }
})
