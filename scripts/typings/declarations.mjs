// Declarations as data: reading them from TypeScript text, and writing them back.

import ts from 'typescript'

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {string} doc
 * @property {string[]} signatures One for each overload.
 *
 * @typedef {object} Declaration
 * @property {'class' | 'interface' | 'function' | 'type'} kind
 * @property {string} name
 * @property {string} doc
 * @property {string} text A function's signature, what a type stands for, or a class's type parameters.
 * @property {string[]} bases
 * @property {Member[]} members
 *
 * @typedef {Map<string, ts.TypeAliasDeclaration>} Aliases
 */

/** @param {string} text */
export function parse(text) {
  return ts.createSourceFile('declarations.ts', text, ts.ScriptTarget.Latest, true).statements
}

/** @param {ts.Node} node */
function docOf(node) {
  const comments = ts.getJSDocCommentsAndTags(node).map((doc) => ts.getTextOfJSDocComment(doc.comment))
  return comments.join(' ').replace(/\s+/g, ' ')
}

/**
 * A node's text, with each use of one of `aliases` replaced by what it stands for.
 * @param {ts.Node} node
 * @param {Aliases} aliases
 * @param {Map<string, string>} [bound] The type arguments of the alias that is being replaced.
 * @returns {string}
 */
function textOf(node, aliases, bound = new Map()) {
  // napi-rs takes our `Value` for serde's.
  if (node.kind === ts.SyntaxKind.AnyKeyword) return 'unknown'
  if (ts.isTypeReferenceNode(node)) {
    const name = node.typeName.getText()
    const alias = aliases.get(name)
    const given = (node.typeArguments ?? []).map((argument) => textOf(argument, aliases, bound))
    const parameters = (alias?.typeParameters ?? []).map((parameter, index) => [parameter.name.text, given[index]])
    const replacement = alias ? textOf(alias.type, aliases, new Map(parameters)) : bound.get(name)
    if (replacement) return replacement
  }
  const source = node.getSourceFile().text
  let [text, end] = ['', node.getStart()]
  node.forEachChild((child) => {
    const inner = textOf(child, aliases, bound)
    const needsParentheses = ts.isArrayTypeNode(node) && inner.includes(' | ') && !inner.startsWith('(')
    text += source.slice(end, child.getStart()) + (needsParentheses ? `(${inner})` : inner)
    end = child.end
  })
  return text + source.slice(end, node.end)
}

/**
 * A member or a function as a declaration file has it: with no body, and no `this` parameter.
 * @param {ts.NamedDeclaration & { type?: ts.TypeNode, body?: ts.Node }} node
 * @param {Aliases} aliases
 */
function signatureOf(node, aliases) {
  const whole = textOf(node, aliases)
  const head = node.body ? whole.slice(0, -textOf(node.body, aliases).length) : whole
  return head
    .replace(/\s+/g, ' ')
    .replace(/(?<=\() |,? (?=\))| $/g, '')
    .replace(/(?<=\()this: [\w.]+(, )?/, '')
    .replace(/^get (\w+)\(\)/, 'readonly $1')
    .replace(/^function /, '')
    .replaceAll('api.', '')
}

/**
 * Overloads become one member. The implementation that follows them is left out.
 * @param {readonly (ts.ClassElement | ts.TypeElement)[]} nodes
 * @param {Aliases} aliases
 */
function membersOf(nodes, aliases) {
  /** @type {Map<string, Member>} */
  const members = new Map()
  for (const node of nodes) {
    const name = node.name?.getText() ?? 'constructor'
    const known = members.get(name)
    if (!known) members.set(name, { name, doc: docOf(node), signatures: [signatureOf(node, aliases)] })
    else if (!('body' in node && node.body)) known.signatures.push(signatureOf(node, aliases))
  }
  return [...members.values()]
}

/**
 * The classes, interfaces, functions and string enums in a text. An enum becomes the union of its values.
 * @param {string} source
 * @param {Aliases} [aliases]
 * @returns {Declaration[]}
 */
export function readDeclarations(source, aliases = new Map()) {
  return parse(source).flatMap((node) => {
    const common = { name: ts.getNameOfDeclaration(node)?.getText() ?? '', doc: docOf(node), bases: [], members: [] }
    if (ts.isFunctionDeclaration(node)) return { ...common, kind: 'function', text: signatureOf(node, aliases) }
    if (ts.isEnumDeclaration(node)) {
      return { ...common, kind: 'type', text: node.members.map((member) => member.initializer?.getText()).join(' | ') }
    }
    if (!ts.isClassDeclaration(node) && !ts.isInterfaceDeclaration(node)) return []
    return {
      ...common,
      kind: ts.isClassDeclaration(node) ? 'class' : 'interface',
      text: node.typeParameters ? `<${node.typeParameters.map((it) => it.getText()).join(', ')}>` : '',
      bases: node.heritageClauses?.flatMap((clause) => clause.types.map((base) => base.getText())) ?? [],
      members: membersOf(node.members, aliases),
    }
  })
}

/**
 * @param {string} doc
 * @param {string} line
 */
const documented = (doc, line, indent = '') => `${doc && `${indent}/** ${doc} */\n`}${indent}${line}\n`

/** @param {Declaration} declaration */
export function writeDeclaration({ kind, name, doc, text, bases, members }) {
  if (kind === 'function') return documented(doc, `export declare function ${text}`)
  if (kind === 'type') return documented(doc, `export type ${name} = ${text}`)
  const body = members.flatMap((member) => member.signatures.map((line) => documented(member.doc, line, '  '))).join('')
  const head = `${kind === 'class' ? 'declare class' : 'interface'} ${name}${text}`
  return documented(doc, `export ${head}${bases.length > 0 ? ` extends ${bases.join(', ')}` : ''} {\n${body}}`)
}
