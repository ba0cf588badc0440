// Plain arrays whose lengths change at run time.
//
// A walk takes every plain array for one that keeps its length, or changes it in a way that the compiler can follow. If
// one does not, the function is walked again with that array in memory, and a variable for its length. Each step of
// growth is a statement, from which bounds/array-lengths.ts works out the room that the array needs.

import { type Node, refusal, writtenKey } from '../../parse-js'
import { decide } from '../decisions'
import { binary, constant, knownValue } from '../terms'
import type { Memory, Term, Value, Variable } from '../tree'
import { isWithin, type Whole } from '../types'
import { kept, placeOf } from '../values'
import type { Walker } from '../walker'
import { asGrownLength, indexOf, wholeOf } from './memory'
import { type Stored, writeElement } from './stored'

/** Walks again with an array that can grow and shrink, unless the one from this place cannot. */
export function refuseResizing({ decisions }: Walker, name: string, madeAt: Node | undefined, node: Node): never {
  decide(decisions.growing, madeAt)
  throw refusal(node, `${name} cannot change its length on a device; do that to a copy, from slice()`)
}

function requireGrowing(walker: Walker, { memory, start, about }: Stored, node: Node): void {
  if (!memory.isGrowing || start) refuseResizing(walker, about.name, memory.madeAt, node)
}

/** A new length is computed from the length of the numbers, so that one is assigned last. */
const marksAndNumbersOf = ({ memory, filled }: Stored): Memory[] => (filled ? [filled, memory] : [memory])

function grow(walker: Walker, stored: Stored, length: Term, isAppend: boolean, node: Node): void {
  const { flow } = walker
  for (const memory of marksAndNumbersOf(stored)) {
    flow.emit({ kind: 'create', memory, start: stored.length, length, isAppend, node: placeOf(walker, node) })
    flow.assign(memory.length as Variable, length)
  }
}

/** `length` is at most the array's own. */
export function shorten(walker: Walker, stored: Stored, length: Term, node: Node): void {
  requireGrowing(walker, stored, node)
  for (const memory of marksAndNumbersOf(stored)) walker.flow.assign(memory.length as Variable, length)
}

export function append(walker: Walker, stored: Stored, item: Value, node: Node): void {
  requireGrowing(walker, stored, node)
  const [value, index] = [kept(walker, item), walker.flow.keep(stored.length, 'end')]
  grow(walker, stored, binary('+', stored.length, constant(1), node, walker.settings), true, node)
  // The new element exists for sure. Giving a length that exceeds any possible index leaves out its check.
  writeElement(walker, { ...stored, length: constant((index.type as Whole).most + 1) }, index, value, node)
}

/** Whether a target is written as `array[array.length]`. */
function isAtEnd(target: Node): boolean {
  const index = target.type === 'MemberExpression' ? target.property : undefined
  return index?.type === 'MemberExpression' && writtenKey(index.property, index.computed) === 'length'
}

/**
 * `array[key] = item` in the user's own code, which makes a plain array longer if the index lies beyond its end. That
 * needs room, so an index that does not follow from the arguments can add only one element.
 */
export function assignElement(walker: Walker, stored: Stored, key: Value, item: Value, node: Node): void {
  const { flow, decisions, settings } = walker
  const { memory, about, start, length } = stored
  const given = indexOf(key, about, node)
  const mayGrow =
    memory.madeAt && !start && !stored.width && !walker.call.userCall && isWithin(given.type, -Infinity, Infinity)
  if (mayGrow && (isAtEnd(node) || (given.type as Whole).least >= (length.type as Whole).most)) {
    decide(decisions.growing, memory.madeAt)
    decide(decisions.addingWrites, node)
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
  } else if (decisions.addingWrites.has(node))
    flow.branch(apply('==', index, length), () => grow(walker, stored, apply('+', length, constant(1)), true, node))
  writeElement(walker, { ...stored, length: wholeOf(walker, memory, node).length }, index, value, node)
}
