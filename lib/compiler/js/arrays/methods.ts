// The methods of arrays. Most are written in prelude.ts, and this file has what those need of the compiler.

import { type Node, refusal } from '../../parse-js'
import { choose } from '../branches'
import { type BuiltinFunction, builtin, inlineText, type Site } from '../builtins'
import { checkOf } from '../checks'
import { ABSENT, casesOf, testOf, UNDEFINED } from '../choices'
import {
  fixedAggregate,
  isList,
  itemOf,
  itemsOf,
  lengthOf,
  listOf,
  MAX_LIST,
  noteChange,
  ownField,
  setField,
  setLength,
} from '../objects/aggregates'
import { and, binary, constant, knownValue, or, select } from '../terms'
import type { Aggregate, Memory, Term, Value } from '../tree'
import { isMissing, isUndefined, kept, termOf } from '../values'
import type { Walker } from '../walker'
import { spanOf } from './lengths'
import { integerOf, newMemory, newNumbers, newPlain, TYPED_ARRAYS, typedKind } from './making'
import { HELPERS, METHODS, type Tools } from './prelude'
import { arrayFor, isFilled, type Stored, withStored } from './stored'

type AnyArray = Memory | Aggregate

export const isPlain = (value: Value): boolean =>
  value.kind === 'aggregate' && (value.form === 'list' || value.form === 'numbers' || value.form === 'rows')

export function lengthOfArray(walker: Walker, array: AnyArray, node: Node): Term {
  if (isList(array)) return constant(lengthOf(walker, array, node))
  return withStored(walker, array, node, ({ length }) => length) as Term
}

const applying =
  ({ walker, node }: Site) =>
  (operator: string, a: Term, b: Term): Term =>
    binary(operator, a, b, node, walker.settings)

/** The first of the elements from `start` to `end`, and their number. */
function rangeOf(site: Site, array: Value, start: Value = UNDEFINED, end: Value = UNDEFINED): [Term, Term] {
  const [{ walker, node }, apply, zero] = [site, applying(site), constant(0)]
  const length = walker.flow.keep(lengthOfArray(walker, array as AnyArray, node), 'length')
  const integerOr = (value: Value, otherwise: Term): Term => {
    const isLeftOut = testOf(value, (it) => constant(isUndefined(it)))
    return choose(walker, isLeftOut, [() => otherwise, () => integerOf(walker, value, node)], node, 'value') as Term
  }
  const [from, to] = [integerOr(start, zero), integerOr(end, length)].map((it) => walker.flow.keep(it)) as [Term, Term]
  const positionOf = (term: Term): Term => {
    if (term === length || knownValue(term) === 0) return term
    const counted = select(apply('<', term, zero), apply('+', length, term), term, node)
    return walker.flow.keep(apply('min', apply('max', counted, zero), length), 'position')
  }
  const [first, last] = [positionOf(from), positionOf(to)]
  if (knownValue(first) === 0) return [zero, last]
  const [count, span] = [apply('max', apply('-', last, first), zero), spanOf(from, to, node, walker.settings)]
  return [first, walker.flow.keep(span ? apply('min', count, span) : count, 'count')]
}

function partOf(site: Site, array: Value, first: Term, length: Term): Value {
  const { walker, node } = site
  const part = (stored: Stored): Value => {
    const start = stored.start ? applying(site)('+', stored.start, first) : first
    return arrayFor(walker, { ...stored, start, length }, node)
  }
  return withStored(walker, array as AnyArray, node, part)
}

const hasHoles = (walker: Walker, list: Aggregate, node: Node): boolean =>
  Array.from({ length: lengthOf(walker, list, node) }).some((_, index) =>
    casesOf(ownField(walker, list, String(index), node) as Value).some(({ value }) => value === ABSENT),
  )

function has({ walker, node }: Site, array: Value, given: Value): Value {
  const index = termOf(given, node)
  if (!isList(array))
    return withStored(walker, array as AnyArray, node, (stored) => isFilled(walker, stored, index, node))
  if (!array.presence || !hasHoles(walker, array, node)) return constant(true)
  if (knownValue(index) === undefined) walker.costlyIndexCount++
  const isAt = (position: number): Term => {
    const item = ownField(walker, array, String(position), node) as Value
    return and(
      binary('==', index, constant(position), node, walker.settings),
      testOf(item, (it) => constant(it !== ABSENT)),
    )
  }
  return Array.from({ length: lengthOf(walker, array, node) }, (_, position) => isAt(position)).reduce(or)
}

const making =
  (isInMemory: boolean): BuiltinFunction =>
  ({ walker, node }, like, size) => {
    const length = termOf(size as Value, node)
    const plain = (isHoley: boolean): Value => (isInMemory ? newNumbers : newPlain)(walker, length, isHoley, node)
    if (isList(like as Value))
      return plain((like as Aggregate).presence !== undefined && hasHoles(walker, like as Aggregate, node))
    return withStored(walker, like as AnyArray, node, ({ memory, filled, width }) => {
      const element = width ? undefined : TYPED_ARRAYS.get(memory.className)
      return element
        ? newMemory(walker, typedKind(walker, element), length, node)
        : plain(!width && filled !== undefined)
    })
  }

function requireRoom(site: Site, array: Value, offset: Value, count: Value): Value {
  const [{ walker, node }, apply] = [site, applying(site)]
  const length = apply('+', lengthOfArray(walker, array as AnyArray, node), constant(1))
  for (const index of [offset as Term, apply('+', offset as Term, count as Term)]) {
    const check = checkOf(walker, 'what set is given does not fit at its offset', index, length, node)
    if (check) walker.flow.emit({ kind: 'check', index, length, check })
  }
  return UNDEFINED
}

function isBehind(site: Site, target: Value, offset: Value, source: Value): Value {
  const [{ walker, node }, apply, zero] = [site, applying(site), constant(0)]
  if (isList(source)) return constant(false)
  const compare = (to: Stored, from: Stored): Term => {
    // Two arguments may be the same array.
    const mayOverlap = to.memory === from.memory || (to.memory.space === 'global' && from.memory.space === 'global')
    return mayOverlap ? apply('>', apply('+', to.start ?? zero, offset as Term), from.start ?? zero) : constant(false)
  }
  return withStored(walker, target as AnyArray, node, (to) =>
    withStored(walker, source as AnyArray, node, (from) => compare(to, from)),
  )
}

const TOOLS: Record<keyof Tools, BuiltinFunction> = {
  has,
  make: making(false),
  makeInMemory: making(true),
  cut(site, array, count) {
    const length = applying(site)('min', count as Term, lengthOfArray(site.walker, array as AnyArray, site.node))
    return partOf(site, array, constant(0), length)
  },
  integer: ({ walker, node }, value) => integerOf(walker, value, node),
  range: (site, array, start, end) => listOf(site.walker, rangeOf(site, array, start, end), site.node),
  requireRoom,
  isBehind,
}

const TOOLBOX = {
  ...fixedAggregate(
    'tools',
    'object',
    Object.keys(TOOLS).map((name) => [name, builtin(`tools.${name}`)]),
  ),
  isNamed: true,
}

function sort(site: Site, compare: Value = UNDEFINED): Value {
  const { self, node } = site
  if (!isUndefined(compare))
    return inlineText(site, isList(self) ? HELPERS.sortByNetwork : HELPERS.sortByInsertion, self, compare)
  if (isPlain(self))
    throw refusal(
      node,
      'sort orders a plain array by its texts, so that 10 comes before 9; write sort((a, b) => a - b)',
    )
  return inlineText(site, HELPERS.sortByGaps, self)
}

function fill(site: Site, ...args: Value[]): Value {
  const { walker, self, node } = site
  const isWhole = self.kind === 'aggregate' && self.form === 'numbers' && args.length <= 1 && !self.fields.has('start')
  const [value = UNDEFINED] = args
  if (isWhole) {
    setField(walker, self, 'filled', ABSENT, node)
    setField(walker, self, 'blank', isMissing(value) ? value : ABSENT, node)
    if (isMissing(value)) return self
  }
  return inlineText(site, METHODS.fill, TOOLBOX, self, ...args)
}

/** `from` can make an array of rows too, and gives the same for an array with no holes. */
function map(site: Site, ...args: Value[]): Value {
  const { walker, self, node, usage } = site
  const [visit] = args
  const isDense =
    self.kind === 'aggregate' && self.form === 'numbers' && ownField(walker, self, 'filled', node) === ABSENT
  const takesTwo =
    visit?.kind === 'closure' &&
    visit.node.params.length <= 2 &&
    visit.node.params.every(({ type }) => type !== 'RestElement')
  if (isDense && takesTwo && args.length === 1 && !walker.names.withArguments.has(visit.node))
    return walker.invoke(builtin('Array.from'), UNDEFINED, [self, visit], node, usage)
  return inlineText(site, METHODS.map, TOOLBOX, self, ...args)
}

/** Gives a list the items from `start` on, and cuts it off behind those. */
function replaceFrom({ walker, self, node }: Site, start: number, items: readonly Value[]): Term {
  const list = self as Aggregate
  const [before, length] = [lengthOf(walker, list, node), start + items.length]
  if (length > MAX_LIST)
    throw refusal(node, `a plain array may grow to ${MAX_LIST} elements on a device; use a typed array`)
  noteChange(walker, list, node, true)
  const values = items.map((item) => kept(walker, item))
  for (let index = start; index < Math.max(before, length); index++)
    setField(walker, list, String(index), values[index - start] ?? ABSENT, node)
  setLength(walker, list, length)
  return constant(length)
}

function takeOut(site: Site, isFirst: boolean): Value {
  const { walker, node } = site
  const list = site.self as Aggregate
  const length = lengthOf(walker, list, node)
  if (length === 0) return UNDEFINED
  const item = kept(walker, itemOf(walker, list, isFirst ? 0 : length - 1, node))
  replaceFrom(site, isFirst ? 0 : length - 1, isFirst ? itemsOf(walker, list, node).slice(1) : [])
  return item
}

function concat({ walker, self, node }: Site, ...others: Value[]): Value {
  const itemsIn = (value: Value): Value[] => {
    if (isList(value) && !hasHoles(walker, value, node)) return itemsOf(walker, value, node)
    if (!casesOf(value).some((it) => isPlain(it.value))) return [value]
    throw refusal(node, 'concat needs arrays whose lengths are known and that have no holes; write a loop')
  }
  return listOf(walker, [self, ...others].flatMap(itemsIn), node)
}

/** Only a list of variables can change its length. */
const OF_LISTS: Record<string, BuiltinFunction> = {
  push: (site, ...items) => replaceFrom(site, lengthOf(site.walker, site.self as Aggregate, site.node), items),
  unshift: (site, ...items) =>
    replaceFrom(site, 0, [...items, ...itemsOf(site.walker, site.self as Aggregate, site.node)]),
  pop: (site) => takeOut(site, false),
  shift: (site) => takeOut(site, true),
  concat,
}

const OF_ALL: Record<string, BuiltinFunction> = {
  ...Object.fromEntries(
    Object.entries(METHODS).map(([name, fn]): [string, BuiltinFunction] => [
      name,
      (site, ...args) => inlineText(site, fn, TOOLBOX, site.self, ...args),
    ]),
  ),
  sort,
  fill,
  map,
  subarray: (site, start, end) => partOf(site, site.self, ...rangeOf(site, site.self, start, end)),
}

function hasMethod(array: Value, name: string): boolean {
  if (Object.hasOwn(OF_LISTS, name)) return isList(array)
  const isTyped = array.kind === 'memory' || (array.kind === 'aggregate' && array.form === 'view')
  return Object.hasOwn(OF_ALL, name) && (isTyped || (isPlain(array) && name !== 'set' && name !== 'subarray'))
}

/** A member of an array that is neither an element nor its length. */
export function methodOf(array: AnyArray, name: string, node: Node): Value {
  if (hasMethod(array, name)) return builtin(`array.${name}`)
  if (!(name in (isPlain(array) ? [] : new Uint8Array()))) return UNDEFINED
  const reason = Object.hasOwn(OF_LISTS, name)
    ? `${array.name} is kept in memory, and so has no ${name}`
    : `${name} is not available`
  throw refusal(node, `${reason} on a device; write a loop over the elements instead`)
}

export const ARRAY_METHODS: [string, BuiltinFunction][] = [
  ...Object.entries(TOOLS).map(([name, fn]): [string, BuiltinFunction] => [`tools.${name}`, fn]),
  ...Object.entries({ ...OF_ALL, ...OF_LISTS }).map(([name, fn]): [string, BuiltinFunction] => [
    `array.${name}`,
    (site, ...args) => {
      if (hasMethod(site.self, name)) return fn(site, ...args)
      throw refusal(site.node, `${name} must be called on its array; write array.${name}(...)`)
    },
  ]),
]
