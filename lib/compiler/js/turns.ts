// Walks a loop: again and again until the types at its start no longer grow, or else once for each of its turns.

import { hasFunction, type Node, refusal } from '../parse-js'
import { MAX_SELECTED } from './arrays/making'
import { addEscape } from './escapes'
import { type Piece, split } from './flow'
import { LoopStart, measure } from './loops'
import { decideThat } from './places'
import { namesIn } from './scopes'
import { constant, knownValue } from './terms'
import {
  allStatements,
  type Binding,
  type Declaration,
  type Frame,
  type Label,
  type Loop,
  type State,
  type Term,
} from './tree'
import { read, write } from './values'
import type { Target, Walker } from './walker'

export interface LoopParts {
  test(): Term
  body(): void
  update?(exit: Label): void
}

/** A loop is unrolled so far to make a list grow, and less far to make its indices constants. */
const MAX_UNROLLED = 256
const MAX_UNROLLED_FOR_INDICES = 64
const MAX_UNROLLED_STATEMENTS = 8000
/** A driver takes seconds to build more than this, so a list that is long enough to go to memory then does. */
const MAX_STATEMENTS_FOR_LONG_LIST = 1000

/** If more walks of a loop than this each find a list of a new length, as for `items = items.concat(item)`, that never ends. */
const MAX_NEW_SHAPES = 3

function refuseLongerLists(start: LoopStart, node: Node): never {
  decideThat(start.longestList()?.madeAt, 'isGrowing')
  throw refusal(node, 'each turn of this loop makes a longer array from the last one; add to one array with push')
}

export function withTarget(walker: Walker, target: Target, work: () => void): void {
  const { targets } = walker.call
  targets.push(target)
  work()
  targets.pop()
}

/** Gives a function that forgets what is noted from now on, for a walk that is thrown away. */
function undoing(walker: Walker): () => void {
  const lists = [walker.flow.jumps, walker.scratchUses, walker.doubts]
  const [lengths, { callCount, costlyIndexCount }] = [lists.map(({ length }) => length), walker]
  return () => {
    for (const [index, list] of lists.entries()) list.length = lengths[index] as number
    Object.assign(walker, { callCount, costlyIndexCount })
  }
}

/** Until the first object of a pooled class is made, arrays are taken to have none. A loop that makes it has to be walked again. */
const countClasses = ({ pools }: Walker): number => [...pools.values()].filter(({ prototype }) => prototype).length

function isShort(statements: Parameters<typeof measure>[0], entry: State): boolean {
  const { turns } = measure(statements, entry)
  const limit = statements.test.args[1]
  const hasConstantEnd = turns <= MAX_UNROLLED_FOR_INDICES + 2 && limit !== undefined && knownValue(limit) !== undefined
  return hasConstantEnd && turns * allStatements(statements.body).length <= MAX_UNROLLED_STATEMENTS
}

/** Writes a loop that has settled, and goes on behind it. `ending` is the way on which its test has failed. */
function finish(walker: Walker, whole: Loop, inside: State | undefined, ending: Piece): void {
  const { flow } = walker
  addEscape(walker, whole, inside, ending.state !== undefined || flow.isAwaited(whole.exit))
  flow.state = flow.arrive(whole.exit, ending)
  if (ending.block.length === 0) flow.emit(whole)
  else flow.block.push({ ...whole, exit: flow.label('ended') }, ...ending.block, { kind: 'label', label: whole.exit })
}

/** Writes a loop as one, and says whether it has. With `mayGiveUp`, it does not if unrolling is better. */
function rolled(walker: Walker, node: Node, names: readonly string[], parts: LoopParts, mayGiveUp: boolean): boolean {
  const { flow, loops, costlyIndexCount } = walker
  const [undo, since] = [undoing(walker), flow.serial]
  const start = new LoopStart(walker, `${walker.call.frame.path} ${node.start}`, flow.state as State)
  let [shapeCount, growthCount] = [0, 0]
  for (; ; undo()) {
    const [next, exit] = [flow.label('next'), flow.label('after')]
    const [head, classCount] = [flow.begin(start.state), countClasses(walker)]
    loops.push(since)
    const given = flow.within(head, parts.test) as Term
    const [goesOn, ends] = split(given, head.state)
    const body = flow.begin(goesOn)
    flow.within(body, () => withTarget(walker, { names, next, exit }, parts.body))
    const update = flow.begin(flow.arrive(next, body))
    flow.within(update, () => parts.update?.(exit))
    loops.pop()
    const test = goesOn && ends ? given : constant(goesOn !== undefined)
    const statements = { head: head.block, test, body: body.block, update: update.block, next, exit }
    const hasCostlyIndex = walker.costlyIndexCount > costlyIndexCount
    if (mayGiveUp && (start.hasResizedList(update.state) || (hasCostlyIndex && isShort(statements, start.entry)))) break
    const isReshaped = start.align(update)
    if (start.countListShapes() > shapeCount) [shapeCount, growthCount] = [start.countListShapes(), growthCount + 1]
    if (growthCount > MAX_NEW_SHAPES && mayGiveUp) break
    if (growthCount > MAX_NEW_SHAPES) refuseLongerLists(start, node)
    const whole: Loop = { kind: 'loop', ...statements, ...measure(statements, start.entry) }
    if (start.grow(update.state, whole.drifts) || isReshaped || countClasses(walker) > classCount) continue
    if (loops.length === 0 && walker.doubts.length > 0) throw walker.doubts[0]
    flow.block.push(...start.entering)
    finish(walker, whole, goesOn, { block: [], state: ends })
    return true
  }
  undo()
  return false
}

/** A frame for one turn. A function that is made in it keeps that turn's variables, also those of the loop's head. */
function frameOfTurn(walker: Walker, node: Node, outer: Frame, turn: number): Frame {
  const frame: Frame = { ...outer, outer, path: `${outer.path}#${turn}`, bindings: new Map() }
  const head =
    node.type === 'ForStatement' && node.init?.type === 'VariableDeclaration' && node.init.kind === 'let'
      ? node.init
      : undefined
  for (const name of head?.declarations.flatMap(({ id }) => namesIn(id)) ?? []) {
    const declaration = walker.names.declarations.get(name) as Declaration
    const earlier = walker.call.frame.bindings.get(declaration) as Binding
    const own = earlier.kind === 'variable' && earlier.isReassigned ? { ...earlier, parts: undefined } : undefined
    if (own) write(walker, own, read(walker, earlier, name))
    frame.bindings.set(declaration, own ?? earlier)
  }
  return frame
}

/** Writes one turn after another for as long as the test is known, and the rest as a loop. */
function unrolled(walker: Walker, node: Node, names: readonly string[], parts: LoopParts): void {
  const { flow, call } = walker
  const [exit, outer, needsFrames] = [flow.label('after'), call.frame, hasFunction(node)]
  const first = flow.block.length
  // Only a loop that counts is sure to show how much room the list needs in memory.
  const isTooLong = (turn: number): boolean =>
    turn === MAX_SELECTED &&
    node.type === 'ForStatement' &&
    Boolean(node.update) &&
    allStatements(flow.block.slice(first)).length > MAX_STATEMENTS_FOR_LONG_LIST
  for (let turn = 0; flow.state; turn++) {
    const [head, undo] = [flow.begin(flow.state), undoing(walker)]
    const goesOn = knownValue(flow.within(head, parts.test) as Term)
    if (goesOn === undefined || turn > MAX_UNROLLED || (goesOn && isTooLong(turn))) {
      undo()
      rolled(walker, node, names, parts, false)
      break
    }
    flow.block.push(...head.block)
    flow.state = head.state
    if (!goesOn) break
    if (needsFrames && turn === 0) call.frame = frameOfTurn(walker, node, outer, turn)
    const next = flow.label('next')
    withTarget(walker, { names, next, exit }, parts.body)
    flow.place(next)
    if (flow.state && needsFrames) call.frame = frameOfTurn(walker, node, outer, turn + 1)
    if (flow.state) parts.update?.(exit)
  }
  call.frame = outer
  flow.place(exit)
}

/** `names` are the loop's labels. */
export function loop(walker: Walker, node: Node, names: readonly string[], parts: LoopParts): void {
  if (!rolled(walker, node, names, parts, true)) unrolled(walker, node, names, parts)
}
