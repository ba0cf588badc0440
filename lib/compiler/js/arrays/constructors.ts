// `new Float32Array(...)`, `new Array(...)`, and the `of` and `from` of both.

import type { ElementType } from '../../element-types'
import { type Node, refusal } from '../../parse-js'
import { forEachCase, required } from '../branches'
import { type BuiltinFunction, builtin, inlineText, type Site } from '../builtins'
import { requireThat } from '../checks'
import { testOf, UNDEFINED } from '../choices'
import { isArguments, isList, itemsOf, listOf, ownField } from '../objects/aggregates'
import { keyNamed, readMember } from '../objects/members'
import { ownKeys } from '../pools/records'
import { binary, constant, kindOf, knownValue, make } from '../terms'
import { type Aggregate, allStatements, type Memory, type Statement, type Term, type Value } from '../tree'
import { BOOLEAN, isSafe } from '../types'
import { describe, isMissing, isUndefined, kept } from '../values'
import type { Walker } from '../walker'
import { newBlock } from './blocks'
import { TYPED_ARRAYS } from './kinds'
import { lengthFrom, MAX_SELECTED, newNumbers, newPlain, newTyped, plainOf, withItems } from './making'
import { HELPERS } from './prelude'
import { isAnyArray, isPlain, lengthOfArray, memoriesOf } from './stored'
import { TOOLBOX } from './tools'

function typedOf({ walker, node }: Site, element: ElementType, items: readonly Value[]): Value {
  // In a loop, an item may be read from the memory that is now made again.
  const values = items.map((item) => kept(walker, item))
  return withItems(walker, newTyped(walker, element, constant(items.length), node), values, node)
}

/** Whether an array has just been made, and so has only holes, as in `[...Array(n)]`. */
function isUntouched(walker: Walker, array: Aggregate | Memory, node: Node): boolean {
  const last = walker.flow.block.findLast(({ kind }) => kind !== 'assign')
  const marks = array.kind === 'aggregate' && array.form === 'numbers' && ownField(walker, array, 'filled', node)
  return last?.kind === 'create' && last.memory === marks && !last.from && !last.start
}

/** The length of what `from` is given, and that itself if it has elements. */
function sourceOf({ walker, node }: Site, given: Value): [length: Term, elements: Value] {
  if (isAnyArray(given)) {
    const length = walker.flow.keep(lengthOfArray(walker, given, node), 'length')
    return [length, isUntouched(walker, given, node) ? UNDEFINED : given]
  }
  // An instance, or an object from outside, may have an iterator, which a device does not see.
  const isLiteral = given.kind === 'aggregate' && given.presence && !given.prototype
  if (!isLiteral || ownKeys(walker, given).some((key) => /^\d/.test(key)))
    throw refusal(node, `an array cannot be made from ${describe(given)}; give an array, or write { length } here`)
  const length = lengthFrom(walker, readMember(walker, given, keyNamed('length'), node), node)
  return [walker.flow.keep(length, 'length'), UNDEFINED]
}

function typedFrom(site: Site, element: ElementType, given: Value, make: Value = UNDEFINED): Value {
  const { walker, node } = site
  const from = (source: Value): Value => {
    if (isList(source) && isUndefined(make) && source.fields.size <= MAX_SELECTED)
      return typedOf(site, element, itemsOf(walker, source, node))
    // JavaScript reads all elements before it calls `make`, which may change them. The test for that below cannot
    // tell the arrays in one pool apart, so such a source is copied.
    const isShared = memoriesOf(walker, source, node)?.some(({ pool }) => pool) && !isUndefined(make)
    const own = isShared ? inlineText({ walker, node, usage: 'value' }, HELPERS.copy, source) : source
    const copy = isList(own) && own.presence ? listOf(walker, itemsOf(walker, own, node), node) : own
    const [[length, elements], sources] = [sourceOf(site, copy), memoriesOf(walker, own, node)]
    const array = newTyped(walker, element, length, node, sources)
    const since = walker.flow.block.length
    inlineText({ walker, node, usage: 'effect' }, HELPERS.fillFrom, array, elements, make)
    const changesSource = (it: Statement): unknown => it.kind === 'store' && sources?.includes(it.access.memory)
    if (!isUndefined(make) && allStatements(walker.flow.block.slice(since)).some(changesSource))
      throw refusal(node, 'the function given to from must not change its array; give from a copy, from slice()')
    return array
  }
  return forEachCase(walker, required(walker, given, node), from, node)
}

export function plainFrom(site: Site, given: Value = UNDEFINED, make: Value = UNDEFINED): Value {
  const { walker, node } = site
  const own = { walker, node, usage: 'value' } as const
  const filled = (source: Value, length: Term, elements: Value): Value => {
    const known = knownValue(length) as number | undefined
    if (known !== undefined && known <= MAX_SELECTED) {
      const itemAt = (index: Term): Value => {
        const item = isUndefined(elements) ? elements : readMember(walker, elements, index, node)
        return kept(walker, isUndefined(make) ? item : walker.invoke(make, UNDEFINED, [item, index], node, 'value'))
      }
      return plainOf(
        walker,
        Array.from({ length: known }, (_, index) => itemAt(constant(index))),
        node,
      )
    }
    if (isUndefined(make) && isUndefined(elements))
      return walker.invoke(builtin('array.fill'), newNumbers(walker, length, false, node), [], node, 'value')
    const block = isUndefined(make) ? undefined : newBlock(walker, length, elements, make, node)
    if (block) return inlineText(own, HELPERS.fillRows, TOOLBOX, block, elements, make)
    const array = newNumbers(walker, length, false, node, memoriesOf(walker, source, node))
    return inlineText(own, HELPERS.fillFrom, array, elements, make)
  }
  const from = (source: Value): Value => {
    const [length, elements] = sourceOf(site, source)
    const array = filled(source, length, elements)
    // JavaScript would go on with the elements that the function has added. For `map`, the array is `self`.
    const mayChange = isList(source) || memoriesOf(walker, source, node)?.some(({ isGrowing }) => isGrowing)
    if (mayChange && !isUndefined(make) && site.self !== source) {
      const isSame = binary('==', lengthOfArray(walker, source as Aggregate, node), length, node, walker.settings)
      requireThat(walker, isSame, 'the function given to from must not change the length of its array', node)
    }
    return array
  }
  return forEachCase(walker, required(walker, given, node), from, node)
}

function newArray({ walker, node }: Site, ...args: Value[]): Value {
  if (args.length !== 1) return plainOf(walker, args, node)
  const from = (only: Value): Value => {
    if (only.kind !== 'term' || kindOf(only, node) !== 'number') return plainOf(walker, [only], node)
    if (!isSafe(only.type))
      requireThat(walker, make('isInteger', BOOLEAN, only), 'the length of an array must be a whole number', node)
    return newPlain(walker, lengthFrom(walker, only, node), true, node)
  }
  return forEachCase(walker, args[0] as Value, from, node)
}

/** `new` with one of JavaScript's own classes. */
export function constructBuiltin(site: Site, name: string, args: Value[]): Value {
  const [{ walker, node }, element, [given = constant(0), ...others]] = [site, TYPED_ARRAYS.get(name), args]
  if (name === 'Array') return newArray(site, ...args)
  if (!element || others.length > 0)
    throw refusal(
      node,
      'new can make your own classes and arrays on a device; give a typed array a length or another array',
    )
  const from = (own: Value): Value => {
    const size = isMissing(own) ? constant(0) : own
    return size.kind === 'term'
      ? newTyped(walker, element, lengthFrom(walker, size, node), node)
      : typedFrom(site, element, own)
  }
  return forEachCase(walker, given, from, node)
}

export const ARRAY_FUNCTIONS: [string, BuiltinFunction][] = [
  ['Array', newArray],
  ['Array.of', ({ walker, node }, ...items) => plainOf(walker, items, node)],
  ['Array.from', plainFrom],
  ['Array.isArray', (_, value = UNDEFINED) => testOf(value, (it) => constant(isPlain(it) && !isArguments(it)))],
  ...[...TYPED_ARRAYS].flatMap(([name, element]): [string, BuiltinFunction][] => [
    [`${name}.of`, (site, ...items) => typedOf(site, element, items)],
    [`${name}.from`, (site, given = UNDEFINED, make = UNDEFINED) => typedFrom(site, element, given, make)],
  ]),
]
