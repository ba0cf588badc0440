// Householder reflectors, in LAPACK's form. A reflector is I - tau v v^H, where v begins with 1, and its conjugate
// transpose turns a column into a real number followed by zeros.

import type { Recorder } from '../../recipe'
import { assign, type Matrices, productOf, subtractProduct } from './matrices'
import { blockWidthOf } from './teams'
import { substitute } from './triangular'

/** Defines `reflectorOf`, for a column's first element and the sum of the squares of the others. `scale` turns those into v's. */
export const REFLECTOR = `
    typedef struct { T tau; T scale; R remainder; } Reflector;
    INLINE Reflector reflectorOf(T head, R squares) {
      const bool isDone = squares + imaginaryOf(head) * imaginaryOf(head) < TINY;
      const R remainder = -copysign(sqrt(squared(head) + squares), realOf(head));
      Reflector reflector;
      reflector.remainder = isDone ? realOf(head) : remainder;
      reflector.tau = isDone ? ofReal(0) : (ofReal(remainder) - head) / remainder;
      reflector.scale = isDone ? ofReal(0) : over(ofReal(1), head - ofReal(remainder));
      return reflector;
    }`

/**
 * Defines `PASS_ALONG(column, start, end, step, total)`, which stores `UPDATED(i)` in the column if `IS_STORED`, and adds
 * its conjugate times `PARTNER(i)` to the total. A batch is read before any of it is stored, so that a GPU's waits overlap
 * and a CPU's compiler can use vectors.
 */
export const PASS_ALONG = `
    #define BATCH 8
    #define EACH_OF_BATCH(step, end) \\
      UNROLLED for (size_t turn = 0, i = cursor; turn < BATCH; turn++, i += step) if (GROUP == 1 || i < end)
    #define PASS_ALONG(column, start, end, step, total) { \\
      T totals[BATCH], elements[BATCH]; \\
      UNROLLED for (uint turn = 0; turn < BATCH; turn++) totals[turn] = ofReal(0); \\
      size_t cursor = start; \\
      for (; cursor + (GROUP == 1 ? BATCH - 1 : 0) < end; cursor += BATCH * step) { \\
        EACH_OF_BATCH(step, end) elements[turn] = UPDATED(i), totals[turn] += times(conjugated(elements[turn]), PARTNER(i)); \\
        if (IS_STORED) EACH_OF_BATCH(step, end) column[i] = elements[turn]; \\
      } \\
      if (GROUP == 1) for (size_t i = cursor; i < end; i++) { \\
        const T element = UPDATED(i); \\
        total += times(conjugated(element), PARTNER(i)); \\
        if (IS_STORED) column[i] = element; \\
      } \\
      UNROLLED for (uint turn = 0; turn < BATCH; turn++) total += totals[turn]; \\
    }`

/** Reflector k has its v in column k of `vectors`, which is 0 above row k, and its tau in column k of the one row of `taus`. */
export interface Reflectors {
  readonly vectors: Matrices
  readonly taus: Matrices
}

/**
 * Multiplies `target` by the product of the reflectors from `first` up to `end`, or by its conjugate transpose.
 * That product is I - V X V^H, where the inverse of X is the upper triangle of V^H V with 1 / tau on its diagonal.
 */
export function applyBlock(
  recorder: Recorder,
  { vectors, taus }: Reflectors,
  [first, end]: readonly [number, number],
  target: Matrices,
  isAdjoint: boolean,
): void {
  const block = vectors.part([first], [first, end])
  const ownTaus = taus.part([], [first, end])
  const rows = target.part([first], [])
  const overlaps = productOf(recorder, block.H, block)
  assign(recorder, overlaps.diagonal, (isAdjoint ? ownTaus.H.T : ownTaus).term)
  const weights = productOf(recorder, block.H, rows)
  substitute(recorder, { matrices: overlaps, isLower: isAdjoint, diagonal: 'reciprocal' }, weights)
  subtractProduct(recorder, rows, block, weights)
}

/** Multiplies `target` by the product of all reflectors. If it `isIdentity`, each block can skip the columns before its own. */
export function applyReflectors(
  recorder: Recorder,
  reflectors: Reflectors,
  target: Matrices,
  isIdentity = false,
): void {
  const width = blockWidthOf(recorder.profile)
  for (let end = reflectors.vectors.columns; end > 0; ) {
    const first = Math.floor((end - 1) / width) * width
    applyBlock(recorder, reflectors, [first, end], target.part([], [isIdentity ? first : 0]), false)
    end = first
  }
}
