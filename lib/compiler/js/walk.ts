// Walks a function, as often as it takes to settle the decisions about it.

import type { FunctionNode, Node } from '../parse-js'
import { reviewGrowth } from './bounds/growing-writes'
import { inline } from './calls'
import { UNDEFINED } from './choices'
import { Decisions, WALK_AGAIN } from './decisions'
import { attempt } from './doubts'
import { evaluate } from './expressions'
import { Flow } from './flow'
import { builtinNamed } from './library'
import { invoke } from './links'
import { align } from './objects/alignment'
import { Copies } from './objects/copies'
import { checkScratchUses } from './objects/scratch'
import { OuterValues } from './outer/values'
import { bind } from './patterns'
import { Places } from './places'
import { startRandom } from './random'
import { execute } from './statements'
import type { Binding, Settings, Value } from './tree'
import { read } from './values'
import type { Call, Names, Usage, Walker } from './walker'

function newWalker(names: Names, node: FunctionNode, settings: Settings, decisions: Decisions, places: Places): Walker {
  const flow = new Flow(
    (ways, since) => align(walker, ways, { since, site: walker.site }),
    (work) => attempt(walker, work),
  )
  const walker: Walker = {
    names,
    settings,
    decisions,
    places,
    flow,
    copies: new Copies(decisions),
    call: undefined as unknown as Call,
    site: node as Node,
    loops: [],
    checkCount: 0,
    stopped: flow.label('stopped'),
    callCount: 0,
    costlyIndexCount: 0,
    settled: new Map(),
    drifts: new Map(),
    tables: new Map(),
    pools: new Map(),
    ids: new Map(),
    doubts: [],
    scratchUses: [],
    prologue: [],
    comparesArguments: false,
    calls: [],
    evaluate: (child, usage) => evaluate(walker, child, usage),
    execute: (child) => execute(walker, child),
    declare: (pattern, value) => bind(walker, pattern, value, 'declare'),
    invoke: (...args) => invoke(walker, ...args),
    builtinNamed,
    valueOfOuter: (outer, place) => outerValues.valueOf(outer, place),
  }
  const outerValues = new OuterValues(walker)
  return walker
}

function walkOnce(walker: Walker, node: FunctionNode, inputs: readonly Binding[], usage: Usage): Value {
  const { decisions, flow } = walker
  const [first, site] = [inputs[0], node as Node]
  if (decisions.usesRandom && first?.kind === 'aggregate' && first.stream) startRandom(walker, first.stream, site)
  const args = inputs.map((input) => read(walker, input, site))
  const value = inline(walker, { kind: 'closure', node, serial: 0 }, UNDEFINED, args, site, usage)
  // The way out of a loop depends on whether a barrier comes later.
  if (!decisions.hasBarriers && walker.calls.some(({ callee }) => callee === 'barrier')) {
    decisions.hasBarriers = true
    throw WALK_AGAIN
  }
  if (walker.doubts.length > 0) throw walker.doubts[0]
  checkScratchUses(walker)
  flow.block.unshift(...walker.prologue)
  reviewGrowth(flow.block, decisions)
  return value
}

export function walk(
  names: Names,
  node: FunctionNode,
  inputs: readonly Binding[],
  settings: Settings,
  usage: Usage,
): [Walker, Value] {
  const [decisions, places] = [new Decisions(), new Places()]
  for (;;) {
    const walker = newWalker(names, node, settings, decisions, places)
    try {
      return [walker, walkOnce(walker, node, inputs, usage)]
    } catch (error) {
      if (error !== WALK_AGAIN && !places.withdrawGuesses()) throw error
    }
  }
}
