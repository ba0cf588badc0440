// Releases what a function makes, except what it returns.

import { setTimeout } from 'node:timers'
import { types } from 'node:util'
import type * as api from '../../index'
import { guarded, internal } from './addon'
import { isRecord, mismatch } from './checks'
import {
  currentScope,
  idForWrapper,
  type Member,
  nearestOpen,
  OUTLIVES_SCOPE,
  releaseForScope,
  type Scope,
  scopeStorage,
} from './current-scope'
import { CLWrapper } from './wrapper'

const STORAGE_LINGERS_MS = 50

const closeScope = guarded('scope', internal.closeScope)
const escaped = new WeakSet<object>()
let lastId = 0
let openScopes = 0
let isDisablingSoon = false

const isObject = (value: unknown): value is object =>
  typeof value === 'object' ? value !== null : typeof value === 'function'

function join(object: api.Releasable, owner: Scope | undefined): void {
  if (!owner) return
  if (object instanceof CLWrapper) internal.joinScope(idForWrapper(owner), object)
  else if (OUTLIVES_SCOPE in object) owner.arrays.push(object as Member)
  else owner.adopted = (owner.adopted ?? new Set()).add(object)
}

/** Adds an array's context if that matters, and whatever the user has put on the array. Its type takes long to search. */
function addContentsOfArray(found: Set<unknown>, array: object, hasWrappers: boolean): void {
  const fields = array as Record<string, unknown>
  for (const key in fields) {
    const value = key === 'arrayType' || (key === 'context' && !hasWrappers) ? undefined : fields[key]
    if (isObject(value)) found.add(value)
  }
}

/** The values that an object holds in plain sight. A wrapper's store is among them. Only a plain object has its getters run. */
function contentsOf(object: object): unknown[] {
  if (ArrayBuffer.isView(object)) return []
  if (Array.isArray(object)) return Object.values(object)
  const fields = Reflect.ownKeys(object).map((key) => {
    const { value, get, enumerable } = Reflect.getOwnPropertyDescriptor(object, key) ?? {}
    return get && enumerable && isRecord(object) ? get.call(object) : value
  })
  if (types.isMap(object)) return [...fields, ...object.keys(), ...object.values()]
  return types.isSet(object) ? [...fields, ...object] : fields
}

/** Every object in `result`, with all that its wrappers need. */
function reachable(result: unknown, hasWrappers: boolean): Set<unknown> {
  const found = new Set([result])
  for (const value of found) {
    if (!isObject(value)) continue
    if (OUTLIVES_SCOPE in value) addContentsOfArray(found, value, hasWrappers)
    else for (const item of contentsOf(value)) if (isObject(item)) found.add(item)
  }
  return found
}

/** While the storage is enabled, every promise in the process is a little slower. Switching costs more than a launch. */
function disableStorageSoon(): void {
  if (isDisablingSoon) return
  isDisablingSoon = true
  const disable = (): void => {
    isDisablingSoon = false
    if (openScopes === 0) scopeStorage.disable()
  }
  setTimeout(disable, STORAGE_LINGERS_MS).unref()
}

function close(own: Scope, result: unknown): void {
  own.isOpen = false
  const wrappers = own.hasWrappers ? (closeScope(own.id) as Member[]) : []
  const hasWrappers = wrappers.length > 0 || own.adopted !== undefined
  const members = hasWrappers ? [...wrappers, ...(own.adopted ?? []), ...own.arrays] : own.arrays
  own.arrays = []
  own.adopted = undefined
  if (--openScopes === 0) disableStorageSoon()
  const kept = reachable(result, hasWrappers)
  const survivors: Member[] = []
  for (let index = members.length - 1; index >= 0; index--) {
    const member = members[index] as Member
    if (escaped.has(member)) continue
    if (kept.has(member)) survivors.push(member)
    else releaseForScope(member)
  }
  const parent = nearestOpen(own.parent)
  if (parent) for (const member of survivors) join(member, parent)
  for (let index = survivors.length - 1; index >= 0; index--) survivors[index]?.[OUTLIVES_SCOPE]?.(own.id)
}

function run<T>(work: () => T): T {
  if (typeof work !== 'function') throw mismatch('scope', 'a function', work)
  const own: Scope = {
    id: ++lastId,
    parent: currentScope(),
    isOpen: true,
    arrays: [],
    hasWrappers: false,
    adopted: undefined,
  }
  const succeed = <R>(result: R): R => {
    close(own, result)
    return result
  }
  const fail = (error: unknown): never => {
    close(own, undefined)
    throw error
  }
  openScopes++
  let result: T
  try {
    result = scopeStorage.run(own, work)
  } catch (error) {
    return fail(error)
  }
  const isThenable = typeof (result as PromiseLike<unknown> | undefined)?.then === 'function'
  return isThenable ? (Promise.resolve(result).then(succeed, fail) as T) : succeed(result)
}

function checked<T extends api.Releasable>(method: string, object: T): T {
  if (typeof object?.release === 'function') return object
  throw mismatch(`scope.${method}`, 'an object with a release method', object)
}

function adopt<T extends api.Releasable>(object: T): T {
  escaped.delete(checked('adopt', object))
  join(object, currentScope())
  return object
}

export const scope = Object.assign(run, {
  adopt,
  escape<T extends api.Releasable>(object: T): T {
    escaped.add(checked('escape', object))
    return object
  },
}) as typeof api.scope
