// Plain arrays whose lengths change at run time.
//
// A walk takes every plain array for one that keeps its length, or changes it in a way that the compiler can follow. If
// one does not, the function is walked again with that array in memory, and a variable for its length. Each step of
// growth is a statement, from which bounds/array-lengths.ts works out the room that the array needs.

import { type Node, refusal, writtenKey } from '../../parse-js'
import { choose } from '../branches'
import { requireThat } from '../checks'
import { UNDEFINED } from '../choices'
import { decide } from '../decisions'
import { decideThat, type Place } from '../places'
import { ENDLESS, memoriesIn } from '../pools/pool'
import { growRow, type Row, rowAt, setRowLength } from '../pools/rows'
import { and, binary, constant, knownValue, make } from '../terms'
import type { Aggregate, Term, Value, Variable } from '../tree'
import { INT_MOST, isSafe, isWithin, type Whole } from '../types'
import { kept, placeOf } from '../values'
import type { Walker } from '../walker'
import { asGrownLength, indexOf, isPlainMemory, POSITION, wholeOf } from './memory'
import { readElement, type Stored, separateRows, writeElement } from './stored'

/** Walks again with an array that can grow and shrink, unless the one from this place cannot. */
export function refuseResizing(name: string, madeAt: Place | undefined, node: Node): never {
  decideThat(madeAt, 'isGrowing')
  throw refusal(node, `${name} cannot change its length on a device; do that to a copy, from slice()`)
}

function requireGrowing({ memory, about }: Stored, node: Node): void {
  if (memory.isBlock) separateRows(memory)
  if (!memory.isGrowing) refuseResizing(about.name, memory.madeAt, node)
}

/** The same array after it may have grown. */
const afterGrowth = (walker: Walker, stored: Stored, node: Node): Stored =>
  stored.slot
    ? rowAt(walker, stored.about as Aggregate, node)
    : { ...stored, length: wholeOf(walker, stored.memory, node).length }

function grow(walker: Walker, stored: Stored, length: Term, isAppend: boolean, node: Node): void {
  const { flow } = walker
  if (stored.slot) {
    growRow(walker, stored as Row, length, isAppend, node)
    return
  }
  // A new length is computed from the length of the numbers, which comes last here.
  for (const memory of memoriesIn(stored)) {
    flow.emit({ kind: 'create', memory, start: stored.length, length, isAppend, node: placeOf(walker, node) })
    flow.assign(memory.length as Variable, length)
  }
}

/** `length` is at most the array's own. */
export function shorten(walker: Walker, stored: Stored, length: Term, node: Node): void {
  requireGrowing(stored, node)
  if (stored.slot) setRowLength(walker, stored as Row, length)
  else for (const memory of memoriesIn(stored)) walker.flow.assign(memory.length as Variable, length)
}

export function append(walker: Walker, stored: Stored, item: Value, node: Node): void {
  requireGrowing(stored, node)
  const [value, index] = [kept(walker, item), walker.flow.keep(stored.length, 'end')]
  grow(walker, stored, binary('+', stored.length, constant(1), node, walker.settings), true, node)
  // The new element exists for sure. Giving a length that exceeds any possible index leaves out its check.
  writeElement(
    walker,
    { ...afterGrowth(walker, stored, node), length: constant((index.type as Whole).most + 1) },
    index,
    value,
    node,
  )
}

/** The room of an array follows from the range of its keys, which only a whole number has. Any other key must be one. */
function asWholeKey(walker: Walker, { about }: Stored, given: Term, node: Node): Term {
  if (isWithin(given.type, -Infinity, Infinity)) return given
  const key = walker.flow.keep(given, 'key')
  const whole = walker.flow.keep(binary('|', key, constant(0), node, walker.settings), 'index')
  const isWhole = binary('==', whole, key, node, walker.settings)
  requireThat(walker, isWhole, `an index of ${about.name} is a fraction, NaN or far out of range`, node)
  // `| 0` loses the limit of a key that may be NaN, such as `Math.min(Math.floor(x), 9)`.
  const most = key.type.kind === 'whole' ? key.type.most : Infinity
  return Math.abs(most) < INT_MOST ? binary('min', whole, constant(most), node, walker.settings) : whole
}

/** `array[key]` in the user's own code. Code that fills an array on demand reads beyond its end, as in `groups[k] ??= []`. */
export function elementAt(walker: Walker, stored: Stored, key: Value, node: Node): Value {
  const { memory, length } = stored
  if (memory.isGrowing && knownValue(length) === 0 && !walker.call.userCall)
    decideThat(memory.madeAt, 'isFilledOnDemand')
  const mayBeMissing = memory.madeAt?.isFilledOnDemand && !walker.call.userCall
  const whole = mayBeMissing && asWholeKey(walker, stored, indexOf(key, stored.about, node), node)
  if (!whole || !isSafe(whole.type)) return readElement(walker, stored, key, node)
  const index = walker.flow.keep(whole, 'index')
  const apply = (operator: string, other: Term): Term => binary(operator, index, other, node, walker.settings)
  const element = (): Value => readElement(walker, { ...stored, length: ENDLESS }, make('same', POSITION, index), node)
  return choose(walker, and(apply('>=', constant(0)), apply('<', length)), [element, () => UNDEFINED], node, 'value')
}

/** Whether a target is written as `array[array.length]`. */
function isAtEnd(target: Node): boolean {
  const index = target.type === 'MemberExpression' ? target.property : undefined
  return index?.type === 'MemberExpression' && writtenKey(index.property, index.computed) === 'length'
}

/** Whether an index is meant to add to an array: it lies beyond the end, or may do so while the array is only a start. */
export const suggestsGrowth = ({ least, most }: Whole, length: number): boolean =>
  least >= length || (length <= 1 && most >= length)

/**
 * `array[key] = item` in the user's own code, which makes a plain array longer if the index lies beyond its end. That
 * needs room, so an index that does not follow from the arguments can add only one element.
 */
export function assignElement(walker: Walker, stored: Stored, key: Value, item: Value, node: Node): void {
  const { flow, decisions, settings } = walker
  const { memory, about, width, length, slot } = stored
  const isOwnPlain = isPlainMemory(memory) && !walker.call.userCall
  const number = indexOf(key, about, node)
  const given = isOwnPlain && memory.isGrowing ? asWholeKey(walker, stored, number, node) : number
  const mayGrow = isOwnPlain && isWithin(given.type, -Infinity, Infinity)
  const firstLength = slot ? (memory.madeAt as Place).shortest : (length.type as Whole).most
  if (mayGrow && !width && (isAtEnd(node) || suggestsGrowth(given.type as Whole, firstLength))) {
    requireGrowing(stored, node)
    if (!slot || isAtEnd(node)) decide(decisions.addingWrites, node)
    if (slot && isAtEnd(node)) decide(decisions.unboundedWrites, node)
  }
  if (!mayGrow || !memory.isGrowing) {
    writeElement(walker, stored, given, item, node)
    return
  }
  const [value, index] = [kept(walker, item), flow.keep(given, 'index')]
  const apply = (operator: string, a: Term, b: Term): Term => binary(operator, a, b, node, settings)
  if (!decisions.unboundedWrites.has(node)) {
    const beyond = knownValue(index) === undefined ? { ...index, type: asGrownLength(index.type as Whole) } : index
    flow.branch(apply('>=', index, length), () => grow(walker, stored, apply('+', beyond, constant(1)), false, node))
  } else if (decisions.addingWrites.has(node)) {
    const reason = `an index is out of range for ${about.name}, which has no room to skip elements`
    if (!isAtEnd(node))
      requireThat(walker, apply('<=', index, length), `${reason}; give it a limit, as in Math.min(index | 0, 99)`, node)
    flow.branch(apply('==', index, length), () => grow(walker, stored, apply('+', length, constant(1)), true, node))
  }
  writeElement(walker, afterGrowth(walker, stored, node), index, value, node)
}
