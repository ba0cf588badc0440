// Eigenvalues of Hermitian matrices, and singular values. A large matrix goes by way of a tridiagonal one.

import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { greatestValuesOf } from './bisection'
import { eigensystemOf } from './divide'
import { diagonalize, jacobiSideOf } from './jacobi'
import { assign, Matrices } from './matrices'
import { applyReflectors } from './reflectors'
import { tridiagonalize } from './tridiagonal'

export function recordEigh(recorder: Recorder, { params: { hasVectors }, inputs }: TermOf<'eigh'>, out: Stored): void {
  const source = inputs[0] as Term
  const result = Matrices.over(out)
  const { type, count, columns: side } = result
  const values = result.part([0, 1], [])
  const vectors = result.part([1], [])
  if (side <= jacobiSideOf(recorder.profile, type)) {
    const work = hasVectors ? vectors : Matrices.inRows(recorder, type, count, side, side)
    diagonalize(recorder, source, { values, vectors: work })
    return
  }
  const [tridiagonal, reflectors] = tridiagonalize(recorder, source, true)
  if (!hasVectors) {
    assign(recorder, values, greatestValuesOf(recorder, tridiagonal, side).term)
    return
  }
  const system = eigensystemOf(recorder, tridiagonal)
  assign(recorder, values, system.values.term)
  applyReflectors(recorder, reflectors, assign(recorder, vectors, system.vectors.term))
}

/** The columns that belong to the positive eigenvalues, from the greatest down. */
const positiveHalf = (matrices: Matrices): Matrices => matrices.part([], [matrices.columns / 2]).mirrored

export function recordSvd(recorder: Recorder, { params: { hasVectors }, inputs }: TermOf<'svd'>, out: Stored): void {
  const source = inputs[0] as Term
  const result = Matrices.over(out)
  const side = result.columns
  const [tridiagonal, { vectors, taus }] = tridiagonalize(recorder, source, false)
  if (!hasVectors) {
    assign(recorder, result, greatestValuesOf(recorder, tridiagonal, side).mirrored.term)
    return
  }
  const system = eigensystemOf(recorder, tridiagonal)
  assign(recorder, result.part([0, 1], []), positiveHalf(system.values).term)
  // U takes the reflectors of the even steps and the odd rows of the eigenvectors, and V the others.
  for (const turn of [0, 1]) {
    const rows = positiveHalf(system.vectors).T.everyOtherColumn(1 - turn).T
    const target = assign(recorder, result.part([1 + turn * side, 1 + (turn + 1) * side], []), rows.term)
    applyReflectors(recorder, { vectors: vectors.everyOtherColumn(turn), taus: taus.everyOtherColumn(turn) }, target)
  }
}
