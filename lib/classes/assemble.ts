// Joins a napi-rs class, its rows of the info table and its JavaScript half into the class that users get.

import { addon, guarded, internal } from '../core/addon'
import { rejecting } from '../core/errors'
import { readCached, readProperty, rowsOf } from '../core/info'
import { CLWrapper, DISPLAY, wrongReceiver } from '../core/wrapper'
import type { Half } from './half'

type Member = (this: object, ...args: unknown[]) => unknown
type AnyHalf = Half<Record<string, unknown>>

function isInstance({ name, subclass }: AnyHalf, receiver: unknown): boolean {
  const found = internal.classOf(receiver)
  return found !== undefined && (found === name || found === subclass)
}

function functionOf(descriptor: PropertyDescriptor | undefined): Member {
  return descriptor?.get ?? descriptor?.value
}

/** A member in Rust, with real errors, and working on the subclass too. */
function completeNative(half: AnyHalf, name: string, own: Member): Member {
  const Subclass = half.subclass && addon[half.subclass]
  const repeated = Subclass && functionOf(Object.getOwnPropertyDescriptor(Subclass.prototype, name))
  function call(this: object, ...args: unknown[]): unknown {
    try {
      return (Subclass && repeated && this instanceof Subclass ? repeated : own).apply(this, args)
    } catch (thrown) {
      // V8's own words for a wrong receiver are "Illegal invocation".
      throw isInstance(half, this) ? thrown : wrongReceiver(name, half.name, this)
    }
  }
  const member = guarded(name, call, half.namesItsErrors ? '' : undefined)
  if (!half.cached?.includes(name)) return member
  return function () {
    return readCached(this, name, () => member.call(this))
  }
}

/** Defines a member as a class would: not enumerable. */
function define(half: AnyHalf, prototype: object, name: string, member: Member, isGetter: boolean): void {
  if (isGetter) {
    Object.defineProperty(prototype, name, { get: member, set: undefined, enumerable: false, configurable: true })
    return
  }
  const value = half.promised?.includes(name) ? rejecting(name, member as Parameters<typeof rejecting>[1]) : member
  Object.defineProperty(prototype, name, { value, writable: true, enumerable: false, configurable: true })
}

function membersOf({ prototype }: { prototype: object }): { name: string; member: Member; isGetter: boolean }[] {
  const names = Object.getOwnPropertyNames(prototype).filter((name) => name !== 'constructor')
  return names.map((name) => {
    const { get, value } = Object.getOwnPropertyDescriptor(prototype, name) as PropertyDescriptor
    return { name, member: get ?? value, isGetter: get !== undefined }
  })
}

export function assemble<Instance>(typedHalf: Half<Instance>, Parent: { prototype: object } = CLWrapper): unknown {
  const half = typedHalf as AnyHalf
  const Class = (half.isConstructible && half.members) || addon[half.name]
  const { prototype } = Class
  const isInherited = (name: string): boolean => Object.hasOwn(Parent.prototype, name)
  const natives = membersOf(addon[half.name])
  const written = half.members ? membersOf(half.members) : []

  for (const row of rowsOf(half.name).values()) {
    if (isInherited(row.name)) continue
    const read: Member = function () {
      if (!isInstance(half, this)) throw wrongReceiver(row.name, half.name, this)
      return readProperty(this, row)
    }
    define(half, prototype, row.name, read, true)
  }
  for (const { name, member, isGetter } of natives) {
    if (isInherited(name)) Reflect.deleteProperty(prototype, name)
    else define(half, prototype, name, completeNative(half, name, member), isGetter)
  }
  for (const { name, member, isGetter } of written) define(half, prototype, name, member, isGetter)

  Object.setPrototypeOf(prototype, Parent.prototype)
  Object.setPrototypeOf(Class, Parent)
  Object.defineProperty(prototype, DISPLAY, { value: half })
  // The tag also keeps Vue from putting a proxy, which no method would accept, around a wrapper.
  Object.defineProperty(prototype, Symbol.toStringTag, { value: half.name, configurable: true })
  return Class
}
