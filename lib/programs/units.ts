// The texts that a program is made of, and where `#include` finds them.

import { isUtf8 } from 'node:buffer'
import { lstatSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, posix, resolve } from 'node:path'
import { type Outline, outlineOf } from './directives'
import { wideEncodingOf } from './encoding'

const MAX_SOURCE = 16 * 2 ** 20
/** Half of a surrogate pair has no UTF-8 form, so the compiler would get another character. */
const LONE_SURROGATE = /\p{Cs}/u
const REPLACED_BYTE = /\uFFFD/

/** A file, one of `headers`, or a source that was given as a string. */
export interface Unit extends Outline {
  /** The same for each spelling of a file's path. */
  id: string
  /** The name as diagnostics show it. */
  name: string
  text: string
  /** The absolute path of a file. */
  path?: string
  /** Where its own includes are looked for first, unless it is one of `headers`. */
  folder?: string
  /** The number of its first line, if that is not 1. */
  firstLine?: number
}

/** A unit as an include found it. */
export interface Found {
  unit: Unit
  /** The index of the folder at which an `#include_next` in the unit goes on searching. */
  nextFolder: number
}

/** A name from an include, without its quotes or angle brackets. */
export interface HeaderName {
  name: string
  isQuoted: boolean
}

export function checkSize(size: number): void {
  if (size > MAX_SOURCE) {
    throw new RangeError(`a program's source, with its includes, may have at most ${MAX_SOURCE} bytes`)
  }
}

/** Without a byte order mark, and with one kind of line end. */
export function normalize(text: string): string {
  checkSize(text.length)
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')
}

export function textUnit(name: string, text: string, folder?: string): Unit {
  return { id: `text ${name}`, name, text, folder, ...outlineOf(text, LONE_SURROGATE) }
}

/** The same text for each spelling of the path of a file that exists. */
export function fileId(path: string): string {
  if (process.platform !== 'win32') return realpathSync(path)
  // Windows ignores case, and writes long paths with a prefix, on which realpathSync fails.
  const plain = path.replace(/^\\\\\?\\UNC\\/i, '\\\\').replace(/^\\\\\?\\/, '')
  return realpathSync(plain).toLowerCase()
}

export function readUnit(path: string): Unit {
  const stats = statSync(path)
  if (!stats.isFile()) throw new TypeError(`${path} is not a file`)
  checkSize(stats.size)
  const bytes = readFileSync(path)
  const encoding = wideEncodingOf(bytes)
  // The compiler reports this only if it reaches the file, and then with the file's name.
  const text = encoding ? `#error "this file is saved as ${encoding}; save it as UTF-8"\n` : normalize(bytes.toString())
  const outline = outlineOf(text, isUtf8(bytes) ? LONE_SURROGATE : REPLACED_BYTE)
  return { id: fileId(path), name: path, path: resolve(path), text, folder: dirname(path), ...outline }
}

export function parseHeaderName(text: string): HeaderName | undefined {
  const [, quoted, bracketed] = /^(?:"([^"]*)"|<([^>]*)>)/.exec(text) ?? []
  const name = quoted ?? bracketed
  return name === undefined ? undefined : { name, isQuoted: quoted !== undefined }
}

/** The path of the file `name` in `folder`, if there is one. */
function fileIn(folder: string, name: string): string | undefined {
  // From a symbolic link, `..` leads to the parent of the link's target.
  const step = (path: string, part: string): string =>
    part === '..' && lstatSync(path).isSymbolicLink() ? dirname(realpathSync(path)) : join(path, part)
  try {
    const mayLeaveLink = name.includes('..') && process.platform !== 'win32'
    const path = isAbsolute(name) ? name : mayLeaveLink ? name.split('/').reduce(step, folder) : join(folder, name)
    return statSync(path).isFile() ? path : undefined
  } catch {
    // A name that no file can have, such as one that is too long, is not found either.
    return undefined
  }
}

/** Finds the includes of one build. It reads each file once, so the build sees one version of it. */
export class Finder {
  private readonly units = new Map<string, Unit>()
  private readonly paths = new Map<string, string | undefined>()

  constructor(
    private readonly headers: ReadonlyMap<string, string>,
    private readonly folders: readonly string[],
  ) {}

  has(header: HeaderName, from: Found, isNext: boolean): boolean {
    return (
      (!isNext && this.headerKey(header, from.unit) !== undefined) || this.locate(header, from, isNext) !== undefined
    )
  }

  find(header: HeaderName, from: Found, isNext: boolean): Found | undefined {
    const key = isNext ? undefined : this.headerKey(header, from.unit)
    if (key !== undefined) {
      return {
        unit: this.remember(`header ${key}`, () => textUnit(key, this.headers.get(key) as string)),
        nextFolder: 0,
      }
    }
    const place = this.locate(header, from, isNext)
    return (
      place && { unit: this.remember(`file ${place.path}`, () => readUnit(place.path)), nextFolder: place.nextFolder }
    )
  }

  private headerKey({ name, isQuoted }: HeaderName, from: Unit): string | undefined {
    const beside = isQuoted && from.folder === undefined ? [posix.join(posix.dirname(from.name), name)] : []
    return [...beside, posix.normalize(name)].find((key) => this.headers.has(key))
  }

  private locate(
    { name, isQuoted }: HeaderName,
    from: Found,
    isNext: boolean,
  ): { path: string; nextFolder: number } | undefined {
    const own = isAbsolute(name) ? '.' : isQuoted && !isNext ? from.unit.folder : undefined
    const beside = own === undefined ? undefined : this.pathOf(own, name)
    if (beside !== undefined) return { path: beside, nextFolder: 0 }
    for (let index = isNext ? from.nextFolder : 0; index < this.folders.length; index++) {
      const path = this.pathOf(this.folders[index] as string, name)
      if (path !== undefined) return { path, nextFolder: index + 1 }
    }
    return undefined
  }

  private pathOf(folder: string, name: string): string | undefined {
    const key = `${folder}\n${name}`
    if (!this.paths.has(key)) this.paths.set(key, fileIn(folder, name))
    return this.paths.get(key)
  }

  private remember(key: string, read: () => Unit): Unit {
    const unit = this.units.get(key) ?? read()
    this.units.set(key, unit)
    return unit
  }
}
