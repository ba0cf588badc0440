// Copies what a kernel may use from outside when it is made, so that later changes do not reach it.
//
// A library is far larger than what one kernel needs of it. So only the members that a path names are followed, and of a
// class's methods only those whose names stand in some function that has been read.

import { types } from 'node:util'
import { isRecord } from '../../../core/checks'
import { copyOfData } from '../../element-types'
import { type AnyFunction, isNative, textOf } from '../../parse-js'
import type { Snapshot } from '../walker'
import { isCustomized, otherKeysOf } from './array-classes'
import { hasGetters, isComputed, testOfVarying } from './getters'

const MAX_ITEMS = 2 ** 17
/** Every function has these, and no kernel reads them. */
const OF_ALL_FUNCTIONS = ['length', 'name', 'arguments', 'caller']

export const isClassPrototype = (value: object): boolean =>
  Object.getOwnPropertyDescriptor(value, 'constructor')?.value?.prototype === value

/** The prototype that the user's code has given an object or a class. */
export function ownPrototypeOf(value: object): object | undefined {
  const prototype: object | null = Object.getPrototypeOf(value)
  if (typeof value === 'function')
    return typeof prototype === 'function' && !isNative(prototype as AnyFunction) ? prototype : undefined
  // By its shape, since the object may come from another realm.
  const isRoot =
    prototype === null || (Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype, 'hasOwnProperty'))
  return isRoot || !isRecord(value) ? undefined : prototype
}

/** What stands for memory on a device has this key. Such a value has to be an argument. */
const TO_BUFFER = Symbol.for('opencl-napi.buffer')

/** Whether a value has members that a kernel can use. */
export function isCopied(value: unknown): value is object {
  if (typeof value === 'function') return !isNative(value as AnyFunction)
  if (isRecord(value)) return !(TO_BUFFER in value)
  return Array.isArray(value) || types.isTypedArray(value) || types.isModuleNamespaceObject(value)
}

const tooLarge = (name: string): RangeError =>
  new RangeError(`uses: ${name} has more than ${MAX_ITEMS} items; pass it as an argument`)

/** A hole of an array has no value. An object's own getters are read now. Those of a prototype or a class depend on their object, and are compiled. */
function propertiesOf(original: object, keepsAccessors: boolean): [string, PropertyDescriptor][] {
  if (Array.isArray(original))
    return Array.from({ length: original.length }, (_, at) => [
      String(at),
      at in original ? { value: original[at] } : {},
    ])
  if (!keepsAccessors) return Object.entries(original).map(([key, value]) => [key, { value }])
  const all = Object.entries(Object.getOwnPropertyDescriptors(original))
  return typeof original === 'function'
    ? all.filter(([key, it]) => it.enumerable || !OF_ALL_FUNCTIONS.includes(key) || typeof it.value === 'function')
    : all
}

function hides(original: object, name: string): boolean {
  if (typeof original === 'function')
    return name === 'Symbol.hasInstance' && !isNative(original[Symbol.hasInstance] as AnyFunction)
  if (!isRecord(original)) return name in original
  if (types.isProxy(original)) return original[name] !== undefined && !(name in Object(Object.getPrototypeOf(original)))
  return Object.getOwnPropertyDescriptor(original, name)?.enumerable === false
}

function mayHide(original: object): boolean {
  if (Array.isArray(original)) return otherKeysOf(original).length > 0
  if (!isRecord(original) || types.isProxy(original)) return true
  return Object.getOwnPropertyNames(original).length > Object.keys(original).length
}

/** Whether a copy that is changed would act otherwise: the object is a proxy, has accessors, or does not take every change. */
const guardsChanges = (original: object): boolean =>
  types.isProxy(original) ||
  !Object.isExtensible(original) ||
  (isRecord(original) && Object.values(Object.getOwnPropertyDescriptors(original)).some(({ writable }) => !writable))

export class Snapshots {
  private readonly ofObjects = new Map<object, Snapshot>()
  private readonly ofPrototypes = new Map<object, Snapshot>()
  /** The snapshots whose members have been followed, with whether the user could see them then. */
  private readonly followed = new Map<Snapshot, boolean>()
  private readonly mentioned = new Set<string>()
  /** The methods whose names have not been seen yet. */
  private readonly waiting = new Map<string, [AnyFunction, string][]>()

  /** `load` reads a function's text and closure. It is `isNamed` if a path leads straight to it. */
  constructor(private readonly load: (fn: AnyFunction, name: string, isNamed: boolean) => void) {}

  of(original: object, name: string, isPrototype = false): Snapshot {
    const keepsAccessors = isPrototype || typeof original === 'function' || isClassPrototype(original)
    const known = keepsAccessors ? this.ofPrototypes : this.ofObjects
    if (known.has(original)) return known.get(original) as Snapshot
    const isTyped = types.isTypedArray(original)
    const isArray = isTyped || Array.isArray(original)
    if (isArray && original.length > MAX_ITEMS) throw tooLarge(name)
    const properties = new Map(isTyped ? [] : propertiesOf(original, keepsAccessors))
    const hasReadGetters = !isArray && !keepsAccessors && hasGetters(original)
    // An object that is a prototype too has two copies, and a change to one would not show in the other.
    const twin = (keepsAccessors ? this.ofObjects : this.ofPrototypes).get(original)
    if (twin) twin.isVisible = true
    const snapshot: Snapshot = {
      properties,
      prototype: ownPrototypeOf(original),
      data: isTyped ? copyOfData(original) : undefined,
      hides: mayHide(original) ? (key) => hides(original, key) : undefined,
      varies: hasReadGetters ? testOfVarying(original) : undefined,
      isComputed: hasReadGetters ? (key) => isComputed(original, key, properties.get(key)?.value) : undefined,
      isCustomized: isArray && isCustomized(original),
      isVisible: keepsAccessors || twin !== undefined || guardsChanges(original),
    }
    known.set(original, snapshot)
    return snapshot
  }

  /** Notes that some function has a member of this name. */
  mention(key: string): void {
    if (this.mentioned.has(key)) return
    this.mentioned.add(key)
    for (const [fn, name] of this.waiting.get(key) ?? []) this.load(fn, name, false)
  }

  /** Copies what a path leads to, from `root` through `keys`. */
  take(root: unknown, rootName: string, keys: readonly string[], isVisible: boolean): void {
    let [value, name] = [root, rootName]
    for (const key of keys) {
      if (!isCopied(value) || typeof value === 'function' || types.isTypedArray(value)) break
      const snapshot = this.of(value, name)
      snapshot.isVisible ||= isVisible
      const member: unknown = snapshot.properties.get(key)?.value
      // A method needs the rest of its object too.
      if (member === undefined || (typeof member === 'function' && /\bthis\b/.test(textOf(member as AnyFunction))))
        break
      ;[value, name] = [member, key]
    }
    if (isCopied(value) && typeof value === 'function') this.load(value as AnyFunction, name, true)
    this.follow(value, name, isVisible)
  }

  /** Copies all that can be reached from a value. What is too large is an error only if the user has listed it. */
  private follow(root: unknown, rootName: string, isRootVisible: boolean): void {
    const pending = [{ value: root, name: rootName, isVisible: isRootVisible, isPrototype: false }]
    let count = 0
    for (const { value, name, isVisible, isPrototype } of pending) {
      if (!isCopied(value)) continue
      count += Array.isArray(value) || types.isTypedArray(value) ? value.length : 1
      if (count > MAX_ITEMS && isRootVisible) throw tooLarge(rootName)
      if (count > MAX_ITEMS) return
      const snapshot = this.of(value, name, isPrototype)
      if (this.followed.get(snapshot) === true || this.followed.get(snapshot) === isVisible) continue
      this.followed.set(snapshot, isVisible)
      snapshot.isVisible ||= isVisible
      const isFunction = typeof value === 'function'
      if (isFunction) this.load(value as AnyFunction, name, false)
      const hasMethods = isFunction || isPrototype || isClassPrototype(value)
      if (snapshot.prototype) pending.push({ value: snapshot.prototype, name, isVisible: false, isPrototype: true })
      for (const [key, property] of snapshot.properties)
        for (const member of [property.value, property.get, property.set]) {
          if (!isCopied(member)) continue
          if (hasMethods && typeof member === 'function') this.await(member as AnyFunction, key)
          // What a class keeps in its static fields is its own business.
          else
            pending.push({
              value: member,
              name: Array.isArray(value) ? `${name}[${key}]` : key,
              isVisible: isVisible && !hasMethods,
              isPrototype: isFunction && key === 'prototype',
            })
        }
    }
  }

  private await(method: AnyFunction, key: string): void {
    const name = key === 'constructor' ? method.name : key
    if (this.mentioned.has(key)) this.load(method, name, false)
    else this.waiting.set(key, [...(this.waiting.get(key) ?? []), [method, name]])
  }
}
