// `Math.random` in a kernel.

import { FLOAT } from '../element-types'
import { type Node, refusal } from '../parse-js'
import { inlineText, type Site } from './builtins'
import { WALK_AGAIN } from './decisions'
import { nextFraction, nextWord, startStream } from './streams'
import { constant } from './terms'
import type { Binding, Value } from './tree'
import { read } from './values'
import type { Walker } from './walker'

/** Gives the work-item its stream, from the parts of `t.stream`. */
export function startRandom(walker: Walker, parts: readonly Binding[], node: Node): void {
  walker.random = inlineText(
    { walker, node, usage: 'value' },
    startStream,
    ...parts.map((part) => read(walker, part, node)),
  )
}

export function random({ walker, node }: Site): Value {
  const { decisions, names, settings } = walker
  if (!decisions.usesRandom) {
    decisions.usesRandom = true
    throw WALK_AGAIN
  }
  if (!walker.random)
    throw refusal(node, "Math.random is not available in an array's function; use DeviceArray.random, or createKernel")
  const next: Value = { kind: 'closure', node: names.builtin(nextWord, 'a built-in'), serial: 0 }
  return inlineText(
    { walker, node, usage: 'value' },
    nextFraction,
    walker.random,
    next,
    constant(settings.real === FLOAT),
  )
}
