// NumPy is the oracle. CHAINS and FIRST_CHAIN in the environment choose a longer or another run.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { Bool, DeviceArray } from 'opencl-napi/array'
import { scope } from '../../index.js'
import { context, device, driver, temporaryFolder } from '../support/index.mjs'
import { applyStep, chainOf, DTYPES, withOperands } from './chains.mjs'
import { needsNumpy, python } from './python.mjs'
import { isSimulated, SHAPES, same } from './support.mjs'

// Nearly every step is a build, which takes PoCL a second.
const COUNT = Number(process.env.CHAINS ?? (driver === 'pocl' || driver === 'apple' ? 4 : 16))
const FIRST = Number(process.env.FIRST_CHAIN ?? 0)

/** Saves the result of each step for the oracle to judge. A step that throws ends the chain, and the oracle judges that too. */
async function runChain(own, chain, folder) {
  const load = (seed) => DeviceArray.load(own, join(folder, `${seed}.npy`))
  let fused = await load(chain.input.seed)
  let stepwise = fused
  for (const [index, given] of chain.steps.entries()) {
    const step = await withOperands(given, load)
    try {
      fused = applyStep(fused, step)
    } catch (error) {
      chain.error = String(error)
      break
    }
    stepwise = await applyStep(stepwise, step).ready()
    await stepwise.save(join(folder, `${chain.input.seed}-${index}.npy`))
  }
  await same(fused, await stepwise.toArray(), `chain ${chain.seed}, fused`)
}

// Mesa's llvmpipe cannot run the sort for GPUs, which it never gets.
const SHAPE_COUNT = device?.name.startsWith('llvmpipe') ? 1 : 2

for (const [index, { name, context: own }] of SHAPES.slice(0, SHAPE_COUNT).entries()) {
  test(`random chains give what NumPy gives, fused or stored step by step: ${name}`, needsNumpy, async (t) => {
    const folder = temporaryFolder(t)
    const first = FIRST + index * 100_000
    const chains = Array.from({ length: COUNT }, (_, n) => chainOf(own, first + n, isSimulated ? 600 : 40_000))
    const script = fileURLToPath(new URL('oracle.py', import.meta.url))
    const oracle = (command) => execFileSync(python, [script, command, folder], { input: JSON.stringify(chains) })
    oracle('draw')
    for (const chain of chains) {
      if (process.env.CHAINS) console.log(JSON.stringify(chain).slice(0, 600))
      await scope(() => runChain(own, chain, folder))
    }
    assert.equal(String(oracle('judge')), '')
  })
}

test('NumPy loads our files, and we refuse those of its that a DeviceArray cannot hold', needsNumpy, async (t) => {
  const cwd = temporaryFolder(t)
  const shapes = [[], [0, 3], [6], [2, 3]]
  const cases = Object.keys(DTYPES).map((dtype, index) => [dtype, shapes[index % 4]])
  for (const [dtype, shape] of cases) {
    const numbers = Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, index) =>
      dtype === 'b1' ? 1 : index + 1,
    )
    await DeviceArray.from(context, numbers, { type: DTYPES[dtype], shape }).save(join(cwd, `é ${dtype}.npy`))
  }
  const script = `import json, sys, numpy as np
for dtype, shape in json.load(sys.stdin):
    x = np.load(f"é {dtype}.npy")
    assert x.dtype == np.dtype(dtype) and np.array_equal(x, (1 + np.arange(x.size)).astype(dtype).reshape(shape)), dtype
np.save("bool.npy", np.array([[True], [False]]))
np.save("object.npy", np.array([{}]))
np.save("text.npy", np.array(["a"]))
np.save("records.npy", np.zeros(1, [("a", "f4")]))
np.savez("archive.npz", [1])`
  execFileSync(python, ['-c', script], { cwd, input: JSON.stringify(cases) })
  const mask = await DeviceArray.load(context, readFileSync(join(cwd, 'bool.npy')))
  assert.deepEqual([mask.arrayType, await mask.toNested()], [Bool, [[1], [0]]])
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
