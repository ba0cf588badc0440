// Zip archives, by way of zip.js. The build joins the part of that library that needs no workers and no WebAssembly
// with this module, in a bundle that only programs with `.npz` files load.

import { type FileEntry, Reader, ZipReader, ZipWriter } from '@zip.js/zip.js'

// The library's typings name these types of a browser's.
declare global {
  interface Worker {}
  interface FileSystemHandle {}
  interface FileSystemDirectoryHandle {}
}

/** Bytes that can be read from any place. */
export interface Bytes {
  readonly size: number
  read(into: Buffer, position: number): unknown
}

export interface Member {
  readonly name: string
  /** The size after unpacking, as the archive claims it. */
  readonly size: number
  /** Gives `take` the contents piece by piece, until that returns true. A member that is read to its end is checked. */
  read(take: (piece: Uint8Array) => boolean): Promise<void>
}

/** Deflate cannot make more bytes than this out of one. */
const GREATEST_RATIO = 1032
/** This is zlib's default, and the only level that the runtime's own compression streams have. */
const COMPRESSION_LEVEL = 6

class BytesReader extends Reader<Bytes> {
  constructor(private readonly bytes: Bytes) {
    super(bytes)
    this.size = bytes.size
  }

  override async readUint8Array(position: number, length: number): Promise<Uint8Array> {
    const piece = new Uint8Array(Math.max(Math.min(length, this.size - position), 0))
    if (piece.length > 0) await this.bytes.read(Buffer.from(piece.buffer), position)
    return piece
  }
}

async function readEntry(entry: FileEntry, take: (piece: Uint8Array) => boolean): Promise<void> {
  let hasEnough = false
  const write = (piece: Uint8Array): void => {
    hasEnough = take(piece)
    if (hasEnough) throw new Error('the rest of the member is not needed')
  }
  try {
    await entry.getData(new WritableStream({ write }), { checkCrc32: true })
  } catch (error) {
    if (!hasEnough) throw error
  }
}

/** The files in an archive. None overlaps another, and none claims more bytes than it could hold. */
export async function membersOf(archive: Bytes, mostMembers: number): Promise<Member[]> {
  // Names are never used as paths, so any name will do.
  const reader = new ZipReader(new BytesReader(archive), { useWebWorkers: false, filenameValidation: 'tolerant' })
  const members: Member[] = []
  for await (const entry of reader.getEntriesGenerator()) {
    if (entry.directory) continue
    const { filename: name, uncompressedSize: size, compressedSize } = entry
    if (members.length === mostMembers) throw new Error(`it has more than ${mostMembers} members`)
    if (compressedSize > archive.size || size > compressedSize * (entry.compressionMethod === 0 ? 1 : GREATEST_RATIO))
      throw new Error(`${JSON.stringify(name)} claims ${size} bytes, which the archive cannot hold`)
    await entry.getData(new WritableStream(), { checkOverlappingEntryOnly: true })
    members.push({ name, size, read: (take) => readEntry(entry, take) })
  }
  return members
}

/** Writes an archive through `write`. It asks for each member only when the one before has been written. */
export async function writeArchive(
  members: AsyncIterable<[name: string, contents: Bytes]>,
  isCompressed: boolean,
  write: (piece: Uint8Array) => Promise<void>,
): Promise<void> {
  const options = { useWebWorkers: false, level: isCompressed ? COMPRESSION_LEVEL : 0 }
  const writer = new ZipWriter(new WritableStream({ write }), options)
  for await (const [name, contents] of members) await writer.add(name, new BytesReader(contents))
  await writer.close()
}
