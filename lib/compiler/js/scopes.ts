// The scopes of a function's names.

import { type ClassNode, childrenOf, type FunctionNode, type Node, type NodeOf, refusal } from '../parse-js'
import type { Declaration } from './tree'

export interface Scope {
  readonly declared: Map<string, Declaration>
  readonly parent?: Scope
  readonly owner: FunctionNode | ClassNode
  /** Whether it is the outermost block of a function. */
  readonly isBody?: boolean
  /** For a function's own scope: the names of the functions that are declared in its inner blocks. */
  readonly inBlocks?: ReadonlySet<string>
}

/** The identifiers that a pattern declares or assigns. */
export function namesIn(pattern: Node | null | undefined): NodeOf<'Identifier'>[] {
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

export function varsIn(node: Node, found: NodeOf<'Identifier'>[] = []): NodeOf<'Identifier'>[] {
  if (node.type === 'VariableDeclaration' && node.kind === 'var')
    found.push(...node.declarations.flatMap((it) => namesIn(it.id)))
  else if (/Statement$|^SwitchCase$/.test(node.type)) for (const child of childrenOf(node)) varsIn(child, found)
  return found
}

export function functionsInBlocks(node: Node, depth = 0): string[] {
  if (node.type === 'FunctionDeclaration') return depth > 1 && node.id ? [node.id.name] : []
  return /Statement$|^SwitchCase$/.test(node.type)
    ? childrenOf(node).flatMap((it) => functionsInBlocks(it, depth + 1))
    : []
}

/**
 * Outside its block, the name of such a function still means it in sloppy mode, but not in strict mode. A function's
 * text does not show its mode.
 */
export function refuseOutsideBlock(name: NodeOf<'Identifier'>, innermost: Scope): void {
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

export const find = (scope: Scope | undefined, name: string): Declaration | undefined =>
  scope && (scope.declared.get(name) ?? find(scope.parent, name))

/** The function or class that `this` and `arguments` belong to. There is none for an arrow function from outside. */
export function ownerOfThis(scope: Scope | undefined): Scope['owner'] | undefined {
  if (!scope?.parent) return undefined
  return scope.owner.type === 'ArrowFunctionExpression' ? ownerOfThis(scope.parent) : scope.owner
}
