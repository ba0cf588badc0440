// NumPy, SciPy and Pillow as oracles.

import { execFileSync, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DeviceArray } from 'opencl-napi/array'
import { isWine, root, temporaryFolder } from '../support/index.mjs'

/** Older versions of Pillow always resample the rows first. */
const PROBE = 'import scipy, safetensors, PIL; assert int(PIL.__version__.split(".")[0]) >= 13'
const candidates = [process.env.OPENCL_NAPI_PYTHON ?? join(root, '.cache/numpy/bin/python'), 'python3']
export const python = isWine ? undefined : candidates.find((it) => spawnSync(it, ['-c', PROBE]).status === 0)
const isRequired = process.env.OPENCL_NAPI_FULL_SUITE && !isWine
export const needsNumpy = {
  skip: !python && !isRequired && 'there is no Python with NumPy, SciPy, safetensors and Pillow 13',
}

/**
 * Runs the Python function `inputs(case, rng)` for each case, then `compute(case, ...arrays)` on the device, and then
 * Python's `judge(case, result, *inputs)`. Gives what that returns for each. `script` defines the two functions.
 */
export async function judged(t, context, script, cases, compute) {
  const cwd = temporaryFolder(t)
  const run = (body) => {
    // SciPy loads a submodule at its first use. Importing scipy.signal takes a second, and most scripts never need it.
    const head = 'import json, sys, numpy as np, scipy\ncases = json.load(sys.stdin)'
    const start = 'for n, case in enumerate(cases):\n  arrays = inputs(case, np.random.default_rng(n))'
    const output = execFileSync(python, ['-c', `${head}\n${script}\n${start}\n  ${body}`], {
      cwd,
      input: JSON.stringify(cases),
    })
    return String(output)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  }
  const counts = run('print(len([np.save(f"{n}-{i}.npy", it) for i, it in enumerate(arrays)]))')
  for (const [n, given] of cases.entries()) {
    const files = Array.from({ length: counts[n] }, (_, index) => readFileSync(join(cwd, `${n}-${index}.npy`)))
    const arrays = await Promise.all(files.map((bytes) => DeviceArray.load(context, bytes)))
    const result = await compute(given, ...arrays)
    await result.save(join(cwd, `${n}.npy`))
    for (const array of [result, ...arrays]) array.release()
  }
  return run('print(json.dumps(judge(case, np.load(f"{n}.npy"), *arrays)))')
}

/** Python: `draw(rng, dtype, shape)` gives random integers over their whole range, or normal floats. */
export const DRAW = `
def draw(rng, dtype, shape):
  dtype = np.dtype(dtype)
  if dtype.kind in "iu":
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
  return np.asarray(rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype.kind == "c" else 0)).astype(dtype)

def error(result, exact):
  return float(np.linalg.norm((result - exact).ravel()) / max(np.linalg.norm(exact.ravel()), 1e-300))
`
