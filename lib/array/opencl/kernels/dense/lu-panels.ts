// The narrow panels of a large LU factorization. Each pivot depends on the one before, so one group factors a whole panel.
// The matrices' columns are contiguous, `pitch` apart, and the last two are those that record the exchanges of rows.

import type { ElementType } from '../../../../compiler/element-types'
import { GROUP } from '../../../profile'
import type { Recorder, Template } from '../../recipe'
import { sharingSource } from '../sharing'
import type { Matrices } from './matrices'
import { numbersSource } from './numbers'

export const PANEL = 16

/** NVIDIA allows larger groups, in which fewer rows wait for each other. Wide elements need the registers that 512 leave. */
const largeGroupFor = ({ bytes }: ElementType): number => (bytes > 4 ? 512 : 1024)

// By Crout's method, each column is stored only when its turn has come, and then the pivot's row of U is.
const FACTOR_PANEL: Template<{ type: ElementType; group: number }> = {
  name: 'factorPanel',
  groupSize: ({ group }) => group,
  source: ({ type }, profile) => `
    ${numbersSource(type, profile)}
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
    // Skipping four at a time spares most of the tests, and all loads still come before their first use.
    #define EACH_BEFORE(end) \\
      UNROLLED for (int four = 0; four < PANEL; four += 4) if (four < (int)(end)) UNROLLED for (int k = four; k < four + 4; k++) if (k < (int)(end))
    #define DIVIDED(element) (sizeOf(pivot) == 0 ? (element) : over(element, pivot))

    KERNEL factorPanel(uint rows, uint columns, uint pitch, uint first, uint width, global T *work) {
      local A0 candidates[GROUP];
      local T upper[PANEL][PANEL], pivotRow[PANEL];
      global T *matrix = work + GROUP_ID * columns * pitch, *panel = matrix + first * pitch;
      T pivot = ofReal(0);
      for (uint j = 0; j < width; j++) {
        global T *column = panel + j * pitch;
        const uint top = first + j;
        A0 best;
        best.size = -1, best.row = top;
        for (uint i = top + ME; i < rows; i += GROUP) {
          T element = column[i], lower[PANEL];
          EACH_BEFORE(j - 1) lower[k] = panel[k * pitch + i];
          // The column before has yet to be divided by its pivot, which here needs no pass of its own.
          const T last = j > 0 ? DIVIDED(panel[(j - 1) * pitch + i]) : ofReal(0);
          EACH_BEFORE(j - 1) element = lessProduct(element, lower[k], upper[k][j]);
          if (j > 0) panel[(j - 1) * pitch + i] = last, column[i] = element = lessProduct(element, last, upper[j - 1][j]);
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
        pivot = pivotRow[j];
        for (uint c = j + 1 + ME; c < width; c += GROUP) {
          T element = pivotRow[c];
          EACH_BEFORE(j) element = lessProduct(element, pivotRow[k], upper[k][c]);
          panel[c * pitch + top] = upper[j][c] = element;
        }
        SYNC_ALL;
      }
      global T *column = panel + (width - 1) * pitch;
      for (uint i = first + width + ME; i < rows; i += GROUP) column[i] = DIVIDED(column[i]);
    }`,
}

// The first `updated` groups of a matrix each apply the panel to one of the columns after it. The others exchange the
// rows of all remaining columns. `factored` and `work` are the same memory, of which the first names what is only read.
const APPLY_PANEL: Template<ElementType> = {
  name: 'applyPanel',
  source: (type, profile) => `
    ${numbersSource(type, profile)}
    #define PANEL ${PANEL}
    #define TEAM (GROUP == 1 ? 1 : 2 * PANEL)
    #define CHOSEN(k) min((uint)realOf(exchanges[k]), rows - 1)

    KERNEL applyPanel(uint rows, uint columns, uint pitch, uint first, uint width, uint updated, uint groups,
                      global const T *restrict factored, global T *restrict work) {
      const uint start = GROUP_ID / groups * columns * pitch, group = GROUP_ID % groups;
      const bool isUpdated = group < updated;
      const uint other = (group - updated) * (GROUP / TEAM) + ME / TEAM;
      const uint own = isUpdated ? first + width + group : other < first ? other : other + width + updated;
      global const T *panel = factored + start + first * pitch, *exchanges = factored + start + (columns - 2) * pitch + first;
      global T *column = work + start + min(own, columns - 1) * pitch;
      const bool isExchanged = isUpdated ? ME < TEAM : own < columns && own != columns - 2;
    #if GROUP == 1
      if (isExchanged) for (uint k = 0; k < width; k++) {
        const T held = column[first + k];
        column[first + k] = column[CHOSEN(k)], column[CHOSEN(k)] = held;
      }
    #else
      // Each member of a team takes one of the rows that can change, and traces the exchanges back to its element.
      const uint step = min(ME % PANEL, width - 1), target = ME % TEAM < PANEL ? first + step : CHOSEN(step);
      uint source = target;
      UNROLLED for (uint k = PANEL; k-- > 0;) {
        const uint chosen = CHOSEN(min(k, width - 1));
        if (k < width) source = source == first + k ? chosen : source == chosen ? first + k : source;
      }
      const T moved = isExchanged ? column[source] : ofReal(0);
      SYNC_ALL;
      if (isExchanged) column[target] = moved;
      SYNC_ALL;
    #endif
      T upper[PANEL];
      if (isUpdated) UNROLLED for (uint j = 0; j < PANEL; j++) {
        upper[j] = column[first + j];
        UNROLLED for (uint k = 0; k < PANEL; k++) if (k < j) upper[j] = lessProduct(upper[j], panel[k * pitch + first + j], upper[k]);
      }
      SYNC_ALL;
      if (!isUpdated) return;
      if (ME == 0) UNROLLED for (uint j = 0; j < PANEL; j++) column[first + j] = upper[j];
      _Pragma("unroll 2") for (size_t i = first + PANEL + ME; i < rows; i += GROUP) {
        T element = column[i];
        UNROLLED for (uint k = 0; k < PANEL; k++) element = lessProduct(element, panel[k * pitch + i], upper[k]);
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
  const group = hasWarps && rows - first > 2 * GROUP ? largeGroupFor(type) : GROUP
  recorder.withEffort(elements * width).launch(FACTOR_PANEL, { type, group }, count, [...sizes, memory])
  const groups = updated + Math.ceil((columns - width - updated) / (isSerial ? 1 : GROUP / (2 * PANEL)))
  recorder
    .withEffort(elements * updated + count * columns * width)
    .launch(APPLY_PANEL, type, count * groups, [...sizes, updated, groups, memory, memory])
}
