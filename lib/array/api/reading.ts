// The methods that bring an array to the host, wait for it, or tell how it would be computed.

import { checkOptions, checkSignal, flag, mismatch, unlessAborted } from '../../core/extension'
import { copyOf, viewOf } from '../graph/nodes'
import { holding, storedNow, type Value } from '../graph/value'
import { show } from '../shape'
import { picked, positionOf } from '../view'
import { holdingUntil, isLengthy, storeUnlessAborted } from './aborting'
import { reserveOf } from './growing'
import { ArrayHandle, liveValue, operandOf } from './handle'
import { download, elementsIn, nest, withoutReshape } from './transfer'

/** A read of a value with one more holder leaves a failed launch on the memory, so an abort cannot hide that failure. */
const downloadUnlessAborted = (value: Value, signal: AbortSignal): Promise<unknown> =>
  unlessAborted(
    holding([value.base], () => download(value)),
    signal,
  )

export function toArray(method: string, self: Value, options?: { into?: unknown; signal?: unknown }): Promise<unknown> {
  const { into, signal: given } = checkOptions(method, options, ['into', 'signal'])
  const signal = checkSignal(method, given)
  if (!signal) return download(self, into)
  if (into === undefined && !isLengthy(toStore(self))) return downloadUnlessAborted(self, signal)
  // The read begins only when nothing is left to abort, so `into` stays as it was. Until then, the user may write a buffer.
  const kept = self.isExposed ? storedNow(copyOf(self)) : self
  return holdingUntil(kept, async () => {
    await ready(method, kept, { signal })
    return into === undefined ? downloadUnlessAborted(kept, signal) : download(kept, into)
  })
}

export async function toNested(_method: string, self: Value): Promise<unknown> {
  return nest(elementsIn(self.type, await download(self)), self.shape)
}

export function at(method: string, self: Value, args: readonly unknown[]): Promise<unknown> {
  const { backend, shape } = self
  const position = args.map((given) => operandOf(method, backend, given))
  if (position.length !== shape.length)
    throw new RangeError(`at needs ${shape.length} positions for the shape ${show(shape)}, got ${position.length}`)
  const selectors = position.map((given, axis) => positionOf(method, given, shape[axis] as number, axis))
  return download(viewOf(self, picked(method, shape, selectors))).then((data) => elementsIn(self.type, data)[0])
}

/** The value that has to be stored for `value` to be in memory. Storing a view of all of it would only copy that. */
const toStore = (value: Value): Value => reserveOf(value) ?? withoutReshape(value)

export function ready(method: string, self: Value, options?: { signal?: unknown }): Promise<void> {
  const signal =
    options === undefined ? undefined : checkSignal(method, checkOptions(method, options, ['signal']).signal)
  const stored = toStore(self)
  if (signal && isLengthy(stored)) return holdingUntil(stored, () => storeUnlessAborted(stored, signal))
  self.backend.store([stored], true)
  if (!signal) return self.backend.finish(stored)
  return unlessAborted(
    holding([stored], () => self.backend.finish(stored)),
    signal,
  )
}

/** Checks all arrays before it starts on any. The arrays of one context get one plan. */
export async function allReady(arrays: readonly unknown[]): Promise<void> {
  const values = arrays.map((array) => {
    if (array instanceof ArrayHandle) return toStore(liveValue('ready', array))
    throw mismatch('ready', 'a DeviceArray for each argument', array)
  })
  const waits = holding(values, () => {
    for (const backend of new Set(values.map((value) => value.backend))) {
      backend.store(
        values.filter((value) => value.backend === backend),
        true,
      )
    }
    // The callback is async so that a wait that throws does not leave the earlier promises without a handler.
    return values.map(async (value) => value.backend.finish(value))
  })
  await Promise.all(waits)
}

export function explain(method: string, self: Value, options?: { source?: boolean }): string {
  const { source } = checkOptions(method, options, ['source'])
  return self.backend.explain(toStore(self), flag('explain: source', source, false))
}
