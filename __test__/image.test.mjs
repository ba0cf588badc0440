import assert from 'node:assert/strict'
import { test } from 'node:test'
import { context, counting, device, isPosed, needs } from './support/index.mjs'
import { slowKernel } from './support/slow.cjs'

const images = needs(device.imageSupport, 'images')

test("an ImageData's fields make an image", images, async () => {
  const data = counting(Uint8ClampedArray, 24)
  const image = context.createImage({ width: 3, height: 2, data })
  assert.deepEqual([image.type, image.width, image.height, image.elementSize], ['image2d', 3, 2, 4])
  assert.deepEqual([image.format, await image.read()], [{ order: 'rgba', dataType: 'unorm-int8' }, data])
  assert.deepEqual([...image.readSync({ origin: [2, 1] })], [20, 21, 22, 23])
})

test('every kind of image starts as zeros, and is written, filled and read', images, async () => {
  const shapes = {
    image1d: { width: 4 },
    'image1d-array': { width: 2, layers: 2 },
    image2d: { width: 2, height: 2 },
    'image2d-array': { width: 2, height: 1, layers: 2 },
    image3d: { width: 2, height: 1, depth: 2 },
  }
  for (const [type, shape] of Object.entries(shapes)) {
    const image = context.createImage({ ...shape, dataType: 'signed-int32' })
    assert.deepEqual([image.type, await image.read()], [type, new Int32Array(16)])
    const data = counting(Int32Array, 16)
    image.write(data)
    image.fill([-1, -2, -3, -4], { origin: 1, region: 1 })
    data.set([-1, -2, -3, -4], 4)
    assert.deepEqual(await image.read(), data, type)
  }
})

test('pixels are copied between images and buffers', images, async () => {
  const make = () => context.createImage({ width: 2, height: 2, order: 'rgba', dataType: 'float' })
  const [a, b, out] = [make(), make(), context.createBuffer(Float32Array, 12)]
  context.createBuffer(counting(Float32Array, 20)).copyTo(a, { offset: 4 })
  a.copyTo(b, { origin: [1, 0], region: [1, 2] })
  b.copyTo(out, { region: [1, 2], targetOffset: 4 })
  assert.deepEqual([...(await out.read())], [0, 0, 0, 0, 8, 9, 10, 11, 16, 17, 18, 19])
  const mapping = await b.map({ origin: [1, 1] })
  mapping.data.fill(0.5)
  mapping.unmap()
  assert.equal((await b.read())[15], 0.5)
})

test('a kernel reads through a sampler and writes an image', images, async () => {
  const { kernels } = await context.buildProgram(`
    kernel void between(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
      write_imagef(to, (int2)(0, 0), read_imagef(from, how, (float2)(0.5f, 0.5f)));
    }`)
  const from = context.createImage({
    width: 2,
    height: 1,
    dataType: 'float',
    data: Float32Array.of(0, 0, 0, 0, 2, 4, 6, 8),
    access: 'read-only',
  })
  const to = context.createImage({ width: 1, height: 1, dataType: 'float' })
  const sampler = context.createSampler({ normalizedCoords: true, filter: 'linear' })
  assert.deepEqual(
    [sampler.normalizedCoords, sampler.filterMode, sampler.addressingMode],
    [true, 'linear', 'clamp-to-edge'],
  )
  kernels.between.launch(1, from, sampler, to)
  assert.deepEqual([...(await to.read())], [1, 2, 3, 4])
  assert.throws(
    () => kernels.between.launch(1, context.createBuffer(16), sampler, to),
    /needs an image of type image2d, got a CLBuffer/,
  )
  assert.throws(() => kernels.between.launch(1, to, sampler, from), /access forbids/)
  assert.throws(() => kernels.between.launch(1, from, from, to), /needs a sampler/)
})

const outside = (type) => `typedef sampler_t Sampler;
  kernel void outside(read_only image2d_t from, ${type} how, global float4 *to) {
    *to = read_imagef(from, how, (int2)(9, 9));
  }`
const white = () => context.createImage({ width: 1, height: 1, data: new Uint8Array(4).fill(255) })

test('a sampler that is released under a pending kernel still serves it', images, async () => {
  const { kernels } = await context.buildProgram(outside('sampler_t'))
  const [image, sampler, to] = [white(), context.createSampler(), context.createBuffer(Float32Array, 4)]
  const { spin, buffer, rounds } = await slowKernel(context, 200)
  spin.launch(1, buffer, rounds)
  kernels.outside.launch(1, image, sampler, to)
  kernels.outside.release()
  sampler.release()
  const inItsPlace = Array.from({ length: 9 }, () => context.createSampler({ addressing: 'clamp' }))
  assert.deepEqual([...(await to.read())], [1, 1, 1, 1])
  for (const it of inItsPlace) it.release()
})

const takesTypedefs = isPosed ? { skip: 'PoCL crashes on it, and the addon cannot tell PoCL behind the pose' } : images

test('a typedef of sampler_t takes a sampler, and refuses bytes', takesTypedefs, async () => {
  const { kernels } = await context.buildProgram(outside('Sampler'))
  const to = new Float32Array(4)
  await kernels.outside.run(1, white(), context.createSampler(), to)
  assert.deepEqual([...to], [1, 1, 1, 1])
  assert.throws(() => kernels.outside.launch(1, white(), new Uint8Array(8).fill(1), to), /needs a sampler/)
})

test('every listed format transfers whole pixels, or is refused as unsupported', images, () => {
  let transferred = 0
  for (const format of context.getImageFormats()) {
    let image
    try {
      image = context.createImage({ width: 2, height: 1, ...format })
    } catch (error) {
      assert.equal(error.code, 'ERR_CL_UNSUPPORTED', error.message)
      continue
    }
    assert.equal(image.readSync().byteLength, 2 * image.elementSize, JSON.stringify(format))
    transferred++
  }
  assert.ok(transferred > 0, 'no format made an image')
})

test('an image over a buffer shares its memory, or is refused as unsupported', images, async () => {
  const buffer = context.createBuffer(counting(Uint8Array, 16))
  let image
  try {
    image = context.createImage({ width: 4, buffer })
  } catch (error) {
    return assert.deepEqual([error.code, error.message.includes(device.name)], ['ERR_CL_UNSUPPORTED', true])
  }
  buffer.fill(9, { length: 1 })
  assert.deepEqual(
    [image.type, image.buffer, [...(await image.read({ region: 1 }))]],
    ['image1d-buffer', buffer, [9, 1, 2, 3]],
  )
  assert.throws(() => context.createImage({ width: 5, buffer }), /needs 20 bytes/)
})

test('bad images and samplers say what to change', images, () => {
  assert.ok(context.getImageFormats().some(({ order, dataType }) => order === 'rgba' && dataType === 'unorm-int8'))
  assert.throws(() => context.createImage({ width: 2, height: 2, order: 'rgb' }), {
    code: 'ERR_CL_UNSUPPORTED',
    message: /formats are:.*rgba\/unorm-int8/,
  })
  assert.throws(() => context.createImage({ width: 0, height: 2 }), /width must be from 1/)
  assert.throws(
    () => context.createImage({ width: 2, height: 2, data: new Uint8Array(12) }),
    /take 16 bytes, but the data has 12/,
  )
  const image = context.createImage({ width: 2, height: 2 })
  assert.throws(() => image.readSync({ origin: [1, 1], region: [2, 1] }), /does not fit/)
  assert.throws(() => image.fill([255, 0, 0, 255]), /from 0 to 1/)
  assert.throws(() => image.copyTo(image), /overlap/)
  assert.throws(() => context.createSampler({ addressing: 'repeat' }), /normalizedCoords/)
  assert.throws(() => context.createSampler({ filter: 'cubic' }), /filter must be one of/)
})
