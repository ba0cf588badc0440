// Evaluates chains of members and calls, such as `hit?.normal.dot(light)`.

import { type Node, type NodeOf, refusal } from '../parse-js'
import { constructBuiltin } from './arrays/constructors'
import { evaluateItems } from './arrays/iterators'
import { choose, forEachCase, inTurn, mayBeMissing, required, unlessMissing } from './branches'
import { inline } from './calls'
import { UNDEFINED } from './choices'
import { doubt } from './doubts'
import { callBuiltin } from './library'
import { callParent, construct, parentOf, selfOf } from './objects/classes'
import { knownKey, readMember, readProperty } from './objects/members'
import { keyOf, spreadInto } from './patterns'
import type { Value } from './tree'
import { describe, isMissing, truthOf } from './values'
import type { Usage, Walker } from './walker'

type Link = NodeOf<'MemberExpression' | 'CallExpression'>
type Then = (value: Value) => Value

/** The steps that give the items of a list or the arguments of a call. */
export function itemSteps(walker: Walker, nodes: readonly (Node | null)[], callee?: Value): (() => Value | Value[])[] {
  const isFrom = callee?.kind === 'builtin' && callee.name.endsWith('Array.from')
  const passesSelf = callee?.kind === 'builtin' && callee.name.startsWith('function.')
  return nodes.map((node, index) => () => {
    if (!node) return UNDEFINED
    if (passesSelf && index === 0 && node.type === 'ThisExpression') return selfOf(walker, node, true)
    if (node.type === 'SpreadElement') return spreadInto(walker, callee, evaluateItems(walker, node.argument), node)
    return isFrom && index === 0 ? evaluateItems(walker, node, nodes.length > 1) : walker.evaluate(node)
  })
}

export function invoke(
  walker: Walker,
  callee: Value,
  self: Value,
  args: readonly Value[],
  node: Node,
  usage: Usage,
): Value {
  if (callee.kind === 'closure') return inline(walker, callee, self, args, node, usage)
  if (callee.kind === 'builtin') return callBuiltin({ walker, node, usage, self }, callee.name, args)
  if (callee.kind === 'choice')
    return forEachCase(
      walker,
      required(walker, callee, node),
      (own) => invoke(walker, own, self, args, node, usage),
      node,
      usage,
    )
  const advice = callee.kind === 'class' ? 'write new before it' : "check the function's name"
  throw (isMissing(callee) ? doubt : refusal)(node, `this is ${describe(callee)}, and cannot be called; ${advice}`)
}

export function evaluateNew(walker: Walker, node: NodeOf<'NewExpression'>): Value {
  const [type, ...args] = inTurn(walker, [() => walker.evaluate(node.callee), ...itemSteps(walker, node.arguments)])
  const make = (own: Value): Value => {
    if (own.kind === 'class' || own.kind === 'closure') return construct(walker, own, args, node)
    if (own.kind === 'builtin')
      return constructBuiltin({ walker, node, usage: 'value', self: UNDEFINED }, own.name, args)
    throw refusal(node, `new needs a class, but gets ${describe(own)}; check its name`)
  }
  return forEachCase(walker, type as Value, make, node)
}

const isLink = (walker: Walker, node: Node): node is Link =>
  (node.type === 'MemberExpression' || node.type === 'CallExpression') && !walker.names.outer.has(node)

/** Whether a `?.` in this part of a chain can skip the rest of it. */
const maySkip = (walker: Walker, node: Node): node is Link =>
  isLink(walker, node) && (node.optional || maySkip(walker, node.type === 'CallExpression' ? node.callee : node.object))

/** `super.name`, and the object that it is called on. */
function inherited(walker: Walker, node: NodeOf<'MemberExpression'>): [self: Value, member: Value] {
  const [[self, holder], name] = [parentOf(walker, node), knownKey(keyOf(walker, node.property, node.computed))]
  if (name === undefined)
    throw refusal(node, 'the name of a member must be known when the kernel is compiled; write it out')
  return [self, readProperty(walker, holder, name, self, node)]
}

/** `then` is the rest of the chain. */
export function evaluateLink(
  walker: Walker,
  node: Link,
  usage: Usage,
  then: Then = (value) => value,
  ofChain = usage,
): Value {
  const unlessSkipped = (isOptional: boolean, value: Value, work: Then): Value => {
    if (!isOptional) return work(value)
    const finish = (result: Value): Value => (ofChain === 'test' ? truthOf(walker, result, node) : result)
    return choose(
      walker,
      mayBeMissing(value),
      [() => finish(UNDEFINED), () => finish(work(unlessMissing(value)))],
      node,
      ofChain,
    )
  }
  const from = (base: Node, isOptional: boolean, work: Then): Value => {
    const next: Then = (value) => unlessSkipped(isOptional, value, work)
    return maySkip(walker, base) ? evaluateLink(walker, base, 'value', next, ofChain) : next(walker.evaluate(base))
  }
  const withKey = (member: NodeOf<'MemberExpression'>, work: (object: Value, key: Value) => Value): Value =>
    from(member.object, member.optional, (object) =>
      work(
        ...(inTurn(walker, [() => object, () => keyOf(walker, member.property, member.computed)]) as [Value, Value]),
      ),
    )
  if (node.type === 'MemberExpression') {
    if (node.object.type === 'Super') return then(inherited(walker, node)[1])
    return withKey(node, (object, key) => then(readMember(walker, object, key, node)))
  }
  const { callee } = node
  const call = (self: Value, given: Value): Value =>
    unlessSkipped(node.optional, given, (fn) => {
      const [own, object, ...args] = inTurn(walker, [() => fn, () => self, ...itemSteps(walker, node.arguments, fn)])
      return then(invoke(walker, own as Value, object as Value, args, node, usage))
    })
  if (callee.type === 'Super') return then(callParent(walker, inTurn(walker, itemSteps(walker, node.arguments)), node))
  if (callee.type !== 'MemberExpression' || !isLink(walker, callee))
    return from(callee, false, (fn) => call(UNDEFINED, fn))
  if (callee.object.type === 'Super') return call(...inherited(walker, callee))
  return withKey(callee, (given, key) => {
    const object = required(walker, given, callee)
    if (object.kind !== 'choice' || node.optional) return call(object, readMember(walker, object, key, callee))
    // Each method is compiled for the object that it belongs to, so that it finds that one's fields.
    const [self, name, ...args] = inTurn(walker, [() => object, () => key, ...itemSteps(walker, node.arguments)])
    const callOn = (own: Value): Value =>
      invoke(walker, readMember(walker, own, name as Value, callee), own, args, node, usage)
    return then(forEachCase(walker, self as Value, callOn, node, usage))
  })
}
