// Inlines a call. Each call thereby gets types of its own, and an inner function can use the variables around it.

import { calledFrom, type FunctionNode, type Node, refusal, refusedIn } from '../parse-js'
import { UNDEFINED } from './choices'
import { asDoubtful } from './doubts'
import { fixedAggregate, listOf } from './objects/aggregates'
import { constant } from './terms'
import type { Binding, Closure, Declaration, Frame, Value } from './tree'
import { bindingOf, declared, kept, placeOf, read, write } from './values'
import type { Call, Usage, Walker } from './walker'

/** Functions that each call the next one twice would otherwise take time that doubles with their number. */
const MAX_CALLS = 20_000
/** A function may call itself so often, as a constant depth or a callback within a callback makes it. */
const MAX_NESTING = 24

export const closureOf = ({ flow, call }: Walker, node: FunctionNode): Closure => ({
  kind: 'closure',
  node,
  frame: call.frame,
  serial: ++flow.serial,
})

/** Throws what names.ts has found in a helper, now that it has turned out to matter. */
export function refuseIfMarked({ names }: Walker, node: Node | FunctionNode): void {
  const refused = names.refused.get(node)
  if (refused) throw refusal(refused.node, refused.reason)
}

/** Runs statements in turn, as far as they can be reached. Their functions can be called before they are declared. */
export function executeAll(walker: Walker, statements: readonly Node[], declaring = statements): void {
  for (const node of declaring)
    if (node.type === 'FunctionDeclaration' && node.id)
      walker.call.frame.bindings.set(walker.names.declarations.get(node.id) as Declaration, closureOf(walker, node))
  for (const statement of statements) if (walker.flow.state) walker.execute(statement)
}

const resultOf = (walker: Walker, node: Node | null | undefined): Value =>
  node ? walker.evaluate(node, walker.call.usage) : walker.call.usage === 'test' ? constant(false) : UNDEFINED

export function executeReturn(walker: Walker, argument: Node | null | undefined): void {
  const [value, { usage, result, end }] = [resultOf(walker, argument), walker.call]
  if (usage !== 'effect') write(walker, result, value)
  walker.flow.jump(end)
}

function executeBody(walker: Walker, body: Node, site: Node): Value {
  walker.site = placeOf(walker, body)
  if (body.type !== 'BlockStatement') return resultOf(walker, body)
  const [{ flow, call }, last] = [walker, body.body.at(-1)]
  const endsInReturn = last?.type === 'ReturnStatement'
  executeAll(walker, endsInReturn ? body.body.slice(0, -1) : body.body, body.body)
  if (flow.state && endsInReturn) refuseIfMarked(walker, last)
  const argument = endsInReturn ? last.argument : undefined
  // With only one way out, the result needs no variable.
  if (flow.state && !flow.isAwaited(call.end)) return resultOf(walker, argument)
  if (flow.state) executeReturn(walker, argument)
  flow.place(call.end)
  // Behind a function that always throws nothing runs, but the rest of its caller's expression needs some state.
  flow.state ??= call.thrown
  if (!flow.state && walker.doubts.length > 0) throw walker.doubts.pop()
  if (!flow.state) throw refusal(body, 'this function never ends; give its loop a way out')
  return call.usage === 'effect' || !flow.state.has(call.result)
    ? resultOf(walker, undefined)
    : read(walker, call.result, site)
}

function refuseEndless(walker: Walker, node: Frame['node'], site: Node): void {
  let nesting = 0
  for (let frame = walker.call?.frame as Frame | undefined; frame; frame = frame.caller)
    if (frame.node === node) nesting++
  if (nesting >= MAX_NESTING) {
    const reason = `a function cannot call itself on a device, unless a constant ends that within ${MAX_NESTING} calls`
    throw refusal(site, `${reason}; write a loop, with an array such as new Int32Array(32) for a stack`)
  }
  if (++walker.callCount > MAX_CALLS)
    throw refusal(
      site,
      `each call is compiled anew, and this kernel has more than ${MAX_CALLS}; call the function in a loop instead`,
    )
}

/** Does `work` in a new call. A refusal from within it says that it came through `site`. */
export function inFrame(
  walker: Walker,
  parts: Pick<Frame, 'node' | 'outer' | 'receiver'>,
  site: Node,
  usage: Usage,
  work: () => Value,
): Value {
  const { names, flow, site: statement } = walker
  const caller: Call | undefined = walker.call
  refuseEndless(walker, parts.node, site)
  const frame: Frame = {
    ...parts,
    caller: caller?.frame,
    path: `${caller?.frame.path ?? ''}/${site.start}`,
    bindings: new Map(),
  }
  if (caller) walker.calls.push({ node: site, owner: caller.frame.node, callee: parts.node })
  const result = { kind: 'variable', name: 'result', isReassigned: true } as const
  const userCall = names.isBuiltin(parts.node)
    ? (caller?.userCall ?? (caller && { node: site, owner: caller.frame.node }))
    : undefined
  walker.call = { frame, usage, targets: [], result, end: flow.label('returned'), userCall }
  try {
    const value = work()
    ;[walker.call, walker.site] = [caller, statement]
    return value
  } catch (error) {
    const refused = refusedIn(error)
    if (!refused || !caller || names.isBuiltin(site)) throw error
    if (names.isBuiltin(refused.node)) throw asDoubtful(refusal(site, refused.reason), error)
    throw asDoubtful(calledFrom(error as TypeError, site), error)
  }
}

/** In sloppy mode, `arguments` follows a parameter that is reassigned. A function's text does not show its mode. */
function argumentsOf(walker: Walker, node: FunctionNode, args: readonly Value[]): Binding {
  const entries = args.map((arg, index): [string, Binding] => {
    const isReassigned = walker.names.declarations.get(node.params[index] as Node)?.isReassigned
    return [String(index), isReassigned ? { kind: 'variable', name: `arguments[${index}]`, isNamed: true } : arg]
  })
  return {
    ...fixedAggregate('arguments', 'list', entries),
    isNamed: true,
    isArguments: true,
    serial: ++walker.flow.serial,
  }
}

export function inline(
  walker: Walker,
  closure: Closure,
  self: Value,
  args: readonly Value[],
  site: Node,
  usage: Usage,
): Value {
  const { names } = walker
  const { node, frame: outer, home } = closure
  return inFrame(walker, { node, outer }, site, usage, () => {
    const { frame } = walker.call
    refuseIfMarked(walker, node)
    // A default value may have effects, which must not reach the arguments behind it.
    const isPlain = node.params.every(({ type }) => type === 'Identifier') && !names.withArguments.has(node)
    const given = isPlain ? args : args.map((arg) => kept(walker, arg))
    if (node.type !== 'ArrowFunctionExpression') {
      const own = self.kind === 'term' || self.kind === 'choice' ? bindingOf(walker, self, 'self') : self
      frame.receiver = {
        self: own,
        home,
        args: names.withArguments.has(node) ? argumentsOf(walker, node, given) : undefined,
      }
    }
    if (node.id && node.type === 'FunctionExpression')
      frame.bindings.set(names.declarations.get(node.id) as Declaration, closure)
    for (const declaration of names.hoisted.get(node) ?? []) {
      const variable = declared(walker, declaration.name, node as Node, declaration.isReassigned)
      frame.bindings.set(declaration, variable)
      write(walker, variable, UNDEFINED)
    }
    for (const [index, parameter] of node.params.entries()) {
      if (parameter.type === 'RestElement')
        walker.declare(parameter.argument, listOf(walker, given.slice(index), parameter))
      else walker.declare(parameter, given[index] ?? UNDEFINED)
    }
    return executeBody(walker, node.body, site)
  })
}
