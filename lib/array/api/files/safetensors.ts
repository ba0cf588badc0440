// The .safetensors format: the length of a header in 8 bytes, that header as JSON, and then the elements of all arrays.

import { BOOL, COMPLEX64, ELEMENT_TYPES, type ElementType, FLOAT, HALF } from '../../../compiler/element-types'
import { isRecord } from '../../../core/extension'
import { checkLimits, lengthOf, roundUp } from '../../shape'
import { type Append, piecesOf, type Source } from './disk'
import { byteLengthOf, MAX_ARRAYS, normalizeBooleans, quoted, type Stored, type Unsaved } from './formats'

/** The format reserves this name in the header for texts about the file. */
export const METADATA = '__metadata__'
/** The format's own limit. */
const MAX_HEADER = 100_000_000
const LENGTH_BYTES = 8
/** So many bytes of floats are made from bfloat16 between two reads, which keeps the event loop turning. */
const WIDENED_AT_ONCE = 2 ** 23

export type Metadata = Readonly<Record<string, string>>

const codeOf = (type: ElementType): string =>
  type === BOOL ? 'BOOL' : `${{ signed: 'I', unsigned: 'U', float: 'F', complex: 'C' }[type.kind]}${8 * type.bytes}`
const TYPES = new Map<unknown, ElementType>(
  [...ELEMENT_TYPES, BOOL, HALF, COMPLEX64].map((type) => [codeOf(type), type]),
)

export const isMetadata = (given: unknown): given is Metadata =>
  isRecord(given) && Object.values(given).every((value) => typeof value === 'string')
const areSizes = (given: unknown): given is number[] =>
  Array.isArray(given) && given.every((size) => Number.isSafeInteger(size) && size >= 0)

export const isSafetensors = (start: Buffer): boolean =>
  start.toString('latin1', LENGTH_BYTES, LENGTH_BYTES + 1) === '{'

/** A bfloat16 is the upper half of a float. */
async function readBfloat16(source: Source, into: Buffer, position: number): Promise<void> {
  const halves = new Uint16Array(Math.min(into.length, WIDENED_AT_ONCE) / 4)
  for (const [index, piece] of piecesOf(into, WIDENED_AT_ONCE).entries()) {
    await source.read(Buffer.from(halves.buffer, 0, piece.length / 2), position + (index * WIDENED_AT_ONCE) / 2)
    const words = new Uint32Array(piece.buffer, piece.byteOffset, piece.length / 4)
    for (let at = 0; at < words.length; at++) words[at] = (halves[at] as number) << 16
  }
}

/** An array, and the range of its bytes among those behind the header. */
type Placed = Stored & { readonly start: number; readonly end: number }

function describe(source: Source, dataStart: number, name: string, fields: unknown): Placed {
  const place = `${source.place}: ${quoted(name)}`
  const { dtype, shape, data_offsets: offsets } = Object(fields)
  if (typeof dtype !== 'string' || !areSizes(shape) || !areSizes(offsets) || offsets.length !== 2)
    throw new TypeError(`${place} is damaged: it needs a dtype, a shape and two data_offsets`)
  const isBfloat16 = dtype === 'BF16'
  const type = isBfloat16 ? FLOAT : TYPES.get(dtype)
  if (!type) throw new TypeError(`${place} has elements of the type ${quoted(dtype)}, which a DeviceArray cannot have`)
  const [start, end] = offsets as [number, number]
  const needed = lengthOf(checkLimits(place, shape)) * (isBfloat16 ? 2 : type.bytes)
  if (end - start !== needed)
    throw new RangeError(`${place} is damaged: its shape needs ${needed} bytes, but its offsets span ${end - start}`)
  const read = async (into: Buffer): Promise<void> => {
    await (isBfloat16 ? readBfloat16(source, into, dataStart + start) : source.read(into, dataStart + start))
    if (type === BOOL) normalizeBooleans(into)
  }
  return { name, type, shape, start, end, read }
}

/** The format requires that the arrays fill the file, with no gap and no overlap. */
function checkOffsets(place: string, arrays: readonly Placed[], size: number): void {
  let filled = 0
  for (const { name, start, end } of arrays.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start !== filled)
      throw new RangeError(
        `${place} is damaged: ${quoted(name)} ${start < filled ? 'overlaps another array' : 'lies behind a gap'}`,
      )
    filled = end
  }
  if (filled !== size)
    throw new RangeError(
      `${place} is ${filled > size ? 'cut short' : 'damaged'}: its header claims ${filled} bytes of data, but it has ${size}`,
    )
}

function parseHeader(place: string, text: Buffer): Record<string, unknown> {
  try {
    return JSON.parse(text.toString())
  } catch (cause) {
    throw new TypeError(`${place} is damaged: its header is not JSON`, { cause })
  }
}

/** Reads and checks the header. `start` has the file's first bytes. */
export async function listSafetensors(
  source: Source,
  start: Buffer,
): Promise<{ arrays: Stored[]; metadata?: Metadata }> {
  const { place, size } = source
  const headerSize = start.readBigUInt64LE()
  if (headerSize > Math.min(MAX_HEADER, size - LENGTH_BYTES))
    throw new RangeError(`${place} is damaged: its header claims ${headerSize} bytes`)
  const text = Buffer.alloc(Number(headerSize))
  await source.read(text, LENGTH_BYTES)
  const header = parseHeader(place, text)
  const metadata = header[METADATA] ?? undefined
  if (metadata !== undefined && !isMetadata(metadata))
    throw new TypeError(`${place} is damaged: its metadata is not all text`)
  const names = Object.keys(header).filter((name) => name !== METADATA)
  if (names.length > MAX_ARRAYS) throw new RangeError(`${place} has more than ${MAX_ARRAYS} arrays`)
  const dataStart = LENGTH_BYTES + text.length
  const arrays = names.map((name) => describe(source, dataStart, name, header[name]))
  checkOffsets(place, arrays, size - dataStart)
  return { arrays, metadata }
}

export async function writeSafetensors(
  arrays: readonly Unsaved[],
  metadata: Metadata | undefined,
  append: Append,
): Promise<void> {
  // With the widest elements first, every array is aligned for readers that map the file.
  const inOrder = arrays.toSorted((a, b) => b.type.bytes - a.type.bytes)
  const offsets = new Map<Unsaved, [number, number]>()
  let filled = 0
  for (const array of inOrder) {
    if (array.name === METADATA)
      throw new TypeError(`saveAll: a .safetensors file reserves the name ${METADATA}; use the option metadata`)
    if (!TYPES.has(codeOf(array.type)))
      throw new TypeError(
        `saveAll: ${quoted(array.name)} is ${array.type.array.name}, which a .safetensors file cannot hold; a .npz file can`,
      )
    offsets.set(array, [filled, filled + byteLengthOf(array)])
    filled += byteLengthOf(array)
  }
  const fields = arrays.map((array) => [
    array.name,
    { dtype: codeOf(array.type), shape: array.shape, data_offsets: offsets.get(array) },
  ])
  const text = JSON.stringify(Object.fromEntries([[METADATA, metadata], ...fields]))
  const head = Buffer.alloc(LENGTH_BYTES + roundUp(Buffer.byteLength(text), LENGTH_BYTES), ' ')
  if (head.length > MAX_HEADER)
    throw new RangeError(`saveAll: the names and metadata take more than the format's ${MAX_HEADER} bytes`)
  head.writeBigUInt64LE(BigInt(head.length - LENGTH_BYTES))
  head.write(text, LENGTH_BYTES)
  await append(head)
  for (const array of inOrder) await append(await array.download())
}
