// NumPy's .npz files: zip archives with a .npy file for each array.

import type { Bytes, Member } from '../../../zip/index'
import type { Append, Source } from './disk'
import { MAX_ARRAYS, quoted, type Stored, type Unsaved } from './formats'
import { HEAD_SIZE, headerFor, normalize, parseHeader } from './npy'

const zip = (): typeof import('../../../zip/index') => require('../../../zip/index')

/** An archive that was made in the Finder has its own files in this folder. */
const FINDER_FOLDER = '__MACOSX/'

/** An archive begins with the signature of its first member, or if it is empty with that of its end. */
export const isZip = (start: Buffer): boolean => ['504b0304', '504b0506'].includes(start.toString('hex', 0, 4))

/** The library's errors do not say which file they are about. Those of the system do, and keep their codes. */
function failingAs(place: string): (cause: unknown) => never {
  return (cause) => {
    if (Object(cause).syscall) throw cause
    throw new TypeError(`${place} is damaged, or is no archive that NumPy writes: ${Object(cause).message}`, { cause })
  }
}

/** Fills `into` with the member's bytes from `start` on. Only `isChecked` reads on to the checksum at the member's end. */
async function readPart(place: string, member: Member, into: Buffer, start: number, isChecked: boolean): Promise<void> {
  let position = -start
  const take = (piece: Uint8Array): boolean => {
    const wanted = piece.subarray(Math.max(-position, 0), Math.max(into.length - position, 0))
    if (wanted.length > 0) into.set(wanted, Math.max(position, 0))
    position += piece.length
    return !isChecked && position >= into.length
  }
  await member.read(take).catch(failingAs(place))
  if (position < into.length) throw new RangeError(`${place} is cut short`)
}

async function describe(archivePlace: string, member: Member): Promise<Stored> {
  const place = `${archivePlace}: ${quoted(member.name)}`
  const start = Buffer.alloc(Math.min(member.size, HEAD_SIZE))
  await readPart(place, member, start, 0, false)
  const header = parseHeader(place, start, member.size)
  const read = async (into: Buffer): Promise<void> => {
    await readPart(place, member, into, header.dataStart, true)
    normalize(header, into)
  }
  return { ...header, name: member.name.replace(/\.npy$/, ''), read }
}

/** The one short word of ASCII in a member. NumPy pads it with zeros, and in a Unicode string each of its letters too. */
async function wordIn(archivePlace: string, member: Member): Promise<string> {
  const bytes = Buffer.alloc(Math.min(member.size, HEAD_SIZE))
  await readPart(`${archivePlace}: ${quoted(member.name)}`, member, bytes, 0, false)
  const headerEnd = bytes.indexOf('\n', bytes.indexOf('}'))
  return bytes.toString('latin1', headerEnd + 1).replaceAll('\0', '')
}

/** Reads and checks the header of every array, and none of the elements. The array named `textName` is read as text. */
export async function listNpz(source: Source, textName?: string): Promise<{ arrays: Stored[]; text?: string }> {
  const members = await zip().membersOf(source, MAX_ARRAYS).catch(failingAs(source.place))
  const textMember = members.find(({ name }) => textName !== undefined && name === `${textName}.npy`)
  const arrays = new Map<string, Stored>()
  for (const member of members.filter((it) => it !== textMember && !it.name.startsWith(FINDER_FOLDER))) {
    const array = await describe(source.place, member)
    if (arrays.has(array.name)) throw new TypeError(`${source.place} has two arrays named ${quoted(array.name)}`)
    arrays.set(array.name, array)
  }
  return { arrays: [...arrays.values()], text: textMember && (await wordIn(source.place, textMember)) }
}

/** The two buffers as one, without copying them. */
function concatenation(head: Buffer, body: Buffer): Bytes {
  const read = (into: Buffer, position: number): void => {
    const filled = position < head.length ? head.copy(into, 0, position) : 0
    const start = Math.max(position - head.length, 0)
    into.set(body.subarray(start, start + into.length - filled), filled)
  }
  return { size: head.length + body.length, read }
}

/** Zip has 16 bits for the length of a name, and Python ends a name at a zero byte. */
function checkNpzName(name: string): void {
  if (Buffer.byteLength(`${name}.npy`) > 0xffff || name.includes('\0'))
    throw new RangeError(
      `saveAll: a .npz file cannot have the name ${quoted(name)}, which is too long or has a zero byte`,
    )
}

export function writeNpz(arrays: readonly Unsaved[], isCompressed: boolean, append: Append): Promise<void> {
  async function* members(): AsyncIterable<[string, Bytes]> {
    for (const array of arrays) yield [`${array.name}.npy`, concatenation(headerFor(array), await array.download())]
  }
  for (const { name } of arrays) checkNpzName(name)
  return zip().writeArchive(members(), isCompressed, append)
}
