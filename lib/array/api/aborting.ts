// Waits that a signal can abort. An abort never costs an array its value: lengthy work is done on a copy of the lazy graph,
// and the array takes the result only if all of that work has run.

import { unlessAborted } from '../../core/extension'
import type { Memory } from '../graph/backend'
import { effortOf } from '../graph/effort'
import { type Input, Value } from '../graph/value'

/** With less effort than this for each compute unit, the work ends within some ten milliseconds. */
const LEAST_LENGTHY = 2 ** 25

function lazyValuesBehind(root: Value): Set<Value> {
  const found = new Set([root])
  for (const { inputs } of found)
    for (const input of inputs) if (input instanceof Value && input.isLazy) found.add(input)
  return found
}

export function isLengthy(value: Value): boolean {
  if (!value.isLazy) return false
  let effort = 0
  for (const lazy of lazyValuesBehind(value)) effort += effortOf(lazy)
  return effort > LEAST_LENGTHY * value.backend.profile.computeUnits
}

/** The same graph over the same stored values, which no array knows of. */
function twinOf(value: Value, twins: Map<Value, Value>): Value {
  let twin = value.isLazy ? twins.get(value) : value
  if (twin) return twin
  const inputs = value.inputs.map((input): Input => (input instanceof Value ? twinOf(input, twins) : input))
  twin = new Value(value.backend, value.op, value.params, inputs, value.type, value.shape, value.kind)
  const { failure, method, extent, rowAxes, isVirtual } = value
  twins.set(value, Object.assign(twin, { failure, method, extent, rowAxes, isVirtual }))
  return twin
}

/** Stores a lazy value that the caller holds, and waits for it. After an abort it is still lazy. */
export async function storeUnlessAborted(value: Value, signal: AbortSignal): Promise<void> {
  const { backend } = value
  const twin = twinOf(value, new Map()).retain()
  try {
    const cancel = backend.storeCancellably(twin)
    await unlessAborted(backend.finish(twin), signal, () => {
      cancel()
      return true
    })
    if (value.isLazy) value.settle((twin.memory as Memory).share(), twin.failure)
  } finally {
    twin.release()
  }
}

/** Holds `value` until the promise of `work` has settled, since its array may be released meanwhile. */
export async function holdingUntil<R>(value: Value, work: () => Promise<R>): Promise<R> {
  value.retain()
  try {
    return await work()
  } finally {
    value.release()
  }
}
