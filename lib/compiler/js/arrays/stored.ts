// The arrays whose elements are in memory: typed arrays, parts of those, and plain arrays that are too long for variables.
//
// All but a whole typed array are aggregates, so that they move as objects do. Their fields are the `array` itself; for a
// part, its `start` and `length`; and for a plain array with holes, a second array of marks, which says how each element is
// `filled`. An array of rows has the `width` of each as well. One that has nothing but `null` or `undefined`, as a start
// for `map`, has that as its `blank` and needs no marks. An array in a pool has none of these; see pools/rows.ts.

import { type Node, refusal } from '../../parse-js'
import { forEachCase } from '../branches'
import { checkOf } from '../checks'
import { ABSENT, ALWAYS, casesOf, selected, UNDEFINED, valueOfCases } from '../choices'
import { isList, lengthOf, newAggregate, ownField, setField } from '../objects/aggregates'
import { decideThat, type Place } from '../places'
import { itemFor, withSlots } from '../pools/items'
import { rowAt } from '../pools/rows'
import { binary, constant, make, someValueOf, truth } from '../terms'
import type { Aggregate, Case, Memory, Referent, Term, Value } from '../tree'
import { between, type Whole } from '../types'
import { isMissing, isUndefined, termOf } from '../values'
import type { Usage, Walker } from '../walker'
import { accessOf, indexOf, isPlainMemory, load, noteScratchUse, type Part, storable, wholeOf } from './memory'

export interface Stored extends Part {
  readonly filled?: Memory
  readonly width?: Term
  readonly blank?: Value
  /** For a whole array in a pool. */
  readonly slot?: Term
}

export const isStored = (value: Value): value is Memory | (Aggregate & { form: 'view' | 'numbers' | 'rows' }) =>
  value.kind === 'memory' || (value.kind === 'aggregate' && value.form !== 'object' && value.form !== 'list')

export const isAnyArray = (
  value: Value,
): value is Memory | (Aggregate & { form: 'list' | 'view' | 'numbers' | 'rows' }) => isList(value) || isStored(value)

export const isPlain = (value: Value): boolean =>
  value.kind === 'aggregate' && (value.form === 'list' || value.form === 'numbers' || value.form === 'rows')

/** What an element is, by its mark. A new array's marks are 0, so it has only holes. Any higher mark is a number's. */
const MARKED: readonly Referent[] = [ABSENT, UNDEFINED, { kind: 'literal', value: null }]
const NUMBER_MARK = MARKED.length

const markOf = (value: Term | Referent): number =>
  value.kind === 'term' ? NUMBER_MARK : value === ABSENT ? 0 : isUndefined(value) ? 1 : 2

/** Walks again with marks for an array, unless it is one that cannot have any. */
function requireMarks(memory: Memory, { name }: Memory | Aggregate, node: Node): never {
  decideThat(memory.madeAt, 'isMarked')
  throw refusal(node, `${name} cannot have null or undefined among its numbers on a device; use NaN or -1`)
}

/** Walks again with a pool for the rows of a block. */
export function separateRows({ madeAt }: Memory): never {
  decideThat(madeAt, 'hasSeparateRows')
  throw new Error('rows that are separate cannot be in a block')
}

/** Does `work` with the memory that an array has at run time. */
export function withStored(
  walker: Walker,
  array: Memory | Aggregate,
  node: Node,
  work: (stored: Stored) => Value,
  usage: Usage = 'value',
): Value {
  if (array.kind === 'memory') return work(wholeOf(walker, array, node))
  if (array.pool) return work(rowAt(walker, array, node))
  const field = (key: string): Value => ownField(walker, array, key, node) as Value
  const [start, length, width] = ['start', 'length', 'width']
    .map(field)
    .map((it) => (it.kind === 'term' ? it : undefined))
  const withMemory = (memory: Value): Value => {
    const whole = wholeOf(walker, memory as Memory, node)
    const blank = field('blank')
    if (blank.kind === 'choice') requireMarks(memory as Memory, array, node)
    const own = {
      ...whole,
      start,
      length: length ?? whole.length,
      width,
      blank: blank === ABSENT ? undefined : blank,
      about: array,
    }
    const withHoles = (filled: Value): Value =>
      work({ ...own, filled: filled === ABSENT ? undefined : (filled as Memory) })
    return forEachCase(walker, field('filled'), withHoles, node, usage)
  }
  return forEachCase(walker, field('array'), withMemory, node, usage)
}

/** The same for work that has only effects. */
export function changeStored(
  walker: Walker,
  array: Memory | Aggregate,
  node: Node,
  change: (stored: Stored) => void,
): void {
  const work = (stored: Stored): Value => {
    change(stored)
    return UNDEFINED
  }
  withStored(walker, array, node, work, 'effect')
}

/** The memories that may have an array's elements, if it has them in memory. */
export function memoriesOf(walker: Walker, array: Value, node: Node): Memory[] | undefined {
  if (array.kind === 'memory') return [array]
  if (array.kind !== 'aggregate' || (array.form !== 'numbers' && array.form !== 'view')) return undefined
  if (array.pool?.elements) return [array.pool.elements.memory]
  return casesOf(ownField(walker, array, 'array', node) as Value).map(({ value }) => value as Memory)
}

export function lengthOfArray(walker: Walker, array: Memory | Aggregate, node: Node): Term {
  if (isList(array)) return constant(lengthOf(walker, array, node))
  return withStored(walker, array, node, ({ length }) => length) as Term
}

/** An array for some memory. It has all of that, unless it has a `start`. */
export function arrayFor(
  walker: Walker,
  stored: Omit<Stored, 'about' | 'length'> & { length?: Term },
  node: Node,
): Aggregate {
  const { memory: array, start, filled, width, blank } = stored
  // A work-item that has failed a check may go on with any length of this type, and only 0 is sure to fit.
  const length =
    stored.length && array.space === 'global'
      ? make('same', between(0, (stored.length.type as Whole).most), stored.length)
      : stored.length
  const entries = Object.entries({ array, start, length, filled, width, blank }).filter(([, value]) => value)
  return newAggregate(
    walker,
    width ? 'rows' : isPlainMemory(array) ? 'numbers' : 'view',
    entries as [string, Value][],
    node,
  )
}

function rowOf(walker: Walker, stored: Stored, given: Term, node: Node): Aggregate {
  const { flow, settings } = walker
  const { about, length, width } = stored
  const index = flow.keep(given, 'row')
  const check = checkOf(walker, about, index, length, node)
  if (check) flow.emit({ kind: 'check', index, length, check })
  const apply = (operator: string, a: Term, b: Term): Term => binary(operator, a, b, node, settings)
  // After a failed check the work-item may go on, so it gets a row that exists.
  const position = apply(
    'max',
    apply('min', apply('|', index, constant(0)), apply('-', length, constant(1))),
    constant(0),
  )
  const size = apply('*', width as Term, apply('min', length, constant(1)))
  const row = arrayFor(
    walker,
    { ...stored, start: apply('*', position, width as Term), length: size, width: undefined },
    node,
  )
  // Each read makes another object for the same row, which `===` has to know.
  setField(walker, row, 'row', constant(true), node)
  return Object.assign(row, { name: `a row of ${about.name}`, isNamed: true })
}

const markAt = (walker: Walker, stored: Stored, index: Term, node: Node): Term =>
  walker.flow.keep(load(walker, accessOf(walker, { ...stored, memory: stored.filled as Memory }, index, node)), 'mark')

/** Whether an element that is in range is no hole. */
export const isFilled = (walker: Walker, stored: Stored, index: Term, node: Node): Term =>
  stored.filled && !stored.width ? truth(markAt(walker, stored, index, node)) : constant(true)

/** A hole reads as `hole`. */
export function readElement(walker: Walker, stored: Stored, key: Value, node: Node, hole: Referent = UNDEFINED): Value {
  const given = indexOf(key, stored.about, node)
  if (stored.width) return rowOf(walker, stored, given, node)
  const index = stored.filled ? walker.flow.keep(given, 'index') : given
  const access = accessOf(walker, stored, index, node)
  noteScratchUse(walker, access, false, node)
  const element = itemFor(walker, stored.memory, stored.about.name, load(walker, access), node)
  if (!stored.filled) return stored.blank ?? element ?? UNDEFINED
  const mark = markAt(walker, stored, index, node)
  const is = (operator: string, own: number): Term => binary(operator, mark, constant(own), node, walker.settings)
  const others = MARKED.map((value, own) => ({ when: is('==', own), value: own === 0 ? hole : value }))
  return valueOfCases(element ? [{ when: is('>=', NUMBER_MARK), value: element }, ...others] : others) as Value
}

/** The number to store for a value that may be missing. Where it is, any number of the same kind will do. */
function numberIn(value: Value): Term | undefined {
  const own = casesOf(value).find((it) => it.value.kind === 'term')
  return own && selected([own, { when: ALWAYS, value: someValueOf((own.value as Term).type) }])
}

/** `ABSENT` makes a hole. */
export function writeElement(walker: Walker, stored: Stored, key: Value, item: Value, node: Node): void {
  const { flow } = walker
  const { memory, filled, about, width, blank } = stored
  const isPlainItem = ({ value }: Case): boolean => value.kind === 'term' || isMissing(value)
  if (width || (memory.isBlock && !casesOf(item).every(isPlainItem))) separateRows(memory)
  const given = isPlainMemory(memory) ? withSlots(walker, memory.madeAt as Place, about.name, item, node) : item
  const isMarked = isPlainMemory(memory) && given.kind !== 'term'
  if (blank || (isMarked && !filled)) requireMarks(memory, about, node)
  const number = isMarked ? numberIn(given) : termOf(given, node)
  const value = number && storable(walker, memory, number, node)
  const index = filled ? flow.keep(indexOf(key, about, node), 'index') : indexOf(key, about, node)
  const marks = casesOf(given).map((it) => ({ ...it, value: constant(markOf(it.value)) }))
  const mark = filled && flow.keep(selected(marks) as Term, 'mark')
  if (value) {
    const access = accessOf(walker, stored, index, node)
    noteScratchUse(walker, access, true, node)
    flow.emit({ kind: 'store', access, value })
  }
  if (mark)
    flow.emit({ kind: 'store', access: accessOf(walker, { ...stored, memory: filled }, index, node), value: mark })
}
