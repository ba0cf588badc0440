// What a kernel must not cost: doubles where the result needs none, a thread's stack, the heap, or endless translation.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { amdAssembly, amdCompilerIsMissing } from '../../scripts/amd-assembly.mjs'
import { counting, device, driver, inChild } from '../support/index.mjs'
import { agrees, contextPosedWith, kernelOf } from './support.mjs'

const kernelFrom = (body) => new Function('t', 'n', 'a', 'x', 'out', body)

/** `n` is 3 and `a` is 2.5. The types are those of `x` and `out`. */
const WITHOUT_DOUBLES = [
  ['out[t.x] = x[t.x] + x[t.x + 1]', Float32Array],
  ['out[t.x] = a * x[t.x]; out[t.x + 4] = x[t.x] / n; out[t.x + 8] = t.x * 0.5', Float32Array],
  ['const root = Math.sqrt(x[t.x]); out[t.x] = x[t.x] > 0.1 ? root : Math.max(-x[t.x] * 2, 0.3)', Float32Array],
  ['let most = -Infinity; for (const item of x) most = Math.max(most, Math.abs(item)); out[t.x] = most', Float32Array],
  ['const at = (t.z * t.size.y + t.y) * t.size.x + t.x; out[at] = x[at + 1] - x[at]', Float32Array],
  ['out[((t.x * n + 1) * n + 2) * n % 12] = x[Math.floor(t.x / n) * n + t.x % n]', Float32Array],
  ['let sum = 0; for (let k = 0; k < x.length; k++) sum += x[k]; out[t.x] = sum % 1000', Int32Array],
  [
    'let sum = 0; for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) sum += x[i] * x[j]; out[t.x] = sum',
    Uint8Array,
    Float32Array,
  ],
  ['let [p, q] = [x[t.x], x[t.x + 4]]; while (q !== 0) [p, q] = [q, p % q]; out[t.x] = p', Int32Array],
  ['let count = 0; for (let d = 2; d * d <= x[t.x]; d++) if (x[t.x] % d === 0) count++; out[t.x] = count', Int32Array],
  ['out[t.x] = x[t.x] % x[t.x + 1] === 0 ? Math.floor(x[t.x] / x[t.x + 2]) : -x[t.x]', Int32Array],
  ['let h = x[t.x]; for (let k = 0; k < n; k++) h = (h * 48271 + 11) % 2147483647; out[t.x] = h', Uint32Array],
]

for (const [body, Type, Out = Type] of WITHOUT_DOUBLES) {
  const args = [3, 2.5, counting(Type, 12, (index) => 50 - 7.3 * index), new Out(12)]
  // A consumer card does doubles at a small fraction of its speed, which timing a data centre's card would not show.
  test(`AMD's assembly has no instruction on doubles for ${body}`, { skip: amdCompilerIsMissing }, () => {
    const context = contextPosedWith({
      singleFpConfig: ['denorm', 'correctly-rounded-divide-sqrt'],
      doubleFpConfig: ['fma'],
    })
    assert.doesNotMatch(amdAssembly(kernelOf(kernelFrom(body), { context }).source(...args)), /_f64/)
  })
}

test('the kernels that need no doubles give what JavaScript gives', async () => {
  for (const [body, Type, Out = Type] of WITHOUT_DOUBLES.filter(([it]) => !it.includes('t.z')))
    await agrees(kernelFrom(body), 4, [3, 2.5, counting(Type, 12, (index) => 50 - 7.3 * index), new Out(12)])
})

test("AMD's assembly has doubles where two operations on floats follow each other", {
  skip: amdCompilerIsMissing,
}, () => {
  const kernel = kernelOf(kernelFrom('out[t.x] += a * x[t.x]'), {
    context: contextPosedWith({ doubleFpConfig: ['fma'] }),
  })
  assert.match(amdAssembly(kernel.source(3, 2.5, new Float32Array(1), new Float32Array(1))), /_f64/)
})

test('many variables that a loop carries overflow no stack, whatever the group', async () => {
  const each = (write, separator = '\n') => Array.from({ length: 160 }, (_, k) => write(k)).join(separator)
  const fn = kernelFrom(`${each((k) => `let v${k} = t.x * a + ${k}`)}
    for (let turn = 0; turn < n; turn++) { ${each((k) => `v${k} = v${k} * 0.5 + v${(k + 1) % 160}`)} }
    out[t.x] = ${each((k) => `v${k}`, ' + ')}`)
  const count = driver === 'oclgrind' ? 256 : 65_536
  const [, , , expected] = await agrees(fn, count, [3, 0.1, 0, new Float64Array(count)])
  if (driver !== 'pocl') return
  const out = new Float64Array(count)
  await kernelOf(fn).run({ global: count, local: 4096 }, 3, 0.1, 0, out)
  assert.deepEqual(out, expected)
})

test('a sum of 1,000 terms, and a condition of as many, give what JavaScript gives', async () => {
  const terms = (write, separator) => Array.from({ length: 1000 }, (_, k) => write(k)).join(separator)
  // With doubles in software, PoCL takes minutes to vectorize so many products, which whole numbers spare it.
  const body = `const v = x[t.x]${device?.doubleFpConfig.length === 0 ? ' & 255' : ''}
    out[0] = ${terms((k) => `v * ${k}${device?.doubleFpConfig.length === 0 ? '' : '.5'}`, ' + ')}
    out[1] = ${terms((k) => `n !== ${k + 4}`, ' && ')}
    out[2] = Math.max(${terms((k) => `n + ${k % 7}`, ', ')})`
  await agrees(kernelFrom(body), 1, [3, 0, Float32Array.of(7.1), new Float64Array(3)])
})

for (const inner of ['', 't.barrier();']) {
  test(`loops nested 20 deep translate ${inner}`, async () => {
    const heads = Array.from(
      { length: 20 },
      (_, k) =>
        `for (let i${k} = 0; i${k} < ${k % 8 ? 'n' : 2}; i${k}++) { let u${k}; sum += x[i${k}]; ${k > 0 ? `u${k - 1} = 1` : ''};`,
    )
    const fn = kernelFrom(`let sum = 0; ${heads.join('\n')} ${inner} sum++ ${'}'.repeat(20)} out[t.x] = sum`)
    const args = [1, 0, Int32Array.of(3, 5), new Int32Array(1)]
    if (inner) assert.match(kernelOf(fn).source(...args), /barrier/)
    else await agrees(fn, 1, args)
  })
}

test('arguments whose strings or keys differ in every call cause no build, and do not fill the heap', async () => {
  const work = async (cl) => {
    const kernel = require('opencl-napi/kernel').createKernel((t, job, out) => {
      out[t.x] = job.size
    })
    const out = cl.defaultContext().createBuffer(Int32Array, 1)
    const sources = new Set()
    const heapAfter = async (from, count, jobOf) => {
      for (let turn = from; turn < from + count; turn++) sources.add(kernel.source(jobOf(turn), out))
      gc()
      return process.memoryUsage().heapUsed
    }
    const withId = (turn) => ({ id: `job ${turn}`, size: 5 })
    const withKey = (turn) => ({ [`job ${turn}`]: true, size: 5 })
    const start = await heapAfter(0, 100, withId)
    const growths = [(await heapAfter(100, 50_000, withId)) - start, (await heapAfter(0, 3000, withKey)) - start]
    return { sources: sources.size, growths }
  }
  const { sources, growths } = await inChild(work)
  assert.equal(sources, 1)
  assert.ok(growths[0] < 1e6 && growths[1] < 5e6, `the heap grew by ${growths}`)
})
