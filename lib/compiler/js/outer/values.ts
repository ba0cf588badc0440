// Turns what comes from outside a kernel into the compiler's values. Each object becomes one value, however it is reached.

import { types } from 'node:util'
import { describe, isRecord } from '../../../core/checks'
import { type AnyFunction, isClass, isNative, type Node, refusal } from '../../parse-js'
import { TYPED_ARRAYS, typedKind } from '../arrays/kinds'
import { PASS_BOTH_VIEWS, tableOf } from '../arrays/memory'
import { ABSENT, UNDEFINED } from '../choices'
import { builtinNamed } from '../library'
import { constant } from '../terms'
import type { Accessor, Aggregate, Binding, Class, Closure, Memory, Outer, Value, Variable } from '../tree'
import { fieldName } from '../values'
import type { Snapshot, Walker } from '../walker'
import { faultOf } from './array-classes'
import { builtinNameOf, isMath } from './natives'
import { isClassPrototype, isCopied } from './snapshots'

const outer = (given: unknown, name: string, isPrototype?: boolean): Outer => ({
  kind: 'outer',
  given,
  name,
  isPrototype,
})

function aggregateOf(original: object, snapshot: Snapshot, name: string): Aggregate {
  const isList = Array.isArray(original)
  const { properties, prototype, isVisible, hides, varies, isComputed, isCustomized } = snapshot
  const fields = [...properties].map(([key, property]): [string, Binding | Accessor] => {
    const { value, get, set } = property
    if (isList && !('value' in property)) return [key, ABSENT]
    if (get || set) return [key, { kind: 'accessor', get: get && outer(get, key), set: set && outer(set, key) }]
    const isPrototype = typeof original === 'function' && key === 'prototype'
    return [key, outer(value, typeof value === 'function' ? key : fieldName(name, key), isPrototype)]
  })
  return {
    kind: 'aggregate',
    name,
    isNamed: true,
    form: isList ? 'list' : 'object',
    fields: new Map(fields),
    serial: 0,
    original,
    prototype: prototype && outer(prototype, name, true),
    changes: isVisible ? undefined : new Map(),
    hides,
    varies,
    isComputed,
    isCustomized,
    locked: new Set([...properties].flatMap(([key, { writable }]) => (writable === false ? key : []))),
    isSparse: fields.some(([, field]) => field === ABSENT),
  }
}

function builtinOf(fn: AnyFunction, name: string, node: Node): Value {
  const own = builtinNameOf(fn)
  if (own) return builtinNamed(own, node)
  throw refusal(
    node,
    `${name} is a bound or built-in function, which has no text to compile; write an arrow function that calls it`,
  )
}

const overlap = (a: NodeJS.TypedArray, b: NodeJS.TypedArray): boolean =>
  a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength

export class OuterValues {
  private readonly values = new Map<Snapshot, Value>()
  /** The typed arrays so far, with their names. */
  private readonly arrays = new Map<NodeJS.TypedArray, string>()

  constructor(private readonly walker: Walker) {}

  valueOf({ given, name, isPrototype }: Outer, node: Node): Value {
    if (typeof given === 'number' || typeof given === 'bigint' || typeof given === 'boolean') return constant(given)
    if (given === undefined) return UNDEFINED
    if (typeof given === 'string' || given === null) return { kind: 'literal', value: given }
    if (typeof given === 'function' && isNative(given as AnyFunction))
      return builtinOf(given as AnyFunction, name, node)
    if (isMath(given)) return builtinNamed('Math', node)
    if (!isCopied(given))
      throw refusal(
        node,
        `${name} is ${isRecord(given) ? `a ${given.constructor.name}` : describe(given)}, which a kernel cannot take from outside; pass it, or its numbers, as an argument`,
      )
    const snapshot = this.walker.names.snapshotOf(given, name, isPrototype)
    if (!this.values.has(snapshot)) this.values.set(snapshot, this.made(given, snapshot, name, node))
    const value = this.values.get(snapshot) as Value
    // A class's prototype is its parent class, of which only the static members are inherited in that way.
    return isPrototype && 'statics' in value ? (value.statics as Aggregate) : value
  }

  private made(given: object, snapshot: Snapshot, name: string, node: Node): Value {
    const fault = snapshot.isCustomized && faultOf(given)
    if (fault) throw refusal(node, `${name} ${fault}`)
    if (types.isTypedArray(given)) return this.arrayOf(given, snapshot, name, node)
    const aggregate = aggregateOf(given, snapshot, isClassPrototype(given) ? given.constructor.name || name : name)
    if (typeof given !== 'function') return aggregate
    const own = this.walker.names.helper(given as AnyFunction, given.name || name)
    aggregate.callable = { kind: isClass(own) ? 'class' : 'closure', node: own, serial: 0, statics: aggregate } as
      | Class
      | Closure
    return aggregate.callable
  }

  /** Each array gets memory of its own here, so a write to one would not show in another view of the same bytes. */
  private refuseOverlap(given: NodeJS.TypedArray, name: string, node: Node): void {
    const { scratch } = this.walker.decisions
    for (const [other, otherName] of this.arrays)
      if (overlap(given, other) && (scratch.has(given) || scratch.has(other)))
        throw refusal(node, `${name} and ${otherName} share their bytes, and one is written; ${PASS_BOTH_VIEWS}`)
    this.arrays.set(given, name)
  }

  private arrayOf(given: NodeJS.TypedArray, snapshot: Snapshot, name: string, node: Node): Memory {
    const [{ walker }, { data, isVisible, hides, isCustomized }] = [this, snapshot]
    const origin = { hides, isCustomized, isBuffer: Buffer.isBuffer(given) }
    const [className, items] = [given[Symbol.toStringTag], data as NodeJS.TypedArray]
    const element = TYPED_ARRAYS.get(className)
    this.refuseOverlap(given, name, node)
    if (!element || !walker.decisions.scratch.has(given))
      return tableOf(walker, given, name, items, {
        ...origin,
        className,
        original: isVisible || !element ? undefined : given,
      }) as Memory
    const markers = Array.from(
      { length: items.length },
      (): Variable => ({ kind: 'variable', name, isMarker: true, isScratch: true }),
    )
    const length = constant(items.length)
    const memory: Memory = {
      kind: 'memory',
      name,
      isNamed: true,
      ...typedKind(walker, element),
      length,
      markers,
      ...origin,
      isCarried: true,
    }
    walker.prologue.push({ kind: 'create', memory, length, node })
    return memory
  }
}
