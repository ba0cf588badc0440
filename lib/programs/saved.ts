// The format of saved binaries, which the disk cache uses too. docs/programs.md describes it.

import { createHash } from 'node:crypto'
import { CLError } from '../core/errors'
import type { SavedSignature } from '../core/internal'

const MAGIC = Buffer.from('OCLNAPI\0')
/** The version that is written. */
export const VERSION = 2
/** The versions that are read. Version 1 has no `resolvedType` for the parameters in the notes. */
export const VERSIONS = [VERSION, 1]
const DIGEST_SIZE = 32
/** The magic, the version and the size of the notes. */
const HEAD_SIZE = MAGIC.length + 8
/** The digest of all before it, and the magic again, by which a file with a damaged head is known. */
const TAIL_SIZE = DIGEST_SIZE + MAGIC.length

export interface Notes {
  platform: string
  device: string
  signatures: SavedSignature[]
  log: string
}

export interface Saved {
  binary: Uint8Array
  /** Missing for a driver's raw binary. */
  notes?: Notes
  version?: number
}

function digest(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest()
}

export function refusal(reason: string): CLError {
  return new CLError(
    `the saved binary ${reason}; build it from source again`,
    'CL_INVALID_BINARY',
    -42,
    'clCreateProgramWithBinary',
  )
}

export function pack(binary: Uint8Array, notes: Notes): Buffer {
  const [head, json] = [Buffer.alloc(HEAD_SIZE), Buffer.from(JSON.stringify(notes))]
  MAGIC.copy(head)
  head.writeUInt32LE(VERSION, MAGIC.length)
  head.writeUInt32LE(json.length, MAGIC.length + 4)
  const body = Buffer.concat([head, json, binary])
  return Buffer.concat([body, digest(body), MAGIC])
}

/** The addon checks the signatures. */
function parseNotes(json: string): Notes {
  try {
    const { platform, device, signatures, log }: Notes = JSON.parse(json)
    const hasTexts = [platform, device, log].every((it) => typeof it === 'string')
    if (hasTexts && Array.isArray(signatures)) return { platform, device, signatures, log }
  } catch {
    // Text that is no JSON is refused like any other.
  }
  throw refusal('is damaged: its notes cannot be read')
}

export function unpack(bytes: Buffer): Saved {
  const start = bytes.subarray(0, MAGIC.length)
  const [startsRight, endsRight] = [
    start.equals(MAGIC.subarray(0, start.length)),
    bytes.subarray(-MAGIC.length).equals(MAGIC),
  ]
  if (!startsRight && !endsRight) return { binary: bytes }
  const body = bytes.subarray(0, -TAIL_SIZE)
  if (body.length < HEAD_SIZE || !endsRight || !digest(body).equals(bytes.subarray(-TAIL_SIZE, -MAGIC.length))) {
    throw refusal('is damaged: its checksum does not match')
  }
  const version = body.readUInt32LE(MAGIC.length)
  if (!VERSIONS.includes(version)) throw refusal(`has format version ${version}, which needs a newer opencl-napi`)
  const end = HEAD_SIZE + body.readUInt32LE(MAGIC.length + 4)
  return { binary: body.subarray(end), notes: parseNotes(body.toString('utf8', HEAD_SIZE, end)), version }
}
