// Finds what each name means, and refuses all that can be refused before the types of the arguments are known.

import { isRecord } from '../../core/checks'
import {
  type AnyFunction,
  childrenOf,
  type FunctionNode,
  isFunction,
  isNative,
  type Node,
  type NodeOf,
  parseFunction,
  refusal,
  scriptOf,
  writtenKey,
} from '../parse-js'
import { builtinNamed, hasAdvice, isBuiltin } from './library'
import { pathOf, type Uses } from './outer'
import { OuterNames } from './outer-names'
import type { Declaration } from './tree'
import type { Names } from './walker'

const NO_EXCEPTIONS = 'a device has no exceptions; return early, or write a flag to an array'
const NO_WAITING = 'a kernel cannot wait or be resumed; write a plain function'
const NO_CLASSES = 'a class cannot run on a device; use a plain object and functions'
const NO_TEXT = 'a device has no strings; give console.log its texts and numbers as separate arguments'

const REFUSED: Partial<Record<Node['type'], string>> = {
  ThisExpression: 'a kernel has no this; its first parameter is the work-item, as in (t, x) => { x[t.x] = 0 }',
  ForInStatement: 'for...in gives strings; use for...of, or count from 0 up to the length',
  TryStatement: NO_EXCEPTIONS,
  ThrowStatement: NO_EXCEPTIONS,
  ClassDeclaration: NO_CLASSES,
  ClassExpression: NO_CLASSES,
  Super: NO_CLASSES,
  MetaProperty: NO_CLASSES,
  TaggedTemplateExpression: NO_TEXT,
  WithStatement: "with cannot be compiled; write the object's name before each field",
  ImportExpression: 'a kernel cannot import; import outside it, and list the names in uses',
}

type Link = NodeOf<'BinaryExpression' | 'LogicalExpression'>

const isLink = (node: Node): node is Link => node.type === 'BinaryExpression' || node.type === 'LogicalExpression'
const hasFunction = (node: Node): boolean => isFunction(node) || childrenOf(node).some(hasFunction)

function reasonToRefuse(node: Node): string | undefined {
  if (isFunction(node) && (node.async || node.generator)) return NO_WAITING
  switch (node.type) {
    case 'Literal':
      return node.regex && 'a device has no strings, and so no regular expressions; compute with numbers'
    case 'ForStatement':
      return node.init?.type === 'VariableDeclaration' && node.init.kind === 'let' && hasFunction(node.init)
        ? "a function in a loop's head would see the variables of the first turn only; define it before the loop"
        : undefined
    case 'TemplateLiteral':
      return node.expressions.length > 0 ? NO_TEXT : undefined
    case 'UnaryExpression':
    case 'BinaryExpression':
      return ['delete', 'in', 'instanceof'].includes(node.operator)
        ? `the fields of an object are fixed on a device, so there is no ${node.operator}; keep a boolean instead`
        : undefined
    case 'Property':
      if (writtenKey(node.key, node.computed) === '__proto__')
        return 'an object has no prototype on a device; spread its fields'
      return node.kind === 'init' ? undefined : 'a getter or setter cannot be compiled; write a function'
    case 'VariableDeclaration':
      return node.kind.includes('using') ? 'a kernel has nothing to dispose of; write const' : undefined
    default:
      return REFUSED[node.type]
  }
}

interface Scope {
  readonly declared: Map<string, Declaration>
  readonly parent?: Scope
  readonly owner: FunctionNode
  /** Whether it is the outermost block of a function. */
  readonly isBody?: boolean
  /** For a function's own scope: the names of the functions that are declared in its inner blocks. */
  readonly inBlocks?: ReadonlySet<string>
}

/** The identifiers that a pattern declares or assigns. */
function namesIn(pattern: Node | null | undefined): NodeOf<'Identifier'>[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern]
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn)
    case 'ObjectPattern':
      return pattern.properties.flatMap((it) => namesIn(it.type === 'Property' ? it.value : it))
    case 'AssignmentPattern':
      return namesIn(pattern.left)
    default:
      return pattern?.type === 'RestElement' ? namesIn(pattern.argument) : []
  }
}

function varsIn(node: Node, found: NodeOf<'Identifier'>[] = []): NodeOf<'Identifier'>[] {
  if (node.type === 'VariableDeclaration' && node.kind === 'var')
    found.push(...node.declarations.flatMap((it) => namesIn(it.id)))
  else if (/Statement$|^SwitchCase$/.test(node.type)) for (const child of childrenOf(node)) varsIn(child, found)
  return found
}

function functionsInBlocks(node: Node, depth = 0): string[] {
  if (node.type === 'FunctionDeclaration') return depth > 1 && node.id ? [node.id.name] : []
  return /Statement$|^SwitchCase$/.test(node.type)
    ? childrenOf(node).flatMap((it) => functionsInBlocks(it, depth + 1))
    : []
}

/**
 * Outside its block, the name of such a function still means it in sloppy mode, but not in strict mode. A function's
 * text does not show its mode.
 */
function refuseOutsideBlock(name: NodeOf<'Identifier'>, innermost: Scope): void {
  for (let scope: Scope | undefined = innermost; scope; scope = scope.parent) {
    const declaration = scope.declared.get(name.name)
    const isTopFunction = declaration?.keyword === 'function' && scope.isBody
    if (declaration && declaration.keyword !== 'var' && !isTopFunction) return
    if ((isTopFunction ? scope.parent : scope)?.inBlocks?.has(name.name)) {
      const reason = `${name.name} is a function of an inner block, and is visible here only in sloppy mode`
      throw refusal(name, `${reason}; declare it before the block, or give it another name`)
    }
    if (declaration) return
  }
}

const find = (scope: Scope | undefined, name: string): Declaration | undefined =>
  scope && (scope.declared.get(name) ?? find(scope.parent, name))

export class NameTable implements Names {
  readonly declarations = new Map<Node, Declaration>()
  readonly hoisted = new Map<FunctionNode, Declaration[]>()
  readonly outer = new Map<Node, { path: string[]; value: unknown }>()
  readonly leftovers = new Map<Node, Node | undefined>()
  /** The functions that have been parsed. */
  readonly loaded = new Map<AnyFunction, FunctionNode>()
  /** The functions that names are declared as. */
  private readonly definitions = new Map<Declaration, FunctionNode>()
  /** The names that each function calls. */
  private readonly callees = new Map<FunctionNode, Node[]>()
  /** The declarations that have been given a value. */
  private readonly initialized = new Set<Declaration>()

  private readonly outerNames: OuterNames

  /** `advice` says how to hand over an outer name that is missing. */
  constructor(
    uses: Uses,
    private readonly advice: (name: string) => string,
  ) {
    this.outerNames = new OuterNames(uses)
  }

  load(fn: AnyFunction, name: string): FunctionNode {
    const known = this.loaded.get(fn)
    if (known) return known
    const { node } = parseFunction(fn, name)
    this.loaded.set(fn, node)
    try {
      this.visit(node as Node, { declared: new Map(), owner: node })
      this.refuseRecursion()
    } catch (error) {
      this.loaded.delete(fn)
      throw error
    }
    return node
  }

  /** The user's function in whose text a node stands. */
  private ownerOf(node: Node): AnyFunction {
    return ([...this.loaded].find(([, root]) => root === scriptOf(node).node) as [AnyFunction, FunctionNode])[0]
  }

  private refuseRecursion(): void {
    const [open, done] = [new Set<FunctionNode>(), new Set<FunctionNode>()]
    const follow = (node: FunctionNode): void => {
      if (done.has(node)) return
      open.add(node)
      for (const name of this.callees.get(node) ?? []) {
        const callee =
          this.definitions.get(this.declarations.get(name) as Declaration) ??
          this.loaded.get(this.outer.get(name)?.value as AnyFunction)
        if (callee && open.has(callee)) throw recursion(name)
        if (callee) follow(callee)
      }
      open.delete(node)
      done.add(node)
    }
    for (const node of this.callees.keys()) follow(node)
  }

  private declare(scope: Scope, { name }: NodeOf<'Identifier'>, keyword?: string): Declaration {
    const declaration = scope.declared.get(name) ?? { name, keyword, isReassigned: false }
    scope.declared.set(name, declaration)
    return declaration
  }

  /** Notes that a pattern's names get a value. With `isAssignment`, that is not their declaration's. */
  private noteWrites(pattern: Node, scope: Scope, isAssignment: boolean): void {
    for (const name of namesIn(pattern)) {
      const declaration = find(scope, name.name)
      if (!declaration) {
        throw refusal(
          name,
          `${name.name} is outside the function, and cannot be assigned on a device; write results to an array`,
        )
      }
      if (isAssignment && declaration.keyword === 'const')
        throw refusal(name, `${name.name} is a constant, and JavaScript throws if it is assigned; declare it with let`)
      declaration.isReassigned ||= isAssignment || this.initialized.has(declaration)
      this.initialized.add(declaration)
    }
  }

  private blockScope(statements: readonly (Node | null | undefined)[], parent: Scope, isBody = false): Scope {
    const scope: Scope = { declared: new Map(), parent, owner: parent.owner, isBody }
    for (const statement of statements) {
      if (statement?.type === 'FunctionDeclaration' && statement.id)
        this.definitions.set(this.declare(scope, statement.id, 'function'), statement)
      if (statement?.type !== 'VariableDeclaration' || statement.kind === 'var') continue
      for (const name of statement.declarations.flatMap((it) => namesIn(it.id)))
        this.declare(scope, name, statement.kind)
    }
    return scope
  }

  private visitFunction(node: FunctionNode, outer: Scope): void {
    const named: Scope = { declared: new Map(), parent: outer, owner: node }
    if (node.id && node.type === 'FunctionExpression') this.definitions.set(this.declare(named, node.id), node)
    if (node.id) this.declarations.set(node.id, find(named, node.id.name) as Declaration)
    const scope: Scope = {
      declared: new Map(),
      parent: named,
      owner: node,
      inBlocks: new Set(functionsInBlocks(node.body)),
    }
    for (const name of node.params.flatMap(namesIn)) this.declare(scope, name)
    for (const parameter of node.params) this.noteWrites(parameter, scope, false)
    const all = varsIn(node.body)
    const repeated = node.params.some(hasFunction) && all.find(({ name }) => scope.declared.has(name))
    if (repeated)
      throw refusal(
        repeated,
        `a default value could see the parameter ${repeated.name}, which this hides; use another name`,
      )
    const vars = all.filter(({ name }) => !scope.declared.has(name))
    this.hoisted.set(node, [...new Set(vars.map((name) => this.declare(scope, name, 'var')))])
    for (const child of [...node.params, node.body]) this.visit(child, scope)
  }

  private isFree(node: Node, scope: Scope): node is NodeOf<'Identifier'> {
    return (
      node.type === 'Identifier' &&
      !find(scope, node.name) &&
      !isBuiltin(node.name) &&
      !this.outerNames.has([node.name], this.ownerOf(node))
    )
  }

  /** Istanbul counts with `cov_1a2b().s[3]++`, and esbuild keeps a function's name with `__name(fn, 'name')`. */
  private noteLeftover(node: Node, scope: Scope): boolean {
    if (node.type === 'UpdateExpression') {
      let root: Node = node.argument
      while (root.type === 'MemberExpression' || root.type === 'CallExpression')
        root = 'object' in root ? root.object : root.callee
      if (this.isFree(root, scope) && root.name.startsWith('cov_')) this.leftovers.set(node, undefined)
    } else if (node.type === 'CallExpression' && node.arguments.length === 2 && this.isFree(node.callee, scope)) {
      const [named, name] = node.arguments as [Node, Node]
      const isOwnFunction =
        isFunction(named) ||
        (named.type === 'Identifier' && this.definitions.has(find(scope, named.name) as Declaration))
      if (isOwnFunction && name.type === 'Literal' && typeof name.value === 'string') {
        this.leftovers.set(node, named)
        this.visit(named, scope)
      }
    }
    return this.leftovers.has(node)
  }

  private visitOuter(path: [Node, string][]): void {
    const names = path.map(([, name]) => name)
    const [[root, name], second] = path as [[Node, string], [Node, string]?]
    const owner = this.ownerOf(root)
    for (let length = names.length; length > 0; length--) {
      if (!this.outerNames.has(names.slice(0, length), owner)) continue
      let value = this.outerNames.valueOf(names.slice(0, length), owner, root)
      let end = length
      // An object may have many functions, and only those that are named need to be fit for a device.
      while (end < names.length && isRecord(value) && Object.hasOwn(value, names[end] as string))
        value = value[names[end++] as string]
      this.outer.set(path[end - 1]?.[0] as Node, { path: names.slice(0, end), value })
      if (typeof value === 'function' && !isNative(value as AnyFunction))
        this.load(value as AnyFunction, names[end - 1] as string)
      else if (typeof value === 'object') this.outerNames.captureAll(value)
      return
    }
    if (name === 'arguments') throw refusal(root, 'a function has no arguments object on a device; name its parameters')
    if ((!isBuiltin(name) && !hasAdvice(name)) || this.outerNames.hides(name, owner))
      throw refusal(root, `${name} is defined outside the function; ${this.advice(name)}`)
    builtinNamed(name, root)
    if (second) builtinNamed(`${name}.${second[1]}`, root)
  }

  /** `a + b + c + ...` nests to the left, and may be too long for recursion. */
  private visitChain(last: Link, scope: Scope): void {
    const operands: Node[] = []
    let node: Node = last
    for (; isLink(node) && !reasonToRefuse(node); node = node.left) operands.push(node.right)
    for (const operand of [node, ...operands.reverse()]) this.visit(operand, scope)
  }

  private visit(node: Node, outer: Scope): void {
    const reason = reasonToRefuse(node)
    if (reason) throw refusal(node, reason)
    if (this.noteLeftover(node, outer)) return
    const path = pathOf(node)
    if (path) refuseOutsideBlock(path[0]?.[0] as NodeOf<'Identifier'>, outer)
    const declaration = path && find(outer, path[0]?.[1] as string)
    if (declaration) this.declarations.set(path[0]?.[0] as Node, declaration)
    else if (path) this.visitOuter(path)
    else if (isFunction(node)) this.visitFunction(node, outer)
    else if (isLink(node)) this.visitChain(node, outer)
    else {
      const scope = this.enter(node, outer)
      for (const child of childrenOf(node)) {
        // A label, or the name of a field, is no variable.
        const isKey =
          'computed' in node &&
          !node.computed &&
          child === (node.type === 'Property' ? node.key : (node as NodeOf<'MemberExpression'>).property)
        const isShorthand = node.type === 'Property' && child === node.value
        if ((!isKey || isShorthand) && !('label' in node && child === node.label)) this.visit(child, scope)
      }
    }
  }

  /** Notes what a node declares, assigns and calls, and gives the scope of its children. */
  private enter(node: Node, scope: Scope): Scope {
    switch (node.type) {
      case 'BlockStatement':
        return this.blockScope(node.body, scope, node === scope.owner.body)
      case 'SwitchStatement':
        return this.blockScope(
          node.cases.flatMap((it) => it.consequent),
          scope,
        )
      case 'ForStatement':
        return this.blockScope([node.init], scope)
      case 'ForOfStatement':
        if (node.left.type !== 'VariableDeclaration') this.noteWrites(node.left, scope, true)
        else if (node.left.kind === 'var') this.noteWrites(node.left.declarations[0]?.id as Node, scope, true)
        return this.blockScope([node.left], scope)
      case 'VariableDeclarator':
        if (node.init) this.noteWrites(node.id, scope, false)
        if (node.id.type === 'Identifier' && isFunction(node.init))
          this.definitions.set(find(scope, node.id.name) as Declaration, node.init)
        break
      case 'AssignmentExpression':
      case 'UpdateExpression':
        this.noteWrites('left' in node ? node.left : node.argument, scope, true)
        break
      case 'CallExpression': {
        const callee =
          node.callee.type === 'SequenceExpression' ? (node.callee.expressions.at(-1) as Node) : node.callee
        this.callees.set(scope.owner, [...(this.callees.get(scope.owner) ?? []), callee])
      }
    }
    return scope
  }
}

export function recursion(node: Node): TypeError {
  return refusal(
    node,
    'a function cannot call itself on a device; write a loop, with an array such as new Int32Array(32) for a stack',
  )
}
