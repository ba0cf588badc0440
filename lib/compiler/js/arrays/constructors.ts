// `new Float32Array(...)`, `new Array(...)`, and the `of` and `from` of both.

import type { ElementType } from '../../element-types'
import { type Node, refusal } from '../../parse-js'
import { forEachCase } from '../branches'
import { type BuiltinFunction, builtin, inlineText, type Site } from '../builtins'
import { requireThat } from '../checks'
import { testOf, UNDEFINED } from '../choices'
import { merged, readOf, temporary } from '../flow'
import { isList, itemsOf, keysIn, listOf, ownField } from '../objects/aggregates'
import { keyNamed, readMember } from '../objects/members'
import { binary, constant, kindOf, knownValue, make } from '../terms'
import { type Aggregate, allStatements, isType, type Memory, type State, type Term, type Value } from '../tree'
import { BOOLEAN, between, isSafe, USUAL_MOST } from '../types'
import { describe, isUndefined, kept } from '../values'
import type { Walker } from '../walker'
import { formBefore } from './lengths'
import {
  lengthFrom,
  MAX_SELECTED,
  marksKind,
  needsMarks,
  newMemory,
  newNumbers,
  newPlain,
  plainKind,
  plainOf,
  TYPED_ARRAYS,
  typedKind,
} from './making'
import { wholeOf } from './memory'
import { HELPERS } from './prelude'
import { arrayFor, isPlain, isStored, lengthOfArray, memoriesOf, type Stored, withStored, writeElement } from './stored'
import { TOOLBOX } from './tools'

function typedOf({ walker, node }: Site, element: ElementType, items: readonly Value[]): Memory {
  const memory = newMemory(walker, typedKind(walker, element), constant(items.length), node)
  for (const [index, item] of items.entries())
    writeElement(walker, wholeOf(walker, memory, node), constant(index), item, node)
  return memory
}

/** Whether an array has just been made, and so has only holes, as in `[...Array(n)]`. */
function isUntouched(walker: Walker, array: Aggregate | Memory, node: Node): boolean {
  const last = walker.flow.block.findLast(({ kind }) => kind !== 'assign')
  const marks = array.kind === 'aggregate' && array.form === 'numbers' && ownField(walker, array, 'filled', node)
  return last?.kind === 'create' && last.memory === marks && !last.from && !last.start
}

/** The length of what `from` is given, and that itself if it has elements. */
function sourceOf({ walker, node }: Site, given: Value): [length: Term, elements: Value] {
  if (isList(given) || isStored(given)) {
    const length = walker.flow.keep(lengthOfArray(walker, given, node), 'length')
    return [length, isUntouched(walker, given, node) ? UNDEFINED : given]
  }
  const isOnlyLength = given.kind === 'aggregate' && !keysIn(walker.flow.state, given).some((key) => /^\d/.test(key))
  if (!isOnlyLength)
    throw refusal(node, `an array cannot be made from ${describe(given)}; give an array, or { length }`)
  const length = lengthFrom(walker, readMember(walker, given, keyNamed('length'), node), node)
  return [walker.flow.keep(length, 'length'), UNDEFINED]
}

function typedFrom(site: Site, element: ElementType, given: Value, make: Value = UNDEFINED): Value {
  const { walker, node } = site
  const from = (source: Value): Value => {
    if (isList(source) && isUndefined(make) && source.fields.size <= MAX_SELECTED)
      return typedOf(site, element, itemsOf(walker, source, node))
    // JavaScript reads all elements before it calls `make`, which may change them.
    const copy = isList(source) && source.presence ? listOf(walker, itemsOf(walker, source, node), node) : source
    const [[length, elements], sources] = [sourceOf(site, copy), memoriesOf(walker, source, node)]
    const memory = newMemory(walker, typedKind(walker, element), length, node, sources)
    const since = walker.flow.block.length
    inlineText({ walker, node, usage: 'effect' }, HELPERS.fillFrom, memory, elements, make)
    if (
      allStatements(walker.flow.block.slice(since)).some(
        (it) => it.kind === 'store' && sources?.includes(it.access.memory),
      )
    )
      throw refusal(node, 'the function given to from must not change its array; give from a copy, from slice()')
    return memory
  }
  return forEachCase(walker, given, from, node)
}

/** Whether a variable that was there before refers to something else afterwards. */
function hasRedirected(before: State, after: State, since: number): boolean {
  return [...after].some(([variable, holding]) => {
    const isOld = variable.owner ? variable.owner.serial <= since : before.has(variable)
    return (
      isOld &&
      !isType(holding) &&
      merged(before.get(variable) ?? 'unknown', holding) === 'unknown' &&
      before.get(variable) !== holding
    )
  })
}

/** The array that `make` gives, if it gives one. This calls it on a way that is then thrown away. */
function modelRow(walker: Walker, elements: Value, make: Value, node: Node): Stored | undefined {
  const { flow } = walker
  const [trial, since, useCount] = [flow.begin(flow.state), flow.serial, walker.scratchUses.length]
  const before = flow.state as State
  let model: Stored | undefined
  flow.within(trial, () => {
    const index = readOf(temporary('index'), between(0, USUAL_MOST))
    const item = isUndefined(elements) ? elements : readMember(walker, elements, index, node)
    const given = walker.invoke(make, UNDEFINED, [item, index], node, 'value')
    if (!isList(given) && !isStored(given)) return
    const refuse = (): never => {
      const reason =
        'an array of arrays whose length is not a small constant needs new rows of numbers, all of one length'
      throw refusal(node, `${reason}; use one typed array, with cells[row * width + column]`)
    }
    if ((given.serial ?? 0) <= since || hasRedirected(before, flow.state as State, since)) refuse()
    if (isList(given)) model = { length: lengthOfArray(walker, given, node) } as Stored
    else
      withStored(walker, given, node, (stored) => {
        const { memory, start } = stored
        const length = formBefore(stored.length, trial.block, before, node, walker.settings)
        if (model || !length || start || memory.isGrowing || (memory.serial ?? 0) <= since) refuse()
        model = { ...stored, length: length as Term }
        return UNDEFINED
      })
  })
  walker.scratchUses.length = useCount
  return model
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
    const row = isUndefined(make) ? undefined : modelRow(walker, elements, make, node)
    if (!row)
      return inlineText(
        own,
        HELPERS.fillFrom,
        newNumbers(walker, length, false, node, memoriesOf(walker, source, node)),
        elements,
        make,
      )
    const [width, element] = [
      walker.flow.keep(lengthFrom(walker, row.length, node), 'width'),
      TYPED_ARRAYS.get(row.memory?.className),
    ]
    const size = binary('*', length, width, node, walker.settings)
    const memory = newMemory(walker, element ? typedKind(walker, element) : plainKind(walker, node), size, node)
    const marks = needsMarks(walker, node) ? newMemory(walker, marksKind(walker), size, node) : undefined
    const rows = arrayFor(walker, { memory, length, width, filled: marks }, node)
    return inlineText(own, HELPERS.fillRows, TOOLBOX, rows, elements, make)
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
  return forEachCase(walker, given, from, node)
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
  const from = (own: Value): Value =>
    own.kind === 'term'
      ? newMemory(walker, typedKind(walker, element), lengthFrom(walker, own, node), node)
      : typedFrom(site, element, own)
  return forEachCase(walker, given, from, node)
}

export const ARRAY_FUNCTIONS: [string, BuiltinFunction][] = [
  ['Array', newArray],
  ['Array.of', ({ walker, node }, ...items) => plainOf(walker, items, node)],
  ['Array.from', plainFrom],
  ['Array.isArray', (_, value = UNDEFINED) => testOf(value, (it) => constant(isPlain(it)))],
  ...[...TYPED_ARRAYS].flatMap(([name, element]): [string, BuiltinFunction][] => [
    [`${name}.of`, (site, ...items) => typedOf(site, element, items)],
    [`${name}.from`, (site, given = UNDEFINED, make = UNDEFINED) => typedFrom(site, element, given, make)],
  ]),
]
