// What all built-in functions share.

import type { AnyFunction, Node } from '../parse-js'
import { UNDEFINED } from './choices'
import type { Value } from './tree'
import type { Usage, Walker } from './walker'

export interface Site {
  readonly walker: Walker
  readonly node: Node
  readonly usage: Usage
  /** What it is called on. */
  readonly self: Value
}

export type BuiltinFunction = (site: Site, ...args: Value[]) => Value

export const builtin = (name: string): Value => ({ kind: 'builtin', name })

/** Inlines a built-in function that is written in the language of kernels. */
export function inlineText({ walker, node, usage }: Omit<Site, 'self'>, fn: AnyFunction, ...args: Value[]): Value {
  return walker.invoke(
    { kind: 'closure', node: walker.names.builtin(fn, 'a built-in'), serial: 0 },
    UNDEFINED,
    args,
    node,
    usage,
  )
}
