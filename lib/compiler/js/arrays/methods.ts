// The methods of arrays. Most are written in the language of kernels, in prelude.ts and plain-prelude.ts.

import { type Node, refusal } from '../../parse-js'
import { choose } from '../branches'
import { type BuiltinFunction, builtin, inlineText, type Site } from '../builtins'
import { ABSENT, UNDEFINED } from '../choices'
import { isList, ownField, refuseIfHidden, setField } from '../objects/aggregates'
import { UNFILLED } from '../pools/pool'
import { constant } from '../terms'
import type { Aggregate, Memory, Term, Value } from '../tree'
import { isMissing, isUndefined } from '../values'
import { PASS_BOTH_VIEWS } from './memory'
import { PLAIN_METHODS } from './plain-prelude'
import { HELPERS, METHODS } from './prelude'
import { RESIZING } from './resizing'
import { isPlain, memoriesOf, withStored } from './stored'
import { partOf, rangeOf, TOOLBOX, TOOLS } from './tools'

type AnyArray = Memory | Aggregate

function sort(site: Site, compare: Value = UNDEFINED): Value {
  const { self, node } = site
  if (!isUndefined(compare))
    return inlineText(site, isList(self) ? HELPERS.sortByNetwork : HELPERS.sortByInsertion, TOOLBOX, self, compare)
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
  const keepsMarks = ({ madeAt }: Memory): unknown => madeAt?.isGrowing || madeAt?.isMarked
  if (isWhole && self.pool) {
    if (ownField(walker, self, UNFILLED, node) !== ABSENT) setField(walker, self, UNFILLED, ABSENT, node)
  } else if (isWhole && value.kind !== 'choice' && !memoriesOf(walker, self, node)?.some(keepsMarks)) {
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
    self.kind === 'aggregate' &&
    (self.form === 'rows' || (self.form === 'numbers' && ownField(walker, self, 'filled', node) === ABSENT)) &&
    !self.pool?.place.isMarked &&
    !self.fields.has(UNFILLED)
  const takesTwo =
    visit?.kind === 'closure' &&
    visit.node.params.length <= 2 &&
    visit.node.params.every(({ type }) => type !== 'RestElement')
  if (isDense && takesTwo && args.length === 1 && !walker.names.withArguments.has(visit.node))
    return walker.invoke(builtin('Array.from'), self, [self, visit], node, usage)
  return inlineText(site, METHODS.map, TOOLBOX, self, ...args)
}

const subarray: BuiltinFunction = (site, start, end) => partOf(site, site.self, ...rangeOf(site, site.self, start, end))

function slice(site: Site, ...args: Value[]): Value {
  const { walker, self, node } = site
  const copy = (): Value => inlineText(site, METHODS.slice, TOOLBOX, self, ...args)
  if (isPlain(self)) return copy()
  const isBuffer = withStored(walker, self as AnyArray, node, ({ memory }) => constant(memory.isBuffer === true))
  return choose(walker, isBuffer as Term, [() => subarray(site, ...args), copy], node, 'value')
}

const OF_ALL: Record<string, BuiltinFunction> = {
  ...Object.fromEntries(
    Object.entries({ ...METHODS, ...PLAIN_METHODS }).map(([name, fn]): [string, BuiltinFunction] => [
      name,
      (site, ...args) => inlineText(site, fn, TOOLBOX, site.self, ...args),
    ]),
  ),
  sort,
  fill,
  map,
  slice,
  subarray,
}

function hasMethod(array: Value, name: string): boolean {
  if (Object.hasOwn(RESIZING, name) || Object.hasOwn(PLAIN_METHODS, name)) return isPlain(array)
  const isTyped = array.kind === 'memory' || (array.kind === 'aggregate' && array.form === 'view')
  return Object.hasOwn(OF_ALL, name) && (isTyped || (isPlain(array) && name !== 'set' && name !== 'subarray'))
}

/** A member of an array that is neither an element nor its length. */
export function methodOf(array: AnyArray, name: string, node: Node): Value {
  if (hasMethod(array, name)) return builtin(`array.${name}`)
  if (!(name in (isPlain(array) ? [] : new Uint8Array()))) {
    refuseIfHidden(array, name, node)
    return UNDEFINED
  }
  const advice = name === 'buffer' ? `use subarray, or ${PASS_BOTH_VIEWS}` : 'write a loop over the elements instead'
  throw refusal(node, `${name} is not available on a device; ${advice}`)
}

export const ARRAY_METHODS: [string, BuiltinFunction][] = [
  ...Object.entries(TOOLS).map(([name, fn]): [string, BuiltinFunction] => [`tools.${name}`, fn]),
  ...Object.entries({ ...OF_ALL, ...RESIZING }).map(([name, fn]): [string, BuiltinFunction] => [
    `array.${name}`,
    (site, ...args) => {
      if (hasMethod(site.self, name)) return fn(site, ...args)
      throw refusal(site.node, `${name} must be called on its array; write array.${name}(...)`)
    },
  ]),
]
