// Reads and writes `object.key` and `array[index]`.

import { type Node, refusal } from '../../parse-js'
import { assignElement, elementAt } from '../arrays/growth'
import { TYPED_ARRAYS } from '../arrays/kinds'
import { lengthKeyOf } from '../arrays/lengths'
import { methodOf, refuseIfCustomized } from '../arrays/methods'
import { assignLength } from '../arrays/resizing'
import { changeStored, isAnyArray, isPlain, isStored, lengthOfArray, withStored } from '../arrays/stored'
import { forEachCase, required } from '../branches'
import { builtin } from '../builtins'
import { ABSENT, casesOf, UNDEFINED } from '../choices'
import { ownKeys, ownProperty, setProperty } from '../pools/records'
import { constant, knownValue } from '../terms'
import type { Accessor, Aggregate, Memory, Value } from '../tree'
import { describe, isString, kept, read } from '../values'
import type { Walker } from '../walker'
import { isArguments, isList, refuseIfHidden } from './aggregates'
import { readItem, writeItem } from './lists'

export const keyNamed = (name: string): Value => ({ kind: 'literal', value: name })

/** The key as a string, if it is known now. */
export function knownKey(key: Value): string | undefined {
  if (key.kind === 'literal') return String(key.value)
  return key.kind === 'term' ? knownValue(key)?.toString() : undefined
}

/** The keys that private names stand for begin with this, which no name in a program does. */
export const PRIVATE_MARK = '\0'

export const prototypeOf = (walker: Walker, { prototype }: Aggregate, node: Node): Aggregate | undefined =>
  prototype && (read(walker, prototype, node) as Aggregate)

function refuseIndex({ name }: Aggregate, node: Node): never {
  throw refusal(
    node,
    `${name} is an object, and takes no index; write ${name}.name for one of its fields, or make it an array`,
  )
}

function refusePrivate(self: Value, node: Node): never {
  const advice = 'make it inside the kernel, or use an ordinary field'
  throw refusal(
    node,
    `this is ${describe(self)} whose private fields are not there, or cannot be seen from outside its class; ${advice}`,
  )
}

function callAccessor(
  walker: Walker,
  holder: Aggregate | undefined,
  accessor: Accessor,
  self: Value,
  args: Value[],
  node: Node,
): Value {
  const binding = args.length === 0 ? accessor.get : accessor.set
  if (!binding && args.length > 0)
    throw refusal(node, 'this has a getter but no setter; assign the fields that it reads')
  const fn = binding && read(walker, binding, node)
  if (fn?.kind === 'closure') fn.home ??= holder
  return fn ? walker.invoke(fn, self, args, node, args.length === 0 ? 'value' : 'effect') : UNDEFINED
}

/** The property of `self` that `holder` or one of its prototypes has. */
export function readProperty(
  walker: Walker,
  holder: Aggregate | undefined,
  name: string,
  self: Value,
  node: Node,
): Value {
  if (!holder) {
    if (self.kind === 'closure' && (name === 'call' || name === 'apply')) return builtin(`function.${name}`)
    if (!(name in (self.kind === 'aggregate' ? {} : Function))) return UNDEFINED
    throw refusal(node, `${name} is not available on a device; write a function of your own`)
  }
  const own = ownProperty(walker, holder, name, node)
  if (own.kind === 'accessor') return callAccessor(walker, holder, own, self, [], node)
  if (own.kind === 'closure' && !own.frame) own.home ??= holder
  if (!casesOf(own).some(({ value }) => value === ABSENT)) return own
  if (name.startsWith(PRIVATE_MARK)) refusePrivate(self, node)
  refuseIfHidden(holder, name, node)
  const inherited = (): Value => readProperty(walker, prototypeOf(walker, holder, node), name, self, node)
  return forEachCase(walker, own, (value) => (value === ABSENT ? inherited() : value), node)
}

function constructorOf(walker: Walker, array: Memory | Aggregate, node: Node): Value {
  refuseIfCustomized(array, 'constructor', node)
  if (isPlain(array)) return builtin(isArguments(array) ? 'Object' : 'Array')
  return withStored(walker, array, node, ({ memory }) => {
    if (memory.isBuffer) throw refusal(node, 'Buffer is not available on a device; write Uint8Array')
    return builtin(memory.className)
  })
}

function readOfArray(walker: Walker, array: Memory | Aggregate, key: Value, node: Node): Value {
  if (key.kind !== 'literal' || !isString(key))
    return isList(array)
      ? readItem(walker, array, key, node)
      : withStored(walker, array, node, (it) => elementAt(walker, it, key, node))
  const name = key.value as string
  if (/^(0|[1-9]\d*)$/.test(name)) return readOfArray(walker, array, constant(Number(name)), node)
  if (name === 'length') return lengthOfArray(walker, array, node)
  if (name === 'shape' && array.kind === 'memory' && array.shape) return array.shape
  if (name === 'shape')
    throw refusal(node, `${array.name} has no shape, because it is no DeviceArray; pass its sizes as arguments`)
  if (name === 'constructor') return constructorOf(walker, array, node)
  if (name !== 'BYTES_PER_ELEMENT' || isPlain(array)) return methodOf(array, name, node)
  return withStored(walker, array, node, ({ memory }) => constant(TYPED_ARRAYS.get(memory.className)?.bytes as number))
}

/** One of several arrays whose lengths are sure to be the same, so that asking for it needs no choice. */
function oneOfEqualLength(object: Value): Value | undefined {
  const keys = casesOf(object).map(({ value }) => (value.kind === 'memory' ? lengthKeyOf(value) : undefined))
  return keys.every((key) => key !== undefined && key === keys[0]) ? casesOf(object)[0]?.value : undefined
}

const hasTexts = (key: Value): boolean => key.kind === 'choice' && key.cases.some(({ value }) => isString(value))

export function readMember(walker: Walker, given: Value, key: Value, node: Node): Value {
  const object = required(walker, given, node)
  if (hasTexts(key)) return forEachCase(walker, key, (own) => readMember(walker, object, own, node), node)
  if (object.kind === 'choice') {
    const any = key.kind === 'literal' && key.value === 'length' ? oneOfEqualLength(object) : undefined
    return forEachCase(walker, any ?? object, (own) => readMember(walker, own, key, node), node)
  }
  if (isAnyArray(object)) return readOfArray(walker, object, key, node)
  const [name, member] = [knownKey(key), key.kind === 'literal' ? key.member : undefined]
  if (member) return member.kind === 'accessor' ? callAccessor(walker, undefined, member, object, [], node) : member
  if (object.kind === 'aggregate') return readProperty(walker, object, name ?? refuseIndex(object, node), object, node)
  if (name !== undefined && key.kind === 'literal') {
    if (object.kind === 'closure' || object.kind === 'class')
      return readProperty(walker, object.statics, name, object, node)
    if (object.kind === 'builtin') return walker.builtinNamed(`${object.name}.${name}`, node)
    // A string among the arguments would need a build for each text.
    const isText = object.kind === 'literal' && !object.isArgument
    if (isText && name === 'length') return constant((object.value as string).length)
    if (isText && name === 'charCodeAt') return builtin('string.charCodeAt')
    // Libraries tell a number from a vector by asking it for a field.
    if (object.kind === 'term' && !(name in Number.prototype)) return UNDEFINED
  }
  const advice = isString(object) ? 'pass its bytes, as from Buffer.from(text)' : 'compute it in JavaScript'
  throw refusal(node, `this is ${describe(object)}, which has no such field or element on a device; ${advice}`)
}

/** Assigns the property of `self` that `first` or one of its prototypes may have a setter for. */
export function writeProperty(
  walker: Walker,
  first: Aggregate | undefined,
  name: string,
  self: Aggregate,
  value: Value,
  node: Node,
): void {
  const { state } = walker.flow
  if (name.startsWith(PRIVATE_MARK) && !ownKeys(walker, self).includes(name)) refusePrivate(self, node)
  if (name === '__proto__') throw refusal(node, 'the prototype of an object is fixed on a device; write a class')
  for (let holder = first; holder; holder = prototypeOf(walker, holder, node)) {
    if (holder.pool?.columns.has(name)) break
    if (holder.locked?.has(name))
      throw refusal(node, `${name} is read-only in ${holder.name}, and so cannot be assigned; use another name`)
    const field = holder.pool ? undefined : holder.fields.get(name)
    if (field?.kind === 'accessor') {
      callAccessor(walker, holder, field, self.callable ?? self, [value], node)
      return
    }
    if (field && (field.kind !== 'variable' || state?.has(field))) break
  }
  setProperty(walker, self, name, value, node)
}

export function writeMember(walker: Walker, given: Value, key: Value, value: Value, node: Node): Value {
  const object = required(walker, given, node)
  if (hasTexts(key))
    return forEachCase(walker, key, (own) => writeMember(walker, object, own, value, node), node, 'effect')
  if (object.kind === 'choice') {
    const own = kept(walker, value)
    return forEachCase(walker, object, (it) => writeMember(walker, it, key, own, node), node, 'effect')
  }
  const member = key.kind === 'literal' ? key.member : undefined
  const holder = object.kind === 'class' || object.kind === 'closure' ? object.statics : object
  if (member?.kind === 'accessor') callAccessor(walker, undefined, member, object, [value], node)
  else if (isPlain(object) && knownKey(key) === 'length') assignLength(walker, object, value, node)
  else if (isAnyArray(object) && isString(key))
    throw refusal(node, `${object.name} is an array, and takes no other properties on a device; keep it in an object`)
  else if (isList(object)) writeItem(walker, object, key, value, node)
  else if (isStored(object))
    changeStored(walker, object, node, (stored) => assignElement(walker, stored, key, value, node))
  else if (holder?.kind === 'aggregate')
    writeProperty(walker, holder, knownKey(key) ?? refuseIndex(holder, node), holder, value, node)
  else throw refusal(node, `this is ${describe(object)}, whose fields cannot be assigned on a device; use an object`)
  return UNDEFINED
}

/** The names of the fields that spreading an object gives. */
export function spreadKeysOf(walker: Walker, object: Value, node: Node): string[] {
  if (object.kind !== 'aggregate' || isStored(object))
    throw refusal(node, `only an object can be spread or taken apart, not ${describe(object)}; name each field`)
  const all = new Set([...ownKeys(walker, object), ...(object.changes?.keys() ?? [])])
  const keys = [...all].filter((key) => !key.startsWith(PRIVATE_MARK))
  for (const key of keys) {
    const own = ownProperty(walker, object, key, node)
    if (own.kind !== 'accessor' && casesOf(own).some(({ value }) => value === ABSENT))
      throw refusal(
        node,
        `${object.name} has ${key} only on some ways, and so cannot be spread; give it that field where it is made`,
      )
  }
  return keys
}

/** An object's own fields, as spreading it gives them. */
export function entriesOf(walker: Walker, given: Value, node: Node): [string, Value][] {
  const [keys, object] = [spreadKeysOf(walker, given, node), given as Aggregate]
  const hasGetters = [...object.fields.values()].some(({ kind }) => kind === 'accessor')
  return keys.map((key) => {
    const value = readProperty(walker, object, key, object, node)
    return [key, hasGetters ? kept(walker, value) : value]
  })
}
