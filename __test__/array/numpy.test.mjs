// NumPy is the oracle. CHAINS and FIRST_CHAIN in the environment choose a longer or another run.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { DeviceArray } from 'opencl-napi/array'
import { scope } from '../../index.js'
import { context, driver, temporaryFolder } from '../support/index.mjs'
import { applyStep, chainOf, DTYPES, isInexact } from './chains.mjs'
import { needsNumpy, python } from './python.mjs'
import { FLOATS, isSimulated, SHAPES } from './support.mjs'

// Nearly every step is a build, which takes PoCL a second.
const COUNT = Number(process.env.CHAINS ?? (driver === 'pocl' || driver === 'apple' ? 4 : 16))
const FIRST = Number(process.env.FIRST_CHAIN ?? 0)

for (const [index, { name, context: own }] of SHAPES.slice(0, 2).entries()) {
  test(`random chains give what NumPy gives, fused or stored step by step: ${name}`, needsNumpy, async (t) => {
    const [folder, first] = [temporaryFolder(t), FIRST + index * 100_000]
    const chains = Array.from({ length: COUNT }, (_, n) => chainOf(own, first + n, isSimulated ? 600 : 40_000))
    const flags = FLOATS.includes(Float64Array) ? [] : ['--no-doubles']
    execFileSync(python, [fileURLToPath(new URL('oracle.py', import.meta.url)), folder, ...flags], {
      input: JSON.stringify(chains),
    })
    for (const [number, chain] of chains.entries()) {
      const label = `chain ${first + number}: ${JSON.stringify(chain).slice(0, 600)}`
      if (process.env.CHAINS) console.log(label)
      await scope(async () => {
        const [input, expected] = await Promise.all(
          ['input', 'result'].map((part) => DeviceArray.load(own, join(folder, `${number}-${part}.npy`))),
        )
        const fused = chain.steps.reduce(applyStep, input)
        let stepwise = input
        for (const step of chain.steps) stepwise = await applyStep(stepwise, step).ready()
        const [actual, stored, wanted] = await Promise.all([fused, stepwise, expected].map((it) => it.toArray()))
        assert.deepEqual([fused.shape, actual], [expected.shape, stored], label)
        const tolerance = isInexact(chain) ? ({ Half: 2e-3, Float32Array: 1e-5 }[fused.arrayType.name] ?? 1e-9) : 0
        if (tolerance === 0) assert.equal(fused.arrayType, expected.arrayType, label)
        const scale = tolerance && wanted.reduce((most, it) => Math.max(most, Math.abs(it)), 10)
        const wrong = wanted.findIndex(
          (it, at) => it !== actual[at] && !(tolerance && Math.abs(it - actual[at]) <= tolerance * scale),
        )
        assert.equal(wrong, -1, `${label}: [${wrong}] is ${actual[wrong]}, not ${wanted[wrong]}`)
      })
    }
  })
}

test('NumPy loads our files, and we refuse those of its that a DeviceArray cannot hold', needsNumpy, async (t) => {
  const cwd = temporaryFolder(t)
  const shapes = [[], [0, 3], [6], [2, 3]]
  const cases = Object.keys(DTYPES).map((dtype, index) => [dtype, shapes[index % 4]])
  for (const [dtype, shape] of cases) {
    const numbers = Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, index) => index + 1)
    await DeviceArray.from(context, numbers, { type: DTYPES[dtype], shape }).save(join(cwd, `é ${dtype}.npy`))
  }
  const script = `import json, sys, numpy as np
for dtype, shape in json.load(sys.stdin):
    x = np.load(f"é {dtype}.npy")
    assert x.dtype == np.dtype(dtype) and np.array_equal(x, 1 + np.arange(x.size).reshape(shape)), dtype
np.save("bool.npy", np.array([[True], [False]]))
np.save("object.npy", np.array([{}]))
np.save("text.npy", np.array(["a"]))
np.save("records.npy", np.zeros(1, [("a", "f4")]))
np.savez("archive.npz", [1])`
  execFileSync(python, ['-c', script], { cwd, input: JSON.stringify(cases) })
  assert.deepEqual(await (await DeviceArray.load(context, readFileSync(join(cwd, 'bool.npy')))).toNested(), [[1], [0]])
  for (const [file, message] of [
    ['object.npy', /Python objects/],
    ['text.npy', /"U1"|<U1/],
    ['records.npy', /records/],
    ['archive.npz', /\.npz archive/],
  ]) {
    await assert.rejects(DeviceArray.load(context, join(cwd, file)), { name: 'TypeError', message })
  }
})

test('a damaged file gets a clear error before anything is allocated', async (t) => {
  const file = join(temporaryFolder(t), 'x.npy')
  await DeviceArray.from(context, Float32Array.of(1, 2, 3)).save(file)
  const good = readFileSync(file)
  const edited = (from, to) => Buffer.from(good.toString('latin1').replace(from, to), 'latin1')
  for (const [bytes, message] of [
    [good.subarray(0, -1), /claims 12 bytes of data, but it has 11/],
    [good.subarray(0, 40), /header claims \d+ bytes/],
    [Buffer.alloc(0), /not a \.npy file/],
    [edited('(3,), }         ', '(2000000000,), }'), /claims 8000000000 bytes/],
    [edited('(3,), }          ', '(99999999999,), }'), /at most 2147483648 elements/],
    [edited('(3,)', '(-3)'), /header cannot be read/],
    [edited('NUMPY\x01', 'NUMPY\x04'), /format version 4/],
  ]) {
    writeFileSync(file, bytes)
    for (const source of [file, bytes]) await assert.rejects(DeviceArray.load(context, source), message)
  }
})
