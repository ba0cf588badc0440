// Projects outside the checkout that have installed the package, as a user's have.

import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { folderOf } from '../support/files.mjs'
import { root, temporaryFolder } from '../support/index.mjs'

/** Runs a command to its end, without what npm and the test runner have put in the environment. */
export function attempt(command, args, { env, ...options } = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_)|npm_config_local_prefix|NODE_TEST_CONTEXT|OPENCL_NAPI_BINARY)/.test(name),
  )
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && /^np[mx]$/.test(command)
  const words = shell ? args.map((word) => `"${word}"`) : args
  return spawnSync(command, words, {
    encoding: 'utf8',
    timeout: 1_200_000,
    shell,
    ...options,
    env: { ...Object.fromEntries(inherited), ...env },
  })
}

/** The same, for a command that must succeed. Gives its output. */
export function run(command, args, options) {
  const { status, signal, error, stdout, stderr } = attempt(command, args, options)
  assert.equal(status, 0, `${command} ${args.join(' ')}: ${error ?? signal ?? ''}\n${stdout}\n${stderr}`)
  return stdout
}

/** Test options for what the full suite must do, and a quick run may leave out. */
export function inFullSuite(reason) {
  return { skip: process.env.OPENCL_NAPI_FULL_SUITE ? false : `${reason}; .ci/package runs it` }
}

/** The release in OPENCL_NAPI_TARBALL, or else the checkout as it is built now. */
export function tarball(t) {
  if (process.env.OPENCL_NAPI_TARBALL) return process.env.OPENCL_NAPI_TARBALL
  const folder = temporaryFolder(t, 'pack')
  const name = run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder], { cwd: root })
  return join(folder, name.trim())
}

export function emptyProject(t, files) {
  return folderOf(t, { 'package.json': '{ "name": "app", "private": true }', ...files })
}

/** A project with these files and the tarball, installed with scripts off. */
export function project(t, files) {
  const cwd = emptyProject(t, files)
  run('npm', ['install', '--ignore-scripts', '--offline', tarball(t)], { cwd })
  return cwd
}

/** Statements that need `CLContext`, and print `SAXPY_OUTPUT`. */
export const SAXPY = `
  const context = new CLContext()
  const { kernels } = await context.buildProgram(\`
    kernel void saxpy(float a, global const float *x, global float *y) { y[get_global_id(0)] += a * x[get_global_id(0)]; }\`)
  const y = new Float32Array([10, 20, 30])
  await kernels.saxpy.run(3, 2, new Float32Array([1, 2, 3]), y)
  console.log(y.join())`
export const SAXPY_OUTPUT = '12,24,36\n'
