// Writes docs/api.md from the typings of a built checkout. With --check, it fails instead if that page is out of date.

import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import ts from 'typescript'
import { root, stop } from './support.mjs'

const ENTRY_POINTS = {
  'opencl-napi': 'index.d.ts',
  'opencl-napi/array': 'dist/array/index.d.ts',
  'opencl-napi/linalg': 'dist/linalg/index.d.ts',
  'opencl-napi/kernel': 'dist/kernel/index.d.ts',
}
const GROUPS = /** @type {const} */ ([
  ['Functions', ts.SymbolFlags.Function | ts.SymbolFlags.Variable],
  ['Classes', ts.SymbolFlags.Class],
  ['Options and results', ts.SymbolFlags.Interface],
  ['Types', ts.SymbolFlags.TypeAlias],
])
/** A built-in base, such as `Error`, is a variable too, and so has neither of these flags alone. */
const HIDDEN_BASES = [ts.SymbolFlags.Interface, ts.SymbolFlags.Class]
const INTRODUCTION = `# API reference

Generated from the typings by \`npm run docs\`. To change it, edit the doc comments in \`src/\`, \`lib/\` or \`typings/\`.
Start with [the guide](guide.md); \`opencl-napi/nooocl\` is in [nooocl.md](nooocl.md).`

const files = Object.values(ENTRY_POINTS).map((file) => join(root, file))
for (const file of files) if (!existsSync(file)) stop(`${file} is missing; run \`npm run build\` first.`)
const program = ts.createProgram(files, { module: ts.ModuleKind.Node16, target: ts.ScriptTarget.ES2023, types: [] })
const checker = program.getTypeChecker()

/** @param {ts.Node} node */
const docOf = (node) =>
  ts
    .getJSDocCommentsAndTags(node)
    .map((doc) => ts.getTextOfJSDocComment(doc.comment))
    .join(' ')
    .replace(/\s+/g, ' ')

/** @param {ts.Node} node */
const textOf = (node) => node.getText().replace(/^(export )?(declare )?|;$/g, '')

/**
 * `scope` and `Scope` would otherwise share an anchor.
 * @param {ts.Symbol} symbol
 */
const titleOf = (symbol) => (symbol.flags & GROUPS[0][1] ? `function ${symbol.name}` : symbol.name)

/** @param {ts.Symbol} symbol */
const anchorOf = (symbol) => `#${titleOf(symbol).toLowerCase().replace(' ', '-')}`

/**
 * One line of a table.
 * @param {string[]} signatures
 * @param {string} doc
 */
function row(signatures, doc) {
  const code = signatures
    .map((text) => text.replace(/\s+/g, ' '))
    .map((text) => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``))
  return `| ${[code.join('<br>'), doc].map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}

/**
 * A type's own members, and those of the bases that have no section of their own.
 * @param {ts.Symbol} symbol
 * @param {Set<ts.Symbol>} exported
 * @returns {{ members: ts.NamedDeclaration[], bases: string[] }}
 */
function shapeOf(symbol, exported) {
  /** @type {ReturnType<typeof shapeOf>} */
  const shape = { members: [], bases: [] }
  let own = 0
  for (const node of symbol.declarations ?? []) {
    if (!ts.isClassDeclaration(node) && !ts.isInterfaceDeclaration(node)) continue
    shape.members.splice(own, 0, ...node.members)
    own += node.members.length
    for (const base of node.heritageClauses?.flatMap((clause) => clause.types) ?? []) {
      const inner = checker.getTypeAtLocation(base).getSymbol()
      const isHidden = inner && HIDDEN_BASES.includes(inner.flags) && !exported.has(inner)
      // A base class has the basic facts of an object, which a reader needs first.
      if (isHidden && inner.flags === ts.SymbolFlags.Class) shape.members.unshift(...shapeOf(inner, exported).members)
      else if (isHidden) shape.members.push(...shapeOf(inner, exported).members)
      else
        shape.bases.push(
          inner && exported.has(inner) ? `[\`${base.getText()}\`](${anchorOf(inner)})` : `\`${base.getText()}\``,
        )
    }
  }
  return shape
}

/**
 * Overloads with one description share a row.
 * @param {ts.NamedDeclaration[]} members
 */
function table(members) {
  /** @type {Map<string, ts.NamedDeclaration[]>} */
  const rows = new Map()
  for (const member of members) {
    if (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier) continue
    if (member.name && ts.isPrivateIdentifier(member.name)) continue
    const key = `${member.name?.getText()} ${docOf(member)}`
    rows.set(key, [...(rows.get(key) ?? []), member])
  }
  const lines = [...rows.values()].map((overloads) => row(overloads.map(textOf), docOf(overloads[0])))
  return lines.length > 0 ? ['| Member | Description |', '|---|---|', ...lines].join('\n') : ''
}

/**
 * @param {ts.Symbol} symbol
 * @param {Set<ts.Symbol>} exported
 */
function section(symbol, exported) {
  const nodes = symbol.declarations ?? []
  const heading = `#### ${titleOf(symbol)}`
  if (!(symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface))) {
    return [heading, ...nodes.flatMap((node) => [docOf(node), `\`\`\`ts\n${textOf(node)}\n\`\`\``])]
  }
  const { members, bases } = shapeOf(symbol, exported)
  const parameters = nodes
    .filter((node) => ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node))
    .flatMap(ts.getEffectiveTypeParameterDeclarations)
    .map((node) => `\`${node.getText()}\``)
  const notes = [
    parameters.length > 0 && `Type parameters: ${[...new Set(parameters)].join(', ')}.`,
    bases.length > 0 && `Extends ${bases.join(' and ')}.`,
  ]
  return [heading, [...nodes.map(docOf), ...notes].filter(Boolean).join(' '), table(members)]
}

/** @param {string} file */
function exportsOf(file) {
  const module = checker.getSymbolAtLocation(/** @type {ts.SourceFile} */ (program.getSourceFile(join(root, file))))
  const symbols = module ? checker.getExportsOfModule(module) : []
  return symbols.map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
}

const exported = new Set(Object.values(ENTRY_POINTS).flatMap(exportsOf))
const contents = ['| Entry point | Kind | Names |', '|---|---|---|']
/** @type {string[]} */
const blocks = []
for (const [entryPoint, file] of Object.entries(ENTRY_POINTS)) {
  blocks.push(`## ${entryPoint}`)
  for (const group of GROUPS) {
    const symbols = exportsOf(file).filter((symbol) => GROUPS.find(([, flags]) => symbol.flags & flags) === group)
    if (symbols.length === 0) continue
    symbols.sort((a, b) => a.name.localeCompare(b.name, 'en'))
    contents.push(
      `| \`${entryPoint}\` | ${group[0]} | ${symbols.map((it) => `[${it.name}](${anchorOf(it)})`).join(', ')} |`,
    )
    blocks.push(`### ${group[0]}`, ...symbols.flatMap((symbol) => section(symbol, exported)))
  }
}

const page = join(root, 'docs', 'api.md')
const text = `${[INTRODUCTION, contents.join('\n'), ...blocks].filter(Boolean).join('\n\n')}\n`
if (!parseArgs({ options: { check: { type: 'boolean' } } }).values.check) writeFileSync(page, text)
else if (readFileSync(page, 'utf8').replaceAll('\r\n', '\n') !== text)
  stop('docs/api.md is out of date; run `npm run docs`.')
