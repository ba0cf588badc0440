// Writes index.d.ts, and the types of the addon's internal functions. docs/architecture.md says what goes into them.

import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { root } from '../support.mjs'
import { readDeclarations, writeDeclaration } from './declarations.mjs'
import { readNapiTypings } from './napi.mjs'
import { mapToSources } from './source-map.mjs'

/**
 * @typedef {import('./declarations.mjs').Declaration} Declaration
 * @typedef {{ owner?: string, name: string, typing: string, doc: string, constant: string }} InfoDeclaration
 */

/** @param {string} path */
const read = (path) => readFileSync(join(root, path), 'utf8').replaceAll('\r\n', '\n')

/** @param {string} folder */
function readFolder(folder) {
  const names = readdirSync(join(root, folder)).filter((name) => name.endsWith('.ts'))
  return names.sort().map((name) => read(join(folder, name)))
}

/**
 * An unchanged file keeps its time, so that the compiler does not start over.
 * @param {string} path
 * @param {string} text
 */
function write(path, text) {
  if (!existsSync(join(root, path)) || read(path) !== text) writeFileSync(join(root, path), text)
}

/**
 * Adds one part of a declaration. A member that is there already gets the part's signatures, and keeps its doc.
 * @param {Map<string, Declaration>} all
 * @param {Declaration} part
 */
function merge(all, part) {
  const known = all.get(part.name) ?? { ...part, members: [] }
  for (const member of part.members) {
    const same = known.members.find(({ name }) => name === member.name)
    if (same) same.signatures = member.signatures
    else if (member.doc) known.members.push(member)
  }
  const bases = part.bases.length > 0 ? part.bases : known.bases
  all.set(part.name, { ...known, bases, doc: known.doc || part.doc, text: part.text || known.text })
}

/**
 * @param {InfoDeclaration} row
 * @param {Map<string, Declaration>} all
 * @returns {Declaration}
 */
function declareInfo({ owner, name, typing, doc }, all) {
  if (!owner) return { kind: 'type', name, doc, text: typing, bases: [], members: [] }
  // A record leaves out what the driver lacks, where a class's property is `undefined`.
  const isOptional = all.get(owner)?.kind === 'interface' && typing.endsWith(' | undefined')
  const signature = `readonly ${isOptional ? `${name}?: ${typing.replace(' | undefined', '')}` : `${name}: ${typing}`}`
  return { kind: 'class', name: owner, doc: '', text: '', bases: [], members: [{ name, doc, signatures: [signature] }] }
}

/**
 * Gives a class its base and its constructor, and takes out the members that its base has.
 * @param {Declaration} declaration
 * @param {Map<string, Declaration>} all
 */
function finishClass(declaration, all) {
  const bases = declaration.bases.length > 0 || declaration.name === 'CLWrapper' ? declaration.bases : ['CLWrapper']
  const inherited = new Set(all.get(bases[0])?.members.map(({ name }) => name))
  const hidden = { name: 'constructor', doc: '', signatures: ['protected constructor()'] }
  const creator = declaration.members.find(({ name }) => name === 'constructor') ?? hidden
  const members = declaration.members.filter((member) => member !== creator && !inherited.has(member.name))
  return { ...declaration, bases, members: [creator, ...members] }
}

/**
 * @param {Declaration[]} fromNapi
 * @param {InfoDeclaration[]} infoTable
 */
function publicDeclarations(fromNapi, infoTable) {
  /** @type {Map<string, Declaration>} */
  const all = new Map()
  const halves = [read('lib/core/wrapper.ts'), ...readFolder('lib/classes')].flatMap((text) => readDeclarations(text))
  for (const part of [...fromNapi, ...halves.filter(({ kind }) => kind === 'class')]) merge(all, part)
  for (const part of readDeclarations(read('typings/binding/generics.d.ts'))) merge(all, part)
  for (const row of infoTable) merge(all, declareInfo(row, all))
  // napi-rs's order follows the compiler's, which may change.
  const sorted = [...all.values()].sort((a, b) => (`${a.kind} ${a.name}` < `${b.kind} ${b.name}` ? -1 : 1))
  return sorted.map((declaration) => (declaration.kind === 'class' ? finishClass(declaration, all) : declaration))
}

/**
 * @param {Declaration[]} declarations
 * @param {string} publicTypings
 */
function internalTypings(declarations, publicTypings) {
  const sorted = declarations.toSorted((a, b) => (a.name < b.name ? -1 : 1))
  const functions = sorted.filter(({ kind }) => kind === 'function')
  const members = functions.map(({ name, doc, text }) => ({ name, doc, signatures: [text] }))
  const namespace = { kind: 'interface', name: 'Internal', doc: '', text: '', bases: [], members }
  const body = [namespace, ...sorted.filter(({ kind }) => kind !== 'function')].map(writeDeclaration).join('\n')
  const code = body.replace(/\/\*\*.*?\*\/|'\w+'/g, '')
  const used = [...publicTypings.matchAll(/^export (?:declare class|interface|type) (\w+)/gm)]
    .map((match) => match[1])
    .filter((name) => new RegExp(`\\b${name}\\b`).test(code))
  const header = '// Generated by scripts/typings/ from the `internal` namespace in src/node/. Edit that.\n'
  return [header, `import type { ${[...new Set(used)].join(', ')} } from '../../index'\n`, body].join('\n')
}

/**
 * @param {string} binary The addon, which is asked for the info table.
 * @param {string} napiTypings The file that napi-rs wrote while it compiled that addon.
 */
export function writeTypings(binary, napiTypings) {
  /** @type {InfoDeclaration[]} */
  const infoTable = createRequire(import.meta.url)(binary).internal.declareInfo()
  const { forUsers, internal } = readNapiTypings(napiTypings)
  const text = [
    '// Generated by scripts/typings/ from src/, lib/classes/ and typings/. Edit those.\n',
    '/// <reference lib="esnext.disposable" />\n',
    ...publicDeclarations(forUsers, infoTable).map(writeDeclaration),
    ...readFolder('typings'),
  ].join('\n')
  write('index.d.ts', text)
  write('index.d.ts.map', mapToSources(text, infoTable))
  write('lib/core/internal.ts', internalTypings(internal, text))
}
