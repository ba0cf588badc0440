import assert from 'node:assert/strict'
import { test } from 'node:test'
import { context, counting, device, needs, svmCapabilities } from './support/index.mjs'

const has = (capability) => svmCapabilities.includes(capability)
const unsupported = (error) => error.code === 'ERR_CL_UNSUPPORTED' && error.message.includes(device.name)

for (const [fine, capability] of [
  [false, 'coarse-grain-buffer'],
  [true, 'fine-grain-buffer'],
]) {
  test(`SVM as ${capability} works like a buffer, or is refused`, async () => {
    if (!has(capability)) return assert.throws(() => context.createSvmBuffer(Int32Array, 8, { fine }), unsupported)
    const { kernels } = await context.buildProgram('kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }')
    const [svm, other] = [
      context.createSvmBuffer(Int32Array, 8, { fine }),
      context.createSvmBuffer(counting(Int32Array, 8)),
    ]
    assert.deepEqual([svm.fine, svm.size, await svm.read()], [fine, 32, new Int32Array(8)])
    svm.write(counting(Int32Array, 8, (index) => index + 1))
    kernels.twice.launch(8, svm)
    assert.deepEqual([...(await svm.read())], [2, 4, 6, 8, 10, 12, 14, 16])
    svm.fill(-1, { offset: 6 })
    other.copyTo(svm, { offset: 3, length: 1 })
    const mapping = await svm.map({ offset: 1, length: 1 })
    mapping.data[0] = 40
    mapping.unmap()
    kernels.twice.launch(8, svm)
    const result = svm.read()
    svm.release()
    assert.deepEqual([...(await result)], [6, 80, 12, 16, 20, 24, -2, -2])
  })
}

test('a kernel follows an SVM pointer that is stored in memory', needs(has('coarse-grain-buffer'), 'SVM'), async () => {
  const { kernels } = await context.buildProgram('kernel void follow(global ulong *at) { *(global int *)at[0] = 7; }')
  const target = context.createSvmBuffer(Int32Array, 1)
  const pointer = context.createSvmBuffer(BigUint64Array.of(target.handle))
  kernels.follow.setSvmPointers([target])
  kernels.follow.launch(1, pointer)
  if (device.versionMajor > 2) context.queue.migrate([target])
  assert.deepEqual(await target.read(), Int32Array.of(7))
  target.release()
  assert.throws(() => kernels.follow.launch(1, pointer), { code: 'ERR_CL_RELEASED' })
  const itself = context.createSvmBuffer(BigUint64Array, 1)
  itself.write(BigUint64Array.of(itself.handle))
  kernels.follow.setSvmPointers([])
  kernels.follow.launch(1, itself)
  assert.equal(new Int32Array((await itself.read()).buffer)[0], 7)
})

test('a pipe carries packets between kernels, or is refused', async () => {
  if (!device.maxPipeArgs) return assert.throws(() => context.createPipe({ packetSize: 4, maxPackets: 8 }), unsupported)
  const { kernels } = await context.buildProgram(
    `kernel void put(write_only pipe int out) { int value = get_global_id(0); write_pipe(out, &value); }
     kernel void take(read_only pipe int in, global int *all) { read_pipe(in, &all[get_global_id(0)]); }`,
    { flags: '-cl-std=CL2.0' },
  )
  const [pipe, all] = [context.createPipe({ packetSize: 4, maxPackets: 8 }), new Int32Array(8)]
  kernels.put.launch(8, pipe)
  await kernels.take.run(8, pipe, all)
  assert.deepEqual([pipe.packetSize, pipe.maxPackets, all.sort()], [4, 8, counting(Int32Array, 8)])
  assert.throws(() => kernels.put.launch(8, context.createBuffer(4)), /needs a pipe/)
})

test('a kernel enqueues a kernel on an on-device queue, or that is refused', async () => {
  if (!device.deviceEnqueueCapabilities?.length)
    return assert.throws(() => context.createQueue({ onDevice: true }), unsupported)
  const queue = context.createQueue({ deviceDefault: true })
  assert.equal(context.queue.deviceDefault, queue)
  queue.makeDeviceDefault()
  assert.throws(() => queue.finishSync(), /only from kernels/)
  const source = `kernel void parent(queue_t queue, global int *x) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ x[get_global_id(0)] = 3; });
  }`
  const [{ kernels }, x] = [await context.buildProgram(source, { flags: '-cl-std=CL2.0' }), new Int32Array(2)]
  await kernels.parent.run(1, queue, x)
  assert.deepEqual([...x], [3, 3])
})

test('one parameter takes SVM and buffers in turn', needs(has('coarse-grain-buffer'), 'SVM'), async () => {
  const { kernels } = await context.buildProgram('kernel void add(global int *x, int n) { x[0] += n; }')
  const both = [context.createSvmBuffer(Int32Array, 1), context.createBuffer(Int32Array, 1)]
  for (const memory of [...both, ...both, both[1]]) kernels.add.launch(1, memory, 3)
  assert.deepEqual([(await both[0].read())[0], (await both[1].read())[0]], [6, 9])
})
