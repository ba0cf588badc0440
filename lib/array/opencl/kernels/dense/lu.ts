// LU factors with partial pivoting. graph/operations.ts describes the two columns that follow the factors.

import type { Stored, Term, TermOf } from '../../../schedule/terms'
import type { Recorder } from '../../recipe'
import { factorPanel, PANEL } from './lu-panels'
import { assign, Matrices, rowNumbersOf, sizesOf, subtractProduct } from './matrices'
import { blockWidthOf, launchTeams, pitchOf, roomOf, teamTemplate } from './teams'
import { substitute } from './triangular'

// The second input has the columns from `split` on. Within a strip of columns, a work-item has a row. For the columns
// after the strip, it has a column. Dividing by the pivot, and rounding each product, leaves exact zeros for the plainest
// singular matrices, such as one with a row that repeats another.
const SMALL_LU = teamTemplate(
  'smallLu',
  `#if INPUT_COUNT == 1
    #define B_INPUTS
    #define B_AT(matrix, row, column) ofReal(0)
    #endif

    KERNEL smallLu(TEAM_PARAMETERS, uint rows, uint split, uint columns, MATRICES(out) A_INPUTS B_INPUTS) {
      FIND_TEAM;
      const uint matrix = task, pitch = (columns + 2) | 1, steps = min(rows, columns);
      LOAD(rows, split, own[i * pitch + j], A_AT(matrix, i, j));
      LOAD(rows, columns - split, own[i * pitch + split + j], B_AT(matrix, i, j));
      EACH_OF(i, 0, rows) own[i * pitch + columns] = own[i * pitch + columns + 1] = ofReal(i);
      for (uint left = 0; left < steps; left += STRIP) {
        const uint right = min(left + (uint)STRIP, steps);
        for (uint k = left; k < right; k++) {
          local T *row = own + k * pitch;
          SYNC;
          if (member == 0) {
            uint best = k;
            R greatest = -1;
            _Pragma("unroll 4") for (uint i = k; i < rows; i++) {
              const R size = sizeOf(own[i * pitch + k]);
              // NaN wins, so that it spreads.
              if (!(size <= greatest)) best = i, greatest = isnan(size) ? INFINITY : size;
            }
            row[columns] = ofReal(best);
          }
          SYNC;
          EACH_OF(turn, 0, columns + 1) {
            const uint j = turn < columns ? turn : columns + 1;
            local T *other = own + (uint)realOf(row[columns]) * pitch;
            const T held = row[j];
            row[j] = other[j], other[j] = held;
          }
          SYNC;
          EACH_OF(i, k + 1, rows) {
            local T *lower = own + i * pitch;
            const T factor = lower[k] = sizeOf(row[k]) == 0 ? lower[k] : over(lower[k], row[k]);
            for (uint j = k + 1; j < right; j++) lower[j] -= times(factor, row[j]);
          }
        }
        SYNC;
        EACH_OF(j, right, columns) {
          T strip[STRIP];
          EACH_IN_STRIP(r) if (left + r < right) {
            local T *row = own + (left + r) * pitch;
            strip[r] = row[j];
            EACH_IN_STRIP(k) if (k < r) strip[r] = lessProduct(strip[r], row[left + k], strip[k]);
            row[j] = strip[r];
          }
          // Only a whole strip has both rows and columns after it.
          for (local T *row = own + right * pitch; row < own + rows * pitch; row += pitch) {
            T element = row[j];
            EACH_IN_STRIP(k) element = lessProduct(element, (row + left)[k], strip[k]);
            row[j] = element;
          }
        }
      }
      SYNC;
      if (!isSpare) EACH_ELEMENT(rows, columns + 2) AT(out, i, j) = own[i * pitch + j];
    }`,
)

/** `work` has contiguous columns, of which the last two are the row's own number. */
function factor(recorder: Recorder, work: Matrices): void {
  const columns = work.columns - 2
  const steps = Math.min(work.rows, columns)
  const width = Math.max(blockWidthOf(recorder.profile), PANEL)
  for (let first = 0; first < steps; first += width) {
    const end = Math.min(first + width, steps)
    for (let start = first; start < end; start += PANEL) factorPanel(recorder, work, start, end)
    if (end === columns) return
    const block = [first, end] as const
    const upper = work.part(block, [end, columns])
    substitute(recorder, { matrices: work.part(block, block), isLower: true, diagonal: 'unit' }, upper)
    subtractProduct(recorder, work.part([end], [end, columns]), work.part([end], block), upper)
  }
}

export function recordLu(recorder: Recorder, { inputs }: TermOf<'lu'>, out: Stored): void {
  const result = Matrices.over(out)
  const { type, count, rows } = result
  const [first, second] = inputs as [Term, Term?]
  const [, , split] = sizesOf(first)
  const columns = result.columns - 2
  const share = rows * pitchOf(result.columns)
  if (share <= roomOf(recorder.profile, type)) {
    const tasks = { inputs, count, share, rows, columns, passes: Math.min(rows, columns) }
    launchTeams(recorder, SMALL_LU, tasks, [rows, split, columns, ...result.args])
    return
  }
  const work = Matrices.inColumns(recorder, type, count, rows, result.columns)
  const exchanges = work.part([], [columns])
  assign(recorder, work.part([], [0, split]), first)
  if (second) assign(recorder, work.part([], [split, columns]), second)
  assign(recorder, exchanges, rowNumbersOf(exchanges))
  factor(recorder, work)
  assign(recorder, result, work.term)
}
