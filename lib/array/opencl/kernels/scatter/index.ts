// Chooses the kernels for a scatter. A GPU adds 32-bit elements with atomics, and everything else is sorted.

import { FLOAT, INT, UINT } from '../../../../compiler/element-types'
import type { Stored, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { addFloats, addIntegers } from './atomic'
import { scatterBySorting } from './sorted'

export function recordScatter(recorder: Recorder, scatter: TermOf<'scatter'>, out: Stored): void {
  const usesAtomics = scatter.params.form === '+' && !recorder.profile.isSerial
  if (usesAtomics && out.type === FLOAT) addFloats(recorder, scatter, out)
  else if (usesAtomics && (out.type === INT || out.type === UINT)) addIntegers(recorder, scatter, out)
  else scatterBySorting(recorder, scatter, out)
}
