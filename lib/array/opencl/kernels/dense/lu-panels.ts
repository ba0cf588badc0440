// The narrow panels of a large LU factorization. Each pivot depends on the one before, so one group factors a whole panel.
// The matrices' columns are contiguous, `pitch` apart, and the last two are those that record the exchanges of rows.

import type { ElementType } from '../../../../compiler/element-types'
import { GROUP } from '../../../profile'
import type { Recorder, Template } from '../../recipe'
import { sharingSource } from '../sharing'
import type { Matrices } from './matrices'
import { numbersSource } from './numbers'

export const PANEL = 16

/** NVIDIA allows groups of this size. With it, fewer rows of a column have to wait for each other. */
const LARGE_GROUP = 1024

// By Crout's method, each column is stored only when its turn has come, and then the pivot's row of U is.
const FACTOR_PANEL: Template<{ type: ElementType; group: number }> = {
  name: 'factorPanel',
  groupSize: ({ group }) => group,
  source: ({ type }, profile) => `
    ${numbersSource(type)}
    #define PANEL ${PANEL}
    typedef struct { R size; uint row; } A0;
    #define WORDS0 ${(type.part ?? type).bytes / 4 + 1}
    INLINE A0 combine0(A0 a, A0 b) {
      const bool isFirst = a.size > b.size || (a.size == b.size && a.row < b.row);
      A0 best;
      best.size = isFirst ? a.size : b.size, best.row = isFirst ? a.row : b.row;
      return best;
    }
    ${sharingSource(profile, 0)}

    KERNEL factorPanel(uint rows, uint columns, uint pitch, uint first, uint width, global T *work) {
      local A0 candidates[GROUP];
      local T upper[PANEL][PANEL], pivotRow[PANEL];
      global T *matrix = work + GROUP_ID * columns * pitch, *panel = matrix + first * pitch;
      for (uint j = 0; j < width; j++) {
        global T *column = panel + j * pitch;
        const uint top = first + j;
        A0 best;
        best.size = -1, best.row = top;
        for (uint i = top + ME; i < rows; i += GROUP) {
          T element = column[i], lower[PANEL];
          UNROLLED for (uint k = 0; k < PANEL; k++) if (k < j) lower[k] = panel[k * pitch + i];
          UNROLLED for (uint k = 0; k < PANEL; k++) if (k < j) element -= times(lower[k], upper[k][j]);
          column[i] = element;
          const R size = isnan(sizeOf(element)) ? INFINITY : sizeOf(element);
          if (size > best.size) best.size = size, best.row = i;
        }
        const uint chosen = share0(best, GROUP, candidates).row;
        SYNC_ALL;
        for (uint c = ME; c < width; c += GROUP) {
          const T held = panel[c * pitch + top], element = panel[c * pitch + chosen];
          panel[c * pitch + chosen] = held, panel[c * pitch + top] = pivotRow[c] = element;
        }
        if (ME == 0) matrix[(columns - 2) * pitch + top] = ofReal(chosen);
        SYNC_ALL;
        for (uint c = j + 1 + ME; c < width; c += GROUP) {
          T element = pivotRow[c];
          for (uint k = 0; k < j; k++) element -= times(pivotRow[k], upper[k][c]);
          panel[c * pitch + top] = upper[j][c] = element;
        }
        const T pivot = pivotRow[j];
        if (sizeOf(pivot) != 0) for (uint i = top + 1 + ME; i < rows; i += GROUP) column[i] = over(column[i], pivot);
        SYNC_ALL;
      }
    }`,
}

// The first `updated` groups of a matrix each apply the panel to one of the columns after it. The others exchange the
// rows of all remaining columns. `factored` and `work` are the same memory, of which the first names what is only read.
const APPLY_PANEL: Template<ElementType> = {
  name: 'applyPanel',
  source: (type) => `
    ${numbersSource(type)}
    #define PANEL ${PANEL}

    KERNEL applyPanel(uint rows, uint columns, uint pitch, uint first, uint width, uint updated, uint groups,
                      global const T *restrict factored, global T *restrict work) {
      const uint start = GROUP_ID / groups * columns * pitch, group = GROUP_ID % groups;
      const bool isUpdated = group < updated;
      const uint other = (group - updated) * GROUP + ME;
      const uint own = isUpdated ? first + width + group : other < first ? other : other + width + updated;
      global const T *panel = factored + start + first * pitch, *exchanges = factored + start + (columns - 2) * pitch;
      global T *column = work + start + min(own, columns - 1) * pitch;
      if (isUpdated ? ME == 0 : own < columns && own != columns - 2) {
        for (uint i = first; i < first + width; i++) {
          const uint chosen = min((uint)realOf(exchanges[i]), rows - 1);
          const T held = column[i], element = column[chosen];
          column[chosen] = held, column[i] = element;
        }
      }
      SYNC_ALL;
      T upper[PANEL];
      if (isUpdated) UNROLLED for (uint j = 0; j < PANEL; j++) {
        upper[j] = column[first + j];
        UNROLLED for (uint k = 0; k < PANEL; k++) if (k < j) upper[j] -= times(panel[k * pitch + first + j], upper[k]);
      }
      SYNC_ALL;
      if (!isUpdated) return;
      if (ME == 0) UNROLLED for (uint j = 0; j < PANEL; j++) column[first + j] = upper[j];
      for (size_t i = first + PANEL + ME; i < rows; i += GROUP) {
        T element = column[i];
        UNROLLED for (uint k = 0; k < PANEL; k++) element -= times(panel[k * pitch + i], upper[k]);
        column[i] = element;
      }
    }`,
}

/** Factors the panel that begins at the column `first`, and applies it to the columns up to `end`. */
export function factorPanel(recorder: Recorder, work: Matrices, first: number, end: number): void {
  const { isSerial, hasWarps } = recorder.profile
  const { type, count, rows, columns, memory } = work
  const width = Math.min(PANEL, end - first)
  const updated = end - first - width
  const sizes = [rows, columns, work.strides[2], first, width]
  const elements = count * (rows - first) * width
  const group = hasWarps && rows > LARGE_GROUP ? LARGE_GROUP : GROUP
  recorder.withEffort(elements * width).launch(FACTOR_PANEL, { type, group }, count, [...sizes, memory])
  const groups = updated + Math.ceil((columns - width - updated) / (isSerial ? 1 : GROUP))
  recorder
    .withEffort(elements * updated + count * columns * width)
    .launch(APPLY_PANEL, type, count * groups, [...sizes, updated, groups, memory, memory])
}
