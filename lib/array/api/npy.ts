// NumPy's .npy files, of format versions 1 to 3.

import { randomUUID } from 'node:crypto'
import { type FileHandle, open, realpath, rename, rm, writeFile } from 'node:fs/promises'
import type { TypedArray } from '../../../index'
import { BOOL, COMPLEX64, COMPLEX128, ELEMENT_TYPES, type ElementType, HALF } from '../../compiler/element-types'
import { checkLimits, lengthOf, type Shape } from '../shape'
import { allocateFor } from './transfer'

const MAGIC = Buffer.from('\x93NUMPY', 'latin1')
/** NumPy itself refuses a longer header. */
const MAX_HEADER = 10_000
const ALIGNMENT = 64
/** Node reads and writes less than 2 GiB at a time. */
const PIECE = 2 ** 30

export interface NpyData {
  type: ElementType
  shape: Shape
  /** Whether `data` is in column-major order. */
  isFortran: boolean
  data: TypedArray
}

/** Bytes that can be read from any place. */
interface Source {
  name: string
  size: number
  read(into: Buffer, position: number): unknown
}

const codeOf = (type: ElementType): string =>
  `${type === BOOL ? 'b' : { signed: 'i', unsigned: 'u', float: 'f', complex: 'c' }[type.kind]}${type.bytes}`
const TYPES = new Map([...ELEMENT_TYPES, BOOL, HALF, COMPLEX64, COMPLEX128].map((type) => [codeOf(type), type]))

function piecesOf({ buffer, byteOffset, byteLength }: TypedArray): Buffer[] {
  const count = Math.ceil(byteLength / PIECE)
  return Array.from({ length: count }, (_, index) =>
    Buffer.from(buffer, byteOffset + index * PIECE, Math.min(PIECE, byteLength - index * PIECE)),
  )
}

/** The header is a Python dictionary with three keys, in any order. */
function parseHeader(name: string, header: string): Omit<NpyData, 'data'> & { code: string; isBigEndian: boolean } {
  const field = (key: string, value: string): string | undefined =>
    new RegExp(`['"]${key}['"]\\s*:\\s*(${value})\\s*[,}]`).exec(header)?.[1]
  const [description, order] = [field('descr', `'[^']*'|"[^"]*"`), field('fortran_order', 'True|False')]
  const sizes = field('shape', '\\([^()]*\\)')
    ?.slice(1, -1)
    .split(',')
    .map((size) => size.trim())
  if (/['"]descr['"]\s*:\s*\[/.test(header))
    throw new TypeError(`load: ${name} has records with fields; save each field by itself`)
  if (sizes?.at(-1) === '') sizes.pop()
  if (!description || !order || !sizes?.every((size) => /^\d+L?$/.test(size)))
    throw new TypeError(`load: ${name} is damaged: its header cannot be read`)
  const [, byteOrder, code = ''] = /^.([<>|=]?)(.*).$/s.exec(description) ?? []
  if (code.startsWith('O')) throw new TypeError(`load: ${name} is an array of Python objects, not of numbers`)
  const type = TYPES.get(code)
  if (!type)
    throw new TypeError(
      `load: ${name} has elements of the type ${JSON.stringify(description.slice(1, 40).replace(/['"]$/, ''))}, which a DeviceArray cannot have`,
    )
  const shape = checkLimits(
    `load: ${name}`,
    sizes.map((size) => Number.parseInt(size, 10)),
  )
  return { type, shape, isFortran: order === 'True', code, isBigEndian: byteOrder === '>' }
}

async function parse({ name, size, read }: Source): Promise<NpyData> {
  const start = Buffer.alloc(Math.min(size, MAX_HEADER + 12))
  const reading = read(start, 0)
  // Bytes in memory are taken as they are at the call, so nothing is awaited for them.
  if (reading instanceof Promise) await reading
  if (start.toString('latin1', 0, 2) === 'PK')
    throw new TypeError(`load: ${name} is a .npz archive; unzip it, and load one of its .npy files`)
  if (size < 12 || !start.subarray(0, MAGIC.length).equals(MAGIC))
    throw new TypeError(`load: ${name} is not a .npy file`)
  const version = start[6] as number
  if (version < 1 || version > 3)
    throw new TypeError(`load: ${name} has format version ${version}; versions 1 to 3 are known`)
  const [headerStart, headerSize] = version === 1 ? [10, start.readUInt16LE(8)] : [12, start.readUInt32LE(8)]
  const dataStart = headerStart + headerSize
  if (dataStart > start.length) throw new RangeError(`load: ${name} is damaged: its header claims ${headerSize} bytes`)
  const { code, isBigEndian, ...facts } = parseHeader(name, start.toString('utf8', headerStart, dataStart))
  const [length, width] = [lengthOf(facts.shape), facts.type.bytes]
  if (dataStart + length * width > size) {
    throw new RangeError(
      `load: ${name} is cut short: its header claims ${length * width} bytes of data, but it has ${size - dataStart}`,
    )
  }
  const data = allocateFor(facts.type, length)
  const word = data.BYTES_PER_ELEMENT
  for (const [index, piece] of piecesOf(data).entries()) {
    const filling = read(piece, dataStart + index * PIECE)
    if (filling instanceof Promise) await filling
    if (isBigEndian && word > 1) piece[word === 2 ? 'swap16' : word === 4 ? 'swap32' : 'swap64']()
    if (code === 'b1') for (let at = 0; at < piece.length; at++) piece[at] = piece[at] ? 1 : 0
  }
  return { ...facts, data }
}

async function fill(file: FileHandle, name: string, into: Buffer, position: number): Promise<void> {
  for (let done = 0; done < into.length; ) {
    const { bytesRead } = await file.read(into, done, into.length - done, position + done)
    if (bytesRead === 0) throw new RangeError(`load: ${name} was cut short while it was being read`)
    done += bytesRead
  }
}

export async function readNpy(given: string | Buffer): Promise<NpyData> {
  if (typeof given !== 'string') {
    return parse({ name: 'the data', size: given.length, read: (into, position) => given.copy(into, 0, position) })
  }
  const file = await open(given)
  try {
    return await parse({
      name: given,
      size: (await file.stat()).size,
      read: (into, position) => fill(file, given, into, position),
    })
  } finally {
    await file.close()
  }
}

/** The file appears by renaming, so a failure leaves an earlier one as it was. */
export async function writeNpy(path: string, type: ElementType, shape: Shape, data: TypedArray): Promise<void> {
  const description = `${type.bytes === 1 ? '|' : '<'}${codeOf(type)}`
  const fields = `{'descr': '${description}', 'fortran_order': False, 'shape': (${shape.join(', ')}${shape.length === 1 ? ',' : ''}), }`
  const head = Buffer.alloc(Math.ceil((fields.length + 11) / ALIGNMENT) * ALIGNMENT, ' ')
  Buffer.concat([MAGIC, Buffer.of(1, 0)]).copy(head)
  head.writeUInt16LE(head.length - 10, 8)
  head.write(fields, 10)
  head.write('\n', head.length - 1)
  // A link is written through, not replaced.
  const target = await realpath(path).catch(() => path)
  const temporary = `${target}.${randomUUID().slice(0, 8)}.tmp`
  try {
    await writeFile(temporary, [head, ...piecesOf(data)])
    await rename(temporary, target)
  } catch (error) {
    await rm(temporary, { force: true })
    throw error
  }
}
