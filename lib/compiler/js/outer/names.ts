// Finds the value of a name from outside, for one of the functions that use it.
//
// A name means what it means in the function's own closure. The kernel's names must be listed in `uses` as well, and so
// must a helper's where closures cannot be seen.

import { type AnyFunction, type Node, refusal, scriptOf, textOf } from '../../parse-js'
import { type Captured, capturedBy, peek } from './closures'
import { listedName, type Uses } from './uses'

export interface Found {
  /** How many names of the path stand for `value`. */
  readonly length: number
  readonly value: unknown
  readonly isListed: boolean
  /** For a variable of a closure that has no value yet: looks at it again. */
  readonly findAgain?: () => Found
}

const scopeWith = (name: string, closure: Captured | undefined): Captured[number] | undefined =>
  closure?.find((scope) => Object.hasOwn(scope, name))

export class OuterNames {
  private readonly closures = new Map<AnyFunction, Captured | undefined>()
  private readonly shadows = new Map<AnyFunction, ReadonlyMap<string, unknown>>()
  /** Where closures cannot be seen: the first place that uses each listed name. */
  private readonly firstUses = new Map<string, Node>()

  constructor(private readonly uses: Uses) {}

  /** The value of the beginning of a path that stands at `node` in the function `owner`. */
  find(path: readonly string[], owner: AnyFunction, isHelper: boolean, node: Node): Found | undefined {
    const [first = ''] = path
    const scope = isHelper ? scopeWith(first, this.closureOf(owner)) : undefined
    if (scope) {
      const found = this.foundIn(scope, first)
      const findAgain = (): Found => this.foundIn(scopeWith(first, capturedBy(owner)) ?? {}, first)
      return found.value === undefined ? { ...found, findAgain } : found
    }
    for (let length = path.length; length > 0; length--) {
      const name = listedName(this.uses, path.slice(0, length), owner)
      if (name !== undefined)
        return { length, value: this.listed(name, path.slice(0, length), owner, node), isListed: true }
    }
    return undefined
  }

  /** Whether a name is a variable around `owner`, a global, or neither. Without a closure that is not known. */
  placeOf(name: string, owner: AnyFunction): 'closure' | 'global' | 'nowhere' | undefined {
    if (!this.closureOf(owner)) return undefined
    return scopeWith(name, this.closureOf(owner)) ? 'closure' : name in globalThis ? 'global' : 'nowhere'
  }

  /**
   * Whether `owner` has something of its own under the name of a built-in. A stand-in for one that the runtime lacks does not
   * count, and nor does another console, which changes no result.
   */
  hides(name: string, owner: AnyFunction): boolean {
    if (name === 'console') return false
    const own = this.shadowsOf(owner)
    return own.has(name) && !Object.is(own.get(name), Reflect.get(globalThis, name))
  }

  isListed(name: string, owner: AnyFunction): boolean {
    return listedName(this.uses, [name], owner) !== undefined
  }

  private listed(name: string, [first = '', ...keys]: readonly string[], owner: AnyFunction, node: Node): unknown {
    const place = this.placeOf(first, owner)
    if (!place) this.refuseShared(name, owner, node)
    // A function that was made from text has no closure, and `uses` gives it its names.
    if (place !== 'closure' && place !== 'global') return this.uses.get(name)
    const root: unknown = Reflect.get(scopeWith(first, this.closureOf(owner)) ?? globalThis, first)
    return keys.reduce((object, key) => (object as Record<string, unknown> | undefined)?.[key], root)
  }

  private foundIn(scope: Captured[number], name: string): Found {
    const value = peek(scope, name)
    return { length: 1, value, isListed: [...this.uses.values()].includes(value) }
  }

  private closureOf(owner: AnyFunction): Captured | undefined {
    if (!this.closures.has(owner)) this.closures.set(owner, capturedBy(owner))
    return this.closures.get(owner)
  }

  /** The variables around `owner` that have the names of globals. Keeping its whole closure would keep old values alive. */
  private shadowsOf(owner: AnyFunction): ReadonlyMap<string, unknown> {
    if (!this.shadows.has(owner)) {
      const own = new Map<string, unknown>()
      for (const scope of this.closures.get(owner) ?? capturedBy(owner) ?? [])
        for (const name of Object.keys(scope))
          if (name in globalThis && !own.has(name)) own.set(name, peek(scope, name))
      this.shadows.set(owner, own)
    }
    return this.shadows.get(owner) as ReadonlyMap<string, unknown>
  }

  private refuseShared(name: string, owner: AnyFunction, node: Node): void {
    const value = this.uses.get(name)
    // Within a class, its name can only mean itself.
    if (typeof value === 'function' && textOf(value as AnyFunction).includes(textOf(owner))) return
    const first = this.firstUses.get(name) ?? node
    this.firstUses.set(name, first)
    if (scriptOf(first) === scriptOf(node)) return
    const reason = `${name} is also used by ${scriptOf(first).name}, and this runtime cannot show whether both mean the same variable`
    throw refusal(node, `${reason}; pass it from one function to the other, or list it under a second name`)
  }
}
