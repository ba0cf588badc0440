// Makes a work-item's own arrays.

import type { ElementType } from '../../element-types'
import { type Node, refusal } from '../../parse-js'
import { requireThat } from '../checks'
import { listOf, setLength } from '../objects/aggregates'
import type { Place } from '../places'
import { newRow } from '../pools/rows'
import { binary, constant, knownValue, not, numberOnly, plus, rounded } from '../terms'
import type { Aggregate, Memory, Term, Value, Variable } from '../tree'
import { INT_MOST, isWithin, type Whole } from '../types'
import { kept, makingPlace, newVariable, placeOf, termOf } from '../values'
import type { Walker } from '../walker'
import { type Kind, marksKind, plainKind, TYPED_ARRAYS, typedKind } from './kinds'
import { steadyForm } from './lengths'
import { arrayFor, changeStored, writeElement } from './stored'

/** A plain array of a known length up to this is a list of variables, which can hold anything. */
export const MAX_SELECTED = 64

/** A number as JavaScript turns it into a position: without its fraction, and 0 for NaN. It is cut off at 32 bits. */
export function integerOf({ flow, settings }: Walker, value: Value, node: Node): Term {
  const apply = (operator: string, a: Term, b: number): Term => binary(operator, a, constant(b), node, settings)
  const whole = rounded('trunc', plus(numberOnly(termOf(value, node), node)), settings)
  if (isWithin(whole.type, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)) return flow.keep(whole)
  const { least, most } = whole.type as Whole
  const cut = (term: Term): Term =>
    apply('max', apply('min', term, Math.min(Math.max(most, 0), INT_MOST)), Math.max(Math.min(least, 0), -INT_MOST))
  return flow.keep(cut(apply('|', cut(whole), 0)))
}

/** The length for a new array, which is not negative. */
export function lengthFrom(walker: Walker, size: Value, node: Node): Term {
  const { settings } = walker
  const length = integerOf(walker, size, node)
  const isNegative = binary('<', length, constant(0), node, settings)
  if (knownValue(isNegative) !== false)
    requireThat(walker, not(isNegative), 'the length of an array cannot be negative', node)
  return isWithin(length.type, 0, Infinity) ? length : binary('max', length, constant(0), node, settings)
}

/** What an array keeps as its length. */
function lasting(walker: Walker, length: Term, node: Node): Memory['length'] {
  const steady = steadyForm(length, node, walker.settings)
  if (steady && isWithin(steady.type, 0, Infinity)) return steady
  if (steady && isWithin(steady.type, -Infinity, Infinity))
    return binary('max', steady, constant(0), node, walker.settings)
  const variable: Variable = { kind: 'variable', name: 'length' }
  walker.flow.assign(variable, length)
  return variable
}

function changing(walker: Walker, length: Term, node: Node): Variable {
  const variable = newVariable(walker, 'length', node, true)
  walker.flow.assign(variable, length)
  return variable
}

export function newMemory(walker: Walker, kind: Kind, length: Term, node: Node, like?: readonly Memory[]): Memory {
  const { flow } = walker
  const name = kind.space === 'local' ? 'shared' : 'array'
  const own = { length: (kind.isGrowing ? changing : lasting)(walker, length, node), serial: ++flow.serial }
  const memory: Memory = { kind: 'memory', name, ...kind, ...own }
  flow.emit({ kind: 'create', memory, length, like, node: placeOf(walker, node) })
  return memory
}

/** A typed array. `isBuffer` makes it one of Node's `Buffer`s, which no pool takes. */
export function newTyped(
  walker: Walker,
  element: ElementType,
  length: Term,
  node: Node,
  like?: readonly Memory[],
  isBuffer?: boolean,
): Memory | Aggregate {
  const madeAt = isBuffer ? undefined : makingPlace(walker, node, element.array.name)
  if (madeAt?.isPooled) return newRow(walker, madeAt, length, false, node, like)
  return newMemory(walker, { ...typedKind(walker, element), madeAt, isBuffer }, length, node, like)
}

const needsMemory = ({ isGrowing, isPooled }: Place): boolean => isGrowing || isPooled

/** A plain array in memory. One that is not `holey` must be filled before it is read. */
export function newNumbers(
  walker: Walker,
  length: Term,
  isHoley: boolean,
  node: Node,
  like?: readonly Memory[],
): Aggregate {
  const place = makingPlace(walker, node)
  if (place.isPooled) return newRow(walker, place, length, isHoley, node, like)
  const { isGrowing } = place
  const memory = newMemory(walker, { ...plainKind(walker, place), isGrowing }, length, node, like)
  const hasMarks = isHoley || place.isMarked
  const filled = hasMarks ? newMemory(walker, { ...marksKind(walker), isGrowing }, length, node, like) : undefined
  return arrayFor(walker, { memory, filled }, node)
}

/** A plain array with these items. */
export function plainOf(walker: Walker, items: readonly Value[], node: Node): Aggregate {
  const madeAt = makingPlace(walker, node)
  if (!needsMemory(madeAt)) return Object.assign(listOf(walker, items, node), { madeAt })
  // In a loop, an item may be read from the memory that is now made again.
  const values = items.map((item) => kept(walker, item))
  return withItems(walker, newNumbers(walker, constant(items.length), false, node), values, node)
}

/** Writes the first elements of an array in memory. */
export function withItems<T extends Memory | Aggregate>(
  walker: Walker,
  array: T,
  items: readonly Value[],
  node: Node,
): T {
  changeStored(walker, array, node, (stored) => {
    const own = { ...stored, length: constant(items.length) }
    for (const [index, item] of items.entries()) writeElement(walker, own, constant(index), item, node)
  })
  return array
}

/** A plain array whose elements are yet to be assigned. */
export function newPlain(
  walker: Walker,
  length: Term,
  isHoley: boolean,
  node: Node,
  like?: readonly Memory[],
): Aggregate {
  const known = knownValue(length) as number | undefined
  if (known === undefined || known > MAX_SELECTED || needsMemory(makingPlace(walker, node)))
    return newNumbers(walker, length, isHoley && known !== 0, node, like)
  const list = plainOf(walker, [], node)
  setLength(walker, list, known)
  return list
}

export function newShared(walker: Walker, type: Value, size: Value, node: Node): Memory {
  const element = type.kind === 'builtin' ? TYPED_ARRAYS.get(type.name) : undefined
  if (!element) throw refusal(node, 'shared needs a type of array and a length, as in t.shared(Float32Array, 256)')
  const length = size.kind === 'term' ? knownValue(size) : undefined
  if (typeof length !== 'number' || !Number.isSafeInteger(length) || length < 1) {
    const advice =
      'write a number from 1 on, or name a constant of uses; an argument is not known when the kernel is compiled'
    throw refusal(node, `the length of a shared array must be a constant: ${advice}`)
  }
  return newMemory(walker, typedKind(walker, element, 'local'), constant(length), node)
}
