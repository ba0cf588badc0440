// The files of `scipy.sparse.save_npz`: a .npz archive with the name of a format, a shape, and that format's arrays.

import { constants } from 'node:buffer'
import type { TypedArray } from '../../../index'
import type { Source } from '../../array/api/files/disk'
import { quoted, type Stored } from '../../array/api/files/formats'
import { listNpz } from '../../array/api/files/npz'
import { allocateFor } from '../../array/api/transfer'
import { lengthOf, type Shape, stridesOf } from '../../array/shape'
import { isInteger } from '../../compiler/element-types'
import { allocate } from '../../core/extension'
import type { Contents } from './contents'
import { checkedSize, MOST_ENTRIES } from './making'
import type { Size } from './rows'

/** The archive's arrays, which are read only when they are asked for. */
class Archive {
  constructor(
    private readonly place: string,
    private readonly arrays: readonly Stored[],
  ) {}

  damage(reason: string): Error {
    return new TypeError(`${this.place} is damaged: ${reason}`)
  }

  describe(name: string, axes: number): Stored {
    const array = this.arrays.find((it) => it.name === name)
    if (array?.shape.length !== axes) throw this.damage(`it lacks an array ${quoted(name)} with ${axes} axes`)
    if (lengthOf(array.shape) <= MOST_ENTRIES) return array
    throw new RangeError(`${this.place}: a SparseMatrix has at most ${MOST_ENTRIES} entries`)
  }

  async read(array: Stored): Promise<TypedArray> {
    const elements = allocateFor(array.type, lengthOf(array.shape))
    if (elements.byteLength > constants.MAX_LENGTH)
      throw new RangeError(`${this.place}: ${quoted(array.name)} is too large`)
    await array.read(Buffer.from(elements.buffer, elements.byteOffset, elements.byteLength))
    return elements
  }

  /** A list of whole numbers, which must have `length` if that is given. */
  wholes(name: string, length?: number): Promise<TypedArray> {
    const array = this.describe(name, 1)
    if (!isInteger(array.type)) throw this.damage(`${quoted(name)} does not have integers`)
    if (length !== undefined && array.shape[0] !== length)
      throw this.damage(`${quoted(name)} has ${array.shape[0]} elements where ${length} are needed`)
    return this.read(array)
  }

  /** For `count` entries in so many compressed `lines`: the line of each. */
  async lineOfEach(lines: number, count: number): Promise<Uint32Array> {
    const starts = await this.wholes('indptr', lines + 1)
    const result = allocate(Uint32Array, count) as Uint32Array
    let isRising = Number(starts[0]) === 0 && Number(starts[lines]) === count
    for (let line = 0; line < lines && isRising; line++) {
      isRising = (starts[line] as number) <= (starts[line + 1] as number)
      result.fill(line, Number(starts[line]), Number(starts[line + 1]))
    }
    if (!isRising) throw this.damage(`"indptr" does not rise from 0 to ${count}`)
    return result
  }
}

/** The elements of `data` as entries. `positionOf` gives the row and column for an element's indices, or nothing to leave it out. */
async function placed(
  archive: Archive,
  size: Size,
  data: Stored,
  positionOf: (indices: readonly number[]) => Size | undefined,
): Promise<Contents> {
  const { type, shape, isFortran } = data
  const values = await archive.read(data)
  const count = lengthOf(shape)
  const parts = type.part ? 2 : 1
  const strides: Shape = isFortran ? stridesOf(shape.toReversed()).reverse() : stridesOf(shape)
  // Doubles keep a wrong position as it is, for the check to report.
  const [rows, columns] = [allocate(Float64Array, count), allocate(Float64Array, count)]
  let length = 0
  for (let at = 0; at < count; at++) {
    const position = positionOf(strides.map((stride, axis) => Math.floor(at / stride) % (shape[axis] as number)))
    if (!position) continue
    ;[rows[length], columns[length]] = position
    values.copyWithin(parts * length++, parts * at, parts * (at + 1))
  }
  const kept = { lines: rows.subarray(0, length), columns: columns.subarray(0, length) }
  return { size, ...kept, isCompressed: false, values: values.subarray(0, parts * length), type }
}

async function readDiagonals(archive: Archive, size: Size): Promise<Contents> {
  const data = archive.describe('data', 2)
  const offsets = await archive.wholes('offsets', data.shape[0])
  return placed(archive, size, data, ([diagonal = 0, column = 0]) => {
    const row = column - Number(offsets[diagonal])
    return row >= 0 && row < size[0] && column < size[1] ? [row, column] : undefined
  })
}

async function readBlocks(archive: Archive, size: Size): Promise<Contents> {
  const data = archive.describe('data', 3)
  const [count, height, width] = data.shape as [number, number, number]
  const rows = await archive.lineOfEach(size[0] / height, count)
  const columns = await archive.wholes('indices', count)
  return placed(archive, size, data, ([block = 0, row = 0, column = 0]) => [
    (rows[block] as number) * height + row,
    Number(columns[block]) * width + column,
  ])
}

/** The formats whose `data` is a list of entries. */
async function readEntries(archive: Archive, size: Size, format: string): Promise<Contents> {
  const data = archive.describe('data', 1)
  const [count] = data.shape as [number]
  const lines =
    format === 'csr'
      ? await archive.wholes('indptr', size[0] + 1)
      : await archive.wholes(format === 'coo' ? 'row' : 'indices', count)
  const columns =
    format === 'csc'
      ? await archive.lineOfEach(size[1], count)
      : await archive.wholes(format === 'coo' ? 'col' : 'indices', count)
  return { size, lines, isCompressed: format === 'csr', columns, values: await archive.read(data), type: data.type }
}

const READERS = new Map(
  Object.entries({ csr: readEntries, csc: readEntries, coo: readEntries, dia: readDiagonals, bsr: readBlocks }),
)

export async function readSciPy(source: Source): Promise<Contents> {
  const { place } = source
  const { arrays, text: format } = await listNpz(source, 'format')
  if (format === undefined)
    throw new TypeError(`${place} has no sparse matrix of SciPy's; DeviceArray.loadAll reads other .npz files`)
  const read = READERS.get(format)
  if (!read)
    throw new TypeError(`${place} has the format ${quoted(format)}; ${[...READERS.keys()].join(', ')} are known`)
  const archive = new Archive(place, arrays)
  return read(
    archive,
    checkedSize(place, Array.from<number | bigint, number>(await archive.wholes('shape', 2), Number)),
    format,
  )
}
