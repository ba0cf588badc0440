// Evaluates an expression: writes the statements for its effects, and gives its value.

import { isFunction, type Node, type NodeOf, refusal } from '../parse-js'
import { plainFrom } from './arrays/constructors'
import { evaluateItems } from './arrays/iterators'
import { plainOf } from './arrays/making'
import { isSpread, push, unshift } from './arrays/resizing'
import { choose, forEachCase, inTurn, mayBeMissing, required, unlessMissing } from './branches'
import { builtin, type Site } from './builtins'
import { closureOf, refuseIfMarked } from './calls'
import { ABSENT, casesOf, UNDEFINED, valueOfCases, withTerms } from './choices'
import { builtinNamed } from './library'
import { evaluateLink, evaluateNew, itemSteps } from './links'
import { itemOf, newAggregate } from './objects/aggregates'
import { defineClass, methodFor, receiverOf, selfOf } from './objects/classes'
import { entriesOf, readMember, writeMember } from './objects/members'
import { binary, typeOf } from './operators'
import { bind, bindingNamed, fieldKey, keyOf, spread, spreadLength } from './patterns'
import { finishObject, ownKeys } from './pools/records'
import * as terms from './terms'
import { constant, knownValue } from './terms'
import type { Accessor, Aggregate, Binding, Case, Term, Value } from './tree'
import { isBoolean } from './types'
import { isMissing, kept, read, termOf, truthOf } from './values'
import type { Usage, Walker } from './walker'

type Two = [Value, Value]

function evaluateList(walker: Walker, node: NodeOf<'ArrayExpression'>): Value {
  const [only, ...others] = node.elements
  if (only?.type === 'SpreadElement' && others.length === 0) {
    const array = evaluateItems(walker, only.argument)
    if (spreadLength(walker, array, only) !== undefined) return plainOf(walker, spread(walker, array, only), node)
    return plainFrom({ walker, node, usage: 'value', self: UNDEFINED }, array)
  }
  const steps = itemSteps(walker, node.elements, builtin('array.push'))
  const items = inTurn(
    walker,
    steps.map((step, index) => (node.elements[index] ? step : () => ABSENT)),
  )
  if (!items.some(isSpread)) return plainOf(walker, items, node)
  const own = items.map((item) => kept(walker, item))
  // The first spread is a copy already. Adding to it shows that the result is only longer by the other items.
  const at = own.findIndex(isSpread)
  const [before, after] = own.slice(0, at).includes(ABSENT) ? [undefined, own] : [own.slice(0, at), own.slice(at + 1)]
  const self = before ? itemOf(walker, own[at] as Aggregate, 0, node) : plainOf(walker, [], node)
  const addTo = (array: Value): Value => {
    const site: Site = { walker, node, usage: 'effect', self: array }
    if (before?.length) unshift(site, ...before)
    return push(site, ...after)
  }
  forEachCase(walker, self, addTo, node, 'effect')
  return self
}

function evaluateObject(walker: Walker, node: NodeOf<'ObjectExpression'>): Value {
  const keys: string[] = []
  const accessors = new Map<string, Accessor>()
  // An object of the engine's own puts the keys in JavaScript's order, which a getter can see when it is spread.
  const order: Record<string, true> = Object.create(null)
  const steps = node.properties.map((property) => (): Value | Value[] => {
    if (property.type === 'SpreadElement') {
      const other = walker.evaluate(property.argument)
      const entries = isMissing(other) ? [] : entriesOfAny(walker, other, property)
      for (const [key] of entries) order[key] = true
      keys.push(...entries.map(([key]) => key))
      return entries.map(([, value]) => value)
    }
    const key = fieldKey(walker, property)
    order[key] = true
    if (property.kind === 'init') {
      keys.push(key)
      return walker.evaluate(property.value)
    }
    const closure = closureOf(walker, property.value as NodeOf<'FunctionExpression'>)
    accessors.set(key, methodFor(closure, property.kind, accessors.get(key)) as Accessor)
    return []
  })
  const values = inTurn(walker, steps)
  if (keys.some((key) => accessors.has(key)))
    throw refusal(node, 'this object has a field and an accessor of one name; rename one')
  const object = newAggregate(
    walker,
    'object',
    new Map(values.map((value, index) => [keys[index] as string, value])),
    node,
  )
  for (const key of accessors.size > 0 ? Object.keys(order) : []) {
    const field = accessors.get(key) ?? (object.fields.get(key) as Binding)
    object.fields.delete(key)
    object.fields.set(key, field)
  }
  return finishObject(walker, object, node)
}

/** The fields of an object, or of one of several that have the same fields. */
function entriesOfAny(walker: Walker, object: Value, node: Node): [string, Value][] {
  const [first, ...others] = casesOf(object).map(({ value }) =>
    value.kind === 'aggregate' ? ownKeys(walker, value) : [],
  )
  if (others.length === 0) return entriesOf(walker, object, node)
  if (others.some((keys) => String([...keys].sort()) !== String([...(first as string[])].sort())))
    throw refusal(node, 'the objects that this may be have different fields, and so cannot be spread; name each field')
  const copy = forEachCase(
    walker,
    object,
    (own) => newAggregate(walker, 'object', entriesOf(walker, own, node), node),
    node,
  )
  return entriesOf(walker, copy, node)
}

/** `left && right()`, `left || right()` or `left ?? right()`. */
function logical(walker: Walker, operator: string, left: Value, right: () => Value, node: Node, usage: Usage): Value {
  if (operator === '??') {
    const own = (): Value => finished(walker, unlessMissing(left), node, usage)
    return choose(walker, mayBeMissing(left), [right, own], node, usage)
  }
  const isAnd = operator === '&&'
  const isOnlyTested = usage !== 'value' || (left.kind === 'term' && isBoolean(left.type))
  const first = left.kind === 'term' && !isOnlyTested ? walker.flow.keep(left) : left
  // Only what is false comes out of `&&`, and only what is true out of `||`.
  const comesOut = ({ value }: Case): boolean =>
    value.kind === 'term' || knownValue(truthOf(walker, value, node)) !== isAnd
  const own = (): Value => (isOnlyTested ? constant(!isAnd) : (valueOfCases(casesOf(first).filter(comesOut)) as Value))
  return choose(walker, truthOf(walker, first, node), isAnd ? [right, own] : [own, right], node, usage)
}

/** `a + b - c + ...`, from left to right. A loop takes a sum of any length, where recursion would run out of stack. */
function chain(walker: Walker, last: NodeOf<'BinaryExpression'>): Value {
  const links = [last]
  for (let { left } = last; left.type === 'BinaryExpression'; left = left.left) links.push(left)
  const { left: first, operator } = links.at(-1) as NodeOf<'BinaryExpression'>
  // Old constructors find out with `this instanceof` whether they were called without `new`.
  let total =
    first.type === 'ThisExpression' ? selfOf(walker, first, operator === 'instanceof') : keyOf(walker, first, true)
  for (const link of links.reverse()) {
    const left = withTerms(total, (term) => walker.flow.shallow(term))
    total = binary(
      walker,
      link.operator,
      ...(inTurn(walker, [() => left, () => walker.evaluate(link.right)]) as Two),
      link,
    )
  }
  return total
}

/** `a && b || c ...`, from left to right. */
function logicalChain(walker: Walker, last: NodeOf<'LogicalExpression'>, usage: Usage): Value {
  const links: [NodeOf<'LogicalExpression'>, Usage][] = []
  let first: Node = last
  let wanted = usage
  for (; first.type === 'LogicalExpression'; first = first.left) {
    links.push([first, wanted])
    wanted = wanted === 'value' || first.operator === '??' ? 'value' : 'test'
  }
  return links.reduceRight(
    (left, [link, own]) => {
      const value = logical(walker, link.operator, left, () => walker.evaluate(link.right, own), link, own)
      return finished(walker, value, link, own)
    },
    walker.evaluate(first, wanted),
  )
}

function unary(walker: Walker, node: NodeOf<'UnaryExpression'>, usage: Usage): Value {
  const { operator, argument } = node
  // A minifier calls a function at once by writing `!function () {}()`.
  if (operator === 'void' || usage === 'effect') return walker.evaluate(argument, 'effect') && UNDEFINED
  if (operator === '!') return terms.not(walker.evaluate(argument, 'test') as Term)
  const value = walker.evaluate(argument)
  if (operator === 'typeof') return typeOf(value, node)
  const term = termOf(value, node)
  if (operator === '~') return binary(walker, '^', term, constant(term.type.kind === 'bigint' ? -1n : -1), node)
  return operator === '-' ? terms.negate(term) : terms.plus(terms.numberOnly(term, node))
}

const memberSteps = (walker: Walker, { object, property, computed }: NodeOf<'MemberExpression'>): (() => Value)[] => [
  () => walker.evaluate(object),
  () => keyOf(walker, property, computed),
]

/** Something that is read and then assigned, as by `+=`. Its object and index are evaluated only once. */
function placeOf(walker: Walker, node: Node): { get(): Value; set(value: Value): void } {
  if (node.type !== 'MemberExpression')
    return { get: () => walker.evaluate(node), set: (value) => bind(walker, node, value, 'assign') }
  const [given, key] = inTurn(walker, memberSteps(walker, node)) as Two
  const [object, index] = [kept(walker, required(walker, given, node)), kept(walker, key, 'index')]
  return {
    get: () => readMember(walker, object, index, node),
    set: (value) => writeMember(walker, object, index, value, node),
  }
}

function assignment(walker: Walker, node: NodeOf<'AssignmentExpression'>, usage: Usage): Value {
  const [{ left }, operator] = [node, node.operator.slice(0, -1)]
  const right = (): Value => walker.evaluate(node.right)
  const asResult = (value: Value): Value => (usage === 'effect' ? value : kept(walker, value))
  if (operator === '' && left.type === 'MemberExpression') {
    const [object, key, value] = inTurn(walker, [...memberSteps(walker, left), () => asResult(right())]) as [
      ...Two,
      Value,
    ]
    writeMember(walker, object, key, value, left)
    return value
  }
  const place = placeOf(walker, left)
  const set = (given: Value): Value => {
    const value = asResult(given)
    place.set(value)
    return value
  }
  if (operator === '') return set(right())
  if (['&&', '||', '??'].includes(operator))
    return logical(walker, operator, place.get(), () => finished(walker, set(right()), node, usage), node, usage)
  return set(binary(walker, operator, ...(inTurn(walker, [place.get, right]) as Two), node))
}

function update(walker: Walker, node: NodeOf<'UpdateExpression'>, usage: Usage): Value {
  const place = placeOf(walker, node.argument)
  const asResult = (term: Term, isResult: boolean): Term =>
    isResult && usage !== 'effect' ? walker.flow.keep(term) : term
  const old = asResult(termOf(place.get(), node), !node.prefix)
  const one = constant(old.type.kind === 'bigint' ? 1n : 1)
  // A variable's new value is written in terms of itself, by which a loop's counter is recognized.
  const isVariable = node.argument.type === 'Identifier'
  const step = binary(walker, node.operator.slice(1), isVariable ? termOf(place.get(), node) : old, one, node) as Term
  const next = asResult(step, node.prefix)
  place.set(isVariable ? step : next)
  return node.prefix ? next : terms.plus(old)
}

function evaluateName(walker: Walker, node: NodeOf<'Identifier'>): Value {
  if (walker.names.declarations.has(node)) return read(walker, bindingNamed(walker, node), node)
  return node.name === 'arguments'
    ? read(walker, receiverOf(walker, node).args as Binding, node)
    : builtinNamed(node.name, node)
}

function evaluateAny(walker: Walker, node: Node, usage: Usage): Value {
  const { names } = walker
  const outer = names.outer.get(node)
  if (outer) return walker.valueOfOuter({ kind: 'outer', given: outer.value, name: outer.path.at(-1) as string }, node)
  if (names.leftovers.has(node))
    return names.leftovers.get(node) ? walker.evaluate(names.leftovers.get(node) as Node) : UNDEFINED
  if (isFunction(node)) return closureOf(walker, node)
  refuseIfMarked(walker, node)
  const lazily = (child: Node) => (): Value => walker.evaluate(child, usage)
  switch (node.type) {
    case 'Literal':
      return walker.valueOfOuter({ kind: 'outer', given: node.value, name: 'this' }, node)
    case 'TemplateLiteral':
      return { kind: 'literal', value: node.quasis[0]?.value.cooked }
    case 'Identifier':
      return evaluateName(walker, node)
    case 'ThisExpression':
      return selfOf(walker, node)
    case 'ClassExpression':
      return defineClass(walker, node)
    case 'ArrayExpression':
      return evaluateList(walker, node)
    case 'ObjectExpression':
      return evaluateObject(walker, node)
    case 'ChainExpression':
      return walker.evaluate(node.expression, usage)
    case 'MemberExpression':
    case 'CallExpression':
      return evaluateLink(walker, node, usage)
    case 'NewExpression':
      return evaluateNew(walker, node)
    case 'UnaryExpression':
      return unary(walker, node, usage)
    case 'BinaryExpression':
      return chain(walker, node)
    case 'LogicalExpression':
      return logicalChain(walker, node, usage)
    case 'ConditionalExpression':
      return choose(
        walker,
        walker.evaluate(node.test, 'test') as Term,
        [lazily(node.consequent), lazily(node.alternate)],
        node,
        usage,
      )
    case 'SequenceExpression':
      for (const step of node.expressions.slice(0, -1)) walker.evaluate(step, 'effect')
      return walker.evaluate(node.expressions.at(-1) as Node, usage)
    case 'AssignmentExpression':
      return assignment(walker, node, usage)
    case 'UpdateExpression':
      return update(walker, node, usage)
    default:
      throw refusal(
        node,
        'this kind of expression cannot be compiled; compute it in JavaScript, and pass the result as an argument',
      )
  }
}

function finished(walker: Walker, given: Value, node: Node, usage: Usage): Value {
  const value = withTerms(given, (term) => walker.flow.shallow(term))
  return usage === 'test' ? truthOf(walker, value, node) : value
}

/** With the usage `'test'`, the value is a boolean term. */
export function evaluate(walker: Walker, node: Node, usage: Usage = 'value'): Value {
  return finished(walker, evaluateAny(walker, node, usage), node, usage)
}
