// Reads the user's files, and shows their lines.

import { accessSync, constants, readFileSync, statSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import { wideEncodingOf } from '../programs/encoding'
import { normalize } from '../programs/units'

/** Why the file cannot be read, if it cannot. */
export function obstacle(file: string): string | undefined {
  try {
    accessSync(file, constants.R_OK)
    return statSync(file).isFile() ? undefined : 'it is not a file'
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    return code === 'ENOENT' ? 'there is no such file' : message
  }
}

export function shortPath(file: string): string {
  const near = isAbsolute(file) ? relative('.', file) : file
  return near.startsWith('..') ? file : near
}

/** No lines for a file that cannot be read, such as one of the driver's own. */
export function linesOf(file: string): string[] {
  try {
    if (obstacle(file)) return []
    const bytes = readFileSync(file)
    return wideEncodingOf(bytes) ? [] : normalize(bytes.toString()).split('\n')
  } catch {
    // The file is larger than any source.
    return []
  }
}

/** The line, with a caret under its column unless that is 0. */
export function excerpt(text: string, line: number, column: number): string[] {
  // Compilers count columns in bytes.
  const before = Buffer.from(text).toString('utf8', 0, column - 1)
  const number = String(line).padStart(5)
  const caret = `${' '.repeat(number.length)} | ${before.replace(/\p{M}/gu, '').replace(/[^\t]/gu, ' ')}^`
  return [`${number} | ${text}`, ...(column > 0 ? [caret] : [])]
}
