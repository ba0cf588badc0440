// The functions of `Object`, and the one method of strings that gives a number.

import { type Node, refusal } from '../../parse-js'
import { tableOf } from '../arrays/memory'
import { forEachCase } from '../branches'
import { type BuiltinFunction, inlineText, type Site } from '../builtins'
import { casesOf, UNDEFINED } from '../choices'
import type { Aggregate, Literal, Value } from '../tree'
import { isMissing, isString, kept } from '../values'
import type { Walker } from '../walker'
import { keyNamed, prototypeOf, readMember, spreadKeysOf, writeMember } from './members'

/** These are in the language of kernels; see arrays/prelude.ts. */
const TEXTS = {
  is(a: unknown, b: unknown): boolean {
    if (typeof a !== 'number' || typeof b !== 'number') return a === b
    return a === b ? a !== 0 || Math.fround(1 / a) === Math.fround(1 / b) : Number.isNaN(a) && Number.isNaN(b)
  },

  codeAt(codes: Uint16Array, given = 0): number {
    const index = Math.trunc(given) || 0
    return index >= 0 && index < codes.length ? (codes[index] as number) : Number.NaN
  },
}

function hasAccessor(walker: Walker, object: Value, key: string, node: Node): boolean {
  const isIn = (holder?: Aggregate): boolean =>
    holder !== undefined && (holder.fields.get(key)?.kind === 'accessor' || isIn(prototypeOf(walker, holder, node)))
  return casesOf(object).some(({ value }) =>
    isIn(value.kind === 'aggregate' ? value : value.kind === 'class' ? value.statics : undefined),
  )
}

function assign({ walker, node }: Site, target: Value = UNDEFINED, ...sources: Value[]): Value {
  const copy = (source: Value): Value => {
    const keys = isMissing(source) ? [] : spreadKeysOf(walker, source, node)
    // Most objects do not keep the order of their keys on a device, which setters could tell.
    if (keys.length > 1 && keys.some((key) => hasAccessor(walker, own, key, node)))
      throw refusal(node, 'Object.assign cannot call setters on a device; assign the fields one by one')
    for (const key of keys.map(keyNamed)) writeMember(walker, own, key, readMember(walker, source, key, node), node)
    return UNDEFINED
  }
  const [own = UNDEFINED, ...others] = [target, ...sources].map((it) => kept(walker, it))
  for (const source of others) forEachCase(walker, source, copy, node, 'effect')
  return own
}

function charCodeAt(site: Site, ...args: Value[]): Value {
  if (!isString(site.self))
    throw refusal(site.node, 'charCodeAt must be called on its string; write text.charCodeAt(index)')
  const text = (site.self as Literal).value as string
  const codes = Uint16Array.from({ length: text.length }, (_, index) => text.charCodeAt(index))
  return inlineText(site, TEXTS.codeAt, tableOf(site.walker, `text ${text}`, 'text', codes) as Value, ...args)
}

export const OBJECT_FUNCTIONS: [string, BuiltinFunction][] = [
  ['Object.assign', assign],
  ['Object.is', (site, ...args) => inlineText(site, TEXTS.is, ...args)],
  ['string.charCodeAt', charCodeAt],
]
