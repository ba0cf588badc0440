// Gets each program of the benchmark ready. One that cannot be had is left out, with the reason.

import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../scripts/support.mjs'

const here = (/** @type {string} */ name) => join(root, 'benchmark', name)
const cache = join(root, '.cache', 'benchmark')

/**
 * The last line of a command's complaint, or '' if it succeeds.
 * @param {string} command
 * @param {string[]} args
 */
function failure(command, args) {
  const { status, stderr, error } = spawnSync(command, args, { encoding: 'utf8', timeout: 300_000 })
  return status === 0
    ? ''
    : (error?.message ??
        stderr
          .trim()
          .split('\n')
          .findLast((line) => /error/i.test(line)) ??
        'it failed')
}

/**
 * A Python that has PyOpenCL: the system's, or else one of our own.
 * @param {boolean} mayInstall
 */
export function findPython(mayInstall) {
  const own = join(cache, 'python', 'bin', 'python')
  const find = () => ['python3', own].find((python) => !failure(python, ['-c', 'import pyopencl']))
  if (!find() && mayInstall && !failure('python3', ['-m', 'venv', join(cache, 'python')])) {
    failure(own, ['-m', 'pip', 'install', '--quiet', 'pyopencl', 'mako', 'scipy'])
  }
  return find()
}

/**
 * The command of each program by its name.
 * @param {string | undefined} python
 * @param {boolean} mayInstall
 * @param {string[]} args What each program is run with.
 * @returns {Record<string, string[]>}
 */
export function contenders(python, mayInstall, args) {
  mkdirSync(cache, { recursive: true })
  const [plain, nodencl] = [join(cache, 'plain'), join(cache, 'node_modules', 'nodencl')]
  const install = ['install', '--prefix', cache, '--no-audit', '--no-fund', 'nodencl']
  const reasons = {
    C: failure('cc', ['-O2', here('plain.c'), '-o', plain, '-l:libOpenCL.so.1']),
    PyOpenCL: python ? '' : 'it is not installed',
    nodencl: existsSync(nodencl) ? '' : mayInstall ? failure('npm', install) : 'it is not installed',
  }
  const commands = {
    'opencl-napi': [process.execPath, here('ours.mjs')],
    C: [plain],
    PyOpenCL: [python, here('pyopencl_rows.py')],
    nodencl: [process.execPath, here('nodencl.mjs')],
  }
  // Not every binding works with every driver.
  reasons.nodencl ||= failure(process.execPath, [here('nodencl.mjs'), ...args])
  for (const [name, reason] of Object.entries(reasons).filter((entry) => entry[1])) {
    console.log(`${name} is left out: ${reason}`)
    delete commands[name]
  }
  return commands
}
