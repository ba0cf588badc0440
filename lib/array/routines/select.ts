// Results whose length only the device knows: the elements that pass a test, and the distinct ones.

import type { CLBuffer } from '../../../index'
import { INT, UINT, unsignedOf } from '../../compiler/element-types'
import { cast, infix } from '../../compiler/ir'
import { extreme, integer } from '../../compiler/operators'
import { compute, indices, take, viewOf } from '../graph/defer'
import { copyOf, derive, withMemory } from '../graph/store'
import { faultOf, type Value, withTemporaries } from '../graph/value'
import { uint } from '../operations'
import { checked, note } from '../runtime/fault'
import { sizeClass } from '../runtime/pool'
import { narrowed } from '../view'
import { roll } from './arrange'
import { equalityKey } from './order'
import { COUNTING, scanTo } from './scan'
import { sort } from './sort'

/** Puts the elements whose flag is 1 at the start of `out`, and reads how many there are. */
function compact(value: Value, flags: Value, out: CLBuffer): Promise<Uint32Array> {
  const [{ engine }, { name }] = [value, unsignedOf(value.type)]
  return engine.pool.borrow(UINT.bytes, (count) => {
    withMemory(value, (elements) =>
      scanTo(flags, COUNTING, {
        key: `filter ${name}`,
        parameters: `global ${name} *restrict out, global uint *restrict count, global const void *elements`,
        args: [out, count, elements],
        // A CPU would mispredict the branch, so there the other elements go to the unused end.
        emit: `
          const bool isKept = after != before;
          const uint place = select(n - 1 - ((uint)i - before), before, (uint)isKept);
          if (GROUP == 1 || isKept) out[place] = ((global const ${name} *)elements)[i];
          if (i == n - 1) *count = after;`,
      }),
    )
    return engine.read(count, UINT.bytes, new Uint32Array(1))
  })
}

/**
 * Gives `finish` the elements whose flag is 1, and gives its result. They are set aside at once, as the value may
 * change before their count is known.
 */
export async function filter<R>(value: Value, flags: Value, finish: (kept: Value) => R): Promise<R> {
  let roomy: Value | undefined
  try {
    const [length = 0] = await checked(() => {
      let counted = Promise.resolve<Uint32Array>(Uint32Array.of(0))
      note(faultOf(flags))
      roomy = derive(value, value.type, [value.length], (out) => {
        counted = compact(value, flags, out)
      }).retain()
      return counted
    })
    return withTemporaries(() => {
      const all = roomy as Value
      const kept = viewOf(all, narrowed(all.shape, 0, 0, length))
      return finish(sizeClass(all.bytes) > sizeClass(kept.bytes) ? copyOf(kept) : kept)
    })
  } finally {
    roomy?.release()
  }
}

/** Gives `finish` the distinct elements in order, and how often each occurs. */
export async function unique<R>(value: Value, finish: (values: Value, counts: Value) => R): Promise<R> {
  const { engine, length } = value
  const sorted = sort(value).retain()
  try {
    const numbers = indices(engine, [length])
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
      return finish(copyOf(take(sorted, starts)), copyOf(counts))
    })
  } finally {
    sorted.release()
  }
}
