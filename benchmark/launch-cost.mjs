// What a launch costs in this package alone: node benchmark/launch-cost.mjs. The driver's share is taken out by a
// library whose launches do nothing. It needs Linux and a C compiler.

import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { CLContext } from '../index.js'
import { root } from '../scripts/support.mjs'

const [LAUNCHES, ROUNDS] = [1000, 1001]
const folder = join(root, '.cache', 'benchmark')
const library = join(folder, 'no-launch.so')
mkdirSync(folder, { recursive: true })
const source = join(root, 'benchmark', 'no-launch.c')
execFileSync('cc', ['-shared', '-fPIC', source, '-o', library, '-Wl,--no-as-needed', '-l:libOpenCL.so.1'])
process.env.OPENCL_DYLIB_PATH = library

const context = new CLContext()
const { tick } = context.buildProgramSync({ file: join(root, 'benchmark', 'kernel.cl') }).kernels
const [a, b, total] = [0, 1, 2].map(() => context.createBuffer(Uint32Array, 64))
const times = Array.from({ length: ROUNDS }, () => {
  const start = performance.now()
  for (let i = 0; i < LAUNCHES; i++) tick.launch(64, i, a, b, total)
  return ((performance.now() - start) / LAUNCHES) * 1e3
})
const median = times.sort((x, y) => x - y)[ROUNDS >> 1]
console.log(`${context.device.name}: ${median.toFixed(3)} us for a launch with 4 arguments, one changing`)
