// Turns a build's source and options into the units, the flags and the one text that the compiler gets.

import { posix, resolve } from 'node:path'
import type * as api from '../../index'
import { entries, isRecord, mismatch, some, text, toPath } from '../core/checks'
import { debugLabels } from './debug-records'
import { defineLines } from './defines'
import { type Expanded, expand } from './includes'
import { Place } from './questions'
import { checkSize, Finder, normalize, readUnit, textUnit, type Unit } from './units'

export interface Prepared {
  flags: string
  /** The user's own text. */
  source: string
  /** The text for the compiler, as far as the driver's answers so far allow. */
  expand(): Expanded
}

/** One flag. Spaces between quotes belong to it. */
const FLAG = /(?:-I\s*)?(?:[^\s"]+|"[^"]*"?)+/g

export function joinFlags(method: string, flags: unknown): string {
  const place = `${method}: flags`
  return some(place, flags ?? [])
    .map((it) => text(place, it))
    .join(' ')
}

/** Takes the folders of `-I` out of the flags, since we look for includes ourselves. */
function splitFlags(flags: string): { rest: string; folders: string[] } {
  const folders: string[] = []
  const rest = flags.replace(FLAG, (flag) => {
    if (!flag.startsWith('-I') || flag === '-I') return flag
    folders.push(flag.slice(2).trim().replaceAll('"', ''))
    return ''
  })
  return { rest: rest.trim(), folders }
}

const endLine = (line: string): string => (line.endsWith('\n') ? line : `${line}\n`)
const joinTexts = (texts: string[]): string => [...texts.slice(0, -1).map(endLine), ...texts.slice(-1)].join('')

/** A unit for each file, and one for each run of strings. The strings count their lines together. */
function rootUnits(method: string, source: unknown, name: string | undefined): Unit[] {
  const place = `${method}: the source`
  const units: Unit[] = []
  let [strings, firstLine, size] = [[] as string[], 1, 0]
  const endStrings = (): void => {
    const joined = joinTexts(strings)
    units.push({ ...textUnit(name ?? '<source>', joined, '.'), id: `source ${units.length}`, firstLine })
    firstLine += endLine(joined).split('\n').length - 1
    strings = []
  }
  for (const item of some(place, source)) {
    if (typeof item === 'string') {
      strings.push(normalize(item))
    } else if (isRecord(item) && Object.keys(item).join() === 'file') {
      if (strings.length > 0) endStrings()
      const unit = readUnit(toPath(`${method}: file`, item.file))
      units.push(item === source && name !== undefined ? { ...unit, name } : unit)
    } else {
      throw mismatch(place, 'a string, { file }, a list of those, { binaries } or { il }', item)
    }
    size += (typeof item === 'string' ? item : (units.at(-1) as Unit).text).length
    checkSize(size)
  }
  if (strings.length > 0 || units.length === 0) endStrings()
  return units
}

export function prepare(method: string, source: unknown, options: api.BuildOptions): Prepared {
  const roots = rootUnits(
    method,
    source,
    options.name === undefined ? undefined : text(`${method}: name`, options.name),
  )
  const place = `${method}: includeDirs`
  const { rest: flags, folders: flagged } = splitFlags(joinFlags(method, options.flags))
  const listed = [...some(place, options.includeDirs ?? []).map((it) => toPath(place, it)), ...flagged]
  // A folder that is listed twice would make `#include_next` find the same file again.
  const folders = new Map<string, string>()
  for (const folder of listed) if (!folders.has(resolve(folder))) folders.set(resolve(folder), folder)
  const headers = new Map<string, string>()
  for (const [name, header] of entries(`${method}: headers`, options.headers)) {
    headers.set(posix.normalize(name), normalize(text(`${method}: headers['${name}']`, header)))
  }
  const inputs = {
    defines: textUnit('<defines>', defineLines(method, options.defines)),
    roots,
    finder: new Finder(headers, [...folders.values()]),
    top: new Place(),
    labelOf: debugLabels() ?? ((unit: Unit) => unit.name),
  }
  return {
    flags,
    source: joinTexts(roots.map((unit) => unit.text)),
    expand() {
      const expanded = expand(inputs)
      return { ...expanded, isComplete: expanded.isComplete && !flags.includes('-include') }
    },
  }
}
