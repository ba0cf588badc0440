// Under `opencl-napi debug`, each unit of a build is saved to a folder, and its name gets a tag. Oclgrind's reports
// repeat that name, and so lead to the very text, also of a string or of a file that has changed since.

import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { isAbsolute, join, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Unit } from './units'

export const FOLDER_VARIABLE = 'OPENCL_NAPI_DEBUG_FOLDER'
const TAG = / @([0-9a-f]{16})$/
const MAX_CALLERS = 30

export interface UnitRecord {
  /** A file's absolute path, or else the name of a string. */
  name: string
  isFile: boolean
  text: string
  firstLine: number
  /** The places in the user's JavaScript that led to the build, innermost first. */
  callers: { file: string; line: number }[]
}

function findCallers(): UnitRecord['callers'] {
  const limit = Error.stackTraceLimit
  Error.stackTraceLimit = MAX_CALLERS
  const { stack = '' } = new Error()
  Error.stackTraceLimit = limit
  const own = resolve(__dirname, '..') + sep
  return stack.split('\n').flatMap((frame) => {
    const [, place = '', line] = /^\s*at (?:async )?(?:[^(]* \((?=.*\)$))?(.*):(\d+):\d+\)?$/.exec(frame) ?? []
    const file = place.startsWith('file:') ? fileURLToPath(place) : place
    return isAbsolute(file) && !file.startsWith(own) ? { file, line: Number(line) } : []
  })
}

/** Under the debugger: a function that records a unit of the build that is beginning, and gives its tagged name. */
export function debugLabels(): ((unit: Unit) => string) | undefined {
  const folder = process.env[FOLDER_VARIABLE]
  if (!folder) return undefined
  const [callers, labels] = [findCallers(), new Map<Unit, string>()]
  return (unit) => {
    if (!labels.has(unit)) {
      const { name, path, text, firstLine = 1 } = unit
      const record: UnitRecord = { name: path ?? name, isFile: path !== undefined, text, firstLine, callers }
      const json = JSON.stringify(record)
      const tag = createHash('sha256').update(json).digest('hex').slice(0, 16)
      writeFileSync(join(folder, `${tag}.json`), json)
      labels.set(unit, `${name} @${tag}`)
    }
    return labels.get(unit) as string
  }
}

export function withoutTag(label: string): string {
  return label.replace(TAG, '')
}

export function readRecord(folder: string, label: string): UnitRecord | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, `${TAG.exec(label)?.[1]}.json`), 'utf8'))
  } catch {
    // The program came from a saved binary, or the source has a `#line` of its own.
    return undefined
  }
}
