// An object from outside is copied, so each of its own getters is read once. That is wrong for one that counts or draws
// random numbers. Its text cannot tell, since a steady getter may fill a cache or notify a framework, so it is tried.

import { isDeepStrictEqual, types } from 'node:util'
import { type AnyFunction, textOf } from '../../parse-js'

const READS = 64

export const getterOf = (object: object, key: string): AnyFunction | undefined =>
  Object.getOwnPropertyDescriptor(object, key)?.get

/** Whether reading any of an object's fields may run code. */
export const hasGetters = (object: object): boolean =>
  types.isProxy(object) || Object.keys(object).some((key) => getterOf(object, key))

const isModule = (object: object): boolean =>
  '__esModule' in object || Reflect.get(object, Symbol.toStringTag) === 'Module'

/** Bundlers give a module's exports such getters as `() => name`, which a kernel cannot affect, since it assigns no outer name. */
const ONLY_A_NAME = /^[^(]*\(\)\s*(=>|\{\s*return)\s*\(?\s*(\/\*[^*]*\*\/\s*)?[\w$]+\s*\)?[\s;}]*$/

/** Whether a field that was read as `value` may have been computed from other objects, or made for that read. */
export function isComputed(object: object, key: string, value: unknown): boolean {
  if (typeof value === 'function' || isModule(object)) return false
  const getter = getterOf(object, key)
  return getter ? !ONLY_A_NAME.test(textOf(getter)) : types.isProxy(object)
}

/** A getter may make a new object or function in each read, which is no change if it is like the last one. */
const areAlike = (a: unknown, b: unknown): boolean =>
  typeof a === 'function' && typeof b === 'function'
    ? textOf(a as AnyFunction) === textOf(b as AnyFunction)
    : isDeepStrictEqual(a, b)

function changesSoon(object: object, key: string): boolean {
  const first: unknown = Reflect.get(object, key)
  for (let count = 0; count < READS; count++) {
    const next: unknown = Reflect.get(object, key)
    if (!Object.is(first, next)) return !areAlike(first, next)
  }
  return false
}

/** Gives a test of whether a field of the object differs from one read to the next. Each field is tried only once. */
export function testOfVarying(object: object): (key: string) => boolean {
  const answers = new Map<string, boolean>()
  return (key) => {
    // One change alone can be a tick of `Date.now()`, and a refusal must not depend on such luck.
    if (!answers.has(key)) answers.set(key, changesSoon(object, key) && changesSoon(object, key))
    return answers.get(key) as boolean
  }
}
