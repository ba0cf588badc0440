// Gives values to names: in declarations, parameters and assignments, with destructuring.

import { type Node, type NodeOf, refusal, writtenKey } from '../parse-js'
import { plainOf } from './arrays/making'
import { HELPERS } from './arrays/prelude'
import { spreadForPush } from './arrays/resizing'
import { isStored, lengthOfArray } from './arrays/stored'
import { choose, forEachCase, inTurn, required, unlessMissing } from './branches'
import { inlineText } from './builtins'
import { ALWAYS, casesOf, testOf, UNDEFINED, valueOfCases } from './choices'
import { isList, lengthOf, newAggregate } from './objects/aggregates'
import { privateKey } from './objects/classes'
import { entriesOf, keyNamed, knownKey, readMember, writeMember } from './objects/members'
import { finishObject } from './pools/records'
import { and, binary, constant, knownValue } from './terms'
import type { Binding, Declaration, Frame, Term, Value } from './tree'
import { bindingOf, declared, describe, isUndefined, kept, write } from './values'
import type { Walker } from './walker'

/** A declaration with `let` or `const`, and a parameter, makes a new binding. An assignment and a `var` use the one there is. */
export type Mode = 'declare' | 'assign'

/** A typed array of a constant length up to this can be spread, as a variable for each element. */
const MAX_SPREAD = 256

export function bindingNamed({ names, call }: Walker, node: NodeOf<'Identifier'>): Binding {
  const declaration = names.declarations.get(node) as Declaration
  for (let frame: Frame | undefined = call.frame; frame; frame = frame.outer) {
    const binding = frame.bindings.get(declaration)
    if (binding) return binding
  }
  throw refusal(node, `${node.name} is used before its declaration; move that up`)
}

export function keyOf(walker: Walker, key: Node, isComputed: boolean): Value {
  if (key.type === 'PrivateIdentifier') return privateKey(walker, key)
  return isComputed ? walker.evaluate(key) : keyNamed(writtenKey(key, false) as string)
}

/** The name of a field that is being made or taken apart. */
export function fieldKey(walker: Walker, { key, computed }: { key: Node; computed: boolean }): string {
  const name = knownKey(keyOf(walker, key, computed))
  if (name === undefined)
    throw refusal(key, 'the name of a field must be known when the kernel is compiled; write it out')
  return name
}

/** The length of something that is iterated, if it is known now and small. */
export function spreadLength(walker: Walker, array: Value, node: Node): number | undefined {
  const lengths = casesOf(array).map(({ value }) => {
    if (isList(value)) return lengthOf(walker, value, node)
    if (!isStored(value))
      throw refusal(node, `this needs an array, but gets ${describe(value)}; read its parts one by one`)
    const length = knownValue(lengthOfArray(walker, value, node)) as number
    return length <= MAX_SPREAD ? length : undefined
  })
  return lengths.every((length) => length === lengths[0]) ? lengths[0] : undefined
}

/** The items of an array from `first` on. */
export function spread(walker: Walker, given: Value, node: Node, first = 0): Value[] {
  const array = required(walker, given, node)
  const length = spreadLength(walker, array, node)
  if (length === undefined)
    throw refusal(
      node,
      `only an array of a constant length up to ${MAX_SPREAD} can be spread here; write a loop, or use slice`,
    )
  const steps = Array.from(
    { length: length - first },
    (_, index) => () => readMember(walker, array, constant(first + index), node),
  )
  return inTurn(walker, steps)
}

/** These give the same for some of their arguments first, so an array of any length can be spread into them. */
const FOLDING = ['Math.max', 'Math.min', 'Math.hypot']

/** The arguments that an array gives to `callee`. */
export function spreadInto(walker: Walker, callee: Value | undefined, array: Value, node: Node): Value[] {
  const name = callee?.kind === 'builtin' ? callee.name : ''
  if (![...FOLDING, 'array.push'].includes(name) || spreadLength(walker, unlessMissing(array), node) !== undefined)
    return spread(walker, array, node)
  if (name === 'array.push') return [spreadForPush(walker, required(walker, array, node), node)]
  return [inlineText({ walker, node, usage: 'value' }, HELPERS.fold, array, callee as Value)]
}

function bindName(walker: Walker, node: NodeOf<'Identifier'>, value: Value, mode: Mode): void {
  const declaration = walker.names.declarations.get(node) as Declaration
  const { bindings } = walker.call.frame
  if (mode === 'declare' && !declaration.isReassigned) {
    bindings.set(declaration, bindingOf(walker, value, node.name))
    return
  }
  if (mode === 'declare') bindings.set(declaration, declared(walker, node.name, node, true))
  const variable = bindingNamed(walker, node)
  if (variable.kind !== 'variable')
    throw refusal(node, `${node.name} is a function, and cannot be replaced; use another name`)
  write(walker, variable, value)
}

function bindItems(walker: Walker, pattern: NodeOf<'ArrayPattern'>, given: Value, mode: Mode): void {
  const array = kept(walker, required(walker, given, pattern))
  const isShort = spreadLength(walker, array, pattern) !== undefined
  // A default shows that the array may be shorter. Once JavaScript has found its end, it does not look again.
  const mayEnd = pattern.elements.some((it) => it?.type === 'AssignmentPattern')
  let isLeft = ALWAYS
  for (const [index, target] of pattern.elements.entries()) {
    const node = target ?? pattern
    if (mayEnd) {
      const length = readMember(walker, array, keyNamed('length'), node) as Term
      isLeft = walker.flow.keep(and(isLeft, binary('<', constant(index), length, node, walker.settings)))
    }
    if (!target) continue
    const itemOf = (own: Value): Value =>
      isList(own) && index >= lengthOf(walker, own, node) ? UNDEFINED : readMember(walker, own, constant(index), node)
    const item = (): Value => forEachCase(walker, array, itemOf, node)
    const rest = (): Value =>
      isShort
        ? plainOf(walker, spread(walker, array, node, index), node)
        : inlineText({ walker, node, usage: 'value' }, HELPERS.rest, array, constant(index))
    if (target.type !== 'RestElement')
      bind(walker, target, choose(walker, isLeft, [item, () => UNDEFINED], node, 'value'), mode)
    else
      bind(
        walker,
        target.argument,
        choose(walker, isLeft, [rest, () => plainOf(walker, [], node)], node, 'value'),
        mode,
      )
  }
}

function bindFields(walker: Walker, pattern: NodeOf<'ObjectPattern'>, given: Value, mode: Mode): void {
  const [object, taken] = [kept(walker, required(walker, given, pattern)), new Set<string>()]
  for (const property of pattern.properties) {
    if (property.type === 'Property') {
      const key = fieldKey(walker, property)
      taken.add(key)
      bind(walker, property.value, readMember(walker, object, keyNamed(key), property), mode)
    } else {
      const restOf = (own: Value): Value => {
        const entries = entriesOf(walker, own, property).filter(([key]) => !taken.has(key))
        return finishObject(walker, newAggregate(walker, 'object', entries, property), property)
      }
      bind(walker, property.argument, forEachCase(walker, object, restOf, property), mode)
    }
  }
}

function withDefault(walker: Walker, value: Value, otherwise: Node): Value {
  const isLeftOut = testOf(value, (it) => constant(isUndefined(it)))
  const given = (): Value => valueOfCases(casesOf(value).filter((it) => !isUndefined(it.value))) as Value
  return choose(walker, isLeftOut, [() => walker.evaluate(otherwise), given], otherwise, 'value')
}

export function bind(walker: Walker, pattern: Node, value: Value, mode: Mode): void {
  if (pattern.type === 'Identifier') bindName(walker, pattern, value, mode)
  else if (pattern.type === 'ArrayPattern') bindItems(walker, pattern, value, mode)
  else if (pattern.type === 'ObjectPattern') bindFields(walker, pattern, value, mode)
  else if (pattern.type === 'AssignmentPattern')
    bind(walker, pattern.left, withDefault(walker, value, pattern.right), mode)
  else {
    const { object, property, computed } = pattern as NodeOf<'MemberExpression'>
    const [own, target, key] = inTurn(walker, [
      () => value,
      () => walker.evaluate(object),
      () => keyOf(walker, property, computed),
    ])
    writeMember(walker, target as Value, key as Value, own as Value, pattern)
  }
}
