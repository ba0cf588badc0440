// Runs the JavaScript tests on the default device: all of __test__/ but package/, or the files and folders given.
// Any report of Oclgrind's fails the run.
// With OPENCL_NAPI_KERNELS=FOLDER, the programs that the package generates are saved there, for vendor-compilers.mjs.

import { spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { root } from './support.mjs'

const OCLGRIND_REPORT = /(Kernel: .*\n.*Entity: |Invalid (read|write) of size|OCLGRIND FATAL ERROR)/

/**
 * @param {string} path
 * @returns {string[]}
 */
function testsIn(path) {
  if (!statSync(path).isDirectory()) return path.endsWith('.test.mjs') ? [path] : []
  return readdirSync(path)
    .filter((name) => name !== 'package')
    .flatMap((name) => testsIn(join(path, name)))
}

/**
 * The variables that make every process of the tests save its generated programs in `folder`.
 * @param {string} folder
 */
function collectingKernels(folder) {
  mkdirSync(folder, { recursive: true })
  const preload = JSON.stringify(join(root, '__test__', 'support', 'collect-kernels.cjs'))
  return { OPENCL_NAPI_KERNELS: folder, NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --require ${preload}` }
}

const args = process.argv.slice(2)
const [flags, paths] = [args.filter((it) => it.startsWith('-')), args.filter((it) => !it.startsWith('-'))]
const files = (paths.length > 0 ? paths : [join(root, '__test__')]).flatMap((path) => testsIn(resolve(path)))
const scratch = mkdtempSync(join(tmpdir(), 'opencl-napi-'))
const env = {
  POCL_CACHE_DIR: join(root, '.cache', 'pocl'),
  ...process.env,
  OPENCL_NAPI_CACHE_DIR: scratch,
  ...(process.env.OPENCL_NAPI_KERNELS && collectingKernels(resolve(process.env.OPENCL_NAPI_KERNELS))),
}
const concurrency = `--test-concurrency=${Math.min(availableParallelism(), 12)}`
const reporter = flags.some((it) => it.startsWith('--test-reporter')) ? [] : ['--test-reporter=spec']
const words = ['--test', concurrency, ...reporter, ...flags, ...files]
const runner = spawn(process.execPath, words, { cwd: root, env, stdio: ['inherit', 'pipe', 'pipe'] })

let output = ''
for (const name of /** @type {const} */ (['stdout', 'stderr'])) {
  runner[name].on('data', (chunk) => {
    output += chunk
    process[name].write(chunk)
  })
}
runner.on('close', (status) => {
  rmSync(scratch, { recursive: true, force: true })
  const hasReports = OCLGRIND_REPORT.test(output)
  if (hasReports) console.error('Oclgrind reported a fault in a kernel; see above.')
  process.exitCode = hasReports ? 1 : (status ?? 1)
})
