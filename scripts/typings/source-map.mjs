// The declaration map of index.d.ts. With it, "go to definition" in a checkout opens the Rust or TypeScript source.

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { addMapping, GenMapping, toEncodedMap } from '@jridgewell/gen-mapping'
import { root } from '../support.mjs'
import { parse } from './declarations.mjs'

/** @typedef {{ path: string, text: string }} SourceFile */

/** @param {string[]} folders */
function filesIn(...folders) {
  const paths = folders.flatMap((folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`))
  const sources = paths.filter((path) => /\.(rs|ts)$/.test(path) && !/\b(index|internal)\.ts$/.test(path))
  return sources.sort().map((path) => ({ path, text: readFileSync(join(root, path), 'utf8') }))
}

/**
 * The end of the first match of `pattern`. With `block`, only the text from a match of that to its closing brace counts.
 * @param {SourceFile[]} files
 * @param {string} pattern
 * @param {string} [block]
 */
function find(files, pattern, block) {
  const whole = new RegExp(block ? `${block}\\b(?:(?!^}).)*?${pattern}` : pattern, 'ms')
  for (const { path, text } of files) {
    const match = whole.exec(text)
    const lines = match && text.slice(0, match.index + match[0].length).split('\n')
    if (lines) return { source: path, original: { line: lines.length, column: lines[lines.length - 1].length } }
  }
}

/**
 * @param {string} typings
 * @param {import('./index.mjs').InfoDeclaration[]} infoTable
 */
export function mapToSources(typings, infoTable) {
  const rust = filesIn('src/node', 'src/node/classes', 'src/node/functions')
  const [library, tables, written] = [
    filesIn('lib', 'lib/core', 'lib/classes'),
    filesIn('src/cl/info'),
    filesIn('typings'),
  ]
  const [generics] = filesIn('typings/binding').filter(({ path }) => path.includes('generics'))

  /**
   * @param {string} name
   * @param {string} [owner]
   */
  function locate(name, owner) {
    const row = infoTable.find((it) => it.owner === owner && it.name === name)
    if (row) return find(tables, owner ? `^ +(?=${row.constant}( live)?:)` : `: (?=${row.constant}, ")`)
    const snakeCase = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
    const exactly = `(?=${name.replace(/\W/g, '\\$&')}(?!\\w))`
    if (!owner) {
      return (
        find(rust, `^#\\[napi[^\\n]*\\npub (?:(?:struct|enum) ${exactly}|fn (?=${snakeCase}\\b))`) ??
        find(library, `^export (?:async )?(?:class|function|const) ${exactly}`) ??
        find([...written, generics], `^(?:export )?(?:interface|type) ${exactly}`)
      )
    }
    const inTypeScript = `^  (?:get |readonly |protected )?${exactly}`
    return (
      find(library, inTypeScript, `^(?:export )?class ${owner}`) ??
      find(
        rust,
        `(?:js_name = "${name}"[^\\n]*\\n +pub fn |pub fn (?=${snakeCase}\\b))`,
        `^#\\[napi\\]\\s+impl ${owner}`,
      ) ??
      find(rust, `pub (?:r#)?(?=${snakeCase}:)`, `^pub struct ${owner}`) ??
      find(written, inTypeScript, `^export (?:interface|declare class) ${owner}`)
    )
  }

  const map = new GenMapping({ file: 'index.d.ts' })
  /**
   * @param {import('typescript').Node | undefined} name
   * @param {string} [owner]
   */
  function add(name, owner) {
    const place = name && locate(name.getText(), owner)
    if (!name || !place) return
    const { line, character } = name.getSourceFile().getLineAndCharacterOfPosition(name.getStart())
    // Editors look up both ends of the name.
    for (const width of [0, name.getWidth()]) {
      const original = { ...place.original, column: place.original.column + width }
      addMapping(map, { source: place.source, original, generated: { line: line + 1, column: character + width } })
    }
  }
  for (const node of parse(typings)) {
    const name = node.name ?? node.declarationList?.declarations[0].name
    add(name)
    for (const member of node.members ?? []) add(member.name, name.text)
  }
  const { sourcesContent: _, ...encoded } = toEncodedMap(map)
  return JSON.stringify(encoded)
}
