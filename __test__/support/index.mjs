// What most tests need: the package, a context on the default device, and child processes.

import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { CLContext, selectDevice } from '../../index.js'

export const root = fileURLToPath(new URL('../..', import.meta.url))

/** The tests of arrays and of kernels in JavaScript also run with no device. `context` is then undefined. */
export const isOnHost = process.env.OPENCL_DEVICE === 'none'
export const device = isOnHost ? undefined : selectDevice()
export const context = device && new CLContext(device)
export const needsDevice = { skip: isOnHost && 'it is about what only a device has' }

const platformName = device?.platform.name ?? 'host'
const known = {
  pocl: /Portable/,
  oclgrind: /Oclgrind/,
  intel: /Intel/,
  nvidia: /NVIDIA/,
  apple: /Apple/,
  rusticl: /rusticl/,
}
/** 'pocl', 'oclgrind', 'intel', 'nvidia', 'apple', 'rusticl', 'host', or else the platform's name. */
export const driver = Object.keys(known).find((name) => known[name].test(platformName)) ?? platformName

/** Whether the test library makes another driver pose as this one. */
export const isPosed = Boolean(process.env.FAULT_APPLE || process.env.FAULT_SMALL)
/** Wine passes OpenCL calls on to this machine's driver, which sees neither a Windows process's variables nor its paths. */
export const isWine = process.platform === 'win32' && Boolean(process.env.WINEPREFIX)
/** Wine's OpenCL library has only the functions of version 1.2, whatever the device could do. */
export const svmCapabilities = (!isWine && device?.svmCapabilities) || []
export const needsLinker = { skip: isWine && "Wine's OpenCL library cannot compile and link apart" }
export const needsDestructors = { skip: isWine && "Wine's OpenCL library has no destructor callbacks" }

export const onLinux = { skip: process.platform === 'linux' ? false : "it sets the Linux loader's variables" }
export const onPocl = {
  skip: isWine ? "Wine hides a child's variables from PoCL" : driver !== 'pocl' && "it sets PoCL's variables",
}

/** Test options that skip with a reason unless the device `has` a feature. */
export function needs(has, feature) {
  return { skip: has ? false : `${device?.name ?? 'the host'} lacks ${feature}` }
}

export function temporaryFolder(t, name = 'test', parent = tmpdir()) {
  mkdirSync(parent, { recursive: true })
  const folder = mkdtempSync(join(parent, `opencl-napi ${name} é-`))
  t.after(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Runs node, and gives `{ code, signal, stdout, stderr, ms }`. One that hangs is killed. */
export function node(args, { env, cwd = root, timeout = 120_000, execPath = process.execPath } = {}) {
  const { NODE_TEST_CONTEXT: _, ...inherited } = process.env
  const start = performance.now()
  const child = spawn(execPath, args, { cwd, env: { ...inherited, ...env }, timeout, killSignal: 'SIGKILL' })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text))
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      // Passed on, so that scripts/test.mjs sees Oclgrind's reports from this process too.
      if (driver === 'oclgrind' && /^\tKernel: /m.test(output.stderr)) process.stderr.write(output.stderr)
      resolve({ code, signal, ...output, ms: performance.now() - start })
    })
  })
}

/** Runs the function `work(cl, input)` in a new process, which has `gc()`. It can use nothing from around it. */
export function spawnWith(work, { input, flags = [], ...options } = {}) {
  const script = `const assert = require('node:assert/strict');
    Promise.resolve((${work})(require(${JSON.stringify(root)}), ${JSON.stringify(input)}))
      .then((result) => result === undefined || console.log('\\nresult ' + JSON.stringify(result)))`
  return node(['--expose-gc', ...flags, '-e', script], options)
}

/** The same, for a process that must end well. Gives what `work` returned. */
export async function inChild(work, options) {
  const { code, signal, stdout, stderr } = await spawnWith(work, options)
  assert.deepEqual({ code, signal }, { code: 0, signal: null }, `exit ${code} ${signal}\n${stderr}`)
  const result = /^result (.*)$/m.exec(stdout)?.[1]
  assert.ok(result, `the child ended before it had a result\n${stderr}`)
  return JSON.parse(result)
}

/** Test options for a test that runs a program. Without it the test is skipped, except in CI. */
export function needsProgram(name) {
  if (isWine) return { skip: `there is no ${name} for Windows here` }
  const isThere = process.env.OPENCL_NAPI_FULL_SUITE || !spawnSync(name, ['--version']).error
  return { skip: isThere ? false : `${name} is not installed` }
}

export const needsClinfo = isPosed ? { skip: 'clinfo sees the driver behind the pose' } : needsProgram('clinfo')

/** A typed array of 0, 1, 2 and so on, or of `value(index)`. */
export function counting(Type, length, value = (index) => index) {
  const array = new Type(length)
  for (let index = 0; index < length; index++) array[index] = value(index)
  return array
}
