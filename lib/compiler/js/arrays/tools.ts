// What the methods in prelude.ts need of the compiler.

import { choose, forEachCase } from '../branches'
import { type BuiltinFunction, builtin, type Site } from '../builtins'
import { checkOf } from '../checks'
import { ABSENT, casesOf, selected, testOf, UNDEFINED, valueOfCases } from '../choices'
import { fixedAggregate, hasHoles, isList, lengthOf, listOf, ownField } from '../objects/aggregates'
import { readItem } from '../objects/lists'
import { decideThat } from '../places'
import { type Row, setRowLength } from '../pools/rows'
import { and, binary, constant, knownValue, or, select, truth } from '../terms'
import type { Aggregate, Memory, Term, Value } from '../tree'
import type { Whole } from '../types'
import { isUndefined, termOf } from '../values'
import { shorten } from './growth'
import { TYPED_ARRAYS } from './kinds'
import { spanOf } from './lengths'
import { integerOf, newNumbers, newPlain, newTyped } from './making'
import type { Tools } from './prelude'
import { arrayFor, isFilled, isStored, lengthOfArray, readElement, type Stored, withStored } from './stored'

type AnyArray = Memory | Aggregate

const applying =
  ({ walker, node }: Site) =>
  (operator: string, a: Term, b: Term): Term =>
    binary(operator, a, b, node, walker.settings)

/** The first of the elements from `start` to `end`, and their number. */
export function rangeOf(site: Site, array: Value, start: Value = UNDEFINED, end: Value = UNDEFINED): [Term, Term] {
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

export function partOf(site: Site, array: Value, first: Term, length: Term): Value {
  const { walker, node } = site
  const part = (stored: Stored): Value => {
    const start = stored.start ? applying(site)('+', stored.start, first) : first
    return arrayFor(walker, { ...stored, start, length }, node)
  }
  return withStored(walker, array as AnyArray, node, part)
}

function has({ walker, node }: Site, array: Value, given: Value): Value {
  const index = termOf(given, node)
  const isThere = (stored: Stored): Value => {
    const own = (): Term => isFilled(walker, stored, index, node)
    if (!stored.memory.isGrowing) return own()
    // A callback may have made the array shorter.
    const isInside = binary('<', index, stored.length, node, walker.settings)
    return choose(walker, isInside, [own, () => constant(false)], node, 'value')
  }
  if (!isList(array)) return withStored(walker, array as AnyArray, node, isThere)
  // A callback may have made the list shorter.
  if ((index.type as Whole).least >= lengthOf(walker, array, node)) return constant(false)
  if (!(array.presence || array.isSparse) || !hasHoles(walker, array, node)) return constant(true)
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

function take(site: Site, array: Value, index: Value): Value {
  const { walker, node } = site
  if (!isList(array))
    return withStored(walker, array as AnyArray, node, (stored) => readElement(walker, stored, index, node, ABSENT))
  const item = (): Value => readItem(walker, array, index, node)
  return choose(walker, has(site, array, index) as Term, [item, () => ABSENT], node, 'value')
}

/** `undefined` comes behind all that can be compared, and holes behind that. */
function order(site: Site, compare: Value, a: Value, b: Value): Value {
  const { walker, node } = site
  const rankOf = (item: Value): Term =>
    selected(
      casesOf(item).map((it) => ({ ...it, value: constant(it.value === ABSENT ? 2 : Number(isUndefined(it.value))) })),
    ) as Term
  const defined = (item: Value): Value => valueOfCases(casesOf(item).filter((it) => !isUndefined(it.value))) as Value
  const [first, second] = [rankOf(a), rankOf(b)]
  const compared = (): Value => walker.invoke(compare, UNDEFINED, [defined(a), defined(b)], node, 'value')
  const ranked = (): Value => applying(site)('-', first, second)
  return choose(walker, or(truth(first), truth(second)), [ranked, compared], node, 'value')
}

const making =
  (isInMemory: boolean): BuiltinFunction =>
  ({ walker, node }, like, size) => {
    const length = termOf(size as Value, node)
    const plain = (isHoley: boolean, source?: Memory[]): Value =>
      (isInMemory ? newNumbers : newPlain)(walker, length, isHoley, node, source)
    if (isList(like as Value))
      return plain((like as Aggregate).presence !== undefined && hasHoles(walker, like as Aggregate, node))
    return withStored(walker, like as AnyArray, node, ({ memory, filled, width }) => {
      if (width) return plain(false)
      const element = TYPED_ARRAYS.get(memory.className)
      return element
        ? newTyped(walker, element, length, node, [memory], memory.isBuffer)
        : plain(filled !== undefined, [memory])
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
  const compare = (to: Stored, from: Stored): Term => {
    // Two arguments may be the same array.
    const mayOverlap = to.memory === from.memory || (to.memory.space === 'global' && from.memory.space === 'global')
    return mayOverlap ? apply('>', apply('+', to.start ?? zero, offset as Term), from.start ?? zero) : constant(false)
  }
  const withSource = (own: Value): Value =>
    isStored(own)
      ? withStored(walker, target as AnyArray, node, (to) => withStored(walker, own, node, (from) => compare(to, from)))
      : constant(false)
  return forEachCase(walker, source, withSource, node)
}

function cut(site: Site, array: Value, count: Value): Value {
  const { walker, node } = site
  const length = applying(site)('min', count as Term, lengthOfArray(walker, array as AnyArray, node))
  return withStored(walker, array as AnyArray, node, (stored) => {
    // A loop may make new items for those that are left, and only a length that can change has a limit there.
    if (stored.memory.madeAt?.items && !stored.slot) decideThat(stored.memory.madeAt, 'isGrowing')
    if (stored.slot) setRowLength(walker, stored as Row, length)
    else if (stored.memory.isGrowing) shorten(walker, stored, length, node)
    else return partOf(site, array, constant(0), length)
    return array
  })
}

/** A method is compiled for one array, but those that it makes or is given may be any of several. */
const forAnyArray =
  (tool: BuiltinFunction): BuiltinFunction =>
  (site, array = UNDEFINED, ...args) =>
    forEachCase(site.walker, array, (own) => tool(site, own, ...args), site.node)

export const TOOLS: Record<keyof Tools, BuiltinFunction> = {
  has,
  take: forAnyArray(take),
  order,
  make: making(false),
  makeInMemory: making(true),
  cut: forAnyArray(cut),
  integer: ({ walker, node }, value) => integerOf(walker, value, node),
  range: (site, array, start, end) => listOf(site.walker, rangeOf(site, array, start, end), site.node),
  requireRoom,
  isBehind,
}

export const TOOLBOX = {
  ...fixedAggregate(
    'tools',
    'object',
    Object.keys(TOOLS).map((name) => [name, builtin(`tools.${name}`)]),
  ),
  isNamed: true,
}
