// Which `scope` the running code is in.

import { AsyncLocalStorage } from 'node:async_hooks'
import type * as api from '../../index'

/** The key of a member's method that is called, with a scope's id, when that scope returns the member. */
export const OUTLIVES_SCOPE = Symbol('outlives a scope')

export interface Member extends api.Releasable {
  [OUTLIVES_SCOPE]?(scopeId: number): void
}

export interface Scope {
  id: number
  parent: Scope | undefined
  isOpen: boolean
  /** The arrays that were made in the scope. The addon knows the wrappers, without keeping them alive. */
  arrays: Member[]
  /** Whether the addon may know wrappers of this scope. Asking it takes longer than closing most scopes does. */
  hasWrappers: boolean
  /** The other members that are not wrappers, if there are any. */
  adopted: Set<Member> | undefined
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

/** Does what `scope.adopt` does, but more quickly, for a new array. */
export function joinCurrentScope(member: api.Releasable): void {
  const scope = scopeStorage.getStore()
  if (scope?.isOpen) scope.arrays.push(member)
  else nearestOpen(scope)?.arrays.push(member)
}

/** The id by which the addon adds a wrapper to `scope`, or 0 for no scope. */
export function idForWrapper(scope: Scope | undefined): number {
  if (!scope) return 0
  scope.hasWrappers = true
  return scope.id
}

/** Calls `work` so that no scope releases what it makes. */
export function outsideScopes<R>(work: () => R): R {
  return currentScope() ? scopeStorage.run(undefined as never, work) : work()
}

let releasingScopes = 0

/** Whether the running code was called by a scope that releases its members. */
export const isScopeReleasing = (): boolean => releasingScopes > 0

export function releaseForScope(member: Member): void {
  releasingScopes++
  try {
    member.release()
  } finally {
    releasingScopes--
  }
}
