// Reads from a file or from bytes in memory, and replaces a file safely.

import { randomUUID } from 'node:crypto'
import { type FileHandle, open, realpath, rename, rm } from 'node:fs/promises'
import { bytesOf, toPath } from '../../../core/extension'

/** Node reads and writes less than 2 GiB at a time. */
const PIECE = 2 ** 30

/** Bytes that can be read from any place. */
export interface Source {
  /** How an error begins: the method, and the file's path. */
  readonly place: string
  readonly size: number
  /** Only a file gives a promise. Bytes in memory are copied at once, so that `load` takes them as they are at its call. */
  read(into: Buffer, position: number): Promise<void> | undefined
}

export function piecesOf({ buffer, byteOffset, byteLength }: ArrayBufferView, size = PIECE): Buffer[] {
  return Array.from({ length: Math.ceil(byteLength / size) }, (_, index) =>
    Buffer.from(buffer, byteOffset + index * size, Math.min(size, byteLength - index * size)),
  )
}

async function fill(file: FileHandle, place: string, into: Buffer, position: number): Promise<void> {
  for (let done = 0; done < into.length; ) {
    const { bytesRead } = await file.read(into, done, Math.min(into.length - done, PIECE), position + done)
    if (bytesRead === 0) throw new RangeError(`${place} was cut short while it was being read`)
    done += bytesRead
  }
}

/** Calls `work` with the user's path or bytes as a source. */
export async function withSource<R>(method: string, given: unknown, work: (source: Source) => Promise<R>): Promise<R> {
  if (typeof given !== 'string' && Object(given).href === undefined) {
    const bytes = bytesOf(`${method}, if not given a path,`, given)
    const read = (into: Buffer, position: number): undefined =>
      void into.set(bytes.subarray(position, position + into.length))
    return work({ place: `${method}: the data`, size: bytes.length, read })
  }
  const path = toPath(method, given)
  const place = `${method}: ${path}`
  const file = await open(path)
  try {
    return await work({
      place,
      size: (await file.stat()).size,
      read: (into, position) => fill(file, place, into, position),
    })
  } finally {
    await file.close()
  }
}

export type Append = (bytes: ArrayBufferView) => Promise<void>

/** The file appears by renaming, so a failure leaves an earlier one as it was. */
export async function replaceFile(path: string, writeContents: (append: Append) => Promise<void>): Promise<void> {
  // A link is written through, not replaced.
  const target = await realpath(path).catch(() => path)
  const temporary = `${target}.${randomUUID().slice(0, 8)}.tmp`
  try {
    const file = await open(temporary, 'w')
    const append: Append = async (bytes) => {
      for (const piece of piecesOf(bytes)) await file.writeFile(piece)
    }
    try {
      await writeContents(append)
    } finally {
      await file.close()
    }
    await rename(temporary, target)
  } catch (error) {
    await rm(temporary, { force: true })
    throw error
  }
}
