// Executes a statement.

import { childrenOf, type Node, type NodeOf, refusal } from '../parse-js'
import { evaluateIterated, isArray } from './arrays/iterators'
import { required } from './branches'
import { executeAll, executeReturn, refuseIfMarked } from './calls'
import { fail } from './checks'
import { UNDEFINED } from './choices'
import { listOf } from './objects/aggregates'
import { defineClass } from './objects/classes'
import { keyNamed, readMember } from './objects/members'
import { binary } from './operators'
import { bind } from './patterns'
import { constant, not } from './terms'
import type { Label, Term, Value, Variable } from './tree'
import { loop, withTarget } from './turns'
import { bindingOf, describe, kept, newVariable, placeOf, read } from './values'
import type { Target, Walker } from './walker'

function declare(walker: Walker, { kind }: NodeOf<'VariableDeclaration'>, pattern: Node, value: Value): void {
  bind(walker, pattern, value, kind === 'var' ? 'assign' : 'declare')
}

function forOf(walker: Walker, node: NodeOf<'ForOfStatement'>, names: readonly string[]): void {
  const [{ flow }, { left, right }] = [walker, node]
  const [iterated, method] = evaluateIterated(walker, right)
  const given = required(walker, iterated, right)
  if (!isArray(given))
    throw refusal(right, `for...of needs an array, but gets ${describe(given)}; count from 0 up to a length instead`)
  const array = given.kind === 'choice' ? bindingOf(walker, given, 'items') : given
  const member = (key: Value): Value => readMember(walker, read(walker, array, right), key, right)
  const counter: Variable = newVariable(walker, 'position', node, true)
  const position = (): Value => read(walker, counter, node)
  flow.assign(counter, constant(0))
  loop(walker, node, names, {
    test: () => binary(walker, '<', position(), member(keyNamed('length')), node) as Term,
    body() {
      const own = method === 'keys' ? position() : member(position())
      const item = method === 'entries' ? listOf(walker, [position(), own], right) : own
      if (left.type === 'VariableDeclaration') declare(walker, left, left.declarations[0]?.id as Node, item)
      else bind(walker, left, item, 'assign')
      walker.execute(node.body)
    },
    update: () => flow.assign(counter, binary(walker, '+', position(), constant(1), node) as Term),
  })
}

/** The texts that are written out in what is thrown. A device cannot put a message together. */
function textsIn(node: Node): string[] {
  if (node.type === 'Literal') return typeof node.value === 'string' ? [node.value] : []
  return node.type === 'TemplateElement' ? [node.value.cooked ?? ''] : childrenOf(node).flatMap(textsIn)
}

/** A jump to each case, and then the cases in their order, so that one falls through to the next. */
function executeSwitch(walker: Walker, node: NodeOf<'SwitchStatement'>, names: readonly string[]): void {
  const [{ flow }, given] = [walker, walker.evaluate(node.discriminant)]
  // A choice gets a variable of its own, so that each failed comparison rules out one of its cases.
  const value = given.kind === 'choice' ? bindingOf(walker, given, 'tested') : kept(walker, given)
  const [labels, exit] = [node.cases.map(() => flow.label('case')), flow.label('after')]
  executeAll(
    walker,
    [],
    node.cases.flatMap((it) => it.consequent),
  )
  for (const [index, { test }] of node.cases.entries()) {
    if (test && flow.state)
      flow.branch(binary(walker, '===', read(walker, value, test), walker.evaluate(test), test) as Term, () =>
        flow.jump(labels[index] as Label),
      )
  }
  if (flow.state) flow.jump(labels[node.cases.findIndex((it) => !it.test)] ?? exit)
  withTarget(walker, { names, exit }, () => {
    for (const [index, { consequent }] of node.cases.entries()) {
      flow.place(labels[index] as Label)
      executeAll(walker, consequent, [])
    }
  })
  flow.place(exit)
}

function executeLabeled(walker: Walker, node: NodeOf<'LabeledStatement'>, outer: readonly string[]): void {
  const [names, exit] = [[...outer, node.label.name], walker.flow.label('after')]
  if (/^(For|While|DoWhile|Switch|Labeled)/.test(node.body.type)) execute(walker, node.body, names)
  else withTarget(walker, { names, exit, needsName: true }, () => execute(walker, node.body))
  walker.flow.place(exit)
}

/** `names` are the statement's labels. */
export function execute(walker: Walker, node: Node, names: readonly string[] = []): void {
  const { flow, site } = walker
  refuseIfMarked(walker, node)
  walker.site = placeOf(walker, node)
  const testOf = (test: Node | null | undefined): Term =>
    test ? (walker.evaluate(test, 'test') as Term) : constant(true)
  const run = (child: Node | null | undefined) => (): void => {
    if (child && /Statement$|Declaration$/.test(child.type)) execute(walker, child)
    else if (child) walker.evaluate(child, 'effect')
  }
  switch (node.type) {
    case 'BlockStatement':
    case 'StaticBlock':
      executeAll(walker, node.body)
      break
    case 'ExpressionStatement':
      run(node.expression)()
      break
    case 'VariableDeclaration':
      for (const { id, init } of node.declarations) {
        if (init) declare(walker, node, id, walker.evaluate(init))
        else if (node.kind !== 'var') declare(walker, node, id, UNDEFINED)
      }
      break
    case 'IfStatement':
      flow.branch(testOf(node.test), run(node.consequent), run(node.alternate))
      break
    case 'ForStatement':
      run(node.init)()
      loop(walker, node, names, { test: () => testOf(node.test), body: run(node.body), update: run(node.update) })
      break
    case 'WhileStatement':
      loop(walker, node, names, { test: () => testOf(node.test), body: run(node.body) })
      break
    case 'DoWhileStatement': {
      const update = (exit: Label): void => flow.branch(not(testOf(node.test)), () => flow.jump(exit))
      loop(walker, node, names, { test: () => constant(true), body: run(node.body), update })
      break
    }
    case 'ForOfStatement':
      forOf(walker, node, names)
      break
    case 'SwitchStatement':
      executeSwitch(walker, node, names)
      break
    case 'LabeledStatement':
      executeLabeled(walker, node, names)
      break
    case 'BreakStatement':
    case 'ContinueStatement': {
      const [isBreak, name] = [node.type === 'BreakStatement', node.label?.name]
      const isMeant = (it: Target): boolean =>
        name ? it.names.includes(name) : isBreak ? !it.needsName : it.next !== undefined
      const target = walker.call.targets.findLast(isMeant) as Target
      flow.jump(isBreak ? target.exit : (target.next as Label))
      break
    }
    case 'ReturnStatement':
      executeReturn(walker, node.argument)
      break
    case 'ClassDeclaration':
      bind(walker, node.id as Node, defineClass(walker, node), 'declare')
      break
    case 'ThrowStatement':
      fail(walker, textsIn(node.argument).join('...') || 'an error was thrown', node)
      break
    // What is left does nothing here: an empty statement, `debugger`, and a function, which has been hoisted.
  }
  walker.site = site
}
