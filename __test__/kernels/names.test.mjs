// A name in a kernel means what it means in JavaScript, or the kernel is refused.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { context, inChild, needsDevice } from '../support/index.mjs'
import { agrees, kernelOf, pointedAt } from './support.mjs'

const scaleBy = (K) => (x) => x * K

test("a helper's outer names are those of its own closure", async () => {
  const K = 10
  const TABLE = [1, 2]
  const scale = scaleBy(2)
  const { last, negated } = ((TABLE, K) => ({ last: () => TABLE[1], negated: () => 1 / K }))(Int32Array.of(30, 40), -0)
  const fn = (_, out) => {
    out[0] = scale(1) + K
    out[1] = last() + TABLE[1]
    out[2] = negated()
  }
  const [out] = await agrees(fn, 1, [new Float64Array(3)], { uses: () => [K, TABLE, scale, last, negated] })
  assert.deepEqual([...out], [12, 42, -Infinity])
})

test('a function in a list has its closure as it was at createKernel, and a redefined built-in is not taken for it', async () => {
  let K = 1
  const steps = [(x) => x + K]
  const kernel = kernelOf(
    (_, out) => {
      out[0] = steps[0](0) + K
    },
    { uses: () => [steps, K] },
  )
  K = 100
  const out = new Int32Array(1)
  await kernel.run(1, out)
  assert.equal(out[0], 2)
  const hidden = new Function('isNaN', 'return (t, x) => { x[0] = isNaN(5) }')(() => true)
  assert.throws(() => kernelOf(hidden), /isNaN is defined outside the function/)
  const withOwnMap = new Function('Map', 'return (t, x) => { x[0] = new Map().width }')(class {})
  assert.throws(() => kernelOf(withOwnMap), /Map is defined outside the function/)
})

test('the variables around a kernel need not have their values yet', async () => {
  const run = () => kernel.run(1, performance)
  const kernel = kernelOf((_, out) => void out.fill(Math.abs(-2)))
  const performance = new Int32Array(1)
  await run()
  assert.equal(performance[0], 2)
})

test("a helper's constants and functions may be declared below createKernel", async () => {
  const weigh = (i) => (LIMIT ?? 1) * twice(WEIGHTS[i]) + new Offset().size + (neverSet ?? 0.5)
  const fn = (t, out) => {
    out[t.x] = weigh(t.x)
  }
  const kernel = kernelOf(fn, { uses: () => [weigh] })
  const [LIMIT, WEIGHTS] = [10, Float32Array.of(1, 2)]
  const twice = (x) => x * LIMIT * 0.2
  class Offset {
    get size() {
      return WEIGHTS.length
    }
  }
  let neverSet
  const [out, onHost] = [new Float64Array(2), new Float32Array(2)]
  await kernel.run(2, out)
  assert.deepEqual([...out], [weigh(0), weigh(1)])
  kernel.runOnHost(2, onHost)
  assert.deepEqual([...onHost], [...out])
  WEIGHTS.fill(0)
  const later = new Int32Array(2)
  await kernel.run(2, later)
  assert.deepEqual([...later], [22, 42], 'a build for other arguments has the same copy')
})

test('where closures cannot be seen, a name that two functions use is refused', async () => {
  const message = await inChild(async () => {
    const { createKernel } = require('opencl-napi/kernel')
    // Bun and Deno have a session that does not answer at once.
    require('node:inspector').Session.prototype.post = () => {}
    const K = 10
    const scale = (x) => x * K
    const out = new Int32Array(1)
    const store = (_, results) => {
      results[0] = scale(1)
    }
    await createKernel(store, { uses: () => [K, scale] }).run(1, out)
    try {
      createKernel((_, results) => void Atomics.add(results, 0, scale(1) + K), { uses: () => [K, scale] })
    } catch (error) {
      return `${out[0]}: ${error.message}`
    }
  })
  assert.match(message, /^10: K is also used by scale, and this runtime cannot show/)
})

for (const [body, place, reason] of [
  ['{ function K() { return 2 } } x[0] = K()', 'K()', /only in sloppy mode/],
  ['function f() { return 1 } if (t.x === 0) { function f() { return 2 } } x[0] = f()', 'f()', /only in sloppy mode/],
  ['var f = 1; { function f() { return 2 } } x[0] = 1', 'f = 1', /only in sloppy mode/],
  ['const c = 1; c += t.x; x[0] = c', 'c +=', /is a constant/],
  ['for (let i = 0; i < 2; i++) { if (i > 0) x[0] = late; const late = x[i] }', 'late;', /late/],
  ['return x[t.x] * 2', 'return', /returns a value and writes nothing.*out\[t\.x\] = value/],
  ['if (t.x > 0) return Math.sqrt(x[t.x])', 'if', /returns a value and writes nothing/],
]) {
  test(`it refuses ${body}`, async () => {
    const K = () => 1
    const run = async () => kernelOf(new Function('t', 'x', body), { uses: () => [K] }).run(1, new Int32Array(2))
    await assert.rejects(run, (error) => {
      assert.match(error.message, reason)
      return error instanceof TypeError && pointedAt(error).startsWith(place)
    })
  })
}

test('a function of a block works within it, and a kernel may return what it stores, or nothing', async () => {
  const body = 'const f = 1; { function f() { return 2 } x[0] = f() } return x[1] = f'
  await agrees(new Function('t', 'x', body), 1, [new Int32Array(2)])
  await agrees(new Function('t', 'x', 'const idle = () => {}; return idle()'), 1, [new Int32Array(2)])
})

test('two views of one buffer see what the other has written', needsDevice, async () => {
  const floats = context.createBuffer(Float32Array, 1)
  const out = new Uint32Array(1)
  await kernelOf((_, f, u, results) => {
    u[0] = 7
    f[0] = 1
    results[0] = u[0]
  }).run(1, floats, floats.as(Uint32Array), out)
  assert.equal(out[0], 0x3f800000)
})

test('a string among the arguments counts only if the kernel looks at it', async () => {
  const kernel = kernelOf((_, { mode, id = 'none' }, out) => {
    out[0] = typeof id !== 'string' ? 0 : mode === 'up' ? 1 : mode === id ? 2 : 3
  })
  const out = new Int32Array(1)
  for (const [mode, id, expected] of [
    ['up', 'a', 1],
    ['down', 'a', 3],
    ['down', 'down', 2],
    ['up', 'down', 1],
    ['down', 'a', 3],
  ]) {
    await kernel.run(1, { mode, id }, out)
    assert.equal(out[0], expected)
  }
})
