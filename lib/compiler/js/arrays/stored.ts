// The arrays whose elements are in memory: typed arrays, parts of those, and plain arrays that are too long for variables.
//
// All but a whole typed array are aggregates, so that they move as objects do. Their fields are the `array` itself; for a
// part, its `start` and `length`; and for a plain array with holes, a second array that says which elements are `filled`.
// An array of rows has the `width` of each as well. One that is filled with `null` or `undefined`, as a start for `map`, has
// that as its `blank`.

import { type Node, refusal } from '../../parse-js'
import { forEachCase, mayBeMissing } from '../branches'
import { checkOf } from '../checks'
import { ABSENT, casesOf, UNDEFINED, valueOfCases } from '../choices'
import { newAggregate, ownField, setField } from '../objects/aggregates'
import { binary, constant, make, not, truth } from '../terms'
import type { Aggregate, Memory, Term, Value } from '../tree'
import { between, type Whole } from '../types'
import { isUndefined, termOf } from '../values'
import type { Usage, Walker } from '../walker'
import { accessOf, indexOf, load, noteScratchUse, type Part, storable, wholeOf } from './memory'

export interface Stored extends Part {
  readonly filled?: Memory
  readonly width?: Term
  readonly blank?: Value
}

export const isStored = (value: Value): value is Memory | (Aggregate & { form: 'view' | 'numbers' | 'rows' }) =>
  value.kind === 'memory' || (value.kind === 'aggregate' && value.form !== 'object' && value.form !== 'list')

function refuseBlank({ name }: Memory | Aggregate, node: Node): never {
  throw refusal(
    node,
    `${name} is kept in memory, where null and undefined cannot be mixed with numbers; fill it with a number`,
  )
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
    if (blank.kind === 'choice') refuseBlank(array, node)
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

/** Whether an element that is in range is no hole. */
export function isFilled(walker: Walker, stored: Stored, index: Term, node: Node): Term {
  const { filled, width } = stored
  if (!filled || width) return constant(true)
  return walker.flow.keep(truth(load(walker, accessOf(walker, { ...stored, memory: filled }, index, node))), 'isFilled')
}

export function readElement(walker: Walker, stored: Stored, key: Value, node: Node): Value {
  const given = indexOf(key, stored.about, node)
  if (stored.width) return rowOf(walker, stored, given, node)
  const index = stored.filled ? walker.flow.keep(given, 'index') : given
  const access = accessOf(walker, stored, index, node)
  noteScratchUse(walker, access, false, node)
  const element = load(walker, access)
  if (!stored.filled) return stored.blank ?? element
  const when = isFilled(walker, stored, index, node)
  return valueOfCases([
    { when, value: element },
    { when: not(when), value: UNDEFINED },
  ]) as Value
}

export function writeElement(walker: Walker, stored: Stored, key: Value, given: Value, node: Node): void {
  const { flow } = walker
  const { memory, filled, about, width, blank } = stored
  if (blank) refuseBlank(about, node)
  if (width)
    throw refusal(
      node,
      `the rows of ${about.name} lie in one block of memory, and cannot be replaced; assign their elements`,
    )
  // An array that may have holes keeps `undefined` as one.
  const isNumber =
    given.kind === 'term' ||
    (filled && casesOf(given).every(({ value }) => value.kind === 'term' || isUndefined(value)))
  if (memory.madeAt && !isNumber)
    throw refusal(node, `${about.name} is kept in memory, and so takes only numbers; use an array for each field`)
  const value = storable(walker, memory, termOf(given, node), node)
  const index = filled ? flow.keep(indexOf(key, about, node), 'index') : indexOf(key, about, node)
  const mark = filled && flow.keep(not(mayBeMissing(given)))
  const access = accessOf(walker, stored, index, node)
  noteScratchUse(walker, access, true, node)
  flow.emit({ kind: 'store', access, value })
  if (mark)
    flow.emit({ kind: 'store', access: accessOf(walker, { ...stored, memory: filled }, index, node), value: mark })
}
