// Gives values to names: in declarations, parameters and assignments, with destructuring.

import { type Node, type NodeOf, refusal, writtenKey } from '../parse-js'
import { itemsOf, keyNamed, knownKey, readMember, writeMember } from './members'
import { constant } from './terms'
import type { Binding, Declaration, Frame, Value, Variable } from './tree'
import {
  bindingOf,
  borrow,
  describe,
  detached,
  isUndefined,
  listOf,
  newAggregate,
  newVariable,
  read,
  UNDEFINED,
  write,
} from './values'
import type { Walker } from './walker'

/** A declaration with `let` or `const`, and a parameter, makes a new binding. An assignment and a `var` use the one there is. */
export type Mode = 'declare' | 'assign'

export function bindingNamed({ names, call }: Walker, node: NodeOf<'Identifier'>): Binding {
  const declaration = names.declarations.get(node) as Declaration
  for (let frame: Frame | undefined = call.frame; frame; frame = frame.outer) {
    const binding = frame.bindings.get(declaration)
    if (binding) return binding
  }
  throw refusal(node, `${node.name} is used before its declaration; move that up`)
}

export function keyOf(walker: Walker, key: Node, isComputed: boolean): Value {
  return isComputed ? walker.evaluate(key) : keyNamed(writtenKey(key, false) as string)
}

/** The name of a field that is being made or taken apart. */
export function fieldKey(walker: Walker, { key, computed }: { key: Node; computed: boolean }): string {
  const name = knownKey(keyOf(walker, key, computed))
  if (name === undefined)
    throw refusal(key, 'the name of a field must be known when the kernel is compiled; write it out')
  return name
}

function bindName(walker: Walker, node: NodeOf<'Identifier'>, value: Value, mode: Mode, since: number): void {
  const declaration = walker.names.declarations.get(node) as Declaration
  const { bindings } = walker.call.frame
  if (mode === 'declare' && !declaration.isReassigned) {
    bindings.set(declaration, bindingOf(walker, value, node.name))
    return
  }
  if (mode === 'declare') bindings.set(declaration, { ...newVariable(walker, node.name, node, true), isNamed: true })
  const variable = bindingNamed(walker, node)
  if (variable.kind !== 'variable')
    throw refusal(node, `${node.name} is a function, and cannot be replaced; use another name`)
  write(walker, variable as Variable, value, node, since)
}

function bindItems(walker: Walker, pattern: NodeOf<'ArrayPattern'>, list: Value, mode: Mode, since: number): void {
  const isList = list.kind === 'aggregate' && list.isList
  if (!isList && (list.kind !== 'memory' || pattern.elements.at(-1)?.type === 'RestElement')) {
    throw refusal(pattern, `this needs a plain array, but gets ${describe(list)}; read its parts one by one`)
  }
  const reference = borrow(walker, list)
  for (const [index, target] of pattern.elements.entries()) {
    if (!target) continue
    read(walker, reference, target)
    if (target.type === 'RestElement' && isList) {
      const rest = itemsOf(walker, list, target)
        .slice(index)
        .map((item) => detached(walker, item, target))
      bind(walker, target.argument, listOf(walker, rest, target), mode, since)
    } else {
      const item = isList && index >= list.fields.size ? UNDEFINED : readMember(walker, list, constant(index), target)
      bind(walker, target, detached(walker, item, target), mode, since)
    }
  }
}

function bindFields(walker: Walker, pattern: NodeOf<'ObjectPattern'>, object: Value, mode: Mode, since: number): void {
  const taken = new Set<string>()
  const reference = borrow(walker, object)
  for (const property of pattern.properties) {
    read(walker, reference, property)
    if (property.type === 'Property') {
      const key = fieldKey(walker, property)
      taken.add(key)
      bind(
        walker,
        property.value,
        detached(walker, readMember(walker, object, keyNamed(key), property), property),
        mode,
        since,
      )
    } else if (object.kind === 'aggregate') {
      const rest = [...object.fields].filter(([key]) => !taken.has(key))
      const entries = rest.map(([key, field]): [string, Value] => [
        key,
        detached(walker, read(walker, field, property), property),
      ])
      bind(walker, property.argument, newAggregate(walker, false, entries, property), mode, since)
    } else throw refusal(property, `this needs a plain object, but gets ${describe(object)}; name each field`)
  }
}

/** `since` is the serial number from before `value` was evaluated. */
export function bind(walker: Walker, pattern: Node, value: Value, mode: Mode, since = Infinity): void {
  if (pattern.type === 'Identifier') bindName(walker, pattern, value, mode, since)
  else if (pattern.type === 'ArrayPattern') bindItems(walker, pattern, value, mode, since)
  else if (pattern.type === 'ObjectPattern') bindFields(walker, pattern, value, mode, since)
  else if (pattern.type === 'AssignmentPattern') {
    bind(walker, pattern.left, isUndefined(value) ? walker.evaluate(pattern.right) : value, mode, since)
  } else {
    const { object, property, computed } = pattern as NodeOf<'MemberExpression'>
    const kept = value.kind === 'term' ? walker.flow.keep(value) : value
    writeMember(walker, walker.evaluate(object, 'base'), keyOf(walker, property, computed), kept, pattern)
  }
}
