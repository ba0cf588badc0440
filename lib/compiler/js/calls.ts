// Inlines a call. Each call thereby gets types of its own, and an inner function can use the variables around it.

import { type Node, refusal } from '../parse-js'
import { recursion } from './names'
import { bind } from './patterns'
import { constant } from './terms'
import type { Closure, Declaration, Frame, Value } from './tree'
import { detached, listOf, newVariable, read, settle, UNDEFINED, write } from './values'
import type { Call, Usage, Walker } from './walker'

/** Functions that each call the next one twice would otherwise take time that doubles with their number. */
const MAX_CALLS = 20_000

/** Runs statements in turn, as far as they can be reached. Their functions can be called before they are declared. */
export function executeAll(walker: Walker, statements: readonly Node[], declaring = statements): void {
  const { frame } = walker.call
  for (const node of declaring) {
    if (node.type !== 'FunctionDeclaration' || !node.id) continue
    walker.closureSerial = ++walker.serial
    frame.bindings.set(walker.names.declarations.get(node.id) as Declaration, { kind: 'closure', node, frame })
  }
  for (const statement of statements) if (walker.flow.state) walker.execute(statement)
}

const resultOf = (walker: Walker, node: Node | null | undefined): Value =>
  node ? walker.evaluate(node, walker.call.usage) : walker.call.usage === 'test' ? constant(false) : UNDEFINED

export function executeReturn(walker: Walker, argument: Node | null | undefined, node: Node): void {
  const [value, { usage, result, end, since }] = [resultOf(walker, argument), walker.call]
  if (usage !== 'effect') write(walker, result, value, node, since)
  walker.flow.jump(end)
}

function executeBody(walker: Walker, body: Node, site: Node): Value {
  if (body.type !== 'BlockStatement') return resultOf(walker, body)
  const [{ flow, call }, last] = [walker, body.body.at(-1)]
  const endsInReturn = last?.type === 'ReturnStatement'
  executeAll(walker, endsInReturn ? body.body.slice(0, -1) : body.body, body.body)
  const argument = endsInReturn ? last.argument : undefined
  // With only one way out, the result needs no variable, and so may be any kind of value.
  if (flow.state && !call.end.state) return resultOf(walker, argument)
  if (flow.state) executeReturn(walker, argument, last ?? body)
  flow.place(call.end)
  if (!flow.state) throw refusal(body, 'this function never ends; give its loop a way out')
  return call.usage === 'effect' ? UNDEFINED : settle(walker, read(walker, call.result, site), site)
}

export function inline(
  walker: Walker,
  { node, frame: outer }: Closure,
  args: readonly Value[],
  site: Node,
  usage: Usage,
): Value {
  const caller: Call | undefined = walker.call
  for (let frame = caller?.frame as Frame | undefined; frame; frame = frame.caller)
    if (frame.node === node) throw recursion(site)
  if (++walker.callCount > MAX_CALLS) {
    throw refusal(
      site,
      `each call is compiled anew, and this kernel has more than ${MAX_CALLS}; call the function in a loop instead`,
    )
  }
  const frame: Frame = {
    node,
    outer,
    caller: caller?.frame,
    path: `${caller?.frame.path ?? ''}/${site.start}`,
    bindings: new Map(),
  }
  if (caller) walker.calls.push({ node: site, owner: caller.frame.node, callee: node })
  const result = { kind: 'variable', name: 'result', isReassigned: true } as const
  walker.call = {
    frame,
    usage: usage === 'base' ? 'value' : usage,
    targets: [],
    result,
    end: { name: 'returned' },
    since: walker.serial,
  }
  for (const declaration of walker.names.hoisted.get(node) ?? []) {
    const variable = { ...newVariable(walker, declaration.name, node as Node, declaration.isReassigned), isNamed: true }
    frame.bindings.set(declaration, variable)
    write(walker, variable, UNDEFINED, site)
  }
  // A default value may have effects, which must not reach the arguments behind it.
  const isPlain = node.params.every(({ type }) => type === 'Identifier')
  const given = args.map((arg) => (arg.kind === 'term' && !isPlain ? walker.flow.keep(arg) : arg))
  for (const [index, parameter] of node.params.entries()) {
    if (parameter.type === 'RestElement')
      bind(
        walker,
        parameter.argument,
        listOf(
          walker,
          given.slice(index).map((arg) => detached(walker, arg, parameter)),
          parameter,
        ),
        'declare',
      )
    else bind(walker, parameter, given[index] ?? UNDEFINED, 'declare')
  }
  const value = executeBody(walker, node.body, site)
  walker.call = caller
  return value
}
