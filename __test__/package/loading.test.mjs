import assert from 'node:assert/strict'
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { platformName } from '../../dist/binary.js'
import { attempt, project, run, SAXPY, SAXPY_OUTPUT } from './support.mjs'

const binaryIn = (cwd) => join(cwd, 'node_modules', 'opencl-napi', 'prebuilds', `${platformName()}.node`)
const onGlibc = { skip: /^linux-\w+$/.test(platformName()) ? false : "it reads glibc's messages" }

function loadError(cwd, { flags = [], env } = {}) {
  const script = "try { require('opencl-napi') } catch (error) { console.log(error.code, error.message) }"
  const { stdout } = attempt(process.execPath, [...flags, '-e', script], { cwd, env })
  assert.match(stdout, /^ERR_CL_ADDON_LOAD /)
  return stdout
}

test("a binary that is junk: the error names the file, the loader's reason and the way out", onGlibc, (t) => {
  const cwd = project(t)
  writeFileSync(binaryIn(cwd), 'junk'.repeat(100))
  const message = loadError(cwd)
  assert.ok(message.includes(binaryIn(cwd)), message)
  assert.match(message, /invalid ELF header\n.*Reinstall/)
})

test('a binary that needs a newer glibc says so', onGlibc, (t) => {
  const cwd = project(t)
  writeFileSync(binaryIn(cwd), readFileSync(binaryIn(cwd), 'latin1').replaceAll('GLIBC_2.28', 'GLIBC_9.99'), 'latin1')
  assert.match(loadError(cwd), /GLIBC_9\.99' not found.*\n.*newer glibc/)
})

test('a missing binary: the error lists the platforms there are, or else where it looked', (t) => {
  const cwd = project(t)
  const elsewhere = join(dirname(binaryIn(cwd)), 'aix-ppc64.node')
  renameSync(binaryIn(cwd), elsewhere)
  assert.match(
    loadError(cwd),
    new RegExp(`no addon for ${platformName()}, only for .*aix-ppc64.*\n.*OPENCL_NAPI_BINARY`),
  )

  const chosen = { cwd, env: { OPENCL_NAPI_BINARY: elsewhere } }
  assert.equal(run(process.execPath, ['-p', "typeof require('opencl-napi').getDevices"], chosen), 'function\n')
  rmSync(dirname(elsewhere), { recursive: true })
  assert.match(loadError(cwd), /did not find its addon.*prebuilds\n.*external/)
  assert.match(loadError(cwd, chosen), /OPENCL_NAPI_BINARY names this file/)
})

test('a runtime that forbids addons says which flag does', (t) => {
  assert.match(loadError(project(t), { flags: ['--no-addons'] }), /Run Node without --no-addons/)
})

test('evaluating the package again, as Jest does for each test file, gives copies that all work', (t) => {
  const script = `const assert = require('node:assert/strict')
    async function main() {
      const buffers = []
      for (const number of [0, 1, 2]) {
        for (const file of Object.keys(require.cache)) if (!file.endsWith('.node')) delete require.cache[file]
        const { CLContext, CLWrapper } = require('opencl-napi')
        ${SAXPY}
        assert.ok(kernels.saxpy instanceof CLWrapper)
        buffers.push(context.createBuffer(Uint8Array.of(number)))
      }
      for (const [number, buffer] of buffers.entries()) assert.equal((await buffer.as(Int8Array).read())[0], number)
    }
    main()`
  assert.equal(run(process.execPath, ['app.cjs'], { cwd: project(t, { 'app.cjs': script }) }), SAXPY_OUTPUT.repeat(3))
})
