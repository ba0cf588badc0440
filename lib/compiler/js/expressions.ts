// Evaluates an expression: writes the statements for its effects, and gives its value.

import { type Node, type NodeOf, refusal } from '../parse-js'
import { inline } from './calls'
import { asDividend, requireThat, within64Bits } from './checks'
import { joinStates, split } from './flow'
import { builtinNamed, callBuiltin, construct } from './library'
import { itemsOf, readMember, writeMember } from './members'
import { valueOfOuter } from './outer'
import { bind, bindingNamed, fieldKey, keyOf } from './patterns'
import * as terms from './terms'
import { constant } from './terms'
import type { Term, Value, Variable } from './tree'
import { type Big, isBoolean } from './types'
import {
  borrow,
  describe,
  detached,
  isMissing,
  isString,
  listOf,
  newAggregate,
  read,
  settle,
  termOf,
  truthOf,
  UNDEFINED,
  write,
} from './values'
import type { Usage, Walker } from './walker'

const isOptional = (node: Node): boolean =>
  node.type === 'MemberExpression' && (node.optional || isOptional(node.object))

/** An object, and a function that gives it again later, or refuses if its variable has been reassigned meanwhile. */
function guardedBase(walker: Walker, node: Node, usage: Usage = 'base'): [Value, () => Value] {
  const value = walker.evaluate(node, usage)
  const reference = borrow(walker, value)
  return [value, () => read(walker, reference, node)]
}

/** Evaluates in turn. A number is kept in a variable if a later step's effects could change it. */
function inTurn(walker: Walker, steps: readonly (() => Value | Value[])[]): Value[] {
  const { flow } = walker
  const values: Value[] = []
  const lengths: number[] = []
  for (const step of steps) {
    const given = step()
    if (Array.isArray(given)) values.push(...given)
    else values.push(given)
    while (lengths.length < values.length) lengths.push(flow.block.length)
  }
  // From the last on, since keeping a value moves the statements behind it.
  for (let index = values.length - 1, end = flow.block.length; index >= 0; index--) {
    const value = values[index] as Value
    const length = lengths[index] as number
    if (value.kind === 'term' && length < end) values[index] = flow.asOf(length, value)
  }
  return values
}

/** With the usage `'base'`, an object that a variable holds is not copied, so that a function can change it. */
function evaluateItems(walker: Walker, nodes: readonly (Node | null)[], usage?: 'base'): Value[] {
  const spread = (node: NodeOf<'SpreadElement'>): Value[] => {
    const list = walker.evaluate(node.argument, 'base')
    if (list.kind !== 'aggregate' || !list.isList)
      throw refusal(node, `only a plain array can be spread, not ${describe(list)}; write a loop`)
    return itemsOf(walker, list, node).map((item) => detached(walker, item, node))
  }
  const guards: (() => Value)[] = []
  const item = (node: Node): Value => {
    const [value, stillThere] = guardedBase(walker, node, usage ?? 'value')
    guards.push(stillThere)
    return value
  }
  const values = inTurn(
    walker,
    nodes.map((node) => () => (!node ? UNDEFINED : node.type === 'SpreadElement' ? spread(node) : item(node))),
  )
  for (const stillThere of guards) stillThere()
  return values
}

function evaluateObject(walker: Walker, node: NodeOf<'ObjectExpression'>): Value {
  const keys: string[] = []
  const steps = node.properties.map((property) => (): Value | Value[] => {
    if (property.type === 'Property') {
      keys.push(fieldKey(walker, property))
      return walker.evaluate(property.value)
    }
    const other = walker.evaluate(property.argument, 'base')
    if (other.kind !== 'aggregate')
      throw refusal(property, `only a plain object can be spread, not ${describe(other)}; name each field`)
    keys.push(...other.fields.keys())
    return itemsOf(walker, other, property).map((item) => detached(walker, item, property))
  })
  const values = inTurn(walker, steps)
  return newAggregate(walker, false, new Map(values.map((value, index) => [keys[index] as string, value])), node)
}

/** `test ? yes() : no()`. It becomes an `if` when a branch has effects, or gives anything but a number. */
function choose(
  walker: Walker,
  test: Term,
  branches: readonly [() => Value, () => Value],
  node: Node,
  usage: Usage,
): Value {
  const [{ flow }, since] = [walker, walker.serial]
  const [ifTrue, ifFalse] = split(test, flow.state)
  if (!ifTrue || !ifFalse) return branches[ifTrue ? 0 : 1]()
  const [yes, no] = [flow.begin(ifTrue), flow.begin(ifFalse)]
  const [a, b] = [flow.within(yes, branches[0]), flow.within(no, branches[1])] as [Value, Value]
  const isPlain = a.kind === 'term' && b.kind === 'term' && yes.block.length + no.block.length === 0
  const result: Variable = { kind: 'variable', name: 'chosen', isReassigned: true }
  if (usage !== 'effect' && !isPlain) {
    flow.within(yes, () => write(walker, result, a, node, since))
    flow.within(no, () => write(walker, result, b, node, since))
  }
  flow.meet(test, yes, no)
  if (usage === 'effect') return UNDEFINED
  if (isPlain) return terms.select(test, a, b, node)
  const value = settle(walker, read(walker, result, node), node)
  if (usage !== 'test') return value
  const [first, second] = [split(a as Term, yes.state), split(b as Term, no.state)]
  return { ...(value as Term), outcomes: [joinStates(first[0], second[0]), joinStates(first[1], second[1])] }
}

/** `left && right()`, `left || right()` or `left ?? right()`. */
function logical(walker: Walker, operator: string, left: Value, right: () => Value, node: Node, usage: Usage): Value {
  if (operator === '??') return isMissing(left) ? right() : left
  const isAnd = operator === '&&'
  const isOnlyTested = usage === 'test' || usage === 'effect' || (left.kind === 'term' && isBoolean(left.type))
  const kept = left.kind === 'term' && !isOnlyTested ? walker.flow.keep(left) : left
  const own = (): Value => (isOnlyTested ? constant(!isAnd) : kept)
  return choose(walker, truthOf(walker, kept, node), isAnd ? [right, own] : [own, right], node, usage)
}

/** Refuses or checks the operands of which more than the low 64 bits count. */
function ofBigints(walker: Walker, operator: string, a: Term, b: Term, node: Node): Term {
  const { flow, settings } = walker
  const apply = (left: Term, right: Term, own = operator): Term => terms.binary(own, left, right, node, settings)
  const plain = apply(a, b)
  const mask = operator === '%' ? terms.maskFor(a, b) : undefined
  if (plain.op === 'constant' || ['+', '-', '*', '&', '|', '^'].includes(operator)) return plain
  if (mask) return apply(a, mask, '&')
  const isModular = operator === '**' || (operator === '<<' && b.type.kind === 'bigint' && b.type.least >= 0n)
  const left = isModular ? a : (operator === '%' ? asDividend : within64Bits)(walker, a, node)
  const right = within64Bits(walker, b, node)
  if (!['/', '%', '**'].includes(operator) || (right.type as Big).least > 0n) return apply(left, right)
  const kept = flow.keep(right)
  if (operator === '**') {
    if ((kept.type as Big).least < 0n)
      requireThat(walker, apply(kept, constant(0n), '>='), 'a bigint cannot have a negative exponent', node)
  } else requireThat(walker, apply(kept, constant(0n), '!='), 'a bigint was divided by zero', node)
  return apply(left, kept)
}

export function binary(walker: Walker, operator: string, a: Value, b: Value, node: Node): Term {
  if (/^[=!]==?$/.test(operator) && (a.kind === 'literal' || b.kind === 'literal')) {
    const [x, y] = [a, b].map((it) => (it.kind === 'literal' ? it.value : it))
    const isLoose = operator.length === 2
    if (!isLoose || typeof x === typeof y || (typeof x !== 'string' && typeof y !== 'string')) {
      return constant((isLoose ? (x ?? null) === (y ?? null) : x === y) === operator.startsWith('='))
    }
  }
  const [left, right] = [termOf(a, node), termOf(b, node)]
  if (left.type.kind === 'bigint' || right.type.kind === 'bigint') return ofBigints(walker, operator, left, right, node)
  return terms.binary(operator, left, right, node, walker.settings)
}

/** `a + b - c + ...`, from left to right. A loop takes a sum of any length, where recursion would run out of stack. */
function chain(walker: Walker, last: NodeOf<'BinaryExpression'>): Value {
  const links = [last]
  for (let { left } = last; left.type === 'BinaryExpression'; left = left.left) links.push(left)
  const first = links.pop() as typeof last
  let total = binary(
    walker,
    first.operator,
    ...(evaluateItems(walker, [first.left, first.right]) as [Value, Value]),
    first,
  )
  for (const link of links.reverse()) {
    const left = walker.flow.shallow(total)
    const operands = inTurn(walker, [() => left, () => walker.evaluate(link.right)]) as [Value, Value]
    total = binary(walker, link.operator, ...operands, link)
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
  const value = walker.evaluate(argument, 'base')
  if (operator === 'typeof') {
    const isCallable =
      value.kind === 'closure' || (value.kind === 'builtin' && !['Math', 'Atomics', 'console'].includes(value.name))
    const other = isString(value)
      ? 'string'
      : value.kind === 'literal'
        ? typeof value.value
        : isCallable
          ? 'function'
          : 'object'
    return { kind: 'literal', value: value.kind === 'term' ? terms.kindOf(value, node) : other }
  }
  const term = termOf(value, node)
  if (operator === '~') return binary(walker, '^', term, constant(term.type.kind === 'bigint' ? -1n : -1), node)
  return operator === '-' ? terms.negate(term) : terms.plus(terms.numberOnly(term, node))
}

/** Something that is read and then assigned, as by `+=`. Its object and index are evaluated only once. */
function placeOf(walker: Walker, node: Node): { get(): Value; set(value: Value): void } {
  if (node.type !== 'MemberExpression') {
    return { get: () => walker.evaluate(node, 'base'), set: (value) => bind(walker, node, value, 'assign') }
  }
  const [[, object], given] = [guardedBase(walker, node.object), keyOf(walker, node.property, node.computed)]
  const key = given.kind === 'term' ? walker.flow.keep(given, 'index') : given
  return {
    get: () => readMember(walker, object(), key, node),
    set: (value) => writeMember(walker, object(), key, value, node),
  }
}

function assignment(walker: Walker, node: NodeOf<'AssignmentExpression'>, usage: Usage): Value {
  const [{ left }, operator, since] = [node, node.operator.slice(0, -1), walker.serial]
  const right = (): Value => walker.evaluate(node.right)
  const kept = (value: Value): Value => (value.kind === 'term' && usage !== 'effect' ? walker.flow.keep(value) : value)
  if (operator === '' && left.type === 'MemberExpression') {
    const [, object] = guardedBase(walker, left.object)
    const [key, value] = inTurn(walker, [() => keyOf(walker, left.property, left.computed), () => kept(right())]) as [
      Value,
      Value,
    ]
    writeMember(walker, object(), key, value, left)
    return value
  }
  if (operator === '') {
    const value = kept(right())
    bind(walker, left, value, 'assign', usage === 'effect' ? since : Infinity)
    return value
  }
  const place = placeOf(walker, left)
  const set = (given: Value): Value => {
    const value = kept(given)
    place.set(value)
    return value
  }
  if (['&&', '||', '??'].includes(operator)) {
    return logical(
      walker,
      operator,
      place.get(),
      () => (usage === 'test' ? truthOf(walker, set(right()), node) : set(right())),
      node,
      usage,
    )
  }
  return set(binary(walker, operator, ...(inTurn(walker, [place.get, right]) as [Value, Value]), node))
}

function update(walker: Walker, node: NodeOf<'UpdateExpression'>, usage: Usage): Value {
  const place = placeOf(walker, node.argument)
  const kept = (term: Term, isResult: boolean): Term => (isResult && usage !== 'effect' ? walker.flow.keep(term) : term)
  const old = kept(termOf(place.get(), node), !node.prefix)
  const next = kept(
    binary(walker, node.operator.slice(1), old, constant(old.type.kind === 'bigint' ? 1n : 1), node),
    node.prefix,
  )
  place.set(next)
  return node.prefix ? next : terms.plus(old)
}

function call(walker: Walker, node: NodeOf<'CallExpression' | 'NewExpression'>, usage: Usage): Value {
  const callee = walker.evaluate(node.callee)
  if ('optional' in node && node.optional && isMissing(callee)) return UNDEFINED
  const args = evaluateItems(walker, node.arguments, 'base')
  if (node.type === 'NewExpression') return construct({ walker, node, usage }, callee, args)
  if (callee.kind === 'closure') return inline(walker, callee, args, node, usage)
  if (callee.kind === 'builtin') return callBuiltin({ walker, node, usage }, callee, args)
  throw refusal(node, `this is ${describe(callee)}, and cannot be called; check the function's name`)
}

function evaluateAny(walker: Walker, node: Node, usage: Usage): Value {
  const { names } = walker
  const outer = names.outer.get(node)
  if (outer) return valueOfOuter(walker, outer.value, outer.path.at(-1) as string, node)
  if (names.leftovers.has(node))
    return names.leftovers.get(node) ? walker.evaluate(names.leftovers.get(node) as Node) : UNDEFINED
  const own = usage === 'base' ? 'value' : usage
  const lazily = (child: Node) => (): Value => walker.evaluate(child, own)
  switch (node.type) {
    case 'Literal':
      return valueOfOuter(walker, node.value, 'this', node)
    case 'TemplateLiteral':
      return { kind: 'literal', value: node.quasis[0]?.value.cooked }
    case 'Identifier':
      return names.declarations.has(node)
        ? read(walker, bindingNamed(walker, node), node)
        : builtinNamed(node.name, node)
    case 'ArrowFunctionExpression':
    case 'FunctionExpression':
      walker.closureSerial = ++walker.serial
      return { kind: 'closure', node, frame: walker.call.frame }
    case 'ArrayExpression':
      return listOf(walker, evaluateItems(walker, node.elements), node)
    case 'ObjectExpression':
      return evaluateObject(walker, node)
    case 'ChainExpression':
      return walker.evaluate(node.expression, usage)
    case 'MemberExpression': {
      const [first, object] = guardedBase(walker, node.object)
      if (isMissing(first) && isOptional(node)) return UNDEFINED
      const key = keyOf(walker, node.property, node.computed)
      return readMember(walker, object(), key, node)
    }
    case 'CallExpression':
    case 'NewExpression':
      return call(walker, node, usage)
    case 'UnaryExpression':
      return unary(walker, node, usage)
    case 'BinaryExpression':
      return chain(walker, node)
    case 'LogicalExpression':
      return logicalChain(walker, node, own)
    case 'ConditionalExpression':
      return choose(
        walker,
        walker.evaluate(node.test, 'test') as Term,
        [lazily(node.consequent), lazily(node.alternate)],
        node,
        own,
      )
    case 'SequenceExpression':
      for (const step of node.expressions.slice(0, -1)) walker.evaluate(step, 'effect')
      return walker.evaluate(node.expressions.at(-1) as Node, usage)
    case 'AssignmentExpression':
      return assignment(walker, node, own)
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
  const value = given.kind === 'term' ? walker.flow.shallow(given) : given
  return usage === 'test' ? truthOf(walker, value, node) : usage === 'value' ? detached(walker, value, node) : value
}

/** With the usage `'test'`, the value is a boolean term. */
export function evaluate(walker: Walker, node: Node, usage: Usage = 'value'): Value {
  return finished(walker, evaluateAny(walker, node, usage), node, usage)
}
