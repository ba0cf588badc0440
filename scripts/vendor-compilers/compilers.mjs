// AMD's and Intel's compilers for their GPUs. Neither needs a GPU.

import { execFile } from 'node:child_process'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { COMPILER, FOR_RADEON } from '../amd-assembly.mjs'

/**
 * @typedef {{ name: string, amount: string }} Spill A kernel that does not fit the registers, and by how much.
 *
 * @typedef {object} Compiler
 * @property {string} device
 * @property {(text: string) => boolean} gets Whether the package would generate this program for the device.
 * @property {(file: string) => Promise<Spill[]>} check Runs the front end, which finds no spills.
 * @property {(file: string) => Promise<Spill[]>} build Builds optimized machine code.
 */

/**
 * Gives all that a command printed. If it fails, so does this, with that output as the message.
 * @param {string} command
 * @param {string[]} args
 * @param {string} file
 * @returns {Promise<string>}
 */
async function outputOf(command, args, file) {
  try {
    const { stdout, stderr } = await promisify(execFile)(command, args, { cwd: dirname(file), maxBuffer: 2 ** 30 })
    return stdout + stderr
  } catch (cause) {
    const { stdout, stderr, message } = /** @type {Error & { stdout: string, stderr: string }} */ (cause)
    throw new Error(stdout + stderr || message, { cause })
  }
}

/**
 * The metadata at the end of the assembly has an entry for each kernel, with its fields in alphabetical order.
 * @param {string} assembly
 * @returns {Spill[]}
 */
function amdSpills(assembly) {
  const entries = assembly.matchAll(
    /\.sgpr_spill_count: *(\d+)\s+\.symbol: *(\w+)\.kd[\s\S]*?\.vgpr_spill_count: *(\d+)/g,
  )
  return Array.from(entries).flatMap(([, scalars, name, vectors]) =>
    scalars === '0' && vectors === '0' ? [] : { name, amount: `${vectors} vector and ${scalars} scalar registers` },
  )
}

/**
 * @param {string} log
 * @returns {Spill[]}
 */
function intelSpills(log) {
  const warnings = log.matchAll(/kernel (\w+) +compiled SIMD(\d+) allocated \d+ regs and spilled around (\d+)/g)
  return Array.from(warnings, ([, name, lanes, registers]) => ({
    name,
    amount: `${registers} registers at SIMD${lanes}`,
  }))
}

/** AMD's GPUs round division correctly, so the package asks for that. */
const AMD = [...FOR_RADEON, '-w', '-cl-fp32-correctly-rounded-divide-sqrt']
const INTEL = ['compile', '-device', 'tgllp']

/** @type {Compiler[]} */
export const COMPILERS = [
  {
    device: 'AMD Radeon RX 6800 (gfx1030)',
    // It has doubles, so it never gets them in software.
    gets: (text) => !/\bsoft_\w+\(/.test(text),
    check: (file) => outputOf(COMPILER, [...AMD, '-fsyntax-only', file], file).then(() => []),
    build: (file) => outputOf(COMPILER, [...AMD, '-O3', '-S', '-o', '-', file], file).then(amdSpills),
  },
  {
    device: 'Intel Iris Xe (tgllp)',
    // It has no doubles.
    gets: (text) => !text.includes('cl_khr_fp64 : enable'),
    check: (file) =>
      outputOf('ocloc', [...INTEL, '-spv_only', '-options', '-cl-opt-disable', '-file', file], file).then(() => []),
    build: (file) => outputOf('ocloc', [...INTEL, '-file', file], file).then(intelSpills),
  },
]
