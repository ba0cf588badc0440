// Lesson 2: run a kernel. First on your own arrays, then on buffers that stay on the device between launches.

import { CLContext, scope } from 'opencl-napi'
import { readArguments } from './support/command-line.mjs'

const { length } = readArguments([], { length: [1_000_000, 1, 2 ** 24] }).options

// A context holds the memory and programs of a device: by default, the best one.
const context = new CLContext()

// A kernel runs once for each work-item. get_global_id tells it which one it is.
const { kernels } = await context.buildProgram(`
  kernel void add(global const float *a, global const float *b, global float *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
  }`)

const a = Float32Array.from({ length }, (_, index) => index)
const b = Float32Array.from({ length }, (_, index) => index % 7)

/** @type {(name: string, values: Float32Array) => void} */
function show(name, values) {
  const total = values.reduce((sum, value) => sum + value, 0)
  console.log(`${name} = ${values.subarray(0, 8).join(', ')}${length > 8 ? ', ...' : ''} (total ${total})`)
}

// `run` uploads the arrays, waits for the kernel, and copies back those whose parameter is not const.
const sum = new Float32Array(length)
await kernels.add.run(length, a, b, sum)
show('a + b', sum)

// Copying costs more than adding, so a longer computation keeps its data in buffers.
// `scope` frees them at its end; otherwise the garbage collector would, later.
const repeated = await scope(() => {
  const [running, addend] = [context.createBuffer(a), context.createBuffer(b)]
  // `launch` does not wait. The queue keeps the order, so the read sees all ten.
  for (let round = 0; round < 10; round++) kernels.add.launch(length, running, addend, running)
  return running.read()
})
show('a + 10 b', repeated)
