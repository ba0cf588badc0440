// Turns source and build options into the one text and the flags that the compiler gets.

import { fileURLToPath } from 'node:url'
import type * as api from '../../index'
import { isRecord, mismatch, some, text } from '../core/checks'
import { type Expanded, expand, normalize, readUnit, type Unit } from './includes'

export interface Prepared extends Expanded {
  flags: string
  /** The user's own text. */
  source: string
}

const INCLUDE_FLAG = /(?<=^|\s)-I\s*(?:"([^"]*)"|([^\s"]+))/g

function toPath(place: string, value: unknown): string {
  // By its shape, since the URL may come from another realm, or be jsdom's own.
  const { href, protocol } = (value ?? {}) as Partial<URL>
  if (typeof href === 'string' && typeof protocol === 'string') return fileURLToPath(href)
  if (typeof value !== 'string') throw mismatch(place, 'a path or file URL', value)
  return value.startsWith('file:') ? fileURLToPath(value) : value
}

export function joinFlags(method: string, flags: unknown): string {
  const place = `${method}: flags`
  return some(place, flags ?? [])
    .map((it) => text(place, it))
    .join(' ')
}

export function entries(place: string, value: unknown): [string, unknown][] {
  if (value !== undefined && !isRecord(value)) throw mismatch(place, 'an object', value)
  return Object.entries(value ?? {}).filter((entry) => entry[1] !== undefined)
}

function macroBody(place: string, value: unknown): string {
  if (typeof value === 'boolean') return value ? '1' : '0'
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'number') return String(value).replace('Infinity', 'INFINITY').replace('NaN', 'NAN')
  if (typeof value !== 'string') throw mismatch(place, 'a string, number or boolean', value)
  // Each of these would let the value reach into the lines after it.
  if (/[\r\n]|(\\|\?\?\/)\s*$/.test(value) || value.replace(/"(\\.|[^"\\])*"|\/\*.*?\*\//g, '').includes('/*')) {
    throw new TypeError(`${place} must be one line, with no open comment and no backslash at its end`)
  }
  return value
}

function defineLines(method: string, defines: unknown): string {
  const lines = entries(`${method}: defines`, defines).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*(\([\w\t ,.]*\))?$/.test(name)) throw new TypeError(`${method}: '${name}' cannot name a macro`)
    return `#define ${name} ${macroBody(`${method}: defines.${name}`, value)}\n`
  })
  return `#line 1 "<defines>"\n${lines.join('')}`
}

function rootUnit(method: string, source: unknown): Unit {
  if (isRecord(source)) return readUnit(toPath(`${method}: file`, source.file))
  const place = `${method}: the source`
  const texts = some(place, source).map((it) => {
    if (typeof it === 'string') return normalize(it)
    throw mismatch(place, 'a string, strings, { file }, { binaries } or { il }', it)
  })
  const joined = texts.map((it, index) => (index < texts.length - 1 && !it.endsWith('\n') ? `${it}\n` : it)).join('')
  return { name: '<source>', text: joined, folder: '.' }
}

export function prepare(method: string, source: unknown, options: api.BuildOptions): Prepared {
  const root = rootUnit(method, source)
  if (options.name !== undefined) root.name = text(`${method}: name`, options.name)
  const folders = some(`${method}: includeDirs`, options.includeDirs ?? []).map((it) =>
    toPath(`${method}: includeDirs`, it),
  )
  const flags = joinFlags(method, options.flags).replace(INCLUDE_FLAG, (_, quoted?: string, bare?: string) => {
    folders.push(quoted ?? bare ?? '')
    return ''
  })
  const headers = new Map<string, string>()
  for (const [name, header] of entries(`${method}: headers`, options.headers)) {
    headers.set(name.replace(/^\.\//, ''), normalize(text(`${method}: headers['${name}']`, header)))
  }
  const { text: body, isComplete } = expand(root, { headers, folders })
  // An include that is named by a macro is the driver's to find.
  const searched = isComplete ? [] : [root.folder ?? '.', ...folders].filter((it) => !/\s/.test(it))
  return {
    text: defineLines(method, options.defines) + body,
    flags: [...searched.map((folder) => `-I ${folder}`), flags].join(' ').trim(),
    source: root.text,
    isComplete: isComplete && !flags.includes('-include'),
  }
}
