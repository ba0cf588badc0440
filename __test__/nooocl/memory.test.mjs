import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { CLBuffer, CLContext, CLImage2D, CLImage3D, CLSampler, NDRange } from 'opencl-napi/nooocl'
import { needs, needsDestructors } from '../support/index.mjs'
import { bytes, context, defs, device, download, kernelOf, newQueue, queue, status, types, upload } from './setup.mjs'

const READ_WRITE = defs.CL_MAP_READ | defs.CL_MAP_WRITE
const ORIGIN = new NDRange(0, 0, 0)
const twice = await kernelOf('kernel void twice(global uchar *p) { p[get_global_id(0)] *= 2; }')
const double = (buffer, on = queue) => twice.bind(on, new NDRange(buffer.size))(buffer)

describe('buffers', () => {
  test('write, copy and read take offsets, and objects with a Buffer', async () => {
    const [source, target, data] = [new CLBuffer(context, 0, 6), upload(Buffer.alloc(6, 9)), Buffer.alloc(5, 7)]
    queue.enqueueWriteBuffer(source, 1, 4, { buffer: bytes(8, 1) })
    queue.enqueueCopyBuffer(source.handle, target, 2, 3, 2)
    await queue.enqueueReadBuffer(target, 2, 4, data).promise
    assert.deepEqual([...data], [9, 2, 3, 9, 7])
  })

  test('flags and the wrapped Buffer are reported', () => {
    const data = bytes(4)
    const flags = ['wrap', 'wrapReadOnly', 'wrapWriteOnly'].map((name) => CLBuffer[name](context, data).memFlags)
    assert.deepEqual(flags, [8, 8 | 4, 8 | 2])
    const buffer = CLBuffer.wrap(context, data)
    assert.deepEqual([buffer.size, buffer.offset, buffer.superBuffer, upload(data).hostPtr], [4, 0, null, null])
    assert.ok(buffer.hostPtr === data && buffer.context === context)
    assert.throws(() => buffer.getGLObjectInfo(), status('CL_INVALID_GL_OBJECT'))
  })

  test('bad requests throw at once, with the status of a driver', () => {
    const [buffer, data] = [upload(bytes(4)), bytes(4)]
    const foreign = new CLBuffer(new CLContext(device), 0, 4)
    const hidden = new CLBuffer(context, defs.CL_MEM_HOST_WRITE_ONLY, 4)
    for (const [name, call] of [
      ['CL_INVALID_BUFFER_SIZE', () => new CLBuffer(context, 0, 0)],
      ['CL_INVALID_BUFFER_SIZE', () => new CLBuffer(context, 0, 2 ** 50)],
      ['CL_INVALID_VALUE', () => new CLBuffer(context, defs.CL_MEM_READ_ONLY | defs.CL_MEM_WRITE_ONLY, 4)],
      ['CL_INVALID_HOST_PTR', () => new CLBuffer(context, defs.CL_MEM_USE_HOST_PTR, 4)],
      ['CL_INVALID_HOST_PTR', () => new CLBuffer(context, defs.CL_MEM_COPY_HOST_PTR, 5, data)],
      ['CL_INVALID_HOST_PTR', () => new CLBuffer(context, 0, 4, data)],
      ['CL_INVALID_VALUE', () => queue.enqueueReadBuffer(buffer, 1, 4, data)],
      ['CL_INVALID_VALUE', () => queue.enqueueReadBuffer(buffer, 0, 4, bytes(3))],
      ['CL_INVALID_VALUE', () => queue.enqueueWriteBuffer(buffer, -1, 1, data)],
      ['CL_INVALID_VALUE', () => queue.enqueueUnmapMemory(buffer, data)],
      ['CL_INVALID_VALUE', () => queue.enqueueMapBuffer(buffer, READ_WRITE, 0, 5, {})],
      ['CL_INVALID_CONTEXT', () => queue.enqueueReadBuffer(foreign, 0, 4, data)],
      ['CL_INVALID_OPERATION', () => queue.enqueueReadBuffer(hidden, 0, 4, data)],
      ['CL_INVALID_MEM_OBJECT', () => queue.enqueueReadBuffer(context, 0, 4, data)],
      ['CL_MEM_COPY_OVERLAP', () => queue.enqueueCopyBuffer(buffer, buffer, 0, 1, 2)],
      ['CL_MISALIGNED_SUB_BUFFER_OFFSET', () => buffer.createSubBuffer(0, 1, 1)],
    ]) {
      assert.throws(call, status(name))
    }
    assert.throws(() => queue.enqueueWriteBuffer(buffer, 0, 4, new Uint8Array(4)), /TypeError.*must be a Buffer/)
    assert.throws(() => queue.enqueueWriteBuffer({}, 0, 4, data), TypeError)
    assert.throws(() => new CLBuffer(device, 0, 4), TypeError)
  })

  test('a sub-buffer shares its parent, which it keeps alive', async () => {
    const start = device.memBaseAddrAlign / 8
    const data = Buffer.concat([Buffer.alloc(start), bytes(4, 1)])
    const parent = CLBuffer.wrap(context, data)
    const part = parent.createSubBuffer(0, start, 3)
    assert.deepEqual([part.size, part.offset, part.memFlags], [3, start, defs.CL_MEM_USE_HOST_PTR])
    parent.release()
    double(part)
    assert.deepEqual([...(await download(part.superBuffer)).subarray(start)], [2, 4, 6, 4])
    await queue.enqueueMapBuffer(part, defs.CL_MAP_READ, 1, 2, {}).promise
    assert.deepEqual([...data.subarray(start)], [1, 4, 6, 4])
  })

  test('the destructor callback runs after the last wrapper is released', needsDestructors, async () => {
    const buffer = upload(bytes(4))
    const second = new CLBuffer(context, buffer.handle)
    const destroyed = new Promise((resolve) => buffer.setDestructorCallback(() => resolve('gone')))
    buffer.release()
    assert.deepEqual(await download(second), bytes(4))
    second.release()
    let timer
    const late = new Promise((resolve) => (timer = setTimeout(resolve, 20_000, 'late')))
    assert.equal(await Promise.race([destroyed, late]), 'gone')
    clearTimeout(timer)
  })

  test('the three Rect commands follow both sets of pitches', async () => {
    const [grid, other, data] = [upload(Buffer.alloc(16)), upload(Buffer.alloc(8)), Buffer.alloc(10, 99)]
    const square = new NDRange(2, 2, 1)
    queue.enqueueWriteBufferRect(grid, new NDRange(1, 2, 0), new NDRange(1, 1, 0), square, bytes(9), 4, 0, 3, 0)
    assert.deepEqual([...(await download(grid)).subarray(8)], [0, 4, 5, 0, 0, 7, 8, 0])
    queue.enqueueCopyBufferRect(grid, other, new NDRange(1, 2, 0), new NDRange(0, 0, 1), square, 4)
    assert.deepEqual([...(await download(other))], [0, 0, 0, 0, 4, 5, 7, 8])
    await queue.enqueueReadBufferRect(other, new NDRange(0, 2, 0), new NDRange(2, 0, 0), square, data, 0, 0, 5).promise
    assert.deepEqual([...data], [99, 99, 4, 5, 99, 99, 99, 7, 8, 99])
    assert.throws(
      () => queue.enqueueReadBufferRect(grid, ORIGIN, ORIGIN, new NDRange(2, 2), data),
      status('CL_INVALID_VALUE'),
    )
    assert.throws(
      () => queue.enqueueReadBufferRect(grid, ORIGIN, ORIGIN, square, data, 0, 0, 9),
      status('CL_INVALID_VALUE'),
    )
  })
})

describe('mapping', () => {
  test("wrapped memory maps as a view on the user's Buffer", async () => {
    const [data, out] = [bytes(5, 1), {}]
    const buffer = CLBuffer.wrap(context, data)
    double(buffer)
    const event = queue.enqueueMapBuffer(buffer, READ_WRITE, 1, 3, out)
    assert.ok(out.ptr.buffer === data.buffer && out.ptr.byteOffset === data.byteOffset + 1)
    await event.promise
    assert.deepEqual([[...out.ptr], buffer.mapCount], [[4, 6, 8], 1])
    data[2] = 55
    await queue.enqueueUnmapMemory(buffer, out.ptr).promise
    assert.deepEqual([[...(await download(buffer))], buffer.mapCount], [[2, 4, 55, 8, 10], 0])
  })

  test('other memory is written back only if it was mapped for writing', async () => {
    const buffer = upload(bytes(3, 1))
    for (const [flags, value, expected] of [
      [defs.CL_MAP_READ, 7, [1, 2, 3]],
      [defs.CL_MAP_WRITE, 8, [1, 8, 3]],
      [defs.CL_MAP_WRITE_INVALIDATE_REGION, 9, [1, 9, 0]],
    ]) {
      const out = {}
      await queue.enqueueMapBuffer(buffer, flags, 1, 2, out).promise
      out.ptr[0] = value
      await queue.enqueueUnmapMemory(buffer, out.ptr).promise
      assert.deepEqual([...(await download(buffer))], expected)
    }
  })

  test('an unmap right behind its map does not bring back old data', async () => {
    const [buffer, out, plain] = [CLBuffer.wrap(context, bytes(4, 1)), {}, newQueue()]
    double(buffer, plain)
    plain.enqueueMapBuffer(buffer, READ_WRITE, 0, 4, out)
    plain.enqueueUnmapMemory(buffer, out.ptr)
    double(buffer, plain)
    assert.deepEqual([...(await download(buffer, plain))], [4, 8, 12, 16])
  })

  test('a write sends what an earlier read is about to bring', async () => {
    const [a, b, relay] = [upload(bytes(4, 1)), upload(bytes(4)), Buffer.alloc(4)]
    for (const [from, to] of [
      [a, b],
      [b, a],
      [a, b],
    ]) {
      queue.enqueueReadBuffer(from, 0, 4, relay)
      queue.enqueueWriteBuffer(to, 0, 4, relay)
      double(to)
    }
    assert.deepEqual([...(await download(b))], [8, 16, 24, 32])
  })
})

describe('images', needs(device.imageSupport, 'images'), () => {
  const format = new types.ImageFormat({ imageChannelOrder: defs.CL_RGBA, imageChannelDataType: defs.CL_UNSIGNED_INT8 })
  /** Pixels whose four channels are equal. */
  const pixels = (...levels) => Buffer.from(levels.flatMap((level) => [level, level, level, level]))
  const imageOf = (width, height, data) =>
    new CLImage2D(context, defs.CL_MEM_COPY_HOST_PTR, { ...format }, width, height, data)

  async function contents(image) {
    const region = new NDRange(image.width, image.height, image.depth || 1)
    const data = Buffer.alloc(4 * region.xSize * region.ySize * region.zSize)
    await queue.enqueueReadImage(image, ORIGIN, region, data).promise
    return data
  }

  test('a kernel goes from one wrapped image to another, through a sampler', async () => {
    const kernel = await kernelOf(`kernel void shift(read_only image2d_t a, sampler_t s, write_only image2d_t b) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imageui(b, at, read_imageui(a, s, at + (int2)(1, 0)));
    }`)
    const [data, out] = [pixels(0, 0, 77, 0, 0, 77), {}]
    const source = CLImage2D.wrapReadOnly(context, format, 2, 2, pixels(1, 2, 3, 4))
    const target = CLImage2D.wrapWriteOnly(context, format, 2, 2, data, 12)
    const sampler = new CLSampler(context, false, defs.CL_ADDRESS_CLAMP_TO_EDGE, defs.CL_FILTER_NEAREST)
    assert.deepEqual([source.memFlags, target.memFlags, target.rowPitch], [8 | 4, 8 | 2, 12])
    kernel.bind(queue, new NDRange(2, 2))(source, sampler, target)
    await queue.enqueueMapImage(target, defs.CL_MAP_READ, ORIGIN, new NDRange(2, 2, 1), out).promise
    assert.deepEqual([out.ptr.byteOffset, out.rowPitch, out.slicePitch], [data.byteOffset, 12, 0])
    assert.deepEqual(data, pixels(2, 2, 77, 4, 4, 77))
    await queue.enqueueUnmapMemory(target, out.ptr).promise
  })

  test('an image and a sampler tell their facts', () => {
    const image = new CLImage2D(context, 0, format, 3, 2)
    assert.deepEqual([image.format, image.elementSize, image.width, image.height, image.depth], [format, 4, 3, 2, 0])
    assert.throws(() => image.textureTarget, status('CL_INVALID_GL_OBJECT'))
    assert.throws(() => image.mipmapLevel, status('CL_INVALID_GL_OBJECT'))
    const sampler = new CLSampler(context, true, defs.CL_ADDRESS_REPEAT, defs.CL_FILTER_LINEAR)
    assert.deepEqual([sampler.normalizedCoords, sampler.addressingMode, sampler.filterMode], [1, 0x1133, 0x1141])
    assert.equal(sampler.context, context)
  })

  test('a 3D image is made, written, read and mapped with pitches', async () => {
    const spread = pixels(1, 0, 2, 0, 0, 0, 3, 0, 4)
    const image = new CLImage3D(context, defs.CL_MEM_COPY_HOST_PTR, format, 1, 2, 2, spread, 8, 24)
    assert.deepEqual(await contents(image), pixels(1, 2, 3, 4))
    const [second, column, data, out] = [new NDRange(0, 1, 0), new NDRange(1, 1, 2), pixels(9, 9, 9, 9), {}]
    queue.enqueueWriteImage(image, second, column, pixels(5, 0, 6), 4, 8)
    await queue.enqueueReadImage(image, second, column, data, 4, 12).promise
    assert.deepEqual(data, pixels(5, 9, 9, 6))
    await queue.enqueueMapImage(image, READ_WRITE, ORIGIN, column, out).promise
    assert.deepEqual(out, { ptr: pixels(1, 3), rowPitch: 4, slicePitch: 4 })
    queue.enqueueUnmapMemory(image, out.ptr.fill(8))
    assert.deepEqual(await contents(image), pixels(8, 5, 8, 6))
  })

  test('pixels are copied between images and buffers', async () => {
    const [a, b] = [imageOf(2, 2, pixels(1, 2, 3, 4)), imageOf(2, 2, pixels(0, 0, 0, 0))]
    const [buffer, column, right] = [upload(pixels(7, 7, 7)), new NDRange(1, 2, 1), new NDRange(1, 0, 0)]
    queue.enqueueCopyImage(a, b, ORIGIN, right, column)
    queue.enqueueCopyImageToBuffer(a, buffer, right, column, 4)
    queue.enqueueCopyBufferToImage(buffer, b, 4, ORIGIN, column)
    assert.deepEqual([await download(buffer), await contents(b)], [pixels(7, 2, 4), pixels(2, 1, 4, 3)])
  })

  test('bad images throw at once', () => {
    const image = imageOf(1, 1, pixels(1))
    for (const [name, call] of [
      ['CL_INVALID_HOST_PTR', () => imageOf(2, 2, pixels(1, 2, 3))],
      ['CL_INVALID_IMAGE_SIZE', () => new CLImage2D(context, 0, format, 0, 1)],
      ['CL_INVALID_IMAGE_FORMAT_DESCRIPTOR', () => new CLImage2D(context, 0, new types.ImageFormat(), 1, 1)],
      [
        'CL_IMAGE_FORMAT_NOT_SUPPORTED',
        () => new CLImage2D(context, 0, { ...format, imageChannelOrder: defs.CL_RGB }, 1, 1),
      ],
      ['CL_INVALID_VALUE', () => queue.enqueueReadImage(image, ORIGIN, new NDRange(2, 1, 1), pixels(0, 0))],
      ['CL_INVALID_VALUE', () => new CLSampler(context, false, defs.CL_FILTER_LINEAR, defs.CL_FILTER_LINEAR)],
    ]) {
      assert.throws(call, status(name))
    }
  })
})
