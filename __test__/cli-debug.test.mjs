import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { isPosed, needsProgram, node, root, temporaryFolder } from './support/index.mjs'

const main = join(root, 'dist', 'cli', 'main.js')
const needsOclgrind = isPosed ? { skip: 'the debugger replaces the posing library' } : needsProgram('oclgrind')
const START = `const cl = require(${JSON.stringify(root)})\n`

function debug(t, files, args = [], env = {}) {
  const cwd = temporaryFolder(t)
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text)
  return node([main, 'debug', 'my script.cjs', ...args], { cwd, env })
}

test("debug shows each faulty line of the user's files once, with a count", needsOclgrind, async (t) => {
  const { code, stdout, stderr } = await debug(t, {
    'né.h': '\uFEFF// helper\r\nvoid put(global int *x, int i) {\r\n  x[i] = 1;\r\n}\r\n',
    'k.cl': `#include "né.h"
kernel void k(global int *x, local int *scratch) {
  put(x, get_global_id(0) + 100);
  x[0] = get_global_id(0);
  if (scratch[1] > 0) x[1] = 1;
}`,
    'my script.cjs': `${START}const { k } = cl.defaultContext().buildProgramSync({ file: 'k.cl' }).kernels
      console.error('before')
      for (const _ of [1, 2]) k.runSync({ global: 4, local: 4 }, new Int32Array(4), cl.local(16))
      process.stderr.write('after\\n')
      console.log('done')`,
  })
  assert.deepEqual([code, stdout], [1, 'done\n'])
  assert.match(stderr, /^before\n+after\n/)
  assert.match(stderr, /^né\.h:3: Invalid write of size 4 in global memory \(8 times\)\n +3 \| {3}x\[i\] = 1;$/m)
  assert.match(stderr, /^k\.cl:4: Write-write data race .*\n +4 \| {3}x\[0\] = get_global_id\(0\);$/m)
  assert.match(stderr, /^k\.cl:5: .*uninitialized value \(8 times\)$/m)
  assert.match(stderr, /found 3 problems\n$/)
})

test('a kernel in a string is found in its script, also among programs of the same name', needsOclgrind, async (t) => {
  const script = `${START}const run = (program) => program.kernels.k.runSync(1, new Int32Array(1))
const first = \`kernel void k(global int *x) {
  x[0] = x[5];
}\`
async function main() {
  run(await cl.defaultContext().buildProgram(first))
  run(await cl.defaultContext().buildProgram(\`kernel void k(global int *x) {
    x[\${process.argv[3]}] = 1;
  }\`))
}
main()`
  const { code, stderr } = await debug(t, { 'my script.cjs': script }, ['--size', '9'])
  assert.equal(code, 1)
  assert.match(stderr, /^my script\.cjs:4: Invalid read .*\(1 time\)\n.* \| {3}x\[0\] = x\[5\];$/m)
  assert.match(stderr, /^<source>:2: Invalid write .*\n.*x\[9\] = 1;\n.*\n {2}built at my script\.cjs:8$/m)
})

test('a sound script passes, with its own exit code and its own build errors', needsOclgrind, async (t) => {
  const script = `${START}const { DeviceArray } = require(${JSON.stringify(join(root, 'dist', 'array'))})
    const x = DeviceArray.from(cl.defaultContext(), Float32Array.of(3, 1, 2))
    Promise.all([x.mul(2).sum(), x.toSorted().toArray(), x.cumsum().toArray()]).then((all) => console.log(all.join()))
    cl.defaultContext().buildProgram('\\nwrong').catch((error) => console.log(error.diagnostics[0].file))
    process.exitCode = Number(process.argv[2])`
  for (const expected of [0, 7]) {
    const { code, stdout, stderr } = await debug(t, { 'my script.cjs': script }, [expected], {
      OPENCL_DEVICE: 'nvidia',
    })
    assert.match(stderr, /found no problem\n$/)
    assert.deepEqual([code, stdout.trim().split('\n').sort()], [expected, ['12,1,2,3,3,4,6', '<source>']])
  }
})

test('without Oclgrind, debug says how to install it', async (t) => {
  const { code, stderr } = await debug(t, { 'my script.cjs': '' }, [], { PATH: '' })
  assert.equal(code, 3)
  assert.match(stderr, /needs Oclgrind.*install/s)
  assert.equal((await node([main, 'debug'])).code, 2)
  assert.match((await node([main, 'debug', 'none.js'])).stderr, /cannot read none\.js: there is no such file/)
})
