// When a wrapper is released: by hand, at the end of its scope, or after it is collected.

import { AsyncLocalStorage } from 'node:async_hooks'
import { types } from 'node:util'
import { misuse } from './errors'

interface Layer {
  parent: Layer | undefined
  isOpen: boolean
  members: Set<Lifetime>
}

/** This never refers to its wrapper, so that it can outlive it. */
export class Lifetime {
  #free: (() => void) | undefined
  #layer: Layer | undefined
  isOver = false

  constructor(free: () => void) {
    this.#free = free
    this.moveTo(currentLayer())
  }

  moveTo(layer: Layer | undefined): void {
    this.#layer?.members.delete(this)
    this.#layer = layer
    layer?.members.add(this)
  }

  end(): void {
    const free = this.#free
    this.#free = undefined
    this.isOver = true
    this.moveTo(undefined)
    free?.()
  }
}

/** For each wrapper, what a scope keeps when the wrapper is in its result. */
export const lifetimes = new WeakMap<object, Lifetime | undefined>()

// Each asynchronous task follows its own layers, so that overlapping scopes cannot release each other's objects.
const storage = new AsyncLocalStorage<Layer>()
/** The layers of `scope.begin()`, whose `end()` may come from an unrelated callback. */
const begun: Layer[] = []
let openLayers = 0

function nearestOpen(layer: Layer | undefined): Layer | undefined {
  let found = layer
  while (found && !found.isOpen) found = found.parent
  return found
}

function currentLayer(): Layer | undefined {
  return nearestOpen(storage.getStore()) ?? begun.at(-1)
}

function lifetimesIn(result: unknown): Lifetime[] {
  const [seen, found] = [new Set([result]), [] as Lifetime[]]
  for (const value of seen) {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) continue
    const own = lifetimes.get(value)
    if (own) found.push(own)
    if (lifetimes.has(value)) continue
    // Descriptors, so that no getter of the user's runs.
    const properties = Object.values(Object.getOwnPropertyDescriptors(value)).map((it) => it.value)
    const items = types.isMap(value) ? [...value].flat() : types.isSet(value) ? value : properties
    for (const item of items) if (typeof item === 'object') seen.add(item)
  }
  return found
}

function open(): Layer {
  openLayers++
  return { parent: currentLayer(), isOpen: true, members: new Set() }
}

function close(layer: Layer, result?: unknown): void {
  const parent = nearestOpen(layer.parent)
  for (const kept of layer.members.size > 0 ? lifetimesIn(result) : []) if (layer.members.has(kept)) kept.moveTo(parent)
  layer.isOpen = false
  // While it is enabled, every promise in the process is a little slower.
  if (--openLayers === 0) storage.disable()
  const errors: unknown[] = []
  for (const member of layer.members) {
    try {
      member.end()
    } catch (error) {
      errors.push(error)
    }
  }
  if (errors.length > 0) throw errors[0]
}

function bracket(work: (self: Scope) => unknown): unknown {
  if (typeof work !== 'function') throw misuse("scope's argument", 'a function', work)
  const layer = open()
  const leave = (result?: unknown): unknown => {
    // A throw between `begin()` and `end()` would otherwise leave that layer open for good.
    const abandon = (parent: Layer): void => {
      for (const inner of begun.filter((it) => it.parent === parent)) {
        abandon(inner)
        close(begun.splice(begun.indexOf(inner), 1)[0] as Layer, result)
      }
    }
    abandon(layer)
    close(layer, result)
    return result
  }
  const rethrow = (error: unknown): never => {
    leave()
    throw error
  }
  let result: Partial<PromiseLike<unknown>> | undefined
  try {
    result = storage.run(layer, work, scope) as typeof result
  } catch (error) {
    rethrow(error)
  }
  // The result's own `then` keeps its class, such as Bluebird's.
  return typeof result?.then === 'function' ? result.then(leave, rethrow) : leave(result)
}

async function drive<T>(steps: Generator<unknown, T, unknown>): Promise<T> {
  let step = steps.next()
  while (!step.done) {
    step = await Promise.resolve(step.value).then(
      (value) => steps.next(value),
      (error: unknown) => steps.throw(error),
    )
  }
  return step.value
}

/** The type of `scope`. */
export interface Scope {
  /** Runs `work`, then releases the wrappers that it made, except those in its result. A thenable delays that. */
  <T>(work: (self: Scope) => T): T
  /** Starts a layer that new wrappers join. */
  begin(): void
  /** Ends the layer of `begin()`, and releases its wrappers in the order that they were made. */
  end(): void
  /** Takes the wrappers in `value` out of their scopes. */
  escape<T>(value: T): T
  /** Runs a generator that yields promises, at once and in a scope. */
  async<T>(work: (self: Scope) => Generator<unknown, T, unknown>): Promise<T>
}

/** Releases the wrappers that a piece of work makes. */
export const scope: Scope = Object.assign(bracket as <T>(work: (self: Scope) => T) => T, {
  begin(): void {
    const layer = open()
    begun.push(layer)
    storage.enterWith(layer)
  },
  end(): void {
    const layer = currentLayer()
    if (!layer || !begun.includes(layer)) throw new Error('scope.end() has no scope.begin() to end')
    begun.splice(begun.indexOf(layer), 1)
    close(layer)
  },
  escape<T>(value: T): T {
    for (const lifetime of lifetimesIn(value)) lifetime.moveTo(undefined)
    return value
  },
  async<T>(work: (self: Scope) => Generator<unknown, T, unknown>): Promise<T> {
    return scope(() => drive(work(scope)))
  },
})
