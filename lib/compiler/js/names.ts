// Finds what each name means, and refuses all that can be refused before the types of the arguments are known.
//
// A library has much that a kernel never reaches. So in a helper a refusal is only noted, and thrown if it is reached.

import {
  type AnyFunction,
  type ClassNode,
  childrenOf,
  type FunctionNode,
  hasFunction,
  isClass,
  isFunction,
  type Node,
  type NodeOf,
  parseFunction,
  type Refused,
  refusal,
  refusedIn,
  type Script,
  scriptOf,
  writtenKey,
} from '../parse-js'
import { builtinNamed, hasAdvice, isBuiltin } from './library'
import { type Found, OuterNames } from './outer/names'
import { Snapshots } from './outer/snapshots'
import { pathOf, type Uses } from './outer/uses'
import { find, functionsInBlocks, namesIn, ownerOfThis, refuseOutsideBlock, type Scope, varsIn } from './scopes'
import { reasonToRefuse } from './syntax'
import type { Declaration } from './tree'
import type { Names, OuterName, Snapshot } from './walker'

type Link = NodeOf<'BinaryExpression' | 'LogicalExpression'>
type Root = FunctionNode | ClassNode

/** The function that a text belongs to. A helper that is `'named'` is sure to be meant, unlike a method of a class. */
interface Source {
  readonly fn: AnyFunction
  readonly role: 'kernel' | 'named' | 'helper' | 'builtin'
}

const isLink = (node: Node): node is Link => node.type === 'BinaryExpression' || node.type === 'LogicalExpression'

export class NameTable implements Names {
  readonly declarations = new Map<Node, Declaration>()
  readonly hoisted = new Map<FunctionNode, Declaration[]>()
  readonly withArguments = new Set<FunctionNode>()
  readonly outer = new Map<Node, OuterName>()
  readonly leftovers = new Map<Node, Node | undefined>()
  readonly refused = new Map<Node | FunctionNode, Refused>()
  /** The functions that have been parsed. */
  readonly loaded = new Map<AnyFunction, Root>()
  private readonly sources = new Map<Script, Source>()
  /** The declarations of functions and classes. */
  private readonly definitions = new Set<Declaration>()
  /** The declarations that have been given a value. */
  private readonly initialized = new Set<Declaration>()
  /** The names that `uses` lacks, each with its first place. */
  private readonly missing = new Map<string, Node>()
  private isMade = false
  private readonly outerNames: OuterNames
  private readonly snapshots = new Snapshots((fn, name, isNamed) => this.prepare(fn, name, isNamed))

  /** `advice` says how to hand over outer names that are missing. */
  constructor(
    uses: Uses,
    private readonly advice: (names: readonly string[]) => string,
  ) {
    this.outerNames = new OuterNames(uses)
  }

  /** Parses and checks the user's own function, and copies what it uses. */
  kernel(fn: AnyFunction, name: string): FunctionNode {
    const node = this.load(fn, name, 'kernel')
    if (isClass(node)) throw refusal(node, 'a kernel is a function, not a class; write a function that uses the class')
    this.isMade = true
    const [first] = this.missing.values()
    if (first) throw refusal(first, this.reasonForMissing([...this.missing.keys()]))
    return node
  }

  helper(fn: AnyFunction, name: string): Root {
    return this.load(fn, name, 'helper')
  }

  builtin(fn: AnyFunction, name: string): FunctionNode {
    return this.load(fn, name, 'builtin') as FunctionNode
  }

  isBuiltin(node: Node | FunctionNode): boolean {
    return this.sourceOf(node).role === 'builtin'
  }

  snapshotOf(original: object, name: string, isPrototype?: boolean): Snapshot {
    return this.snapshots.of(original, name, isPrototype)
  }

  private reasonForMissing(names: readonly string[]): string {
    return `${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} defined outside the function; ${this.advice(names)}`
  }

  private sourceOf(node: Node | FunctionNode): Source {
    return this.sources.get(scriptOf(node)) as Source
  }

  private load(fn: AnyFunction, name: string, role: Source['role']): Root {
    const known = this.loaded.get(fn)
    if (known) return known
    const script = parseFunction(fn, name)
    const { node } = script
    this.loaded.set(fn, node)
    this.sources.set(script, { fn, role })
    this.attempt(node as Node, { declared: new Map(), owner: node })
    return node
  }

  /** Reads a function that may be needed. If it cannot be parsed, that is said when it is. */
  private prepare(fn: AnyFunction, name: string, isNamed: boolean): void {
    try {
      this.load(fn, isNamed ? name : fn.name || name, isNamed ? 'named' : 'helper')
    } catch (error) {
      if (isNamed || !(error instanceof TypeError)) throw error
    }
  }

  /** Visits a part that a helper may never reach. */
  private attempt(node: Node, scope: Scope): void {
    try {
      this.visit(node, scope)
    } catch (error) {
      const refused = refusedIn(error)
      if (!refused || this.sourceOf(node).role === 'kernel') throw error
      this.refused.set(node, refused)
    }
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
        this.definitions.add(this.declare(scope, statement.id, 'function'))
      if (statement?.type === 'ClassDeclaration' && statement.id)
        this.definitions.add(this.declare(scope, statement.id, 'class'))
      if (statement?.type !== 'VariableDeclaration' || statement.kind === 'var') continue
      for (const name of statement.declarations.flatMap((it) => namesIn(it.id)))
        this.declare(scope, name, statement.kind)
    }
    return scope
  }

  private visitFunction(node: FunctionNode, outer: Scope): void {
    const named: Scope = { declared: new Map(), parent: outer, owner: node }
    if (node.id && node.type === 'FunctionExpression') this.definitions.add(this.declare(named, node.id))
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

  /** A class from outside has been defined already, and its public methods are read as functions of their own. */
  private visitClass(node: ClassNode, outer: Scope): void {
    const isFromOutside = scriptOf(node).node === node
    const named: Scope = { declared: new Map(), parent: outer, owner: outer.owner }
    if (node.id && node.type === 'ClassDeclaration')
      this.declarations.set(node.id, find(outer, node.id.name) as Declaration)
    if (node.id && !isFromOutside) this.declarations.set(node, this.declare(named, node.id, 'const'))
    if (node.superClass && !isFromOutside) this.visit(node.superClass, named)
    const scope: Scope = { declared: new Map(), parent: named, owner: node }
    for (const member of node.body.body) {
      if (member.type === 'StaticBlock') {
        const variable = varsIn({ ...member, type: 'BlockStatement' })[0]
        if (variable && !isFromOutside)
          throw refusal(variable, 'a static block cannot have a var on a device; write let')
        if (!isFromOutside) this.visit(member, scope)
        continue
      }
      const isMethod = member.type === 'MethodDefinition'
      const isNeeded = isMethod
        ? member.kind === 'constructor' || member.key.type === 'PrivateIdentifier'
        : !member.static
      if (isFromOutside && !isNeeded) continue
      if (member.computed && !isMethod && writtenKey(member.key, true) === undefined)
        throw refusal(member.key, 'the name of a field cannot be computed on a device; write it out')
      if (member.computed) this.visit(member.key, named)
      if (member.value) this.attempt(member.value, scope)
    }
  }

  /** Whether a name is one that a tool has added, and none that the user has written or listed. */
  private isFromTool(node: Node, scope: Scope, test: (name: string, value: unknown) => boolean): boolean {
    if (node.type !== 'Identifier' || find(scope, node.name) || isBuiltin(node.name)) return false
    const { fn, role } = this.sourceOf(node)
    if (this.outerNames.isListed(node.name, fn)) return false
    return test(node.name, role === 'kernel' ? undefined : this.outerNames.find([node.name], fn, true, node)?.value)
  }

  /** Istanbul counts with `cov_1a2b().s[3]++`, and esbuild keeps a function's name with `__name(fn, 'name')`. */
  private noteLeftover(node: Node, scope: Scope): boolean {
    if (node.type === 'UpdateExpression') {
      let root: Node = node.argument
      while (root.type === 'MemberExpression' || root.type === 'CallExpression')
        root = 'object' in root ? root.object : root.callee
      const isCounter = root.type === 'Identifier' && root.name.startsWith('cov_')
      if (isCounter && this.isFromTool(root, scope, () => true)) this.leftovers.set(node, undefined)
    } else if (node.type === 'CallExpression' && node.arguments.length === 2) {
      const [named, name] = node.arguments as [Node, Node]
      const isDefinition =
        isFunction(named) ||
        isClass(named) ||
        (named.type === 'ThisExpression' && isClass(scope.owner)) ||
        (named.type === 'Identifier' && this.definitions.has(find(scope, named.name) as Declaration))
      const setsName = (_: string, value: unknown): boolean => value === undefined || /["']name["']/.test(String(value))
      if (
        isDefinition &&
        name.type === 'Literal' &&
        typeof name.value === 'string' &&
        this.isFromTool(node.callee, scope, setsName)
      ) {
        this.leftovers.set(node, named)
        this.visit(named, scope)
      }
    }
    return this.leftovers.has(node)
  }

  private visitOuter(path: [Node, string][], scope: Scope): void {
    const names = path.map(([, name]) => name)
    const [[root, name], second] = path as [[Node, string], [Node, string]?]
    const { fn, role } = this.sourceOf(root)
    if (name === 'arguments') {
      const owner = ownerOfThis(scope)
      if (!owner || isClass(owner) || (role === 'kernel' && owner === scriptOf(root).node))
        throw refusal(root, 'a kernel or an arrow function has no arguments object on a device; name its parameters')
      this.withArguments.add(owner)
      return
    }
    const found = role === 'builtin' ? undefined : this.outerNames.find(names, fn, role !== 'kernel', root)
    if (found) this.noteFound(path[found.length - 1]?.[0] as Node, names, found)
    else if ((isBuiltin(name) || hasAdvice(name)) && (role === 'builtin' || !this.outerNames.hides(name, fn))) {
      builtinNamed(name, root)
      if (second) builtinNamed(`${name}.${second[1]}`, root)
    } else this.noteMissing(root, name)
  }

  private noteFound(node: Node, names: readonly string[], found: Found): void {
    const [path, keys] = [names.slice(0, found.length), names.slice(found.length)]
    const copy = ({ value, isListed }: Found): OuterName => {
      this.snapshots.take(value, path.at(-1) as string, keys, isListed)
      return { path, value }
    }
    const { findAgain } = found
    if (!findAgain) {
      this.outer.set(node, copy(found))
      return
    }
    // A function may name a constant that is declared below `createKernel`, so that is copied when it is first needed.
    let late: OuterName | undefined
    this.outer.set(node, {
      path,
      get value(): unknown {
        late ??= copy(findAgain())
        return late.value
      },
    })
  }

  private noteMissing(node: Node, name: string): void {
    const { role } = this.sourceOf(node)
    // A helper may well name `Error` or `Date` in a part that is never reached.
    if (role !== 'kernel' && name in globalThis) builtinNamed(name, node)
    // Once the kernel has been made, there is no list of missing names to add to.
    if (role === 'helper' || this.isMade) throw refusal(node, this.reasonForMissing([name]))
    if (!this.missing.has(name)) this.missing.set(name, node)
  }

  /** `typeof window` asks about a name that need not exist. */
  private isAbsent(node: Node, scope: Scope): boolean {
    const { fn, role } = this.sourceOf(node)
    if (node.type !== 'Identifier' || role === 'kernel' || role === 'builtin' || find(scope, node.name)) return false
    return !this.outerNames.isListed(node.name, fn) && this.outerNames.placeOf(node.name, fn) === 'nowhere'
  }

  /** `a + b + c + ...` nests to the left, and may be too long for recursion. */
  private visitChain(last: Link, scope: Scope): void {
    const operands: Node[] = []
    let node: Node = last
    for (; isLink(node) && !reasonToRefuse(node); node = node.left) operands.push(node.right)
    this.visit(node, scope)
    for (const operand of operands.reverse()) this.attempt(operand, scope)
  }

  private visitPath(path: [Node, string][], scope: Scope): void {
    const [[root, name]] = path as [[NodeOf<'Identifier'>, string]]
    refuseOutsideBlock(root, scope)
    for (const [, key] of path.slice(1)) this.snapshots.mention(key)
    const declaration = find(scope, name)
    if (declaration) this.declarations.set(root, declaration)
    else this.visitOuter(path, scope)
  }

  private visit(node: Node, outer: Scope): void {
    const reason = reasonToRefuse(node)
    if (reason) throw refusal(node, reason)
    // What is thrown is never computed.
    if (node.type === 'ThrowStatement' || this.noteLeftover(node, outer)) return
    const path = pathOf(node)
    if (path) this.visitPath(path, outer)
    else if (isFunction(node)) this.visitFunction(node, outer)
    else if (isClass(node)) this.visitClass(node, outer)
    else if (isLink(node)) this.visitChain(node, outer)
    else if (node.type === 'UnaryExpression' && node.operator === 'typeof' && this.isAbsent(node.argument, outer))
      this.outer.set(node.argument, { path: [(node.argument as NodeOf<'Identifier'>).name], value: undefined })
    else this.visitChildren(node, this.enter(node, outer))
  }

  private visitChildren(node: Node, scope: Scope): void {
    const key = 'computed' in node ? ('key' in node ? node.key : node.property) : undefined
    const written = key && writtenKey(key, (node as { computed: boolean }).computed)
    if (written !== undefined) this.snapshots.mention(written)
    for (const child of childrenOf(node)) {
      // A label, or the name of a field, is no variable.
      const isKey = child === key && !(node as { computed: boolean }).computed
      const isShorthand = node.type === 'Property' && child === node.value
      if ((isKey && !isShorthand) || ('label' in node && child === node.label)) continue
      const maybeUnreached =
        /Statement$|^VariableDeclaration$/.test(child.type) ||
        isFunction(child) ||
        node.type === 'ConditionalExpression'
      // The head of a `for...of` is not run as a statement of its own.
      if (maybeUnreached && !(node.type === 'ForOfStatement' && child === node.left)) this.attempt(child, scope)
      else this.visit(child, scope)
    }
  }

  /** Notes what a node declares and assigns, and gives the scope of its children. */
  private enter(node: Node, scope: Scope): Scope {
    switch (node.type) {
      case 'BlockStatement':
      case 'StaticBlock':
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
        if (node.id.type === 'Identifier' && node.init && (isFunction(node.init) || isClass(node.init)))
          this.definitions.add(find(scope, node.id.name) as Declaration)
        break
      case 'AssignmentExpression':
      case 'UpdateExpression':
        this.noteWrites('left' in node ? node.left : node.argument, scope, true)
        break
      case 'ThisExpression': {
        const owner = ownerOfThis(scope)
        if (this.sourceOf(node).role === 'kernel' && (!owner || owner === scriptOf(node).node))
          throw refusal(
            node,
            'a kernel has no this; its first parameter is the work-item, as in (t, x) => { x[t.x] = 0 }',
          )
      }
    }
    return scope
  }
}
