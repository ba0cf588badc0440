// Releases what a function makes, except what it returns.

import { types } from 'node:util'
import type * as api from '../../index'
import { guarded, internal } from './addon'
import { isRecord, mismatch } from './checks'
import { currentScope, nearestOpen, type Scope, scopeStorage } from './current-scope'
import { CLWrapper } from './wrapper'

const closeScope = guarded('scope', internal.closeScope)
const escaped = new WeakSet<object>()
let lastId = 0
let openScopes = 0

function join(object: api.Releasable, owner: Scope | undefined): void {
  if (!owner) return
  if (object instanceof CLWrapper) internal.joinScope(owner.id, object)
  else owner.otherMembers.add(object)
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
function reachable(result: unknown): Set<unknown> {
  const found = new Set([result])
  for (const value of found) {
    if (Object(value) !== value) continue
    for (const item of contentsOf(value as object)) if (Object(item) === item) found.add(item)
  }
  return found
}

function close(own: Scope, result: unknown): void {
  own.isOpen = false
  const members = [...(closeScope(own.id) as api.CLWrapper[]), ...own.otherMembers]
  own.otherMembers.clear()
  // While the storage is enabled, every promise in the process is a little slower.
  if (--openScopes === 0) scopeStorage.disable()
  const kept = reachable(result)
  for (const member of members.reverse()) {
    if (escaped.has(member)) continue
    if (kept.has(member)) join(member, nearestOpen(own.parent))
    else member.release()
  }
}

function run<T>(work: () => T): T {
  if (typeof work !== 'function') throw mismatch('scope', 'a function', work)
  const own: Scope = { id: ++lastId, parent: currentScope(), isOpen: true, otherMembers: new Set() }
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
