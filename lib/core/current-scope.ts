// Which `scope` the running code is in.

import { AsyncLocalStorage } from 'node:async_hooks'
import type * as api from '../../index'

export interface Scope {
  id: number
  parent: Scope | undefined
  isOpen: boolean
  /** The scope's members that are not wrappers. The addon knows the wrappers, without keeping them alive. */
  otherMembers: Set<api.Releasable>
}

export const scopeStorage = new AsyncLocalStorage<Scope>()

/** Work can outlast the scope that started it. It then belongs to the nearest scope around that one that is open. */
export function nearestOpen(scope: Scope | undefined): Scope | undefined {
  let open = scope
  while (open && !open.isOpen) open = open.parent
  return open
}

export function currentScope(): Scope | undefined {
  return nearestOpen(scopeStorage.getStore())
}

/** Calls `work` so that no scope releases what it makes. */
export function outsideScopes<R>(work: () => R): R {
  return currentScope() ? scopeStorage.run(undefined as never, work) : work()
}
