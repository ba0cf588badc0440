// Writes included files into the source. Drivers cannot read an asar archive or, in PoCL's case, a folder
// with a space in its name; and the result is all that a cache key needs to cover.

import { readFileSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, posix, resolve, toNamespacedPath } from 'node:path'

const MAX_SOURCE = 16 * 2 ** 20
const MAX_DEPTH = 64
const MAX_INCLUDES = 10_000

export interface Unit {
  /** As diagnostics show it. */
  name: string
  text: string
  /** Where its own includes are looked for first, unless it is one of `headers`. */
  folder?: string
}

export interface Search {
  headers: Map<string, string>
  folders: string[]
}

export interface Expanded {
  text: string
  /** False if an include is left to the driver, which a cache key cannot follow. */
  isComplete: boolean
}

interface Directive {
  word: string
  rest: string
  start: number
  end: number
}

function checkSize(size: number): void {
  if (size > MAX_SOURCE)
    throw new RangeError(`a program's source, with its includes, may have at most ${MAX_SOURCE} bytes`)
}

/** Without a byte order mark, and with one kind of line end. */
export function normalize(text: string): string {
  checkSize(text.length)
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
}

export function readUnit(path: string): Unit {
  const stats = statSync(path)
  if (!stats.isFile()) throw new TypeError(`${path} is not a file`)
  checkSize(stats.size)
  return { name: path, text: normalize(readFileSync(path, 'utf8')), folder: dirname(path) }
}

/** The same for each spelling of a file's path. Windows ignores case, and writes long paths with a prefix. */
function identityOf({ name, folder }: Unit): string {
  if (folder === undefined) return name
  return process.platform === 'win32' ? toNamespacedPath(resolve(name)).toLowerCase() : resolve(name)
}

/** A string literal of OpenCL C. */
function quote(text: string): string {
  return `"${text.replace(/[\\"?]/g, '\\$&').replace(/\p{Cc}/gu, ' ')}"`
}

/** The text with comments and line continuations blanked out. Every other character keeps its place. */
function blank(text: string): string {
  const parts = /\/\*[\s\S]*?(?:\*\/|$)|\/\/[^\n]*(?:(?<=\\)\n[^\n]*)*|\\\n|"[^"\n]*(?:(?<=[^\\]\\)"[^"\n]*)*"?|'\\?"'/g
  return text.replace(parts, (part) => (/^["']/.test(part) ? part : ' '.repeat(part.length)))
}

function directivesOf(bare: string): Directive[] {
  return Array.from(
    bare.matchAll(/(?<=^|\n)[ \t]*#[ \t]*(\w+)([^\n]*)/g),
    ({ 0: all, 1: word = '', 2: rest = '', index }) => {
      return { word, rest: rest.trim(), start: index, end: index + all.length }
    },
  )
}

/** The macro of an `#ifndef`, `#define`, `#endif` guard around the whole text. */
function guardOf(bare: string, directives: Directive[]): string | undefined {
  const [first, second] = directives
  const tested = first && /^(?:ifndef (\w+)|if ! ?defined[ (]*(\w+) ?\)?)$/.exec(`${first.word} ${first.rest}`)
  const macro = tested?.[1] ?? tested?.[2]
  if (!first || !macro || second?.word !== 'define' || second.rest.split(/\s/)[0] !== macro) return undefined
  let depth = 0
  const last = directives.find(({ word }) => {
    depth += word.startsWith('if') ? 1 : word === 'endif' ? -1 : 0
    return depth === 0 || (depth === 1 && word.startsWith('el'))
  })
  return last?.word === 'endif' && !`${bare.slice(0, first.start)}${bare.slice(last.end)}`.trim() ? macro : undefined
}

function find(name: string, isLocal: boolean, from: Unit, search: Search): Unit | undefined {
  const beside = isLocal && from.folder === undefined ? [posix.join(posix.dirname(from.name), name)] : []
  for (const key of [...beside, name]) {
    const text = search.headers.get(posix.normalize(key))
    if (text !== undefined) return { name: posix.normalize(key), text }
  }
  const folders = isLocal && from.folder !== undefined ? [from.folder, ...search.folders] : search.folders
  const paths = isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))
  const path = paths.find((it) => statSync(it, { throwIfNoEntry: false })?.isFile())
  return path === undefined ? undefined : readUnit(path)
}

/**
 * Conditions are left to the compiler: every include is written in, and one that cannot be becomes an
 * `#error`, which counts only where it is reached.
 */
export function expand(root: Unit, search: Search): Expanded {
  const parts: string[] = []
  const open: string[] = []
  const onceMacros = new Map<string, string>()
  /** For each enclosing branch, the guards that are sure to be defined there. */
  const branches: Set<string>[] = [new Set()]
  let [size, includes, isComplete] = [0, 0, true]

  function emit(text: string): void {
    size += text.length
    checkSize(size)
    parts.push(text)
  }

  function visit(unit: Unit): void {
    const [id, bare] = [identityOf(unit), blank(unit.text)]
    const directives = directivesOf(bare)
    const isOnce = (it: Directive): boolean => it.word === 'pragma' && it.rest === 'once'
    if (directives.some(isOnce) && !onceMacros.has(id)) onceMacros.set(id, `OPENCL_NAPI_ONCE_${onceMacros.size}`)
    const [once, ownGuard] = [onceMacros.get(id), guardOf(bare, directives)]
    const guard = once ?? ownGuard
    if (guard && branches.some((branch) => branch.has(guard))) return
    if (open.includes(id) && unit !== root) {
      emit(`#error ${quote(`#include cycle: ${unit.name} includes itself, and has no include guard`)}\n`)
      return
    }
    if (open.push(id) > MAX_DEPTH || ++includes > MAX_INCLUDES) {
      throw new RangeError(`includes may nest ${MAX_DEPTH} deep and number ${MAX_INCLUDES}; ${unit.name} passes that`)
    }
    if (guard) branches.at(-1)?.add(guard)
    if (once) emit(`#ifndef ${once}\n#define ${once}\n`)

    let [done, line, hasInlined] = [0, 1, false]
    const advance = (to: number, isKept: boolean): void => {
      const passed = unit.text.slice(done, to)
      if (isKept) emit(passed)
      line += passed.split('\n').length - 1
      done = to
    }
    const mark = (): void => emit(`#line ${line} ${quote(unit.name)}\n`)
    mark()
    for (const [index, directive] of directives.entries()) {
      const { word, rest, start, end } = directive
      const isGuardLine = ownGuard !== undefined && (index === 0 || index === directives.length - 1)
      const [, local, system] = (word === 'include' && /^(?:"([^"\0]+)"|<([^>\0]+)>)$/.exec(rest)) || []
      const name = local ?? system
      const found = name === undefined ? undefined : find(name, local !== undefined, unit, search)
      if (found || local !== undefined || isOnce(directive)) {
        advance(start, true)
        if (found) visit(found)
        else if (local !== undefined)
          emit(`#error ${quote(`'${local}' file not found; see includeDirs and headers`)}\n`)
        advance(end + 1, false)
        hasInlined = true
        mark()
      } else if (word === 'include') {
        isComplete = false
      } else if (word === 'undef') {
        for (const branch of branches) branch.delete(rest)
      } else if (/^(if|el|endif)/.test(word) && !isGuardLine) {
        if (!word.startsWith('if') && branches.length > 1) branches.pop()
        if (word !== 'endif') branches.push(new Set())
        // A branch that is skipped takes its `#line`s with it.
        if (hasInlined && !word.startsWith('if') && end < unit.text.length) {
          advance(end + 1, true)
          mark()
        }
      }
    }
    advance(unit.text.length, true)
    emit(once ? '\n\n#endif\n' : '\n\n')
    open.pop()
  }

  visit(root)
  return { text: parts.join(''), isComplete }
}
