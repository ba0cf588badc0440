// A loop that drops 4 GiB of buffers without yielding. It uses nothing from around it, so its text can run anywhere.

module.exports = function dropFourGib({ CLContext, memoryUsage }) {
  const [context, limited] = [new CLContext(), new CLContext(undefined, { memoryLimit: 1000 })]
  let most = 0
  for (let round = 0; round < 64; round++) {
    context.createBuffer(64 * 2 ** 20, { zero: false })
    most = Math.max(most, memoryUsage().bytes)
  }
  for (let round = 0; round < 8; round++) limited.createBuffer(400)
  return most < 1.5 * 2 ** 30 ? 'bounded' : `it held ${most} bytes`
}
