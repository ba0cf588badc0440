// The functions and constants from outside a kernel, which `uses` lists.

import { mismatch } from '../../../core/checks'
import { type AnyFunction, type FunctionNode, type Node, parseFunction, refusal, writtenKey } from '../../parse-js'

/** The values by the dotted paths that name them. A compiler turns an imported `rotate` into `helpers_1.rotate`. */
export type Uses = ReadonlyMap<string, unknown>

/** `a`, `a.b` or `a['b'].c`, as the nodes from the first name on, each with its own name. */
export function pathOf(node: Node): [node: Node, name: string][] | undefined {
  if (node.type === 'Identifier') return [[node, node.name]]
  if (node.type !== 'MemberExpression') return undefined
  const [before, key] = [pathOf(node.object), writtenKey(node.property, node.computed)]
  return before && key !== undefined ? [...before, [node, key]] : undefined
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
  const list = listIn((parseFunction(uses as AnyFunction, 'uses').node as FunctionNode).body)
  if (list.type !== 'ArrayExpression' || list.elements.some((item) => item?.type === 'SpreadElement')) {
    throw refusal(list, 'uses must return a list of names that is written out, as in () => [helper, TABLE]')
  }
  const values = uses() as unknown[]
  // An item that is no name is a constant that a minifier has written out, here and in the kernel alike.
  const named = list.elements.flatMap((item, index): [string, unknown][] => {
    const path =
      item &&
      pathOf(listIn(item))
        ?.map(([, name]) => name)
        .join('.')
    return path ? [[path, values[index]]] : []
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
    for (const [name, value] of uses)
      if (value === owner) names.push(name.replace(/[^.]*$/, () => path.at(-1) as string))
  }
  return names.find((name) => uses.has(name))
}
