// Info properties, and the cache that makes a second read of a property as fast as that of a plain field.

import { guarded, internal } from './addon'
import type { Class } from './internal'
import { storeOf } from './store'

export interface Row {
  name: string
  /** The row's position among the rows of its class. */
  index: number
  isLive: boolean
}

export const readInfo = guarded('getInfo', internal.readInfo)
const rowsByClass = new Map<Class, Map<string, Row>>()

export function rowsOf(className: Class): Map<string, Row> {
  let rows = rowsByClass.get(className)
  if (!rows) {
    rows = new Map(internal.infoRows(className).map(({ name, isLive }, index) => [name, { name, index, isLive }]))
    rowsByClass.set(className, rows)
  }
  return rows
}

/** Calls `read` the first time. The value then becomes a property of the wrapper itself, which hides the getter. */
export function readCached(wrapper: object, name: string, read: () => unknown): unknown {
  // The receiver of a getter can be anything, and `read` refuses a wrong one.
  const known = wrapper && storeOf(wrapper)?.cache
  if (known?.has(name)) return known.get(name)
  const [value, store] = [read(), storeOf(wrapper)]
  store.cache = (store.cache ?? new Map()).set(name, value)
  // This fails for a frozen wrapper, which goes on using the getter.
  Reflect.defineProperty(wrapper, name, { value, configurable: true })
  return value
}

/** Uncovers the getters again, which throw for a released wrapper. */
export function clearCache(wrapper: object): void {
  const store = storeOf(wrapper)
  for (const name of store.cache?.keys() ?? []) Reflect.deleteProperty(wrapper, name)
  store.cache = undefined
}

export function readProperty(wrapper: object, { name, index, isLive }: Row): unknown {
  const read = (): unknown => readInfo(wrapper, index, false, false)
  return isLive ? read() : readCached(wrapper, name, read)
}
