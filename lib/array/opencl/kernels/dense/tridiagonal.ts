// Reduces square matrices to real tridiagonal ones, with two launches for each reflector.
//
// A Hermitian matrix is reflected from both sides. Any other is reduced to an upper bidiagonal one, by reflecting a column of
// the matrix and one of its conjugate transpose in turns. Both are kept, so that all sums go along contiguous columns.
// The elements d0, e0, d1, e1, ... of the bidiagonal matrix then lie beside the zero diagonal of a tridiagonal one of
// twice the side. That has the singular values and their negatives as eigenvalues, and v0, u0, v1, u1, ... as vectors.
//
// Step t makes a vector v(t), and p(t) = tau M^H v(t). A copy M then lacks two updates, M -= v(own) p(own)^H + p(other) v(other)^H,
// which its next step applies on the way. For a Hermitian matrix, both come from the step before.

import type { ElementType } from '../../../../compiler/element-types'
import { GROUP, type Profile } from '../../../profile'
import type { Stored, Term } from '../../../schedule/terms'
import { floorToPower } from '../../../shape'
import type { Recorder, Template } from '../../recipe'
import { assign, Matrices, sizesOf } from './matrices'
import { numbersSource, totalsSource } from './numbers'
import { PASS_ALONG, REFLECTOR, type Reflectors } from './reflectors'

/** Real symmetric tridiagonal matrices. Both arrays are `[count, side]`, and `beside` ends in 0. */
export interface Tridiagonal {
  readonly diagonal: Stored
  readonly beside: Stored
}

/** A work-item takes about so many rows of a column, which is one batch of its loads. */
const ROWS_PER_ITEM = 8
const LEAST_TEAM = 8

interface Variant {
  readonly type: ElementType
  readonly isHermitian: boolean
}

// `vectors` begins with two of zeros, for the steps before the first, and `products` has the last three p.
const stepSource = ({ type, isHermitian }: Variant, profile: Profile): string => `
    ${numbersSource(type, profile)}
    ${totalsSource(type, profile)}
    #define COPIES ${isHermitian ? 1 : 2}
    #define STEP_PARAMETERS uint side, uint pitch, uint step, global T *copies, global T *vectors, global T *products, global T *taus
    #define V(back) (vectors + (matrix * (COPIES * side + 2) + step + 2 - (back)) * pitch)
    #define P(back) (products + (matrix * 3 + (step + 3 - (back)) % 3) * pitch)
    #define TAU(back) taus[matrix * COPIES * side + step - (back)]
    // The step reflects the column j from the row \`head\` on. This updates the column c.
    #define FIND_STEP \\
      const uint j = step / COPIES, head = j + (COPIES == 1 || step % 2 == 1)
    #define FIND_COLUMN(c) \\
      global T *column = copies + ((matrix * COPIES + step % COPIES) * side + (c)) * pitch; \\
      global const T *ownV = V(COPIES), *otherP = P(1); \\
      const T ownWeight = conjugated(P(COPIES)[c]), otherWeight = conjugated(V(1)[c])
    #define UPDATED(i) (column[i] - (times(ownV[i], ownWeight) + times(otherP[i], otherWeight)))`

// A group for each matrix.
const NEXT_REFLECTOR: Template<Variant> = {
  name: 'nextReflector',
  source: (variant, profile) => `
    ${stepSource(variant, profile)}
    ${REFLECTOR}

    KERNEL nextReflector(STEP_PARAMETERS, global R *diagonal, global R *beside) {
      ROOM_FOR_TOTALS;
      local T first;
      const uint matrix = GROUP_ID;
      FIND_STEP;
      if (ME == 0) first = ofReal(0);
    #if COPIES == 1
      // The reflections from the two sides overlap, which this part of p makes up for.
      T overlap = ofReal(0);
      for (uint i = j + ME; i < side; i += GROUP) overlap += times(conjugated(P(1)[i]), V(1)[i]);
      overlap = times(TEAM_TOTAL(overlap, GROUP), step > 0 ? TAU(1) : ofReal(0)) / 2;
      for (uint i = j + ME; i < side; i += GROUP) P(1)[i] -= times(overlap, V(1)[i]);
    #endif
      SYNC_ALL;
      FIND_COLUMN(j);
      global T *v = V(0);
      R squares = 0;
      for (uint i = head + ME; i < side; i += GROUP) {
        const T element = v[i] = UPDATED(i);
        if (i == head) first = element;
        else squares += squared(element);
      }
      squares = realOf(TEAM_TOTAL(ofReal(squares), GROUP));
      SYNC;
      const Reflector reflector = reflectorOf(first, squares);
      for (uint i = head + ME; i < side; i += GROUP) v[i] = i == head ? ofReal(1) : times(v[i], reflector.scale);
      if (ME != 0) return;
      TAU(0) = reflector.tau;
      diagonal[matrix * COPIES * side + step] = COPIES == 1 ? realOf(UPDATED(j)) : 0;
      beside[matrix * COPIES * side + step] = reflector.remainder;
    }`,
}

// A team for each column after j. A work-item of a CPU has a `run` of columns.
const REFLECT_COLUMNS: Template<Variant> = {
  name: 'reflectColumns',
  source: (variant, profile) => `
    ${stepSource(variant, profile)}
    ${PASS_ALONG}
    #define PARTNER(i) v[i]
    #define IS_STORED true

    KERNEL reflectColumns(STEP_PARAMETERS, uint tasks, uint run, uint teamSize) {
      ROOM_FOR_TOTALS;
      FIND_STEP;
      const uint team = GROUP == 1 ? 1 : teamSize, lane = ME % team, columns = side - j - 1;
      for (uint turn = 0; turn < (GROUP == 1 ? run : 1); turn++) {
        const uint wanted = GROUP_ID * run + ME / team + turn, task = min(wanted, tasks - 1);
        const uint matrix = task / columns, c = j + 1 + task % columns;
        FIND_COLUMN(c);
        global const T *v = V(0);
        T total = ofReal(0);
        if (wanted < tasks) PASS_ALONG(column, head + lane, side, team, total);
        total = TEAM_TOTAL(total, team);
        if (wanted < tasks && lane == 0) P(0)[c] = times(TAU(0), total);
      }
    }`,
}

/** The reflectors of a matrix that is not Hermitian are those from the left and from the right in turns. */
export function tridiagonalize(recorder: Recorder, source: Term, isHermitian: boolean): [Tridiagonal, Reflectors] {
  const { type } = source
  const [count, side] = sizesOf(source)
  const copyCount = isHermitian ? 1 : 2
  const steps = copyCount * side
  const copies = Matrices.inColumns(recorder, type, count, side, steps)
  const first = assign(recorder, copies.part([], [0, side]), source)
  if (!isHermitian) assign(recorder, copies.part([], [side]), first.H.term)
  const vectors = Matrices.inColumns(recorder, type, count, side, steps + 2)
  const products = Matrices.inColumns(recorder, type, count, side, 3)
  const taus = Matrices.inRows(recorder, type, count, 1, steps)
  const diagonal = recorder.scratch(type.part ?? type, [count, steps])
  const beside = recorder.scratch(type.part ?? type, [count, steps])
  recorder.fill(vectors.memory, 0)
  recorder.fill(products.memory, 0)
  const variant = { type, isHermitian }
  const memories = [copies, vectors, products, taus].map(({ memory }) => memory)
  for (let step = 0; step < steps; step++) {
    const args = [side, copies.strides[2], step, ...memories]
    const rest = side - Math.floor(step / copyCount) - 1
    recorder.withEffort(8 * count * side).launch(NEXT_REFLECTOR, variant, count, [...args, diagonal, beside])
    if (rest === 0) continue
    const tasks = count * rest
    const team = Math.min(Math.max(floorToPower((2 * rest) / ROWS_PER_ITEM), LEAST_TEAM), GROUP)
    const run = recorder.profile.isSerial ? recorder.serialRun(tasks, rest) : GROUP / team
    recorder
      .withEffort(4 * tasks * rest)
      .launch(REFLECT_COLUMNS, variant, Math.ceil(tasks / run), [...args, tasks, run, team])
  }
  return [
    { diagonal, beside },
    { vectors: vectors.part([], [2]), taus },
  ]
}
