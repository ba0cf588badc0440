// Reads a compiler's log.

import type { Diagnostic } from '../../index'
import type { CLBuildError } from '../core/errors'
import { withoutTag } from './debug-records'

const MAX_LINE = 4096
const SHOWN = 5
const SEVERITY = '(?:fatal )?(?<severity>error|warning|note)'
const PLACE = '(?<file>.+?):(?<line>\\d{1,10}):(?<column>\\d{1,10})'
const FORMS = [
  // PoCL's.
  new RegExp(`^${SEVERITY}: ${PLACE}: (?<message>.*)$`, 's'),
  // Clang's own, which NVIDIA, Intel, AMD, Apple and Oclgrind pass on.
  new RegExp(`^${PLACE}: ${SEVERITY}: (?<message>.*)$`, 's'),
]

/** PoCL adds to a place where its macro was spelled. */
function withoutSpelling(row: string): string {
  const start = row.indexOf(' <Spelling=')
  const end = start < 0 ? null : /\d>: /.exec(row.slice(start))
  return end ? row.slice(0, start) + row.slice(start + end.index + 2) : row
}

export function parseDiagnostics(log: string): Diagnostic[] {
  return log.split(/\r?\n/).flatMap((whole) => {
    const row = withoutSpelling(whole.slice(0, MAX_LINE))
    const groups = FORMS.map((form) => form.exec(row)).find(Boolean)?.groups
    if (!groups) return []
    const { file = '', line, column, severity, message = '' } = groups
    return {
      file: withoutTag(file),
      line: Number(line),
      column: Number(column),
      severity: severity as Diagnostic['severity'],
      message,
    }
  })
}

/** Oclgrind and NVIDIA ignore `#line` and count the lines of the whole `text`, so their places are put right. */
export function relocate(log: string, text: string, platform: string): string {
  if (!log || !/Oclgrind|NVIDIA/.test(platform)) return log
  let [file, line] = ['', 0]
  const places = text.split('\n').map((row) => {
    const place = { file, line: line++ }
    const [, marked, name] = /^#line (\d+)(?: "(.*)")?$/.exec(row) ?? []
    if (marked) line = Number(marked)
    if (name !== undefined) file = withoutTag(name.replace(/\\(.)/g, '$1'))
    return place
  })
  return log.replace(/^(?:input\.cl|<kernel>):(\d+):/gm, (physical, number: string) => {
    const place = places[Number(number) - 1]
    return place?.file ? `${place.file}:${place.line}:` : physical
  })
}

/** Fills in a build error's diagnostics, and puts the first of them in its message. */
export function explain(error: CLBuildError, text: string, platform: string): void {
  error.log = relocate(error.log, text, platform)
  error.diagnostics = parseDiagnostics(error.log)
  const errors = error.diagnostics.filter((it) => it.severity === 'error')
  const lines = errors.slice(0, SHOWN).map((it) => `${it.file}:${it.line}:${it.column}: error: ${it.message}`)
  if (errors.length > SHOWN) lines.push(`and ${errors.length - SHOWN} more; see diagnostics`)
  const silent = error.call === 'clLinkProgram' ? 'a function may be missing, or defined twice' : 'check the flags'
  error.message += `:\n${lines.join('\n') || error.log.slice(0, MAX_LINE) || `the driver gave no log; ${silent}`}`
}
