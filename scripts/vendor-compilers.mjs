// Gives the kernels that the tests have generated to AMD's and Intel's compilers, fails if one is refused, and lists
// those that spill registers: node scripts/vendor-compilers.mjs [--all] FOLDER...
// scripts/test.mjs fills such a folder. Intel's `ocloc` must be on the path; .ci/install puts it into .cache/ocloc.
//
// Every kernel goes through each compiler's front end. Building machine code takes far longer, so without --all that
// is done for some kernels of each template.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { stop } from './support.mjs'
import { COMPILERS } from './vendor-compilers/compilers.mjs'
import { JAVASCRIPT, joined, positionOf, readKernels } from './vendor-compilers/kernels.mjs'

/**
 * @typedef {import('./vendor-compilers/kernels.mjs').Kernel} Kernel
 * @typedef {import('./vendor-compilers/compilers.mjs').Compiler} Compiler
 * @typedef {{ kernel: Kernel, amount: string }} Spill
 */

const BUILDS_PER_TEMPLATE = 10
const BUILDS_OF_JAVASCRIPT = 40
/** Some tests make huge kernels on purpose, and one of those could take a compiler minutes. */
const LONGEST_BUILD = 40_000
const KERNELS_PER_PROGRAM = { check: 64, build: 12 }

const { values, positionals: folders } = parseArgs({ options: { all: { type: 'boolean' } }, allowPositionals: true })
if (folders.length === 0) stop('Usage: node scripts/vendor-compilers.mjs [--all] FOLDER...')
const collected = readKernels(folders)
if (collected.length === 0) stop(`There are no kernels in ${folders.join(' or ')}.`)

/**
 * The kernels for which machine code is built.
 * @param {Kernel[]} kernels
 * @returns {Kernel[]}
 */
function sampleOf(kernels) {
  /** @type {Map<string, number>} */
  const counts = new Map()
  return kernels.filter(({ template, text }) => {
    const count = counts.get(template) ?? 0
    const limit = template === JAVASCRIPT ? BUILDS_OF_JAVASCRIPT : BUILDS_PER_TEMPLATE
    if (count === limit || text.length > LONGEST_BUILD) return false
    counts.set(template, count + 1)
    return true
  })
}

/** @param {Kernel} kernel */
const describe = ({ name, testFile, file }) => `${name} from ${testFile} (${file})`

/**
 * Compiles the kernels as one program. If that fails it halves them, so that only a kernel that fails alone is an error.
 * @param {Compiler['build']} compile
 * @param {Kernel[]} kernels
 * @returns {Promise<Spill[]>}
 */
async function compileTogether(compile, kernels) {
  const folder = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
  try {
    const file = join(folder, 'kernels.cl')
    writeFileSync(file, joined(kernels))
    return (await compile(file)).map(({ name, amount }) => ({ kernel: kernels[positionOf(name)], amount }))
  } catch (error) {
    const { message, cause } = /** @type {Error & { cause?: NodeJS.ErrnoException }} */ (error)
    if (cause?.code === 'ENOENT') stop(`${cause.path} is not on the path. .ci/install installs both compilers.`)
    if (kernels.length === 1) {
      console.log(`  error: ${describe(kernels[0])}\n${message}`)
      process.exitCode = 1
      return []
    }
    const half = kernels.length >> 1
    const first = await compileTogether(compile, kernels.slice(0, half))
    return [...first, ...(await compileTogether(compile, kernels.slice(half)))]
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

/**
 * @param {Compiler} compiler
 * @param {'check' | 'build'} stage
 * @param {Kernel[]} kernels
 * @returns {Promise<Spill[]>}
 */
async function compileAll(compiler, stage, kernels) {
  const [waiting, start] = [[...kernels], performance.now()]
  /** @type {Spill[]} */
  const spills = []
  const work = async () => {
    while (waiting.length > 0) {
      spills.push(...(await compileTogether(compiler[stage], waiting.splice(0, KERNELS_PER_PROGRAM[stage]))))
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work))
  const seconds = Math.round((performance.now() - start) / 1000)
  console.log(`  ${stage === 'check' ? 'front end only' : 'machine code'}: ${kernels.length} kernels in ${seconds} s`)
  return spills
}

for (const compiler of COMPILERS) {
  console.log(compiler.device)
  const suitable = collected.filter(({ text }) => compiler.gets(text))
  const kernels = [...new Map(suitable.map((kernel) => [kernel.key, kernel])).values()]
  const built = values.all ? kernels : sampleOf(kernels)
  const others = kernels.filter((kernel) => !built.includes(kernel))
  await compileAll(compiler, 'check', others)
  const spills = await compileAll(compiler, 'build', built)
  const lines = spills.map(({ kernel, amount }) => `  spill: ${describe(kernel)}: ${amount}`)
  console.log(lines.sort().join('\n') || '  no spills')
}
