// What a disk cache would save a new process on the default device: node benchmark/builds.mjs. Prints JSON.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { CLContext } from '../index.js'

/**
 * The milliseconds that this process takes to build, or for 'save' to get the binary of, the folder's program.
 * @param {string} step
 * @param {string} folder
 */
async function time(step, folder) {
  const [context, file, saved] = [new CLContext(), join(folder, 'kernels.cl'), join(folder, 'saved')]
  const source = step === 'binary' ? { binaries: [readFileSync(saved)] } : { file }
  const start = performance.now()
  const program = await context.buildProgram(source, { cache: false })
  const built = performance.now()
  assert.equal(Object.keys(program.kernels).length, 8)
  if (step !== 'save') return built - start
  writeFileSync(saved, program.getBinaries()[0])
  return performance.now() - built
}

function compare() {
  const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
  // The random constant makes the source new to the driver's own cache.
  const kernel = (/** @type {number} */ n) =>
    `kernel void k${n}(global float *x) { x[0] = pow(sin(x[0]), ${n}.5f) + exp(x[1]) * ${randomInt(1e9)}; }\n`
  writeFileSync(join(folder, 'kernels.cl'), [0, 1, 2, 3, 4, 5, 6, 7].map(kernel).join(''))
  const once = (/** @type {string} */ step) =>
    Math.round(Number(execFileSync(process.execPath, [import.meta.filename, step, folder])))
  const median = (/** @type {string} */ step) => Array.from({ length: 5 }, () => once(step)).sort((a, b) => a - b)[2]
  const figures = { first: once('source'), again: median('source'), save: once('save'), binary: median('binary') }
  rmSync(folder, { recursive: true })
  return figures
}

const [step, folder] = process.argv.slice(2)
console.log(JSON.stringify(step ? await time(step, folder) : compare()))
