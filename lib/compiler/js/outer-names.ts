// Finds the value of a name that `uses` lists, for one of the functions that use it.
//
// A name means what it means in the function's own closure, which for a helper from another place may be another
// variable than the one that `uses` sees.

import { type AnyFunction, type Node, refusal, scriptOf } from '../parse-js'
import { type Captured, capturedBy } from './closures'
import { type Listed, listed, listedName, type Uses } from './outer'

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
    // A function that was made from text has no closure, and `uses` gives it its names.
    if (!closure?.has(first)) return given.value
    const own = keys.reduce((object, key) => (object as Record<string, unknown> | undefined)?.[key], closure.get(first))
    if (Object.is(own, given.original)) return given.value
    if (!this.others.has(own) || own === 0) this.others.set(own, listed(name, own))
    return this.others.get(own)?.value
  }

  private closureOf(owner: AnyFunction): Captured | undefined {
    if (!this.closures.has(owner)) {
      const names = [...this.uses.keys()].flatMap((name) => name.split('.'))
      this.closures.set(owner, capturedBy(owner, [...new Set([...names, 'exports'])]))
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
