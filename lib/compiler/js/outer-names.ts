// Finds the value of a name that `uses` lists, for one of the functions that use it.
//
// A name means what it means in the function's own closure, which for a helper from another place may be another
// variable than the one that `uses` sees.

import { isRecord } from '../../core/checks'
import { type AnyFunction, type Node, refusal, scriptOf } from '../parse-js'
import { type Captured, capturedBy } from './closures'
import { type Listed, listed, listedName, type Uses } from './outer'

const OFTEN_REDEFINED = ['isNaN', 'isFinite']

export class OuterNames {
  private readonly closures = new Map<AnyFunction, Captured | undefined>()
  /** The values that closures have in place of those that `uses` lists, so that each is copied only once. */
  private readonly others = new Map<unknown, Listed>()
  /** Where closures cannot be seen: the first place that uses each listed name. */
  private readonly firstUses = new Map<string, Node>()

  constructor(private readonly uses: Uses) {}

  has(path: readonly string[], owner: AnyFunction): boolean {
    return listedName(this.uses, path, owner) !== undefined
  }

  /** The value of a path that it `has`, at `node` in the function `owner`. */
  valueOf(path: readonly string[], owner: AnyFunction, node: Node): unknown {
    const name = listedName(this.uses, path, owner) as string
    const given = this.uses.get(name) as Listed
    const closure = this.closureOf(owner)
    if (!closure) this.refuseShared(name, node)
    const [first = '', ...keys] = path
    const isGlobal = closure !== undefined && !closure.has(first) && first in globalThis
    // A function that was made from text has no closure, and `uses` gives it its names.
    if (!closure?.has(first) && !isGlobal) return given.value
    const root: unknown = isGlobal ? Reflect.get(globalThis, first) : closure?.get(first)
    const own = keys.reduce((object, key) => (object as Record<string, unknown> | undefined)?.[key], root)
    if (Object.is(own, given.original)) return given.value
    if (!this.others.has(own) || own === 0) this.others.set(own, listed(name, own))
    return this.others.get(own)?.value
  }

  /** Whether `owner` has a function of its own under the name of a built-in one. */
  hides(name: string, owner: AnyFunction): boolean {
    const closure = OFTEN_REDEFINED.includes(name) ? this.closureOf(owner) : undefined
    return closure?.has(name) === true && closure.get(name) !== Reflect.get(globalThis, name)
  }

  /** Reads the closures of the functions in a list or an object now, although they are compiled only when called. */
  captureAll(value: unknown): void {
    if (typeof value === 'function') this.closureOf(value as AnyFunction)
    else if (Array.isArray(value) || isRecord(value)) for (const item of Object.values(value)) this.captureAll(item)
  }

  private closureOf(owner: AnyFunction): Captured | undefined {
    if (!this.closures.has(owner)) {
      const names = [...this.uses.keys()].flatMap((name) => name.split('.'))
      this.closures.set(owner, capturedBy(owner, [...new Set([...names, 'exports', ...OFTEN_REDEFINED])]))
    }
    return this.closures.get(owner)
  }

  private refuseShared(name: string, node: Node): void {
    const first = this.firstUses.get(name) ?? node
    this.firstUses.set(name, first)
    if (scriptOf(first) === scriptOf(node)) return
    const reason = `${name} is also used by ${scriptOf(first).name}, and this runtime cannot show whether both mean the same variable`
    throw refusal(node, `${reason}; pass it from one function to the other, or list it under a second name`)
  }
}
