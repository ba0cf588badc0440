// Executes a statement. A loop is walked again until the types at its start no longer grow.

import { type Node, type NodeOf, refusal } from '../parse-js'
import { executeAll, executeReturn } from './calls'
import { emitWithEscape } from './escapes'
import { binary } from './expressions'
import { joinStates, split } from './flow'
import { LoopStart, measure } from './loops'
import { keyNamed, readMember } from './members'
import { bind } from './patterns'
import { constant, not } from './terms'
import type { Label, Loop, State, Term, Value, Variable } from './tree'
import { describe, detached, newVariable, read, UNDEFINED } from './values'
import type { Target, Walker } from './walker'

interface LoopParts {
  test(): Term
  body(): void
  update?(exit: Label): void
}

function withTarget(walker: Walker, target: Target, work: () => void): void {
  const { targets } = walker.call
  targets.push(target)
  work()
  targets.pop()
}

function loop(walker: Walker, node: Node, names: readonly string[], parts: LoopParts): void {
  const { flow } = walker
  const start = new LoopStart(walker, `${walker.call.frame.path} ${node.start}`, flow.state as State)
  for (;;) {
    const next: Label = { name: 'next' }
    const exit: Label = { name: 'after' }
    const head = flow.begin(start.state)
    const given = flow.within(head, parts.test) as Term
    const [goesOn, ends] = split(given, head.state)
    const body = flow.begin(goesOn)
    flow.within(body, () => withTarget(walker, { names, next, exit }, parts.body))
    const update = flow.begin(joinStates(body.state, next.state))
    flow.within(update, () => parts.update?.(exit))
    const test = goesOn && ends ? given : constant(goesOn !== undefined)
    const statements = { head: head.block, test, body: body.block, update: update.block, next, exit }
    const whole: Loop = { kind: 'loop', ...statements, ...measure(statements, start.entry) }
    if (start.grow(update.state, whole.drifts)) continue
    flow.state = joinStates(ends, exit.state)
    emitWithEscape(walker, whole, goesOn)
    return
  }
}

function declare(
  walker: Walker,
  { kind }: NodeOf<'VariableDeclaration'>,
  pattern: Node,
  value: Value,
  since?: number,
): void {
  bind(walker, pattern, value, kind === 'var' ? 'assign' : 'declare', since)
}

function forOf(walker: Walker, node: NodeOf<'ForOfStatement'>, names: readonly string[]): void {
  const [{ flow }, { left }, list] = [walker, node, walker.evaluate(node.right)]
  if (list.kind !== 'memory' && !(list.kind === 'aggregate' && list.isList)) {
    throw refusal(
      node.right,
      `for...of needs an array, but gets ${describe(list)}; count from 0 up to a length instead`,
    )
  }
  const counter: Variable = newVariable(walker, 'position', node, true)
  const position = (): Value => read(walker, counter, node)
  flow.assign(counter, constant(0))
  loop(walker, node, names, {
    test: () => binary(walker, '<', position(), readMember(walker, list, keyNamed('length'), node), node),
    body() {
      const item = detached(walker, readMember(walker, list, position(), node.right), node)
      if (left.type === 'VariableDeclaration') declare(walker, left, left.declarations[0]?.id as Node, item)
      else bind(walker, left, item, 'assign')
      walker.execute(node.body)
    },
    update: () => flow.assign(counter, binary(walker, '+', position(), constant(1), node)),
  })
}

/** A jump to each case, and then the cases in their order, so that one falls through to the next. */
function executeSwitch(walker: Walker, node: NodeOf<'SwitchStatement'>, names: readonly string[]): void {
  const [{ flow }, given] = [walker, walker.evaluate(node.discriminant)]
  const value = given.kind === 'term' ? flow.keep(given) : given
  const [labels, exit] = [node.cases.map((): Label => ({ name: 'case' })), { name: 'after' }]
  executeAll(
    walker,
    [],
    node.cases.flatMap((it) => it.consequent),
  )
  for (const [index, { test }] of node.cases.entries()) {
    if (test && flow.state)
      flow.branch(binary(walker, '===', value, walker.evaluate(test), test), () => flow.jump(labels[index] as Label))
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
  const [names, exit] = [[...outer, node.label.name], { name: 'after' }]
  if (/^(For|While|DoWhile|Switch|Labeled)/.test(node.body.type)) execute(walker, node.body, names)
  else withTarget(walker, { names, exit, needsName: true }, () => execute(walker, node.body))
  walker.flow.place(exit)
}

/** `names` are the statement's labels. */
export function execute(walker: Walker, node: Node, names: readonly string[] = []): void {
  const { flow } = walker
  const testOf = (test: Node | null | undefined): Term =>
    test ? (walker.evaluate(test, 'test') as Term) : constant(true)
  const run = (child: Node | null | undefined) => (): void => {
    if (child && /Statement$|Declaration$/.test(child.type)) execute(walker, child)
    else if (child) walker.evaluate(child, 'effect')
  }
  switch (node.type) {
    case 'BlockStatement':
      executeAll(walker, node.body)
      break
    case 'ExpressionStatement':
      run(node.expression)()
      break
    case 'VariableDeclaration':
      for (const { id, init } of node.declarations) {
        const since = walker.serial
        // Destructuring takes only the fields, so it needs no copy of the whole.
        if (init) declare(walker, node, id, walker.evaluate(init, id.type === 'Identifier' ? 'value' : 'base'), since)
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
      executeReturn(walker, node.argument, node)
      break
    // What is left does nothing here: an empty statement, `debugger`, and a function, which has been hoisted.
  }
}
