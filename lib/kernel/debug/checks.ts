// The checks of indices for `runOnHost`. JavaScript itself would give undefined, or drop the write.

import type { TypedArray } from '../../../index'
import { errorOf, messageOf } from '../../compiler/js/messages'
import type { Check } from '../../compiler/js/tree'
import { linesBefore } from '../../compiler/parse-js'

const targets = new WeakMap<object, TypedArray>()

/** The lines of the callers on the stack, each counted from the first line of its function. */
function callersLines(): number[] {
  const [{ prepareStackTrace }, holder] = [Error, { stack: [] as unknown }]
  type Site = NodeJS.CallSite & { getEnclosingLineNumber?(): number }
  Error.prepareStackTrace = (_, sites: Site[]) =>
    sites
      .filter((site) => !/kernel[\\/]debug[\\/]\w+\.js$/.test(site.getFileName() ?? ''))
      .map((site) => Number(site.getLineNumber()) - Number(site.getEnclosingLineNumber?.()))
  try {
    Error.captureStackTrace(holder)
    return holder.stack as number[]
  } finally {
    Error.prepareStackTrace = prepareStackTrace
  }
}

/** An array that throws for an index that is out of range, as the device does at one of `checks`. */
export function withChecks(name: string, array: TypedArray, checks: readonly Check[]): TypedArray {
  if (checks.length === 0) return array
  const indexOf = (key: string | symbol): number => {
    const index = Number(key)
    if (Number.isInteger(index) && index >= 0 && index < array.length) return index
    const [line] = callersLines()
    const check =
      checks.find(({ node, owner }) => linesBefore(node, owner.start).length - 1 === line) ?? (checks[0] as Check)
    throw errorOf(messageOf(name, check), key, array.length)
  }
  const isNumeric = (key: string | symbol): boolean =>
    typeof key === 'string' && (!Number.isNaN(Number(key)) || key === 'NaN')
  const proxy: TypedArray = new Proxy(array, {
    get(_, key) {
      if (isNumeric(key)) return array[indexOf(key)]
      const value: unknown = Reflect.get(array, key)
      if (typeof value !== 'function' || key === 'constructor') return value
      // A method that gives its own array back must give the one that the kernel knows.
      return (...args: unknown[]) => {
        const result: unknown = value.apply(
          array,
          args.map((arg) => targets.get(arg as object) ?? arg),
        )
        return result === array ? proxy : result
      }
    },
    set: (_, key, value) => Reflect.set(array, indexOf(key), value),
  })
  targets.set(proxy, array)
  return proxy
}

/** `Atomics` itself takes no proxy. */
export const CHECKED_ATOMICS = new Proxy(Atomics, {
  get:
    (atomics, name: 'compareExchange') =>
    (array: Int32Array, index: number, ...values: [number, number]) => {
      // Reading the element checks the index.
      void array[index]
      return atomics[name]((targets.get(array) ?? array) as Int32Array, index, ...values)
    },
})
