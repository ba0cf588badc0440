// Reads the typings that napi-rs writes while it compiles the addon.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../support.mjs'
import { parse, readDeclarations } from './declarations.mjs'

/** How each kind of napi-rs's entries begins in TypeScript. A class comes as a struct, and then its impl. */
const KEYWORDS = { struct: 'class', impl: 'class', interface: 'interface', string_enum: 'enum' }

/** @param {{ kind: string, name: string, js_doc: string, def: string }} entry */
function toTypeScript({ kind, name, js_doc, def }) {
  const text = def
    .replaceAll('r#', '')
    .replaceAll('internal.', '')
    .replaceAll('Promise<undefined>', 'Promise<void>')
    .replaceAll('(arg: T', '(...args: T')
    .replace(/(\w+): (?=Optional<)/g, '$1?: ')
  return js_doc + (kind === 'fn' ? text : `${KEYWORDS[kind]} ${name} {\n${text}\n}`)
}

/**
 * A field of the type `Extends<Base>` stands for the fields of `Base`.
 * @param {import('./declarations.mjs').Declaration} declaration
 */
function withBases(declaration) {
  const bases = declaration.members.map(({ signatures }) => /: Extends<(\w+)>/.exec(signatures[0])?.[1])
  const members = declaration.members.filter((_, index) => !bases[index])
  return { ...declaration, members, bases: bases.filter((base) => base !== undefined) }
}

/**
 * @param {string} file napi-rs's file, with one entry of JSON on each line.
 * @returns The declarations for users, and those of the namespace `internal`.
 */
export function readNapiTypings(file) {
  const lines = readFileSync(file, 'utf8').split('\n').filter(Boolean)
  const entries = lines.map((line) => JSON.parse(line))
  const conversions = parse(readFileSync(join(root, 'typings', 'binding', 'conversions.d.ts'), 'utf8'))
  const aliases = new Map(conversions.map((alias) => [alias.name.text, alias]))
  /** @param {string | undefined} namespace */
  const read = (namespace) =>
    entries
      .filter((entry) => entry.js_mod === namespace)
      .flatMap((entry) => readDeclarations(toTypeScript(entry), aliases).map(withBases))
  return { forUsers: read(undefined), internal: read('internal') }
}
