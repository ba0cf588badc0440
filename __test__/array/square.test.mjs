// `pow(2)` is a multiplication, in the type that `pow` gives.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Bool, DeviceArray, Half } from 'opencl-napi/array'
import { CLContext } from '../../index.js'
import { context, device, needsDevice } from '../support/index.mjs'
import { edges, from, isBig, isFloat, same, sample, TYPES } from './support.mjs'

test('pow(2) is the correctly rounded square, for every type', async () => {
  for (const Type of TYPES) {
    const some = isFloat(Type) ? sample(Type, 200).map((value) => value / 7) : sample(Type, 200)
    const data = Type.of(...edges(Type), ...some)
    const Result = Type === Float32Array || Type.BYTES_PER_ELEMENT < 4 ? Float32Array : Float64Array
    const squares = Result.from(data, (value) => Number(value) * Number(value))
    await same(from(data).pow(2), squares, Type.name)
    if (isBig(Type)) await same(from(data).pow(2n), squares, Type.name)
  }
})

test('pow(2) of Half and Bool has the type of other powers, and the bits of mul', async () => {
  for (const type of [Half, Bool]) {
    const x = DeviceArray.from(context, [0, -0, 0.1, -3.3, 255.9, 300, 1e-3, NaN]).astype(type)
    const widened = x.astype(x.pow(3).arrayType)
    assert.equal(x.pow(2).arrayType, widened.arrayType)
    await same(x.pow(2), await widened.mul(widened).toArray())
  }
})

test('the kernel of pow(2) calls no pow', needsDevice, async (t) => {
  const { mock } = t.mock.method(CLContext.prototype, 'buildProgram')
  const x = DeviceArray.from(new CLContext(device), Float32Array.of(1, 2))
  const callsOfPow = async (array) => {
    await array.ready()
    return String(mock.calls.at(-1).arguments[0]).split(/\bpow\(/).length - 1
  }
  const inProduct = await callsOfPow(x.mul(x))
  assert.equal(await callsOfPow(x.pow(2)), inProduct)
  assert.ok((await callsOfPow(x.pow(3))) > inProduct)
})
