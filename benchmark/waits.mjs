// How much of a small operation's time is the driver's: node benchmark/waits.mjs. It times one launch and one wait in
// C, with a `CLKernel`, and with a `DeviceArray`. It needs Linux, a C compiler and the OpenCL headers.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { CLContext, getPlatforms } from 'opencl-napi'
import { DeviceArray } from 'opencl-napi/array'
import { root } from '../scripts/support.mjs'
import { complete, measure, report, summary } from './timing.mjs'

const context = new CLContext()
const { device, queue } = context
const [file, program] = [join(root, 'benchmark', 'kernel.cl'), join(root, '.cache', 'benchmark', 'waits')]

mkdirSync(dirname(program), { recursive: true })
execFileSync('cc', ['-O2', join(root, 'benchmark', 'waits.c'), '-o', program, '-l:libOpenCL.so.1'])
const place = [getPlatforms().indexOf(device.platform), device.platform.devices.indexOf(device)].map(String)
const inC = Object.entries(JSON.parse(execFileSync(program, [file, ...place], { encoding: 'utf8' })))
const rows = Object.fromEntries(inC.map(([label, samples]) => [label, { label, time: summary(samples) }]))

const { tick } = (await context.buildProgram({ file })).kernels
const [a, b, total] = [0, 1, 2].map(() => context.createBuffer(new Uint32Array(64)))
let launches = 0
const launchAndWait = () => {
  launches++
  tick.launch(64, 1, a, b, total)
  return queue.finish()
}
rows.kernel = { label: 'CLKernel, awaiting finish()', time: await measure(launchAndWait) }
assert.equal((await total.read())[0], launches)

const [u, w] = [1, 2].map((value) => DeviceArray.from(context, new Float32Array(1024).fill(value)))
const chain = () => u.mul(2).add(w)
assert.deepEqual(await chain().toArray(), new Float32Array(1024).fill(4))
rows.array = { label: 'u * 2 + w, awaiting ready()', time: await measure(() => complete(chain())) }

report(device, rows, {}, undefined)
