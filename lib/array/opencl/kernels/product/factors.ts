// The factors of a matrix product. Both are seen as [batch, line, depth]: a line is a row of the left factor or a column
// of the right one, and the depth is the axis that is summed over.

import { isAlongDepth, layoutOf, swappedView } from '../../../layout'
import { type Term, viewed } from '../../../schedule/terms'
import { roundUp, stridesOf } from '../../../shape'
import type { Recorder } from '../../recipe'
import { recordElementwise } from '../elementwise'

/** The same elements in memory whose rows begin at multiples of 16 bytes, as tensor cores' copies need: a copy if need be. */
export function aligned(recorder: Recorder, factor: Term): Term {
  const isPlain = isAlongDepth(factor)
  const { offset, strides } = layoutOf(factor)
  const step = 16 / factor.type.bytes
  const inner = strides.length - (isPlain ? 1 : 2)
  const isInMemory = factor.op === 'stored' || (factor.op === 'view' && factor.inputs[0]?.op === 'stored')
  const fits = (stride: number, axis: number): boolean =>
    axis === inner ? stride === 1 : stride % step === 0 || factor.shape[axis] === 1
  if (isInMemory && offset % step === 0 && strides.every(fits)) return factor
  const rows = isPlain ? factor : viewed(factor, swappedView(factor.shape))
  const target = recorder.scratch(factor.type, rows.shape.with(-1, roundUp(rows.shape.at(-1) as number, step)))
  const place = { shape: rows.shape, strides: stridesOf(target.shape), offset: 0 }
  recordElementwise(recorder, [{ target, value: rows, place }])
  return viewed(target, isPlain ? place : swappedView(place.shape, place.strides))
}
