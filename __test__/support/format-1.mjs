// Writes a saved binary in format 1, as docs/programs.md describes it. The package only reads that format.

import { createHash } from 'node:crypto'

/** The same program as `saved`, which has format 2, without the resolved types of its parameters. */
export function inFormat1(saved) {
  const bytes = Buffer.from(saved)
  const magic = Buffer.from('OCLNAPI\0')
  const notesEnd = 16 + bytes.readUInt32LE(12)
  const notes = JSON.parse(bytes.toString('utf8', 16, notesEnd))
  const json = Buffer.from(JSON.stringify(notes, (key, value) => (key === 'resolvedType' ? undefined : value)))
  const numbers = Buffer.alloc(8)
  numbers.writeUInt32LE(1, 0)
  numbers.writeUInt32LE(json.length, 4)
  const body = Buffer.concat([magic, numbers, json, bytes.subarray(notesEnd, -40)])
  return Buffer.concat([body, createHash('sha256').update(body).digest(), magic])
}
