// A kernel that takes about as long as it is asked to, on any device.

const SOURCE = `kernel void spin(global uint *x, uint rounds) {
  uint value = x[0];
  for (uint i = 0; i < rounds; i++) value = (value ^ (value >> 7)) * 1664525u + i;
  x[0] = value;
}`

/** Gives `{ spin, buffer, rounds }`: `spin.launch(1, buffer, rounds)` takes about `ms`. */
exports.slowKernel = async (context, ms) => {
  const { spin } = (await context.buildProgram(SOURCE)).kernels
  const buffer = context.createBuffer(Uint32Array, 1)
  await spin.run(1, buffer, 1)
  for (let rounds = 1000; ; rounds *= 4) {
    const times = [0, 1].map(() => {
      const start = performance.now()
      spin.runSync(1, buffer, rounds)
      return performance.now() - start
    })
    const taken = Math.min(...times)
    if (taken > 20) return { spin, buffer, rounds: Math.min(Math.round((rounds * ms) / taken), 2 ** 32 - 1) }
  }
}
