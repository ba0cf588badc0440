// Results whose length only the device knows: the elements that pass a test, and the distinct ones.

import { INT, UINT } from '../../compiler/element-types'
import { cast, infix } from '../../compiler/ir'
import { extreme, integer } from '../../compiler/operators'
import { unlessFailed } from '../graph/failure'
import { compute, copyOf, empty, indices, node, take, viewOf } from '../graph/nodes'
import { holding, storedNow, type Value } from '../graph/value'
import { narrowed } from '../view'
import { roll } from './arrange'
import { uint } from './operands'
import { equalityKey, sortFlat } from './sorting'

/** A result that fills less than this share of its memory is copied, so that the rest is freed. */
const LEAST_SHARE_FILLED = 7 / 8

/** Stores `roomy`, which must be held, and reads how many elements were kept. */
function countOf(roomy: Value, count: Value): Promise<Uint32Array> {
  const { backend } = roomy
  const none = Promise.resolve(Uint32Array.of(0))
  return holding([count], () => {
    backend.store([roomy])
    return unlessFailed(
      roomy.length > 0 ? backend.read(count, 0, count.bytes, new Uint32Array(1)) : none,
      roomy.failure,
    )
  })
}

/**
 * Gives `finish` the elements whose flag is 1, and gives its result. They are set aside at once, as the value may
 * change before their count is known.
 */
export async function filter<R>(value: Value, flags: Value, finish: (kept: Value) => R): Promise<R> {
  const { backend, type, length } = value
  const count = empty(backend, UINT, [1])
  const roomy = node(backend, 'compact', undefined, [value, flags, count], type, [length]).retain()
  try {
    const [keptLength = 0] = await countOf(roomy, count)
    backend.check('filter')
    const kept = viewOf(roomy, narrowed(roomy.shape, 0, 0, keptLength))
    const result = keptLength < LEAST_SHARE_FILLED * length ? storedNow(copyOf(kept)) : kept
    return holding([result], () => finish(result))
  } finally {
    roomy.release()
  }
}

/** Gives `finish` the distinct elements in order, and how often each occurs. */
export async function unique<R>(value: Value, finish: (values: Value, counts: Value) => R): Promise<R> {
  const { backend, length } = value
  const sorted = sortFlat(value, false).retain()
  try {
    const numbers = indices(backend, [length])
    const beginsRun = compute('begins a run', [sorted, roll(sorted, 0, 1), numbers], ([own, before, number]) => {
      return cast(
        infix(infix(equalityKey(own), '!=', equalityKey(before), INT), '|', infix(number, '==', integer(0), INT)),
        UINT,
      )
    })
    return await filter(numbers, beginsRun, (starts) => {
      // The last run's successor wraps around to the first, which starts at 0.
      const counts = compute('length of a run', [starts, roll(starts, 0, -1), uint(length)], ([own, next, total]) => {
        return infix(
          infix(extreme('min', infix(next, '-', integer(1)), infix(total, '-', integer(1)), UINT), '+', integer(1)),
          '-',
          own,
        )
      })
      const results = [take(sorted, starts), counts] as const
      return holding(results, () => {
        // Left lazy, the results would keep all of the sorted array in memory.
        backend.store(results)
        return finish(...results)
      })
    })
  } finally {
    sorted.release()
  }
}
