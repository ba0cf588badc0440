// runOnHost calls the user's own function.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { DeviceArray } from 'opencl-napi/array'
import { context } from '../support/index.mjs'
import { kernelOf } from './support.mjs'

test('runOnHost calls the function itself, in order, and its console.log takes anything', (t) => {
  const stacks = []
  const log = t.mock.method(console, 'log', () => stacks.push(new Error().stack))
  kernelOf((t, options) => console.log({ id: t.x, options })).runOnHost(3, { k: [1] })
  assert.deepEqual(
    log.mock.calls.map((call) => call.arguments[0]),
    [0, 1, 2].map((id) => ({ id, options: { k: [1] } })),
  )
  assert.match(stacks[0].split('\n').slice(2).join(), /host\.test\.mjs/)
})

test('runOnHost takes device memory too', async () => {
  const [x, out] = [
    DeviceArray.from(context, [
      [1, 2, 3],
      [4, 5, 6],
    ]),
    DeviceArray.zeros(context, Int32Array, 2),
  ]
  kernelOf((t, x, out) => {
    for (const value of x) out[t.x] += value * x.shape[t.x]
  }).runOnHost(2, x, out)
  assert.deepEqual([...(await out.toArray())], [42, 63])
})

test('barriers pause arrows, methods and callbacks on the host, in code without semicolons', () => {
  const out = new Int32Array(4)
  kernelOf(({ x, barrier, shared, local }, out) => {
    const cells = shared(Int32Array, 4)
    const steps = {
      swap(then) {
        const next = cells[(local.x + 1) % 4]
        barrier()
        cells[local.x] = next
        then()
        return { next }
      },
    }
    const wait = () => barrier()
    cells[local.x] = x * 10
    wait()
    out[x] = steps.swap(wait).next + steps.swap(() => 0).next
  }).runOnHost({ global: 4, local: 4 }, out)
  assert.deepEqual([...out], [30, 50, 30, 10])
})

test('barriers pause minified code too', () => {
  const body =
    'const w=({x,// why\ny})=>{return()=>{t.barrier()}},h=w(t),s=t.shared(Int32Array,2);s[t.x]=t.x+1;if(!o.length);else(()=>{return(0,h)()})();o[t.x]=s[1-t.x]'
  const out = new Int32Array(2)
  kernelOf(new Function('t', 'o', body)).runOnHost({ global: 2, local: 2 }, out)
  assert.deepEqual([...out], [2, 1])
})
