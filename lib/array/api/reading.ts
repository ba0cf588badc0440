// The methods that bring an array to the host, or wait for it.

import { checkOptions, mismatch, toPath } from '../../core/extension'
import { viewOf } from '../graph/defer'
import { store, storedPart } from '../graph/store'
import { type Value, withTemporaries } from '../graph/value'
import { writeNpy } from '../npy'
import { allocateFor, download, downloadInto, elementsIn, nest } from '../routines/transfer'
import { checked } from '../runtime/fault'
import { show } from '../shape'
import { picked, positionOf } from '../view'
import { ArrayHandle, liveValue, operandOf } from './handle'

export function toArray(method: string, self: Value, options?: { into?: unknown }): Promise<unknown> {
  return download(self, checkOptions(method, options, ['into']).into)
}

export async function toNested(_method: string, self: Value): Promise<unknown> {
  return nest(elementsIn(self.type, await download(self)), self.shape)
}

export function at(method: string, self: Value, args: readonly unknown[]): Promise<unknown> {
  const { engine, shape } = self
  const position = args.map((given) => operandOf(method, engine, given))
  if (position.length !== shape.length)
    throw new RangeError(`at needs ${shape.length} positions for the shape ${show(shape)}, got ${position.length}`)
  const selectors = position.map((given, axis) => positionOf(method, given, shape[axis] as number, axis))
  return download(viewOf(self, picked(method, shape, selectors))).then((data) => elementsIn(self.type, data)[0])
}

export function ready(_method: string, self: Value): Promise<void> {
  // A reshaped array is in memory if its source is, and storing it would only copy that.
  const part = storedPart(self)
  return checked(() => {
    const stored = part?.source.length === self.length && !self.fault ? part.source : self
    return self.engine.finish(store(stored, true), stored.isShared)
  })
}

/** Checks all arrays before it starts on any, and starts on all before it waits for any. */
export async function allReady(arrays: readonly unknown[]): Promise<void> {
  const values = arrays.map((array) => {
    if (array instanceof ArrayHandle) return liveValue('ready', array)
    throw mismatch('ready', 'a DeviceArray for each argument', array)
  })
  // The callback is async so that a launch that throws does not leave the earlier promises without a handler.
  await Promise.all(values.map(async (value) => withTemporaries(() => ready('ready', value))))
}

export async function save(method: string, self: Value, path: unknown): Promise<void> {
  const { type, shape, length } = self
  await writeNpy(toPath(method, path), type, shape, await downloadInto(self, allocateFor(type, length)))
}
