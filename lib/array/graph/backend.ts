// What api/ and the graph need from whatever computes the nodes. `V` is the class `Value`, which refers to its back end.

import type { CLBuffer, CLContext, HostData, TypedArray } from '../../../index'
import type { ElementType } from '../../compiler/element-types'
import type { Profile } from '../profile'
import type { Shape } from '../shape'
import type { Pacer, Progress } from './pacer'

/** Where the elements of a stored value lie, in row-major order. */
export interface Memory {
  /** Whether the user has released the buffer that they have of this memory. */
  readonly isLost: boolean
  /** Lets one more value be stored here. */
  share(): this
  /** Called once by each value that was stored here, when its last holder has gone. */
  release(): void
}

/** What the borrower of an array's memory does: `'read'` it, `'write'` it now, or `'keep'` it to write at any time. */
export type Use = 'read' | 'write' | 'keep'

export interface Backend<V extends Progress<V>> {
  /** The host has none. */
  readonly context: CLContext | undefined
  readonly profile: Profile
  readonly pacer: Pacer<V>
  /** Throws if the context is released. */
  check(method: string): void
  /** A stored value with a copy of `data`, which has the bytes of the elements. */
  upload(type: ElementType, data: TypedArray, shape: Shape): V
  /** A stored value whose bytes are all 0. */
  zeros(type: ElementType, shape: Shape): V
  /** Computes values into memory of their own. The caller holds them. `isAwaited` says that `finish` comes next. */
  store(values: readonly V[], isAwaited?: boolean): void
  /** Stores a lazy value, and gives a function that stops the work. After that, all that it stored has undefined elements. */
  storeCancellably(value: V): () => void
  /** The kernels that `store` would run, as text. */
  explain(value: V, showsSource: boolean): string
  /** Reads some bytes of a stored value, on which the caller has a hold of its own. A quiet read leaves the queue's failures for the user's own next wait. */
  read<D extends HostData>(value: V, start: number, bytes: number, into: D, isQuiet?: boolean): Promise<D>
  /** Computes a value and reads all of it, blocking the thread. Gives `undefined` if that might block for ever. */
  readNow<D extends HostData>(value: V, into: D): D | undefined
  /** Waits for all work so far, and reports what a read of the stored `value` would. */
  finish(value: V): Promise<void>
  /** Stores a value, and blocks for any builds, so that all work so far is on the context's queue afterwards. */
  storeBlocking(value: V): void
  /** The memory of a stored value, as a buffer of its type and length. */
  lend(value: V, use: Use): CLBuffer
  /** A value that is kept for later calls. `key` must decide what `make` gives. */
  table(key: string, make: () => V): V
  /** The table that is kept under `key`, if there is one. */
  keptTable(key: string): V | undefined
  /** The key of a value that is kept as a table. */
  keyOfTable(value: V): string | undefined
  emptyPool(): void
}
