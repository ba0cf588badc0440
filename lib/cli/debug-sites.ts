// Finds the user's own file and line for a place in one of Oclgrind's reports.

import { readRecord, type UnitRecord, withoutTag } from '../programs/debug-records'
import type { Site } from './oclgrind-reports'
import { linesOf, shortPath } from './sources'

export interface Place {
  file: string
  line: number
  /** The line's text, if that is known. */
  text?: string
  /** The byte of `text` that the report is about, from 1; 0 if that is not known. */
  column: number
  /** For a string that was not found in a script: where it was built. */
  builtAt?: string
}

/** How many lines on each side of a string's line decide between several matches in a script. */
const NEIGHBOURS = 20

/** Looks for a string's line in the scripts that built it. A part from `${...}` makes its line one that is not found. */
function inScripts(
  { callers }: UnitRecord,
  lines: string[],
  index: number,
): { file: string; line: number } | undefined {
  const wanted = lines[index]?.trim()
  if (!wanted) return undefined
  const matches = callers.flatMap(({ file, line: callLine }) => {
    const script = linesOf(file)
    return script.flatMap((text, at) => {
      if (!text.includes(wanted)) return []
      const near = lines.slice(Math.max(index - NEIGHBOURS, 0), index + NEIGHBOURS)
      const start = at - Math.min(index, NEIGHBOURS)
      const agreement = near.filter((line, offset) => script[start + offset]?.includes(line.trim())).length
      // A source usually stands in the call that builds it, or shortly before.
      const distance = Math.abs(at - index + 1 - callLine)
      return { file, line: at + 1, agreement, distance }
    })
  })
  return matches.sort((a, b) => b.agreement - a.agreement || a.distance - b.distance)[0]
}

export function placeOf(folder: string, { label, line, column }: Site): Place {
  const record = readRecord(folder, label)
  if (!record) return { file: shortPath(withoutTag(label)), line, column, text: linesOf(withoutTag(label))[line - 1] }
  const [lines, index] = [record.text.split('\n'), line - record.firstLine]
  const text = lines[index]
  if (record.isFile) return { file: shortPath(record.name), line, column, text }
  // A source that has been given a name is known to its author by that name.
  const found = record.name === '<source>' ? inScripts(record, lines, index) : undefined
  if (found) return { file: shortPath(found.file), line: found.line, column, text }
  const [caller] = record.callers
  return { file: record.name, line, column, text, builtAt: caller && `${shortPath(caller.file)}:${caller.line}` }
}
