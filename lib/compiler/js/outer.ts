// The functions and constants from outside a kernel, which `uses` lists.

import { types } from 'node:util'
import { describe, isRecord, mismatch } from '../../core/checks'
import { type AnyFunction, isNative, type Node, parseFunction, refusal, writtenKey } from '../parse-js'
import { builtinNamed, isBuiltin } from './library'
import { tableOf } from './memory'
import { constant } from './terms'
import type { Binding, Value } from './tree'
import { fieldName } from './values'
import type { Walker } from './walker'

/** The values by the dotted paths that name them. A compiler turns an imported `rotate` into `helpers_1.rotate`. */
export type Uses = ReadonlyMap<string, Listed>

export interface Listed {
  readonly original: unknown
  /** A copy of its data. */
  readonly value: unknown
}

const [MAX_DEPTH, MAX_ITEMS] = [8, 65_536]

/** `a`, `a.b` or `a['b'].c`, as the nodes from the first name on, each with its own name. */
export function pathOf(node: Node): [node: Node, name: string][] | undefined {
  if (node.type === 'Identifier') return [[node, node.name]]
  if (node.type !== 'MemberExpression') return undefined
  const [before, key] = [pathOf(node.object), writtenKey(node.property, node.computed)]
  return before && key !== undefined ? [...before, [node, key]] : undefined
}

/** A copy of the data in `value`, so that later changes do not reach the kernel. */
function snapshot(name: string, value: unknown, budget: { items: number }, depth = 0): unknown {
  const isList = Array.isArray(value)
  budget.items -= isList || types.isTypedArray(value) ? value.length : 1
  if (depth > MAX_DEPTH || budget.items < 0) {
    throw new RangeError(
      `uses: ${name} has more than ${MAX_ITEMS} items or ${MAX_DEPTH} levels; pass it as an argument`,
    )
  }
  if (types.isTypedArray(value)) return Uint8Array.prototype.slice.call(value)
  if (isList) return Array.from(value, (item) => snapshot(name, item, budget, depth + 1))
  if (!isRecord(value) && !types.isModuleNamespaceObject(value)) return value
  return Object.fromEntries(
    Object.entries(value as object).map(([key, item]) => [key, snapshot(name, item, budget, depth + 1)]),
  )
}

export function listed(name: string, original: unknown): Listed {
  return { original, value: snapshot(name, original, { items: 2 * MAX_ITEMS }) }
}

/** The list that `uses` returns. A coverage tool puts its counters before that. */
function listIn(body: Node): Node {
  if (body.type === 'BlockStatement') return body.body.length > 0 ? listIn(body.body.at(-1) as Node) : body
  if (body.type === 'SequenceExpression') return listIn(body.expressions.at(-1) as Node)
  return body.type === 'ReturnStatement' && body.argument ? listIn(body.argument) : body
}

export function readUses(uses: unknown): Uses {
  if (uses === undefined) return new Map()
  if (typeof uses !== 'function') throw mismatch('createKernel: uses', 'a function such as () => [helper, TABLE]', uses)
  const list = listIn(parseFunction(uses as AnyFunction, 'uses').node.body)
  if (list.type !== 'ArrayExpression' || list.elements.some((item) => item?.type === 'SpreadElement')) {
    throw refusal(list, 'uses must return a list of names that is written out, as in () => [helper, TABLE]')
  }
  const values = uses() as unknown[]
  // An item that is no name is a constant that a minifier has written out, here and in the kernel alike.
  const named = list.elements.flatMap((item, index): [string, Listed][] => {
    const path =
      item &&
      pathOf(listIn(item))
        ?.map(([, name]) => name)
        .join('.')
    return path ? [[path, listed(path, values[index])]] : []
  })
  return new Map(named)
}

/**
 * The name under which `uses` lists a path that stands in the function `owner`. A module calls its own export `TABLE` or `exports.TABLE`
 * where `uses` has `helpers_1.TABLE`, so those names are also looked for beside the function itself.
 */
export function listedName(uses: Uses, path: readonly string[], owner: unknown): string | undefined {
  const names = [path.join('.')]
  if (path.length === 1 || (path.length === 2 && path[0] === 'exports')) {
    for (const [name, { value }] of uses)
      if (value === owner) names.push(name.replace(/[^.]*$/, () => path.at(-1) as string))
  }
  return names.find((name) => uses.has(name))
}

export function valueOfOuter(walker: Walker, given: unknown, name: string, node: Node): Value {
  if (typeof given === 'number' || typeof given === 'bigint' || typeof given === 'boolean') return constant(given)
  if (typeof given === 'string' || given === undefined || given === null) return { kind: 'literal', value: given }
  if (typeof given === 'function') {
    const builtin =
      isNative(given as AnyFunction) && [`Math.${given.name}`, `Number.${given.name}`, given.name].find(isBuiltin)
    return builtin
      ? builtinNamed(builtin, node)
      : { kind: 'closure', node: walker.names.load(given as AnyFunction, name) }
  }
  if (types.isTypedArray(given))
    return tableOf(walker, given, name, given, given[Symbol.toStringTag].startsWith('Float')) as Value
  if (Object.prototype.toString.call(given) === '[object Math]') return builtinNamed('Math', node)
  if (!Array.isArray(given) && !isRecord(given)) {
    throw refusal(
      node,
      `${name} is ${describe(given)}, but uses takes only functions, numbers, typed arrays, and plain arrays and objects`,
    )
  }
  const fields = new Map<string, Binding>(
    Object.entries(given).map(([key, item]) => [key, valueOfOuter(walker, item, fieldName(name, key), node)]),
  )
  return { kind: 'aggregate', name, isNamed: true, isList: Array.isArray(given), fields, serial: 0 }
}
