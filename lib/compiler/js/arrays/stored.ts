// The arrays whose elements are in memory: typed arrays, parts of those, and plain arrays that are too long for variables.
//
// All but a whole typed array are aggregates, so that they move as objects do. Their fields are the `array` itself; for a
// part, its `start` and `length`; and for a plain array with holes, a second array of marks, which says how each element is
// `filled`. An array of rows has the `width` of each as well. One that has nothing but `null` or `undefined`, as a start
// for `map`, has that as its `blank` and needs no marks.

import { type Node, refusal } from '../../parse-js'
import { forEachCase } from '../branches'
import { checkOf } from '../checks'
import { ABSENT, ALWAYS, casesOf, selected, UNDEFINED, valueOfCases } from '../choices'
import { decide } from '../decisions'
import { isList, lengthOf, newAggregate, ownField, setField } from '../objects/aggregates'
import { binary, constant, make, someValueOf, truth } from '../terms'
import type { Aggregate, Memory, Referent, Term, Value } from '../tree'
import { between, type Whole } from '../types'
import { isMissing, isUndefined, termOf } from '../values'
import type { Usage, Walker } from '../walker'
import { accessOf, indexOf, load, noteScratchUse, type Part, storable, wholeOf } from './memory'

export interface Stored extends Part {
  readonly filled?: Memory
  readonly width?: Term
  readonly blank?: Value
}

export const isStored = (value: Value): value is Memory | (Aggregate & { form: 'view' | 'numbers' | 'rows' }) =>
  value.kind === 'memory' || (value.kind === 'aggregate' && value.form !== 'object' && value.form !== 'list')

export const isPlain = (value: Value): boolean =>
  value.kind === 'aggregate' && (value.form === 'list' || value.form === 'numbers' || value.form === 'rows')

/** What an element is, by its mark. A new array's marks are 0, so it has only holes. Any higher mark is a number's. */
const MARKED: readonly Referent[] = [ABSENT, UNDEFINED, { kind: 'literal', value: null }]
const NUMBER_MARK = MARKED.length

const markOf = (value: Term | Referent): number =>
  value.kind === 'term' ? NUMBER_MARK : value === ABSENT ? 0 : isUndefined(value) ? 1 : 2

/** Walks again with marks for an array, unless it is one that cannot have any. */
function requireMarks({ decisions }: Walker, memory: Memory, { name }: Memory | Aggregate, node: Node): never {
  decide(decisions.marked, memory.madeAt)
  throw refusal(node, `${name} cannot have null or undefined among its numbers on a device; use NaN or -1`)
}

function refuseItem({ memory, about }: Stored, item: Value, node: Node): never {
  const reason = memory.isGrowing ? 'changes its length at run time' : 'is kept in memory'
  const isRow = casesOf(item).some(({ value }) => isList(value) || isStored(value))
  const advice = isRow
    ? 'make all rows at once, as in Array.from({ length: rows }, () => new Array(columns).fill(0))'
    : 'use an array for each field'
  throw refusal(node, `${about.name} ${reason}, and so takes only numbers; ${advice}`)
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
  const field = (key: string): Value => ownField(walker, array, key, node) as Value
  const [start, length, width] = ['start', 'length', 'width']
    .map(field)
    .map((it) => (it.kind === 'term' ? it : undefined))
  const withMemory = (memory: Value): Value => {
    const whole = wholeOf(walker, memory as Memory, node)
    const blank = field('blank')
    if (blank.kind === 'choice') requireMarks(walker, memory as Memory, array, node)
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
  return newAggregate(walker, width ? 'rows' : array.madeAt ? 'numbers' : 'view', entries as [string, Value][], node)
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
  const element = load(walker, access)
  if (!stored.filled) return stored.blank ?? element
  const mark = markAt(walker, stored, index, node)
  const is = (operator: string, own: number): Term => binary(operator, mark, constant(own), node, walker.settings)
  const others = MARKED.map((value, own) => ({ when: is('==', own), value: own === 0 ? hole : value }))
  return valueOfCases([{ when: is('>=', NUMBER_MARK), value: element }, ...others]) as Value
}

/** The number to store for a value that may be missing. Where it is, any number of the same kind will do. */
function numberIn(value: Value): Term | undefined {
  const own = casesOf(value).find((it) => it.value.kind === 'term')
  return own && selected([own, { when: ALWAYS, value: someValueOf((own.value as Term).type) }])
}

/** `ABSENT` makes a hole. */
export function writeElement(walker: Walker, stored: Stored, key: Value, given: Value, node: Node): void {
  const { flow } = walker
  const { memory, filled, about, width, blank } = stored
  if (width)
    throw refusal(
      node,
      `the rows of ${about.name} lie in one block of memory, and cannot be replaced; assign their elements`,
    )
  if (memory.madeAt && !casesOf(given).every(({ value }) => value.kind === 'term' || isMissing(value)))
    refuseItem(stored, given, node)
  const isMarked = memory.madeAt && given.kind !== 'term'
  if (blank || (isMarked && !filled)) requireMarks(walker, memory, about, node)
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
