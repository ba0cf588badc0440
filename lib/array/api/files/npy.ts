// NumPy's .npy files, of format versions 1 to 3.

import type { TypedArray } from '../../../../index'
import { BOOL, COMPLEX64, COMPLEX128, ELEMENT_TYPES, type ElementType, HALF } from '../../../compiler/element-types'
import { checkLimits, lengthOf } from '../../shape'
import { allocateFor } from '../transfer'
import { piecesOf, type Source } from './disk'
import { byteLengthOf, type Description, normalizeBooleans } from './formats'

const MAGIC = Buffer.from('\x93NUMPY', 'latin1')
/** NumPy itself refuses a longer header. */
const MAX_HEADER = 10_000
const ALIGNMENT = 64
/** So many bytes from the start of a file are sure to hold its header. */
export const HEAD_SIZE = MAX_HEADER + 12

export interface Header extends Description {
  readonly isBigEndian: boolean
  /** Where the elements begin. */
  readonly dataStart: number
}

const codeOf = (type: ElementType): string =>
  `${type === BOOL ? 'b' : { signed: 'i', unsigned: 'u', float: 'f', complex: 'c' }[type.kind]}${type.bytes}`
const TYPES = new Map([...ELEMENT_TYPES, BOOL, HALF, COMPLEX64, COMPLEX128].map((type) => [codeOf(type), type]))

/** The header is a Python dictionary with three keys, in any order. */
function parseFields(place: string, header: string): Omit<Header, 'dataStart'> {
  const field = (key: string, value: string): string | undefined =>
    new RegExp(`['"]${key}['"]\\s*:\\s*(${value})\\s*[,}]`).exec(header)?.[1]
  const [description, order] = [field('descr', `'[^']*'|"[^"]*"`), field('fortran_order', 'True|False')]
  const sizes = field('shape', '\\([^()]*\\)')
    ?.slice(1, -1)
    .split(',')
    .map((size) => size.trim())
  if (/['"]descr['"]\s*:\s*\[/.test(header))
    throw new TypeError(`${place} has records with fields; save each field by itself`)
  if (sizes?.at(-1) === '') sizes.pop()
  if (!description || !order || !sizes?.every((size) => /^\d+L?$/.test(size)))
    throw new TypeError(`${place} is damaged: its header cannot be read`)
  const [, byteOrder, code = ''] = /^.([<>|=]?)(.*).$/s.exec(description) ?? []
  if (code.startsWith('O')) throw new TypeError(`${place} is an array of Python objects, not of numbers`)
  const type = TYPES.get(code)
  if (!type)
    throw new TypeError(
      `${place} has elements of the type ${JSON.stringify(description.slice(1, 40).replace(/['"]$/, ''))}, which a DeviceArray cannot have`,
    )
  const shape = checkLimits(
    place,
    sizes.map((size) => Number.parseInt(size, 10)),
  )
  return { type, shape, isFortran: order === 'True', isBigEndian: byteOrder === '>' }
}

export const isNpy = (start: Buffer): boolean => start.subarray(0, MAGIC.length).equals(MAGIC)

/** `start` has the first `HEAD_SIZE` bytes of a file of `size`, or all of a shorter one. */
export function parseHeader(place: string, start: Buffer, size: number): Header {
  if (size < 12 || !isNpy(start)) throw new TypeError(`${place} is not a .npy file`)
  const version = start[6] as number
  if (version < 1 || version > 3)
    throw new TypeError(`${place} has format version ${version}; versions 1 to 3 are known`)
  const [headerStart, headerSize] = version === 1 ? [10, start.readUInt16LE(8)] : [12, start.readUInt32LE(8)]
  const dataStart = headerStart + headerSize
  if (dataStart > start.length) throw new RangeError(`${place} is damaged: its header claims ${headerSize} bytes`)
  const fields = parseFields(place, start.toString('utf8', headerStart, dataStart))
  const claimed = byteLengthOf(fields)
  if (dataStart + claimed <= size) return { ...fields, dataStart }
  throw new RangeError(
    `${place} is cut short: its header claims ${claimed} bytes of data, but it has ${size - dataStart}`,
  )
}

/** Turns the elements' bytes, as the file has them, into those that kernels expect. */
export function normalize({ type, isBigEndian }: Header, bytes: Buffer): void {
  const word = (type.part ?? type).bytes
  if (type === BOOL) normalizeBooleans(bytes)
  if (!isBigEndian || word === 1) return
  for (const piece of piecesOf(bytes)) piece[word === 2 ? 'swap16' : word === 4 ? 'swap32' : 'swap64']()
}

export async function readNpy({ place, size, read }: Source): Promise<[Header, TypedArray]> {
  const start = Buffer.alloc(Math.min(size, HEAD_SIZE))
  const reading = read(start, 0)
  if (reading) await reading
  if (start.toString('latin1', 0, 2) === 'PK') throw new TypeError(`${place} is a .npz archive, which loadAll reads`)
  const header = parseHeader(place, start, size)
  const data = allocateFor(header.type, lengthOf(header.shape))
  let position = header.dataStart
  for (const piece of piecesOf(data)) {
    const filling = read(piece, position)
    if (filling) await filling
    normalize(header, piece)
    position += piece.length
  }
  return [header, data]
}

/** All of a file that comes before the elements. */
export function headerFor({ type, shape }: Description): Buffer {
  const description = `${type.bytes === 1 ? '|' : '<'}${codeOf(type)}`
  const fields = `{'descr': '${description}', 'fortran_order': False, 'shape': (${shape.join(', ')}${shape.length === 1 ? ',' : ''}), }`
  const head = Buffer.alloc(Math.ceil((fields.length + 11) / ALIGNMENT) * ALIGNMENT, ' ')
  Buffer.concat([MAGIC, Buffer.of(1, 0)]).copy(head)
  head.writeUInt16LE(head.length - 10, 8)
  head.write(fields, 10)
  head.write('\n', head.length - 1)
  return head
}
