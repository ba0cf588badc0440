// The methods that change the length of a plain array, or make a longer one. A list of variables does that while the
// function is compiled, and an array in memory at run time.

import { type Node, refusal } from '../../parse-js'
import { type BuiltinFunction, builtin, inlineText, type Site } from '../builtins'
import { ABSENT, casesOf, UNDEFINED } from '../choices'
import {
  isArguments,
  isList,
  itemOf,
  itemsAndHolesOf,
  lengthOf,
  listOf,
  MAX_LIST,
  noteChange,
  setField,
  setLength,
} from '../objects/aggregates'
import { constant, knownValue } from '../terms'
import type { Aggregate, Term, Value } from '../tree'
import { kept } from '../values'
import type { Walker } from '../walker'
import { append, refuseResizing, shorten } from './growth'
import { integerOf, plainOf } from './making'
import { RESIZERS } from './plain-prelude'
import { changeStored, isPlain, lengthOfArray } from './stored'
import { TOOLBOX } from './tools'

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
  replaceFrom(site, isFirst ? 0 : length - 1, isFirst ? itemsAndHolesOf(walker, list, node).slice(1) : [])
  return item
}

/** The arrays that stand for all of their elements among the arguments of `push`. */
const spreads = new WeakSet<Value>()

/** `...array` for `push`, where its length is not known. The elements are those that it has now. */
export function spreadForPush(walker: Walker, array: Value, node: Node): Value {
  const spread = listOf(walker, [walker.invoke(builtin('Array.from'), UNDEFINED, [array], node, 'value')], node)
  spreads.add(spread)
  return spread
}

export const isSpread = (value: Value): value is Aggregate => spreads.has(value)

export function push(site: Site, ...items: Value[]): Value {
  const { walker, node } = site
  const array = site.self as Aggregate
  for (const item of items.map((it) => kept(walker, it))) {
    if (isSpread(item)) inlineText({ ...site, usage: 'effect' }, RESIZERS.pushAll, array, itemOf(walker, item, 0, node))
    else if (isList(array)) replaceFrom(site, lengthOf(walker, array, node), [item])
    else changeStored(walker, array, node, (stored) => append(walker, stored, item, node))
  }
  return lengthOfArray(walker, array, node)
}

export const unshift = (site: Site, ...items: Value[]): Value =>
  isList(site.self)
    ? replaceFrom(site, 0, [...items, ...itemsAndHolesOf(site.walker, site.self, site.node)])
    : inlineText(site, RESIZERS.unshift, TOOLBOX, site.self, ...items)

/** `array.length = given`. The user's own assignment is checked, and then comes here again from the built-in function. */
export function assignLength(walker: Walker, array: Value, given: Value, node: Node): void {
  const site: Site = { walker, node, usage: 'effect', self: array }
  if (!walker.call.userCall) {
    inlineText(site, RESIZERS.setLength, array, given)
    return
  }
  const length = integerOf(walker, given, node)
  if (!isList(array)) changeStored(walker, array as Aggregate, node, (stored) => shorten(walker, stored, length, node))
  else if (knownValue(length) === undefined) refuseResizing(array.name, array.madeAt, node)
  else replaceFrom(site, knownValue(length) as number, [])
}

function concat(site: Site, ...others: Value[]): Value {
  const { walker, self, node } = site
  const parts = [self, ...others]
  const isKnown = (part: Value): boolean => isList(part) || !casesOf(part).some(({ value }) => isPlain(value))
  if (!parts.every(isKnown) || parts.some(isArguments)) return inlineText(site, RESIZERS.concat, TOOLBOX, ...parts)
  return plainOf(
    walker,
    parts.flatMap((part) => (isList(part) ? itemsAndHolesOf(walker, part, node) : part)),
    node,
  )
}

export const RESIZING: Record<string, BuiltinFunction> = {
  push,
  unshift,
  pop: (site) => (isList(site.self) ? takeOut(site, false) : inlineText(site, RESIZERS.pop, site.self)),
  shift: (site) => (isList(site.self) ? takeOut(site, true) : inlineText(site, RESIZERS.shift, TOOLBOX, site.self)),
  concat,
}
