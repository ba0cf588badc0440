// Chooses the kernels for a scan by an associative operation.

import type { ScalarTerm, Stored, Term, TermOf } from '../../../schedule/terms'
import { around } from '../../../shape'
import type { Recorder } from '../../recipe'
import { recordElementwise } from '../elementwise'
import { foldFlat, scanFlat } from './flat'
import { foldLines, scanLines } from './lines'

export function recordScan(recorder: Recorder, { params, inputs }: TermOf<'scan'>, out: Stored): void {
  const { form, first, end, keeps } = params
  const [source, identity] = inputs as [Term, ScalarTerm]
  const monoid = { form, identity }
  const isFlat = around(source.shape, first, end)[1] === source.length
  if (keeps === 'last') {
    const value = isFlat ? foldFlat(recorder, source, monoid) : foldLines(recorder, source, params, monoid)
    recordElementwise(recorder, [{ target: out, value }])
  } else if (isFlat) scanFlat(recorder, source, monoid, keeps === 'before', out)
  else scanLines(recorder, source, params, monoid, keeps === 'before', out)
}
