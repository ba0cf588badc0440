// An index that is out of range touches nothing, and is reported with its array and its line.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context, isOnHost } from '../support/index.mjs'
import { kernelOf, pointedAt } from './support.mjs'

function poke(t, at, x) {
  x[0] = 1
  x[at[t.x]] = 2
  x[1] = 3
}

for (const [Type, indices] of [
  [Int32Array, [4, -1, 2 ** 31 - 1, -(2 ** 31)]],
  [Float32Array, [4, 2.5, -0.5, Number.NaN, Infinity, 2 ** 32]],
  [Float64Array, [2 ** 32 + 2, 2 + 2 ** -40, -Infinity]],
]) {
  test(`a bad index from a ${Type.name} stops its work-item, on the device and on the host`, async () => {
    const kernel = kernelOf(poke)
    for (const method of ['run', 'runSync', 'runOnHost']) {
      for (const index of indices) {
        const x = isOnHost ? DeviceArray.zeros(Int32Array, 4) : context.createBuffer(Int32Array, 4)
        const start = `poke: index ${Type === Float32Array && index === 2 ** 32 ? '429496' : index}`
        await assert.rejects(
          async () => kernel[method](1, Type.of(index), x),
          (error) => {
            assert.ok(error instanceof RangeError && error.message.startsWith(start), error.message)
            assert.match(error.message, /out of range for x, whose length is 4\n {2}at line 3 of poke/)
            return pointedAt(error) === 'x[at[t.x]] = 2'
          },
        )
        assert.deepEqual([...(await (isOnHost ? x.toArray() : x.read()))], [1, 0, 0, 0])
      }
    }
    await kernel.run(1, Type.of(-0), new Int32Array(4))
  })
}

test('indices are checked in every kind of array, and do not wrap at 32 bits', async () => {
  const TABLE = Uint8Array.of(1, 2)
  const kernel = kernelOf(
    (t, kind, n, x) => {
      const [own, shared, list] = [new Int32Array(2), t.shared(Int32Array, 2), [t.x, n]]
      if (kind[0] === 0) own[n] = 1
      if (kind[0] === 1) shared[n] = 1
      if (kind[0] === 2) list[n] = 1
      if (kind[0] === 3) x[0] = TABLE[n]
      if (kind[0] === 4) x[n * 65536 * 32768] = 1
      if (kind[0] === 5) Atomics.add(x, n, 1)
      if (kind[0] === 6) x[0] = Number(5n / BigInt(n - 2))
      if (kind[0] === 7) x[0] = Number(BigInt(n / 4))
      if (kind[0] === 8) for (let i = 0; x[i] !== 9; ) i++
      if (kind[0] === 9) x[n % t.x] = 1
    },
    { uses: () => [TABLE] },
  )
  const messages = [
    /2 .* own,/,
    /2 .* shared,/,
    /2 .* list,/,
    /2 .* TABLE,/,
    /4294967296 .* x,/,
    /2 .* x,/,
    /divided by zero/,
    /whole number/,
    /2 .* x,/,
    /NaN .* x,/,
  ]
  for (const [kind, message] of messages.entries()) {
    const x = new Int32Array(2)
    await assert.rejects(kernel.run(1, Uint8Array.of(kind), 2, x), { name: 'RangeError', message })
    assert.deepEqual([...x], [0, 0])
  }
})

test('a read is checked even where its value could not change the result', async () => {
  const kernel = kernelOf((t, kind, bytes, out) => {
    const i = t.x + 9
    if (kind === 1) out[0] = bytes[i] !== undefined
    if (kind === 2) out[0] = bytes[i] <= 255
    if (kind === 3) out[0] = bytes[i] * 0
    if (kind === 4) out[0] = Number.isFinite(bytes[i])
  })
  for (const kind of [1, 2, 3, 4])
    await assert.rejects(kernel.run(1, kind, new Uint8Array(1), new Uint8Array(1)), /index 9 /)
})

for (const barrier of ['', 't.barrier()']) {
  test(`a failed read ends the loops that it would keep going, and what follows stays in bounds ${barrier}`, async () => {
    const fn = new Function(
      't',
      'kind',
      'x',
      `
      const own = t.shared(Int32Array, 4)
      let [i, end, large] = [0, 1, x[3] >>> 0], small
      if (kind === 1) while (x[i] < 5000) i++
      if (kind === 2) for (let k = 0; k < end; k++) if (x[k] < 5000) end++
      for (;;) {
        small = large & 3
        if (large < 4) break
        large >>>= 1 + x[t.x + 9]
      }
      const mine = new Int32Array(4)
      mine[large] = own[large] + own[small]
      ${barrier}
      x[0] = mine[small] + i + end`,
    )
    const kernel = kernelOf(fn)
    for (const [kind, index] of [
      [1, 4],
      [2, 4],
      [3, 9],
    ]) {
      const x = Int32Array.of(1, 2, 3, 4000)
      await assert.rejects(kernel.run(1, kind, x), new RegExp(`index ${index} is out`))
      assert.equal(x[0], 1)
    }
  })
}

test('a work-item that has failed still reaches the barriers of its group', async () => {
  const kernel = kernelOf((t, x, out) => {
    const own = x[t.x]
    for (let turn = 0; turn < x.length; turn++) t.barrier()
    out[t.x] = own
  })
  const out = new Int32Array(4)
  await assert.rejects(kernel.run({ global: 4, local: 4 }, Int32Array.of(5, 6, 7), out), /index 3 /)
  assert.deepEqual([...out], [5, 6, 7, 0])
})

test('checks: false leaves them out, and so does a range that is known', () => {
  const x = new Int32Array(4)
  assert.doesNotMatch(kernelOf(poke, { checks: false }).source(x, x), /failure/)
  const counted = (t, x) => {
    const own = new Int32Array(16)
    for (let i = 0; i < 16; i++) own[i] = own[(i + t.x) & 15] + 1
    x[0] = own[t.x % 16]
  }
  assert.doesNotMatch(kernelOf(counted).source(x), /failure/)
})
