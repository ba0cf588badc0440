// The methods of arrays. Most are written in the language of kernels, in the three preludes.

import { Buffer } from 'node:buffer'
import { type AnyFunction, type Node, refusal } from '../../parse-js'
import { choose, forEachCase } from '../branches'
import { type BuiltinFunction, builtin, inlineText, type Site } from '../builtins'
import { ABSENT, casesOf, UNDEFINED } from '../choices'
import { isArguments, isList, ownField, refuseIfHidden, setField } from '../objects/aggregates'
import { UNFILLED } from '../pools/pool'
import { constant } from '../terms'
import type { Aggregate, Literal, Memory, Term, Value } from '../tree'
import { isMissing, isString, isUndefined } from '../values'
import { BUFFER_METHODS } from './buffer-prelude'
import { PASS_BOTH_VIEWS, tableOf } from './memory'
import { PLAIN_METHODS } from './plain-prelude'
import { HELPERS, METHODS } from './prelude'
import { RESIZING } from './resizing'
import { isAnyArray, isPlain, memoriesOf, withStored } from './stored'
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

const inlined = (texts: Record<string, AnyFunction>): Record<string, BuiltinFunction> =>
  Object.fromEntries(
    Object.entries(texts).map(([name, fn]): [string, BuiltinFunction] => [
      name,
      (site, ...args) => inlineText(site, fn, TOOLBOX, site.self, ...args),
    ]),
  )

const OF_ALL: Record<string, BuiltinFunction> = { ...inlined(METHODS), sort, fill, map }

const OF_PLAIN = {
  ...Object.fromEntries(Object.entries(OF_ALL).filter(([name]) => name !== 'set')),
  ...inlined(PLAIN_METHODS),
  ...RESIZING,
}

const SEARCHES = ['indexOf', 'lastIndexOf', 'includes']

/** The arguments for a search in a `Buffer`, with a string as its bytes. */
function inBytes({ walker, node }: Site, [wanted = UNDEFINED, start = UNDEFINED, ...others]: Value[]): Value[] {
  if (others.length > 0 || casesOf(start).some(({ value }) => isString(value)))
    throw refusal(
      node,
      'a search in a Buffer takes no encoding on a device, and a string counts as UTF-8; pass its bytes',
    )
  const bytesOf = (own: Value): Value => {
    const text = isString(own) ? ((own as Literal).value as string) : undefined
    if (text === undefined) return own
    return tableOf(walker, `bytes ${text}`, 'text', Buffer.from(text), { className: 'Uint8Array' }) as Value
  }
  return [forEachCase(walker, wanted, bytesOf, node), start]
}

/** A typed array's method, which does what Node's does if the array is a `Buffer`. */
function orOfBuffer(name: string, ofBuffer: BuiltinFunction): BuiltinFunction {
  return (site, ...args) => {
    const { walker, self, node, usage } = site
    const isBuffer = withStored(walker, self as AnyArray, node, ({ memory }) => constant(memory.isBuffer === true))
    const special = (): Value => ofBuffer(site, ...(SEARCHES.includes(name) ? inBytes(site, args) : args))
    const usual = (): Value => (OF_ALL[name] as BuiltinFunction)(site, ...args)
    return choose(walker, isBuffer as Term, [special, usual], node, usage)
  }
}

const OF_TYPED = {
  ...OF_ALL,
  ...Object.fromEntries(Object.entries(inlined(BUFFER_METHODS)).map(([name, fn]) => [name, orOfBuffer(name, fn)])),
  subarray,
}

/** Plain and typed arrays have different functions under one name: `map` of the first never makes a typed array. */
const FAMILIES: Record<'array' | 'typed', Record<string, BuiltinFunction>> = { array: OF_PLAIN, typed: OF_TYPED }

const familyOf = (array: AnyArray): keyof typeof FAMILIES => (isPlain(array) ? 'array' : 'typed')

/** What JavaScript's arrays have under a name may not be what this one has. */
export function refuseIfCustomized(array: AnyArray, name: string, node: Node): void {
  if (!array.isCustomized) return
  const reason = `${array.name} is an array with a class or methods of its own, of which a kernel sees only the elements and the length, and not its ${name}`
  throw refusal(node, `${reason}; write a function that takes the array, or pass an ordinary array`)
}

/** A member of an array that is neither an element nor its length. */
export function methodOf(array: AnyArray, name: string, node: Node): Value {
  refuseIfCustomized(array, name, node)
  if (isArguments(array) && name !== 'callee' && !(name in {})) return UNDEFINED
  if (Object.hasOwn(FAMILIES[familyOf(array)], name)) return builtin(`${familyOf(array)}.${name}`)
  if (!isArguments(array) && !(name in (isPlain(array) ? [] : new Uint8Array()))) {
    refuseIfHidden(array, name, node)
    return UNDEFINED
  }
  const advice = name === 'buffer' ? `use subarray, or ${PASS_BOTH_VIEWS}` : 'write a loop over the elements instead'
  throw refusal(node, `${name} is not available on a device; ${advice}`)
}

export const ARRAY_METHODS: [string, BuiltinFunction][] = [
  ...Object.entries(TOOLS).map(([name, fn]): [string, BuiltinFunction] => [`tools.${name}`, fn]),
  ...Object.entries(FAMILIES).flatMap(([family, methods]) =>
    Object.entries(methods).map(([name, fn]): [string, BuiltinFunction] => [
      `${family}.${name}`,
      (site, ...args) => {
        const { self, node } = site
        if (isAnyArray(self) && familyOf(self) === family && !self.isCustomized) return fn(site, ...args)
        throw refusal(node, `${name} must be called on its array; write array.${name}(...)`)
      },
    ]),
  ),
]
