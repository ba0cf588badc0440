// Work whose time can be chosen, and whose result is known without doing it: so many steps of a linear generator.

const { createKernel } = require('opencl-napi/kernel')

const SOURCE = `kernel void stir(global uint *out, uint rounds) {
  uint value = get_global_id(0);
  for (uint i = 0; i < rounds; i++) value = (value * 1664525u + 1013904223u) ^ (value & rounds >> 31);
  out[get_global_id(0)] = value;
}`

// Below 2^31 rounds, the last term is 0. It keeps a compiler from joining the steps.
const stir = createKernel(function stir(t, out, rounds) {
  let value = t.x
  for (let i = 0; i < rounds; i++) value = (Math.imul(value, 1664525) + 1013904223) ^ (value & (rounds >> 31))
  out[t.x] = value
})

/** The same for `DeviceArray.generate`. */
function stirred(index, { rounds }) {
  let value = index
  for (let i = 0; i < rounds; i++) value = (Math.imul(value, 1664525) + 1013904223) ^ (value & (rounds >> 31))
  return value >>> 0
}

/** The results of all work-items, by squaring the step. */
function expected(length, rounds) {
  let [factor, sum, stepFactor, stepSum] = [1, 0, 1664525, 1013904223]
  for (let left = rounds; left > 0; left >>>= 1) {
    if (left & 1) [factor, sum] = [Math.imul(factor, stepFactor), Math.imul(sum, stepFactor) + stepSum]
    ;[stepFactor, stepSum] = [Math.imul(stepFactor, stepFactor), Math.imul(stepSum, stepFactor + 1)]
  }
  return new Uint32Array(length).map((_, index) => Math.imul(index, factor) + sum)
}

/** Gives `{ kernel, length, rounds }`, where `kernel.run(length, out, rounds)` in OpenCL C takes about `ms`. */
async function longWork(context, ms) {
  const { device } = context
  // A piece for a GPU may have 2,048 work-items for each compute unit, and the work must make many pieces.
  const length = device.maxComputeUnits * (device.type === 'cpu' ? 2 ** 12 : 2 ** 16)
  const kernel = (await context.buildProgram(SOURCE)).kernels.stir
  const out = context.createBuffer(Uint32Array, length)
  for (let rounds = 1, earlier = Infinity, growths = 0; ; rounds *= 4) {
    const times = [0, 1].map(() => {
      const start = performance.now()
      kernel.runSync(length, out, rounds)
      return performance.now() - start
    })
    const taken = Math.min(...times)
    // Other tests share the device, so a time counts only once it keeps growing with the rounds. Before that it may all be waiting.
    growths = taken > 2.5 * earlier ? growths + 1 : 0
    if (taken > 20 && (growths >= 2 || taken > 2000))
      return { kernel, length, rounds: Math.ceil((rounds * ms) / taken) }
    earlier = taken
  }
}

module.exports = { expected, longWork, stir, stirred }
