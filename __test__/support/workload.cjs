// One use of nearly everything, with its results checked.

const assert = require('node:assert/strict')

module.exports = async function workload(cl, context) {
  const { device } = context
  const program = await context.buildProgram(
    'typedef int count; kernel void add(global int *x, count n, local int *room) { x[get_global_id(0)] += n; }',
    { cache: false },
  )
  const { add } = (await context.buildProgram({ binaries: program.getBinaries() })).kernels
  const [one, room] = [Int32Array.of(1), cl.local(4)]
  const [queue, gate, trace] = [context.createQueue(), context.createUserEvent(), context.startTrace()]

  const [large, small] = [context.createBuffer(Int32Array, 1 << 17), context.createBuffer(Int32Array.of(1, 2, 3, 4))]
  const copied = small.copyTo(large.subBuffer(0, 4), { queue, waitFor: gate, event: true })
  gate.complete()
  add.launch({ global: 4, waitFor: copied }, large, one, room)
  assert.deepEqual([...(await large.read()).subarray(0, 5)], [2, 3, 4, 5, 0])
  await trace.stop()

  await large.write(new Int32Array(large.length).fill(7))
  large.fill(8, { length: 1 })
  assert.deepEqual([...large.readRectSync([2, 1])], [8, 7])
  const host = Int32Array.of(10)
  await add.run(1, host, one, room)
  const mapping = await small.map()
  mapping.data[0] = host[0]
  await mapping.unmap()
  const image = context.createImage({ width: 1, height: 1, dataType: 'signed-int32' })
  small.copyTo(image)
  assert.deepEqual([...(await image.read())], [11, 2, 3, 4])
  assert.equal(context.createSampler().filterMode, 'nearest')
  if (device.svmCapabilities?.length) {
    const svm = context.createSvmBuffer(Int32Array, 1)
    add.launch(1, svm, one, room)
    assert.equal((await svm.read())[0], 1)
  }
  await Promise.all([queue.finish(), context.queue.finish()])
}
