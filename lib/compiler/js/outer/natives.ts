// Recognizes JavaScript's own functions where a program has given them other names, as in `const { sqrt } = Math`.

import { types } from 'node:util'
import { type AnyFunction, textOf } from '../../parse-js'
import { isBuiltin } from '../library'

const OWNERS = Object.entries({ Math, Number, BigInt, Array, Object, Atomics, console })

export const isMath = (given: unknown): boolean =>
  !types.isProxy(given) && Object.getOwnPropertyDescriptor(given, Symbol.toStringTag)?.value === 'Math'

/** The dotted name of a function that has no text, if it is a built-in one that a kernel has. */
export function builtinNameOf(fn: AnyFunction): string | undefined {
  const namesakes = [
    ...OWNERS.map(([name, owner]) => ({ name: `${name}.${fn.name}`, own: Reflect.get(owner, fn.name) as unknown })),
    { name: fn.name, own: Reflect.get(globalThis, fn.name) as unknown },
  ].filter(({ name, own }) => isBuiltin(name) && typeof own === 'function')
  // A name proves nothing: `console.log`, an addon's function and a proxy can all have one that `Math` has too. Only a
  // function from another realm is not the same object as ours, and has to be known by its text.
  const matches = namesakes.filter(({ own }) =>
    fn instanceof Function ? own === fn : textOf(own as AnyFunction) === textOf(fn),
  )
  return matches.length === 1 ? matches[0]?.name : undefined
}
