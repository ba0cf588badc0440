// Releases what a function makes, except what it returns.

import { AsyncLocalStorage } from 'node:async_hooks'
import { types } from 'node:util'
import type * as api from '../index'
import { addon, CLWrapper, hooks, storeOf } from './addon'
import { isRecord, mismatch } from './checks'

interface Scope {
  id: number
  parent: Scope | undefined
  isOpen: boolean
  /** Its members that are no wrappers. The addon knows the wrappers, without keeping them alive. */
  guests: Set<api.Releasable>
}

const storage = new AsyncLocalStorage<Scope | undefined>()
const escaped = new WeakSet<object>()
let lastId = 0
let openScopes = 0

function join(object: api.Releasable, innermost: Scope | undefined): void {
  let owner = innermost
  while (owner && !owner.isOpen) owner = owner.parent
  if (!owner) return
  if (object instanceof CLWrapper) addon.joinScope(owner.id, object)
  else owner.guests.add(object)
}

/** Every object in `result`, with all that its wrappers need. */
function reachable(result: unknown): Set<unknown> {
  const found = new Set([result])
  for (const value of found) {
    if (typeof value !== 'object' || value === null) continue
    const isCollection = types.isMap(value) || types.isSet(value)
    const inner = isCollection ? value.values() : Array.isArray(value) || isRecord(value) ? Object.values(value) : []
    for (const item of inner) if (typeof item === 'object') found.add(item)
    found.add(storeOf(value))
  }
  return found
}

function close(own: Scope, result: unknown): void {
  own.isOpen = false
  const members = [...addon.closeScope(own.id), ...own.guests]
  own.guests.clear()
  // While it is enabled, every promise in the process is a little slower.
  if (--openScopes === 0) storage.disable()
  const kept = reachable(result)
  for (const member of members.reverse()) {
    if (escaped.has(member)) continue
    if (kept.has(member)) join(member, own.parent)
    else member.release()
  }
}

function run<T>(work: () => T): T {
  if (typeof work !== 'function') throw mismatch('scope', 'a function', work)
  const own: Scope = { id: ++lastId, parent: storage.getStore(), isOpen: true, guests: new Set() }
  const succeed = <R>(result: R): R => {
    close(own, result)
    return result
  }
  const fail = (error: unknown): never => {
    close(own, undefined)
    throw error
  }
  openScopes++
  addon.joinScope(own.id)
  let result: T
  try {
    result = storage.run(own, work)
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
  join(object, storage.getStore())
  return object
}

export const scope = Object.assign(run, {
  adopt,
  escape<T extends api.Releasable>(object: T): T {
    escaped.add(checked('escape', object))
    return object
  },
}) as typeof api.scope

Object.assign(hooks, { adopt })
