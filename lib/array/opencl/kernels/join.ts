// Writes arrays one after the other along an axis.

import { INT, UINT } from '../../../compiler/element-types'
import { cast, infix, select } from '../../../compiler/ir'
import { clamp, integer } from '../../../compiler/operators'
import { computed, fixed, type Stored, type Term, type TermOf, termOf, viewed } from '../../schedule/terms'
import { lengthOf, type Shape } from '../../shape'
import { narrowed, stretched } from '../../view'
import type { Recorder } from '../recipe'
import { recordElementwise } from './elementwise'

/** Up to so many reads, a GPU is quicker with one launch that reads every part for each element. */
const MOST_READS = 2 ** 23

/** The parts as one term of `shape`. Each part is stretched to that shape, and the last that has begun is chosen. */
function chosen(parts: readonly Term[], axis: number, shape: Shape): Term {
  const length = shape[axis] as number
  const places = termOf('index', undefined, [], UINT, [length])
  const along = viewed(places, stretched('concat', [length, ...shape.slice(axis + 1).map(() => 1)], shape))
  let start = 0
  let result: Term | undefined
  for (const part of parts) {
    const size = part.shape[axis] as number
    const positions = computed('nearest', [places, fixed(INT, start), fixed(INT, size - 1)], ([place, first, last]) =>
      cast(clamp(infix(cast(place, INT), '-', first), integer(0), last, INT), UINT),
    )
    const own = termOf('take', { first: axis, end: axis + 1 }, [part, positions], part.type, shape)
    result = result
      ? computed('from', [along, fixed(UINT, start), own, result], ([place, first, later, earlier]) =>
          select(infix(place, '>=', first, INT), later, earlier),
        )
      : own
    start += size
  }
  return result as Term
}

export function recordJoin(recorder: Recorder, { params: { axis }, inputs }: TermOf<'join'>, out: Stored): void {
  const total = inputs.reduce((sum, { shape }) => sum + (shape[axis] as number), 0)
  const whole = out.shape.with(axis, total)
  const isInOne = !recorder.profile.isSerial && lengthOf(whole) * inputs.length <= MOST_READS
  let start = 0
  for (const value of isInOne ? [chosen(inputs, axis, whole)] : inputs) {
    const size = value.shape[axis] as number
    recordElementwise(recorder, [{ target: out, value, place: narrowed(out.shape, axis, start, size) }])
    start += size
  }
}
