// Reads a compiler's log.

import type { Diagnostic } from '../../index'
import type { CLBuildError } from '../core/errors'

const MAX_LINE = 4096
const SHOWN = 5
const SEVERITY = '(?:fatal )?(?<severity>error|warning|note)'
const PLACE = '(?<file>.+?):(?<line>\\d+):(?<column>\\d+)'
const FORMS = [
  // PoCL, which adds where a macro was spelled.
  new RegExp(`^${SEVERITY}: ${PLACE}(?: <Spelling=.*?:\\d+:\\d+>)?: (?<message>.*)$`),
  // Clang's own, which NVIDIA, Intel, AMD, Apple and Oclgrind pass on.
  new RegExp(`^${PLACE}: ${SEVERITY}: (?<message>.*)$`),
]

export function parseDiagnostics(log: string): Diagnostic[] {
  return log.split(/\r?\n/).flatMap((row) => {
    const groups = FORMS.map((form) => form.exec(row.slice(0, MAX_LINE))).find(Boolean)?.groups
    if (!groups) return []
    const { file = '', line, column, severity, message = '' } = groups
    return { file, line: Number(line), column: Number(column), severity: severity as Diagnostic['severity'], message }
  })
}

/** Oclgrind and NVIDIA ignore `#line` and count the lines of the whole `text`, so their places are put right. */
export function relocate(log: string, text: string, platform: string): string {
  if (!log || !/Oclgrind|NVIDIA/.test(platform)) return log
  const marks = text.split('\n').flatMap((row, index) => {
    const [, line, file] = /^#line (\d+) "(.*)"$/.exec(row) ?? []
    return file === undefined ? [] : { at: index + 2, line: Number(line), file: file.replace(/\\(.)/g, '$1') }
  })
  return log.replace(/^(?:input\.cl|<kernel>):(\d+):/gm, (place, at: string) => {
    const mark = marks.findLast((it) => it.at <= Number(at))
    return mark ? `${mark.file}:${mark.line + Number(at) - mark.at}:` : place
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
