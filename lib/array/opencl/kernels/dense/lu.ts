// LU factors with partial pivoting. graph/operations.ts describes the two columns that follow the factors.

import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { factorPanel, PANEL } from './lu-panels'
import { assign, halfOf, Matrices, rowNumbersOf, subtractProduct } from './matrices'
import { blockWidthOf, launchTeams, pitchOf, roomOf, teamTemplate } from './teams'
import { substitute } from './triangular'

// Dividing by the pivot, and rounding each product, makes a row that repeats another end in zeros exactly.
const SMALL_LU = teamTemplate(
  'smallLu',
  `KERNEL smallLu(TEAM_PARAMETERS, uint rows, uint columns, MATRICES(a)) {
      FIND_TEAM;
      const uint matrix = task, pitch = (columns + 2) | 1;
      EACH_ELEMENT(rows, columns + 2) own[i * pitch + j] = j < columns ? AT(a, i, j) : ofReal(i);
      for (uint k = 0; k < min(rows, columns); k++) {
        local T *row = own + k * pitch;
        SYNC;
        if (member == 0) {
          uint best = k;
          R greatest = sizeOf(row[k]);
          for (uint i = k + 1; i < rows; i++) {
            const R size = sizeOf(own[i * pitch + k]);
            if (size > greatest || isnan(size)) best = i, greatest = size;
          }
          row[columns] = ofReal(best);
        }
        SYNC;
        local T *other = own + (uint)realOf(row[columns]) * pitch;
        EACH_OF(j, 0, columns + 2) {
          if (j == columns) continue;
          const T held = row[j];
          row[j] = other[j], other[j] = held;
        }
        SYNC;
        const T pivot = row[k];
        if (sizeOf(pivot) != 0) EACH_OF(i, k + 1, rows) own[i * pitch + k] = over(own[i * pitch + k], pivot);
        SYNC;
        SUBTRACT_OUTER(own[i * pitch + j], k + 1, rows, k + 1, columns, own[i * pitch + k], row[j]);
      }
      SYNC_ALL;
      if (!isSpare) EACH_ELEMENT(rows, columns + 2) AT(a, i, j) = own[i * pitch + j];
    }`,
)

/** Applies the factored columns from `first` up to `middle` to those from there up to `end`. */
function eliminate(recorder: Recorder, work: Matrices, first: number, middle: number, end: number): void {
  const done = [first, middle] as const
  const upper = work.part(done, [middle, end])
  substitute(recorder, { matrices: work.part(done, done), isLower: true, diagonal: 'unit' }, upper)
  subtractProduct(recorder, work.part([middle], [middle, end]), work.part([middle], done), upper)
}

/** Factors the columns from `first` up to `end`, to which all earlier ones have been applied. */
function factor(recorder: Recorder, work: Matrices, first: number, end: number): void {
  const width = Math.max(blockWidthOf(recorder.profile), PANEL)
  if (end - first <= width) {
    for (let start = first; start < end; start += PANEL) factorPanel(recorder, work, start, end)
    return
  }
  const middle = first + halfOf(end - first, width)
  factor(recorder, work, first, middle)
  eliminate(recorder, work, first, middle, end)
  factor(recorder, work, middle, end)
}

export function recordLu(recorder: Recorder, { inputs }: TermOf<'lu'>, out: Stored): void {
  const result = Matrices.over(out)
  const { type, count, rows } = result
  const columns = result.columns - 2
  const steps = Math.min(rows, columns)
  const share = rows * pitchOf(result.columns)
  const isSmall = share <= roomOf(recorder.profile, type)
  const work = isSmall ? result : Matrices.inColumns(recorder, type, count, rows, result.columns)
  let left = 0
  for (const input of inputs as Term[]) {
    const right = left + (input.shape[2] as number)
    assign(recorder, work.part([], [left, right]), input)
    left = right
  }
  if (isSmall) {
    launchTeams(recorder, SMALL_LU, { type, count, share, rows, columns, passes: steps }, [rows, columns, ...work.args])
    return
  }
  const exchanges = work.part([], [columns])
  assign(recorder, exchanges, rowNumbersOf(exchanges))
  factor(recorder, work, 0, steps)
  if (columns > steps) eliminate(recorder, work, 0, steps, columns)
  assign(recorder, result, work.term)
}
