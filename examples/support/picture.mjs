// Reads JPEG and PNG files as upright 8-bit RGBA, and writes PNG files.

import { readFile, writeFile } from 'node:fs/promises'
import jpeg from 'jpeg-js'
import { PNG } from 'pngjs'
import { Failure, fileFailure } from './command-line.mjs'

/** @typedef {{ width: number, height: number, data: Uint8Array }} Picture */

const ORIENTATION_TAG = 0x0112

/**
 * How the camera was held: 1 to 8. A damaged record counts as upright, as it does in browsers.
 * @param {Uint8Array | undefined} exif What jpeg-js keeps of the record: a zero, then TIFF data.
 * @returns {number}
 */
function orientationOf(exif) {
  if (!exif) return 1
  try {
    const tiff = new DataView(exif.slice(1).buffer)
    const isLittle = tiff.getUint8(0) === 0x49
    const table = tiff.getUint32(4, isLittle)
    for (let row = 0; row < tiff.getUint16(table, isLittle); row++) {
      const start = table + 2 + row * 12
      if (tiff.getUint16(start, isLittle) === ORIENTATION_TAG) return tiff.getUint16(start + 8, isLittle)
    }
  } catch {}
  return 1
}

/**
 * The output has no EXIF record, so the pixels themselves must turn.
 * @param {Picture} stored
 * @param {number} orientation
 * @returns {Picture}
 */
function upright(stored, orientation) {
  if (orientation < 2 || orientation > 8) return stored
  const swaps = orientation >= 5
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)]
  const [width, height] = swaps ? [stored.height, stored.width] : [stored.width, stored.height]
  const [from, to] = [new Uint32Array(stored.data.buffer), new Uint32Array(width * height)]
  for (let row = 0; row < stored.height; row++) {
    const y = flipsY ? stored.height - 1 - row : row
    for (let column = 0; column < stored.width; column++) {
      const x = flipsX ? stored.width - 1 - column : column
      to[swaps ? x * width + y : y * width + x] = from[row * stored.width + column]
    }
  }
  return { width, height, data: new Uint8Array(to.buffer) }
}

/**
 * @param {Buffer} bytes
 * @returns {Picture}
 */
function decode(bytes) {
  const isPng = bytes.toString('latin1', 0, 4) === '\x89PNG'
  if (!isPng && bytes.toString('hex', 0, 2) !== 'ffd8') throw new Error('it is neither a JPEG nor a PNG')
  try {
    // Some programs append data after the last chunk, which pngjs refuses.
    const { width, height, data, exifBuffer } = isPng
      ? PNG.sync.read(bytes.subarray(0, bytes.lastIndexOf('IEND') + 8))
      : jpeg.decode(bytes, { useTArray: true, maxResolutionInMP: 1000, maxMemoryUsageInMB: 32_768 })
    if (width * height === 0) throw new Error('no pixels')
    return upright({ width, height, data }, orientationOf(exifBuffer))
  } catch (error) {
    throw new Error(`it is a damaged or unsupported ${isPng ? 'PNG' : 'JPEG'} (${error.message})`)
  }
}

/**
 * @param {string} path A JPEG or PNG, whatever its name.
 * @returns {Promise<Picture>}
 */
export async function readPicture(path) {
  try {
    return decode(await readFile(path))
  } catch (error) {
    throw fileFailure(`read ${path}`, error)
  }
}

/**
 * @param {string} path
 * @param {Picture} picture
 * @returns {Promise<void>}
 */
export async function writePng(path, { width, height, data }) {
  if (/\.(jpe?g|gif|webp|bmp|tiff?)$/i.test(path))
    throw new Failure(`the output is a PNG, so ${path} should end in .png`)
  try {
    await writeFile(path, PNG.sync.write({ width, height, data }, { filterType: 4 }))
  } catch (error) {
    throw fileFailure(`write ${path}`, error)
  }
}
