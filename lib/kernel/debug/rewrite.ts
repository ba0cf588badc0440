// Makes a copy of a kernel that can pause at its barriers, for `runOnHost`.
//
// Each function that leads to a barrier becomes a generator, and each call of one is delegated to. The lines stay where
// they are, so that a stack trace and a `debugger` statement show the user's own code.

import { types } from 'node:util'
import { compileFunction } from 'node:vm'
import type { NameTable } from '../../compiler/js/names'
import { ownPrototypeOf } from '../../compiler/js/outer/snapshots'
import type { Translation } from '../../compiler/js/translate'
import {
  type AnyFunction,
  childrenOf,
  type FunctionNode,
  isClass,
  isFunction,
  linesBefore,
  type Node,
  scriptOf,
} from '../../compiler/parse-js'
import { isRecord } from '../../core/extension'

const HELPERS = {
  $opencl$same: (value: unknown): unknown => value,
  *$opencl$delegate(result: unknown): Generator<unknown, unknown> {
    return types.isGeneratorObject(result) ? yield* result : result
  },
}

const cannotPause = (): TypeError =>
  new TypeError(
    "runOnHost cannot pause at a barrier within a method or an array's callback; call it from a function, or use run",
  )

/** The functions that lead to a barrier, and the calls of those. */
function pausingIn({ calls }: Translation): Set<Node | FunctionNode> {
  const pausing = new Set<Node | FunctionNode>()
  for (let size = -1; size !== pausing.size; ) {
    size = pausing.size
    for (const { node, owner, callee } of calls)
      if (callee === 'barrier' || pausing.has(callee)) pausing.add(node).add(owner)
  }
  return pausing
}

function textOf(root: FunctionNode, names: NameTable, pausing: ReadonlySet<Node | FunctionNode>): string {
  const { text } = scriptOf(root)
  const withChildren = (node: Node): string => {
    let [written, end] = ['', node.start]
    for (const child of childrenOf(node).sort((a, b) => a.start - b.start)) {
      // The key and the value of `{ x }` are the same text.
      if (child.start >= end) [written, end] = [written + text.slice(end, child.start) + write(child), child.end]
    }
    return written + text.slice(end, node.end)
  }
  const asFunction = (node: FunctionNode): string => {
    const [breaks, body] = [
      '\n'.repeat(linesBefore(node.body, node.params.at(-1)?.end ?? node.start).length - 1),
      write(node.body),
    ]
    const head = ` function${pausing.has(node) ? '*' : ''} ${node.id?.name ?? ''}(${node.params.map(write)})`
    return node.body.type === 'BlockStatement' ? `${head} ${breaks}${body}` : `${head} { return (${breaks}${body}) }`
  }
  const write = (node: Node): string => {
    if (names.leftovers.has(node)) {
      const inner = names.leftovers.get(node)
      return inner ? ` $opencl$same(${write(inner)})` : '0'
    }
    if (node.type === 'Property' && node.method && pausing.has(node.value))
      return `${text.slice(node.start, node.value.start)}: ${write(node.value)}`
    if (node.type === 'MethodDefinition' && pausing.has(node.value)) throw cannotPause()
    if (isFunction(node) && pausing.has(node)) return asFunction(node)
    // The space parts it from a keyword in minified code. It begins with a name, since a parenthesis would continue a line before it that has no semicolon.
    return pausing.has(node) ? ` $opencl$same(yield* $opencl$delegate(${withChildren(node)}))` : withChildren(node)
  }
  return asFunction(root)
}

/** The function to run, and whether it is a generator. Where no copy is needed, it is `fn` itself. */
export function rewritten(fn: AnyFunction, names: NameTable, translation: Translation): [AnyFunction, boolean] {
  const [pausing, copies] = [pausingIn(translation), new Map<unknown, AnyFunction>()]
  if (pausing.size === 0) return [fn, false]
  const isMethod = (node: Node | FunctionNode): boolean => classMethods.has(scriptOf(node).node)
  const classMethods = new Set(
    [...names.loaded].flatMap(([own, node]) => (own !== fn && /\bthis\b/.test(scriptOf(node).text) ? node : [])),
  )
  if ([...pausing].some((node) => isClass(node) || names.isBuiltin(node) || isMethod(node))) throw cannotPause()
  const withCopies = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(withCopies)
    if (isRecord(value) && !ownPrototypeOf(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withCopies(item)]))
    const node = names.loaded.get(value as AnyFunction)
    if (!node || isClass(node) || !pausing.has(node)) return value
    // The copy is made at its first call, since two functions may name each other without calling each other.
    return function (this: unknown, ...args: never[]) {
      if (!copies.has(value)) copies.set(value, copyOf(node))
      return copies.get(value)?.apply(this, args)
    }
  }
  const copyOf = (node: FunctionNode): AnyFunction => {
    const scope: Record<string, unknown> = Object.assign(Object.create(null), HELPERS, { Atomics, Math, console })
    for (const [place, name] of names.outer) {
      if (scriptOf(place) !== scriptOf(node)) continue
      // Reading a value can copy it from its closure, so only those of this function are read.
      const { path, value } = name
      let owner = scope
      for (const key of path.slice(0, -1)) {
        owner[key] ??= {}
        owner = owner[key] as typeof scope
      }
      owner[path.at(-1) as string] = withCopies(value)
    }
    const source = `'use strict'; return ${textOf(node, names, pausing)}`
    return compileFunction(source, Object.keys(scope), { filename: scriptOf(node).name })(...Object.values(scope))
  }
  return [copyOf(names.loaded.get(fn) as FunctionNode), true]
}
