// `===`, `instanceof` and `in` on anything but two numbers.

import { type Node, refusal } from '../../parse-js'
import { TYPED_ARRAYS } from '../arrays/kinds'
import { refuseIfCustomized } from '../arrays/methods'
import { isAnyArray, isPlain, isStored, memoriesOf, separateRows, withStored } from '../arrays/stored'
import { forEachCase } from '../branches'
import { ABSENT, idOf, testOf } from '../choices'
import { ownProperty } from '../pools/records'
import { constant, or } from '../terms'
import type { Aggregate, Memory, Referent, Term, Value } from '../tree'
import { describe, isMissing, isString } from '../values'
import type { Walker } from '../walker'
import { isArguments, refuseIfHidden } from './aggregates'
import { keyNamed, knownKey, prototypeOf, readMember } from './members'

const isObject = (value: Value): value is Aggregate | Memory => value.kind === 'aggregate' || value.kind === 'memory'
const isFromClosure = (value: Aggregate | Memory): boolean =>
  value.identity === undefined && (value.kind === 'memory' ? value.space === 'constant' : value.serial === 0)

function areSameObject(walker: Walker, a: Aggregate | Memory, b: Aggregate | Memory, node: Node): boolean {
  if (a === b || (a.original && a.original === b.original)) return true
  if (a.identity !== undefined && b.identity !== undefined) {
    walker.comparesArguments = true
    return a.identity === b.identity
  }
  if (a.kind === 'aggregate' && b.kind === 'aggregate') walker.copies.noteComparison(a, b)
  const isRow = (it: Aggregate | Memory): boolean => it.kind === 'aggregate' && it.fields.has('row')
  if (isRow(a) && isRow(b)) separateRows(memoriesOf(walker, a, node)?.[0] as Memory)
  if (a.kind === b.kind && [a, b].some(isFromClosure) && [a, b].some(({ identity }) => identity !== undefined))
    throw refusal(
      node,
      'an argument cannot be compared with an object from outside the function; pass both as arguments',
    )
  return false
}

/** `a === b`, or `a == b`, of two things that are not both numbers. */
export function areEqual(
  walker: Walker,
  a: Term | Referent,
  b: Term | Referent,
  isLoose: boolean,
  node: Node,
): boolean {
  if (isMissing(a) && isMissing(b))
    return isLoose || (a as { value: unknown }).value === (b as { value: unknown }).value
  if (isMissing(a) || isMissing(b)) return false
  const isPrimitive = (it: Value): boolean => it.kind === 'term' || isString(it)
  if (isLoose && a.kind !== b.kind && [a, b].some(isPrimitive))
    throw refusal(node, `== would convert ${describe(a)} or ${describe(b)}, which a device cannot; write ===`)
  if (isObject(a) && isObject(b)) return areSameObject(walker, a, b, node)
  return a.kind === b.kind && idOf(walker, a) === idOf(walker, b)
}

export function isInstance(walker: Walker, value: Value, type: Value, node: Node): Value {
  /** A value, and then its prototypes. */
  const chainOf = (own?: Value): Value[] =>
    own ? [own, ...chainOf(own.kind === 'aggregate' ? prototypeOf(walker, own, node) : undefined)] : []
  const isOf = (own: Value, option: Value): Value => {
    if (own.kind === 'builtin' && own.name === 'Array')
      return constant(chainOf(option).some((it) => isPlain(it) && !isArguments(it)))
    if (own.kind === 'builtin' && TYPED_ARRAYS.has(own.name)) {
      if (!isStored(option)) return constant(false)
      return withStored(walker, option, node, ({ memory }) => constant(memory.className === own.name))
    }
    const wanted =
      own.kind === 'class' || own.kind === 'closure' ? readMember(walker, own, keyNamed('prototype'), node) : undefined
    if (wanted?.kind !== 'aggregate')
      throw refusal(node, `instanceof needs a class, but gets ${describe(own)}; test a field instead`)
    if ('statics' in own && own.statics) refuseIfHidden(own.statics, 'Symbol.hasInstance', node)
    if (isAnyArray(option)) refuseIfCustomized(option, 'class', node)
    return constant(chainOf(option).includes(wanted, 1))
  }
  return forEachCase(walker, type, (own) => forEachCase(walker, value, (option) => isOf(own, option), node), node)
}

export function hasProperty(walker: Walker, key: Value, object: Value, node: Node): Term {
  const name = knownKey(key)
  const isIn = (holder: Aggregate | undefined): Term => {
    if (!holder && (name as string) in {})
      throw refusal(node, `only some objects inherit ${name}, and a device cannot tell which; test another name`)
    if (!holder) return constant(false)
    const own = ownProperty(walker, holder, name as string, node)
    if (own === ABSENT) refuseIfHidden(holder, name as string, node)
    const isOwn = own.kind === 'accessor' ? constant(true) : testOf(own, (it) => constant(it !== ABSENT))
    return or(isOwn, isIn(prototypeOf(walker, holder, node)))
  }
  return testOf(object, (option) => {
    if (name !== undefined && option.kind === 'aggregate' && option.form === 'object') return isIn(option)
    throw refusal(node, 'in needs a known name and an object on a device; compare an index with the length instead')
  })
}
