// Picture files for the examples' tests, written byte by byte so that they do not depend on the decoder.

import { crc32, deflateSync } from 'node:zlib'

const CHANNELS = { grey: 1, rgb: 3, palette: 1, greyAlpha: 2, rgba: 4 }
const COLOR_TYPES = { grey: 0, rgb: 2, palette: 3, greyAlpha: 4, rgba: 6 }

/** `count` numbers of `bits` bits, the same on every run. */
export function noise(count, bits = 8) {
  let state = count
  return Array.from({ length: count }, () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return state >>> (32 - bits)
  })
}

function chunk(name, data) {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(name), Buffer.from(data), Buffer.alloc(4)])
  bytes.writeUInt32BE(data.length)
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4)
  return bytes
}

/** A PNG file of these samples, and the 8-bit RGBA pixels that it stands for. */
export function makePng({ width, height, kind, depth = 8, samples = noise(width * height * CHANNELS[kind], depth) }) {
  const perRow = width * CHANNELS[kind]
  const rows = Array.from({ length: height }, (_, y) => {
    const bits = samples.slice(y * perRow, (y + 1) * perRow).map((it) => it.toString(2).padStart(depth, '0'))
    const bytes = bits.join('').match(/.{1,8}/g)
    return Buffer.from([0, ...bytes.map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2))])
  })
  const header = Buffer.from([...Array(8).fill(0), depth, COLOR_TYPES[kind], 0, 0, 0])
  header.writeUInt32BE(width)
  header.writeUInt32BE(height, 4)
  const [colors, alphas] = kind === 'palette' ? [noise(3 * 2 ** depth), noise(2 ** depth)] : []
  const file = Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', header),
    ...(colors ? [chunk('PLTE', colors), chunk('tRNS', alphas)] : []),
    chunk('IDAT', deflateSync(Buffer.concat(rows))),
    chunk('IEND', []),
  ])
  const pixels = Array.from({ length: width * height }, (_, pixel) => {
    if (colors) return [...colors.slice(3 * samples[pixel], 3 * samples[pixel] + 3), alphas[samples[pixel]]]
    const own = samples.slice(pixel * CHANNELS[kind], (pixel + 1) * CHANNELS[kind])
    const [a, b, c, d] = own.map((sample) => Math.round((sample * 255) / (2 ** depth - 1)))
    return kind.startsWith('grey') ? [a, a, a, b ?? 255] : [a, b, c, d ?? 255]
  })
  return { file, width, height, data: pixels.flat() }
}

/** A JPEG file with an EXIF record that holds a camera's name, then the orientation. */
export function withOrientation(jpeg, orientation, byteOrder) {
  const tiff = new DataView(new ArrayBuffer(38))
  const isLittle = byteOrder === 'II'
  const shorts = { 2: 42, 8: 2, 10: 0x010f, 12: 2, 22: 0x0112, 24: 3, 30: orientation }
  for (const [at, value] of Object.entries(shorts)) tiff.setUint16(Number(at), value, isLittle)
  for (const [at, value] of Object.entries({ 4: 8, 14: 1, 26: 1 })) tiff.setUint32(Number(at), value, isLittle)
  const record = Buffer.concat([Buffer.from(`Exif\0\0${byteOrder}`), Buffer.from(tiff.buffer, 2)])
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from([0xff, 0xe1, 0, record.length + 2]), record, jpeg.subarray(2)])
}
